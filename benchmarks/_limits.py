"""What one core can do at best: multiply-adds in registers, and an array updated in place."""

import time
from collections.abc import Callable

import numba
import numpy as np

from properlabels.training.mlp import compiling
from properlabels.training.mlp.network import Floats
from properlabels.training.mlp.simd import (
    LANES,
    WIDE_REGISTERS,
    add_outer,
    load,
    load_rows,
    prefetch,
    store,
    zero_rows,
)

_SUMS = 8 if WIDE_REGISTERS else 6  # enough independent sums to hide the time that one takes


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The best of some tries, in this process's own time."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


@numba.njit
def _multiply_adds(values: Floats, out: Floats, count: int) -> None:
    sums, lanes = load_rows(values, 0, zero_rows(values, _SUMS)), load(values, 0)
    for _ in range(count):
        sums = add_outer(values, 0, 0, lanes, sums)
    for index in range(_SUMS):
        store(out, index * LANES, sums[index])


@numba.njit
def _update(values: Floats) -> None:
    """In three streams, as weights and two moments are. Each is a fetch and a write."""
    third = len(values) // (3 * LANES) * LANES
    for at in range(0, third, LANES):
        for stream in range(3):
            place = stream * third + at
            prefetch(values, place + 512)
            store(values, place, load(values, place) + load(values, place))


def operations_a_second() -> float:
    """With no memory traffic at all. No matrix product can be faster."""
    values, count = np.random.default_rng(0).random(_SUMS * LANES, dtype=np.float32), 5_000_000
    return 2 * _SUMS * LANES * count / seconds(lambda: _multiply_adds(values, values.copy(), count), 10)


def update_seconds(parameters: int) -> float:
    """The time to read and write that many weights with Adam's two moments, from wherever they fit."""
    values, passes = compiling.aligned((3 * parameters,), np.float32), max(1, 20_000_000 // parameters)
    return seconds(lambda: [_update(values) for _ in range(passes)], 5) / passes
