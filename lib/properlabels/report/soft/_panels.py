"""Axes that the soft-label figures share."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from properlabels.evidence.summaries import Cell
from properlabels.report import curves

_SHIFT = 0.012  # between neighbouring curves, as a share of the training size
_MOST_ROWS = 4  # more would not fit on a page


def pairs(count: int) -> tuple[Figure, list[tuple[Axes, Axes]]]:
    """``count`` pairs of panels against the training size. The two of a pair have the same axes."""
    if not count:
        return curves.panels([], "", "")[0], []
    across = -(-count // _MOST_ROWS)
    rows = -(-count // across)
    fig = plt.figure(figsize=(6.6 * across**0.5, 0.7 + 2.2 * rows), layout="constrained")
    grid, found = fig.add_gridspec(rows, 2 * across), []
    for place in range(count):
        column, row = divmod(place, rows)
        left = fig.add_subplot(grid[row, 2 * column])
        right = fig.add_subplot(grid[row, 2 * column + 1], sharex=left, sharey=left)
        right.tick_params(labelleft=False)
        if row == rows - 1 or place == count - 1:
            left.set_xlabel("Training examples")
            right.set_xlabel("Training examples")
        found.append((left, right))
    return fig, found


def side_by_side(lines: Mapping[str, Mapping[int, Cell]]) -> dict[str, dict[float, Cell]]:
    """The curves moved a little sideways, so that one does not hide another."""
    middle = (len(lines) - 1) / 2
    return {
        label: {size * (1 + _SHIFT * (place - middle)): cell for size, cell in cells.items()}
        for place, (label, cells) in enumerate(lines.items())
    }


def size_axis(ax: Axes, sizes: Sequence[int]) -> None:
    """Put training sizes on a logarithmic scale."""
    usual = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000)
    ticks = [size for size in usual if min(sizes) <= size <= max(sizes)] or sorted(set(sizes))
    ax.set(xscale="log", xlim=(0.88 * min(sizes), 1.14 * max(sizes)))
    ax.set_xticks(ticks, list(map(str, ticks)))
    ax.xaxis.set_minor_locator(NullLocator())
