"""Calibration errors over equal-width bins of the predicted probability."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels.calibration.inputs import (
    Average,
    Floats,
    Inputs,
    check_average,
    check_whole,
    macro,
    prepare,
    ratio,
)
from properlabels.errors import InputError

MAX_BINS = 1000
_MAX_CELLS = 2_000_000  # labels times bins; also keeps cell numbers exact in single precision


@dataclass(frozen=True, eq=False)
class Reliability:
    """What a reliability diagram shows. Arrays have shape (labels, bins), and keep their empty bins.

    Attributes:
        names: The labels.
        counts: How many known entries fall in each bin.
        prob_sums: The sum of their predicted probabilities.
        target_sums: The sum of their targets, which is the number of positives.
    """

    names: tuple[str, ...]
    counts: NDArray[np.int64]
    prob_sums: Floats
    target_sums: Floats

    @property
    def edges(self) -> Floats:
        """The bins' edges. A bin is (low, high], and the first also holds 0."""
        return np.arange(self.counts.shape[1] + 1) / self.counts.shape[1]

    @property
    def predicted(self) -> Floats:
        """The mean predicted probability of each bin, NaN where it is empty."""
        return ratio(self.prob_sums, self.counts)

    @property
    def observed(self) -> Floats:
        """The fraction of positives in each bin, NaN where it is empty."""
        return ratio(self.target_sums, self.counts)

    def pooled(self) -> "Reliability":
        """All labels' entries together, as one label.

        Returns:
            A :class:`Reliability` with the one label ``"pooled"``.
        """
        counts, probs, targets = (
            part.sum(axis=0, keepdims=True) for part in (self.counts, self.prob_sums, self.target_sums)
        )
        return Reliability(("pooled",), counts, probs, targets)

    def ece(self, average: Average = "macro") -> Any:
        """The mean gap, weighted by the bins' counts. See :func:`ece`.

        Returns:
            A float, or with ``average=None`` an array with one value a label.
        """
        return self._error("ece", average)

    def ace(self, average: Average = "macro") -> Any:
        """The plain mean of the occupied bins' gaps. See :func:`ace`.

        Returns:
            A float, or with ``average=None`` an array with one value a label.
        """
        return self._error("ace", average)

    def mce(self, average: Average = "macro") -> Any:
        """The largest gap. See :func:`mce`.

        Returns:
            A float, or with ``average=None`` an array with one value a label.
        """
        return self._error("mce", average)

    def _error(self, name: str, average: Average) -> Any:
        check_average(average)
        table = self.pooled() if average == "pooled" else self
        values = errors(table.counts, table.prob_sums - table.target_sums)[name]
        return values if average is None else float(macro(values))


def errors(counts: NDArray[Any], residuals: NDArray[Any]) -> dict[str, Floats]:
    """ECE, ACE and MCE from each bin's count and sum of ``p - y``. Bins are the last axis."""
    size = np.abs(residuals)
    gaps = size / np.maximum(counts, 1)
    occupied = (counts > 0).sum(axis=-1)
    return {
        "ece": ratio(size.sum(axis=-1), counts.sum(axis=-1)),
        "ace": ratio(gaps.sum(axis=-1), occupied),
        "mce": np.where(occupied > 0, gaps.max(axis=-1), np.nan),
    }


def slots(probs: NDArray[Any], bins: int) -> NDArray[Any]:
    """Bins numbered from 1, with 0 for a probability of exactly 0, as floats.

    Rounding ``p * bins`` up would misplace some edges (0.28 * 25 exceeds 7). So we find the nearest edge and
    compare with it, in the input's own precision.
    """
    nearest = probs * bins
    np.rint(nearest, out=nearest)
    nearest += probs > nearest / bins
    return nearest


def bin_numbers(probs: NDArray[Any], bins: int) -> NDArray[np.int32]:
    """The bin, numbered from 0, that holds each probability."""
    return np.maximum(slots(probs, bins).astype(np.int32) - 1, 0)


def tabulate(data: Inputs, bins: int) -> Reliability:
    """Bin every label in one pass."""
    check_whole(bins, "bins", 1, MAX_BINS)
    bins, labels = int(bins), len(data.names)
    if labels * bins > _MAX_CELLS:
        raise InputError(f"{labels:,} labels times {bins} bins is past the limit of {_MAX_CELLS:,}.")
    # A cell is (label, slot, target), so that counting cells counts the positives too. One more takes the
    # masked entries.
    size = labels * (bins + 1) * 2
    first = (np.arange(labels) * (bins + 1)).astype(np.float32)
    counts, sums, soft = np.zeros(size + 1, np.int64), np.zeros(size + 1), np.zeros(size + 1)
    for scores, targets, known in data.blocks(min_rows=4 * bins):
        probs = data.probabilities(scores)
        cells = slots(probs, bins)
        cells += first
        cells *= 2
        if not data.soft:
            cells += targets
        if known is not None:
            cells = np.where(known, cells, size)
        order: Any = "F" if cells.flags.f_contiguous else "C"  # data frames hold columns together
        index = cells.ravel(order).astype(np.intp)
        counts += np.bincount(index, minlength=size + 1)
        sums += np.bincount(index, probs.ravel(order), size + 1)
        if data.soft:
            soft += np.bincount(index, targets.ravel(order), size + 1)

    def by_bin(flat: NDArray[Any]) -> NDArray[Any]:
        table = flat[:-1].reshape(labels, bins + 1, 2)
        table[:, 1] += table[:, 0]
        return table[:, 1:]

    tally = by_bin(counts)
    positives = by_bin(soft).sum(axis=2) if data.soft else tally[..., 1].astype(np.float64)
    return Reliability(data.names, tally.sum(axis=2), by_bin(sums).sum(axis=2), positives)


