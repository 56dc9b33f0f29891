"""What one cell means: a name, a number, a truth value or nothing."""

import datetime
import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from properlabels._shared.formulas import needs_guard

#: Ways to write "no value" in a column of numbers, in lower case.
MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "\\n", "?", "-", "–", "—"]
)
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar"], 1.0)
_TRUTH |= dict.fromkeys(["false", "f", "no", "n", "falsch", "faux", "falso", "onwaar"], 0.0)
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+))(?:e([+-]?\d{1,4}))? ?(%?)")
_ITEM = "(task|item|image|img|sample|example|doc|document|file)[ _]?(id|name|path)?"
_ID = re.compile(rf"(?i:(.*[\W_])?id|uu?id|index|{_ITEM})|.*[a-z]ID|.+Id")
#: The keywords that the manual gives for a column of true classes.
CLASS_HEADINGS = frozenset(
    ["label", "labels", "class", "target", "truth", "gold", "ytrue", "truelabel", "trueclass"]
)
#: The headings that pandas and R give to their row numbers.
UNNAMED = ("", "unnamed: 0")
PADDING = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"


@lru_cache(maxsize=4096)
def as_number(cell: str) -> float | None:
    """The value of a cell: NaN if it is missing, and None if it is text."""
    word = cell.strip(PADDING).removeprefix("'").casefold()
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).replace("−", "-")
    if match := _NUMBER.fullmatch(word):
        digits, exponent, percent = match.groups()
        return float(f"{digits.replace(',', '.')}e{int(exponent or 0) - 2 * len(percent)}")
    if word in MISSING:
        return math.nan
    if word.startswith('="'):
        return as_number(word[1:].strip('"'))
    return float(word) if word in {"inf", "+inf", "-inf", "infinity", "-infinity"} else _TRUTH.get(word)


def as_name(cell: str) -> str:
    """An id or a name as it was typed, less outer spaces and the marks that keep it text in a spreadsheet."""
    typed = cell.strip(PADDING)
    if typed.startswith("'") and needs_guard(typed[1:]):
        return typed[1:]
    return typed[2:-1] if typed.startswith('="') and re.fullmatch(r'="[^"]*"', typed) else typed


def keyword(cell: str) -> str:
    """A heading without its case, spaces and punctuation: ``Runner-up 2`` becomes ``runnerup2``."""
    return re.sub(r"[\W_]", "", cell.casefold())


def names_an_id(heading: str) -> bool:
    """Whether a heading is one that the manual gives for ids, such as ``image_id`` or ``filename``."""
    return _ID.fullmatch(heading) is not None


def titled(headings: Iterable[str]) -> list[str]:
    """The headings, with a name such as "column 2" for each blank one."""
    return [name or f"column {k + 1}" for k, name in enumerate(headings)]


def cell_text(value: Any) -> str:
    """A typed value, from a workbook or a data frame, as it would stand in a CSV file."""
    if value is None:
        return ""
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_text(values: Iterable[Any]) -> list[str]:
    """Typed values as text, blank where they are missing."""
    if isinstance(values, pd.Index | pd.Series) and isinstance(values.dtype, pd.StringDtype):
        return list(values.to_numpy(object, na_value=""))
    return ["" if value is pd.NA or value is pd.NaT else cell_text(value) for value in values]


def is_numbering(cells: Sequence[str] | None, starts: tuple[int, ...] = (0,)) -> bool:
    """Whether the cells count up from one of ``starts``."""
    return cells is not None and any(cells == list(map(str, range(i, i + len(cells)))) for i in starts)


def is_distinct(cells: Collection[str]) -> bool:
    """Whether every cell is filled, and none repeats another."""
    return len(cells) > 0 and all(cells) and len(set(cells)) == len(cells)
