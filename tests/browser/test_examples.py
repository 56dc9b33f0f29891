"""A reader edits and runs the chapters' code in the page, with Pyodide from a server of this process."""

import json
import re
import shutil
from itertools import groupby
from pathlib import Path

import nbformat
import pytest

from properlabels._shared import pyodide
from properlabels.book.examples import pages

CHANGES = json.loads((Path(__file__).parents[1] / "theory" / "changes.json").read_text("utf-8"))
EXAMPLE = re.compile(r"(?m)^([\w, ]+ = ).*# try your own.*")
IDLE = "[...document.querySelectorAll('.example-main')].every((button) => button.textContent !== 'Stop')"
SHOWN = """(cell) => [...cell.querySelectorAll(".example-output > *")].map((output) =>
    MathJax.startup.document.getMathItemsWithin(output)[0]?.math ?? output.textContent)"""


@pytest.fixture(scope="module")
def own(site, distribution, serve, tmp_path_factory):
    """A server with a copy of the site that serves Pyodide itself, as after `book --pyodide`."""
    copy = tmp_path_factory.mktemp("own") / "html"
    shutil.copytree(site, copy, ignore=shutil.ignore_patterns("lite", "results"))
    pages.serve_pyodide(copy, distribution.folder)
    with serve(copy) as http:
        http.folder = copy
        yield http


class Chapter:
    def __init__(self, page, address, name):
        self.page = page
        page.goto(f"{address}notebooks/{name}.html")
        page.wait_for_selector("html[data-fitted]", state="attached")
        self.status = page.locator(".example-status [role=status]")

    def cell(self, code):
        """The visible cell that holds this code."""
        return self.page.locator(".cell:has(.example-bar)", has=self.page.locator("pre", has_text=code)).first

    def edit(self, cell, change):
        if not cell.locator("textarea").count():
            cell.locator(".example-bar button", has_text="Edit and run").click()
        editor = cell.locator("textarea")
        editor.fill(change(editor.input_value()))

    def run(self, cell, change=lambda source: source):
        """Returns the status."""
        self.edit(cell, change)
        cell.locator(".example-bar button:text-is('Run')").click()
        return self.finished()

    def finished(self):
        self.page.wait_for_function(IDLE)
        return self.status.inner_text()

    def shown(self, cell):
        self.page.wait_for_function(
            "!document.querySelector('.example-output .math:not(:has(mjx-container))')"
        )
        return [squeezed(text) for text in cell.evaluate(SHOWN)]


def squeezed(text):
    """IPython breaks a long list into lines, and a sum's last digits depend on the order of its terms."""
    return re.sub(r"\d+\.\d{12,}", lambda number: f"{float(number[0]):.11g}", " ".join(text.split()))


def native(cell):
    """What the cell showed when the book was built. The kernel flushes on a timer, even within one print."""
    data = []
    for stream, outputs in groupby(cell.outputs, lambda output: output.get("name")):
        if stream:
            data.append({"text/plain": "".join(output.text for output in outputs)})
        else:
            data += [output.data for output in outputs]
    return [squeezed(each.get("text/latex", each["text/plain"]).strip("$")) for each in data]


def test_the_pages_with_examples_are_the_primer_and_the_theory_chapters(site):
    offering = [path for path in site.rglob("*.html") if 'id="example-cells"' in path.read_text("utf-8")]
    assert {path.stem for path in offering} == set(CHANGES)


@pytest.mark.parametrize("name", CHANGES)
def test_every_cell_agrees_with_native_python_and_every_example_can_be_changed(own, window, name):
    notebook = nbformat.read(own.folder / "_sources" / "notebooks" / f"{name}.ipynb", as_version=4)
    built = [cell for cell in notebook.cells if cell.cell_type == "code"]
    kinds = [cell["kind"] for cell in pages.describe(notebook)]
    with window(server=own.address) as page:
        chapter = Chapter(page, own.address, name)
        page.evaluate("document.querySelectorAll('details.fold').forEach((fold) => (fold.open = true))")
        cells = {number: page.locator(f".cell.example-{number}") for number in range(len(built))}
        runnable = [number for number, kind in enumerate(kinds) if kind == "code" and cells[number].count()]
        assert len(runnable) >= kinds.count("code") - 1  # all but the imports
        for number in reversed(runnable):  # so each must find for itself the earlier cells that it needs
            assert chapter.run(cells[number]) == "Done.", chapter.shown(cells[number])
            assert chapter.shown(cells[number]) == native(built[number])

        changes = iter(CHANGES[name])
        for number in (number for number in runnable if EXAMPLE.search(built[number].source)):
            cell = cells[number]
            status = chapter.run(cell, lambda code: EXAMPLE.sub(lambda line: line[1] + next(changes), code))
            assert status.startswith("Done.") and page.locator(".example-error").count() == 0
            assert any(
                chapter.shown(cells[later]) not in ([], native(built[later]))
                for later in runnable
                if later >= number
            )
        for number in (number for number, kind in enumerate(kinds) if kind == "torch"):
            assert "needs PyTorch" in cells[number].inner_text()
            link = cells[number].locator(".example-bar").get_by_role("link", name="run the notebook")
            assert link.get_attribute("href") == f"{own.address}book/start.html#run-a-chapter"
        assert page.faults == []


