"""A run's test predictions, as a file that ``audit`` and ``compare`` read."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from properlabels import atomic
from properlabels.errors import RecordError
from properlabels.records import Run


@dataclass(frozen=True)
class Predictions:
    """What a network said of the test examples, and what it was scored against."""

    probs: NDArray[Any]
    labels: NDArray[Any]
    """In the shape of ``probs``: 1, 0, or NaN where a label is unknown."""
    names: Sequence[str]
    """Of the columns."""
    ids: NDArray[np.integer]
    """The examples' row numbers in the data set."""

    def to_npz(self) -> bytes:
        """The content of its file."""
        stream, labels = io.BytesIO(), self.labels.astype(np.float32)
        np.savez_compressed(stream, probs=self.probs, labels=labels, names=list(self.names), ids=self.ids)
        return stream.getvalue()


def path(folder: Path, run: Run) -> Path:
    """The run's file. Its name ends in the run's key, so no other run can be taken for it."""
    network = run.settings.get("network") or run.settings.get("backbone", "none")
    parts = [run.dataset, run.method, *([] if network == "none" else [network])]
    parts += [f"n{run.settings['train_size']}"] if "train_size" in run.settings else []
    return folder / f"{'-'.join(parts)}-seed{run.seed}-{run.key}.npz"


def write(folder: Path, run: Run, content: bytes) -> None:
    """Store what ``Predictions.to_npz`` made."""
    try:
        with atomic.replacing(path(folder, run)) as stream:
            stream.write(content)
    except OSError as error:
        raise RecordError(
            f"Cannot write predictions to {folder}: {error.strerror}. The records are intact."
        ) from None
