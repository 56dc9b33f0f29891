"""Compute the runs that have no record, and store each as it ends."""

import shlex
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from properlabels import atomic, locations
from properlabels.errors import InputError, RecordError
from properlabels.experiments import _order, _seconds, pools, predictions, worker
from properlabels.experiments import plan as planning
from properlabels.experiments.base import Context, Experiment, Selection
from properlabels.experiments.deadline import Deadline, OutOfTime
from properlabels.experiments.progress import Progress
from properlabels.hashing import digest
from properlabels.records import Record, Run, Status, Store, codec, provenance
from properlabels.records.store import StrPath, default_stores
from properlabels.training import devices

_DEATHS_ALLOWED = 2  # a run that outlives no third process is taken to be the cause


@dataclass(frozen=True)
class Report:
    """The records of a selection, in the grid's order, and how many this call computed."""

    records: list[Record]
    computed: int
    unfinished: list[Run] = field(default_factory=list)
    """The runs for which there was no time."""

    @property
    def unsuccessful(self) -> list[Record]:
        """The records of the runs that failed or diverged."""
        return [record for record in self.records if record.status != Status.OK]


def stores_for(results_dir: StrPath | None) -> list[Store]:
    """The folders whose records count as done. New ones go to the first."""
    return default_stores() if results_dir is None else [Store(results_dir)]


def settled(run: Run, stores: Sequence[Store]) -> Record | None:
    """A stored record of ``run`` that need not be computed again, if there is one."""
    return next((record for store in stores if (record := store.get(run)) and record.settled), None)


def recorded(plan: planning.Plan, stores: Sequence[Store]) -> dict[Run, Record]:
    """The records that exist of a plan's runs, failures included.

    Without its data a run has no digest, so a record made from any copy of that data counts.
    """
    held: dict[Run, Record] = {}
    for place in {(each.experiment, each.profile) for each in plan.runs}:
        records = [record for store in reversed(stores) for record in store.scan(*place)[0]]
        for record in sorted(records, key=lambda record: record.settled):
            held[record.run] = held[replace(record.run, data="")] = record
    return {each: held[each] for each in plan.runs if each in held}


def run(
    experiment: Experiment,
    selection: Selection,
    context: Context | None = None,
    *,
    results_dir: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    verbose: bool = False,
    max_minutes: float | Deadline | None = None,
    predictions_dir: StrPath | None = None,
) -> Report:
    """Bring ``results_dir`` up to date for a selection.

    ``workers`` is the number of local processes: by default one a core, and 0 for this process alone.
    ``scheduler`` is a Dask address to use in their place. ``verbose`` writes progress to standard error.
    After ``max_minutes`` the runs in flight are dropped, and the report lists what is unfinished.
    ``predictions_dir`` receives each run's test predictions. A run whose file is not there is trained again.
    """
    deadline = max_minutes if isinstance(max_minutes, Deadline) else Deadline(max_minutes)
    context = context or Context()
    if workers is not None and (workers < 0 or scheduler):
        raise InputError("workers must be 0 or more, and cannot be combined with a scheduler.")
    devices.check(context.device, here=scheduler is None)
    plan = planning.make(experiment, selection, context)
    plan.require_data()

    stores = stores_for(results_dir)
    damage = stores[0].set_aside_damage(plan.runs)
    folder = None if predictions_dir is None else _predictions_folder(plan, predictions_dir)
    done = partial(_done, plan.experiment, stores, folder)
    found = {each: record for each in plan.runs if (record := done(each))}
    in_order = _order.ordered(plan.runs, partial(_seconds.of_run, plan.experiment, context=context))
    wanted = [each for each in in_order if each not in found]
    computed = 0
    shown = Progress(
        _seconds.of_runs(plan.experiment, wanted, context), plan.preparations(wanted), shown=verbose
    )
    with closing(shown) as progress:
        for line in damage:
            progress.say(f"{line} It was moved to {line.path.with_suffix('.damaged').name}.")
        if wanted:
            progress.say(f"{len(plan.runs)} runs: {len(found)} done, {len(wanted)} to compute.")
            _check_writable(stores[0].folder, "records")
            with suppress(OutOfTime), ExitStack() as stack:
                with deadline.enforced():
                    plan.experiment.check_files(wanted, context, progress.say)
                pool = stack.enter_context(closing(_pool(workers, scheduler, context, deadline)))
                if isinstance(pool, pools.DaskPool) and pool.idle():
                    progress.say("The scheduler has no worker yet. Waiting for one.")
                for results, fresh in _complete(plan, wanted, pool, done, progress, deadline, bool(folder)):
                    if fresh:
                        _keep(stores[0], [result.record for result in results])
                        computed += len(results)
                    for record, content in results:
                        if folder and content:
                            predictions.write(folder, record.run, content)
                        found[record.run] = record
                    progress.finished([result.record for result in results])
    return Report(
        [found[each] for each in plan.runs if each in found],
        computed,
        [each for each in wanted if each not in found],
    )


