"""Checks of the results on a constant mixing weight."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar

from properlabels import softlabels
from properlabels.claims.model import Finding
from properlabels.claims.soft.theory._verdict import verdict_of
from properlabels.theory.soft import best_constant_weight, cases, exact, expected_label, formulas, kl
from properlabels.theory.soft.divergences import Array


def top_class(threshold: Callable = formulas.safe_weight) -> Finding:
    rng = np.random.default_rng(0)
    tried = edge = lost = 0
    margins = []
    for k in (1, 2, 3):
        for classes in (k + 1, 5, 10):
            p = cases.distributions(rng, 400, classes)
            p = p[np.diff(np.sort(p)[:, -2:])[:, 0] > 1e-6]  # one class is clearly the most probable
            weight = float(threshold(k)) + float(1 - threshold(k)) * rng.choice([1e-3, 0.1, 0.5, 1], len(p))
            lost += (expected_label(p, k, weight).argmax(axis=1) != p.argmax(axis=1)).sum()
            tried, edge = tried + len(p), edge + (p == 0).any(axis=1).sum()
        mean = exact.expected_label(exact.proportions(*range(k + 1, 0, -1)), k, threshold(k))
        margins.append(mean[0] - max(mean[1:]))
    return Finding(
        verdict_of(bool(lost == 0), *(bool(margin <= 0) for margin in margins)),
        f"Above the threshold, the top class is lost in {lost} of {tried:,} seeded cases ({edge:,} on the "
        f"edge of the simplex). At the threshold its exact lead on a witness is "
        f"{', '.join(map(str, margins))} for $k = 1, 2, 3$.",
    )


def best_constant(formula: Callable = best_constant_weight) -> Finding:
    rng = np.random.default_rng(0)
    populations = [cases.distributions(rng, 20, classes) for classes in cases.CLASSES for _ in range(3)]
    error = max(abs(formula(p) - _searched_weight(p)) for p in populations)

    p = exact.proportions(4, 3, 2, 1)
    weight = exact.risk(p, p)
    mean = exact.expected_label(p, 2, weight)
    return Finding(
        verdict_of(bool(error < 1e-6)),
        f"On {len(populations)} seeded populations that reach the edge of the simplex, a numerical search "
        f"differs from the formula by at most {error:.0e}. For $p = (4, 3, 2, 1)/10$ the best weight is "
        f"${weight}$, at which T2OC's mean label gives the first two classes "
        f"{float(mean[0]):.3f} and {float(mean[1]):.3f}.",
    )


def _searched_weight(probs: Array) -> float:
    """Minimise label smoothing's whole KL divergence, which is finite, averaged over every hard label."""
    rows, classes = probs.shape
    p, labels = probs.repeat(classes, axis=0), np.tile(np.arange(classes), rows)
    side = softlabels.uniform_other(labels, classes)

    def objective(weight: float) -> float:
        return float(probs.ravel() @ kl(p, softlabels.mix(labels, side, weight)))

    return float(minimize_scalar(objective, bounds=(0, 1), options={"xatol": 1e-9}).x)
