"""``dense.Dense`` in plain numpy, for a machine without numba. It is several times slower."""

import numpy as np
from numpy.typing import DTypeLike

from properlabels.training.mlp.adam import DECAY, FLOOR, MEAN_STEP, RATE, SQUARE_STEP
from properlabels.training.mlp.network import Floats


class Dense:
    """A linear layer with its own Adam. See ``dense.Dense`` for the methods."""

    def __init__(
        self, inputs: int, outputs: int, batch: int, rng: np.random.Generator, dtype: DTypeLike
    ) -> None:
        self._weights = (rng.uniform(-1, 1, (inputs + 1, outputs)) / np.sqrt(inputs)).astype(dtype)
        self._x = np.empty((0, inputs + 1), dtype)
        self.restart()

    def weights(self) -> Floats:
        return self._weights.copy()

    def restart(self) -> None:
        self._mean, self._square = np.zeros_like(self._weights), np.zeros_like(self._weights)

    def forward(self, x: Floats) -> Floats:
        self._x = np.column_stack([x, np.ones(len(x), x.dtype)])
        return self._x @ self._weights

    def step(self, error: Floats, constants: Floats, *, propagate: bool = True) -> Floats:
        back = error @ self._weights[:-1].T if propagate else self._x[:0, :-1]
        gradient = self._x.T @ error + constants[DECAY] * self._weights
        self._mean += constants[MEAN_STEP] * (gradient - self._mean)
        self._square += constants[SQUARE_STEP] * (gradient * gradient - self._square)
        self._weights += constants[RATE] * self._mean / (np.sqrt(self._square) + constants[FLOOR])
        return back
