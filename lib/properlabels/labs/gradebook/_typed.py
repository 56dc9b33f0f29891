"""What the instructor typed into the marks sheet: check it, and carry it over to a regrade."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from properlabels.errors import InputError
from properlabels.labs.gradebook import _overtyped
from properlabels.labs.gradebook._overtyped import NUMBER, comparable
from properlabels.labs.gradebook._sheet import Row, digest
from properlabels.labs.masters import Lab
from properlabels.labs.tables import format_mark

_MARK = re.compile(rf"'?({NUMBER})(?: *(?:/|of|out of) *({NUMBER}))?")


def written_mark(row: Row) -> float | None:
    """One mark for all the written answers, typed over the text in ``written``."""
    return _number(row.cells["written"])


def check(rows: Sequence[Row], labs: Mapping[str, Lab], path: Path) -> None:
    """Move what was typed over computed cells to where it lasts. Refuse every mark that cannot be."""
    faults = []
    for row in rows:
        if not row.is_added:
            _rescue(row)
        if lab := labs.get(row.cells["lab"]):
            faults += [f"row {row.number} ({row.cells['student']}): {fault}" for fault in _faults(row, lab)]
    if faults:
        listed = f"{path}, {faults[0]}" if len(faults) == 1 else "\n  ".join([f"in {path},", *faults])
        raise InputError(f"{listed}\nNothing was written. Mend the sheet, and run this again.")


def carry_over(earlier: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    """Copy what was typed into the new rows. Return the earlier rows that must be kept beside them."""
    left, waiting = list(earlier), list(rows)
    for is_same in (_same_file, _same_student):
        for row, old in _pairs(waiting, left, is_same):
            _take_over(old, row)
            waiting.remove(row)
            left.remove(old)
    begun = {old.cells["lab"] for old in left if _has_typing(old)} - {row.cells["lab"] for row in rows}
    return [old for old in left if _has_typing(old) or old.cells["lab"] in begun or _may_have_typing(old)]


def _number(text: str) -> float | None:
    match = _MARK.fullmatch(_normalised(text))
    return float(match[1].replace(",", ".")) if match else None


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").strip()


def _rescue(row: Row) -> None:
    """Move a typed score to ``code_mark``, and whatever else was typed over a computed cell to ``notes``."""
    for name, text in _overtyped.typed_over(row).items():
        if name == "score" and _number(text) is not None:
            if row.cells["code_mark"]:
                row.add_line("notes", f"Earlier code_mark: {row.cells['code_mark']}")
            row.cells["code_mark"] = text
        elif name != "written" or written_mark(row) is None:
            row.add_line("notes", f"Typed into {name}: {text}")


def _faults(row: Row, lab: Lab) -> list[str]:
    """What is wrong with a row's typed marks. Those that are sound are rewritten as plain numbers."""
    maxima = {f"q{n}_mark": cell.points for n, cell in enumerate(lab.having("written"), start=1)}
    questions = list(maxima)
    maxima["code_mark"] = lab.points("check")
    if written_mark(row) is not None:
        maxima["written"] = lab.points("written")
    faults = [
        f"{name} is filled in, but {lab.name} has no such question."
        for name in row.typed()
        if re.fullmatch(r"q\d+_mark", name) and name not in maxima
    ]
    for name, maximum in maxima.items():
        if not (text := row.cells[name]):
            continue
        match, mark = _MARK.fullmatch(_normalised(text)), _number(text)
        if match is None or mark is None or (match[2] and _number(match[2]) != maximum):
            faults.append(f"{name} is {text[:40]!r}. Type a number from 0 to {maximum:g}.")
        elif not 0 <= mark <= maximum:
            faults.append(
                f"{name} is {text}, {'below 0' if mark < 0 else f'above the maximum of {maximum:g}'}."
            )
        else:
            row.cells[name] = format_mark(mark)
    parts = [float(row.cells[name]) for name in questions if row.cells[name] and not faults]
    if parts and (whole := written_mark(row)) is not None and format_mark(sum(parts)) != format_mark(whole):
        faults.append(f"written is {whole:g}, but the questions' marks add up to {sum(parts):g}. Clear one.")
    return faults


