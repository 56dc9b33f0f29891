"""The names that a cell takes from earlier cells, and those that it gives to later ones."""

import ast
import dis
import functools
import warnings
from dataclasses import dataclass
from types import CodeType


@dataclass(frozen=True)
class Names:
    reads: frozenset[str]
    """The names that the cell uses before it has set them."""
    sets: frozenset[str]
    imports: dict[str, str]
    """For each name that only an import sets, a statement that imports it alone."""


@functools.lru_cache(maxsize=256)
def of(source: str) -> Names:
    """Read the names from the cell's bytecode, which has them in the order of execution."""
    with warnings.catch_warnings(action="ignore"):  # the reader sees them when the cell runs
        tree = ast.parse(source)
        code = compile(tree, "cell", "exec")
    reads: set[str] = set()
    sets: list[str] = []
    for step in dis.get_instructions(code):
        if step.opname == "STORE_NAME":
            sets.append(step.argval)
        else:
            reads |= _read_by(step).difference(sets)
    imports = {name: statement for name, statement in _imports(tree).items() if sets.count(name) == 1}
    return Names(frozenset(reads), frozenset(sets), imports)


def _read_by(step: dis.Instruction) -> set[str]:
    if isinstance(step.argval, CodeType):  # the body of a function, a class or a comprehension
        return {name for inner in dis.get_instructions(step.argval) for name in _read_by(inner)}
    return {step.argval} if step.opname in {"LOAD_NAME", "LOAD_GLOBAL"} else set()


def _imports(tree: ast.Module) -> dict[str, str]:
    found = {}
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                found[alias.asname or alias.name.partition(".")[0]] = f"{start}import {ast.unparse(alias)}"
    return found
