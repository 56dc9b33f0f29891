"""A file or a data frame as columns of text, with the way back to the frame's own types."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from properlabels._shared.frames import indexed
from properlabels.errors import InputError
from properlabels.files.columns import TextTable, from_frame, read_columns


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

    def stacked(self, raters: list[int], blanks: Collection[str]) -> "Table":
        """One row an answer, from a table with a column of labels for each rater.

        The first of those columns then holds every label, and the second its rater. The rest are empty.
        """
        old = self.text
        cells = [
            (row, c) for row in range(len(old.rows)) for c in raters if old.columns[c][row] not in blanks
        ]
        emptied = [[""] * len(old.rows) if c in raters else column for c, column in enumerate(old.columns)]
        long = replace(self, text=replace(old, columns=emptied)).take([row for row, _ in cells])
        long.text.columns[raters[0]] = [old.columns[c][row] for row, c in cells]
        long.text.columns[raters[1]] = [old.headings[c] for _, c in cells]
        return long

    def ids(self, column: int | None, rows: Sequence[int]) -> pd.Index:
        """The ids of some rows. With no id column, a frame keeps its index and a file's rows count from 1."""
        origins = self.origin(rows)
        if column is None:
            counted = pd.Index([str(row + 1) for row in origins], name="id")
            return counted if self.index is None else self.index[origins]
        if self.frame is None:
            return pd.Index([self.text.columns[column][row] for row in rows], name="id")
        heading = self.text.headings[column]
        return pd.Index(self.frame.iloc[origins, column], name=heading if heading.lower() == "id" else "id")


def load(table: Any, headings: Collection[str], encoding: str | None, *, counts: bool = False) -> Table:
    """Read a file, whose header holds one of ``headings``, or take a frame, a mapping or an array."""
    if isinstance(table, str | os.PathLike):
        return Table(read_columns(table, headings, encoding))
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
