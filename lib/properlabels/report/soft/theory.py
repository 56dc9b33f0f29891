"""Figures 1, 2 and 4 of the soft-label paper, which illustrate its theory and need no runs."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from properlabels import softlabels
from properlabels.report import style
from properlabels.report.soft import simplex
from properlabels.theory.soft import decompose, digits, kl
from properlabels.theory.soft.divergences import Array

#: The colours of book/_static/interactive/simplex.js, so that the still and the moving figures agree.
_TRUTH, _HINT, _BEST, _SOFT = style.RED, style.GREEN, style.BLACK, style.BLUE
_BIAS, _VARIANCE = style.RED, style.BLUE


def kinds_of_hint() -> Figure:
    """Figure 1, for the two most ambiguous of scikit-learn's held-out digits."""
    images, probs = digits.images_and_probs()
    doubtful = np.argsort(-np.sort(probs)[:, -2])[:2]
    shown = probs[doubtful]
    drawn = softlabels.sample(shown, np.random.default_rng(0))
    kinds = {
        "Confidence\nin $y$": softlabels.mix(
            drawn, softlabels.uniform_other(drawn, 10), shown[range(2), drawn]
        ),
        "Four classes\nruled out": softlabels.top_other(shown, drawn, 5),
        "T1OC": softlabels.top_other(shown, drawn, 1),
        "T2OC": softlabels.top_other(shown, drawn, 2),
    }
    return supervision(images[doubtful], shown, drawn, kinds)


def supervision(
    images: Array, probs: Array, labels: NDArray[np.integer], kinds: Mapping[str, Array]
) -> Figure:
    """Each column is an image, with its truth and each kind of extra supervision beneath."""
    rows = {"Truth $p$": probs, **kinds}
    size = (1.3 + 1.9 * len(images), 1.05 * (1 + len(rows)))
    fig, axes = plt.subplots(1 + len(rows), len(images), figsize=size, squeeze=False)
    classes = np.arange(probs.shape[1])
    for i, (top, *below) in enumerate(axes.T):
        top.imshow(images[i], cmap="gray_r")
        top.set(title=f"hard label $y$ = {labels[i]}", xticks=[], yticks=[])
        for ax, (name, values) in zip(below, rows.items(), strict=True):
            bars = ax.bar(classes, values[i], color=style.BLUE)
            bars[labels[i]].set(facecolor=style.RED, hatch="////")
            ax.set(ylim=(0, 1.05), xticks=classes, yticks=[0, 0.5, 1])
            ax.grid(axis="x", visible=False)
            ax.tick_params(labelleft=i == 0, labelsize=9, pad=0)
            if i == 0:
                ax.set_ylabel(name, rotation=0, ha="right", va="center")
    return fig


def direction_and_step(
    truth: ArrayLike = (0.5, 0.4, 0.1), hint: ArrayLike = (0.2, 0.3, 0.5), weight: float = 0.75
) -> Figure:
    """Figure 2, beside the bias and variance along its line. The hard label is the first class."""
    p, additional = np.asarray(truth, float), np.asarray(hint, float)
    line, best, soft = _line(p, additional, weight)
    fig, (left, right) = plt.subplots(1, 2, figsize=(7, 3.6), width_ratios=(1.15, 1))
    simplex.frame(left, ("hard label $y$", "class 2", "class 3"))
    simplex.contours(left, p, kl(p, np.stack([best, soft])))
    left.plot(*simplex.project(line), color=_SOFT, linewidth=2)
    for point, name, offset, colour in (
        (p, "$p$", (-10, 0), _TRUTH),
        (additional, "$A$", (12, 0), _HINT),
        (best, "$q^*$", (13, 3), _BEST),
        (soft, "$q$", (-11, -2), _SOFT),
    ):
        simplex.mark(left, simplex.project(point), name, offset, colour)

    weights = (line[:, 0] - additional[0]) / (1 - additional[0])
    truths, sides = (np.tile(row, (len(line), 1)) for row in (p, additional))
    parts = decompose(truths, np.zeros(len(line)), sides, weights)
    right.stackplot(
        weights, parts.bias, parts.variance, labels=("bias", "variance"), colors=(_BIAS, _VARIANCE), alpha=0.6
    )
    right.plot(weights, kl(p, line), color=style.BLACK, label=r"KL$(p\,\|\,q)$")
    simplex.mark(right, (parts.best_weight[0], kl(p, best)), "$q^*$", (0, 13), _BEST)
    simplex.mark(right, (weight, float(kl(p, soft))), "$q$", (-9, 9), _SOFT)
    right.set(xlabel=r"weight $\lambda$", ylabel="nats", ylim=(0, 1.2), xlim=(weights.min(), 1))
    right.legend(loc="upper center")
    return fig


def geodesics(
    truth: ArrayLike = (0.35, 0.6, 0.05), hint: ArrayLike = (0.1, 0.15, 0.75), weight: float = 0.7
) -> Figure:
    """Figure 4, in probabilities and in log ratios. The hard label is the first class."""
    p, additional = np.asarray(truth, float), np.asarray(hint, float)
    line, best, soft = _line(p, additional, weight)
    fig, (left, right) = plt.subplots(1, 2, figsize=(7, 3.9))
    simplex.frame(left, ("hard label $y$", "class 2", "class 3"))
    for ax, place in ((left, simplex.project), (right, simplex.log_ratios)):
        ax.plot(*place(line), color=_SOFT, linewidth=2, label="soft labels")
        ax.plot(*place(simplex.mixture_path(p, best)), color=style.RED, label="m-geodesic")
        ax.plot(*place(simplex.exponential_path(p, best)), "--", color=style.BLACK, label="e-geodesic")
        simplex.mark(ax, place(p), "$p$", (0, -12), _TRUTH)
        simplex.mark(ax, place(best), "$q^*$", (14, 2), _BEST)
        simplex.mark(ax, place(soft), "$q$", (-11, -2), _SOFT)
    x, y = simplex.log_ratios(np.stack([p, best, soft]))
    right.set(aspect="equal", xlim=(x.min() - 0.5, x.max() + 0.5), ylim=(y.min() - 0.7, y.max() + 0.5))
    right.set(title="Log ratios", xticks=[], yticks=[])
    left.set_title("Probabilities", pad=12)
    fig.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return fig


def _line(p: Array, additional: Array, weight: float) -> tuple[Array, Array, Array]:
    """The admissible soft labels short of their two ends, the best one, and the one at ``weight``."""
    best_weight = decompose([p], [0], [additional], weight).best_weight[0]
    lowest = -additional[0] / (1 - additional[0])
    far, best, soft = softlabels.mix([0] * 3, [additional] * 3, [lowest, best_weight, weight])
    return simplex.mixture_path(far, [1, 0, 0])[1:-1], best, soft
