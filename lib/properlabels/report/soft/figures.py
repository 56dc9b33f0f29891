"""The soft-label paper's Figures 3 and 5 to 11, and our forest plot of its main effect."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from properlabels.claims.soft import contrasts, printed
from properlabels.evidence import Effect, Runs, words
from properlabels.evidence.summaries import Cell
from properlabels.experiments.soft_labels import protocol
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.records import Record
from properlabels.report import curves, forest, show, style
from properlabels.report.soft import _panels, select

LOOKS = ("Hard", "LS", "T1OC", "T2OC", "SD", "GLLE", "Soft", "LIB")
"""The methods in the order of their colours."""


def learning_curves(runs: Runs) -> Figure:
    """Figures 3 and 11. For each data set, our accuracies stand beside the paper's, on equal axes.

    The network with the most records gets the curves, and stars mark the runs of any other.
    """
    datasets = select.by_dataset(runs)
    fig, pairs = _panels.pairs(len(datasets))
    order = list(LOOKS)
    for (dataset, own), (left, right) in zip(datasets.items(), pairs, strict=True):
        main, drawn = select.main_network(own)
        networks = {name: _accuracies(each) for name, each in select.by_network(own).items()}
        order += [title for found in networks.values() for title in found if title not in order]
        if drawn.finished:
            curves.draw(left, _panels.side_by_side(networks.pop(main)), order)
        else:
            curves.not_run(left)
        for name, found in networks.items():
            _stars(left, found, order, f"Ours, {name}")
        left.set(title=f"{words.dataset_title(dataset)}: ours, {main}", ylabel="Accuracy")
        sizes = printed.sizes(dataset)
        if sizes:
            theirs = {
                METHODS[method].title: {size: printed.CELLS[dataset, size, method] for size in sizes}
                for method in METHODS
                if method in own.split("method")
            }
            curves.draw(right, _panels.side_by_side(theirs), order)
            right.set_title(
                f"The paper's, {select.width_title(protocol.profile('paper', dataset).student.hidden)}"
            )
        else:
            curves.not_run(right, "not in the paper")
        _panels.size_axis(right, [*sizes, *own.split("train_size")])
    return curves.legend_above(fig)


def our_curves(runs: Runs) -> Figure:
    """One network's learning curves on one data set."""
    found = _accuracies(runs)
    fig, (ax,) = curves.panels([words.dataset_title(runs.datasets[0])], "Training examples", "Accuracy")
    curves.draw(ax, found, list(dict.fromkeys([*LOOKS, *found])))
    return curves.legend_above(fig, 5)


def confidences(runs: Runs) -> Figure:
    """Figures 5 and 6: a histogram of each generator's top probability, over all rows."""
    panels = {
        words.dataset_title(dataset) + ("" if profile == "paper" else f" ({profile})"): own.finished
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
    """Figures 7 to 10: one method at several values of lambda, with a panel for each network that has them.

    A sweep at one size is drawn against lambda, and any other against the size.
    """
    panels = {}
    for dataset, on_dataset in select.by_dataset(runs).items():
        networks = select.by_network(on_dataset)
        swept = {name: own for name, own in networks.items() if _has_other_weights(own)}
        for name, own in (swept or dict([select.main_network(on_dataset)])).items():
            panels[f"{words.dataset_title(dataset)}, {name}"] = own
    fig, axes = curves.panels(list(panels), "", "Accuracy")
    order: list[str] = []
    for ax, own in zip(axes, panels.values(), strict=True):
        lines = {
            ", ".join(filter(None, [f"λ = {weight}", variant])): (weight, _by_size(each))
            for weight, of_weight in sorted(own.split("weight").items(), reverse=True)
            for variant, each in of_weight.variants(["train_size"]).items()
        }
        order += [label for label in lines if label not in order]
        if own.finished:
            _sweep_panel(ax, own, lines, order)
        else:
            curves.draw(ax, {}, ())
    return curves.legend_above(fig, 3)


def show_main_effects(records: Sequence[Record] | None = None, *, anchor: str | None = None) -> None:
    """Show what T1OC gains under each reading of the paper, beside the printed gains."""
    series: dict[str, list[Effect]] = {}
    used, notes = [], []
    for reading in (contrasts.UCI, contrasts.IMAGES, contrasts.FITTED, contrasts.NARROW):
        runs = reading.runs(records).where(lambda run: run.method in ("hard", "ls", "t1oc"))
        if effects := [*contrasts.gains(runs, "t1oc", "ls"), *contrasts.gains(runs, "t1oc", "hard")]:
            series.setdefault(f"Ours: {reading.title.lower()}", []).extend(effects)
            used.append(select.classifiers(runs))
            if reading.study:
                notes.append(f"*{reading.title}*, profile `{reading.profile}`. {reading.description}")
    if not series:
        show.say("No soft-label effects have been run.")
        return
    show.figure(
        forest.plot(series),
        caption="What one runner-up class (T1OC) gains over label smoothing (LS) and over hard labels, "
        f"averaged over the training sizes that we ran. {forest.HOW_TO_READ} Diamonds are the paper's gains "
        f"at the same sizes. {' '.join(notes)}",
        alt="For each data set, our gain in accuracy from T1OC with its interval, beside the printed gain.",
        runs=used,
        anchor=anchor,
    )


def _by_size(runs: Runs) -> dict[int, Cell]:
    return {size: cell.summary("accuracy").cell for size, cell in select.by_size(runs).items()}


def _accuracies(runs: Runs) -> dict[str, dict[int, Cell]]:
    return {title: _by_size(own) for title, own in select.by_method(runs).items()}


def _has_other_weights(runs: Runs) -> bool:
    return any(record.run.settings["weight"] != protocol.WEIGHT for record in runs.records)


def _stars(ax: Axes, found: Mapping[str, Mapping[int, Cell]], order: Sequence[str], label: str) -> None:
    points = [(title, size, cell) for title, row in found.items() for size, cell in row.items() if cell.count]
    for title, size, cell in points:
        colour = style.look(order.index(title))["color"]
        ax.plot(1.1 * size, cell.mean, "*", color=colour, markersize=9, markeredgecolor="black")
    if points:
        ax.plot([], [], "*", color="white", markeredgecolor="black", label=label)


def _sweep_panel(
    ax: Axes, runs: Runs, lines: Mapping[str, tuple[float, Mapping[int, Cell]]], order: Sequence[str]
) -> None:
    run, sizes = runs.runs[0], list(select.by_size(runs))
    theirs = {
        n: printed.CELLS[key].mean for n in sizes if (key := (run.dataset, n, run.method)) in printed.CELLS
    }
    dashed = {"color": "black", "ls": "--", "lw": 1, "label": f"The paper's, at λ = {protocol.WEIGHT}"}
    if len(sizes) == 1:
        curves.draw(ax, {label: {weight: row[sizes[0]]} for label, (weight, row) in lines.items()}, order)
        for mean in theirs.values():
            ax.axhline(mean, **dashed)  # type: ignore[arg-type]
        weights = [weight for weight, _ in lines.values()]
        ax.set(xticks=weights, xlim=(max(weights) + 0.03, min(weights) - 0.03))
        ax.set_xlabel(f"λ, with {sizes[0]} examples")
    else:
        curves.draw(ax, _panels.side_by_side({label: row for label, (_, row) in lines.items()}), order)
        ax.plot(list(theirs), list(theirs.values()), **dashed)  # type: ignore[arg-type]
        _panels.size_axis(ax, sizes)
        ax.set_xlabel("Training examples")
