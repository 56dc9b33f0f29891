"""The bias and the variance of a soft label (Theorems 4.1 and 4.3)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from properlabels import softlabels
from properlabels.errors import InputError
from properlabels.softlabels import as_distributions
from properlabels.theory.soft.divergences import Array, kl


@dataclass(frozen=True)
class Decomposition:
    """One value a row. ``bias + variance`` is the KL divergence from the truth to the soft label."""

    bias: Array
    """What no weight can remove. Infinite if the extra supervision leaves out a possible class."""
    variance: Array
    """What the best weight removes."""
    best_weight: Array
    """The weight that gives the hard label its true probability. It may be negative."""


def decompose(probs: ArrayLike, labels: ArrayLike, additional: ArrayLike, weight: ArrayLike) -> Decomposition:
    """Split the error of ``softlabels.mix(labels, additional, weight)`` against the truth ``probs``.

    >>> parts = decompose([[0.5, 0.25, 0.25]], [0], [[0.0, 1.0, 0.0]], 0.5)
    >>> parts.bias.tolist(), parts.variance.tolist(), parts.best_weight.tolist()
    ([inf], [0.0], [0.5])
    """
    truth, side = as_distributions(probs, "probs"), as_distributions(additional, "additional")
    if truth.shape != side.shape:
        raise InputError(f"probs has shape {truth.shape} and additional has {side.shape}; they must match.")
    soft = softlabels.mix(labels, side, weight)
    hard = softlabels.one_hot(labels, truth.shape[1])

    def hit_or_miss(rows: Array) -> Array:
        # Summing the other classes keeps the small probabilities that 1 - rows[y] would round away.
        return np.stack([(rows * hard).sum(axis=1), (rows * (1 - hard)).sum(axis=1)], axis=1)

    true_split, side_miss = hit_or_miss(truth), hit_or_miss(side)[:, 1]
    if (stuck := np.flatnonzero(side_miss == 0)).size:
        raise InputError(
            f"Row {stuck[0]} of additional puts all its mass on the hard label, so the weight has no effect "
            "and none is best. Give another class some mass."
        )
    scale = true_split[:, 1] / side_miss
    best = np.where(hard == 1, truth, scale[:, None] * side)
    return Decomposition(kl(truth, best), kl(true_split, hit_or_miss(soft)), 1 - scale)
