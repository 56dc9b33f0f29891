"""Effects, tests and verdicts against SciPy, worked examples and seeded simulations."""

import math

import numpy as np
import pytest
from scipy import stats

from properlabels.errors import InputError
from properlabels.evidence import Effect, Expect, across_datasets, decide, overall, simulation, words
from properlabels.evidence.rule import holm, p_values
from properlabels.papers import CMLL, SOFT

ACCURACY, ACE, HAMMING = SOFT.metrics["accuracy"], CMLL.metrics["ace"], CMLL.metrics["hamming"]


def effect(low, high, dataset="a", metric=ACCURACY, second="B", **fields):
    """Five seeds whose 95% interval is the one given."""
    if metric.unit == "ratio":
        low, high = math.log(low), math.log(high)
    shape = np.arange(-2, 3) / stats.sem(np.arange(5)) / stats.t.ppf(0.975, 4)
    values = (low + high) / 2 + (high - low) / 2 * shape
    return Effect(dataset, "A", second, metric, dict(enumerate(values.tolist())), **fields)


def test_intervals_and_p_values_are_scipys():
    values = np.random.default_rng(0).normal(0.4, 1, 7)
    found = Effect("a", "A", "B", ACCURACY, dict(enumerate(values)))
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    above, below = (
        stats.ttest_1samp(values, m, alternative=way).pvalue for m, way in ((-1, "greater"), (1, "less"))
    )
    assert (found.p_above(-1), found.p_below(1)) == pytest.approx((above, below))
    assert p_values(found, Expect.SAME)[0] == pytest.approx(max(above, below))

    unpaired = Effect("a", "A", "B", ACCURACY, dict(enumerate(values)), second_error=2 / math.sqrt(5))
    welch = stats.ttest_ind_from_stats(values.mean(), values.std(ddof=1), 7, 0, 2, 5, False, "greater")
    assert unpaired.p_above(0) == pytest.approx(welch.pvalue)


def test_holms_correction_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


@pytest.mark.parametrize(
    ("expect", "low", "high", "fields", "answer"),
    [
        (Expect.BETTER, 0.01, 1.5, {}, "for"),
        (Expect.BETTER, 0.01, 0.5, {}, "negligible"),
        (Expect.BETTER, 0.01, 0.5, {"printed": 0.4}, "for"),
        (Expect.BETTER, -0.01, 1.5, {}, "undecided"),
        (Expect.BETTER, -0.5, -0.01, {}, "against"),
        (Expect.BETTER, -0.5, 0.4, {"printed": 0.6}, "against"),
        (Expect.BETTER, -0.1, 0.5, {"printed": 0.4}, "undecided"),
        (Expect.BETTER, -0.1, 1.5, {"printed": 5}, "undecided"),
        (Expect.BETTER, 0.1, 0.5, {"printed": 5}, "negligible"),
        (Expect.WORSE, -1.5, -0.01, {}, "for"),
        (Expect.BETTER_BY_MARGIN, 0.0001, 0.0002, {}, "negligible"),
        (Expect.BETTER_BY_MARGIN, 1.1, 3, {}, "for"),
        (Expect.NO_WORSE, -0.9, 9, {}, "for"),
        (Expect.NO_WORSE, -3, -1.1, {}, "against"),
        (Expect.NO_BETTER, -9, 0.9, {}, "for"),
        (Expect.NO_BETTER, 1.1, 2, {}, "against"),
        (Expect.SAME, 0.1, 0.9, {}, "for"),
        (Expect.SAME, -90, 6, {}, "undecided"),  # 42 points off, and no test can tell it from zero
        (Expect.SAME, -4, -2, {}, "against"),
        (Expect.SAME, 0, 0, {}, "for"),
        (Expect.BETTER, 0, 0, {"printed": 1}, "against"),
        (Expect.BETTER, 0.5, 0.99, {"metric": ACE}, "for"),
        (Expect.BETTER, 1.01, 2, {"metric": ACE}, "against"),
        (Expect.BETTER, 0.95, 2, {"metric": ACE, "printed": 0.2}, "against"),
        (Expect.SAME, 0.92, 1.09, {"metric": ACE}, "for"),
        (Expect.SAME, 0.90, 1.09, {"metric": ACE}, "undecided"),
        (Expect.NO_WORSE, 0.6, 0.9, {"metric": HAMMING}, "against"),
    ],
)
def test_one_effect_is_judged_by_its_interval(expect, low, high, fields, answer):
    assert decide([effect(low, high, **fields)], expect).answers == {"a": answer}


@pytest.mark.parametrize(
    ("signs", "verdict"),
    [
        ("++", "reproduced"),
        ("++" + "?" * 22, "partly-reproduced"),
        ("+-", "partly-reproduced"),
        ("+.", "partly-reproduced"),
        ("??????", "inconclusive"),
        ("?.", "inconclusive"),
        ("+--", "not-reproduced"),
        ("?-", "not-reproduced"),
        ("..", "not-run"),
        ("ss", "negligible"),
        ("ss+", "negligible"),
        ("s+", "partly-reproduced"),
        ("s???", "inconclusive"),
        ("s--", "not-reproduced"),
    ],
)
def test_undecided_is_never_a_failure(signs, verdict):
    intervals = {"+": (5, 6), "-": (-6, -5), "?": (-5, 5), "s": (0.2, 0.4)}
    effects = [effect(*intervals[sign], str(i)) for i, sign in enumerate(signs) if sign != "."]
    assert decide(effects, Expect.BETTER, [str(i) for i in range(len(signs))]).verdict == verdict


