"""The published outputs of the label generators, in ``results/generators``.

A generator's training magnifies rounding, and one changed probability can change a drawn label. Every machine
therefore reads the same outputs from these files, and runs from any device pair with the published ones.
A file's name holds the data set's name, the digest of its data, and a digest of the generator's recipe.
"""

import zipfile
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from properlabels import atomic, locations
from properlabels.errors import DataError
from properlabels.hashing import digest
from properlabels.training.mlp import Recipe

VERSION = 2
"""Goes up, together with ``protocol.VERSION``, whenever a generator would be trained in another way."""


def find(recipe: Recipe, *, name: str = "*", data: str = "*") -> Path | None:
    """The published file for a recipe and a data set, given by its ``name`` or by its digest, ``data``."""
    return next(_folder().glob(_file_name(name, data, recipe)), None)


def read(path: Path) -> NDArray[np.float32]:
    """The class probabilities in a published file, one row for each row of the data set."""
    try:
        with path.open("rb") as stream, np.load(stream) as stored:
            return stored["probs"]
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(
            f"The published generator {path} is damaged ({type(error).__name__}). Restore it with git, or "
            "install properlabels again."
        ) from None


def write(name: str, data: str, recipe: Recipe, probs: NDArray[np.float32]) -> Path:
    """Publish a generator's probabilities, compressed without loss. ``data`` is the data set's digest."""
    path = _folder() / _file_name(name, data, recipe)
    with atomic.replacing(path) as stream:
        np.savez_compressed(stream, probs=probs)
    return path


def _folder() -> Path:
    return locations.published_results() / "generators"


def _file_name(name: str, data: str, recipe: Recipe) -> str:
    return f"{name}-{data}-{digest([VERSION, recipe.settings()])}.npz"
