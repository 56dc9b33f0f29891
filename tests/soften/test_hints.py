"""`properlabels hints`, on constructed annotators whose second choices are of a known kind."""

import json
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.optimize import minimize

from properlabels.annotations import soften
from properlabels.hints import _mixtures, assess

CLASSES = 6


def crowd(kind, seed=0, items=300, annotators=3):
    """Each item has a main class (70%) and one rival (30%). Under `by-class`, rivals come in fixed pairs."""
    rng = np.random.default_rng(seed)
    main = rng.integers(CLASSES, size=items)
    rival = main ^ 1 if kind == "by-class" else (main + rng.integers(1, CLASSES, items)) % CLASSES
    main, rival = main.repeat(annotators), rival.repeat(annotators)
    label = np.where(rng.random(len(main)) < 0.7, main, rival)
    true_hint, random_hint = main + rival - label, (label + rng.integers(1, CLASSES, len(label))) % CLASSES
    share_true = {"planted": 1, "by-class": 0.6, "random": 0}[kind]
    return pd.DataFrame(
        {
            "task": np.arange(items).repeat(annotators),
            "worker": np.tile(np.arange(annotators), items),
            "label": label,
            "runner_up": np.where(rng.random(len(label)) < share_true, true_hint, random_hint),
        }
    )


def test_planted_hints_are_found_with_their_weight():
    found = assess(crowd("planted", items=1000))
    assert found.verdict == "worth-asking"
    assert found.weight == approx(0.7**2 + 0.3**2, abs=0.03)  # the chance that two annotators agree
    assert found.difference("runner-up", "shuffled").high < 0


def test_nothing_is_found_in_random_hints():
    found = [assess(crowd("random", seed, items=150)) for seed in range(20)]
    assert {each.verdict for each in found} == {"not-worth-asking"}
    against_chance = [each.difference("runner-up", "shuffled") for each in found]
    assert sum(gap.low < 0 < gap.high for gap in against_chance) >= 17


def test_hints_that_know_only_the_class_add_nothing_to_the_confusion_matrix():
    found = assess(crowd("by-class"))
    assert found.difference("class-level", "smoothed").high < 0  # which once earned them the credit
    assert abs(found.difference("confusion+runner-up", "confusion").difference) < 0.005
    assert found.verdict == "not-worth-asking"
    assert "--class-level" not in str(found) and "--weight" not in str(found)


def test_the_confusion_label_equals_a_loop_and_a_general_optimiser():
    table, eye = crowd("by-class", items=15, annotators=3), np.eye(CLASSES)
    pairs = [pair for _, item in table.groupby("task") for pair in permutations(item.itertuples(), 2)]

    def parts(a):
        seen = [eye[judge.label] for b, judge in pairs if b.label == a.label and b.task != a.task]
        hard = eye[a.label]
        return [hard, (1 - hard) / (CLASSES - 1), np.mean(seen, axis=0) if seen else hard, eye[a.runner_up]]

    each, judged = np.array([parts(a) for a, _ in pairs]), eye[[judge.label for _, judge in pairs]]
    tasks, found = np.array([a.task for a, _ in pairs]), assess(table, classes=range(CLASSES))

    def score(weights, rows):
        return np.square(weights @ each[rows, : len(weights)] - judged[rows]).sum(axis=1).mean()

    for name, count in (("confusion", 3), ("confusion+runner-up", 4)):
        simplex = {"bounds": [(0, 1)] * count, "constraints": {"type": "eq", "fun": lambda w: w.sum() - 1}}
        best = [
            minimize(score, np.ones(count) / count, (tasks != t,), tol=1e-12, **simplex).x for t in range(15)
        ]
        assert found.scores[name].brier == approx(
            np.mean([score(best[t], tasks == t) for t in range(15)]), abs=1e-5
        )


def test_an_undecided_case_says_how_many_more_items_decide_it():
    def pilot(items, seed):
        table, wrong = crowd("planted", seed, items), crowd("random", seed, items)
        return assess(table.assign(runner_up=table.runner_up.where(table.index % 5 > 1, wrong.runner_up)))

    # A pilot of 40 items that happens to show the true difference, which many items give.
    large = pilot(8000, 0)
    gap, stretch = large.difference("runner-up", "confusion"), np.sqrt(8000 / 40)
    ends = [gap.difference + stretch * (end - gap.difference) for end in (gap.low, gap.high)]
    small = replace(large, items=40, differences=[replace(gap, low=ends[0], high=ends[1])])
    assert small.verdict == "undecided" and f"About {small.to_dict()['more_items']:,} more items" in str(
        small
    )
    decided = [pilot(40 + small.more_items, seed).verdict != "undecided" for seed in range(1, 31)]
    assert 0.6 <= np.mean(decided) < 1


def test_many_classes_are_scored_in_batches_with_the_same_result(monkeypatch):
    table = crowd("planted", items=40).sample(frac=1, random_state=0)
    whole = assess(table)
    monkeypatch.setattr(_mixtures, "_ENTRIES_AT_ONCE", 100)
    assert assess(table).differences == whole.differences


