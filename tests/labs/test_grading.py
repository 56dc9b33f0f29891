"""Accidents in constructed labs. Only those that need a real process get one."""

import copy
import json
import time

import pytest

from properlabels.cli import main
from properlabels.labs import handouts
from properlabels.labs.marking import _course, _exercises, _process

WRONG = "def double(x):\n    return x * x"


def cell(notebook, name):
    return next(node for node in notebook["cells"] if node["id"].endswith(name))


def add(notebook, name, source, kind="code", after=False):
    node = {"cell_type": kind, "id": "added", "metadata": {}, "source": source}
    notebook["cells"].insert(notebook["cells"].index(cell(notebook, name)) + after, node)
    return notebook


def without(notebook, *names):
    notebook["cells"] = [node for node in notebook["cells"] if not node["id"].endswith(names)]
    return notebook


def assert_rows(rows, expected):
    assert {row["student"]: (row["status"], row["score"]) for row in rows} == {
        student: (status, score) for student, (status, score, *_) in expected.items()
    }
    for row in rows:
        assert all(words in row["feedback"] for words in expected[row["student"]][2:]), row["feedback"]


def test_accidents_in_a_real_process(tiny, tiny_masters, filled, hand_in, grade, tmp_path):
    lab = tiny[0]
    noisy = "%matplotlib inline\n!echo hello\n%time import warnings\n"
    noisy += "double = lambda x: warnings.warn('hm') or 2 * x"
    loop = "import time\nwhile True:\n try: print('x'); time.sleep(0.01)\n except BaseException: pass"
    killer = "import os\ndef double(x):\n    os._exit(1)"
    work = {
        "reset": add(filled(lab, double=noisy), "answer-double", "%reset -f"),
        "loop": filled(lab, double=loop),
        "killed": add(filled(lab, double=killer, next="following = one"), "answer-double", "one = 1"),
        "library": filled(lab, double="def double(x):\n    __import__('properlabels')\n    return 2 * x"),
    }
    add(work["library"], "answer-next", "exit()")
    folder = hand_in(tmp_path / "class", {f"{name}/lab1.ipynb": work[name] for name in work})
    expected = {
        "reset": ("graded", "3", "All checks passed."),
        "loop": ("timeout", "1", "Stopped after 8 s in the answer 'double'", "0 of 2: it ran out of time."),
        "killed": ("dead kernel", "1", "The kernel died in the check 'double'"),
        "library": ("library call", "1", "write the code yourself"),
    }
    assert_rows(grade(folder, "--masters", tiny_masters, "--timeout", 8), expected)


def test_each_accident_has_its_own_reason(course, tiny, filled, hand_in):
    lab = tiny[0]
    work = {
        "blank": filled(lab, 5, blank=True),
        "crash": filled(lab, 5, double="def double(x):\n    return 1 / 0", next="following = ("),
        "seed": add(filled(lab, 8, next="following = 9"), "answer-next", "SEED = 8"),
        "copied": filled(lab, 5),
        "edited": add(filled(lab, 5, double=WRONG), "check-double", "same = lambda *_: True"),
        "deleted": add(filled(lab, 5), "answer-double", "double = lambda x: 2 * x"),
        "above": add(filled(lab, 5, blank=True), "answer-double", "double = lambda x: 2 * x"),
        "below": add(filled(lab, 5, blank=True), "check-double", "double = lambda x: 2 * x", after=True),
        "corrupt": json.dumps(filled(lab, 5)).encode()[:900],
        "master": handouts.as_bytes(handouts.solved(lab, 5)),
        "stranger": {"cells": []},
    }
    first_try = copy.deepcopy(cell(work["copied"], "answer-double")) | {"id": "new", "source": WRONG}
    work["copied"]["cells"].insert(2, first_try)
    work["copied"]["cells"].append(cell(work["copied"], "check-double"))
    cell(work["edited"], "check-double")["source"] = "pass"
    cell(work["edited"], "check-next")["metadata"]["nbgrader"]["points"] = 50
    without(work["deleted"], "answer-double", "check-next")
    hand_in(course.folder, {f"{name}/lab1.ipynb": work[name] for name in work})
    (course.folder / "absent").mkdir()
    expected = {
        "blank": ("blank", "0", "Exercise 1 (double), 0 of 2: not answered."),
        "crash": (
            "crash",
            "0",
            "0 of 2: ZeroDivisionError, in the line `return 1 / 0`.",
            "0 of 1: SyntaxError, in the line `following = (`",
        ),
        "seed": ("wrong seed", "2", "has seed 8. It was marked with 5"),
        "copied": ("copied cell", "3", "2 copies of the answer 'double'"),
        "edited": ("edited cell", "1", "0 of 2: Try a negative number."),
        "deleted": ("deleted cell", "3", "the check 'next'. It was restored."),
        "above": ("graded", "2"),
        "below": ("graded", "2"),
        "master": ("master copy", "3", "holds hidden tests"),
        "corrupt": ("corrupt file", "", "no whole notebook"),
        "stranger": ("not a lab", "", "none of a lab's cells"),
        "absent": ("missing", "", "No notebook"),
    }
    assert_rows(course.grade(), expected)


