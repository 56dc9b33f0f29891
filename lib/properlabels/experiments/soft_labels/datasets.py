"""The built-in and the plugged-in data sets, each read once a job in each process."""

from functools import lru_cache

from properlabels import locations, plugins
from properlabels.data import classification
from properlabels.data.classification import SOURCES, Dataset
from properlabels.errors import DataError
from properlabels.experiments.base import Context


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
        features, labels = plugin(folder)
    except Exception as error:
        raise DataError(f"The plugin data set {name!r} raised {type(error).__name__}: {error}") from error
    return classification.from_arrays(name, features, labels)
