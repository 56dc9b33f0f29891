"""A student opens a lab in JupyterLite, with Pyodide from a server of this process, and hands it in."""

import csv
import hashlib
import json
import re
import shutil
import zipfile

import nbformat
import pytest

from properlabels import cli
from properlabels._shared.pyodide import Distribution
from properlabels.labs import masters
from properlabels.labs import site as lite

SEED = 2031
CELLS = "jupyterapp.shell.currentWidget.content.model.sharedModel.cells"
NO_PLOT = "matplotlib is not in the tests' copy of Pyodide"
STAND_IN = f"def subplots(*args, **kwargs):\n    raise NotImplementedError({NO_PLOT!r})\n"


@pytest.fixture(scope="module")
def labs():
    return [masters.read(script) for script in masters.scripts()]


@pytest.fixture(scope="module")
def for_lab_1(distribution, tmp_path_factory):
    """PyPI has no matplotlib for the browser. This one lets the lab's setup import it, and draws nothing."""
    folder = tmp_path_factory.mktemp("pyodide")
    shutil.copytree(distribution.folder, folder, dirs_exist_ok=True)
    wheel = folder / "matplotlib-0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("matplotlib/__init__.py", "")
        archive.writestr("matplotlib/pyplot.py", STAND_IN)
        archive.writestr("matplotlib-0.dist-info/METADATA", "Name: matplotlib\nVersion: 0\n")
    lock = json.loads((folder / "pyodide-lock.json").read_text("utf-8"))
    lock["packages"]["matplotlib"] = lock["packages"]["six"] | {
        "name": "matplotlib",
        "imports": ["matplotlib"],
        "file_name": wheel.name,
        "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
    }
    (folder / "pyodide-lock.json").write_text(json.dumps(lock), encoding="utf-8")
    return Distribution(folder)


def test_pyodide_has_every_package_that_a_lab_imports(distribution, labs):
    packages = json.loads((distribution.folder / "full-lock.json").read_text("utf-8"))["packages"]
    offered = {module for package in packages.values() for module in package["imports"]}
    assert {"numpy", "sympy", "scipy", "sklearn", "matplotlib"} < set(lite.modules(labs)) <= offered


def test_each_lab_opens_from_the_book(site, labs, for_lab_1, serve, window, tmp_path):
    shutil.copytree(site, tmp_path / "html", ignore=shutil.ignore_patterns("results", "pyodide"))
    lite.serve_pyodide(tmp_path / "html" / lite.IN_BOOK, labs[:1], for_lab_1)
    with serve(tmp_path) as http, window(server=http.address) as page:
        for lab in labs:
            page.goto(f"{http.address}html/notebooks/labs.html")
            page.locator(f"a[href*={lab.name}]", has_text="in your browser").click()
            page.locator(".jp-Notebook h1:visible", has_text=lab.title).wait_for()


def test_from_disk_the_labs_page_says_why_they_cannot_open(site, labs, window):
    with window() as page:
        page.goto((site / "notebooks" / "labs.html").as_uri())
        assert page.get_by_text("opened from disk").count() == len(labs)
        assert page.locator("a[href*='lite/']").count() == 0


def menu(page, name, item):
    page.get_by_role("menuitem", name=name, exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()


def wait_for_kernel(page):
    page.get_by_text("Python (Pyodide) | Idle").wait_for()


def test_lab_1_goes_from_an_instructors_site_to_a_mark(labs, for_lab_1, serve, window, tmp_path):
    lab = labs[0]
    (own := tmp_path / "masters").mkdir()
    shutil.copy(masters.scripts()[0], own)
    options = ["--masters", str(own), "--seed", str(SEED)]
    build = [
        "labs",
        "build",
        "--site",
        "--pyodide",
        str(for_lab_1.folder),
        "--output",
        str(tmp_path / "site"),
    ]
    assert cli.main([*build, *options]) == 0
    config = json.loads((path := tmp_path / "site" / "jupyter-lite.json").read_text("utf-8"))
    config["jupyter-config-data"]["exposeAppInBrowser"] = True  # to read cells that are out of view
    path.write_text(json.dumps(config), encoding="utf-8")
    assert not any(b"BEGIN" in path.read_bytes() for path in tmp_path.glob("site/files/*"))

    answers = {
        place: re.sub(r" *# (BEGIN|END) SOLUTION\n?", "", cell.source)
        for place, cell in enumerate(lab.cells)
        if cell.role == "answer"
    }
    with serve(tmp_path / "site") as http, window(server=http.address) as page:
        page.goto(http.address + lite.address(lab))
        page.locator(".jp-Notebook h1").wait_for()
        for place, answer in answers.items():
            page.evaluate(f"jupyterapp.shell.currentWidget.content.activeCellIndex = {place}")
            page.evaluate(f"jupyterapp.shell.currentWidget.content.scrollToItem({place})")
            page.locator(".jp-Cell.jp-mod-active .cm-content").click()
            page.keyboard.press("Control+a")
            page.keyboard.insert_text(answer)
        page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")  # nobody pressed Save

        page.reload()
        wait_for_kernel(page)
        sources = page.evaluate(f"{CELLS}.map((cell) => cell.source)")
        assert {place: sources[place] for place in answers} == answers

        menu(page, "Run", "Run All Cells")  # this stops at the plot
        page.wait_for_function(f"{CELLS}.some((cell) => cell.outputs?.some((output) => output.ename))")
        wait_for_kernel(page)
        plot = next(place for place, cell in enumerate(lab.cells) if "plt.subplots" in cell.source)
        page.evaluate(f"jupyterapp.shell.currentWidget.content.activeCellIndex = {plot + 1}")
        menu(page, "Run", "Run Selected Cell and All Below")
        last = lab.cells.index(lab.having("check")[-1])
        page.wait_for_function(f"{CELLS}[{last}].execution_count")
        page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")
        with page.expect_download() as started:
            menu(page, "File", "Download")
        started.value.save_as(handed_in := tmp_path / "class" / "s001" / started.value.suggested_filename)
        assert [fault for fault in page.faults if http.address not in fault] == []

    cells = [cell for cell in nbformat.read(handed_in, as_version=4).cells if cell.cell_type == "code"]
    assert [output.evalue for cell in cells for output in cell.outputs if "evalue" in output] == [NO_PLOT]
    # The grader draws the class's numbers in native Python, so the browser must have drawn the same.
    exec(lab.having("setup")[0].source.replace("SEED = 0", f"SEED = {SEED}"), native := {})
    assert f"{native['truth']} and hard label: {native['label']}" in cells[0].outputs[0].text

    marks = tmp_path / "marks.csv"
    grade = ["labs", "grade", str(tmp_path / "class"), "--output", str(marks), "--unconfined"]
    assert cli.main([*grade, *options]) == 0
    (row,) = csv.DictReader(marks.read_text("utf-8-sig").splitlines())
    # The answers are the master's, which the grader notices. It finds nothing else amiss.
    assert (row["status"], float(row["score"])) == ("model answer", lab.points("check"))