def test_less_than_the_whole_experiment_is_not_reproduced_in_full():
    assert decide([effect(5, 6, complete=False)], Expect.BETTER).verdict == "partly-reproduced"
    assert decide([effect(5, 6)], Expect.BETTER, contrasts=2).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("low", "high", "full", "reduced"),
    [
        (5, 6, "reproduced at the paper's scale", "seen in reduced runs"),
        (-6, -5, "not reproduced at the paper's scale", "not seen in reduced runs"),
    ],
)
def test_the_scale_is_told_for_and_against_alike(low, high, full, reduced):
    for scale, told in (("paper", full), ("reduced", reduced)):
        decision = decide([effect(low, high, scale=scale), effect(low, high, "b")], Expect.BETTER)
        assert decision.verdict.at(decision.scale) == told


def test_a_small_true_gain_is_not_called_a_failure_and_no_gain_is_not_called_real():
    effects = [effect(-0.4, 0.4, name, printed=1.1) for name in "abcd"]
    small = simulation.verdicts(effects, Expect.BETTER, lambda _: 0.2, trials=500)
    assert small["not-reproduced"] < 10
    assert small.most_common(1)[0][0] == "negligible"
    assert simulation.verdicts(effects, Expect.BETTER, lambda _: 0.0, trials=500)["negligible"] < 20


def test_a_summary_names_its_data_sets_again_only_where_they_change():
    first, second = ([effect(1, 3, name, second=rival) for name in "ab"] for rival in "BC")
    sentences = words.summary(first, second, second[:1]).split("). ")
    starts = ["On average over 2 data sets, A is 2.0", "A is 2.0 points better than C", "On a, A is 2.0"]
    assert all(sentence.startswith(start) for sentence, start in zip(sentences, starts, strict=True))


def test_several_tests_are_corrected_for():
    barely, unclear = effect(0.01, 3), effect(-5, 5, "b")
    assert decide([barely, unclear], Expect.BETTER).answers["a"] == "undecided"
    assert decide([barely, effect(5, 6, "b")], Expect.BETTER).verdict == "reproduced"
    assert decide([barely, effect(0.01, 3, second="C")], Expect.BETTER).verdict == "reproduced"
    assert decide([effect(-3, -0.01), effect(5, 6, second="C")], Expect.BETTER).verdict == "inconclusive"


def test_a_promise_of_a_large_gain_fails_when_that_is_ruled_out():
    flat = [effect(0.97, 1.04, metric=ACE)]
    assert decide(flat, Expect.BETTER).verdict == "inconclusive"
    assert decide(flat, Expect.BETTER, large=True).verdict == "not-reproduced"


@pytest.mark.parametrize(
    ("expect", "truth", "false"),
    [
        (Expect.BETTER, 0, "partly-reproduced"),
        (Expect.NO_WORSE, -1, "not-reproduced"),
        (Expect.SAME, 1, "partly-reproduced"),
    ],
)
def test_false_alarms_are_at_the_stated_rate(expect, truth, false):
    width = 3 if expect is Expect.BETTER else 0.3  # so that no other answer comes first
    effects = [effect(-width, width, name) for name in "abcd"]
    counts = simulation.verdicts(effects, expect, lambda _: truth, trials=2000)
    assert 0.015 < counts[false] / 2000 < 0.035  # without the correction it is near 0.1


def test_simulated_power_is_that_of_the_noncentral_t():
    one = effect(-5, 5)
    counts = simulation.verdicts([one], Expect.BETTER, lambda _: 5.0, seeds=8, trials=2000)
    power = stats.nct.sf(stats.t.ppf(0.975, 7), 7, 5.0 / (one.error * math.sqrt(5 / 8)))
    assert counts["reproduced"] / 2000 == pytest.approx(power, abs=0.025)


def test_means_over_data_sets_keep_the_seeds_paired():
    up = Effect("a", "A", "B", ACCURACY, {0: 1, 1: 2, 2: 3}, printed=1)
    down = Effect("b", "A", "B", ACCURACY, {0: 5, 1: 4, 2: 3}, printed=2)
    mean = overall([up, down])
    assert (mean.low, mean.high, mean.printed) == (3, 3, 1.5)
    assert across_datasets([up, down]).high == pytest.approx(3 + stats.t.ppf(0.975, 1))
    with pytest.raises(InputError, match="one contrast"):
        overall([up, effect(0, 1, second="C")])
    with pytest.raises(InputError, match="finite values from two seeds"):
        Effect("a", "A", "B", ACCURACY, {0: 1, 1: math.nan})


@pytest.mark.parametrize(
    ("found", "phrase"),
    [
        (effect(0.63, 1.11), "0.9 points better than B, 0.6 to 1.1"),
        (effect(0.02, 0.48), "0.25 points better than B, 0.02 to 0.48"),
        (effect(-1.4, -0.8), "1.1 points worse than B, 0.8 to 1.4"),
        (effect(-0.11, 0.73), "0.3 points better than B, from 0.1 worse to 0.7 better"),
        (effect(0.3, 0.7, metric=HAMMING), "0.5 points worse than B, 0.3 to 0.7"),
        (effect(1.06, 1.44, metric=ACE), "1.24 times that of B, 1.06 to 1.44"),
    ],
)
def test_words_give_direction_and_size(found, phrase):
    assert words.phrase(found) == phrase