def _predictions_folder(plan: planning.Plan, given: StrPath) -> Path:
    if not any(map(plan.experiment.predicts, plan.runs)):
        raise InputError("None of the selected runs has test probabilities to save as predictions.")
    folder = Path(given).expanduser()
    _check_writable(folder, "predictions")
    return folder


def _done(experiment: Experiment, stores: Sequence[Store], folder: Path | None, run: Run) -> Record | None:
    """Like ``settled``, except that a run whose predictions are missing from ``folder`` is not done."""
    record = settled(run, stores)
    if folder and record and record.status == Status.OK and experiment.predicts(run):
        return record if predictions.path(folder, run).is_file() else None
    return record


def _pool(workers: int | None, scheduler: str | None, context: Context, deadline: Deadline) -> pools.Pool:
    if scheduler:
        return pools.DaskPool(scheduler)
    if workers == 0:
        return pools.InlinePool(deadline)
    return pools.LocalPool(workers or pools.default_workers(context.device, context.threads))


def _complete(
    plan: planning.Plan,
    runs: list[Run],
    pool: pools.Pool,
    done: Callable[[Run], Record | None],
    progress: Progress,
    deadline: Deadline,
    with_predictions: bool,
) -> Iterator[tuple[list[worker.Result], bool]]:
    """Yield results as they become known, and whether they were computed here or by another runner."""
    rank = {each: place for place, each in enumerate(runs)}
    waiting = deque(_order.ordered_groups(plan.experiment.group(runs, plan.context), rank))
    flying: dict[Future[list[worker.Result]], list[Run]] = {}
    deaths: Counter[Run] = Counter()
    while waiting or flying:
        if not deadline.seconds_left():
            raise OutOfTime
        slots = pool.slots()
        while waiting and len(flying) < slots:
            known = {each: done(each) for each in waiting.popleft()}
            yield [worker.Result(record) for record in known.values() if record], False
            if group := [each for each, record in known.items() if record is None]:
                progress.started(group)
                flying[
                    pool.submit(worker.compute, plan.experiment, group, plan.context, with_predictions)
                ] = group
        ended = wait(flying, timeout=min(5, deadline.seconds_left()), return_when=FIRST_COMPLETED).done
        # Successes first, so that they are stored before an error can end the grid.
        for future in sorted(ended, key=lambda future: future.exception() is not None):
            group = flying.pop(future)
            if (error := future.exception()) is None:
                yield future.result(), True
            elif not pool.lost_worker(error):
                raise error
            else:
                deaths.update(group)
                waiting.extendleft([each] for each in reversed(group) if deaths[each] <= _DEATHS_ALLOWED)
                yield [_killed(each) for each in group if deaths[each] > _DEATHS_ALLOWED], True


def _killed(run: Run) -> worker.Result:
    error = f"Its worker died {_DEATHS_ALLOWED + 1} times, perhaps for lack of memory. Try fewer workers."
    return worker.Result(Record(run, Status.FAILED, error=error, provenance=provenance.code()))


def _check_writable(folder: Path, what: str) -> None:
    try:
        atomic.try_folder(folder)
    except OSError as error:
        raise RecordError(f"Cannot write {what} to {folder}: {error.strerror}.") from None


def _keep(store: Store, records: list[Record]) -> None:
    """Store records. If the folder is full, save them elsewhere, or failing that in the error itself."""
    try:
        store.add(records)
    except OSError as error:
        problem = f"Cannot write records to {store.folder}: {error.strerror}. Earlier records are intact."
        rescue = Store(locations.cache_dir() / f"rescued-{digest(str(store.folder.resolve()))}")
        try:
            rescue.add(records)
        except OSError:
            lines = "\n".join(codec.encode(record).decode() for record in records)
            raise RecordError(
                f"{problem} To keep the latest, append these lines to their file:\n{lines}"
            ) from None
        raise RecordError(
            f"{problem} The latest are in {rescue.folder}. Make room, then run: "
            + shlex.join(["properlabels", "merge", str(rescue.folder), "--results-dir", str(store.folder)])
        ) from None
