"""Means and paired differences over seeds, which refuse to hide a failure or to mix unlike runs."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import stdtrit

from properlabels.errors import RecordError
from properlabels.records import Record, Status

Reader = Callable[[Record], float | None]
"""Finds a score in a successful run's record."""


@dataclass(frozen=True)
class Cell:
    """A mean over seeds with its sample standard deviation, which is all that a paper prints."""

    mean: float
    sd: float
    count: int
    whole: bool = True
    """False if some planned seed has no value."""

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Student's t interval for the mean; NaN below two values."""
        if self.count < 2:
            return math.nan, math.nan
        half = _quantile(level, self.count - 1) * self.sd / math.sqrt(self.count)
        return self.mean - half, self.mean + half


@cache
def _quantile(level: float, freedom: int) -> float:
    return float(stdtrit(freedom, (1 + level) / 2))


@dataclass(frozen=True)
class Summary:
    """One cell of a table: the values of the seeds that ended well, and a count of the others."""

    values: tuple[float, ...] = ()
    failed: int = 0
    diverged: int = 0
    undefined: int = 0
    missing: int = 0
    """Planned seeds that have no record."""

    @property
    def mean(self) -> float:
        """NaN if there is no value."""
        return float(np.mean(self.values)) if self.values else math.nan

    @property
    def sd(self) -> float:
        """The sample standard deviation (divisor n - 1); NaN below two values."""
        return float(np.std(self.values, ddof=1)) if len(self.values) > 1 else math.nan

    @property
    def complete(self) -> bool:
        """Whether there are values, and every run that has a record gave one."""
        return bool(self.values) and not (self.failed or self.diverged or self.undefined)

    @property
    def cell(self) -> Cell:
        """Its mean, standard deviation and count alone."""
        return Cell(self.mean, self.sd, len(self.values), self.complete and not self.missing)

    def scaled(self, factor: float) -> "Summary":
        """Every value times ``factor``: 100 turns accuracies into points."""
        return replace(self, values=tuple(factor * value for value in self.values))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Student's t interval for the mean; NaN below two values."""
        return self.cell.interval(level)


def summarise(records: Iterable[Record], score: str | Reader, varying: Collection[str] = ()) -> Summary:
    """A score over records that differ only in their seed, and in the ``varying`` settings."""
    return _summary([[record] for record in _by_seed(records, varying).values()], score, (1,))


def paired(
    records: Iterable[Record], baseline: Iterable[Record], score: str | Reader, varying: Collection[str] = ()
) -> Summary:
    """The differences ``records - baseline``, at the seeds that both have."""
    ours, theirs = _by_seed(records, varying), _by_seed(baseline, varying)
    pairs = [(ours[seed], theirs[seed]) for seed in ours if seed in theirs]
    for one, other in pairs:
        require_pair(one, other)
    return _summary(pairs, score, (1, -1))


def require_pair(one: Record, other: Record) -> None:
    """Raise ``RecordError`` unless two runs saw the same data and the same drawn labels."""
    trials = {record.details["trial"] for record in (one, other) if "trial" in record.details}
    if one.run.data != other.run.data or len(trials) > 1:
        raise RecordError(
            f"{one.run} and {other.run} saw different data or labels, so they are not a pair. "
            "Compute both on one kind of machine, in a new results folder."
        )


def _by_seed(records: Iterable[Record], varying: Collection[str]) -> dict[int, Record]:
    def facts(record: Record) -> dict[str, object]:
        # Two studies may hold the same run, so the experiment's name may differ too.
        settings = {name: value for name, value in record.run.settings.items() if name not in varying}
        return record.run.fields() | {"settings": settings, "seed": None, "experiment": None}

    ordered = sorted(records, key=lambda record: record.run.seed)
    for record in ordered[1:]:
        first, other = facts(ordered[0]), facts(record)
        if differing := [name for name in first if first[name] != other[name]]:
            name = differing[0]
            raise RecordError(
                f"Will not average {ordered[0].run} with {record.run}: "
                f"they differ in {name} ({first[name]} and {other[name]})."
            )
    return {record.run.seed: record for record in ordered}


def _summary(groups: Sequence[Sequence[Record]], score: str | Reader, signs: Sequence[int]) -> Summary:
    read = score if callable(score) else lambda record: record.metrics[score]
    values, failed, diverged, undefined = [], 0, 0, 0
    for group in groups:
        statuses = {record.status for record in group}
        if Status.FAILED in statuses:
            failed += 1
        elif Status.DIVERGED in statuses:
            diverged += 1
        elif len(numbers := [n for n in map(read, group) if n is not None]) < len(group):
            undefined += 1
        else:
            values.append(sum(sign * number for sign, number in zip(signs, numbers, strict=True)))
    return Summary(tuple(values), failed, diverged, undefined)
