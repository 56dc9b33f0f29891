"""A file or a data frame as columns of text, with the way back to the frame's own types."""

import os
import re
from bisect import bisect
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from properlabels._shared.frames import indexed
from properlabels.annotations import _roles
from properlabels.errors import InputError
from properlabels.files.columns import TextTable, from_frame, read_columns
from properlabels.files.notes import note

#: What stands between several labels in one cell.
SEPARATOR = re.compile(r"\s*[#|;,/+&]\s*")


@dataclass(frozen=True)
class Options:
    """How to read a table of answers or of votes. ``soften`` describes each field."""

    columns: Mapping[str, Any] | None
    classes: Sequence[Any] | None
    missing: Sequence[str]
    encoding: str | None
    ignore: Sequence[str]
    skip: Mapping[str, Sequence[Any]] | None
    confidence_scale: tuple[float, float] | None
    drop_contradictions: bool
    raters: Sequence[Any] | None

    @property
    def blanks(self) -> set[str]:
        """The cells that hold no answer. pandas writes -1 as -1.0 in a column that has blanks."""
        return {"", *self.missing, *(f"{mark}.0" for mark in self.missing)}


@dataclass(frozen=True)
class Table:
    """A table as text, and the typed frame that it came from, if any."""

    text: TextTable
    frame: pd.DataFrame | None = None
    """The typed columns behind ``text``, if the table came from Python."""
    index: pd.Index | None = None
    """The frame's own index."""
    origins: list[int] | None = None
    """For each row of ``text``, its position in the table as given, if rows were dropped or repeated."""
    raters: Sequence[str] = ()
    """The headings of the columns from which the labels were gathered, if they were."""

    def origin(self, rows: Sequence[int]) -> list[int]:
        """The positions of some rows in the table as given."""
        return list(rows) if self.origins is None else [self.origins[row] for row in rows]

    def take(self, rows: list[int]) -> "Table":
        """Some rows, which keep their ids and their numbers in the file."""
        old = self.text
        if rows == list(range(len(old.rows))):
            return self
        columns = [[cells[row] for row in rows] for cells in old.columns]
        text = replace(old, columns=columns, rows=[old.rows[row] for row in rows])
        return replace(self, text=text, origins=self.origin(rows))

    def chosen(self, options: Options) -> "Table":
        """The table without the rows to skip, and with the columns to ignore emptied."""
        text, rows = self.text, list(range(len(self.text.rows)))
        for heading, marks in (options.skip or {}).items():
            cells = text.columns[_roles.position(text, heading)]
            for mark in [marks] if isinstance(marks, str) else map(str, marks):
                kept = [row for row in rows if cells[row].casefold() != mark.casefold()]
                note(f"{text.file}: skipped {len(rows) - len(kept):,} rows whose {heading!r} is {mark!r}.")
                rows = kept
        ignored = [options.ignore] if isinstance(options.ignore, str) else options.ignore
        aside = {_roles.position(text, name) for name in ignored}
        headings = ["" if c in aside else name for c, name in enumerate(text.headings)]
        columns = [[""] * len(cells) if c in aside else cells for c, cells in enumerate(text.columns)]
        return replace(self, text=replace(text, headings=headings, columns=columns)).take(rows)

    def stacked(self, raters: list[int], blanks: Collection[str]) -> "Table":
        """One row an answer, from a column for each rater or from one column with all their answers.

        The raters' columns are emptied, and two are added at the end, for the label and its rater.
        """
        old = self.text
        given = [old.columns[c] for c in raters]
        if len(given) == 1:
            given = list(map(list, zip_longest(*map(_unpacked, given[0]), fillvalue="")))
        cells = np.array(given, object).reshape(-1, len(old.rows)).T
        answered = ~pd.Index(cells.ravel(), object).isin(blanks).reshape(cells.shape)
        if not answered.any():
            raise InputError(f"{old.file}: every label is blank.")
        rows, who = np.nonzero(answered)
        labels, people = cells[answered].tolist(), np.arange(len(given)).astype(str).astype(object)[who]
        emptied = [[""] * len(old.rows) if c in raters else column for c, column in enumerate(old.columns)]
        long = replace(self, text=replace(old, columns=emptied)).take(rows.tolist())
        names = [old.title(c) for c in raters]
        headings = [*old.headings, ", ".join(names), "(each of those)"]
        columns = [*long.text.columns, labels, people.tolist()]
        return replace(long, text=replace(long.text, headings=headings, columns=columns), raters=names)

    def ids(self, column: int | None, rows: Sequence[int]) -> pd.Index:
        """The ids of some rows. With no id column, a frame keeps its index and a file's rows count from 1."""
        origins = self.origin(rows)
        if column is None:
            empty = [bisect(self.text.gaps, self.text.rows[row]) for row in rows]  # these keep their numbers
            counted = [str(k + above + 1) for k, above in zip(origins, empty, strict=True)]
            return pd.Index(counted, name="id") if self.index is None else self.index[origins]
        if self.frame is None:
            return pd.Index([self.text.columns[column][row] for row in rows], name="id")
        heading = self.text.headings[column]
        return pd.Index(self.frame.iloc[origins, column], name=heading if heading.lower() == "id" else "id")


def _unpacked(cell: str) -> list[str]:
    """The labels in a cell such as ``0,0,1``, ``cat dog`` or ``['cat', 'dog']``."""
    inner = cell.strip("[]")
    parts = SEPARATOR.split(inner) if SEPARATOR.search(inner) else inner.split()
    return [part.strip("'\"") for part in parts]


def load(table: Any, headings: Collection[str], encoding: str | None, *, counts: bool = False) -> Table:
    """Read a file, whose header may hold one of ``headings``, or take a frame, a mapping or an array."""
    if isinstance(table, str | os.PathLike):
        return Table(read_columns(table, (), encoding, likely=headings))
    frame = _as_frame(table)
    if isinstance(frame.columns, pd.RangeIndex) and not counts:
        frame = frame.set_axis([f"runner_up_{k}" if k else "label" for k in frame.columns], axis=1)
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    flat = (frame.reset_index(levels) if levels else frame).reset_index(drop=True)
    return Table(from_frame(flat, "The table"), flat, frame.index)


def _as_frame(table: Any) -> pd.DataFrame:
    def plain(values: Any) -> Any:
        return values.tolist() if hasattr(values, "detach") else values

    try:
        if isinstance(table, Mapping):
            return pd.DataFrame({key: plain(values) for key, values in table.items()})
        return pd.DataFrame(plain(indexed(table)))
    except (TypeError, ValueError) as error:
        raise InputError(f"table must be a file, a data frame, a mapping or an array: {error}.") from None
