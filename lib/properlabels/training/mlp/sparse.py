"""The CPU trainer for several hidden layers, which skips the units that are off.

In a deep ReLU network most inputs of a layer are zero: nine tenths, in the printed image network. So each
*input* unit has a row of weights, and a product reads that row only for the examples in which the unit is on.
A unit that is off for a whole batch has only weight decay for a gradient. Its row is left alone, and the Adam
steps that it missed are taken when it is next needed. The weights are those of ordinary training.
"""

import numpy as np
from numpy.typing import NDArray

from properlabels.training.mlp import _sparse_kernels as kernels
from properlabels.training.mlp import adam
from properlabels.training.mlp._compiling import aligned
from properlabels.training.mlp._learning import cross_entropy
from properlabels.training.mlp._sparse_kernels import BLOCK, Layer
from properlabels.training.mlp.network import Floats, Network, Recipe, Task


class Trainer:
    """A network in blocks of rows, between two epochs. Use it inside ``devices.one_thread()``."""

    def __init__(self, task: Task, recipe: Recipe) -> None:
        dtype = task.features.dtype
        self._features, self._targets = task.features, np.ascontiguousarray(task.targets, dtype)
        self._batch = min(recipe.batch_size, len(task.features))
        steps = recipe.epochs * -(-len(task.features) // self._batch)
        self._schedule = adam.schedule(steps, recipe.learning_rate, recipe.weight_decay).astype(dtype)
        self._step = 0
        self._sizes = recipe.sizes(task.features.shape[1], task.targets.shape[1])
        network = task.initial_network(recipe)
        # Popping frees each layer's plain copy before the next one is laid out.
        self._layers = [_lay_out(*network.pop(0), self._batch) for _ in self._sizes]
        self._inputs = aligned((_blocks(task.features.shape[1]), self._batch, BLOCK), dtype)

    def train_epoch(self, epoch: int, order: NDArray[np.int64]) -> float:
        """Take the steps of the next epoch, and return the summed loss of its batches."""
        return sum(
            self._train_batch(rows) for rows in np.split(order, range(self._batch, len(order), self._batch))
        )

    def network(self) -> Network:
        """A copy of the present weights, as plain arrays."""
        network = []
        for layer, (inputs, outputs) in zip(self._layers, self._sizes, strict=True):
            kernels.catch_up(layer, np.arange(inputs + 1), self._schedule, self._step)
            matrix = np.hstack(list(layer.state[:, :, 0]))[:, :outputs].T
            network.append((matrix[:, :inputs], matrix[:, inputs].copy()))
        return network

    def _train_batch(self, rows: NDArray[np.int64]) -> float:
        _to_blocks(self._features[rows], self._inputs)
        below = self._inputs
        for layer in self._layers:
            live = kernels.list_inputs(layer, below, len(rows), below is not self._inputs)
            kernels.catch_up(layer, layer.units[:live], self._schedule, self._step)
            kernels.forward(layer)
            below = layer.sums
        error = np.hstack(list(below))
        loss: float = cross_entropy(error, self._targets, rows)
        _to_blocks(error, below)
        for depth in reversed(range(len(self._layers))):
            kernels.backward(self._layers[depth], self._schedule[self._step], depth > 0)
            if depth:
                kernels.pass_down(self._layers[depth], self._layers[depth - 1].sums)
        self._step += 1
        return loss


def _blocks(columns: int) -> int:
    return -(-columns // BLOCK)


def _to_blocks(matrix: Floats, out: Floats) -> None:
    """Copy (row, column) into the start of (block, row, column of the block)."""
    for index, block in enumerate(out):
        part = matrix[:, index * BLOCK : (index + 1) * BLOCK]
        block[: len(part), : part.shape[1]] = part


def _lay_out(weight: Floats, bias: Floats, batch: int) -> Layer:
    """The biases become the row of a last input that is always 1. Padding has no gradient, and stays zero."""
    (outputs, inputs), dtype = weight.shape, weight.dtype
    state = aligned((_blocks(outputs), inputs + 1, 3, BLOCK), dtype)
    _to_blocks(weight.T, state[:, :inputs, 0])
    _to_blocks(bias[None], state[:, inputs:, 0])
    room = (inputs + 1) * batch
    return Layer(
        state,
        steps=np.zeros(inputs + 1, np.int64),
        sums=aligned((len(state), batch, BLOCK), dtype),
        live=np.zeros(1, np.int64),
        units=np.zeros(inputs + 1 + kernels.AHEAD, np.int64),
        starts=np.zeros(inputs + 2, np.int64),
        places=np.zeros(room, np.int32),
        values=np.zeros(room, dtype),
        gradients=np.zeros(room, dtype),
    )
