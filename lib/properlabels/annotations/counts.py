"""Read a table with a column of votes for each class."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from properlabels._shared.names import quoted, require_distinct
from properlabels.annotations import _classes, _roles, _table, _vote_columns
from properlabels.annotations.answers import Codes, items_and_voices
from properlabels.errors import InputError
from properlabels.files.cells import as_number, keyword
from properlabels.files.columns import TextTable
from properlabels.files.notes import note

_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Votes:
    """A checked table of votes.

    Attributes:
        values: The votes, of shape (rows, classes).
        ids: The items.
        classes: The classes.
        items: For each row, its item's position in ``ids``.
        voices: A number that is equal for the rows that one annotator gave for one item. None if the table
            names no annotator, so that each vote is another person's.
    """

    values: NDArray[np.float64]
    ids: pd.Index
    classes: pd.Index
    items: Codes
    voices: Codes | None


def read_votes(
    source: Any,
    *,
    columns: Mapping[str, Any] | None,
    classes: Sequence[Any] | None,
    missing: Sequence[str],
    encoding: str | None,
) -> Votes:
    """Read and check the votes. A blank cell is no vote. ``soften`` describes the arguments."""
    headings = _roles.declared(columns)
    if others := sorted(headings.keys() - {"id", "annotator"}):
        raise InputError(
            f"With --counts, only the id and the annotator have roles; got --column {others[0]}=..."
        )
    given = None if classes is None else _classes.declared(classes)
    table = _table.load(source, (), encoding, counts=True)
    if table.frame is None:
        table = _table.Table(_with_header(table.text, given, is_array=os.fspath(source).endswith(".npy")))
    elif given is not None and _is_numbered(table.text.headings) and set(given) != set(table.text.headings):
        table = replace(table, text=replace(table.text, headings=_names_for(table.text, given)))
    text = table.text
    if not text.rows:
        raise InputError(f"{text.file} has a header but no rows.")
    roles = _find_roles(table, headings, given or [])
    chosen = _vote_columns.candidates(text, roles, given)
    votes = np.column_stack([_votes(text, column, missing) for column in chosen])
    kept = _rows_with_votes(text, roles, votes)
    table, votes = table.take(kept.tolist()), votes[kept]
    if given is None:
        real = _vote_columns.real_classes(text.file, [text.headings[c] for c in chosen], votes)
        chosen, votes = [chosen[k] for k in real], votes[:, real]
        _rows_with_votes(table.text, {}, votes)
    names = [text.headings[column] for column in chosen]
    require_distinct(names, text.file)
    _classes.require_usable(text.file, names, len(votes))
    typed = names if table.frame is None else table.frame.columns[chosen].infer_objects()
    items, voices = items_and_voices(table, roles)
    return Votes(
        values=votes,
        ids=table.ids(roles.get("id"), np.unique(items, return_index=True)[1].tolist()),
        classes=pd.Index(typed if classes is None else list(classes)),
        items=items,
        voices=voices if "annotator" in roles else None,
    )


def _is_numbered(headings: list[str]) -> bool:
    return any(headings == [str(first + k) for k in range(len(headings))] for first in (0, 1))


def _names_for(text: TextTable, given: list[str] | None) -> list[str]:
    """Headings for a table that has none."""
    if given is not None and len(given) != len(text.headings):
        raise InputError(f"{text.file} has {len(text.headings)} columns, but --classes has {len(given)}.")
    return given or [str(column) for column in range(len(text.headings))]


def _with_header(text: TextTable, given: list[str] | None, *, is_array: bool) -> TextTable:
    """A first row of numbers alone may be votes and not a header."""
    first = text.headings
    if any(cell == "" or as_number(cell) is None for cell in first):
        return text
    if not is_array and len(set(first)) == len(first):
        if given is not None and set(given) == set(first):
            return text
        if _is_numbered(first) and len(first) > 2:
            note(f"{text.file}: took the first row, {quoted(first, 3)}, for a header and not for votes.")
            return replace(text, headings=first if given is None else _names_for(text, given))
        if given is None:
            raise InputError(
                f"{text.file}: the first row, {quoted(first)}, could be votes or the names of classes. List "
                "the classes with --classes. A first row that holds other values is then read as votes."
            )
    columns = [[cell, *cells] for cell, cells in zip(first, text.columns, strict=True)]
    rows = [text.rows[0] - 1 if text.rows else 1, *text.rows]
    return TextTable(text.file, _names_for(text, given), columns, rows)


def _find_roles(table: _table.Table, headings: Mapping[str, str], classes: list[str]) -> _roles.Roles:
    """The columns of the id and of the annotator, if there are any."""
    text = table.text
    roles = {role: _roles.position(text, heading) for role, heading in headings.items() if heading}
    free = [c for c, name in enumerate(text.headings) if name not in classes and c not in roles.values()]
    if "annotator" not in headings and (people := _roles.annotator_columns(text, free)):
        heading, cells = text.headings[people[0]], text.columns[people[0]]
        if (
            keyword(heading) in ("worker", "performer")
            and not classes
            and not _vote_columns.holds_words(cells)
        ):
            raise InputError(
                f"{text.file}: {heading!r} could be a class or the annotator. List the classes with "
                f"--classes, or pass --column annotator={heading}."
            )
        roles["annotator"] = people[0]
        free.remove(people[0])
    if "id" in headings:
        return roles
    found = next((column for column in free if _roles.role_of(text.headings[column]) == "id"), None)
    if found is None and table.index is not None and table.index.name is not None:
        found = 0
    if found is None:
        found = _roles.likely_id(text, free, repeats="annotator" in roles)
    first = text.columns[0]
    if found is None and 0 in free and _vote_columns.holds_words(first) and len(set(first)) == len(first):
        note(f"{text.file}: took {text.headings[0]!r} for the id. To change that, see --column.")
        found = 0
    if found is None and "annotator" in roles:
        raise _roles.no_id(text)
    return roles if found is None else roles | {"id": found}


def _rows_with_votes(text: TextTable, roles: _roles.Roles, votes: NDArray[np.float64]) -> Codes:
    """The rows to keep: not a pivot table's total, and not a task that an annotator skipped."""
    kept = np.asarray(votes.any(axis=1))
    if (empty := np.flatnonzero(~kept)).size:
        found = (
            f"{text.file}, row {text.rows[empty[0]]}: there are no votes ({len(empty):,} of "
            f"{len(votes):,} rows)."
        )
        if "annotator" not in roles or not kept.any():
            raise InputError(f"{found} Remove such rows.")
        note(f"{found} Such rows are left out.")
    for row, name in enumerate(text.columns[roles["id"]] if "id" in roles else []):
        word = keyword(name)
        if word in _vote_columns.TOTALS and np.allclose(2 * votes[row], votes.sum(axis=0)):
            note(f"{text.file}: ignored the row {name!r}, which sums the other rows.")
            kept[row] = False
        elif "total" in word and word in _vote_columns.TOTALS and row == len(votes) - 1 > 0:
            raise InputError(
                f"{text.file}, row {text.rows[row]}: {name!r} is not the sum of the other rows. Remove "
                "it, or rename it if it is an item."
            )
    return np.flatnonzero(kept)


def _votes(text: TextTable, column: int, missing: Sequence[str]) -> list[float]:
    cells, values = text.columns[column], {}
    for cell in dict.fromkeys(cells):
        value = math.nan if cell in missing else as_number(cell)
        if value is None or value < 0 or value == math.inf:
            raise InputError(
                f"{text.file}, row {text.rows[cells.index(cell)]}: {cell[:60]!r} under "
                f"{text.headings[column]!r} is not a number of votes. If that column is no class, name it "
                "with --column id=HEADING, or list the classes with --classes."
            )
        values[cell] = 0 if math.isnan(value) else value
    fractions = [cell for cell, value in values.items() if value % 1 or _THOUSANDS.fullmatch(cell)]
    if fractions and all(map(_THOUSANDS.fullmatch, fractions)):
        raise InputError(
            f"{text.file}, row {text.rows[cells.index(fractions[0])]}: the mark in {fractions[0]!r} "
            "could separate thousands or decimals. Write thousands without it, or decimals with a fourth "
            "digit."
        )
    return [values[cell] for cell in cells]
