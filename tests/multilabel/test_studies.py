"""The end-to-end study with its placebo and three epochs, and the study of a hidden label."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
import torch
from scipy import special, stats

from properlabels import calibration, losses
from properlabels.data.multilabel import Labels
from properlabels.experiments import Context, Selection, get, runner
from properlabels.experiments.multilabel import _hidden, scores
from properlabels.experiments.multilabel._placebo import Placebo

EXPERIMENT = get("multilabel")


def run(folder, data=None, **selection):
    report = runner.run(EXPERIMENT, Selection(**selection), Context(data), results_dir=folder, workers=0)
    assert not report.unsuccessful, report.unsuccessful[0].error
    return report.records


def test_the_end_to_end_grid():
    runs = EXPERIMENT.grid(Selection(study="end-to-end"))
    assert {(r.experiment, r.profile, r.dataset) for r in runs} == {
        ("multilabel-end-to-end", "reduced", "voc2007")
    }
    cells = Counter((r.settings["backbone"], r.method, r.settings.get("weight", 1)) for r in runs)
    expected = [("small", name, 1) for name in (*losses.LOSSES, "cmll_placebo")]
    expected += [
        ("small", "cmll", 0.3),
        ("small", "cmll", 0.1),
        ("resnet18", "bce", 1),
        ("resnet18", "cmll", 1),
    ]
    assert cells == dict.fromkeys(expected, 5)


@pytest.mark.parametrize("backbone", ["small", "resnet18"])
def test_cmll_and_its_controls_train_equally_long(backbone):
    methods = ["bce", "cmll", "cmll_placebo"]
    runs = EXPERIMENT.grid(Selection(study="end-to-end", backbones=[backbone], methods=methods))
    assert len({(r.settings["epochs"], r.settings["learning_rate"]) for r in runs}) == 1


def test_options_choose_a_weight_and_a_network():
    def grid(**options):
        return EXPERIMENT.grid(Selection(study="end-to-end", methods=["cmll"], seeds=[0], options=options))

    assert [r.experiment.removeprefix("multilabel-") for r in grid(weight=0.3)] == [
        "end-to-end",
        "end-to-end-custom",
    ]
    (chosen,) = grid(weight=2, network="resnet34")
    assert (chosen.settings["backbone"], chosen.settings["weight"]) == ("resnet34", 2)
    assert {r.experiment for r in grid(unreadable="skip")} == {"multilabel-end-to-end"}
    assert grid(unreadable="refuse") == grid()


def test_the_placebo_is_cmll_with_every_target_on_a_wrong_pair():
    rng = np.random.default_rng(0)
    logits, targets = torch.from_numpy(rng.normal(size=(40, 6))), torch.from_numpy(rng.random((40, 6)) < 0.4)
    placebo = Placebo(6, weight=0.7, seed=3)
    partner = placebo.partner.tolist()
    moved = {pair: tuple(sorted(partner[label] for label in pair)) for pair in combinations(range(6), 2)}
    assert sorted(moved.values()) == sorted(moved)
    assert all(pair != other for pair, other in moved.items())
    of_scores, of_labels = np.corrcoef(logits.tanh().numpy().T), np.corrcoef(targets.numpy().T)
    penalty = np.mean([abs(of_scores[pair] - of_labels[other]) for pair, other in moved.items()])
    assert placebo(logits, targets) == pytest.approx(losses.bce(logits, targets) + 0.7 * penalty)
    assert Placebo(6, seed=4).partner.tolist() != partner


def test_each_of_the_three_epochs_is_what_stopping_there_gives(tmp_path):
    def one(epochs):
        options = {"epochs": epochs, "width": 64, "learning_rate": 0.03}
        selection = {"methods": ["cmll"], "seeds": [0], "train_sizes": [96], "options": options}
        return run(tmp_path, study="stopping", **selection)[0]

    whole = one(12)
    metrics, curves = whole.metrics, whole.details["curves"]
    epochs = {
        "": 1 + np.argmin(curves["own_loss"]),
        "common_": 1 + np.argmin(curves["log_loss"]),
        "last_": 12,
    }
    assert len(set(epochs.values())) == 3
    for prefix, epoch in epochs.items():
        assert metrics[f"{prefix}epoch"] == epoch
        assert metrics[f"{prefix}validation_log_loss"] == curves["log_loss"][epoch - 1]
        stopped = one(int(epoch)).metrics
        assert all(metrics[prefix + name] == stopped[f"last_{name}"] for name in ("ace", "ace_floor", "map"))


def test_a_whole_network_keeps_its_curves_and_platt_scaling_at_each_epoch(small_voc, tmp_path):
    selection = {"datasets": ["voc2012"], "backbones": ["small"], "methods": ["bce"], "seeds": [0]}
    (record,) = run(tmp_path, small_voc, study="end-to-end", options={"epochs": 2}, **selection)
    curves = record.details["curves"]
    assert curves["own_loss"] == pytest.approx(curves["log_loss"], rel=1e-4)  # BCE is the log loss
    assert {name: len(values) for name, values in curves.items()} == dict.fromkeys(
        ["own_loss", "log_loss", "map", "auc", "ace", "ece"], 2
    )
    assert all("platt" in record.details[stage] for stage in scores.STAGES)


def test_the_noise_floor_is_the_error_of_predictions_that_are_right():
    rng = np.random.default_rng(0)
    probs = rng.beta(0.3, 2, (400, 5))
    draws = [rng.random(probs.shape) < probs for _ in range(300)]
    floor = scores.noise_floor(scores.reliability_bins(probs, Labels.complete(tuple("abcde"), draws[0])))
    for name in ("ece", "ace", "mce"):
        error = np.mean([getattr(calibration, name)(probs, y, average="pooled") for y in draws])
        assert floor[f"{name}_floor"] == pytest.approx(error, rel=0.1)


def two_labels(rows, ratio, seed):
    """Predictions that are right, and labels with a known odds ratio; and the four outcomes' chances."""
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(0.2, 0.8, (2, rows))
    total = 1 + (a + b) * (ratio - 1)  # Plackett's formula
    both = (total - np.sqrt(total**2 - 4 * ratio * (ratio - 1) * a * b)) / (2 * (ratio - 1))
    chances = np.column_stack([1 - a - b + both, b - both, a - both, both])
    outcome = (rng.random((rows, 1)) > chances.cumsum(1)).sum(1)
    labels = Labels.complete(("a", "b"), np.column_stack([outcome >= 2, outcome % 2 == 1]))
    return _hidden.Predictions(torch.from_numpy(special.logit(np.column_stack([a, b]))), labels), chances


