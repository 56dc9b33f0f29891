"""Why our accuracies differ from the soft-label paper's: the gap under each reading of its protocol.

The *fitted* settings were chosen to come near the printed numbers. The *sensitivity* study changes one
setting at a time. A *gap* is our mean accuracy minus the paper's, in points.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

import pandas as pd
from matplotlib.figure import Figure

from properlabels.claims.soft import printed
from properlabels.claims.soft.contrasts import FIGURE_3
from properlabels.evidence import Runs, words
from properlabels.experiments.soft_labels import readings
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.report import cells, curves, style
from properlabels.report.soft import _panels, select

PROTOCOL, FITTED = "Printed protocol", "Fitted settings"
WHERE_FITTED, OTHER_SIZES, OTHER_DATA = "Where fitted", "Other sizes", "HAR"
DRAWN, MOST_PROBABLE, SOFT_ALONE = "Drawn labels", "Most probable labels", "Soft alone"

_CHANGES = {
    "hard_labels": "Most probable class as the hard label",
    "epochs": "{} epochs",
    "learning_rate": "Learning rate {:.5f}",
    "hidden": "{0[0]} hidden units",
}

Readings = Mapping[str, tuple[Runs, str]]
"""For each reading's name, its runs and the score that it reports."""


def gap(cell: Runs, score: str = "accuracy") -> float:
    """The gap of one method on one data set at one size. NaN unless every seed has run."""
    ours = cell.summary(score)
    if not ours.complete or ours.missing:
        return math.nan
    run = cell.runs[0]
    return 100 * (ours.mean - printed.CELLS[run.dataset, run.settings["train_size"], run.method].mean)


def gaps(protocol: Runs, fitted: Runs, methods: Sequence[str] = FIGURE_3) -> pd.DataFrame:
    """A row for each cell that both readings have in full, with the gap under each."""
    found = {
        name: {
            (dataset, size, method): gap(cell)
            for dataset, on_dataset in runs.split("dataset").items()
            for size, at_size in on_dataset.split("train_size").items()
            for method, cell in at_size.split("method").items()
            if method in methods
        }
        for name, runs in ((PROTOCOL, protocol), (FITTED, fitted))
    }
    frame = pd.DataFrame(found).rename_axis(["dataset", "size", "method"]).reset_index()
    return frame.assign(part=list(map(_part, frame["dataset"], frame["size"]))).dropna()


def errors(protocol: Runs, fitted: Runs) -> pd.DataFrame:
    """The mean size of the gap under each reading: on the cells of the fit, and on two kinds of others."""
    parts = gaps(protocol, fitted).set_index("part")[[FITTED, PROTOCOL]].abs().groupby("part")
    table = parts.mean().assign(**{"Largest, fitted": parts[FITTED].max(), "Cells": parts.size()})
    return table.reindex([WHERE_FITTED, OTHER_SIZES, OTHER_DATA]).rename_axis(None)


def figure(protocol: Runs, fitted: Runs, methods: tuple[str, str] = ("hard", "t1oc")) -> Figure:
    """The paper's curves, the printed protocol's and the fitted ones: a row a data set, a column a method."""
    fig, rows = _panels.pairs(len(protocol.datasets))
    for dataset, row in zip(protocol.datasets, rows, strict=True):
        sizes = printed.sizes(dataset)
        for method, ax in zip(methods, row, strict=True):
            theirs = [printed.CELLS[dataset, size, method].mean for size in sizes]
            ax.plot(sizes, theirs, "D--", color="black", mfc="none", ms=5, lw=1, label="The paper's tables")
            for place, (name, runs) in enumerate(((PROTOCOL, protocol), (FITTED, fitted))):
                own = select.by_size(runs.only(dataset=dataset, method=method))
                ours = [cell.summary("accuracy").mean for cell in own.values()]
                ax.plot(list(own), ours, ms=3, lw=1.2, label=f"Ours: {name.lower()}", **style.look(place))
            for size in sizes:
                if _part(dataset, size) == WHERE_FITTED:
                    ax.axvspan(0.95 * size, 1.05 * size, color="#e4e4e4", zorder=0, label="Used for the fit")
            ax.set_title(f"{words.dataset_title(dataset)}: {METHODS[method].title}")
            _panels.size_axis(ax, sizes)
        row[0].set_ylabel("Accuracy")
    return curves.legend_above(fig, 2)


