"""The four data sets from the UCI repository."""

from pathlib import Path

import numpy as np

from properlabels.data.classification.model import Dataset, from_arrays
from properlabels.data.classification.sources import SOURCES
from properlabels.data.files import verified


def read(name: str, root: Path) -> Dataset:
    """The publisher's training rows, then its test rows."""
    source = SOURCES[name]
    files = [verified(source, file, root).decode("ascii").splitlines() for file in source.files]
    if name == "har":
        return from_arrays(name, np.loadtxt(files[0] + files[2]), np.loadtxt(files[1] + files[3], dtype=int))
    cells = np.loadtxt([line for lines in files for line in lines], dtype=str, delimiter=",")
    label = 0 if name == "letter" else -1
    return from_arrays(
        name, np.delete(cells, label, axis=1).astype(np.float64), np.char.strip(cells[:, label])
    )
