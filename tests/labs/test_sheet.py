"""What the instructor types into the marks sheet, and what becomes of it."""

import codecs
import csv
import datetime
import re
import zipfile

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import PatternFill

from properlabels.cli import main

HEADER = "student,lab,status,score,out_of,written,written_out_of,feedback,written_answers,seed,file"


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def as_excel_would(value):
    """Digits become a number, and a decimal point becomes a comma."""
    return str(int(value)) if value.isdigit() else re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", value)


def test_the_mark_goes_beside_the_rubric_and_the_answer(course):
    course.hand_in("s001.ipynb")
    (row,) = course.grade()
    assert ",".join(row).startswith(HEADER)
    assert [value for name, value in row.items() if name.startswith("q1_")] == [
        "Written question 1 (3 points). Why is $x < 2x$?\nRubric: One point for each reason.",
        *("Since it is so.", "", "3", ""),
    ]
    assert (row["total"], row["attention"]) == ("", "Type q1_mark.")


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"encoding": "utf-8-sig", "change": as_excel_would},
        {"encoding": "cp1252", "delimiter": ";", "change": as_excel_would},
        {"encoding": "utf-16", "delimiter": "\t", "change": lambda value: value.replace("\n", "\r\n")},
    ],
)
def test_typed_marks_survive_a_spreadsheet_and_regrades(course, saved):
    course.hand_in("007.ipynb", "7.ipynb", "王.ipynb", why="- λ is, as “they” say;\n= small")
    course.grade()
    comment = 'Très bien, but "why";\nsay more'
    edits = [{"q1_mark": "2.5", "q1_comment": comment, "late": "yes"}, {"q1_mark": "1/3"}, {"q1_mark": "0"}]
    course.type_in(*edits, **saved)
    (course.folder / "007.ipynb").rename(course.folder / "007_lab1.ipynb")
    for _ in range(2):
        assert pick(
            course.grade(), "student", "q1_mark", "q1_comment", "late", "total", "changed", "notes"
        ) == [
            ("007", "2.5", comment, "yes", "5.5", "", ""),
            ("7", "1", "", "", "4", "", ""),
            ("王", "0", "", "", "3", "", ""),
        ]
    assert course.marks.read_bytes().startswith(codecs.BOM_UTF8) == bool(saved)


def test_a_workbook_keeps_names_as_text_and_marks_in_sorted_and_hidden_rows(course, tiny_masters):
    names = ["007", "=1+1", "@s003", 's004, "é"']
    course.hand_in(*(f"{name}/lab1.ipynb" for name in names))
    assert [row["student"] for row in course.grade()] == ["007", "'=1+1", "'@s003", 's004, "é"']
    path = course.marks.with_suffix(".xlsx")
    command = ["labs", "grade", str(course.folder), "--output", str(path), "--masters", str(tiny_masters)]

    def columns(book):
        return {column[0].value: column[1:] for column in book["marks"].iter_cols()}

    assert main(command) == 0
    book = openpyxl.load_workbook(path)
    assert [(cell.value, cell.data_type) for cell in columns(book)["student"]] == [
        (name, "s") for name in names
    ]
    for mark, cell in enumerate(columns(book)["q1_mark"]):
        cell.value = mark
    book["marks"].move_range("A2:AZ2", rows=5)
    book["marks"].row_dimensions[3].hidden = True
    book.create_sheet("mine", 0).append(["a", "b"])
    book.save(path)
    assert main(command) == 0
    assert [cell.value for cell in columns(openpyxl.load_workbook(path))["total"]] == [None, 4, 5, 6, None, 3]


@pytest.fixture
def workbook(course, tiny_masters):
    """Grade into a workbook, after saving the ``book`` that the instructor edited."""
    path = course.marks.with_suffix(".xlsx")

    def grade(book=None, status=0):
        if book:
            book.save(path)
        command = ["labs", "grade", str(course.folder), "--output", str(path), "--masters", str(tiny_masters)]
        assert main(command) == status
        return openpyxl.load_workbook(path)

    return grade


