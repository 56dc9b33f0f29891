import csv
import io

import pytest

from properlabels import cli, records
from properlabels.errors import RecordError
from properlabels.evidence import Runs
from properlabels.papers import SOFT
from properlabels.report.soft import tables


def test_a_second_run_computes_nothing_and_touches_nothing(bench, capsys):
    assert cli.main(bench.arguments("--workers", "0")) == 0
    path = next(bench.results.rglob("*.jsonl"))
    before = path.stat().st_mtime_ns, path.read_bytes()
    (bench.folder / "raise-10").touch()
    assert cli.main(bench.arguments("--workers", "0")) == 0
    assert "0 computed, 6 reused" in capsys.readouterr().out
    assert (path.stat().st_mtime_ns, path.read_bytes()) == before

    assert cli.main(["results", "--results-dir", str(bench.results), "--csv"]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    names = ("experiment", "profile", "dataset", "method", "seed", "train_size", "weight")
    assert [rows[-1][name] for name in names] == ["soft-labels", "quick", "blobs", "t1oc", "0", "30", "0.9"]
    assert [float(row["accuracy"]) for row in rows] == [m["accuracy"] for _, m, _ in bench.numbers().values()]


def test_a_dry_run_counts_and_writes_nothing(bench, capsys):
    assert cli.main(bench.arguments("--dry-run")) == 0
    assert "6 runs: 0 done, 6 missing" in capsys.readouterr().out
    assert not bench.results.exists()
    cli.main(bench.arguments("--workers", "0"))
    assert cli.main(bench.arguments("--dry-run", "--seed", "1")) == 0
    out = capsys.readouterr().out
    assert "12 runs: 6 done, 6 missing" in out
    assert "Estimated time" in out
    assert "Estimated memory" in out


def test_a_dry_run_needs_no_data_and_names_what_is_needed(tmp_path, capsys):
    assert (
        cli.main(["run", "soft-labels", "--profile", "paper", "--data-dir", str(tmp_path), "--dry-run"]) == 0
    )
    out = capsys.readouterr().out
    assert "letter: 360 done, 0 missing; data needed" in out  # the published records
    assert "letter-recognition.data is missing" in out


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["--method", "t10c"], "Did you mean 't1oc'?"),
        (["--dataset", "digit"], "Did you mean 'digits'?"),
        (["--dataset", "letter"], "Use --profile paper"),
        (["--profile", "papr"], "Did you mean 'paper'?"),
        (["--train-size", "46"], "Choose sizes up to 45"),
        (["--train-size", "0"], "whole number from 1"),
        (["--threads", "0"], "--threads is a whole number from 1"),
        (["--threads", "2"], "train a whole network on a CPU"),
        (["--seed", "-1"], "whole number from 0"),
        (["--backbone", "resnet50"], "no backbones"),
        (["--study", "wieght"], "Did you mean 'weight'?"),
        (["--option", "gated.powr=3"], "Did you mean 'gated.power'?"),
        (["--option", "power=0,5"], "gated.power is a number"),
        (["--option", "power"], "takes NAME=VALUE"),
        (["--max-minutes", "0"], "minutes above 0"),
        (["--device", "cuda:99"], "is absent"),
        (["--workers", "-1"], "workers must be"),
        (["--plugin", "absent.py"], "Cannot read the plugin file"),
    ],
)
def test_a_mistake_is_one_message_before_any_training(bench, capsys, extra, message):
    assert cli.main(bench.arguments(*extra)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not bench.results.exists()


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("sys.exit()", "raised SystemExit"),
        ("other = plugins.soft_label_method('hard')(len)", "name of a built-in"),
        ("other = plugins.soft_label_method('gated')(len)", "Two plugins define"),
        ("other = plugins.soft_label_method('My Method')(len)", "must be lower-case"),
    ],
)
def test_a_faulty_plugin_file_is_explained(bench, capsys, addition, message):
    bench.plugin.write_text(bench.plugin.read_text() + addition)
    assert cli.main(bench.arguments()) == 2
    assert message in capsys.readouterr().err


def test_an_edited_plugin_is_computed_again_and_never_averaged_with_its_past(bench, capsys):
    cli.main(bench.arguments("--workers", "0"))
    bench.plugin.write_text(bench.plugin.read_text() + "# edited\n")
    cli.main(bench.arguments("--workers", "0"))
    assert "3 computed, 3 reused" in capsys.readouterr().out
    runs = Runs(SOFT, tuple(records.load(bench.results)))
    with pytest.raises(RecordError, match="differ in version"):
        tables.accuracies(runs)


def test_the_profiles_sizes_are_cut_to_fit_a_small_data_set(bench):
    command = ["run", "soft-labels", "--plugin", str(bench.plugin), "--dataset", "blobs", "--method", "hard"]
    assert cli.main([*command, "--seed", "0", "--workers", "0", "--results-dir", str(bench.results)]) == 0
    assert list(bench.numbers()) == [("hard", 45)]
