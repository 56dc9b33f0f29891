"""A learning problem in which every quantity of Theorem 4.6 can be computed.

The input is one of a few equally likely cells, and a hypothesis is any choice of one score a cell. A sample
matters only through its counts of (cell, hard label), so a million examples cost no more than ten.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels import softlabels
from properlabels.errors import InputError
from properlabels.theory.soft.divergences import Array, kl, squared_hellinger, total_variation
from properlabels.theory.soft.formulas import Terms, sampling_term

Rule = Callable[[Array, NDArray[np.int64]], Array]
"""Makes soft labels from true distributions and hard labels, one row an example."""


def _binomial(heads: ArrayLike, tosses: ArrayLike, chance: float) -> Array:
    """The binomial probability. SciPy has it too, but a reader's browser runs this module without SciPy."""
    heads, tails = np.asarray(heads), np.subtract(tosses, heads)
    if chance == 1:
        return np.where(tails == 0, 1.0, 0.0)
    log_gamma = np.vectorize(math.lgamma, otypes=[float])
    log_ways = log_gamma(heads + tails + 1) - log_gamma(heads + 1) - log_gamma(tails + 1)
    return np.exp(log_ways + heads * math.log(chance) + tails * math.log1p(-chance))


@dataclass(frozen=True)
class Trials:
    """Independent samples of one size, with one value a sample."""

    excess: Array
    """The true risk of the soft-label risk minimiser, less the best in the class."""
    deviation: Array
    """The supremum over the class of ``|R - R_n|``, which Lemma B.1 bounds."""
    supremum: Array
    """The supremum of ``(R - R_n)(f) - (R - R_n)(best)``, which the tighter proof bounds."""
    terms: Terms


@dataclass(frozen=True)
class CellProblem:
    """``probs`` has shape (cells, classes), ``scores`` is increasing, and ``loss`` is (scores, classes)."""

    probs: Array
    scores: Array
    loss: Array

    @property
    def lipschitz(self) -> float:
        return float((abs(np.diff(self.loss, axis=0)) / np.diff(self.scores)[:, None]).max())

    def rademacher(self, n: int) -> float:
        """The class's Rademacher complexity at sample size ``n``, summed and not simulated.

        The supremum splits by cell. A cell holding ``k`` examples gives half the range of the scores times
        ``E|S_k|``, the mean distance from home of a random walk of ``k`` steps.
        """
        cells = len(self.probs)
        reach = 10 * np.sqrt(n / cells) + 40  # by Bernstein's inequality, other counts have chance < 1e-20
        k = np.arange(max(1, int(n / cells - reach)), min(n, int(n / cells + reach)) + 1)
        walk = k * _binomial((k - 1) // 2, k - 1, 0.5)
        return float(np.ptp(self.scores) * cells * (_binomial(k, n, 1 / cells) @ walk) / (2 * n))

    def trials(self, rule: Rule, n: int, *, repeats: int, delta: float, seed: int = 0) -> Trials:
        """Draw ``repeats`` samples and minimise each one's soft-label risk. Ties go to the lowest score."""
        if n < 1 or repeats < 1 or not 0 < delta < 1:
            raise InputError(f"Need n >= 1, repeats >= 1 and 0 < delta < 1; got {n}, {repeats} and {delta}.")
        cells, classes = self.probs.shape
        p = self.probs.repeat(classes, axis=0)
        q = rule(p, np.tile(np.arange(classes), cells))
        share = np.random.default_rng(seed).multinomial(n, self.probs.ravel() / cells, size=repeats) / n
        by_cell = share.reshape(repeats, cells, classes)
        seen = by_cell.sum(axis=2)

        risks = self.probs @ self.loss.T
        least, most = risks.min(axis=1), risks.max(axis=1)
        soft_risks = by_cell.transpose(1, 0, 2) @ (q @ self.loss.T).reshape(cells, classes, -1)
        chosen = soft_risks.argmin(axis=2).T
        short = 1 / cells - seen  # how much of each cell's probability the sample lacks
        under, over = short.clip(min=0), (-short).clip(min=0)

        def mean(values: Array) -> Array:
            return (share * np.where(share > 0, values, 0)).sum(axis=1)

        ceiling = float(self.loss.max())
        return Trials(
            excess=(risks[np.arange(cells), chosen] - least).mean(axis=1),
            deviation=np.maximum(under @ most - over @ least, over @ most - under @ least),
            supremum=under @ (most - least),
            terms=Terms(
                complexity=self.lipschitz * self.rademacher(n),
                sampling=sampling_term(ceiling, n, delta),
                ceiling=ceiling,
                kl=mean(kl(p, q)),
                hellinger=mean(squared_hellinger(p, q)),
                total_variation=mean(total_variation(p, q)),
                best_risk=float(least.mean()),
                best_sample_risk=seen @ least,
            ),
        )


def ratings(cells: int = 10, seed: int = 0) -> CellProblem:
    """Five ratings from 0 to 1, each possible in every cell, predicted in steps of 0.001 by squared error."""
    values, scores = np.linspace(0, 1, 5), np.linspace(0, 1, 1001)
    probs = np.random.default_rng(seed).dirichlet(np.full(len(values), 0.5), size=cells)
    return CellProblem(probs, scores, (scores[:, None] - values) ** 2)


def binary(chances: Array) -> CellProblem:
    """Two classes under the 0-1 loss. ``chances`` holds each cell's probability of class 1."""
    return CellProblem(np.stack([1 - chances, chances], axis=1), np.array([0.0, 1.0]), 1 - np.eye(2))


def truth(probs: Array, labels: NDArray[np.int64]) -> Array:
    """The rule that gives the true distribution, whatever the hard label."""
    return probs


def top_other(k: int, weight: float) -> Rule:
    """T1OC for ``k=1``, T2OC for ``k=2``, label smoothing for all the other classes; hard at weight 1."""
    return lambda probs, labels: softlabels.mix(labels, softlabels.top_other(probs, labels, k), weight)


def stress_tests() -> dict[str, tuple[CellProblem, Rule, int]]:
    """Problems, rules and sample sizes built to bring one term of the bounds close to equality."""
    tipped = np.array([0.501, 0.499])
    return {
        "most cells unseen": (binary(np.ones(1000)), truth, 200),
        "two cells, certain labels": (binary(np.ones(2)), truth, 400),
        "labels tipped past 1/2": (binary(np.array([0.6])), lambda p, _: np.tile(tipped, (len(p), 1)), 10**7),
        "certain labels, tipped": (binary(np.ones(1)), top_other(1, 0.499), 10**7),
    }
