"""The path of a GPU, taken on a CPU: stacks, and labels and weights that are made ahead."""

import threading

import numpy as np
import pytest

from properlabels.data import classification
from properlabels.experiments import Context, Selection, plan, runner
from properlabels.experiments.soft_labels import EXPERIMENT, _ahead, _cost, experiment, world
from properlabels.training import mlp
from properlabels.training.mlp import network, stacked

SMALL = {"hidden": [8, 8], "epochs": 5}


@pytest.fixture(scope="module")
def truth():
    return world.generate(classification.load("digits"), mlp.Recipe(hidden=(16,), epochs=10))


@pytest.fixture
def as_on_a_gpu(monkeypatch, truth):
    monkeypatch.setattr(world, "generate", lambda *arguments: truth)
    monkeypatch.setattr(experiment, "_stacks", lambda context: True)
    monkeypatch.setattr(_cost, "_STACK_NETWORKS", 2)
    yield
    EXPERIMENT.prefetch([], Context())


def planned(methods, seeds=(0,)):
    return plan.make(EXPERIMENT, Selection("quick", [], methods, seeds, [40], options=SMALL), Context()).runs


def test_sd_stays_with_its_teacher_however_the_stacks_are_cut(as_on_a_gpu):
    groups = EXPERIMENT.group(planned(["ls", "hard", "soft", "sd"], [0, 1, 2]), Context())
    assert sum(map(len, groups)) == 12
    for group in groups:
        assert sum(run.method != "sd" for run in group) <= 2
        seeds = [{run.seed for run in group if run.method == method} for method in ("hard", "sd")]
        assert seeds[0] == seeds[1]


def test_stacks_give_the_results_of_single_runs_and_resume(as_on_a_gpu, monkeypatch, tmp_path):
    trained, train = [], stacked.fit
    monkeypatch.setattr(
        stacked, "fit", lambda tasks, *rest: trained.append(len(tasks)) or train(tasks, *rest)
    )

    def run(methods):
        selection = Selection("quick", [], methods, [0], [40], options=SMALL)
        return runner.run(EXPERIMENT, selection, results_dir=tmp_path, workers=0)

    assert run(["ls"]).computed == 1
    report = run(["hard", "ls", "sd", "glle", "t1oc"])
    assert (report.computed, sum(trained), max(trained)) == (4, 5, 2)  # Hard was trained once
    monkeypatch.setattr(experiment, "_stacks", lambda context: False)
    for record in report.records:
        alone = EXPERIMENT.compute(record.run, Context())
        assert record.metrics == pytest.approx(alone.metrics, abs=0.005)
        assert record.metrics["total_variation"] == pytest.approx(alone.metrics["total_variation"], abs=1e-5)


def test_a_later_groups_labels_and_weights_are_made_while_this_one_trains(as_on_a_gpu, monkeypatch):
    now, later = planned(["hard"]), planned(["lib"], [1])
    labelled, drawn, train = threading.Event(), threading.Event(), stacked.fit

    def enhance(self, run, truth):
        labelled.set()
        return np.full((40, 10), 0.1)

    def draw(seed, *shape):
        if seed == 1:
            drawn.set()
        return network.draw_network(seed, *shape)

    def train_when_both_have_begun(*arguments):
        assert labelled.wait(60) and drawn.wait(60)
        return train(*arguments)

    monkeypatch.setattr(_ahead.Ahead, "_enhance", enhance)
    monkeypatch.setattr(_ahead, "draw_network", draw)
    monkeypatch.setattr(stacked, "fit", train_when_both_have_begun)
    EXPERIMENT.prefetch([now, later], Context())
    EXPERIMENT.compute_group(now, Context())
    EXPERIMENT.prefetch([later], Context())
    (outcome,) = EXPERIMENT.compute_group(later, Context())
    assert outcome.metrics["label_confidence"] == pytest.approx(0.1)


def test_a_helper_that_dies_fails_its_own_run_alone(as_on_a_gpu, monkeypatch):
    monkeypatch.setattr(_ahead, "__package__", "no_such_package")
    hard, glle = EXPERIMENT.compute_group(planned(["hard", "glle"]), Context())
    assert hard.metrics["label_confidence"] == 1
    assert "made glle's labels died" in str(glle) and "no_such_package" in str(glle)


def test_the_gpus_traffic_is_counted_from_the_printed_network():
    (run,) = EXPERIMENT.grid(Selection("paper", ["mnist"], ["hard"], [0], [1000]))
    weights = 785 * 5000 + 3 * 5001 * 5000 + 5001 * 10
    assert EXPERIMENT.gpu_cost(run).bytes_moved == 40 * weights * 32 * 100
