"""The runs of the printed image network, set beside the paper's values and the narrow network's."""

from statistics import fmean, median
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from properlabels.claims.soft import printed
from properlabels.claims.soft.contrasts import FIGURE_3
from properlabels.evidence import Runs, words
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.report import cells, curves, style
from properlabels.report.soft import _panels, jumps, select

_OURS: dict[str, Any] = {
    "marker": "o",
    "ls": "",
    "color": style.BLUE,
    "alpha": 0.7,
    "label": "One of our runs",
}
_IN_JUMP = _OURS | {"marker": "X", "color": style.RED, "label": "One that stops inside a jump"}


def numbers(runs: Runs) -> str:
    """Sentences that say how far the cells that have runs are from the printed ones."""
    found = {key: cell.summary("accuracy") for key, cell in select.figure_3_cells(runs).items()}
    if not found:
        return "No cell of Figure 3 has a run."
    gaps = {key: 100 * (ours.mean - printed.CELLS[key].mean) for key, ours in found.items()}
    inside = sum(abs(gap) <= 200 * printed.CELLS[key].sd for key, gap in gaps.items())
    worst_dataset, _, worst_method = worst = max(gaps, key=lambda key: abs(gaps[key]))
    largest = cells.number(gaps[worst], "+.1f")
    seeds = sorted({len(ours.values) for ours in found.values()})
    each = "one seed" if seeds == [1] else f"{' to '.join(map(str, sorted({seeds[0], seeds[-1]})))} seeds"
    where = words.listed(dict.fromkeys(words.dataset_title(dataset) for dataset, _, _ in found))
    return (
        f"We have runs for {len(found)} of Figure 3's cells, on {where}, with {each} each. The paper's own "
        f"range, of twice its standard deviation, holds {inside} of the {len(found)}. The median gap is "
        f"{median(map(abs, gaps.values())):.1f} points, and the largest is {largest}, for "
        f"{select.method_title(worst_method)} on {words.dataset_title(worst_dataset)}."
    )


def beside_printed(runs: Runs) -> Figure:
    """The runs of Figure 3's methods at one size, beside the paper's means, in a panel for each data set."""
    datasets = select.by_dataset(runs.where(lambda run: run.method in FIGURE_3))
    fig, axes = curves.panels([words.dataset_title(name) for name in datasets], "", "Accuracy")
    methods = [method for method in METHODS if method in FIGURE_3]
    for ax, (dataset, own) in zip(axes, datasets.items(), strict=True):
        (size,) = own.split("train_size")
        theirs = [printed.CELLS[dataset, size, method] for method in methods]
        places = np.arange(len(methods))
        means, ranges = [cell.mean for cell in theirs], [2 * cell.sd for cell in theirs]
        ax.errorbar(
            places - 0.15, means, ranges, fmt="D", color=style.BLACK, mfc="white", label="The paper's"
        )
        for record in own.finished:
            look = _IN_JUMP if jumps.stops_in_jump(record) else _OURS
            ax.plot(methods.index(record.run.method) + 0.15, record.metrics["accuracy"] or 0.0, **look)
        if not own.finished:
            _panels.only_printed(ax)
        ax.set_xticks(places, [select.method_title(method) for method in methods])
        ax.set_xlim(-0.5, len(methods) - 0.5)
        ax.grid(axis="x", visible=False)
    return curves.legend_above(fig)


def gains(runs: Runs) -> pd.DataFrame:
    """T1OC minus each baseline in points, beside the printed gain, at both ends of the range of sizes.

    A size that has no pair of runs gets KMNIST's rows, which say "not run".
    """
    rows = {}
    for size in (1000, 10000):
        datasets = select.by_dataset(runs.only(train_size=size))
        hinted = [name for name, own in datasets.items() if own.only(method="t1oc").finished]
        for dataset in hinted or ["kmnist"]:
            own = runs.only(dataset=dataset, train_size=size)
            for rival in ("ls", "hard"):
                ours = own.only(method="t1oc").minus(own.only(method=rival), "accuracy").scaled(100)
                ahead, behind = (printed.CELLS[dataset, size, method].mean for method in ("t1oc", rival))
                title = f"{words.dataset_title(dataset)}, {size}, over {select.method_title(rival)}"
                rows[title] = [cells.difference(ours, 1), cells.number(100 * (ahead - behind), "+.1f")]
    return pd.DataFrame(list(rows.values()), list(rows), ["Ours", "The paper's"])


def widths(narrow: Runs, wide: Runs) -> pd.DataFrame:
    """The narrow network's accuracy minus the printed network's at the same seeds, in points."""
    differences: dict[str, list[float]] = {}
    for (dataset, size, method), cell in select.figure_3_cells(wide).items():
        same = narrow.only(dataset=dataset, train_size=size, method=method)
        if values := same.minus(cell, "accuracy").scaled(100).values:
            differences.setdefault(select.method_title(method), []).extend(values)
    rows = [[cells.number(fmean(values), "+.1f"), len(values)] for values in differences.values()]
    return pd.DataFrame(rows, list(differences), ["Narrow minus printed network", "Pairs of runs"])