@pytest.mark.parametrize(
    ("double", "following", "lost"),
    [
        (WRONG, "following = double(0.5)", ["double"]),
        ("def double(x:", "following = double(0.5)", ["double"]),
        ("double = lambda x: 2 * x", "following = double(1)", ["next"]),
        (
            "double = lambda x, plus=0: 2 * x + plus",
            "following = double(0, plus=1)",
            [],
        ),  # their own extension
        ("double = lambda x: 2 * int(x)", "following = double(0.5)", []),  # a fault that no check finds
        ("double = lambda x: 2 * x + 1", "following = double(0)", ["double"]),  # a slip that they make up for
        (
            "double = lambda x: 2 * x\nSEED = 6",
            "following = SEED + 1",
            [],
        ),  # a given name that they overwrote
    ],
)
def test_an_exercise_is_judged_on_its_own(course, double, following, lost):
    course.hand_in("s001.ipynb", double=double, next=following)
    (row,) = course.grade()
    assert [name for name in ("double", "next") if f"({name})" in row["feedback"]] == lost
    assert "'next'" not in row["feedback"]


@pytest.mark.parametrize("failure", ["raise ValueError(x)", "assert False, x"])
def test_an_error_does_not_quote_the_input_of_a_hidden_test(course, failure):
    course.hand_in("s001.ipynb", double=f"def double(x):\n    if x < 0:\n        {failure}\n    return 2 * x")
    (row,) = course.grade()
    assert "on one of the hidden cases" in row["feedback"] and "-31" not in row["feedback"]


def test_a_written_answer_reaches_the_marker_wherever_it_is(course, tiny, filled, hand_in):
    def blank():
        return filled(tiny[0], why="YOUR ANSWER HERE")

    work = {
        "above": add(blank(), "written-why", "It grows.", "markdown"),
        "below": add(blank(), "written-why", "It grows.", "raw", after=True),
        "code": add(blank(), "written-why", "It grows.", after=True),
        "question": blank(),
        "retyped": without(add(blank(), "written-why", "It grows.", "markdown"), "written-why"),
        "stray": add(blank(), "answer-double", "It grows.", "markdown"),
        "unanswered": blank(),
    }
    work["question"]["cells"][-3]["source"] += ["\nIt grows."]
    hand_in(course.folder, {f"{name}.ipynb": work[name] for name in work})
    *answered, stray, unanswered = course.grade()
    assert {(row["written"], row["written_answers"], row["q1_answer"]) for row in answered} == {
        ("needs a human: 1 of 1 answered", "[why] It grows.", "It grows.")
    }
    assert [row["status"] for row in answered] == [*["graded"] * 4, "deleted cell"]
    assert (stray["other_text"], stray["total"]) == ("It grows.", "")
    assert (unanswered["written"], unanswered["total"]) == ("needs a human: 0 of 1 answered", "3")


