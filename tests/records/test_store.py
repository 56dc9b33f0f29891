import errno
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from properlabels import cli, records
from properlabels.errors import InputError, RecordError
from properlabels.evidence import summaries
from properlabels.hashing import array_digest
from properlabels.records import Record, Run, Status, Store, codec
from properlabels.report import cells

RUN = Run("toy", "quick", "digits", "hard", 0, {"train_size": 10, "hidden": (4, 4)}, "1.1", "abc")
FORMAT_1 = Path(__file__).with_name("format_1")


def record(seed=0, accuracy=0.5, status=Status.OK, **changes):
    metrics = {"accuracy": accuracy} if status == Status.OK else {}
    return Record(replace(RUN, seed=seed, **changes), status, metrics)


def shard(folder):
    return folder / "toy" / "quick" / "digits.jsonl"


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"data": "abd"},
        {"version": "1.2"},
        {"method": "ls"},
        {"settings": {"train_size": 11, "hidden": [4, 4]}},
    ],
)
def test_the_key_covers_all_that_decides_a_result(change):
    assert replace(RUN, **change).key != RUN.key


def test_the_key_ignores_the_order_and_the_container_of_settings():
    assert replace(RUN, settings={"hidden": [4, 4], "train_size": 10}).key == RUN.key


def test_array_digests_see_values_and_shapes_but_not_memory_layout():
    array = np.arange(6).reshape(2, 3)
    assert array_digest(array) == array_digest(np.asfortranarray(array)) == array_digest(array.astype(">i8"))
    assert len({array_digest(each) for each in (array, array.reshape(3, 2), array + 1)}) == 3


@pytest.mark.parametrize("experiment", ["soft-labels", "soft-labels-fitted", "soft-labels-narrow"])
def test_format_1_opens_whole_and_keeps_its_keys_even_if_its_study_is_gone(experiment, capsys):
    assert (
        cli.main(["results", "--results-dir", str(FORMAT_1), "--experiment", experiment, "--table", "latex"])
        == 0
    )
    assert "tabular" in capsys.readouterr().out
    (line,) = next((FORMAT_1 / experiment).rglob("*.jsonl")).read_bytes().splitlines()
    (found,) = records.load(FORMAT_1, experiment)
    stored = json.loads(line)
    assert found.run.key == stored["key"]
    assert found.run.fields() == {name: stored[name] for name in found.run.fields()}
    assert (found.metrics, found.details, found.provenance) == tuple(
        stored[name] for name in ("metrics", "details", "provenance")
    )


def test_published_records_are_whole_and_name_their_commit(checkout):
    published = [r for r in records.load(checkout / "results") if r.run.profile != "quick"]
    assert published
    assert all(r.provenance["commit"] and "dirty" not in r.provenance["commit"] for r in published)


def test_a_file_does_not_depend_on_the_order_of_writing(tmp_path):
    Store(tmp_path / "a").add([record(seed) for seed in (0, 1, 2)])
    for seed in (2, 0, 1):
        Store(tmp_path / "b").add([record(seed)])
    assert shard(tmp_path / "a").read_bytes() == shard(tmp_path / "b").read_bytes()
    assert records.load(tmp_path / "b") == [record(seed) for seed in (0, 1, 2)]


def test_a_success_replaces_a_failure_and_is_never_replaced(tmp_path):
    store = Store(tmp_path)
    added = [store.add([r]) for r in (record(status=Status.FAILED), record(), record(accuracy=0.9))]
    assert [*added, store.add([record(status=Status.FAILED)])] == [1, 1, 0, 0]
    assert records.load(tmp_path) == [record()]
    assert len(shard(tmp_path).read_bytes().splitlines()) == 1


def test_no_cut_of_a_line_passes_for_a_record():
    line = codec.encode(record())
    for end in range(len(line)):
        with pytest.raises(codec.DamagedLineError):
            codec.decode(line[:end])


@pytest.mark.parametrize(
    "spoil",
    [lambda text: text[:-30], lambda text: text.replace(b"0.75", b"0.95"), lambda t: t[:-9] + b"\0\xff"],
)
def test_damage_is_refused_by_readers_and_set_aside_by_writers(tmp_path, spoil, capsys):
    Store(tmp_path).add([record(0), record(1, 0.75)])
    shard(tmp_path).write_bytes(spoiled := spoil(shard(tmp_path).read_bytes()))
    with pytest.raises(RecordError, match=r"digits.jsonl, line 2, is damaged"):
        records.load(tmp_path)
    assert cli.main(["results", "--results-dir", str(tmp_path), "--csv"]) == 1
    out, err = capsys.readouterr()
    assert len(out.splitlines()) == 2
    assert "line 2" in err
    Store(tmp_path).add([record(2)])
    assert records.load(tmp_path) == [record(0), record(2)]
    assert shard(tmp_path).with_suffix(".damaged").read_bytes().splitlines() == spoiled.splitlines()[1:]


