"""The loss and the Adam update, as both compiled CPU trainers compute them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from properlabels.training.mlp.adam import DECAY, FLOOR, MEAN_STEP, RATE, SQUARE_STEP
from properlabels.training.mlp.compiling import compiled, inlined
from properlabels.training.mlp.network import Floats
from properlabels.training.mlp.simd import fma, load, spread, sqrt, store


@compiled
def cross_entropy(values: Floats, targets: Floats, rows: NDArray[np.int64]) -> float:
    """The summed cross-entropy of a batch, whose logits are in the top left corner of ``values``.

    The logits are overwritten with the gradient of the batch's mean cross-entropy.
    """
    classes, loss = targets.shape[1], 0.0
    for row, source in enumerate(rows):
        top, total, mass = -np.inf, 0.0, 0.0
        for c in range(classes):
            top = max(top, values[row, c])
        for c in range(classes):
            loss -= targets[source, c] * (values[row, c] - top)
            values[row, c] = np.exp(values[row, c] - top)
            total, mass = total + values[row, c], mass + targets[source, c]
        loss += mass * np.log(total)
        for c in range(classes):
            values[row, c] = (values[row, c] * (mass / total) - targets[source, c]) / len(rows)
    return loss


@inlined
def adam_step(weight: Any, mean: Any, square: Any, gradient: Any, constants: Floats) -> tuple[Any, Any, Any]:
    """A vector of weights and Adam's two moments of it, one step later. Weight decay is added here."""
    gradient = fma(spread(constants, DECAY), weight, gradient)
    mean = fma(spread(constants, MEAN_STEP), gradient - mean, mean)
    square = fma(spread(constants, SQUARE_STEP), gradient * gradient - square, square)
    direction = mean / (sqrt(square) + spread(constants, FLOOR))
    return fma(spread(constants, RATE), direction, weight), mean, square


@inlined
def update(state: Floats, at: int, gap: int, gradient: Any, constants: Floats) -> None:
    """Take Adam's step on the weights at ``at``, whose moments lie ``gap`` and twice that further on."""
    weight, mean, square = adam_step(
        load(state, at), load(state, at + gap), load(state, at + 2 * gap), gradient, constants
    )
    store(state, at, weight)
    store(state, at + gap, mean)
    store(state, at + 2 * gap, square)
