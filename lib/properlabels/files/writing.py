"""Write a table so that its ids and names stay text, and a failure leaves the old file whole."""

import csv
import io
import os
import sys
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from properlabels._shared.formulas import guarded, needs_guard
from properlabels._shared.frames import column_names
from properlabels._shared.names import quoted
from properlabels._shared.paths import writing
from properlabels._shared.progress import progress
from properlabels.errors import InputError
from properlabels.files.cells import as_text
from properlabels.files.notes import note

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".npy", ".npz")
_CELLS_AT_ONCE = 200_000
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384


def write_table(
    frame: pd.DataFrame, path: str | os.PathLike[str] | None = None, *, verbatim: bool = False
) -> None:
    """Write numbers under their names, after an ``id`` column unless the index only counts the rows.

    In CSV and TSV, a name that a spreadsheet would run as a formula gets a leading apostrophe, which this
    package's readers remove. The other formats have typed cells, and hold every name exactly.

    Args:
        frame: The table. A column of text is kept, except in npy and npz.
        path: Its suffix chooses the format. None writes CSV, in UTF-8, to standard output.
        verbatim: Adds no apostrophes, for a file that no spreadsheet will open.
    """
    if path is not None:
        suffix = table_suffix(path)
        with writing(path) as stream:
            _write(frame, stream, suffix, verbatim)
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        _write(frame, sys.stdout.buffer, ".csv", verbatim)
    else:  # a notebook
        _write(frame, buffer := io.BytesIO(), ".csv", verbatim)
        sys.stdout.write(buffer.getvalue().decode())


def _write(frame: pd.DataFrame, stream: BinaryIO, suffix: str, verbatim: bool) -> None:
    counted = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    objects = [k for k, dtype in enumerate(frame.dtypes) if dtype.kind == "O"]
    words = [k for k in objects if pd.api.types.infer_dtype(frame.iloc[:, k]) == "string"]
    texts = {str(frame.columns[k]): as_text(frame.iloc[:, k]) for k in words}
    frame = frame.drop(columns=frame.columns[words]) if words else frame
    ids, names = [] if counted else as_text(frame.index), as_text(frame.columns)
    values = frame.to_numpy(np.float64)
    every = [*names, *ids, *texts, *(cell for cells in texts.values() for cell in set(cells))]
    table = pd.DataFrame(values, None if counted else pd.Index(ids, name="id"), names, copy=False)
    for name, cells in texts.items():
        table[name] = cells if verbatim or suffix in (".xlsx", ".parquet") else list(map(guarded, cells))
    if suffix == ".npy":
        np.save(stream, values)
    elif suffix == ".npz":
        arrays: dict[str, Any] = {"values": values, "ids": ids or None, "names": column_names(frame)}
        np.savez(stream, **{key: array for key, array in arrays.items() if array is not None})
    elif suffix == ".parquet":
        table.reset_index(drop=counted).to_parquet(stream, index=False)
    elif suffix == ".xlsx":
        _workbook(stream, table.reset_index(drop=counted, allow_duplicates=True), every)
    else:
        if not verbatim and (risky := list(filter(needs_guard, every))):
            note(
                f"A spreadsheet would run {quoted(risky, 3)} as a formula, so an apostrophe is put in front. "
                "For the exact text, write an .xlsx or .parquet file with --output, or pass --verbatim."
            )
            table = table.rename(index=None if counted else guarded, columns=guarded)
        # Only the line terminator is quoted by default, and a spreadsheet also ends a row at a return.
        quoting = csv.QUOTE_ALL if "\r" in "".join(every) else csv.QUOTE_MINIMAL
        delimiter, step = "\t" if suffix == ".tsv" else ",", max(1, _CELLS_AT_ONCE // max(1, len(names)))
        for start in progress(range(0, max(1, len(table)), step), "Writing"):
            text = table.iloc[start : start + step].to_csv(
                sep=delimiter, header=not start, index=not counted, lineterminator="\n", quoting=quoting
            )
            stream.write(text.encode())


def table_suffix(path: str | os.PathLike[str]) -> str:
    """The suffix of a table that can be written."""
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
        raise InputError(f"{path}: the name must end in one of {', '.join(_SUFFIXES)}.")
    return suffix


def _workbook(stream: BinaryIO, table: pd.DataFrame, texts: list[str]) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell, WriteOnlyCell

    if len(table) >= _SHEET_ROWS or table.shape[1] > _SHEET_COLUMNS:
        raise InputError(f"A sheet cannot hold {len(table):,} rows of {table.shape[1]:,} cells. Write CSV.")
    if unfit := [x for x in texts if ILLEGAL_CHARACTERS_RE.search(x) or len(x) > 32_767]:
        raise InputError(f"A workbook cannot hold the name {quoted(unfit, 1)}. Write CSV or Parquet.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("table")

    def text(name: str) -> Cell:
        cell = WriteOnlyCell(sheet, name)
        cell.data_type, cell.number_format = "s", "@"  # text now, and still text after an edit
        return cell

    sheet.append([text(name) for name in table.columns])
    for row in table.itertuples(index=False, name=None):
        sheet.append([text(x) if isinstance(x, str) else None if x != x else x for x in row])
    book.save(stream)
