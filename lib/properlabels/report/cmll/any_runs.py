"""Any multi-label runs on one data set, in the layout of the CMLL paper's Tables 1 to 3."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from properlabels.evidence import Runs
from properlabels.experiments.multilabel.grid import UNSTORED_DEFAULTS
from properlabels.report import cells, titles
from properlabels.report.cmll import tables


def scores(runs: Runs, metrics: Sequence[str]) -> pd.DataFrame:
    """A row for each network and metric, and a column for each loss.

    A sweep that all the losses share adds rows, and any other adds columns. A dash was not selected.
    """
    groups = {title: dict(by_loss(own)) for title, own in by_network(runs)}
    columns = list(dict.fromkeys(title for losses in groups.values() for title in losses))
    rows = {
        (network, tables.METRIC_TITLES[metric]): cells.with_best(
            (tables.score_cell(losses[title], metric) if title in losses else "–" for title in columns),
            metric,
        )
        for network, losses in groups.items()
        for metric in metrics
    }
    index = pd.MultiIndex.from_tuples(list(rows), names=["Network", "Metric"])
    return pd.DataFrame(list(rows.values()), index, columns)


def by_network(runs: Runs) -> Iterator[tuple[str, Runs]]:
    """The runs of each network, once for each combination of the settings that the losses share."""
    defaults = UNSTORED_DEFAULTS | titles.defaults(runs)
    for of_backbone in runs.split("backbone").values():
        for own in of_backbone.split("width").values():
            of_losses = _settings_of_losses(own)
            shared = _varying(own) - of_losses
            for alike in own.variants(of_losses).values():
                yield titles.joined([tables.network_title(own), *_named(alike, shared, defaults)]), alike


def by_loss(runs: Runs) -> Iterator[tuple[str, Runs]]:
    """The runs of each variant of each loss, under a title that names what varies within that loss."""
    defaults = UNSTORED_DEFAULTS | titles.defaults(runs)
    for method, of_method in runs.split("method").items():
        varying = _varying(of_method)
        for own in of_method.variants().values():
            yield titles.joined([tables.loss_title(method, runs), *_named(own, varying, defaults)]), own


def _settings_of_losses(runs: Runs) -> set[str]:
    """The losses' own parameters, and every setting whose values are not the same for all losses."""
    by_method = runs.split("method").values()
    unequal = {name for name in _varying(runs) if len({frozenset(own.split(name)) for own in by_method}) > 1}
    return unequal | tables.settings_of_losses(runs)


def _varying(runs: Runs) -> set[str]:
    names = {name for run in runs.runs for name in run.settings} - set(runs.paper.incidental)
    return {name for name in names if len(runs.split(name)) > 1}


def _named(runs: Runs, names: Collection[str], defaults: Mapping[str, Any]) -> list[str]:
    values = {**defaults, **runs.runs[0].settings}
    return titles.settings({name: values[name] for name in sorted(names) if name in values})
