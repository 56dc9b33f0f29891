"""The marks sheet as a file: its columns, and how it is read and written as CSV or as a workbook."""

import codecs
import hashlib
import io
import itertools
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from properlabels import atomic
from properlabels._shared.paths import write_bytes
from properlabels.errors import InputError
from properlabels.files.cells import keyword
from properlabels.labs import tables
from properlabels.labs.tables import Value

# A sheet without fingerprints has only these, and the instructor's own.
_BASIC = ["student", "lab", "status", "score", "out_of", "written", "written_out_of", "feedback"]
_BASIC += ["written_answers", "seed", "file"]
_SUMMARY = ["name", "total", "total_out_of", "attention", "changed", "use", "code_mark"]
_CLOSING = ["other_text", "comment", "notes"]
_OF_A_QUESTION = ["question", "answer", "mark", "out_of", "comment"]
_QUESTION_COLUMN = re.compile(r"q([1-9]\d?)_(question|answer|mark|out_of|comment)")
_FOR_TYPING = re.compile(r"changed|use|code_mark|comment|notes|q\d+_(mark|comment)")
_SIGN_OF_A_SHEET = re.compile(rb"(?i)student|out.of|\.ipynb|code=|^\xd0\xcf")  # the last is an old workbook
_TEXT = re.compile(r"student|file|name|.*(answers?|comment)|other_text|notes")
_LONG_TEXT = re.compile(r".*(question|answer|comment)|feedback|attention|other_text|notes")


@dataclass(eq=False)
class Row:
    """One row of the sheet, with its ``cells`` by column.

    ``prints`` holds digests of what the row was about and what was written, so that changes show.
    ``number`` is the row's place in the earlier sheet. A row that was graded in this run has none.
    """

    cells: dict[str, str] = field(default_factory=lambda: defaultdict(str))
    prints: dict[str, str] = field(default_factory=dict)
    number: int | None = None

    def typed(self) -> dict[str, str]:
        """The filled cells in the columns for typing, and in those that the instructor added."""
        return {name: text for name, text in self.cells.items() if text and _is_for_typing(name)}


def digest(text: str) -> str:
    """Blind to spacing."""
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:10]


def require_suffix(path: Path) -> None:
    if path.suffix.lower() not in {".csv", ".xlsx"}:
        raise InputError(f"{path}: the name must end in .csv or .xlsx.")


def read(path: Path, encoding: str | None = None) -> list[Row]:
    """The rows of an earlier sheet. A text file that is plainly something else has none."""
    if not path.is_file() or not path.read_bytes().strip():
        return []
    content = path.read_bytes().replace(b"\0", b"")  # so that UTF-16 shows its words too
    if not content.startswith(b"PK") and not _SIGN_OF_A_SHEET.search(content):
        return []
    table = tables.read(path, _BASIC, encoding, prefer=("marks", "sheet"))
    names = _column_names(table.headings)
    if lost := [name for name in ("student", "lab") if name not in names]:
        raise InputError(f"{path} has lost its column {lost[0]!r}. Put it back, or choose another --output.")
    rows = []
    for number, values in table.rows.items():
        cells = defaultdict(str, zip(names, values, strict=True))
        prints = dict(re.findall(r"(\w+)=(\S+)", cells.pop("fingerprint", "")))
        rows.append(Row(cells, prints, number))
    return rows


