"""How the CPU trainers' loops are compiled with numba, and the arrays that those loops work on."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import DTypeLike

from properlabels.training.mlp.network import Floats

_INLINED_FILES = ("adam.py", "simd.py", "tiles.py", "_learning.py")
_SOURCES = hashlib.sha256(b"".join(Path(__file__).with_name(name).read_bytes() for name in _INLINED_FILES))

# Without numba's runtime, a view of an array costs no reference count.
_INLINE: dict[str, Any] = {"forceinline": True, "error_model": "numpy", "_nrt": False}
inlined = numba.njit(**_INLINE)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the result on disk."""
    # numba's cache notices a change to the function's own file only, so the others go into its name.
    function.__qualname__ += "_" + _SOURCES.hexdigest()[:8]
    kernel = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
        kernel.enable_caching()
    return cast(Callable[..., Any], kernel)


def padded(count: int, multiple: int) -> int:
    """Round up to a multiple."""
    return count + -count % multiple


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Floats:
    """Zeros that start on a cache line. numpy aligns to 16 bytes only, and loads across lines are slower."""
    size = int(np.prod(shape))
    buffer = np.zeros(size + 64, dtype)
    start = -buffer.ctypes.data % 64 // buffer.itemsize
    return buffer[start : start + size].reshape(shape)
