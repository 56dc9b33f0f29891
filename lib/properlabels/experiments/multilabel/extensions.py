"""The built-in losses and data sets together with those of the active plugins."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from properlabels import plugins
from properlabels.data.multilabel import DATASETS, Benchmark, Labels, Vectors
from properlabels.errors import DataError, ProperLabelsError
from properlabels.experiments.multilabel import _placebo
from properlabels.losses import LOSSES, Loss, sigmoid_link
from properlabels.plugins import Plugin

_BUILT_IN = {**LOSSES, _placebo.NAME: _placebo.LOSS}


def own_datasets() -> Mapping[str, Plugin]:
    """The data sets of the active plugins, by name."""
    return plugins.active("multilabel_dataset", DATASETS)


def known_losses() -> Mapping[str, Loss]:
    """Every loss by name. A plugin's loss gets its targets as 0.0 and 1.0, in the type of the logits."""

    def wrap(plugin: Plugin) -> Loss:
        def build(num_labels: int, **parameters: Any) -> Callable[..., Tensor]:
            def loss(logits: Tensor, targets: Tensor, *, mask: Tensor | None = None) -> Tensor:
                return plugin(logits, targets.to(logits.dtype), mask=mask, **parameters)

            return loss

        return Loss(plugin.name, build, plugin.link or sigmoid_link)

    return {**_BUILT_IN, **{name: wrap(plugin) for name, plugin in plugins.active("loss", _BUILT_IN).items()}}


def loss_version(name: str) -> str:
    """The part of a run's version that changes when this loss does."""
    return str((_BUILT_IN.get(name) or plugins.active("loss", _BUILT_IN)[name]).version)


def read_own(plugin: Plugin, data_dir: Path) -> Benchmark[Vectors]:
    """Call a data set's plugin and check what it returns."""
    name = f"The plugin data set {plugin.name!r}"
    try:
        arrays = [np.asarray(part, dtype=np.float32) for part in plugin(data_dir)]
    except ProperLabelsError:
        raise
    except Exception as error:  # The user's code may raise anything.
        raise DataError(f"{name} could not be read: {type(error).__name__}: {error}") from error
    shapes = [array.shape for array in arrays]
    if len(arrays) != 4 or any(array.ndim != 2 or not array.size for array in arrays):
        raise DataError(f"{name} must return four matrices, but their shapes are {shapes}.")
    (rows, features), (_, count), (test_rows, _), _ = shapes
    if shapes != [(rows, features), (rows, count), (test_rows, features), (test_rows, count)]:
        raise DataError(f"{name} returned features and targets that do not fit together: {shapes}.")
    parts = []
    for inputs, targets in (arrays[:2], arrays[2:]):
        known = ~np.isnan(targets)
        if np.isinf(inputs).any() or not np.isin(targets[known], (0, 1)).all():
            raise DataError(f"{name} needs targets of 0, 1 or NaN, and features that are not infinite.")
        parts.append(Vectors(inputs, Labels(tuple(map(str, range(count))), targets == 1, known)))
    return Benchmark(*parts)
