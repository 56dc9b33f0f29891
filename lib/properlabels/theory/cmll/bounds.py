"""The repaired Lemma 1, Proposition 1 and Theorem 2, and the cases on which each is tried.

The functions that use torch or SciPy import it themselves, so that the others run in a reader's browser.
"""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from properlabels.theory.cmll.exact import scales
from properlabels.theory.cmll.population import Population
from properlabels.theory.soft.divergences import Array

if TYPE_CHECKING:
    from torch import Tensor

_STEEPEST = {"tanh": 1.0, "sigmoid": 0.5}  # the largest derivative of the score in the logit


def mismatch_bound(error: float, spread: float) -> float:
    """The most that scores within root-mean-square ``error`` of their labels can miss their correlation."""
    return 2 * error / spread


def mismatch_trials(count: int, seed: int = 0) -> Array:
    """Rows of (error, label spread, mismatch). Half are random; half turn both columns towards the other."""
    rng = np.random.default_rng(seed)
    rows: list[tuple[float, float, float]] = []
    while len(rows) < count:
        labels = rng.choice([-1.0, 1.0], (2, rng.integers(4, 17)))
        spread = labels.std(1).min()
        if spread == 0:
            continue
        if len(rows) % 2:
            noise = rng.normal(size=labels.shape)
        else:
            centred = labels - labels.mean(1, keepdims=True)
            noise = centred[::-1] - (centred[0] @ centred[1]) / (centred**2).sum(1, keepdims=True) * centred
        size = np.sqrt((noise**2).mean(1, keepdims=True))
        if size.min() > 1e-9:
            error = spread * rng.uniform(0.01, 0.99)
            scores = labels + error * noise / size
            rows.append((error, spread, abs(np.corrcoef(scores)[0, 1] - np.corrcoef(labels)[0, 1])))
    return np.array(rows)


def lipschitz_constant(
    num_labels: int, batch_size: int, weight: float, eps: float, form: str = "printed", squash: str = "tanh"
) -> float:
    """A Lipschitz constant of ``losses.cmll`` in the Frobenius norm of the logits."""
    fit, penalty = scales(form, num_labels)
    per_pair = _STEEPEST[squash] / math.sqrt((batch_size - 1) * eps) if batch_size > 1 else 0.0
    return math.sqrt(num_labels) * (
        fit / math.sqrt(batch_size) + penalty * weight * (num_labels - 1) * per_pair
    )


def steepest_gradient(
    num_labels: int, batch_size: int, weight: float, eps: float, form: str = "printed", squash: str = "tanh"
) -> float:
    """The largest gradient norm of ``losses.cmll`` over seeded random batches and some hostile ones."""
    import torch

    from properlabels import losses

    criterion = losses.LOSSES["cmll"].build(num_labels, weight=weight, eps=eps, form=form, squash=squash)
    return max(
        torch.autograd.grad(criterion(logits.requires_grad_(), targets), logits)[0].norm().item()
        for logits, targets in _hard_batches(num_labels, batch_size)
    )


