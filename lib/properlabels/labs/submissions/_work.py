"""Sort a notebook's cells into code to run and text to read, with the lab restored around them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from properlabels.labs import handouts
from properlabels.labs.masters import SEED_LINE, Cell, Lab
from properlabels.labs.submissions import _notebooks
from properlabels.labs.submissions._notebooks import Written

_IMPORT_LINE = re.compile(r"^(import [\w., ]+|from [\w.]+ import [\w,* ]+)(#.*)?$", re.MULTILINE)


class Step(NamedTuple):
    """A cell to run or to check. ``cell`` is the master's, or None if the student added this one.

    ``place`` describes it in feedback. ``prose`` says that it is under a written question, so may be text.
    If the student edited one of the lab's cells, ``locked`` is what it held, and only their additions run.
    """

    cell: Cell | None
    place: str
    source: str
    prose: bool = False
    locked: str = ""


@dataclass
class Work:
    """A student's notebook, sorted into the ``steps`` that marking takes and the text that a person reads.

    ``answers`` holds what the student wrote for each of the master's answers, in that cell or in new ones.
    ``untouched`` are the answers whose cells are as they were handed out.
    """

    steps: list[Step] = field(default_factory=list)
    answers: dict[Cell, list[str]] = field(default_factory=lambda: defaultdict(list))
    untouched: set[Cell] = field(default_factory=set)
    other_text: list[str] = field(default_factory=list)
    other_code: list[str] = field(default_factory=list)
    accidents: list[tuple[str, str]] = field(default_factory=list)  # a status and its reason

    @property
    def code(self) -> list[str]:
        """The sources of the answer cells and of the cells that the student added, in order."""
        return [step.source for step in self.own_steps if not step.locked]

    @property
    def own_steps(self) -> list[Step]:
        """The steps that hold the student's code, with those of the locked cells that they edited."""
        return [step for step in self.steps if not step.cell or step.cell.role == "answer"]

    def text(self, cell: Cell) -> str:
        """All that the student wrote for one exercise or written question."""
        return "\n".join(dict.fromkeys(self.answers[cell]))


def sort_cells(cells: Sequence[Written], lab: Lab) -> Work:
    """Sort a notebook's cells. Answers and added cells come from it, and all else from the master."""
    work, blanks = Work(), _notebooks.handed_out(lab)
    copies, added = _by_lab_cell(cells)
    asks = {lab.question(cell): cell for cell in lab.cells if cell.role in {"answer", "written"}}
    topic: Cell | None = None  # the exercise or written question that the reader is in
    topic_start, place = 0, "the setup"
    _add(work, added[None], None)
    for cell in lab.cells:
        place = _place(cell, place)
        if cell in asks or (cell.role in {"answer", "written"} and cell != topic):
            topic, topic_start = asks.get(cell, cell), len(work.steps)
        elif topic and topic.role == "written" and cell != topic:
            topic = None
        changed = [copy for copy in copies[cell.id] if not _as_handed_out(copy, cell, blanks[cell.id])]
        edited = [copy for copy in changed if not _only_adds_imports(copy, blanks[cell.id])]
        work.accidents += _accidents(cell, place, copies[cell.id], edited)
        own = [copy for copy in changed if copy.source.strip()]

        if cell.role in {"answer", "written"}:
            work.answers[cell] += [copy.source for copy in own]
            if copies[cell.id] and not own:
                work.untouched.add(cell)
        if cell.role == "text":
            _add(work, _new_lines(own, cell), topic)
        elif cell.role == "given":
            work.steps.append(Step(cell, place, cell.source))
        elif cell.role == "answer":
            work.steps += [Step(cell, place, copy.source) for copy in own if copy.is_code]
            if cell in work.untouched:  # the stub goes first, or it would replace an answer in a new cell
                work.steps.insert(topic_start, Step(cell, place, blanks[cell.id]))

        if cell.role in {"setup", "given", "check"}:
            work.steps += _additions(own, place, blanks[cell.id])

        # A check waits for the new cells below it, if the answer's own cell holds none of the student's code.
        waits = cell.role == "check" and not work.answers[lab.answer(cell)]
        if cell.role == "check" and not waits:
            work.steps.append(Step(cell, place, cell.source))
        _add(work, added[cell.id], topic)
        if waits:
            work.steps.append(Step(cell, place, cell.source))
    return work