def test_windows_line_ends_are_not_damage(tmp_path):
    Store(tmp_path).add([record(0), record(1)])
    shard(tmp_path).write_bytes(shard(tmp_path).read_bytes().replace(b"\n", b"\r\n"))
    assert records.load(tmp_path) == [record(0), record(1)]


def test_a_later_format_is_refused_and_left_alone(tmp_path):
    Store(tmp_path).add([record()])
    shard(tmp_path).write_bytes(later := shard(tmp_path).read_bytes().replace(b'"format":1', b'"format":2'))
    with pytest.raises(RecordError, match=r"format 2.*Upgrade"):
        Store(tmp_path).add([record(1)])
    assert shard(tmp_path).read_bytes() == later


def test_a_failed_write_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    Store(tmp_path).add([record()])

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        Store(tmp_path).add([record(1)])
    assert records.load(tmp_path) == [record()]
    assert not list(tmp_path.rglob("*.tmp"))


def test_writers_in_several_processes_lose_nothing(tmp_path):
    code = (
        "import sys; from properlabels.records import *\n"
        "store = Store(sys.argv[1])\n"
        "for seed in range(int(sys.argv[2]), 90, 3):\n"
        "    store.add([Record(Run('toy', 'quick', 'digits', 'hard', seed, {}, '1'), Status.OK)])"
    )
    writers = [subprocess.Popen([sys.executable, "-c", code, tmp_path, str(first)]) for first in range(3)]
    assert [writer.wait(timeout=300) for writer in writers] == [0, 0, 0]
    assert sorted(r.run.seed for r in records.load(tmp_path)) == list(range(90))


def test_folders_merge(tmp_path, capsys):
    Store(tmp_path / "a").add([record(0), record(1, status=Status.FAILED)])
    Store(tmp_path / "b").add([record(0), record(1), record(2, dataset="letter")])
    command = ["merge", str(tmp_path / "a"), str(tmp_path / "b"), "--results-dir", str(tmp_path / "all")]
    assert cli.main(command) == 0
    assert records.load(tmp_path / "all") == [record(0), record(1), record(2, dataset="letter")]
    assert cli.main(["merge", str(tmp_path / "typo"), "--results-dir", str(tmp_path / "all")]) == 2
    assert "no results folder" in capsys.readouterr().err


def test_a_name_cannot_leave_the_folder():
    with pytest.raises(InputError, match="dataset name"):
        replace(RUN, dataset="../elsewhere")


def test_a_summary_matches_hand_arithmetic():
    summary = summaries.summarise([record(0, 0.1), record(1, 0.2), record(2, 0.3)], "accuracy")
    assert str(cells.mean(summary)) == "0.200 ± 0.200"
    half = 4.302653 * 0.1 / 3**0.5  # the tabulated t quantile for two degrees of freedom
    assert summary.interval() == pytest.approx((0.2 - half, 0.2 + half))


def test_lost_runs_show_in_their_cell():
    group = [record(0), record(1, status=Status.FAILED), record(2, status=Status.DIVERGED)]
    assert str(cells.mean(summaries.summarise(group, "accuracy"))) == "0.500 (1 of 3 failed, 1 of 3 diverged)"
    assert (
        str(cells.mean(replace(summaries.summarise(group[:1], "accuracy"), missing=4)))
        == "0.500 (1 of 5 seeds run)"
    )
    assert str(cells.mean(summaries.summarise(group[1:2], "accuracy"))) == "1 of 1 failed"
    assert str(cells.mean(replace(summaries.summarise([], "accuracy"), missing=4))) == "not run"
    assert not summaries.paired([record(seed) for seed in range(3)], group, "accuracy").complete


def test_differences_are_taken_seed_by_seed():
    ours, theirs = [record(1, 0.5), record(0, 0.25), record(7)], [record(0, 0.125), record(1, 0.75)]
    assert summaries.paired(ours, theirs, "accuracy").values == (0.125, -0.25)
    with pytest.raises(RecordError, match="not a pair"):
        summaries.paired(ours, [record(0, data="other")], "accuracy")


@pytest.mark.parametrize("change", [{"version": "1.2"}, {"data": "other"}, {"settings": {"train_size": 3}}])
def test_unlike_runs_are_never_averaged(change):
    with pytest.raises(RecordError, match=f"differ in {next(iter(change))}"):
        summaries.summarise([record(0), record(1, **change)], "accuracy")
