"""The names of the classes, and the slips that would make a class of something else."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from properlabels._shared.names import caseless, require_distinct
from properlabels.errors import InputError, unknown
from properlabels.files.cells import MISSING, as_text
from properlabels.files.columns import TextTable

WHOLE = re.compile(r"-?[0-9]{1,18}")
_MAX_ENTRIES = 50_000_000
#: A JSON or Python list or object: ["cat"], [3], {"choices": ...}. A name such as [other] is none.
_STRUCTURE = re.compile(r"""\{\s*(["'].*)?\}|\[\s*(["'{\[].*|[\d\s.,]*)\]""", re.DOTALL)
#: What annotation tools put between several labels. The weaker marks also occur inside names.
_JOINS, _WEAK_JOINS = re.compile(r"[#|;]"), re.compile(r"[,/+&]")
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
    A name that is spelt like just one ``given`` class, as ``Cat`` is like ``cat``, becomes that class.
    """
    whole = all(WHOLE.fullmatch(name.removesuffix(".0")) for name in {*choices["label"], *given})
    listed = Counter(map(_likeness, given))
    alike = {_likeness(name): name for name in given if listed[_likeness(name)] == 1}
    first: dict[str, str] = {}
    spelling = {}
    for name in dict.fromkeys(chain(given, *choices.values())):
        plain = name[:-2] if whole and name.endswith(".0") and WHOLE.fullmatch(name[:-2]) else name
        spelling[name] = first.setdefault(unicodedata.normalize("NFC", plain), plain)
        if name and spelling[name] not in given:
            spelling[name] = alike.get(_likeness(plain), spelling[name])
    return {role: [spelling[cell] for cell in cells] for role, cells in choices.items()}


def find(text: TextTable, choices: Choices, given: list[str] | None) -> list[str]:
    """The ``given`` classes, which must cover the table; or else those that occur, sorted."""
    seen = set().union(*choices.values()) - {""}
    if packed := sorted(name for name in seen - set(given or ()) if _STRUCTURE.fullmatch(name)):
        raise InputError(
            f"{_place(text, choices, packed[0])}: {packed[0][:60]!r} is JSON or a list, as annotation "
            "tools export, and not the name of a class. Unpack it so that a cell holds one class. If it is "
            "a class, list all classes with --classes."
        )
    if given is None:
        names = sorted(sorted(seen), key=int) if all(map(WHOLE.fullmatch, seen)) else sorted(seen)
        _refuse_joined(text, choices, names)
        _refuse_words_for_none(text, choices, names)
        _refuse_alike(text, choices, names)
    else:
        names = given
        if strangers := sorted(seen - set(names)):
            raise InputError(
                f"{_place(text, choices, strangers[0])}: {unknown('class', strangers[0], names)} "
                f"If it means a blank, pass --missing={strangers[0]}."
            )
    require_usable(text.file, names, len(text.rows))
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


def _refuse_joined(text: TextTable, choices: Choices, names: list[str]) -> None:
    """Refuse a cell that holds several labels, such as ``joy#anger``."""
    known = set(names)
    for name in names:
        strong, weak = ([part.strip() for part in marks.split(name)] for marks in (_JOINS, _WEAK_JOINS))
        if (len(strong) > 1 and all(strong)) or (len(weak) > 1 and known.issuperset(weak)):
            raise InputError(
                f"{_place(text, choices, name)}: {name[:60]!r} looks like several labels joined together, "
                "and a soft label is about one class. Give each cell one class, and put a second choice "
                "under runner_up. If it is one class, list all classes with --classes."
            )


def _refuse_words_for_none(text: TextTable, choices: Choices, names: list[str]) -> None:
    """Refuse what may stand for a blank: NA among numbers, or a runner-up that is never a label."""
    words = [name for name in names if not WHOLE.fullmatch(name)]
    labels = {"", *choices["label"]}
    if len(words) == 1 < len(names) and words[0].casefold() in MISSING and words[0] in labels:
        raise blank_or_class(text, choices, words[0], "stands among numbered classes")
    numbers = [] if words else [int(name) for name in labels if name]
    strangers = Counter(cell for cells in choices.values() for cell in cells if cell not in labels)
    for name, count in strangers.most_common():
        if numbers and min(numbers) < int(name) <= max(numbers) + 1:  # a code for none lies farther out
            continue
        frequent = count >= min(_SUSPECT_ROWS, max(2, _SUSPECT_SHARE * len(text.rows)))
        if frequent or name.casefold() in MISSING:
            cause = f"is never a label, and stands in {count:,} of {len(text.rows):,} rows"
            raise blank_or_class(text, choices, name, cause, "the runner-up ")


def blank_or_class(text: TextTable, choices: Choices, name: str, cause: str, role: str = "") -> InputError:
    """The error for a word that may be a class or may stand for a blank."""
    return InputError(
        f"{_place(text, choices, name)}: {role}{name!r} {cause}. If it means a blank, pass "
        f"--missing={name}. If it is a class, list all classes with --classes."
    )


def _refuse_alike(text: TextTable, choices: Choices, names: list[str]) -> None:
    spellings: dict[str, str] = {}
    for name in names:
        if (first := spellings.setdefault(_likeness(name), name)) != name:
            raise InputError(
                f"{_place(text, choices, name)}: {name!r} and {first!r} are spelt alike. List all classes "
                "with --classes: with one of the two to merge them, or with both to keep them apart."
            )


def _likeness(name: str) -> str:
    """A name without case, width, spaces, inner hyphens and closing punctuation."""
    return re.sub(
        r"[\s_]|(?<=[^\W\d])-(?=\w)|(?<=\w)-(?=[^\W\d])|[.,;:]+$",
        "",
        caseless(unicodedata.normalize("NFKC", name)),
    )


def _place(text: TextTable, choices: Choices, name: str) -> str:
    row = min(cells.index(name) for cells in choices.values() if name in cells)
    return f"{text.file}, row {text.rows[row]}"
