"""The CMLL paper's experiments. docs/multilabel.md describes the profiles, studies and records."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from properlabels.data.multilabel import IMAGE_SETS, Images
from properlabels.errors import DataError, InputError
from properlabels.experiments.base import (
    Context,
    Cost,
    Experiment,
    GpuCost,
    Outcome,
    Preparation,
    Selection,
    study_of,
)
from properlabels.experiments.multilabel import cost, extensions, grid, protocol, sources
from properlabels.records import Run
from properlabels.training.multilabel import features


class Multilabel(Experiment):
    """Train with each multi-label loss, and record accuracy and calibration."""

    name = "multilabel"
    studies = protocol.ALL_STUDIES
    separate_studies: ClassVar[Mapping[str, str]] = {"hidden-label-logistic": "multilabel.logistic"}
    options = grid.OPTIONS
    plugin_kind = "loss"
    large_datasets = IMAGE_SETS

    def survey(self, selection: Selection, context: Context) -> Selection:
        if selection._image_sets is not None:
            return selection
        images = []
        for name in filter(extensions.own_datasets().__contains__, selection.datasets):
            try:
                if isinstance(sources.benchmark(name, context).train, Images):
                    images.append(name)
            except DataError:
                # The plan reports it, unless the grid would first refuse a choice that is meant for images.
                if (
                    selection.backbones
                    or selection.options
                    or selection.study
                    or selection.profile == "paper"
                ):
                    raise
        return replace(selection, _image_sets=tuple(images))

    def runs(self, selection: Selection) -> list[Run]:
        return grid.runs(selection)

    def fingerprint(self, dataset: str, context: Context) -> str:
        return sources.benchmark(dataset, context).fingerprint[:16]

    def adapt(self, run: Run, selection: Selection, context: Context) -> Run:
        if not sources.difference(run.dataset, context):
            return run
        name = f"{run.experiment.removesuffix('-custom')}-custom"
        return replace(run, experiment=name, settings={**run.settings, "benchmark": False})

    def check(self, run: Run, context: Context) -> None:
        if (wanted := run.settings.get("train_size")) is not None:
            pool = len(sources.benchmark(run.dataset, context).train)
            if wanted > (most := pool - round(pool * run.settings["validation"])):
                raise InputError(
                    f"{run.dataset} has {most} training examples beside its validation split, not {wanted}."
                )

    def check_files(self, runs: Sequence[Run], context: Context, say: Callable[[str], None]) -> None:
        for dataset in dict.fromkeys(run.dataset for run in runs if not sources.is_of_benchmark(run)):
            say(
                f"The folder {dataset} is not that benchmark: {sources.difference(dataset, context)}. "
                "Its runs are stored as custom runs, and fill none of the benchmark's tables."
            )
        inputs = {
            (run.dataset, run.settings.get("resolution"), run.settings.get("unreadable")): run
            for run in runs
            if sources.has_images(run)
        }
        for run in inputs.values():
            say(f"Checking the images of {run.dataset}. The first time, this decodes them all.")
            for line in sources.check_images(run, context):
                say(f"Left out: {line}")

    def compute(self, run: Run, context: Context) -> Outcome:
        return protocol.compute(run, context)

    def cost(self, run: Run) -> Cost:
        return cost.on_cpu(run)

    def gpu_cost(self, run: Run) -> GpuCost:
        return cost.on_gpu(run)

    def preparation(self, run: Run, context: Context) -> Preparation | None:
        if not sources.has_images(run) or sources.trains_whole_network(run):
            return None
        backbone, precision = run.settings["backbone"], run.settings["precision"]
        if run.data and features.is_cached(sources.benchmark(run.dataset, context).test, backbone, precision):
            return None
        seconds = cost.feature_seconds(run, context.device)
        return Preparation(f"the {backbone} features of {run.dataset}", seconds)

    def predicts(self, run: Run) -> bool:
        return study_of(run) != protocol.HIDDEN_LABEL

    def can_use_threads(self, run: Run) -> bool:
        return sources.trains_whole_network(run)

    def magnifies_rounding(self, run: Run) -> bool:
        return True


EXPERIMENT = Multilabel()
