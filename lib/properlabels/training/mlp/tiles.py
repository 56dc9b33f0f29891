"""A layer's weights in tiles of ``LANES`` outputs, with the products and the Adam step on one tile.

BLAS repacks both matrices for every product, which at 32 rows costs about as much as the product. A tile is
already in the order that the processor reads it. Its gradient goes from the registers into Adam and is never
stored. Row counts are padded to a multiple of ``ROWS`` with zeros, which have zero gradients and stay zero.
"""

import numpy as np
from numpy.typing import NDArray

from properlabels.training.mlp._learning import update
from properlabels.training.mlp.compiling import aligned, inlined, padded
from properlabels.training.mlp.network import Floats
from properlabels.training.mlp.simd import (
    LANES,
    WIDE_REGISTERS,
    add_outer,
    any_nonzero,
    load,
    load_rows,
    prefetch,
    store,
    zero_rows,
)

ROWS = 8 if WIDE_REGISTERS else 4
"""The sums that a product keeps in registers. No sum's order depends on it, so neither does any result."""
GROUP = 16
"""A sum over a layer's units is taken in groups of this many, so that no result depends on ``LANES``."""


def tiled(matrix: Floats) -> Floats:
    """(rows, outputs) -> (tile, [weights, first moment, second moment], row, lane)."""
    rows, outputs = matrix.shape
    state = aligned((padded(outputs, LANES) // LANES, 3, padded(rows, ROWS), LANES), matrix.dtype)
    wide = np.pad(matrix, ((0, 0), (0, -outputs % LANES)))
    state[:, 0, :rows] = wide.reshape(rows, -1, LANES).swapaxes(0, 1)
    return state


def untiled(state: Floats) -> Floats:
    """The weights as a matrix, padding included."""
    return np.hstack(list(state[:, 0]))


@inlined
def multiply(a: Floats, panel: Floats, start: int, stop: int, out: Floats, add: bool = False) -> None:
    """``out = a[:, start:stop] @ panel[start:stop]``, or with ``add``, ``out +=``."""
    width = a.shape[1]
    for row in range(0, len(a), ROWS):
        sums = zero_rows(a, ROWS)
        for k in range(start, stop):
            sums = add_outer(a, row * width + k, width, load(panel, k * LANES), sums)
        for index in range(ROWS):
            at = (row + index) * LANES
            store(out, at, sums[index] + load(out, at) if add else sums[index])


@inlined
def forward(packed: Floats, tile: Floats, out: Floats, resume: bool) -> None:
    """``multiply`` for a packed batch, whose fixed strides make it faster. It fetches the next tile too.

    With ``resume`` each sum goes on from ``out``, so a product taken in pieces rounds as a whole one does.
    """
    blocks, batch = packed.shape[:2]
    fetched, pace = tile.size, 4 * LANES * ROWS // batch
    for row in range(0, batch, ROWS):
        sums = zero_rows(out, ROWS)
        if resume:
            sums = load_rows(out, row * LANES, sums)
        for block in range(blocks):
            start, at = (block * batch + row) * ROWS, block * ROWS * LANES
            for column in range(ROWS):
                if column % 4 == 0:
                    prefetch(tile, fetched)
                    fetched += pace
                sums = add_outer(packed, start + column, ROWS, load(tile, at + column * LANES), sums)
        for index in range(ROWS):
            store(out, (row + index) * LANES, sums[index])


@inlined
def pull_back(tile: Floats, panel: Floats, turned: Floats, out: Floats) -> None:
    """Add a tile's share of the gradient at its inputs, given the gradient ``panel`` at its outputs.

    Here the lanes run over the batch, so ``out`` is (batch / LANES, inputs, LANES), and the panel is
    transposed into the square ``turned`` first.
    """
    weights, fetched, pace = tile[0], tile.size, 4 * ROWS // len(out)
    for part in range(len(out)):
        for row in range(LANES):
            for unit in range(LANES):
                turned[unit, row] = panel[np.uintp(part * LANES + row), unit]
        for block in range(0, len(weights), ROWS):
            at = block * LANES
            for first in range(0, LANES, GROUP):
                sums = zero_rows(out, ROWS)
                for unit in range(first, first + GROUP):
                    if unit % 4 == 0:
                        prefetch(tile, fetched)
                        fetched += pace
                    sums = add_outer(weights, at + unit, LANES, load(turned, unit * LANES), sums)
                for index in range(ROWS):
                    place = at + index * LANES
                    store(out[part], place, sums[index] + load(out[part], place))


@inlined
def pack(matrix: Floats, out: Floats) -> None:
    """(batch, columns) -> (columns / ROWS, batch, ROWS), the order in which ``descend`` reads it."""
    for block in range(len(out)):
        for row in range(len(matrix)):
            for column in range(ROWS):
                out[block, row, column] = matrix[row, ROWS * block + column]


@inlined
def descend(tile: Floats, packed: Floats, panel: Floats, constants: Floats, live: NDArray[np.int64]) -> None:
    """Take an Adam step along the gradient ``matrix.T @ panel``. ``live`` is room for an index a row.

    Rows of the panel that are all zero add nothing, and are skipped. ReLU makes many.
    """
    batch, count = packed.shape[1], 0
    for row in range(batch):
        live[count] = row
        count += any_nonzero(load(panel, row * LANES))
    skips = 3 * count < 2 * batch  # looking a row up costs about half as much again as its products
    gap, pace = tile.shape[1] * LANES, 2 * ROWS * LANES // (max(count, 1) if skips else batch // 2)
    for block in range(len(packed)):
        start, at = block * batch * ROWS, block * ROWS * LANES
        sums = zero_rows(tile, ROWS)
        # The next tile's moments are asked for a little at a time, so that memory works while the sums form.
        fetched = 4 * gap + 2 * at
        if skips:
            for index in range(count):
                prefetch(tile, fetched + index * pace)
                row = live[index]
                sums = add_outer(packed, start + row * ROWS, 1, load(panel, row * LANES), sums)
        else:
            for first in range(0, batch, ROWS):
                for index in range(ROWS):
                    if index % 2 == 0:
                        prefetch(tile, fetched)
                        fetched += pace
                    row = first + index
                    sums = add_outer(packed, start + row * ROWS, 1, load(panel, row * LANES), sums)
        for index in range(ROWS):
            update(tile, at + index * LANES, gap, sums[index], constants)
