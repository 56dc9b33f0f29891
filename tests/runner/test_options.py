"""A researcher's own settings, and the table of their runs."""

import csv
import io
from dataclasses import replace

import pytest

from properlabels import cli, experiments, records
from properlabels.book import parameters
from properlabels.errors import InputError
from properlabels.experiments import Context, Selection, _seconds, options, plan
from properlabels.experiments.base import GpuCost
from properlabels.records import Record, Run, Status

LOSS = """
from properlabels import plugins

@plugins.loss("power")
def power(logits, targets, *, mask=None, exponent=2.0):
    return (logits.sigmoid() - targets).abs().pow(exponent).mean()

@plugins.loss("needy")
def needy(logits, targets, scale, mask=None):
    return scale * power(logits, targets)
"""


def test_a_plugins_parameter_reaches_it_and_its_default_keeps_the_key(bench, uninterrupted, capsys):
    assert cli.main(bench.arguments("--workers", "0", "--option", "gated.power=1")) == 0
    assert bench.numbers() == uninterrupted
    assert cli.main(bench.arguments("--workers", "0", "--option", "power=1", "--option", "power=0")) == 0
    assert "3 computed, 6 reused" in capsys.readouterr().out
    flat = [r for r in records.load(bench.results) if r.run.settings.get("gated.power") == 0]
    assert [r.metrics["label_confidence"] for r in flat] == pytest.approx([1 / 3] * 3)


def test_a_losss_parameter_reaches_it(tmp_path):
    (plugin := tmp_path / "mine.py").write_text(LOSS)
    command = f"run multilabel --plugin {plugin} --method power --seed 0 --train-size 200 --workers 0"
    sweep = f"--option exponent=2 --option exponent=4 --option epochs=1 --results-dir {tmp_path}"
    assert cli.main(f"{command} {sweep}".split()) == 0
    by_exponent = {
        r.run.settings.get("power.exponent"): r.metrics["log_loss"] for r in records.load(tmp_path)
    }
    assert by_exponent[None] != by_exponent[4]


