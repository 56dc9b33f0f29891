"""The path of a GPU, taken on a CPU: runs of one shape are grouped, and trained as one stack."""

import pytest

from properlabels.experiments import Context, Selection, plan
from properlabels.experiments.soft_labels import EXPERIMENT, cost
from properlabels.training import mlp
from properlabels.training.mlp import stacked

SMALL = {"hidden": [8, 8], "epochs": 5}


def planned(methods, seeds=(0,)):
    return plan.make(EXPERIMENT, Selection("quick", [], methods, seeds, [40], options=SMALL), Context()).runs


def test_sd_stays_with_its_teacher_however_the_stacks_are_cut(monkeypatch):
    monkeypatch.setattr(cost, "_STACK_NETWORKS", 2)
    groups = EXPERIMENT.group(planned(["ls", "hard", "soft", "sd"], [0, 1, 2]), Context(device="cuda"))
    assert sum(map(len, groups)) == 12
    for group in groups:
        assert sum(run.method != "sd" for run in group) <= 2
        seeds = [{run.seed for run in group if run.method == method} for method in ("hard", "sd")]
        assert seeds[0] == seeds[1]


def test_a_stack_gives_the_results_of_single_runs_and_trains_the_teacher_once(monkeypatch):
    (stack,) = EXPERIMENT.group(planned(["hard", "ls", "sd", "glle", "t1oc"]), Context(device="cuda"))
    alone, heights = [EXPERIMENT.compute(run, Context()).metrics for run in stack], []
    monkeypatch.setattr(
        mlp, "fit", lambda tasks, *rest: heights.append(len(tasks)) or stacked.fit(tasks, *rest)
    )
    for outcome, expected in zip(EXPERIMENT.compute_group(stack, Context()), alone, strict=True):
        assert outcome.metrics == pytest.approx(expected, abs=0.005)
        assert outcome.metrics["total_variation"] == pytest.approx(expected["total_variation"], abs=1e-5)
    assert heights == [4, 1]
