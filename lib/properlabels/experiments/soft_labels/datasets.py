"""The built-in and the plugged-in data sets, each read once a job in each process."""

from collections.abc import Sized
from functools import lru_cache
from typing import Any

import numpy as np

from properlabels import locations, plugins
from properlabels.data import classification
from properlabels.data.classification import SOURCES, Dataset
from properlabels.errors import DataError
from properlabels.experiments.base import Context
from properlabels.records import Run


def added() -> list[str]:
    """The names of the active plugins' data sets."""
    return list(plugins.active("soft_label_dataset", SOURCES))


@lru_cache(maxsize=4)
def load(name: str, context: Context) -> Dataset:
    """A built-in data set, or a plugin's, by its name."""
    folder = locations.data_dir(context.data_dir)
    plugin = plugins.active("soft_label_dataset", SOURCES).get(name)
    if plugin is None:
        return classification.load(name, folder)
    try:
        parts = list(plugin(folder))
    except Exception as error:
        raise DataError(f"The plugin data set {name!r} raised {type(error).__name__}: {error}") from error
    match parts:
        case [features, labels]:
            return classification.from_arrays(name, features, labels)
        case [train_features, train_labels, test_features, test_labels]:
            counts = [len(part) if isinstance(part, Sized) else 0 for part in parts]
            if counts[0] != counts[1] or counts[2] != counts[3] or not all(counts):
                raise DataError(
                    f"The plugin data set {name!r} must return the training features and labels, and then "
                    f"the test features and labels. Its four parts have {counts} rows."
                )
            features = _joined(name, "features", train_features, test_features)
            labels = _joined(name, "labels", train_labels, test_labels)
            return classification.from_arrays(name, features, labels, fixed_test=counts[3])
    raise DataError(f"The plugin data set {name!r} must return two parts or four; got {len(parts)}.")


def example_shape(run: Run, data: Dataset) -> tuple[int, ...]:
    """The shape in which a plugin's method or network gets one example.

    A built-in set's images are flat, as the paper's perceptron takes them, unless the network is a plugin's.
    """
    flat = run.dataset in SOURCES and "network" not in run.settings
    return data.features.shape[1:] if flat or data.shape is None else data.shape


def _joined(name: str, what: str, train: Any, test: Any) -> Any:
    """The training rows and then the test rows. Data frames keep the names of their columns."""
    problem = f"The training and test {what} of the plugin data set {name!r} do not fit together"
    if hasattr(train, "columns") and hasattr(test, "columns"):
        import pandas as pd  # the plugin has loaded it already

        if set(train.columns) != set(test.columns):
            raise DataError(f"{problem}: only one has {set(train.columns) ^ set(test.columns)}.")
        return pd.concat([train, test])
    try:
        first, second = np.asarray(train), np.asarray(test)
        joined = np.concatenate([first, second])
    except (TypeError, ValueError) as error:
        raise DataError(f"{problem}: {error}.") from None
    if first.ndim > 2 and (first.dtype == np.uint8) != (second.dtype == np.uint8):
        raise DataError(f"{problem}: their types are {first.dtype} and {second.dtype}.")
    return joined
