"""Figures and tables that set our accuracies beside the printed ones. ``gaps.by_cell`` gives their input."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import gaps
from properlabels.evidence import Runs, words
from properlabels.experiments.soft_labels import protocol
from properlabels.experiments.soft_labels.methods import ENHANCERS, METHODS
from properlabels.report import cells, curves, effects, style


def scatter(readings: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each named table of cells, in which each cell's accuracy is set against the printed one."""
    fig, axes = curves.panels(list(readings), "The paper's accuracy", "Our accuracy")
    fig.set_size_inches(6.4, 3.9)
    for ax, table in zip(axes, readings.values(), strict=True):
        ax.axline((0.5, 0.5), slope=1, color=style.GREY, linewidth=1, zorder=1)
        images, enhanced = table.dataset.isin(protocol.IMAGES), table.method.isin(ENHANCERS)
        kinds = {"Tabular data": ~images & ~enhanced, "Images": images & ~enhanced, "GLLE or LIB": enhanced}
        for place, (label, chosen) in enumerate(kinds.items()):
            own = table[chosen]
            ax.plot(own.printed, own.ours, ls="", markersize=3, alpha=0.6, label=label, **style.look(place))
        ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    return curves.legend_above(fig)


def gap_sizes(table: pd.DataFrame) -> pd.DataFrame:
    """The size of the gaps in each group of cells. Those on which the settings were chosen stand apart."""
    images, enhanced = table.dataset.isin(protocol.IMAGES), table.method.isin(ENHANCERS)
    groups = {
        "Where the settings were chosen": table.chosen_on & ~enhanced,
        "Other tabular cells": ~table.chosen_on & ~images & ~enhanced,
        "Images": images & ~enhanced,
        "GLLE": table.method == "glle",
        "LIB": table.method == "lib",
    }
    return sizes({name: table[chosen] for name, chosen in groups.items()})


def sizes(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each named table of cells: how many it has, and the mean and the largest size of a gap."""
    rows = {
        name: {
            "Cells": cells.number(len(table), ".0f"),
            "Mean gap": cells.number(table.gap.abs().mean(), ".1f"),
            "Largest": cells.number(table.gap.abs().max(), ".1f"),
        }
        for name, table in tables.items()
    }
    return pd.DataFrame(rows).T


def factorial(study: Runs) -> pd.DataFrame:
    """For each combination of the three changes: the gaps that it leaves, and T1OC's gain over smoothing."""
    combinations = {}
    for own in study.variants(["weight"]).values():
        settings = own.runs[0].settings
        changed = {
            "schedule": "schedule" in settings,
            "rate": settings["learning_rate"] != protocol.PROFILES["paper"].student.learning_rate,
            "labels": "hard_labels" in settings,
        }
        combinations[tuple(name for name in changed if changed[name])] = own
    named = {
        words.listed(key).capitalize() or "None": combinations[key] for key in sorted(combinations, key=len)
    }
    table = sizes({name: gaps.by_cell(own) for name, own in named.items()}).drop(columns="Cells")
    table["T1OC minus LS"] = [effects.cell(soft.gains(own, "t1oc", "ls")) for own in named.values()]
    return table.rename_axis("Changed")


def spreads(table: pd.DataFrame) -> pd.DataFrame:
    """Each method's standard deviation over seeds, ours and the paper's, as a mean over cells in points."""
    means = 100 * table.groupby("method", sort=False)[["our_sd", "printed_sd"]].mean()
    means = means.rename(index={name: method.title for name, method in METHODS.items()}).rename_axis(None)
    return cells.numbers(means.set_axis(["Ours", "The paper's"], axis=1), ".2f")
