"""Run one cell, and collect what a notebook would show under it."""

import ast
import io
import linecache
import traceback
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, NamedTuple

_LONGEST = 20_000  # characters of text under one cell


class Output(NamedTuple):
    """``kind`` is "text", "latex" or "error"."""

    kind: str
    text: str


class _Printed(io.StringIO):
    """Keeps only the start of what is printed, so that an endless loop cannot fill the memory."""

    def write(self, text: str) -> int:
        super().write(text[: max(_LONGEST + 1 - self.tell(), 0)])
        return len(text)


def execute(source: str, name: str, namespace: dict[str, Any]) -> list[Output]:
    """What the cell prints, and then the value of its last line or else its error.

    ``name`` stands for the cell in tracebacks.
    """
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    printed = _Printed()
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            last = _shown(_evaluate(source, name, namespace))
    except BaseException as error:  # sys.exit() too
        last = [Output("error", _describe(error, name))]
    return ([Output("text", _shortened(printed.getvalue()))] if printed.getvalue() else []) + last


def _evaluate(source: str, name: str, namespace: dict[str, Any]) -> object:
    tree = ast.parse(source, name)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, name, "exec"), namespace)
    if isinstance(last, ast.Expr):
        return eval(compile(ast.Expression(last.value), name, "eval"), namespace)
    return None


def _shown(value: Any) -> list[Output]:
    if value is None:
        return []
    latex = value._repr_latex_() if hasattr(type(value), "_repr_latex_") else None
    if latex and len(latex) <= _LONGEST:
        return [Output("latex", latex.strip("$"))]
    return [Output("text", _shortened(repr(value)))]


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}\n... and more, which is not shown."


def _describe(error: BaseException, name: str) -> str:
    """The line of the cell that failed, and why. The library's own frames would only be in the way."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == name]
    message = str(error)
    if isinstance(error, SyntaxError) and error.filename == name:
        lines, message = [error.lineno], error.msg
    elif isinstance(error, ModuleNotFoundError):
        message = (
            f"This page has no module {error.name!r}. It has NumPy, SymPy and the book's mathematics. "
            "For anything else, run the notebook."
        )
    elif isinstance(error, AssertionError) and not message:
        message = "what this line asserts is false."
    place = [f"Line {line}: {linecache.getline(name, line).strip()}" for line in lines[-1:] if line]
    return _shortened("\n".join([*place, f"{type(error).__name__}: {message}".removesuffix(": ")]))
