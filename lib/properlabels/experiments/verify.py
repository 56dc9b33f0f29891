"""Train stored runs again, and compare."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from properlabels import papers
from properlabels.errors import DataError, InputError, unknown
from properlabels.experiments import base, worker
from properlabels.experiments.base import Context, Experiment, Selection
from properlabels.records import Record, Run, Status

TOLERANCE = 0.01
"""How far a metric may move, or what share of one above 1. Other processors round differently."""


@dataclass(frozen=True)
class Check:
    """A stored record and its repeat."""

    stored: Record
    fresh: Record
    tolerances: dict[str, float]

    @property
    def gaps(self) -> dict[str, float]:
        """For each metric, how far the two are apart; infinite if the repeat has none."""
        pairs = {name: (self.stored.metrics[name], self.fresh.metrics.get(name)) for name in self.tolerances}
        return {
            name: float("inf") if a is None or b is None else abs(a - b) for name, (a, b) in pairs.items()
        }

    @property
    def agrees(self) -> bool:
        """Whether the repeat ended well, and every stored metric was compared and is within its tolerance."""
        stored = {name for name, value in self.stored.metrics.items() if value is not None}
        if self.fresh.status != Status.OK or not stored or not stored <= self.tolerances.keys():
            return False
        return all(gap <= self.tolerances[name] for name, gap in self.gaps.items())


def candidates(
    records: Iterable[Record], context: Context, datasets: Sequence[str] = (), seconds: float = 10
) -> list[Record]:
    """The finished runs of today's grids that take at most ``seconds``, and whose data is here.

    An experiment's ``large_datasets`` count only when they are named.
    """
    finished = [record for record in records if record.status == Status.OK]
    present = {record.run.dataset for record in finished}
    for name in sorted(set(datasets) - present):
        raise unknown("data set with records", name, sorted(present))
    cheap = []
    for record in finished:
        run = record.run
        if run.dataset in datasets or not datasets:
            experiment = _current_experiment(run)
            if experiment is None or (not datasets and run.dataset in experiment.large_datasets):
                continue
            if experiment.cost(run).seconds <= seconds:
                cheap.append(record)
    if not cheap:
        raise InputError(f"No stored run of today's grids takes under {seconds:g} s. Raise --max-seconds.")
    digests, errors = {}, []
    for dataset, run in sorted({each.run.dataset: each.run for each in cheap}.items()):
        try:
            digests[dataset] = base.of_run(run).fingerprint(dataset, context)
        except DataError as error:
            errors.append(error)
    usable = [record for record in cheap if digests.get(record.run.dataset) == record.run.data]
    if errors and (datasets or not usable):
        raise next((error for error in errors if "properlabels data" in str(error)), errors[0])
    if not usable:
        raise DataError("The data sets here are not those that the stored runs were made from.")
    return usable


def check(
    records: Sequence[Record], context: Context, sample: int, seed: int, tolerance: float = TOLERANCE
) -> Iterator[Check]:
    """Train a random sample of ``records`` again, and store nothing.

    A run that magnifies rounding, such as one of GLLE, may move as far as the seeds of its cell differ.
    """
    cells: dict[Run, list[Record]] = defaultdict(list)
    for record in records:
        cells[replace(record.run, seed=0)].append(record)
    for stored in random.Random(seed).sample(records, min(sample, len(records))):
        run, tolerances = stored.run, {}
        experiment = base.of_run(run)
        unsteady = experiment.magnifies_rounding(run)
        for name, own in stored.metrics.items():
            if own is None:
                continue
            values = [
                value for each in cells[replace(run, seed=0)] if (value := each.metrics.get(name)) is not None
            ]
            tolerances[name] = max(tolerance * max(1, abs(own)), max(values) - min(values) if unsteady else 0)
        yield Check(stored, worker.compute(experiment, [run], context)[0].record, tolerances)


def _current_experiment(run: Run) -> Experiment | None:
    """The experiment that computes this run, or None if the run is in none of today's grids."""
    grid = _grid(papers.of_experiment(run.experiment).experiment, run.profile, base.study_of(run))
    return base.of_run(run) if replace(run, data="") in grid else None


@cache
def _grid(name: str, profile: str, study: str | None) -> frozenset[Run]:
    experiment = base.get(name)
    known = study in (None, *experiment.studies, *experiment.separate_studies)
    return frozenset(experiment.grid(Selection(profile, study=study)) if known else ())
