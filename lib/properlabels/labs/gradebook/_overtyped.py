"""Notice what the instructor typed over computed cells, and move it to where it lasts."""

import re
import unicodedata

from properlabels.files.cells import as_name
from properlabels.labs.gradebook import _columns
from properlabels.labs.gradebook._sheet import Row, digest
from properlabels.labs.tables import fit_in_cell, format_mark

NUMBER = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)"

# Every fingerprint has a digest of these cells. A whole one has those of all other computed cells too.
_RESULTS = ("status", "score", "written", "feedback", "total")
# What grading writes into two columns, by which typing shows where there is no digest.
_COMPUTED = {
    "written": re.compile(r"needs a human: \d+ of \d+ answered|marked: [\d.]+ of [\d.]+"),
    "attention": re.compile(r"((Type|Look at|Find out|Grade|Nothing|Kept)[\w ,:']*\. ?)+", re.ASCII),
}


def seal(row: Row) -> None:
    """Note what the computed cells hold, so that the next run can tell if they were typed over."""
    is_whole = _has_whole_fingerprint(row) or not row.is_earlier
    row.prints = {key: value for key, value in row.prints.items() if not key.startswith("_")}
    for name in dict.fromkeys([*_RESULTS, *_computed_cells(row)]) if is_whole else _RESULTS:
        row.prints[_key(name)] = digest(comparable(row.cells[name]))


def typed_over(row: Row) -> dict[str, str]:
    """The computed cells that no longer hold what grading wrote, as far as the row itself shows."""

    def is_typed(name: str, text: str) -> bool:
        if _key(name) in row.prints or _has_whole_fingerprint(row):
            return digest(comparable(text)) != row.prints.get(_key(name))
        return name in _COMPUTED and not _COMPUTED[name].fullmatch(text)

    return {name: text for name, text in _computed_cells(row).items() if is_typed(name, text)}


def keep_differences(old: Row, row: Row) -> None:
    """Copy into ``notes`` each earlier cell that has no digest and differs now, as it may have been typed."""
    if _has_whole_fingerprint(old):
        return
    for name, text in _computed_cells(old).items():
        has_digest = "student" in old.prints and name in _RESULTS
        is_known = has_digest or name in _COMPUTED or text in {"graded", "All checks passed."}
        if not is_known and comparable(text) != comparable(row.cells[name]):
            row.add_line("notes", f"Earlier {name}: {text}")


def comparable(text: str) -> str:
    """A cell in a form that saving in a spreadsheet does not change, but typing does.

    A number becomes its value. Text loses its spaces and quotation marks. Each letter outside ASCII becomes
    "?", as it does in a code page that lacks it.
    """
    if re.fullmatch(NUMBER, text):
        return format_mark(float(text.replace(",", ".")))
    composed = unicodedata.normalize("NFC", as_name(fit_in_cell(text)))
    return re.sub(r"[\s'\"]", "", composed).encode("ascii", "replace").decode()


def _computed_cells(row: Row) -> dict[str, str]:
    return {name: text for name, text in row.cells.items() if text and not _columns.is_for_typing(name)}


def _key(column: str) -> str:
    """A cell's name in the fingerprint, where "student" and "file" already stand for something else."""
    return column if column in _RESULTS else f"_{column}"


def _has_whole_fingerprint(row: Row) -> bool:
    return any(key.startswith("_") for key in row.prints)
