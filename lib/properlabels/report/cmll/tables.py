"""The CMLL paper's Tables 1 to 3, and the cells and titles of all our multi-label tables.

A *task* is a data set with a backbone.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from properlabels.claims.cmll import printed
from properlabels.claims.cmll.contrasts import BASELINES
from properlabels.data.multilabel.official import RESIZED_VOC2007
from properlabels.evidence import Runs, words
from properlabels.experiments.multilabel import protocol, sources
from properlabels.losses import LOSSES
from properlabels.records import Run
from properlabels.report import cells, titles
from properlabels.training.multilabel.backbones import BACKBONES, LIGHT_BACKBONES, RESOLUTION

PAPERS_LOSSES = ("cmll", *BASELINES)
"""The paper's seven losses, with CMLL moved to the front."""

NOT_RECORDED = "not recorded"
"""The cell of a score that these runs' records do not hold."""

METHOD_TITLES = {name: loss.title for name, loss in LOSSES.items()} | {
    "cmll_printed": "CMLL (equation 3)",  # "printed" would be taken for the paper's own number
    protocol.PLACEBO: "Placebo",
}
METRIC_TITLES = {
    "hamming": "Hamming",
    "map": "mAP",
    "auc": "AUC",
    "auc_pooled": "pooled AUC",
    "ace": "ACE",
    "mce": "MCE",
    "ece": "ECE",
    "ace_macro": "ACE by label",
    "mce_macro": "MCE by label",
    "ece_macro": "ECE by label",
    "ace_macro_10": "ACE by label in 10 bins",
    "ace_macro_10_with_empty": "ACE by label in 10 bins with the empty ones",
    "mce_macro_10": "MCE by label in 10 bins",
    "ece_macro_10": "ECE by label in 10 bins",
    "log_loss": "Log loss",
    "pair_log_loss": "Pair log loss",
    "distance": "Distance from truth",
}


def loss_title(method: str, runs: Runs | None = None) -> str:
    """A loss's name in a table. A plugin's title comes from the selection ``runs``."""
    return METHOD_TITLES.get(method) or (titles.of_plugin(runs, "loss", method) if runs else method)


def data_title(runs: Runs) -> str:
    """The name of the one data set that these runs read. It tells a copy or a stand-in from the benchmark."""
    (name,) = runs.datasets
    if not all(map(sources.is_of_benchmark, runs.runs)):
        return f"a folder named {name}, which is not that benchmark"
    if any(record.run.data == RESIZED_VOC2007 for record in runs.records):
        return "resized VOC2007"
    return "constructed data" if name == "constructed" else titles.dataset(runs, name)


def setting_title(runs: Runs) -> str:
    """The data and the scale of runs that share both, such as "VOC2007 at 112 pixels"."""
    return f"{data_title(runs)} {_scale(runs.runs[0])}"


def origin(*selections: Runs) -> str:
    """For a caption: the data sets, the profiles and the number of seeds behind some selections."""
    ran = [runs for runs in selections if runs.records]
    names = {data_title(own): None for runs in ran for own in runs.split("dataset").values() if own.records}
    if not names:
        return "Not run."
    profiles = {f"`{record.run.profile}`": None for runs in ran for record in runs.records}
    heading = "Profiles" if len(profiles) > 1 else "Profile"
    return f"On {words.listed(names)}. {heading} {words.listed(profiles)}, {words.seeds(*ran)}."


def by_task(runs: Runs) -> dict[str, Runs]:
    """The runs of each task, under a title such as "VOC2007, ResNet-50"."""
    return {
        data_title(on_dataset) + ("" if name == protocol.NO_BACKBONE else f", {_backbone(name, runs)}"): own
        for on_dataset in runs.split("dataset").values()
        for name, own in on_dataset.split("backbone").items()
    }


def settings_of_losses(runs: Runs) -> set[str]:
    """The names of the settings that belong to one loss: CMLL's weight, and a plugin's parameters."""
    return {
        name
        for run in runs.runs
        for name in run.settings
        if name == "weight" or name.startswith(f"{run.method}.")
    }


def score_cell(runs: Runs, metric: str, digits: int = 4, *, spread: bool = True) -> cells.Number:
    """A score's mean over seeds, at the epoch of least validation loss."""
    if runs.finished and not any(metric in record.metrics for record in runs.finished):
        return cells.number(None, "", NOT_RECORDED)
    return cells.mean(runs.summary(lambda record: record.metrics.get(metric)), digits, spread=spread)