def at(book, name, row):
    return book["marks"].cell(row, next(cell.column for cell in book["marks"][2] if cell.value == name))


def test_what_is_added_to_a_workbook_stays_with_its_student(course, workbook, capsys):
    course.hand_in("s002.ipynb", "s003.ipynb", "s004.ipynb")
    book = workbook()
    sheet = book["marks"]
    sheet.insert_rows(1)
    sheet["A1"] = "春学期"
    sheet.insert_cols(2, 2)
    sheet["B2"], sheet["B3"], sheet["C2"], sheet["C3"] = (
        "percent",
        "=F3/3",
        "due",
        datetime.datetime(2026, 1, 5),
    )
    sheet["A6"], sheet["F6"] = "Mean", "=AVERAGE(F3:F5)"
    at(book, "q1_mark", 3).value = 2
    at(book, "q1_answer", 4).comment = Comment("Спросить", "")
    at(book, "student", 5).fill = PatternFill("solid", fgColor="FF0000")
    book.create_sheet("Сводка", 0).append(["first", "=marks!F3"])
    course.hand_in("s001.ipynb")
    (course.folder / "s004.ipynb").unlink()
    for _ in range(2):
        book = workbook(book)
        sheet = book["marks"]
        assert [cell.value for cell in sheet["A"]] == [
            "春学期",
            "student",
            "s002",
            "s003",
            "s004",
            "Mean",
            "s001",
        ]
        assert [cell.value for cell in book["Сводка"][1]] == ["first", "=marks!F3"]
        assert [sheet[cell].value for cell in ("B3", "C3", "F6")] == [
            *("=F3/3", datetime.datetime(2026, 1, 5), "=AVERAGE(F3:F5)")
        ]
        assert (at(book, "total", 3).value, at(book, "q1_answer", 4).comment.text) == (5, "Спросить")
        assert not any(at(book, "notes", row).value for row in range(3, 8))
    assert "In rows 4, 7: Type q1_mark." in capsys.readouterr().out


def test_a_mark_given_by_a_formula_counts_and_the_formula_is_noted(course, workbook, capsys):
    course.hand_in("s001.ipynb")
    book = workbook()
    book["marks"].insert_rows(1)
    at(book, "q1_mark", 3).value = "=1+1.5"
    workbook(book, status=2)  # no spreadsheet has calculated it
    assert "q1_mark is '=1+1.5'" in capsys.readouterr().err

    path = course.marks.with_suffix(".xlsx")
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, re.sub(rb"</f><v ?/>|</f><v></v>", b"</f><v>2.5</v>", content))
    for _ in range(2):
        book = workbook()
        assert [at(book, name, 3).value for name in ("total", "notes")] == [
            5.5,
            "q1_mark was the formula =1+1.5",
        ]


