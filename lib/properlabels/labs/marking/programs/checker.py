"""The program that runs a lab's checks. It never runs a student's code, so one process serves many students.

It first runs the master, with its model answers. A check then sees the master's names as they stood at that
point, except those that its own exercise sets. These are fetched from the student's process.
"""

import ast
import os
import pickle
import re
import symtable
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Number
from traceback import walk_tb
from types import ModuleType
from typing import Any

import numpy as np

from . import Channel, Message, values
from .stand_ins import Abandoned, Ask, Link

_LAB, _CHECK = "<lab>", "<check>"


@dataclass
class _Check:
    """The ``code`` of one check, with all that it needs to run.

    ``names`` is the namespace of the master's functions, and ``state`` is what it held before this check.
    ``asked`` are the names that the student has to set. A check is ``lenient`` if even the model answer fails
    without it: the exercise is to change an argument in place, or to make an object.
    """

    code: str
    names: dict[str, Any]
    state: dict[str, Any]
    asked: list[str]
    lenient: bool = False


class Checker:
    """Runs the labs' masters, and then their checks on one student after another.

    ``ask`` puts a question to the student's process. ``translate`` turns IPython's syntax into Python.
    """

    def __init__(self, ask: Ask, translate: Callable[[str], str]) -> None:
        self._ask, self._translate = ask, translate
        self._checks: dict[tuple[str, str], _Check] = {}

    def handle(self, request: Message) -> Message:
        """Call the method that a request names under "do"."""
        reply: Message = getattr(self, request.pop("do"))(**request)
        return reply

    def prepare(self, lab: str, cells: list[tuple[str, str, str]]) -> Message:
        """Run a master, given the role, name and source of each code cell. The setup is the first."""
        names: dict[str, Any] = {"__name__": "__main__"}
        try:
            exec(compile(self._translate(cells[0][2]), _LAB, "exec"), names)
        except Exception as error:
            return {"error": f"{type(error).__name__}: {error}"}
        setup, checks = values.copied(names), {}
        asked: dict[str, set[str]] = {}
        for role, name, source in cells[1:]:
            code = self._translate(source)
            if role == "check":
                own = sorted(asked.get(name, set()) - setup.keys())
                checks[lab, name] = _Check(code, names, _with_copies(names | setup, code), own)
            elif role == "answer":
                asked[name] = _run_answer(code, names)
            else:
                _run(code, names)
        for check in checks.values():
            if not _model_passes(check):
                check.lenient = True
                check.lenient = _model_passes(check)
        self._checks |= checks
        return {"uncompiled": _uncompiled()}

    def check(self, lab: str, name: str) -> Message:
        """The verdict on the student's answer to one exercise. It is empty for a pass."""
        try:
            return _judge(self._checks[lab, name], self._ask)
        except Abandoned:
            return {"failure": "stopped"}


def _judge(check: _Check, ask: Ask) -> Message:
    """Run a check on the code that ``ask`` reaches, and return its verdict.

    Changing an argument in place can fail a check that looks for that, but it must never pass one. So a check
    runs first with its arguments protected. If a call changed any, it runs again without that.
    """
    link = Link(ask, share_changes=check.lenient, objects=check.lenient)
    verdict = _run_check(check, link)
    if verdict or check.lenient or not link.changed:
        return verdict
    return _run_check(check, Link(ask, share_changes=True, objects=False))


def _run_check(check: _Check, link: Link) -> Message:
    own = {name: value for asked in check.asked for name, value in link.get(asked).items()}
    masters = _with_copies(check.state, check.code)
    check.names.clear()
    check.names |= {name: value for name, value in masters.items() if name not in check.asked} | own
    try:
        exec(compile(check.code, _CHECK, "exec"), dict(check.names))
    except Exception as error:
        return _verdict(check, error, link, own)
    return {}


