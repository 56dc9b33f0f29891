"""Divergences between distributions held along the last axis. Logarithms are natural."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels.errors import InputError
from properlabels.softlabels import as_distributions, as_numbers

Array = NDArray[np.float64]


def kl(p: ArrayLike, q: ArrayLike) -> Array:
    """``KL(p || q)``. It is infinite where ``q`` gives nothing to a class that ``p`` allows.

    >>> kl([[0.5, 0.5], [0.5, 0.5]], [[0.5, 0.5], [1, 0]]).tolist()
    [0.0, inf]
    """
    first, second = _pair(p, q)
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = np.where(first > 0, first * (np.log(first) - np.log(second)), 0)
    # The last two terms sum to 0. With them no class's share is negative, so rounding cannot cancel much.
    return np.maximum((terms - first + second).sum(axis=-1), 0)


def squared_hellinger(p: ArrayLike, q: ArrayLike) -> Array:
    """``sum((sqrt(p) - sqrt(q))**2)``, in [0, 2]. Some authors halve it; the paper's equation 19 does not."""
    first, second = _pair(p, q)
    return ((np.sqrt(first) - np.sqrt(second)) ** 2).sum(axis=-1)


def affinity(p: ArrayLike, q: ArrayLike) -> Array:
    """The Bhattacharyya coefficient ``sum(sqrt(p * q))``, in [0, 1]."""
    first, second = _pair(p, q)
    return np.sqrt(first * second).sum(axis=-1)


def total_variation(p: ArrayLike, q: ArrayLike) -> Array:
    """``sum(abs(p - q)) / 2``, in [0, 1]."""
    first, second = _pair(p, q)
    return abs(first - second).sum(axis=-1) / 2


def _pair(p: ArrayLike, q: ArrayLike) -> tuple[Array, Array]:
    first, second = _along_last_axis(p, "p"), _along_last_axis(q, "q")
    if first.shape != second.shape and not (
        first.shape[-1] == second.shape[-1] and 1 in (first.ndim, second.ndim)
    ):
        raise InputError(
            f"p has shape {first.shape} and q has shape {second.shape}. Give both the same shape, "
            "or make one a single distribution over the same classes."
        )
    return first, second


def _along_last_axis(values: ArrayLike, name: str) -> Array:
    array = as_numbers(values, name)
    if array.ndim == 0 or array.shape[-1] == 0:
        raise InputError(f"{name} must hold probabilities along its last axis; got shape {array.shape}.")
    return as_distributions(array.reshape(-1, array.shape[-1]), name).reshape(array.shape)
