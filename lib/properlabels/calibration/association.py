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

    covariance, scatter = products(p, y), products(p * p, y * y)
    scale = products(*(np.square(x).sum(axis=0, keepdims=True) for x in (p, y)))
    variance = np.maximum(scatter, scale / len(p))
    return np.nan_to_num(ratio(covariance, np.sqrt(scale))), np.nan_to_num(
        ratio(covariance, np.sqrt(variance))
    )


def _centred(values: NDArray[Any]) -> Floats:
    known = ~np.isnan(values)
    values = np.where(known, values, 0).astype(np.float64)
    centred = (values - values.sum(axis=0) / known.sum(axis=0).clip(1)) * known
    return centred * (np.abs(centred).max(axis=0) > 1e-12)


def best_matching(fits: Floats) -> dict[int, int]:
    """The label for each column under which the ``fits``, of shape (columns, labels), add up to the most."""
    from scipy.optimize import linear_sum_assignment

    return dict(zip(*(part.tolist() for part in linear_sum_assignment(fits, maximize=True)), strict=True))


def better_matching(probs: NDArray[Any], targets: NDArray[Any], fewest_rows: int) -> dict[int, int]:
    """The columns that clearly go with other labels than their own, each with that label. Mostly none.

    With ``fewest_rows`` or more, a strong correlation under the other matching is clear enough.
    """
    proven = correlations(probs, targets, paired=True)[1] >= CLEAR
    # Among a few columns all take part, since labels that occur together let a wrong column look right.
    tried = np.flatnonzero(~proven | (len(proven) <= _FEW_COLUMNS))[:_MOST_COLUMNS]
    if (count := len(tried)) < 2 or proven.all():
        return {}
    rows = len(probs)
    r, z = correlations(probs[:, tried], targets[:, tried])
    gains = z - np.diag(z).clip(0)[:, None]
    # Of many labels, the best one fits by chance, at about the square root of twice their number's logarithm.
    bars = np.sqrt(2 * np.log(count)) + 4 / np.sqrt(np.arange(1, count + 1))
    least = np.clip(4.2 / np.sqrt(rows), 0.5, STRONG) if rows >= 5 * count else STRONG
    strong = rows >= max(fewest_rows, count) and (r - np.diag(r).clip(0)[:, None]).max() >= least
    if not strong and not _clears(gains.max(axis=1), bars):
        return {}
    best = best_matching(r + 1e-9 * np.eye(count))
    moved = [k for k in best if best[k] != k]
    labels = [best[k] for k in moved]
    fits = r[moved, labels][r[moved, labels] != 0]
    least = least if 2 * len(fits) > len(proven) else STRONG
    strong = strong and len(fits) > 1 and fits.mean() >= least and r[moved, moved].mean() <= 0.1
    if strong or _clears(gains[moved, labels], bars):
        return dict(zip(tried[moved].tolist(), tried[labels].tolist(), strict=True))
    return {}


def _clears(gains: Floats, bars: Floats) -> bool:
    """Whether, for some n above 1, the n largest gains all exceed the bar for n."""
    return bool((np.sort(gains)[::-1] > bars[: len(gains)])[1:].any())


def already_mapped(new: Floats, before: Floats, after: Floats) -> bool:
    """Whether ``new`` predictions are spread like the fitting rows' ``after`` a map, and not ``before``."""
    raw, mapped = (
        np.array([_distance(*pair) for pair in zip(new.T, old.T, strict=True)]) for old in (before, after)
    )
    noise = np.sqrt(1 / len(new) + 1 / len(before))  # two samples from one source lie 0.87 of this apart
    changed = np.abs(np.nan_to_num(after - before)).max(axis=0) > 0
    gain = (raw - mapped)[changed]
    return bool(
        changed.any() and gain.mean() > noise * (0.25 + 1 / np.sqrt(len(gain))) and mapped.mean() < 2 * noise
    )


def _distance(a: Floats, b: Floats) -> float:
    """The Kolmogorov-Smirnov distance between two samples."""
    a, b = (np.sort(x[~np.isnan(x)]) for x in (a, b))
    both = np.concatenate([a, b])
    below = [np.searchsorted(x, both, "right") / max(len(x), 1) for x in (a, b)]
    return float(np.abs(below[0] - below[1]).max(initial=0))
