"""A user's own multi-label data: matrices of features, or image files."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from properlabels.data.multilabel.model import Benchmark, Images, Labels, Vectors, damaged
from properlabels.errors import DataError


@dataclass(frozen=True)
class OwnImages(Images):
    """Image files that may be edited, or come straight from a camera or a scanner."""

    contents: tuple[str, ...] = ()
    """A digest of each file's bytes."""

    def take(self, rows: NDArray[np.integer]) -> "OwnImages":
        paths, contents = tuple(self.paths[row] for row in rows), tuple(self.contents[row] for row in rows)
        return replace(self, paths=paths, labels=self.labels.take(rows), contents=contents)

    def open(self, row: int) -> Image.Image:
        """One example in RGB, turned upright as a viewer shows it."""
        try:
            with Image.open(self.paths[row]) as file:
                image = ImageOps.exif_transpose(file)
                if image.mode.startswith("I;16"):  # `convert` would clip it to white
                    image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
                if image.mode in ("I", "F"):
                    raise ValueError("its pixels have 32 bits and no fixed range; save it with 8 or 16")
                return image.convert("RGB")
        except (OSError, ValueError) as error:
            raise damaged(self.paths[row], error, self.remedy) from error

    @cached_property
    def fingerprint(self) -> str:
        """Covers the labels and every byte of the images, but not where they are."""
        return hashlib.sha256(self.labels.to_bytes() + "".join(self.contents).encode()).hexdigest()


def from_parts(name: str, parts: Sequence[Any]) -> Benchmark[Any]:
    """From training inputs and targets, then test inputs and targets. ``name`` begins any error."""
    if len(parts) != 4:
        raise DataError(f"{name} must return four matrices or lists, but it returned {len(parts)}.")
    images = holds_paths(parts[0])
    if images != holds_paths(parts[2]):
        raise DataError(f"{name} must give image paths for both training and testing, or for neither.")
    for train, test in (parts[0::2], parts[1::2]):
        first, second = (list(getattr(part, "columns", ())) for part in (train, test))
        if first and second and first != second:
            raise DataError(f"{name} has the columns {first} for training, but {second} for testing.")
    try:
        arrays = [
            np.array(list(part), object)[:, np.newaxis] if holds_paths(part) else np.asarray(part, np.float32)
            for part in parts
        ]
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} could not be read: {type(error).__name__}: {error}") from error
    shapes = [array.shape for array in arrays]
    if any(array.ndim != 2 or not array.size for array in arrays):
        raise DataError(f"{name} must return four matrices, but their shapes are {shapes}.")
    (rows, features), (_, count), (test_rows, _), _ = shapes
    if shapes != [(rows, features), (rows, count), (test_rows, features), (test_rows, count)]:
        raise DataError(f"{name} returned features and targets that do not fit together: {shapes}.")
    splits: list[Any] = []
    for inputs, targets in (arrays[:2], arrays[2:]):
        known = ~np.isnan(targets) if targets.dtype != object else None
        if (
            known is None
            or not np.isin(targets[known], (0, 1)).all()
            or (not images and np.isinf(inputs).any())
        ):
            raise DataError(f"{name} needs targets of 0, 1 or NaN, and features that are not infinite.")
        labels = Labels(tuple(map(str, range(count))), targets == 1, known)
        splits.append(_images(name, inputs[:, 0], labels) if images else Vectors(inputs, labels))
    return Benchmark(splits[0], splits[1], tuple(map(str, getattr(parts[1], "columns", ()))))


def holds_paths(part: Any) -> bool:
    """Whether it is a list of paths, as text or as ``Path`` objects."""
    flat = isinstance(part, list | tuple) or getattr(part, "ndim", None) == 1
    return flat and any(isinstance(each, str | os.PathLike) for each in part)


def _images(name: str, files: NDArray[Any], labels: Labels) -> OwnImages:
    remedy = f"{name} lists it. Join each file's name to its folder, as in data_dir / name."
    paths, contents = [], []
    for row, file in enumerate(files):
        if not isinstance(file, str | os.PathLike):
            raise DataError(f"{name} has {file!r} for the path of image {row}.")
        paths.append(path := Path(file).expanduser().absolute())
        try:
            contents.append(hashlib.sha256(path.read_bytes()).hexdigest())
        except OSError as error:
            raise damaged(path, error, remedy) from error
    return OwnImages(tuple(paths), labels, remedy, contents=tuple(contents))
