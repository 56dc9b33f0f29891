"""Give the site what it needs to run code: each page's cells, the library, and Pyodide's address."""

import ast
import json
import zipfile
from pathlib import Path

import nbformat
from docutils import nodes
from nbformat import NotebookNode
from sphinx.application import Sphinx

import properlabels
from properlabels._shared import pyodide
from properlabels.book import downloads

MODULES = ("numpy", "sympy", "mpmath")  # SymPy needs mpmath, and the worker checks that each one arrived
MEGABYTES = 27  # the most that a first run fetches, if the server compresses nothing

_INVITATION = "# try your own"
_FOLDER = Path("_static", "examples")


def describe(notebook: NotebookNode) -> list[dict[str, str]]:
    """The code cells as a ``Session`` takes them, or none if the page has no example to change."""
    cells = [{"source": cell.source, "kind": _kind(cell)} for cell in _code_cells(notebook).values()]
    return cells if any(_INVITATION in cell["source"] for cell in cells) else []


def _code_cells(notebook: NotebookNode) -> dict[int, NotebookNode]:
    return {place: cell for place, cell in enumerate(notebook.cells) if cell.cell_type == "code"}


def _kind(cell: NotebookNode) -> str:
    tags = set(cell.metadata.get("tags", []))
    if tags & downloads.HIDDEN:
        return "display" if cell.outputs else "check"
    return "torch" if "needs-torch" in tags else "code"


def add_to_page(
    app: Sphinx, page: str, template: str, context: object, doctree: nodes.document | None
) -> None:
    """Put the page's cells into its head, with the script that offers to run them or to open the labs."""
    if page == "notebooks/labs":
        app.add_js_file("examples/labs.js", loading_method="defer", priority=900)
        app.add_css_file("examples/examples.css", priority=900)
    if doctree is None or not (cells := doctree.get("example_cells")):
        return
    settings = json.dumps({"cells": cells, "megabytes": MEGABYTES}).replace("<", "\\u003c")
    app.add_js_file(None, body=settings, type="application/json", id="example-cells")
    for script in ("python", "cell", "page"):
        app.add_js_file(f"examples/{script}.js", loading_method="defer", priority=900)
    app.add_css_file("examples/examples.css", priority=900)


def mark_cells(app: Sphinx, doctree: nodes.document) -> None:
    """Number the page's cells for the script. One that only imports has nothing to run, and no number."""
    source = Path(app.env.doc2path(app.env.docname))
    if source.suffix != ".ipynb":
        return
    notebook = nbformat.read(source, as_version=4)
    if not (cells := describe(notebook)):
        return
    doctree["example_cells"] = cells
    numbers = {place: number for number, place in enumerate(_code_cells(notebook))}
    for node in doctree.findall(nodes.container):
        if node.get("nb_element") == "cell_code":
            number = numbers[node["cell_index"]]
            statements = ast.parse(cells[number]["source"]).body
            if not all(isinstance(statement, ast.Import | ast.ImportFrom) for statement in statements):
                node["classes"].append(f"example-{number}")


def write_library(app: Sphinx, error: Exception | None) -> None:
    """Zip the package's modules, which Pyodide imports from the archive."""
    if error:
        return
    package = Path(properlabels.__file__).parent
    (site := Path(app.outdir)).joinpath(_FOLDER).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(site / _FOLDER / "library.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(package.rglob("*.py")):
            if "_book" not in path.relative_to(package).parts:
                name = zipfile.ZipInfo(path.relative_to(package.parent).as_posix())
                archive.writestr(name, path.read_bytes(), zipfile.ZIP_DEFLATED)
    _write_address(site, pyodide.CDN)


def serve_pyodide(site: Path, distribution: Path) -> None:
    """Make a built site serve Pyodide itself, from the one in the folder ``distribution``."""
    pyodide.Distribution(distribution).copy(MODULES, site / _FOLDER / "pyodide")
    _write_address(site, "pyodide/")


def _write_address(site: Path, address: str) -> None:
    settings = {"address": address, "packages": MODULES}
    (site / _FOLDER / "pyodide.json").write_text(json.dumps(settings), encoding="utf-8")
