"""Read the cells of a notebook that was handed in, and find the lab that they belong to."""

import functools
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import nbformat

from properlabels.labs import handouts
from properlabels.labs.masters import Lab
from properlabels.labs.submissions import _alignment

LARGEST = 100 * 2**20
_LEAST_LIKENESS = 0.2  # a lab's code cells alone give more than this, and another lab far less


class Written(NamedTuple):
    """A cell as it was handed in. ``id`` is None for one that is not from the lab.

    ``sealed`` says that it still matches the checksum that nbgrader gave it.
    """

    id: str | None
    is_code: bool
    source: str
    sealed: bool = False


def read(raw: bytes, labs: Sequence[Lab]) -> tuple[Lab | None, list[Written]]:
    """The lab with most cells in the notebook, if any, and all cells. A tie goes to the first of ``labs``.

    A ValueError says how the notebook is damaged.
    """
    if len(raw) > LARGEST:
        raise ValueError("it is over 100 MB; clear its outputs")
    if not raw.strip():
        raise ValueError("it is empty")
    try:
        notebook = json.loads(raw)
    except UnicodeError:
        raise ValueError("it is not UTF-8 text") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise ValueError("it has no list of cells")
    known = {cell.id for lab in labs for cell in lab.cells}
    cells = [_cell(cell, known) for cell in notebook["cells"]]
    ids = {cell.id for cell in cells}
    lab = max(labs, key=lambda lab: sum(cell.id in ids for cell in lab.cells))
    own = {cell.id for cell in lab.cells}
    if 2 * len(own & ids) < len(own) and (found := _by_content(cells, labs, more_than=len(own & ids))):
        return found
    return lab if own & ids else None, [cell if cell.id in own else cell._replace(id=None) for cell in cells]


@functools.cache
def handed_out(lab: Lab) -> dict[str, str]:
    """The source of each cell of the student's copy, by its id."""
    return {cell.id: cell.source for cell in handouts.student(lab, 0).cells}


def _by_content(
    cells: list[Written], labs: Sequence[Lab], more_than: int
) -> tuple[Lab, list[Written]] | None:
    """Find the lab and its cells from their text, in a notebook that has lost its ids and its metadata."""
    texts = [(cell.is_code, cell.source) for cell in cells]
    alignments = {lab: _alignment.align(lab, handed_out(lab), texts) for lab in labs}
    lab = max(labs, key=lambda lab: alignments[lab].likeness)
    likeness, ids = alignments[lab]
    if likeness < _LEAST_LIKENESS or len(ids) <= more_than:
        return None
    return lab, [cell._replace(id=ids.get(place)) for place, cell in enumerate(cells)]


def _cell(cell: Any, known: set[str]) -> Written:
    """Read one cell. Some editors drop its metadata and others change its id, so either identifies it."""
    try:
        source = "".join(cell["source"]).replace("\r\n", "\n").encode(errors="replace").decode()
        marks = (cell.get("metadata") or {}).get("nbgrader") or {}
        name = next((name for name in (marks.get("grade_id"), cell.get("id")) if name in known), None)
        is_code = {"code": True, "markdown": False, "raw": False}[cell["cell_type"]]
    except (KeyError, TypeError, AttributeError):
        raise ValueError("one of its cells is malformed") from None
    return Written(name, is_code, source, _is_sealed(cell["cell_type"], source, marks))


def _is_sealed(cell_type: str, source: str, marks: dict[str, Any]) -> bool:
    from nbgrader.utils import compute_checksum

    node = nbformat.from_dict({"cell_type": cell_type, "source": source, "metadata": {"nbgrader": marks}})
    try:
        return bool(marks["checksum"] == compute_checksum(node))
    except (KeyError, TypeError, ValueError, AttributeError):
        return False