def test_odds_ratios_fitted_afterwards_find_the_truth_and_give_bayes_rule():
    train, validation = (two_labels(6000, 6, seed)[0] for seed in (0, 1))
    test, chances = two_labels(2000, 6, 2)
    model = _hidden.fit_odds_ratios(train)
    assert model.log_odds_ratios()[0, 1].item() == pytest.approx(np.log(6), abs=0.15)
    a, b = test.labels.targets.T
    seen = chances[np.arange(2000), 2 * a + b]
    others = chances[np.arange(2000), 2 * ~a + b], chances[np.arange(2000), 2 * a + ~b]
    best = -np.mean([np.log(seen / (seen + other)) for other in others])
    found = _hidden.scores(model, validation, test)
    assert (found["given_one_log_loss"], found["hidden_log_loss"]) == pytest.approx((best, best), abs=2e-3)
    ignoring = -stats.bernoulli.logpmf(test.labels.targets, test.logits.sigmoid()).mean()
    assert _hidden.scores(losses.OddsRatioLoss(2), validation, test)["hidden_log_loss"] == pytest.approx(
        ignoring
    )


def test_a_hidden_or_unknown_label_is_never_evidence():
    model = losses.OddsRatioLoss(3)
    model.association.data.fill_(1.0)
    logits, known = torch.zeros(1, 3), np.array([[True, True, False]])

    def about_the_first(targets):
        labels = Labels(("a", "b", "c"), np.array([targets], bool), known)
        return _hidden.evidence(model, _hidden.Predictions(logits, labels))[0, 0].sum()

    assert about_the_first([0, 1, 0]) == about_the_first([1, 1, 1]) > 0 > about_the_first([1, 0, 1])


def test_shown_labels_help_on_the_constructed_task(tmp_path):
    selection = {"seeds": [0], "train_sizes": [320], "options": {"width": 0, "epochs": 6}}
    found = {record.run.method: record.metrics for record in run(tmp_path, study="hidden-label", **selection)}
    bce = found["bce"]
    assert bce["hidden_log_loss"] == pytest.approx(bce["log_loss"], rel=1e-4)
    assert (
        max(bce["afterwards_hidden_log_loss"], found["odds_ratio"]["hidden_log_loss"]) < 0.9 * bce["log_loss"]
    )
