"""One page for each student and lab, to hand back. It is built from their own cells and the questions alone.

nbgrader's feedback is the whole graded notebook, hidden tests and tracebacks included, so it is not used.
"""

import functools
import html
import os
import re
from collections import Counter
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import jinja2
import mistune

from properlabels._shared.names import caseless, quoted
from properlabels._shared.paths import write_bytes
from properlabels.errors import InputError
from properlabels.files.notes import note
from properlabels.labs import marking
from properlabels.labs.gradebook import _formulas, _rows, _typed
from properlabels.labs.gradebook._sheet import Row, digest
from properlabels.labs.marking import Graded
from properlabels.labs.masters import Cell, Lab

_SIGNATURE = '<meta name="generator" content="properlabels labs">'


class _Item(NamedTuple):
    """An exercise or a written question. Its ``mark`` is None until it is known."""

    title: str
    question: str
    work: list[str]
    mark: float | None
    out_of: float
    remark: str
    is_code: bool


def require_folder(folder: Path) -> None:
    """Refuse a feedback folder that is a file, or lies inside one."""
    if (existing := next(path for path in (folder, *folder.parents) if path.exists())).is_file():
        raise InputError(f"{existing} is a file. Give --feedback a folder.")


def write(results: Mapping[Row, Graded], folder: Path) -> int:
    """Write the pages, and return their number. A file of unclear owner gets none."""
    pages = {}
    for rivals in _rows.by_student_and_lab(list(results)):
        row = _rows.chosen(rivals) or rivals[0]
        one = results[row].submission
        if one.lab and not one.owner.doubt:
            pages[one.student, one.lab.name] = _page(row, results[row], one.lab, _rows.chosen(rivals) is None)
    stems = _file_stems({student for student, _ in pages})
    names = {f"{stems[student]}_{lab}.html": page for (student, lab), page in pages.items()}
    files = {folder / os.fsdecode(name.encode()): page for name, page in names.items()}  # UTF-8 in any locale
    if foreign := [path for path in files if path.exists() and not _is_ours(path)]:
        raise InputError(f"{foreign[0]} is not a feedback page. Move it, or choose another --feedback.")
    for path, page in files.items():
        write_bytes(path, page.encode(errors="replace"))
    earlier = {path for _, lab in pages for path in folder.glob(f"*_{lab}.html")} - files.keys()
    if stale := sorted(path.name for path in earlier if _is_ours(path)):
        note(f"{folder} also holds pages from an earlier run. Do not hand back {quoted(stale, 20)}.")
    return len(files)


def _is_ours(path: Path) -> bool:
    return _SIGNATURE.encode() in path.read_bytes()


def _file_stems(students: set[str]) -> dict[str, str]:
    """Names that any file system takes, and keeps apart even if it ignores case."""
    stems = {student: re.sub(r"[^\w@. -]", "_", student)[:50].strip(". ") for student in students}
    counts = Counter(map(caseless, stems.values()))
    return {
        student: stem if stem and counts[caseless(stem)] == 1 else f"{stem}-{digest(repr(student))}"
        for student, stem in stems.items()
    }


def _page(row: Row, graded: Graded, lab: Lab, undecided: bool) -> str:
    one, work = graded.submission, graded.work
    notices = graded.reasons(without=marking.PRIVATE)
    if undecided:  # the files may be from different people, so nothing of them is shown
        notices = ["There are several files for this lab, and the marker has yet to choose one."]
    elif "missing" in graded.statuses:
        notices = ["No notebook for this lab was found."]
    # The cells of an instructor's copy are the model answers.
    shown = not undecided and "master copy" not in graded.statuses
    settled = not undecided and not row.cells["changed"]
    exercises = _exercises(graded, lab) if graded.marks and not undecided else []
    has_written = graded.marks or any(
        row.cells[f"q{n}_mark"] for n in range(1, len(lab.having("written")) + 1)
    )
    questions = _questions(row, graded, lab, settled) if has_written and not undecided else []
    return _template().render(
        signature=_SIGNATURE,
        lab=lab,
        student=str(one.owner.person or one.student),
        file="" if undecided else one.file.rpartition("/")[2],
        total=float(row.cells["total"]) if row.cells["total"] else None,
        code=None if undecided else _rows.code_mark(row),
        by_hand=bool(row.cells["code_mark"]) and not undecided,
        written=_rows.written_mark(row, lab) if settled and (one.file or row.cells["total"]) else None,
        together=_typed.written_mark(row) is not None,
        comment="" if undecided else row.cells["comment"],
        notices=notices,
        items=[*exercises, *questions],
        shown=shown,
        other_text=work.other_text,
        other_code=work.other_code,
    )


def _exercises(graded: Graded, lab: Lab) -> list[_Item]:
    assert graded.marks is not None
    items = []
    for n, check in enumerate(lab.having("check"), start=1):
        answer, reason = lab.answer(check), graded.marks.lost.get(check.name)
        mark = check.points if reason is None else 0
        if reason and reason.startswith(("it ", "the kernel ", "not answered", "a check ")):
            reason = reason[0].upper() + reason[1:]
        work = graded.work.answers[answer]
        remark = reason or "All checks passed."
        items.append(_Item(f"Exercise {n}", _question(lab, answer), work, mark, check.points, remark, True))
    return items


def _questions(row: Row, graded: Graded, lab: Lab, settled: bool) -> list[_Item]:
    items = []
    cells = zip(lab.having("written"), _rows.question_marks(row, lab), strict=True)
    for n, (cell, mark) in enumerate(cells, start=1):
        work = [text] if (text := graded.work.text(cell)) else []
        mark, remark = (mark, row.cells[f"q{n}_comment"]) if settled else (None, "")
        items.append(
            _Item(f"Written question {n}", _question(lab, cell), work, mark, cell.points, remark, False)
        )
    return items


@functools.cache
def _question(lab: Lab, cell: Cell) -> str:
    """The question as HTML, less its title. Formulas become MathML, which needs no script."""
    renderer = mistune.HTMLRenderer(escape=True)
    markdown = mistune.create_markdown(renderer=renderer, plugins=["math", "table"])
    renderer.register("inline_math", lambda _, tex: _formulas.mathml(tex, block=False) or html.escape(tex))
    renderer.register("block_math", lambda _, tex: _formulas.mathml(tex, block=True) or html.escape(tex))
    return str(markdown(re.sub(r"^\*\*(Exercise|Written question)[^*]*\*\*", "", lab.wording(cell))))


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["plain"] = "{:g}".format
    environment.filters["formulas"] = _formulas.with_formulas
    return environment.from_string((resources.files(__package__) / "feedback.html.j2").read_text("utf-8"))
