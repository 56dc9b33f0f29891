"""Pick statements out of a student's code: its imports, and what it adds to one of the lab's own cells."""

import ast
from collections.abc import Iterator

_IMPORTS = (ast.Import, ast.ImportFrom)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_OWN_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def imports(code: str) -> list[str]:
    """Every import in the code, however deeply it is nested. Code that is not valid Python has none."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return []
    return [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, _IMPORTS)]


def added(body: list[ast.stmt], locked: str) -> list[ast.stmt]:
    """The new imports in an edited cell, and the statements that set only names which the lab's does not."""
    original = ast.parse(locked)
    known, taken = {ast.dump(statement) for statement in original.body}, set(_names_set(original))

    def is_added(statement: ast.stmt) -> bool:
        if isinstance(statement, _IMPORTS):
            return ast.dump(statement) not in known
        names = set(_names_set(statement))
        return bool(names) and not names & taken

    return list(filter(is_added, body))


def _names_set(node: ast.AST) -> Iterator[str]:
    """The names that a statement assigns or defines in the notebook's own namespace."""
    if isinstance(node, _DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, _OWN_SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _names_set(child)
