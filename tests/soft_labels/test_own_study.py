"""A plugin's network, its own split and truth, the tuned study, and saved predictions."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from properlabels import cli, plugins
from properlabels.data import classification
from properlabels.errors import DataError, InputError
from properlabels.evidence.summaries import require_pair
from properlabels.experiments import Context, Selection, plan, predictions, runner
from properlabels.experiments.options import Sweep
from properlabels.experiments.soft_labels import EXPERIMENT, datasets, methods, world
from properlabels.training import hooked, mlp, modules

PLUGIN = """
import numpy as np
from torch import nn
from properlabels import plugins

KEPT = nn.Conv2d(1, 4, 3)  # as a pretrained layer would be
nn.init.constant_(KEPT.weight, 0.1)
nn.init.zeros_(KEPT.bias)

@plugins.network("cnn")
def cnn(shape, outputs, width=8):
    assert shape == (1, 4, 4)
    layers = nn.Flatten(), nn.LazyLinear(width), nn.BatchNorm1d(width), nn.Dropout(0.1)
    return nn.Sequential(KEPT, *layers, nn.Linear(width, outputs))

@plugins.soft_label_dataset("votes")
def votes(data_dir):
    labels = np.arange(120) % 3
    images = np.random.default_rng(0).normal(0, 0.3, (120, 1, 4, 4))
    images[np.arange(120), 0, labels] += 1
    truth = 0.1 + 0.7 * np.eye(3)[labels]
    return images[:90], truth[:90], images[90:], truth[90:]

@plugins.soft_label_method("mirrored")
def mirrored(sample):
    assert sample.features.shape[1:] == (1, 4, 4)
    return plugins.Training(np.eye(3)[sample.labels], lambda x, y: (x[..., ::-1], y))

@plugins.soft_label_method("smoothed")
def smoothed(sample):
    hard = np.eye(3)[sample.labels]
    return sample.weight * hard + (1 - sample.weight) * (1 - hard) / 2
