"""Checks of section 4.1, and of its Hellinger counterpart."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np
import sympy as sp

from properlabels import softlabels
from properlabels.claims.model import Finding
from properlabels.claims.soft.theory._verdict import verdict_of
from properlabels.theory.soft import cases, exact, formulas
from properlabels.theory.soft.cases import Exact, hit_or_miss, others
from properlabels.theory.soft.divergences import Array, affinity, kl

HALF = sp.Rational(1, 2)


def theorem_4_1(total: Callable = lambda bias, variance: bias + variance) -> Finding:
    case = cases.mixtures()
    q, best = case.soft(case.weight), case.soft(formulas.best_weight(case.s, case.a))
    with np.errstate(invalid="ignore"):  # a wrong formula may subtract infinities
        sweep = cases.equal(kl(case.p, q), total(kl(case.p, best), kl(best, q)), case.edge)

    # Where the objective is the same at every weight, any weight is a minimiser, and the sum must still hold.
    flat = [((1, 0), (1, 0)), ((1, 1), (1, 0)), ((2, 1, 1), (0, 1, 0))]
    agree = []
    for truth, hint in flat:
        p, side = exact.proportions(*truth), exact.proportions(*hint)
        minimiser, soft = exact.mix(side, HALF), exact.mix(side, sp.Rational(9, 10))
        agree.append(exact.kl(p, soft) == total(exact.kl(p, minimiser), exact.kl(minimiser, soft)))
    return Finding(
        verdict_of(sweep, *agree),
        f"With any real weight, as section 3 allows: {sweep}. The sides are also equal in {sum(agree)} of "
        f"{len(flat)} exact cases where every weight is a minimiser.",
    )


def lemma_4_2(best_weight: Callable = formulas.best_weight, proportions: Callable = others) -> Finding:
    case = cases.mixtures()
    moved = case.where(case.weight < 1)
    equation_4 = cases.equal(others(moved.soft(moved.weight)), proportions(moved.additional), moved.edge)

    case = case.where(np.isfinite(kl(case.p, case.soft(1 - (1 - case.s) / (1 - case.a)))))
    weight = best_weight(case.s, case.a)
    best = case.soft(weight)
    equation_5 = cases.equal(best[:, 0], case.s, case.edge)
    # KL is convex in the weight, so beating a neighbour on each side locates the minimum.
    step = Fraction(1, 1000) / (1 - case.a)
    neighbour = np.minimum(kl(case.p, case.soft(weight - step)), kl(case.p, case.soft(weight + step)))
    minimal = cases.at_most(kl(case.p, best), neighbour, case.edge)

    stuck = sp.expand(exact.mix(exact.proportions(1, 0), sp.Symbol("lambda"))[0])
    return Finding(
        verdict_of(equation_4, equation_5, minimal, needs_conditions=not sp.solve(stuck - HALF)),
        f"Equation 4: {equation_4}. Equation 5, where the bias is finite: {equation_5}; a neighbouring "
        f"weight does better in {minimal.failures}. For $p = (1/2, 1/2)$ and $A = (1, 0)$ every weight gives "
        f"$q(y) = {sp.latex(stuck)}$, and equation 5 asks for $1/2$.",
    )


def stated_bias(s: Exact, divergence: Array) -> Array:
    """Equation 6, from the divergence between the other classes' proportions."""
    return (1 - s).astype(float) * np.where(s == 1, 0, divergence)


def stated_variance(s: Exact, t: Exact) -> Array:
    """Equation 7."""
    return kl(hit_or_miss(s), hit_or_miss(t))


def theorem_4_3(bias: Callable = stated_bias, variance: Callable = stated_variance) -> Finding:
    case = cases.mixtures()
    q, best = case.soft(case.weight), case.soft(formulas.best_weight(case.s, case.a))
    stated = bias(case.s, kl(others(case.p), others(case.additional)))
    equation_6 = cases.equal(kl(case.p, best), stated, case.edge)
    equation_7 = cases.equal(kl(best, q), variance(case.s, q[:, 0]), case.edge)

    p, side = exact.proportions(2, 1, 1), exact.proportions(0, 1, 0)
    everywhere = exact.kl(p, exact.mix(side, sp.Symbol("lambda")))
    soft = exact.mix(side, sp.Rational(9, 10))
    left, right = exact.kl(soft, soft), exact.kl([p[0], 1 - p[0]], [soft[0], 1 - soft[0]])
    return Finding(
        verdict_of(equation_6, equation_7, needs_conditions=everywhere == sp.oo and bool(right > left)),
        f"Equation 6: {equation_6}. Equation 7: {equation_7}. For $p = (1/2, 1/4, 1/4)$ and $A = (0, 1, 0)$ "
        rf"the objective is ${sp.latex(everywhere)}$ at every weight; taking $9/10$ as the minimiser and as "
        rf"$\lambda$ gives {float(left):.3f} and {float(right):.3f} for the sides of equation 7.",
    )


def kl_is_infinite(most_classes: Callable[[int], int] = lambda k: k + 1) -> Finding:
    rng = np.random.default_rng(0)
    p = cases.distributions(rng, 2000, 5)
    labels, weight = softlabels.sample(p, rng), rng.uniform(0.01, 0.99, len(p))
    support = (p > 0).sum(axis=1)
    infinite = np.stack(
        [np.isinf(kl(p, softlabels.mix(labels, softlabels.top_other(p, labels, k), weight))) for k in (1, 2)]
    )
    wrong = int((infinite != [support > most_classes(k) for k in (1, 2)]).sum())
    return Finding(
        verdict_of(wrong == 0),
        f"Of {len(p):,} seeded distributions on five classes ({(support < 5).sum():,} on the edge of the "
        f"simplex), KL is infinite for {infinite[0].sum():,} under T1OC and {infinite[1].sum():,} under "
        f"T2OC. Counting the possible classes mispredicts {wrong} of these outcomes.",
    )


def hellinger_decomposition(best_mass: Callable = formulas.best_hellinger_mass) -> Finding:
    case, best = cases.hellinger_optima(cases.mixtures(), best_mass)
    q = case.soft(case.weight)
    sweep = cases.equal(affinity(case.p, q), affinity(case.p, best) * affinity(best, q), case.edge)
    return Finding(
        verdict_of(sweep), f"{sweep}. KL is infinite in {np.isinf(kl(case.p, q)).sum():,} of them."
    )
