"""A table with one answer a row, checked and turned into arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from properlabels._shared.names import some
from properlabels.annotations import _classes, _confidence, _roles, _table
from properlabels.annotations._warning import warn
from properlabels.errors import InputError
from properlabels.files.notes import note
from properlabels.files.records import Records, require_ids

_ROWS_NAMED = 200
Codes = NDArray[np.intp]


@dataclass(frozen=True)
class Answers:
    """Each array has one entry for each row that was kept."""

    file: str
    rows: Codes
    """The row's number in the file."""
    ids: pd.Index
    classes: pd.Index
    items: Codes
    """A position in ``ids``."""
    voices: Codes
    """Equal for the rows that one annotator gave for one item."""
    labels: Codes
    runners_up: NDArray[np.bool_]
    """One column a class."""
    confidence: NDArray[np.float64]
    """From 0 to 1 along ``scale``, or NaN."""
    scale: _confidence.Scale
    roles: frozenset[str]


def read(
    source: Any,
    *,
    columns: Mapping[str, Any] | None,
    classes: Sequence[Any] | None,
    confidence_scale: tuple[float, float] | None,
    drop_contradictions: bool,
    missing: Sequence[str],
    encoding: str | None,
) -> Answers:
    """See ``soften`` for the arguments."""
    headings, scale = _roles.declared(columns), _confidence.scale(confidence_scale)
    given = None if classes is None else _classes.declared(classes)
    table = _table.load(source, {*_roles.HEADINGS, *filter(None, headings.values())}, encoding)
    records = table.records
    roles = _roles.find(records, headings, guess_id=table.frame is None)
    _roles.note_unused(records, roles, index=[] if table.index is None else list(table.index.names))
    if confidence_scale is not None and "confidence" not in {*roles, *headings}:
        raise InputError(
            f"{records.file} has no column 'confidence' for the scale. Name it with --column "
            "confidence=HEADING."
        )

    def blanked(role: str) -> list[str]:
        cells = records.columns[roles[role]] if role in roles else [""] * len(records.rows)
        return ["" if cell in missing else cell for cell in cells]

    choices = {"label": _filled(records, roles, "label")}
    choices |= {role: blanked(role) for role in roles if role.startswith("runner_up")}
    choices = _classes.respelt(choices, given or [])
    names = _classes.find(records, choices, given)
    items, voices = _items_and_voices(records, roles)
    labels, runners_up, repeated = _chosen(choices, names)
    confidence = _confidence.positions(records, blanked("confidence"), scale)
    kept = _consistent_rows(records, names, repeated, drop=drop_contradictions)

    first_rows = np.unique(items, return_index=True)[1]
    kept_items, items = np.unique(items[kept], return_inverse=True)
    if lost := np.delete(first_rows, kept_items).tolist():
        ids = list(table.ids(roles.get("id"), lost))
        warn(f"{records.file}: these ids lost all their rows, and are left out: {some(ids, 20)}.")
    return Answers(
        file=records.file,
        rows=np.array(records.rows)[kept],
        ids=table.ids(roles.get("id"), first_rows[kept_items].tolist()),
        classes=pd.Index(list(classes)) if classes is not None else _typed(names, table, roles["label"]),
        items=items,
        voices=pd.factorize(voices[kept])[0],
        labels=labels[kept],
        runners_up=runners_up[kept],
        confidence=confidence[kept],
        scale=scale,
        roles=frozenset(roles),
    )


def _filled(records: Records, roles: _roles.Roles, role: str) -> list[str]:
    cells = records.columns[roles[role]]
    if "" in cells:
        raise InputError(f"{records.file}, row {records.rows[cells.index('')]}: the {role} is blank.")
    return cells


def _typed(names: list[str], table: _table.Table, label_column: int) -> pd.Index:
    """Classes that a frame held as numbers get their type back."""
    numeric = table.frame is not None and table.frame.dtypes.iloc[label_column].kind in "iuf"
    whole = numeric and all(map(_classes.WHOLE.fullmatch, names))
    return pd.Index(names).astype(np.int64) if whole else pd.Index(names)


def _items_and_voices(records: Records, roles: _roles.Roles) -> tuple[Codes, Codes]:
    """Numbers in the order of first appearance."""
    each_row = np.arange(len(records.rows))
    if "id" not in roles:
        if "annotator" in roles:
            warn(
                f"{records.file} has no id, so each row counts as an item. Name it with --column id=HEADING."
            )
        return each_row, each_row
    ids = pd.Index(_filled(records, roles, "id"))
    if ids.is_unique:
        return each_row, each_row
    if "annotator" not in roles:
        try:
            require_ids(ids, records.rows, records.file)
        except InputError as error:
            raise InputError(
                f"{error} If an item has several annotators, add a column 'annotator', or name it with "
                "--column annotator=HEADING."
            ) from None
    items, people = pd.factorize(ids)[0], pd.factorize(pd.Index(_filled(records, roles, "annotator")))[0]
    voices = pd.factorize(items * len(records.rows) + people)[0]
    if (again := np.flatnonzero(pd.Index(voices).duplicated())).size:
        note(
            f"{records.file}, row {records.rows[again[0]]}: an annotator answers an item again "
            f"({len(again):,} of {len(voices):,} rows). Their answers share one annotator's weight."
        )
    return items, voices


def _chosen(choices: _classes.Choices, names: list[str]) -> tuple[Codes, NDArray[np.bool_], Codes]:
    """Each row's label, its runners-up, and a class that it names twice or else -1."""
    labels, *runners = (pd.Index(names).get_indexer(pd.Index(cells)) for cells in choices.values())
    runners_up, repeated = np.zeros((len(labels), len(names)), bool), np.full(len(labels), -1)
    for column in runners:
        rows = np.flatnonzero(column >= 0)
        twice = rows[(column[rows] == labels[rows]) | runners_up[rows, column[rows]]]
        repeated[twice] = column[twice]
        runners_up[rows, column[rows]] = True
    return labels, runners_up, repeated


def _consistent_rows(records: Records, names: list[str], repeated: Codes, *, drop: bool) -> NDArray[np.bool_]:
    bad = np.flatnonzero(repeated >= 0)
    if bad.size:
        listed = ", ".join(str(records.rows[row]) for row in bad[:_ROWS_NAMED])
        more = f" and {len(bad) - _ROWS_NAMED:,} more" if len(bad) > _ROWS_NAMED else ""
        summary = f"{len(bad):,} of {len(repeated):,} rows"
        if not drop or len(bad) == len(repeated):
            remedy = "Mend them." if drop else "Mend them, or pass --drop-contradictions."
            raise InputError(
                f"{records.file}, row {records.rows[bad[0]]}: {names[repeated[bad[0]]]!r} is named twice. A "
                f"runner-up is another class, or blank. Rows that contradict themselves ({summary}): "
                f"{listed}{more}. {remedy}"
            )
        note(f"{records.file}: dropped {summary}, which name a class twice: {listed}{more}.")
    return repeated < 0
