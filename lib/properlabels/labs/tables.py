"""Read and write the instructor's tables, so that names and comments stay text."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from properlabels._shared.formulas import guarded
from properlabels._shared.paths import split
from properlabels.files.columns import read_columns

Value = str | float

_UNFIT = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")  # control codes, and bytes of undecodable file names
_LONGEST = 32_000  # what a spreadsheet's cell holds


class Table(NamedTuple):
    """A table as text, with any title rows ``above`` its headings."""

    headings: list[str]
    rows: dict[int, list[str]]  # by their numbers in the file
    above: Sequence[Sequence[str]] = ()


def read(path: Path, headings: Collection[str], encoding: str | None, prefer: tuple[str, ...] = ()) -> Table:
    """Read a roster or a marks sheet, whose header has some of these ``headings``.

    ``encoding`` is ignored for a file in UTF-8, as the sheet is after every run. ``prefer`` names the likely
    sheets of a workbook.
    """
    file = split(path)[0]
    legacy = file.is_file() and not is_utf8(file.read_bytes())
    table = read_columns(path, headings, encoding if legacy else None, prefer=prefer)
    rows = (
        [cell.replace("\r\n", "\n").replace("\r", "\n") for cell in row]
        for row in zip(*table.columns, strict=True)
    )
    return Table(table.headings, dict(zip(table.rows, rows, strict=True)), table.above)


def is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content


def fit_in_cell(text: str) -> str:
    """Text that a spreadsheet's cell can hold."""
    text = _UNFIT.sub("\ufffd", text)
    return text if len(text) <= _LONGEST else text[: _LONGEST - 20] + " [cut short]"


def format_mark(number: float) -> str:
    """A mark as text, with at most four decimals and no trailing zeros."""
    return f"{round(number, 4):.10g}"


def as_csv(rows: Sequence[Sequence[Value]]) -> bytes:
    """CSV in UTF-8, in which no text can run as a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(
        [guarded(fit_in_cell(value)) if isinstance(value, str) else value for value in row] for row in rows
    )
    return text.getvalue().encode()
