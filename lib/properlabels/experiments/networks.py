"""The networks of the active plugins, as both experiments use them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from properlabels import plugins
from properlabels.plugins import Plugin
from properlabels.training.modules import Builder

PERCEPTRON = "mlp"
"""The value of the soft-label option ``network`` that stands for the paper's own."""
_BUILT_IN = (PERCEPTRON, "none", "small", "resnet18", "resnet50", "vit_b_32")


def own() -> Mapping[str, Plugin]:
    """The networks of the active plugins, by name."""
    return plugins.active("network", _BUILT_IN)


def of(settings: Mapping[str, Any]) -> Plugin | None:
    """The plugin that supplies a run's network, if any. A multi-label run calls it its backbone."""
    return own().get(settings.get("network") or settings.get("backbone") or "")


def builder(settings: Mapping[str, Any]) -> Builder | None:
    """That plugin's function, with the run's values for its further parameters."""
    plugin = of(settings)
    return partial(plugin, **plugins.arguments(plugin.name, settings)) if plugin else None


def version(settings: Mapping[str, Any]) -> str:
    """What a plugin's network adds to a run's version, so that its runs are repeated after an edit."""
    plugin = of(settings)
    return f".{plugin.version}" if plugin else ""