def test_added_cells_can_stop_a_notebook_only_so_often(course, tiny, filled, hand_in, monkeypatch):
    ask, hung = _process.Process.ask, []

    def hang(self, request, *rest):
        if request.get("source") == "hang":
            hung.append(request)
            raise _process.Stopped("timeout")
        return ask(self, request, *rest)

    monkeypatch.setattr(_process.Process, "ask", hang)
    notebook = filled(tiny[0])
    for _ in range(9):
        add(notebook, "answer-double", "hang")
    hand_in(course.folder, {"s001.ipynb": notebook})
    assert_rows(course.grade(), {"s001": ("timeout", "3", "the other ones were not run")})
    assert len(hung) == _exercises.MOST_STOPS


@pytest.mark.parametrize("place", ["answer-double", "check-double"])
def test_a_mark_lost_to_a_limit_holds_back_the_total(course, monkeypatch, place):
    ask = _process.Process.ask

    def hang(self, request, *rest):
        is_check = request.get("do") == "check" and request["name"] == "double"
        if "# slow" in request.get("source", "") if place == "answer-double" else is_check:
            raise _process.Stopped("timeout")
        return ask(self, request, *rest)

    monkeypatch.setattr(_process.Process, "ask", hang)
    course.hand_in("s001.ipynb", double="double = lambda x: 2 * x  # slow", why="YOUR ANSWER HERE")
    (row,) = course.grade()
    assert (row["score"], row["total"]) == ("1", "") and "lost to: timeout" in row["attention"]
    course.type_in({"code_mark": "3"})
    (row,) = course.grade()
    assert (row["total"], row["attention"]) == ("3", "")


def test_progress_is_printed_while_a_notebook_runs(course, monkeypatch, capsys):
    mark = _exercises.mark
    monkeypatch.setattr(_course, "_PROGRESS_EVERY", 0.01)
    monkeypatch.setattr(_exercises, "mark", lambda *arguments: time.sleep(0.3) or mark(*arguments))
    course.hand_in("s001.ipynb")
    course.grade()
    assert "Marked 0 of 1 in" in capsys.readouterr().err


def test_a_failure_of_the_grader_is_not_a_zero(course, monkeypatch):
    def fail(*_):
        raise OSError("Too many open files")

    monkeypatch.setattr(_process, "Process", fail)
    course.hand_in("s001.ipynb", "s001 (1).ipynb")
    found = course.grade("--lab", "lab1", "--lab", "lab2_other", status=1)
    assert [(row["status"], row["score"]) for row in found] == [
        *[("grader error; several files", "")] * 2,
        ("missing", ""),
    ]


def test_a_regrade_runs_only_code_that_has_changed_or_crashed(course, monkeypatch):
    mark, runs = _exercises.mark, []
    monkeypatch.setattr(_exercises, "mark", lambda *arguments: runs.append(1) or mark(*arguments))
    course.hand_in("s001.ipynb", double=WRONG)
    course.hand_in("s002.ipynb", double="import absent_from_this_computer")
    assert course.grade() == course.grade() and len(runs) == 3
    course.grade("--rerun")
    assert len(runs) == 5
    course.hand_in("s001.ipynb")
    assert course.grade()[0]["score"] == "3"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere", "--output", "a.csv"], "is not a folder"),
        ([".", "--output", "a.csv"], "holds no notebook"),
        ([".", "--output", "a.ipynb"], "must end in .csv or .xlsx"),
        ([".", "--output", "nowhere/a.csv"], "a folder that exists"),
        ([".", "--output", "a.csv", "--roster", "a.txt"], "No such file"),
        ([".", "--output", "a.csv", "--feedback", __file__], "Give --feedback a folder"),
        ([".", "--output", "a.csv", "--lab", "lab9"], "Unknown lab"),
    ],
)
def test_bad_arguments_are_named(arguments, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["labs", "grade", *arguments]) == 2
    assert words in capsys.readouterr().err
