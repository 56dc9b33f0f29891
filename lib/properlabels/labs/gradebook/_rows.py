"""Fill the rows of the marks sheet: first from the grading, and then the totals, with what was typed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from properlabels.labs.gradebook import _overtyped, _typed
from properlabels.labs.gradebook._sheet import Row, digest
from properlabels.labs.marking import MACHINE_DEPENDENT, Graded
from properlabels.labs.masters import Lab
from properlabels.labs.tables import fit_in_cell, format_mark

_BLANK = "blank"  # in place of the digest of an answer that was certainly not given
# After any of these, a lost mark need not mean a wrong answer.
_DOUBTFUL = {*MACHINE_DEPENDENT, "edited cell", "deleted cell", "wrong seed"}


def from_grading(graded: Graded) -> Row:
    """The row for one graded file, before anything typed is carried over."""
    one, work, lab = graded.submission, graded.work, graded.submission.lab
    other = "\n\n".join([*work.other_text, *(f"Also handed in: {file}" for file in one.other_files)])
    row = Row()
    row.cells |= {
        "student": one.student,
        "name": one.owner.person.name if one.owner.person else "",
        "lab": lab.name if lab else "",
        "status": "; ".join(graded.statuses) or "graded",
        "score": format_mark(graded.marks.score) if graded.marks else "",
        "feedback": " | ".join([*graded.reasons(), *_lost(graded)]) or "All checks passed.",
        "seed": "" if graded.seed is None else str(graded.seed),
        "file": fit_in_cell(one.file),
        "other_text": other,
    }
    row.prints |= {
        "student": "+".join(digest(name) for name in dict.fromkeys([one.student, one.owner.label]) if name),
        "file": digest(one.file),
        "code": digest("\n".join(work.code)),
        "other": digest(other),
        "rivals": digest("\n".join(graded.rivals)),
    }
    if lab is None:
        return row
    maxima = {
        "out_of": lab.points("check"),
        "written_out_of": lab.points("written"),
        "total_out_of": lab.total,
    }
    row.cells |= {name: format_mark(points) for name, points in maxima.items()}
    answers = {cell: work.text(cell) for cell in lab.having("written")}
    row.cells["written_answers"] = "\n\n".join(
        f"[{cell.name}] {text}" for cell, text in answers.items() if text
    )
    for n, (cell, text) in enumerate(answers.items(), start=1):
        question = lab.wording(cell).replace("**", "").replace("*Rubric.*", "Rubric:")
        row.cells[f"q{n}_question"] = "\n".join(" ".join(part.split()) for part in question.split("\n\n"))
        row.cells |= {f"q{n}_answer": text, f"q{n}_out_of": format_mark(cell.points)}
        is_blank = not one.file or (cell in work.untouched and not text and not other)
        row.prints[f"q{n}"] = _BLANK if is_blank else digest(text)
    return row


def _lost(graded: Graded) -> list[str]:
    """A sentence for each exercise that earned nothing."""
    lab, lost = graded.submission.lab, graded.marks.lost if graded.marks else {}
    checks = enumerate(lab.having("check") if lab else [], start=1)
    return [
        f"Exercise {n} ({check.name}), 0 of {check.points:g}: {lost[check.name]}"
        for n, check in checks
        if check.name in lost
    ]


def code_mark(row: Row) -> float | None:
    """The mark for the code: the typed one, or else the score."""
    text = row.cells["code_mark"] or row.cells["score"]
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def question_marks(row: Row, lab: Lab) -> list[float | None]:
    """The mark for each written question. One that was left blank gets 0 unless a mark is typed."""
    marks: list[float | None] = []
    for n in range(1, len(lab.having("written")) + 1):
        typed = row.cells[f"q{n}_mark"]
        marks.append(float(typed) if typed else 0 if row.prints.get(f"q{n}") == _BLANK else None)
    return marks


def written_mark(row: Row, lab: Lab) -> float | None:
    """The mark for all written answers, or None until each has one."""
    if (whole := _typed.written_mark(row)) is not None:
        return whole
    marks = question_marks(row, lab)
    return None if None in marks else sum(mark or 0 for mark in marks)


def chosen(rivals: Sequence[Row]) -> Row | None:
    """The row that counts, among one student's rows for a lab."""
    used = [row for row in rivals if row.cells["use"].casefold() not in {"", "0", "n", "no", "false"}]
    return rivals[0] if len(rivals) == 1 else used[0] if len(used) == 1 else None


