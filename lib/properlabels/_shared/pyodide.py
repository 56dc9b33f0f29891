"""Pyodide, which is Python for a web browser: where it comes from, and how a site serves it itself."""

import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from properlabels.errors import InputError

VERSION = "314.0.8"  # the one that jupyterlite-pyodide-kernel is made for
CDN = f"https://cdn.jsdelivr.net/pyodide/v{VERSION}/full/"

_LOCK = "pyodide-lock.json"  # lists the packages, with their files and dependencies
_RUNTIME = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", _LOCK)


class Distribution:
    """A folder that holds Pyodide's runtime and some of its packages."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        advice = f"--pyodide takes the folder that is unpacked from pyodide-{VERSION}.tar.bz2."
        if absent := [name for name in _RUNTIME if not (folder / name).is_file()]:
            raise InputError(f"{folder} has no {absent[0]}. {advice}")
        if f'"{VERSION}"'.encode() not in (folder / "pyodide.mjs").read_bytes():
            raise InputError(f"{folder} holds another version of Pyodide. {advice}")
        try:
            self._packages: dict[str, Any] = json.loads((folder / _LOCK).read_bytes())["packages"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{folder / _LOCK} is damaged. {advice}") from None

    def package_of(self, module: str) -> str | None:
        """The package that gives a top-level module, as scikit-learn gives ``sklearn``."""
        return next((name for name, entry in self._packages.items() if module in entry["imports"]), None)

    def files(self, modules: Iterable[str]) -> list[Path]:
        """The runtime, and the packages of these top-level modules with all that they depend on."""
        waiting = [self.package_of(module) or module for module in modules]
        found: dict[str, Path] = {}
        while waiting:
            name = re.sub(r"[_.]", "-", waiting.pop()).lower()
            if name in found:
                continue
            entry = self._packages.get(name)
            if entry is None or not (self.folder / entry["file_name"]).is_file():
                raise InputError(
                    f"The Pyodide in {self.folder} lacks the package {name}. Use Pyodide's full distribution."
                )
            found[name] = self.folder / entry["file_name"]
            waiting += entry["depends"]
        return [*(self.folder / name for name in _RUNTIME), *found.values()]

    def copy(self, modules: Iterable[str], target: Path) -> None:
        """Put into ``target`` what a browser needs to import these modules."""
        target.mkdir(parents=True, exist_ok=True)
        for path in self.files(modules):
            shutil.copyfile(path, target / path.name)
