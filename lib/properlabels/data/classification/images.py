"""MNIST, its two look-alikes, and CIFAR-10."""

from pathlib import Path

import numpy as np

from properlabels.data.classification.model import Dataset
from properlabels.data.classification.sources import SOURCES
from properlabels.data.files import verified

_TEST = 10000
_IMAGE_HEADER, _LABEL_HEADER = 16, 8  # bytes, in the IDX format


def read(name: str, root: Path) -> Dataset:
    """The paper's 60000 rows: the publisher's first 50000 training images, then its 10000 test images."""
    source = SOURCES[name]
    files = [np.frombuffer(verified(source, file, root), np.uint8) for file in source.files]
    if name == "cifar10":
        rows = np.concatenate(files).reshape(source.rows, -1)
        labels, pixels = rows[:, 0], rows[:, 1:]
    else:
        kept = source.rows - _TEST
        train, test = (part[_IMAGE_HEADER:].reshape(-1, source.columns) for part in files[::2])
        pixels = np.concatenate([train[:kept], test])
        labels = np.concatenate([files[1][_LABEL_HEADER:][:kept], files[3][_LABEL_HEADER:]])
    features = np.divide(pixels, 255, dtype=np.float32)
    shape = (3, 32, 32) if name == "cifar10" else (1, 28, 28)
    return Dataset(features, labels.astype(np.int64), tuple(map(str, range(source.classes))), _TEST, shape)
