"""The columns of the marks sheet: their names, their order, and who fills them."""

import re
from collections.abc import Iterable, Sequence

from properlabels.files.cells import keyword

# A sheet without fingerprints has only these, and the instructor's own.
BASIC = ["student", "lab", "status", "score", "out_of", "written", "written_out_of", "feedback"]
BASIC += ["written_answers", "seed", "file"]
FINGERPRINT = "fingerprint"

_SUMMARY = ["name", "total", "total_out_of", "attention", "changed", "use", "code_mark"]
_CLOSING = ["other_text", "comment", "notes"]
_OF_A_QUESTION = ["question", "answer", "mark", "out_of", "comment"]
_QUESTION_COLUMN = re.compile(r"q([1-9]\d?)_(question|answer|mark|out_of|comment)")
_FOR_TYPING = re.compile(r"changed|use|code_mark|comment|notes|q\d+_(mark|comment)")
_TEXT = re.compile(r"student|file|name|.*(answers?|comment)|other_text|notes")
_LONG_TEXT = re.compile(r".*(question|answer|comment)|feedback|attention|other_text|notes")


def ours(used: Iterable[str]) -> list[str]:
    """Our columns in order, with those of every question that one of the ``used`` names belongs to."""
    questions = sorted({int(match[1]) for name in used if (match := _QUESTION_COLUMN.fullmatch(name))})
    return [*BASIC, *_SUMMARY, *(f"q{n}_{part}" for n in questions for part in _OF_A_QUESTION), *_CLOSING]


def is_ours(name: str) -> bool:
    """Whether grading makes this column. All others are the instructor's own."""
    return name in {*BASIC, *_SUMMARY, *_CLOSING, FINGERPRINT} or bool(_QUESTION_COLUMN.fullmatch(name))


def is_for_typing(name: str) -> bool:
    """Whether the instructor fills this column. Grading computes all others."""
    return bool(_FOR_TYPING.fullmatch(name)) or not is_ours(name)


def is_text(name: str) -> bool:
    """Whether a column holds text even where it looks like a number."""
    return bool(_TEXT.fullmatch(name))


def is_long(name: str) -> bool:
    """Whether a column holds whole sentences."""
    return bool(_LONG_TEXT.fullmatch(name))


def names(headings: Sequence[str]) -> list[str]:
    """Our names for our columns, however they are spelt now. The instructor's own must differ from them."""
    known = {keyword(name): name for name in (*ours(f"q{n}_mark" for n in range(1, 100)), FINGERPRINT)}
    is_basic = not {FINGERPRINT, "codemark", "q1question"} & set(map(keyword, headings))
    found: list[str] = []
    for place, heading in enumerate(headings, start=1):
        name = known.get(keyword(heading), heading or f"column {place}")
        if is_basic and keyword(name) in known and name not in BASIC:
            name = f"{heading} (yours)"
        found.append(f"{heading} (column {place})" if name in found else name)
    return found


def value(name: str, text: str) -> str | float:
    """A cell as a number where writing one changes nothing, so that a spreadsheet can add it up."""
    if is_text(name) or not re.fullmatch(r"-?(0|[1-9]\d{0,9})(\.\d{0,3}[1-9])?", text):
        return text
    return float(text) if "." in text else int(text)
