"""The code that runs a page's cells in the browser, tried here in native Python."""

import json
import subprocess
import sys

import jupytext
import pytest

from properlabels import cli
from properlabels._shared import pyodide
from properlabels.book.examples import names, pages
from properlabels.book.examples.execution import execute
from properlabels.book.examples.session import Session


class Page:
    """Cells are given as their source, or as a pair of kind and source."""

    def __init__(self, *cells):
        pairs = [("code", cell) if isinstance(cell, str) else cell for cell in cells]
        self.sources = [source for _, source in pairs]
        self.session = Session([{"kind": kind, "source": source} for kind, source in pairs])

    def run(self, target, source=None):
        """The text under each cell that the run reports, or None for a cell that did not run."""
        if source is not None:
            self.sources[target] = source
        self.results = list(self.session.run(self.sources, target))
        return {
            result["cell"]: "".join(output["text"] for output in result["outputs"]) if result["ran"] else None
            for result in self.results
        }


@pytest.mark.parametrize(
    ("source", "reads"),
    [
        ("x = 1\nx + y", {"y"}),
        ("x = x + 1", {"x"}),
        ("x += 1", {"x"}),
        ("for i in items:\n    x = i\n    x", {"items"}),
        ("x = [x + i for i in items]", {"x", "items"}),
        ("def f(a):\n    return a + b + (lambda: c)()", {"b", "c"}),
        ("import os.path\nos.name", set()),
    ],
)
def test_the_names_that_a_cell_takes_from_earlier_ones(source, reads):
    assert names.of(source).reads == reads


def test_a_result_does_not_depend_on_the_order_of_the_clicks():
    page = Page("p = 1", "p + 10", "p = p * 100", "p + 10")
    assert [page.run(cell)[cell] for cell in (3, 1, 2, 2, 3)] == ["110", "11", "", "", "110"]


def test_an_edit_reruns_what_follows_from_it_and_nothing_else():
    page = Page("a = 1", "b = 1 / 0", "c = a + 1\nc", ("display", "draw(c)"), ("display", "draw(b)"), "c * 2")
    assert page.run(0) == {0: ""}
    assert page.run(0, "a = 5") == {0: "", 2: "6", 3: None, 5: "12"}
    assert page.run(0, "a = 1") == {0: ""}
    assert page.run(5) == {5: "4"}


def test_an_earlier_cell_is_run_once_and_an_import_without_the_rest_of_its_cell():
    page = Page(
        "calls = []", "calls.append(1)\nseen = calls", ("torch", "import math, absent"), "len(seen), math.e"
    )
    assert page.run(3) == page.run(3) == {3: "(1, 2.718281828459045)"}


def test_a_failure_stops_the_cells_that_need_it_until_it_is_mended():
    page = Page("a = 0", "a = 1", "a + 1")
    assert page.run(1, "a = (") == {1: "Line 1: a = (\nSyntaxError: '(' was never closed", 2: None}
    assert page.run(1, "a = 1 / 0")[2] is None
    assert page.run(1, "b = 1")[2] == "Line 1: a + 1\nNameError: name 'a' is not defined"
    assert page.run(1, "a = 2") == {1: "", 2: "3"}


def test_hidden_checks_name_the_words_that_fail_and_lend_no_name_to_visible_code():
    checks = "show.values(a=a)\nshow.expect(a > 0, 'positive')\nshow.expect(a < 9, 'small')\na = 'hidden'"
    page = Page(("check", "from properlabels.report import show"), "a = 1", ("check", checks), "a")
    assert page.run(1, "a = -1")[3] == "-1"
    assert [words for result in page.results for words in result["contradicted"]] == ["positive"]


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("import fractions\nfractions.Fraction('x')", "Line 2: fractions.Fraction('x')\nValueError: Invalid"),
        ("def f():\n    return [][0]\nf()", "Line 2: return [][0]\nIndexError"),
        ("assert 1 > 2", "Line 1: assert 1 > 2\nAssertionError: what this line asserts is false."),
        ("raise SystemExit", "Line 1: raise SystemExit\nSystemExit"),
        ("import absent", "Line 1: import absent\nModuleNotFoundError: This page has no module 'absent'."),
        ("x = 1\nreturn x", "Line 2: return x\nSyntaxError"),
    ],
)
def test_an_error_names_the_line_of_the_cell(source, error):
    (output,) = execute(source, "<cell>", {})
    assert output.kind == "error" and output.text.startswith(error)


def test_a_flood_of_output_is_cut_short():
    printed, value = execute("for _ in range(50_000): print('word')\n'x' * 10**6", "<cell>", {})
    assert all(len(output.text) < 21_000 and "not shown" in output.text for output in (printed, value))


BARE = """
import json, sys
for absent in ("torch", "scipy", "matplotlib", "pandas", "sklearn"):
    sys.modules[absent] = None
import properlabels.theory.proof
from properlabels.theory.cmll import bounds, exact, memorisers, population, witnesses
from properlabels.theory.soft import cases, cells, coins, exact, formulas
from properlabels.book.examples.session import Session

for page in json.load(sys.stdin):
    session = Session([cell | {"kind": cell["kind"].replace("torch", "code")} for cell in page])
    for number, cell in enumerate(page):
        if cell["kind"] == "torch":
            (result,) = session.run([cell["source"] for cell in page], number)
            print(result["outputs"][-1]["text"].splitlines()[-1])
"""


def test_the_mathematics_imports_with_numpy_and_sympy_alone_and_marked_cells_do_need_torch(checkout):
    chapters = [pages.describe(jupytext.read(path)) for path in checkout.glob("notebooks/*_theory_*.py")]
    ended = subprocess.run(
        [sys.executable, "-c", BARE], input=json.dumps(chapters), capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    errors = ended.stdout.splitlines()
    assert len(errors) == sum(cell["kind"] == "torch" for cells in chapters for cell in cells) > 0
    assert [error for error in errors if "no module 'torch'" not in error] == []


@pytest.fixture
def folder(tmp_path):
    """A constructed distribution."""
    needs = {"numpy": [], "sympy": ["Its_need"], "its-need": [], "mpmath": [], "unused": []}
    packages = {
        name: {"file_name": f"{name}.whl", "depends": needs[name], "imports": [name]} for name in needs
    }
    (folder := tmp_path / "pyodide").mkdir()
    for name in ("pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", *(f"{n}.whl" for n in needs)):
        (folder / name).touch()
    (folder / "pyodide.mjs").write_text(f'version = "{pyodide.VERSION}"')
    (folder / "pyodide-lock.json").write_text(json.dumps({"packages": packages}))
    return folder


def test_a_site_gets_only_the_packages_that_it_needs(folder, tmp_path):
    pages.serve_pyodide(tmp_path / "site", folder)
    assert {path.stem for path in tmp_path.glob("site/**/*.whl")} == {"numpy", "sympy", "its-need", "mpmath"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("pyodide.asm.wasm", None, "has no pyodide.asm.wasm"),
        ("its-need.whl", None, "lacks the package its-need"),
        ("pyodide.mjs", 'version = "0.29.0"', "another version"),
        ("pyodide-lock.json", "{", "is damaged"),
    ],
)
def test_a_faulty_pyodide_is_refused_before_the_book_is_built(
    folder, tmp_path, capsys, name, content, message
):
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    assert cli.main(["book", "--pyodide", str(folder), "--output", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()
