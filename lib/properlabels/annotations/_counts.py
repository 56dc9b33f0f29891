"""A table with one row an item and one column of votes a class."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from properlabels._shared.names import require_distinct, some
from properlabels.annotations import _classes, _roles, _table
from properlabels.errors import InputError
from properlabels.files.cells import as_number, keyword
from properlabels.files.notes import note
from properlabels.files.records import Records, require_ids

_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_TOTALS = {"total", "totalvotes", "sum", "all", "n", "votes", "count", "grandtotal"}


def read(
    source: Any,
    *,
    columns: Mapping[str, Any] | None,
    classes: Sequence[Any] | None,
    missing: Sequence[str],
    encoding: str | None,
) -> pd.DataFrame:
    """The votes, with one row for each id. A blank cell is no vote."""
    headings = _roles.declared(columns)
    if others := sorted(headings.keys() - {"id"}):
        raise InputError(f"With --counts, only the id has a role; got --column {others[0]}=...")
    given = None if classes is None else _classes.declared(classes)
    table = _table.load(source, (), encoding, counts=True)
    if table.frame is None:
        table = _table.Table(_with_header(table.records, given, is_array=os.fspath(source).endswith(".npy")))
    elif (
        given is not None
        and _is_numbered(table.records.headings)
        and set(given) != set(table.records.headings)
    ):
        table = replace(table, records=replace(table.records, headings=_names_for(table.records, given)))
    records = table.records
    if not records.rows:
        raise InputError(f"{records.file} has a header but no rows.")
    id_column = _id_column(table, headings, given or [])
    chosen = _vote_columns(records, id_column, given)
    if id_column is not None:
        require_ids(pd.Index(records.columns[id_column]), records.rows, records.file)
    votes = np.column_stack([_votes(records, column, missing) for column in chosen])
    if given is None and (total := _total([records.headings[c] for c in chosen], votes)) is not None:
        note(
            f"{records.file}: ignored {records.headings[chosen.pop(total)]!r}, which sums the other columns."
        )
        votes = np.delete(votes, total, axis=1)
    if (empty := np.flatnonzero(~votes.any(axis=1))).size:
        raise InputError(
            f"{records.file}, row {records.rows[empty[0]]}: there are no votes ({len(empty):,} of "
            f"{len(votes):,} rows). Remove such rows."
        )
    names = [records.headings[column] for column in chosen]
    require_distinct(names, records.file)
    _classes.require_usable(records.file, names, len(votes))
    typed = names if table.frame is None else table.frame.columns[chosen].infer_objects()
    index = table.ids(id_column, range(len(votes)))
    if (total := _total(list(map(str, index)), votes.T)) is not None:
        note(f"{records.file}: ignored the row {index[total]!r}, which sums the other rows.")
        votes, index = np.delete(votes, total, axis=0), index.delete(total)
    return pd.DataFrame(votes, index, typed if classes is None else pd.Index(list(classes)))


def _is_numbered(headings: list[str]) -> bool:
    return any(headings == [str(first + k) for k in range(len(headings))] for first in (0, 1))


def _names_for(records: Records, given: list[str] | None) -> list[str]:
    """Headings for a table that has none."""
    if given is not None and len(given) != len(records.headings):
        raise InputError(
            f"{records.file} has {len(records.headings)} columns, but --classes has {len(given)}."
        )
    return given or [str(column) for column in range(len(records.headings))]


def _with_header(records: Records, given: list[str] | None, *, is_array: bool) -> Records:
    """A first row of numbers alone may be votes and not a header."""
    first = records.headings
    if any(cell == "" or as_number(cell) is None for cell in first):
        return records
    if not is_array and len(set(first)) == len(first):
        if given is not None and set(given) == set(first):
            return records
        if _is_numbered(first) and len(first) > 2:
            note(f"{records.file}: took the first row, {some(first, 3)}, for a header and not for votes.")
            return replace(records, headings=first if given is None else _names_for(records, given))
        if given is None:
            raise InputError(
                f"{records.file}: the first row, {some(first)}, could be votes or the names of classes. List "
                "the classes with --classes. A first row that holds other values is then read as votes."
            )
    columns = [[cell, *cells] for cell, cells in zip(first, records.columns, strict=True)]
    rows = [records.rows[0] - 1 if records.rows else 1, *records.rows]
    return Records(records.file, _names_for(records, given), columns, rows)


def _id_column(table: _table.Table, headings: Mapping[str, str], classes: list[str]) -> int | None:
    records = table.records
    if "id" in headings:
        return _roles.position(records, headings["id"]) if headings["id"] else None
    free = [column for column, heading in enumerate(records.headings) if heading not in classes]
    if named := [column for column in free if _roles.role_of(records.headings[column]) == "id"]:
        return named[0]
    if table.index is not None and table.index.name is not None:
        return 0
    return _roles.likely_id(records, free, repeats=False)


def _vote_columns(records: Records, id_column: int | None, given: list[str] | None) -> list[int]:
    rest = [
        c for c, cells in enumerate(records.columns) if c != id_column and (records.headings[c] or any(cells))
    ]
    if given is not None:
        chosen = [_roles.position(records, name) for name in given]
        if ignored := [records.headings[column] or "(unnamed)" for column in rest if column not in chosen]:
            note(f"{records.file}: ignored {some(ignored)}, as --classes does not list them.")
        return chosen
    for heading in (records.headings[column] for column in rest):
        if not heading or _roles.role_of(heading):
            raise InputError(
                f"{records.file}: the column {heading or '(unnamed)'!r} does not look like a class's votes. "
                "List the classes with --classes, or leave out --counts if a row is one person's answer."
            )
    if not rest:
        raise InputError(f"{records.file} has no column of votes.")
    return rest


def _votes(records: Records, column: int, missing: Sequence[str]) -> list[float]:
    cells, values = records.columns[column], {}
    for cell in dict.fromkeys(cells):
        value = math.nan if cell in missing else as_number(cell)
        if value is None or value < 0 or value == math.inf:
            raise InputError(
                f"{records.file}, row {records.rows[cells.index(cell)]}: {cell[:60]!r} under "
                f"{records.headings[column]!r} is not a number of votes. If that column is no class, name it "
                "with --column id=HEADING, or list the classes with --classes."
            )
        values[cell] = 0 if math.isnan(value) else value
    fractions = [cell for cell, value in values.items() if value % 1 or _THOUSANDS.fullmatch(cell)]
    if fractions and all(map(_THOUSANDS.fullmatch, fractions)):
        raise InputError(
            f"{records.file}, row {records.rows[cells.index(fractions[0])]}: the mark in {fractions[0]!r} "
            "could separate thousands or decimals. Write thousands without it, or decimals with a fourth "
            "digit."
        )
    return [values[cell] for cell in cells]


def _total(names: list[str], votes: NDArray[np.float64]) -> int | None:
    """The column of ``votes`` that sums the others and is named so, as in a pivot table."""
    for place, name in enumerate(names):
        if keyword(name) in _TOTALS and np.allclose(2 * votes[:, place], votes.sum(axis=1)):
            return place
    return None
