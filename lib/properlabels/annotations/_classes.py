"""The names of the classes, and the slips that would make a class of something else."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

from properlabels._shared.doubt import Doubt, joined
from properlabels._shared.names import caseless, require_distinct
from properlabels.annotations._table import SEPARATOR
from properlabels.errors import InputError, unknown
from properlabels.files.cells import MISSING, as_text
from properlabels.files.columns import TextTable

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


def find(text: TextTable, choices: Choices, given: list[str] | None, heading: str) -> list[str]:
    """The ``given`` classes, which must cover the table; or else those that occur, sorted.

    Without a list, every name must look like one class. ``heading`` is that of the labels.
    """
    seen = set().union(*choices.values()) - {""}
    names = given or (sorted(sorted(seen), key=int) if all(map(WHOLE.fullmatch, seen)) else sorted(seen))
    as_class = "If it is a class", {"classes": joined(names + sorted(seen - set(names)))}
    if strangers := sorted(seen - set(names)):
        cause = f"{_place(text, choices, strangers[0])}: {unknown('class', strangers[0], names)}"
        raise Doubt(cause, ("If it means a blank", {"missing": strangers[:1]}), as_class)
    require_usable(text.file, names, len(text.rows))
    if given is not None:
        return names
    if name := _packed(names):
        kind = "is JSON or a list" if _STRUCTURE.fullmatch(name) else "looks like several labels joined"
        as_votes = [("If each part is another rater's vote", {"raters": joined([heading])})]
        raise Doubt(
            f"{_place(text, choices, name)}: {name[:60]!r} {kind}, and a soft label is about one class. Give "
            "each cell one class, and put a second choice under runner_up.",
            *([] if name[0] == "{" else as_votes),
            as_class,
        )
    if found := _no_answer(choices, names):
        cause = f"{_place(text, choices, found[0])}: {found[0]!r} {found[1]}, so it may stand for no answer."
        raise Doubt(cause, ("If it means a blank", {"missing": [found[0]]}), as_class)
    spellings: dict[str, str] = {}
    for name in sorted(names, key=Counter(choices["label"]).__getitem__, reverse=True):
        spellings.setdefault(_likeness(name), name)
    if other := next((name for name in names if spellings[_likeness(name)] != name), None):
        usual = spellings[_likeness(other)]
        cause = f"{_place(text, choices, other)}: {other!r} and {usual!r} are spelt alike."
        merged = {"classes": joined([name for name in names if name in spellings.values()])}
        raise Doubt(cause, ("If they are one class", merged), ("If they are two", as_class[1]))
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


def _packed(names: list[str]) -> str | None:
    """A name that holds several: a list, or parts that are numbers or that occur elsewhere too."""
    parts = {name: SEPARATOR.split(name) for name in names}
    uses = Counter(chain(*parts.values()))
    for name, own in parts.items():
        numbers = "," in name and all(map(str.isdigit, own))
        listed = all(own) and (numbers or re.search("[#|;]", name) or all(uses[x] > 1 for x in own))
        spaced = all(word in parts or word.isdigit() for word in name.split()) and " " in name
        if _STRUCTURE.fullmatch(name) or spaced or (len(own) > 1 and listed):
            return name
    return None


def _no_answer(choices: Choices, names: list[str]) -> tuple[str, str] | None:
    """A name that stands apart from the others, as a code for no answer does, and how."""
    numbers = sorted(int(name) for name in names if WHOLE.fullmatch(name))
    labels, rows = {"", *choices["label"]}, len(choices["label"])
    strangers = Counter(cell for cells in choices.values() for cell in cells if cell not in labels)
    frequent = min(_SUSPECT_ROWS, max(2, _SUSPECT_SHARE * rows))
    for name in names:
        number = int(name) if WHOLE.fullmatch(name) else None
        if name.casefold() in MISSING or all(unicodedata.category(c).startswith("P") for c in name):
            return name, "is a common mark for a blank"
        if len(names) > 2 and len(numbers) == (len(names) - 1 if number is None else 1):
            return name, f"stands among {'numbered' if number is None else 'named'} classes"
        if number is not None and (number < 0 or (number == numbers[-1] and _ends_far_off(numbers))):
            return name, "lies outside the numbers of the other classes"
        at_an_end = number is None or number == numbers[0] or number > numbers[-2] + 1
        if strangers[name] >= frequent and at_an_end:
            return name, f"is never a label, and is the runner-up in {strangers[name]:,} of {rows:,} rows"
    return None


def _ends_far_off(numbers: list[int]) -> bool:
    """Whether the last number stands apart from the others, as 9 does from a scale of 1 to 5."""
    steps = [after - before for before, after in pairwise(numbers)]
    return len(steps) > 1 and steps[-1] > 2 * max(steps[:-1]) + 1


def _likeness(name: str) -> str:
    """A name without case, width, spaces, inner hyphens and closing punctuation."""
    plain = caseless(unicodedata.normalize("NFKC", name))
    return re.sub(r"[\s_]|(?<=[^\W\d])-(?=\w)|(?<=\w)-(?=[^\W\d])|[.,;:]+$", "", plain)


def _place(text: TextTable, choices: Choices, name: str) -> str:
    row = min(cells.index(name) for cells in choices.values() if name in cells)
    return f"{text.file}, row {text.rows[row]}"