def _verdict(check: _Check, error: Exception, link: Link, own: Mapping[str, Any]) -> Message:
    """Why a check failed, in words that quote neither a hidden test nor text from the student's process."""
    places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    line = next((line for file, line in places if file == _CHECK), 0)
    if error is link.raised:
        above = "\n".join(check.code.split("\n")[:line])
        hidden = above.count("BEGIN HIDDEN TESTS") > above.count("END HIDDEN TESTS")
        return {"failure": "raised", "hidden": hidden}
    if isinstance(error, AssertionError):
        return {"failure": "wrong", "reason": str(error) if places[-1][0] in {_LAB, _CHECK} else ""}
    if isinstance(error, NameError) and error.name in check.asked:
        return {"failure": "undefined", "reason": f"it does not set {error.name}."}
    # A library's own message would mean nothing to a student, and could show a hidden case.
    used = [name for name in own if name in re.findall(r"\w+", check.code)]
    kinds = {name: (_kind(own[name]), _kind(check.state.get(name))) for name in used}
    facts = [f"{name} is {got}, and should be {want}." for name, (got, want) in kinds.items() if got != want]
    facts += [f"The last call returned {_kind(result)}." for result in link.results]
    advice = _message_at(check.code, line)
    return {
        "failure": "wrong",
        "reason": " ".join(["it gave a result that the check cannot use.", *facts, advice]),
    }


def _kind(value: Any) -> str:
    if value is None:
        return "None"
    if hasattr(type(value), "free_symbols") and not hasattr(value, "shape"):
        return "an expression with symbols" if value.free_symbols else "a number"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    kinds = {Number: "a number", str: "text", list: "a list", tuple: "a tuple", dict: "a dict", set: "a set"}
    other = "a function" if callable(value) else "an object"
    return next((words for kind, words in kinds.items() if isinstance(value, kind)), other)


def _message_at(code: str, line: int) -> str:
    """The message of the assert at this line, if it has a fixed one."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Assert) and node.lineno <= line <= (node.end_lineno or 0):
            return str(node.msg.value) if isinstance(node.msg, ast.Constant) else ""
    return ""


def _model_passes(check: _Check) -> bool:
    """Whether the model answer passes when its values travel as a student's do."""
    model = _with_copies(check.state, check.code)

    def ask(question: Message) -> Message:
        try:
            return values.answer(question, model)
        except Exception as error:
            return {"error": type(error).__name__}

    return not _judge(check, ask)


def _run(code: str, names: dict[str, Any]) -> None:
    """Run one of the master's cells, and ignore its errors. A check that needs the cell will show them."""
    with suppress(Exception):
        exec(compile(code, _LAB, "exec"), names)


def _run_answer(code: str, names: dict[str, Any]) -> set[str]:
    """Run a model answer, and return the names that it sets or changes in place, other than modules."""
    symbols = symtable.symtable(code, _LAB, "exec").get_symbols()
    before = {symbol.get_name(): _pickled(names.get(symbol.get_name())) for symbol in symbols}
    _run(code, names)
    changed = {name for name, was in before.items() if _pickled(names.get(name)) != was}
    changed |= {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
    return {name for name in changed if not isinstance(names.get(name), ModuleType)}


def _pickled(value: Any) -> bytes | None:
    try:
        return pickle.dumps(value)
    except Exception:  # such as a function
        return None


def _with_copies(names: Mapping[str, Any], code: str) -> dict[str, Any]:
    """The same names, with copies of the data that ``code`` mentions."""
    return {**names, **values.copied({name: names[name] for name in names.keys() & re.findall(r"\w+", code)})}


def _uncompiled() -> list[str]:
    """The source files of the loaded modules that have no byte code on disk."""
    specs = [getattr(module, "__spec__", None) for module in list(sys.modules.values())]
    return [spec.origin for spec in specs if spec and spec.cached and not os.path.exists(spec.cached)]


def main() -> None:
    from . import shell

    channel = Channel()
    checker = Checker(lambda question: channel.exchange({"question": question}), shell.start().transform_cell)
    channel.serve(checker.handle)
