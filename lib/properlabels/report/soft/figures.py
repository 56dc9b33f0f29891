"""The soft-label paper's Figures 3 and 5 to 11."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from properlabels.claims.soft import printed
from properlabels.evidence import Runs
from properlabels.evidence.summaries import Cell
from properlabels.experiments.soft_labels import protocol
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.report import curves, style, titles
from properlabels.report.soft import _panels, select

_COLOUR_ORDER = ("hard", "ls", "t1oc", "t2oc", "sd", "glle", "soft", "lib")
_SHADES = ((0, 0.0), (0, 0.4), (1, 0.45), (0, 0.7))  # towards black (0) or white (1), and how far

Looks = dict[str, dict[str, Any]]


def learning_curves(runs: Runs, *, with_paper: bool = True) -> Figure:
    """Figures 3 and 11: a panel for each data set and network. The paper's means are dashed.

    Without them it is a user's own figure, whose panels stand one under another to fit a column.
    """
    panels = _by_panel(runs)
    fig, axes = curves.panels(list(panels), "Training examples", "Accuracy", 2 if with_paper else 1)
    lines = {title: select.by_variant(own, runs, networks=False) for title, own in panels.items()}
    looks = _looks(
        runs, {label: own.runs[0].method for each in lines.values() for label, own in each.items()}
    )
    for ax, (title, own) in zip(axes, panels.items(), strict=True):
        found, (dataset,) = {label: _by_size(each) for label, each in lines[title].items()}, own.datasets
        sizes = printed.sizes(dataset) if with_paper else []
        if own.finished:
            curves.draw(ax, _panels.side_by_side(found), looks)
        else:
            _panels.only_printed(ax)
        for method in METHODS:
            if sizes and method in own.split("method"):
                means = [printed.CELLS[dataset, size, method].mean for size in sizes]
                colour = style.COLOURS[_COLOUR_ORDER.index(method)]
                ax.plot(sizes, means, "--", color=colour, linewidth=1, alpha=0.7, zorder=1)
        if sizes:
            ax.plot([], [], "--", color=style.BLACK, linewidth=1, label="The paper's")
        _panels.size_axis(ax, [*sizes, *own.split("train_size")])
    return curves.legend_above(fig)


def confidences(runs: Runs) -> Figure:
    """Figures 5 and 6: a histogram of each generator's top probability, over all rows."""
    panels = {
        f"{titles.dataset(runs, dataset)}, {select.PROFILES.get(profile, profile)}": own.finished
        for dataset, on_dataset in select.by_dataset(runs).items()
        for profile, own in on_dataset.split("profile").items()
    }
    fig, axes = curves.panels(list(panels), "Probability of the most probable class", "Examples")
    for ax, records in zip(axes, panels.values(), strict=True):
        if records:
            counts = records[0].details["confidence_counts"]
            ax.stairs(counts, np.linspace(0, 1, len(counts) + 1), fill=True, color=style.BLUE)
        else:
            curves.draw(ax, {}, ())
    return fig


def sweep(runs: Runs) -> Figure:
    """Figures 7 to 10: one method at several values of lambda, with a panel for each data set and network.

    A sweep that has run at only one size is drawn against lambda, and any other against the size.
    """
    panels = _by_panel(runs)
    fig, axes = curves.panels(list(panels), "", "Accuracy")
    methods: dict[str, str] = {}
    for ax, planned in zip(axes, panels.values(), strict=True):
        begun = [of_size for of_size in select.by_size(planned).values() if of_size.records]
        own = begun[0] if len(begun) == 1 else planned
        lines = {}
        for weight, of_weight in sorted(own.split("weight").items(), reverse=True):
            for each in of_weight.variants(["train_size"]).values():
                others = {name: v for name, v in select.changes(each.runs[0]).items() if name != "weight"}
                lines[select.with_settings(f"λ = {weight}", others)] = weight, _by_size(each)
        methods |= dict.fromkeys(lines, own.runs[0].method)
        if own.finished:
            _sweep_panel(ax, own, lines, _shaded(_looks(runs, methods)))
        else:
            curves.draw(ax, {}, ())
    return curves.legend_above(fig, 3)


def _by_size(runs: Runs) -> dict[int, Cell]:
    return {size: cell.summary("accuracy").cell for size, cell in select.by_size(runs).items()}


def _looks(runs: Runs, methods: Mapping[str, str]) -> Looks:
    """The look of each label, given its method. A method has one colour in every figure.

    Plugins' methods take theirs in the order of their files, whichever of them this figure shows.
    """
    order = list(dict.fromkeys([*_COLOUR_ORDER, *titles.own(runs, "soft_label_method"), *methods.values()]))
    return {
        label: style.variant(order.index(method), list(methods.values())[:place].count(method))
        for place, (label, method) in enumerate(methods.items())
    }


def _shaded(looks: Looks) -> Looks:
    """For a figure of one method, whose curves lie close: darker and lighter shades of its colour."""
    shaded = {}
    for (label, look), (towards, share) in zip(looks.items(), cycle(_SHADES)):
        shaded[label] = look | {"color": (1 - share) * np.array(to_rgb(look["color"])) + share * towards}
    return shaded


def _by_panel(runs: Runs) -> dict[str, Runs]:
    return {
        _panel_title(own, network): own
        for on_dataset in select.by_dataset(runs).values()
        for of_profile in on_dataset.split("profile").values()
        for network, own in select.by_network(of_profile).items()
    }


def _panel_title(runs: Runs, network: str) -> str:
    """The data set, then the settings of a full-sized profile, and the network if it is not theirs."""
    run = runs.runs[0]
    usual = select.width_title(protocol.profile(run.profile, run.dataset).student.hidden)
    settings = select.PROFILES.get(run.profile)
    parts = [titles.dataset(runs, run.dataset), settings, None if settings and network == usual else network]
    return titles.joined(parts)


def _sweep_panel(
    ax: Axes, runs: Runs, lines: Mapping[str, tuple[float, Mapping[int, Cell]]], looks: Looks
) -> None:
    run, sizes = runs.runs[0], list(select.by_size(runs))
    theirs = {
        n: printed.CELLS[key].mean for n in sizes if (key := (run.dataset, n, run.method)) in printed.CELLS
    }
    dashed = {"color": "black", "ls": "--", "lw": 1, "label": f"The paper's, at λ = {protocol.WEIGHT}"}
    if len(sizes) == 1:
        curves.draw(ax, {label: {weight: row[sizes[0]]} for label, (weight, row) in lines.items()}, looks)
        for mean in theirs.values():
            ax.axhline(mean, **dashed)  # type: ignore[arg-type]
        weights = [weight for weight, _ in lines.values()]
        ax.set(xticks=weights, xlim=(max(weights) + 0.03, min(weights) - 0.03))
        ax.set_xlabel(f"λ, with {sizes[0]} examples")
    else:
        curves.draw(ax, _panels.side_by_side({label: row for label, (_, row) in lines.items()}), looks)
        ax.plot(list(theirs), list(theirs.values()), **dashed)  # type: ignore[arg-type]
        _panels.size_axis(ax, sizes)
        ax.set_xlabel("Training examples")
