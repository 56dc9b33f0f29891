"""Constructed class lists, laid out as each platform's source or manual describes them."""

import csv
from datetime import UTC, datetime, timedelta
from unittest.mock import ANY

import pytest

from properlabels.errors import InputError
from properlabels.labs.submissions import _roster
from properlabels.labs.submissions._folder import collect

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 quiz (70),Lab 1 (71),Lab 2: More (72),Current Score
,,,,,,Manual Posting,,
    Points Possible,,,,,5.00,6.00,12.00,(read only)
"Doe, Jane",11,007,jdoe,A,,,9.00,
"Doe, Jane",12,008,jdoe2,A,,,,
"Roe, Zoë",13,009,zroe,B,,4.00,,
"Student, Test",14,,0a1b2c,A and B,,,,
"""
WORKSHEET = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",\
"Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 11","Jane Doe",jdoe@example.org,Submitted,,100.00,Yes,"Monday, 5 January 2026, 10:00 AM",-,
"Participant 12","Jane Doe",jdoe2@example.org,Submitted,,100.00,Yes,-,-,
"Participant 13","Zoë Roe",zroe@example.org,"No submission",,100.00,Yes,-,-,
"""
GRADEBOOK = """\
"First name","Last name","ID number",Institution,Department,"Email address","Assignment: Lab 1 (Real)"
Jane,Doe,,,,jdoe@example.org,-
Jane,Doe,,,,jdoe2@example.org,-
Zoë,Roe,,,,zroe@example.org,-
"""
BLACKBOARD = """\
"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Availability"\t"Lab 1 [Total Pts: 6 Score] |4411"
"Doe"\t"Al"\t"doe"\t""\t"Yes"\t""
"Doe"\t"Jane"\t"jane_doe"\t"007"\t"Yes"\t""
"Roe"\t"Zoë"\t"zroe"\t"009"\t"Yes"\t""
"Preview"\t"Teacher"\t"teacher_previewuser"\t""\t"Yes"\t""
"""
ATTEMPT = "_attempt_2026-01-05-10-00-00_a.ipynb"
FOLDER = "_assignsubmission_file_/a.ipynb"


@pytest.fixture
def roster(tmp_path):
    def write(text):
        """Blackboard calls its tab-delimited text .xls."""
        path = tmp_path / ("roster.xls" if text is BLACKBOARD else "roster.csv")
        path.write_text(text, "utf-16" if text is BLACKBOARD else "utf-8-sig")
        return path

    return write


def totals(course, system):
    with course.marks.with_suffix(f".{system}.csv").open(newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream))


@pytest.mark.parametrize(
    ("text", "file", "system", "missing", "expected"),
    [
        (
            CANVAS,
            "doejane_LATE_12_901_a.ipynb",
            "canvas",
            "Doe, Jane (jdoe); Roe, Zoë (zroe)",
            [
                ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Lab 1 (71)"],
                ["Points Possible", "", "", "", "", "6"],
                ["Doe, Jane", "12", "008", "jdoe2", "A", "4.5"],
            ],
        ),
        (
            WORKSHEET,
            f"Jane Doe_12{FOLDER}",
            "moodle",
            "Jane Doe (jdoe@example.org); Zoë Roe (zroe@example.org)",
            [
                ["Identifier", "Full name", "Email address", "Last modified (grade)", "Grade"],
                ["Participant 12", "Jane Doe", "jdoe2@example.org", ANY, "75"],
            ],
        ),
        (
            GRADEBOOK,
            f"Zoe\u0308 Roe_13{FOLDER}",  # as macOS spells it
            "moodle",
            "Doe, Jane (jdoe2@example.org); Doe, Jane (jdoe@example.org)",
            [
                ["First name", "Last name", "ID number", "Email address", "Assignment: Lab 1 (Real)"],
                ["Zoë", "Roe", "", "zroe@example.org", "4.5"],
            ],
        ),
        (
            BLACKBOARD,
            f"Lab 1_jane_doe{ATTEMPT}",
            "blackboard",
            "Doe, Al (doe); Roe, Zoë (zroe)",
            [
                ["Last Name", "First Name", "Username", "Student ID", "Lab 1 [Total Pts: 6 Score] |4411"],
                ["Doe", "Jane", "jane_doe", "007", "4.5"],
            ],
        ),
        (
            "id,name\n007,=Jane\n008,John\n",
            "007.ipynb",
            "totals",
            "John (008)",
            [["student", "name", "lab1_tiny"], ["007", "'=Jane", "4.5"]],
        ),
    ],
    ids=["canvas", "worksheet", "gradebook", "blackboard", "plain"],
)
def test_from_a_roster_to_totals(course, roster, capsys, text, file, system, missing, expected):
    course.hand_in(file)
    course.grade()
    course.type_in({"q1_mark": "1.5"})  # before the roster gives the student another name
    rows = course.grade("--roster", roster(text))
    assert f"Missing from lab1_tiny: {missing}\n" in capsys.readouterr().out
    assert [row["total"] for row in rows if row["status"] != "missing"] == ["4.5"]
    assert totals(course, system) == expected


