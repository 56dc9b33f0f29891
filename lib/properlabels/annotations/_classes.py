"""The names of the classes, and the slips that would make a class of something else."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from properlabels._shared.names import fold, require_distinct
from properlabels.annotations._warning import warn
from properlabels.errors import InputError, unknown
from properlabels.files.cells import MISSING, as_text
from properlabels.files.records import Records

WHOLE = re.compile(r"-?[0-9]{1,18}")
_MAX_ENTRIES = 50_000_000
#: A JSON or Python list or object: ["cat"], [3], {"choices": ...}. A name such as [other] is none.
_STRUCTURE = re.compile(r"""\{\s*(["'].*)?\}|\[\s*(["'{\[].*|[\d\s.,]*)\]""", re.DOTALL)
#: A runner-up that is never a label is suspect in this many rows, or this share of them.
_SUSPECT_ROWS, _SUSPECT_SHARE = 20, 0.1

Choices = Mapping[str, list[str]]
"""The cells of the label column and of each runner-up column, by role."""


def declared(classes: Sequence[Any]) -> list[str]:
    """The user's list of classes, as text."""
    names = as_text(classes)
    if isinstance(classes, str) or "" in names:
        raise InputError("classes must be a list of names, none of them blank.")
    require_distinct(names, "The list of classes")
    return names


def respelt(choices: Choices, given: list[str]) -> dict[str, list[str]]:
    """Undo the differences that software makes and nobody types.

    An accent may be stored apart from its letter, and pandas writes 3 as 3.0 in a column that has blanks.
    """
    whole = all(WHOLE.fullmatch(name) for name in {*choices["label"], *given})
    first: dict[str, str] = {}
    spelling = {}
    for name in dict.fromkeys(chain(given, *choices.values())):
        plain = name[:-2] if whole and name.endswith(".0") and WHOLE.fullmatch(name[:-2]) else name
        spelling[name] = first.setdefault(unicodedata.normalize("NFC", plain), plain)
    return {role: [spelling[cell] for cell in cells] for role, cells in choices.items()}


def find(records: Records, choices: Choices, given: list[str] | None) -> list[str]:
    """The ``given`` classes, which must cover the table; or else those that occur, sorted."""
    seen = set().union(*choices.values()) - {""}
    if packed := sorted(name for name in seen - set(given or ()) if _STRUCTURE.fullmatch(name)):
        raise InputError(
            f"{_place(records, choices, packed[0])}: {packed[0][:60]!r} is JSON or a list, as annotation "
            "tools export, and not the name of a class. Unpack it so that a cell holds one class. If it is "
            "a class, list all classes with --classes."
        )
    if given is None:
        names = sorted(sorted(seen), key=int) if all(map(WHOLE.fullmatch, seen)) else sorted(seen)
        _doubt_runners_up(records, choices)
        _doubt_spellings(records, choices, names)
    else:
        names = given
        if strangers := sorted(seen - set(names)):
            raise InputError(
                f"{_place(records, choices, strangers[0])}: {unknown('class', strangers[0], names)}"
            )
    require_usable(records.file, names, len(records.rows))
    return names


def require_usable(file: str, names: list[str], rows: int) -> None:
    """Refuse classes that could not be written out."""
    if "id" in names:
        raise InputError(f"{file}: a class named 'id' would be taken for the id column. Rename it.")
    if len(names) * rows > _MAX_ENTRIES:
        raise InputError(
            f"{file}: {rows:,} rows of {len(names):,} classes pass the limit of "
            f"{_MAX_ENTRIES:,} values. Split the table, and give each part the same --classes."
        )


def _doubt_runners_up(records: Records, choices: Choices) -> None:
    """A runner-up that is never a label may be a word for "none"."""
    labels = {"", *choices["label"]}
    strangers = Counter(cell for cells in choices.values() for cell in cells if cell not in labels)
    for name, count in strangers.most_common():
        certain = name.casefold() in MISSING
        if certain or count >= min(_SUSPECT_ROWS, max(2, _SUSPECT_SHARE * len(records.rows))):
            message = (
                f"{_place(records, choices, name)}: the runner-up {name!r} is never a label, and stands in "
                f"{count:,} of {len(records.rows):,} rows. If it means a blank, pass --missing={name}. If it "
                "is a class, list all classes with --classes."
            )
            if certain:
                raise InputError(message)
            warn(message)


def _doubt_spellings(records: Records, choices: Choices, names: list[str]) -> None:
    spellings: dict[str, str] = {}
    for name in names:
        if (first := spellings.setdefault(_likeness(name), name)) != name:
            place = _place(records, choices, name)
            warn(f"{place}: {name!r} and {first!r} are spelt alike, but count as two classes.")


def _likeness(name: str) -> str:
    """A name without case, width, spaces, inner hyphens and closing punctuation."""
    return re.sub(r"[\s_]|(?<=\w)-(?=\w)|[.,;:]+$", "", fold(unicodedata.normalize("NFKC", name)))


def _place(records: Records, choices: Choices, name: str) -> str:
    row = min(cells.index(name) for cells in choices.values() if name in cells)
    return f"{records.file}, row {records.rows[row]}"
