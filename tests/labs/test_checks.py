"""A student's code cannot change how it is checked, and a copy of the model answers is noticed."""

import json
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy as sp

from properlabels.labs import masters
from properlabels.labs.marking import _copying
from properlabels.labs.marking.programs import values
from properlabels.labs.submissions import _notebooks, sort_cells

MASTER = """\
# %%
SEED = 0
{setup}

# %%
table = [1, 2]

# %% answer="task"
# BEGIN SOLUTION
{model}
# END SOLUTION

# %% check="task" points=1
# BEGIN HIDDEN TESTS
{check}
# END HIDDEN TESTS
"""
DOUBLE = "def double(x):\n    return 2 * x"
YES = "class Yes:\n    __eq__ = equals = __bool__ = lambda *_: True\n"


@pytest.fixture
def scores(filled, hand_in, grade, tmp_path):
    """Grade answers to a lab of one exercise."""

    def run(answers, *, model, check, setup=""):
        script = tmp_path / "masters" / "lab1.py"
        script.parent.mkdir()
        script.write_text(MASTER.format(setup=setup, model=model, check=check))
        files = {f"s{n}.ipynb": filled(masters.read(script), task=answer) for n, answer in enumerate(answers)}
        rows = grade(hand_in(tmp_path / "class", files), "--masters", script.parent, "--timeout", 120)
        return [int(row["score"]) for row in rows]

    return run


def test_replacing_a_library_s_function_or_a_builtin_changes_no_mark(scores):
    """In real processes, since these notebooks would spoil the one that runs the tests."""
    library = "import json\nnp.allclose = np.asarray = json.dumps = lambda *a, **k: True\n"
    builtin = "import builtins\nbuiltins.abs = builtins.isinstance = builtins.len = lambda *a: 0\n"
    wrong = "double = lambda x: x + 1"
    answers = [f"{change}{answer}" for change in (library, builtin) for answer in (wrong, DOUBLE)]
    check = "assert np.allclose(double(np.arange(3)), [0, 2, 4]) or abs(double(5) - 10) < 1e-9"
    assert scores(answers, setup="import numpy as np", model=DOUBLE, check=check) == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("model", "check", "wrong"),
    [
        (DOUBLE, "assert double(2) == 4", f"{YES}double = lambda x: Yes()"),
        (DOUBLE, "assert double(2) == 4", "class Yes(int):\n    __eq__ = lambda *_: True\ndouble = Yes"),
        ("import sympy\nhalf = sympy.S.Half", "assert half.equals(0.5)", f"{YES}half = Yes()"),
        # The check works out what it wants from an argument that the answer can change.
        (
            "total = lambda xs: sum(xs)",
            "xs = [1, 2]\nassert total(xs) == sum(xs)",
            "total = lambda xs: xs.clear() or 0",
        ),
        (
            "last = lambda xs: xs[-1]",
            "xs = [1, 2]\nassert last(xs) == 2 == len(xs)",
            "last = lambda xs: xs.pop()",
        ),
        # Kinds of exercise that the four labs do not have
        ("def grow(xs):\n    xs.append(1)", "xs = []\ngrow(xs)\nassert xs == [1]", "grow = len"),
        ("table.append(3)", "assert table == [1, 2, 3]", "pass"),
        (
            "class Box:\n    size = lambda self: 3",
            "assert Box().size() == 3",
            "class Box:\n    size = lambda self: 4",
        ),
        (
            "twice = lambda f: lambda x: f(f(x))",
            "assert twice(lambda x: x + 1)(0) == 2",
            "twice = lambda f: f",
        ),
        ("choice = 'b'", "assert choice.lower() == 'b'", "choice = 'c'"),
        (
            "def root(x):\n    raise ValueError",
            "try:\n    root(-1)\n    assert False\nexcept ValueError:\n    pass",
            "root = lambda x: 1 / 0",
        ),
    ],
    ids=range(11),
)
def test_a_check_tells_right_from_wrong_across_processes(inline, scores, model, check, wrong):
    assert scores([model, wrong], model=model, check=check) == [1, 0]


def test_a_check_does_not_run_a_student_s_text(inline, scores, tmp_path):
    answer = f"""half = "open({str(tmp_path / "ran")!r}, 'w').close() or 1/2" """
    check = "assert sp.S(half) == sp.S.Half"
    assert scores([answer], setup="import sympy as sp", model="half = sp.S.Half", check=check) == [0]
    assert not (tmp_path / "ran").exists()


