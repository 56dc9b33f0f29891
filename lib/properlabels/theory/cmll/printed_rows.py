"""Can any predictions have a printed row's Hamming loss, mAP and calibration errors, all at once?

The four metrics depend on the labels only through each class's counts, so no image is needed. The paper does
not say how it pools labels, bins scores or treats "difficult" objects, and each choice is a `Reading`.
`construct` builds predictions that have a row's numbers, and `largest_ace` bounds the rows that have none.
"""

from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from properlabels import calibration
from properlabels.errors import InputError

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

IMAGES = 5823
PRESENT = (
    343,
    284,
    370,
    248,
    341,
    208,
    571,
    541,
    553,
    152,
    269,
    654,
    245,
    261,
    2093,
    258,
    154,
    250,
    271,
    285,
)
"""For each class of VOC2012, the validation images that show it."""
DIFFICULT = (5, 6, 4, 4, 28, 3, 37, 3, 89, 2, 54, 7, 0, 1, 139, 21, 1, 86, 4, 11)
"""The further images that show it only in objects marked "difficult"."""

_NUDGE = 1e-7  # orders the scores within a bin, and moves no bin's mean in the printed digits


class Row(NamedTuple):
    """One method's numbers in the paper's Table 1."""

    hamming: float
    map: float
    ace: float
    mce: float


@dataclass(frozen=True)
class Reading:
    """One way to fill in what the paper leaves unsaid. Bins have equal widths, and the threshold is 0.5."""

    average: Literal["pooled", "macro"] = "pooled"
    """Whether all labels share one reliability diagram, or each has its own and their errors are averaged."""
    bins: int = 15
    weighted: bool = False
    """Whether "ACE" weights each bin by its count, as ECE does."""
    difficult: Literal["masked", "absent", "present"] = "masked"


READINGS = tuple(
    Reading(average, bins, weighted, difficult)
    for average in ("pooled", "macro")
    for bins, weighted in product((10, 15), (False, True))
    for difficult in ("masked", "absent", "present")
)


def voc2012_labels(reading: Reading) -> Floats:
    """A table of labels with the counts of VOC2012's validation set. NaN is a masked label."""
    image, present = np.arange(IMAGES)[:, None], np.array(PRESENT)
    difficult = {"masked": np.nan, "absent": 0, "present": 1}[reading.difficult]
    return np.select([image < present, image < present + DIFFICULT], [1.0, difficult], 0.0)


def measure(probs: Floats, labels: Floats, reading: Reading) -> Row:
    """The four metrics, as the library computes them."""
    mean_gap = calibration.ece if reading.weighted else calibration.ace
    return Row(
        calibration.hamming_loss(probs, labels),
        calibration.mean_average_precision(probs, labels),
        mean_gap(probs, labels, reading.bins, average=reading.average),
        calibration.mce(probs, labels, reading.bins, average=reading.average),
    )


def largest_ace(mce: float, share: float) -> float:
    """A bound on ACE that holds even if its bins are not MCE's, provided that it weights them by count.

    That includes bins of equal counts. ``share`` is the fraction of the labels that are present. The mean
    score is at most ``share + mce``, and the error is at most the mean of ``|score - label|``, which is at
    most the mean score plus ``share``. With MCE's own bins, ACE is of course at most ``mce``.
    """
    return mce + 2 * share


def construct(row: Row, labels: Floats, reading: Reading) -> Floats:
    """Predictions that have the row's four numbers. They are contrived: no trained model looks like this.

    Each label's scores fall into a few bins. A *high* bin above 0.5 holds nearly every positive, and as many
    negatives as the Hamming loss asks for. Its gap is the MCE, and the order within it sets the mAP. A *low*
    bin holds the other negatives, and its score sets the ACE. Where ACE is under half of MCE, one or two
    tiny bins with no gap, at 1/2 and 1/3, bring the mean down.
    """
    if row.ace > row.mce:
        raise InputError(f"No mean of gaps is {row.ace} when the largest of them is {row.mce}.")
    tiny_bins = 0 if reading.weighted else max(int(np.ceil(row.mce / row.ace)) - 2, 0)
    positives, negatives = (labels == 1).sum(axis=0), (labels == 0).sum(axis=0)
    hits = positives - tiny_bins  # each tiny bin holds one positive, which is an error
    errors = round(row.hamming * (positives + negatives).sum()) - tiny_bins * len(hits)
    false_alarms = _share_out(errors, hits, room=negatives - 2 * tiny_bins - 1)
    precision = hits / (hits + false_alarms)
    if reading.average == "pooled":
        precision[:] = hits.sum() / (hits.sum() + errors)
    high = precision + row.mce

    # The share of the bins, or of the entries, that the high and the low bins have in the mean of the gaps.
    high_share = low_share = 1 / (2 + tiny_bins)
    if reading.weighted:
        in_high, known = hits + false_alarms, positives + negatives
        high_share = in_high.sum() / known.sum() if reading.average == "pooled" else np.mean(in_high / known)
        low_share = 1 - high_share
    low = (row.ace - high_share * row.mce) / low_share

    lead = _lead_for(row.map, hits, false_alarms, tiny_bins)
    probs = np.full(labels.shape, low)
    for label, column in enumerate(labels.T):
        for value, nudges, tiny in (
            (1, _spread(hits[label]) + lead, [1 / 2, 1 / 3][:tiny_bins]),
            (0, _spread(false_alarms[label]), [1 / 2, 1 / 3, 1 / 3][: max(2 * tiny_bins - 1, 0)]),
        ):
            scores = np.concatenate([high[label] + _NUDGE * nudges, tiny])
            probs[np.flatnonzero(column == value)[: len(scores)], label] = scores
    return probs


def is_met(row: Row, reading: Reading) -> bool:
    """Whether ``construct`` gives predictions of VOC2012's labels that round to the row's four decimals."""
    labels = voc2012_labels(reading)
    try:
        found = measure(construct(row, labels, reading), labels, reading)
    except ValueError:  # the construction has no solution, or one with scores outside 0 to 1
        return False
    return bool(np.allclose(found, row, rtol=0, atol=5e-5))


def _share_out(total: int, weights: Counts, room: Counts) -> Counts:
    """Whole numbers with this sum, in proportion to the weights as far as each one's room allows."""
    scale = brentq(lambda scale: np.minimum(scale * weights, room).sum() - total, 0, total)
    edges = np.rint(np.minimum(scale * weights, room).cumsum()).astype(np.int64)
    return np.diff(edges, prepend=0)


def _spread(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count


def _lead_for(target: float, hits: Counts, false_alarms: Counts, tiny_bins: int) -> float:
    """How far the high bin's positives must lead its negatives for this mAP. At 1 they are all ahead."""

    def mean_average_precision(lead: float) -> float:
        each = []
        for hit, false in zip(hits, false_alarms, strict=True):
            ahead = false - np.searchsorted(_spread(false), _spread(hit)[::-1] + lead)
            found = np.arange(1, hit + tiny_bins + 1)
            wrong = np.concatenate([ahead, false + np.array([1, 3])[:tiny_bins]])
            each.append(np.mean(found / (found + wrong)))
        return float(np.mean(each))

    return float(brentq(lambda lead: mean_average_precision(lead) - target, 0, 1, xtol=1e-7))
