"""The CPU trainer for several wide hidden layers, which skips the units that are off.

In a deep ReLU network most inputs of a layer are zero: nine tenths, at the printed rate. So each
*input* unit has a row of weights, and a product reads that row only for the examples in which the unit is on.
A unit that is off for a whole batch has only weight decay for a gradient. Its row is left alone, and the Adam
steps that it missed are taken when it is next needed. The weights are those of ordinary training.
"""

import numpy as np
from numpy.typing import NDArray

from properlabels.training.mlp import _sparse_kernels as kernels
from properlabels.training.mlp import adam
from properlabels.training.mlp._learning import cross_entropy
from properlabels.training.mlp._sparse_kernels import STRIP, Inputs, Layer
from properlabels.training.mlp.compiling import aligned, padded
from properlabels.training.mlp.network import Floats, Network, Recipe, Task

# Memory delivers long rows fastest. Where most inputs are on, each row is used by most of the batch, and it
# matters more that the batch's outputs fit the first cache.
_BLOCK, _DENSE_BLOCK = 512, 256
_PREDICTED_TOGETHER = 64


class Trainer:
    """A network in blocks of rows, between two epochs. Use it inside ``devices.fixed_threads()``."""

    def __init__(self, task: Task, recipe: Recipe) -> None:
        dtype = task.features.dtype
        self._features, self._targets = task.features, np.ascontiguousarray(task.targets, dtype)
        self._batch = min(recipe.batch_size, len(task.features))
        self._schedule = adam.of_recipe(recipe, -(-len(task.features) // self._batch)).astype(dtype)
        self._step = 0
        self._sizes = recipe.sizes(task.features.shape[1], task.targets.shape[1])
        self._layers = _lay_out(task.initial_network(recipe), task.features, self._batch, parts=3)

    def train_epoch(self, epoch: int, order: NDArray[np.int64]) -> float:
        """Take the steps of the next epoch, and return the summed loss of its batches."""
        batches = np.split(order, range(self._batch, len(order), self._batch))
        return sum(self._train_batch(rows) for rows in batches)

    def network(self) -> Network:
        """A copy of the present weights, as plain arrays."""
        network = []
        for layer, (inputs, outputs) in zip(self._layers, self._sizes, strict=True):
            kernels.catch_up(layer, self._schedule, self._step)
            matrix = np.hstack(list(layer.state[:, :, 0]))[:, :outputs].T
            network.append((matrix[:, :inputs], matrix[:, inputs].copy()))
        return network

    def _train_batch(self, rows: NDArray[np.int64]) -> float:
        error = _forward(self._layers, self._features[rows], self._schedule, self._step)
        loss: float = cross_entropy(error, self._targets, rows)
        _to_blocks(error, self._layers[-1].outputs)
        for depth in reversed(range(len(self._layers))):
            kernels.backward(self._layers[depth], self._schedule[self._step], depth > 0)
            if depth:
                kernels.pass_down(self._layers[depth], self._layers[depth - 1].outputs)
        self._step += 1
        return loss


def logits(network: Network, features: Floats) -> Floats:
    """The network's outputs before the softmax, one row an example."""
    layers = _lay_out(network, features, _PREDICTED_TOGETHER, parts=1)
    no_steps = adam.schedule(0, 0, 0).astype(features.dtype)
    batches = np.split(features, range(_PREDICTED_TOGETHER, len(features), _PREDICTED_TOGETHER))
    classes = len(network[-1][1])
    return np.vstack([_forward(layers, batch, no_steps, 0)[: len(batch), :classes] for batch in batches])


def _forward(layers: list[Layer], features: Floats, schedule: Floats, step: int) -> Floats:
    """Pass a batch forward. The result is padded with further rows and columns."""
    below = np.ascontiguousarray(features)[None]
    for depth, layer in enumerate(layers):
        kernels.list_inputs(layer, below, len(features), depth > 0)
        kernels.forward(layer, schedule, step)
        below = layer.outputs
    return np.hstack(list(below))


def _to_blocks(matrix: Floats, out: Floats) -> None:
    """Copy (row, column) into the start of (block, row, column of the block)."""
    width = out.shape[2]
    for index, block in enumerate(out):
        part = matrix[:, index * width : (index + 1) * width]
        block[:, : part.shape[1]] = part


def _lay_out(network: Network, features: Floats, batch: int, parts: int) -> list[Layer]:
    """The network in the kernels' order. ``parts`` is 3 with room for Adam's moments, and 1 without."""
    first = _DENSE_BLOCK if np.count_nonzero(features) > 0.75 * features.size else _BLOCK
    return [_layer(*each, batch, parts, _BLOCK if depth else first) for depth, each in enumerate(network)]


def _layer(weight: Floats, bias: Floats, batch: int, parts: int, widest: int) -> Layer:
    """The biases become the row of a last input that is always 1. Padding has no gradient, and stays zero."""
    (outputs, inputs), dtype = weight.shape, weight.dtype
    blocks = -(-outputs // widest)
    width, room = padded(-(-outputs // blocks), STRIP), (inputs + 1) * batch
    state = aligned((blocks, inputs + 1, parts, width), dtype)
    _to_blocks(weight.T, state[:, :inputs, 0])
    _to_blocks(bias[None], state[:, inputs:, 0])
    listed = Inputs(
        live=np.zeros(1, np.int64),
        units=np.zeros(inputs + 1, np.int64),
        starts=np.zeros(inputs + 2, np.int64),
        examples=np.zeros(room, np.int32),
        values=np.zeros(room, dtype),
        gradients=np.zeros(room, dtype),
    )
    return Layer(state, np.zeros(inputs + 1, np.int64), listed, aligned((blocks, batch, width), dtype))
