"""What a reader takes away from the built site: the source, the citation, notebooks and tables."""

import csv
import os
import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup

from properlabels import __version__
from properlabels.book import execute
from properlabels.report.messages import CONTRADICTED


@pytest.mark.parametrize("from_disk", [True, False])
def test_the_notebook_links_download_it(site, server, window, from_disk):
    expected = (site / "_sources/notebooks/use_losses.ipynb").read_bytes()
    with window(server=None if from_disk else server) as page:
        page.goto(f"{f'{site.as_uri()}/' if from_disk else server}notebooks/use_losses.html")
        for link in (".sources > a", "a.btn-download-source-button"):
            with page.expect_download() as started:
                page.locator(link).first.dispatch_event("click")
            assert started.value.suggested_filename == "use_losses.ipynb"
            assert started.value.path().read_bytes() == expected


def test_each_notebook_says_how_to_install_and_is_plain_markdown(site, checkout):
    paths = list(site.glob("_sources/**/*.ipynb"))
    assert len(paths) == len(list(checkout.glob("notebooks/*.py")))
    for path in paths:
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
        assert "%pip install " in notebook.cells[0].source
        shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
        texts = [cell.source for cell in notebook.cells if cell.cell_type == "markdown"]
        texts += [data.get(kind, "") for data in shown for kind in ("text/markdown", "text/html")]
        left = re.findall(r'\{[a-z:]+\}`|(?:```|:::|~~~)\{.*|\{\{ \w.*|href="\.\./.*', "\n".join(texts))
        assert left == [], path.name


def test_the_archive_holds_the_whole_repository(site, checkout):
    if not (checkout / ".git").exists():
        pytest.skip("needs a clone, whose files git can list")
    tracked = subprocess.run(["git", "ls-files"], cwd=checkout, capture_output=True, text=True).stdout.split()
    with zipfile.ZipFile(site / "proper-labels.zip") as archive:
        packed = {name.removeprefix("proper-labels/") for name in archive.namelist()}
    assert [name for name in tracked if name not in packed and not name.startswith(".git")] == []


def test_a_reader_can_install_from_the_site_alone_and_run_a_chapter(server, window, tmp_path):
    """The dependencies are this environment's, so that torch is not installed again."""
    with window(server=server) as page:
        for address, link in (
            ("book/start", "proper-labels.zip"),
            ("notebooks/how_claims_are_decided", "Notebook"),
        ):
            page.goto(f"{server}{address}.html")
            with page.expect_download() as started:
                page.get_by_role("link", name=link, exact=True).first.click()
            started.value.save_as(tmp_path / started.value.suggested_filename)

    installed = tmp_path / "installed"
    environment = os.environ | execute.private_kernel(tmp_path / "jupyter") | {"PYTHONPATH": str(installed)}

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, check=True, stdout=subprocess.PIPE
        ).stdout

    python("-m", "zipfile", "-e", "proper-labels.zip", ".")
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile")
    python("-m", "pip", "install", *offline, "--target", installed, "./proper-labels")
    shutil.rmtree(tmp_path / "proper-labels")
    records = python("-c", "from properlabels import locations; print(locations.published_results())")
    assert records.decode().startswith(str(installed))

    execute.execute(tmp_path / "how_claims_are_decided.ipynb", tmp_path / "rerun.ipynb", {}, environment)
    rerun = nbformat.read(tmp_path / "rerun.ipynb", as_version=4)
    shown = str([cell.get("outputs") for cell in rerun.cells])
    assert "Gain at each seed" in shown and "table-scroll" in shown and CONTRADICTED not in shown


def test_the_citation_is_that_of_this_version(site, checkout):
    cited = yaml.safe_load((checkout / "CITATION.cff").read_text("utf-8"))
    entry = BeautifulSoup((site / "book/start.html").read_text("utf-8"), "html.parser").select_one(
        ".highlight-bibtex"
    )
    assert cited["version"] == __version__
    assert all(words in entry.text for words in (cited["title"], cited["authors"][0]["name"], __version__))
    assert 'href="https://arxiv.org/abs/2507.18098"' in (site / "book/bibliography.html").read_text("utf-8")


def test_no_csv_cell_is_a_number_wrapped_in_text(site):
    paths = list(site.glob("tables/*/*.csv"))
    assert len(paths) > 20
    wrapped = {}
    for path in paths:
        rows = csv.reader(path.read_text("utf-8").splitlines())
        if cells := [cell for row in rows for cell in row if re.match(r"'?[+−-]?[\d.]+ (±|\[)", cell)]:
            wrapped[path.name] = cells[0]
    assert wrapped == {}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
def test_every_latex_table_fits_an_article(site, tmp_path):
    tables = [
        rf"\typeout{{Table {path.name}}}{path.read_text('utf-8')}\clearpage"
        for path in site.glob("tables/*/*.tex")
    ]
    assert len(tables) > 20
    body = "\n\n".join(tables)
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}",
        "utf-8",
    )
    ended = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t"], cwd=tmp_path, capture_output=True)
    assert ended.returncode == 0, ended.stdout
    overflowing = re.findall(
        rb"Table (\S+)(?:(?!Table ).)*?(?:Overfull \\hbox|Float too large)", ended.stdout, re.S
    )
    assert overflowing == []
