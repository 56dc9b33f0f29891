"""Seeded test cases that reach the faces and corners of the simplex, and their comparison."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels import softlabels
from properlabels.theory.soft import formulas
from properlabels.theory.soft.divergences import Array, affinity, kl, squared_hellinger

Exact = NDArray[np.object_]
Mask = NDArray[np.bool_]

#: The numbers of classes drawn. Smaller cases are padded with classes that nothing gives any mass.
CLASSES = (2, 3, 5, 10)
_TOLERANCE = 1e-7  # some sides are square roots, which turn a rounding error of 1e-16 into 1e-8


@dataclass(frozen=True)
class Comparison:
    """How two sides of a statement compared. It prints as a sentence."""

    cases: int
    edge: int
    """Cases in which some class has probability exactly 0."""
    infinite: int
    failures: int

    def __str__(self) -> str:
        infinite = f", {self.infinite:,} with an infinite side" if self.infinite else ""
        edge = f"{self.edge:,} on the edge of the simplex"
        return f"{self.failures} failures in {self.cases:,} seeded cases ({edge}{infinite})"


def equal(left: ArrayLike, right: ArrayLike, edge: Mask) -> Comparison:
    """Compare two sides row by row. Infinity equals infinity, and NaN fails."""
    first, second = np.asarray(left, float), np.asarray(right, float)
    return _count(np.isclose(first, second, rtol=0, atol=_TOLERANCE), first, second, edge)


def at_most(left: ArrayLike, right: ArrayLike, edge: Mask) -> Comparison:
    """Test ``left <= right`` row by row. NaN fails."""
    first, second = np.asarray(left, float), np.asarray(right, float)
    return _count(first <= second + _TOLERANCE, first, second, edge)


def _count(passed: Mask, left: Array, right: Array, edge: Mask) -> Comparison:
    def rows(mask: Mask) -> int:
        return int(mask.reshape(len(edge), -1).any(axis=1).sum())

    return Comparison(len(edge), rows(edge), rows(np.isinf(left) | np.isinf(right)), rows(~passed))


def _weights(rng: np.random.Generator, rows: int, classes: int) -> NDArray[np.int64]:
    """Whole-number proportions: in the interior, as little as 1e-9 from the edge, on a face, at a corner."""
    kind = rng.choice(4, size=(rows, 1), p=[0.35, 0.25, 0.3, 0.1])
    shape = (rows, classes)
    weights = np.where(kind == 1, 10 ** rng.integers(0, 10, shape), rng.integers(1, 30, shape))
    kept = (kind < 2) | ((kind == 2) & (rng.random(shape) < 0.5))
    kept[np.arange(rows), rng.integers(classes, size=rows)] = True
    return weights * kept


def distributions(rng: np.random.Generator, rows: int, classes: int) -> Array:
    """Distributions inside, near and on the edge of the simplex."""
    weights = _weights(rng, rows, classes)
    return weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Mixtures:
    """Truths, extra supervision and weights as fractions, so that a zero is exactly zero.

    The hard label is class 0, and the extra supervision never puts all its mass there.
    """

    p: Exact
    additional: Exact
    weight: Exact
    """Anywhere in the admissible range, both ends included."""
    edge: Mask

    @property
    def s(self) -> Exact:
        return self.p[:, 0]

    @property
    def a(self) -> Exact:
        return self.additional[:, 0]

    def soft(self, weight: Exact) -> Exact:
        """Equation 1. A weight outside the admissible range is moved to its nearer end."""
        weight = np.clip(weight, -self.a / (1 - self.a), 1)
        q = (1 - weight)[:, None] * self.additional
        q[:, 0] += weight
        return q

    def where(self, keep: Mask) -> "Mixtures":
        return Mixtures(self.p[keep], self.additional[keep], self.weight[keep], self.edge[keep])


def others(rows: Exact) -> Exact:
    """Drop class 0 and renormalise. A row with nothing left becomes uniform; formulas give it weight 0."""
    rest = np.where(rows[:, :1] == 1, np.array(Fraction(1)), rows[:, 1:])
    return rest / rest.sum(axis=1, keepdims=True)


def hit_or_miss(mass: Exact) -> Exact:
    """The two-class distributions ``(mass, 1 - mass)``."""
    return np.stack([mass, 1 - mass], axis=1)


def mixtures(seed: int = 0, rows: int = 200) -> Mixtures:
    """``rows`` cases for each number of classes in ``CLASSES``."""
    rng = np.random.default_rng(seed)
    fraction = np.frompyfunc(lambda top, bottom: Fraction(int(top), int(bottom)), 2, 1)
    pairs, edges = [], []
    for classes in CLASSES:
        pair = _weights(rng, 2 * rows, classes).reshape(2, rows, classes)
        pair[1, ~pair[1, :, 1:].any(axis=1), 1] = 1
        edges.append((pair == 0).any(axis=(0, 2)))
        pairs.append(np.pad(pair, ((0, 0), (0, 0), (0, max(CLASSES) - classes))))
    weights = np.concatenate(pairs, axis=1)
    p, additional = fraction(weights, weights.sum(axis=2, keepdims=True))
    along = rng.integers(-2, 23, len(p)).clip(0, 20)
    lowest = -additional[:, 0] / (1 - additional[:, 0])
    edge = np.concatenate(edges) | (along == 0) | (along == 20)
    return Mixtures(p, additional, lowest + (1 - lowest) * fraction(along, 20), edge)


def hellinger_optima(
    case: Mixtures, best_mass: Callable = formulas.best_hellinger_mass
) -> tuple[Mixtures, Exact]:
    """The cases where some soft label overlaps the truth, and the label that ``best_mass`` picks."""
    c = affinity(others(case.p), others(case.additional))
    overlaps = (case.s > 0) | (c > 0)
    case, c = case.where(overlaps), c[overlaps]
    mass = np.array([Fraction(t) for t in best_mass(case.s.astype(float), c)])
    return case, case.soft(formulas.best_weight(mass, case.a))


@dataclass(frozen=True)
class Risks:
    """One loss in [0, ceiling] averaged under two label distributions, with their mean divergences."""

    under_p: Array
    under_q: Array
    ceiling: Array
    kl: Array
    hellinger: Array
    edge: Mask

    @property
    def gap(self) -> Array:
        return abs(self.under_p - self.under_q)

    @property
    def root_gap(self) -> Array:
        return abs(np.sqrt(self.under_p) - np.sqrt(self.under_q))


def populations(seed: int = 0, rows: int = 1000) -> Risks:
    """Any two label distributions over three inputs, from nearly equal to disjoint."""
    rng = np.random.default_rng(seed)
    parts = []
    for classes in CLASSES:
        p, other = distributions(rng, 6 * rows, classes).reshape(2, rows, 3, classes)
        step = rng.choice([1e-3, 1e-2, 0.1, 0.5, 1], size=(rows, 1, 1))
        parts.append(_risks(rng, distributions(rng, rows, 3), p, (1 - step) * p + step * other))
    return Risks(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def samples(seed: int = 0, rows: int = 500, k: int | None = None) -> Risks:
    """Samples of one to four inputs, with soft labels made by equation 1 from drawn hard labels.

    The extra supervision is the top ``k`` other classes, or any distribution if ``k`` is None.
    """
    rng = np.random.default_rng(seed)
    parts = []
    for classes in (size for size in CLASSES if size > (k or 0)):
        p = distributions(rng, 4 * rows, classes)
        labels = softlabels.sample(p, rng)
        side = distributions(rng, len(p), classes) if k is None else softlabels.top_other(p, labels, k)
        q = softlabels.mix(labels, side, rng.choice([0, 0.1, 0.5, 0.9, 0.999, 1], size=rows).repeat(4))
        size = rng.integers(1, 5, (rows, 1))
        share = (np.arange(4) < size) / size
        parts.append(_risks(rng, share, p.reshape(rows, 4, classes), q.reshape(rows, 4, classes)))
    return Risks(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _risks(rng: np.random.Generator, share: Array, p: Array, q: Array) -> tuple[NDArray, ...]:
    """The fields of ``Risks``. Two losses in three are adversarial: largest just where one side is ahead."""
    rows = len(share)
    ceiling = 10 ** rng.uniform(-2, 1, rows)
    unit = np.choose(rng.integers(3, size=(rows, 1, 1)), [rng.random(p.shape), q > p, p > q])

    def mean(values: Array) -> Array:
        return (share * np.where(share > 0, values, 0)).sum(axis=1)

    under_p, under_q = (ceiling * mean((side * unit).sum(axis=2)) for side in (p, q))
    edge = mean((p * q == 0).any(axis=2)) > 0
    return under_p, under_q, ceiling, mean(kl(p, q)), mean(squared_hellinger(p, q)), edge