"""
CNN = {"network": "cnn", "epochs": 6, "learning_rate": 0.02, "batch_size": 16}


def context(text=PLUGIN):
    return Context(plugins=(("mine.py", text),))


def run(folder, names, options=CNN, study=None, text=PLUGIN, **pool):
    selection = Selection("quick", ["votes"], names, [0], [80], study=study, options=options)
    return runner.run(EXPERIMENT, selection, context(text), results_dir=folder, **{"workers": 0} | pool)


def test_a_network_trains_as_in_a_plain_loop():
    rng = np.random.default_rng(0)
    task = mlp.Task(rng.random((40, 16), np.float32), rng.dirichlet(np.ones(3), 40), 5)
    recipe = mlp.Recipe(epochs=5, learning_rate=0.01, schedule="cosine", optimiser="adamw")

    def builder(shape, outputs):
        return nn.Sequential(nn.Conv2d(shape[0], 2, 3), nn.Tanh(), nn.Flatten(), nn.Linear(8, outputs))

    ours = hooked.fit(task, recipe, builder=builder, shape=(1, 4, 4)).network
    model = modules.build(builder, (1, 4, 4), 3, 5)
    x, y = torch.tensor(task.features).view(-1, 1, 4, 4), torch.tensor(task.targets).float()
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=recipe.weight_decay)
    for order, rate in zip(task.orders(recipe), recipe.rates(), strict=True):
        optimiser.param_groups[0]["lr"] = rate
        for rows in torch.tensor(order).split(32):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(x[rows]), y[rows]).backward()
            optimiser.step()
    torch.testing.assert_close(ours.state_dict(), model.state_dict())


def test_runs_of_a_network_learn_pair_resume_and_do_not_touch_each_other(tmp_path, monkeypatch):
    monkeypatch.setattr(world, "train_generator", None)  # the data set brings its truth
    names = ["hard", "sd", "glle", "t1oc", "mirrored"]
    found = run(tmp_path / "a", names).records
    assert [record.error for record in found] == [None] * 5
    assert all(record.metrics["accuracy"] > 0.8 for record in found)
    assert "hidden" not in found[0].run.settings and "generator_accuracy" not in found[0].metrics
    require_pair(found[0], run(tmp_path / "a", ["mirrored"], {"epochs": 1}).records[0])
    assert run(tmp_path / "a", names).computed == 0
    assert run(tmp_path / "a", ["hard"], text=PLUGIN + "# edited").computed == 1
    for alone in (*run(tmp_path / "b", ["t1oc"]).records, *run(tmp_path / "c", ["sd"]).records):
        together = found[names.index(alone.run.method)]
        assert (alone.metrics, alone.details) == (together.metrics, together.details)


def test_a_networks_parameter_reaches_it_and_a_gpu_stacks_only_perceptrons(tmp_path):
    narrow, wide = run(tmp_path, ["hard"], CNN | {"cnn.width": Sweep([2, 8])}).records
    assert narrow.run.settings["cnn.width"] == 2 and narrow.details["losses"] != wide.details["losses"]
    selection = Selection(
        "quick", ["votes"], ["hard", "ls"], [0], [80], options={"network": Sweep(["cnn", "mlp"])}
    )
    made = plan.make(EXPERIMENT, selection, replace(context(), device="cuda"))
    assert [len(group) for group in EXPERIMENT.group(made.runs, made.context)] == [1, 1, 2]


def test_a_dask_worker_gives_the_same_record_and_sends_its_predictions_back(tmp_path):
    distributed = pytest.importorskip("distributed", reason="needs the 'dask' extra")
    local = {"protocol": "tcp://", "host": "127.0.0.1", "local_directory": str(tmp_path)}
    local |= {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster:
        pool = {"workers": None, "scheduler": cluster.scheduler_address, "predictions_dir": tmp_path}
        (there,) = run(tmp_path / "a", ["t1oc"], **pool).records
    assert there.metrics == run(tmp_path / "b", ["t1oc"]).records[0].metrics
    assert predictions.path(tmp_path, there.run).is_file()


def test_saved_predictions_give_audit_and_compare_the_records_scores(tmp_path, capsys):
    found = run(tmp_path, ["hard", "t1oc"]).records
    assert run(tmp_path, ["hard", "t1oc"], predictions_dir=tmp_path / "p").computed == 2
    assert run(tmp_path, ["hard", "t1oc"], predictions_dir=tmp_path / "p").computed == 0
    a, b = (str(predictions.path(tmp_path / "p", record.run)) for record in found)
    assert np.load(a)["ids"].tolist() == list(range(90, 120))
    assert cli.main(["audit", a, a, "--task", "multiclass", "--json"]) == 0
    audit = json.loads(capsys.readouterr().out)
    for name in ("accuracy", "log_loss", "brier"):
        assert audit[name] == pytest.approx(found[0].metrics[name], 1e-5)
    assert cli.main(["compare", a, b, a, "--task", "multiclass", "--json"]) == 0
    compared = json.loads(capsys.readouterr().out)["metrics"]["brier"]
    assert compared["b"] == pytest.approx(found[1].metrics["brier"], 1e-5)
    with pytest.raises(InputError, match="None of the selected runs has test probabilities"):
        run(tmp_path, ["svm"], {}, "tuned", predictions_dir=tmp_path / "p")


def test_a_plugin_is_tuned_as_the_built_in_method_that_it_copies(tmp_path):
    ls, copy = run(tmp_path, ["ls", "smoothed"], {}, "tuned").records
    assert copy.metrics == pytest.approx(ls.metrics) and len(copy.details["candidates"]) == 5


def test_tuning_hides_the_validation_rows_and_gives_rates_to_a_method_with_no_lambda(tmp_path, monkeypatch):
    seen, soften = [], methods.soften
    monkeypatch.setattr(methods, "soften", lambda *given: seen.append(len(given[1].labels)) or soften(*given))
    (record,) = run(tmp_path, ["mirrored"], {"network": "cnn"}, "tuned").records
    assert set(seen[:-1]) == {64} and seen[-1] == 80
    assert len({each["learning_rate"] for each in record.details["candidates"]}) == 5


@pytest.mark.parametrize(
    ("names", "options", "study", "message"),
    [
        (["hard"], {"network": "cn"}, None, "Did you mean 'cnn'"),
        (["hard"], {"network": "cnn", "hidden": 8}, None, "not those of cnn"),
        (["hard"], {"cnn.width": 3}, None, "has no run in this selection"),
        (["smoothed"], {}, "runner-up", "cannot make that change to the plugin 'smoothed'"),
    ],
)
def test_a_selection_that_would_mislead_is_refused(tmp_path, names, options, study, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, names, options, study)


@pytest.mark.parametrize(
    ("made", "message"),
    [
        (nn.Linear(5, 2), r"logits of shape \(2, 3\); got \(2, 2\)"),
        (nn.Conv2d(1, 2, 3), r"cannot take examples of shape \(5,\)"),
        (None, "must return a torch.nn.Module"),
    ],
)
def test_a_network_that_does_not_fit_says_why(made, message):
    with pytest.raises(InputError, match=message):
        modules.build(lambda shape, outputs: made, (5,), 3, 0)


def loaded(*parts, monkeypatch):
    monkeypatch.setattr(plugins, "active", lambda *_: {"own": lambda folder: parts})
    return datasets.load("own", Context())


def test_an_own_split_is_part_of_the_data_and_its_test_rows_do_not_set_the_scale(monkeypatch):
    x, y = np.array([[0], [2], [1], [4]]), ["a", "b", "a", "b"]
    data = loaded(x[:2], y[:2], x[2:], y[2:], monkeypatch=monkeypatch)
    assert (data.features.ravel().tolist(), data.fixed_test) == ([0, 1, 0.5, 2], 2)
    assert data.digest != loaded(x[:3], y[:3], x[3:], y[3:], monkeypatch=monkeypatch).digest
    with pytest.raises(DataError, match=r"\[3, 1, 3, 1\] rows"):  # the order of train_test_split
        loaded(x[:3], x[3:], y[:3], y[3:], monkeypatch=monkeypatch)


def test_bytes_are_scaled_and_distributions_are_matched_by_their_headings(monkeypatch):
    images, truth = np.full((1, 2, 2), 51, np.uint8), pd.DataFrame({"cat": [0.33], "dog": [0.66]})
    data = loaded(images, truth, images, truth[["dog", "cat"]], monkeypatch=monkeypatch)
    assert data.features == pytest.approx(np.full((2, 4), 0.2)) and data.shape == (2, 2)
    assert data.classes == ("cat", "dog") and data.truth == pytest.approx(np.tile([1 / 3, 2 / 3], (2, 1)))
    with pytest.raises(DataError, match="Divide counts of votes"):
        classification.from_arrays("own", [[1], [2]], [[3, 1], [0, 4]])


def test_the_runner_up_of_a_unanimous_row_favours_no_class():
    labels = np.full(3000, 3)
    sample = methods.Sample(None, labels, np.eye(4)[labels], 0.9, np.random.default_rng(0), may_tie=True)
    assert methods.runner_ups(sample, 1).mean(axis=0) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0], abs=0.04)