def by_student_and_lab(rows: Sequence[Row]) -> list[list[Row]]:
    """Group the rows by student and lab. Rows that are kept from an earlier run stay apart."""
    groups: dict[tuple[str, str, bool], list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.cells["student"], row.cells["lab"], row.is_earlier].append(row)
    return list(groups.values())


def add_up(rows: Sequence[Row], labs: Mapping[str, Lab]) -> None:
    """Give each row its total, or else say under ``attention`` what it waits for."""
    for rivals in by_student_and_lab([row for row in rows if not row.is_added]):
        for row in rivals:
            lab = labs.get(row.cells["lab"])
            needs = _needs(row, lab, rivals) if lab else []
            if lab:
                code, written = code_mark(row), written_mark(row, lab)
                counts = not needs and row is chosen(rivals)
                row.cells["total"] = (
                    format_mark(code + written) if counts and code is not None and written is not None else ""
                )
                if _typed.written_mark(row) is None:
                    row.cells["written"] = _written_status(row, lab)
            if row.is_earlier:
                needs = ["Kept from an earlier run, and not graded in this one."]
            elif lab is None:
                needs = ["Look at the file: it is not clear which lab it answers."]
            row.cells["attention"] = " ".join(needs)
            _overtyped.seal(row)


def _needs(row: Row, lab: Lab, rivals: Sequence[Row]) -> list[str]:
    """What the instructor has to do before this row gets a total."""
    status = row.cells["status"]
    if "unclear owner" in status:
        return ["Find out whose this is, and rename the file or its folder to their id."]
    if chosen(rivals) is None:
        return ["Type x under 'use' in one of this student's rows."]
    if chosen(rivals) is not row or (status == "missing" and not row.cells["code_mark"]):
        return []
    needs = []
    if row.cells["changed"]:
        needs.append("Look at what has changed, and then clear 'changed'.")
    if code_mark(row) is None:
        needs.append("Grade again." if "grader error" in status else "Nothing could be run: type code_mark.")
    elif causes := _doubts(row, lab):
        needs.append(
            f"Marks may have been lost to: {', '.join(causes)}. Read feedback, then mend the cause and grade "
            "again, or type code_mark."
        )
    if written_mark(row, lab) is None:
        unmarked = [f"q{n}_mark" for n, mark in enumerate(question_marks(row, lab), start=1) if mark is None]
        needs.append(f"Type {', '.join(unmarked)}.")
    return needs


def _doubts(row: Row, lab: Lab) -> list[str]:
    """The statuses that may have cost a right answer its marks, until the instructor types a mark."""
    if row.cells["code_mark"] or code_mark(row) == float(format_mark(lab.points("check"))):
        return []
    return [status for status in row.cells["status"].split("; ") if status in _DOUBTFUL]


def _written_status(row: Row, lab: Lab) -> str:
    """The text under ``written``: the mark, or how many answers wait for one."""
    count = len(lab.having("written"))
    if not count or not row.cells["score"]:
        return ""
    typed = any(row.cells[f"q{n}_mark"] for n in range(1, count + 1))
    if typed and (mark := written_mark(row, lab)) is not None:
        return f"marked: {format_mark(mark)} of {format_mark(lab.points('written'))}"
    if "student" not in row.prints and row.cells["written"]:  # such a row has no column for each answer
        return row.cells["written"]
    answered = sum(bool(row.cells[f"q{n}_answer"]) for n in range(1, count + 1))
    return f"needs a human: {answered} of {count} answered"
