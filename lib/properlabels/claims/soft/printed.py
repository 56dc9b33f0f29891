"""The numbers that the soft-label paper prints in its tables."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from properlabels.evidence.effects import PRINTED_TRIALS
from properlabels.evidence.summaries import Cell

BASELINES = ("hard", "ls", "sd", "glle", "lib")
FIGURE_3_BASELINES = ("hard", "ls", "sd")
"""Section 5.2 leaves GLLE and LIB out of Figure 3, from which it draws its claim of an order."""
PROPOSED = ("t1oc", "t2oc")

SHAPES = {
    **dict.fromkeys(("mnist", "fashion_mnist", "kmnist"), (60000, 784, 10)),
    "cifar10": (60000, 3072, 10),
    "har": (10299, 562, 8),
    "letter": (20000, 16, 26),
    "optdigits": (5620, 64, 10),
    "pendigits": (10992, 16, 10),
}
"""Table 1: rows, features and classes."""


def _read() -> tuple[dict[tuple[str, int, str], Cell], dict[int, tuple[str, list[int]]]]:
    cells, datasets, sizes = {}, {}, defaultdict(list)
    for row in csv.DictReader(Path(__file__).with_suffix(".csv").read_text("utf-8").splitlines()[1:]):
        table, dataset, size = int(row.pop("table")), row.pop("dataset"), int(row.pop("train_size"))
        datasets[table] = dataset
        sizes[table].append(size)
        for method, text in row.items():
            mean, spread = map(float, text.split("/"))
            cells[dataset, size, method] = Cell(mean, spread / 2, PRINTED_TRIALS)
    return cells, {table: (datasets[table], sizes[table]) for table in datasets}


#: Each cell by data set, size and method; and each table's data set and sizes by its number.
CELLS, TABLES = _read()


def sizes(dataset: str) -> list[int]:
    """The training sizes that are printed for a data set; none, if the paper does not use it."""
    return [size for name, columns in TABLES.values() if name == dataset for size in columns]


def table_of(dataset: str, size: int) -> int:
    """The number of the table where a size belongs, whether or not the paper prints that size."""
    largest = {number: columns[-1] for number, (name, columns) in TABLES.items() if name == dataset}
    return next((number for number in largest if size <= largest[number]), max(largest))


def upsets(baselines: Sequence[str] = BASELINES) -> list[tuple[str, int, str, str]]:
    """Each data set, size, baseline and proposed method where the baseline's printed mean is the higher."""
    return [
        (dataset, size, baseline, method)
        for dataset, sizes in TABLES.values()
        for size in sizes
        for baseline in baselines
        for method in PROPOSED
        if CELLS[dataset, size, baseline].mean > CELLS[dataset, size, method].mean
    ]
