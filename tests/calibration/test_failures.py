"""A command that cannot finish says why in a sentence, and never exits with the status of a verdict."""

import errno
import os
import subprocess
import sys
import tempfile

import pytest

from properlabels import calibration
from properlabels.cli import main
from properlabels.files import matrix


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.csv").write_text("cat\n0.2\n0.7\n0.6\n")
    (tmp_path / "y.csv").write_text("cat\n0\n1\n0\n")


def failing(error):
    def fail(*args, **kwargs):
        raise error

    return fail


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (MemoryError(), "not enough memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
        (ZeroDivisionError("a bug"), "a bug"),
    ],
)
def test_a_comparison_that_fails_does_not_say_that_b_is_worse(monkeypatch, capsys, error, words):
    monkeypatch.setattr(calibration, "compare", failing(error))
    assert main(["compare", "p.csv", "p.csv", "y.csv", "--fail-if-worse", "brier"]) == 2
    said = capsys.readouterr().err
    assert words in said and "Errno" not in said


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_an_output_that_cannot_be_written_is_found_before_the_work(monkeypatch, capsys, number):
    monkeypatch.setattr(tempfile, "TemporaryFile", failing(OSError(number, os.strerror(number))))
    monkeypatch.setattr(matrix, "open_table", failing(AssertionError("the work began")))
    assert main(["recalibrate", "p.csv", "--fit", "p.csv", "y.csv", "--output", "out.csv"]) == 2
    assert f"out.csv cannot be written: {os.strerror(number)}." in capsys.readouterr().err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_standard_output_on_a_full_disk():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "properlabels", "audit", "p.csv", "y.csv"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "properlabels: The disk is full. Free some space, and run the command again.\n"
