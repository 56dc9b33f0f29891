"""The cells under a header, as Arrow columns, and those columns as names or numbers."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from properlabels.calibration.inputs import require_size
from properlabels.errors import InputError
from properlabels.files._source import Row, Source
from properlabels.files.cells import MISSING, PADDING, as_name, as_number
from properlabels.files.notes import note

NO_LABEL = "If this column is not a label, pass --id or --ignore with its name."

#: The columns, and each row's number in the file.
Body = tuple[list[Any], NDArray[np.int64]]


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
    width = len(names)
    if source.text and begun and (columns := source.text.columns(begun[0].number, width, numeric)):
        rows = np.arange(len(columns[0]), dtype=np.int64) + begun[0].number
    else:
        columns, rows = _gather(chain(begun, source.rows), width, needed if source.text else 0, source.name)
    keep = ~_rows_like(columns, [""] * width)
    if None in map(as_number, names):  # a header such as 0,1 may well equal a row of data
        keep &= ~_rows_like(columns, names)
    return (columns, rows) if keep.all() else ([column.filter(keep) for column in columns], rows[keep])


def _gather(rows: Iterable[Row], width: int, needed: int, file: str) -> Body:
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
            like &= np.asarray(column.is_null()) & (cell == "")
        else:
            like &= np.asarray(pc.equal(pc.utf8_trim(column, PADDING), cell))
    return like


def words(column: Any) -> list[str]:
    """A column as names. Only one with a spreadsheet's marks in it needs reading cell by cell."""
    import pyarrow.compute as pc

    cells = pc.utf8_trim(column, PADDING)
    marked = any(pc.any(pc.starts_with(cells, mark)).as_py() for mark in "'=")
    return list(map(as_name, cells.to_pylist()) if marked else cells.to_numpy(zero_copy_only=False))


def numbers(column: Any, missing: Collection[str], place: Callable[[int], str]) -> NDArray[np.float64]:
    """A column as numbers, with NaN for ``missing`` words. ``place`` names a cell for a message."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def tidied(cells: Any) -> Any:
        cells = pc.utf8_lower(pc.utf8_trim(cells, PADDING))
        blank = pc.is_in(cells, pa.array([*MISSING, *missing]))
        return pc.if_else(blank, "nan", pc.replace_substring(cells, ",", "."))

    for prepared in (lambda cells: cells, tidied):
        with suppress(pa.ArrowInvalid):
            prepared(column[:100]).cast(pa.float64())  # failing on every cell of a long column is slow
            return np.asarray(prepared(column).cast(pa.float64()))
    # What is left are percentages, words for true and false, and mistakes.
    distinct = pc.unique(column)
    values = [np.nan if x.strip().casefold() in missing else as_number(x) for x in distinct.to_pylist()]
    if None in values:
        cell = distinct[values.index(None)]
        raise InputError(
            f"{place(pc.index(column, cell).as_py())}: {cell.as_py()[:60]!r} is not a number. {NO_LABEL}"
        )
    return np.array(values, np.float64)[np.asarray(pc.index_in(column, distinct))]
