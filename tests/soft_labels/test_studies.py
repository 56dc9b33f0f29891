"""What each study changes in the supervision."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from properlabels.data import classification
from properlabels.errors import InputError
from properlabels.experiments import Context, Selection, plan
from properlabels.experiments.soft_labels import EXPERIMENT, scoring, supervision, world
from properlabels.training import mlp

ROWS = 4000
TRUTH = np.array([0.5, 0.3, 0.15, 0.05], np.float32)


@pytest.fixture(scope="module")
def constant():
    """A constructed world in which every row has the same distribution."""
    features = np.random.default_rng(0).random((2 * ROWS, 2), dtype=np.float32)
    data = classification.Dataset(features, np.zeros(2 * ROWS, int), tuple("abcd"))
    return world.World(data, np.tile(TRUTH, (2 * ROWS, 1)), np.arange(5))


def labels(truth, study, method, size=ROWS, **change):
    runs = EXPERIMENT.grid(Selection(methods=[method], seeds=[0], train_sizes=[size], study=study))
    (run,) = (run for run in runs if change.items() <= run.settings.items())
    trial = world.draw(truth, 0, size)
    return supervision.of_run(run, truth, trial).labels, trial.labels[trial.train]


@pytest.mark.parametrize("rate", [0.2, 0.6, 1.0])
def test_the_runner_up_is_wrong_at_the_given_rate_and_never_the_label(constant, rate):
    soft, hard = labels(constant, "runner-up", "t1oc", runner_up_error=rate)
    assert np.allclose(soft[np.arange(ROWS), hard], 0.9)
    assert soft[hard == 0].mean(axis=0)[1:] / 0.1 == pytest.approx([1 - rate, rate / 2, rate / 2], abs=0.035)


def test_the_controls_keep_each_classs_hints_and_lose_each_examples():
    """Constructed: the label is class 0, and the runner-up is class 1 on even rows and 2 on odd ones."""
    probs = np.tile(np.float32([[1, 1e-9, 0, 0], [1, 0, 1e-9, 0]]), (400, 1))
    data = classification.Dataset(np.zeros((800, 1), np.float32), np.zeros(800, int), tuple("abcd"))
    truth = world.World(data, probs, np.arange(5))
    even = world.draw(truth, 0, 400).train % 2 == 0
    mean, _ = labels(truth, "controls", "t1oc", 400, hint="class-mean")
    assert mean == pytest.approx(np.tile([0.9, 0.1 * even.mean(), 0.1 * (1 - even.mean()), 0], (400, 1)))
    shuffled, _ = labels(truth, "controls", "t1oc", 400, hint="shuffled")
    assert (shuffled[:, 1] > 0).sum() == even.sum()
    assert np.mean((shuffled[:, 1] > 0) == even) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(("others", "spread"), [("ls", 0.1 / 3), ("hard", 0)])
def test_the_hint_goes_to_one_kind_of_row_alone(constant, others, spread):
    soft, hard = labels(constant, "hint-rows", "t1oc", hinted_rows="unlikely-label", other_rows=others)
    assert np.allclose(soft[hard == 2], [0.1, 0, 0.9, 0])
    assert np.allclose(soft[hard == 0], [1 - 3 * spread, spread, spread, spread])
    soft, hard = labels(constant, "hint-rows", "t1oc", hinted_rows="likeliest-label", other_rows=others)
    assert np.allclose(soft[hard == 0], [0.9, 0.1, 0, 0])
    assert np.allclose(soft[hard == 2], [spread, spread, 1 - 3 * spread, spread])


def test_the_oracle_weight_is_the_labels_true_probability(constant):
    soft, hard = labels(constant, "per-example", "t1oc", weight_rule="oracle")
    assert soft[hard == 0][0] == pytest.approx([0.5, 0.5, 0, 0])
    assert soft[hard == 2][0] == pytest.approx([0.85, 0, 0.15, 0])
    soft, hard = labels(constant, "per-example", "ls", weight_rule="oracle-mean")
    assert soft[np.arange(ROWS), hard] == pytest.approx(TRUTH[hard].mean())


def test_the_estimated_weight_sees_neither_the_truth_nor_the_rows_own_label(constant):
    trial = world.draw(constant, 0, 60)
    hard = trial.labels[trial.train]
    soft = np.eye(4)[hard]
    sample = supervision.Sample(
        constant.data.features[trial.train], hard, np.full((60, 4), np.nan), 0.9, None
    )
    estimate = supervision.weights(sample, soft, "estimated", 0)
    assert estimate[hard == 0].mean() > estimate[hard >= 2].mean()
    soft[0] = np.roll(soft[0], 1)
    changed = supervision.weights(sample, soft, "estimated", 0)
    assert changed[0] == estimate[0]
    assert changed[1] != estimate[1]


def test_repeated_labels_are_unbiased_and_include_the_usual_one(constant):
    soft, hard = labels(constant, "repeats", "hard", draws=5)
    assert soft[np.arange(ROWS), hard].min() == pytest.approx(0.2)
    assert soft.mean(axis=0) == pytest.approx(TRUTH, abs=0.01)
    assert soft.var(axis=0) == pytest.approx(TRUTH * (1 - TRUTH) / 5, rel=0.1)


def test_most_probable_hard_labels_leave_the_test_labels_alone(constant):
    usual, clean = world.draw(constant, 0, 100), world.draw(constant, 0, 100, sampled=False)
    assert set(clean.labels[clean.train]) == {0} != set(usual.labels[usual.train])
    assert np.array_equal(clean.labels[clean.test], usual.labels[usual.test])


def test_the_generator_is_scored_as_scikit_learn_would():
    rng = np.random.default_rng(0)
    data = classification.from_arrays("toy", rng.random((200, 2)), rng.integers(3, size=200))
    truth = world.World(data, rng.dirichlet([1, 2, 3], 200), np.arange(150))
    outcome = scoring.score_generator(truth)
    expected = metrics.precision_recall_fscore_support(
        data.labels[:150], truth.probs[:150].argmax(1), average="macro"
    )
    assert [outcome.metrics[name] for name in ("precision", "recall", "f1")] == pytest.approx(
        expected[:3], abs=1e-6
    )
    assert sum(outcome.details["confidence_counts"]) == 200


def test_sd_learns_from_the_hard_classifier_whether_or_not_they_run_together(monkeypatch):
    truth, context = (
        world.generate(classification.load("digits"), mlp.Recipe(hidden=(16,), epochs=3)),
        Context(),
    )
    monkeypatch.setattr(world, "generate", lambda *arguments: truth)
    hard, ls, sd = plan.make(
        EXPERIMENT, Selection("quick", [], ["hard", "ls", "sd"], [0], [40]), context
    ).runs
    assert EXPERIMENT.group([hard, ls, sd], context) == [[hard, sd], [ls]]
    alone = [EXPERIMENT.compute(run, context) for run in (hard, sd)]
    calls, train = [], mlp.fit
    monkeypatch.setattr(
        mlp, "fit", lambda tasks, *rest: calls.append((tasks, train(tasks, *rest))) or calls[-1][1]
    )
    assert EXPERIMENT.compute_group([hard, sd], context) == alone
    ([teaching], [teacher]), ([learning], _) = calls
    assert np.array_equal(learning.targets, mlp.predict(teacher.network, teaching.features))
    assert EXPERIMENT.group([hard, sd], replace(context, device="cuda")) == [[hard, sd]]


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (Selection(study="repeats", methods=["t1oc"]), "t1oc"),
        (Selection(study="weight", methods=["hard"]), "hard"),
        (Selection(study="generator", seeds=[1]), "one generator"),
        (Selection(datasets=["mnist"]), "--profile paper"),
    ],
)
def test_a_selection_that_means_nothing_is_refused(selection, message):
    with pytest.raises(InputError, match=message):
        EXPERIMENT.grid(selection)
