"""Right answers earn their marks, however the notebook was edited or saved. In doubt, the total waits."""

import json
import os
import subprocess
import sys

import pytest

from properlabels.labs import handouts, submissions
from properlabels.labs.marking import _displays
from properlabels.labs.submissions import _notebooks

WITH_MATH = "def double(x):\n    return math.fsum([x, x])"
NAMES = ["lab1", "lab2", "lab3", "lab4"]


def edit(notebook, name, before="", after=""):
    node = next(node for node in notebook["cells"] if name in node["id"])
    node["source"] = f"{before}\n{''.join(node['source'])}\n{after}"
    return notebook


def stripped(notebook):
    cells = [{"cell_type": node["cell_type"], "source": node["source"]} for node in notebook["cells"]]
    return {"cells": [cell | {"metadata": {}} for cell in cells], "metadata": {}}


def results(rows):
    return {row["student"]: (row["status"], row["score"], row["total"]) for row in rows}


def test_an_import_serves_wherever_it_stands(course, tiny, filled, hand_in):
    def notebook(**answers):
        return filled(tiny[0], **{"double": WITH_MATH, "why": "YOUR ANSWER HERE"} | answers)

    work = {
        "setup": edit(notebook(), "setup", before="import math"),
        "check": edit(notebook(), "check-double", before="import math  # mine"),
        "later": notebook(next="import math\nfollowing = 1"),
        "foot": notebook(),
        "guarded": edit(notebook(), "setup", after="try:\n    import math\nexcept ImportError:\n    pass"),
        "helper": edit(notebook(double="double = twice"), "setup", after="def twice(x):\n    return 2 * x"),
        "unused": notebook(double=f"import absent_from_this_computer\nimport math\n{WITH_MATH}"),
        # The later import must not replace the name that the earlier answer uses.
        "shadow": notebook(double="two = pow(2, 1, 5)\ndouble = lambda x: two * x"),
    }
    work["foot"]["cells"].append({"cell_type": "code", "source": "import math"})
    work["shadow"]["cells"].append({"cell_type": "code", "source": "from math import *"})
    hand_in(course.folder, {f"{name}.ipynb": work[name] for name in work})
    statuses = {"guarded": "edited cell", "helper": "edited cell", "unused": "failed import"}
    assert results(course.grade()) == {name: (statuses.get(name, "graded"), "3", "3") for name in work}


def test_a_loss_that_may_not_be_the_student_s_fault_holds_back_the_total(course, tiny, filled, hand_in):
    def notebook(seed=0, **answers):
        return filled(tiny[0], seed, why="YOUR ANSWER HERE", **answers)

    work = {
        "edited": edit(notebook(double="double = same"), "setup", after="same = lambda x: 2 * x"),
        "package": notebook(double="from absent_from_this_computer import double"),
        "seed": notebook(8, next="following = 9"),
        "wrong": edit(notebook(double="double = abs"), "setup", before="import math"),
    }
    hand_in(course.folder, {f"{name}.ipynb": work[name] for name in work})
    rows = course.grade("--seed", 0)
    assert results(rows) == {
        "edited": ("edited cell; crash", "1", ""),
        "package": ("failed import", "1", ""),
        "seed": ("wrong seed", "2", ""),
        "wrong": ("graded", "1", "1"),
    }
    assert ["Marks may have been lost" in row["attention"] for row in rows] == [True, True, True, False]


@pytest.mark.parametrize("name", NAMES)
def test_a_stripped_notebook_has_the_same_cells(labs, filled, released, name):
    lab, every = labs[name], list(labs.values())
    first_release = json.loads((released / f"{lab.name}.ipynb").read_bytes())
    answers = {cell.name: "mine = 1" for cell in lab.cells if cell.role in {"answer", "written"}}
    for notebook in (filled(lab, 7), filled(lab, blank=True), filled(lab, **answers), first_release):
        found, cells = _notebooks.read(json.dumps(stripped(notebook)).encode(), every)
        assert found is lab and [cell.id for cell in cells] == [cell.id for cell in lab.cells]
    others = [other for other in every if other is not lab]
    assert _notebooks.read(json.dumps(stripped(filled(lab))).encode(), others)[0] is None


