"""Figures and tables for the study of human labels."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from properlabels.claims.soft import human
from properlabels.claims.soft.human import ACCURACY, CLASSIFIERS, SCALED, TITLES
from properlabels.evidence import Runs, words
from properlabels.papers import Metric
from properlabels.report import cells, curves, effects, style


def gains(study: Runs, methods: Sequence[str], metric: Metric = ACCURACY) -> pd.DataFrame:
    """On one data set, each kind of label minus hard labels, with a column for each classifier."""
    return pd.DataFrame(
        {
            words.capitalised(title): {
                words.capitalised(TITLES[method]): gain(study, method, classifier, metric)
                for method in methods
            }
            for classifier, title in CLASSIFIERS.items()
        }
    )


def gain(
    study: Runs, method: str, classifier: str, metric: Metric = ACCURACY, rival: str = "hard"
) -> cells.Number:
    """On one data set and for one classifier, ``method`` minus ``rival`` with its interval."""
    return effects.cell(human.gains(study, method, rival, metric, classifier))


def against_hard_labels(study: Runs) -> Figure:
    """On one data set, each kind of label minus hard labels: a panel a score, and a colour a classifier."""
    methods = [method for method in TITLES if method != "hard" and study.only(method=method).finished]
    size = (6.6, 1.4 + 0.34 * len(methods))
    fig, axes = plt.subplots(1, 2, figsize=size, sharey=True, layout="constrained")
    for ax, metric in zip(axes, (ACCURACY, SCALED), strict=True):
        for place, (title, found) in enumerate(gains(study, methods, metric).items()):
            ax.errorbar(
                [cell.value for cell in found],
                np.arange(len(methods)) + 0.3 * place - 0.15,
                xerr=[cell.high - cell.value for cell in found],
                linestyle="",
                markersize=5,
                label=title,
                **style.look(place),
            )
        if not methods:
            curves.not_run(ax)
        ax.locator_params(axis="x", nbins=4)
        ax.axvline(0, color="#444444", linewidth=1)
        side = "right" if metric.higher_is_better else "left"
        ax.set_xlabel(f"{words.capitalised(metric.title)}, {metric.unit}\n(better to the {side})")
    axes[0].set_yticks(range(len(methods)), [words.capitalised(TITLES[method]) for method in methods])
    axes[0].invert_yaxis()
    return curves.legend_above(fig, 2)


def label_terms(study: Runs) -> pd.Series:
    """On one data set, what the ``decomposition`` runs measured of the labels, as means over seeds.

    ``bias_HINT`` is a hint's bias term at the best share of it to spread evenly, and ``bias_ls`` is that of
    spreading it all.
    """
    records = study.only(method="decomposition").finished
    terms = pd.DataFrame([record.metrics for record in records]).mean()
    for hint in records[0].details["bias"]:
        by_share = np.mean([record.details["bias"][hint] for record in records], axis=0)
        terms[f"bias_{hint}"], terms["bias_ls"] = by_share.min(), by_share[-1]
    return terms