def test_a_grade_that_the_platform_has_is_not_blanked(course, roster):
    course.hand_in("jdoe/a.ipynb", why="YOUR ANSWER HERE")
    course.hand_in("jdoe/b.ipynb", lab=1)
    course.grade("--roster", roster(CANVAS))
    assert [row[5:] for row in totals(course, "canvas")] == [
        ["Lab 1 (71)", "Lab 2: More (72)"],
        ["6", "12"],
        ["3", "9.00"],
    ]


@pytest.mark.parametrize(
    ("text", "owners"),
    [
        (CANVAS, {"Zoë Roe/a.ipynb": "zroe", "A/007.ipynb": "jdoe", "Jane Doe/JDOE2_lab1.ipynb": "jdoe2"}),
        (CANVAS, {"jane_doe.ipynb": ["jdoe", "jdoe2"], "jdoe/zroe.ipynb": ["jdoe", "zroe"]}),
        (CANVAS, {"jdoe_zroe_lab1.ipynb": ["jdoe", "zroe"], "zroe_final.ipynb": ["zroe"], "lab1.ipynb": []}),
        (CANVAS, {"roezoë_99_901_a.ipynb": ["zroe"], "anon_00013_902_a.ipynb": None}),
        (CANVAS.replace(",13,", ",13.0,"), {"a_13_901_a.ipynb": "zroe", "b_130_902_a.ipynb": None}),
        (GRADEBOOK, {f"Jane Doe_11{FOLDER}": ["jdoe2@example.org", "jdoe@example.org"]}),
        (GRADEBOOK, {f"Zoë Roe_{n}{FOLDER}": ["zroe@example.org"] for n in (13, 14)}),
        (WORKSHEET, {f"Team A_13{FOLDER}": None, f"Participant_11{FOLDER}": "jdoe@example.org"}),
        (
            WORKSHEET,
            {f"Team A-Zoë Roe_13{FOLDER}": "zroe@example.org", f"Zoë Roe_12{FOLDER}": ["zroe@example.org"]},
        ),
        ("Identifier,Group,Grade,Last modified (grade)\nParticipant 13,A,,-\n", {f"B_13{FOLDER}": None}),
        (BLACKBOARD, {f"Lab 1_doe{ATTEMPT}": "doe", f"Lab 1_john_doe{ATTEMPT}": ["doe"]}),
        (BLACKBOARD, {f"HW_3_jane_doe{ATTEMPT}": "jane_doe", f"HW_3_zroe{ATTEMPT}": "zroe"}),
    ],
    ids=range(12),
)
def test_a_file_is_given_to_one_person_or_to_none(tiny, filled, hand_in, roster, tmp_path, text, owners):
    """An owner is a student, a list of those whom the file may be from, or None for a stranger."""
    folder = hand_in(tmp_path / "class", dict.fromkeys(owners, filled(tiny[0])))
    _, found = collect(folder, tiny, _roster.read_roster(roster(text)))
    assert {
        one.file: [person.key for person in one.owner.candidates]
        if one.owner.doubt
        else one.owner.person and one.student
        for one in found
    } == owners


def test_an_unclear_file_is_named_and_reaches_nobody(course, roster, capsys, tmp_path):
    course.hand_in("Jane Doe.ipynb", "visitor.ipynb", why="YOUR ANSWER HERE")
    rows = course.grade("--roster", roster(CANVAS), "--feedback", tmp_path / "pages")
    said = capsys.readouterr().out
    assert "'Jane Doe.ipynb'. It could be from Doe, Jane (jdoe) or Doe, Jane (jdoe2)." in said
    assert "Not on roster: 'visitor.ipynb'" in said
    assert [(row["status"], row["score"], row["total"]) for row in rows if row["file"]] == [
        ("unclear owner", "3", ""),
        ("not on roster", "3", "3"),
    ]
    assert len(totals(course, "canvas")) == 2
    pages = {path.name.partition("_")[0]: path.read_text("utf-8") for path in (tmp_path / "pages").iterdir()}
    assert set(pages) == {"jdoe", "jdoe2", "visitor", "zroe"} and ".ipynb" not in pages["jdoe"]


