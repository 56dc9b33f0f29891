"""Read from a file's path whose it is, as people and learning platforms name files."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from properlabels.labs.masters import Lab

Parts = tuple[str, ...]

_EXTENSION = re.compile(r"\.ipynb.*$|(\.tar)?\.\w{1,4}$", re.IGNORECASE)
_COPY_MARK = re.compile(r"(\s*\(\d+\)|-Copy\d+| - Copy)+$")
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_")
_BLACKBOARD = re.compile(r"(.+?_.+?)_attempt_\d{4}(?:-\d\d){5}")
_CANVAS_END = r"_(?:[1-9]\d*_|(?:link|text)\.html$)"
_CANVAS_ANONYMOUS = re.compile(rf"(?:LATE_)?(anon_[A-Za-z0-9]+){_CANVAS_END}")
_DATE = re.compile(r"_20\d\d_\d\d?_")
_CANVAS = re.compile(rf"(?P<name>.+?)(?:_LATE|_late)?_(?P<id>[1-9]\d*){_CANVAS_END}")


class Label(NamedTuple):
    """What a path says of its owner. Different people have different ``text``, as far as paths can tell.

    ``id`` is Canvas's user id, Moodle's participant number, or Blackboard's ASSIGNMENT_USERNAME. ``names``
    holds the name that a platform gave, or else every part of the path that could be one.
    """

    text: str
    platform: str = ""
    id: str = ""
    names: tuple[str, ...] = ()


def mention(lab: Lab) -> str:
    """A pattern for a lab's name, or its first word: lab1_bias_variance, lab1, Lab 1 or lab-01."""
    first, *rest = lab.name.split("_")
    short = re.sub(r"(?<=\D)(?=\d)", "[ _-]?0?", first, count=1)
    return rf"(?i:(?<![a-z]){short}(?:[ _-]{'[ _-]'.join(rest)}(?:-\d+)?)?(?![a-z0-9]))"


def named_lab(file: str, labs: Sequence[Lab]) -> Lab | None:
    named = (lab for part in reversed(file.split("/")) for lab in labs if re.search(mention(lab), part))
    return next(named, None)


def without_lab(name: str, labs: Sequence[Lab]) -> str:
    for lab in labs:
        name = re.sub(rf"{mention(lab)}[ _.-]*", "\0", name)
    return re.sub(r"[ _.-]*\0+", "_", re.sub(r"^\0+|[ _.-]*\0+$", "", name))


def canvas_folders(paths: Iterable[Parts], labs: Sequence[Lab]) -> set[Parts]:
    """The folders that hold Canvas's files of several people. One such name could be a coincidence."""
    seen: dict[Parts, list[Label]] = defaultdict(list)
    for parts in paths:
        for depth, part in enumerate(parts):
            if found := _canvas(part, labs):
                seen[parts[:depth]].append(found)
    return {
        folder
        for folder, found in seen.items()
        if len({one.id or one.text for one in found}) > 1
        and len({one.names or one.text for one in found}) > 1
    }


def label(parts: Parts, labs: Sequence[Lab], downloads: Collection[Parts]) -> Label:
    """The first part that a platform named. Or else the first that holds more than a lab's name.

    ``downloads`` comes from :func:`canvas_folders`. The last part is a file's name, or "" for a folder.
    """
    texts: list[str] = []
    names: list[str] = []
    for depth, part in enumerate(parts):
        found = _moodle(part) or _blackboard(part, labs)
        if not found and (not names or parts[:depth] in downloads):
            found = _canvas(part, labs)
        if found:
            return found
        is_file = depth == len(parts) - 1 or part.lower().endswith(".zip")
        if name := without_lab(_COPY_MARK.sub("", _EXTENSION.sub("", part)) if is_file else part, labs):
            texts.append(name if is_file else part)
            names.append(name)
    return Label(texts[0] if texts else "", names=tuple(names))


def _moodle(part: str) -> Label | None:
    """Read NAME_NUMBER_assignsubmission_file_, which names a participant or a group."""
    if not (match := _MOODLE.match(part)):
        return None
    return Label(match[0].removesuffix("_assignsubmission_"), "Moodle", match["id"] or "", (match["name"],))


def _blackboard(part: str, labs: Sequence[Lab]) -> Label | None:
    """Read ASSIGNMENT_USERNAME_attempt_DATE_FILE. In doubt, an underscore belongs to the username."""
    if not (match := _BLACKBOARD.match(part)):
        return None
    head = match[1]
    starts = (re.match(rf"[^_]*?{mention(lab)}[^_]*_(?=.)", head) for lab in labs)
    end = next((start.end() for start in starts if start), head.index("_", 1) + 1)
    return Label(head[end:], "Blackboard", head)


def _canvas(part: str, labs: Sequence[Lab]) -> Label | None:
    """Read NAME_USER_UPLOAD_FILE or NAME_USER_link.html. Anonymous grading has anon_CODE for NAME_USER."""
    if match := _CANVAS_ANONYMOUS.match(part):
        return Label(match[1], "Canvas")
    match = _CANVAS.match(part)
    if match and not named_lab(match["name"], labs) and not _DATE.search(match[0]):
        return Label(f"{match['name']}_{match['id']}", "Canvas", match["id"], (match["name"],))
    return None
