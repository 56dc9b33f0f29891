"""Figures and tables for the study of human labels."""

from collections.abc import Sequence
from statistics import fmean, median_low

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from properlabels.claims.soft import human
from properlabels.claims.soft.human import ACCURACY, CLASSIFIERS, CROSS_ENTROPY, SCALED, TITLES
from properlabels.evidence import Effect, Runs, words
from properlabels.papers import Metric
from properlabels.records import Record
from properlabels.report import cells, style

METRICS = (ACCURACY, CROSS_ENTROPY, SCALED)


def effect(study: Runs, method: str, rival: str, metric: Metric, classifier: str | None = None) -> Effect:
    """``method`` minus ``rival``, from runs that are all on one data set."""
    (found,) = human.effects(study, method, rival, [metric], classifier)
    return found


def against_hard_labels(study: Runs) -> Figure:
    """On one data set, each kind of label minus hard labels: a panel a score, and a colour a classifier."""
    methods = [method for method in TITLES if method != "hard" and _finished(study, method)]
    fig, axes = plt.subplots(1, 2, figsize=(6.6, 1.5 + 0.4 * len(methods)), sharey=True, layout="constrained")
    for ax, metric in zip(axes, (ACCURACY, CROSS_ENTROPY), strict=True):
        for place, (classifier, title) in enumerate(CLASSIFIERS.items()):
            found = [effect(study, method, "hard", metric, classifier) for method in methods]
            ax.errorbar(
                [each.estimate for each in found],
                np.arange(len(methods)) + 0.3 * place - 0.15,
                xerr=[each.high - each.estimate for each in found],
                fmt=style.MARKERS[place],
                color=style.COLOURS[place],
                markersize=5,
                label=words.capitalised(title),
            )
        ax.axvline(0, color="#444444", linewidth=1)
        side = "right" if metric.higher_is_better else "left"
        ax.set_xlabel(f"{words.capitalised(metric.title)}, {metric.unit}\n(better to the {side})")
    axes[0].set_yticks(range(len(methods)), [words.capitalised(TITLES[method]) for method in methods])
    axes[0].invert_yaxis()
    fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return fig


def differences(study: Runs, method: str, rivals: Sequence[str]) -> pd.DataFrame:
    """On one data set, ``method`` minus each rival in each score, averaged over both classifiers."""
    rows = {
        words.capitalised(TITLES[rival]): [cells.effect(effect(study, method, rival, m)) for m in METRICS]
        for rival in rivals
    }
    return pd.DataFrame(rows, index=[words.capitalised(metric.title) for metric in METRICS]).T


def scores(study: Runs, classifier: str) -> pd.DataFrame:
    """On one data set, each kind of label's mean scores and the median lambda that validation chose."""
    rows = {}
    for method, title in TITLES.items():
        if found := _finished(study, method, classifier=classifier):
            values = pd.DataFrame([record.metrics for record in found], dtype=float)
            rows[words.capitalised(title)] = {
                "Accuracy": cells.number(values.accuracy.mean(), ".3f"),
                "Cross-entropy": cells.number(values.cross_entropy.mean(), ".3f"),
                "Scaled": cells.number(values.cross_entropy_scaled.mean(), ".3f"),
                "λ for accuracy": cells.number(median_low(values.weight), "g"),
                "λ for cross-entropy": cells.number(median_low(values.weight_cross_entropy), "g"),
                "Accuracy at 0.9": cells.number(values.accuracy_paper.mean(), ".3f")
                if "accuracy_paper" in values
                else "–",
            }
    return pd.DataFrame(rows).T


def label_terms(study: Runs) -> pd.Series:
    """On one data set, what the ``decomposition`` runs measured of the labels, as means over seeds."""
    return pd.DataFrame([record.metrics for record in _finished(study, "decomposition")]).mean()


def bias_terms(study: Runs) -> pd.DataFrame:
    """On one data set, each hint's mean bias term, by the share of it that is spread evenly."""
    details = [record.details for record in _finished(study, "decomposition")]
    names = [name for name in TITLES if name in details[0]["bias"]]
    means = {name: np.mean([each["bias"][name] for each in details], axis=0) for name in names}
    return pd.DataFrame(means, index=details[0]["even_shares"])


def infinite_bias(study: Runs, hint: str) -> float:
    """The share of training images on which the hint, as it is, has an infinite bias term."""
    return fmean(record.details["infinite_bias"][hint] for record in _finished(study, "decomposition"))


def bias_figure(study: Runs) -> Figure:
    """Each hint's mean bias term against the share of it that is spread evenly, for each data set."""
    looks = {
        name: place for place, name in enumerate(("runner-up", "class-mean", "crowd-runner-up", "shuffled"))
    }
    fig, axes = plt.subplots(1, len(study.datasets), figsize=(6.6, 3.6), squeeze=False, layout="constrained")
    for ax, dataset in zip(axes[0], study.datasets, strict=True):
        terms = bias_terms(study.on([dataset]))
        for name, values in terms.items():
            look = {"color": style.COLOURS[looks[str(name)]], "marker": style.MARKERS[looks[str(name)]]}
            ax.plot(values, markersize=4, label=words.capitalised(TITLES[str(name)]), **look)
        ax.axhline(terms.iloc[-1, 0], color=style.BLACK, linestyle="--", linewidth=1, label="Smoothing")
        ax.set(title=words.dataset_title(dataset), xlabel="Share spread evenly", ylim=(0, None))
    axes[0, 0].set_ylabel("Bias term, nats")
    fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return fig


def _finished(study: Runs, method: str, **settings: str) -> list[Record]:
    return study.only(method=method, **settings).finished
