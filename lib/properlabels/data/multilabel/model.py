"""What a multi-label loader returns."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from properlabels.errors import DataError, InputError, unknown

Box = tuple[float, float, float, float]
"""Left, top, width and height, in pixels."""

UNKNOWN_POLICIES = ("ignore", "negative", "positive")


def damaged(path: Path, problem: object, remedy: str) -> DataError:
    """The one error for a file that is missing or cannot be used."""
    reason = f"cannot be used: {problem}" if path.exists() else "is missing"
    return DataError(f"{path} {reason}. {remedy}")


@dataclass(frozen=True)
class Labels:
    """Labels of ``n`` examples. ``mask`` is False where a label is unknown; ``targets`` is False there."""

    names: tuple[str, ...]
    targets: NDArray[np.bool_]
    mask: NDArray[np.bool_]

    @classmethod
    def from_signs(cls, names: tuple[str, ...], signs: NDArray[np.integer]) -> "Labels":
        """Read the coding of VOC and WIDER: 1 present, -1 absent, 0 unknown."""
        return cls(names, signs > 0, signs != 0)

    @classmethod
    def complete(cls, names: tuple[str, ...], targets: NDArray[np.bool_]) -> "Labels":
        """Labels of which none is unknown."""
        return cls(names, targets, np.ones_like(targets))

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: NDArray[np.integer]) -> "Labels":
        return Labels(self.names, self.targets[rows], self.mask[rows])

    def resolve(self, policy: str) -> "Labels":
        """Keep unknown labels masked (``ignore``), or count them as ``negative`` or ``positive``."""
        if policy not in UNKNOWN_POLICIES:
            raise unknown("policy for unknown labels", policy, UNKNOWN_POLICIES)
        if policy == "ignore":
            return self
        return Labels.complete(self.names, self.targets | (~self.mask & (policy == "positive")))

    def to_bytes(self) -> bytes:
        return "\n".join(self.names).encode() + self.targets.tobytes() + self.mask.tobytes()


@dataclass(frozen=True)
class Vectors:
    """Examples that are rows of numbers."""

    features: NDArray[np.float32]
    labels: Labels
    truth: NDArray[np.float64] | None = None
    """Each label's true probability, known only for constructed data."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[np.integer]) -> "Vectors":
        truth = None if self.truth is None else self.truth[rows]
        return Vectors(self.features[rows], self.labels.take(rows), truth)

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.labels.to_bytes() + self.features.astype("<f4").tobytes()).hexdigest()


@dataclass(frozen=True)
class Images:
    """Examples that are image files, or boxes within them. Pixels are read on demand."""

    paths: tuple[Path, ...]
    labels: Labels
    remedy: str
    """How to get the files, for the error when one is missing."""
    boxes: tuple[Box, ...] | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[np.integer]) -> "Images":
        boxes = None if self.boxes is None else tuple(self.boxes[row] for row in rows)
        return Images(tuple(self.paths[row] for row in rows), self.labels.take(rows), self.remedy, boxes)

    def open(self, row: int) -> Image.Image:
        """One example in RGB. A box is clipped to its image and keeps at least one pixel."""
        try:
            with Image.open(self.paths[row]) as file:
                image = file.convert("RGB")
        except (OSError, ValueError) as error:
            raise damaged(self.paths[row], error, self.remedy) from error
        if self.boxes is None:
            return image
        x, y, width, height = self.boxes[row]
        left, top = min(max(round(x), 0), image.width - 1), min(max(round(y), 0), image.height - 1)
        right = min(max(round(x + width), left + 1), image.width)
        bottom = min(max(round(y + height), top + 1), image.height)
        return image.crop((left, top, right, bottom))

    @cached_property
    def fingerprint(self) -> str:
        """Covers labels, boxes, and each image's name and size: COCO's pixels would take minutes to read."""
        digest = hashlib.sha256(self.labels.to_bytes() + repr(self.boxes).encode())
        for path in self.paths:
            try:
                digest.update(f"{path.name} {path.stat().st_size}\n".encode())
            except OSError as error:
                raise damaged(path, error, self.remedy) from error
        return digest.hexdigest()


Examples = TypeVar("Examples", Vectors, Images)


class _Rows(Protocol):
    def __len__(self) -> int: ...

    def take(self, rows: NDArray[np.integer]) -> Self: ...


_Splittable = TypeVar("_Splittable", bound=_Rows)


@dataclass(frozen=True)
class Benchmark(Generic[Examples]):
    """A data set's official training and test examples."""

    train: Examples
    test: Examples
    headings: tuple[str, ...] = ()
    """A user's names for labels that are otherwise numbered. They are no part of the fingerprint."""

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256((self.train.fingerprint + self.test.fingerprint).encode()).hexdigest()


def hold_out(examples: _Splittable, fraction: float, seed: int) -> tuple[_Splittable, _Splittable]:
    """Split examples at random into those to fit and the ``fraction`` to validate on.

    Both come shuffled: some files are sorted by label, and a batch of one label has no correlations.
    """
    held = round(len(examples) * fraction)
    if not 0 < held < len(examples):
        raise InputError(f"Holding out {fraction:g} of {len(examples)} examples leaves one side empty.")
    order = np.random.default_rng(seed).permutation(len(examples))
    return examples.take(order[held:]), examples.take(order[:held])


def read_json(path: Path, remedy: str) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise damaged(path, error, remedy) from error
