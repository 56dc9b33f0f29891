"""A table as text and as CSV. ``latex`` has its third view.

A table is a data frame whose cells are ``cells.Number`` objects, plain numbers or text.
"""

import math
from typing import Any

import pandas as pd

from properlabels._shared.formulas import guarded
from properlabels.report.cells import Number


def text(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with each ``Number`` written out, as in "0.695 ± 0.039"."""
    return frame.map(lambda cell: str(cell) if isinstance(cell, Number) else cell)


def without_shared_label(frame: pd.DataFrame, caption: str) -> tuple[pd.DataFrame, str]:
    """Move into the caption a named outer label that all rows share. A CSV keeps its column."""
    name = frame.index.names[0]
    if frame.index.nlevels == 1 or not name or len(frame.index.unique(0)) != 1:
        return frame, caption
    shared = str(frame.index[0][0])
    if f" {shared}" not in caption:
        caption += f" {str(name).capitalize()}: `{shared}`."
    return frame.droplevel(0), caption


def csv(frame: pd.DataFrame, *, index: bool = True) -> str:
    """The table's numbers, to seven significant digits.

    A column ``NAME`` of ``Number`` cells is followed by ``NAME spread``, ``NAME low``, ``NAME high`` and
    ``NAME note``, wherever some cell has that part. Text that a spreadsheet would run as a formula gets a
    leading apostrophe.
    """
    names, columns = [], []
    for name, column in frame.items():
        for part, values in _parts(list(column)).items():
            names.append(name if part == "value" else _with_suffix(name, part))
            columns.append([f"{v:.7g}" if isinstance(v, float) and v == v else _safe(v) for v in values])
    table = pd.DataFrame(dict(enumerate(columns)), index=frame.index, dtype=object)
    table.columns = pd.Index(names).set_names(frame.columns.names) if names else frame.columns
    table = table.rename(index=_safe, columns=_safe).rename_axis(
        index=[*map(_safe, table.index.names)], columns=[*map(_safe, table.columns.names)]
    )
    written: str = table.to_csv(index=index, lineterminator="\n")
    return written


def _parts(column: list[Any]) -> dict[str, list[Any]]:
    """One column as the CSV's columns. Among numbers, a cell of text is a note, and a dash is blank."""
    if not any(isinstance(cell, Number) for cell in column):
        return {"value": column}
    cells = [
        cell
        if isinstance(cell, Number)
        else Number(math.nan, note="" if pd.isna(cell) or cell == "–" else str(cell))
        for cell in column
    ]
    parts = {part: [getattr(cell, part) for cell in cells] for part in ("value", "spread", "low", "high")}
    parts = {part: values for part, values in parts.items() if part == "value" or pd.notna(values).any()}
    return parts | ({"note": [cell.note for cell in cells]} if any(cell.note for cell in cells) else {})


def _with_suffix(name: object, part: str) -> object:
    return (*name[:-1], f"{name[-1]} {part}") if isinstance(name, tuple) else f"{name} {part}"


def _safe(cell: object) -> object:
    return guarded(cell) if isinstance(cell, str) else cell
