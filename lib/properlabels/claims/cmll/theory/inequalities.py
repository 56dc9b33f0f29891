"""Checks of Lemma 1, Proposition 1, Theorem 2 and their repairs.

Each takes what it tests as an argument, so that a test can pass a mistake and see the verdict change.
"""

import math
from collections.abc import Callable
from itertools import product

import numpy as np
import sympy as sp
from scipy import stats

from properlabels.claims.model import Finding, Verdict
from properlabels.theory.cmll import bounds, exact, memorisers, witnesses


def lemma_1(
    scores: exact.Table = witnesses.LEMMA_SCORES, labels: exact.Table = witnesses.LEMMA_LABELS
) -> Finding:
    correct = bool((np.sign(np.array(scores, dtype=float)) == np.array(labels, dtype=float)).all())
    before = exact.mismatch(scores, labels)
    after = exact.mismatch(scores, [[-column[0], *column[1:]] for column in labels])
    return Finding(
        Verdict.REFUTED if correct and after < before else Verdict.HOLDS,
        f"With {len(labels[0])} examples, {'all' if correct else 'not all'} predicted correctly, negating "
        f"the first one's labels takes the mismatch from ${sp.latex(before)}$ to ${sp.latex(after)}$.",
    )


def lemma_1_repaired(bound: Callable[[float, float], float] = bounds.mismatch_bound) -> Finding:
    ratios = [mismatch / bound(error, spread) for error, spread, mismatch in bounds.mismatch_trials(600)]
    return Finding(
        Verdict.HOLDS if max(ratios) <= 1 + 1e-9 else Verdict.REFUTED,
        f"Over {len(ratios)} random and hostile batches, the mismatch reaches {max(ratios):.3f} of the "
        f"bound.",
    )


def proposition_1(eps: sp.Expr = sp.S.Zero) -> Finding:
    """``eps`` is a floor under each variance; the paper has none."""
    e = sp.Symbol("e", positive=True)
    fixed = [sp.Rational(1, 2), 0, -sp.Rational(1, 2)]

    def penalty(column: list[sp.Expr]) -> sp.Expr:  # the two labels are equal, so their correlation is 1
        spread = (exact.covariance(column, column) + eps) * (exact.covariance(fixed, fixed) + eps)
        return 1 - exact.covariance(column, fixed) / sp.sqrt(spread)

    change = penalty([-e, 0, e]) - penalty([e, 0, -e])
    steepness = sp.limit(change / (2 * sp.sqrt(2) * sp.atanh(e)), e, 0)
    return Finding(
        Verdict.HOLDS if steepness.is_finite else Verdict.REFUTED,
        f"As two batches of logits approach each other, their penalties come to differ by "
        f"${sp.latex(sp.limit(change, e, 0))}\\lambda$, and the ratio of change to distance tends to "
        f"${sp.latex(steepness)}$.",
    )


def proposition_1_repaired(constant: Callable[..., float] = bounds.lipschitz_constant) -> Finding:
    settings = product((2, 20), (2, 32), (0.0, 1.0), (1e-8, 1e-2), ("printed", "released"), exact.SQUASHES)
    ratios = [bounds.steepest_gradient(*setting) / constant(*setting) for setting in settings]
    return Finding(
        Verdict.HOLDS if max(ratios) <= 1 + 1e-9 else Verdict.REFUTED,
        f"In {len(ratios)} settings, the steepest gradient found is between {min(ratios):.2f} and "
        f"{max(ratios):.2f} of the constant.",
    )


def theorem_2(examples: int = 10_000) -> Finding:
    # With probability 1 no input repeats, so the memoriser is right on the whole sample and half of the rest.
    right, wrong = sp.log(sp.Rational(4, 3)), sp.log(4)
    gap = sp.simplify(sp.expand_log((right + wrong) / 2 - right))
    allowance = bounds.printed_allowance(4, 1, math.log(3), math.log(4), examples, 0.05)
    measured = bounds.memoriser_gaps(2**62, examples, 3)
    # The paper also bounds a norm of each predictor. A linear head has one, and the bound does not use it.
    head = memorisers.linear_head(10**9, examples)
    return Finding(
        Verdict.REFUTED if min(gap, measured.min(), head.gap) > allowance else Verdict.HOLDS,
        f"A predictor that memorises {examples:,} coin flips has true risk "
        f"${sp.latex(gap)}={float(gap):.4f}$ above its sample risk, almost surely. The theorem allows "
        f"{allowance:.4f} at $\\delta=0.05$. Bounding the norm of the weights does not help: a linear head "
        f"on one-hot inputs, with norm {head.norm:.0f}, has a gap of {head.gap:.4f}.",
    )


def theorem_2_repaired(bound: Callable[..., float] = bounds.repaired_allowance) -> Finding:
    """The bound is loose on ordinary classes, so each of its terms is also tried where it matters alone."""
    delta, logit = 0.05, math.log(3)
    tables = bounds.SignTables(witnesses.THREE_INPUTS, 4, logit, weight=1.0, eps=0.01)
    rates = [(tables.worst_gaps(n, 200) > tables.allowance(n, delta, bound)).mean() for n in (100, 10_000)]

    # The complexity term: the class that refutes the printed theorem, on few inputs and on many.
    examples, largest = 4000, math.log(4)
    for inputs, size in product((500, 100_000), (1, 32)):
        complexity = bounds.sign_table_complexity(np.full(inputs, 1 / inputs), 1, logit, examples)
        mu = bounds.lipschitz_constant(1, size, 1.0, 1e-8)
        allowance = bound(mu, complexity, largest, examples, size, delta)
        rates.append((bounds.memoriser_gaps(inputs, examples, 20) > allowance).mean())

    # The deviation term: one predictor, so no complexity, whose batch loss is 0 or 1 by a fair coin.
    for count, size in product((10, 100, 1000), (1, 32)):
        allowance = bound(1.0, 0.0, 1.0, count * size, size, delta)
        rates.append(stats.binom.cdf(math.ceil(count * (0.5 - allowance)) - 1, count, 0.5))

    # The factors before the complexity: two labels need all of 2 sqrt 2, and large batches need b.
    shares = []
    for steep in (memorisers.TwoLevels(2, 1), memorisers.TwoLevels(1, 128)):
        allowance = bound(*steep.arguments(2**40, delta))
        rates.append(float(steep.gap > allowance))
        shares.append(steep.gap / allowance)
    return Finding(
        Verdict.HOLDS if max(rates) <= delta else Verdict.REFUTED,
        f"In {len(rates)} settings with known true risk and complexity, the bound fails with frequency at "
        f"most {max(rates):.3f}, against the {delta} that it allows. A memoriser's gap reaches "
        f"{max(shares):.4f} of the bound.",
    )