def test_a_reader_changes_the_counterexample_by_keyboard_on_a_dark_phone(own, window):
    with window(server=own.address, phone=True) as page:
        page.set_viewport_size({"width": 390, "height": 740})
        page.emulate_media(color_scheme="dark")
        own.asked.clear()
        chapter = Chapter(page, own.address, "cmll_theory_properness")
        example, later = chapter.cell("# try your own"), chapter.cell("r_truth, r_rival =")
        assert f"up to {pages.MEGABYTES} MB" in example.inner_text()
        assert [path for path, _ in own.asked if re.search("pyodide|worker|library", path)] == []

        own.asked.clear()
        example.get_by_role("button", name="Edit and run").focus()
        page.keyboard.press("Enter")
        page.wait_for_function("document.querySelector('.example-loading progress').value > 1")
        for _ in '"1/2"]]':  # the caret starts after the first example's numbers
            page.keyboard.press("Backspace")
        page.keyboard.type('"1/4"]]')
        page.keyboard.press("Shift+Enter")
        status = chapter.finished()

        # The second label's chances are now (3/4, 1/4, 1/4), with variance 1/18, and 35/144 for the label
        # itself. The first's are 1/24 and 1/4. Their covariance is 1/24, so the correlations are
        # (1/24) / sqrt(35/576) and (1/24) / sqrt(1/432).
        assert chapter.shown(later) == ["Labels: sqrt(35)/35. Truth: sqrt(3)/2. Rival: 0."]
        assert "The true probabilities have" in status and "The rival's have 0" not in status
        assert not later.locator(".cell_output").is_visible()
        for figure in page.locator(".cell:has(.cell_output :is(img, .interactive))").all():
            assert "This figure shows the book's numbers" in figure.inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        fetched = sum((own.folder / path[1:]).stat().st_size for path, code in own.asked if code == 200)
        assert 0.9 * pages.MEGABYTES < fetched / 1e6 <= pages.MEGABYTES

        for key in ("Tab", "Tab", "Enter"):  # past Run, to Reset page
            page.keyboard.press(key)
        assert page.locator("textarea, .example-output, .example-kept").count() == 0
        assert page.evaluate("document.activeElement.textContent") == "Edit and run"
        assert chapter.run(later) == "Done."
        assert chapter.shown(later) == ["Labels: 1/12. Truth: 1/2. Rival: 0."]
        assert page.faults == []


def test_errors_are_readable_and_an_endless_cell_can_be_stopped(own, window):
    with window(server=own.address) as page:
        chapter = Chapter(page, own.address, "primer")
        cell = chapter.cell("truth, belief")
        assert "failed" in chapter.run(cell, lambda code: code.replace("[1 / 2, 1 / 2]", "[1, 1]"))
        (error,) = chapter.shown(cell)
        assert error.startswith("Line 2: round(float(kl(truth, belief)), 3) InputError: ") and "sum" in error
        chapter.run(cell, lambda _: "print('<b>text</b>')\nimport torch")
        printed, error = chapter.shown(cell)
        assert printed == "<b>text</b>" and "no module 'torch'" in error and "run the notebook" in error

        chapter.edit(cell, lambda _: "while True: print(1)")
        page.keyboard.press("Control+Enter")
        cell.get_by_role("button", name="Stop").click()
        assert chapter.finished().startswith("Stopped.")
        assert chapter.shown(cell) == [] and "shows the book's numbers" in cell.inner_text()
        chapter.run(cell, lambda _: "float(kl([1, 0], [0.5, 0.5]))")
        assert chapter.shown(cell) == ["0.69314718056"]


def test_pyodide_can_come_from_another_origin_and_a_failed_download_can_be_tried_again(
    site, own, distribution, serve, window, tmp_path
):
    default = json.loads((site / "_static/examples/pyodide.json").read_text("utf-8"))
    assert default["address"] in (pyodide.CDN, "pyodide/")
    distribution.copy(pages.MODULES, tmp_path)
    wheel = next(tmp_path.glob("mpmath*"))
    hidden = wheel.rename(tmp_path / "hidden")
    with serve(tmp_path) as other, window(server=(own.address, other.address)) as page:
        settings = default | {"address": other.address}
        page.context.route("**/pyodide.json", lambda route: route.fulfill(json=settings))
        chapter = Chapter(page, own.address, "primer")
        cell = chapter.cell("truth, belief")
        assert chapter.run(cell).startswith("Python could not be loaded")
        hidden.rename(wheel)
        assert chapter.run(cell) == "Done."
        assert chapter.shown(cell) == ["0.131"]


def test_a_page_on_disk_says_why_it_cannot_run(site, window):
    with window() as page:
        chapter = Chapter(page, f"{site.as_uri()}/", "primer")
        chapter.cell("truth, belief").get_by_role("button", name="Edit and run").click()
        assert (
            "opened from disk" in chapter.status.inner_text() and "http.server" in chapter.status.inner_text()
        )
        assert page.locator("textarea").count() == 0 and page.faults == []
