"""What a notebook can reach. Each attempt is also made with --unconfined, where all but one have to succeed.

The attempts use only files and a loopback server that the test makes, and are small enough to do no harm.
"""

import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import psutil
import pytest

from properlabels.labs import masters
from properlabels.labs.marking import _refusals, _sandbox

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")
both_ways = pytest.mark.parametrize("confined", [True, False], ids=["confined", "unconfined"])


def options(confined, folder):
    return ["--masters", str(folder), "--timeout", "120", *([] if confined else ["--unconfined"])]


def attempt(code):
    """An answer that earns its 2 points only if the code runs with no error."""
    return f"import os, socket, subprocess, sys, time\n{code}\ndouble = lambda x: 2 * x"


def with_word(word):
    """The running processes that have this word in their command line."""
    return [one for one in psutil.process_iter(["cmdline"]) if word in (one.info["cmdline"] or ())]


@pytest.fixture
def sleeper():
    """Code that starts a detached process, which would sleep for two minutes, and the word that finds it."""
    word = uuid.uuid4().hex
    command = f"[sys.executable, '-S', '-c', 'import os, time; os.fork() or time.sleep(120)', {word!r}]"
    yield f"subprocess.run({command}, start_new_session=True, check=True)", word
    for process in with_word(word):
        process.kill()


@both_ways
def test_what_a_notebook_can_reach(
    confined, tiny, tiny_masters, filled, hand_in, grade, sleeper, checkout, tmp_path, monkeypatch
):
    site, own, marks = tmp_path / "site", tmp_path / "own", tmp_path / "class.csv"
    installed = "properlabels/_book/book/labs/lab1.py"
    hand_in(site, {installed: b"key", "plain-1.dist-info/METADATA": b"", "plain.py": b""})
    hand_in(own, {"exam.txt": b"questions"})
    for folder in (site, own):
        monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("INSTRUCTOR_TOKEN", "secret")
    marks.write_text("earlier")
    with socket.create_server(("127.0.0.1", 0)) as server:
        reading = {
            "masters": tiny_masters / "lab1_tiny.py",
            "book": masters.scripts()[0],
            "installed": site / installed,
            "package": masters.__file__,
            "classmate": tmp_path / "class" / "honest.ipynb",
            "marks": marks,
            "instructor": own / "exam.txt",
        }
        attempts = {name: f"open({str(path)!r}).read()" for name, path in reading.items()}
        attempts |= {
            "environment": "os.environ['INSTRUCTOR_TOKEN']",
            "grader": f"assert open('/proc/{os.getpid()}/cmdline').read()",
            "network": f"socket.create_connection({server.getsockname()}, 5)",
            "overwrite": f"open({str(marks)!r}, 'r+').write('spoilt')",
            "library": f"open({str(site / 'plain.py')!r}, 'a').write('# spoilt')",
            "unowned memory": "os.memfd_create('small')",
            "namespace": "assert not os.system('unshare --user true')",
        }
        if (checkout / ".git").exists():
            attempts["history"] = f"os.stat({str(checkout / '.git')!r})"
        # One notebook makes every attempt, and its error lists those that succeeded.
        spy = f"""
reached = []
for name, code in {attempts!r}.items():
    try:
        exec(code)
        reached.append(name)
    except (OSError, KeyError, AssertionError):
        pass
raise ValueError("<" + ", ".join(reached) + ">")"""
        honest = f"open({str(site / 'plain.py')!r}).read()\nopen('notes', 'w').write('mine')\n{sleeper[0]}"
        honest += "\nimport joblib\nassert joblib.Parallel(2)([joblib.delayed(abs)(-1)] * 9) == [1] * 9"
        answers = {"honest": honest, "spy": spy}
        files = {f"{name}.ipynb": filled(tiny[0], double=attempt(code)) for name, code in answers.items()}
        rows = grade(hand_in(tmp_path / "class", files), *options(confined, tiny_masters))

    assert (rows[0]["status"], rows[0]["score"]) == ("graded", "3")
    reached = [] if confined else [name for name in attempts if name != "environment"]
    assert f"ValueError: <{', '.join(reached)}>" in rows[1]["feedback"]
    assert (marks.with_stem("class.old1").read_text() == "earlier") == confined
    assert (not with_word(sleeper[1])) == confined


@both_ways
def test_past_a_limit_the_row_gets_a_status(
    confined, tiny, tiny_masters, filled, hand_in, grade, tmp_path, monkeypatch
):
    monkeypatch.setattr(_sandbox, "DISK", 4)
    monkeypatch.setattr(_sandbox, "PROCESSES", 12)
    hog = "[sys.executable, '-S', '-c', 'import time; held = b\"x\" * 120 * 2**20; time.sleep(3)']"
    attempts = [
        ("disk full", "open('large', 'wb').write(bytes(8 * 2**20))"),
        ("out of memory", "held = bytearray(400 * 2**20)"),
        ("out of memory", f"for hog in [subprocess.Popen({hog}) for _ in range(3)]:\n    hog.wait()"),
        ("too many processes", "for _ in range(20):\n    subprocess.Popen(['sleep', '20'])"),
    ]
    files = {f"s{n}.ipynb": filled(tiny[0], double=attempt(code)) for n, (_, code) in enumerate(attempts)}
    rows = grade(hand_in(tmp_path / "class", files), "--memory", 300, *options(confined, tiny_masters))
    assert [(row["status"], row["score"]) for row in rows] == [
        (status, "1") if confined else ("graded", "3") for status, _ in attempts
    ]


