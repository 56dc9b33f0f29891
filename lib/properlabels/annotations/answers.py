"""Read a table of annotators' answers, check it, and turn it into arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from properlabels._shared.doubt import Doubt, showing
from properlabels._shared.names import quoted
from properlabels.annotations import _classes, _confidence, _roles, _spare, _table
from properlabels.annotations._table import Options
from properlabels.annotations._warning import warn
from properlabels.errors import InputError
from properlabels.files.columns import TextTable, require_ids
from properlabels.files.notes import note

__all__ = ["Answers", "Codes", "Options", "items_and_voices", "read_answers", "spare_columns"]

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


def read_answers(source: Any, options: Options) -> Answers:
    """Read and check a table. ``soften`` describes the arguments."""
    headings, scale = _roles.declared(options.columns), _confidence.scale(options.confidence_scale)
    classes, blanks = options.classes, options.blanks
    given = None if classes is None else _classes.declared(classes)
    named = None if options.raters is None else list(map(str, options.raters))
    likely = {*_roles.HEADINGS, *filter(None, headings.values()), *(named or ())}
    table = _table.load(source, likely, options.encoding).chosen(options)
    table, roles = _with_roles(table, headings, named, blanks)
    table = _answered(table, roles, blanks)
    text = table.text
    if options.confidence_scale is not None and "confidence" not in roles:
        raise InputError(
            f"{text.file} has no column 'confidence' for the scale. Name it with --column confidence=HEADING."
        )

    def blanked(role: str) -> list[str]:
        cells = text.columns[roles[role]] if role in roles else [""] * len(text.rows)
        return ["" if cell in blanks else cell for cell in cells]

    ranks = ["label", *(role for role in roles if role.startswith("runner_up"))]
    choices = _classes.respelt({role: blanked(role) for role in ranks}, given or [])
    with showing(_roles.described(text, roles)):
        names = _classes.find(text, choices, given, text.headings[roles["label"]])
        items, voices = items_and_voices(table, roles, headings)
        # With --raters, the columns that hold answers are all named.
        spare, rivals = spare_columns(table, roles, options), [] if named else names
        if named:
            spare = [c for c in spare if not set(text.columns[c]) <= {"", *names}]
        sure = "id" in headings or ("id" in roles and _roles.role_of(text.headings[roles["id"]]) == "id")
        _spare.require_harmless(text, roles, spare, items, rivals, id_is_sure=sure, raters=table.raters)
    labels, runners_up, repeated = _chosen(choices, names)
    confidence = _confidence.positions(text, blanked("confidence"), scale)
    kept = _consistent_rows(text, names, repeated, drop=options.drop_contradictions)

    first_rows = np.unique(items, return_index=True)[1]
    kept_items, items = np.unique(items[kept], return_inverse=True)
    if lost := np.delete(first_rows, kept_items).tolist():
        ids = list(table.ids(roles.get("id"), lost))
        warn(f"{text.file}: these ids lost all their rows, and are left out: {quoted(ids, 20)}.")
    return Answers(
        file=text.file,
        rows=np.array(text.rows)[kept],
        ids=table.ids(roles.get("id"), first_rows[kept_items].tolist()),
        classes=pd.Index(list(classes)) if classes is not None else _typed(names, table, roles),
        items=items,
        voices=pd.factorize(voices[kept])[0],
        labels=labels[kept],
        runners_up=runners_up[kept],
        confidence=confidence[kept],
        scale=scale,
        roles=frozenset(roles),
    )


def _with_roles(
    table: _table.Table, headings: Mapping[str, str], named: list[str] | None, blanks: set[str]
) -> tuple[_table.Table, _roles.Roles]:
    """The table with one row an answer, and the column of each role."""
    text = table.text
    if named is None:
        labelled = "label" in {*headings, *map(_roles.role_of, text.headings)}
        raters = [] if labelled else _roles.rater_columns(text)
    else:
        raters = list(dict.fromkeys(_roles.position(text, name) for name in named))
    roles = _roles.find(text, {"label": "", **headings} if raters else headings, raters)
    with showing(_roles.described(text, roles)):
        free = _roles.free_columns(text, *roles.values(), *raters)
        if not raters and "label" not in roles:
            raise _roles.no_label(text, free)
        if raters and (others := sorted(roles.keys() - {"id"})):
            raise Doubt(
                f"{text.file} has a column for each rater, so nothing says whose {others[0]} a row holds.",
                ("To leave that out", {"column": [f"{role}=" for role in others]}),
            )
        if "id" not in {*roles, *headings} and (table.frame is None or "annotator" in roles):
            roles |= _roles.find_id(text, free, shared="annotator" in roles)
    if not raters:
        return table, roles
    added = {"label": len(text.columns), "annotator": len(text.columns) + 1}
    return table.stacked(raters, blanks), roles | added


def spare_columns(table: _table.Table, roles: _roles.Roles, options: Options) -> list[int]:
    """The columns with no role, other than a frame's index and those that an option has named."""
    text, declared = table.text, _roles.declared(options.columns)
    skipped = [_roles.position(text, name) for name in options.skip or () if name not in options.ignore]
    index = [] if table.index is None else list(table.index.names)
    free = [c for c in _roles.free_columns(text, *roles.values(), *skipped) if text.headings[c] not in index]
    return [c for c in free if _roles.role_of(text.headings[c]) not in declared]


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


def _typed(names: list[str], table: _table.Table, roles: _roles.Roles) -> pd.Index:
    """Classes that a frame held as numbers get their type back."""
    if table.frame is None or len(table.raters) == 1 or not all(map(_classes.WHOLE.fullmatch, names)):
        return pd.Index(names)
    column = _roles.position(table.text, table.raters[0]) if table.raters else roles["label"]
    return pd.Index(list(map(int, names)) if table.frame.dtypes.iloc[column].kind in "iuf" else names)


def items_and_voices(
    table: _table.Table, roles: _roles.Roles, headings: Mapping[str, str]
) -> tuple[Codes, Codes]:
    """For each row, a number for its item and one for its item and annotator, in order of appearance."""
    text = table.text
    each_row = np.arange(len(text.rows))
    if "id" not in roles:
        return pd.factorize(np.array(table.origin(range(len(each_row)))))[0], each_row
    ids = pd.Index(_filled(text, roles, "id"))
    if ids.is_unique:
        return each_row, each_row
    if "annotator" not in roles:
        if "annotator" in headings:
            return pd.factorize(ids)[0], each_row
        free = _roles.free_columns(text, *roles.values())
        people = [c for c in free if len(set(zip(ids, text.columns[c], strict=True))) == len(ids)]
        people.sort(key=lambda c: len(set(text.columns[c])))
        choices = [_roles.as_role(text.title(c), "annotator") for c in people[:3]]
        choices.append(("If every row is by another annotator", {"column": ["annotator="]}))
        require_ids(ids, text.rows, text.file, *choices)
    items, who = pd.factorize(ids)[0], pd.factorize(pd.Index(_filled(text, roles, "annotator")))[0]
    voices = pd.factorize(items * len(text.rows) + who)[0]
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
            raise Doubt(
                f"{text.file}, row {text.rows[bad[0]]}: {names[repeated[bad[0]]]!r} is named twice. A "
                f"runner-up is another class, or blank. Rows that contradict themselves ({summary}): "
                f"{listed}{more}. Mend them.",
                *([] if drop else [("Or leave them out", {"drop_contradictions": True})]),
            )
        note(f"{text.file}: dropped {summary}, which name a class twice: {listed}{more}.")
    return repeated < 0
