"""The CPU trainer for one hidden layer.

With 32 rows, a step of ordinary training is spent moving weights, gradients and Adam's moments through
memory, once for each operation. Here the hidden units are cut into tiles that fit the cache. A tile is
updated in one visit: its gradient is formed, Adam is applied, and while its new weights are still at hand it
does its share of the *next* batch's forward pass. The whole gradient never exists.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from properlabels.training.mlp import _kernels as kernels
from properlabels.training.mlp import adam, tiles
from properlabels.training.mlp._compiling import aligned, padded
from properlabels.training.mlp.network import Floats, Network, Recipe, Task
from properlabels.training.mlp.simd import LANES
from properlabels.training.mlp.tiles import ROWS

_REGROUP_COLUMNS, _REGROUP_STEPS = 256, 150  # with fewer inputs, regrouping costs more than it saves
_BAND_VALUES, _LEAST_BAND = 32 * 640, 128  # a band's batch should take a small part of the second cache


class Trainer:
    """A network in tiles, between two epochs. Use it inside ``devices.one_thread()``."""

    def __init__(self, task: Task, recipe: Recipe) -> None:
        self._features = np.ascontiguousarray(task.features)
        dtype = self._features.dtype
        self._targets = np.ascontiguousarray(task.targets, dtype)
        self._batch = min(recipe.batch_size, len(self._features))
        self._steps = -(-len(self._features) // self._batch)
        schedule = adam.schedule(recipe.epochs * self._steps, recipe.learning_rate, recipe.weight_decay)
        self._schedule = schedule.astype(dtype).reshape(recipe.epochs, self._steps, -1)

        hidden, (weight, bias) = task.initial_network(recipe)
        height, self._size = padded(self._batch, ROWS), weight.shape[1]
        self._bands = _cut_into_bands(*hidden, self._batch, height)
        state, offsets = tiles.tiled(weight), tiles.tiled(bias[None])
        kept = len(state) if len(self._bands) > 1 else 1
        self._units = kernels.Units(*(aligned((n, height, LANES), dtype) for n in (len(state), kept, kept)))
        self._output = kernels.Output(
            state,
            offsets,
            classes=len(bias),
            logits=aligned((len(offsets), height, LANES), dtype),
            error=aligned((height, state.shape[2]), dtype),
            packed=aligned((state.shape[2] // ROWS, height, ROWS), dtype),
            turned=aligned((len(offsets), LANES, LANES), dtype),
            scratch=aligned((height, LANES), dtype),
            live=np.empty(height, np.int64),
        )
        self._places = np.arange(len(state) * LANES)  # which hidden unit stands where

    def train_epoch(self, epoch: int, order: NDArray[np.int64]) -> float:
        """Take the steps of this epoch, counted from 0, and return the summed loss of its batches."""
        constants, loss = self._schedule[epoch], 0.0
        batches = np.split(order, range(self._batch, len(order), self._batch))
        self._advance(batches[0], constants[0], learn=False)
        # The last step is followed by the first batch again, which leaves a full batch to regroup by.
        for step, (rows, following) in enumerate(pairwise([*batches, batches[0]])):
            loss += kernels.score(self._output, self._targets, rows, constants[step])
            self._advance(following, constants[step], learn=True)
        if self._features.shape[1] >= _REGROUP_COLUMNS and epoch % -(-_REGROUP_STEPS // self._steps) == 0:
            self._regroup()
        return loss

    def network(self) -> Network:
        """A copy of the present weights, as plain arrays."""
        places, classes = np.argsort(self._places)[: self._size], self._output.classes
        last = self._bands[-1]
        hidden = np.empty((self._size, last.start + last.inputs), last.state.dtype)
        for band in self._bands:
            part = tiles.untiled(band.state)[: band.inputs]
            hidden[:, band.start : band.start + band.inputs] = part.T[places]
        weight = tiles.untiled(self._output.state)[:classes].take(places, axis=1)
        bias = tiles.untiled(self._output.offsets)[0, :classes].copy()
        return [(hidden, tiles.untiled(last.state)[last.inputs, places]), (weight, bias)]

    def _advance(self, rows: NDArray[np.int64], constants: Floats, *, learn: bool) -> None:
        """With ``learn``, update the weights by the last batch's gradient. Then pass ``rows`` forward."""
        for band in self._bands:
            kernels.take_rows(band, self._features, rows)
            kernels.sweep(band, self._units, self._output, constants, learn, band is self._bands[-1])

    def _regroup(self) -> None:
        """Put units that fire on the same rows in one tile, so that ``descend`` finds rows to skip."""
        alike = np.lexsort(np.packbits(np.hstack(list(self._units.hidden[:, :64])) > 0, axis=0)[::-1])
        for state in (*(band.state for band in self._bands), self._output.state):
            kernels.reorder(state, alike)
        self._places = self._places[alike]


def _cut_into_bands(weight: Floats, bias: Floats, batch: int, height: int) -> list[kernels.Band]:
    """The hidden layer in bands of inputs. Its biases are the weights of a last input that is always 1."""
    inputs = weight.shape[1]
    count = -(-inputs // max(_BAND_VALUES // height, _LEAST_BAND))
    width = padded(-(-inputs // count), LANES)
    bands = []
    for start in range(0, inputs, width):
        part = weight[:, start : start + width].T
        last = start + width >= inputs
        state = tiles.tiled(np.vstack([part, bias]) if last else part)
        new, old = (aligned((state.shape[2] // ROWS, height, ROWS), weight.dtype) for _ in range(2))
        if last:
            new[len(part) // ROWS, :batch, len(part) % ROWS] = 1
        bands.append(kernels.Band(state, start, len(part), new, old))
    return bands
