"""What a practitioner asks next: wrong runner-ups, a lambda for each example, and the price of a label."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from properlabels.evidence import Runs, words
from properlabels.evidence.summaries import Summary
from properlabels.report import cells
from properlabels.report.soft import select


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


def break_even(runs: Runs, dataset: str) -> float:
    """The share of wrong runner-ups at which T1OC's mean lead over LS is zero."""
    found = mistakes(runs, dataset)
    return crossing(list(found), [lead.mean for lead in found.values()], 0)


def rank_correlation(runs: Runs) -> float:
    """On one data set, Spearman's correlation of the labels' Hellinger distance with the accuracy."""
    kinds = select.by_method(runs).values()
    means = [[kind.summary(metric).mean for kind in kinds] for metric in ("squared_hellinger", "accuracy")]
    return float(stats.spearmanr(*means).statistic)


def equivalent_size(runs: Runs, method: str, baseline: str) -> float:
    """On one data set, the size at which the baseline is as accurate as ``method`` is at the smallest size.

    The baseline's learning curve is interpolated in the logarithm of the size.
    """
    sizes = select.by_size(runs)
    curve = [own.only(method=baseline).summary("accuracy").mean for own in sizes.values()]
    level = sizes[min(sizes)].only(method=method).summary("accuracy").mean
    return math.exp(crossing(np.log(list(sizes)).tolist(), curve, level))
