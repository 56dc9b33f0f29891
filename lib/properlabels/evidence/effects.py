"""An effect: how far one method is from another on one data set, with its uncertainty over seeds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from scipy.special import stdtr, stdtrit

from properlabels.errors import InputError
from properlabels.evidence.verdict import Scale
from properlabels.papers import Metric

LEVEL = 0.95
FEWEST_SEEDS = 3
"""With fewer seeds there is no effect: two seeds give an interval 13 standard errors wide on each side."""
PRINTED_TRIALS = 5
"""How many trials stand behind a printed mean that comes with a spread."""
ALL = "all"
"""The data set of an effect that is a mean over data sets."""


def additive(value: float, metric: Metric) -> float:
    """An effect on the scale where it is averaged and tested: a ratio's logarithm, or a difference itself."""
    return math.log(value) if metric.unit == "ratio" else value


def compared(first: float, second: float, metric: Metric) -> float:
    """Two scores as one effect, on the additive scale."""
    if metric.unit == "ratio":
        return math.log(first / second)
    return (first - second) * (100 if metric.unit == "points" else 1)


@dataclass(frozen=True)
class Effect:
    """``first`` minus ``second``, or over it if the metric's unit is a ratio.

    ``estimate``, ``low``, ``high`` and ``printed`` are in that unit. ``by_seed``, ``mean`` and ``error`` are
    on the scale of ``additive``.
    """

    dataset: str
    first: str
    second: str
    metric: Metric
    by_seed: Mapping[int, float]
    """One paired value a seed, already averaged over ``cells``."""
    cells: tuple[tuple[Any, ...], ...] = ()
    """The values of the paper's ``pooled_over`` that were averaged within a seed, such as ``(500,)``."""
    complete: bool = True
    """Whether every run that the grid plans for this contrast is in it."""
    lost: int = 0
    """Runs left out because they failed, diverged or have no such score."""
    printed: float | None = None
    """The same contrast in the paper's tables."""
    second_error: float = 0.0
    """The standard error of ``second``, if that is a printed mean and so cannot be paired."""
    scale: Scale = "paper"
    """It is ``paper`` if every record behind it has the paper's networks and data."""
    mean: float = field(init=False)
    error: float = field(init=False)
    """The standard error of ``mean``."""
    freedom: float = field(init=False)
    """The degrees of freedom of a paired t test, or of Welch's against a printed mean."""

    def __post_init__(self) -> None:
        values, count = tuple(self.by_seed.values()), len(self.by_seed)
        if count < 2 or not all(map(math.isfinite, values)):
            raise InputError(
                f"{self.contrast} on {self.dataset} needs finite values from two seeds or more; "
                f"got {dict(self.by_seed)}."
            )
        mean, freedom = math.fsum(values) / count, count - 1.0
        ours, theirs = math.dist(values, [mean] * count) ** 2 / freedom / count, self.second_error**2
        if theirs:
            freedom = (ours + theirs) ** 2 / (ours**2 / freedom + theirs**2 / (PRINTED_TRIALS - 1))
        object.__setattr__(self, "mean", mean)
        object.__setattr__(self, "error", math.sqrt(ours + theirs))
        object.__setattr__(self, "freedom", freedom)

    @property
    def contrast(self) -> str:
        """Such as "T1OC minus LS, accuracy"."""
        joint = "over" if self.metric.unit == "ratio" else "minus"
        return f"{self.first} {joint} {self.second}, {self.metric.title}"

    @property
    def estimate(self) -> float:
        return self._in_unit(self.mean)

    @property
    def low(self) -> float:
        """The lower end of the 95% interval, with no correction for other tests."""
        return self._in_unit(self.mean - self._half_width)

    @property
    def high(self) -> float:
        return self._in_unit(self.mean + self._half_width)

    @property
    def direction(self) -> int:
        """1 if the whole interval says that ``first`` is better, -1 if it says worse, and otherwise 0."""
        if abs(self.mean) <= self._half_width:
            return 0
        return 1 if (self.mean > 0) == self.metric.higher_is_better else -1

    def p_above(self, bound: float) -> float:
        """The one-sided p-value for "the true ``mean`` is above ``bound``"."""
        return self._tail(self.mean - bound)

    def p_below(self, bound: float) -> float:
        """The one-sided p-value for "the true ``mean`` is below ``bound``"."""
        return self._tail(bound - self.mean)

    def to_dict(self) -> dict[str, Any]:
        """As ``claims --json`` gives it."""
        return {
            "dataset": self.dataset,
            "contrast": self.contrast,
            "estimate": self.estimate,
            "low": self.low,
            "high": self.high,
            "metric": self.metric.name,
            "unit": self.metric.unit,
            "margin": self.metric.margin,
            "higher_is_better": self.metric.higher_is_better,
            "seeds": len(self.by_seed),
            "complete": self.complete,
            "printed": self.printed,
        }

    @property
    def _half_width(self) -> float:
        return float(stdtrit(self.freedom, (1 + LEVEL) / 2)) * self.error

    def _tail(self, distance: float) -> float:
        if not self.error:
            return 0.0 if distance > 0 else 1.0
        return float(stdtr(self.freedom, -distance / self.error))

    def _in_unit(self, value: float) -> float:
        return math.exp(value) if self.metric.unit == "ratio" else value


def by_contrast(effects: Iterable[Effect]) -> dict[str, list[Effect]]:
    """The effects of each contrast, in the order in which they come.

    Returns:
        A list of effects under each contrast's name, such as "T1OC minus LS, accuracy".
    """
    groups: dict[str, list[Effect]] = {}
    for effect in effects:
        groups.setdefault(effect.contrast, []).append(effect)
    return groups


def overall(effects: Sequence[Effect]) -> Effect:
    """One contrast, averaged over its data sets within each seed that they all have.

    The interval is for these very data sets. ``across_datasets`` gives one for others like them.

    Returns:
        One ``Effect``, with an interval over the seeds. Its data set is ``all`` if there are several.
    """
    seeds = sorted(set.intersection(*(set(effect.by_seed) for effect in _one_contrast(effects))))
    if len(effects) == 1:
        return effects[0]
    if len(seeds) < min(FEWEST_SEEDS, *(len(effect.by_seed) for effect in effects)):
        return across_datasets(effects)
    return _merged(effects, {seed: fmean(effect.by_seed[seed] for effect in effects) for seed in seeds})


def across_datasets(effects: Sequence[Effect]) -> Effect:
    """One contrast, with each data set as one observation. It needs two or more.

    Returns:
        One ``Effect`` whose data set is ``all``, with an interval over the data sets.
    """
    means = dict(enumerate(effect.mean for effect in _one_contrast(effects)))
    return replace(_merged(effects, means), second_error=0.0)


def _one_contrast(effects: Sequence[Effect]) -> Sequence[Effect]:
    if len(names := list(by_contrast(effects))) != 1:
        raise InputError(f"Only effects of one contrast can be averaged; got {names or 'none'}.")
    return effects


def _merged(effects: Sequence[Effect], values: Mapping[int, float]) -> Effect:
    one = effects[0]
    printed = [additive(effect.printed, one.metric) for effect in effects if effect.printed is not None]
    return replace(
        one,
        dataset=ALL,
        by_seed=values,
        cells=(),
        complete=all(effect.complete for effect in effects),
        scale="paper" if all(effect.scale == "paper" for effect in effects) else "reduced",
        lost=sum(effect.lost for effect in effects),
        printed=one._in_unit(fmean(printed)) if len(printed) == len(effects) else None,
        second_error=fmean(effect.second_error for effect in effects),
    )
