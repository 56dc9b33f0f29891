import json

import pytest

from properlabels import cli

pytest.importorskip("distributed", reason="needs the 'dask' extra")


def test_a_cluster_that_loses_a_worker_gives_the_same_records(bench, uninterrupted, monkeypatch):
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(bench.folder))
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    card = bench.folder / "scheduler.json"
    bench.spawn("-m", "distributed.cli.dask_scheduler", *local, "--port", "0", "--scheduler-file", card)
    bench.until(lambda: card.exists() and card.read_text().endswith("}"))
    address = json.loads(card.read_text())["address"]
    workers = [
        bench.spawn("-m", "distributed.cli.dask_worker", address, *local, "--nthreads", "1", "--no-nanny")
        for _ in range(2)
    ]

    (hold := bench.folder / "hold-20").touch()
    runner = bench.start("--scheduler", address)
    (busy,) = bench.until(bench.waiting)
    bench.plugin.unlink()  # workers get the plugin's text, not its path
    next(worker for worker in workers if worker.pid == busy).kill()
    hold.unlink()
    output = bench.output(runner)
    assert runner.returncode == 0, output
    assert bench.numbers() == uninterrupted


def test_an_address_that_is_not_one_is_a_clear_error(bench, capsys):
    assert cli.main(bench.arguments("--scheduler", "nonsense://127.0.0.1")) == 2
    assert "Cannot reach a Dask scheduler at nonsense://127.0.0.1" in capsys.readouterr().err
