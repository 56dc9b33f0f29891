from dataclasses import replace

import pytest

from properlabels import cli, plugins, records
from properlabels.experiments import Context, Selection, runner, verify
from properlabels.experiments.soft_labels import EXPERIMENT


@pytest.mark.parametrize("dataset", ["pendigits", "emotions"])
def test_cheap_published_runs_come_out_the_same(real_data, capsys, dataset):
    arguments = ["--dataset", dataset, "--sample", "4", "--max-seconds", "2", "--data-dir", str(real_data)]
    status = cli.main(["verify", *arguments])
    assert capsys.readouterr().out.endswith("4 of 4 runs agree.\n")
    assert status == 0


def test_a_wrong_record_is_caught_and_left_as_it_is(tmp_path, capsys):
    selection = Selection("quick", methods=["hard", "ls"], seeds=[0], train_sizes=[100])
    hard, ls = runner.run(EXPERIMENT, selection, Context(), results_dir=tmp_path / "true", workers=0).records
    wrong = replace(ls, metrics={**ls.metrics, "accuracy": ls.metrics["accuracy"] + 0.02})
    records.Store(tmp_path / "wrong").add([hard, wrong])
    assert cli.main(["verify", "--results-dir", str(tmp_path / "wrong")]) == 1
    out = capsys.readouterr().out
    assert "DIFFERS: digits ls train_size=100 seed=0: accuracy moved by 0.0200" in out
    assert "agrees: digits hard" in out
    assert wrong in records.load(tmp_path / "wrong")


def test_every_stored_metric_counts_and_nothing_to_compare_is_no_agreement(bench):
    assert cli.main(bench.arguments("--workers", "0")) == 0
    true = records.load(bench.results)[0]
    wrong = replace(true, metrics={**true.metrics, "total_variation": true.metrics["total_variation"] + 0.1})
    context = Context(plugins=plugins.read([bench.plugin]))
    agreement = [
        next(verify.check([each], context, 1, 0)).agrees for each in (true, wrong, replace(true, metrics={}))
    ]
    assert agreement == [True, False, False]
    assert not verify.Check(wrong, true, {"accuracy": 0.01}).agrees


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "properlabels data download"),
        (["--dataset", "leter"], "letter"),
        (["--sample", "0"], "at least 1"),
        (["--max-seconds", "0"], "Raise --max-seconds"),
    ],
)
def test_nothing_to_check_is_an_error(tmp_path, capsys, arguments, message):
    assert cli.main(["verify", "--data-dir", str(tmp_path), *arguments]) == 2
    assert message in capsys.readouterr().err
