"""Match a notebook's cells to a lab's by their words and their order, as a diff matches lines."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from properlabels.labs.masters import Cell, Lab

_ANSWERS = {"answer", "written"}


class Alignment(NamedTuple):
    """``ids`` names the lab's cell at each matched place. ``likeness`` is 1 if all locked cells are there."""

    likeness: float
    ids: dict[int, str]


def align(lab: Lab, handout: Mapping[str, str], cells: Sequence[tuple[bool, str]]) -> Alignment:
    """The matching with the highest total score that keeps the order of the cells.

    ``cells`` holds whether each cell of the notebook is code, and its source.
    """
    theirs = [(is_code, _words(source)) for is_code, source in cells]
    scores = []
    for cell in lab.cells:
        ours = _words(handout[cell.id])
        scores.append([_score(cell, ours, words) if code == cell.is_code else 0 for code, words in theirs])

    # best[i][j] is the highest total for the lab's first i cells and the notebook's first j.
    best = [[0.0] * (len(cells) + 1)]
    for row in scores:
        above, totals = best[-1], [0.0]
        for j, score in enumerate(row):
            totals.append(max(above[j] + score, above[j + 1], totals[j]))
        best.append(totals)

    ids, locked = {}, 0.0
    i, j = len(scores), len(cells)
    while i and j:
        if best[i][j] == best[i][j - 1]:
            j -= 1
        elif best[i][j] == best[i - 1][j]:
            i -= 1
        else:
            i, j = i - 1, j - 1
            ids[j] = lab.cells[i].id
            locked += 0 if lab.cells[i].role in _ANSWERS else scores[i][j]
    return Alignment(locked / sum(cell.role not in _ANSWERS for cell in lab.cells), ids)


def _score(cell: Cell, ours: set[str], theirs: set[str]) -> float:
    """How well a notebook's cell stands for the lab's, from 0 to 1.

    A locked cell must keep most of its words. An answer may hold anything, so it is found by its place among
    the locked cells, and its words only choose between neighbours.
    """
    shared = len(ours & theirs)
    overlap = shared / len(ours | theirs) if ours or theirs else 1
    if cell.role in _ANSWERS:
        return (1 + overlap + bool(theirs)) / 20
    if shared >= 0.6 * len(ours) or overlap >= 0.4:
        return overlap
    return overlap / 10 if "assert" in ours & theirs else 0  # a check may have been mended since


def _words(source: str) -> set[str]:
    return set(re.findall(r"\w+", source))
