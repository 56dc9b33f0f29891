"""Tables and a figure for runs that are scored at several epochs, and for the study of a hidden label."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean, median
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from properlabels.claims.cmll import contrasts
from properlabels.claims.cmll.contrasts import Entry
from properlabels.evidence import Runs, words
from properlabels.experiments.multilabel import protocol
from properlabels.experiments.multilabel.scores import noise_floor
from properlabels.papers import Metric
from properlabels.records import Record, Status
from properlabels.report import cells, curves, style
from properlabels.report.cmll.tables import METHOD_TITLES, METRIC_TITLES

RULES = {"best": "Paper's rule", "common": "Common rule", "last": "Last epoch"}
"""The title of each stage: stopping by the loss's own validation loss, by validation log loss, or never."""
MAIN = (contrasts.PAPERS_CMLL, contrasts.BCE, contrasts.PLATT)
OTHERS = tuple(
    Entry(METHOD_TITLES[name], name)
    for name in ("two_way", "focal", "asymmetric", "spa", "ldace_ccl", "cmll_printed", "odds_ratio")
)
_ERRORS = ("ace", "mce", "ece")
_MARKS = {"best": "o", "common": "s", "last": "X"}


def scores_table(runs: Runs, entries: Sequence[Entry], stage: str) -> pd.DataFrame:
    """One network on one data set: a row a loss, of means over seeds. Each error has its noise floor."""
    rows = {words.capitalised(entry.title): _row(entry, entry.runs(runs), stage) for entry in entries}
    columns = [title for name in _ERRORS for title in (METRIC_TITLES[name], f"{METRIC_TITLES[name]} floor")]
    columns = [*columns[:2], "Log loss", "mAP", *columns[2:], "Epoch", "Seeds"]
    return pd.DataFrame.from_dict(rows, orient="index").reindex(columns=columns).fillna("not run")


def mean_score(runs: Runs, entry: Entry, metric: str, stage: str = "best") -> float:
    """Over the finished runs; NaN if there is none. ``metric`` may be a floor, such as ``ace_floor``."""
    read = partial(_scores, entry) if metric.endswith("_floor") else entry.scores
    return _mean([read(record, stage) for record in entry.runs(runs).finished], metric)


def missing_table(runs: Runs, entries: Sequence[Entry]) -> pd.DataFrame:
    """How many of each loss's planned runs have a record."""
    counts = {words.capitalised(entry.title): entry.runs(runs) for entry in entries if not entry.rescaled}
    return pd.DataFrame(
        [(len(own.records), len(own.planned)) for own in counts.values()], list(counts), ["Run", "Planned"]
    )


def hidden_label_table(runs: Runs, metric: Metric = contrasts.HIDDEN_LOG_LOSS) -> pd.DataFrame:
    """A row for each data set and head, and a column for each way to predict the hidden label."""
    rows = {}
    for dataset in runs.datasets:
        for head, width in protocol.WIDTHS.items():
            own = runs.only(dataset=dataset, width=width)
            rows[f"{dataset}, {head.split()[0].lower()}"] = [
                cells.number(_mean([record.metrics for record in arm.runs.finished], str(arm.read)), ".4f")
                for arm in contrasts.hidden_label_arms(own, metric)
            ]
    return pd.DataFrame.from_dict(
        rows, orient="index", columns=["Odds-ratio loss", "BCE", "BCE, then odds ratios"]
    )


def training_paths(runs: Runs, entries: Sequence[Entry]) -> Figure:
    """Validation curves of one network, as means over seeds: ACE against mAP, and log loss by epoch."""
    fig, (paths, log_loss) = plt.subplots(1, 2, figsize=(7, 4.2), layout="constrained")
    keys = []
    for entry, colour, dashes in zip(entries, style.COLOURS, ("-", "--", ":", "-.") * 2, strict=False):
        if not (records := entry.runs(runs).finished):
            continue
        means = {name: _mean_curve(records, name) for name in ("map", "ace", "log_loss")}
        chosen = {stage: round(median(entry.scores(r, stage)["epoch"] for r in records)) for stage in RULES}
        epochs = np.arange(1, len(means["map"]) + 1)
        _path(paths, means["map"], means["ace"], chosen, color=colour, linestyle=dashes)
        _path(log_loss, epochs, means["log_loss"], chosen, color=colour, linestyle=dashes)
        look: dict[str, Any] = {"color": colour, "linestyle": dashes}
        keys.append(Line2D([], [], label=words.capitalised(entry.title), **look))
    if not keys:
        curves.not_run(paths)
    keys += [
        Line2D([], [], color=style.GREY, marker=_MARKS[stage], linestyle="", label=title)
        for stage, title in RULES.items()
    ]
    paths.set(xlabel="mAP (better to the right)", ylabel="ACE (better below)", ylim=(0, None))
    log_loss.set(xlabel="Epoch", ylabel="Log loss (better below)")
    fig.legend(handles=keys, loc="outside upper center", ncols=3)
    return fig


def _path(ax: Axes, x: np.ndarray, y: np.ndarray, chosen: Mapping[str, int], **look: Any) -> None:
    ax.plot(x, y, linewidth=1.2, **look)
    # A square lies under a smaller circle, so both show where the two rules choose one epoch.
    for stage, size in (("common", 9), ("last", 8), ("best", 6)):
        point = x[chosen[stage] - 1], y[chosen[stage] - 1]
        ax.plot(
            *point, _MARKS[stage], color=look["color"], markersize=size, markeredgecolor="white", zorder=3
        )


def _mean_curve(records: Sequence[Record], name: str) -> np.ndarray:
    return np.array([record.details["curves"][name] for record in records], dtype=float).mean(axis=0)


def _scores(entry: Entry, record: Record, stage: str) -> dict[str, Any]:
    kept = record.details[stage]
    return entry.scores(record, stage) | noise_floor(
        (kept[entry.rescaled] if entry.rescaled else kept)["bins"]
    )


def _row(entry: Entry, runs: Runs, stage: str) -> dict[str, cells.Number]:
    found = [_scores(entry, record, stage) for record in runs.finished]
    lost = [record.status.value for record in runs.records if record.status is not Status.OK]
    notes = ", ".join(f"{lost.count(status)} {status}" for status in dict.fromkeys(lost))
    row = {"Seeds": cells.Number(len(found), ".0f", note=notes)}
    if not found:
        return row
    for name in _ERRORS:
        row[METRIC_TITLES[name]] = cells.number(_mean(found, name), ".4f")
        row[f"{METRIC_TITLES[name]} floor"] = cells.number(_mean(found, f"{name}_floor"), ".4f")
    row |= {
        "Log loss": cells.number(_mean(found, "log_loss"), ".4f"),
        "mAP": cells.number(_mean(found, "map"), ".3f"),
    }
    epochs = [scores.get("epoch", runs.records[0].run.settings["epochs"]) for scores in found]
    return row | {"Epoch": cells.number(median(epochs), "g")}


def _mean(found: Sequence[Mapping[str, Any]], name: str) -> float:
    values = [scores[name] for scores in found if scores[name] is not None]
    return fmean(values) if values else float("nan")
