"""How near the fitted settings come to the paper's accuracies, where they were fitted and where not."""

from collections.abc import Sequence
from itertools import product

import pandas as pd
from matplotlib.figure import Figure

from properlabels.experiments.soft_labels import _readings, protocol
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.report import soft_labels, style
from properlabels.report.soft_paper import _networks, _panels, printed, sensitivity
from properlabels.report.soft_paper.results import SMALL, SMALL_SIZE, Arm, Results, dataset_title, sizes

PROTOCOL, FITTED = "Printed protocol", "Fitted settings"
WHERE_FITTED, OTHER_SIZES, OTHER_DATA = "Where fitted", "Other sizes", "HAR"
LABELS_ALONE, WIDTH_ALONE = "Most probable labels alone", "128 units alone"
_STUDIES = {PROTOCOL: None, FITTED: "fitted"}


def gaps(results: Results, methods: Sequence[str] = _readings.SIX_METHODS) -> pd.DataFrame:
    """A row for each UCI cell that both readings have in full, with our mean minus the paper's, in points."""
    rows = []
    for dataset, method in product(protocol.UCI, methods):
        for size in sizes("paper", dataset):
            row = {
                name: _networks.gap(results, "paper", dataset, size, Arm(method, each))
                for name, each in _STUDIES.items()
            }
            rows.append(
                {"dataset": dataset, "size": size, "method": method, "part": _part(dataset, size)} | row
            )
    return pd.DataFrame(rows).dropna()


def errors(results: Results, methods: Sequence[str] = _readings.SIX_METHODS) -> pd.DataFrame:
    """The mean size of the gap under each reading: on the cells of the fit, and on two kinds of others."""
    parts = gaps(results, methods).set_index("part")[[FITTED, PROTOCOL]].abs().groupby("part")
    table = parts.mean().assign(**{"Largest, fitted": parts[FITTED].max(), "Cells": parts.size()})
    return table.reindex([WHERE_FITTED, OTHER_SIZES, OTHER_DATA]).rename_axis(None)


def each_change(results: Results) -> pd.DataFrame:
    """The mean size of the gap with neither change, one, or both, on the cells where each was run alone."""
    readings: dict[str, tuple[str | None, dict[str, object]]] = {
        PROTOCOL: (None, {}),
        LABELS_ALONE: (sensitivity.STUDY, {"hard_labels": "most-probable"}),
        WIDTH_ALONE: (sensitivity.STUDY, {"hidden": _readings.FITTED_LAYERS}),
        FITTED: ("fitted", {}),
    }

    def error(dataset: str, study: str | None, change: dict[str, object]) -> float:
        arms = [Arm(method, study, change) for method in sensitivity.METHODS]
        return sum(abs(_networks.gap(results, "paper", dataset, SMALL_SIZE, arm)) for arm in arms) / len(arms)

    table = pd.DataFrame(
        {dataset_title(d): {name: error(d, *each) for name, each in readings.items()} for d in SMALL}
    )
    table.insert(0, "Mean", table.mean(axis=1, skipna=False))
    return table


def images(results: Results) -> pd.DataFrame:
    """Accuracy with 1000 images: the narrow network with each kind of hard label, and the paper's. Text."""
    size, rows = _readings.NARROW_SIZES[0], {}
    for dataset in protocol.IMAGES:
        narrow = _networks.Network(dataset, narrow=True)
        cells = {
            "drawn": [narrow.accuracy(results, method, size) for method in _readings.SIX_METHODS],
            "most probable": [
                results.summary("reduced", dataset, size, Arm(m, "fitted")) for m in _readings.SIX_METHODS
            ],
        }
        ours = {labels: row for labels, row in cells.items() if any(cell.values for cell in row)}
        for labels, row in ours.items():
            rows[f"{dataset_title(dataset)}, {labels}"] = [cell.text(seeds=_networks.SEEDS) for cell in row]
        if ours:
            theirs = [printed.CELLS[dataset, size, method] for method in _readings.SIX_METHODS]
            rows[f"{dataset_title(dataset)}, the paper's"] = [
                f"{c.mean:.3f} ± {2 * c.sd:.3f}" for c in theirs
            ]
    return pd.DataFrame(rows, index=[METHODS[method].title for method in _readings.SIX_METHODS]).T


def figure(results: Results, methods: tuple[str, str] = ("hard", "t1oc")) -> Figure:
    """The paper's curves, the printed protocol's and the fitted ones: a row a data set, a column a method."""
    fig, rows = _panels.rows_of_two(len(protocol.UCI))
    looks = {PROTOCOL: (style.COLOURS[0], "o"), FITTED: (style.COLOURS[1], "s")}
    for dataset, row in zip(protocol.UCI, rows, strict=True):
        every = sizes("paper", dataset)
        for method, ax in zip(methods, row, strict=True):
            theirs = [printed.CELLS[dataset, size, method].mean for size in every]
            ax.plot(every, theirs, "D--", color="black", mfc="none", ms=5, lw=1, label="The paper's tables")
            for name, (colour, marker) in looks.items():
                ours = [results.summary("paper", dataset, n, Arm(method, _STUDIES[name])).mean for n in every]
                ax.plot(every, ours, color=colour, marker=marker, ms=3, lw=1.2, label=f"Ours: {name.lower()}")
            for size in every:
                if _part(dataset, size) == WHERE_FITTED:
                    ax.axvspan(0.95 * size, 1.05 * size, color="#e4e4e4", zorder=0, label="Used for the fit")
            ax.set_title(f"{dataset_title(dataset)}: {soft_labels.method_title(method)}")
            _panels.size_axis(ax, every)
        row[0].set_ylabel("Accuracy")
    for ax in rows[-1]:
        ax.set_xlabel("Training examples")
    return _panels.legend_above(fig, 2)


def _part(dataset: str, size: int) -> str:
    if dataset not in _readings.FITTED_ON["datasets"]:
        return OTHER_DATA
    return WHERE_FITTED if size in _readings.FITTED_ON["train_sizes"] else OTHER_SIZES
