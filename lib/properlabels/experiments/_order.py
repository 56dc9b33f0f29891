"""The order of work, chosen so that a grid that is stopped early leaves tables that can be read."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from properlabels.records import Run


def column(run: Run) -> tuple[int, str, str]:
    """What the runs of one comparison between methods share: a training size, a data set and a backbone."""
    return run.settings.get("train_size", 0), run.dataset, run.settings.get("backbone", "")


def ordered(runs: Sequence[Run], seconds: Callable[[Run], float]) -> list[Run]:
    """Sort runs by training size, then by the cost of their ``column``, with a method's seeds together."""
    totals: dict[Hashable, float] = defaultdict(float)
    cells: dict[Hashable, int] = {}
    for run in runs:
        totals[column(run)] += seconds(run)
        cells.setdefault(_cell(run), len(cells))
    return sorted(
        runs, key=lambda run: (column(run)[0], totals[column(run)], column(run), cells[_cell(run)], run.seed)
    )


def ordered_groups(groups: Sequence[list[Run]], rank: Mapping[Run, int]) -> list[list[Run]]:
    """Sort groups of runs by the ``rank`` of their earliest run."""
    return sorted(groups, key=lambda group: min(rank[run] for run in group))


def _cell(run: Run) -> Hashable:
    return run.experiment, run.dataset, run.method, str(run.settings)