def scores_by_task(runs: Runs) -> pd.DataFrame:
    """The paper's layout: a row for each task and metric, and a column for each of its losses."""
    rows = {
        (task, METRIC_TITLES[metric]): cells.with_best(
            (score_cell(own.only(method=loss), metric) for loss in PAPERS_LOSSES), metric
        )
        for task, own in by_task(runs).items()
        for metric in printed.METRICS
    }
    return _frame(rows, list(map(loss_title, PAPERS_LOSSES)))


def beside_printed(runs: Runs, dataset: str) -> pd.DataFrame:
    """One of Tables 1 to 3. Under each of the paper's rows stands one of ours for each protocol that ran.

    A row on the table's own data set is marked "here", and any other by its data and scale. AUC follows mAP
    where it was recorded. A plugin's loss has a column of its own, and so has each value of a loss's own
    parameter.
    """
    of_losses = settings_of_losses(runs)
    others = {name for run in runs.runs for name in run.settings} - of_losses
    selected = runs.split("method")
    columns: dict[str, tuple[str, Runs]] = {}
    for method in dict.fromkeys([*PAPERS_LOSSES, *selected]):
        variants = selected[method].variants(others) if method in selected else {"": runs.on([])}
        columns |= {_titled(loss_title(method, runs), name): (method, own) for name, own in variants.items()}

    rows = {}
    for backbone in dict.fromkeys([*BACKBONES, *runs.split("backbone")]):
        ours = _protocols(runs, dataset, backbone)
        for metric in ("hamming", "map", "auc", "ace", "mce"):
            place = _backbone(backbone, runs), METRIC_TITLES[metric]
            if backbone in BACKBONES and metric in printed.METRICS:
                rows[*place, "paper"] = cells.with_best(
                    (_printed(dataset, backbone, metric, m) for m, _ in columns.values()), metric
                )
            for name, members in ours.items():
                if metric in printed.METRICS or any(metric in record.metrics for record in members.finished):
                    inside = set(members.runs).__contains__
                    rows[*place, name] = cells.with_best(
                        (score_cell(own.where(inside), metric) for _, own in columns.values()), metric
                    )
    return _frame(rows, list(columns))


def network_title(runs: Runs) -> str:
    """The network of runs that share one, such as "ResNet-50", "Linear head" or "ResNet-50, wide head"."""
    settings = runs.runs[0].settings
    name, width = settings["backbone"], settings.get("width")
    heads = {each: title for title, each in protocol.WIDTHS.items()}
    head = None if width is None else heads.get(width, f"Head of {width} units")
    if name == protocol.NO_BACKBONE:
        return head or name
    return titles.joined([_backbone(name, runs), head and head.lower()])


def _protocols(runs: Runs, dataset: str, backbone: str) -> dict[str, Runs]:
    """One backbone's runs under the title of their row: by data, scale, and the settings of all losses."""
    of_losses, found = settings_of_losses(runs), {}
    here = runs.on([dataset])
    if here.records:
        for profile, own in here.only(backbone=backbone).split("profile").items():
            for name, variant in own.variants(of_losses).items():
                found[_titled("here" if profile == "paper" else f"here, {profile}", name)] = variant
    elsewhere = runs.only(backbone=backbone).where(lambda run: run.dataset != dataset)
    for scale in dict.fromkeys(map(_scale, elsewhere.runs)):
        own = elsewhere.where(lambda run: _scale(run) == scale)  # noqa: B023  (called at once)
        for name, variant in own.variants(of_losses).items():
            if variant.records:
                found[_titled(setting_title(variant), name)] = variant
    return found


def _scale(run: Run) -> str:
    if not sources.trains_whole_network(run):
        return "with frozen features"
    return f"at {run.settings.get('resolution', RESOLUTION)} pixels"


def _printed(dataset: str, backbone: str, metric: str, loss: str) -> cells.Number:
    return cells.number(printed.PRINTED.get((dataset, backbone, metric, loss)), ".4f", "–")


def _titled(title: str, variant: str) -> str:
    return f"{title}, {variant}" if variant else title


def _backbone(name: str, runs: Runs) -> str:
    network = (BACKBONES | LIGHT_BACKBONES).get(name)
    return network.title if network else titles.of_plugin(runs, "network", name)


def _frame(rows: Mapping[Any, Sequence[object]], columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(list(rows)), columns)
