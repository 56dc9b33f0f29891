"""An underscore makes a name private to the package that holds it, with that package's subpackages.

The library, the chapters, the examples and the benchmarks keep to that. Tests may look inside.
"""

import ast
from pathlib import Path


def private(word):
    return word.startswith("_") and not word.endswith("__")


def used_names(source, package):
    """The dotted names that a file imports, or reaches through a name that it imports."""
    tree, bound = ast.parse(source), {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                bound[alias.asname or top] = alias.name if alias.asname else top
                yield alias.name
        elif isinstance(node, ast.ImportFrom):
            base = [*package[: len(package) - node.level + 1]] if node.level else []
            for alias in node.names:
                bound[alias.asname or alias.name] = ".".join(filter(None, [*base, node.module, alias.name]))
                yield bound[alias.asname or alias.name]
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and private(node.attr):
            first, _, rest = ast.unparse(node).partition(".")
            if first in bound:
                yield f"{bound[first]}.{rest}"


def crossings(source, package, library):
    for name in used_names(source, package):
        parts = name.split(".")
        for place, word in enumerate(parts):
            if parts[0] == "properlabels" and private(word):
                home = parts[:place]
                while not library.joinpath(*home).is_dir():  # a name in a module belongs to its package
                    home.pop()
                if list(package[: len(home)]) != home:
                    yield name


def test_no_private_name_is_used_outside_its_package(checkout):
    library, found = checkout / "lib", set()
    for folder in ("lib", "notebooks", "book", "examples", "benchmarks", ".ci"):
        for path in (checkout / folder).rglob("*.py"):
            package = path.parent.relative_to(library).parts if folder == "lib" else ()
            names = crossings(path.read_text("utf-8"), package, library)
            found |= {f"{path.relative_to(checkout).as_posix()}: {name}" for name in names}
    assert sorted(found) == []


def test_the_check_tells_a_crossing_from_use_at_home(checkout):
    def seen(source, *package):
        return bool(list(crossings(source, ("properlabels", *package), Path(checkout, "lib"))))

    assert seen("from properlabels.losses._cmll import cmll", "report")
    assert seen("from properlabels.evidence.runs import _key", "report")
    assert seen("from properlabels.evidence import runs\nruns._key", "report")
    assert seen("from ..losses import _cmll", "report")
    assert not seen("from properlabels.losses._cmll import cmll", "losses")
    assert not seen("from properlabels._shared import names", "report", "soft")
