"""The copy of a page that a reader downloads, made to be read and run in plain Jupyter."""

import copy
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from properlabels.book import _marks, archive, repository
from properlabels.report import plain
from properlabels.report.messages import KEY

HIDDEN = {"hide-input", "remove-input", "hide-cell", "remove-cell"}
_RECORD_LINK = re.compile(r'<a class="record"[^>]*>([^<]*)</a>')  # it leads into the checkout or the site
_SETUP = """\
> **To run this notebook,** install the library `properlabels` once, with Python 3.11 or later, and restart
> the kernel:
>
> `%pip install {target}`
>
> {hint}The notebook then runs in any folder.
> Running it does not change the numbers in its text. To bring them up to date, save it and run
> `properlabels fill {name}.ipynb`."""


def make_plain(notebook: NotebookNode) -> None:
    """Replace MyST by plain Markdown, and collapse the cells that the site hides."""
    _marks.edit_markdown(notebook, plain.markdown)
    for cell in notebook.cells:
        if template := cell.metadata.get(KEY, {}).get("template"):
            cell.metadata[KEY] = {"template": plain.markdown(template)}
        tags = set(cell.metadata.get("tags", []))
        if cell.cell_type == "code" and tags & HIDDEN and "parameters" not in tags:
            cell.metadata["jupyter"] = {"source_hidden": True}


def for_reader(page: NotebookNode, name: str, config: Mapping[str, Any]) -> NotebookNode:
    """A copy of the filled ``page``. The book's ``config`` says where the library comes from."""
    notebook = copy.deepcopy(page)
    make_plain(notebook)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if html := output.get("data", {}).get("text/html"):
                output.data["text/html"] = _RECORD_LINK.sub(r"\1", html)
    target = repository.pip_target(config["repository"]["url"], config["repository"]["branch"])
    hint = "" if target else "That file is on the book's page *Get the code*; the library is not on PyPI. "
    setup = _SETUP.format(target=target or f"path/to/{archive.NAME}", hint=hint, name=name)
    notebook.cells.insert(0, nbformat.v4.new_markdown_cell(setup, id="setup"))
    return notebook


def ship(notebooks: Mapping[str, NotebookNode], site: Path) -> None:
    """Put each page's notebook where the site links to it.

    A page opened from disk cannot download a file beside it, but can load a script. So ``book.js`` finds the
    same text in ``PAGE.ipynb.js``.
    """
    for page, notebook in notebooks.items():
        text = nbformat.writes(notebook) + "\n"
        (site / "_sources" / f"{page}.ipynb").write_text(text, encoding="utf-8")
        script = f"document.currentScript.save({json.dumps(text)});\n"
        (site / "_sources" / f"{page}.ipynb.js").write_text(script, encoding="utf-8")
