"""The part of marking that runs inside a student's kernel. It is sent there as text, so it stands alone.

It keeps the model answers apart from the student's names, and lends them to later exercises.
"""

import copy
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any

_LAB, _CHECK = "<lab>", "<check>"


class LibraryCall(ImportError):
    """The student's code imported this package."""


class _Barrier:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name.partition(".")[0] == "properlabels":
            raise LibraryCall("properlabels cannot be imported during marking")


def confine(names: dict[str, Any]) -> None:
    """Block the library, and drop what is printed, so that a loop which prints cannot flood the grader."""
    sys.meta_path.insert(0, _Barrier())
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    names["exit"] = names["quit"] = sys.exit  # IPython's would end the kernel during some later cell


class Judge:
    """``names`` is the student's namespace. ``translate`` turns IPython's syntax into Python."""

    def __init__(self, names: dict[str, Any], translate: Callable[[str], str]) -> None:
        self._names, self._translate = names, translate
        self._setup: dict[str, Any] = {}
        self._reference: dict[str, Any] = {}  # all that the lab's code and the model answers have defined
        self._versions: dict[str, dict[str, Any]] = {"model": {}, "own": {}}  # of earlier exercises' results
        self._before_trial: dict[str, Any] = {}

    def run_setup(self, source: str) -> None:
        self._setup = _copied(self._run(source, self._names))

    def run_given(self, source: str) -> None:
        self._reference |= self._run(source, self._names)

    def check(self, source: str) -> None:
        """Run a check with the setup's own names. An error in a hidden test must not show its inputs."""
        code = self._translate(source)
        try:
            exec(compile(code, _CHECK, "exec"), self._names | _copied(self._setup))
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            line = next((frame.lineno for frame in frames if frame.filename == _CHECK), 0)
            above = "\n".join(code.split("\n")[:line])
            hidden = above.count("BEGIN HIDDEN TESTS") > above.count("END HIDDEN TESTS")
            from_the_lab = isinstance(error, AssertionError) and frames[-1].filename in {_LAB, _CHECK}
            if not hidden or from_the_lab:
                raise
            raise type(type(error).__name__, (Exception,), {})("raised on one of the hidden cases.") from None

    def close_exercise(self, model: str, results: list[str], *, replace: bool, keep_own: bool) -> None:
        """Run the model answer. With ``replace``, its ``results`` take the place of the student's."""
        defined = self._run(model, _copied(self._setup) | self._reference)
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
            self._names.update(_copied(self._setup))

    def use(self, version: str) -> None:
        """Put in place the "model" results of earlier exercises, or the student's "own"."""
        self._names.update(self._versions[version])

    def end_trial(self) -> None:
        for name in self._names.keys() - self._before_trial.keys():
            del self._names[name]
        self._names.update(self._before_trial)

    def _run(self, source: str, names: dict[str, Any]) -> dict[str, Any]:
        """Run the lab's own code, and return what it defined."""
        before = dict(names)
        exec(compile(self._translate(source), _LAB, "exec"), names)
        changed = (name for name in names if name not in before or names[name] is not before[name])
        return {name: names[name] for name in changed if not name.startswith("__")}


def _copied(names: Mapping[str, Any]) -> dict[str, Any]:
    """Copies of the data, since an answer may change an array in place."""

    def copied(value: Any) -> Any:
        try:
            return copy.deepcopy(value)
        except Exception:  # such as a module
            return value

    return {name: copied(value) for name, value in names.items()}
