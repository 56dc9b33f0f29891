"""Checks of equation 3, Theorem 1 and what replaces it.

Each takes what it tests as an argument, so that a test can pass a mistake and see the verdict change.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import sympy as sp

from properlabels.claims.model import Finding, Verdict
from properlabels.losses import LOSSES, Loss, OddsRatioLoss, sigmoid_link
from properlabels.theory.cmll import exact, numeric, odds_ratio, witnesses
from properlabels.theory.cmll.population import Population
from properlabels.theory.propriety import Link, find_witness

FORMS = (("printed", "sigmoid"), ("released", "tanh"))
BASELINES = {name: LOSSES[name] for name in ("bce", "two_way", "focal", "asymmetric", "spa", "ldace_ccl")}


def equation_3(sign: int = 1, *, released_sign: int = -1) -> Finding:
    """The signs multiply ``y log p + (1 - y) log(1 - p)``, in the paper and in the authors' code."""
    p = sp.Symbol("p", positive=True)

    def limits(factor: int) -> list[sp.Expr]:  # the term is monotone, so its extremes are at the ends
        return [sp.limit(factor * sp.log(p), p, end, side) for end, side in ((0, "+"), (1, "-"))]

    ends, released = limits(sign), limits(released_sign)
    fault = Verdict.MISPRINT if min(released) >= 0 else Verdict.REFUTED
    return Finding(
        Verdict.HOLDS if min(ends) >= 0 else fault,
        f"For a positive label the first term is ${sp.latex(ends[1])}$ at $q=1$ and tends to "
        f"${sp.latex(ends[0])}$ as the predicted probability $q$ falls to 0. With the sign in the authors' "
        f"code, its least value is ${sp.latex(min(released))}$.",
    )


def theorem_1(
    population: Population = witnesses.THREE_INPUTS, rival: exact.Table = witnesses.RIVAL
) -> Finding:
    gains = [-exact.risk_above_truth(population, rival, 1, form=f, squash=s) for f, s in FORMS]
    slopes = [exact.penalty_slope(population, rival, squash=squash) for _, squash in FORMS]
    refuted = all(gain > 0 for gain in gains) and all(slope < 0 for slope in slopes)
    return Finding(
        Verdict.REFUTED if refuted else Verdict.HOLDS,
        f"On {len(population.tables)} inputs at $\\lambda=1$, wrong probabilities cost {float(gains[0]):.4f} "
        f"less than the truth as printed, and {float(gains[1]):.4f} less as released. Leaving the truth, the "
        f"risk has slope ${sp.latex(slopes[0])}\\lambda$ and ${sp.latex(slopes[1])}\\lambda$.",
    )


def every_batch_size(
    chance: Callable[[int], Fraction] = lambda size: Fraction(1, 2 * size),
    *,
    smallest: int = 2,
    weight: Fraction = Fraction(1, 100),
) -> Finding:
    """``chance`` gives the one uncertain label's probability for a batch size.

    The claim covers batches from ``smallest`` up, and ``weight`` stands for the small weights that it covers.
    """
    sizes, slopes = (3, 4, 5, 6), []
    for size in sizes:
        population, towards = witnesses.one_noisy_label(chance(size))
        batches = population.batches(size)
        for squash, constant in product(exact.SQUASHES, ("zero", "skip")):
            slopes.append(exact.penalty_slope(population, towards, batches, squash=squash, constant=constant))
    population, rival = witnesses.opposed_labels(weight)
    pairs = [
        exact.risk_above_truth(population, rival, weight, population.batches(size), form=form, squash=squash)
        for size in range(smallest, sizes[0])
        for form, squash in FORMS
    ]
    return Finding(
        Verdict.HOLDS if max(slopes) < 0 and max(pairs) < 0 else Verdict.REFUTED,
        f"Summed exactly over all batches of {sizes[0]} to {sizes[-1]}, the penalty's slope away from the "
        f"truth is at most {float(max(slopes)):.4f}. With batches of 2 and $\\lambda={float(weight)}$, a "
        f"wrong prediction has a risk at least {-float(max(pairs)):.4f} below the truth's.",
    )


