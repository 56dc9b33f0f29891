"""A table of any records, for ``properlabels results --table``. A row averages over seeds alone."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from properlabels import papers
from properlabels._shared.formulas import guarded
from properlabels.errors import InputError, unknown
from properlabels.evidence.summaries import Summary, summarise
from properlabels.records import Record, Status, frames
from properlabels.report import cells

_FIRST = ("experiment", "profile", "dataset", "backbone", "method")
_SAME_TASK = ("experiment", "profile", "dataset", "data", "backbone", "network", "train_size")


class Table:
    """Means over seeds of any records. Each setting that differs between them gets a column of labels."""

    def __init__(self, records: Sequence[Record], metrics: Sequence[str] = ()) -> None:
        if not records:
            raise InputError("No record matches, so there is no table. `properlabels results` lists them.")
        if len({papers.of_experiment(record.run.experiment).prefix for record in records}) > 1:
            raise InputError("The records are of several papers. Choose one with --experiment.")
        self.metrics = _metrics(records, metrics)
        self._labels = _labels(records)
        self._cells: dict[tuple[Any, ...], list[Record]] = defaultdict(list)
        for record in records:
            facts = _facts(record)
            self._cells[tuple(facts.get(name) for name in self._labels)].append(record)
        self._cells = dict(sorted(self._cells.items(), key=lambda item: [_rank(each) for each in item[0]]))
        self._seeds = max(map(len, self._cells.values()))
        profiles, datasets = (
            ", ".join(sorted({getattr(record.run, name) for record in records}))
            for name in ("profile", "dataset")
        )
        seeds = f"{self._seeds} seeds" if self._seeds > 1 else "one seed"
        self.caption = (
            f"Mean {', '.join(self.metrics)}, plus or minus twice the standard deviation, over {seeds}. "
            f"Profile: {profiles}. Data: {datasets}."
        )

    def numbers(self) -> pd.DataFrame:
        """A row a cell, with each metric's mean and standard deviation, and counts of the runs."""
        rows = []
        for labels, records in self._cells.items():
            facts = _facts(records[0])
            row = {name: facts[name] for name in (*_FIRST, "train_size") if name in facts}
            row |= dict(zip(self._labels, labels, strict=True))
            row = {name: guarded(value) if isinstance(value, str) else value for name, value in row.items()}
            for metric in self.metrics:
                summary = _summary(records, metric)
                row |= {f"{metric}_mean": summary.mean, f"{metric}_sd": summary.sd}
            rows.append(row | {str(status): sum(r.status == status for r in records) for status in Status})
        return pd.DataFrame(rows)

    def text(self) -> pd.DataFrame:
        """Cells as the papers print them. With one metric, the training sizes are the columns."""
        return self.means().map(str).reset_index()

    def means(self) -> pd.DataFrame:
        """Like ``text``, with each cell a ``cells.Number`` and the labels as the index."""
        across = len(self.metrics) == 1 and "train_size" in self._labels
        rows: dict[Hashable, dict[str, object]] = {}
        sizes = set()
        for labels, records in self._cells.items():
            row = {name: "" if v is None else str(v) for name, v in zip(self._labels, labels, strict=True)}
            size = row.pop("train_size") if across else None
            sizes.add(size)
            filled = rows.setdefault(tuple(row.values()), dict(row))
            for metric in self.metrics:
                heading = (f"n = {size}" if size else "all") if across else metric
                summary = replace(_summary(records, metric), missing=self._seeds - len(records))
                filled[heading] = cells.mean(summary)
        frame = pd.DataFrame(list(rows.values())).fillna(cells.NOT_RUN)
        frame = frame.set_index([name for name in self._labels if name in frame])
        # A cell competes with those that had the same data and network.
        shared = [name for name in frame.index.names if name in _SAME_TASK]
        groups = list(frame.index.to_frame()[shared].itertuples(index=False)) if shared else None
        for heading in frame:
            frame[heading] = cells.best_in_column(
                frame[heading], self.metrics[0] if across else heading, groups
            )
        if not across:
            return frame
        headings = [f"n = {size}" for size in sorted(int(size) for size in sizes if size)]
        return frame[[*(name for name in frame if name not in headings), *headings]]


def _metrics(records: Sequence[Record], chosen: Sequence[str]) -> list[str]:
    known = list(dict.fromkeys(name for record in records for name in record.metrics))
    if not known:
        raise InputError("None of these runs ended well, so they have no metric.")
    for name in chosen:
        if name not in known:
            raise unknown("metric", name, known)
    reported = papers.of_experiment(records[0].run.experiment).reported
    usual = next(
        (names for names in (reported, ["generator_accuracy"]) if set(names) <= set(known)), known[:1]
    )
    return list(dict.fromkeys(chosen or usual))


def _facts(record: Record) -> dict[str, Any]:
    """All that decides a run but its seed."""
    run = record.run
    settings = {name: frames.cell(value) for name, value in run.settings.items()}
    return settings | {
        name: value for name, value in run.fields().items() if name not in ("settings", "seed")
    }


def _labels(records: Sequence[Record]) -> list[str]:
    """The method, and each fact that varies. One that merely follows from the data set is left out."""
    facts = [_facts(record) for record in records]

    def varies(name: str, within: Callable[[dict[str, Any]], Hashable]) -> bool:
        return len({(within(each), each.get(name)) for each in facts}) > len(set(map(within, facts)))

    settings = dict.fromkeys(name for record in records for name in record.run.settings)
    labels = [name for name in _FIRST if name == "method" or varies(name, lambda each: None)]
    labels += [
        name
        for name in [*settings, "data"]
        if name not in (*_FIRST, "train_size") and varies(name, lambda each: each["dataset"])
    ]
    if varies("version", lambda each: (each["method"], each.get("network"), each.get("backbone"))):
        labels.append("version")
    return labels + (["train_size"] if "train_size" in settings else [])


def _rank(value: Any) -> tuple[int, float, str]:
    """Blanks, then numbers by size, then text."""
    if value is None:
        return 0, 0, ""
    return (1, value, "") if isinstance(value, int | float) else (2, 0, str(value))


def _summary(records: Sequence[Record], metric: str) -> Summary:
    if any(record.status == Status.OK and metric not in record.metrics for record in records):
        return Summary(undefined=len(records))
    return summarise(records, metric)
