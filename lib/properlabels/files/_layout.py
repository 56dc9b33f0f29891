"""Find the header of a table of numbers, and the role of each column, from its first rows."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from properlabels._shared.doubt import Doubt
from properlabels._shared.frames import column_names
from properlabels._shared.names import caseless, quoted
from properlabels.errors import unknown
from properlabels.files import _table
from properlabels.files._source import Source
from properlabels.files.cells import (
    CLASS_HEADINGS,
    UNNAMED,
    as_name,
    as_number,
    as_text,
    is_distinct,
    is_numbering,
    keyword,
    names_an_id,
    titled,
)

if TYPE_CHECKING:
    from properlabels.files._grid import Options


class Head(NamedTuple):
    """The top of a table."""

    names: list[str]
    sample: list[list[str]]  # the first cells of each column
    kinds: list[set[str]]  # what those hold
    ignored: set[int]
    headed: bool | None  # None if the first row, which is kept, may be a header
    indexed: bool  # whether the first column is a data frame's index
    above: int  # the number of the last row above the values
    read_body: Callable[[set[int], int], _table.Body]  # given the columns of numbers, and the last one needed

    def is_text(self, k: int) -> bool:
        """Whether a column holds words and no number. Some may be truth values, as F is beside M."""
        return "number" not in self.kinds[k] and not self.kinds[k].isdisjoint({"word", "class"})

    def has_fractions(self, k: int) -> bool:
        return any((as_number(cell) or 0) % 1 > 0 for cell in self.sample[k])


def read_head(source: Source, options: "Options", classes: Sequence[str]) -> Head:
    """The top of a file or of a typed frame. ``classes`` are words that count as values."""
    words = set(map(caseless, classes)), set(map(caseless, options.missing))
    indexed, above, headed = False, 0, None
    if (frame := source.frame) is None:
        top = _table.take_head(source)
        width = max(len(row.cells) for row in top)
        cells = [[row.cell(k) for k in range(width)] for row in top]
        bounded = not (options.logits or (classes and options.multiclass))
        start, headed = _find_header(cells, options.id_column or "id", bounded, *words)
        headed = options.header if headed is None or options.header else headed
        names = [name if headed else "" for name in _table.headings(source, top, start)]
        start += bool(headed)
        above = top[start - 1].number if start else 0
        sample = [[row[k] for row in cells[start:]] for k in range(len(names))]
        read_body = partial(_table.read_body, source, top[start:], names)
    else:
        headed = (given := column_names(frame)) is not None
        names = [as_name(name) for name in given or [""] * frame.shape[1]]
        columns = [column.array for _, column in frame.items()]
        if indexed := frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
            names, columns = [str(frame.index.name or ""), *names], [frame.index.array, *columns]
        sample = [[x or "NA" for x in as_text(cells[: min(200, 200_000 // len(names))])] for cells in columns]
        read_body = partial(_table.whole_body, columns)
    kinds = [{kind(cell, *words) for cell in set(cells)} - {""} for cells in sample]
    aside = set(map(caseless, options.ignore))
    ignored = {k for k, name in enumerate(titled(names)) if caseless(name) in aside}
    return Head(names, sample, kinds, ignored, headed, indexed, above, read_body)


def select(
    head: Head,
    options: "Options",
    predicted: Sequence[str],
    classes: Sequence[str],
    file: str,
    taken: list[int],
) -> tuple[int | None, list[int], bool, list[int]]:
    """The id column, the columns of values, whether those are one column of classes, and the others."""
    names, aside = list(map(caseless, head.names)), set(taken)
    used = [k for k, name in enumerate(names) if (name or any(head.sample[k])) and k not in aside]
    wanted = set(map(caseless, predicted or options.classes or ()))
    id_at = _find_id(head, [k for k in used if k not in head.ignored], options.id_column, wanted, file)
    used = [k for k in used if k != id_at]
    numbering = {0} if names[0] in UNNAMED and id_at and (head.headed or head.indexed) else set()
    live = [k for k in used if k not in head.ignored and k not in numbering]
    keep, single = [k for k in live if not head.is_text(k)], False
    called = [k for k in live if keyword(names[k]) in CLASS_HEADINGS - wanted and not head.has_fractions(k)]
    named = [k for k in live if names[k] in wanted and not (classes and called and head.has_fractions(k))]
    complete = len(named) >= len(wanted) > 0 and not is_numbering(list(predicted) or None)
    if complete and not (predicted and options.multiclass):
        keep = named
    elif not predicted and any(map(head.has_fractions, keep)):  # classes may stand beside the scores
        binary = [k for k in keep if len(wanted) == 2 and set(head.sample[k]) <= wanted]
        keep = [k for k in keep if k not in called + binary and head.kinds[k] != {"truth"}]
    elif classes and live:
        keep = _find_labels(head, live, called, classes, options.multiclass, file)
    if classes and len(keep) == 1:
        single = options.multiclass or len(classes) == 2 or head.is_text(keep[0])
    return id_at, keep, single, sorted(set(used) - set(keep))


def _find_id(head: Head, live: list[int], given: str | None, wanted: set[str], file: str) -> int | None:
    """The column with the ``given`` heading or a documented one; or a first column that can only be ids."""
    names, cells = list(map(caseless, head.names)), head.sample
    found = [k for heading in (caseless(given or "id"), "id") for k in live if names[k] == heading]
    for k in live:
        if names_an_id(head.names[k]) and names[k] not in wanted and is_distinct(cells[k]):
            plain = all(kind(cell) == "word" or cell.isalnum() for cell in cells[k])
            found += [k] if plain and not set(cells[k]) <= {"0", "1"} else []
    if len(live) > 1:
        first = live[0]
        numbered = (head.indexed and first == 0) or (head.headed and names[first] in UNNAMED)
        words = head.kinds[first] == {"word"} and keyword(names[first]) not in CLASS_HEADINGS
        found += [first] if numbered or (words and is_distinct(cells[first])) else []
    if not found and given is not None and any(names):
        raise unknown(f"id column in {file}:", given, head.names[:20])
    return next(iter(found), None)


def _find_labels(
    head: Head, live: list[int], called: list[int], classes: Sequence[str], multiclass: bool, file: str
) -> list[int]:
    """The one column that holds the classes, or else one for each class. ``called`` are named for them."""
    found = [[k] for k in live if k in called or "class" in head.kinds[k]]
    table = [k for k in live if k not in called and not head.is_text(k)]
    if not multiclass:
        small = [k for k in table if not any((as_number(cell) or 0) > 1 for cell in head.sample[k])]
        binary = [k for k in small if head.kinds[k]]
        found = found or [[k] for k in binary or table]
    elif len(table) > 1:
        named = set(map(caseless, classes)) & {caseless(head.names[k]) for k in table}
        beside_scores = called and any(map(head.has_fractions, table))
        fitting = not found and (len(table) == len(classes) or not head.headed)
        found += [table] if fitting or (len(named) > 1 and not beside_scores) else []
    found = found or [[k] for k in live]
    if len(found) == 1 or (not head.headed and not multiclass):
        return found[0] if len(found) == 1 else table
    groups = [[titled(head.names)[k] for k in group] for group in found]
    every = [name for group in groups for name in group]
    choices = [(f"If {quoted(x)} does", {"ignore": [y for y in every if y not in x]}) for x in groups[:5]]
    raise Doubt(f"{file}: which of {quoted(every, 12)} holds the true labels?", *choices)


def kind(cell: str, classes: Collection[str] = (), missing: Collection[str] = ()) -> str:
    """One of "class", "word", "truth" and "number", or "" for a cell with no value."""
    if cell.startswith("0.") and cell[2:].isdigit() and not missing:  # most cells, at little cost
        return "number"
    value = math.nan if caseless(cell) in missing else as_number(cell)
    if classes and not cell.isdigit() and caseless(cell) in classes:
        return "class"
    if value is None:
        return "word"
    return "" if math.isnan(value) else "truth" if cell.isalpha() and math.isfinite(value) else "number"


def _find_header(
    cells: list[list[str]], id_name: str, bounded: bool, classes: Collection[str], missing: Collection[str]
) -> tuple[int, bool | None]:
    """Where the table starts, and whether that row is a header: None if it could as well be values.

    ``bounded`` says that values lie in [0, 1]. ``classes`` are words that count as values.
    """
    kinds = [[kind(cell, classes, missing) for cell in row] for row in cells]
    later = list(zip(*kinds[len(cells) // 2 :], strict=True))  # so that a title counts for nothing
    values = [k for k, seen in enumerate(later) if 2 * seen.count("word") < len(seen) - seen.count("")]
    needed = values[1:] or values  # the first may be ids, with no heading

    def is_title(seen: str, k: int) -> bool:
        if seen == "number":
            return "class" in later[k] and seen not in later[k]
        return seen == "word" or seen not in ("", *later[k])

    titles = [sum(is_title(row[k], k) for k in values) for row in kinds]
    full = [bool(needed) and all(row[k] for k in needed) for row in cells]
    first = next((i for i in range(len(cells)) if full[i] and not titles[i]), len(cells))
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