def single_changes(protocol: Runs, sensitivity: Runs) -> dict[str, tuple[Runs, str]]:
    """The printed protocol under each kind of test label, and then each change of the sensitivity study."""
    usual = protocol.planned[0].settings

    def title(changed: Runs) -> str:
        settings = changed.planned[0].settings
        (name,) = (name for name in _CHANGES if settings.get(name) != usual.get(name))
        return _CHANGES[name].format(settings[name])

    return {
        "The printed protocol": (protocol, "accuracy"),
        "Original test labels": (protocol, "accuracy_original"),
        "Sampled test labels": (protocol, "accuracy_sampled"),
        **{title(changed): (changed, "accuracy") for changed in sensitivity.variants(["weight"]).values()},
    }


def distances(found: Readings) -> pd.DataFrame:
    """At one size, each reading's mean size of gap over its methods: on average, and on each data set."""
    rows = {
        name: {
            words.dataset_title(dataset): fmean(
                abs(gap(cell, score)) for cell in own.split("method").values()
            )
            for dataset, own in runs.split("dataset").items()
        }
        for name, (runs, score) in found.items()
    }
    table = pd.DataFrame(rows).T
    table.insert(0, "Mean", table.mean(axis=1, skipna=False))
    return table


def accuracies(found: Readings, dataset: str) -> pd.DataFrame:
    """At one size, every reading's accuracies on one data set, under the printed ones."""
    rows = {}
    for name, (runs, score) in found.items():
        methods = select.by_method(runs.on([dataset]))
        rows["In the paper"] = {title: _printed(cell) for title, cell in methods.items()}
        rows[name] = {title: cells.mean(cell.summary(score)) for title, cell in methods.items()}
    return pd.DataFrame(rows).T


def leads(found: Readings, method: str, baseline: str) -> pd.DataFrame:
    """At one size, ``method`` minus ``baseline`` under each reading, in points."""
    rows = {
        name: {
            words.dataset_title(dataset): cells.difference(
                own.only(method=method).minus(own.only(method=baseline), score).scaled(100), 1
            )
            for dataset, own in runs.split("dataset").items()
        }
        for name, (runs, score) in found.items()
    }
    return pd.DataFrame(rows).T


def image_gaps(drawn: Runs, most_probable: Runs) -> pd.DataFrame:
    """At one size, the gap on each image set with each kind of hard label.

    The first two columns are means over the five methods that read the hard label. Soft reads none.
    """

    def mean_gap(runs: Runs, dataset: str, methods: Sequence[str]) -> float:
        return fmean(gap(runs.only(dataset=dataset, method=method)) for method in methods)

    readers = [method for method in FIGURE_3 if method != "soft"]
    rows = {
        words.dataset_title(dataset): {
            DRAWN: mean_gap(drawn, dataset, readers),
            MOST_PROBABLE: mean_gap(most_probable, dataset, readers),
            SOFT_ALONE: mean_gap(drawn, dataset, ["soft"]),
        }
        for dataset in drawn.datasets
    }
    return pd.DataFrame(rows).T


def image_accuracies(drawn: Runs, most_probable: Runs) -> pd.DataFrame:
    """At one size, our accuracy on each image set with each kind of hard label, and then the paper's."""
    rows = {}
    for dataset in drawn.datasets:
        name = words.dataset_title(dataset)
        for labels, runs in (("drawn", drawn), ("most probable", most_probable)):
            methods = select.by_method(runs.on([dataset]))
            rows[f"{name}, {labels}"] = {t: cells.mean(c.summary("accuracy")) for t, c in methods.items()}
        rows[f"{name}, the paper's"] = {title: _printed(cell) for title, cell in methods.items()}
    return pd.DataFrame(rows).T


def _printed(cell: Runs) -> cells.Number:
    run = cell.runs[0]
    return cells.printed(printed.CELLS[run.dataset, run.settings["train_size"], run.method])


def _part(dataset: str, size: int) -> str:
    if dataset not in readings.FITTED_ON["datasets"]:
        return OTHER_DATA
    return WHERE_FITTED if size in readings.FITTED_ON["train_sizes"] else OTHER_SIZES
