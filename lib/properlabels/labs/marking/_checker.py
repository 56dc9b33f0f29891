"""The grader's side of a checker's process: run a check in it, and pass its questions to the student's."""

import compileall
import sys
import time
from itertools import compress

from properlabels.errors import ProperLabelsError
from properlabels.labs import handouts
from properlabels.labs.marking import _displays, _process
from properlabels.labs.marking._process import PATIENCE, Conditions, Stopped
from properlabels.labs.marking._student import Outcome, StudentProcess
from properlabels.labs.marking.programs import Message
from properlabels.labs.masters import Cell, Lab


class Checker:
    """Checks one notebook at a time. Its process starts when it is first needed, and serves every lab."""

    def __init__(self, conditions: Conditions) -> None:
        self.conditions = conditions
        self._process: _process.Process | None = None
        self._prepared: set[str] = set()

    def prepare(self, lab: Lab, seed: int) -> None:
        """Run the lab's master, unless this process has done so already."""
        self._process = self._process or _process.Process("checker", self.conditions)
        if (key := _key(lab, seed)) in self._prepared:
            return
        cells = [
            (cell.role, cell.name, handouts.node(cell, seed).source) for cell in lab.cells if cell.is_code
        ]
        cells = list(compress(cells, _displays.needed([(role, source) for role, _, source in cells])))
        try:
            reply = self._process.ask({"do": "prepare", "lab": key, "cells": cells}, PATIENCE)
        except Stopped as stopped:
            self.close()
            raise RuntimeError(f"{stopped.status} in the master of {lab.name}") from None
        if "error" in reply:
            raise ProperLabelsError(
                f"The setup of {lab.name} fails, so nothing can be marked. {reply['error']}"
            )
        # Python cannot save byte code from a sandbox, and would compile these modules again for each student.
        for file in [] if sys.dont_write_bytecode else reply["uncompiled"]:
            compileall.compile_file(file, quiet=2)
        self._prepared.add(key)

    def check(self, lab: Lab, seed: int, check: Cell, student: StudentProcess) -> Outcome:
        """Run one check on the student's process. All its calls together have the time of one cell."""
        self.prepare(lab, seed)
        student.start()
        assert self._process
        deadline = time.monotonic() + self.conditions.timeout
        latest = Outcome()  # of the student's code

        def answer(question: Message) -> Message:
            nonlocal latest
            if (seconds := deadline - time.monotonic()) < 0:
                student.close()
                reply, latest = {"stopped": True}, Outcome("timeout")
            else:
                reply, latest = student.answer(question, seconds)
            return reply

        request = {"do": "check", "lab": _key(lab, seed), "name": check.name}
        try:
            verdict = self._process.ask(request, self.conditions.timeout, answer)
        except Stopped as stopped:  # by a result that takes too long to compare, say
            self.close()
            student.close()
            return Outcome(stopped.status)
        except BaseException:  # the process is in the middle of this check, and no use for the next
            self.close()
            raise
        if self._process.holds(0.5):  # what one student's results left behind must not fail the next student
            self.close()
        return _outcome(verdict, latest)

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process, self._prepared = None, set()


def _key(lab: Lab, seed: int) -> str:
    return f"{lab.name} {seed}"


def _outcome(verdict: Message, latest: Outcome) -> Outcome:
    """The checker's verdict, completed by how the student's ``latest`` call ended."""
    if not verdict:
        return Outcome()
    if verdict["failure"] == "stopped":
        return Outcome(latest.stop or "dead kernel")
    if verdict["failure"] == "raised":
        where = ", on one of the hidden cases" if verdict["hidden"] else ""
        return Outcome(error=latest.error or "Exception", reason=f"{latest.reason}{where}.")
    error = "NameError" if verdict["failure"] == "undefined" else "AssertionError"
    return Outcome(error=error, reason=" ".join(verdict["reason"].split())[:400] or "a check failed.")
