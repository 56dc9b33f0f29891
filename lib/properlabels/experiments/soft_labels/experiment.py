"""What the runner needs to know of the soft-label runs: how to check, group, estimate and compute them."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from properlabels.data.classification import SOURCES
from properlabels.errors import InputError
from properlabels.experiments.base import Context, Cost, Experiment, GpuCost, Outcome, Preparation, Selection
from properlabels.experiments.soft_labels import (
    cost,
    datasets,
    generators,
    grid,
    methods,
    protocol,
    scoring,
    studies,
    world,
)
from properlabels.records import Run


class SoftLabels(Experiment):
    """Section 5, the sweep of appendix D.1, and our own studies of them."""

    name = grid.NAME
    studies = (*studies.STUDIES, grid.GENERATOR)
    separate_studies: ClassVar[Mapping[str, str]] = {
        "human": "human",
        "human-tuned": "human",
        "tuned": "soft_labels.tuned",
    }
    options = grid.OPTIONS
    plugin_kind = "soft_label_method"
    large_datasets = ("har", *protocol.IMAGES)

    def runs(self, selection: Selection) -> list[Run]:
        return grid.runs(selection)

    def fingerprint(self, dataset: str, context: Context) -> str:
        return datasets.load(dataset, context).digest

    def adapt(self, run: Run, selection: Selection, context: Context) -> Run:
        largest = world.largest_train_size(datasets.load(run.dataset, context))
        if selection.train_sizes or run.settings.get("train_size", 0) <= largest:
            return run
        return replace(run, settings={**run.settings, "train_size": largest})

    def check(self, run: Run, context: Context) -> None:
        data = datasets.load(run.dataset, context)
        if run.method == grid.GENERATOR and data.truth is not None:
            raise InputError(
                f"{run.dataset} brings its own true distributions, so it has no generator to score."
            )
        largest = world.largest_train_size(data)
        if run.settings.get("train_size", 0) > largest:
            raise InputError(
                f"A train size of {run.settings['train_size']} is too large for {run.dataset}, whose other "
                f"rows are for testing. Choose sizes up to {largest}."
            )

    def cost(self, run: Run) -> Cost:
        return cost.on_cpu(run)

    def gpu_cost(self, run: Run) -> GpuCost | None:
        return None if run.method == grid.GENERATOR else cost.on_gpu(run)

    def preparation(self, run: Run, context: Context) -> Preparation | None:
        if run.data and run.dataset not in SOURCES and datasets.load(run.dataset, context).truth is not None:
            return None
        recipe = protocol.recipe(run.settings, "generator_")
        # Data that is still missing will be the publisher's, for which a generator may have been published.
        if world.has_generator(run.data, recipe) if run.data else generators.find(recipe, name=run.dataset):
            return None
        return Preparation(f"the label generator of {run.dataset}", cost.generator_seconds(run))

    def teacher(self, run: Run) -> Run | None:
        return protocol.teacher_of(run)

    def predicts(self, run: Run) -> bool:
        return run.method != grid.GENERATOR

    def magnifies_rounding(self, run: Run) -> bool:
        return run.method in methods.ENHANCERS

    def group(self, runs: Sequence[Run], context: Context) -> list[list[Run]]:
        """SD always goes with Hard, which is its teacher. A GPU also stacks perceptrons of one shape."""
        families: dict[Run, list[Run]] = defaultdict(list)
        for run in runs:
            families[self.teacher(run) or run].append(run)
        if context.device == "cpu" or runs[0].method == grid.GENERATOR:
            return list(families.values())
        alike: dict[Hashable, list[list[Run]]] = defaultdict(list)
        stacks = []
        for head, family in families.items():
            if "network" in head.settings:
                stacks.append(family)
                continue
            shape = (head.dataset, head.settings["train_size"], protocol.recipe(head.settings))
            alike[shape, protocol.recipe(head.settings, "generator_")].append(family)
        for members in alike.values():
            head = members[0][0]
            data = datasets.load(head.dataset, context)
            each = protocol.recipe(head.settings).parameters(data.features.shape[1], len(data.classes))
            height = cost.stack_height(each)
            for start in range(0, len(members), height):
                stacks.append([run for family in members[start : start + height] for run in family])
        return stacks

    def compute(self, run: Run, context: Context) -> Outcome:
        (outcome,) = self.compute_group([run], context)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def compute_group(self, runs: Sequence[Run], context: Context) -> Sequence[Outcome | Exception]:
        data = datasets.load(runs[0].dataset, context)
        if runs[0].method == grid.GENERATOR:
            recipe = protocol.recipe(runs[0].settings, "generator_")
            return [scoring.score_generator(world.generate(data, recipe))]
        return protocol.compute(runs, data, context.device)
