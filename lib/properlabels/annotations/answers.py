"""Read a table of annotators' answers, check it, and turn it into arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from properlabels._shared.names import quoted
from properlabels.annotations import _classes, _confidence, _roles, _table
from properlabels.annotations._warning import warn
from properlabels.errors import InputError
from properlabels.files.cells import MISSING
from properlabels.files.columns import TextTable, require_ids
from properlabels.files.notes import note

_ROWS_NAMED = 200
Codes = NDArray[np.intp]


@dataclass(frozen=True)
class Answers:
    """A checked table of answers. Each array has one entry for each answer that was kept."""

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
    scale: _confidence.Scale = field(default_factory=_confidence.Scale)
    roles: frozenset[str] = frozenset()

    def take(self, rows: Codes) -> "Answers":
        """Some of the answers. Their items and voices are numbered afresh, in the same order."""
        kept, items = np.unique(self.items[rows], return_inverse=True)
        arrays = {name: getattr(self, name)[rows] for name in ("rows", "labels", "runners_up", "confidence")}
        voices = np.unique(self.voices[rows], return_inverse=True)[1]
        return replace(self, ids=self.ids[kept], items=items, voices=voices, **arrays)


def read_answers(
    source: Any,
    *,
    columns: Mapping[str, Any] | None,
    classes: Sequence[Any] | None,
    confidence_scale: tuple[float, float] | None,
    drop_contradictions: bool,
    raters: Sequence[Any] | None,
    missing: Sequence[str],
    encoding: str | None,
) -> Answers:
    """Read and check a table. ``soften`` describes the arguments."""
    headings, scale = _roles.declared(columns), _confidence.scale(confidence_scale)
    given = None if classes is None else _classes.declared(classes)
    named = None if raters is None else list(map(str, raters))
    table = _table.load(
        source, {*_roles.HEADINGS, *filter(None, headings.values()), *(named or ())}, encoding
    )
    if wide := _raters(table.text, named, headings, {*missing, *(given or ())}):
        table = table.stacked(wide, {"", *missing})
    roles = _roles.find(table.text, headings, wide, guess_id=table.frame is None)
    table = _answered(table, roles, {"", *missing})
    text = table.text
    _roles.note_unused(text, roles, index=[] if table.index is None else list(table.index.names))
    if confidence_scale is not None and "confidence" not in {*roles, *headings}:
        raise InputError(
            f"{text.file} has no column 'confidence' for the scale. Name it with --column confidence=HEADING."
        )

    def blanked(role: str) -> list[str]:
        cells = text.columns[roles[role]] if role in roles else [""] * len(text.rows)
        return ["" if cell in missing else cell for cell in cells]

    choices = {"label": _filled(text, roles, "label")}
    choices |= {role: blanked(role) for role in roles if role.startswith("runner_up")}
    choices = _classes.respelt(choices, given or [])
    names = _classes.find(text, choices, given)
    items, voices = items_and_voices(table, roles)
    labels, runners_up, repeated = _chosen(choices, names)
    confidence = _confidence.positions(text, blanked("confidence"), scale)
    kept = _consistent_rows(text, names, repeated, drop=drop_contradictions)

    first_rows = np.unique(items, return_index=True)[1]
    kept_items, items = np.unique(items[kept], return_inverse=True)
    if lost := np.delete(first_rows, kept_items).tolist():
        ids = list(table.ids(roles.get("id"), lost))
        warn(f"{text.file}: these ids lost all their rows, and are left out: {quoted(ids, 20)}.")
    return Answers(
        file=text.file,
        rows=np.array(text.rows)[kept],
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


def _raters(
    text: TextTable, named: list[str] | None, headings: Mapping[str, str], declared: set[str]
) -> list[int]:
    """The columns that each hold one rater's labels, if the table is laid out so.

    ``declared`` are the words that the user has called a class or a blank.
    """
    if named is None:
        labelled = "label" in {*headings, *map(_roles.role_of, text.headings)}
        raters = [] if labelled else _roles.rater_columns(text)
    elif len(raters := list(dict.fromkeys(_roles.position(text, name) for name in named))) < 2:
        raise InputError("--raters takes two columns or more. For one, pass --column label=HEADING.")
    for cells in (text.columns[column] for column in raters):
        if doubtful := sorted(cell for cell in set(cells) - declared if cell and cell.casefold() in MISSING):
            raise _classes.blank_or_class(text, {"label": cells}, doubtful[0], "is a rater's answer")
    return raters


def _answered(table: _table.Table, roles: _roles.Roles, blanks: set[str]) -> _table.Table:
    """The table without the rows that have no label, as skipped tasks are exported."""
    text = table.text
    labels = text.columns[roles["label"]]
    if not (skipped := [row for row, cell in enumerate(labels) if cell in blanks]):
        return table
    if len(skipped) == len(labels):
        raise InputError(f"{text.file}: every label is blank.")
    kept = table.take([row for row, cell in enumerate(labels) if cell not in blanks])
    message = (
        f"{text.file}, row {text.rows[skipped[0]]}: the label is blank. Left out {len(skipped):,} of "
        f"{len(labels):,} rows for that."
    )
    if "id" in roles:
        left = {"", *kept.text.columns[roles["id"]]}
        if lost := [name for name in dict.fromkeys(text.columns[roles["id"]]) if name not in left]:
            message += f" These ids have no other row: {quoted(lost, 20)}."
    note(message)
    return kept


def _filled(text: TextTable, roles: _roles.Roles, role: str) -> list[str]:
    cells = text.columns[roles[role]]
    if "" in cells:
        raise InputError(f"{text.file}, row {text.rows[cells.index('')]}: the {role} is blank.")
    return cells


def _typed(names: list[str], table: _table.Table, label_column: int) -> pd.Index:
    """Classes that a frame held as numbers get their type back."""
    numeric = table.frame is not None and table.frame.dtypes.iloc[label_column].kind in "iuf"
    whole = numeric and all(map(_classes.WHOLE.fullmatch, names))
    return pd.Index(names).astype(np.int64) if whole else pd.Index(names)


def items_and_voices(table: _table.Table, roles: _roles.Roles) -> tuple[Codes, Codes]:
    """For each row, a number for its item and one for its item and annotator, in order of appearance."""
    text = table.text
    each_row = np.arange(len(text.rows))
    if "id" not in roles:
        return pd.factorize(np.array(table.origin(range(len(each_row)))))[0], each_row
    ids = pd.Index(_filled(text, roles, "id"))
    if ids.is_unique:
        return each_row, each_row
    if "annotator" not in roles:
        try:
            require_ids(ids, text.rows, text.file)
        except InputError as error:
            raise InputError(
                f"{error} If an item has several annotators, add a column 'annotator', or name it with "
                "--column annotator=HEADING."
            ) from None
    items, people = pd.factorize(ids)[0], pd.factorize(pd.Index(_filled(text, roles, "annotator")))[0]
    voices = pd.factorize(items * len(text.rows) + people)[0]
    if (again := np.flatnonzero(pd.Index(voices).duplicated())).size:
        note(
            f"{text.file}, row {text.rows[again[0]]}: an annotator answers an item again "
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


def _consistent_rows(text: TextTable, names: list[str], repeated: Codes, *, drop: bool) -> NDArray[np.bool_]:
    bad = np.flatnonzero(repeated >= 0)
    if bad.size:
        listed = ", ".join(str(text.rows[row]) for row in bad[:_ROWS_NAMED])
        more = f" and {len(bad) - _ROWS_NAMED:,} more" if len(bad) > _ROWS_NAMED else ""
        summary = f"{len(bad):,} of {len(repeated):,} rows"
        if not drop or len(bad) == len(repeated):
            remedy = "Mend them." if drop else "Mend them, or pass --drop-contradictions."
            raise InputError(
                f"{text.file}, row {text.rows[bad[0]]}: {names[repeated[bad[0]]]!r} is named twice. A "
                f"runner-up is another class, or blank. Rows that contradict themselves ({summary}): "
                f"{listed}{more}. {remedy}"
            )
        note(f"{text.file}: dropped {summary}, which name a class twice: {listed}{more}.")
    return repeated < 0
