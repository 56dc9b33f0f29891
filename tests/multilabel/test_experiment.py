from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch import nn

from properlabels import losses
from properlabels.data.multilabel import Labels
from properlabels.errors import DataError, InputError
from properlabels.experiments import Context, Selection, get, runner
from properlabels.experiments.multilabel import protocol, scores
from properlabels.training.multilabel import backbones, loop

EXPERIMENT = get("multilabel")


def run(folder, data=None, **selection):
    report = runner.run(EXPERIMENT, Selection(**selection), Context(data), results_dir=folder, workers=0)
    assert not report.unsuccessful, report.unsuccessful[0].error
    return report


@pytest.fixture
def tiny_voc(small_voc, monkeypatch):
    """With a network small enough to stand in for both backbones."""

    def build(name, num_labels, *, pretrained):
        return nn.Sequential(
            nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(12, num_labels or backbones.RESOLUTION)
        )

    monkeypatch.setattr(backbones, "build", build)
    return small_voc


def test_the_paper_profile_is_section_6():
    runs = EXPERIMENT.grid(Selection("paper", seeds=[0]))
    assert len(runs) == 3 * 2 * 7
    for each in runs:
        settings = each.settings
        assert (settings["epochs"], settings["batch_size"], settings["learning_rate"]) == (100, 32, 1e-4)
        expected = {"resnet50": ("adam", 1e-5), "vit_b_32": ("adamw", 1e-2)}[settings["backbone"]]
        assert (settings["optimiser"], settings["weight_decay"]) == expected
        assert settings.get("weight") == (1 if each.method == "cmll" else None)
        assert settings["pretrained"] is False


def test_from_scratch_is_the_paper_profile_on_smaller_images():
    study = EXPERIMENT.grid(Selection(study="from-scratch"))
    paper = EXPERIMENT.grid(Selection("paper", ["voc2007"], ["bce", "cmll"], [0], backbones=["resnet50"]))
    changes = {"resolution": 112, "precision": "bfloat16"}
    assert study == [
        replace(
            each, experiment="multilabel-from-scratch", profile="reduced", settings=each.settings | changes
        )
        for each in paper
    ]


def test_half_precision_never_shares_a_key_with_full_precision():
    def one(**options):
        selection = Selection("paper", ["voc2012"], ["bce"], [0], backbones=["resnet50"], options=options)
        return EXPERIMENT.grid(selection)[0]

    assert one() == one(mixed_precision=False) == one(precision="float32")
    assert len({one(), one(mixed_precision=True), one(precision="bfloat16")}) == 3
    assert not EXPERIMENT.gpu_cost(one()).half


def test_every_loss_gets_as_many_candidates():
    runs = {
        replace(each, experiment="any")
        for study in protocol.STUDIES
        for each in EXPERIMENT.grid(Selection("reduced", datasets=["yeast"], seeds=[0], study=study))
    }
    assert Counter(each.method for each in runs) == dict.fromkeys(losses.LOSSES, 6)


def test_a_sweep_takes_a_costly_task_when_it_is_named():
    def covered(**selection):
        runs = EXPERIMENT.grid(Selection("reduced", study="knobs", **selection))
        return {(each.dataset, each.settings["backbone"]) for each in runs}

    assert ("enron", "none") not in covered()
    assert covered(datasets=["enron"]) == {("enron", "none")}
    assert covered(datasets=["voc2007"]) == {("voc2007", "resnet50"), ("voc2007", "vit_b_32")}
    assert covered(backbones=["resnet50"]) == {("voc2007", "resnet50")}


