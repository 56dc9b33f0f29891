"""Start Python inside bubblewrap, where it sees its libraries and a scratch folder, and nothing else.

It asks for little, so that old versions and containers can give it. It mounts no /proc, which a container
would refuse, and the filter in ``_system_calls`` does the work of ``--disable-userns``.
"""

import os
import platform
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from properlabels import locations
from properlabels.errors import InputError
from properlabels.labs.marking import _environment, _refusals, _system_calls

DISK = 256  # MB in the scratch folder
PROCESSES = 64  # threads included

_PROGRAMS = Path(__file__).with_name("programs")
_SCRATCH, _SHARED = "/tmp", "/dev/shm"
_NOBODY = "65534"
# Programs, shared libraries, and the files by which Debian's builds find theirs.
_SYSTEM = ["/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib"]
_SYSTEM += ["/etc/ld.so.cache", "/etc/alternatives", "/etc/matplotlibrc", "/usr/share/matplotlib"]
_SYSTEM += ["/proc/cpuinfo", "/proc/meminfo", "/proc/stat"]  # numerical libraries read these as they load


class Sandbox:
    """Starts confined processes, each with ``memory`` MB. Making one proves that it works on this computer.

    ``private`` holds the instructor's files and folders. They are refused if the sandbox would show them.
    """

    def __init__(self, memory: int, private: Iterable[Path]) -> None:
        self.memory = memory
        if sys.platform != "linux" or not _system_calls.is_known(platform.machine()):
            raise _refusals.error(f"this is {platform.system()} on {platform.machine()}", _refusals.NOT_LINUX)
        if not (bwrap := shutil.which("bwrap")):
            raise _refusals.error("the program bwrap was not found", _refusals.NOT_INSTALLED)
        self._bwrap = Path(bwrap).resolve()
        self._python, self._libraries = Path(sys.executable).resolve(), _environment.libraries()
        own = [Path(sys.base_prefix, name).resolve() for name in ("lib", "lib64")]
        wanted = [*map(Path, _SYSTEM), self._python, *own, *self._libraries]
        self._shown = [path for path in dict.fromkeys(wanted) if path.exists()]
        self._hidden = _copies_of_the_masters(self._shown)
        for path in private:
            if self._shows(path.resolve()):
                raise InputError(f"{path} is among Python's libraries, which notebooks can read. Move it.")
        self._sets_sizes = _has_size_option(self._bwrap)
        self._is_root = os.geteuid() == 0
        self._is_nested = self._is_root and not all(
            map(_anyone_reaches, [*self._shown, self._bwrap, _PROGRAMS])
        )
        self._require_working()

    def start(self, code: str, **streams: Any) -> subprocess.Popen[bytes]:
        """Run Python code that can import ``programs``."""
        environment = _environment.variables(_SCRATCH, [*self._libraries, Path("/grader")])
        # With no /proc, this is how a relocatable Python, such as conda's, finds its own shared libraries.
        environment["LD_ORIGIN_PATH"] = str(self._python.parent)
        reader, writer = os.pipe()
        os.write(writer, _system_calls.filter_for(platform.machine()))
        os.close(writer)
        command = self._as_nobody() if self._is_root else []
        command += [] if self._sets_sizes else _with_scratch_mounted()
        command += [*self._confined(reader), code]
        try:
            return subprocess.Popen(
                command, cwd="/", env=environment, pass_fds=[reader], start_new_session=True, **streams
            )
        finally:
            os.close(reader)

    def _confined(self, filter_file: int) -> list[str]:
        """The command, up to Python's code. The sandbox ends with the thread that started it."""
        command: list[Any] = [self._bwrap, "--unshare-all", "--unshare-user", "--cap-drop", "ALL"]
        command += ["--die-with-parent", "--new-session", "--seccomp", filter_file, "--dev", "/dev"]
        if self._sets_sizes:
            command += ["--size", DISK * 2**20, "--tmpfs", _SCRATCH, "--size", 16 * 2**20, "--tmpfs", _SHARED]
        else:
            command += ["--bind", _SHARED, _SCRATCH, "--bind", _SHARED, _SHARED]
            command += ["--uid", _NOBODY, "--gid", _NOBODY]
        command += [*_read_only(self._shown), "--ro-bind", _PROGRAMS, "/grader/programs"]
        for folder in self._hidden:
            command += ["--tmpfs", folder, "--remount-ro", folder]
        command += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", _SCRATCH]
        command += ["prlimit", f"--data={self.memory * 2**20}", f"--nproc={PROCESSES}"]
        command += ["--nofile=256", "--core=0"]
        return [str(word) for word in (*command, self._python, "-S", "-P", "-c")]

    def _as_nobody(self) -> list[str]:
        """The start of the command for root, who is exempt from the limit on processes and owns the devices.

        It changes to the user nobody. If that user cannot reach Python, an outer sandbox brings it in reach.
        """
        change_user = ["setpriv", "--reuid", _NOBODY, "--regid", _NOBODY, "--clear-groups"]
        if not self._is_nested:
            return change_user
        command = [str(self._bwrap), "--unshare-pid", "--die-with-parent", "--dir", "/tmp", "--dev", "/dev"]
        command += [*_read_only([*self._shown, self._bwrap, _PROGRAMS]), "--proc", "/proc"]
        command += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        return [*command, *change_user]

    def _shows(self, path: Path) -> bool:
        def within(folders: Sequence[Path]) -> bool:
            return any(path.is_relative_to(folder.resolve()) for folder in folders)

        return within(self._shown) and not within(self._hidden)

    def _require_working(self) -> None:
        """Start a trial process, and explain its failure."""
        code = "import programs, threading, IPython; threading.Thread().start()"
        with self.start(code, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as trial:
            output = trial.communicate()[1].decode(errors="replace").strip()
        if trial.returncode:
            # A traceback ends with its cause, and the system's programs begin with theirs.
            complaint = (output.splitlines() or [""])[-1 if "Traceback" in output else 0]
            remedy = _refusals.remedy(complaint, self._bwrap, is_nested=self._is_nested)
            raise _refusals.error(f"a trial failed with {complaint!r}", remedy)


def _has_size_option(bwrap: Path) -> bool:
    """Whether bubblewrap can limit a folder's size. It can from version 0.7, unless it is setuid."""
    usage = subprocess.run([bwrap, "--help"], capture_output=True, check=False).stdout
    return b"--size" in usage and not bwrap.stat().st_mode & stat.S_ISUID


def _with_scratch_mounted() -> list[str]:
    """The start of a command that has a folder of limited size at /dev/shm, which no other process sees."""
    script = f'mount -t tmpfs -o size={DISK}m tmpfs {_SHARED} && exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]


def _anyone_reaches(path: Path) -> bool:
    """Whether every user may pass through the folders above this path."""
    return all(folder.stat().st_mode & stat.S_IXOTH for folder in (*path.parents, *path.resolve().parents))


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
    """The options that show these paths, under parent folders that any user can enter."""
    options = (["--dir", path.parent, "--ro-bind", path, path] for path in paths)
    return [str(word) for option in options for word in option]
