"""Assemble a small Pyodide distribution from npm and PyPI, for the browser tests and the benchmark.

    python .ci/local_pyodide.py FOLDER

npm has Pyodide's runtime and its lock file, but none of its packages. PyPI has those that are pure Python, at
the lock file's versions, and a later NumPy. It has no SciPy, matplotlib or scikit-learn for the browser. The
new lock file lists what is in the folder, and Pyodide's own is kept as ``full-lock.json``.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from jupyterlite_pyodide_kernel.constants import PYODIDE_VERSION

WANTED = ("numpy", "sympy", "ipython", "jedi", "micropip")  # the last three are for JupyterLite's kernel
NUMPY = "2.6.0"


def normalised(name: str) -> str:
    return re.sub(r"[_.]", "-", name).lower()


def fetch_runtime(scratch: Path) -> Path:
    command = ["npm", "pack", "--silent", f"pyodide@{PYODIDE_VERSION}"]
    name = subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    with tarfile.open(scratch / name) as archive:
        archive.extractall(scratch, filter="data")
    return scratch / "package"


def fetch_packages(folder: Path) -> None:
    shutil.copyfile(folder / "pyodide-lock.json", folder / "full-lock.json")
    lock = json.loads((folder / "full-lock.json").read_text("utf-8"))
    packages, waiting = {}, list(WANTED)
    while waiting:
        name = normalised(waiting.pop())
        packages[name] = lock["packages"][name]
        waiting += packages[name]["depends"]
    packages["numpy"]["version"] = NUMPY

    info = lock["info"]
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    command += [
        "--python-version",
        info["python"],
        "--platform",
        f"pyemscripten_{info['abi_version']}_wasm32",
    ]
    command += ["--dest", str(folder), *(f"{name}=={entry['version']}" for name, entry in packages.items())]
    subprocess.run(command, check=True)
    for wheel in folder.glob("*.whl"):
        entry = packages[normalised(wheel.name.partition("-")[0])]
        entry |= {"file_name": wheel.name, "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest()}
    (folder / "pyodide-lock.json").write_text(json.dumps(lock | {"packages": packages}), encoding="utf-8")


def main(target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = fetch_runtime(Path(scratch))
        fetch_packages(folder)
        shutil.copytree(folder, target, dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
