"""Pair the columns and rows of two tables, or refuse if the files leave that in doubt."""

from dataclasses import replace
from itertools import product

import numpy as np

from properlabels._shared.names import caseless, match_names, numbers_in, quoted
from properlabels.errors import InputError
from properlabels.files._grid import Matrix
from properlabels.files._layout import UNNAMED, is_numbering
from properlabels.files.cells import cell_text
from properlabels.files.notes import note

_BY_POSITION = "If the rows are in the same order, pass --match position."


def settled(table: Matrix, other: Matrix | None) -> Matrix:
    """Decide whether a first row of whole numbers is a header, if the other file's length and header tell."""
    if not table.doubt:
        return table
    if other is not None and not other.doubt:
        if len(table.rows) != len(other.rows) + 1:
            return replace(table, doubt=False)
        top = ["0"] if table.names else [cell_text(value) for value in table.values[0]]
        if is_numbering(top) and (len(top) > 2 or is_numbering(other.names)):  # both as pandas writes them
            return replace(table.take(slice(1, None)), names=table.names or top, doubt=False)
    raise InputError(f"{table.place(0)} could be a header or a row of values. Pass --header or --no-header.")


def paired(a: Matrix, b: Matrix, match: str | None) -> tuple[Matrix, Matrix]:
    """The tables with the same names and ids, in the order of ``a``."""
    a, b = _same_columns(a, b)
    by_id = a.ids is not None and b.ids is not None and match != "position"
    if by_id:
        b = _in_order_of(a, b, sure=match == "id")
    elif match == "id" or len(a.rows) != len(b.rows):
        sizes = f"{a.file} has {len(a.rows):,} rows of values and {b.file} has {len(b.rows):,}"
        raise InputError(f"{sizes}; empty rows are skipped. To match by id, both need ids: see --id.")
    if match is None:
        _require_no_doubt(a, b, by_id)
    ids = b.ids if a.ids is None else a.ids
    return replace(a, ids=ids), replace(b, ids=ids)


def only_predicted(truth: Matrix, scores: Matrix) -> Matrix:
    """The labels without the columns that the model does not predict, if all that it does are there."""
    predicted, names = set(map(caseless, scores.names or [])), truth.names or []
    if not predicted or not predicted < set(map(caseless, names)) or is_numbering(scores.names):
        return truth
    if left_out := [
        name for name in _without_empty(truth, scores.names).names or [] if caseless(name) not in predicted
    ]:
        note(f"{truth.file}: left out {quoted(left_out, 20)}, which {scores.file} does not predict.")
    return truth.take_columns([k for k, name in enumerate(names) if caseless(name) in predicted])


def _same_columns(a: Matrix, b: Matrix) -> tuple[Matrix, Matrix]:
    widths = a.width, b.width
    # Columns headed 0, 1, 2 in one file and by words in the other are only numbered.
    numbered = (is_numbering(a.names) or is_numbering(b.names)) and set(a.names or []) != set(b.names or [])
    if a.names and b.names and not numbered and widths[1] > 1:
        a, b = _without_empty(a, b.names), _without_empty(b, a.names)
        order = match_names(a.names or [], b.names or [], a.file, b.file)
        return a, replace(b.take_columns(order), names=a.names)
    ours, theirs = numbers_in(a.names or []), numbers_in(b.names or [])
    if ours and theirs and set(ours) == set(theirs):  # such as LABEL_1, LABEL_0 and 0, 1
        names = [(b.names or [])[theirs.index(n)] for n in ours] if is_numbering(a.names) else a.names
        return replace(a, names=names), replace(b.take_columns(list(map(theirs.index, ours))), names=names)
    if widths[0] != widths[1]:
        raise InputError(
            f"{a.file} has {widths[0]} columns of values and {b.file} has {widths[1]}. Both need one column "
            "for each label. For one column of classes, pass --task multiclass."
        )
    names = b.names if b.names and (a.names is None or is_numbering(a.names)) else a.names
    if a.names != b.names and not is_numbering(names):
        note(f"{a.file} and {b.file} do not name the same columns: they are matched by position.")
    return replace(a, names=names), replace(b, names=names)


def _without_empty(table: Matrix, others: list[str] | None) -> Matrix:
    """Drop the columns that are wholly blank and that the other file lacks."""
    names, wanted = table.names or [], set(map(caseless, others or []))
    if table.typed is not None:
        return table
    values = table.values
    return table.take_columns(
        [k for k, name in enumerate(names) if caseless(name) in wanted or not np.isnan(values[:, k]).all()]
    )


def _in_order_of(a: Matrix, b: Matrix, sure: bool) -> Matrix:
    assert a.ids is not None and b.ids is not None
    if a.ids.equals(b.ids):
        return b
    for one, ids, other in ((a, a.ids, b), (b, b.ids, a)):
        if (alone := np.flatnonzero(~ids.isin(other.ids))).size:
            raise InputError(
                f"{one.place(alone[0])}: the id {ids[alone[0]]!r} is not in {other.file} ({len(alone):,} in "
                "all are not). Ids are compared as typed, so 007 is not 7. Keep a row whose labels are "
                f"unknown, and leave them blank. {_BY_POSITION}"
            )
        if not sure and caseless(ids.name) in UNNAMED and is_numbering(list(ids), (0, 1)):
            raise InputError(
                f"{a.file} and {b.file} have row numbers in different orders. To pair rows by those numbers, "
                f"pass --match id; or name a real id column with --id. {_BY_POSITION}"
            )
    return b.take(b.ids.get_indexer(a.ids))


def _require_no_doubt(a: Matrix, b: Matrix, by_id: bool) -> None:
    words = [{**x.words, **({} if by_id or x.ids is None else {x.ids.name: x.ids})} for x in (a, b)]
    for (name, ours), (other, theirs) in product(words[0].items(), words[1].items()):
        # Any two of these signs show that the columns describe the same thing.
        signs = [
            not by_id and caseless(name) == caseless(other),
            ours.is_unique,
            sorted(ours) == sorted(theirs),
        ]
        if sum(signs) > 1 and (differ := np.flatnonzero(ours != theirs)).size:
            raise InputError(
                f"{a.place(differ[0])} would be paired with {b.place(differ[0])}, but {name!r} and {other!r} "
                "differ there. To pair rows by such a column, pass --id with its name, which both files must "
                f"share. To overrule this, pass --match {'id' if by_id else 'position'}."
            )
    if by_id:
        return
    gaps = np.diff([a.rows, b.rows]) > 1
    if gaps.any(axis=1).all() and (gaps[0] != gaps[1]).any():
        raise InputError(f"{a.file} and {b.file} have empty rows in different places. {_BY_POSITION}")
    for ids in (list(x.ids) for x in (a, b) if x.ids is not None):
        lone = f"Only one of {a.file} and {b.file} has ids"
        if is_numbering(sorted(sorted(ids), key=len), (0, 1)) and not is_numbering(ids, (0, 1)):
            raise InputError(f"{lone}, and they are shuffled row numbers. {_BY_POSITION}")
        note(f"{lone}: rows are matched by position.")
