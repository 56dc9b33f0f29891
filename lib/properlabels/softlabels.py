"""Soft labels from a hard label and extra supervision (Sugiyama and Uchida, sections 3 and 5.1).

Classes are numbered from 0. Arguments may be arrays, tensors, data frames or lists. A result has one row an
example and one column a class. It is a float64 array or, if an argument is a tensor, a tensor on its device
that carries no gradient.
"""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels.errors import InputError

__all__ = ["class_mean_hint", "mix", "one_hot", "sample", "shuffled_hint", "top_other", "uniform_other"]

_SUM_TOLERANCE = 1e-2  # lets rows through that were rounded or held in half precision
_ROUNDING = 1e-12


_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _tensors_too(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Make a function of arrays answer tensors with a tensor, on their device and in their precision."""

    @functools.wraps(function)
    def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Any:
        result = function(*args, **kwargs)
        tensors: list[Any] = [value for value in (*args, *kwargs.values()) if hasattr(value, "detach")]
        if not tensors:
            return result
        import torch

        tensor = torch.as_tensor(result)
        precision = next((x.dtype for x in tensors if x.is_floating_point()), torch.get_default_dtype())
        return tensor.to(tensors[0].device, precision if tensor.is_floating_point() else tensor.dtype)

    return call


@_tensors_too
def one_hot(labels: ArrayLike, num_classes: int) -> NDArray[np.float64]:
    """The hard labels as distributions.

    Returns:
        Distributions of shape (rows, classes).

    >>> from properlabels.softlabels import one_hot
    >>> one_hot([2, 0], 3).tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """
    return (_labels(labels, num_classes)[:, None] == np.arange(num_classes)).astype(np.float64)


@_tensors_too
def uniform_other(labels: ArrayLike, num_classes: int) -> NDArray[np.float64]:
    """The uniform distribution on the classes other than the label. Mixing it in is label smoothing.

    Returns:
        Distributions of shape (rows, classes).

    >>> from properlabels.softlabels import uniform_other
    >>> uniform_other([0], 3).tolist()
    [[0.0, 0.5, 0.5]]
    """
    if num_classes < 2:
        raise InputError(f"There is no other class: num_classes is {num_classes}, and must be at least 2.")
    return (1 - one_hot(labels, num_classes)) / (num_classes - 1)


@_tensors_too
def top_other(probs: ArrayLike, labels: ArrayLike, k: int) -> NDArray[np.float64]:
    """The uniform distribution on the ``k`` most probable classes other than the label.

    This is T1OC for ``k=1`` and T2OC for ``k=2``. Ties go to the class with the lower number.

    Returns:
        Distributions of shape (rows, classes).

    >>> from properlabels.softlabels import top_other
    >>> top_other([[0.5, 0.1, 0.4]], [0], 1).tolist()
    [[0.0, 0.0, 1.0]]
    """
    scores = as_distributions(probs, "probs")
    rows, classes = scores.shape
    if isinstance(k, bool) or not isinstance(k, int | np.integer) or not 1 <= k < classes:
        raise InputError(f"k must be a whole number from 1 to {classes - 1} (the other classes); got {k!r}.")
    scores[np.arange(rows), _labels(labels, classes, rows)] = -np.inf
    additional = np.zeros_like(scores)
    np.put_along_axis(additional, np.argsort(-scores, axis=1, kind="stable")[:, :k], 1 / k, axis=1)
    return additional


@_tensors_too
def class_mean_hint(additional: ArrayLike, labels: ArrayLike) -> NDArray[np.float64]:
    """Each row's hint replaced by the mean hint of the rows with its label.

    It keeps which classes are confused with which, and drops all that a hint says of its own example.

    Returns:
        The new hints, in the shape of ``additional``.

    >>> from properlabels.softlabels import class_mean_hint
    >>> class_mean_hint([[0, 1, 0], [0, 0, 1], [1, 0, 0]], [0, 0, 2]).tolist()
    [[0.0, 0.5, 0.5], [0.0, 0.5, 0.5], [1.0, 0.0, 0.0]]
    """
    hints = as_distributions(additional, "additional")
    for rows in _rows_of_each_class(labels, hints):
        hints[rows] = hints[rows].mean(axis=0)
    return hints


@_tensors_too
def shuffled_hint(additional: ArrayLike, labels: ArrayLike, rng: np.random.Generator) -> NDArray[np.float64]:
    """The hints dealt out afresh among the rows that share a label.

    Each class keeps its hints, and each hint stays as sharp as it was, but no longer belongs to its example.

    Returns:
        The new hints, in the shape of ``additional``.
    """
    hints = as_distributions(additional, "additional")
    for rows in _rows_of_each_class(labels, hints):
        hints[rows] = hints[rng.permutation(rows)]
    return hints


@_tensors_too
def mix(labels: ArrayLike, additional: ArrayLike, weight: ArrayLike) -> NDArray[np.float64]:
    """Equation 1: ``weight * one_hot(labels) + (1 - weight) * additional``.

    ``weight`` is the paper's lambda, a number or one a row. As in the paper it may leave [0, 1], so long as
    every row remains a distribution.

    Returns:
        The soft labels, of shape (rows, classes).

    >>> from properlabels.softlabels import mix
    >>> mix([0], [[0.0, 0.5, 0.5]], 0.5).tolist()
    [[0.5, 0.25, 0.25]]
    """
    side = as_distributions(additional, "additional")
    rows, classes = side.shape
    lam = as_numbers(weight, "weight")
    if lam.shape not in {(), (rows,), (rows, 1)}:
        raise InputError(f"weight must be a number or one for each of {rows} rows; got shape {lam.shape}.")
    lam = np.broadcast_to(lam.reshape(-1, 1), (rows, 1))
    soft = lam * one_hot(_labels(labels, classes, rows), classes) + (1 - lam) * side
    if (outside := np.flatnonzero((soft < -_ROUNDING).any(axis=1))).size:
        row = outside[0]
        raise InputError(
            f"weight {lam[row, 0]:g} gives row {row} a negative probability. Any weight in [0, 1] is safe."
        )
    return soft.clip(min=0)


@_tensors_too
def sample(probs: ArrayLike, rng: np.random.Generator) -> NDArray[np.int64]:
    """Draw one hard label from each row.

    Returns:
        Class numbers, of shape (rows,).
    """
    cumulative = as_distributions(probs, "probs").cumsum(axis=1)
    draws = rng.random((len(cumulative), 1)) * cumulative[:, -1:]
    return (cumulative <= draws).sum(axis=1)


def _rows_of_each_class(labels: ArrayLike, hints: NDArray[np.float64]) -> list[NDArray[np.intp]]:
    numbers = _labels(labels, hints.shape[1], len(hints))
    return [np.flatnonzero(numbers == label) for label in np.unique(numbers)]


def as_numbers(values: Any, name: str) -> NDArray[np.float64]:
    """A float64 copy of any array-like, which must be finite. ``name`` is for the error message."""
    if hasattr(values, "detach"):  # a tensor, perhaps with a gradient or on a GPU
        values = values.detach().cpu().double().numpy()
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds a missing or infinite value.")
    return array


def as_distributions(values: ArrayLike, name: str) -> NDArray[np.float64]:
    """A float64 copy of rows that must each sum to about 1, scaled to sum to exactly 1."""
    array = as_numbers(values, name)
    if array.ndim != 2:
        raise InputError(f"{name} must have shape (rows, classes); got {array.shape}.")
    totals = array.sum(axis=1, keepdims=True)
    if (bad := np.flatnonzero((array < 0).any(axis=1) | (abs(totals[:, 0] - 1) > _SUM_TOLERANCE))).size:
        raise InputError(
            f"Row {bad[0]} of {name} is not a distribution: it sums to {totals[bad[0], 0]:g} and its least "
            f"entry is {array[bad[0]].min(initial=np.inf):g}. {_remedy(array)}"
        )
    return array / totals


def _remedy(array: NDArray[np.float64]) -> str:
    """What to do with rows that are no distributions, by what they seem to be."""
    if (array < 0).any():
        return "Apply a softmax to logits first."
    if not array.any(axis=1).all():
        return "A row of zeros has no label: leave it out."
    if np.isin(array, (0, 1)).all():
        return (
            "These look like multi-label rows. If an example has one class, which may be any of those "
            "marked, divide each row by its sum. If it has them all, train one classifier a label."
        )
    return "If these are counts of votes or percentages, divide each row by its sum."


def _labels(values: ArrayLike, classes: int, rows: int | None = None) -> NDArray[np.int64]:
    array = as_numbers(values, "labels")
    if array.ndim != 1 or rows not in {None, len(array)}:
        expected = "rows" if rows is None else rows
        raise InputError(f"labels must have shape ({expected},), one class a row; got {array.shape}.")
    if (bad := np.flatnonzero((array != array.round()) | (array < 0) | (array >= classes))).size:
        raise InputError(f"Row {bad[0]} has label {array[bad[0]]:g}; classes run from 0 to {classes - 1}.")
    return array.astype(np.int64)
