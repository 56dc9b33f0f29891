"""What a practitioner asks next: wrong runner-ups, a lambda for each example, and the price of a label."""

import math
from collections.abc import Mapping, Sequence
from itertools import takewhile

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from properlabels.data.classification import SOURCES
from properlabels.evidence import Runs, words
from properlabels.evidence.summaries import Summary
from properlabels.report import cells, curves, style
from properlabels.report.soft import select
from properlabels.report.soft.figures import LOOKS

FLAT = ("glle", "lib")
"""The methods whose labels are nearly uniform."""


def gain(dataset: str, runs: Runs, baseline: Runs) -> Summary:
    """On one data set, the accuracy of ``runs`` minus the baseline's at the same seed, in points."""
    return runs.on([dataset]).minus(baseline.on([dataset]), "accuracy").scaled(100)


def gains(rows: Mapping[str, tuple[Runs, Runs]]) -> pd.DataFrame:
    """A row for each named pair of runs and baseline, with their ``gain`` on each data set."""
    table = {
        name: {words.dataset_title(d): cells.difference(gain(d, runs, baseline), 1) for d in runs.datasets}
        for name, (runs, baseline) in rows.items()
    }
    return pd.DataFrame(table).T


def mistakes(runs: Runs, dataset: str) -> dict[float, Summary]:
    """T1OC minus LS at each share of wrong runner-ups, from both methods and the ``runner-up`` study."""
    by_share = runs.only(method="t1oc").split("runner_up_error")
    return {share or 0.0: gain(dataset, own, runs.only(method="ls")) for share, own in by_share.items()}


def crossing(xs: Sequence[float], ys: Sequence[float], level: float) -> float:
    """Where the line through the points first reaches ``level``; NaN if it never does."""
    for x0, x1, y0, y1 in zip(xs, xs[1:], ys, ys[1:], strict=False):
        if y0 != y1 and (y0 - level) * (y1 - level) <= 0:
            return x0 + (x1 - x0) * (level - y0) / (y1 - y0)
    return math.nan


def break_even(runs: Runs, dataset: str) -> tuple[float, float]:
    """The share of mistakes at which T1OC's mean lead is zero, and the last at which it is clearly ahead."""
    found = mistakes(runs, dataset)
    clear = list(takewhile(lambda share: found[share].interval()[0] > 0, found))
    return crossing(list(found), [lead.mean for lead in found.values()], 0), max(clear, default=math.nan)


def chance(dataset: str) -> float:
    """How often a runner-up drawn blindly from the other classes is wrong."""
    return 1 - 1 / (SOURCES[dataset].classes - 1)


def mistakes_figure(runs: Runs) -> Figure:
    """``mistakes``, with a panel for each data set."""
    titles = list(map(words.dataset_title, runs.datasets))
    fig, axes = curves.panels(titles, "Share of wrong runner-ups", "T1OC − LS, in points")
    for ax, dataset in zip(axes, runs.datasets, strict=True):
        leads = {share: lead.cell for share, lead in mistakes(runs, dataset).items()}
        curves.draw(ax, {"T1OC": leads}, LOOKS, intervals=True)
        ax.axhline(0, color=style.RED, lw=1, label="LS")
        ax.axvline(chance(dataset), color=style.GREY, ls="--", lw=1, label="Blind guessing")
    return curves.legend_above(fig)


def distances(runs: Runs) -> pd.DataFrame:
    """On one data set, a row for each kind of label: its distances from the truth, and its accuracy."""
    metrics = ("squared_hellinger", "total_variation", "accuracy")
    rows = [
        [own.runs[0].method, *(own.summary(metric).mean for metric in metrics)]
        for own in select.by_method(runs).values()
    ]
    return pd.DataFrame(rows, columns=["method", *metrics]).dropna()


def rank_correlations(runs: Runs) -> pd.DataFrame:
    """Spearman's correlation of each distance with accuracy, over the rows of ``distances``."""
    columns = {}
    for dataset, own in runs.split("dataset").items():
        frame = distances(own)
        parts = {"all labels": frame, "without GLLE and LIB": frame[~frame.method.isin(FLAT)]}
        columns[words.dataset_title(dataset)] = {
            f"{name}, {which}": stats.spearmanr(part[metric], part.accuracy).statistic
            if len(part) > 2
            else math.nan
            for metric, name in (("squared_hellinger", "Hellinger"), ("total_variation", "Total variation"))
            for which, part in parts.items()
        }
    return pd.DataFrame(columns)


def distances_figure(runs: Runs) -> Figure:
    """Accuracy against the squared Hellinger distance, with a panel for each data set."""
    titles = list(map(words.dataset_title, runs.datasets))
    fig, axes = curves.panels(titles, "Squared Hellinger distance", "Accuracy")
    for ax, own in zip(axes, runs.split("dataset").values(), strict=True):
        for method, part in distances(own).groupby("method", sort=False):
            name = select.method_title(str(method))
            look = style.look(LOOKS.index(name))
            ax.plot(part.squared_hellinger, part.accuracy, linestyle="", ms=5, label=name, **look)
    return curves.legend_above(fig)


def equivalent_size(runs: Runs, method: str, baseline: str) -> float:
    """On one data set, the size at which the baseline is as accurate as ``method`` is at the smallest size.

    The baseline's learning curve is interpolated in the logarithm of the size.
    """
    sizes = select.by_size(runs)
    curve = [own.only(method=baseline).summary("accuracy").mean for own in sizes.values()]
    level = sizes[min(sizes)].only(method=method).summary("accuracy").mean
    return math.exp(crossing(np.log(list(sizes)).tolist(), curve, level))
