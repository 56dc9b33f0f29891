"""Axes that the soft-label figures share."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from properlabels.evidence.summaries import Cell

_SHIFT = 0.012  # between neighbouring curves, as a share of the training size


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
    """Put training sizes on a logarithmic scale."""
    usual = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000)
    ticks = [size for size in usual if min(sizes) <= size <= max(sizes)] or sorted(set(sizes))
    ax.set(xscale="log", xlim=(0.88 * min(sizes), 1.14 * max(sizes)))
    ax.set_xticks(ticks, list(map(str, ticks)))
    ax.xaxis.set_minor_locator(NullLocator())
