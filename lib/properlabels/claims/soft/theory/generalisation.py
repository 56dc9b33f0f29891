"""Checks of Lemma B.1, Theorem 4.6 and their repairs."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from itertools import product

import numpy as np
import sympy as sp

from properlabels.claims.model import Finding
from properlabels.claims.soft.theory._verdict import verdict_of
from properlabels.theory.soft import cells, coins, formulas

DELTA, REPEATS = 0.01, 500
_SIZES = (1, 2, 3, 4, 6, 10, 20, 50)
_DELTAS = (0.001, 0.01, 0.05, 0.25, 0.4, 0.65, 0.9)


def lemma_b_1(bound: Callable = formulas.printed_deviation) -> Finding:
    n, delta = 2, sp.Rational(2, 5)
    allowance = bound(0, 1, n, delta)
    miss = coins.deviation_miss(n, allowance)
    return Finding(
        verdict_of(bool(miss <= delta)),
        rf"Take one hypothesis whose loss is a fair coin, $n = {n}$ and $\delta = {delta}$. The lemma allows "
        f"a deviation of {float(allowance):.4f}, which is exceeded with probability exactly ${miss}$.",
    )


def lemma_b_1_repaired(bound: Callable = formulas.repaired_deviation) -> Finding:
    grid = list(product(_SIZES, _DELTAS, (Fraction(1, 2), Fraction(1, 10), Fraction(0))))
    broken = sum(coins.deviation_miss(n, bound(0, 1, n, delta), bias) > delta for n, delta, bias in grid)
    worst = max(
        np.mean(~(trial.deviation <= bound(trial.terms.complexity, trial.terms.ceiling, n, DELTA)))
        for n, trial in _trials()
    )
    return Finding(
        verdict_of(broken == 0, bool(worst <= DELTA)),
        rf"Exact binomial tails exceed $\delta$ in {broken} of {len(grid)} settings. {_coverage(worst)}",
    )


def theorem_4_6(bound: Callable = formulas.printed_excess) -> Finding:
    trials = [trial for _, trial in _trials()]
    worst = max(np.mean(~(trial.excess <= bound(trial.terms))) for trial in trials)
    # The printed proof leans on Lemma B.1, so the theorem stands by being weaker than the tighter bound.
    below = sum((~(formulas.tighter_excess(trial.terms) <= bound(trial.terms))).sum() for trial in trials)
    infinite = sum(np.isinf(bound(trial.terms)).all() for trial in trials)
    return Finding(
        verdict_of(bool(worst <= DELTA), bool(below == 0)),
        f"{_coverage(worst)} The bound is infinite throughout {infinite} of the problems, and falls below "
        f"the separately proved tighter bound in {below} samples.",
    )


def tighter_bound(
    estimation: Callable = formulas.estimation_term,
    label: Callable = formulas.label_term,
    allowance: Callable | None = None,
) -> Finding:
    """``allowance(n, delta)`` is what the bound adds for chance. By default it is read off ``estimation``."""
    allowance = allowance or partial(formulas.chance_allowance, estimation=estimation)
    grid = list(product(_SIZES, _DELTAS))
    broken = sum(coins.supremum_miss(n, allowance(n, delta)) > delta for n, delta in grid)
    worst, closest, dominated = 0.0, 0.0, True
    for _, trial in _trials():
        bound = estimation(trial.terms) + label(trial.terms)
        covered = (trial.excess <= bound) & (trial.supremum <= estimation(trial.terms))
        worst, closest = max(worst, 1 - covered.mean()), max(closest, (trial.excess / bound).max())
        dominated &= bool((np.isfinite(bound) & (bound <= formulas.printed_excess(trial.terms))).all())
    return Finding(
        verdict_of(broken == 0, bool(worst <= DELTA), dominated),
        f"{_coverage(worst)} The excess risk reaches {closest:.3f} of the bound, which is "
        f"{'always' if dominated else 'not always'} finite and at most the printed one. The concentration "
        f"step fails in {broken} of {len(grid)} exactly enumerated settings.",
    )


def printed_rate(bound: Callable = formulas.printed_excess, *, power: sp.Expr = sp.S.Half) -> Finding:
    """The claim is that the bound nears its limit as ``n ** -power``."""
    x, size, ceiling, divergence, risk = sp.symbols("x C M D R", positive=True)  # x is n ** -power
    shrinking = size * x ** (1 / (2 * power))  # C / sqrt(n)
    value = bound(formulas.Terms(shrinking, shrinking, ceiling, divergence, 0, 0, risk, 0))
    slope = value.diff(x).subs(x, 0)
    # A finite, positive slope in x at 0 puts the bound at a distance of exactly that order from its limit.
    linear = bool(slope.is_positive and slope.subs(risk, 0).is_positive)
    return Finding(
        verdict_of(linear),
        f"Differentiating equation 11 symbolically in $n^{{-{power}}}$ gives a slope at 0 that is "
        f"{'' if linear else 'not '}finite and positive for every $D > 0$, a best risk of 0 included.",
    )


@cache
def _trials() -> list[tuple[int, cells.Trials]]:
    ratings = cells.ratings()
    rules = [cells.truth, *(cells.top_other(k, 0.9) for k in (1, 2, 4))]
    settings = [*((ratings, rule, n) for rule in rules for n in (10, 10_000)), *cells.stress_tests().values()]
    return [(n, problem.trials(rule, n, repeats=REPEATS, delta=DELTA)) for problem, rule, n in settings]


def _coverage(worst: float) -> str:
    share = f"at least {1 - worst:.1%}" if worst else "all"
    return (
        f"On each of {len(_trials())} constructed problems with known risk and complexity, the bound holds "
        f"in {share} of {REPEATS} samples, where {1 - DELTA:.0%} is promised."
    )
