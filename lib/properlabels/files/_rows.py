"""Pair the rows of two tables, or ask if the files leave that in doubt."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from properlabels._shared.doubt import Doubt
from properlabels._shared.names import caseless
from properlabels.errors import InputError
from properlabels.files._grid import Matrix
from properlabels.files.cells import UNNAMED, cell_text, is_numbering
from properlabels.files.notes import note

_BY_POSITION = "If the rows are in the same order", {"match": "position"}
_BY_ID = "If the ids say which rows belong together", {"match": "id"}


def settled(table: Matrix, other: Matrix | None) -> Matrix:
    """Decide whether a first row of whole numbers is a header, if the other file's length and header tell."""
    if table.headed is not None:
        return table
    if other is not None and other.headed is not None:
        if len(table.rows) != len(other.rows) + 1:
            return replace(table, headed=False)
        top = ["0"] if table.typed is not None else [cell_text(value) for value in table.values[0]]
        if is_numbering(top) and (len(top) > 2 or is_numbering(other.names)):  # both as pandas writes them
            return replace(table.take(slice(1, None)), names=table.names or top, headed=True)
    raise Doubt(
        f"{table.place(0)} could be a header or a row of values.",
        ("If it is a header", {"header": True}),
        ("If it holds values", {"header": False}),
    )


def paired(a: Matrix, b: Matrix, match: str | None) -> tuple[Matrix, Matrix]:
    """The tables with the same ids, in the order of ``a``."""
    if match != "position":
        a, b = _with_shared_key(a, b)
    how = "position"
    if a.ids is not None and b.ids is not None and match != "position":
        how = f"id ({a.ids.name!r} and {b.ids.name!r})"
        b = _in_order_of(a, b, sure=match == "id")
    else:
        places = [(np.searchsorted(x.rows, x.gaps[x.gaps < x.rows[-1]])).tolist() for x in (a, b)]
        if len(a.rows) != len(b.rows) or (all(places) and places[0] != places[1]):
            a = a.with_gaps(len(b.with_gaps().rows))
            b = b.with_gaps(len(a.rows))
        if match == "id" or len(a.rows) != len(b.rows):
            sizes = f"{a.file} has {len(a.rows):,} rows of values and {b.file} has {len(b.rows):,}"
            raise InputError(f"{sizes}. To match by id, both need ids: see --id.")
    if match is None:
        _require_no_doubt(a, b, how != "position")
    ids = b.ids if a.ids is None else a.ids
    return replace(a, ids=ids), replace(b, ids=ids, reading=(*b.reading, f"Rows are matched by {how}."))


def _keys(table: Matrix) -> list[pd.Index]:
    """The columns that tell every row apart, the ids first."""
    return [*([] if table.ids is None else [table.ids]), *(x for x in table.words.values() if x.is_unique)]


def _with_shared_key(a: Matrix, b: Matrix) -> tuple[Matrix, Matrix]:
    """Where a file has no ids, take for them a column that holds the other file's, whatever its heading."""
    if a.ids is None or b.ids is None:
        for ours, theirs in product(_keys(a), _keys(b)):
            if len(ours) > 1 and ours.isin(theirs).mean() > 0.5:
                if is_numbering(sorted(sorted(theirs), key=len), (0, 1)) and not ours.equals(theirs):
                    continue  # row numbers, which each file may have been given apart
                return (a if a.ids is ours else replace(a, ids=ours)), replace(b, ids=theirs)
    return a, b


def _in_order_of(a: Matrix, b: Matrix, sure: bool) -> Matrix:
    assert a.ids is not None and b.ids is not None
    if a.ids.equals(b.ids):
        return b
    for one, ids, other in ((a, a.ids, b), (b, b.ids, a)):
        if (alone := np.flatnonzero(~ids.isin(other.ids))).size:
            shared = [x.name for x, y in product(_keys(a), _keys(b)) if x.isin(y).all() and len(x) == len(y)]
            raise Doubt(
                f"{one.place(alone[0])}: the id {ids[alone[0]]!r} is not in {other.file} ({len(alone):,} in "
                "all are not). Ids are compared as typed, so 007 is not 7. Keep a row whose labels are "
                "unknown, and leave them blank.",
                *((f"If {name!r} holds the ids", {"id": name}) for name in shared[:1]),
                *([_BY_POSITION] if len(a.rows) == len(b.rows) else []),
            )
        if not sure and caseless(ids.name) in UNNAMED and is_numbering(list(ids), (0, 1)):
            raise Doubt(f"{a.file} and {b.file} have row numbers in different orders.", _BY_ID, _BY_POSITION)
    return b.take(b.ids.get_indexer(a.ids))


def _require_no_doubt(a: Matrix, b: Matrix, by_id: bool) -> None:
    """Ask if another column speaks against the pairing, or if an id goes unused that may be needed."""
    words = [[*x.words.values(), *([] if by_id or x.ids is None else [x.ids])] for x in (a, b)]
    for ours, theirs in product(*words):
        # Any two of these signs show that the columns describe the same thing.
        signs = (not by_id and caseless(ours.name) == caseless(theirs.name)) + ours.is_unique
        differ = np.flatnonzero(ours != theirs) if signs else np.array([], np.intp)
        if differ.size and signs + (sorted(ours) == sorted(theirs)) > 1:
            name = theirs.name if a.ids is not None and ours.name == a.ids.name else ours.name
            raise Doubt(
                f"{a.place(differ[0])} would be paired with {b.place(differ[0])}, but {ours.name!r} and "
                f"{theirs.name!r} differ there.",
                *([(f"If {name!r} holds the ids", {"id": name})] if ours.is_unique else []),
                _BY_ID if by_id else _BY_POSITION,
            )
    for one, other in () if by_id else ((a, b), (b, a)):
        if one.ids is not None:
            lone, ids = f"Only {one.file} has ids", list(one.ids)
            if is_numbering(sorted(sorted(ids), key=len), (0, 1)) and not is_numbering(ids, (0, 1)):
                raise Doubt(f"{lone}, and they are shuffled row numbers.", _BY_POSITION)
            if keys := [x.name for x in _keys(other) if not any(" " in cell for cell in x[:100])]:
                cause = f"{lone}. In {other.file}, {keys[0]!r} could name the rows, but holds other values."
                raise Doubt(cause, _BY_POSITION)
            note(f"{lone}: rows are matched by position.")
