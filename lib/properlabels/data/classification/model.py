"""A single-label data set in memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels.errors import DataError
from properlabels.hashing import array_digest

_ROUNDING = 0.03  # how far from 1 a distribution that was saved with two decimals may sum


@dataclass(frozen=True)
class Dataset:
    """All rows of a data set, the publisher's training and test parts together."""

    features: NDArray[np.float32]
    """Each column of a table spans [0, 1], as in appendix C.1, or is 0. Pixels are divided by 255."""
    labels: NDArray[np.int64]
    classes: tuple[str, ...]
    fixed_test: int = 0
    """How many rows at the end are always the test set. With 0, each seed draws its own."""
    shape: tuple[int, ...] | None = None
    """The shape of one example, if it is not a row of a table. ``features`` holds it flattened."""
    truth: NDArray[np.float32] | None = None
    """Each row's true distribution, if the data set brings its own."""
    own_layout: bool = False
    """Whether a user chose ``fixed_test`` or ``shape``, so that the values alone do not identify the data."""

    @cached_property
    def digest(self) -> str:
        """Of the values, so that it does not depend on how the files were packed."""
        layout = [np.array([self.fixed_test, *(self.shape or ())], np.int64)] if self.own_layout else []
        return array_digest(
            self.features, self.labels, *layout, *([] if self.truth is None else [self.truth])
        )


def from_arrays(name: str, features: ArrayLike, labels: ArrayLike, fixed_test: int = 0) -> Dataset:
    """Scale the features, and number the classes in sorted order.

    ``labels`` holds a class or a distribution for each row. The last ``fixed_test`` rows are the test set,
    and have no say in the scaling.
    """
    try:
        raw, given = np.asarray(features), np.asarray(labels)
        if raw.ndim > 2:
            values = np.divide(raw, 255 if raw.dtype == np.uint8 else 1, dtype=np.float32)
        else:
            values = raw.astype(np.float64)
        truth = _distributions(name, given.astype(np.float64)) if given.ndim == 2 else None
        if truth is None:
            classes, numbers = np.unique(given, return_inverse=True)
        else:
            classes, numbers = np.asarray(getattr(labels, "columns", range(truth.shape[1]))), truth.argmax(1)
    except DataError:
        raise
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} needs numeric features and labels of one type: {error}.") from None
    if raw.ndim == 0 or raw.size == 0 or given.ndim > 2 or given.shape[:1] != raw.shape[:1]:
        raise DataError(
            f"{name} needs one example and one label a row; got the shapes {raw.shape} and {given.shape}."
        )
    values = values.reshape(len(values), -1)
    if (bad := np.argwhere(~np.isfinite(values))).size:
        raise DataError(f"{name} has a missing or infinite feature at row {bad[0, 0]}, column {bad[0, 1]}.")
    if len(classes) < 2 or (classes != classes).any():
        raise DataError(
            f"{name} needs at least two classes and no missing label; got {classes[:5].tolist()}."
        )
    shape = raw.shape[1:] if raw.ndim > 2 else None
    if shape is None:
        seen = values[: len(values) - fixed_test]
        span = np.ptp(seen, axis=0)
        values = ((values - seen.min(axis=0)) / np.where(span > 0, span, 1)).astype(np.float32)
    names = tuple(map(str, classes))
    return Dataset(
        values, numbers.astype(np.int64), names, fixed_test, shape, truth, bool(fixed_test or shape)
    )


def _distributions(name: str, given: NDArray[np.float64]) -> NDArray[np.float32]:
    if given.shape[1] < 2:
        raise DataError(
            f"The labels of {name} have the shape {given.shape}. Give the classes as a flat list."
        )
    totals = given.sum(axis=1, keepdims=True)
    right = (given >= 0).all(axis=1) & (np.abs(totals[:, 0] - 1) <= _ROUNDING)
    if not right.all():
        row = int(np.argmin(right))
        raise DataError(
            f"The labels of {name} are a matrix, so each row must be a distribution, but row {row} is "
            f"{given[row].tolist()}. Divide counts of votes by their row's sum."
        )
    return (given / totals).astype(np.float32)