def reliability(
    probs: ArrayLike,
    targets: ArrayLike,
    bins: int = 15,
    mask: ArrayLike | None = None,
    *,
    logits: bool = False,
    soft_targets: bool = False,
) -> Reliability:
    """Bin every label's predictions. ECE, ACE, MCE and reliability diagrams all come from the result.

    Args:
        probs: Predicted probabilities, of shape (rows, labels). A vector is one label.
        targets: 0 or 1, of the same shape. NaN marks a missing label.
        bins: The number of equal-width bins. A bin is (low, high], and the first also holds 0.
        mask: True where a label is known. Other entries are ignored, whatever they hold.
        logits: Declares that ``probs`` holds logits. This is never guessed.
        soft_targets: Allows targets between 0 and 1.

    Returns:
        The count, summed predictions and summed targets of each label's bins.

    >>> from properlabels.calibration import reliability
    >>> reliability([0.0, 0.5, 0.75, 1.0], [0, 1, 1, 1], bins=2).counts.tolist()
    [[2, 2]]
    """
    return tabulate(prepare(probs, targets, mask, logits=logits, soft=soft_targets), bins)


def ece(
    probs: ArrayLike,
    targets: ArrayLike,
    bins: int = 15,
    mask: ArrayLike | None = None,
    *,
    average: Average = "macro",
    logits: bool = False,
    soft_targets: bool = False,
) -> Any:
    r"""Expected calibration error: the mean gap between predicted and observed, weighted by bin counts.

    .. math:: \mathrm{ECE} = \sum_b \frac{n_b}{n} \, |\bar p_b - \bar y_b|

    Bin :math:`b` holds :math:`n_b` of a label's :math:`n` known entries, with mean prediction
    :math:`\bar p_b` and fraction of positives :math:`\bar y_b`. Pooling lets opposite errors cancel.

    Args:
        probs: Predicted probabilities, of shape (rows, labels). A vector is one label.
        targets: 0 or 1, of the same shape. NaN marks a missing label.
        bins: The number of equal-width bins. A bin is (low, high], and the first also holds 0.
        mask: True where a label is known.
        average: ``"macro"`` (the mean over labels), ``"pooled"`` (all entries as one label) or None (an
            array with one value a label).
        logits: Declares that ``probs`` holds logits.
        soft_targets: Allows targets between 0 and 1.

    Returns:
        A float, or with ``average=None`` an array with one value a label.

    >>> from properlabels.calibration import ece
    >>> probs, targets = [[0.5, 0.5], [0.5, 0.5]], [[1, 0], [1, 0]]
    >>> ece(probs, targets), ece(probs, targets, average="pooled")
    (0.5, 0.0)
    """
    return reliability(probs, targets, bins, mask, logits=logits, soft_targets=soft_targets).ece(average)


def ace(
    probs: ArrayLike,
    targets: ArrayLike,
    bins: int = 15,
    mask: ArrayLike | None = None,
    *,
    average: Average = "macro",
    logits: bool = False,
    soft_targets: bool = False,
) -> Any:
    r"""Average calibration error: the plain mean of the occupied bins' gaps.

    .. math:: \mathrm{ACE} = \frac1B \sum_{b:\, n_b > 0} |\bar p_b - \bar y_b|

    :math:`B` bins are occupied, and the other symbols are those of :func:`ece`. This is not the adaptive,
    equal-count error that shares its initials.

    Args:
        probs: Predicted probabilities, of shape (rows, labels). A vector is one label.
        targets: 0 or 1, of the same shape. NaN marks a missing label.
        bins: The number of equal-width bins. A bin is (low, high], and the first also holds 0.
        mask: True where a label is known.
        average: ``"macro"`` (the mean over labels), ``"pooled"`` (all entries as one label) or None (an
            array with one value a label).
        logits: Declares that ``probs`` holds logits.
        soft_targets: Allows targets between 0 and 1.

    Returns:
        A float, or with ``average=None`` an array with one value a label.

    >>> from properlabels.calibration import ace
    >>> ace([0.25, 0.25, 0.25, 0.25, 0.75], [1, 0, 0, 0, 1])
    0.125
    """
    return reliability(probs, targets, bins, mask, logits=logits, soft_targets=soft_targets).ace(average)


def mce(
    probs: ArrayLike,
    targets: ArrayLike,
    bins: int = 15,
    mask: ArrayLike | None = None,
    *,
    average: Average = "macro",
    logits: bool = False,
    soft_targets: bool = False,
) -> Any:
    r"""Maximum calibration error: the largest gap of any bin.

    .. math:: \mathrm{MCE} = \max_{b:\, n_b > 0} |\bar p_b - \bar y_b|

    The symbols are those of :func:`ece`. The macro value is the mean of the labels' maxima.

    Args:
        probs: Predicted probabilities, of shape (rows, labels). A vector is one label.
        targets: 0 or 1, of the same shape. NaN marks a missing label.
        bins: The number of equal-width bins. A bin is (low, high], and the first also holds 0.
        mask: True where a label is known.
        average: ``"macro"`` (the mean over labels), ``"pooled"`` (all entries as one label) or None (an
            array with one value a label).
        logits: Declares that ``probs`` holds logits.
        soft_targets: Allows targets between 0 and 1.

    Returns:
        A float, or with ``average=None`` an array with one value a label.

    >>> from properlabels.calibration import mce
    >>> mce([0.25, 0.25, 0.25, 0.25, 0.75], [1, 0, 0, 0, 1])
    0.25
    """
    return reliability(probs, targets, bins, mask, logits=logits, soft_targets=soft_targets).mce(average)