def write(rows: Sequence[Row], path: Path, own: Collection[str] = ()) -> Path | None:
    """Write the sheet, with the instructor's ``own`` columns. Return the copy of an earlier one."""
    used = {name for row in rows for name in row.cells}
    questions = sorted({int(match[1]) for name in used if (match := _QUESTION_COLUMN.fullmatch(name))})
    names = [
        *_BASIC,
        *_SUMMARY,
        *(f"q{n}_{part}" for n in questions for part in _OF_A_QUESTION),
        *_CLOSING,
        *own,
    ]
    table: list[list[Value]] = [[*names, "fingerprint"]]
    for row in rows:
        prints = " ".join(f"{name}={value}" for name, value in row.prints.items())
        table.append([*(_value(name, row.cells[name]) for name in names), prints])

    earlier = path.read_bytes() if path.is_file() else b""
    if path.suffix.lower() == ".xlsx":
        content = _workbook(table)
    else:  # Excel takes UTF-8 with no mark for its own code page, and would garble typed accents
        from_excel = earlier.startswith(codecs.BOM_UTF8) or not tables.is_utf8(earlier)
        content = (codecs.BOM_UTF8 if from_excel else b"") + tables.as_csv(table)
    kept = None
    if earlier not in {content, b""}:
        copies = (path.with_stem(f"{path.stem}.old{number}") for number in itertools.count(1))
        kept = next(copy for copy in copies if not copy.exists())
        _back_up(path, kept)
    write_bytes(path, content)
    return kept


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


def own_columns(rows: Sequence[Row]) -> list[str]:
    """The columns that the instructor added, but for those with no heading and no value."""
    names = dict.fromkeys(name for row in rows for name in row.cells if not _is_ours(name))
    filled = {name for row in rows for name in row.typed()}
    return [name for name in names if name in filled or not re.fullmatch(r"column \d+", name)]


def _is_ours(name: str) -> bool:
    return name in {*_BASIC, *_SUMMARY, *_CLOSING} or bool(_QUESTION_COLUMN.fullmatch(name))


def _is_for_typing(name: str) -> bool:
    return bool(_FOR_TYPING.fullmatch(name)) or not _is_ours(name)


def _column_names(headings: Sequence[str]) -> list[str]:
    """Our names for our columns, however they are spelt now. The instructor's own must differ from them."""
    numbered = [f"q{n}_{part}" for n in range(1, 100) for part in _OF_A_QUESTION]
    ours = {keyword(name): name for name in (*_BASIC, *_SUMMARY, *numbered, *_CLOSING, "fingerprint")}
    is_basic = not {"fingerprint", "codemark", "q1question"} & set(map(keyword, headings))
    names: list[str] = []
    for place, heading in enumerate(headings, start=1):
        name = ours.get(keyword(heading), heading or f"column {place}")
        if is_basic and keyword(name) in ours and name not in _BASIC:
            name = f"{heading} (yours)"
        names.append(f"{heading} (column {place})" if name in names else name)
    return names


def _value(name: str, text: str) -> Value:
    """A number where writing one changes nothing, so that a spreadsheet can add it up."""
    if _TEXT.fullmatch(name) or not re.fullmatch(r"-?(0|[1-9]\d{0,9})(\.\d{0,3}[1-9])?", text):
        return text
    return float(text) if "." in text else int(text)


def _workbook(table: list[list[Value]]) -> bytes:
    import openpyxl
    from openpyxl.styles import Alignment, Font, PatternFill

    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title, sheet.freeze_panes = "marks", "C2"
    for values in table:
        sheet.append([tables.fit(value) or None if isinstance(value, str) else value for value in values])
    for name, column in zip(map(str, table[0]), sheet.iter_cols(), strict=True):
        is_long = bool(_LONG_TEXT.fullmatch(name))
        width = 48 if is_long else 20 if name in {"student", "lab", "name", "status"} else 14
        sheet.column_dimensions[column[0].column_letter].width = width
        alignment = Alignment(vertical="top", wrap_text=is_long)
        for cell in column:
            cell.alignment = alignment
            if isinstance(cell.value, str):
                cell.data_type = "s"
            if _TEXT.fullmatch(name):
                cell.number_format = "@"  # so that a comment such as "- vague" is no formula
            if _FOR_TYPING.fullmatch(name):
                cell.fill = PatternFill("solid", fgColor="FFF8DC")
        column[0].font = Font(bold=True)
    sheet.auto_filter.ref = sheet.dimensions
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
