"""The compiled passes of the sparse trainer over one layer. ``sparse`` puts them in order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from properlabels.training.mlp._compiling import compiled, inlined
from properlabels.training.mlp._learning import update
from properlabels.training.mlp.network import Floats
from properlabels.training.mlp.simd import (
    LANES,
    WIDE_REGISTERS,
    add_scaled,
    fma,
    load_rows,
    prefetch,
    spread,
    store,
    total,
    zero_rows,
    zeros,
)

BLOCK = 128
AHEAD = 4
_VECTORS = 8 if WIDE_REGISTERS else 4
_STRIP = _VECTORS * LANES


class Layer(NamedTuple):
    state: Floats
    steps: NDArray[np.int64]
    sums: Floats
    live: NDArray[np.int64]
    units: NDArray[np.int64]
    starts: NDArray[np.int64]
    places: NDArray[np.int32]
    values: Floats
    gradients: Floats


@compiled
def list_inputs(layer: Layer, below: Floats, examples: int, rectify: bool) -> int:
    inputs, live, count = len(layer.steps) - 1, 0, 0
    places, values = layer.places, layer.values
    for unit in range(inputs + 1):
        for example in range(examples):
            value = below[np.uintp(unit // BLOCK), example, np.uintp(unit % BLOCK)] if unit < inputs else 1
            places[np.uintp(count)], values[np.uintp(count)] = example * BLOCK, value
            count += (not value <= 0) if rectify else value != 0
        if count > layer.starts[live]:
            layer.units[live] = unit
            live += 1
            layer.starts[live] = count
    layer.live[0] = live
    return live


@compiled
def catch_up(layer: Layer, units: NDArray[np.int64], schedule: Floats, step: int) -> None:
    state = layer.state
    late = units[layer.steps[units] < step]
    for block in state:
        for index, unit in enumerate(late):
            coming = late[min(index + 2, len(late) - 1)] * 3 * BLOCK
            for at in range(0, 3 * BLOCK, LANES):
                prefetch(block, coming + at)
            _decay(block[unit], schedule, layer.steps[unit], step)
    layer.steps[late] = step


@inlined
def _decay(row: Floats, schedule: Floats, first: int, last: int) -> None:
    for step in range(first, last):
        constants = schedule[np.uintp(step)]
        for at in range(0, BLOCK, LANES):
            update(row, at, BLOCK, zeros(row), constants)


@compiled
def forward(layer: Layer) -> None:
    units, starts, places, values = layer.units, layer.starts, layer.places, layer.values
    layer.sums[:] = 0
    for block in range(len(layer.state)):
        state, sums = layer.state[block], layer.sums[block]
        for index in range(layer.live[0]):
            row, coming = units[index] * 3 * BLOCK, units[index + AHEAD] * 3 * BLOCK
            for strip in range(0, BLOCK, _STRIP):
                for at in range(0, _STRIP, LANES):
                    prefetch(state, coming + strip + at)
                weights = load_rows(state, row + strip, zero_rows(state, _VECTORS))
                for entry in range(starts[index], starts[index + 1]):
                    at = places[np.uintp(entry)] + strip
                    added = add_scaled(spread(values, entry), weights, load_rows(sums, at, weights))
                    for vector in range(_VECTORS):
                        store(sums, at + vector * LANES, added[vector])


@compiled
def backward(layer: Layer, constants: Floats, propagate: bool) -> None:
    units, starts, places, values = layer.units, layer.starts, layer.places, layer.values
    live, gradients = layer.live[0], layer.gradients
    gradients[: starts[live]] = 0
    for block in range(len(layer.state)):
        state, errors = layer.state[block], layer.sums[block]
        for index in range(live):
            row, coming = units[index] * 3 * BLOCK, units[index + AHEAD] * 3 * BLOCK
            for strip in range(0, BLOCK, _STRIP):
                gradient = zero_rows(state, _VECTORS)
                weights = load_rows(state, row + strip, gradient)
                for entry in range(starts[index], starts[index + 1]):
                    error = load_rows(errors, places[np.uintp(entry)] + strip, gradient)
                    gradient = add_scaled(spread(values, entry), error, gradient)
                    if propagate:
                        even, odd = error[0] * weights[0], error[1] * weights[1]
                        for vector in range(2, _VECTORS, 2):
                            even = fma(error[vector], weights[vector], even)
                            odd = fma(error[vector + 1], weights[vector + 1], odd)
                        gradients[np.uintp(entry)] += total(even + odd)
                for vector in range(_VECTORS):
                    at = strip + vector * LANES
                    for part in range(3):
                        prefetch(state, coming + 3 * at + part * LANES)
                    update(state, row + at, BLOCK, gradient[vector], constants)
    layer.steps[units[:live]] += 1


@compiled
def pass_down(layer: Layer, below: Floats) -> None:
    below[:] = 0
    for index in range(layer.live[0] - 1):
        block, column = divmod(layer.units[index], BLOCK)
        for entry in range(layer.starts[index], layer.starts[index + 1]):
            below[block, layer.places[entry] // BLOCK, column] = layer.gradients[entry]