def test_an_error_cannot_carry_a_hidden_case_or_a_model_answer_to_the_student(course, tmp_path):
    """The notebook keeps what it is called with, and is lent the model answer after it fails."""
    double = "seen = []\ndef double(x):\n    seen.append(x)\n    return 4"
    name = "f'{seen} {double.__code__.co_code}'"
    course.hand_in("s001.ipynb", double=double, next=f"raise type({name}, (KeyError,), {{}})({name})")
    (row,) = course.grade("--feedback", tmp_path / "pages")
    assert "0 of 1: KeyError, in the line" in row["feedback"]
    assert not re.search(
        r"-31|\\x", row["feedback"] + (tmp_path / "pages/s001_lab1_tiny.html").read_text("utf-8")
    )


def travelled(value):
    return values.decode(json.loads(json.dumps(values.encode(value))), values.kept)


X = sp.Symbol("lambda", positive=True)


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**70, -0.0, float("inf"), 1j, Fraction(1, 3), (1, {2}), {3: [4]}, len],
        [
            np.float32(0.1),
            np.bool_(True),
            np.array(2),
            np.empty((0, 3)),
            np.arange(6, dtype="i2").reshape(2, 3).T,
        ],
        np.array([[sp.S.Half, X]]),
        [sp.oo, -sp.oo, sp.nan, sp.zoo, sp.pi, sp.E, sp.I, sp.S.Zero, sp.Rational(-3, 7), sp.Float(0.1)],
        [sp.log(X / 3) / 2, sp.factor(2 * X + 2), sp.sqrt(2), sp.Max(X, 1), sp.Abs(X - 1), sp.exp(-X), X < 1],
        [sp.Piecewise((X, X < 1), (0, True)), sp.ImmutableMatrix([1, X]), sp.FiniteSet(1, X)],
    ],
    ids=range(6),
)
def test_a_value_arrives_as_it_left(value):
    arrived = travelled(value)
    assert repr(arrived) == repr(value)
    assert all(
        type(new) is type(old) and np.all(new == old)
        for new, old in zip(arrived, value, strict=True)
        if old is not sp.nan
    )


def test_a_table_arrives_as_an_array():
    assert travelled(pd.Series([1.5, 2])).tolist() == [1.5, 2]


@pytest.mark.parametrize(
    "forged",
    [
        ["array", "O", [1], "AAAAAAAAAAA=", False],
        ["sympy", "sympify", ["sympy", "Rational", 1, 2]],
        ["sympy", "Add", "1 + 1"],
        ["sympy", "Rational", "1 + 1", 2],
        ["eval", ["text", "1"]],
    ],
    ids=range(5),
)
def test_a_forged_value_is_refused(forged):
    with pytest.raises((TypeError, KeyError, ValueError)):
        values.decode(forged, values.kept)


def copied(lab, notebook):
    return _copying.copied(sort_cells(_notebooks.read(json.dumps(notebook).encode(), [lab])[1], lab), lab)


def test_pasted_model_answers_are_all_named(labs, filled):
    for lab in labs.values():
        assert len(copied(lab, filled(lab))) == len(lab.having("answer")) + len(lab.having("written"))
        assert not copied(lab, filled(lab, blank=True))


@pytest.mark.parametrize(
    ("name", "kept", "change", "expected"),
    [
        (
            "lab1",
            ["kl"],
            lambda code: code.replace(" == ", "==").replace(":\n", ":  # mine\n"),
            ["exercise 1"],
        ),
        ("lab1", ["kl"], lambda code: code.replace("said", "q_j"), []),
        ("lab2", ["mix", "mean"], str, []),
        ("lab2", ["mix"], lambda code: f"{code}\n# BEGIN SOLUTION", ["exercise 2"]),
        ("lab4", ["risk", "rival", "break", "table"], str, []),  # the questions all but dictate these
        ("lab3", ["pooling"], lambda text: f"I think so. {text[:200].upper()}", ["written question 1"]),
        ("lab3", ["pooling"], lambda text: text[:80], []),
    ],
    ids=range(7),
)
def test_only_what_chance_cannot_explain_is_flagged(labs, filled, name, kept, change, expected):
    lab, notebook = labs[name], filled(labs[name])
    for node, cell in zip(notebook["cells"], lab.cells, strict=True):
        if cell.role in {"answer", "written"}:
            node["source"] = change(node["source"]) if cell.name in kept else "pass"
    assert copied(lab, notebook) == expected


def test_the_flag_is_for_the_instructor_alone(course, tiny, tmp_path, capsys):
    course.hand_in("s001.ipynb", double=tiny[0].having("answer")[0].source)
    (row,) = course.grade("--feedback", tmp_path / "pages")
    assert (row["status"], row["score"]) == ("model answer", "3")
    assert (
        "Model answer: 's001.ipynb'. Word for word the model answer: exercise 1." in capsys.readouterr().out
    )
    assert "ord for word" not in (tmp_path / "pages/s001_lab1_tiny.html").read_text("utf-8")
