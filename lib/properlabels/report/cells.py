"""The cells of a table. A result stays a number until ``export`` writes it as text, LaTeX or CSV."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from properlabels.evidence import Effect, words
from properlabels.evidence.summaries import Cell, Summary

NOT_RUN = "not run"

_HIGHER_IS_BETTER = {"accuracy", "map", "auc", "f1"}
_LOWER_IS_BETTER = {"loss", "brier", "ece", "ace", "mce", "hamming", "distance", "entropy"}


@dataclass(frozen=True)
class Number:
    """A value with its uncertainty, and the Python ``format`` in which to print them. NaN means absent."""

    value: float
    format: str = ".3f"
    spread: float = math.nan
    """Twice the standard deviation over seeds, printed after ±."""
    low: float = math.nan
    high: float = math.nan
    """The ends of a 95% interval, printed in brackets."""
    note: str = ""
    """Printed in parentheses, or alone if there is no value."""
    best: bool = False
    """Whether LaTeX sets it in bold."""

    def __str__(self) -> str:
        if math.isnan(self.value):
            return self.note or "–"
        parts = [self._text(self.value)]
        if not math.isnan(self.spread):
            parts.append(f"± {self._text(self.spread)}")
        if not math.isnan(self.low):
            parts.append(f"[{self._text(self.low)}, {self._text(self.high)}]")
        return " ".join([*parts, f"({self.note})"] if self.note else parts)

    def _text(self, value: float) -> str:
        return words.typeset(value, self.format)


def number(value: float | None, format: str, absent: str = NOT_RUN) -> Number:
    """A plain value. None or NaN gives a cell that says ``absent``."""
    if value is None or math.isnan(value):
        return Number(math.nan, note=absent)
    return Number(float(value), format)


def numbers(frame: pd.DataFrame, format: str, absent: str = NOT_RUN) -> pd.DataFrame:
    """A frame of plain values, each made a ``number``."""
    return frame.map(lambda value: number(value, format, absent))


def mean(summary: Summary, digits: int = 3, *, spread: bool = True) -> Number:
    """The mean over seeds ± twice their standard deviation, with a note of any run that is left out."""
    return Number(summary.mean, f".{digits}f", 2 * summary.sd if spread else math.nan, note=_note(summary))


def difference(summary: Summary, digits: int = 3) -> Number:
    """The signed mean of paired differences, with its 95% interval."""
    low, high = summary.interval()
    return Number(summary.mean, f"+.{digits}f", low=low, high=high, note=_note(summary))


def printed(cell: Cell, digits: int = 3) -> Number:
    """A paper's own mean ± twice its standard deviation."""
    return Number(cell.mean, f".{digits}f", 2 * cell.sd)


def effect(found: Effect | None) -> Number:
    """An effect with its 95% interval, to as many digits as the interval warrants."""
    if found is None:
        return number(None, "")
    return replace(number(found.estimate, words.number_format(found)), low=found.low, high=found.high)


def direction(metric: str) -> int:
    """1 if more of a metric is better, -1 if less is, and 0 if it is no score, as an epoch is not."""
    parts = set(metric.split("_"))
    return (
        0 if "floor" in parts else 1 if parts & _HIGHER_IS_BETTER else -1 if parts & _LOWER_IS_BETTER else 0
    )


def with_best(rivals: Iterable[object], metric: str) -> list[object]:
    """The cells, with the best marked if there are two values or more. Those that print alike tie."""
    found, sign = list(rivals), direction(metric)
    scores = {
        place: sign * float(format(cell.value, cell.format))
        for place, cell in enumerate(found)
        if isinstance(cell, Number) and not math.isnan(cell.value)
    }
    if not sign or len(scores) < 2:
        return found
    best = max(scores.values())
    return [
        replace(cell, best=True) if isinstance(cell, Number) and scores.get(place) == best else cell
        for place, cell in enumerate(found)
    ]


def best_in_column(column: pd.Series, metric: str, groups: Iterable[object] | None = None) -> pd.Series:
    """``with_best`` for a column. With ``groups``, one for each row, a cell competes within its group."""
    marked, keys = list(column), [None] * len(column) if groups is None else list(groups)
    for group in set(keys):
        rows = [row for row, key in enumerate(keys) if key == group]
        for row, cell in zip(rows, with_best((marked[row] for row in rows), metric), strict=True):
            marked[row] = cell
    return pd.Series(marked, column.index, dtype=object)


def _note(summary: Summary) -> str:
    lost = {"failed": summary.failed, "diverged": summary.diverged, "undefined": summary.undefined}
    ended = len(summary.values) + sum(lost.values())
    if not ended:
        return NOT_RUN
    notes = [f"{count} of {ended} {what}" for what, count in lost.items() if count]
    if summary.missing:
        notes.append(f"{ended} of {ended + summary.missing} seeds run")
    return ", ".join(notes)
