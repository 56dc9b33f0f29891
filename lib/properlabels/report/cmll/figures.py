"""Figures of the CMLL experiments, from what the records keep. A panel with no record says so."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from properlabels.claims.cmll import contrasts, printed
from properlabels.evidence import Runs, by_contrast
from properlabels.experiments.multilabel.scores import BINS, STAGES
from properlabels.papers import CMLL
from properlabels.records import Record
from properlabels.report import curves, forest, show, style
from properlabels.report.cmll import tables
from properlabels.report.cmll.tables import METHOD_TITLES, METRIC_TITLES


def mean_bins(runs: Runs, loss: str, stage: str = "best") -> pd.DataFrame:
    """One task's occupied bins over all seeds: ``predicted``, ``observed``, and the ``count`` of a seed."""
    entry = tables.entry(loss)
    kept = [record.details[stage] for record in entry.runs(runs).finished]
    seeds = [(each[entry.rescaled] if entry.rescaled else each)["bins"] for each in kept]
    count, positives, predicted = (
        np.array([bins[name] for bins in seeds]).reshape(-1, BINS)
        for name in ("count", "positives", "predicted")
    )
    used = np.flatnonzero(count.sum(axis=0))
    total = count.sum(axis=0)[used]
    columns = {
        "predicted": (count * predicted).sum(axis=0)[used] / total,
        "observed": positives.sum(axis=0)[used] / total,
        "count": total / len(seeds),
    }
    return pd.DataFrame(columns, used)


