"""Predictors that learn their sample by heart, which strain a generalisation bound the most."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from properlabels.theory.cmll import bounds


@dataclass(frozen=True)
class LinearHead:
    """A linear head fitted to a sample."""

    gap: float
    """Its true risk less its sample risk."""
    norm: float
    """The Euclidean norm of its weights."""


def linear_head(inputs: int, examples: int, seed: int = 0) -> LinearHead:
    """One fair-coin label, and one-hot inputs. Each weight is ``±log 3`` by its input's vote, or else 0."""
    rng = np.random.default_rng(seed)
    _, seen = np.unique(rng.integers(inputs, size=examples), return_inverse=True)
    labels = rng.choice([-1.0, 1.0], examples)
    weights = math.log(3) * np.sign(np.bincount(seen, labels))  # those of unseen inputs are 0, and not stored

    def loss(logits: np.ndarray, targets: np.ndarray) -> float:
        return _cross_entropy(logits[:, None], targets[:, None] > 0)

    coins = np.ones(len(weights))
    share_seen = len(weights) / inputs
    true_risk = share_seen * (loss(weights, coins) + loss(weights, -coins)) / 2
    true_risk += (1 - share_seen) * math.log(2)
    return LinearHead(true_risk - loss(weights[seen], labels), float(np.linalg.norm(weights)))


@dataclass(frozen=True)
class TwoLevels:
    """Every label is present, and no input repeats. A predictor gives an input one logit for all its labels.

    That logit is ``low`` or ``high``. The memoriser gives ``high`` to its sample alone. Both are far below 0,
    where cross-entropy is as steep as its Lipschitz constant allows. The loss is printed CMLL at weight 0.
    """

    num_labels: int
    batch_size: int
    low: float = -9.0
    high: float = -7.0

    @property
    def gap(self) -> float:
        """The memoriser's true risk less its sample risk, at every sample size."""
        return self._loss(self.low) - self._loss(self.high)

    @property
    def rademacher(self) -> float:
        """The class's complexity. Each example takes whichever logit suits the sum of its signs."""
        sums = [sum(signs) for signs in product((-1, 1), repeat=self.num_labels)]
        return float(np.mean([max(total * self.low, total * self.high) for total in sums]))

    def arguments(self, examples: int, delta: float) -> tuple[float, float, float, int, int, float]:
        """What ``bounds.repaired_allowance`` takes for this class."""
        mu = bounds.lipschitz_constant(self.num_labels, self.batch_size, weight=0.0, eps=1.0)
        return mu, self.rademacher, self._loss(self.low), examples, self.batch_size, delta

    def _loss(self, logit: float) -> float:
        logits = np.full((self.batch_size, self.num_labels), logit)
        return _cross_entropy(logits, np.ones_like(logits))


def _cross_entropy(logits: np.ndarray, targets: np.ndarray) -> float:
    """Printed CMLL of one batch, without its penalty. With one label there is none, in either form."""
    return float(bounds.floored_losses(logits, targets, weight=0.0, eps=1.0))