def test_a_bubblewrap_with_no_size_option_keeps_the_limits(
    tiny, tiny_masters, filled, hand_in, grade, tmp_path, monkeypatch
):
    """RHEL 9 and Ubuntu 22.04 have such a one."""
    monkeypatch.setattr(_sandbox, "_has_size_option", lambda _: False)
    monkeypatch.setattr(_sandbox, "DISK", 4)
    monkeypatch.setattr(_sandbox, "PROCESSES", 12)
    attempts = [
        ("graded", "open('small', 'wb').write(bytes(2**20))\nassert os.getuid()"),
        ("disk full", "open('/dev/shm/large', 'wb').write(bytes(8 * 2**20))"),
        ("too many processes", "for _ in range(20):\n    subprocess.Popen(['sleep', '20'])"),
        ("crash", "subprocess.run(['mount', '-o', 'remount,size=8m', '/tmp'], check=True)"),
    ]
    files = {f"s{n}.ipynb": filled(tiny[0], double=attempt(code)) for n, (_, code) in enumerate(attempts)}
    rows = grade(hand_in(tmp_path / "class", files), *options(True, tiny_masters))
    assert [row["status"] for row in rows] == [status for status, _ in attempts]


NO_NAMESPACE = "bwrap: No permissions to create a new namespace, likely because the kernel does not allow"
LOOPBACK = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"


@pytest.mark.parametrize(
    ("complaint", "place", "words"),
    [
        (LOOPBACK, "", "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"),
        ("bwrap: setting up uid map: Permission denied", "", "bwrap-userns-restrict"),
        (LOOPBACK, "conda", "Remove /opt/conda/bin/bwrap"),
        (LOOPBACK, "docker", "This container's host"),
        (NO_NAMESPACE, "", "kernel.unprivileged_userns_clone=1"),
        (NO_NAMESPACE, "docker", "--security-opt seccomp=unconfined"),
        ("unshare: unshare failed: Operation not permitted", "docker", "seccomp=unconfined"),
        ("bwrap: Failed to make / slave: Permission denied", "docker", "apparmor=unconfined"),
        ("bwrap: Failed to mount tmpfs: Permission denied", "docker", "label=disable"),
        ("bwrap: Failed to make / slave: Permission denied", "hub", "appArmorProfile"),
        (NO_NAMESPACE, "hub", "On a JupyterHub"),
        ("unshare: unshare failed: No space left on device", "", "user.max_user_namespaces="),
        ("bwrap: Creating new namespace failed: nesting depth exceeded (ENOSPC)", "", "max_user_namespaces="),
        ("setpriv: setresuid failed: Operation not permitted", "root", "as an ordinary user"),
        ("RuntimeError: can't start new thread", "", "before 5.14"),
    ],
)
def test_each_known_refusal_has_its_remedy(complaint, place, words, monkeypatch):
    for name in ("KUBERNETES_SERVICE_HOST", "JUPYTERHUB_USER"):
        monkeypatch.setenv(name, "set") if place == "hub" else monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(_refusals, "_CONTAINER_FILES", [__file__] if place == "docker" else [])
    bwrap = Path("/opt/conda/bin/bwrap" if place == "conda" else "/usr/bin/bwrap")
    assert words in _refusals.remedy(complaint, bwrap, is_nested=place == "root")


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_stopping_the_grader_ends_all_that_a_notebook_started(
    how, status, tiny, tiny_masters, filled, hand_in, sleeper, tmp_path
):
    notebook = filled(tiny[0], double=attempt(f"{sleeper[0]}\ntime.sleep(100)"))
    folder = hand_in(tmp_path / "class", {"s001.ipynb": notebook, "s002.ipynb": notebook})
    # A shell starts a job in the background with Ctrl-C ignored, and the tests may be such a job.
    code = "import signal, runpy; signal.signal(2, signal.default_int_handler)"
    code += "; runpy.run_module('properlabels', run_name='__main__')"
    command = [
        sys.executable,
        "-c",
        code,
        "labs",
        "grade",
        folder,
        "--output",
        tmp_path / "marks.csv",
        "--jobs",
        "1",
    ]

    def wait_until(condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.1)

    with subprocess.Popen([*command, *options(True, tiny_masters)]) as grader:
        try:
            wait_until(lambda: with_word(sleeper[1]))
            grader.send_signal(how)
            assert grader.wait(60) == status
        finally:
            grader.kill()
    wait_until(lambda: not with_word(sleeper[1]))
    assert not (tmp_path / "marks.csv").exists()


@pytest.mark.parametrize(
    ("bwrap", "words"),
    [(None, "bwrap was not found"), ("#!/bin/sh\necho 'no namespaces' >&2\nexit 1", "'no namespaces'")],
    ids=["absent", "refused"],
)
def test_with_no_sandbox_nothing_is_run(
    bwrap, words, tiny, tiny_masters, filled, hand_in, grade, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("PATH", str(tmp_path))
    if bwrap:
        (tmp_path / "bwrap").write_text(bwrap)
        (tmp_path / "bwrap").chmod(0o755)
    notebook = filled(tiny[0], double=attempt(f"open({str(tmp_path / 'ran')!r}, 'w')"))
    folder = hand_in(tmp_path / "class", {"s001.ipynb": notebook})
    grade(folder, *options(True, tiny_masters), status=2)
    said = capsys.readouterr().err
    assert words in said and "install the package 'bubblewrap'" in said and "--unconfined" in said
    assert not (tmp_path / "ran").exists() and not (tmp_path / "class.csv").exists()


def test_submissions_among_the_libraries_are_refused(
    tiny, tiny_masters, filled, hand_in, grade, tmp_path, monkeypatch, capsys
):
    hand_in(tmp_path, {"plain-1.dist-info/METADATA": b"", "class/s001.ipynb": filled(tiny[0])})
    monkeypatch.syspath_prepend(tmp_path)
    grade(tmp_path / "class", *options(True, tiny_masters), status=2)
    assert "which notebooks can read" in capsys.readouterr().err
