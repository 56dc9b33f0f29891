"""The soft-label paper's tables, and our tables of differences between its methods."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from properlabels.claims.soft import printed
from properlabels.evidence import Runs, words
from properlabels.experiments.soft_labels import protocol
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.report import cells
from properlabels.report.cells import Number
from properlabels.report.soft import select

_GENERATOR = {
    "Accuracy": "generator_accuracy",
    "Precision": "precision",
    "Recall": "recall",
    "F1": "f1",
    "Mean top probability": "confidence",
}


def shapes(runs: Runs) -> pd.DataFrame:
    """Table 1: the shape of the data that each generator read, with the printed one where it differs."""
    rows = {}
    for dataset, own in select.by_dataset(runs).items():
        ours = own.finished[0].details["shape"] if own.finished else None
        theirs = printed.SHAPES.get(dataset, ours)
        rows[words.dataset_title(dataset)] = (
            [
                Number(a, ".0f", note="" if a == b else f"printed: {b}")
                for a, b in zip(ours, theirs, strict=True)
            ]
            if ours and theirs
            else [cells.number(None, "")] * 3
        )
    return _frame(rows, ["Rows", "Features", "Classes"])


def generators(runs: Runs) -> pd.DataFrame:
    """Table 2: each generator's scores on its held-out rows."""
    rows = {
        f"{words.dataset_title(dataset)}, {select.PROFILES.get(profile, profile)}": [
            cells.mean(own.summary(metric)) for metric in _GENERATOR.values()
        ]
        for dataset, on_dataset in select.by_dataset(runs).items()
        for profile, own in on_dataset.split("profile").items()
    }
    return _frame(rows, list(_GENERATOR))


def beside_printed(runs: Runs, dataset: str, sizes: Sequence[int]) -> pd.DataFrame:
    """One of Tables 3 to 18, which prints ``sizes``. Each method has our rows, and then the paper's.

    Our rows are named "here", or by their settings if there are both recovered runs and others. A row names
    its network if that is not the printed one. A dash marks a size that was not selected. A row competes for
    bold type with those of its own profile and network.
    """
    columns = sorted({*sizes, *runs.split("train_size")})
    usual = select.width_title(protocol.profile("paper", dataset).student.hidden)
    profiles = runs.split("profile")
    names = select.PROFILES if "recovered" in profiles and len(profiles) > 1 else {}
    rows, rivals = {}, {}
    for method in dict.fromkeys([*METHODS, *runs.split("method")]):
        for profile, of_profile in profiles.items():
            for network, of_network in select.by_network(of_profile.only(method=method)).items():
                for title, own in select.by_method(of_network).items():
                    found, name = _accuracies(own, of_profile), f"{title}, {names.get(profile, 'here')}"
                    row = [found.get(size, "–") for size in columns]
                    name = name if network == usual else f"{name}, {network}"
                    rows[name], rivals[name] = row, (profile, network)
        if method in METHODS:
            theirs = {size: cells.printed(printed.CELLS[dataset, size, method]) for size in sizes}
            rows[f"{METHODS[method].title}, paper"] = [theirs.get(size, "–") for size in columns]
    frame = _frame(rows, list(map(str, columns))).rename_axis("Method")
    return _with_best(frame, [rivals.get(name, "paper") for name in rows])


def accuracies(runs: Runs) -> pd.DataFrame:
    """One data set: a row for each method and variant, and a column for each training size."""
    return _by_size({title: _accuracies(own, runs) for title, own in select.by_variant(runs).items()})


def gains(runs: Runs, baseline: str) -> pd.DataFrame:
    """One data set: each method minus ``baseline`` at the same seed and settings, in points of accuracy."""
    swept = len(select.by_method(runs.only(method=baseline))) > 1
    return _by_size(
        {
            f"{title}, minus {rival}" if swept else title: {
                size: cells.difference(cell.minus(theirs.only(train_size=size), "accuracy").scaled(100), 1)
                for size, cell in select.by_size(own).items()
            }
            for (title, rival), (own, theirs) in select.against(runs, baseline).items()
        }
    )


def _accuracies(row: Runs, table: Runs) -> dict[int, Number]:
    """One row's cells by size. A cell with fewer seeds than its whole column has says so."""
    found = {}
    for size, runs in select.by_size(row).items():
        most = len({r.run.seed for r in table.records if r.run.settings["train_size"] == size})
        cell, count = cells.mean(runs.summary("accuracy")), len(runs.records)
        found[size] = cell if cell.note or count == most else replace(cell, note=f"{count} of {most} seeds")
    return found


def _by_size(rows: Mapping[str, Mapping[int, Number]]) -> pd.DataFrame:
    sizes = sorted({size for row in rows.values() for size in row})
    filled = {title: [row.get(size, "–") for size in sizes] for title, row in rows.items() if row}
    return _with_best(_frame(filled, list(map(str, sizes))).rename_axis("Method"))


def _with_best(frame: pd.DataFrame, groups: Sequence[object] | None = None) -> pd.DataFrame:
    return frame.apply(cells.best_in_column, metric="accuracy", groups=groups)


def _frame(rows: Mapping[str, Sequence[object]], columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), list(rows), columns)
