"""The grader's side of a student's process: run cells in it, and survive those that hang or kill it."""

import builtins
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from properlabels.labs.marking import _process
from properlabels.labs.marking._process import PATIENCE, Conditions, Stopped
from properlabels.labs.marking.programs import Message

_LIMITS = ("out of memory", "disk full", "too many processes")
_ERRORS = [
    name
    for name, kind in vars(builtins).items()
    if isinstance(kind, type) and issubclass(kind, BaseException)
]
_ERRORS += ["LibraryCall"]
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


class Outcome(NamedTuple):
    """How a cell or a check ended. All is empty if it went well.

    ``stop`` is the status for which the process was ended, such as "timeout". Otherwise ``error`` is the type
    of the error that was raised, and ``reason`` describes it to the student.
    """

    stop: str = ""
    error: str = ""
    reason: str = ""


class StudentProcess:
    """A process in which a lab's ``setup`` has run. ``cells`` are the sources of the student's own cells.

    After a cell stops it, the next cell gets a new process, in which the earlier cells have run again.
    """

    def __init__(self, setup: str, cells: Iterable[str], conditions: Conditions) -> None:
        self._setup, self._conditions = setup, conditions
        self._own_lines = {line.strip() for cell in cells for line in cell.splitlines()}
        self._history: list[Message] = []
        self._process: _process.Process | None = None
        self._has_secrets = False  # whether it may have seen a hidden case or a model answer

    def do(self, method: str, *, repeat: bool = True, **arguments: Any) -> Outcome:
        """Call a method of the program's ``Student``. ``repeat`` says if a new process needs it too."""
        request = {"do": method, **arguments}
        self._has_secrets |= method == "close_exercise"
        self.start()
        try:
            reply = self._ask(request, self._conditions.timeout)
        except Stopped as stopped:
            return Outcome(stopped.status)
        if repeat:
            self._history.append(request)
        return self._outcome(reply)

    def answer(self, question: Message, seconds: float) -> tuple[Message, Outcome]:
        """The reply to a check's question, for the checker, and how the student's code fared."""
        self._has_secrets = True
        try:
            reply = self._ask({"do": "answer", "question": question}, seconds)
        except Stopped as stopped:
            return {"stopped": True}, Outcome(stopped.status)
        outcome = self._outcome(reply)
        return {"error": outcome.error} if outcome.error else reply, outcome

    def start(self) -> None:
        """Start a process if there is none. An earlier cell that stops it this time is left out."""
        while self._process is None:
            self._process = _process.Process("student", self._conditions)
            if "error" in (reply := self._ask({"do": "run_setup", "source": self._setup}, PATIENCE)):
                raise RuntimeError(f"{reply['error']} in the lab's setup")
            for index, request in enumerate(self._history):
                try:
                    self._ask(request, 2 * self._conditions.timeout)
                except Stopped:
                    del self._history[index]
                    break

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

    def _ask(self, request: Message, seconds: float) -> Message:
        """Send a request, and return the reply. A process that met a limit is ended, to free what it used."""
        assert self._process
        try:
            reply = self._process.ask(request, seconds)
            if reply.get("limit") in _LIMITS:
                raise Stopped(reply["limit"])
        except Stopped:
            self.close()
            raise
        return reply

    def _outcome(self, reply: Message) -> Outcome:
        """Turn a reply into an outcome that the student may read.

        An error's message can say anything that the process knows. So once checking has begun, an error is
        described by its type and the student's own line alone.
        """
        if "error" not in reply:
            return Outcome()
        error = reply["error"] if reply["error"] in _ERRORS else "Exception"
        message = "" if self._has_secrets else _COLOUR_CODE.sub("", str(reply.get("message")))
        line = str(reply.get("line")).strip()
        reason = f"{error}: {message[:200]}" if message else error
        if line and line in self._own_lines:
            reason += f", in the line `{line[:200]}`"
        return Outcome(error=error, reason=" ".join(reason.split()))