def _has_typing(row: Row) -> bool:
    return bool(row.typed()) or written_mark(row) is not None or row.is_annotated


def _may_have_typing(row: Row) -> bool:
    """Whether a row lacks a fingerprint, without which any of its cells may have been typed."""
    return "student" not in row.prints


def _pairs(rows: list[Row], earlier: list[Row], is_same: Callable[[Row, Row], bool]) -> list[tuple[Row, Row]]:
    """The rows that match one earlier row, which no other row matches."""
    pairs = []
    for row in rows:
        found = [old for old in earlier if old.cells["lab"] == row.cells["lab"] and is_same(old, row)]
        found = [old for old in found if not old.is_added]
        if len(found := [old for old in found if _has_typing(old)] or found) == 1:
            pairs.append((row, found[0]))
    claimed = [old for _, old in pairs]
    return [(row, old) for row, old in pairs if claimed.count(old) == 1]


def _same_file(old: Row, row: Row) -> bool:
    if not row.cells["file"]:
        return False
    if "file" in old.prints:
        return old.prints["file"] == row.prints["file"] and _share_a_name(old, row)
    return old.cells["file"] == row.cells["file"]  # even under another name: doe may now be jane_doe


def _same_student(old: Row, row: Row) -> bool:
    is_gone = old.cells["file"] and not row.cells["file"]
    return not is_gone and "unclear owner" not in row.cells["status"] and _share_a_name(old, row)


def _share_a_name(old: Row, row: Row) -> bool:
    """Whether two rows name one student. The fingerprint decides, as a spreadsheet may turn 007 into 7."""
    names = old.prints.get("student", digest(old.cells["student"]))
    return bool(set(names.split("+")) & set(row.prints["student"].split("+")))


def _take_over(old: Row, row: Row) -> None:
    """Give a new row the place and the typing of an earlier one, and flag marked work that has changed."""
    row.number = old.number
    row.cells.update(old.typed())
    _overtyped.keep_differences(old, row)
    whole = written_mark(old) is not None
    if whole:
        row.cells["written"] = old.cells["written"]
    marked = {name.partition("_")[0] for name in old.typed() if re.fullmatch(r"q\d+_(mark|comment)", name)}
    if "student" not in old.prints:
        _compare_without_fingerprint(old, row, is_marked=whole or bool(marked))
        return

    changed = {name for name, value in row.prints.items() if old.prints.get(name) != value}
    for question in sorted(
        name for name in changed if name in marked or (whole and re.fullmatch(r"q\d+", name))
    ):
        was = old.cells[f"{question}_answer"] or "(blank)"
        row.add_line("changed", f"The answer to {question} has changed since it was marked. It was: {was}")
    if "other" in changed and (whole or marked):
        row.add_line("changed", "other_text has changed since the answers were marked.")
    if "code" in changed and row.cells["code_mark"]:
        row.add_line("changed", "The code has changed since code_mark was typed.")
    if "rivals" in changed and row.cells["use"] and "several files" in row.cells["status"]:
        row.add_line("changed", "This student's files have changed since this one was chosen.")


def _compare_without_fingerprint(old: Row, row: Row, *, is_marked: bool) -> None:
    """Hold back the total of a row whose score was typed, or whose marked answers have changed."""
    if _score_was_typed(old) and not row.cells["code_mark"]:
        advice = "If it is to count, type it under code_mark."
        row.add_line("changed", f"The earlier score of {old.cells['score']} was typed by hand. {advice}")
    if is_marked and comparable(old.cells["written_answers"]) != comparable(row.cells["written_answers"]):
        row.add_line("changed", "The written answers have changed since they were marked.")


def _score_was_typed(old: Row) -> bool:
    """Whether the score differs from the maximum less the points that the feedback lists as lost."""
    score, maximum = _number(old.cells["score"]), _number(old.cells["out_of"])
    if score is None or maximum is None:
        return bool(old.cells["score"])
    lost = re.findall(r"Exercise \d+ \([a-z-]+\), 0 of ([\d.]+):", old.cells["feedback"])
    return format_mark(score) != format_mark(maximum - sum(map(float, lost)))
