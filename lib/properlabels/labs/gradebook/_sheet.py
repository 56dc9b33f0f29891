"""The marks sheet as a file: its rows, and how they are read and written as CSV or as a workbook."""

import codecs
import hashlib
import itertools
import re
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from properlabels import atomic
from properlabels._shared.paths import write_bytes
from properlabels.errors import InputError
from properlabels.files.cells import as_name
from properlabels.labs import tables
from properlabels.labs.gradebook import _columns
from properlabels.labs.gradebook._workbook import Workbook

_SIGN_OF_A_SHEET = re.compile(rb"(?i)student|out.of|\.ipynb|code=|^\xd0\xcf")  # the last is an old workbook


@dataclass(eq=False)
class Row:
    """One row of the sheet, with its ``cells`` by column.

    ``prints`` holds digests of what the row was about and what was written, so that changes show.
    ``number`` is its place in the file, once it has one. A row ``is_earlier`` if it was read from the file,
    and not graded in this run. It ``is_annotated`` if it has comments or colours in a workbook.
    """

    cells: dict[str, str] = field(default_factory=lambda: defaultdict(str))
    prints: dict[str, str] = field(default_factory=dict)
    number: int | None = None
    is_earlier: bool = False
    is_annotated: bool = False

    @property
    def is_added(self) -> bool:
        """Whether the instructor made this row, and for no lab. It may hold the class's mean, say."""
        return not (self.prints or self.cells["lab"] or self.cells["file"])

    def typed(self) -> dict[str, str]:
        """The filled cells in the columns for typing, and in those that the instructor added."""
        return {name: text for name, text in self.cells.items() if text and _columns.is_for_typing(name)}

    def add_line(self, column: str, line: str) -> None:
        """Append a line to a cell, unless it is there already."""
        if line not in self.cells[column]:
            self.cells[column] = f"{self.cells[column]}\n{line}".strip()


def digest(text: str) -> str:
    """A short hash of a text's words, which ignores how they are spaced."""
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:10]


class Sheet:
    """The marks sheet at ``path``, and the ``rows`` that it holds now.

    A file that is absent, or is text and plainly something else, has none.
    """

    def __init__(self, path: Path, encoding: str | None) -> None:
        if path.suffix.lower() not in {".csv", ".xlsx"}:
            raise InputError(f"{path}: the name must end in .csv or .xlsx.")
        self._path, self._content = path, path.read_bytes() if path.is_file() else b""
        is_workbook = self._content.startswith(b"PK")
        self._workbook = Workbook(path) if is_workbook and path.suffix.lower() == ".xlsx" else None
        if self._workbook:
            self._table = self._workbook.table
        elif is_workbook or _SIGN_OF_A_SHEET.search(self._content.replace(b"\0", b"")):  # UTF-16 has zeros
            self._table = tables.read(path, _columns.BASIC, encoding, prefer=("marks", "sheet"))
        else:
            self._table = tables.Table([], {})
        self._names = _columns.names(self._table.headings)
        if self._names and (lost := [name for name in ("student", "lab") if name not in self._names]):
            raise InputError(
                f"{path} has lost its column {lost[0]!r}. Put it back, or choose another --output."
            )
        self.rows = [self._row(number, values) for number, values in self._table.rows.items()]

    def write(self, rows: Sequence[Row]) -> Path | None:
        """Replace the sheet's rows, and number them. Return the copy that is kept of an earlier file."""
        path = self._path
        names = _columns.ours(name for row in rows for name in row.cells)
        content = (
            self._as_workbook(rows, names) if path.suffix.lower() == ".xlsx" else self._as_csv(rows, names)
        )
        kept = None
        if self._content not in {content, b""}:
            copies = (path.with_stem(f"{path.stem}.old{number}") for number in itertools.count(1))
            kept = next(copy for copy in copies if not copy.exists())
            _back_up(path, kept)
        write_bytes(path, content)
        return kept

    def _row(self, number: int, values: Sequence[str]) -> Row:
        cells = defaultdict(str, zip(self._names, values, strict=True))
        prints = dict(re.findall(r"(\w+)=(\S+)", cells.pop(_columns.FINGERPRINT, "")))
        row = Row(cells, prints, number, is_earlier=True)
        if self._workbook and not row.is_added:
            row.is_annotated = self._workbook.is_annotated(number)
            for name, formula in self._workbook.formulas(number).items():
                row.add_line("notes", f"{name} was the formula {formula}")
        return row

    def _own_columns(self) -> list[str]:
        """The columns that the instructor added, but for those with no heading and no value."""
        filled = {name for row in self.rows for name in row.typed()}
        columns = zip(self._table.headings, self._names, strict=True)
        return [
            name for heading, name in columns if not _columns.is_ours(name) and (heading or name in filled)
        ]

    def _as_csv(self, rows: Sequence[Row], ours: Sequence[str]) -> bytes:
        names = [*ours, *self._own_columns(), _columns.FINGERPRINT]
        table: list[Sequence[tables.Value]] = [
            *([as_name(cell) for cell in title] for title in self._table.above),
            names,
        ]
        for row in rows:
            cells = _with_fingerprint(row)
            table.append([_columns.value(name, cells.get(name, "")) for name in names])
            row.number = len(table)
        # Excel takes UTF-8 with no mark for its own code page, and would garble typed accents.
        from_excel = self._content.startswith(codecs.BOM_UTF8) or not tables.is_utf8(self._content)
        return (codecs.BOM_UTF8 if from_excel else b"") + tables.as_csv(table)

    def _as_workbook(self, rows: Sequence[Row], ours: Sequence[str]) -> bytes:
        if workbook := self._workbook:  # the instructor's own columns and rows stay untouched
            own, written = [], [row for row in rows if not row.is_added]
        else:
            workbook, own, written = Workbook(None), self._own_columns(), list(rows)
            for row in rows:
                row.number = None
        new = [row for row in rows if row.number is None]
        for row, number in zip(new, workbook.free_rows((row.number for row in rows), len(new)), strict=True):
            row.number = number
        emptied: dict[int, dict[str, str]] = {
            number: {} for number in workbook.table.rows.keys() - {row.number for row in rows}
        }
        cells = {row.number: _with_fingerprint(row) for row in written if row.number}
        names = _columns.ours([*ours, *self._names])
        return workbook.write([*names, *own, _columns.FINGERPRINT], emptied | cells)


def _with_fingerprint(row: Row) -> dict[str, str]:
    return row.cells | {
        _columns.FINGERPRINT: " ".join(f"{name}={value}" for name, value in row.prints.items())
    }


def _back_up(path: Path, copy: Path) -> None:
    """Make a whole copy or none, with the same permissions."""
    try:
        with atomic.replacing(copy) as stream:
            shutil.copymode(path, stream.name)
            stream.write(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"{copy} cannot be written: {error.strerror}. So {path} was left as it is."
        ) from None
