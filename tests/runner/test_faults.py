"""Whatever happens to a grid, finishing it gives the numbers of an uninterrupted one."""

import errno
import os
import shlex
import signal

import psutil
import pytest

from properlabels import cli, records
from properlabels.evidence import Runs
from properlabels.papers import SOFT
from properlabels.records import Status, codec
from properlabels.report.soft import tables

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")


def finish(bench):
    return cli.main(bench.arguments("--workers", "0"))


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(("how", "status"), [("ctrl-c", 130), ("kill", -signal.SIGKILL)])
def test_an_interrupted_grid_keeps_its_runs_and_leaves_no_worker(bench, uninterrupted, capsys, how, status):
    (hold := bench.folder / "hold-20").touch()
    runner = bench.start("--workers", "2")
    (worker,) = bench.until(bench.waiting)
    bench.until(lambda: len(bench.numbers()) == 5)
    if how == "ctrl-c":
        os.killpg(runner.pid, signal.SIGINT)  # a terminal signals the whole group
    else:
        runner.kill()
    output = bench.output(runner)
    assert runner.returncode == status
    assert "Traceback" not in output
    bench.until(lambda: gone(worker))
    hold.unlink()
    assert finish(bench) == 0
    assert "1 computed, 5 reused" in capsys.readouterr().out
    assert bench.numbers() == uninterrupted


def test_a_killed_worker_is_replaced(bench, uninterrupted):
    (hold := bench.folder / "hold-20").touch()
    runner = bench.start("--workers", "1")
    os.kill(bench.until(bench.waiting)[0], signal.SIGKILL)
    hold.unlink()
    output = bench.output(runner)
    assert runner.returncode == 0, output
    assert "\r" not in output
    assert "1/6 runs, about" in output
    assert bench.numbers() == uninterrupted


def test_a_run_that_kills_every_worker_is_recorded_as_failed(bench):
    (bench.folder / "die-30").touch()
    assert cli.main(bench.arguments("--workers", "1")) == 1
    (failed,) = [record for record in records.load(bench.results) if record.status != Status.OK]
    assert (str(failed.run), failed.status) == ("blobs gated train_size=30 seed=0", Status.FAILED)
    assert "died 3 times" in failed.error


def test_two_runners_share_a_folder(bench, uninterrupted):
    (hold := bench.folder / "hold-10").touch()
    runners = [bench.start("--workers", "0") for _ in range(2)]
    bench.until(lambda: len(bench.waiting()) == 2)
    hold.unlink()
    outputs = [bench.output(runner) for runner in runners]
    assert [runner.returncode for runner in runners] == [0, 0], outputs
    assert bench.numbers() == uninterrupted
    assert len(next(bench.results.rglob("*.jsonl")).read_bytes().splitlines()) == 6


def test_a_torn_record_is_computed_again(bench, uninterrupted, capsys):
    finish(bench)
    path = next(bench.results.rglob("*.jsonl"))
    path.write_bytes(path.read_bytes()[:-100])
    capsys.readouterr()
    assert finish(bench) == 0
    out, err = capsys.readouterr()
    assert "1 computed, 5 reused" in out
    assert "line 6, is damaged" in err
    assert bench.numbers() == uninterrupted


@pytest.mark.parametrize("cache_is_full_too", [False, True])
def test_a_full_disk_loses_no_finished_run(bench, uninterrupted, monkeypatch, capsys, cache_is_full_too):
    real_fsync, writes = os.fsync, []

    def fsync(descriptor):
        writes.append(descriptor)
        if len(writes) == 3 or (len(writes) > 3 and cache_is_full_too):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real_fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert finish(bench) == 2
    message = capsys.readouterr().err
    assert "No space left on device" in message
    assert len(bench.numbers()) == 2
    if cache_is_full_too:
        records.Store(bench.results).add([codec.decode(message.splitlines()[-1].encode())])
    else:
        assert cli.main(shlex.split(message.partition("then run: properlabels ")[2])) == 0
    assert finish(bench) == 0
    assert "3 computed, 3 reused" in capsys.readouterr().out
    assert bench.numbers() == uninterrupted


def test_failed_and_diverged_runs_show_and_only_the_failed_are_retried(bench, capsys):
    (fault := bench.folder / "raise-10").touch()
    (bench.folder / "nan-20").touch()
    assert finish(bench) == 1
    assert "failed: blobs gated train_size=10 seed=0: RuntimeError: told to fail" in capsys.readouterr().err
    table = tables.accuracies(Runs(SOFT, tuple(records.load(bench.results))))
    assert list(map(str, table.loc["gated"]))[:2] == ["1 of 1 failed", "1 of 1 diverged"]
    fault.unlink()
    assert finish(bench) == 1
    assert "1 computed, 5 reused" in capsys.readouterr().out
    assert [bench.numbers()["gated", size][0] for size in bench.sizes] == ["ok", "diverged", "ok"]
