"""Confidences on a declared scale."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from properlabels.errors import InputError
from properlabels.files.cells import as_number
from properlabels.files.columns import TextTable

_PROBABILITIES = ((0, 1), (0, 100))


@dataclass(frozen=True)
class Scale:
    """From 0 to 1 or to 100, a confidence is a probability. On any other scale it is a rating."""

    low: float = 0
    high: float = 1

    @property
    def is_rating(self) -> bool:
        return (self.low, self.high) not in _PROBABILITIES

    def weights(self, positions: NDArray[np.float64], rivals: NDArray[np.intp]) -> NDArray[np.float64]:
        """The label's share. A rating runs from a toss-up with the label's ``rivals`` to certainty."""
        least = 1 / (rivals + 1) if self.is_rating else 0
        return least + (1 - least) * positions


def scale(ends: tuple[float, float] | None) -> Scale:
    """The scale from its lowest and highest value."""
    if ends is None:
        return Scale()
    try:
        low, high = (float(end) for end in ends)
    except (TypeError, ValueError):
        low = high = math.nan
    if isinstance(ends, str) or not -math.inf < low < high < math.inf:
        raise InputError(
            f"A confidence scale is its lowest and then its highest value, such as 1-5; got {ends!r}."
        )
    return Scale(low, high)


def positions(text: TextTable, cells: list[str], on: Scale) -> NDArray[np.float64]:
    """Where each cell stands on the scale, from 0 to 1. NaN is a blank."""
    found = {}
    for cell in dict.fromkeys(cells):
        if (place := _position(cell, on)) is None:
            advice = (
                "is not a probability. Write a number in [0, 1], such as 0.85, or a percentage, such as 85%, "
                "or declare the scale, as in --confidence-scale 0-100 or --confidence-scale 1-5."
                if on == Scale()
                else f"is not on the scale from {on.low:g} to {on.high:g}."
            )
            row = text.rows[cells.index(cell)]
            raise InputError(f"{text.file}, row {row}: the confidence {cell!r} {advice}")
        found[cell] = place
    stated = [place for place in found.values() if not math.isnan(place)]
    if on.high == 100 and stated and "%" not in "".join(found) and max(stated) <= 0.01:
        raise InputError(
            f"{text.file}: no confidence is above 1 in 100. If they run from 0 to 1, leave out "
            "--confidence-scale."
        )
    return np.array([found[cell] for cell in cells])


def _position(cell: str, on: Scale) -> float | None:
    value = as_number(cell)
    if value is None or math.isnan(value):
        return value
    percentage = cell.endswith(("%", "％"))
    if cell.isalpha() or (percentage and on.is_rating):
        return None
    place = value if percentage else (value - on.low) / (on.high - on.low)
    return place if 0 <= place <= 1 else None
