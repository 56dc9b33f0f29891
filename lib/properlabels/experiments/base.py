"""What the runner needs to know of an experiment."""

import importlib
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from properlabels import papers, plugins
from properlabels.errors import InputError, unknown
from properlabels.experiments.options import Kind, checked
from properlabels.experiments.predictions import Predictions
from properlabels.records import Run

NAMES = tuple(paper.experiment for paper in papers.PAPERS.values())
PROFILES = ("quick", "reduced", "paper", "recovered")


@dataclass(frozen=True)
class Selection:
    """A part of an experiment's grid. An empty field means all that the profile has."""

    profile: str = "quick"
    datasets: Sequence[str] = ()
    methods: Sequence[str] = ()
    seeds: Sequence[int] = ()
    train_sizes: Sequence[int] = ()
    backbones: Sequence[str] = ()
    study: str | None = None
    """A sweep or sensitivity study in place of the headline grid."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Settings that the paper leaves open, from ``--option NAME=VALUE``."""
    _image_sets: Sequence[str] | None = None
    """Those of the plugins' data sets that are image files. ``Experiment.survey`` finds them."""

    def __post_init__(self) -> None:
        if self.profile not in PROFILES:
            raise unknown("profile", self.profile, PROFILES)
        for name in ("datasets", "methods", "seeds", "train_sizes", "backbones"):
            if isinstance(values := getattr(self, name), str):
                raise InputError(f"{name} must be a list, such as [{values!r}].")
            object.__setattr__(self, name, tuple(dict.fromkeys(values)))
        for kind, numbers, least in (("seed", self.seeds, 0), ("train size", self.train_sizes, 1)):
            for number in numbers:
                if type(number) is not int or not least <= number < 2**32:
                    raise InputError(f"A {kind} is a whole number from {least} to 2**32 - 1; got {number!r}.")


@dataclass(frozen=True)
class Context:
    """Where a run is computed. It travels to the workers, and is no part of a run's key."""

    data_dir: Path | None = None
    """None leaves each machine to its own default; pass it through ``locations.data_dir``."""
    device: str = "cpu"
    plugins: tuple[tuple[str, str], ...] = ()
    """The name and the source text of each of the user's files."""
    job: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Makes each context unique, so that data cached by context is read afresh by the next job."""
    threads: int = 1
    """The cores of each run. With more than one, sums are taken in another order."""


@dataclass(frozen=True)
class Outcome:
    """What a run measured; see ``Record`` for the two fields. NaN metrics are stored as undefined."""

    metrics: Mapping[str, float | None]
    details: Mapping[str, Any] = field(default_factory=dict)
    predictions: Predictions | None = field(default=None, compare=False, repr=False)
    """No part of the record. The runner saves them on request."""


@dataclass(frozen=True)
class Cost:
    """A rough estimate of the time and memory that one run needs on one CPU core."""

    seconds: float
    """On an AMD Zen 5, so that what is chosen by cost is the same on every machine."""
    memory_bytes: float
    slowdown: float = 1.0
    """How many times as long this machine's core takes."""


@dataclass(frozen=True)
class GpuCost:
    """The work of one run on a GPU, counted and not timed. ``estimate`` turns it into seconds."""

    flops: float
    """Floating-point operations; a multiply-add is two."""
    bytes_moved: float
    """Traffic to and from the GPU's memory."""
    memory_bytes: float
    """The peak on the GPU, for the whole stack that the run would be part of."""
    host_seconds: float = 0.0
    """Core-seconds that other cores spend while the GPU trains, such as on reading images."""
    waiting_seconds: float = 0.0
    """Core-seconds before the GPU can start, on labels and initial weights. Other workers can fill them."""
    steps: float = 0.0
    """Optimiser steps, divided among the runs of a stack. Launching one takes time however small it is."""
    half: bool = False
    """Whether the operations are in 16 bits."""


@dataclass(frozen=True)
class Preparation:
    """Work that several runs share, and that the first of them does and caches."""

    title: str
    """Such as "the label generator of mnist"."""
    seconds: float


