"""The three files of human labels as arrays, and the images that they describe."""

import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from properlabels import locations
from properlabels.data import classification
from properlabels.data.files import verified
from properlabels.data.human.sources import SOURCES
from properlabels.errors import unknown

NO_CLASS = -1
_CROWDS = ("cifar10h", "fashion_mnist_h")
_IDX_HEADER = 16  # bytes


@dataclass(frozen=True)
class Crowd:
    """How many people chose each class, for each test image in the publisher's order."""

    votes: NDArray[np.int64]
    classes: tuple[str, ...]


@dataclass(frozen=True)
class Annotations:
    """CIFAR-10S as published, contradictions included. A row is one person's answer for one image."""

    image: NDArray[np.int64]
    """A position in CIFAR-10's test set."""
    label: NDArray[np.int64]
    confidence: NDArray[np.float64]
    """The probability stated for the label, in [0, 1]."""
    runner_up: NDArray[np.int64]
    """The second most probable class, or ``NO_CLASS``. Some people repeated their label."""
    runner_up_confidence: NDArray[np.float64]
    """NaN if none was stated. Its sum with ``confidence`` can pass 1."""
    ruled_out: NDArray[np.bool_]
    """For each class, whether it was called impossible."""
    classes: tuple[str, ...]


def load_crowd(name: str, data_dir: Path | None = None) -> Crowd:
    """The votes of ``cifar10h`` or ``fashion_mnist_h``."""
    if name not in _CROWDS:
        raise unknown("data set of votes", name, _CROWDS)
    stream = io.BytesIO(_content(name, data_dir))
    votes = np.load(stream) if name == "cifar10h" else np.loadtxt(stream, delimiter=",")
    return Crowd(votes.astype(np.int64), SOURCES[name].classes)


def load_annotations(data_dir: Path | None = None) -> Annotations:
    """The answers of CIFAR-10S, in the order of their images."""
    classes = SOURCES["cifar10s"].classes
    numbers = {name.title(): number for number, name in enumerate(classes)} | {"No": NO_CLASS}
    by_image = json.loads(_content("cifar10s", data_dir))
    keys = sorted(by_image, key=int)
    answers = [answer for key in keys for answer in by_image[key]]

    def chosen(field: str) -> NDArray[np.int64]:
        return np.array([numbers[answer[field]] for answer in answers], np.int64)

    def stated(field: str) -> NDArray[np.float64]:
        return np.array([answer[f"{field} Prob"] for answer in answers], np.float64) / 100

    return Annotations(
        image=np.array([int(key) for key in keys for _ in by_image[key]], np.int64),
        label=chosen("Most Probable Class"),
        confidence=stated("Most Probable Class"),
        runner_up=chosen("Second Most Probable Class"),
        runner_up_confidence=stated("Second Most Probable Class"),
        ruled_out=np.array(
            [[name.title() in a["Impossible Class(es)"] for name in classes] for a in answers]
        ),
        classes=classes,
    )


def load_images(name: str, data_dir: Path | None = None) -> NDArray[np.uint8]:
    """The 10000 test images that one of ``SOURCES`` refers to, with shape (images, channels, side, side)."""
    if name not in SOURCES:
        raise unknown("data set", name, SOURCES)
    root, images = locations.data_dir(data_dir), classification.SOURCES[SOURCES[name].images]
    if images.name == "cifar10":
        content = np.frombuffer(verified(images, "test_batch.bin", root), np.uint8)
        return content.reshape(-1, 1 + 3 * 32 * 32)[:, 1:].reshape(-1, 3, 32, 32)  # a label leads each row
    content = np.frombuffer(verified(images, "t10k-images-idx3-ubyte", root), np.uint8)
    return content[_IDX_HEADER:].reshape(-1, 1, 28, 28)


def _content(name: str, data_dir: Path | None) -> bytes:
    (file,) = SOURCES[name].files
    return verified(SOURCES[name], file, locations.data_dir(data_dir))
