"""The environment variables of marking's processes. They are built from nothing, confined or not."""

import os
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path


def variables(home: str, python_path: Iterable[Path]) -> dict[str, str]:
    """The whole environment of a process that works in the folder ``home``."""
    environment = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    environment |= dict.fromkeys(("HOME", "TMPDIR"), home)
    environment |= {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "PYTHONUTF8": "1", "MPLBACKEND": "agg"}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, python_path))
    environment["PIP_NO_INDEX"] = "1"  # a cell's pip must not wait for the network
    environment["JOBLIB_MULTIPROCESSING"] = "0"  # n_jobs is ignored, as joblib's workers need a /proc
    if sys.platform == "win32":  # Python does not start without the system's folder
        system = os.environ["SYSTEMROOT"]
        folders = [sys.prefix, Path(sys.prefix, "Library", "bin"), Path(system, "System32")]
        environment |= {"SYSTEMROOT": system, "USERPROFILE": home, "PATH": ";".join(map(str, folders))}
    elif "LD_LIBRARY_PATH" in os.environ and sysconfig.get_config_var("Py_ENABLE_SHARED"):
        # A cluster's Python may need it to find its own shared library.
        environment["LD_LIBRARY_PATH"] = str(Path(sys.base_prefix, "lib").resolve())
    return environment


def libraries() -> list[Path]:
    """The standard library and the folders that pip installed into, in the order that Python searches them.

    Other folders on ``sys.path``, such as the current one or a checkout, may hold anything.
    """
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    folders = dict.fromkeys(Path(entry).resolve() for entry in sys.path if entry)
    return [path for path in folders if path.is_relative_to(standard) or any(path.glob("*.dist-info"))]
