"""Scores that need no bins: Brier score, log loss, Hamming loss and average precision."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels.calibration._binned import tabulate
from properlabels.calibration.classes import Task, doubt_the_task, is_multiclass, prepare_classes
from properlabels.calibration.inputs import (
    EPSILON,
    Average,
    Floats,
    Inputs,
    check_average,
    macro,
    prepare,
    ratio,
)
from properlabels.errors import InputError, unknown

Interpolation = Literal["none", "all-point", "11-point"]


def brier_score(
    probs: ArrayLike,
    targets: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    average: Average = "pooled",
    logits: bool = False,
    soft_targets: bool = False,
) -> Any:
    r"""The mean squared error of the probabilities.

    .. math:: \frac1n \sum_i (p_i - y_i)^2

    The sum runs over the :math:`n` known entries.

    Args:
        probs: Predicted probabilities, of shape (rows, labels). A vector is one label.
        targets: 0 or 1, of the same shape. NaN marks a missing label.
        mask: True where a label is known.
        average: ``"macro"`` (the mean over labels), ``"pooled"`` (all entries as one label) or None (an
            array with one value a label).
        logits: Declares that ``probs`` holds logits.
        soft_targets: Allows targets between 0 and 1.

    Returns:
        A float, or with ``average=None`` an array with one value a label.

    >>> from properlabels.calibration import brier_score
    >>> brier_score([0.5, 1.0], [1, 1])
    0.125
    """
    data = prepare(probs, targets, mask, logits=logits, soft=soft_targets)
    return combine(*totals(data, squared_errors), average)


def log_loss(
    probs: ArrayLike,
    targets: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    average: Average = "pooled",
    logits: bool = False,
    soft_targets: bool = False,
) -> Any:
    r"""The mean binary cross-entropy of the known entries, in nats.

    .. math:: -\frac1n \sum_i \big( y_i \ln p_i + (1 - y_i) \ln(1 - p_i) \big)

    A probability below 2.2e-16 counts as that, so a certain mistake costs 36. Logits are used exactly.

    Args:
        probs: Predicted probabilities, of shape (rows, labels). A vector is one label.
        targets: 0 or 1, of the same shape. NaN marks a missing label.
        mask: True where a label is known.
        average: ``"macro"`` (the mean over labels), ``"pooled"`` (all entries as one label) or None (an
            array with one value a label).
        logits: Declares that ``probs`` holds logits.
        soft_targets: Allows targets between 0 and 1.

    Returns:
        A float, or with ``average=None`` an array with one value a label.

    >>> from properlabels.calibration import log_loss
    >>> round(log_loss([0.5, 0.5], [1, 0]), 4)
    0.6931
    """
    data = prepare(probs, targets, mask, logits=logits, soft=soft_targets)
    return combine(*totals(data, cross_entropies), average)


def hamming_loss(
    probs: ArrayLike,
    targets: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    threshold: float = 0.5,
    average: Average = "pooled",
    logits: bool = False,
) -> Any:
    r"""The fraction of known entries that are decided wrongly.

    .. math:: \frac1n \sum_i \big| \mathbf 1[p_i > \tau] - y_i \big|

    A probability equal to the threshold counts as absent.

    Args:
        probs: Predicted probabilities, of shape (rows, labels). A vector is one label.
        targets: 0 or 1, of the same shape. NaN marks a missing label.
        mask: True where a label is known.
        threshold: :math:`\tau`.
        average: ``"macro"`` (the mean over labels), ``"pooled"`` (all entries as one label) or None (an
            array with one value a label).
        logits: Declares that ``probs`` holds logits.

    Returns:
        A float, or with ``average=None`` an array with one value a label.

    >>> from properlabels.calibration import hamming_loss
    >>> hamming_loss([0.5, 0.9], [1, 1])
    0.5
    """
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold is a probability, in [0, 1]; got {threshold!r}.")
    data = prepare(probs, targets, mask, logits=logits)
    return combine(*totals(data, partial(mistakes, threshold=threshold)), average)


def average_precision(
    probs: ArrayLike,
    targets: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    average: Average = None,
    empty: Literal["skip", "zero"] = "skip",
    interpolation: Interpolation = "none",
    logits: bool = False,
) -> Any:
    r"""Average precision, by default one value a label.

    .. math:: \mathrm{AP} = \frac1P \sum_{i:\, y_i = 1}
        \frac{\#\{j : p_j \ge p_i,\ y_j = 1\}}{\#\{j : p_j \ge p_i\}}

    A label has :math:`P` positives. Tied scores share one threshold.

    Args:
        probs: Predicted probabilities, of shape (rows, labels). A vector is one label.
        targets: 0 or 1, of the same shape. NaN marks a missing label.
        mask: True where a label is known.
        average: None, ``"macro"`` (mAP) or ``"pooled"`` (micro).
        empty: A label with no known positive is undefined (NaN) and left out of the mean (``"skip"``), or
            scores 0 as in scikit-learn (``"zero"``).
        interpolation: ``"none"``, or PASCAL VOC's ``"all-point"`` or ``"11-point"``. The last takes its
            recall levels as ``i * 0.1`` in floating point, as the usual VOC script does.
        logits: Declares that ``probs`` holds logits.

    Returns:
        An array with one value a label, or a float if ``average`` is given.

    >>> from properlabels.calibration import average_precision
    >>> average_precision([0.9, 0.7, 0.1], [0, 1, 0]).tolist()
    [0.5]
    """
    check_average(average)
    if empty not in ("skip", "zero"):
        raise unknown("rule for empty labels", empty, ["skip", "zero"])
    if interpolation not in ("none", "all-point", "11-point"):
        raise unknown("interpolation", interpolation, ["none", "all-point", "11-point"])
    data = prepare(probs, targets, mask, logits=logits)
    values = precisions(data, pooled=average == "pooled", interpolation=interpolation)
    values = np.nan_to_num(values) if empty == "zero" else values
    return values if average is None else float(macro(values))


def mean_average_precision(
    probs: ArrayLike, targets: ArrayLike, mask: ArrayLike | None = None, *, logits: bool = False
) -> float:
    r"""mAP: the mean of the labels' :func:`average_precision`, not interpolated.

    .. math:: \mathrm{mAP} = \frac1K \sum_k \mathrm{AP}_k

    The sum runs over the :math:`K` labels that have a positive.

    Args:
        probs: Predicted probabilities, of shape (rows, labels). A vector is one label.
        targets: 0 or 1, of the same shape. NaN marks a missing label.
        mask: True where a label is known.
        logits: Declares that ``probs`` holds logits.

    Returns:
        A float, which is NaN if no label has a positive.

    >>> from properlabels.calibration import mean_average_precision
    >>> mean_average_precision([[0.9, 0.9], [0.7, 0.1]], [[0, 1], [1, 0]])
    0.75
    """
    return float(average_precision(probs, targets, mask, average="macro", logits=logits))


def summary(
    probs: ArrayLike,
    targets: ArrayLike,
    bins: int = 15,
    mask: ArrayLike | None = None,
    *,
    logits: bool = False,
    task: Task | None = None,
) -> dict[str, float]:
    """The plain metrics at once, with no resampling: cheap enough for every epoch of a training loop.

    Give it all the rows at once: a mean over batches is another number, and for mAP far too high.
    :class:`properlabels.calibration.metric.CalibrationSummary` gathers batches for you.

    Args:
        probs: Predicted probabilities, of shape (rows, labels).
        targets: The labels, as for :func:`audit`.
        bins: The number of equal-width bins.
        mask: True where a label is known.
        logits: Declares that ``probs`` holds logits.
        task: ``"multilabel"`` or ``"multiclass"``, as for :func:`audit`.

    Returns:
        ``brier`` and ``log_loss``, and ``ece``, ``ace`` and ``mce`` ending in ``_macro``. For the multi-label
        task, also those three ending in ``_pooled``, ``map`` and ``hamming``. For the multi-class task, also
        those three ending in ``_top_label``, and ``accuracy``.

    >>> from properlabels.calibration import summary
    >>> summary([[0.75, 0.25], [0.75, 0.25]], [0, 1], task="multiclass")["ece_top_label"]
    0.25
    """
    if is_multiclass(task):
        classes = prepare_classes(probs, targets, mask, logits=logits)
        tables = {
            "top_label": tabulate(classes.top_label(), bins),
            "macro": tabulate(classes.each_class(), bins),
        }
        errors = {
            f"{name}_{scope}": getattr(table, name)()
            for scope, table in tables.items()
            for name in ("ece", "ace", "mce")
        }
        return errors | {name: float(costs.mean()) for name, costs in classes.costs().items()}
    data = prepare(probs, targets, mask, logits=logits)
    if logits:
        doubt_the_task(data, task)
    table = tabulate(data, bins)
    values = {
        f"{name}_{average}": getattr(table, name)(average)
        for average in ("macro", "pooled")
        for name in ("ece", "ace", "mce")
    }
    values["map"] = float(macro(precisions(data)))
    return values | {name: combine(*totals(data, cost), "pooled") for name, cost in COSTS.items()}


def top_label(
    probs: ArrayLike, targets: ArrayLike, *, logits: bool = False, names: Sequence[str] | None = None
) -> tuple[NDArray[Any], NDArray[Any]]:
    r"""Multi-class predictions as one binary label, which any metric here can score.

    .. math:: c_i = \max_k p_{ik}, \quad r_i = y_{i,\, \arg\max_k p_{ik}}

    Args:
        probs: Shape (rows, classes). Each row sums to one.
        targets: Each row's class, one-hot rows or votes. Rows whose class is unknown are left out.
        logits: Declares that ``probs`` holds the logits of a softmax.
        names: The classes, in the order of the columns.

    Returns:
        The confidence :math:`c_i` in each row's predicted class, and whether it is right, :math:`r_i`. With
        votes that is its share of them, so pass ``soft_targets=True`` to the metric.

    >>> from properlabels.calibration import top_label
    >>> confidence, right = top_label([[0.7, 0.2, 0.1], [0.3, 0.6, 0.1]], [0, 2])
    >>> confidence.tolist(), right.tolist()
    ([0.7, 0.6], [True, False])
    """
    data = prepare_classes(probs, targets, logits=logits, names=names).top_label()
    return data.scores[:, 0], data.targets[:, 0]


def squared_errors(data: Inputs, scores: NDArray[Any], targets: NDArray[Any]) -> NDArray[Any]:
    return np.square(data.probabilities(scores).astype(np.float64, copy=False) - targets)


def cross_entropies(data: Inputs, scores: NDArray[Any], targets: NDArray[Any]) -> NDArray[Any]:
    scores = scores.astype(np.float64, copy=False)
    if data.logits:
        scores = scores.clip(-1e30, 1e30)  # an infinite logit on the right side costs 0, not NaN
        return np.maximum(scores, 0) - scores * targets + np.log1p(np.exp(-np.abs(scores)))
    if not data.soft:
        return -np.log(np.maximum(np.abs(~targets - scores), EPSILON))
    return -targets * np.log(scores.clip(EPSILON)) - (1 - targets) * np.log((1 - scores).clip(EPSILON))


def mistakes(
    data: Inputs, scores: NDArray[Any], targets: NDArray[Any], threshold: float = 0.5
) -> NDArray[Any]:
    return (data.probabilities(scores) > threshold) != targets


COSTS: dict[str, Callable[..., NDArray[Any]]] = {
    "brier": squared_errors,
    "log_loss": cross_entropies,
    "hamming": mistakes,
}


def totals(data: Inputs, cost: Callable[..., NDArray[Any]]) -> tuple[Floats, Floats]:
    """Each label's summed cost and number of known entries."""
    sums, counts = np.zeros((2, len(data.names)))
    for scores, targets, known in data.blocks():
        costs = cost(data, scores, targets)
        sums += (costs if known is None else costs * known).sum(axis=0)
        counts += len(scores) if known is None else known.sum(axis=0)
    return sums, counts


def combine(sums: Floats, counts: Floats, average: Average) -> Any:
    """Per-label, macro or pooled means."""
    check_average(average)
    if average == "pooled":
        return float(ratio(sums.sum(), counts.sum()))
    return ratio(sums, counts) if average is None else float(macro(ratio(sums, counts)))


def precisions(data: Inputs, pooled: bool = False, interpolation: Interpolation = "none") -> Floats:
    """Each label's average precision, or that of all entries together."""
    columns: Any = data.columns()
    if pooled:
        columns = [[np.concatenate(part) for part in zip(*columns, strict=True)]]
    return np.array([_precision(scores, targets, interpolation) for scores, targets in columns])


def _precision(scores: NDArray[Any], targets: NDArray[np.bool_], interpolation: Interpolation) -> float:
    hits = np.sort(scores[targets])
    if not len(hits):
        return np.nan
    # With each positive's score as the threshold, from the lowest up:
    found = len(hits) - np.searchsorted(hits, hits)
    precision = found / (len(scores) - np.searchsorted(np.sort(scores), hits))
    if interpolation != "none":
        precision = np.maximum.accumulate(precision)
    if interpolation == "11-point":
        return float(np.mean([precision[found / len(hits) >= i * 0.1].max() for i in range(11)]))
    return float(precision.mean())
