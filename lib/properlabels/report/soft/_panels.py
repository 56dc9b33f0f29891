"""Axes that the soft-label figures share."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from properlabels.evidence.summaries import Cell

_SHIFT = 0.012  # between neighbouring curves, as a share of the training size
_DIGITS_ON_AXIS = 34  # about how many fit side by side under a panel


def side_by_side(lines: Mapping[str, Mapping[int, Cell]]) -> dict[str, dict[float, Cell]]:
    """The curves moved a little sideways, so that one does not hide another."""
    middle = (len(lines) - 1) / 2
    return {
        label: {size * (1 + _SHIFT * (place - middle)): cell for size, cell in cells.items()}
        for place, (label, cells) in enumerate(lines.items())
    }


def only_printed(ax: Axes) -> None:
    """Say that a panel has none of our runs, in a corner that the paper's values leave free."""
    ax.text(0.97, 0.05, "not run", ha="right", transform=ax.transAxes)


def size_axis(ax: Axes, sizes: Sequence[int]) -> None:
    """Put a tick at each training size, on a logarithmic scale. Where they crowd, only some have a label."""
    ticks = sorted(set(sizes))
    low, high = 0.88 * ticks[0], 1.14 * ticks[-1]

    def apart(one: int, other: int) -> bool:
        room = _DIGITS_ON_AXIS * abs(math.log(one / other) / math.log(high / low))
        return room >= (len(str(one)) + len(str(other))) / 2 + 0.6

    def roundness(size: int) -> tuple[int, bool]:
        digits = str(size).rstrip("0")
        return len(digits), digits != "1"

    named: list[int] = []
    for size in [ticks[0], ticks[-1], *sorted(ticks, key=roundness)]:
        if all(apart(size, other) for other in named):
            named.append(size)
    ax.set(xscale="log", xlim=(low, high))
    ax.set_xticks(ticks, [str(size) if size in named else "" for size in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
