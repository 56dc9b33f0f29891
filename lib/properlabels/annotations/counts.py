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

from properlabels._shared.doubt import Choice, Doubt, joined, showing
from properlabels._shared.names import quoted, require_distinct
from properlabels.annotations import _classes, _roles, _spare, _table, _vote_columns
from properlabels.annotations.answers import Codes, Options, items_and_voices, spare_columns
from properlabels.errors import InputError
from properlabels.files.cells import CLASS_HEADINGS, as_number, is_distinct, is_numbering, keyword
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


def read_votes(source: Any, options: Options) -> Votes:
    """Read and check the votes. A blank cell is no vote."""
    if options.confidence_scale is not None or options.raters is not None or options.drop_contradictions:
        raise InputError("Counts of votes have no confidences, runners-up or raters. Leave out that option.")
    headings = _roles.declared(options.columns)
    if others := sorted(headings.keys() - {"id", "annotator"}):
        raise InputError(f"With --counts, only the id and the annotator have roles, and not {others[0]}.")
    given = None if options.classes is None else _classes.declared(options.classes)
    table = _table.load(source, (), options.encoding, counts=True)
    text, numbered = table.text, is_numbering(table.text.headings, (0, 1))
    is_array = os.fspath(source).endswith(".npy") if table.frame is None else numbered
    if table.frame is None:
        text = _with_header(text, given, is_array=is_array)
    elif numbered and given is not None and set(given) != set(text.headings):
        text = replace(text, headings=_names_for(text, given))
    table = replace(table, text=text).chosen(options)
    text, chosen = table.text, [_roles.position(table.text, name) for name in given or ()]
    roles = _find_roles(table, headings, chosen)
    spare = spare_columns(table, roles, options)
    with showing(_roles.described(text, roles, spare)):
        chosen = chosen or _columns_of_numbers(text, spare)
    empty = [c for c, name in enumerate(text.headings) if name and not any(text.columns[c])]
    spare = sorted({*spare, *empty} - set(chosen))
    with showing(_roles.described(text, roles, chosen)):
        votes = np.column_stack([_votes(text, column, options.missing) for column in chosen])
        kept = _rows_with_votes(text, roles, votes)
        table, votes = table.take(kept.tolist()), votes[kept]
        if given is None and not is_array and (len(votes) > 1 or not is_numbering(text.headings, (0, 1))):
            real = _vote_columns.real_classes(text.file, list(map(text.title, chosen)), votes)
            chosen, votes = [chosen[k] for k in real], votes[:, real]
        items, voices = items_and_voices(table, roles, headings)
        if "annotator" in roles:  # then a row is one person's answer, which may be marked
            _spare.require_harmless(table.text, roles, spare, items, (), id_is_sure=True)
        elif spare:
            note(f"{text.file}: ignored {quoted(list(map(text.title, spare)))}, which is no class.")
    names = [text.headings[column] for column in chosen]
    require_distinct(names, text.file)
    _classes.require_usable(text.file, names, len(votes))
    typed = names if table.frame is None else table.frame.columns[chosen].infer_objects()
    return Votes(
        values=votes,
        ids=table.ids(roles.get("id"), np.unique(items, return_index=True)[1].tolist()),
        classes=pd.Index(typed if options.classes is None else list(options.classes)),
        items=items,
        voices=voices if "annotator" in roles else None,
    )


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
        if is_numbering(first, (0, 1)) and len(first) > 2:
            note(f"{text.file}: took the first row, {quoted(first, 3)}, for a header and not for votes.")
            return replace(text, headings=first if given is None else _names_for(text, given))
        if given is None:
            raise Doubt(
                f"{text.file}: the first row, {quoted(first)}, could be votes or the names of classes.",
                ("If it names the classes", {"classes": joined(first)}),
                ("If it holds votes", {"classes": joined([f"class_{k}" for k in range(len(first))])}),
            )
    columns = [[cell, *cells] for cell, cells in zip(first, text.columns, strict=True)]
    rows = [text.rows[0] - 1 if text.rows else 1, *text.rows]
    return TextTable(text.file, _names_for(text, given), columns, rows, text.gaps)