def proper_cases(
    noiseless: Population = witnesses.NOISELESS,
    matched: Population = witnesses.MATCHED,
    rate: float = -1.0,
    *,
    criterion: Callable[[sp.Expr, sp.Expr], bool] = lambda r, tau: r == tau,
) -> Finding:
    """``criterion`` says whether the truth is optimal, from the correlations of true scores and of labels.

    ``rate`` is the slope of the penalty along ``LimitRisk.way_down`` that the converse's proof predicts.
    """
    cases = [(noiseless, noiseless.batches(size)) for size in (1, 2, 3, 4)] + [(matched, None)]
    largest = max(
        exact.expected_penalty(population, population.marginals, batches, squash=squash)
        for population, batches in cases
        for squash in exact.SQUASHES
    )
    rng, errors = np.random.default_rng(0), []
    for labels, squash, _ in product((2, 3, 4), exact.SQUASHES, range(5)):
        population = Population.independent((rng.integers(1, 100, (labels + 4, labels)) / 100).tolist())
        risk = numeric.LimitRisk(population, squash=squash)
        direction = risk.way_down()
        step = 1e-6 / np.abs(direction).max()
        near, far = (risk.above_truth(risk.truth + k * step * direction, 1) for k in (1, 2))
        errors.append(abs((4 * near - far) / (2 * step) - rate))  # one-sided, and exact for a quadratic
    right = [_criterion_is_right(criterion, Fraction(k, 48)) for k in range(-2, 7)]
    return Finding(
        Verdict.HOLDS if largest == 0 and all(right) and max(errors) < 1e-4 else Verdict.REFUTED,
        f"With noiseless labels or matched correlations, the truth's exact penalty is ${sp.latex(largest)}$. "
        f"As the labels' dependence varies, the criterion is right in {sum(right)} of {len(right)} exact "
        f"cases. On {len(errors)} random unmatched populations, the risk falls from the truth at the "
        f"predicted rate, to within {max(errors):.0e}.",
    )


def _criterion_is_right(criterion: Callable[[sp.Expr, sp.Expr], bool], covariance: Fraction) -> bool:
    """Where it calls the truth optimal there must be no penalty, and elsewhere a way down."""
    population = witnesses.with_covariance(witnesses.THREE_INPUTS, covariance)
    truth, examples = population.marginals, population.examples()
    r = exact.correlation(*zip(*truth, strict=True))
    first, second = zip(*(labels for _, labels in examples), strict=True)
    if criterion(r, exact.correlation(first, second, list(examples.values()))):
        return bool(exact.expected_penalty(population, truth) == 0)
    away = (2 * np.array(truth) - np.array(witnesses.RIVAL)).tolist()
    return bool(min(exact.penalty_slope(population, goal) for goal in (witnesses.RIVAL, away)) < 0)


def odds_ratio_proper(
    build: Callable[[int, int], OddsRatioLoss] = odds_ratio.with_random_odds_ratios, factor: float = 1.0
) -> Finding:
    excess, divergence = odds_ratio.excess_trials(90, build=build).T
    error = np.abs(excess - factor * divergence).max()
    return Finding(
        Verdict.HOLDS if error < 1e-10 and excess.min() > 0 else Verdict.REFUTED,
        f"For {len(excess)} random label distributions with unrelated odds ratios, the excess risk is at "
        f"least {excess.min():.0e}, and equals the predicted KL divergence to within {error:.0e}.",
    )


def only_bce_is_proper(
    baselines: Mapping[str, Loss] = BASELINES, *, proper: Sequence[str] = ("BCE",)
) -> Finding:
    """``proper`` holds the titles of the losses that the claim calls proper."""

    @cache
    def survives(name: str, link: Link) -> bool:
        return find_witness(baselines[name], link, batch_sizes=(1, 2)).witness is None

    plain = [loss.title for name, loss in baselines.items() if survives(name, sigmoid_link)]
    linked = [loss.title for name, loss in baselines.items() if survives(name, loss.link)]
    verdict = Verdict.HOLDS if linked == list(proper) else Verdict.HOLDS_WITH_CONDITIONS
    return Finding(
        verdict if plain == list(proper) else Verdict.REFUTED,
        f"Read through the sigmoid, every baseline has a witness of impropriety except "
        f"{' and '.join(plain) or 'none'}. Read through their own links, the exceptions are "
        f"{' and '.join(linked) or 'none'}.",
    )
