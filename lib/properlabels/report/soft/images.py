"""What the runs of the printed image network show, in forms that hold for any number of them."""

import math
from collections.abc import Iterator
from statistics import fmean, median
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from properlabels.claims.soft import printed
from properlabels.claims.soft.contrasts import FIGURE_3
from properlabels.evidence import Runs, words
from properlabels.evidence.effects import FEWEST_SEEDS
from properlabels.evidence.rule import ALPHA
from properlabels.evidence.summaries import Summary
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.records import Record
from properlabels.report import cells, curves, style
from properlabels.report.soft import select

JUMP = 0.05
"""A training loss has jumped while it is more than this many nats above its lowest earlier value."""
STRAY = 2.0
"""A run is stray if it is more than this many points below the median of its method's seeds."""

_OURS: dict[str, Any] = {
    "marker": "o",
    "ls": "",
    "color": style.BLUE,
    "alpha": 0.7,
    "label": "One of our runs",
}
_IN_JUMP = _OURS | {"marker": "X", "color": style.RED, "label": "One that stops inside a jump"}


def _cells(runs: Runs) -> Iterator[tuple[tuple[str, int, str], Runs]]:
    """The runs of each data set, size and method of Figure 3 that has a finished one."""
    for dataset, on_dataset in select.by_dataset(runs).items():
        for size, at_size in select.by_size(on_dataset).items():
            for method, cell in at_size.split("method").items():
                if method in FIGURE_3 and cell.finished:
                    yield (dataset, size, method), cell


def numbers(runs: Runs) -> str:
    """Sentences that say how far the cells that have runs are from the printed ones."""
    found = {key: cell.summary("accuracy") for key, cell in _cells(runs)}
    if not found:
        return "No cell of Figure 3 has a run."
    gaps = {key: 100 * (ours.mean - printed.CELLS[key].mean) for key, ours in found.items()}
    inside = sum(abs(gap) <= 200 * printed.CELLS[key].sd for key, gap in gaps.items())
    worst_dataset, _, worst_method = worst = max(gaps, key=lambda key: abs(gaps[key]))
    seeds = sorted({len(ours.values) for ours in found.values()})
    each = "one seed" if seeds == [1] else f"{' to '.join(map(str, sorted({seeds[0], seeds[-1]})))} seeds"
    where = words.listed(dict.fromkeys(words.dataset_title(dataset) for dataset, _, _ in found))
    return (
        f"We have runs for {len(found)} of Figure 3's cells, on {where}, with {each} each. The paper's own "
        f"range, of twice its standard deviation, holds {inside} of the {len(found)}. The median gap is "
        f"{median(map(abs, gaps.values())):.1f} points, and the largest is {_signed(gaps[worst])}, for "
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
            look = _IN_JUMP if _heights(record) and _stops_in_jump(record) else _OURS
            ax.plot(methods.index(record.run.method) + 0.15, record.metrics["accuracy"] or 0.0, **look)
        if not own.finished:
            ax.text(0.97, 0.05, "not run", ha="right", transform=ax.transAxes)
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


def jumps(runs: Runs) -> str:
    """Sentences that say whether the runs that stop inside a jump of the training loss are the stray ones."""
    logged = [record for _, cell in _cells(runs) for record in cell.finished if _heights(record)]
    if not logged:
        return "No published run has its training losses yet, so we cannot say."
    jumped = sum(max(_heights(record)) > JUMP for record in logged)
    stopped = sum(map(_stops_in_jump, logged))
    return (
        f"The loss is logged for {len(logged)} of these runs. It jumps in {jumped}, and training stops "
        f"inside a jump in {stopped}. {_link_with_strays(runs)}"
    )


def jump_costs(runs: Runs) -> Summary:
    """In each cell with both kinds of run: those that stop inside a jump minus the others, in points."""
    costs = []
    for _, cell in _cells(runs):
        accuracies: dict[bool, list[float]] = {True: [], False: []}
        for record, accuracy in zip(cell.finished, cell.summary("accuracy").values, strict=True):
            if _heights(record):
                accuracies[_stops_in_jump(record)].append(100 * accuracy)
        if all(accuracies.values()):
            costs.append(fmean(accuracies[True]) - fmean(accuracies[False]))
    return Summary(tuple(costs))


def _link_with_strays(runs: Runs) -> str:
    table = [[0, 0], [0, 0]]  # by whether a run stops inside a jump, and then by whether it is stray
    for _, cell in _cells(runs):
        if len(accuracies := cell.summary("accuracy").values) >= FEWEST_SEEDS:
            for record, accuracy in zip(cell.finished, accuracies, strict=True):
                if _heights(record):
                    table[_stops_in_jump(record)][100 * (median(accuracies) - accuracy) > STRAY] += 1
    (calm, calm_stray), (jumping, jumping_stray) = table
    if not any(map(sum, table)):
        return "That is too few to establish a link, which needs cells with three seeds or more."
    if not calm_stray + jumping_stray:
        return f"In cells with three seeds, no logged run is {STRAY:g} points below its cell's median."
    p_value = stats.fisher_exact(table, alternative="greater").pvalue
    answer = "So the two go together" if p_value < ALPHA else "That does not establish a link"
    return (
        f"In cells with three seeds, a run is stray if it is {STRAY:g} points below the median. That is so "
        f"of {jumping_stray} of the {jumping + jumping_stray} that stop in a jump, and {calm_stray} of the "
        f"{calm + calm_stray} others. {answer} (Fisher's test, p = {p_value:.3f})."
    )


def widths(narrow: Runs, wide: Runs) -> pd.DataFrame:
    """The narrow network's accuracy minus the printed network's at the same seeds, in points."""
    differences: dict[str, list[float]] = {}
    for (dataset, size, method), cell in _cells(wide):
        same = narrow.only(dataset=dataset, train_size=size, method=method)
        if values := same.minus(cell, "accuracy").scaled(100).values:
            differences.setdefault(select.method_title(method), []).extend(values)
    rows = [[cells.number(fmean(values), "+.1f"), len(values)] for values in differences.values()]
    return pd.DataFrame(rows, list(differences), ["Narrow minus printed network", "Pairs of runs"])


def _heights(record: Record) -> list[float]:
    """For each epoch, how far the training loss is above its lowest value so far."""
    heights, lowest = [], math.inf
    for loss in record.details.get("losses", ()):
        lowest = min(lowest, loss)
        heights.append(loss - lowest)
    return heights


def _stops_in_jump(record: Record) -> bool:
    return _heights(record)[-1] > JUMP


def _signed(points: float) -> cells.Number:
    return cells.number(points, "+.1f")
