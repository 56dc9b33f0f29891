"""What the runs of the printed image network show, in words and tables that hold for any number of them."""

import math
from collections.abc import Iterator
from statistics import fmean, median

import pandas as pd
from scipy import stats

from properlabels.claims.soft import printed
from properlabels.claims.soft.contrasts import FIGURE_3
from properlabels.evidence import Runs, words
from properlabels.evidence.effects import FEWEST_SEEDS
from properlabels.records import Record
from properlabels.report import cells
from properlabels.report.soft import select

JUMP = 0.05
"""A training loss has jumped while it is more than this many nats above its lowest earlier value."""
STRAY = 2.0
"""A run is stray if it is more than this many points below the median of its method's seeds."""


def _cells(runs: Runs) -> Iterator[tuple[tuple[str, int, str], Runs]]:
    """The runs of each data set, size and method of Figure 3 that has a finished one."""
    for dataset, on_dataset in select.by_dataset(runs).items():
        for size, at_size in select.by_size(on_dataset).items():
            for method, cell in at_size.split("method").items():
                if method in FIGURE_3 and cell.finished:
                    yield (dataset, size, method), cell


def numbers(runs: Runs) -> str:
    """Sentences that say how far the cells that have runs are from the printed ones."""
    found = {key: cell.summary("accuracy") for key, cell in _cells(runs)}
    if not found:
        return "No cell of Figure 3 has a run."
    gaps = [100 * abs(ours.mean - printed.CELLS[key].mean) for key, ours in found.items()]
    inside = sum(gap <= 200 * printed.CELLS[key].sd for key, gap in zip(found, gaps, strict=True))
    seeds = sorted({len(ours.values) for ours in found.values()})
    each = "one seed" if seeds == [1] else f"{' to '.join(map(str, sorted({seeds[0], seeds[-1]})))} seeds"
    where = words.listed(dict.fromkeys(words.dataset_title(dataset) for dataset, _, _ in found))
    return (
        f"We have {len(found)} of Figure 3's cells, on {where}, with {each} each. They are {fmean(gaps):.1f} "
        f"points from the printed means on average, and at most {max(gaps):.1f}. The paper's own range, of "
        f"twice its standard deviation, holds {inside} of the {len(found)}."
    )


def gains(runs: Runs) -> pd.DataFrame:
    """T1OC minus each baseline in points, beside the printed gain, at both ends of the range of sizes.

    A size that has no pair of runs gets KMNIST's rows, which say "not run".
    """
    rows = {}
    for size in (1000, 10000):
        datasets = select.by_dataset(runs.only(train_size=size))
        hinted = [name for name, own in datasets.items() if own.only(method="t1oc").finished]
        for dataset in hinted or ["kmnist"]:
            own = runs.only(dataset=dataset, train_size=size)
            for rival in ("ls", "hard"):
                ours = own.only(method="t1oc").minus(own.only(method=rival), "accuracy").scaled(100)
                ahead, behind = (printed.CELLS[dataset, size, method].mean for method in ("t1oc", rival))
                title = f"{words.dataset_title(dataset)}, {size}, over {select.method_title(rival)}"
                rows[title] = [cells.difference(ours, 1), cells.number(100 * (ahead - behind), "+.1f")]
    return pd.DataFrame(list(rows.values()), list(rows), ["Ours", "The paper's"])


def jumps(runs: Runs) -> str:
    """Sentences that say whether the runs that end inside a jump of the training loss are the stray ones."""
    logged = [record for record in runs.finished if record.run.method in FIGURE_3 and _heights(record)]
    if not logged:
        return "No published run has its training losses yet, so we cannot say."
    jumped = sum(max(_heights(record)) > JUMP for record in logged)
    inside = sum(_heights(record)[-1] > JUMP for record in logged)
    counts = (
        f"The loss jumps in {jumped} of {len(logged)} logged runs, and {inside} of them stopped in a jump."
    )

    table = [[0, 0], [0, 0]]  # by whether a run ended inside a jump, and then by whether it is stray
    for _, cell in _cells(runs):
        accuracies = cell.summary("accuracy").values
        for record in cell.finished if len(accuracies) >= FEWEST_SEEDS else ():
            if heights := _heights(record):
                stray = 100 * (median(accuracies) - (record.metrics["accuracy"] or 0.0)) > STRAY
                table[heights[-1] > JUMP][stray] += 1
    (calm, calm_stray), (jumping, jumping_stray) = table
    if not calm + calm_stray + jumping + jumping_stray:
        return f"{counts} None is in a cell with three seeds, so we cannot yet say which runs are stray."
    if not calm_stray + jumping_stray:
        return f"{counts} No logged run is stray, so there is nothing yet for the jumps to explain."
    p_value = stats.fisher_exact(table, alternative="greater").pvalue
    answer = "So the two go together" if p_value < 0.025 else "That does not show a link"
    return (
        f"{counts} The stray runs are {jumping_stray} of the {jumping + jumping_stray} that stopped in a "
        f"jump, and {calm_stray} of the {calm + calm_stray} others. "
        f"{answer} (Fisher's test, p = {p_value:.3f})."
    )


def widths(narrow: Runs, wide: Runs) -> pd.DataFrame:
    """The narrow network's accuracy minus the printed network's at the same seeds, in points."""
    differences: dict[str, list[float]] = {}
    for (dataset, size, method), cell in _cells(wide):
        same = narrow.only(dataset=dataset, train_size=size, method=method)
        if values := same.minus(cell, "accuracy").scaled(100).values:
            differences.setdefault(select.method_title(method), []).extend(values)
    rows = [[cells.number(fmean(values), "+.1f"), len(values)] for values in differences.values()]
    return pd.DataFrame(rows, list(differences), ["Narrow minus printed network", "Pairs of runs"])


def _heights(record: Record) -> list[float]:
    """For each epoch, how far the training loss is above its lowest value so far."""
    heights, lowest = [], math.inf
    for loss in record.details.get("losses", ()):
        lowest = min(lowest, loss)
        heights.append(loss - lowest)
    return heights