@pytest.mark.parametrize(
    ("method", "given", "message"),
    [
        ("needy", {}, "needs --option needy.scale=VALUE"),
        ("needy", {"scale": float("nan")}, "a JSON value"),
        ("bce", {"power.exponent": 3}, "no run in this selection"),
        ("cmll", {"lambda": 1, "weight": 2}, "one option"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(method, given, message):
    selection, context = Selection(methods=[method], options=given), Context(plugins=(("mine.py", LOSS),))
    with pytest.raises(InputError, match=message):
        plan.grid(experiments.get("multilabel"), selection, context)


@pytest.mark.parametrize(
    ("name", "method", "network"), [("soft-labels", "t1oc", "hidden"), ("multilabel", "cmll", "width")]
)
def test_lambda_and_the_network_can_be_set_and_swept(name, method, network):
    namespace = {
        "methods": method,
        "seeds": 0,
        "train_sizes": 100,
        "options": f"lambda=.5 lambda=0.7, {network}=8",
    }
    job = parameters.read(name, namespace)
    runs = plan.grid(job.experiment, job.selection, job.context)
    assert [run.settings["weight"] for run in runs] == [0.5, 0.7]
    assert all(run.settings[network] in (8, [8]) and run.experiment == f"{name}-custom" for run in runs)


@pytest.mark.parametrize(
    "given",
    [
        "learning_rate=1e-3 epochs=2",
        "learning_rate=0.001,epochs=2",
        ["learning_rate=1e-3", "epochs=2"],
        {"learning_rate": "1e-3", "epochs": 2},
        "{learning_rate: 1e-3, epochs: 2}",
        '{"learning_rate": 0.001, "epochs": 2}',
    ],
)
def test_papermills_options_have_several_spellings(given):
    selection = parameters.read("multilabel", {"options": given}).selection
    assert selection.options == {"learning_rate": 0.001, "epochs": 2}


@pytest.mark.parametrize("text", ["[0, 1]", "(0, 1)", " [0,1,] "])
def test_papermill_takes_a_list_as_python_writes_it(text):
    selection = parameters.read("soft-labels", {"seeds": text, "methods": "['ls', \"hard\"]"}).selection
    assert (selection.seeds, selection.methods) == ((0, 1), ("ls", "hard"))


def test_values_are_read_as_people_type_them():
    texts = ["a=.5", "b=True", "c=false", "d=[8, 8]", "e=8x8", "f = 3"]
    assert options.parse(texts) == {"a": 0.5, "b": True, "c": False, "d": [8, 8], "e": "8x8", "f": 3}


@pytest.fixture
def table(tmp_path, capsys):
    run = Run("soft-labels", "quick", "digits", "my_ls", 0, {"train_size": 100, "weight": 0.9}, "1.1", "a")
    other = replace(run, experiment="soft-labels-custom", settings={"train_size": 20, "weight": 0.5})
    records.Store(tmp_path).add(
        [
            *(Record(replace(run, seed=seed), Status.OK, {"accuracy": (seed + 1) / 10}) for seed in range(3)),
            Record(other, Status.OK, {"accuracy": 0.75}),
            Record(replace(other, seed=1), Status.FAILED, error="=1+1"),
            Record(replace(run, experiment="multilabel"), Status.OK, {"map": 0.5}),
        ]
    )

    def table(*arguments, status=0):
        assert cli.main(["results", "--results-dir", str(tmp_path), *arguments]) == status
        return capsys.readouterr()[bool(status)]

    return table


def test_a_csv_table_has_numbers_and_counts_the_failures(table):
    rows = csv.DictReader(io.StringIO(table("--experiment", "soft-labels", "--table", "csv")))
    names = ("weight", "train_size", "accuracy_mean", "accuracy_sd", "ok", "failed")
    assert [[row[name] for name in names] for row in rows] == [
        ["0.9", "100", "0.2", "0.1", "3", "0"],
        ["0.5", "20", "0.75", "", "1", "1"],
    ]
    assert "'=1+1" in table("--csv")


def test_a_latex_table_names_its_runs_and_hides_no_failure(table):
    text = table("--experiment", "soft-labels", "--table", "latex")
    assert r"\caption{Mean accuracy" in text
    assert all(part in text for part in ("Profile: quick", r"my\_ls", "0.200", "1 of 2 failed", "not run"))
    assert text.index("n = 20") < text.index("n = 100")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--table", "csv"], "Choose one with --experiment"),
        (
            ["--table", "csv", "--experiment", "soft-labels", "--metric", "acuracy"],
            "Did you mean 'accuracy'?",
        ),
        (["--dataset", "digit"], "Did you mean 'digits'?"),
        (["--metric", "map"], "belongs to --table"),
    ],
)
def test_a_table_that_cannot_be_made_says_why(table, arguments, message):
    assert message in table(*arguments, status=2)


def test_the_slowest_kind_of_work_sets_a_gpus_time():
    assert _seconds.on_gpu(GpuCost(flops=30e12, bytes_moved=3e12, memory_bytes=0)) == 2
    assert _seconds.on_gpu(GpuCost(flops=30e12, bytes_moved=3e12, memory_bytes=0, host_seconds=80)) == 10


@pytest.mark.parametrize("name", experiments.NAMES)
def test_a_dry_run_for_a_gpu_needs_none_and_says_that_it_is_arithmetic(tmp_path, capsys, name):
    command = f"run {name} --profile paper --seed 7 --device cuda --max-minutes 30 --dry-run"
    assert cli.main([*command.split(), "--data-dir", str(tmp_path), "--results-dir", str(tmp_path)]) == 0
    out = capsys.readouterr().out
    assert all(part in out for part in ("on one GPU", "GB on the GPU", "arithmetic", "fit in 30 min"))
