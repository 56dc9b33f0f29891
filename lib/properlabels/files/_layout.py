"""Find the header and the id column of a table of numbers, from its first rows."""

import math
import re
from collections.abc import Collection

from properlabels._shared.names import caseless
from properlabels.errors import unknown
from properlabels.files._source import Row
from properlabels.files.cells import as_number

#: The headings that pandas and R give to their row numbers.
UNNAMED = ("", "unnamed: 0")
_ID_LIKE = re.compile(r"(.+[ _.\-])?id|index|unnamed: 0|(file|image|img)[ _]?(name|path|id)?")


def kind(cell: str, classes: Collection[str] = (), missing: Collection[str] = ()) -> str:
    """One of "class", "word", "truth" and "number", or "" for a cell with no value."""
    value = math.nan if caseless(cell) in missing else as_number(cell)
    if classes and not cell.isdigit() and caseless(cell) in classes:
        return "class"
    if value is None:
        return "word"
    return "" if math.isnan(value) else "truth" if cell.isalpha() and math.isfinite(value) else "number"


def find_header(
    head: list[Row], id_name: str, bounded: bool, classes: Collection[str], missing: Collection[str]
) -> tuple[int, bool | None]:
    """Where the table starts, and whether that row is a header: None if it could as well be values.

    ``bounded`` says that values lie in [0, 1]. ``classes`` are words that count as values.
    """
    width = max(len(row.cells) for row in head)
    cells = [[row.cell(k) for k in range(width)] for row in head]
    kinds = [[kind(cell, classes, missing) for cell in row] for row in cells]
    later = list(zip(*kinds[len(head) // 2 :], strict=True))  # so that a title counts for nothing
    values = [k for k, seen in enumerate(later) if 2 * seen.count("word") < len(seen) - seen.count("")]
    needed = values[1:] or values  # the first may be ids, with no heading

    def is_title(seen: str, k: int) -> bool:
        if seen == "number":
            return "class" in later[k] and seen not in later[k]
        return seen == "word" or seen not in ("", *later[k])

    titles = [sum(is_title(row[k], k) for k in values) for row in kinds]
    full = [bool(needed) and all(row[k] for k in needed) for row in cells]
    first = next((i for i in range(len(head)) if full[i] and not titles[i]), len(head))
    filled = [sum(map(bool, row)) for row in cells]
    for i, row in enumerate(cells[: first + 1]):
        if filled[i] > 1 and caseless(id_name) in map(caseless, row):
            return i, True
    if not values:
        return filled.index(max(filled)), True
    top = max(reversed(range(first)), key=titles.__getitem__, default=first)
    fractions = any(kinds[top][k] == "number" and not cells[top][k].isdigit() for k in values)
    if titles[top] >= (1 if full[top] else 2) and not (fractions and titles[top] == 1):
        return top, True
    start = next((i for i, row in enumerate(cells) if titles[i] < sum(bool(row[k]) for k in values)), 0)
    return start, _is_numbered(cells[start], cells[start + 1 :], values, bounded)


def _is_numbered(top: list[str], below: list[list[str]], values: list[int], bounded: bool) -> bool | None:
    """Whether a row of numbers is a header, such as the 0,1,2 that pandas writes for unnamed columns."""
    index = not top[0] and is_distinct([row[0] for row in below])
    row = [top[k] for k in values if k or not index]
    if not all(cell.isascii() and cell.isdigit() for cell in row) or not is_distinct(row):
        return False
    counting = is_numbering(row)
    if (index and counting) or (bounded and len(row) > 1 and max(map(int, row)) > 1):
        return True
    rest = [cells[k] for cells in below for k in values]
    # Whatever writes 17 digits or 1.0 would not write a value as 0 or 1.
    floats = len(row) > 2 or any(re.search(r"\.\d{16}|\.0$", cell) for cell in rest)
    if counting and floats and rest and not any(map(str.isdigit, rest)):
        return True
    return None if counting or len(row) > 1 else False


def is_numbering(cells: list[str] | None, starts: tuple[int, ...] = (0,)) -> bool:
    """Whether the cells count up from one of ``starts``."""
    return cells is not None and any(cells == list(map(str, range(i, i + len(cells)))) for i in starts)


def is_distinct(cells: Collection[str]) -> bool:
    return len(cells) > 0 and all(cells) and len(set(cells)) == len(cells)


def find_id(names: list[str], columns: dict[int, list[str]], id_name: str | None, file: str) -> int | None:
    """The column that is named as an id, among ``columns``, which holds the first cells at each position."""
    for k in columns:
        if caseless(names[k]) == caseless(id_name or "id"):
            return k
    for k, cells in columns.items():
        named = _ID_LIKE.fullmatch(caseless(names[k])) and is_distinct(cells) and not set(cells) <= {"0", "1"}
        if named and all(kind(cell) == "word" or cell.isalnum() for cell in cells):
            return k
    if id_name is not None and any(names):
        raise unknown(f"id column in {file}:", id_name, names[:20])
    return None
