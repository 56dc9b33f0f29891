"""Tables and a figure for our studies of multi-label losses."""

from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from properlabels.claims.cmll.contrasts import Entry
from properlabels.evidence import Effect, Runs, by_contrast, overall, words
from properlabels.experiments.multilabel import protocol
from properlabels.experiments.multilabel.logistic import INPUTS
from properlabels.experiments.multilabel.scores import noise_floor
from properlabels.records import Record
from properlabels.report import cells, curves, style

RULES = {"best": "Paper's rule", "common": "Common rule", "last": "Last epoch"}
"""The title of each stage: stopping by the loss's own validation loss, by validation log loss, or never."""
_MARKS = {"best": "o", "common": "s", "last": "X"}


def directions(found: Sequence[Effect]) -> dict[str, int]:
    """For each metric: 1 if the first loss is clearly better on average, -1 if worse, and otherwise 0."""
    return {group[0].metric.name: overall(group).direction for group in by_contrast(found).values()}


def inventory(models: Mapping[str, Runs]) -> pd.DataFrame:
    """How many data sets, losses, seeds and finished runs each named selection has."""
    facts = {"Data sets": "dataset", "Losses": "method", "Seeds": "seed"}
    rows = {
        name: {title: len({getattr(r.run, fact) for r in runs.finished}) for title, fact in facts.items()}
        | {"Runs": len(runs.finished)}
        for name, runs in models.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def comparison_table(rows: Mapping[str, Sequence[Effect]]) -> pd.DataFrame:
    """A row for each named comparison and a column for each metric, with means over the data sets."""
    means = {
        words.capitalised(name): {
            words.capitalised(f"{group[0].metric.title}, {group[0].metric.unit}"): cells.effect(
                overall(group)
            )
            for group in by_contrast(found).values()
        }
        for name, found in rows.items()
    }
    return pd.DataFrame(list(means.values()), list(means), dtype=object).fillna(cells.NOT_RUN)


def ace_floor(runs: Runs) -> float:
    """The mean ACE that these runs would show at their best epoch if their predictions were exactly right."""
    return fmean(noise_floor(record.details["best"]["bins"])["ace_floor"] for record in runs.finished)


def hidden_label_table(heads: Runs, regressions: Runs) -> pd.DataFrame:
    """The log loss on a hidden label, with a column for each data set and a row for each predictor."""
    with_head = {
        "BCE": ("bce", "hidden_log_loss"),
        "The odds-ratio loss": ("odds_ratio", "hidden_log_loss"),
        "BCE, then odds ratios": ("bce", "afterwards_hidden_log_loss"),
    }
    ways = {
        f"{title}, {head.lower()}": (heads.only(method=method, width=width), score)
        for title, (method, score) in with_head.items()
        for head, width in protocol.WIDTHS.items()
    }
    for title, inputs in zip(("Logistic regression", "The same, on labels alone"), INPUTS, strict=True):
        ways[title] = regressions.only(inputs=inputs), "hidden_log_loss"
    rows = {
        title: {
            name: cells.mean(own.summary(score), spread=False) for name, own in runs.split("dataset").items()
        }
        for title, (runs, score) in ways.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def training_paths(runs: Runs, entries: Sequence[Entry]) -> Figure:
    """Validation curves of one network, as means over seeds: ACE against mAP, and log loss by epoch."""
    fig, (paths, log_loss) = plt.subplots(1, 2, figsize=(7, 4.2), layout="constrained")
    keys = []
    for entry, colour, dashes in zip(entries, style.COLOURS, ("-", "--", ":", "-.") * 2, strict=False):
        if not (records := entry.runs(runs).finished):
            continue
        means = {name: mean_curve(records, name) for name in ("map", "ace", "log_loss")}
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


def mean_curve(records: Sequence[Record], name: str) -> np.ndarray:
    """A validation score after each epoch, as the mean over the records."""
    return np.array([record.details["curves"][name] for record in records], dtype=float).mean(axis=0)