def _find_roles(table: _table.Table, headings: Mapping[str, str], classes: list[int]) -> _roles.Roles:
    """The columns of the id and of the annotator, if there are any."""
    text = table.text
    roles = _roles.find(text, headings, classes, ("id", "annotator"))
    if "annotator" in roles.keys() - headings.keys() and not classes:
        name, cells = text.headings[roles["annotator"]], text.columns[roles["annotator"]]
        if keyword(name) in ("worker", "performer") and not _holds_words(cells):
            choices = _roles.as_role(name, "annotator"), ("If it is a class", {"column": ["annotator="]})
            raise Doubt(f"{text.file}: {name!r} could be a class or the annotator.", *choices)
    if "id" in {*roles, *headings}:
        return roles
    if table.index is not None and table.index.name is not None:
        return roles | {"id": 0}
    free = _roles.free_columns(text, *roles.values(), *classes)
    roles |= _roles.find_id(text, free, shared="annotator" in roles)
    first = text.columns[0]
    if 0 in free and None in map(as_number, first) and is_distinct(first):  # it can only be ids
        roles.setdefault("id", 0)
    return roles


def _columns_of_numbers(text: TextTable, free: list[int]) -> list[int]:
    """Those of the ``free`` columns that could hold votes."""
    found = [c for c in free if not _holds_words(text.columns[c])]
    raters = _roles.rater_columns(text)
    called = [c for c in free if keyword(text.headings[c]) in CLASS_HEADINGS]
    labels = [c for c in called if c in found or len(found) < 2]
    if found and not (raters or labels):
        return found
    odd, every = (list(map(text.title, columns)) for columns in (raters or labels or free, found))
    answers = {"counts": None, "raters": None if raters or labels else joined(odd)}
    choices: list[Choice] = [("If a row holds answers, leave out --counts", answers)]
    if len(set(every) - set(odd)) > 1:
        choices.insert(0, ("If the other columns hold the votes", {"ignore": odd}))
    if len(every) > 1:
        choices.append(("If these are all classes", {"classes": joined(every)}))
    raise Doubt(f"{text.file}: {quoted(odd)} may hold answers, and not counts of votes.", *choices)


def _holds_words(cells: list[str]) -> bool:
    """Whether a column has text, and no number."""
    distinct = set(cells)
    numbers = [cell for cell in distinct if as_number(cell) is not None]
    return len(numbers) < len(distinct) and not any(map(str.isdigit, "".join(numbers)))


def _rows_with_votes(text: TextTable, roles: _roles.Roles, votes: NDArray[np.float64]) -> Codes:
    """The rows to keep: not a pivot table's total, and not a task that an annotator skipped."""
    kept = np.asarray(votes.any(axis=1))
    if (empty := np.flatnonzero(~kept)).size:
        place = f"{text.file}, row {text.rows[empty[0]]}"
        found = f"{place}: there are no votes ({len(empty):,} of {len(votes):,} rows)."
        if "annotator" not in roles or not kept.any():
            raise InputError(f"{found} Remove such rows.")
        note(f"{found} Such rows are left out.")
    names = text.columns[roles["id"]] if "id" in roles else [""] * len(votes)
    for row in np.flatnonzero(np.isclose(2 * votes, votes.sum(axis=0)).all(axis=1))[-1:]:
        if len(votes) >= _vote_columns.FEW_ROWS or _vote_columns.TOTAL.fullmatch(names[row]):
            note(f"{text.file}: ignored row {text.rows[row]}, which sums the other rows.")
            kept[row] = False
    if kept[-1] and len(votes) > 1 and keyword(names[-1]) in ("total", "grandtotal"):
        raise Doubt(
            f"{text.file}, row {text.rows[-1]}: {names[-1]!r} is not the sum of the other rows. Rename it if "
            "it is an item.",
            ("If it is none", {"skip": [f"{text.title(roles['id'])}={names[-1]}"]}),
        )
    return np.flatnonzero(kept)


def _votes(text: TextTable, column: int, missing: Sequence[str]) -> NDArray[np.float64]:
    cells, values = text.columns[column], {}
    codes, distinct = pd.factorize(np.array(cells, object))
    for cell in distinct:
        value = math.nan if cell in missing else as_number(cell)
        if value is None or value < 0 or value == math.inf:
            name = text.title(column)
            raise Doubt(
                f"{text.file}, row {text.rows[cells.index(cell)]}: {cell[:60]!r} under {name!r} is not a "
                "number of votes.",
                ("If that column is no class", {"ignore": [name]}),
                ("If it means no votes", {"missing": [cell]}),
            )
        values[cell] = 0 if math.isnan(value) else value
    fractions = [cell for cell, value in values.items() if value % 1 or _THOUSANDS.fullmatch(cell)]
    if fractions and all(map(_THOUSANDS.fullmatch, fractions)):
        raise InputError(
            f"{text.file}, row {text.rows[cells.index(fractions[0])]}: the mark in {fractions[0]!r} "
            "could separate thousands or decimals. Write thousands without it, or decimals with a fourth "
            "digit."
        )
    return np.array(list(values.values()), np.float64)[codes]
