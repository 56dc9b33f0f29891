"""A selection of runs: the one way in which a table, a figure or a verdict gets its records."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from properlabels.evidence import summaries
from properlabels.evidence.grids import Grid, identity
from properlabels.evidence.summaries import Reader, Summary
from properlabels.experiments import Selection
from properlabels.papers import Paper
from properlabels.records import Record, Run, Status, frames, store

_FIELDS = ("experiment", "profile", "dataset", "method", "seed")


@dataclass(frozen=True)
class Runs:
    """Some runs of one paper: the records that exist, and the runs that were ``planned``.

    Narrow it with ``on``, ``only`` or ``where``, and join two with ``+``. The result always knows its record
    ``files`` and the ``command`` that computes it.
    """

    paper: Paper
    records: tuple[Record, ...]
    planned: tuple[Run, ...] = ()
    grids: tuple[Grid, ...] = ()
    """What was asked of the runner. ``Runs.of`` fills it in, and ``command`` needs it."""

    @classmethod
    def of(
        cls,
        paper: Paper,
        profile: str,
        study: str | None = None,
        records: Iterable[Record] | None = None,
        *,
        plugin_files: Sequence[str] = (),
        **chosen: Any,
    ) -> "Runs":
        """One grid's runs among ``records``, or by default among the published records and the user's own.

        ``chosen`` are further fields of ``experiments.Selection``, such as ``datasets`` or ``options``. Any
        seed counts unless ``seeds`` are named, but no other version or setting does. Of several copies of a
        data set, the one with the most records stands.
        """
        grid = Grid(paper, Selection(profile, study=study, **chosen), tuple(map(str, plugin_files)))
        names, seeds = {run.experiment for run in grid.runs}, grid.selection.seeds
        if records is None:
            records = [r for name in sorted(names) for r in _load(name, store.stamp(name))]
        found = [r for r in records if r.run.experiment in names and grid.admits(r.run)]
        found = [record for record in found if not seeds or record.run.seed in seeds]
        copies = Counter((record.run.dataset, record.run.data) for record in found)
        fullest = {dataset: data for (dataset, data), _ in reversed(copies.most_common())}
        kept = [record for record in found if fullest[record.run.dataset] == record.run.data]
        # Where a run was repeated with an incidental setting, the plain one stands unless it failed.
        kept.sort(key=lambda record: (not record.settled, len(record.run.settings)))
        return cls(paper, _once(kept, paper), grid.runs, (grid,))

    def __add__(self, other: "Runs") -> "Runs":
        """Both selections, with each run once. If they read two copies of a data set, ``other``'s stands."""
        copies = {record.run.dataset: record.run.data for record in other.records}
        ours = [r for r in self.records if copies.get(r.run.dataset, r.run.data) == r.run.data]
        records = sorted([*ours, *other.records], key=lambda record: not record.settled)
        planned = {_key(run, self.paper): run for run in self.planned + other.planned}
        return Runs(self.paper, _once(records, self.paper), tuple(planned.values()), self.grids + other.grids)

    # Narrowing and splitting

    def where(self, keep: Callable[[Run], bool]) -> "Runs":
        """The records and the planned runs that ``keep`` accepts."""
        records = tuple(record for record in self.records if keep(record.run))
        return replace(self, records=records, planned=tuple(filter(keep, self.planned)))

    def on(self, datasets: Collection[str]) -> "Runs":
        """The runs on these data sets."""
        return self.where(lambda run: run.dataset in datasets)

    def only(self, **facts: Any) -> "Runs":
        """The runs with these values, such as ``method="ls", train_size=500``.

        A name is ``experiment``, ``profile``, ``dataset``, ``method``, ``seed`` or a setting. ``None``
        matches an absent setting.
        """
        runs = self
        for name, value in json.loads(json.dumps(facts)).items():  # as stored, with lists for tuples
            runs = runs.where(lambda run: _fact(run, name) == value)  # noqa: B023  (called at once)
        return runs

    def split(self, name: str) -> dict[Any, "Runs"]:
        """A selection for each value of one of the facts that ``only`` takes. A list's key is a tuple."""
        return self._split(lambda run: _hashable(_fact(run, name)))

    def variants(self, ignoring: Collection[str] = ()) -> dict[str, "Runs"]:
        """A selection for each combination of settings, so that a sweep's values are never averaged.

        Its key names the settings that vary, as in "weight 0.8", and is empty if none does. The settings in
        ``ignoring`` may vary within a variant.
        """
        every = {name for run in self.runs for name in run.settings} - {*ignoring, *self.paper.incidental}
        varying = [
            name
            for name in sorted(every)
            if len({_hashable(run.settings.get(name)) for run in self.runs}) > 1
        ]

        def label(run: Run) -> str:
            return ", ".join(f"{n} {frames.cell(run.settings[n])}" for n in varying if n in run.settings)

        return self._split(label)

    def arm(self, title: str, method: str, read: str | Reader | None = None, **settings: Any) -> "Arm":
        """One side of a contrast: a method's runs with these settings. ``None`` matches an absent setting.

        ``read`` is the score's name in the records, or a function that finds it. By default it is the name of
        the contrast's metric.
        """
        return Arm(title, self.only(method=method, **settings), read)

    # What it holds

    @property
    def runs(self) -> tuple[Run, ...]:
        """The planned runs, followed by those of the records. A run can be among both."""
        return (*self.planned, *(record.run for record in self.records))

    @property
    def datasets(self) -> tuple[str, ...]:
        """The data sets that are planned or have records."""
        return tuple(dict.fromkeys(run.dataset for run in self.runs))

    @property
    def finished(self) -> list[Record]:
        """The records of the runs that neither failed nor diverged, in the order of their seeds."""
        return sorted((r for r in self.records if r.status is Status.OK), key=lambda record: record.run.seed)

    @property
    def progress(self) -> tuple[int, int]:
        """How many of the planned runs have ended, and how many are planned."""
        ended = {_key(record.run, self.paper) for record in self.records if record.settled}
        return sum(_key(run, self.paper) in ended for run in self.planned), len(self.planned)

    def summary(self, score: str | Reader, varying: Collection[str] = ()) -> Summary:
        """A score over the seeds. The runs may differ only in their seed and in the ``varying`` settings."""
        found = summaries.summarise(self.records, score, (*varying, *self.paper.incidental))
        absent = {run.seed for run in self.planned} - {record.run.seed for record in self.records}
        return replace(found, missing=len(absent))

    def minus(self, other: "Runs", score: str | Reader) -> Summary:
        """This selection's score minus ``other``'s, at each seed that both have."""
        found = summaries.paired(self.records, other.records, score, self.paper.incidental)
        planned = {run.seed for run in self.planned} & {run.seed for run in other.planned}
        held = {record.run.seed for record in self.records} & {record.run.seed for record in other.records}
        return replace(found, missing=len(planned - held))

    # Where it comes from

    @property
    def files(self) -> list[str]:
        """Its record files as ``EXPERIMENT/PROFILE/DATASET``; with no records, those that it would have."""
        runs = [record.run for record in self.records] or self.planned
        return sorted({f"{run.experiment}/{run.profile}/{run.dataset}" for run in runs})

    @property
    def command(self) -> str:
        """The ``properlabels run`` commands that compute these runs, one on each line."""
        left, lines = list(self.runs), []
        for grid in self.grids:
            admitted: dict[bool, list[Run]] = {True: [], False: []}
            for run in left:
                admitted[grid.admits(run)].append(run)
            lines += grid.commands(admitted[True]) if admitted[True] else []
            left = admitted[False]
        return "\n".join(lines)

    def _split(self, key: Callable[[Run], Any]) -> dict[Any, "Runs"]:
        planned, records = defaultdict(list), defaultdict(list)
        for run in self.planned:
            planned[key(run)].append(run)
        for record in self.records:
            records[key(record.run)].append(record)
        return {
            value: replace(self, records=tuple(records[value]), planned=tuple(planned[value]))
            for value in dict.fromkeys([*planned, *records])
        }


@dataclass(frozen=True)
class Arm:
    """One side of a contrast: the runs of one method, its name in prose, and the score to ``read``."""

    title: str
    runs: Runs
    read: str | Reader | None = None


def _fact(run: Run, name: str) -> Any:
    return getattr(run, name) if name in _FIELDS else run.settings.get(name)


def _hashable(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    return repr(value) if isinstance(value, dict) else value


def _key(run: Run, paper: Paper) -> tuple[object, ...]:
    return *identity(run, paper), run.seed


def _once(records: Iterable[Record], paper: Paper) -> tuple[Record, ...]:
    """The first record of each run."""
    kept: dict[object, Record] = {}
    for record in records:
        kept.setdefault(_key(record.run, paper), record)
    return tuple(kept.values())


@lru_cache(maxsize=32)
def _load(experiment: str, stamp: object) -> list[Record]:
    """Each claim asks for its own records, so they are parsed again only when a file has changed."""
    return store.load(None, experiment)
