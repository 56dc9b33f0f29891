"""Whether jumps in the training loss explain the image runs that score far below their other seeds."""

from statistics import fmean, median

import numpy as np
from scipy import stats

from properlabels.evidence import Runs
from properlabels.evidence.effects import FEWEST_SEEDS
from properlabels.evidence.summaries import Summary
from properlabels.records import Record
from properlabels.report.soft import select

JUMP = 0.05
"""A training loss has jumped while it is more than this many nats above its lowest earlier value."""
STRAY = 2.0
"""A run is stray if it is more than this many points below the median of its method's seeds."""


def has_jumped(record: Record) -> bool:
    """Whether the training loss jumps at any time. False if it was not logged."""
    losses = np.array(record.details.get("losses", ()))
    return bool(np.any(losses - np.minimum.accumulate(losses) > JUMP))


def stops_in_jump(record: Record) -> bool:
    """Whether training ends before the loss has recovered from a jump. False if it was not logged."""
    losses = record.details.get("losses")
    return bool(losses and losses[-1] - min(losses) > JUMP)


def logged(runs: Runs) -> list[Record]:
    """The finished runs of Figure 3's methods that have their training losses."""
    return [record for cell in select.figure_3_cells(runs).values() for record in _logged_in(cell)]


def strays(runs: Runs) -> dict[bool, list[bool]]:
    """Whether each run is stray: under ``True`` if it stops inside a jump, and under ``False`` if not.

    Cells with too few seeds for a median are left out.
    """
    found: dict[bool, list[bool]] = {True: [], False: []}
    for cell in select.figure_3_cells(runs).values():
        if len(cell.finished) >= FEWEST_SEEDS:
            for in_jump, leads in _leads(cell).items():
                found[in_jump] += [lead < -STRAY for lead in leads]
    return found


def p_value(is_stray: dict[bool, list[bool]]) -> float:
    """Fisher's one-sided test, on ``strays``, of whether runs that stop in a jump are more often stray."""
    table = [[kind.count(True), kind.count(False)] for kind in is_stray.values()]
    return float(stats.fisher_exact(table, alternative="greater").pvalue)


def costs(runs: Runs) -> Summary:
    """In each cell with both kinds of run: those that stop inside a jump minus the others, in points."""
    leads = map(_leads, select.figure_3_cells(runs).values())
    return Summary(tuple(fmean(lead[True]) - fmean(lead[False]) for lead in leads if all(lead.values())))


def _logged_in(cell: Runs) -> list[Record]:
    return [record for record in cell.finished if record.details.get("losses")]


def _leads(cell: Runs) -> dict[bool, list[float]]:
    """The points by which each logged run is above the cell's median, by whether it stops inside a jump."""
    middle = median(cell.summary("accuracy").values)
    leads: dict[bool, list[float]] = {True: [], False: []}
    for record in _logged_in(cell):
        leads[stops_in_jump(record)].append(100 * ((record.metrics["accuracy"] or 0.0) - middle))
    return leads
