"""The notebooks that a master gives: the student's copy, and the instructor's with everything in it."""

import re
from collections.abc import Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from properlabels import atomic
from properlabels.errors import InputError
from properlabels.labs.masters import SEED_LINE, Cell, Lab

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
#: The last line of a check. Without it, a pass would look like a cell that has not run.
PASS_LINE = 'print("These checks pass. Marking tries more cases.")'


def solved(lab: Lab, seed: int) -> NotebookNode:
    """The master as an nbgrader source notebook, with solutions and hidden tests."""
    return nbformat.v4.new_notebook(
        cells=[node(cell, seed) for cell in lab.cells], metadata={"kernelspec": _KERNEL}
    )


def student(lab: Lab, seed: int) -> NotebookNode:
    """The same cells, after nbgrader has removed solutions and hidden tests and locked the rest."""
    from nbgrader.preprocessors import ClearHiddenTests, ClearSolutions, ComputeChecksums, LockCells

    notebook = solved(lab, seed)
    for step in (LockCells, ClearSolutions, ClearHiddenTests, ComputeChecksums):
        notebook, _ = step().preprocess(notebook, {})
    return notebook


def as_bytes(notebook: NotebookNode) -> bytes:
    """The content of a notebook's .ipynb file."""
    text: str = nbformat.writes(notebook)
    return (text + "\n").encode()


def write_new(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write all the files, or none if one would replace different content."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --output a folder.")
    for name, content in files.items():
        if (folder / name).exists() and (folder / name).read_bytes() != content:
            raise InputError(
                f"{folder / name} exists with other content, which may be someone's work. "
                "Move it, or choose another --output."
            )
    for name, content in files.items():
        with atomic.replacing(folder / name) as stream:
            stream.write(content)


def node(cell: Cell, seed: int) -> NotebookNode:
    """One cell of the instructor's copy."""
    answered = cell.role in {"answer", "written"}
    marks = {
        "schema_version": 3,
        "grade_id": cell.id,
        "grade": cell.points > 0,
        "solution": answered,
        "locked": not answered,
        "task": False,
    }
    if cell.points:
        marks["points"] = cell.points
    source = SEED_LINE.sub(f"SEED = {seed}", cell.source) if cell.role == "setup" else cell.source
    if cell.role == "check" and _has_visible_tests(source):
        source += f"\n{PASS_LINE}"
    new = nbformat.v4.new_code_cell if cell.is_code else nbformat.v4.new_markdown_cell
    return new(source, id=cell.id, metadata={"nbgrader": marks})


def _has_visible_tests(check: str) -> bool:
    return "assert" in re.sub(r"(?s)BEGIN HIDDEN TESTS.*?END HIDDEN TESTS", "", check)
