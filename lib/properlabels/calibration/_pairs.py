"""Statistics of pairs of labels: correlation, and whether labels occur together as often as predicted."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels._shared import frames
from properlabels.calibration._resampling import Columns
from properlabels.calibration._results import LEVEL, Pair, Pairs
from properlabels.calibration.inputs import Floats, as_mask, as_matrix, ratio
from properlabels.errors import InputError

MAX_PAIR_LABELS = 2000
_LISTED = 20
_CHUNK_ROWS = 4096


def correlation(values: ArrayLike, mask: ArrayLike | None = None) -> Floats:
    r"""Pearson's correlation between the columns of targets or of predictions, up to 2,000 columns.

    .. math:: r_{jk} = \frac{\mathrm{cov}(v_j, v_k)}{\mathrm{sd}(v_j)\,\mathrm{sd}(v_k)}

    Each pair uses the rows where both entries are known. It is undefined (NaN) when either column is constant
    on those rows, as it always is on a single row.

    Args:
        values: Shape (rows, labels). NaN marks a missing entry.
        mask: True where an entry is known.

    Returns:
        A symmetric array of shape (labels, labels).

    >>> from properlabels.calibration import correlation
    >>> correlation([[1, 0], [0, 0], [1, 0]]).tolist()
    [[1.0, nan], [nan, nan]]
    """
    values = frames.indexed(values)
    matrix = as_matrix(values, "values")
    if matrix.shape[1] > MAX_PAIR_LABELS:
        raise InputError(f"values has {matrix.shape[1]:,} columns; the limit is {MAX_PAIR_LABELS:,}.")
    known = ~np.isnan(matrix)
    if mask is not None:
        known &= as_mask(frames.aligned(frames.indexed(mask), values, "mask", "values"), matrix.shape)
    if (np.isinf(matrix) & known).any():
        raise InputError("values holds an infinite number, which has no correlation.")
    return _correlation(np.where(known, matrix, False).T, known.T)


def _products(left: NDArray[Any], right: NDArray[Any] | None = None, power: int = 1) -> Floats:
    """``left ** power`` times ``right`` (or itself) transposed, in double precision and bounded memory."""
    total = np.zeros((len(left), len(left)))
    for start in range(0, left.shape[1], _CHUNK_ROWS):
        part = left[:, start : start + _CHUNK_ROWS].astype(np.float64) ** power
        total += (
            part @ (part if right is None else right[:, start : start + _CHUNK_ROWS].astype(np.float64)).T
        )
    return total


def _correlation(columns: NDArray[Any], known: NDArray[np.bool_]) -> Floats:
    centred = columns - columns.sum(axis=1, keepdims=True, dtype=np.float64) / known.sum(axis=1)[
        :, None
    ].clip(1)
    centred *= known
    counts = _products(known).clip(1)
    sums, squares = _products(centred, known), _products(centred, known, power=2)
    spread = squares - sums**2 / counts
    spread = np.sqrt(np.where(spread > 1e-10 * squares, spread, 0))  # less than this is rounding
    return ratio(_products(centred) - sums * sums.T / counts, spread * spread.T).clip(-1, 1).round(14)


def co_occurrence(data: Columns, order: NDArray[np.intp], names: tuple[str, ...], limit: int) -> Pairs:
    """Check the pairs among the last ``limit`` labels of ``data``, which have the most positives."""
    first = max(0, len(names) - limit)
    probs, targets, known = (part[first:] for part in data)
    pairs = np.triu_indices(len(probs), 1)
    rows, expected, observed = (_products(part)[pairs] for part in (known, probs, targets))
    variance = (expected - _products(probs, power=2)[pairs]).clip(1e-12)
    # Bennett's inequality bounds the tail of a sum of Bernoulli variables. Unlike the normal approximation,
    # it raises no false alarms for rare pairs.
    gap = np.abs(observed - expected)
    surprise = (variance + gap) * np.log1p(gap / variance) - gap
    checked = np.flatnonzero(rows)
    p_values = np.minimum(2 * len(checked) * np.exp(-surprise), 1)
    of_labels, of_probs = _correlation(targets, known)[pairs], _correlation(probs, known)[pairs]

    def describe(n: int) -> Pair:
        i, j = sorted(order[first + side[n]] for side in pairs)
        return Pair(
            labels=(names[i], names[j]),
            rows=int(rows[n]),
            expected=float(expected[n]),
            observed=int(observed[n]),
            p_value=float(p_values[n]),
            label_correlation=float(of_labels[n]),
            predicted_correlation=float(of_probs[n]),
        )

    worst = checked[np.argsort(-surprise[checked].round(9), kind="stable")[:_LISTED]]
    return Pairs(
        labels_used=len(probs),
        total=len(names) * (len(names) - 1) // 2,
        checked=len(checked),
        mismatched=int((p_values[checked] <= LEVEL).sum()),
        undefined_correlations=int(np.isnan(of_labels + of_probs)[checked].sum()),
        worst=tuple(map(describe, worst)),
    )
