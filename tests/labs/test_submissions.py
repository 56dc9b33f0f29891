import io
import json
import zipfile

import pytest

from properlabels.errors import InputError
from properlabels.labs.submissions import _seeds
from properlabels.labs.submissions._folder import collect


@pytest.mark.parametrize(
    ("path", "student"),
    [
        ("s001/lab1_tiny.ipynb", "s001"),
        ("s001/week 1/Untitled.IPYNB", "s001"),
        ("s001/lab2_other.ipynb.txt", "s001"),
        ("Lab 1/s001/final.ipynb", "s001"),
        ("lab1/s001.ipynb", "s001"),
        ("s001_lab1_tiny.ipynb", "s001"),
        ("Lab-01 - s001 (2).ipynb", "s001"),
        ("s.001.ipynb", "s.001"),
        ("s001_LATE_42_9001_lab1_tiny-1.ipynb", "s001_42"),
        ("s001_42_9001_renamed.ipynb", "s001_42"),
        ("s 001_42_assignsubmission_file_/lab1_tiny.ipynb", "s 001_42"),
        ("Lab 1_s001_attempt_2026-01-05-10-00-00_lab1_tiny.ipynb", "s001"),
        ("lab1_tiny.ipynb", "class"),
        ("Lab 1_jane_doe_attempt_2026-01-05-10-00-00_lab1_tiny.ipynb", "jane_doe"),
        ("lab1_tiny_jane_doe_attempt_2026-01-05-10-00-00_my_attempt_2026-1.ipynb", "jane_doe"),
        ("Week one_jane_doe_attempt_2026-01-05-10-00-00_a.ipynb", "jane_doe"),
        ("download/Lab 1_s001_attempt_2026-01-05-10-00-00_a.ipynb", "s001"),
        ("anon_aB3xY_678901_lab1.ipynb", "anon_aB3xY"),
        ("LATE_anon_aB3xY_678901_lab1.ipynb", "anon_aB3xY"),
        ("doe_jane_42_9001_a.ipynb", "doe_jane_42"),
        ("s001/my_second_attempt_2026-01-05.ipynb", "s001"),
        ("s001/draft_1_2_final.ipynb", "s001"),
        ("doe_2026_11_15_jane.ipynb", "doe_2026_11_15_jane"),
    ],
)
def test_the_path_gives_the_student_and_the_content_gives_the_lab(
    tiny, filled, hand_in, tmp_path, path, student
):
    students, (found,) = collect(hand_in(tmp_path / "class", {path: filled(tiny[0])}), tiny)
    students = [owner.student for owner in students]
    assert (students, found.student, found.lab, found.file) == ([student], student, tiny[0], path)


def test_archives_wrappers_and_litter(tiny, filled, hand_in, tmp_path):
    notebook, packed = filled(tiny[0]), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("work/a.ipynb", json.dumps(notebook))
        archive.writestr("__MACOSX/work/._a.ipynb", "")
    files = {
        "s001/a.ipynb": notebook,
        "s001/lab1.pdf": b"",
        "s001/.ipynb_checkpoints/a-checkpoint.ipynb": notebook,
        "s002/work.zip": packed.getvalue(),
        "s003/lab1.pdf": b"",
        "s004/lab1.zip": b"PK",
    }
    _, found = collect(hand_in(tmp_path / "class" / "export", files).parent, tiny)
    assert [(one.student, one.lab, one.fault and one.fault[0]) for one in found] == [
        ("s001", tiny[0], None),
        ("s002", tiny[0], None),
        ("s003", tiny[0], "not a notebook"),
        ("s004", tiny[0], "corrupt file"),
    ]
    assert found[0].other_files == ["export/s001/lab1.pdf"]


@pytest.mark.parametrize(
    ("files", "students"),
    [
        (
            [
                "Lab 1_jane_doe_attempt_2026-01-05-10-00-00_a.ipynb",
                "Lab 1_john_doe_attempt_2026-01-05-10-00-00_a.ipynb",
            ],
            ["jane_doe", "john_doe"],
        ),
        (
            ["anon_aB3xY_678901_lab1.ipynb", "anon_aB3xY_678902_lab1.pdf", "anon_ab3xy_link.html"],
            ["anon_aB3xY", "anon_ab3xy"],
        ),
        (
            ["doejane_12345_678901_lab1.ipynb", "doejane_12345_link.html", "doejane_LATE_12345_text.html"],
            ["doejane_12345"],
        ),
        (["doejane_1_901_a.ipynb", "doejane_2_902_a.ipynb"], ["doejane_1", "doejane_2"]),
        (["week 1/doejane_1_901_a.ipynb", "week 1/roeann_2_902_a.ipynb"], ["doejane_1", "roeann_2"]),
        (
            ["J Doe_1_assignsubmission_file/a.ipynb", "J Doe_2_assignsubmission_file/a.ipynb"],
            ["J Doe_1", "J Doe_2"],
        ),
    ],
)
def test_one_student_for_each_person(tiny, filled, hand_in, tmp_path, files, students):
    _, found = collect(hand_in(tmp_path / "class", dict.fromkeys(files, filled(tiny[0]))), tiny)
    assert [one.student for one in found] == students
    assert sorted(file for one in found for file in (one.file, *one.other_files)) == sorted(files)


