"""Why our accuracies differ from the soft-label paper's: the gap under each reading of its protocol.

The *fitted* settings were chosen to come near the printed numbers. The *sensitivity* study changes one
setting at a time. A *gap* is our mean accuracy minus the paper's, in points.
"""

import math
from collections.abc import Mapping
from statistics import fmean

import pandas as pd

from properlabels.claims.soft import printed
from properlabels.claims.soft.contrasts import FIGURE_3
from properlabels.evidence import Runs
from properlabels.experiments.soft_labels import readings

PROTOCOL, FITTED = "Printed protocol", "Fitted settings"
WHERE_FITTED, OTHER_SIZES, OTHER_DATA = "Where fitted", "Other sizes", "HAR"

_CHANGES = {
    "hard_labels": "Most probable labels",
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


def gaps(protocol: Runs, fitted: Runs) -> pd.DataFrame:
    """A row for each cell of Figure 3 that both readings have in full, with the gap under each."""
    found = {
        name: {
            (dataset, size, method): gap(cell)
            for dataset, on_dataset in runs.split("dataset").items()
            for size, at_size in on_dataset.split("train_size").items()
            for method, cell in at_size.split("method").items()
            if method in FIGURE_3
        }
        for name, runs in ((PROTOCOL, protocol), (FITTED, fitted))
    }
    frame = pd.DataFrame(found).rename_axis(["dataset", "size", "method"]).reset_index()
    return frame.assign(part=list(map(_part, frame["dataset"], frame["size"]))).dropna()


def errors(protocol: Runs, fitted: Runs) -> pd.DataFrame:
    """The mean size of the gap under each reading: on the cells of the fit, and on two kinds of others."""
    table = gaps(protocol, fitted).set_index("part")[[PROTOCOL, FITTED]].abs().groupby("part").mean()
    return table.reindex([WHERE_FITTED, OTHER_SIZES, OTHER_DATA]).rename_axis(None)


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


def distances(found: Readings) -> pd.Series:
    """At one size, each reading's mean size of gap over its data sets and methods."""
    return pd.Series(
        {
            name: fmean(
                abs(gap(cell, score))
                for own in runs.split("dataset").values()
                for cell in own.split("method").values()
            )
            for name, (runs, score) in found.items()
        }
    )


def _part(dataset: str, size: int) -> str:
    if dataset not in readings.FITTED_ON["datasets"]:
        return OTHER_DATA
    return WHERE_FITTED if size in readings.FITTED_ON["train_sizes"] else OTHER_SIZES
