"""Read multi-class labels: a column of class names or numbers, one-hot rows, or votes."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from properlabels._shared.doubt import Doubt
from properlabels._shared.names import caseless, numbers_in, quoted
from properlabels.calibration.inputs import IGNORE_INDEX, row_blocks
from properlabels.errors import InputError

Place = Callable[[int], str]
"""Names a row, by its position, for a message."""
Numbers = NDArray[np.intp]

SUM_TOLERANCE = 0.05  # lets rows through that were rounded to two decimals
_BLANK = ("", str(IGNORE_INDEX))
_TRUTH_WORDS = ({"false", "true"}, {"no", "yes"})
_WHOLE = re.compile(r"(-?\d+)(\.0*)?")


def class_columns(
    classes: Sequence[Any] | NDArray[Any],
    names: Sequence[str],
    place: Place,
    predicted: Callable[[], Numbers] | None = None,
) -> Numbers:
    """For each row, the position of its class among the columns ``names``, or -1 if it is unknown.

    Args:
        classes: Each row's class: a column's name, the number in a name such as ``LABEL_2``, or a position.
        names: The headings of the predictions' columns.
        place: Names a row for a message.
        predicted: Gives each row's most probable column, or -1. With it, numbers that could count from 0 or
            from 1 are refused if the predictions contradict the reading taken.
    """
    typed, rows = _distinct(classes)
    exact = {name: k for k, name in enumerate(names)}
    spelt = {text: _plain(text) for text in typed if text in exact or _plain(text) not in _BLANK}
    whole = all(map(_WHOLE.fullmatch, spelt.values()))

    def columns(reading: dict[str, int]) -> Numbers:
        return np.array([reading.get(text, -1) for text in typed], np.intp)[rows]

    def read(key: dict[str, int]) -> dict[str, int]:
        return {text: key[plain] for text, plain in spelt.items() if plain in key}

    readings = [read(key) for key in (_numberings(names) if whole else [_loose_names(names)])]
    readings[0] |= {text: exact[text] for text in spelt if text in exact}
    chosen = next((reading for reading in readings if len(reading) == len(spelt)), None)
    if chosen is None:
        stranger = next(text for text in spelt if text not in readings[0])
        raise InputError(
            f"{place(int((rows == typed.index(stranger)).argmax()))}: {quoted([stranger])} is not a class. "
            f"The predictions' columns are {quoted(names)}. Unless those are numbered, a class may also be a "
            f"column's position, from 0 to {len(names) - 1}. To name the columns as the labels do, pass "
            "--classes (names= in Python). Leave an unknown class blank."
        )
    if whole and predicted is not None and _in_counting_order(names):
        for rival in (read(_counting(first, len(names))) for first in (0, 1)):
            if len(rival) == len(spelt) and rival != chosen:
                _require_no_contradiction(columns(chosen), columns(rival), predicted(), place, len(names))
    return columns(chosen)


def _distinct(classes: Sequence[Any] | NDArray[Any]) -> tuple[list[str], Numbers]:
    """The different classes as text, with "" for a missing one, and which of them each row has."""

    def text(value: Any) -> str:
        return "" if value is None or value != value else str(value).strip()

    if isinstance(classes, np.ndarray) and classes.dtype.kind in "biuf":
        values, rows = np.unique(classes, return_inverse=True)
        return list(map(text, values.tolist())), rows
    seen: dict[str, int] = {}
    rows = np.array([seen.setdefault(text(value), len(seen)) for value in classes], np.intp)
    return list(seen), rows


def _plain(text: str) -> str:
    """A class without its case, and without the ``.0`` that a column with blanks gives a whole number."""
    whole = _WHOLE.fullmatch(text)
    return str(int(whole[1])) if whole else caseless(text)


def _loose_names(names: Sequence[str]) -> dict[str, int]:
    """The column of each name, whatever its case."""
    loose = {_plain(name): k for k, name in enumerate(names)}
    if len(loose) < len(names):  # such as "A" and "a", which only their case tells apart
        return {}
    if loose.keys() == {"0", "1"}:
        loose |= {"false": loose["0"], "true": loose["1"]}
    elif loose.keys() in _TRUTH_WORDS:
        loose |= {str(int(word in ("true", "yes"))): k for word, k in loose.items()}
    return loose


def _numberings(names: Sequence[str]) -> list[dict[str, int]]:
    """The ways in which class numbers may name these columns, the likeliest first."""
    if any(map(_WHOLE.fullmatch, names)) or set(map(caseless, names)) in _TRUTH_WORDS:
        return [_loose_names(names)]
    numbers = numbers_in(names)
    by_heading = [] if numbers is None else [{str(number): k for k, number in enumerate(numbers)}]
    return by_heading + ([_counting(0, len(names))] if _in_counting_order(names) else [])


def _counting(first: int, count: int) -> dict[str, int]:
    return {str(first + k): k for k in range(count)}


def _in_counting_order(names: Sequence[str]) -> bool:
    """Whether the headings allow classes to be positions: they hold no numbers, or merely count."""
    numbers = numbers_in(names)
    return numbers is None or numbers in (list(range(len(names))), list(range(1, len(names) + 1)))


def _require_no_contradiction(
    chosen: Numbers, rival: Numbers, predicted: Numbers, place: Place, count: int
) -> None:
    """Refuse if the rival numbering makes the model right more often than chance explains (a sign test)."""
    known = chosen >= 0
    ours, theirs = (int((reading == predicted)[known].sum()) for reading in (chosen, rival))
    if theirs - ours > 1.645 * np.sqrt(theirs + ours):
        from_0, from_1 = (ours, theirs) if chosen.max() > rival.max() else (theirs, ours)
        raise Doubt(
            f"{place(0)}: the classes could count from 0 or from 1. From 0 the model is right in {from_0:,} "
            f"of {known.sum():,} rows, and from 1 in {from_1:,}. Number the predictions' columns (names= in "
            "Python).",
            *(
                (f"If they count from {first}", {"classes": ",".join(_counting(first, count))})
                for first in ((1, 0) if from_1 > from_0 else (0, 1))
            ),
        )


def vote_totals(votes: NDArray[Any], place: Place) -> tuple[NDArray[np.float64], bool]:
    """Check one-hot rows, counts of votes or shares. Give each row's sum, and whether all votes are 0 or 1.

    A row of NaN is unknown, and sums to NaN.
    """
    sums, partly_blank, negative = np.zeros(len(votes)), *np.zeros((2, len(votes)), np.bool_)
    binary = counted = True
    for rows in row_blocks(votes.shape):
        part = votes[rows].astype(np.float64)
        blank = np.isnan(part)
        sums[rows], partly_blank[rows] = part.sum(axis=1), blank.any(axis=1) & ~blank.all(axis=1)
        negative[rows] = ((part < 0) | np.isinf(part)).any(axis=1)
        binary = binary and bool(((part == 0) | (part == 1) | blank).all())
        counted = binary or (counted and bool(((part == np.rint(part)) | blank).all()))
    shares = (np.abs(sums - 1) <= SUM_TOLERANCE) | (np.abs(sums / 100 - 1) <= SUM_TOLERANCE)
    faults = {
        "only some classes are blank. Write 0 for no votes, or leave the whole row blank": partly_blank,
        "a vote is negative or infinite": negative,
        "several classes are marked, so the labels look multi-label. If they are votes, divide each row by "
        "its sum": binary & (sums > 1),
        "no class is marked. Leave the row blank if its class is unknown": sums == 0,
        "the values are neither whole votes nor shares that sum to 1": (not counted) & ~shares & (sums > 0),
    }
    for cause, bad in faults.items():
        if bad.any():
            raise InputError(f"{place(int(bad.argmax()))}: {cause}.")
    return sums, binary
