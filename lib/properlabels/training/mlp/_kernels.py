"""The compiled passes of the tiled trainer over one layer. ``fused`` puts them in order.

Activations and their gradients are kept as *panels*: an array (tile, row of the batch, lane).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from properlabels.training.mlp._learning import cross_entropy, update
from properlabels.training.mlp.compiling import compiled, inlined
from properlabels.training.mlp.network import Floats
from properlabels.training.mlp.simd import LANES, gate, load, store, zeros
from properlabels.training.mlp.tiles import GROUP, ROWS, descend, forward, multiply, pack, pull_back


class Band(NamedTuple):
    """The weights from a stretch of a layer's inputs to all of its units.

    A layer with thousands of inputs is cut into bands, so that a tile and the batch fit the cache together.
    """

    state: Floats
    """The tiles."""
    start: int
    inputs: int
    """How many of its rows are inputs. In the last band, the biases come next."""
    batch: Floats
    """The inputs of the coming forward pass, in the order of ``tiles.pack``."""
    last_batch: Floats
    """The inputs before those, whose gradient is still to be applied."""


class Units(NamedTuple):
    """The panels of a hidden layer. ``sums`` and ``back`` have one panel if no tile's is needed later."""

    hidden: Floats
    sums: Floats
    back: Floats


class Output(NamedTuple):
    """The output layer, tiled by the units of the last hidden layer, and what a step overwrites in it."""

    state: Floats
    offsets: Floats
    classes: int
    logits: Floats
    error: Floats
    packed: Floats
    turned: Floats
    scratch: Floats
    live: NDArray[np.int64]


@compiled
def take_rows(band: Band, features: Floats, rows: NDArray[np.int64]) -> None:
    """Make these rows the band's batch. After a short batch, the rest keep old values and get no error."""
    _keep_batch(band)
    for row, source in enumerate(rows):
        values = features[source, band.start :]
        for block in range(band.inputs // ROWS):
            for column in range(ROWS):
                band.batch[block, row, column] = values[np.uintp(block * ROWS + column)]
        for column in range(band.inputs - band.inputs % ROWS, band.inputs):
            band.batch[column // ROWS, row, column % ROWS] = values[column]


@compiled
def take_panels(band: Band, below: Floats) -> None:
    """Make the activations of the layer below the band's batch."""
    _keep_batch(band)
    for column in range(0, band.inputs, ROWS):
        tile, lane = divmod(band.start + column, LANES)
        source, target = below[tile], band.batch[column // ROWS]
        for row in range(len(target)):
            for index in range(min(ROWS, band.inputs - column)):
                target[row, index] = source[row, np.uintp(lane + index)]


@compiled
def sweep(
    band: Band, units: Units, output: Output, constants: Floats, learn: bool, last_band: bool, top: bool
) -> None:
    """Visit each tile once: with ``learn`` apply the last batch's gradient, then pass the new batch forward.

    The ``top`` hidden layer does the same for the output layer's weights from its units.
    """
    first_band = band.start == 0
    if top and last_band:
        output.logits[:] = 0
    for tile in range(len(band.state)):
        weights, hidden = band.state[tile], units.hidden[tile]
        sums, back = units.sums[min(tile, len(units.sums) - 1)], units.back[min(tile, len(units.back) - 1)]
        if learn and top and first_band:
            _from_output(output, tile, hidden, back)
            descend(output.state[tile], output.packed, hidden, constants, output.live)
        if learn:
            descend(weights, band.last_batch, back, constants, output.live)
        forward(band.batch, weights, sums, resume=not first_band)
        if last_band:
            _gate(sums, sums, hidden)
        if last_band and top:
            _add_logits(hidden, output.state[tile], output.turned, output.logits)


@compiled
def back_from_output(output: Output, units: Units) -> None:
    """The gradient at every unit of the top hidden layer, for the layers below it."""
    for tile in range(len(units.hidden)):
        _from_output(output, tile, units.hidden[tile], units.back[tile])


@compiled
def back_through(band: Band, units: Units, below: Units, room: Floats, turned: Floats) -> None:
    """The gradient at the units below that feed this band. ``room`` is (batch / LANES, inputs, LANES)."""
    room[:] = 0
    for tile in range(len(band.state)):
        pull_back(band.state[tile], units.back[tile], turned, room)
    for column in range(band.inputs):
        panel, lane = divmod(np.uintp(band.start + column), np.uintp(LANES))
        for part in range(len(room)):
            for row in range(LANES):
                below.back[panel, np.uintp(part * LANES + row), lane] = room[part, column, row]
    for tile in range(band.start // LANES, (band.start + band.inputs + LANES - 1) // LANES):
        _gate(below.back[tile], below.hidden[tile], below.back[tile])


@compiled
def score(output: Output, targets: Floats, rows: NDArray[np.int64], constants: Floats) -> float:
    """The batch's summed cross-entropy. This also finds the logits' gradient, and updates their biases."""
    logits, offsets, error, classes = output.logits, output.offsets, output.error, output.classes
    error[:] = 0
    for row in range(len(rows)):
        for c in range(classes):
            error[row, c] = logits[c // LANES, row, c % LANES] + offsets[c // LANES, 0, 0, c % LANES]
    loss: float = cross_entropy(error, targets, rows)
    pack(error, output.packed)
    for row in range(len(error)):
        for c in range(classes):
            logits[c // LANES, row, c % LANES] = error[row, c]
    for panel in range(len(offsets)):
        gradient = zeros(error)
        for row in range(len(error)):
            gradient = gradient + load(logits[panel], row * LANES)
        update(offsets[panel], 0, ROWS * LANES, gradient, constants)
    return loss


@compiled
def reorder(state: Floats, sources: NDArray[np.int64]) -> None:
    """Move unit ``sources[i]``, with its moments, to place ``i``."""
    rows = state.reshape(len(state), -1, ROWS, LANES)
    copy = np.empty((ROWS, len(sources)), state.dtype)
    for block in range(rows.shape[1]):
        for tile in range(len(rows)):
            for row in range(ROWS):
                store(copy, row * len(sources) + tile * LANES, load(rows[tile, block], row * LANES))
        for tile in range(len(rows)):
            for row in range(ROWS):
                for lane in range(LANES):
                    rows[tile, block, row, lane] = copy[row, np.uintp(sources[tile * LANES + lane])]


@inlined
def _keep_batch(band: Band) -> None:
    for at in range(0, band.batch.size, LANES):
        store(band.last_batch, at, load(band.batch, at))


@inlined
def _from_output(output: Output, tile: int, hidden: Floats, back: Floats) -> None:
    multiply(output.error, output.state[tile], 0, output.classes, output.scratch)
    _gate(output.scratch, hidden, back)


@inlined
def _gate(values: Floats, signs: Floats, out: Floats) -> None:
    """In place, this compiles to masked stores, which are slow on AMD processors: avoid it for each tile."""
    for at in range(0, values.size, LANES):
        store(out, at, gate(load(values, at), load(signs, at)))


@inlined
def _add_logits(hidden: Floats, tile: Floats, turned: Floats, logits: Floats) -> None:
    """Add one tile's share. Here the lanes run over classes, so the tile is transposed first."""
    for panel in range(len(logits)):
        for lane in range(min(LANES, tile.shape[1] - panel * LANES)):
            for unit in range(LANES):
                turned[panel, unit, lane] = tile[0, np.uintp(panel * LANES + lane), unit]
    for panel in range(len(logits)):
        for first in range(0, LANES, GROUP):
            multiply(hidden, turned[panel], first, first + GROUP, logits[panel], add=True)
