"""The CMLL paper's Tables 1 to 3, and tables of our own runs in the same layout.

A *task* is a data set with a backbone. A loss is named by its method, or is ``bce_platt`` or
``bce_temperature`` for BCE recalibrated after training.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from properlabels.claims.cmll import printed
from properlabels.claims.cmll.contrasts import BASELINES, Entry
from properlabels.evidence import Runs, words
from properlabels.experiments.multilabel import protocol
from properlabels.losses import LOSSES
from properlabels.report import cells
from properlabels.training.multilabel.backbones import BACKBONES, LIGHT_BACKBONES

PAPERS_LOSSES = ("cmll", *BASELINES)
"""The paper's seven losses, with CMLL moved to the front."""

METHOD_TITLES = {name: loss.title for name, loss in LOSSES.items()} | {
    "cmll_printed": "CMLL (equation 3)",  # "printed" would be taken for the paper's own number
    protocol.PLACEBO: "Placebo",
    "bce_temperature": "BCE + temperature",
    "bce_platt": "BCE + Platt",
}
METRIC_TITLES = {
    "hamming": "Hamming",
    "map": "mAP",
    "ace": "ACE",
    "mce": "MCE",
    "ece": "ECE",
    "ace_macro": "ACE per label",
    "mce_macro": "MCE per label",
    "ece_macro": "ECE per label",
    "log_loss": "Log loss",
    "pair_log_loss": "Pair log loss",
    "distance": "Distance from truth",
}


def entry(loss: str) -> Entry:
    """A loss under its title in a table. A plugin's title is its name."""
    title = METHOD_TITLES.get(loss, loss)
    if loss in ("bce_platt", "bce_temperature"):
        return Entry(title, "bce", rescaled=loss.removeprefix("bce_"))
    return Entry(title, loss)


def by_task(runs: Runs) -> dict[str, Runs]:
    """The runs of each task, under a title such as "VOC2007, ResNet-50"."""
    return {
        words.dataset_title(dataset) + ("" if name == protocol.NO_BACKBONE else f", {_backbone(name)}"): own
        for dataset, on_dataset in runs.split("dataset").items()
        for name, own in on_dataset.split("backbone").items()
    }


def by_loss(runs: Runs) -> dict[str, tuple[Entry, Runs]]:
    """The runs of each loss and of each variant of it, under a title such as "BCE, epochs 3"."""
    return {
        _titled(entry(method).title, name): (entry(method), own)
        for method, of_method in runs.split("method").items()
        for name, own in of_method.variants().items()
    }


def settings_of_losses(runs: Runs) -> set[str]:
    """The names of the settings that belong to one loss: CMLL's weight, and a plugin's parameters."""
    return {name for run in runs.runs for name in run.settings if name == "weight" or "." in name}


def scores_by_loss(runs: Runs, metrics: Sequence[str]) -> pd.DataFrame:
    """One data set: a row for each loss and each variant of it, and a column for each metric."""
    rows = {
        title: [_cell(own, loss, metric) for metric in metrics]
        for title, (loss, own) in by_loss(runs).items()
    }
    titles = [METRIC_TITLES[metric] for metric in metrics]
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="Loss"), titles)


def scores_by_task(runs: Runs) -> pd.DataFrame:
    """The paper's layout: a row for each task and metric, and a column for each of its losses."""
    rows = {
        (task, METRIC_TITLES[metric]): [_cell(own, entry(loss), metric) for loss in PAPERS_LOSSES]
        for task, own in by_task(runs).items()
        for metric in printed.METRICS
    }
    return _frame(rows, [entry(loss).title for loss in PAPERS_LOSSES])


def beside_printed(runs: Runs, dataset: str) -> pd.DataFrame:
    """One of Tables 1 to 3. Under each of the paper's rows stands one of ours for each protocol that ran.

    A plugin's loss has a column of its own, and so has each value of a loss's own parameter. Until something
    has run, the table has the paper's rows alone.
    """
    of_losses = settings_of_losses(runs)
    others = {name for run in runs.runs for name in run.settings} - of_losses
    selected = runs.split("method")
    columns: dict[str, tuple[str, Runs]] = {}
    for method in dict.fromkeys([*PAPERS_LOSSES, *selected]):
        variants = selected[method].variants(others) if method in selected else {"": runs.on([])}
        columns |= {_titled(entry(method).title, name): (method, own) for name, own in variants.items()}

    backbones, rows = runs.split("backbone"), {}
    for backbone in dict.fromkeys([*BACKBONES, *backbones]):
        ours = _protocols(backbones.get(backbone, runs.on([])), of_losses) if runs.records else {}
        for metric in printed.METRICS:
            place = _backbone(backbone), METRIC_TITLES[metric]
            if backbone in BACKBONES:
                rows[*place, "paper"] = [_printed(dataset, backbone, metric, m) for m, _ in columns.values()]
            for name, members in ours.items():
                rows[*place, name] = [
                    _cell(own.where(members.__contains__), entry(method), metric)
                    for method, own in columns.values()
                ]
    return _frame(rows, list(columns))


def _protocols(runs: Runs, of_losses: Collection[str]) -> dict[str, set[object]]:
    """One task's runs, by their profile and by the settings that all losses share."""
    return {
        _titled("here" if profile == "paper" else f"here, {profile}", name): set(own.runs)
        for profile, of_profile in runs.split("profile").items()
        for name, own in of_profile.variants(of_losses).items()
    }


def _cell(runs: Runs, loss: Entry, metric: str) -> cells.Number:
    return cells.mean(loss.runs(runs).summary(lambda record: loss.scores(record, "best").get(metric)), 4)


def _printed(dataset: str, backbone: str, metric: str, loss: str) -> cells.Number:
    return cells.number(printed.PRINTED.get((dataset, backbone, metric, loss)), ".4f", "–")


def _titled(title: str, variant: str) -> str:
    return f"{title}, {variant}" if variant else title


def _backbone(name: str) -> str:
    network = (BACKBONES | LIGHT_BACKBONES).get(name)
    return network.title if network else name


def _frame(rows: Mapping[Any, Sequence[object]], columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(list(rows)), columns)
