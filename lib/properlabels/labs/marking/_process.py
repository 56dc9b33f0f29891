"""Start one of the ``programs``, exchange messages with it, and end it when it passes a limit."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from properlabels import locations
from properlabels.labs.marking import _environment
from properlabels.labs.marking._sandbox import Sandbox
from properlabels.labs.marking.programs import LONGEST, Message

PATIENCE = 300  # seconds, for the lab's own code before any of a student's has run

_WATCH_EVERY = 0.2  # seconds


class Stopped(Exception):
    """A process ended before it replied. ``status`` says why, as the marks sheet does."""

    def __init__(self, status: str) -> None:
        super().__init__(status)
        self.status = status


@dataclass(frozen=True)
class Conditions:
    """How all processes of a grading run are treated. ``timeout`` is the number of seconds for a cell.

    With no ``sandbox`` they are unconfined. Setting ``cancelled`` ends them all.
    """

    sandbox: Sandbox | None
    timeout: int
    cancelled: threading.Event = field(default_factory=threading.Event)


class Process:
    """A running program. A thread watches its time, and the memory of all that it has started."""

    def __init__(self, program: str, conditions: Conditions) -> None:
        self._conditions, self._resources = conditions, ExitStack()
        self._deadline = float("inf")
        self._status = "dead kernel"  # unless the watcher ends it for another reason
        self._closing = threading.Event()
        self._child = self._start(f"from programs import {program}; {program}.main()")
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def ask(
        self, request: Message, seconds: float, answer: Callable[[Message], Message] | None = None
    ) -> Message:
        """The program's reply. Any questions that it asks on the way go to ``answer``, off the clock."""
        reply = self._exchange(request, seconds)
        while answer and "question" in reply:
            reply = self._exchange(answer(reply["question"]), seconds)
        return reply

    def holds(self, share: float) -> bool:
        """Whether it holds more than this share of the memory that it is allowed."""
        sandbox = self._conditions.sandbox
        return sandbox is not None and _exceeds(self._descendants(), share * sandbox.memory * 2**20)

    def close(self) -> None:
        """End the program and all that it started, and wait until they are gone."""
        self._closing.set()
        self._watcher.join()
        with suppress(OSError):  # a request may be left unwritten
            self._child.__exit__(None, None, None)
        self._child.wait()
        self._resources.close()

    def _start(self, code: str) -> subprocess.Popen[bytes]:
        streams: dict[str, Any] = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.DEVNULL,
        }
        if self._conditions.sandbox:
            return self._conditions.sandbox.start(code, **streams)
        scratch = self._resources.enter_context(
            tempfile.TemporaryDirectory(prefix="properlabels-", ignore_cleanup_errors=True)
        )
        code = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); {code}"
        environment = _environment.variables(scratch, _environment.libraries())
        # Matplotlib would otherwise search all of this computer's fonts again for each notebook.
        environment["MPLCONFIGDIR"] = str(locations.cache_dir().resolve() / "lab-fonts")
        command = [sys.executable, "-P", "-c", code]
        return subprocess.Popen(command, cwd=scratch, env=environment, start_new_session=True, **streams)

    def _exchange(self, message: Message, seconds: float) -> Message:
        assert self._child.stdin and self._child.stdout
        self._deadline = time.monotonic() + seconds
        try:
            self._child.stdin.write(json.dumps(message).encode() + b"\n")
            self._child.stdin.flush()
            reply = json.loads(self._child.stdout.readline(LONGEST))
        except (OSError, ValueError, RecursionError):
            reply = None
        self._deadline = float("inf")
        if self._conditions.cancelled.is_set():
            raise CancelledError
        if not isinstance(reply, dict):
            raise Stopped(self._status)
        return reply

    def _watch(self) -> None:
        while not self._closing.wait(_WATCH_EVERY) and not self._conditions.cancelled.is_set():
            if time.monotonic() > self._deadline:
                self._status = "timeout"
                break
            if self.holds(1):
                self._status = "out of memory"
                break
        self._kill()

    def _descendants(self) -> list[psutil.Process]:
        try:
            return list(psutil.Process(self._child.pid).children(recursive=True))
        except psutil.Error:
            return []

    def _kill(self) -> None:
        """Kill the program and all that it started. Bubblewrap exits once Linux has emptied its sandbox."""
        descendants = self._descendants()
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        if self._conditions.sandbox and descendants:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(10)
        self._child.kill()


def _exceeds(processes: list[psutil.Process], limit: float) -> bool:
    """Whether processes hold over ``limit`` bytes together. The slower count takes shared pages once."""
    sizes = {}
    for process in processes:
        with suppress(psutil.Error):
            sizes[process] = process.memory_info().rss
    if sum(sizes.values()) > limit:
        for process in sizes:
            with suppress(psutil.Error):
                sizes[process] = process.memory_full_info().pss
    return sum(sizes.values()) > limit
