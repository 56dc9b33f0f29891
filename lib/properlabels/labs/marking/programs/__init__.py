"""The two programs that marking starts, each in a process of its own.

``student`` runs a student's cells, and ``checker`` runs the lab's checks. Python code can change anything
in its own process, so the two share nothing but the plain data of ``values``, which the grader passes on.

A sandbox shows this folder and hides the rest of the package, so these modules import only each other.
"""

import json
import os
from collections.abc import Callable
from typing import Any

Message = dict[str, Any]
LONGEST = 16 * 2**20  # bytes in a message


class Channel:
    """A program's line to the grader: one JSON object a line, on standard input and output.

    It takes both streams for itself, so that whatever a cell prints is dropped.
    """

    def __init__(self) -> None:
        self._input, self._output = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
        self._loads, self._dumps = json.loads, json.dumps  # a cell may replace the module's
        self._nothing = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(self._nothing, stream)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disconnect)

    def serve(self, handle: Callable[[Message], Message]) -> None:
        """Answer requests until the grader closes the line."""
        request = self._receive()
        while True:
            request = self.exchange(handle(request))

    def exchange(self, message: Message) -> Message:
        """Send a message, and wait for the next one."""
        self._output.write(self._dumps(message).encode() + b"\n")
        self._output.flush()
        return self._receive()

    def _receive(self) -> Message:
        if not (line := self._input.readline()):
            os._exit(0)
        message: Message = self._loads(line)
        return message

    def _disconnect(self) -> None:
        """Cut a forked copy of the program off from the grader, so that it cannot answer in our place."""
        for stream in (self._input, self._output):
            os.dup2(self._nothing, stream.fileno())
