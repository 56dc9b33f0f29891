"""Arrays that are costly to compute, kept once for all processes of a machine."""

import zipfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, cast

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from properlabels import atomic, locations
from properlabels.hashing import digest

Arrays = dict[str, NDArray[Any]]

_UNSAVED: dict[Path, Arrays] = {}


def cached_arrays(name: str, inputs: object, compute: Callable[[], Arrays]) -> Arrays:
    """The result of ``compute``, stored under ``name`` and a digest of ``inputs``, a JSON value.

    A second process waits for the first instead of repeating its work. A damaged entry is computed again.
    Where the cache cannot be written, the result is kept in this process alone.
    """
    path = _path(name, inputs)
    if (stored := _read(path)) is not None:  # an entry appears whole, so reading needs no lock
        return stored
    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.with_suffix(".lock")))
        if (stored := _read(path)) is not None:
            return stored
        arrays = compute()
        try:
            with atomic.replacing(path) as target:
                np.savez(target, **cast(dict[str, Any], arrays))
        except OSError:
            _UNSAVED[path] = arrays
        return arrays


def is_cached(name: str, inputs: object) -> bool:
    """Whether ``cached_arrays`` has an entry for this name and these inputs. The entry is not read."""
    path = _path(name, inputs)
    return path in _UNSAVED or path.is_file()


def _path(name: str, inputs: object) -> Path:
    return locations.cache_dir() / f"{name}-{digest(inputs)}.npz"


def _read(path: Path) -> Arrays | None:
    try:
        with path.open("rb") as stream, np.load(stream) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return _UNSAVED.get(path)
