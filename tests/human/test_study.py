"""The study's draws, labels and scoring on constructed data, and its published records."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import rel_entr, softmax
from sklearn.linear_model import LogisticRegression

from properlabels import experiments, softlabels
from properlabels.claims.soft import human as evidence
from properlabels.data.human import Annotations
from properlabels.errors import InputError
from properlabels.estimator import SoftLabelClassifier
from properlabels.experiments import Context, Selection
from properlabels.experiments.human import (
    EXPERIMENT,
    classifiers,
    features,
    hints,
    protocol,
    scoring,
    trial,
)
from properlabels.records import Status

RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(2300, 4)).astype(np.float32)
VOTES = RNG.multinomial(30, softmax(3 * FEATURES.astype(float), axis=1))
IMAGES = np.repeat(np.arange(0, 600, 3), 3)
LABELS = softlabels.sample(VOTES[IMAGES] / 30, RNG)
ANSWERS = Annotations(
    image=IMAGES,
    label=LABELS,
    confidence=np.full(600, 0.8),
    runner_up=RNG.integers(-1, 4, 600),
    runner_up_confidence=np.full(600, 0.1),
    ruled_out=np.zeros((600, 4), bool),
    classes=tuple("abcd"),
)
MATERIAL = trial.Material(np.zeros((2300, 1, 1, 1), np.uint8), VOTES, ANSWERS)


@pytest.mark.parametrize("answers", [ANSWERS, None])
def test_no_image_is_used_twice_and_the_labels_are_peoples(answers):
    drawn = trial.draw(replace(MATERIAL, annotations=answers), 0, 200, 500)
    assert sorted([*drawn.train, *drawn.validation, *drawn.test]) == list(range(2300))
    votes = VOTES if answers is None else np.zeros_like(VOTES)
    if answers is not None:
        np.add.at(votes, (IMAGES, LABELS), 1)
    spent = softlabels.one_hot(drawn.labels, 4) + softlabels.one_hot(drawn.second_labels, 4)
    assert (spent <= votes[drawn.train]).all()


def test_stated_probabilities_by_hand():
    answers = Annotations(
        image=np.zeros(4, int),
        label=np.zeros(4, int),
        confidence=np.array([0.6, 0.9, 0.7, 0.5]),
        runner_up=np.array([1, 1, 0, -1]),
        runner_up_confidence=np.array([0.3, 0.3, 0.7, np.nan]),
        ruled_out=np.array([[0, 0, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0], [0, 1, 1, 1]], bool),
        classes=tuple("abcd"),
    )
    expected = [[0.6, 0.3, 0.1, 0], [0.75, 0.25, 0, 0], [0.7, 0.1, 0.1, 0.1], [1, 0, 0, 0]]
    assert trial.stated(answers) == approx(np.array(expected))


def test_the_controls_keep_each_classs_hints_and_lose_the_examples():
    drawn = trial.draw(MATERIAL, 0, 200, 500)
    own, mean, shuffled = (hints.additional(name, drawn) for name in ("runner-up", "class-mean", "shuffled"))
    assert not own[np.arange(200), drawn.labels].any() and (own != shuffled).any(axis=1).mean() > 0.4
    for rows in (drawn.labels == label for label in range(4)):
        assert sorted(own[rows].tolist()) == sorted(shuffled[rows].tolist())
        assert mean[rows] == approx(np.tile(own[rows].mean(axis=0), (rows.sum(), 1)))


def test_the_recorded_terms_sum_to_the_divergence():
    drawn = trial.draw(MATERIAL, 0, 200, 500)
    found = hints.decomposition(drawn)
    hint = (hints.additional("runner-up", drawn) + hints.additional("ls", drawn)) / 2
    divergence = rel_entr(drawn.truth, softlabels.mix(drawn.labels, hint, 0.9)).sum(axis=1).mean()
    bias = found.details["bias"]["runner-up"][hints.EVEN_SHARES.index(0.5)]
    assert bias + found.metrics["variance_paper"] == approx(divergence, abs=1e-5)


def test_the_linear_classifier_is_scikit_learns():
    inputs, targets = FEATURES[:200], VOTES[:200] / 30
    ((_, network),) = classifiers.fit({"classifier": "linear", "penalties": [0.1]}, inputs, targets, 0, "cpu")
    theirs = SoftLabelClassifier(LogisticRegression(C=1 / (0.1 * 200), tol=1e-8)).fit(inputs, targets)
    assert softmax(classifiers.logits(network, inputs), axis=1) == approx(
        theirs.predict_proba(inputs), abs=2e-3
    )


def test_lambda_is_chosen_on_validation_images_even_where_the_test_images_disagree():
    def candidate(weight, sign):
        return scoring.Candidate(weight, {}, [(sign * np.eye(2, dtype=np.float32), np.zeros(2, np.float32))])

    inputs, truth = np.eye(2, dtype=np.float32), np.array([[0.8, 0.2], [0.2, 0.8]])
    validation, test = scoring.HeldOut(inputs, truth), scoring.HeldOut(inputs, 1 - truth)
    found = scoring.score([candidate(0.9, -1), candidate(0.5, 1)], validation, test)
    assert (found["weight"], found["weight_cross_entropy"]) == (0.5, 0.5)
    assert (found["accuracy"], found["accuracy_paper"]) == (0, 1)
    assert found["temperature"] == approx(1 / np.log(4), abs=1e-2)
    assert found["cross_entropy"] == approx(np.log(1 + np.e) - 0.2)


def test_runs_learn_and_are_paired(monkeypatch):
    monkeypatch.setattr(trial, "load", lambda dataset, context: MATERIAL)
    monkeypatch.setattr(features, "frozen", lambda material, resolution, device: FEATURES)
    context = Context()
    selection = Selection("reduced", ["cifar10s"], ["hard", "crowd"], [0], [200], study="human")
    runs = experiments.get("soft-labels").grid(selection)
    outcomes = {(run.method, run.settings["classifier"]): EXPERIMENT.compute(run, context) for run in runs}
    assert len({outcome.details["trial"] for outcome in outcomes.values()}) == 1
    for classifier in protocol.CLASSIFIERS:
        hard, crowd = (outcomes[method, classifier].metrics for method in ("hard", "crowd"))
        assert hard["accuracy"] > 0.8 and crowd["cross_entropy_scaled"] < hard["cross_entropy_scaled"]
    with pytest.raises(InputError, match="from 2 to 200"):
        EXPERIMENT.check(replace(runs[0], settings={**runs[0].settings, "train_size": 201}), context)


def test_the_tuned_study_falls_back_on_hard_labels_when_a_hint_misleads(monkeypatch):
    def wrong_or_none(method, drawn):
        return softlabels.one_hot((drawn.labels + (method == "crowd")) % 4, 4)

    monkeypatch.setattr(trial, "load", lambda dataset, context: MATERIAL)
    monkeypatch.setattr(features, "frozen", lambda material, resolution, device: FEATURES)
    monkeypatch.setattr(hints, "additional", wrong_or_none)
    selection = Selection("reduced", ["cifar10s"], ["hard", "crowd"], [0], [200], study="human-tuned")
    linear, network = EXPERIMENT.group(experiments.get("soft-labels").grid(selection), Context())
    for group in (linear, network):
        hard, misled = EXPERIMENT.compute_group(group, Context())
        assert misled == hard and hard.metrics["weight"] == 1 and hard.metrics["accuracy"] > 0.8
    assert EXPERIMENT.compute(network[1], Context()) == misled
    assert hard.metrics["learning_rate"] in protocol.TUNED_NETWORK["learning_rates"]


def test_the_published_study_is_whole():
    study = evidence.runs(tuned=False)
    assert {replace(r.run, data="") for r in study.records if r.status is Status.OK} == set(study.planned)
    assert len({run.seed for run in study.planned}) == 10
