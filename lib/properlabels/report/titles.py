"""What figures and tables call a user's plugins, and the settings that tell runs apart."""

from collections.abc import Iterable, Mapping
from typing import Any

from properlabels import plugins
from properlabels.evidence import Runs, words
from properlabels.evidence.grids import Grid
from properlabels.experiments.options import Sweep
from properlabels.plugins import Plugin
from properlabels.records import frames

_DATASET_KINDS: Mapping[str, plugins.Kind] = {"soft": "soft_label_dataset", "cmll": "multilabel_dataset"}
_NAMES = {"weight": "λ", "lambda": "λ", "train_size": "n"}


def own(runs: Runs, *kinds: plugins.Kind) -> dict[str, Plugin]:
    """The plugins of these kinds that a selection was made with, by name and in their files' order."""
    files = [path for grid in runs.grids for path in grid.plugin_files]
    return {each.name: each for each in plugins.defined(plugins.read(files)) if each.kind in kinds}


def of_plugin(runs: Runs, kind: plugins.Kind, name: str) -> str:
    """A plugin's title, or its name if the selection does not know its file."""
    plugin = own(runs, kind).get(name)
    return plugin.title if plugin else name


def dataset(runs: Runs, name: str) -> str:
    """A data set's name in print."""
    plugin = own(runs, _DATASET_KINDS[runs.paper.prefix]).get(name)
    return plugin.title if plugin else words.dataset_title(name)


def defaults(runs: Runs) -> dict[str, Any]:
    """The plugins' parameters as ``NAME.PARAMETER``, with the values that a run's settings leave unsaid."""
    found = own(runs, "soft_label_method", "loss", "network").values()
    return {f"{each.name}.{name}": value for each in found for name, value in each.parameters.items()}


def settings(values: Mapping[str, Any]) -> list[str]:
    """Such as "λ = 0.8" and "learning rate = 0.01". A plugin's parameter goes by its own name."""
    return [f"{_name(name)} = {_value(value)}" for name, value in values.items()]


def joined(parts: Iterable[str | None]) -> str:
    """Those of the parts that say anything, with commas."""
    return ", ".join(filter(None, parts))


def fixed_options(runs: Runs) -> str:
    """For a caption: the options that have one value. A sweep's values are in the legend or the rows."""

    def is_used(grid: Grid) -> bool:
        return any(grid.admits(record.run) for record in runs.records)

    named = {}
    for grid in filter(is_used, runs.grids):
        for name, value in grid.selection.options.items():
            if not isinstance(value, Sweep):
                named[name] = of_plugin(runs, "network", value) if name == "network" else value
    return f"Trained with {words.listed(settings(named))}." if named else ""


def _name(setting: str) -> str:
    return _NAMES.get(setting) or setting.rpartition(".")[2].replace("_", " ")


def _value(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(frames.cell(value))
