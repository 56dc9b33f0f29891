from dataclasses import replace

import numpy as np
import pytest

from properlabels import locations
from properlabels.data import classification
from properlabels.experiments import Context, Selection, plan
from properlabels.experiments.soft_labels import EXPERIMENT, scoring, world
from properlabels.training import mlp
from properlabels.training.mlp import stacked

SMALL = mlp.Recipe(hidden=(16,), epochs=3)


@pytest.fixture(scope="module")
def truth():
    return world.generate(classification.load("digits"), SMALL)


def test_the_paper_profile_is_the_printed_protocol():
    runs = EXPERIMENT.grid(Selection("paper"))
    assert len(runs) == (288 + 320) * 5
    assert next(run for run in runs if run.method == "t2oc").settings == {
        "train_size": 500,
        "weight": 0.9,
        "hidden": [5000],
        "epochs": 100,
        "batch_size": 32,
        "learning_rate": 0.0005,
        "weight_decay": 0.0002,
        "generator_hidden": [5000],
        "generator_epochs": 100,
        "generator_batch_size": 512,
        "generator_learning_rate": 0.0005,
        "generator_weight_decay": 0.0002,
    }


def test_the_sweep_has_its_own_name_and_only_weighted_methods():
    runs = EXPERIMENT.grid(Selection("paper", study="weight"))
    assert {(run.experiment, run.method, run.settings["weight"]) for run in runs} == {
        ("soft-labels-weight", method, weight) for method in ("t1oc", "t2oc") for weight in (0.85, 0.8, 0.75)
    }


def test_a_trial_tests_on_half_and_never_trains_on_it(truth):
    small, large, other = world.draw(truth, 0, 50), world.draw(truth, 0, 899), world.draw(truth, 1, 50)
    assert sorted([*large.train, *large.test]) == list(range(1797))
    assert len(large.test) == 898
    assert np.array_equal(small.train, large.train[:50])
    assert np.array_equal(small.labels, large.labels)
    assert not np.array_equal(small.labels, other.labels)
    assert not np.array_equal(small.train, other.train)


def test_the_generator_is_trained_once_and_a_damaged_cache_is_mended(truth, monkeypatch):
    calls, train = [], mlp.train
    monkeypatch.setattr(mlp, "train", lambda *arguments: calls.append(1) or train(*arguments))
    assert np.array_equal(world.generate(truth.data, SMALL).probs, truth.probs)
    assert not calls
    for path in locations.cache_dir().glob("generators/*.npz"):
        path.write_bytes(path.read_bytes()[:100])
    assert np.array_equal(world.generate(truth.data, SMALL).probs, truth.probs)
    assert calls == [1]
    assert not np.array_equal(world.generate(truth.data, replace(SMALL, epochs=4)).probs, truth.probs)


def test_the_three_scores_use_three_sets_of_labels():
    data = classification.Dataset(np.zeros((5, 1), np.float32), np.array([0, 1, 1, 0, 1]), ("a", "b"))
    toy = world.World(data, np.tile([0.64, 0.36], (5, 1)), np.array([0, 1]))
    trial = world.Trial(np.array([0]), np.arange(1, 5), np.array([0, 0, 0, 1, 1]))
    probs = np.tile([0.8, 0.2], (4, 1))
    metrics = scoring.score(toy, trial, np.array([[1.0, 0.0]]), probs, np.ones(2), "fused").metrics
    assert metrics == pytest.approx(
        {
            "accuracy": 1,
            "accuracy_original": 0.25,
            "accuracy_sampled": 0.5,
            "total_variation": 0.36,
            "squared_hellinger": 0.2**2 + 0.6**2,
            "label_accuracy": 1,
            "label_confidence": 1,
            "generator_accuracy": 0.5,
            "log_loss": -np.log(0.8),
            "brier": 0.08,
            "ece": 0.2,
            "log_loss_sampled": -np.log(0.8 * 0.2) / 2,
            "brier_sampled": (0.08 + 1.28) / 2,
            "ece_sampled": 0.3,
        }
    )


def test_methods_differ_only_in_their_labels_and_a_stack_changes_no_score(truth, monkeypatch):
    monkeypatch.setattr(world, "generate", lambda *arguments: truth)
    context = Context()
    runs = plan.make(EXPERIMENT, Selection(seeds=[3], train_sizes=[40, 50]), context).runs
    stack, _ = EXPERIMENT.group(runs, replace(context, device="cuda"))
    assert [run.method for run in stack] == ["hard", "soft", "ls", "t1oc", "t2oc"]
    alone = [EXPERIMENT.compute(run, context).metrics for run in stack]

    seen = []
    monkeypatch.setattr(mlp, "fit", lambda tasks, *rest: seen.extend(tasks) or stacked.fit(tasks, *rest))
    together = [outcome.metrics for outcome in EXPERIMENT.compute_group(stack, context)]
    assert together == [pytest.approx(metrics, abs=0.005) for metrics in alone]
    assert len({(task.seed, task.features.tobytes()) for task in seen}) == 1
    assert len({task.targets.tobytes() for task in seen}) == 5
    assert len({task.targets.argmax(axis=1).tobytes() for task in [seen[0], *seen[2:]]}) == 1
