"""Estimates count the work that the first run does for all, and only while it is still to do."""

import re

import pytest

from properlabels import cli, records
from properlabels.experiments import Context, Selection, _seconds, plan, progress
from properlabels.experiments.soft_labels import EXPERIMENT


def test_a_dry_run_counts_a_generator_only_while_it_must_be_trained(bench, monkeypatch, tmp_path, capsys):
    def estimate(*arguments):
        assert cli.main([*arguments, "--dry-run"]) == 0
        return capsys.readouterr().out

    monkeypatch.setenv("PROPERLABELS_CACHE", str(tmp_path / "cache"))
    assert estimate(*bench.arguments()).count("for the label generator of blobs") == 1
    assert cli.main(bench.arguments("--workers", "0")) == 0
    assert "generator" not in estimate(*bench.arguments("--seed", "1"))
    no_data = f"run soft-labels --dataset kmnist --method ls --seed 9 --train-size 10 --data-dir {tmp_path}"
    assert "generator" not in estimate(*no_data.split(), "--profile", "paper")
    unpublished = estimate(*no_data.split(), "--profile", "reduced")
    total, generator = map(int, re.findall(r"(?:time: about|includes) (\d+) s", unpublished))
    assert 10 < generator <= total


def test_a_run_that_trains_its_generator_is_not_called_stuck(tmp_path):
    selection = Selection("reduced", ["cifar10"], ["ls"], [0, 1], [10])
    made = plan.make(EXPERIMENT, selection, Context(tmp_path))
    (first, second), needed = made.runs, made.preparations(made.runs)
    shown = progress.Progress(dict.fromkeys(made.runs, 1.0), needed, shown=False)
    shown.started([first])
    assert needed[first].seconds > 25 and "stuck" not in shown._slowest(progress.time.monotonic() + 800)
    shown.finished([records.Record(first, records.Status.OK)])
    shown.started([second])
    assert "may be stuck" in shown._slowest(progress.time.monotonic() + 800)


def test_a_slower_processor_lengthens_the_estimate_and_changes_no_choice_by_cost(monkeypatch, tmp_path):
    (run,) = EXPERIMENT.grid(Selection("recovered", ["kmnist"], ["hard"], [0], [1000]))
    estimates, costs = {}, set()
    for capability in ("AVX512", "AVX2"):
        monkeypatch.setattr("torch.backends.cpu.get_cpu_capability", lambda name=capability: name)
        estimates[capability] = _seconds.of_run(EXPERIMENT, run, Context(tmp_path))
        costs.add(EXPERIMENT.cost(run).seconds)
    assert estimates["AVX2"] > 2 * estimates["AVX512"]
    assert costs == {estimates["AVX512"]}


def test_sd_costs_as_much_alone_as_with_the_hard_run_that_teaches_it(tmp_path, capsys):
    def minutes(*methods):
        command = (
            "run soft-labels --profile recovered --dataset kmnist --seed 9 --train-size 4000 --workers 1"
        )
        chosen = [f"--method={method}" for method in methods]
        assert cli.main([*command.split(), *chosen, "--data-dir", str(tmp_path), "--dry-run"]) == 0
        amount, unit = re.search(r"time: about ([\d.]+) (min|h)", capsys.readouterr().out).groups()
        return float(amount) * (60 if unit == "h" else 1)

    assert minutes("sd") == minutes("sd", "hard") > 1.8 * minutes("hard")


@pytest.mark.parametrize(
    ("profile", "dataset", "measured_gigabytes"),
    [
        ("recovered", "pendigits", 0.78),
        ("recovered", "har", 0.93),
        ("recovered", "kmnist", 2.19),
        ("recovered", "cifar10", 2.96),
        ("paper", "kmnist", 2.6),
        ("reduced", "cifar10", 2.09),  # with the training of its generator
    ],
)
def test_the_estimate_of_memory_is_near_the_measured_peak(profile, dataset, measured_gigabytes):
    (run,) = plan.grid(EXPERIMENT, Selection(profile, [dataset], ["t1oc"], [0], [1000]), Context())
    assert 0.85 < EXPERIMENT.cost(run).memory_bytes / 1e9 / measured_gigabytes < 4 / 3
