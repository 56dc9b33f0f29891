"""A grid that stops early says so, and leaves the most useful runs."""

import os
import sys
from itertools import groupby
from types import SimpleNamespace

import pytest

from properlabels import cli, experiments, records
from properlabels.experiments import Context, Selection, plan, progress, runner, worker
from properlabels.records import Record, Status

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and pipes")


@pytest.mark.parametrize("workers", ["0", "1"])
def test_the_time_limit_cuts_off_a_run_and_the_grid_resumes(bench, uninterrupted, capsys, workers):
    (hold := bench.folder / "hold-20").touch()
    assert cli.main(bench.arguments("--workers", workers, "--max-minutes", "0.03")) == 3
    assert "out of time" in capsys.readouterr().err
    assert (
        bench.numbers().items() <= {key: uninterrupted[key] for key in uninterrupted if key[1] < 30}.items()
    )
    assert ("gated", 20) not in bench.numbers()
    hold.unlink()
    assert cli.main(bench.arguments("--workers", "0", "--max-minutes", "60")) == 0
    assert bench.numbers() == uninterrupted


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_whole_columns_finish_first_and_the_smallest_size_leads(tmp_path, monkeypatch, device):
    groups = []

    def note(experiment, runs, *_):
        groups.append(runs)
        return [worker.Result(Record(run, Status.OK)) for run in runs]

    monkeypatch.setattr(worker, "compute", note)
    monkeypatch.setattr(runner.devices, "check", lambda *_, **__: None)
    selection = Selection(methods=["ls", "t1oc"], seeds=[0, 1, 2], train_sizes=[400, 100, 200])
    runner.run(
        experiments.get("soft-labels"), selection, Context(device=device), results_dir=tmp_path, workers=0
    )
    cells = [(run.settings["train_size"], run.method) for group in groups for run in group]
    assert [cell for cell, _ in groupby(cells)] == [(n, m) for n in (100, 200, 400) for m in ("ls", "t1oc")]


def test_the_cheapest_image_set_leads_and_its_columns_are_not_interleaved():
    experiment = experiments.get("multilabel")
    runs = plan.grid(experiment, Selection("paper", datasets=["coco2014", "voc2012"]), Context())
    ordered = runner._order.ordered(runs, lambda run: experiment.cost(run).seconds)
    columns = [column for column, _ in groupby((run.dataset, run.settings["backbone"]) for run in ordered)]
    assert [dataset for dataset, _ in columns] == ["voc2012", "voc2012", "coco2014", "coco2014"]


@pytest.fixture
def ten_runs(monkeypatch):
    """The progress of ten runs of four minutes each, on a clock that the test sets."""
    runs = plan.grid(experiments.get("multilabel"), Selection(methods=["bce"], seeds=range(10)), Context())
    grid = SimpleNamespace(runs=runs, now=0.0, lines=[])
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: grid.now, strftime=lambda _: ""))
    monkeypatch.setattr(progress.Progress, "say", lambda _, line: grid.lines.append(line))
    grid.shown = progress.Progress(dict.fromkeys(runs, 240.0), {}, shown=False)
    return grid


@pytest.mark.parametrize(
    ("at_once", "seconds", "minutes_left"), [(1, 0, 40), (1, 120, 38), (1, 3000, 36), (2, 3000, 32)]
)
def test_time_left_counts_down_the_runs_under_way_and_no_others(ten_runs, at_once, seconds, minutes_left):
    ten_runs.shown.started(ten_runs.runs[:at_once])
    ten_runs.now = seconds
    ten_runs.shown._report(0)
    assert f"0/10 runs, about {minutes_left} min left" in ten_runs.lines[-1]


@pytest.mark.parametrize(("together", "minutes_left"), [(1, 36), (2, 32), (5, 20)])
def test_runs_that_end_together_share_the_time_that_they_took(ten_runs, together, minutes_left):
    group = ten_runs.runs[:together]
    ten_runs.shown.started(group)
    ten_runs.now = 240.0 * together
    ten_runs.shown.finished([Record(run, Status.OK) for run in group])
    assert ten_runs.lines == [f" {together}/10 runs, about {minutes_left} min left"]


def test_a_run_that_hangs_is_named_while_it_hangs(bench, monkeypatch):
    (hold := bench.folder / "hold-20").touch()
    lines = []

    def say(self, line):
        lines.append(line)
        if "blobs gated train_size=20 seed=0 has taken" in line and "may be stuck" in line:
            hold.unlink(missing_ok=True)

    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.1)
    monkeypatch.setattr(progress, "_SUSPECT_SECONDS", 0.2)
    monkeypatch.setattr(progress.Progress, "say", say)
    assert cli.main(bench.arguments("--workers", "0", "--max-minutes", "3")) == 0, lines


def test_a_plugin_that_exits_fails_its_own_run(bench):
    (bench.folder / "exit-10").touch()
    assert cli.main(bench.arguments("--workers", "0")) == 1
    (failed,) = [record for record in records.load(bench.results) if record.status != Status.OK]
    assert "'gated' called sys.exit" in failed.error
    assert len(bench.numbers()) == 6


def test_a_loss_that_exits_fails_its_own_run(tmp_path):
    (plugin := tmp_path / "mine.py").write_text(
        "import sys\nfrom properlabels import plugins\n"
        "quits = plugins.loss('quits')(lambda logits, targets, mask=None: sys.exit(0))"
    )
    command = f"run multilabel --method quits --seed 0 --workers 0 --plugin {plugin} --results-dir {tmp_path}"
    assert cli.main(command.split()) == 1
    assert [record.status for record in records.load(tmp_path)] == [Status.FAILED]


def test_a_closed_log_is_no_success_but_a_closed_listing_is(bench, monkeypatch):
    def status(arguments):
        reading, writing = os.pipe()
        os.close(reading)
        with open(writing, "w", buffering=1) as pipe, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", pipe)
            patch.setattr(sys, "stderr", pipe)
            return cli.main(arguments)

    assert status(bench.arguments("--workers", "0")) == 141
    assert status(["results", "--results-dir", str(bench.folder), "--csv"]) == 0


def test_no_published_run_has_failed(checkout):
    assert all(
        record.settled for record in records.load(checkout / "results") if record.run.profile != "quick"
    )
