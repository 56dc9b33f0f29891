"""Read a table of names, such as annotations, as text under its headings."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from properlabels._shared.doubt import Choice, Doubt
from properlabels._shared.names import quoted
from properlabels.errors import InputError
from properlabels.files import _table
from properlabels.files._source import Row, open_table
from properlabels.files.cells import as_name, as_text, keyword

#: The most rows in a table of annotations.
MAX_ROWS = 5_000_000


@dataclass(frozen=True)
class TextTable:
    file: str
    headings: list[str]
    columns: list[list[str]]
    rows: list[int]  # each row's number in the file
    gaps: Sequence[int] = ()  # the numbers of the empty rows among them
    above: Sequence[Sequence[str]] = ()  # the rows above the header

    def title(self, column: int) -> str:
        """A column's heading, or else a name such as "column 2"."""
        return self.headings[column] or f"column {column + 1}"


def from_frame(frame: pd.DataFrame, file: str, first_row: int = 0) -> TextTable:
    """A data frame's columns, and its index if that is called ``id``."""
    _require_few(len(frame), file)
    if keyword(str(frame.index.name)) == "id" and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    columns = [[cell.strip() for cell in as_text(column)] for _, column in frame.items()]
    return TextTable(file, as_text(frame.columns), columns, list(range(first_row, first_row + len(frame))))


def read_columns(
    path: str | os.PathLike[str],
    required: Collection[str],
    encoding: str | None,
    *,
    prefer: tuple[str, ...] = ("annotations",),
    likely: Collection[str] = (),
) -> TextTable:
    """A table as text, under the first row to hold most of the ``required`` or ``likely`` headings.

    If none is found, only titles of one cell are passed over. ``prefer`` names the sheet to take.
    """
    wanted = set(map(keyword, [*required, *likely]))
    source = open_table(path, encoding, prefer, wanted)
    if source.frame is not None:
        if not isinstance(source.frame.columns, pd.RangeIndex):
            return from_frame(source.frame, source.name, first_row=1)
        source.rows = (Row(i + 1, as_text(row)) for i, row in enumerate(source.frame.to_numpy()))
    head = _table.take_head(source)
    start = _find_header(head, wanted, required, source.name)
    names = _table.headings(source, head, start)
    cells, rows, _ = _table.read_body(source, head[start + 1 :], names)
    _require_few(len(rows), source.name)
    gaps = _table.empty_rows(source, head[start].number, rows, len(names)).tolist()
    columns = [_table.words(column).to_numpy(object).tolist() for column in cells]
    return TextTable(source.name, names, columns, rows.tolist(), gaps, [row.cells for row in head[:start]])


def require_ids(ids: pd.Index, rows: Sequence[int] | NDArray[np.int64], file: str, *choices: Choice) -> None:
    """Refuse an id that is blank or repeated. The ``choices`` are offered for a repeat."""
    if (blank := np.flatnonzero(ids == "")).size:
        raise InputError(f"{file}, row {rows[blank[0]]}: the id is blank.")
    if len(ids.array.unique()) < len(ids):  # which is faster than looking for the repeats
        again = ids.duplicated().argmax()
        first = rows[(ids == ids[again]).argmax()]
        raise Doubt(f"{file}, row {rows[again]}: the id {ids[again]!r} is already in row {first}.", *choices)


def _find_header(head: list[Row], wanted: set[str], required: Collection[str], file: str) -> int:
    matches = [len(set(map(keyword, row.cells)) & wanted) for row in head]
    widths = [sum(bool(as_name(cell)) for cell in row.cells) for row in head]
    best = matches.index(max(matches))
    if required and not any(matches):
        raise InputError(
            f"{file} has no header with any of the columns {quoted(sorted(required), 8)}. "
            f"Row {head[0].number} holds {quoted(head[0].cells)}."
        )
    if any(matches):
        return best
    if widths[-1] > 1 and len(head) > 2 and widths[-2] > 1:
        return next(i for i, width in enumerate(widths) if width > 1)
    return next((i for i in range(len(head) - 1) if widths[i] > 1 or widths[i + 1] == 1), 0)


def _require_few(rows: int, file: str) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{file} has more than the limit of {MAX_ROWS:,} rows. Split it.")
