"""The two simulations behind an audit: rows drawn again, and labels drawn from the predictions.

Every calibration error depends on the data only through each bin's count and the summed residual ``p - y`` in
each cell, where cells are cut by both the bins and the smooth ECE's grid. So a replicate is a small table.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from properlabels.calibration._binned import bin_numbers, errors
from properlabels.calibration._smooth import GRID, grid_cells, smooth_errors
from properlabels.calibration.inputs import Floats, Inputs, ratio

ERRORS = ("ece", "ace", "mce", "smooth_ece")
_CHUNK_WEIGHTS = 1 << 21  # rows times resamples held at once
_GROUP_VALUES = 1 << 23  # labels times cells times resamples held at once


class Columns(NamedTuple):
    """Checked input of shape (labels, rows), with 0 wherever ``known`` is false."""

    probs: NDArray[Any]
    targets: NDArray[Any]  # booleans, or shares of votes
    known: NDArray[np.bool_]


class Tables(NamedTuple):
    """Replicates of one label, or of all pooled. The last axis runs over replicates."""

    counts: NDArray[Any]  # (bins, replicates)
    by_bin: NDArray[Any]  # summed residuals, (bins, replicates)
    by_grid: NDArray[Any]  # summed residuals, (GRID, replicates)

    def plus(self, other: "Tables") -> "Tables":
        return Tables(*(np.add(a, b, dtype=np.float64) for a, b in zip(self, other, strict=True)))

    def errors(self) -> Floats:
        """Shape (replicates, len(ERRORS))."""
        counts = self.counts.T.astype(np.float64)
        values = errors(counts, self.by_bin.T)
        grid = np.ascontiguousarray(self.by_grid.T, np.float32)
        values["smooth_ece"] = smooth_errors(grid, counts.sum(axis=1), tolerance=1e-2)
        return np.stack([values[name] for name in ERRORS], axis=1)


@dataclass(frozen=True)
class Ordered:
    """A model's input, with the order in which the simulations take its labels and its rows."""

    data: Inputs
    labels: NDArray[np.intp]
    rows: NDArray[np.intp]

    def columns(self, start: int, stop: int) -> Columns:
        """A copy of the labels from ``start`` to ``stop`` in that order."""
        return Columns(
            *(part.take(self.rows, axis=1) for part in _columns(self.data, self.labels[start:stop]))
        )

    @cached_property
    def whole(self) -> Columns:
        """A copy of all labels."""
        return self.columns(0, len(self.labels))


def _columns(data: Inputs, labels: NDArray[np.intp]) -> Columns:
    scores, targets, known = data.block(slice(0, len(data.scores)), labels)
    probs = data.probabilities(scores)
    if known is None:
        return Columns(probs.T, targets.T, np.broadcast_to(True, probs.shape).T)
    return Columns((probs * known).T, targets.T, known.T)


def canonical(*models: Inputs) -> list[Ordered]:
    """Models of the same targets, with their labels and rows in one order.

    The contents set that order and random draws follow it, so shuffling the input moves no interval.
    """
    rows, count = models[0].scores.shape

    def in_groups(labels: NDArray[np.intp]) -> Iterator[Columns]:
        """The models' summed probabilities, a few labels at a time."""
        for start in range(0, count, 16):
            each = [_columns(data, labels[start : start + 16]) for data in models]
            yield each[0]._replace(probs=np.array([part.probs for part in each], np.float64).sum(axis=0))

    totals = [
        [part.sum(axis=1) for part in (probs * targets, probs, known, targets)]
        for probs, targets, known in in_groups(np.arange(count))
    ]
    labels = np.lexsort(np.concatenate(totals, axis=1).round(6))
    key, weights = np.zeros(rows), iter(np.random.default_rng(0).random((count,)))
    for group in in_groups(labels):
        for probs, targets, known in zip(*group, strict=True):
            weight = next(weights)
            key += weight * probs + weight * (np.e * targets + np.pi * known)
    return [Ordered(data, labels, np.argsort(key, kind="stable")) for data in models]


