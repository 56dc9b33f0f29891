import csv
import functools
import json
import re
import sys
from pathlib import Path

import pytest

from properlabels.cli import main
from properlabels.labs import handouts, masters
from properlabels.labs.marking import _process, _sandbox
from properlabels.labs.marking.programs import checker, student

TINY = """\
# %% [markdown]
# # A constructed lab

# %%
SEED = 0


def same(got, want):
    return got == want


# %% [markdown]
# **Exercise 1 (2 points).** Write `double`.


# %% answer="double"
def double(x):
    # BEGIN SOLUTION
    return x + x
    # END SOLUTION


# %% check="double" points=2
assert same(double(2), 4), "Try 2."
# BEGIN HIDDEN TESTS
assert same(double(-31), -62), "Try a negative number."
# END HIDDEN TESTS

# %% answer="next"
# BEGIN SOLUTION
following = SEED + 1
# END SOLUTION

# %% check="next" points=1
# BEGIN HIDDEN TESTS
assert same(following, SEED + 1), "Use your class's seed."
# END HIDDEN TESTS

# %% [markdown]
# **Written question 1 (3 points).** Why is $x < 2x$?
#
# *Rubric.* One point for each reason.

# %% [markdown] written="why" points=3
# Since it is so.

# %% [markdown]
# The end.
"""


class Inline:
    """One of marking's programs, run in this process. A process of its own takes far longer to start."""

    def __init__(self, program, conditions):
        if program == "student":
            self._program = student.Student({"__name__": "__main__"}, str)
        else:
            self._program = checker.Checker(lambda question: self._answer(question), str)

    def ask(self, request, seconds, answer=None):
        self._answer = answer
        return json.loads(json.dumps(self._program.handle(json.loads(json.dumps(request)))))

    def holds(self, share):
        return False

    def close(self):
        pass


@pytest.fixture
def inline(monkeypatch):
    monkeypatch.setattr(_process, "Process", Inline)
    monkeypatch.setattr(_sandbox, "Sandbox", lambda *_: None)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


@pytest.fixture(autouse=True)
def no_seed_was_issued(tmp_path, monkeypatch):
    monkeypatch.setenv("PROPERLABELS_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def labs():
    return {script.stem.split("_")[0]: masters.read(script) for script in masters.scripts()}


@pytest.fixture(scope="session")
def tiny_masters(tmp_path_factory):
    """Two labs that import nothing, so that their processes start quickly."""
    folder = tmp_path_factory.mktemp("masters")
    for name in ("lab1_tiny", "lab2_other"):
        (folder / f"{name}.py").write_text(TINY)
    return folder


@pytest.fixture(scope="session")
def tiny(tiny_masters):
    return [masters.read(script) for script in masters.scripts(tiny_masters)]


@pytest.fixture(scope="session")
def filled():
    """A student copy, as JSON, with the model answers typed in. Keywords replace single answers."""
    handout = functools.cache(lambda lab, seed: handouts.as_bytes(handouts.student(lab, seed)))

    def fill(lab, seed=0, blank=False, **answers):
        notebook = json.loads(handout(lab, seed))
        for node, cell in zip(notebook["cells"], lab.cells, strict=True):
            if cell.role in {"answer", "written"} and not blank:
                node["source"] = answers.get(cell.name, re.sub(r" *# \w+ SOLUTION\n?", "", cell.source))
        return notebook

    return fill


@pytest.fixture(scope="session")
def hand_in():
    def write(folder, files):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )
        return folder

    return write


@pytest.fixture(scope="session")
def grade():
    def run(folder, *options, status=0):
        output = folder.with_suffix(".csv")
        assert main(["labs", "grade", str(folder), "--output", str(output), *map(str, options)]) == status
        return read_csv(output) if status < 2 else None

    return run


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture
def course(inline, tiny, tiny_masters, filled, hand_in, grade, tmp_path):
    """An instructor's view of a class that does the constructed labs: 3 points for code, and 3 written."""

    class Course:
        folder, marks = tmp_path / "class", tmp_path / "class.csv"

        def hand_in(self, *names, lab=0, **answers):
            hand_in(self.folder, dict.fromkeys(names, filled(tiny[lab], **answers)))

        def grade(self, *options, status=0):
            return grade(self.folder, "--masters", tiny_masters, *options, status=status)

        def type_in(self, *edits, change=str, encoding="utf-8", **dialect):
            """Edit the first rows, one mapping for each, and save all cells through ``change``."""
            rows = read_csv(self.marks)
            for row, edit in zip(rows, edits, strict=False):
                row.update(edit)
            with self.marks.open("w", newline="", encoding=encoding, errors="replace") as stream:
                writer = csv.DictWriter(
                    stream, dict.fromkeys(name for row in rows for name in row), **dialect
                )
                writer.writeheader()
                writer.writerows({name: change(value) for name, value in row.items()} for row in rows)

    return Course()


@pytest.fixture(scope="session")
def released():
    """Files that releases wrote: the first one's student copies, with the seed 2031, and marks sheets."""
    return Path(__file__).parent / "released"
