"""A JupyterLite site with the students' copies. It runs in a browser, and needs only a static host."""

import importlib.util
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from properlabels._shared import pyodide
from properlabels.errors import InputError, ProperLabelsError
from properlabels.labs import handouts, masters
from properlabels.labs.masters import Lab

IN_BOOK = "lite"  # the site's folder within the book

_KERNEL = {"display_name": "Python (Pyodide)", "language": "python", "name": "python"}
_KERNEL_PLUGIN = "@jupyterlite/pyodide-kernel-extension:kernel"
_KERNEL_IMPORTS = ("IPython", "jedi", "micropip")
_AUTOSAVE_SECONDS = 1  # JupyterLab's two minutes would lose work at a reload
_IMPORT = re.compile(r"^ *(?:from +(\w+)[\w.]* +import|import +(\w+))", re.MULTILINE)


def can_build() -> bool:
    """Whether the extra 'labs' is installed."""
    return masters.has_nbgrader() and importlib.util.find_spec("jupyterlite_pyodide_kernel") is not None


def address(lab: Lab) -> str:
    """Where a lab opens, from the top of the site."""
    return f"lab/index.html?path={lab.name}.ipynb"


def modules(labs: Sequence[Lab]) -> list[str]:
    """The top-level modules that the kernel and these labs import, other than the standard library's."""
    code = "\n".join(cell.source for lab in labs for cell in lab.cells if cell.is_code)
    imported = {"".join(found) for found in _IMPORT.findall(code)}
    return sorted(imported.difference(sys.stdlib_module_names).union(_KERNEL_IMPORTS))


def write(folder: Path, labs: Sequence[Lab], seed: int, own: pyodide.Distribution | None = None) -> None:
    """Write the site into a new folder. It serves Pyodide itself if it is given its ``own``."""
    if not can_build():
        raise ProperLabelsError("The site needs JupyterLite. Run pip install '.[labs]' in a checkout.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Move it, or choose another --output.")
    with tempfile.TemporaryDirectory(prefix="properlabels-") as temporary:
        built = _build(Path(temporary), labs, seed)
        if own:
            serve_pyodide(built, labs, own)
        shutil.copytree(built, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)


def serve_pyodide(folder: Path, labs: Sequence[Lab], distribution: pyodide.Distribution) -> None:
    """Make a built site serve Pyodide itself, and ask nothing of any other host."""
    distribution.copy(modules(labs), folder / "pyodide")
    _set_kernel(folder, {"pyodideUrl": "./pyodide/pyodide.mjs", "disablePyPIFallback": True})


def _build(stage: Path, labs: Sequence[Lab], seed: int) -> Path:
    """JupyterLite takes the notebooks, the wheels and the settings from the folder that it runs in."""
    for lab in labs:
        notebook = handouts.student(lab, seed)
        notebook.metadata.kernelspec = _KERNEL
        handouts.write_new(stage / "files", {f"{lab.name}.ipynb": handouts.as_bytes(notebook)})
    _pack("comm", stage / "pypi")
    overrides = {"@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": _AUTOSAVE_SECONDS}}
    (stage / "overrides.json").write_text(json.dumps(overrides), encoding="utf-8")
    settings = {
        "apps": ["lab"],
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        # Other extensions of this environment, such as nbgrader's, need a server.
        "ignore_sys_prefix": True,
        "federated_extensions": [str(_kernel_extension())],
    }
    (stage / "jupyter_lite_config.json").write_text(json.dumps({"LiteBuildConfig": settings}), "utf-8")

    command = [sys.executable, "-m", "jupyterlite_core", "build", "--output-dir", "site"]
    ended = subprocess.run(command, cwd=stage, capture_output=True, text=True)
    if ended.returncode:
        raise ProperLabelsError(f"JupyterLite could not build the site:\n{ended.stderr[-2000:]}")
    _set_kernel(stage / "site", {"pyodideUrl": f"{pyodide.CDN}pyodide.mjs"})
    return stage / "site"


def _kernel_extension() -> Path:
    files = metadata.files("jupyterlite-pyodide-kernel") or []
    manifest = next(file for file in files if file.match("pyodide-kernel-extension/package.json"))
    return Path(manifest.locate()).resolve().parent


def _pack(package: str, folder: Path) -> None:
    """Make a wheel again of an installed package of pure Python, which the kernel would fetch from PyPI."""
    folder.mkdir()
    with zipfile.ZipFile(folder / f"{package}-{metadata.version(package)}-py3-none-any.whl", "w") as wheel:
        for file in metadata.files(package) or []:
            if file.suffix != ".pyc":
                wheel.writestr(str(file), file.read_binary())


def _set_kernel(folder: Path, settings: dict[str, Any]) -> None:
    path = folder / "jupyter-lite.json"
    config = json.loads(path.read_text("utf-8"))
    plugins = config["jupyter-config-data"].setdefault("litePluginSettings", {})
    plugins.setdefault(_KERNEL_PLUGIN, {}).update(settings)
    path.write_text(json.dumps(config, indent=2), encoding="utf-8")
