"""The compiled passes of the sparse trainer over one layer. ``sparse`` puts them in order.

A layer's outputs are cut into blocks, so that a block of the batch's outputs stays in the cache while the
weights stream past. Every pass asks for a later row of weights while it works on this one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from properlabels.training.mlp._learning import update
from properlabels.training.mlp.compiling import compiled, inlined
from properlabels.training.mlp.network import Floats
from properlabels.training.mlp.simd import (
    LANES,
    add_scaled,
    fma,
    load,
    load_rows,
    prefetch_soon,
    spread,
    store,
    total,
    zero_rows,
    zeros,
)

STRIP = 128
"""A block's width is a multiple of this."""
_VECTORS = 4
"""The vectors that a product keeps in registers. No sum's order depends on it, so neither does any result."""
_DOTS = 32 // LANES
"""The vectors over which a dot product is summed. With fewer lanes, each product would wait for the last."""
_AHEAD = 2
"""How many rows ahead a pass asks for weights. The work on one row is too short for memory to answer."""


class Inputs(NamedTuple):
    """The inputs of a batch that are not zero, listed by input unit. The arrays have room to spare."""

    live: NDArray[np.int64]
    """One number: how many units are on for some example. The last of them is the biases' constant 1."""
    units: NDArray[np.int64]
    starts: NDArray[np.int64]
    """The entries of ``units[i]`` in the next three arrays run from ``starts[i]`` to ``starts[i + 1]``."""
    examples: NDArray[np.int32]
    values: Floats
    gradients: Floats
    """The gradient of the loss at each entry, once ``backward`` has run."""


class Layer(NamedTuple):
    """A linear layer, with what it keeps of the present batch."""

    state: Floats
    """(block, input unit, [weights, first moment, second moment], output of the block)."""
    steps: NDArray[np.int64]
    """How many Adam steps each input unit's row has taken."""
    inputs: Inputs
    outputs: Floats
    """(block, example, output of the block), before the ReLU. Their gradients then take their place."""


@compiled
def list_inputs(layer: Layer, below: Floats, batch: int, rectify: bool) -> None:
    """Fill ``layer.inputs`` from the first ``batch`` examples of ``below``, after a ReLU if ``rectify``."""
    count, units, starts, examples, values, _ = layer.inputs
    bias, live, entries = len(layer.steps) - 1, 0, 0
    for unit in range(bias + 1):
        block, column = divmod(np.uintp(unit), np.uintp(below.shape[2]))
        for example in range(batch):
            value = below[block, example, column] if unit < bias else 1
            examples[np.uintp(entries)], values[np.uintp(entries)] = example, value
            entries += (not value <= 0) if rectify else value != 0  # NaN is kept
        if entries > starts[live]:
            units[live], starts[live + 1] = unit, entries
            live += 1
    count[0] = live


@compiled
def forward(layer: Layer, schedule: Floats, step: int) -> None:
    """Compute ``layer.outputs``, after bringing the rows that this needs up to ``step``."""
    count, units, starts, examples, values, _ = layer.inputs
    width, live = layer.outputs.shape[2], count[0]
    layer.outputs[:] = 0
    for block in range(len(layer.state)):
        state, outputs = layer.state[block], layer.outputs[block]
        for index in range(live):
            unit, following = units[index], units[min(index + _AHEAD, live - 1)]
            row, coming = unit * state[0].size, following * state[0].size
            late, coming_late = layer.steps[unit] < step, layer.steps[following] < step
            for strip in range(0, width, _VECTORS * LANES):
                for vector in range(_VECTORS):
                    prefetch_soon(state, coming + strip + vector * LANES)
                if coming_late:
                    for vector in range(2 * _VECTORS):
                        prefetch_soon(state, coming + width + 2 * strip + vector * LANES)
                if late:
                    _decay(state, row + strip, width, schedule[layer.steps[unit] : step])
                weights = load_rows(state, row + strip, zero_rows(state, _VECTORS))
                for entry in range(starts[index], starts[index + 1]):
                    at = examples[np.uintp(entry)] * width + strip
                    sums = add_scaled(spread(values, entry), weights, load_rows(outputs, at, weights))
                    for vector in range(_VECTORS):
                        store(outputs, at + vector * LANES, sums[vector])
    layer.steps[units[:live]] = step


@compiled
def backward(layer: Layer, constants: Floats, propagate: bool) -> None:
    """Take an Adam step on the rows in use. With ``propagate``, also find the gradients at the inputs."""
    count, units, starts, examples, values, gradients = layer.inputs
    width, live = layer.outputs.shape[2], count[0]
    dots = np.zeros((layer.outputs.shape[1], _DOTS, LANES), values.dtype)
    gradients[: starts[live]] = 0
    for block in range(len(layer.state)):
        state, errors = layer.state[block], layer.outputs[block]
        for index in range(live):
            row, coming = units[index] * state[0].size, units[min(index + _AHEAD, live - 1)] * state[0].size
            first, last = starts[index], starts[index + 1]
            for strip in range(0, width, _VECTORS * LANES):
                gradient = zero_rows(state, _VECTORS)
                weights = load_rows(state, row + strip, gradient)
                for entry in range(first, last):
                    error = load_rows(errors, examples[np.uintp(entry)] * width + strip, gradient)
                    gradient = add_scaled(spread(values, entry), error, gradient)
                    for part in range(_DOTS if propagate else 0):
                        at = ((entry - first) * _DOTS + part) * LANES
                        dot = load(dots, at)
                        for vector in range(part, _VECTORS, _DOTS):
                            dot = fma(error[vector], weights[vector], dot)
                        store(dots, at, dot)
                for vector in range(_VECTORS):
                    at = strip + vector * LANES
                    for part in range(3):
                        prefetch_soon(state, coming + 3 * at + part * LANES)
                    update(state, row + at, width, gradient[vector], constants)
            for entry in range(first, last if propagate else first):
                dot = zeros(dots)
                for part in range(_DOTS):
                    at = ((entry - first) * _DOTS + part) * LANES
                    dot = dot + load(dots, at)
                    store(dots, at, zeros(dots))
                gradients[entry] += total(dot)
    layer.steps[units[:live]] += 1


@compiled
def pass_down(layer: Layer, below: Floats) -> None:
    """Overwrite the outputs of the layer below with their gradients, which are 0 where a unit is off."""
    count, units, starts, examples, _, gradients = layer.inputs
    below[:] = 0
    for index in range(count[0] - 1):
        block, column = divmod(units[index], below.shape[2])
        for entry in range(starts[index], starts[index + 1]):
            below[block, examples[entry], column] = gradients[entry]


@compiled
def catch_up(layer: Layer, schedule: Floats, step: int) -> None:
    """Bring every row up to ``step``."""
    width = layer.outputs.shape[2]
    for state in layer.state:
        for unit in range(len(state)):
            for strip in range(0, width, _VECTORS * LANES):
                _decay(state[unit], strip, width, schedule[layer.steps[unit] : step])
    layer.steps[:] = step


@inlined
def _decay(state: Floats, at: int, gap: int, missed: Floats) -> None:
    """Take the Adam steps that a strip of weights missed. In those, weight decay was its whole gradient."""
    for step in range(len(missed)):
        for vector in range(_VECTORS):
            update(state, at + vector * LANES, gap, zeros(state), missed[step])
