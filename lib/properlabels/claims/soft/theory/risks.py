"""Checks of the inequalities between the risks under two label distributions."""

from collections.abc import Callable

import numpy as np
import sympy as sp

from properlabels.claims.model import Finding, Verdict
from properlabels.claims.soft.theory._verdict import verdict_of
from properlabels.theory.soft import cases, exact, formulas
from properlabels.theory.soft.divergences import Array


def lemma_4_4(bound: Callable = formulas.root_gap) -> Finding:
    return _root_gaps(cases.populations(), bound)


def corollary_4_5(bound: Callable = formulas.root_gap) -> Finding:
    return _root_gaps(cases.samples(), bound)


def sharp_constant(constant: sp.Expr = sp.S.One) -> Finding:
    case = cases.populations()
    scale = float(constant) * case.ceiling
    by_kl, by_hellinger = (
        cases.at_most(case.root_gap, np.sqrt(scale * d), case.edge) for d in (case.kl, case.hellinger)
    )
    e = sp.Symbol("epsilon", positive=True)
    p, q, loss = exact.proportions(1, 0), [1 - e, e], [0, 1]
    gap = (sp.sqrt(exact.risk(p, loss)) - sp.sqrt(exact.risk(q, loss))) ** 2
    limits = [sp.limit(gap / d(p, q), e, 0) for d in (exact.kl, exact.squared_hellinger)]
    return Finding(
        verdict_of(by_kl, by_hellinger, *(limit == constant for limit in limits)),
        f"KL form: {by_kl}. Hellinger form: {by_hellinger.failures} failures. For $p = (1, 0)$ and "
        rf"$q = (1 - \epsilon, \epsilon)$ the constants needed tend to {limits[0]} and {limits[1]}.",
    )


def hellinger_bound(bound: Callable = formulas.sharp_root_gap) -> Finding:
    results: list[cases.Comparison | bool] = []
    sentences = []
    for k in (1, 2):
        case = cases.samples(k=k)
        allowed = bound(case.ceiling, case.hellinger)
        valid = cases.at_most(case.root_gap, allowed, case.edge)
        tighter = cases.at_most(np.sqrt(2) * allowed, formulas.root_gap(case.ceiling, case.kl), case.edge)
        results += [valid, tighter, valid.infinite == 0]
        sentences.append(
            f"T{k}OC: {valid}; the printed bound is infinite in {tighter.infinite:,} and less than "
            rf"$\sqrt 2$ times this one in {tighter.failures}."
        )
    return Finding(verdict_of(*results), " ".join(sentences))


def lemma_b_2(
    left: Callable = lambda first, second: abs(first**sp.S.Half - second**sp.S.Half),
    *,
    proved: Callable = lambda first, second: abs(first - second),
) -> Finding:
    """``left`` is the left side that the lemma prints, and ``proved`` the one that its proof arrives at."""
    p, q, loss = exact.proportions(1, 0), exact.proportions(1, 1), [sp.S.Zero, sp.Rational(1, 8)]
    gap = left(exact.risk(p, loss), exact.risk(q, loss))
    by_hellinger, by_kl = (
        sp.simplify(formulas.risk_gap(exact.risk(p, loss), formulas.root_gap(max(loss), divergence(p, q))))
        for divergence in (exact.squared_hellinger, exact.kl)
    )
    case = cases.populations()
    allowed = formulas.risk_gap(case.under_p, formulas.root_gap(case.ceiling, case.hellinger))
    meant = cases.at_most(proved(case.under_p, case.under_q), allowed, case.edge)
    verdict = verdict_of(bool(gap <= by_hellinger), bool(gap <= by_kl))
    return Finding(
        Verdict.MISPRINT if verdict is Verdict.REFUTED and not meant.failures else verdict,
        f"For $p = (1, 0)$, $q = (1/2, 1/2)$ and losses $(0, 1/8)$ the left side is ${gap}$. The right side "
        f"is {float(by_hellinger):.4f} in equation 29 and {float(by_kl):.4f} in equation 30. With the left "
        f"side that the paper's proof arrives at: {meant}.",
    )


def lemma_b_2_repaired(bound: Callable = formulas.risk_gap) -> Finding:
    case = cases.populations()
    allowed = bound(case.under_p, np.sqrt(case.ceiling * case.hellinger))
    sweep = cases.at_most(case.gap, allowed, case.edge)
    return Finding(verdict_of(sweep), f"{sweep}. {_closest(case.gap, allowed)}")


def corollary_b_3(bound: Callable = formulas.risk_gap) -> Finding:
    case = cases.samples()
    by_hellinger, by_kl = (
        cases.at_most(case.gap, bound(case.under_q, formulas.root_gap(case.ceiling, d)), case.edge)
        for d in (case.hellinger, case.kl)
    )
    return Finding(verdict_of(by_hellinger, by_kl), f"Equation 32: {by_hellinger}. Equation 33: {by_kl}.")


def _root_gaps(case: cases.Risks, bound: Callable) -> Finding:
    allowed = bound(case.ceiling, case.kl)
    sweep = cases.at_most(case.root_gap, allowed, case.edge)
    return Finding(verdict_of(sweep), f"{sweep}. {_closest(case.root_gap, allowed)}")


def _closest(left: Array, right: Array) -> str:
    clear = right > 1e-5  # a ratio of rounding errors means nothing
    return f"The left side reaches {(left[clear] / right[clear]).max(initial=0):.3f} of the right."
