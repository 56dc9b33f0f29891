"""Remember what a notebook's code earned, so that a regrade after typing marks runs no code."""

import dataclasses
import functools
import hashlib
import json
import sys
from contextlib import suppress
from pathlib import Path

from properlabels import atomic, locations
from properlabels.labs.marking import _exercises
from properlabels.labs.marking._checker import Checker
from properlabels.labs.marking._exercises import Marks
from properlabels.labs.masters import Lab
from properlabels.labs.submissions import Work


def mark(work: Work, lab: Lab, seed: int, checker: Checker, *, rerun: bool) -> Marks:
    """Mark a notebook, or recall its marks. One with a crash or a timeout is run again each time."""
    answered = [bool(work.answers[cell]) for cell in lab.having("answer")]
    sandbox = checker.conditions.sandbox
    limits = checker.conditions.timeout, sandbox and sandbox.memory
    key = repr((_source_hash(), sys.executable, lab, seed, limits, work.steps, answered))
    path = locations.cache_dir() / "lab-marks" / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
    if not rerun:
        with suppress(OSError, ValueError, TypeError):
            return Marks(**json.loads(path.read_bytes()))
    marks = _exercises.mark(work, lab, seed, checker)
    with suppress(OSError):
        path.unlink(missing_ok=True)
        if not marks.accidents:
            with atomic.replacing(path) as stream:
                stream.write(json.dumps(dataclasses.asdict(marks)).encode())
    return marks


@functools.cache
def _source_hash() -> str:
    """A hash of the labs' source code, so that marks are not remembered across versions of the grader."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
