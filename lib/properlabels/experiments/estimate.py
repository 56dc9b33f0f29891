"""What a grid would take, for ``--dry-run``. Nothing is trained or written."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from properlabels.experiments import _order, _seconds, runner
from properlabels.experiments.base import Preparation
from properlabels.experiments.plan import Plan
from properlabels.experiments.progress import duration
from properlabels.records import Run, Store


def describe(plan: Plan, stores: list[Store], workers: int, max_minutes: float | None = None) -> str:
    """Done and missing runs for each data set, the state of its files, and the time and memory needed."""
    held = runner.recorded(plan, stores)
    missing = [run for run in plan.runs if run not in held or not held[run].settled]
    lines = [f"{len(plan.runs)} runs: {len(plan.runs) - len(missing)} done, {len(missing)} missing."]
    for dataset in dict.fromkeys(run.dataset for run in plan.runs):
        total, left = (sum(run.dataset == dataset for run in runs) for runs in (plan.runs, missing))
        state = f"needed. {plan.unusable[dataset]}" if dataset in plan.unusable else "found."
        lines.append(f"  {dataset}: {total - left} done, {left} missing; data {state}")
    if missing:
        lines += _needs(plan, missing, min(workers, len(missing)), max_minutes)
    return "\n".join(lines)


def _needs(plan: Plan, runs: Sequence[Run], workers: int, max_minutes: float | None) -> list[str]:
    """The lines on the time and memory that these runs need."""
    experiment, device = plan.experiment, plan.context.device
    seconds = _seconds.of_runs(experiment, runs, plan.context, workers)
    on_gpu = [cost for run in runs if device != "cpu" and (cost := experiment.gpu_cost(run))]
    busy = 1 if on_gpu else workers
    in_order = _order.ordered(runs, seconds.__getitem__)

    # The time that each run adds to the whole. Every worker waits for a preparation, so it is not shared out.
    added = {run: seconds[run] / busy for run in in_order}
    first_to_need: dict[Preparation, Run] = {}
    for run, preparation in plan.preparations(in_order).items():
        first_to_need.setdefault(preparation, run)
    for preparation, run in first_to_need.items():
        added[run] += preparation.seconds
        seconds[run] += preparation.seconds

    total = duration(max(sum(added.values()), *seconds.values()))
    host = max(experiment.cost(run).memory_bytes for run in runs) / 1e9
    if on_gpu:
        memory = workers * max(cost.memory_bytes for cost in on_gpu) / 1e9
        lines = [
            f"Estimated time: about {total} on one GPU, with {workers} worker(s).",
            f"Estimated memory: about {memory:.1f} GB on the GPU, and {workers * host:.1f} GB beside it.",
            f"This is arithmetic, not a measurement: CUDA is untested. It assumes {_seconds.ASSUMED_GPU}.",
        ]
    else:
        lines = [
            f"Estimated time: about {total} on {busy * plan.context.threads} CPU core(s).",
            f"Estimated memory: about {host:.1f} GB a worker, {host * busy:.1f} GB in all.",
            *([f"There is no estimate for {device}."] if device != "cpu" else []),
        ]
    lines += [f"The time includes {duration(each.seconds)} for {each.title}." for each in first_to_need]
    by_size: dict[int, float] = defaultdict(float)
    for run in in_order:
        by_size[_order.column(run)[0]] += added[run]
    if len(by_size) > 1:
        size, needed = next(iter(by_size.items()))
        lines.append(f"The smallest size, {size}, comes first and takes about {duration(needed)}.")
    lines.append(f"The longest run takes about {duration(max(seconds.values()))}.")
    if max_minutes is not None:
        fitting = sum(end <= 60 * max_minutes for end in accumulate(added.values()))
        lines.append(f"About {fitting} of the {len(runs)} missing runs fit in {max_minutes:g} min.")
    return lines
