import doctest
import importlib

import numpy as np
import pytest
import sympy as sp
from scipy.spatial.distance import cityblock, sqeuclidean
from scipy.stats import entropy

from properlabels import softlabels
from properlabels.errors import InputError
from properlabels.theory import soft
from properlabels.theory.soft import cases, exact, formulas


@pytest.mark.parametrize("name", ["averaging", "coins", "decomposition", "divergences", "exact"])
def test_docstring_examples(name):
    result = doctest.testmod(importlib.import_module(f"properlabels.theory.soft.{name}"))
    assert result.attempted and not result.failed


def test_divergences_agree_with_scipy_on_the_edge():
    p, q = cases.distributions(np.random.default_rng(0), 400, 4).reshape(2, 200, 4)
    assert 0 < np.isinf(soft.kl(p, q)).sum() < len(p)
    np.testing.assert_allclose(soft.kl(p, q), entropy(p, q, axis=1), atol=1e-12)
    np.testing.assert_allclose(2 * soft.total_variation(p, q), list(map(cityblock, p, q)), atol=1e-12)
    hellinger = np.array(list(map(sqeuclidean, np.sqrt(p), np.sqrt(q))))
    np.testing.assert_allclose(soft.squared_hellinger(p, q), hellinger, atol=1e-12)
    np.testing.assert_allclose(soft.affinity(p, q), 1 - hellinger / 2, atol=1e-12)


@pytest.mark.parametrize("classes", [2, 3, 10])
def test_decompose_adds_up_for_any_hard_label(classes):
    rng = np.random.default_rng(classes)
    p, side = cases.distributions(rng, 600, classes).reshape(2, 300, classes)
    labels = rng.integers(classes, size=300)
    keep = side[np.arange(300), labels] < 0.999
    p, side, labels = p[keep], side[keep], labels[keep]
    weight = rng.choice([0, 0.3, 0.9, 1], len(p))
    parts = soft.decompose(p, labels, side, weight)
    whole = entropy(p, softlabels.mix(labels, side, weight), axis=1)
    np.testing.assert_allclose(parts.bias + parts.variance, whole, atol=1e-9)
    at_best = soft.decompose(p, labels, side, parts.best_weight)
    inside = (p[np.arange(len(p)), labels] > 1e-6) & (p[np.arange(len(p)), labels] < 1 - 1e-6)
    np.testing.assert_allclose(at_best.variance[inside], 0, atol=1e-9)
    assert (parts.best_weight < 0).any()


def test_the_best_weight_can_be_mixed_even_when_the_hint_nearly_repeats_the_label():
    side = [[1 - 1e-9, 1e-9]]
    best = soft.decompose([[0.5, 0.5]], [0], side, 0.5).best_weight
    np.testing.assert_allclose(softlabels.mix([0], side, best), [[0.5, 0.5]], atol=1e-6)


def test_expected_label_is_the_mean_of_drawn_labels():
    p = np.array([0.1, 0.4, 0.2, 0.3])
    rows = np.tile(p, (40_000, 1))
    labels = softlabels.sample(rows, np.random.default_rng(0))
    drawn = softlabels.mix(labels, softlabels.top_other(rows, labels, 2), 0.3).mean(axis=0)
    by_hand = np.array([6, 66, 61, 67]) / 200
    np.testing.assert_allclose(soft.expected_label([p], 2, 0.3)[0], by_hand)
    np.testing.assert_allclose(drawn, by_hand, atol=0.003)
    exactly = exact.expected_label(exact.proportions(4, 3, 2, 1), 2, sp.Rational(3, 10))
    assert exactly == exact.proportions(66, 67, 61, 6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: soft.kl([0.5, 0.5], [2.0, -1.0]), "q is not a distribution"),
        (lambda: soft.kl([0.5, 0.5], [0.2, 0.3, 0.5]), "same shape"),
        (lambda: soft.affinity([[1, 0]] * 2, [[1, 0]] * 3), "same shape"),
        (lambda: soft.total_variation(1, 1), "last axis"),
        (lambda: soft.squared_hellinger([np.nan, 1], [0, 1]), "missing"),
        (lambda: soft.decompose([[0.5, 0.5]], [0], [[1, 0]], 0.5), "all its mass on the hard label"),
        (lambda: soft.decompose([[0.5, 0.5]], [0], [[0, 0, 1]], 0.5), "must match"),
        (lambda: soft.decompose([[0.5, 0.5]], [0], [[0, 1]], -0.5), "negative probability"),
        (lambda: soft.expected_label([[0.5, 0.5]], 2, 0.9), "k must be"),
        (lambda: soft.best_constant_weight(np.empty((0, 3))), "no rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_identity_refuses_what_is_not_one():
    x, y = sp.symbols("x y", positive=True)
    z, w = sp.symbols("z w")
    assert exact.identity(x * sp.log(x * y), x * sp.log(x) + x * sp.log(y)).lhs == x * sp.log(x * y)
    for left, right in [
        (sp.log(x * y), sp.log(x) - sp.log(y)),
        (sp.log(x) + 1, sp.log(x)),
        (sp.log(x) ** 2, 0),
        (sp.log(z * w), sp.log(z) + sp.log(w)),  # false for negative z and w
        (sp.sin(x + y), sp.sin(x) + sp.sin(y)),
    ]:
        with pytest.raises(InputError, match="not shown to be equal"):
            exact.identity(left, right)


def test_printed_excess_is_equation_11():
    # M = 2, D = 2, complexity 3, g = 1, best risk 5: (12 + 2) + 2 sqrt(8) sqrt(6 + 1 + 5 + 4) + 2 (4 + 2).
    terms = formulas.Terms(*map(sp.Integer, (3, 1, 2, 2, 0, 0, 5, 0)))
    assert formulas.printed_excess(terms) == 26 + 16 * sp.sqrt(2)


def test_the_label_term_takes_either_branch():
    def price(hellinger):
        return formulas.label_term(formulas.Terms(0, 0, 1, 0, hellinger, sp.Rational(1, 2), 0, sp.S(1) / 100))

    assert price(sp.Rational(1, 100)) == sp.Rational(8, 100)
    assert price(sp.S.One) == 1


def test_mixtures_reach_every_kind_of_edge():
    case = cases.mixtures()
    q = case.soft(case.weight)
    assert all((rows.sum(axis=1) == 1).all() and (rows >= 0).all() for rows in (case.p, case.additional, q))
    for kind in (case.s == 0, case.s == 1, case.a == 0, q[:, 0] == 0, q[:, 0] == 1, case.weight < 0):
        assert kind.sum() >= 10
    assert ((case.p > 0) & (case.p < 1e-8)).any() and (~case.edge).sum() >= 100


def test_comparisons_count_nan_and_unequal_infinities_as_failures():
    edge = np.array([True, False, False, False])
    left, right = [np.inf, np.inf, np.nan, 1], [np.inf, 1, np.nan, 2]
    assert cases.equal(left, right, edge) == cases.Comparison(cases=4, edge=1, infinite=2, failures=3)
    assert cases.at_most(left, right, edge).failures == 2


@pytest.mark.parametrize(
    ("parts", "k", "message"),
    [
        ((3, 1), 2, "k must be from 1 to 1"),
        ((3, 1), 0, "k must be from 1 to 1"),
        ((1, 2, 3), 1, "must be sorted"),
        ((3, -1), 1, "cannot be negative"),
        ((0, 0), 1, "all zero"),
    ],
)
def test_an_example_that_means_nothing_is_refused(parts, k, message):
    with pytest.raises(InputError, match=message):
        exact.expected_label(exact.proportions(*parts), k, weight=0.5)
