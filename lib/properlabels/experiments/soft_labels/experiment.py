"""How the runs of the soft-label paper are checked, grouped and computed."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from properlabels.errors import InputError
from properlabels.experiments.base import Context, Cost, Experiment, GpuCost, Outcome, Selection
from properlabels.experiments.soft_labels import (
    _cost,
    _options,
    _readings,
    _train,
    datasets,
    grid,
    protocol,
    scoring,
    studies,
    world,
)
from properlabels.experiments.soft_labels._ahead import Ahead
from properlabels.records import Run
from properlabels.training.mlp import Recipe

_HUMAN = "human"
_HUMAN_DATASETS = ("cifar10s", "fashion_mnist_h")


class _Job(threading.local):
    """What ``prefetch`` has told this worker, and the work begun for it."""

    coming: Sequence[Sequence[Run]] = ()
    ahead: Ahead | None = None


_job = _Job()


class SoftLabels(Experiment):
    """Section 5, the sweep of appendix D.1, and our own studies of them."""

    name = grid.NAME
    studies = (*studies.STUDIES, *_readings.NAMES, _HUMAN, grid.GENERATOR)
    options = _options.NAMES

    def grid(self, selection: Selection) -> list[Run]:
        if selection.study != _HUMAN:
            return grid.runs(selection)
        if selection.options:
            raise InputError("The human study takes no options: it chooses lambda on validation data.")
        return _human().grid(selection)

    def fingerprint(self, dataset: str, context: Context) -> str:
        if dataset in _HUMAN_DATASETS and dataset not in datasets.added():
            return _human().fingerprint(dataset, context)
        return datasets.load(dataset, context).digest

    def adapt(self, run: Run, selection: Selection, context: Context) -> Run:
        if _is_human(run):
            return _human().adapt(run, selection, context)
        largest = world.largest_train_size(datasets.load(run.dataset, context))
        if selection.train_sizes or run.settings.get("train_size", 0) <= largest:
            return run
        return replace(run, settings={**run.settings, "train_size": largest})

    def check(self, run: Run, context: Context) -> None:
        if _is_human(run):
            _human().check(run, context)
            return
        largest = world.largest_train_size(datasets.load(run.dataset, context))
        if run.settings.get("train_size", 0) > largest:
            raise InputError(
                f"A train size of {run.settings['train_size']} is too large for {run.dataset}, whose other "
                f"rows are for testing. Choose sizes up to {largest}."
            )

    def check_files(self, runs: Sequence[Run], context: Context, say: Callable[[str], None]) -> None:
        """No file is left to check, but a slow generator would make the first run look stuck."""
        if context.device != "cpu":
            return
        slow = [
            run.dataset for run in runs if run.dataset in protocol.IMAGES and run.method != grid.GENERATOR
        ]
        for dataset in dict.fromkeys(slow):
            say(
                f"Unless it is cached, the first run on {dataset} also trains its label generator. The "
                "estimates leave that out, and it can take from a minute to most of an hour."
            )

    def cost(self, run: Run) -> Cost:
        return _human().cost(run) if _is_human(run) else _cost.on_cpu(run)

    def gpu_cost(self, run: Run) -> GpuCost | None:
        return _human().gpu_cost(run) if _is_human(run) else _cost.on_gpu(run)

    def group(self, runs: Sequence[Run], context: Context) -> list[list[Run]]:
        """SD always goes with Hard, which is its teacher. A GPU also stacks runs of one shape."""
        if any(map(_is_human, runs)):
            return _human().group(runs, context)
        families: dict[Run, list[Run]] = defaultdict(list)
        for run in runs:
            families[_train.teacher_of(run) or run].append(run)
        if not _stacks(context):
            return list(families.values())
        groups: list[list[Run]] = []
        alike: dict[Hashable, list[list[Run]]] = defaultdict(list)
        for head, family in families.items():
            if head.method == grid.GENERATOR:
                groups.append(family)
            else:
                shape = (head.dataset, head.settings["train_size"], grid.recipe(head.settings))
                alike[shape, grid.recipe(head.settings, "generator_")].append(family)
        for members in alike.values():
            head = members[0][0]
            data = datasets.load(head.dataset, context)
            each = grid.recipe(head.settings).parameters(data.features.shape[1], len(data.classes))
            height = _cost.stack_height(each)
            for start in range(0, len(members), height):
                groups.append([run for family in members[start : start + height] for run in family])
        return groups

    def prefetch(self, groups: Sequence[Sequence[Run]], context: Context) -> None:
        """The work begins in ``compute_group``, once the generator that it needs is there."""
        _job.coming = groups
        if not groups and _job.ahead:
            _job.ahead.close()
            _job.ahead = None

    def compute(self, run: Run, context: Context) -> Outcome:
        (outcome,) = self.compute_group([run], context)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def compute_group(self, runs: Sequence[Run], context: Context) -> Sequence[Outcome | Exception]:
        head = runs[0]
        if _is_human(head):
            return _human().compute_group(runs, context)
        truth = world.generate(datasets.load(head.dataset, context), _world_of(head)[1], context.device)
        if head.method == grid.GENERATOR:
            return [scoring.score_generator(truth)]
        if not _stacks(context):
            return _train.outcomes_of(runs, truth, context.device, None)
        _job.ahead = _job.ahead or Ahead()
        later = [group for group in _job.coming[1:] if _world_of(group[0]) == _world_of(head)]
        _job.ahead.start([runs, *later], truth)
        return _train.outcomes_of(runs, truth, context.device, _job.ahead)


def _stacks(context: Context) -> bool:
    """Whether runs are stacked, with the CPU's work done ahead. On a CPU each core has its own run."""
    return context.device != "cpu"


def _world_of(run: Run) -> tuple[str, Recipe]:
    return run.dataset, grid.recipe(run.settings, "generator_")


def _is_human(run: Run) -> bool:
    return run.experiment == grid.experiment(_HUMAN)


def _human() -> Experiment:
    """The study on people's labels has data and training of its own, which the other runs need not load."""
    from properlabels.experiments.soft_labels import human

    return human.EXPERIMENT
