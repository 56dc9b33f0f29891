"""T1OC, T2OC and their relatives, averaged over a hard label drawn from the truth."""

import numpy as np
from numpy.typing import ArrayLike

from properlabels import softlabels
from properlabels.errors import InputError
from properlabels.softlabels import as_distributions
from properlabels.theory.soft.divergences import Array


def expected_label(probs: ArrayLike, k: int, weight: ArrayLike) -> Array:
    """The mean soft label when the top ``k`` other classes are mixed in: what cross-entropy training targets.

    Its most probable class is that of ``probs`` whenever ``weight > 1 / (k + 1)``.

    >>> expected_label([[0.75, 0.25]], 1, 0.25).tolist()
    [[0.375, 0.625]]
    """
    truth = as_distributions(probs, "probs")
    mean = np.zeros_like(truth)
    for label in range(truth.shape[1]):
        labels = np.full(len(truth), label)
        mean += truth[:, [label]] * softlabels.mix(labels, softlabels.top_other(truth, labels, k), weight)
    return mean


def best_constant_weight(probs: ArrayLike) -> float:
    """The one weight with the least mean variance term, if the extra supervision omits the hard label.

    It is the chance that two labels drawn for one input agree. It need not give the best classifier.

    >>> best_constant_weight([[0.5, 0.5], [1.0, 0.0]])
    0.75
    """
    truth = as_distributions(probs, "probs")
    if not len(truth):
        raise InputError("probs has no rows.")
    return float((truth**2).sum(axis=1).mean())
