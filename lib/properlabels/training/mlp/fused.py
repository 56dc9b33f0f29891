"""The CPU trainer for networks in which many units are on.

With 32 rows, a step of ordinary training is spent moving weights, gradients and Adam's moments through
memory, once for each operation. Here the hidden units are cut into tiles that fit the cache. A tile is
updated in one visit: its gradient is formed, Adam is applied, and while its new weights are still at hand it
does its share of the *next* batch's forward pass. The whole gradient never exists. With several hidden
layers, the backward pass reads the weights once more before that.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from properlabels.training.mlp import _kernels as kernels
from properlabels.training.mlp import adam, tiles
from properlabels.training.mlp.compiling import aligned, padded
from properlabels.training.mlp.network import Floats, Network, Recipe, Task
from properlabels.training.mlp.simd import LANES
from properlabels.training.mlp.tiles import GROUP, ROWS

_REGROUP_COLUMNS, _REGROUP_STEPS = 256, 150  # with fewer inputs, regrouping costs more than it saves
_BAND_VALUES, _LEAST_BAND = 32 * 640, 128  # a band's batch should take a small part of the second cache


class _Layer:
    """A hidden layer. Its biases are the weights of an input that is always 1."""

    def __init__(self, weight: Floats, bias: Floats, batch: int, height: int, *, alone: bool) -> None:
        (self.size, inputs), dtype = weight.shape, weight.dtype
        count = -(-inputs // max(_BAND_VALUES // height, _LEAST_BAND))
        width = padded(-(-inputs // count), LANES)
        self.bands = []
        for start in range(0, inputs, width):
            part = weight[:, start : start + width].T
            last = start + width >= inputs
            state = tiles.tiled(np.vstack([part, bias]) if last else part)
            new, old = (aligned((state.shape[2] // ROWS, height, ROWS), dtype) for _ in range(2))
            if last:
                new[len(part) // ROWS, :batch, len(part) % ROWS] = 1
            self.bands.append(kernels.Band(state, start, len(part), new, old))
        every = padded(self.size, LANES) // LANES
        sums = every if len(self.bands) > 1 else 1
        back = sums if alone else every
        self.units = kernels.Units(*(aligned((n, height, LANES), dtype) for n in (every, sums, back)))

    def weights(self, places: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """A copy of the weights and biases of the units at ``places``."""
        last = self.bands[-1]
        weight = np.empty((len(places), last.start + last.inputs), last.state.dtype)
        for band in self.bands:
            part = tiles.untiled(band.state)[: band.inputs]
            weight[:, band.start : band.start + band.inputs] = part.T[places]
        return weight, tiles.untiled(last.state)[last.inputs, places]


class Trainer:
    """A network in tiles, between two epochs. Use it inside ``devices.fixed_threads()``."""

    def __init__(self, task: Task, recipe: Recipe) -> None:
        self._features = np.ascontiguousarray(task.features)
        self._targets = np.ascontiguousarray(task.targets, task.features.dtype)
        self._batch = batch = min(recipe.batch_size, len(task.features))
        steps = -(-len(task.features) // batch)
        schedule = adam.of_recipe(recipe, steps)
        self._schedule = schedule.astype(task.features.dtype).reshape(recipe.epochs, steps, -1)
        network = task.initial_network(recipe)
        weight, bias = network.pop()
        alone, dtype = len(network) == 1, weight.dtype
        height = padded(batch, ROWS if alone else LANES)
        self._layers: list[_Layer] = []
        while network:  # frees each layer's plain copy before the next is tiled
            self._layers.append(_Layer(*network.pop(0), batch, height, alone=alone))
        state, offsets = tiles.tiled(weight), tiles.tiled(bias[None])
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
        self._places = np.arange(len(state) * LANES)  # which unit of the top layer stands where
        self._turned = aligned((LANES, LANES), dtype)
        widths = {band.state.shape[2] for layer in self._layers[1:] for band in layer.bands}
        self._rooms = {width: aligned((height // LANES, width, LANES), dtype) for width in widths}

    def train_epoch(self, epoch: int, order: NDArray[np.int64]) -> float:
        """Take the steps of this epoch, counted from 0, and return the summed loss of its batches."""
        constants, loss = self._schedule[epoch], 0.0
        batches = np.split(order, range(self._batch, len(order), self._batch))
        self._advance(batches[0], constants[0], learn=False)
        # The last step is followed by the first batch again, which leaves a full batch to regroup by.
        for step, (rows, following) in enumerate(pairwise([*batches, batches[0]])):
            loss += kernels.score(self._output, self._targets, rows, constants[step])
            self._backward()
            self._advance(following, constants[step], learn=True)
        regroups = len(self._layers) == 1 and self._features.shape[1] >= _REGROUP_COLUMNS
        if regroups and epoch % -(-_REGROUP_STEPS // len(batches)) == 0:
            self._regroup()
        return loss

    def _backward(self) -> None:
        """Find the gradient at every unit, for the batch that was scored last."""
        if len(self._layers) > 1:
            kernels.back_from_output(self._output, self._layers[-1].units)
        for layer, below in pairwise(reversed(self._layers)):
            for band in layer.bands:
                kernels.back_through(
                    band, layer.units, below.units, self._rooms[band.state.shape[2]], self._turned
                )

    def _advance(self, rows: NDArray[np.int64], constants: Floats, *, learn: bool) -> None:
        """With ``learn``, update the weights by that gradient. Then pass ``rows`` forward."""
        below = None
        for layer in self._layers:
            top = layer is self._layers[-1]
            for band in layer.bands:
                if below is None:
                    kernels.take_rows(band, self._features, rows)
                else:
                    kernels.take_panels(band, below.units.hidden)
                kernels.sweep(band, layer.units, self._output, constants, learn, band is layer.bands[-1], top)
            below = layer

    def _regroup(self) -> None:
        """Put top units that fire on the same rows in one tile, so that ``descend`` finds rows to skip."""
        top = self._layers[-1]
        fires = np.hstack(list(top.units.hidden[:, :64]))[:, : padded(top.size, GROUP)] > 0
        alike = np.arange(len(self._places))  # any further padding stays at the end
        alike[: fires.shape[1]] = np.lexsort(np.packbits(fires, axis=0)[::-1])
        for state in (*(band.state for band in top.bands), self._output.state):
            kernels.reorder(state, alike)
        self._places = self._places[alike]

    def network(self) -> Network:
        """A copy of the present weights, as plain arrays."""
        *lower, top = self._layers
        places, classes = np.argsort(self._places)[: top.size], self._output.classes
        weight = tiles.untiled(self._output.state)[:classes].take(places, axis=1)
        bias = tiles.untiled(self._output.offsets)[0, :classes].copy()
        return [
            *(layer.weights(np.arange(layer.size)) for layer in lower),
            top.weights(places),
            (weight, bias),
        ]
