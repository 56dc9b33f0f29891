"""Write a table so that its ids and names stay text, and a failure leaves the old file whole."""

import csv
import io
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from properlabels._shared.formulas import guarded, needs_guard
from properlabels._shared.frames import column_names
from properlabels._shared.names import some
from properlabels._shared.paths import write_bytes
from properlabels.errors import InputError
from properlabels.files.cells import as_text
from properlabels.files.notes import note

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".npy", ".npz")
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384


def write_table(
    frame: pd.DataFrame, path: str | os.PathLike[str] | None = None, *, verbatim: bool = False
) -> None:
    """Write numbers under their names, after an ``id`` column unless the index only counts the rows.

    In CSV and TSV, a name that a spreadsheet would run as a formula gets a leading apostrophe, which this
    package's readers remove. The other formats have typed cells, and hold every name exactly.

    Args:
        frame: The table.
        path: Its suffix chooses the format. None writes CSV, in UTF-8, to standard output.
        verbatim: Adds no apostrophes, for a file that no spreadsheet will open.
    """
    suffix = ".csv" if path is None else table_suffix(path)
    counted = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    ids, names = [] if counted else as_text(frame.index), as_text(frame.columns)
    table = pd.DataFrame(frame.to_numpy(np.float64), None if counted else pd.Index(ids, name="id"), names)
    buffer = io.BytesIO()
    if suffix == ".npy":
        np.save(buffer, table.to_numpy())
    elif suffix == ".npz":
        arrays: dict[str, Any] = {"values": table, "ids": ids or None, "names": column_names(frame)}
        np.savez(buffer, **{key: array for key, array in arrays.items() if array is not None})
    elif suffix == ".parquet":
        table.reset_index(drop=counted).to_parquet(buffer, index=False)
    elif suffix == ".xlsx":
        _workbook(buffer, table.reset_index(drop=counted, allow_duplicates=True), names + ids)
    else:
        if not verbatim and (risky := list(filter(needs_guard, names + ids))):
            note(
                f"A spreadsheet would run {some(risky, 3)} as a formula, so an apostrophe is put in front. "
                "For the exact text, write an .xlsx or .parquet file with --output, or pass --verbatim."
            )
            table = table.rename(index=None if counted else guarded, columns=guarded)
        # Only the line terminator is quoted by default, and a spreadsheet also ends a row at a return.
        quoting = csv.QUOTE_ALL if "\r" in "".join(names + ids) else csv.QUOTE_MINIMAL
        delimiter = "\t" if suffix == ".tsv" else ","
        table.to_csv(buffer, sep=delimiter, index=not counted, lineterminator="\n", quoting=quoting)
    if path is not None:
        write_bytes(path, buffer.getvalue())
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.write(buffer.getvalue())
    else:  # a notebook
        sys.stdout.write(buffer.getvalue().decode())


def table_suffix(path: str | os.PathLike[str]) -> str:
    """The suffix of a table that can be written."""
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
        raise InputError(f"{path}: the name must end in one of {', '.join(_SUFFIXES)}.")
    return suffix


def _workbook(buffer: io.BytesIO, table: pd.DataFrame, texts: list[str]) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell, WriteOnlyCell

    if len(table) >= _SHEET_ROWS or table.shape[1] > _SHEET_COLUMNS:
        raise InputError(f"A sheet cannot hold {len(table):,} rows of {table.shape[1]:,} cells. Write CSV.")
    if unfit := [x for x in texts if ILLEGAL_CHARACTERS_RE.search(x) or len(x) > 32_767]:
        raise InputError(f"A workbook cannot hold the name {some(unfit, 1)}. Write CSV or Parquet.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("table")

    def text(name: str) -> Cell:
        cell = WriteOnlyCell(sheet, name)
        cell.data_type, cell.number_format = "s", "@"  # text now, and still text after an edit
        return cell

    sheet.append([text(name) for name in table.columns])
    for row in table.itertuples(index=False, name=None):
        sheet.append([text(x) if isinstance(x, str) else None if x != x else x for x in row])
    book.save(buffer)
