"""The program that runs a student's cells. It is never given a check, and nothing that it says is trusted.

Once an exercise has been judged, it is given that exercise's model answer, so that later exercises can build
on correct code. It keeps the model answers apart from the student's names until it is told to use them.
"""

import ast
import asyncio
import builtins
import codeop
import errno
import itertools
import linecache
import sys
from collections.abc import Callable
from contextlib import suppress
from inspect import iscoroutine
from traceback import walk_tb
from typing import Any

from . import Channel, Message, statements
from .values import answer, copied

_LAB = "<lab>"
_CELL_NUMBERS = itertools.count(1)  # linecache serves the whole process, so no name may repeat
_BUILTINS = vars(builtins)


class LibraryCall(ImportError):
    """The student's code imported this package."""


class _Barrier:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name.partition(".")[0] == "properlabels":
            raise LibraryCall("properlabels cannot be imported during marking")


class Student:
    """Runs a notebook's cells in the namespace ``names``. ``translate`` turns IPython's syntax to Python."""

    def __init__(self, names: dict[str, Any], translate: Callable[[str], str]) -> None:
        self._names, self._translate = names, translate
        self._builtins = dict(_BUILTINS)
        self._cells: list[str] = []  # the names of the student's cells in tracebacks
        self._compile: Any = codeop.Compile()  # it remembers "from __future__" between statements
        self._compile.flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._imported: dict[str, Any] = {}  # by any of the student's cells
        self._setup: dict[str, Any] = {}
        self._reference: dict[str, Any] = {}  # all that the lab's code and the model answers have defined
        self._versions: dict[str, dict[str, Any]] = {"model": {}, "own": {}}  # of earlier exercises' results
        self._before_trial: dict[str, Any] = {}

    def handle(self, request: Message) -> Message:
        """Call the method that a request names under "do". The reply describes any error that it raises."""
        method = getattr(self, request.pop("do"))
        try:
            try:
                return method(**request) or {}
            finally:  # this program needs the real builtins too
                _BUILTINS.update(self._builtins)
        except BaseException as error:
            return self._describe(error)

    def run_setup(self, source: str) -> None:
        """Run the lab's first cell."""
        self._setup = copied(self._run_ours(source, self._names))

    def run_given(self, source: str) -> None:
        """Run one of the lab's later cells."""
        self._reference |= self._run_ours(source, self._names)

    def run_imports(self, sources: list[str]) -> None:
        """Run the imports of all the student's cells, and keep their names for cells that lack them.

        In Jupyter, an import at the foot of a notebook serves every cell that is run after it. One that fails
        here is reported when its own cell runs.
        """
        for source in sources:
            for statement in statements.imports(self._translate(source)):
                with suppress(Exception):
                    exec(statement, self._imported)
        self._imported = {name: value for name, value in self._imported.items() if name not in _BUILTINS}
        self._imported.pop("__builtins__", None)

    def run_cell(self, source: str, locked: str = "") -> None:
        """Run one of the student's cells, or only what they added to the ``locked`` cell that it was.

        The cell goes on after an import that fails, as the answer may not need that package.
        """
        code, name = self._translate(source), f"<cell {next(_CELL_NUMBERS)}>"
        self._cells.append(name)
        linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
        body = ast.parse(code, name).body
        for imported, value in self._imported.items():
            self._names.setdefault(imported, value)
        failures: list[ImportError] = []
        try:
            for statement in statements.added(body, self._translate(locked)) if locked else body:
                try:
                    result = eval(self._compile(ast.Module([statement], []), name, "exec"), self._names)
                except ImportError as error:
                    failures.append(error)
                    continue
                if iscoroutine(result):
                    asyncio.run(result)
        except Exception:
            if not failures:  # or else the failed import is the likelier cause
                raise
        if failures:
            raise failures[0]

    def answer(self, question: Message) -> Message:
        """Get a value, or call a function, for a check."""
        return answer(question, self._names)

    def close_exercise(self, model: str, results: list[str], replace: bool, keep_own: bool) -> None:
        """Run the model answer. With ``replace``, its ``results`` take the place of the student's."""
        defined = self._run_ours(model, copied(self._setup) | self._reference)
        self._reference |= defined
        for name in defined.keys() & results:
            self._versions["model"][name] = defined[name]
            if replace and keep_own and name in self._names:
                self._versions["own"][name] = self._names[name]
            if replace:
                self._names[name] = defined[name]

    def begin_trial(self, version: str) -> None:
        """Start another try at an exercise, which ``end_trial`` undoes."""
        self._before_trial = dict(self._names)
        if version == "model":
            self._names.update(copied(self._setup))

    def use(self, version: str) -> None:
        """Put in place the "model" results of earlier exercises, or the student's "own"."""
        self._names.update(self._versions[version])

    def end_trial(self) -> None:
        """Put the names back as they were before the trial."""
        for name in self._names.keys() - self._before_trial.keys():
            del self._names[name]
        self._names.update(self._before_trial)

    def _run_ours(self, source: str, names: dict[str, Any]) -> dict[str, Any]:
        """Run the lab's own code, and return what it defined."""
        before = names.copy()
        exec(compile(self._translate(source), _LAB, "exec"), names)
        changed = (name for name in names if name not in before or names[name] is not before[name])
        return {name: names[name] for name in changed if not name.startswith("__")}

    def _describe(self, error: BaseException) -> Message:
        """The error's nearest built-in type, its message, the student's line, and any limit that it met."""
        kinds = (kind for kind in type(error).__mro__ if kind.__module__ == "builtins" or kind is LibraryCall)
        places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            places.append((error.filename, error.lineno))
        lines = [linecache.getline(cell, line) for cell, line in places if cell in self._cells]
        return {
            "error": next(kinds).__name__,
            "message": str(error)[:1000],
            "line": lines[-1] if lines else "",
            "limit": _limit(error),
        }


def _limit(error: BaseException) -> str | None:
    """The limit of the sandbox that this error is the sign of, if any."""
    number = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError) or number == errno.ENOMEM:
        return "out of memory"
    if number == errno.EAGAIN or (isinstance(error, RuntimeError) and "start new thread" in str(error)):
        return "too many processes"
    return "disk full" if number == errno.ENOSPC else None


def main() -> None:
    from . import shell

    channel, ipython = Channel(), shell.start()
    sys.meta_path.insert(0, _Barrier())
    channel.serve(Student(ipython.user_ns, ipython.transform_cell).handle)
