"""The built-in losses and data sets together with those of the active plugins."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from torch import Tensor

from properlabels import plugins
from properlabels.data.multilabel import DATASETS, Benchmark, own
from properlabels.errors import DataError, InputError, ProperLabelsError
from properlabels.experiments.multilabel import _placebo
from properlabels.experiments.options import checked, like
from properlabels.losses import LOSSES, Loss, sigmoid_link
from properlabels.plugins import Plugin

_BUILT_IN = {**LOSSES, _placebo.NAME: _placebo.LOSS}
_KNOB_VALUES = 3


def own_datasets() -> Mapping[str, Plugin]:
    """The data sets of the active plugins, by name."""
    return plugins.active("multilabel_dataset", DATASETS)


def own_losses() -> Mapping[str, Plugin]:
    """The losses of the active plugins, by name."""
    return plugins.active("loss", [*_BUILT_IN, *(loss.title for loss in _BUILT_IN.values())])


def known_losses() -> Mapping[str, Loss]:
    """Every loss by name. A plugin's loss gets its targets as 0.0 and 1.0, in the type of the logits."""

    def wrap(plugin: Plugin) -> Loss:
        def build(num_labels: int, **parameters: Any) -> Callable[..., Tensor]:
            def loss(logits: Tensor, targets: Tensor, *, mask: Tensor | None = None) -> Tensor:
                return plugin(logits, targets.to(logits.dtype), mask=mask, **parameters)

            return loss

        return Loss(plugin.title, build, plugin.link or sigmoid_link)

    return {**_BUILT_IN, **{name: wrap(plugin) for name, plugin in own_losses().items()}}


def loss_version(name: str) -> str:
    """The part of a run's version that changes when this loss does."""
    return str((_BUILT_IN.get(name) or own_losses()[name]).version)


def knob(loss: str) -> tuple[str, tuple[Any, ...]] | None:
    """The setting that ``--study knobs`` varies for a plugin's loss, with its values. None if it has none."""
    plugin = own_losses().get(loss)
    if plugin is None or not (plugin.parameters or plugin.knob):
        return None
    if plugin.knob is None:
        raise InputError(
            f"The knobs study tunes one parameter of every loss, and the plugin {loss!r} does not say which. "
            f"Add knob=({next(iter(plugin.parameters))!r}, [three values]) to its decorator."
        )
    parameter, given = plugin.knob
    if parameter not in plugin.parameters:
        raise InputError(f"The knob of the plugin {loss!r} is {parameter!r}, but it has no such parameter.")
    setting, default = f"{loss}.{parameter}", plugin.parameters[parameter]
    values = tuple(checked(setting, value, like(default)) for value in given)
    if len(values) != _KNOB_VALUES or len(set(map(repr, values))) != _KNOB_VALUES or default in values:
        raise InputError(
            f"Every loss gets the same number of tries, so the knob of the plugin {loss!r} needs three "
            f"different values beside its default; got {list(given)}."
        )
    return setting, values


def read_own(plugin: Plugin, data_dir: Path) -> Benchmark[Any]:
    """Call a data set's plugin and check what it returns."""
    name = f"The plugin data set {plugin.name!r}"
    try:
        parts = list(plugin(data_dir))
    except ProperLabelsError:
        raise
    except Exception as error:  # The user's code may raise anything.
        raise DataError(f"{name} could not be read: {type(error).__name__}: {error}") from error
    return own.from_parts(name, parts)