def test_with_two_classes_a_runner_up_is_smoothing():
    table = crowd("planted").assign(label=lambda t: t.label % 2, runner_up=lambda t: 1 - t.label)
    found = assess(table)
    assert (found.verdict, found.difference("runner-up", "smoothed").difference) == ("not-worth-asking", 0)


@pytest.mark.parametrize("blank", ["hard", "uniform"])
def test_every_score_equals_a_loop_over_annotators(blank):
    table = crowd("planted", items=12, annotators=4).drop([0, 9])
    table["runner_up"] = table.runner_up.mask(table.index % 5 == 0)
    answers, eye, grid = list(table.itertuples()), np.eye(CLASSES), np.linspace(0, 1, 2001)[:, None]

    def even(label):
        return (1 - label) / (CLASSES - 1)

    def loss(base, hint, judge):
        return np.square(grid * base + (1 - grid) * hint - eye[judge.label]).sum(axis=1)

    def losses(a, judge):
        hard = eye[a.label]
        donors = [b for b in answers if b.label == a.label and b.task != a.task and not np.isnan(b.runner_up)]
        lent = [eye[int(b.runner_up)] for b in donors] or [even(hard)]
        own = [
            {"hard": hard, "uniform": even(hard)}[blank] if np.isnan(a.runner_up) else eye[int(a.runner_up)]
        ]
        hints = {
            "hard": [hard],
            "smoothed": [even(hard)],
            "class-level": [np.mean(lent, axis=0)],
            "runner-up": own,
        }
        hints["shuffled"] = own if np.isnan(a.runner_up) else lent
        return {name: np.mean([loss(hard, h, judge) for h in each], axis=0) for name, each in hints.items()}

    curves = {}
    for task in range(12):
        people = [a for a in answers if a.task == task]
        pairs = [losses(a, judge) for a, judge in permutations(people, 2)]
        item = {name: [pair[name] for pair in pairs] for name in pairs[0]}
        means = [((eye[a.label] + eye[b.label]) / 2, judge) for a, b, judge in permutations(people, 3)]
        item["two-annotators"] = [loss(mean, mean, judge) for mean, judge in means]
        item["two-smoothed"] = [loss(mean, even(mean), judge) for mean, judge in means]
        for name, values in item.items():
            curves.setdefault(name, []).append(np.mean(values, axis=0))

    found = assess(table, blank=blank, classes=range(CLASSES))
    assert found.scores.keys() == {*curves, "confusion", "confusion+runner-up"}
    for name, each in curves.items():
        total, score = np.sum(each, axis=0), found.scores[name]
        held_out = [curve[(total - curve).argmin()] for curve in each]
        interval = stats.ttest_1samp(held_out, 0).confidence_interval()
        assert (score.brier, score.low, score.high) == approx((np.mean(held_out), *interval), abs=5e-4), name
        fixed = name in {"hard", "two-annotators"}
        assert score.weight == (None if fixed else approx(grid[total.argmin(), 0], abs=1e-3)), name


def test_the_confidence_row_scores_the_label_that_soften_makes():
    table = crowd("planted", items=20, annotators=2).assign(confidence=np.linspace(0.55, 1, 40))
    soft = soften(table.drop(columns=["task", "worker"])).to_numpy()
    partner = np.eye(CLASSES)[table.label.to_numpy()[np.arange(40) ^ 1]]
    score = assess(table).scores["confidence"]
    assert (score.brier, score.weight) == (approx(np.square(soft - partner).sum(axis=1).mean()), None)


def test_nobody_judges_their_own_second_answer():
    table = crowd("planted", items=40)
    with pytest.warns(UserWarning, match="answers an item again"):
        doubled = assess(pd.concat([table, table]))
    assert doubled.differences == assess(table).differences


def test_counts_score_as_the_same_votes_one_a_row():
    table = crowd("random", items=40).drop(columns="runner_up")
    counted, listed = assess(pd.crosstab(table.task, table.label), counts=True), assess(table)
    assert counted.verdict == "no-runner-up" and counted.differences == listed.differences


def test_a_few_items_decide_nothing():
    found = assess(crowd("planted", items=29))
    assert found.verdict == "undecided" and found.more_items >= 1


def test_the_command(run):
    table = crowd("planted").rename(columns={"runner_up": "second"}).to_csv(index=False)
    status, out, err = run(table, "--column", "runner_up=second", "--json", command="hints")
    found = json.loads(out)
    assert (status, err, found["verdict"], found["items"]) == (0, "", "worth-asking", 300)
    text = run(table, "--column", "runner_up=second", command="hints")[1]
    assert f"--weight {found['weight']:.2f}" in " ".join(text.split())


@pytest.mark.parametrize("table", ["id,label,runner_up\n1,a,b\n2,b,a\n", "task,worker,label\n1,x,a\n2,x,b\n"])
def test_it_needs_items_with_several_annotators(run, table):
    status, out, err = run(table, command="hints")
    assert (status, out) == (2, "") and "0 of 2 items with several annotators" in err