def test_a_stripped_notebook_with_added_cells_earns_its_marks(course, tiny, filled, hand_in):
    notebook = stripped(
        edit(filled(tiny[1], 5, double=WITH_MATH, why="It grows."), "setup", before="import math")
    )
    for place, source in ((5, "print(double(3))"), (4, "double(1)"), (3, "scratch = 1"), (0, "")):
        notebook["cells"].insert(place, {"cell_type": "code", "source": source, "metadata": None})
    notebook["metadata"] = {"kernelspec": {"name": "python"}}
    hand_in(course.folder, {"s001_lab2.ipynb": notebook})
    (row,) = course.grade("--seed", 5)
    assert [row[name] for name in ("lab", "status", "score", "q1_answer")] == [
        *("lab2_other", "graded", "3", "It grows.")
    ]


def test_the_book_s_copy_and_the_instructor_s_both_count(course, capsys):
    submissions.remember_seed(7)
    course.hand_in("a.ipynb", "b.ipynb", "c.ipynb", "d.ipynb", next="following = 1")
    course.hand_in("e.ipynb", seed=7, next="following = 8")
    course.hand_in("f.ipynb", seed=9)
    assert [(row["status"], row["score"], row["seed"]) for row in course.grade()] == [
        *[("graded", "3", "0")] * 4,
        ("graded", "3", "7"),
        ("wrong seed", "3", "7"),
    ]
    said = (
        "with seed 0 (4 notebooks) and seed 7 (2 notebooks). Among them are copies with seed 9 (1 notebook)."
    )
    assert said in capsys.readouterr().out


def test_roster_ids_that_were_saved_as_decimals_match(course, tmp_path):
    course.hand_in("1001.ipynb", why="YOUR ANSWER HERE")
    (tmp_path / "roster.csv").write_text("id,name\n1001.0,Ann Lee\n1002.0,Bo Li\n")
    rows = course.grade("--roster", tmp_path / "roster.csv")
    assert results(rows) == {"1001": ("graded", "3", "3"), "1002": ("missing", "", "")}


def test_names_outside_an_ascii_locale_are_graded(tiny, tiny_masters, filled, hand_in, tmp_path):
    hand_in(
        tmp_path, {"class/José Díaz.ipynb": filled(tiny[0]), "roster.csv": "name\nZoë\nJosé Díaz\n".encode()}
    )
    command = [sys.executable, "-m", "properlabels", "labs", "grade", "class", "--output", "marks.csv"]
    command += ["--roster", "roster.csv", "--feedback", "pages", "--masters", tiny_masters, "--unconfined"]
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | locale, capture_output=True, check=True)
    assert b"1 graded, 1 missing" in done.stdout and b"Missing from lab1_tiny: Zo\\xeb" in done.stdout
    assert sorted(os.listdir(tmp_path / "pages")) == ["José Díaz_lab1_tiny.html", "Zoë_lab1_tiny.html"]


def test_lab_3_calls_a_plain_answer_few_times(labs):
    """With pandas, one call of reliability takes milliseconds."""
    lab, names, calls = labs["lab3"], {}, []
    for cell in (*lab.having("setup"), *lab.having("answer")):
        exec(cell.source, names)
    reliability = names["reliability"]
    names["reliability"] = lambda *arguments: calls.append(1) or reliability(*arguments)
    for cell in lab.having("check"):
        exec(cell.source, dict(names))
    assert 0 < len(calls) < 100


def test_marking_skips_the_slow_figures_unless_a_student_builds_on_them(labs):
    cells = [(cell.role, cell.source) for cell in labs["lab2"].cells if cell.is_code]

    def figures(cells):
        return [
            runs
            for (_, source), runs in zip(cells, _displays.needed(cells), strict=True)
            if "plt.show" in source
        ]

    assert figures(cells)[1:] == [False, False]
    assert figures([*cells, ("added", "print(gains)")])[1:] == [True, False]


def test_a_check_that_passes_says_so(tiny, capsys):
    sources = {node.id.partition("-")[2]: node.source for node in handouts.student(tiny[0], 0).cells}
    exec(sources["check-next"])  # all its tests are hidden
    assert not capsys.readouterr().out
    exec(sources["check-double"], {"same": int.__eq__, "double": lambda x: 2 * x})
    assert "These checks pass" in capsys.readouterr().out