def _by_lab_cell(
    cells: Sequence[Written],
) -> tuple[dict[str, list[Written]], dict[str | None, list[Written]]]:
    """The copies of each of the lab's cells, and the cells that were added after each."""
    copies: dict[str, list[Written]] = defaultdict(list)
    added: dict[str | None, list[Written]] = defaultdict(list)
    last = None
    for cell in cells:
        if cell.id:
            copies[cell.id].append(cell)
            last = cell.id
        elif cell.source.strip():
            added[last].append(cell)
    return copies, added


def _add(work: Work, cells: Sequence[Written], topic: Cell | None) -> None:
    """Sort the cells that are not the lab's. Text that is under no written question may still answer one."""
    prose = topic is not None and topic.role == "written"
    for cell in cells:
        lines = [line.strip() for line in cell.source.splitlines() if line.strip()]
        is_text = not cell.is_code or all(line.startswith("#") for line in lines)
        if not is_text:
            work.steps.append(Step(None, "an added cell", cell.source, prose))
        if topic and (prose or not is_text):
            work.answers[topic].append(cell.source)
        else:
            (work.other_text if is_text else work.other_code).append(cell.source)


def _new_lines(copies: Sequence[Written], cell: Cell) -> list[Written]:
    """The lines that were typed into the lab's own text, which some editors do not lock."""
    known = {line.strip() for line in cell.source.splitlines()} | {""}
    texts = (
        "\n".join(line for line in copy.source.splitlines() if line.strip() not in known) for copy in copies
    )
    return [Written(None, False, text) for text in texts if text]


def _additions(copies: Sequence[Written], place: str, blank: str) -> list[Step]:
    """A step for each edited copy of a locked cell. One with hidden tests is not the student's work."""
    edited = [copy for copy in copies if copy.is_code and "BEGIN HIDDEN TESTS" not in copy.source]
    return [Step(None, place, copy.source, locked=blank or "pass") for copy in edited]


def _as_handed_out(copy: Written, cell: Cell, blank: str) -> bool:
    """Whether a cell is unchanged. Its checksum vouches for one from an earlier version of the master too."""
    return copy.sealed or (_words(copy.source) == _words(blank) and (copy.is_code or not cell.is_code))


def _only_adds_imports(copy: Written, blank: str) -> bool:
    """Whether a code cell differs from the handout in its lines of imports alone."""
    return copy.is_code and _words(_IMPORT_LINE.sub("", copy.source)) == _words(_IMPORT_LINE.sub("", blank))


def _words(source: str) -> list[str]:
    """A cell's words, without the lines that differ between handouts."""
    return SEED_LINE.sub("", source).replace(handouts.PASS_LINE, "").split()


def _place(cell: Cell, previous: str) -> str:
    if cell.role in {"text", "given"}:
        return f"the lab's {'code' if cell.is_code else 'text'} after {previous.rpartition(' after ')[2]}"
    nouns = {"answer": "the answer", "check": "the check", "written": "the written answer"}
    return "the setup" if cell.role == "setup" else f"{nouns[cell.role]} '{cell.name}'"


def _accidents(
    cell: Cell, place: str, copies: list[Written], changed: list[Written]
) -> list[tuple[str, str]]:
    found: list[tuple[str, str]] = []
    answer = cell.role in {"answer", "written"}
    if cell.role == "text":
        return found
    if not copies:
        found.append(("deleted cell", f"A cell was deleted: {place}.{'' if answer else ' It was restored.'}"))
    if len(copies) > 1:
        used = "All count, in order." if answer else "The original was run once."
        found.append(("copied cell", f"There are {len(copies)} copies of {place}. {used}"))
    if cell.role == "check" and any("BEGIN HIDDEN TESTS" in copy.source for copy in copies):
        found.append(
            ("master copy", "The notebook holds hidden tests, so it was not made from a student copy.")
        )
    elif changed and not answer:
        found.append(
            ("edited cell", f"A locked cell was edited: {place}. The original was run, and what was added.")
        )
    if cell.role == "answer" and any(not copy.is_code for copy in copies):
        found.append(("edited cell", f"A cell was turned into text, and not run: {place}."))
    return found
