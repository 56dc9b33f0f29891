"""The cells under a header, as Arrow columns, and those columns as names or numbers."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from properlabels._shared.doubt import Doubt
from properlabels.calibration.inputs import IGNORE_INDEX, require_size
from properlabels.errors import InputError
from properlabels.files._source import Row, Source
from properlabels.files.cells import MISSING, PADDING, as_name, as_number
from properlabels.files.notes import note

#: The columns; each row's number in the file; and the columns of numbers as one matrix, if they were read so.
Body = tuple[list[Any], NDArray[np.int64], NDArray[np.float64] | None]


def take_head(source: Source) -> list[Row]:
    """The first rows, from which the layout is judged: 200, or fewer if they are very wide."""
    head, cells = [], 0
    for row in source.rows:
        head.append(row)
        if len(head) == 200 or (cells := cells + len(row.cells)) > 200_000:
            break
    if not head:
        raise InputError(f"{source.name} is empty.")
    return head


def headings(source: Source, head: list[Row], start: int) -> list[str]:
    """The cells of the table's first row. What stands above it is skipped, with a note."""
    if start:
        above = f"up to row {head[start - 1].number} ({' '.join(filter(None, head[0].cells))[:40]!r})"
        note(f"{source.name}: skipped what stands above the table, {above}.")
    width = len(head[start].cells) if source.text else max(len(row.cells) for row in head[start:])
    return [head[start].cell(k) for k in range(width)]


def read_body(
    source: Source, begun: list[Row], names: list[str], numeric: Collection[int] = (), needed: int = 0
) -> Body:
    """The rows ``begun`` and all that follow, less blank rows and header repeats.

    A line of text must reach the column at ``needed``.
    """
    width, matrix = len(names), None
    if source.text and begun and (parsed := source.text.columns(begun[0].number, width, numeric)):
        columns, matrix = parsed
        rows = np.arange(len(columns[0]), dtype=np.int64) + begun[0].number
    else:
        columns, rows = _gather(chain(begun, source.rows), width, needed if source.text else 0, source.name)
    keep = ~_rows_like(columns, [""] * width)
    if None in map(as_number, names):  # a header such as 0,1 may well equal a row of data
        keep &= ~_rows_like(columns, names)
    return (columns, rows, matrix) if keep.all() else ([x.filter(keep) for x in columns], rows[keep], None)


def whole_body(columns: list[Any], *_: Any) -> Body:
    """The columns of a typed frame, whose rows count from 1."""
    return columns, np.arange(len(columns[0])) + 1, None


def empty_rows(source: Source, above: int, rows: NDArray[np.int64], width: int) -> NDArray[np.int64]:
    """The numbers of the empty rows below row ``above``, which keep their place among the ``rows``.

    A line with no delimiter is no row, unless the table has one column and is not double-spaced.
    """
    if not len(rows) or (source.text.lines if source.text else rows[-1]) == above + len(rows):
        return rows[:0]
    if not source.text:
        return np.setdiff1d(np.arange(above + 1, rows[-1]), rows)
    bare = width == 1 and (len(rows) < 3 or (np.diff(rows) != 2).any())
    found = (n for n, cells in source.text.rows() if (cells or bare) and not any(map(as_name, cells)))
    return np.array([number for number in found if number > above], np.int64)


def _gather(rows: Iterable[Row], width: int, needed: int, file: str) -> tuple[list[Any], NDArray[np.int64]]:
    import pyarrow as pa

    parts, numbers = [pa.array([], pa.large_string())], []
    while chunk := list(islice(rows, max(1, 200_000 // width))):
        for number, cells in chunk:
            if len(cells) <= needed or any(map(as_name, cells[width:])):
                raise InputError(
                    f"{file}, row {number}: there are {len(cells)} cells, but the table has {width}. A blank "
                    "cell needs its delimiter, and a value that holds one, such as 0,5, must be quoted."
                )
            numbers.append(number)
            cells[width:] = [""] * (width - len(cells))
        parts.append(pa.array([cell for row in chunk for cell in row.cells], pa.large_string()))
        require_size(len(numbers) * width, 1, file)
    flat = pa.concat_arrays(parts)
    return [flat[k::width] for k in range(width)], np.array(numbers, np.int64)


def _rows_like(columns: list[Any], cells: list[str]) -> NDArray[np.bool_]:
    import pyarrow.compute as pc

    like = np.ones(len(columns[0]), np.bool_)
    for column, cell in zip(columns, cells, strict=True):
        if not like.any():
            break
        if column.type == "double":
            like &= np.asarray(column.is_null(nan_is_null=True)) & (cell == "")
        else:
            like &= np.asarray(pc.equal(pc.utf8_trim(column, PADDING), cell))
    return like


def words(column: Any) -> pd.Index:
    """A column as names. Only one with a spreadsheet's marks in it needs reading cell by cell."""
    import pyarrow.compute as pc

    cells = pc.utf8_trim(column, PADDING)
    marked = any(pc.any(pc.starts_with(cells, mark)).as_py() for mark in "'=")
    return pd.Index(list(map(as_name, cells.to_pylist())) if marked else cells.to_pandas())


def numbers(
    column: Any, missing: Collection[str], name: str, row: Callable[[int], str]
) -> NDArray[np.float64]:
    """A column as numbers, with NaN for a blank and ``IGNORE_INDEX`` for a ``missing`` word."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def tidied(cells: Any) -> Any:
        cells = pc.utf8_lower(pc.utf8_trim(cells, PADDING))
        for marks, value in ((missing, str(IGNORE_INDEX)), (MISSING, "nan")):
            if marks:
                cells = pc.if_else(pc.is_in(cells, pa.array(marks, pa.string())), value, cells)
        return pc.replace_substring(cells, ",", ".")

    for prepared in (lambda cells: cells, tidied):
        with suppress(pa.ArrowInvalid):
            prepared(column[:100]).cast(pa.float64())  # failing on every cell of a long column is slow
            return np.asarray(prepared(column).cast(pa.float64()))
    # What is left are percentages, words for true and false, and mistakes.
    distinct = pc.unique(column)
    values = [IGNORE_INDEX if x.strip().casefold() in missing else as_number(x) for x in distinct.to_pylist()]
    if None in values:
        cell = distinct[values.index(None)]
        raise Doubt(
            f"{row(pc.index(column, cell).as_py())}, column {name!r}: {cell.as_py()[:60]!r} is not a number.",
            ("If that column is no label", {"ignore": [name]}),
            ("If it marks an unknown label", {"missing": [cell.as_py()]}),
        )
    return np.array(values, np.float64)[np.asarray(pc.index_in(column, distinct))]