def test_moodle_is_given_no_cell_but_a_total(course, roster, capsys):
    """Its import overrides a grade with whatever the cell holds, a dash or a blank included."""
    two_labs = GRADEBOOK.replace('(Real)"', '(Real)","Assignment: Lab 2 (Real)"').replace(",-", ",-,-")
    course.hand_in("jdoe/a.ipynb", "zroe/a.ipynb", why="YOUR ANSWER HERE")
    course.grade("--roster", roster(two_labs))
    course.hand_in("zroe/b.ipynb", lab=1, why="YOUR ANSWER HERE")
    course.grade("--roster", roster(two_labs))
    assert [[row[3:] for row in totals(course, f"moodle.{lab}")] for lab in ("lab1_tiny", "lab2_other")] == [
        [["Email address", "Assignment: Lab 1 (Real)"], ["jdoe@example.org", "3"], ["zroe@example.org", "3"]],
        [["Email address", "Assignment: Lab 2 (Real)"], ["zroe@example.org", "3"]],
    ]
    assert "class.moodle.csv is from an earlier run" in capsys.readouterr().err


def test_a_worksheet_is_newer_than_an_earlier_upload(course, roster):
    """Moodle skips a row whose grade changed more than a minute after the row's time."""
    course.hand_in(f"Jane Doe_12{FOLDER}", why="YOUR ANSWER HERE")
    uploaded = datetime.now(UTC)
    course.grade("--roster", roster(WORKSHEET))
    written = datetime.fromisoformat(totals(course, "moodle")[1][3])
    assert uploaded - timedelta(seconds=1) <= written <= datetime.now(UTC)


def test_a_moodle_group_s_file_counts_for_its_members(course, roster):
    """The group's number is that of the one participant who is not in it."""
    with_groups = WORKSHEET.replace("Status,", "Status,Group,").replace("Submitted,", "Submitted,Team_A,")
    path = roster(with_groups.replace('"No submission",', '"No submission",Team B,'))
    course.hand_in(f"Team A_13{FOLDER}")
    course.grade("--roster", path)
    course.type_in({"q1_mark": "3"}, {"q1_mark": "0"})
    assert [row["status"] for row in course.grade("--roster", path)] == ["graded", "graded", "missing"]
    assert [(row[0], row[4]) for row in totals(course, "moodle")[1:]] == [
        ("Participant 11", "50"),
        ("Participant 12", "100"),
    ]


@pytest.mark.parametrize(
    ("points", "total"),
    [("100 Percentage", "50"), ("20 Letter", "10"), ("1,000 Score", "500"), ("7,5", "3.75")],
)
def test_blackboard_s_maximum_is_found_however_the_grade_is_shown(course, roster, points, total):
    course.hand_in(f"Lab 1_zroe{ATTEMPT}", why="YOUR ANSWER HERE")
    course.grade("--roster", roster(BLACKBOARD.replace("6 Score", points).replace("\t", ",")))
    assert [row[-1] for row in totals(course, "blackboard")] == [f"Lab 1 [Total Pts: {points}] |4411", total]


def test_a_moodle_worksheet_takes_one_lab(course, roster, capsys):
    course.hand_in(f"Jane Doe_12{FOLDER}")
    course.grade("--roster", roster(WORKSHEET), "--lab", "lab1", "--lab", "lab2", status=2)
    assert "Choose one with --lab" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("username\nann\nbob\nAnn\n", "row 4: 'Ann' is already in row 2"),
        ("id,name\n1,Ann\n,Bob\n", "row 3: 'id' is blank"),
        (CANVAS.replace(",12,", ",1.2E+11,"), "row 5: a spreadsheet has rounded the id"),
        ("First name,Last name\nAnn,Roe\n", "needs a column of ids"),
        ("Kennung,Bewertung\nTeilnehmer 1,\n", "no header with any of the columns"),
        ("username,name\n", "lists no student"),
        (WORKSHEET + "Total,,,,,300,,,,\n", "row 5: 'Total' has no participant number"),
    ],
    ids=range(7),
)
def test_a_roster_that_could_merge_or_lose_people_is_refused(roster, text, words):
    with pytest.raises(InputError, match=words):
        _roster.read_roster(roster(text))
