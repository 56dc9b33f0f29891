"""The tuned study gives equal budgets, and chooses on the training labels alone."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import SVC

from properlabels import experiments
from properlabels.data import classification
from properlabels.errors import InputError
from properlabels.experiments import Context, Selection
from properlabels.experiments.soft_labels import EXPERIMENT, protocol, tuned, world
from properlabels.training import mlp


@pytest.fixture(scope="module")
def truth():
    return world.generate(classification.load("digits"), protocol.PROFILES["quick"].generator)


def one(method, study="tuned"):
    (run,) = EXPERIMENT.grid(Selection("quick", [], [method], [0], [60], study=study))
    return run


@pytest.mark.parametrize("method", ["hard", "ls", "t1oc"])
def test_every_method_gets_five_different_trainings_around_the_best_rate(method):
    def train(rate, weight):
        return tuned.Candidate(abs(np.log(rate / 2.5e-3)), rate, weight, 1)

    tried = [(each.learning_rate, each.weight) for each in tuned.search(one(method), train)]
    assert len(set(tried)) == len(tried) == 5
    last = [(1.118e-3, 1), (5.59e-3, 1)] if method == "hard" else [(2.5e-3, 0.75), (2.5e-3, 0.6)]
    assert np.allclose(tried[3:], last, rtol=1e-3)


def test_the_validation_score_is_the_brier_score_whatever_the_temperature():
    labels, calibrated = np.array([0, 0, 0, 0, 1]), np.tile([0.8, 0.2], (5, 1))
    sharpened = calibrated**2 / (calibrated**2).sum(axis=1, keepdims=True)
    assert [tuned.scaled_brier(each, labels) for each in (calibrated, sharpened)] == pytest.approx([0.32] * 2)


def test_a_candidate_holds_its_last_rows_out_and_stops_when_it_no_longer_improves(truth, monkeypatch):
    scores, tasks, fit = iter([5, 3, 4, 2, 6, 6, 6, 0]), [], mlp.fit
    monkeypatch.setattr(tuned, "scaled_brier", lambda probs, labels: next(scores) * len(labels))
    monkeypatch.setattr(mlp, "fit", lambda given, *rest: tasks.extend(given) or fit(given, *rest))
    sample = tuned.Sample(truth.data.features[:60], truth.data.labels[:60], truth.probs[:60], 1.0, None)
    assert tuned.train_candidate(one("ls"), sample, 1e-3, 0.6, "cpu") == (2 * 12, 1e-3, 0.6, 4)
    assert np.array_equal(tasks[0].features, sample.features[:48]) and tasks[0].targets.max() == 0.6


@pytest.mark.parametrize("method", ["t1oc", "svm"])
def test_no_choice_depends_on_rows_outside_the_training_set(truth, method):
    outside = np.setdiff1d(np.arange(1797), world.draw(truth, 0, 60).train)
    features, probs = truth.data.features.copy(), truth.probs.copy()
    features[outside], probs[outside] = 1 - features[outside], np.roll(probs[outside], 1, axis=1)
    spoilt = replace(truth, data=replace(truth.data, features=features), probs=probs)
    usual = experiments.of_run(one(method)).compute(one(method), Context())
    changed = tuned.compute(one(method), spoilt, "cpu")
    moved = {name for name in usual.metrics if usual.metrics[name] != changed.metrics[name]}
    of_test_rows = ("accuracy", "log_loss", "brier", "ece", "generator_accuracy")
    assert moved == {name for name in usual.metrics if name.startswith(of_test_rows)}
    assert usual.metrics["accuracy"] > 0.5
    assert usual.details["trial"] == EXPERIMENT.compute(one("hard", None), Context()).details["trial"]


def test_an_image_set_has_the_svm_alone_on_the_headline_runs_generator():
    def grid(methods, study="tuned"):
        return EXPERIMENT.grid(Selection("paper", ["cifar10"], methods, study=study))

    runs = grid([])
    assert [(run.method, run.settings["train_size"], run.seed) for run in runs] == [
        ("svm", 1000, seed) for seed in range(5)
    ]
    headline = grid(["t1oc"], None)[0]
    assert protocol.recipe(runs[0].settings, "generator_") == protocol.recipe(headline.settings, "generator_")
    with pytest.raises(InputError, match="On cifar10 the tuned study has only the method svm"):
        grid(["svm", "ls"])


def test_the_svm_is_scikit_learns_own_search(truth):
    features, labels = truth.data.features.astype(float), truth.data.labels
    settings = {"folds": 3, "costs": [0.1, 10], "gammas": [1, 30]}
    predicted, chosen = tuned.tuned_svm(features[:90], labels[:90], features[90:400], settings)
    theirs = GridSearchCV(SVC(gamma="scale"), {"C": [0.1, 10]}, cv=KFold(3)).fit(features[:90], labels[:90])
    assert (chosen["cost"], chosen["gamma"]) == (10, 1)
    assert np.array_equal(predicted, theirs.predict(features[90:400]))
