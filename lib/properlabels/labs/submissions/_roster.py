"""Read a class list, as Canvas, Moodle or Blackboard exports it, or as typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from properlabels._shared.names import caseless, quoted
from properlabels.errors import InputError
from properlabels.files.cells import keyword
from properlabels.labs import tables

CANVAS, BLACKBOARD, PLAIN = "Canvas", "Blackboard", "plain"
WORKSHEET, MOODLE = "Moodle worksheet", "Moodle gradebook"

# Headings, as keywords. The first column of ids that is whole and has no repeat names the students' rows.
_LOGINS = ("sisloginid", "username", "login", "emailaddress", "email")
_IDS = (*_LOGINS, "idnumber", "studentid", "studentnumber", "sisuserid", "userid", "id", "identifier")
_FULL_NAMES = ("fullname", "name", "studentname", "student")
_FIRST_NAMES, _LAST_NAMES = ("firstname", "givenname"), ("lastname", "surname", "familyname")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")


@dataclass(frozen=True, eq=False)
class Person:
    """A student on the roster, whose ``key`` is an id that nobody else has.

    ``number`` is the one in the names of the platform's files. ``cells`` is their row of the roster, by
    keyword: a heading in small letters, without spaces or punctuation.
    """

    key: str
    name: str
    ids: tuple[str, ...]
    spellings: tuple[str, ...]
    number: str | None
    cells: dict[str, str]

    def __str__(self) -> str:
        return f"{self.name} ({self.key})" if self.name and self.name != self.key else self.key


@dataclass(frozen=True)
class Roster:
    """A class list, from the platform ``system``. ``points`` is Canvas's row of points possible."""

    system: str
    headings: list[str]
    people: list[Person]
    points: dict[str, str]

    @property
    def numbered_by(self) -> str | None:
        """The platform whose file names hold each person's ``number``."""
        return {CANVAS: "Canvas", WORKSHEET: "Moodle"}.get(self.system)


def read_roster(path: Path, encoding: str | None = None) -> Roster:
    """Read a class list, and refuse one that could merge two students or lose one."""
    table = tables.read(
        path, [*_IDS, *_FULL_NAMES, *_FIRST_NAMES, *_LAST_NAMES], encoding, ("roster", "grades")
    )
    keywords = [keyword(heading) for heading in table.headings]
    for heading, word in zip(table.headings, keywords, strict=True):
        if word in _IDS and keywords.count(word) > 1:
            raise InputError(f"{path} has two columns called {heading!r}. Remove one.")
    system = _system(set(keywords))
    rows = {number: _cells(keywords, row) for number, row in table.rows.items()}
    points = next((row for row in rows.values() if "pointspossible" in map(keyword, row.values())), {})
    rows = {number: row for number, row in rows.items() if row is not points and _is_student(row, system)}
    if not rows:
        raise InputError(f"{path} lists no student. Its headings are {quoted(table.headings, 8)}.")
    key = _key_column(path, rows, system, dict(zip(keywords, table.headings, strict=True)))
    return Roster(system, table.headings, [_person(row, key, system) for row in rows.values()], points)


def _cells(keywords: Sequence[str], row: Sequence[str]) -> dict[str, str]:
    """A row by its keywords. An id that was saved as a decimal, such as 1001.0, loses its zeros."""
    return {
        word: re.sub(r"^(\d+)[.,]00?$", r"\1", cell) if word in (*_IDS, "student") else cell
        for word, cell in zip(keywords, row, strict=True)
    }


def _system(keywords: set[str]) -> str:
    if {"id", "section"} <= keywords and keywords & {"sisloginid", "sisuserid"}:
        return CANVAS
    if {"identifier", "grade", "lastmodifiedgrade"} <= keywords:
        return WORKSHEET
    if "firstname" in keywords and keywords & {"emailaddress", "idnumber"}:
        return MOODLE
    return BLACKBOARD if {"username", "lastname"} <= keywords else PLAIN


def _is_student(row: dict[str, str], system: str) -> bool:
    """Whether a row is a real student's. Platforms add a row on posting, and a student for previews."""
    if system == CANVAS and _full_name(row) == "Student, Test":
        return False
    if row.get("username", "").endswith("_previewuser"):
        return False
    return bool(_first(row, (*_IDS, *_FULL_NAMES, *_LAST_NAMES)))


def _key_column(path: Path, rows: dict[int, dict[str, str]], system: str, headings: dict[str, str]) -> str:
    """A column that tells everyone apart. The one by which the platform imports marks has to."""
    needed = {CANVAS: "id", WORKSHEET: "identifier", BLACKBOARD: "username"}.get(system)
    columns = [word for word in _IDS if word in headings] or [
        word for word in _FULL_NAMES if word in headings
    ]
    if not columns:
        raise InputError(f"{path} needs a column of ids, such as 'Username', 'Email address' or 'ID'.")
    faults = {word: _fault(rows, word, headings[word]) for word in columns}
    if needed and faults[needed]:
        raise InputError(f"{path}, {faults[needed]}")
    if all(faults.values()):
        used = max(columns, key=lambda word: sum(bool(row[word]) for row in rows.values()))
        raise InputError(f"{path}, {faults[used]}")
    return next(word for word in columns if not faults[word])


def _fault(rows: dict[int, dict[str, str]], word: str, heading: str) -> str:
    seen: dict[str, int] = {}
    for number, row in rows.items():
        if not (value := row[word]):
            return f"row {number}: {heading!r} is blank. Give it a value, or remove a row that is no student."
        if word == "identifier" and "grade" in row and not re.search(r"\d", value):
            return f"row {number}: {value!r} has no participant number. Remove a row that is no student."
        if _ROUNDED.fullmatch(value):
            return (
                f"row {number}: a spreadsheet has rounded the id to {value}. Use the file as it was exported."
            )
        if (first := seen.setdefault(caseless(value), number)) != number:
            return f"row {number}: {value!r} is already in row {first}. Each student needs their own id."
    return ""


def _first(row: dict[str, str], words: Sequence[str]) -> str:
    return next((row[word] for word in words if row.get(word)), "")


def _full_name(row: dict[str, str]) -> str:
    parts = (_first(row, _LAST_NAMES), _first(row, _FIRST_NAMES))
    return _first(row, _FULL_NAMES) or ", ".join(filter(None, parts))


def _person(row: dict[str, str], key: str, system: str) -> Person:
    name = _full_name(row)
    last, comma, first = name.partition(",")
    if not comma:
        first, _, last = name.rpartition(" ")
    ids = [row[word] for word in (key, *_IDS) if row.get(word)]
    ids += [value.partition("@")[0] for value in ids if "@" in value]
    digits = re.findall(r"\d+", _first(row, {CANVAS: ["id"], WORKSHEET: ["identifier"]}.get(system, [])))
    spellings = (f"{first} {last}", f"{last} {first}")
    return Person(row[key], name, tuple(ids), spellings, digits[0] if digits else None, row)
