"""Panels of curves whose points are summaries over seeds."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from properlabels.evidence.summaries import Cell
from properlabels.report import style

Curves = Mapping[str, Mapping[float, Cell] | Mapping[int, Cell]]
"""For each label in the legend, the cell at each x."""

_LEGEND_CHARACTERS_AN_INCH, _HANDLE_CHARACTERS = 13.5, 6


def panels(titles: Sequence[str], xlabel: str, ylabel: str, columns: int = 2) -> tuple[Figure, list[Axes]]:
    """Titled axes, row by row. With no titles, the figure says that nothing was selected.

    A panel is a little wider than one column of a two-column page.
    """
    if not titles:
        fig = plt.figure(figsize=(4, 1))
        fig.text(0.5, 0.5, "not selected", ha="center", va="center")
        return fig, []
    # More than four rows would not fit on a page.
    columns = min(max(columns, -(-len(titles) // 4)), len(titles))
    rows = -(-len(titles) // columns)
    fig, grid = plt.subplots(rows, columns, figsize=(3.8 * columns, 1.2 + 2.2 * rows), squeeze=False)
    axes = list(grid.flat)
    for ax, title in zip(axes, titles, strict=False):
        ax.set_title(title, parse_math=False)
    for ax in axes[len(titles) :]:
        ax.set_visible(False)
    for ax in axes[len(titles) - columns : len(titles)]:
        ax.set_xlabel(xlabel)
    for ax in grid[:, 0]:
        ax.set_ylabel(ylabel)
    return fig, axes[: len(titles)]


def draw(
    ax: Axes,
    curves: Curves,
    order: Sequence[str] | Mapping[str, Mapping[str, Any]],
    *,
    intervals: bool = False,
) -> None:
    """Means with bars of twice the standard deviation, or with their 95% ``intervals``.

    A label's place in ``order`` gives its colour, unless ``order`` maps each label to its look. A point that
    lacks a planned seed has a cross behind it, and a line breaks at a point that has no run.
    """
    if not any(cell.count for cells in curves.values() for cell in cells.values()):
        not_run(ax)
        ax.set(xticks=[], yticks=[])
        return
    for label, cells in curves.items():
        if not any(cell.count for cell in cells.values()):
            continue
        bars = [cell.interval()[1] - cell.mean if intervals else 2 * cell.sd for cell in cells.values()]
        ax.errorbar(
            list(cells),
            [cell.mean for cell in cells.values()],
            [bar if bar > 0 else 0 for bar in bars],
            label=label,
            markersize=3.5,
            capsize=2,
            linewidth=1.1,
            elinewidth=0.7,
            **(order[label] if isinstance(order, Mapping) else style.look(order.index(label))),
        )
        for x, cell in cells.items():
            if cell.count and not cell.whole:
                ax.plot(x, cell.mean, "x", color=style.GREY, markersize=10, zorder=1.5, label="Seeds missing")


def not_run(ax: Axes, words: str = "not run") -> None:
    """Say in the middle of a panel why it is empty."""
    ax.text(0.5, 0.5, words, ha="center", va="center", transform=ax.transAxes)


def legend_above(fig: Figure, columns: int = 4) -> Figure:
    """One legend above all the panels, in at most ``columns`` columns of about equal length."""
    found = {label: h for ax in fig.axes for h, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    if found:
        room = _LEGEND_CHARACTERS_AN_INCH * fig.get_figwidth() // (max(map(len, found)) + _HANDLE_CHARACTERS)
        rows = math.ceil(len(found) / max(1, min(columns, room)))
        fig.set_figheight(fig.get_figheight() + 0.2 * max(0, rows - 3))  # or it would squash the panels
        columns = math.ceil(len(found) / rows)
        legend = fig.legend(
            found.values(), found.keys(), loc="outside upper center", ncols=columns, columnspacing=1
        )
        for text in legend.get_texts():
            text.set_parse_math(False)  # a user's title may hold dollar signs
    return fig