def test_only_standard_runs_carry_the_headline_name():
    def names(**selection):
        return {each.experiment for each in EXPERIMENT.grid(Selection("reduced", **selection))}

    assert names() == names(options={"batch_size": 32}) == {"multilabel"}
    assert names(options={"schedule": "constant", "optimiser": "adam"}) == {"multilabel"}
    assert (
        names(options={"schedule": "cosine"}) == names(options={"optimiser": "sgd"}) == {"multilabel-custom"}
    )
    assert names(study="lambda") == {"multilabel-lambda"}
    assert names(options={"epochs": 3}) == names(train_sizes=[50]) == {"multilabel-custom"}


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"profile": "reduced", "datasets": ["yest"]}, "Did you mean 'yeast'"),
        ({"profile": "recovered"}, "for soft-labels only"),
        ({"profile": "recovered", "study": "from-scratch"}, "for soft-labels only"),
        ({"options": {"schedule": "linear"}}, "constant or cosine"),
        ({"methods": ["cml"]}, "Did you mean 'cmll'"),
        ({"profile": "paper", "backbones": ["resnet"]}, "Did you mean 'resnet50'"),
        ({"datasets": ["voc2007"]}, "Use --profile reduced or paper"),
        ({"profile": "reduced", "datasets": ["yeast"], "backbones": ["resnet50"]}, "has no images"),
        ({"profile": "paper", "study": "wide"}, "need --profile reduced"),
        ({"study": "lambda", "methods": ["bce"]}, "lambda study"),
        ({"options": {"pretrained": True}}, "applies to none"),
        ({"profile": "paper", "options": {"pretrained": "False"}}, "true or false"),
        ({"options": {"epochs": 0}}, "whole number from 1"),
        ({"options": {"epochs": 1.5}}, "whole number from 1"),
        ({"options": {"weight": float("nan")}}, "a number from 0"),
        ({"study": "end-to-end", "datasets": ["yeast"]}, "needs images"),
        ({"study": "end-to-end", "backbones": ["resnet50"]}, "Choose from: small, resnet18"),
        ({"study": "end-to-end", "options": {"pretrained": True}}, "small has no pretrained weights"),
        ({"study": "hidden-label", "methods": ["focal"]}, "hidden-label study"),
        ({"profile": "paper", "options": {"network": "resnet7"}}, "Unknown backbone 'resnet7'"),
        ({"profile": "paper", "options": {"resolution": 64}}, "vit_b_32 takes only"),
        ({"train_sizes": [4001]}, "has 4000 training examples"),
    ],
)
def test_a_mistake_is_refused_before_training(tmp_path, selection, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, **selection)
    assert not list(tmp_path.iterdir())


def test_missing_data_is_never_replaced(tmp_path):
    with pytest.raises(DataError, match=r"trainval.txt is missing"):
        run(tmp_path, tmp_path, profile="reduced", datasets=["voc2007"])


def test_a_quick_run_is_repeatable_and_its_bins_give_its_errors(tmp_path):
    selection = {"methods": ["bce"], "seeds": [0], "options": {"epochs": 2}}
    (record,), (again,) = (run(tmp_path / name, **selection).records for name in "ab")
    assert (record.metrics, record.details) == (again.metrics, again.details)
    assert run(tmp_path / "a", **selection).computed == 0
    best = record.details["best"]
    for bins, metrics in ((best["bins"], record.metrics), (best["platt"]["bins"], best["platt"]["scores"])):
        count = np.array(bins["count"])
        gaps = np.abs(np.array(bins["positives"]) / count - bins["predicted"])
        assert count.sum() == 10_000 * 10
        expected = (gaps @ count / count.sum(), gaps.mean(), gaps.max())
        assert (metrics["ece"], metrics["ace"], metrics["mce"]) == pytest.approx(expected, abs=1e-4)


def test_the_schedule_and_the_optimiser_reach_the_trainer(tmp_path):
    def log_loss(**options):
        (record,) = run(tmp_path, methods=["bce"], seeds=[0], train_sizes=[64], options=options).records
        return record.metrics["log_loss"]

    assert len({log_loss(), log_loss(schedule="cosine"), log_loss(optimiser="sgd")}) == 3


def test_cmll_with_no_weight_is_bce(tmp_path):
    options = {"weight": 0, "epochs": 1}
    bce, cmll = run(tmp_path, methods=["bce", "cmll"], seeds=[1], train_sizes=[320], options=options).records
    assert cmll.metrics == pytest.approx(bce.metrics, rel=1e-3)