class Experiment(ABC):
    """A grid of runs and the way to compute one. Instances hold no state."""

    name: ClassVar[str]
    studies: ClassVar[Sequence[str]] = ()
    """The values of ``--study`` that this class computes itself."""
    separate_studies: ClassVar[Mapping[str, str]] = {}
    """The values of ``--study`` that are experiments of their own, each with the module that holds it."""
    options: ClassVar[Mapping[str, Kind]] = {}
    """The settings that ``--option`` can change."""
    plugin_kind: ClassVar[plugins.Kind | None] = None
    """The kind of plugin that adds a method."""
    large_datasets: ClassVar[Sequence[str]] = ()
    """Data sets that are slow to read or prepare. ``verify`` samples their runs only when they are named."""

    def for_study(self, study: str | None) -> "Experiment":
        """The experiment that computes a study: this one, or one of its ``separate_studies``."""
        if study is None or study in self.studies:
            return self
        if study in self.separate_studies:
            return _load(self.separate_studies[study])
        if known := [*self.studies, *self.separate_studies]:
            raise unknown("study", study, known)
        raise InputError(f"{self.name} takes no study; got {study!r}.")

    def survey(self, selection: Selection, context: Context) -> Selection:
        """The selection, with whatever its grid needs to know of the plugins' data sets."""
        return selection

    def grid(self, selection: Selection) -> list[Run]:
        """The selected runs, with no data digest. Reads no data; raises ``InputError`` for a bad name."""
        experiment = self.for_study(selection.study)
        values = {}
        for name, value in selection.options.items():
            if name not in experiment.options:
                raise experiment.unknown_option(name)
            values[name] = checked(name, value, experiment.options[name])
        return experiment.runs(replace(selection, options=values))

    def unknown_option(self, name: str, of_plugins: Sequence[str] = ()) -> InputError:
        """The error for an option that neither this experiment nor a plugin has."""
        if known := [*self.options, *of_plugins]:
            return unknown("option", name, known)
        return InputError(f"{self.name} takes no option; got {name!r}.")

    @abstractmethod
    def runs(self, selection: Selection) -> list[Run]:
        """The runs of a selection whose study and options ``grid`` has checked."""

    @abstractmethod
    def fingerprint(self, dataset: str, context: Context) -> str:
        """Check the data set's files and return its digest, or raise ``DataError``."""

    @abstractmethod
    def compute(self, run: Run, context: Context) -> Outcome:
        """Train and score. Raises ``DivergedError`` if the numbers stop being finite."""

    @abstractmethod
    def cost(self, run: Run) -> Cost:
        """An estimate that reads no data, for ``--dry-run`` and the time remaining."""

    def gpu_cost(self, run: Run) -> GpuCost | None:
        """Like ``cost``, for ``--device cuda``. None means that there is no estimate."""
        return None

    def preparation(self, run: Run, context: Context) -> Preparation | None:
        """The shared work that this run would have to do first, because it is not cached yet.

        A run whose data set is missing has no digest, and then only an estimate is wanted.
        """
        return None

    def teacher(self, run: Run) -> Run | None:
        """The run whose network this one learns from. It is trained again unless both are run together."""
        return None

    def predicts(self, run: Run) -> bool:
        """Whether this run's outcome has ``predictions``."""
        return False

    def can_use_threads(self, run: Run) -> bool:
        """Whether this run's steps are large enough to share among the threads of a processor."""
        return False

    def magnifies_rounding(self, run: Run) -> bool:
        """Whether another processor's rounding can move this run's scores as far as another seed does."""
        return False

    def adapt(self, run: Run, selection: Selection, context: Context) -> Run:
        """Fit to the data whatever the selection left to the profile, such as a size for a small data set."""
        return run

    def check(self, run: Run, context: Context) -> None:  # noqa: B027  (optional hook)
        """Raise ``InputError`` if the data shows the run to be impossible. Called before any training."""

    def check_files(self, runs: Sequence[Run], context: Context, say: Callable[[str], None]) -> None:  # noqa: B027
        """Raise ``DataError`` for a file that would stop these runs, such as an unreadable image.

        It may be slow: it is called once, for the runs that have no record, and never by a dry run.
        """

    def group(self, runs: Sequence[Run], context: Context) -> list[list[Run]]:
        """Split runs into the sets that ``compute_group`` takes together. The most wanted come first."""
        return [[run] for run in runs]

    def compute_group(self, runs: Sequence[Run], context: Context) -> Sequence[Outcome | Exception]:
        """An outcome for each run of a set, or the error that befell that run alone."""
        return [self.compute(run, context) for run in runs]


def get(name: str) -> Experiment:
    """The experiment of that name."""
    if name not in NAMES:
        raise unknown("experiment", name, NAMES)
    return _load(name.replace("-", "_"))


def of_run(run: Run) -> Experiment:
    """The experiment that computes a run."""
    return get(papers.of_experiment(run.experiment).experiment).for_study(study_of(run))


def study_of(run: Run) -> str | None:
    """The study that a run belongs to, whether or not an option changed it. None for the headline grid."""
    headline = papers.of_experiment(run.experiment).experiment
    return run.experiment.removesuffix("-custom").removeprefix(headline).removeprefix("-") or None


def _load(module: str) -> Experiment:
    experiment: Experiment = importlib.import_module(f"{__package__}.{module}").EXPERIMENT
    return experiment


def choose(kind: str, chosen: Sequence[str], default: Iterable[str], known: Iterable[str]) -> list[str]:
    """The ``chosen`` names, all of which must be ``known``; or ``default`` if none is chosen."""
    choices = list(known)
    for name in chosen:
        if name not in choices:
            raise unknown(kind, name, choices)
    return list(chosen or default)
