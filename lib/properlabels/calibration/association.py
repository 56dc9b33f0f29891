"""Tell from the values alone which label a column of predictions goes with, and whether it was mapped.

Correlations are centred, so a model that is only miscalibrated still goes with its labels.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from properlabels.calibration.classes import log_softmax
from properlabels.calibration.inputs import Floats, ratio, sigmoid

#: The standard errors by which predictions must go with a label, or against it, to show that they do.
CLEAR = 3.3
#: A correlation this strong counts even on rows too few for a test.
STRONG = 0.8
_FEW_COLUMNS, _MOST_COLUMNS = 100, 1000


def sample(values: NDArray[Any]) -> slice:
    """Rows from the whole length of a table, few enough to be judged at once."""
    return slice(None, None, max(1, len(values) // 2000))


def probabilities(scores: NDArray[Any], logits: bool, multiclass: bool) -> Floats:
    """The :func:`sample` of some predictions, as probabilities."""
    scores = scores[sample(scores)]
    return scores if not logits else np.exp(log_softmax(scores)) if multiclass else sigmoid(scores)


def correlations(
    probs: NDArray[Any], targets: NDArray[Any], *, paired: bool = False
) -> tuple[Floats, Floats]:
    """Each column's correlation with each label, or if ``paired`` with its own, and that in standard errors.

    The standard error is never less than the products' own scatter, so a few rows alone show nothing.
    """
    p, y = _centred(probs), _centred(targets)

    def products(left: Floats, right: Floats) -> Any:
        return np.einsum("ij,ij->j", left, right) if paired else left.T @ right

    squares = p * p, y * y
    covariance, scatter = products(p, y), products(*squares)
    scale = products(*(part.sum(axis=0, keepdims=True) for part in squares))
    variance = np.maximum(scatter, scale / len(p))
    return np.nan_to_num(ratio(covariance, np.sqrt(scale))), np.nan_to_num(
        ratio(covariance, np.sqrt(variance))
    )


def _centred(values: NDArray[Any]) -> Floats:
    centred = values.astype(np.float64)
    if np.isnan(mean := centred.mean(axis=0)).any():
        known = ~np.isnan(values)
        mean = np.nansum(centred, axis=0) / known.sum(axis=0).clip(1)
        centred = np.where(known, centred, mean)
    centred -= mean
    centred[:, np.ptp(centred, axis=0) < 1e-12] = 0
    return centred


def best_matching(fits: Floats) -> dict[int, int]:
    """The label for each column under which the ``fits``, of shape (columns, labels), add up to the most."""
    from scipy.optimize import linear_sum_assignment

    return dict(zip(*(part.tolist() for part in linear_sum_assignment(fits, maximize=True)), strict=True))


def beats_chance(z: Floats) -> bool:
    """Whether columns go with their labels, given each one's correlation in standard errors."""
    return bool(z.sum() > 2 * np.sqrt(len(z)) or (len(z) <= _FEW_COLUMNS and z.max() >= CLEAR))


def better_matching(
    probs: NDArray[Any], targets: NDArray[Any], own: Floats, fewest_rows: int
) -> dict[int, int]:
    """The columns that clearly go with other labels than their own, each with that label. Mostly none.

    ``own`` is each column's correlation with its own label, in standard errors. With ``fewest_rows`` or more,
    a strong correlation under the other matching is clear enough.
    """
    tried = np.arange(len(own))  # of a few columns all, since related labels let a wrong column look right
    if len(own) > _FEW_COLUMNS:  # if most are right, a rare label could not show that its column is wrong
        testable = (np.nansum(targets, axis=0) >= 16) | (not beats_chance(own))
        tried = np.flatnonzero((own < CLEAR) & testable)[:_MOST_COLUMNS]
    if (count := len(tried)) < 2 or (own >= CLEAR).all():
        return {}
    rows = len(probs)
    r, z = correlations(probs[:, tried], targets[:, tried])
    gains = z - np.diag(z).clip(0)[:, None]
    # Of many labels, the best one fits by chance, at about the square root of twice their number's logarithm.
    bars = np.sqrt(2 * np.log(count)) + 4 / np.sqrt(np.arange(1, count + 1))
    # The fewer rows a label has, the better some matching fits by chance.
    least = np.clip(4.2 / np.sqrt(rows), min(max(0.5, np.sqrt(count / rows)), STRONG), STRONG)
    strong = rows >= max(fewest_rows, count) and (r - np.diag(r).clip(0)[:, None]).max() >= least
    if not strong and not _clears(gains.max(axis=1), bars):
        return {}
    best = best_matching(r + 1e-9 * np.eye(count))
    moved = [k for k in best if best[k] != k]
    labels = [best[k] for k in moved]
    fits = r[moved, labels][r[moved, labels] != 0]
    least = least if 2 * len(fits) > len(own) else STRONG
    strong = strong and len(fits) > 1 and fits.mean() >= least and r[moved, moved].mean() <= 0.1
    if strong or _clears(gains[moved, labels], bars):
        return dict(zip(tried[moved].tolist(), tried[labels].tolist(), strict=True))
    return {}


def _clears(gains: Floats, bars: Floats) -> bool:
    """Whether, for some n above 1, the n largest gains all exceed the bar for n."""
    return bool((np.sort(gains)[::-1] > bars[: len(gains)])[1:].any())


def already_mapped(new: Floats, before: Floats, after: Floats) -> bool:
    """Whether ``new`` predictions are spread like the fitting rows' ``after`` a map, and not ``before``."""
    shifts = np.abs(np.nan_to_num(after - before)).sum(axis=0)
    changed = np.argsort(-shifts)[: min(20, np.count_nonzero(shifts))]  # those that the map moves most
    raw, mapped = (np.array([_distance(new[:, k], old[:, k]) for k in changed]) for old in (before, after))
    noise = np.sqrt(1 / len(new) + 1 / len(before))  # two samples from one source lie 0.87 of this apart
    return bool(
        len(changed)
        and (raw - mapped).mean() > noise * (0.25 + 1 / np.sqrt(len(changed)))
        and mapped.mean() < 2 * noise
    )


def _distance(a: Floats, b: Floats) -> float:
    """The Kolmogorov-Smirnov distance between two samples."""
    a, b = (np.sort(x[~np.isnan(x)]) for x in (a, b))
    both = np.concatenate([a, b])
    below = [np.searchsorted(x, both, "right") / max(len(x), 1) for x in (a, b)]
    return float(np.abs(below[0] - below[1]).max(initial=0))