def reliability_diagrams(runs: Runs, methods: Sequence[str], stage: str = "best") -> Figure:
    """On one task, a diagram for each loss, above the number of predictions in each bin."""
    rows = -(-len(methods) // 2)
    fig, grid = plt.subplots(
        2 * rows, 2, figsize=(5.6, 3.0 * rows), height_ratios=[3, 1] * rows, sharex=True, sharey="row"
    )
    for place in range(2 * rows):
        top, bottom = grid[2 * (place // 2) : 2 * (place // 2) + 2, place % 2]
        if place >= len(methods):
            top.set_visible(False)
            bottom.set_visible(False)
            continue
        bins = mean_bins(runs, methods[place], stage)
        top.plot([0, 1], [0, 1], color=style.GREY, linestyle="--", linewidth=1)
        top.set(title=tables.entry(methods[place]).title, xlim=(0, 1), ylim=(0, 1))
        if bins.empty:
            curves.not_run(top)
        else:
            top.plot(
                bins.predicted, bins.observed, marker="o", markersize=3.5, color=style.BLUE, clip_on=False
            )
            bottom.bar((bins.index + 0.5) / BINS, bins["count"], width=1 / BINS, color=style.GREY, log=True)
            bottom.set_yticks([1, 100, 10_000])
        if place % 2 == 0:
            top.set_ylabel("Observed frequency")
            bottom.set_ylabel("Count")
    fig.supxlabel("Predicted probability", fontsize="medium")
    return fig


def heat_maps(runs: Runs, methods: Sequence[str]) -> Figure:
    """On one task, the correlations of the test labels, and of each loss's predictions at seed 0."""
    found = {m: [r.details for r in runs.only(method=m).finished if "labels" in r.details] for m in methods}
    first: Mapping[str, Any] = next((kept[0] for kept in found.values() if kept), {})
    panels = {"Labels": first.get("label_correlations")}
    panels |= {
        METHOD_TITLES[m]: kept[0]["best"]["correlations"] if kept else None for m, kept in found.items()
    }
    names, rows = first.get("labels", []), -(-len(panels) // 2)
    fig, grid = plt.subplots(rows, 2, figsize=(7, 3.9 * rows), sharex=True, sharey=True, squeeze=False)
    matrices = {title: _square(pairs, len(names)) for title, pairs in panels.items() if pairs}
    limit = max((np.nanmax(np.abs(matrix)) for matrix in matrices.values()), default=1)
    for ax in grid.flat[len(panels) :]:
        ax.set_visible(False)
    for ax, title in zip(grid.flat, panels, strict=False):
        ax.set_title(title)
        ax.grid(visible=False)
        ax.set_xticks(range(len(names)), names, rotation=90, fontsize=9)
        ax.set_yticks(range(len(names)), names, fontsize=9)
        if title in matrices:
            image = ax.imshow(matrices[title], cmap="RdBu_r", vmin=-limit, vmax=limit)
        else:
            curves.not_run(ax)
    if matrices:
        fig.colorbar(image, ax=grid, shrink=0.6, label="Correlation", location="top")
    return fig


def lambda_sweep(runs: Runs, method: str, metric: str) -> Figure:
    """For each task, a form of CMLL minus BCE against its weight, at the best and at the last epoch."""
    tasks = tables.by_task(runs)
    fig, axes = curves.panels(list(tasks), r"Weight $\lambda$", f"{METRIC_TITLES[metric]} minus BCE's")
    for ax, own in zip(axes, tasks.values(), strict=True):
        weights, bce = dict(sorted(own.only(method=method).split("weight").items())), own.only(method="bce")
        lines = {
            f"{stage} epoch": {w: each.minus(bce, STAGES[stage] + metric).cell for w, each in weights.items()}
            for stage in ("best", "last")
        }
        curves.draw(ax, lines, list(lines), intervals=True)
        ax.axhline(0, color=style.BLACK, linewidth=0.8)
        ax.set(xscale="log", xlim=(min(weights) / 1.5, max(weights) * 1.5))
        ax.set_xticks(list(weights), [f"{weight:g}" for weight in weights])
        ax.minorticks_off()
    return curves.legend_above(fig)


def show_main_effects(records: Sequence[Record] | None = None, *, anchor: str | None = None) -> None:
    """Show CMLL's calibration error over BCE's in each of our experiments, beside the printed ratios."""
    heads, full = contrasts.heads(records), Runs.of(CMLL, "paper", records=records)
    wide, whole = contrasts.study("wide", records), contrasts.study("end-to-end", records)
    series = {
        "Ours: heads, best epoch": contrasts.effects(heads, "cmll", "bce"),
        "Ours: wide heads, last epoch": contrasts.effects(wide, "cmll", "bce", stage="last"),
        "Ours: small whole networks": contrasts.effects(whole, contrasts.PAPERS_CMLL, "bce"),
        "Ours: printed protocol": contrasts.effects(full, "cmll", "bce"),
    }
    every = [effect for effects in series.values() for effect in effects]
    if not every:
        show.say("No CMLL effects have been run.")
        return
    theirs = {
        contrast: {
            dataset: value
            for dataset in printed.TABLES.values()
            if dataset not in {effect.dataset for effect in group}
            and (value := contrasts.printed_effect(dataset, "cmll", "bce", group[0].metric.name))
        }
        for contrast, group in by_contrast(every).items()
    }
    show.figure(
        forest.plot(series, printed=theirs),
        caption="The calibration error of CMLL over that of plain cross-entropy (BCE): the mean gap between "
        f"confidence and frequency (ACE), and the largest (MCE). {forest.HOW_TO_READ} Heads are trained on "
        "fixed features, profile `reduced`. Diamonds are the paper's Tables 1 to 3, averaged over its two "
        "backbones: whole networks, on other data.",
        alt="For each data set, the ratio of CMLL's calibration error to BCE's, beside the printed ratios.",
        runs=[
            each.where(lambda run: run.method in ("cmll", "bce"))
            for each in (heads, whole, full)
            if each.records
        ],
        anchor=anchor,
    )


def _square(pairs: list[int | None], size: int) -> NDArray[np.float64]:
    matrix = np.full((size, size), np.nan)
    first, second = np.triu_indices(size, 1)
    matrix[first, second] = matrix[second, first] = np.array(pairs, dtype=float) / 100
    return matrix
