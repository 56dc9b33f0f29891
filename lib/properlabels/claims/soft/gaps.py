"""How far our accuracies are from the printed ones, cell by cell.

A *cell* is one method on one data set at one training size. Its *gap* is our mean accuracy minus the paper's,
in points.
"""

import pandas as pd

from properlabels.claims.soft import printed
from properlabels.claims.soft.contrasts import FIGURE_3
from properlabels.evidence import Runs
from properlabels.experiments.soft_labels import protocol

_COLUMNS = ["dataset", "train_size", "method", "seeds", "ours", "printed", "our_sd", "printed_sd"]


def by_cell(runs: Runs, score: str = "accuracy") -> pd.DataFrame:
    """A row for each printed cell that has a finished run. The runs of a cell may differ only in their seed.

    Besides both means and standard deviations, a row has the ``gap``, and ``chosen_on`` says whether the
    recovered settings were chosen on that cell.
    """
    rows = []
    for dataset, on_dataset in runs.split("dataset").items():
        for size, at_size in on_dataset.split("train_size").items():
            for method, cell in at_size.split("method").items():
                ours, theirs = cell.summary(score).cell, printed.CELLS.get((dataset, size, method))
                if theirs and ours.count:
                    rows.append(
                        (dataset, size, method, ours.count, ours.mean, theirs.mean, ours.sd, theirs.sd)
                    )
    table = pd.DataFrame(rows, columns=_COLUMNS)
    chosen_on = [(dataset, size) in protocol.RECOVERED_ON for dataset, size, *_ in rows]
    return table.assign(gap=100 * (table.ours - table.printed), chosen_on=pd.Series(chosen_on, dtype=bool))


def in_both(cells: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """The cells of Figure 3's methods that two tables share, with the second's gap as ``other_gap``."""
    names = ["dataset", "train_size", "method"]
    shared = cells.merge(others[[*names, "gap"]].rename(columns={"gap": "other_gap"}), on=names)
    return shared[shared.method.isin(FIGURE_3)]
