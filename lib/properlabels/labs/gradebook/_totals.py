"""Write the totals in the form that the roster's platform imports."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from properlabels.errors import InputError
from properlabels.files.cells import as_number, keyword
from properlabels.files.notes import note
from properlabels.labs import submissions, tables
from properlabels.labs.masters import Lab
from properlabels.labs.submissions import BLACKBOARD, CANVAS, MOODLE, PLAIN, WORKSHEET, Person, Roster

# The heading of an assignment's column. After the points, Blackboard says how the grade is shown, such as
# Score, Percentage or Letter.
_EXISTING = {
    CANVAS: r"(?P<title>.+) \(\d+\)",
    BLACKBOARD: r"(?P<title>.+) \[Total Pts: (?P<points>[\d.,]+)(?: [^\]]+)?\] ?\|\d+",
    MOODLE: r"(?:Assignment: )?(?P<title>.+) \(Real\)",
}
_IDENTITY = {
    CANVAS: ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"],
    BLACKBOARD: ["Last Name", "First Name", "Username", "Student ID"],
    MOODLE: ["First name", "Last name", "Surname", "ID number", "Username", "Email address"],
    WORKSHEET: ["Identifier", "Full name", "Email address", "Last modified (grade)"],
    PLAIN: ["student", "name"],
}


class _Column(NamedTuple):
    lab: Lab
    heading: str
    maximum: float


def files(marks: Path, roster: Roster, due: Sequence[Lab]) -> dict[Path, Sequence[Lab]]:
    """The files of totals, such as marks.canvas.csv beside marks.csv, and the labs that each holds.

    Moodle's import overrides the grade of every cell, even of a blank one, and so locks the assignment's own
    grading. So there, each lab gets a file of its own, which lists only the students who have a total.
    """
    system = "totals" if roster.system == PLAIN else roster.system.split()[0].lower()
    if roster.system == MOODLE and len(due) > 1:
        return {marks.with_name(f"{marks.stem}.{system}.{lab.name}.csv"): [lab] for lab in due}
    return {marks.with_name(f"{marks.stem}.{system}.csv"): due}


def require_room(roster: Roster, due: Sequence[Lab]) -> None:
    """Refuse more labs than the roster's platform can import."""
    if roster.system == WORKSHEET and len(due) > 1:
        raise InputError(
            f"A Moodle grading worksheet belongs to one assignment, but {len(due)} labs are due. "
            "Choose one with --lab, or export the roster from Moodle's gradebook."
        )


def as_csv(roster: Roster, due: Sequence[Lab], totals: Mapping[tuple[Person, Lab], float]) -> bytes:
    """A file of totals. A blank cell can erase a grade, so students with no total are left out.

    Where a student has a total for only some of the labs, the roster's own grade is repeated for the others.
    """
    columns = [_column(roster, lab) for lab in due]
    present = {keyword(heading) for heading in roster.headings}
    identity = _IDENTITY[roster.system]
    if roster.system not in {CANVAS, PLAIN}:
        identity = [heading for heading in identity if keyword(heading) in present]
    rows = [[*identity, *(column.heading for column in columns)]]
    if roster.system == CANVAS:
        maxima = [tables.format_mark(column.maximum) for column in columns]
        rows.append(["Points Possible", *[""] * (len(identity) - 1), *maxima])
    # Moodle skips a worksheet's row if the grade was changed after this time, as it is by an earlier upload.
    now = datetime.now(UTC).isoformat(timespec="seconds")
    for person in roster.people:
        if any((person, lab) in totals for lab in due):
            own = {"student": person.key if roster.system == PLAIN else person.name, "name": person.name}
            own["lastmodifiedgrade"] = now
            row = [(person.cells | own).get(keyword(heading), "") for heading in identity]
            rows.append(
                row + [_grade(person, column, totals.get((person, column.lab))) for column in columns]
            )
    return tables.as_csv(rows)


def _grade(person: Person, column: _Column, total: float | None) -> str:
    if total is None:
        return person.cells.get(keyword(column.heading), "")
    return tables.format_mark(round(total * column.maximum / column.lab.total, 2))


def _column(roster: Roster, lab: Lab) -> _Column:
    if roster.system == PLAIN:
        return _Column(lab, lab.name, lab.total)
    heading: str | None = "Grade"
    maxima = (person.cells.get("maximumgrade", "") for person in roster.people)
    points = next(filter(_maximum, maxima), "")
    if roster.system != WORKSHEET:
        heading, points = _existing(roster, lab)
    if heading is None:
        note(f"the roster has no one column that is named for {lab.name}, so the totals have a new column.")
        return _Column(lab, lab.name, lab.total)
    if (maximum := _maximum(points)) is None:
        note(f"the roster gives no maximum for {heading!r}. Check that it is {lab.total:g}.")
        return _Column(lab, heading, lab.total)
    if maximum != lab.total:
        note(f"{heading!r} is out of {maximum:g}, so the totals of {lab.name} are scaled from {lab.total:g}.")
    return _Column(lab, heading, maximum)


def _maximum(points: str) -> float | None:
    value = as_number(re.sub(r",(?=\d{3}(\D|$))", "", points))  # 1,000 is a thousand
    return value if value is not None and 0 < value < math.inf else None


def _existing(roster: Roster, lab: Lab) -> tuple[str | None, str]:
    """The column called "Lab 1" or "Lab 1: anything", with its points. "Lab 1 quiz" is some other work."""
    pattern = re.compile(_EXISTING[roster.system], re.IGNORECASE)
    matches = [match for heading in roster.headings if (match := re.fullmatch(pattern, heading))]
    for title in (submissions.mention(lab), rf"{submissions.mention(lab)}(:| [-–—]) .+"):
        if len(found := [match for match in matches if re.fullmatch(title, match["title"])]) == 1:
            heading = found[0][0]
            return heading, found[0].groupdict().get("points") or roster.points.get(keyword(heading), "")
    return None, ""
