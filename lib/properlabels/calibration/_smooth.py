"""Smooth ECE (Błasiok and Nakkiran): residuals are blurred with a kernel instead of being binned."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels.calibration.inputs import Average, Floats, Inputs, check_average, macro, prepare, ratio
from properlabels.errors import InputError

GRID = 512  # residuals are gathered in this many cells, which also sets the least bandwidth


def smooth_ece(
    probs: ArrayLike,
    targets: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    bandwidth: float | None = None,
    average: Average = "macro",
    logits: bool = False,
    soft_targets: bool = False,
) -> Any:
    r"""A calibration error with no bins to choose: the integral of the absolute smoothed residual.

    .. math:: \int_0^1 \Big| \frac1n \sum_i K_h(t, p_i)\,(p_i - y_i) \Big| \, dt

    :math:`K_h` is a Gaussian kernel with standard deviation :math:`h`, reflected at 0 and 1.

    Args:
        probs: Predicted probabilities, of shape (rows, labels). A vector is one label.
        targets: 0 or 1, of the same shape. NaN marks a missing label.
        mask: True where a label is known.
        bandwidth: :math:`h`. By default the one that equals the resulting error, and at least 1/512.
        average: ``"macro"`` (the mean over labels), ``"pooled"`` (all entries as one label) or None (an
            array with one value a label).
        logits: Declares that ``probs`` holds logits.
        soft_targets: Allows targets between 0 and 1.

    Returns:
        A float, or with ``average=None`` an array with one value a label.

    >>> from properlabels.calibration import smooth_ece
    >>> round(smooth_ece([0.5] * 10, [1] * 9 + [0]), 3)
    0.4
    """
    check_average(average)
    if bandwidth is not None and not 1 / GRID <= bandwidth <= 1:
        raise InputError(f"bandwidth must lie between 1/{GRID} and 1; got {bandwidth!r}.")
    residuals, counts = gridded(prepare(probs, targets, mask, logits=logits, soft=soft_targets))
    if average == "pooled":
        residuals, counts = residuals.sum(axis=0, keepdims=True), counts.sum(keepdims=True)
    values = smooth_errors(residuals, counts, bandwidth)
    return values if average is None else float(macro(values))


def gridded(data: Inputs) -> tuple[Floats, Floats]:
    """Each label's summed residuals on the grid, and its number of known entries."""
    residuals, counts = np.zeros((len(data.names), GRID)), np.zeros(len(data.names))
    for k, (scores, truth) in enumerate(data.columns()):
        column = data.probabilities(scores).astype(np.float64)
        residuals[k], counts[k] = np.bincount(grid_cells(column), column - truth, GRID), len(column)
    return residuals, counts


def grid_cells(probs: NDArray[Any]) -> NDArray[np.int32]:
    """The cell of the grid that holds each probability."""
    return np.minimum((probs * GRID).astype(np.int32), GRID - 1)


def smooth_errors(
    residuals: NDArray[Any], counts: NDArray[Any], bandwidth: float | None = None, tolerance: float = 1e-4
) -> Floats:
    """The smooth ECE of each row of summed residuals on the grid, over that row's count of entries."""
    from scipy import fft

    # Blurring with a reflected Gaussian multiplies each cosine coefficient by a number.
    spectra = fft.dct(residuals / np.maximum(counts, 1).astype(residuals.dtype)[:, None])

    def error(rows: Any, widths: Floats) -> Floats:
        # A wide kernel leaves only low frequencies, which a coarser grid holds.
        size = min(GRID, 2 ** int(np.ceil(np.log2(0.4 / np.sqrt(tolerance) / widths.min()))))
        phase = (np.pi * widths[:, None]).astype(spectra.dtype) * np.arange(size, dtype=spectra.dtype)
        damping = np.exp(-0.5 * np.minimum(phase, 9) ** 2)  # the cap keeps clear of slow, subnormal numbers
        return np.abs(fft.idct(spectra[rows, :size] * damping, overwrite_x=True)).sum(axis=1)

    if bandwidth is not None:
        values = error(slice(None), np.full(len(counts), bandwidth))
    else:
        values = _fixed_points(error, len(counts), tolerance)
    return ratio(values, counts > 0)


def _fixed_points(error: Any, count: int, tolerance: float) -> Floats:
    """Solve ``error(h) = h`` for many signals at once, by secant steps on log h inside a bracket.

    The error falls as h grows, so the solution always lies between h and ``error(h)``.
    """
    least = -np.log(GRID)
    values, rows = np.zeros(count), np.arange(count)
    low, high, here = np.full(count, least), np.zeros(count), np.full(count, -3.0)
    before = excess_before = None
    for _ in range(50):
        values[rows] = error(rows, np.exp(here))
        there = np.log(values[rows].clip(1 / GRID))
        excess = there - here
        low, high = np.maximum(low, np.minimum(here, there)), np.minimum(high, np.maximum(here, there))
        slope: Any = 1.2 if before is None else np.nan_to_num(ratio(excess_before - excess, here - before))
        after = (here + excess / np.maximum(slope, 1)).clip(low, high)
        going = np.abs(excess) > tolerance
        if not going.any():
            break
        rows, low, high, here, before, excess_before = (
            part[going] for part in (rows, low, high, after, here, excess)
        )
    return values