def _hard_batches(num_labels: int, batch_size: int) -> Iterator[tuple["Tensor", "Tensor"]]:
    import torch

    generator = torch.Generator().manual_seed(0)
    shape = (batch_size, num_labels)
    for scale in (1e-5, 1e-3, 0.1, 1, 10):
        for _ in range(3):
            logits = scale * torch.randn(shape, generator=generator, dtype=torch.float64)
            yield logits, torch.rand(shape, generator=generator) < 0.5
    alternating = (torch.arange(batch_size) % 2).double()[:, None].repeat(1, num_labels)
    # Confidently wrong columns make the cross-entropy steep, and flat ones among them the penalty.
    for flat in (0, max(num_labels // 3, 1)):
        logits = 20 - 40 * alternating
        logits[:, :flat] = 0
        yield logits, alternating


def printed_allowance(
    mu: float, num_labels: int, largest_logit: float, largest_loss: float, examples: int, delta: float
) -> float:
    """How far Theorem 2 lets the true risk lie above the sample's."""
    complexity = 2 * math.sqrt(2) * mu * num_labels * largest_logit / math.sqrt(examples)
    return complexity + 3 * largest_loss * math.sqrt(math.log(2 / delta) / (2 * examples))


def repaired_allowance(
    mu: float, rademacher: float, largest_loss: float, examples: int, batch_size: int, delta: float
) -> float:
    """The same for the repaired theorem, on ``examples / batch_size`` disjoint batches."""
    deviation = largest_loss * math.sqrt(batch_size * math.log(1 / delta) / (2 * examples))
    return 2 * math.sqrt(2) * mu * batch_size * rademacher + deviation


def sign_table_complexity(weights: Array, num_labels: int, largest_logit: float, examples: int) -> float:
    """The Rademacher complexity of all tables of logits ``±largest_logit`` on inputs with these weights.

    The best table matches the sign of each cell's sum of signs, whose mean size has a closed form.
    """
    from scipy import stats

    seen = np.arange(1, examples + 1)
    walk = seen * stats.binom.pmf((seen - 1) // 2, seen - 1, 0.5)
    distinct, repeats = np.unique(weights, return_counts=True)
    total = repeats @ stats.binom.pmf(seen, examples, distinct[:, None]) @ walk
    return num_labels * largest_logit * float(total) / examples


def floored_losses(logits: Array, targets: Array, weight: float, eps: float) -> Array:
    """``losses.cmll(form="printed")`` of many batches at once. The last two axes are examples and labels."""
    rows, labels = targets.shape[-2:]
    first, second = np.triu_indices(labels, 1)

    def correlations(columns: Array) -> Array:
        centred = columns - columns.mean(-2, keepdims=True)
        unit = centred / np.sqrt((centred**2).sum(-2, keepdims=True) + eps * (rows - 1 + eps))
        return (unit[..., first] * unit[..., second]).sum(-2)

    fit = np.logaddexp(0, logits * (1 - 2 * targets)).sum((-2, -1)) / rows
    return fit + weight * np.abs(correlations(np.tanh(logits)) - correlations(2 * targets - 1)).sum(-1)


class SignTables:
    """A class whose true risks and complexity are known: every table of logits ``±largest_logit``."""

    def __init__(
        self, population: Population, batch_size: int, largest_logit: float, weight: float, eps: float
    ) -> None:
        self.population, self.batch_size, self.largest_logit = population, batch_size, largest_logit
        labels = population.num_labels
        self.mu = lipschitz_constant(labels, batch_size, weight, eps)
        self.largest_loss = labels * math.log1p(math.exp(largest_logit)) + weight * labels * (labels - 1)
        chances, batches = zip(*population.batches(batch_size), strict=True)
        self._chances = np.array(chances, dtype=float)
        inputs = np.array([[x for x, _ in batch] for batch in batches])
        targets = np.array([[y for _, y in batch] for batch in batches], dtype=float)
        signs = np.array(list(product((-1, 1), repeat=len(population.weights) * labels)))
        tables = largest_logit * signs.reshape(len(signs), -1, labels)
        self._losses = floored_losses(tables[:, inputs], targets, weight, eps)

    def worst_gaps(self, examples: int, samples: int, seed: int = 0) -> Array:
        """For each of several samples, the most by which any table's true risk exceeds its sample risk."""
        count = examples // self.batch_size
        seen = np.random.default_rng(seed).multinomial(count, self._chances, samples) / count
        return ((self._chances - seen) @ self._losses.T).max(1)

    def allowance(
        self, examples: int, delta: float, bound: Callable[..., float] = repaired_allowance
    ) -> float:
        weights = np.array(self.population.weights, dtype=float)
        complexity = sign_table_complexity(weights, self.population.num_labels, self.largest_logit, examples)
        return bound(self.mu, complexity, self.largest_loss, examples, self.batch_size, delta)


def memoriser_gaps(inputs: int, examples: int, samples: int, seed: int = 0) -> Array:
    """True less sample risk for one fair-coin label, predicting ``±log 3`` by each input's majority vote."""
    import torch

    from properlabels import losses

    rng = np.random.default_rng(seed)
    gaps = []
    for _ in range(samples):
        _, seen = np.unique(rng.integers(inputs, size=examples), return_inverse=True)
        labels = rng.choice([-1.0, 1.0], examples)
        logits = torch.tensor(math.log(3) * np.where(np.bincount(seen, labels) > 0, 1, -1)[seen, None])
        targets = torch.tensor(labels > 0)[:, None]
        fitted, opposite = (losses.cmll(logits, y, form="printed").item() for y in (targets, ~targets))
        # A fresh label is either value with equal chance, and both logits cost the same on average.
        gaps.append((fitted + opposite) / 2 - fitted)
    return np.array(gaps)
