"""Two possible causes of the gap from the paper's numbers on images: the width, and the hard labels."""

from statistics import fmean

import pandas as pd

from properlabels.experiments.soft_labels import _readings, protocol
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.report.soft_paper import _networks, printed
from properlabels.report.soft_paper.results import Arm, Results, dataset_title
from properlabels.report.stats import summarise

SIZE = _readings.NARROW_SIZES[0]
"""The number of training images at which both causes were tried."""
DRAWN, MOST_PROBABLE, SOFT_ALONE = "Drawn labels", "Most probable labels", "Soft alone"
NARROW, WIDE, PRINTED = "Ours, 4 × 512", "Ours, 4 × 5000", "The paper's, 4 × 5000"


def by_width(results: Results, dataset: str, methods: tuple[str, ...], seed: int) -> pd.DataFrame:
    """The accuracy of each network at one seed, and the paper's mean. NaN where there is no run."""

    def ours(network: _networks.Network, method: str) -> float:
        held = results.records(network.profile, dataset, SIZE, network.arm(method))
        return summarise([record for record in held if record.run.seed == seed], "accuracy").mean

    wide, narrow = _networks.of(dataset)
    rows = {
        NARROW: [ours(narrow, method) for method in methods],
        WIDE: [ours(wide, method) for method in methods],
        PRINTED: [printed.CELLS[dataset, SIZE, method].mean for method in methods],
    }
    return pd.DataFrame(rows, index=[METHODS[method].title for method in methods]).T


def gaps(results: Results) -> pd.DataFrame:
    """The narrow network's accuracy minus the paper's, in points. NaN unless every seed has run.

    The first two columns are means over the five methods that read the hard label. Soft reads none.
    """
    readers = [method for method in _readings.SIX_METHODS if method != "soft"]

    def mean_gap(dataset: str, arms: list[Arm]) -> float:
        return fmean(_networks.gap(results, "reduced", dataset, SIZE, arm) for arm in arms)

    rows = {}
    for dataset in protocol.IMAGES:
        narrow = _networks.Network(dataset, narrow=True)
        rows[dataset_title(dataset)] = {
            DRAWN: mean_gap(dataset, [narrow.arm(method) for method in readers]),
            MOST_PROBABLE: mean_gap(dataset, [Arm(method, "fitted") for method in readers]),
            SOFT_ALONE: mean_gap(dataset, [narrow.arm("soft")]),
        }
    return pd.DataFrame(rows).T