def replicates(data: Ordered, bins: int, resamples: int, seed: int) -> Iterator[tuple[Tables, Tables]]:
    """For each label in turn, its bootstrap replicates and those of a calibrated model."""
    group = max(1, _GROUP_VALUES // ((GRID + 2 * bins) * resamples))
    group = min(group, max(16, _GROUP_VALUES // 2 // len(data.rows)))
    for start in range(0, len(data.labels), group):
        part = data.columns(start, start + group)
        for k, sums in enumerate(_bootstrap(part, bins, resamples, seed)):
            probs = part.probs[k][part.known[k]]
            bin_of, cell_of = _cells(probs, bins)
            cells, size = _layout(cell_of, bin_of, bins)
            rng = np.random.default_rng([seed, 1, start + k])
            # A cell is so narrow that its entries can share their mean probability.
            mean = (np.bincount(cell_of, probs, GRID + bins)[cells.used] / size).clip(0, 1)
            drawn = rng.binomial(size[:, None], mean[:, None], (len(size), resamples))
            counts = np.broadcast_to(np.bincount(bin_of, minlength=bins)[:, None], (bins, resamples))
            residuals = (size * mean)[:, None] - drawn
            if part.targets.dtype != np.bool_:
                residuals *= _vote_noise(probs, part.targets[k][part.known[k]], bin_of)[cells.bin_of, None]
            yield cells.gather(sums[GRID + bins :], sums[cells.used]), cells.gather(counts, residuals)


def _vote_noise(probs: NDArray[Any], shares: Floats, bin_of: NDArray[np.int32]) -> Floats:
    """For each bin, the noise of the shares of votes as a fraction of the noise of single labels.

    A single label's variance is that of the share, plus that of drawing one vote from it.
    """
    between = np.bincount(bin_of, np.square(shares - probs))
    within = np.bincount(bin_of, shares * (1 - shares))
    return np.sqrt(np.nan_to_num(ratio(between, between + within), nan=1))


class _Layout(NamedTuple):
    """The occupied cells, and the bin of each."""

    used: NDArray[np.intp]
    bin_of: NDArray[np.intp]

    def gather(self, counts: NDArray[Any], residuals: NDArray[Any]) -> Tables:
        from scipy.sparse import csc_array

        def add_up(groups: NDArray[np.intp], size: int) -> NDArray[Any]:
            ones = np.ones(len(groups), residuals.dtype)
            return csc_array((ones, groups, np.arange(len(groups) + 1)), (size, len(groups))) @ residuals

        return Tables(counts, add_up(self.bin_of, len(counts)), add_up(self.used - self.bin_of, GRID))


def _cells(probs: NDArray[Any], bins: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Number each entry's bin, and its cell: the overlap of that bin with a step of the grid."""
    bin_of = bin_numbers(probs, bins)
    return bin_of, bin_of + grid_cells(probs)


def _layout(cell_of: NDArray[np.int32], bin_of: NDArray[np.int32], bins: int) -> tuple[_Layout, NDArray[Any]]:
    sizes, owner = np.bincount(cell_of, minlength=GRID + bins), np.zeros(GRID + bins, np.intp)
    owner[cell_of] = bin_of
    used = np.flatnonzero(sizes)
    return _Layout(used, owner[used]), sizes[used]


def _bootstrap(data: Columns, bins: int, resamples: int, seed: int) -> NDArray[np.float32]:
    """Shape (labels, cells then bins, resamples): the cells' summed residuals, then the bins' counts."""
    from scipy.sparse import csc_array

    sums = np.zeros((len(data.probs), GRID + 2 * bins, resamples), np.float32)
    for rows, weights in _weights(data.probs.shape[1], resamples, seed):
        for k, (probs, targets, known) in enumerate(zip(*(part[:, rows] for part in data), strict=True)):
            bin_of, cell_of = _cells(probs, bins)
            places = np.stack([cell_of, GRID + bins + bin_of], axis=1).ravel()
            values = np.stack([probs - targets, known], axis=1, dtype=np.float32).ravel()
            starts = np.arange(0, len(values) + 1, 2, dtype=np.int32)
            sums[k] += csc_array((values, places, starts), (sums.shape[1], len(probs))) @ weights
    return sums


def _weights(rows: int, resamples: int, seed: int) -> Iterator[tuple[slice, NDArray[np.float32]]]:
    """How often each row is drawn in each resample, a chunk of rows at a time.

    All labels get the same draws, so macro and pooled intervals respect the dependence between labels.
    """
    rng = np.random.default_rng([seed, 0])
    step = max(1, _CHUNK_WEIGHTS // resamples)
    sizes = np.diff([*range(0, rows, step), rows])
    for i, (size, draws) in enumerate(
        zip(sizes, rng.multinomial(rows, sizes / rows, resamples).T, strict=True)
    ):
        weights = np.empty((resamples, size), np.float32)
        for r, count in enumerate(draws):
            weights[r] = np.bincount(rng.integers(size, size=count), minlength=size)
        yield slice(i * step, i * step + size), np.ascontiguousarray(weights.T)


def band(null: Tables, predicted: Floats) -> Floats:
    """Shape (2, bins): where a calibrated model's observed frequency falls 95% of the time."""
    residuals = np.quantile(null.by_bin, [0.975, 0.025], axis=1)
    return (predicted - ratio(residuals, null.counts[:, 0])).clip(0, 1)