def test_a_link_cannot_hand_in_a_classmate_s_work(tiny, filled, hand_in, tmp_path):
    folder = hand_in(tmp_path / "class", {"s001/lab1.ipynb": filled(tiny[0])})
    (folder / "s002").mkdir()
    (folder / "s002" / "lab1.ipynb").symlink_to("../s001/lab1.ipynb")
    _, (own, linked) = collect(folder, tiny)
    assert own.cells and not linked.cells and "is a link" in linked.fault[1]


def test_files_that_name_nobody_are_not_one_student_s(tiny, filled, hand_in, tmp_path):
    files = dict.fromkeys(["lab1.ipynb", "lab1 (1).ipynb"], filled(tiny[0]))
    students, found = collect(hand_in(tmp_path / "class", files), tiny)
    assert not students and [one.owner.doubt for one in found] == ["Its path names nobody."] * 2


def test_blackboard_s_receipt_is_listed_only_if_the_student_typed_in_it(tiny, filled, hand_in, tmp_path):
    nothing = b"There is no student submission text data for this assignment.\n"
    files = {
        "Lab 1_a_attempt_2026-01-05-10-00-00.txt": nothing
        + b"There are no student comments for this assignment.",
        "Lab 1_a_attempt_2026-01-05-10-00-00_x.ipynb": filled(tiny[0]),
        "Lab 1_b_attempt_2026-01-05-10-00-00.txt": nothing + b"My answer is in this comment.",
        "Lab 1_b_attempt_2026-01-05-10-00-00_x.ipynb": filled(tiny[0]),
        "README.txt": b"",
    }
    with pytest.warns(UserWarning, match="passed over 'README.txt'"):
        _, found = collect(hand_in(tmp_path / "class", files), tiny)
    assert [one.other_files for one in found] == [[], ["Lab 1_b_attempt_2026-01-05-10-00-00.txt"]]


@pytest.mark.parametrize(("lost", "encoding"), [("id", "utf-8-sig"), ("metadata", "utf-16")])
def test_other_editors_give_the_same_cells(tiny, filled, hand_in, tmp_path, lost, encoding):
    resaved = filled(tiny[0])
    for cell in resaved["cells"]:
        del cell[lost]
        cell["source"] = "".join(cell["source"]).replace("\n", "\r\n")
    files = {"a.ipynb": filled(tiny[0]), "b.ipynb": json.dumps(resaved).encode(encoding)}
    _, (first, second) = collect(hand_in(tmp_path / "class", files), tiny)
    assert [cell[:3] for cell in first.cells] == [cell[:3] for cell in second.cells] != []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"<html>", "Expecting value"),
        (b"[1]", "no list of cells"),
        (b'{"cells": [{"source": 3}]}', "malformed"),
        (b'{"cells": [{"source": "", "cell_type": "Code"}]}', "malformed"),
        (b'{"cells": "\xe9"}', "not UTF-8"),
    ],
)
def test_a_corrupt_file_says_how(tiny, hand_in, tmp_path, content, words):
    _, (found,) = collect(hand_in(tmp_path / "class", {"s001_lab2.ipynb": content}), tiny)
    assert (found.lab, found.fault[0]) == (tiny[1], "corrupt file")
    assert words in found.fault[1]


@pytest.mark.parametrize(
    ("claims", "issued", "expected"),
    [
        ({"a": [7], "b": [7], "c": [7], "d": [0]}, [0], [7]),
        ({"a": [0], "b": [0], "c": [0], "d": [7]}, [7], [7, 0]),
        ({"a": [0], "b": [0], "c": [0], "d": [8]}, [7], [0]),
        (dict.fromkeys("abcd", (0,)) | dict.fromkeys("efg", (7,)), [], [7, 0]),
        ({"a": [7], "b": [8]}, [7], [7]),
        ({"a": [0]}, [], [0]),
        ({"a": [7], "b": [8, 8, 8, 8]}, [7], [7]),
        ({"a": [8]}, [7], None),
        ({"a": [0]}, [7], None),
        ({"a": [8]}, [], None),
        ({"a": [7], "b": [8]}, [7, 8], None),
    ],
)
def test_one_student_cannot_choose_the_seed(tiny, filled, hand_in, tmp_path, claims, issued, expected):
    files = {
        f"{who}/{n}.ipynb": filled(tiny[0], seed) for who in claims for n, seed in enumerate(claims[who])
    }
    _, found = collect(hand_in(tmp_path / "class", files), tiny)
    for seed in issued:
        _seeds.remember_seed(seed)
    if expected is None:
        with pytest.raises(InputError, match="Pass the --seed"):
            _seeds.class_seeds("lab1", found)
    else:
        assert _seeds.class_seeds("lab1", found) == expected
