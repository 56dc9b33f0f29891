"""The replicates of each label's errors, and of their pooled and macro summaries.

A calibrated model's labels are drawn one label at a time. That is exact for each label, but a sum over labels
varies more when they depend on each other given the predictions. So the summaries take their dependence from
the observed rows, and keep everything else from those draws.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from properlabels._shared.progress import progress
from properlabels.calibration._binned import bin_numbers
from properlabels.calibration._resampling import ERRORS, Columns, Ordered, Tables, replicates
from properlabels.calibration._smooth import GRID, grid_cells
from properlabels.calibration.inputs import Floats, check_whole, ratio

_MIN_RESAMPLES, _MAX_RESAMPLES = 20, 10_000  # with fewer, no p-value can reach 0.05
_STRETCHES = 16  # of the probability scale; residuals are centred within each
_GRID_ROWS = 20_000  # enough to tell how the grid's cells move together


class Draws(NamedTuple):
    """Errors of shape (resamples, len(ERRORS))."""

    bootstrap: Floats
    null: Floats  # of a calibrated model
    null_tables: Tables | None


def resample_count(resamples: int | None, labels: int, seed: int) -> int:
    """The checked number of resamples, or the default for so many labels."""
    check_whole(seed, "seed", 0, 2**32 - 1)
    if resamples is None:
        return min(200, max(40, 100_000 // labels))
    if resamples != 0:
        check_whole(resamples, "resamples, if not 0,", _MIN_RESAMPLES, _MAX_RESAMPLES)
    return int(resamples)


def simulate(data: Ordered, bins: int, resamples: int, seed: int, pool: bool = True) -> Iterator[Draws]:
    """The draws of each label in turn, then those of all pooled, then those of the macro mean.

    Without ``pool``, the pooled draws are not wanted, and are spared the allowance for dependence.
    """
    sums, defined = np.zeros((2, 2, resamples, len(ERRORS)))
    pooled: list[Tables] = []
    several = len(data.labels) > 1
    rng = np.random.default_rng([seed, 2])
    for bootstrap, null in progress(replicates(data, bins, resamples, seed), "Resampling", len(data.labels)):
        draws = Draws(bootstrap.errors(), null.errors(), null)
        yield draws
        # Resamples share their rows across labels, so they show which labels' errors are large together.
        in_step = _in_order_of(_fluctuations(bootstrap, null), draws.null, rng) if several else draws.null
        both = np.stack([draws.bootstrap, in_step])
        sums += np.nan_to_num(both)
        defined += ~np.isnan(both)
        pooled = [pooled[0].plus(bootstrap), pooled[1].plus(null)] if pooled else [bootstrap, null]
    bootstrap, null = pooled[0], _dependent(pooled[1], data.whole, bins) if several and pool else pooled[1]
    yield Draws(bootstrap.errors(), null.errors(), null)
    macro_bootstrap, macro_null = ratio(sums, defined)
    yield Draws(macro_bootstrap, macro_null, None)


def _fluctuations(bootstrap: Tables, null: Tables) -> Floats:
    """The resamples' errors once the label's own miscalibration is taken out."""
    by_bin, by_grid = (part - part.mean(axis=1, keepdims=True) for part in bootstrap[1:])
    return Tables(null.counts, by_bin, by_grid).errors()


def _in_order_of(guide: Floats, values: Floats, rng: np.random.Generator) -> Floats:
    """Each column of ``values``, in the order of that column of ``guide``. Its ties fall at random."""
    order = np.lexsort([rng.random(guide.shape), guide], axis=0)
    result = np.empty_like(values)
    np.put_along_axis(result, order, np.sort(values, axis=0), axis=0)
    return result


def _dependent(null: Tables, columns: Columns, bins: int) -> Tables:
    """Pooled draws whose cells vary, and vary together, as the observed rows' residuals do."""
    centres = _mean_residuals(columns)
    step = -(-columns.probs.shape[1] // _GRID_ROWS)
    sample = Columns(*(part[:, ::step] for part in columns))
    by_bin = _mixed(null.by_bin, _inflation(columns, centres, lambda p: bin_numbers(p, bins), bins))
    return Tables(null.counts, by_bin, _mixed(null.by_grid, _inflation(sample, centres, grid_cells, GRID)))


def _chunks(columns: Columns) -> Iterator[Columns]:
    labels, rows = columns.probs.shape
    step = min(2048, max(1, 2**18 // labels))
    for start in range(0, rows, step):
        yield Columns(*(part[:, start : start + step] for part in columns))


def _stretches(probs: NDArray[Any]) -> NDArray[np.int32]:
    return grid_cells(probs) // (GRID // _STRETCHES)


def _mean_residuals(columns: Columns) -> Floats:
    sums, counts = np.zeros((2, _STRETCHES))
    for probs, targets, known in _chunks(columns):
        stretch = _stretches(probs).ravel()
        sums += np.bincount(stretch, (probs - targets).ravel(), _STRETCHES)
        counts += np.bincount(stretch, known.ravel(), _STRETCHES)
    return sums / counts.clip(1)


def _inflation(
    columns: Columns, centres: Floats, cell_of: Callable[[NDArray[Any]], NDArray[Any]], size: int
) -> Floats:
    """The covariance of the cells' summed residuals, over what it would be for independent entries.

    Rows are the independent units, as for cluster-robust errors. With one label this is the identity.
    """
    together, apart = np.zeros((size, size)), np.zeros(size)
    for probs, targets, known in _chunks(columns):
        residuals = ((probs - targets - centres[_stretches(probs)]) * known).ravel()
        cells, rows = cell_of(probs), probs.shape[1]
        by_row = np.bincount((cells + size * np.arange(rows)).ravel(), residuals, size * rows)
        by_row = by_row.reshape(rows, size)
        together += by_row.T @ by_row
        apart += np.bincount(cells.ravel(), residuals**2, size)
    scale = np.nan_to_num(ratio(1, np.sqrt(apart)))
    inflation = together * scale * scale[:, None]
    np.fill_diagonal(inflation, inflation.diagonal().clip(1))  # a few rows cannot show that it is less
    return inflation


def _mixed(draws: NDArray[Any], inflation: Floats) -> Floats:
    """Independent draws of shape (cells, resamples), mixed by the square root of ``inflation``."""
    live = np.flatnonzero(draws.std(axis=1) > 1e-9)
    mean, spread = draws[live].mean(axis=1, keepdims=True), draws[live].std(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(inflation[np.ix_(live, live)])
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    result = draws.astype(np.float64)
    result[live] = mean + spread * (root @ ((draws[live] - mean) / spread))
    return result