@pytest.mark.parametrize("words", [" Хорошо", "よくできました", " 👍", "?"])
@pytest.mark.parametrize("sheet", [None, "marks_with_fingerprints.csv", "marks.csv"])
def test_words_in_any_script_are_kept_from_any_computed_cell(course, released, sheet, words):
    course.hand_in("s001.ipynb")
    if sheet:
        course.marks.write_bytes((released / sheet).read_bytes())
    else:
        course.grade()
    with course.marks.open(newline="", encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    names = {"feedback", "status", "attention", "name", "q1_answer", "q1_question", "other_text", "seed"}
    edits = [{name: row[name] + words for name in names & row.keys()} for row in rows]
    course.type_in(*edits)
    (typed,) = (edit for row, edit in zip(rows, edits, strict=True) if row["student"] == "s001")
    for _ in range(2):
        (notes,) = (row["notes"] for row in course.grade() if row["student"] == "s001")
        assert all(f"{name}: {text.strip()}" in notes for name, text in typed.items())


def test_a_title_above_a_csv_file_s_headings_stays(course, capsys):
    course.hand_in("s001.ipynb")
    course.grade()
    course.marks.write_bytes("春学期,Иванова\n".encode() + course.marks.read_bytes())
    for _ in range(2):
        course.grade()
        assert course.marks.read_text("utf-8").startswith('"春学期","Иванова"\n"student"')
    assert "In row 3: Type q1_mark." in capsys.readouterr().out


def test_a_row_added_to_a_csv_file_stays(course):
    course.hand_in("s001.ipynb")
    course.grade()
    with course.marks.open("a", encoding="utf-8") as stream:
        stream.write(
            "Проверить,,,,,,,позже" + "," * (course.marks.read_text().partition("\n")[0].count(",") - 7)
        )
    for _ in range(2):
        assert pick(course.grade(), "student", "feedback", "notes")[1:] == [("Проверить", "позже", "")]


def test_a_changed_answer_is_flagged_until_the_flag_is_cleared(course):
    course.hand_in("s001.ipynb", "s002.ipynb", why="x < y")
    course.grade()
    course.type_in({"q1_mark": "3"}, {"q1_mark": "3"})
    course.hand_in("s001.ipynb", why="x > y")
    course.hand_in("s002.ipynb", why="x  <\ny", next="following = 9")
    for _ in range(2):
        assert pick(course.grade(), "q1_mark", "changed", "total") == [
            ("3", "The answer to q1 has changed since it was marked. It was: x < y", ""),
            ("3", "", "5"),
        ]
    course.type_in({"changed": "", "q1_mark": "1"})
    assert pick(course.grade(), "changed", "written", "total")[0] == ("", "marked: 1 of 3", "4")


def test_impossible_marks_are_refused_by_their_rows(course, capsys):
    edits = [
        ({"q1_mark": "3"}, None),
        ({"q1_mark": "3.5"}, "q1_mark is 3.5, above the maximum of 3."),
        ({"q1_mark": "-1"}, "q1_mark is -1, below 0."),
        ({"q1_mark": "02-Mar"}, "q1_mark is '02-Mar'. Type a number from 0 to 3."),
        ({"q1_mark": "2/10"}, "q1_mark is '2/10'. Type a number from 0 to 3."),
        ({"q2_mark": "1"}, "q2_mark is filled in, but lab1_tiny has no such question."),
        ({"written": "4"}, "written is 4, above the maximum of 3."),
        ({"score": "30"}, "code_mark is 30, above the maximum of 3."),
        ({"written": "2", "q1_mark": "1"}, "written is 2, but the questions' marks add up to 1. Clear one."),
    ]
    course.hand_in(*(f"s{n}.ipynb" for n in range(len(edits))))
    course.grade()
    course.type_in(*(edit for edit, _ in edits))
    typed = course.marks.read_bytes()
    course.grade(status=2)
    expected = [(str(n + 2), f"s{n}", words) for n, (_, words) in enumerate(edits) if words]
    assert re.findall(r"row (\d+) \((\w+)\): (.*)", capsys.readouterr().err) == expected
    assert course.marks.read_bytes() == typed


def test_what_is_typed_over_computed_cells_is_kept(course):
    course.hand_in("s001.ipynb", double="double = abs")
    course.grade()
    course.type_in({"score": "2", "written": "1.5", "feedback": "See me", "total": "9"})
    for _ in range(2):
        assert pick(course.grade(), "score", "code_mark", "written", "total", "notes") == [
            ("1", "2", "1.5", "3.5", "Typed into feedback: See me\nTyped into total: 9")
        ]
    course.hand_in("s001.ipynb")
    assert course.grade()[0]["changed"] == "The code has changed since code_mark was typed."


def test_marks_outlast_a_run_without_their_file_or_their_lab(course):
    course.hand_in("s001/a.ipynb", "s002/a.ipynb")
    course.hand_in("s001/b.ipynb", lab=1)
    course.grade("--lab", "lab1")
    course.type_in({"q1_mark": "1"}, {"q1_mark": "2"})
    course.grade("--lab", "lab2")
    (course.folder / "s002" / "a.ipynb").unlink()
    assert ("s002", "2") in pick(course.grade("--lab", "lab1"), "student", "q1_mark")
    course.hand_in("s002/again.ipynb")
    assert pick(course.grade("--lab", "lab1"), "student", "total", "attention") == [
        ("s001", "4", ""),
        ("s002", "5", ""),
    ]


def test_the_instructor_chooses_among_several_files(course):
    course.hand_in("s001/a.ipynb", "s001/b.ipynb")
    course.grade()
    course.type_in({"q1_mark": "1"}, {"q1_mark": "2"})
    assert pick(course.grade(), "total") == [("",), ("",)]
    course.type_in({}, {"use": "x"})
    assert pick(course.grade(), "total", "attention") == [("", ""), ("5", "")]
    course.hand_in("s001/c.ipynb")
    assert "files have changed" in course.grade()[1]["changed"]


def test_a_released_sheet_loses_nothing_that_was_typed(course, released):
    """That release gave both of these students the name doe."""
    course.hand_in(
        "Lab 1_jane_doe_attempt_2026-01-05-10-00-00_a.ipynb", "s001.ipynb", "s002.ipynb", "s003.ipynb"
    )
    course.hand_in(
        "Lab 1_john_doe_attempt_2026-01-05-10-00-00_a.ipynb", why="Since then, I have changed my mind."
    )
    course.marks.write_bytes((released / "marks.csv").read_bytes())
    course.type_in(
        {"written": "2", "total": "B+", "Marker": "TA 1"},
        {"written": "3"},
        {"written": "1 + 1, generous", "feedback": "See me"},
        {"score": "2", "written": "1"},
        {},
        {"written": "2.5"},
    )
    for _ in range(2):
        jane, john, first, second, third, gone = course.grade()
        assert pick([jane], "student", "total", "total (yours)", "Marker") == [
            ("jane_doe", "5", "B+", "TA 1")
        ]
        assert (john["written"], john["total"]) == ("3", "") and "have changed" in john["changed"]
        assert first["notes"] == "Typed into written: 1 + 1, generous\nEarlier feedback: See me"
        assert (second["written"], second["total"]) == ("1", "") and "score of 2 was typed" in second[
            "changed"
        ]
        assert (third["notes"], third["changed"]) == ("", "")
        assert (gone["student"], gone["written"]) == ("s004", "2.5")


def test_a_released_sheet_with_fingerprints_opens_whole(course, released):
    course.hand_in("s001.ipynb")
    course.hand_in("s002.ipynb", double="double = lambda x: 1 / 0")
    course.marks.write_bytes((released / "marks_with_fingerprints.csv").read_bytes())
    assert pick(
        course.grade(), "q1_mark", "q1_comment", "code_mark", "Marker", "total", "changed", "notes"
    ) == [
        ("2.5", "Très bien", "", "TA 1", "5.5", "", ""),
        ("1", "", "2", "", "3", "", ""),
    ]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text.replace('"student"', '"who"'), "lost its column 'student'"),
        (lambda text: text.partition("\n")[2], "has no header"),
    ],
)
def test_a_damaged_sheet_is_not_replaced(course, capsys, damage, words):
    course.hand_in("s001.ipynb")
    course.grade()
    course.marks.write_text(damage(course.marks.read_text()))
    course.grade(status=2)
    assert words in capsys.readouterr().err


def test_some_other_file_is_kept_under_a_new_name(course):
    course.hand_in("s001.ipynb")
    course.marks.write_text("something else")
    assert course.grade() == course.grade()
    assert [path.read_text() for path in course.marks.parent.glob("class.old*")] == ["something else"]


def test_a_full_disk_leaves_the_sheet_whole_and_no_part_of_a_copy(course, capsys):
    """A limit on the size of files stands in for the disk."""
    resource = pytest.importorskip("resource")
    course.hand_in("s001.ipynb")
    course.grade()
    course.type_in({"q1_mark": "2", "notes": "long " * 4000})
    typed, limits = course.marks.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(typed) // 2, limits[1]))
    try:
        course.grade(status=2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "was left as it is" in capsys.readouterr().err
    assert [path.read_bytes() for path in course.marks.parent.glob("*class*.csv*")] == [typed]
