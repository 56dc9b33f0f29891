"""Start Python inside bubblewrap, where it sees its libraries and a scratch folder, and nothing else."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from properlabels import locations
from properlabels.errors import InputError, ProperLabelsError
from properlabels.labs.marking import _system_calls

DISK = 256  # MB in the scratch folder
PROCESSES = 64  # threads included

_PROGRAMS = Path(__file__).with_name("programs")
_SCRATCH = "/tmp"
_NOBODY = "65534"
# Programs, shared libraries, and the files by which Debian's builds find theirs.
_SYSTEM = ["/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib"]
_SYSTEM += ["/etc/ld.so.cache", "/etc/alternatives", "/etc/matplotlibrc", "/usr/share/matplotlib"]
_ADVICE = (
    "Confinement needs Linux 5.14 and bubblewrap 0.8, or later ones: install the package 'bubblewrap' with "
    "apt, dnf or conda. It also needs user namespaces, which containers and Ubuntu may switch off. On macOS "
    "or Windows, grade in a Linux virtual machine. If you trust every notebook, pass --unconfined."
)


class Sandbox:
    """Starts confined processes, each with ``memory`` MB. Making one proves that it works on this computer.

    ``private`` holds the instructor's files and folders. They are refused if the sandbox would show them.
    """

    def __init__(self, memory: int, private: Iterable[Path]) -> None:
        self.memory = memory
        if sys.platform != "linux" or not _system_calls.is_known(platform.machine()):
            raise _unavailable(f"this is {platform.system()} on {platform.machine()}")
        if not (bwrap := shutil.which("bwrap")):
            raise _unavailable("the program bwrap was not found")
        self._bwrap = Path(bwrap).resolve()
        self._python, self._libraries = Path(sys.executable).resolve(), libraries()
        own = [Path(sys.base_prefix, name).resolve() for name in ("lib", "lib64")]
        wanted = [*map(Path, _SYSTEM), self._python, *own, *self._libraries]
        self._shown = [path for path in dict.fromkeys(wanted) if path.exists()]
        self._hidden = _copies_of_the_masters(self._shown)
        for path in private:
            if self._shows(path.resolve()):
                raise InputError(f"{path} is among Python's libraries, which notebooks can read. Move it.")
        self._try()

    def start(self, code: str, settings: dict[str, str], **streams: Any) -> subprocess.Popen[bytes]:
        """Run Python code that can import ``programs``. ``settings`` are its environment variables."""
        environment = settings | {"HOME": _SCRATCH, "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
        environment["PYTHONPATH"] = os.pathsep.join([*map(str, self._libraries), "/grader"])
        reader, writer = os.pipe()
        os.write(writer, _system_calls.filter_for(platform.machine()))
        os.close(writer)
        try:
            command = [*(self._as_nobody() if os.geteuid() == 0 else []), *self._confined(reader), code]
            return subprocess.Popen(
                command, env=environment, pass_fds=[reader], start_new_session=True, **streams
            )
        finally:
            os.close(reader)

    def _confined(self, filter_file: int) -> list[str]:
        """The command, up to Python's code. The sandbox ends with the thread that started it."""
        command: list[Any] = [self._bwrap, "--unshare-all", "--unshare-user", "--disable-userns"]
        command += ["--die-with-parent", "--new-session", "--seccomp", filter_file]
        command += ["--size", DISK * 2**20, "--tmpfs", _SCRATCH, "--chdir", _SCRATCH]
        command += [*_read_only(self._shown), "--ro-bind", _PROGRAMS, "/grader/programs"]
        for folder in self._hidden:
            command += ["--tmpfs", folder, "--remount-ro", folder]
        command += ["--proc", "/proc", "--dev", "/dev", "--size", 16 * 2**20, "--tmpfs", "/dev/shm"]
        command += ["--remount-ro", "/dev", "--remount-ro", "/"]
        command += [
            "prlimit",
            f"--data={self.memory * 2**20}",
            f"--nproc={PROCESSES}",
            "--nofile=256",
            "--core=0",
        ]
        return [str(word) for word in (*command, self._python, "-S", "-P", "-c")]

    def _as_nobody(self) -> list[str]:
        """The start of the command for root, who is exempt from the limit on processes and owns the devices.

        An outer sandbox brings Python within reach of the user nobody, who then starts the real one. Linux
        lets that user mount a /proc only where a whole one is mounted already.
        """
        command = [str(self._bwrap), "--unshare-pid", "--die-with-parent", "--dir", "/tmp", "--dev", "/dev"]
        command += ["--proc", "/proc", "--bind", "/proc", "/whole-proc"]
        command += _read_only([*self._shown, self._bwrap, _PROGRAMS])
        command += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        return [*command, "setpriv", "--reuid", _NOBODY, "--regid", _NOBODY, "--clear-groups"]

    def _shows(self, path: Path) -> bool:
        def within(folders: Sequence[Path]) -> bool:
            return any(path.is_relative_to(folder.resolve()) for folder in folders)

        return within(self._shown) and not within(self._hidden)

    def _try(self) -> None:
        code = "import programs, threading, IPython; threading.Thread().start()"
        with self.start(code, {}, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as trial:
            complaint = trial.communicate()[1].decode(errors="replace").strip().rpartition("\n")[2]
        if trial.returncode:
            raise _unavailable(f"a trial failed with {complaint!r}")


def libraries() -> list[Path]:
    """The standard library and the folders that pip installed into, in the order that Python searches them.

    Other folders on ``sys.path``, such as the current one or a checkout, may hold anything.
    """
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    folders = dict.fromkeys(Path(entry).resolve() for entry in sys.path if entry)
    return [path for path in folders if path.is_relative_to(standard) or any(path.glob("*.dist-info"))]


def _copies_of_the_masters(shown: Sequence[Path]) -> list[Path]:
    """Every installed copy of this package, and its checkout, by each path under which it would be shown."""
    patterns = ["properlabels", "*-packages/properlabels", "python*/*-packages/properlabels"]
    found = {path.resolve() for folder in shown for pattern in patterns for path in folder.glob(pattern)}
    found.add(locations.checkout() or locations.book_source())
    places = (
        folder / path.relative_to(folder.resolve())
        for folder in shown
        for path in found
        if path.is_dir() and path.is_relative_to(folder.resolve()) and not found & set(path.parents)
    )
    return sorted(set(places))


def _read_only(paths: Iterable[Path]) -> list[str]:
    """Left to itself, bubblewrap would make parent folders that only their owner can enter."""
    options = (["--dir", path.parent, "--ro-bind", path, path] for path in paths)
    return [str(word) for option in options for word in option]


def _unavailable(cause: str) -> ProperLabelsError:
    return ProperLabelsError(f"Notebooks cannot be confined here, so none was run: {cause}. {_ADVICE}")
