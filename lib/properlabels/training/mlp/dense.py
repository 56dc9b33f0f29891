"""A linear layer with its own Adam, on the fused trainer's tiles, for hand-written backward passes."""

import numpy as np
from numpy.typing import DTypeLike

from properlabels.training.mlp import tiles
from properlabels.training.mlp.compiling import aligned, compiled, padded
from properlabels.training.mlp.network import Floats
from properlabels.training.mlp.simd import LANES, load, store
from properlabels.training.mlp.tiles import ROWS, descend, multiply, pack, pull_back


class Dense:
    """Starts as ``torch.nn.Linear`` does, and takes batches of up to ``batch`` rows."""

    def __init__(
        self, inputs: int, outputs: int, batch: int, rng: np.random.Generator, dtype: DTypeLike
    ) -> None:
        self.inputs, self.outputs = inputs, outputs
        self._state = tiles.tiled((rng.uniform(-1, 1, (inputs + 1, outputs)) / np.sqrt(inputs)).astype(dtype))
        height, width = padded(batch, LANES), self._state.shape[2]
        self._x = np.zeros((height, width), dtype)
        self._x[:, inputs] = 1  # the biases are the weights of this column
        self._error = np.zeros((height, padded(outputs, LANES)), dtype)
        self._panel = aligned((height, LANES), dtype)
        self._back = aligned((height // LANES, width, LANES), dtype)

    def weights(self) -> Floats:
        """Of shape (inputs + 1, outputs), with the biases last."""
        return tiles.untiled(self._state)[: self.inputs + 1, : self.outputs]

    def restart(self) -> None:
        """Forget Adam's moments."""
        self._state[:, 1:] = 0

    def forward(self, x: Floats) -> Floats:
        """The outputs. The layer keeps ``x`` for ``step``."""
        self._x[: len(x), : self.inputs] = x
        out = np.empty_like(self._error)
        _forward(self._state, self._x, self._panel, out)
        return out[: len(x), : self.outputs]

    def step(self, error: Floats, constants: Floats, *, propagate: bool = True) -> Floats:
        """Take an Adam step for this gradient at the outputs. If asked, return the gradient at the inputs."""
        self._error[: len(error), : self.outputs], self._error[len(error) :] = error, 0
        back = _step(self._state, self._x, self._error, constants, self._panel, self._back, propagate)
        return back[: len(error), : self.inputs]


@compiled
def _forward(state: Floats, x: Floats, panel: Floats, out: Floats) -> None:
    for tile in range(len(state)):
        multiply(x, state[tile], 0, x.shape[1], panel)
        for row in range(len(x)):
            store(out, row * out.shape[1] + tile * LANES, load(panel, row * LANES))


@compiled
def _step(
    state: Floats, x: Floats, error: Floats, constants: Floats, panel: Floats, back: Floats, propagate: bool
) -> Floats:
    height, width = x.shape
    packed, live = np.empty((width // ROWS, height, ROWS), x.dtype), np.empty(height, np.int64)
    turned = np.empty((LANES, LANES), x.dtype)
    pack(x, packed)
    back[:] = 0
    for tile in range(len(state)):
        for row in range(height):
            store(panel, row * LANES, load(error, row * error.shape[1] + tile * LANES))
        if propagate:
            pull_back(state[tile], panel, turned, back)
        descend(state[tile], packed, panel, constants, live)
    result = np.empty((height if propagate else 0, width), x.dtype)
    for row in range(len(result)):
        for column in range(width):
            result[row, column] = back[row // LANES, column, row % LANES]
    return result
