"""The solvable problem, against enumeration of its definitions."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom, entropy

from properlabels.errors import InputError
from properlabels.theory.soft import cells, coins

SCORES = np.array([-1.0, 0.25, 1.0])
SMALL = cells.CellProblem(
    np.array([[0.5, 0.3, 0.2], [0.0, 0.4, 0.6]]), SCORES, (SCORES[:, None] - [-1, 0.1, 0.9]) ** 2
)
HYPOTHESES = np.array(list(product(range(3), repeat=2)))  # a score's index for each cell


@pytest.mark.parametrize("n", [1, 2, 3, 5])
def test_rademacher_complexity_by_enumeration(n):
    suprema = [
        (SCORES[HYPOTHESES[:, inputs]] @ signs).max() / n
        for inputs in product(range(2), repeat=n)
        for signs in product((-1, 1), repeat=n)
    ]
    assert SMALL.rademacher(n) == pytest.approx(np.mean(suprema))


def test_rademacher_complexity_meets_its_gaussian_limit():
    assert cells.ratings().rademacher(10**7) == pytest.approx(np.sqrt(10 / (2 * np.pi * 10**7)), rel=1e-5)


def test_lipschitz_constant_of_the_squared_error():
    assert cells.ratings().lipschitz == pytest.approx(2 - 0.001)


@pytest.mark.parametrize("k", [1, 2])
def test_trials_against_a_search_of_the_whole_class(k):
    n, rule = 7, cells.top_other(k, 0.6)
    trials = SMALL.trials(rule, n, repeats=30, delta=0.1, seed=3)
    risks = (SMALL.loss[HYPOTHESES] * SMALL.probs).sum(axis=2).mean(axis=1)
    best = risks.argmin()
    for i, counts in enumerate(np.random.default_rng(3).multinomial(n, SMALL.probs.ravel() / 2, size=30)):
        inputs, labels = np.divmod(np.arange(6).repeat(counts), 3)
        p = SMALL.probs[inputs]
        q = rule(p, labels)
        on_p, on_q = ((SMALL.loss[HYPOTHESES[:, inputs]] * side).sum(axis=2).mean(axis=1) for side in (p, q))
        assert trials.excess[i] == pytest.approx(risks[on_q.argmin()] - risks[best])
        assert trials.deviation[i] == pytest.approx(abs(risks - on_p).max())
        assert trials.supremum[i] == pytest.approx((risks - on_p).max() - (risks - on_p)[best])
        assert trials.terms.best_sample_risk[i] == pytest.approx(on_p[best])
        assert trials.terms.kl[i] == pytest.approx(entropy(p, q, axis=1).mean())
    assert trials.excess.max() > 0


def test_trials_refuse_an_impossible_confidence():
    with pytest.raises(InputError, match="0 < delta < 1"):
        SMALL.trials(cells.truth, 10, repeats=1, delta=1)


def test_coin_tails():
    tails = binom.cdf(0, 20, 0.1) + binom.sf(3, 20, 0.1)
    assert float(coins.deviation_miss(20, 0.07, Fraction(1, 10))) == pytest.approx(tails)
    # In two tosses the supremum is 1 with chance 1/4 and otherwise 0. The inequality is strict.
    assert coins.supremum_miss(2, 0.7) == Fraction(1, 4)
    assert coins.supremum_miss(2, Fraction(3, 4)) == 0


@pytest.mark.parametrize("count", [1, 10])
@pytest.mark.parametrize("n", [1, 1000, 10**5])
def test_rademacher_complexity_against_scipys_binomial(count, n):
    k = np.arange(1, n + 1)
    expected = count * binom.pmf(k, n, 1 / count) @ (k * binom.pmf((k - 1) // 2, k - 1, 0.5)) / (2 * n)
    assert cells.ratings(count).rademacher(n) == pytest.approx(expected, rel=1e-7)