def test_a_knob_reaches_the_loss_and_its_link(tmp_path, monkeypatch):
    # SPA is proper for every k, but only through that k's link.
    seen, train_head, logits = [], protocol.train_head, torch.tensor([[-1.0, 2.0]])

    def watched(criterion, *arguments, link, **options):
        seen.append((criterion(logits, torch.zeros(1, 2)).item(), link(logits).tolist()))
        return train_head(criterion, *arguments, link=link, **options)

    monkeypatch.setattr(protocol, "train_head", watched)
    run(tmp_path, methods=["spa"], seeds=[0], study="knobs", train_sizes=[32], options={"epochs": 1})
    assert seen == [
        (losses.spa(logits, torch.zeros(1, 2), k=k).item(), losses.spa_link(logits, k=k).tolist())
        for k in (1, 2, 5)
    ]


def test_an_interrupted_paper_run_resumes_and_leaves_no_checkpoint(tiny_voc, tmp_path, monkeypatch):
    selection = {"profile": "paper", "datasets": ["voc2012"], "methods": ["cmll"], "backbones": ["vit_b_32"]}
    selection |= {"seeds": [0], "options": {"epochs": 3}}
    (unbroken,) = run(tmp_path / "a", tiny_voc, **selection).records
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    train_epoch, calls = loop.Trainer.train_epoch, []

    def interrupted(*arguments):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        train_epoch(*arguments)

    monkeypatch.setattr(loop.Trainer, "train_epoch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "b", tiny_voc, **selection)
    assert len(list((tmp_path / "cache").rglob("*.pt"))) == 1
    (resumed,) = run(tmp_path / "b", tiny_voc, **selection).records
    assert (len(calls), resumed.metrics) == (4, unbroken.metrics)
    assert not list((tmp_path / "cache").rglob("*.pt"))


def test_unknown_labels_have_separate_policies_and_changed_files_are_noticed(tiny_voc, tmp_path):
    def one(**options):
        selection = {"datasets": ["voc2012"], "methods": ["focal"], "backbones": ["resnet50"], "seeds": [0]}
        return run(tmp_path / "results", tiny_voc, profile="reduced", options=options, **selection).records[0]

    plain, trained, tested = one(), one(unknown_train="negative"), one(unknown_test="negative")
    counted = [sum(record.details["best"]["bins"]["count"]) for record in (plain, trained, tested)]
    assert counted[0] == counted[1] < counted[2] == 10 * 20
    assert (
        plain.metrics["validation_ace"]
        == tested.metrics["validation_ace"]
        != trained.metrics["validation_ace"]
    )
    (path,) = tiny_voc.rglob("cat_val.txt")
    path.write_text(path.read_text().replace("-1", "1"))
    assert one().run.data != plain.run.data


def test_auc_is_that_of_scikit_learn_with_ties_and_unknown_labels():
    rng = np.random.default_rng(0)
    probs, mask = rng.random((200, 4)).round(1), rng.random((200, 4)) < 0.8
    targets = (rng.random((200, 4)) < probs * [1, 0.3, 0.6, 0]) & mask  # the last label is never present
    found = scores.scores(probs, Labels(tuple("abcd"), targets, mask))
    each = [roc_auc_score(targets[mask[:, k], k], probs[mask[:, k], k]) for k in range(3)]
    assert found["auc"] == pytest.approx(np.mean(each))
    assert found["auc_pooled"] == pytest.approx(roc_auc_score(targets[mask], probs[mask]))


def test_the_errors_in_the_authors_bins_by_hand():
    # Label a has gaps of 0.05 (three rows) and 0.75 (one). Label b has one, of 0.22.
    probs = np.array([[0.02, 0.26], [0.05, 0.26], [0.08, 0.3], [0.75, 0.3]])
    targets = np.array([[0, 1], [0, 1], [0, 0], [0, 0]], bool)
    assert scores.errors_in_authors_bins(probs, Labels.complete(("a", "b"), targets)) == pytest.approx(
        {
            "ece_macro_10": (0.225 + 0.22) / 2,
            "ace_macro_10": (0.4 + 0.22) / 2,
            "ace_macro_10_with_empty": (0.08 + 0.022) / 2,
            "mce_macro_10": (0.75 + 0.22) / 2,
        }
    )


def test_correlations_use_the_rows_where_both_labels_are_known():
    rng = np.random.default_rng(0)
    values, mask = rng.random((40, 4)), rng.random((40, 4)) < 0.7
    values[:, 3] = 0.3
    found = dict(
        zip(zip(*np.triu_indices(4, 1), strict=True), scores.correlations(values, mask), strict=True)
    )
    for (i, j), value in found.items():
        both = mask[:, i] & mask[:, j]
        assert np.isnan(value) if j == 3 else value == pytest.approx(np.corrcoef(values[both].T)[i, j])


def test_pair_log_loss_under_independence_is_the_sum_of_two_log_losses():
    rng = np.random.default_rng(0)
    probs, targets, mask = rng.random((300, 60)), rng.random((300, 60)) < 0.4, rng.random((300, 60)) < 0.9
    each = -np.log(np.where(targets, probs, 1 - probs))
    known = mask[:, :, None] & mask[:, None, :] & ~np.eye(60, dtype=bool)
    labels = Labels(tuple(map(str, range(60))), targets & mask, mask)
    expected = (each[:, :, None] + each[:, None, :])[known].mean()
    assert scores.pair_log_loss(probs, labels, torch.sigmoid) == pytest.approx(expected, rel=1e-4)


PLUGIN = """
import numpy as np
from properlabels import losses, plugins

@plugins.loss("doubled", link=lambda logits: (2 * logits).sigmoid())
def doubled(logits, targets, *, mask=None):
    return losses.bce(2 * logits, targets, mask=mask)

@plugins.multilabel_dataset("signs")
def signs(data_dir):
    x = np.random.default_rng(0).normal(size=(400, 3))
    y = np.where(x[:, 2:] > 1, np.nan, x[:, :2] > 0)
    return x[:300], y[:300], x[300:], y[300:]
"""


def with_plugin(folder, text):
    selection = Selection(datasets=["signs"], methods=["doubled"], seeds=[0])
    return runner.run(
        EXPERIMENT, selection, Context(plugins=(("own.py", text),)), results_dir=folder, workers=0
    )


def test_a_plugin_adds_a_loss_and_a_data_set(tmp_path):
    (record,) = with_plugin(tmp_path, PLUGIN).records
    assert record.metrics["map"] > 0.98
    assert sum(record.details["best"]["bins"]["count"]) < 200
    assert with_plugin(tmp_path, PLUGIN + "# edited").computed == 1


OWN_LOSSES = """
from properlabels import plugins

@plugins.loss("brier", link=lambda logits, scale=1.0: (scale * logits).sigmoid())
def brier(logits, targets, *, mask=None, scale=1.0):
    return (((scale * logits).sigmoid() - targets) ** 2).mean()

@plugins.loss("broken")
def broken(logits, targets, *, mask=None):
    return (logits - targets) @ targets
"""


def test_a_plugins_loss_gets_float_targets_and_its_own_parameters(tmp_path):
    def records(methods, **options):
        selection = Selection(methods=methods, seeds=[0], train_sizes=[40], options={"epochs": 1, **options})
        context = Context(plugins=(("own.py", OWN_LOSSES),))
        report = runner.run(EXPERIMENT, selection, context, results_dir=tmp_path, workers=0)
        return {record.run.method: record for record in report.records}

    found = records(["brier", "broken"])
    assert "shapes cannot be multiplied" in found["broken"].error
    # At a scale of 0 the link says one half, whatever was learnt.
    flat = records(["brier"], **{"brier.scale": 0})["brier"]
    assert flat.metrics["brier"] == 0.25 != found["brier"].metrics["brier"]


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("x[:300], y[:300]", "four matrices"),
        ("x[:300], y[:299], x[300:], y[300:]", "do not fit together"),
        ("x[:300], 2 * y[:300] - 1, x[300:], y[300:]", "targets of 0, 1 or NaN"),
        ("np.load(data_dir / 'absent.npy')", "absent.npy"),
    ],
)
def test_a_plugins_bad_data_is_refused(tmp_path, ending, message):
    with pytest.raises(DataError, match=f"'signs'.*{message}"):
        with_plugin(tmp_path, PLUGIN.replace("x[:300], y[:300], x[300:], y[300:]", ending))
