"""Each percent script in ``notebooks/`` is a source, and its ``.ipynb`` twin is the copy that readers open.

A twin has no outputs. Its prose is plain Markdown with the numbers filled in, and its metadata keeps those
values. Copying goes one way and looks only at content. ``jupytext --sync`` trusts modification times, and so
can overwrite an edited script from its twin.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import jupytext
import nbformat

from properlabels import atomic
from properlabels.book import downloads, prose
from properlabels.errors import BookError
from properlabels.report.messages import KEY, Value

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def read(script: Path) -> nbformat.NotebookNode:
    """A script as a notebook, MyST and all. Cell ids are positions, so they do not change between calls."""
    cells = jupytext.read(script, fmt="py:percent").cells
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
        cell.metadata = {
            name: value for name, value in cell.metadata.items() if not name.startswith("lines_to_")
        }
    notebook: nbformat.NotebookNode = nbformat.v4.new_notebook(cells=cells, metadata=_METADATA)
    return notebook


def write(script: Path, values: Mapping[str, Value] | None = None) -> None:
    """Make the twin from the script, and from the values for its prose if it needs any."""
    text = _render(script, values or {})
    with atomic.replacing(script.with_suffix(".ipynb")) as stream:
        stream.write(text.encode())


def check(scripts: Iterable[Path]) -> None:
    """Raise ``BookError`` unless every twin has its script's cells and no outputs."""
    if differing := [f"notebooks/{script.name}" for script in scripts if not agrees(script)]:
        names = " ".join(differing)
        raise BookError(
            f"The .ipynb twin is missing or differs from its script for: {names}. The script is the source: "
            f"move any edit of the twin into it, then run `properlabels twins {names}`."
        )


def agrees(script: Path, values: Mapping[str, Value] | None = None) -> bool:
    """Whether the twin is what the script gives with these values, or by default with the twin's own."""
    try:
        text = script.with_suffix(".ipynb").read_text(encoding="utf-8")
        if values is None:
            values = json.loads(text)["metadata"].get(KEY, {}).get("values", {})
        return _content(text) == _content(_render(script, values))
    except (OSError, ValueError, KeyError, TypeError, BookError):
        return False


def _render(script: Path, values: Mapping[str, Value]) -> str:
    notebook = read(script)
    if problems := prose.write_values(notebook, values):
        raise BookError(f"notebooks/{script.name}: {problems[0]}")
    downloads.make_plain(notebook)
    if values:
        notebook.metadata[KEY] = {"values": dict(values)}
    return f"{nbformat.writes(notebook)}\n"


def _content(text: str) -> list[tuple[object, ...]]:
    return [
        (
            cell["cell_type"],
            "".join(cell["source"]),
            cell["metadata"].get("tags", []),
            cell.get("outputs", []),
        )
        for cell in json.loads(text)["cells"]
    ]
