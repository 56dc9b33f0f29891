"""Search for proof that a multi-label loss is not proper.

A loss is proper if no prediction has a lower expected loss than the true probabilities. On a small
distribution that expectation is a finite sum, so one prediction that does better settles the matter.
"""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from properlabels.errors import InputError
from properlabels.losses import Loss, sigmoid_link
from properlabels.theory.cmll.population import Batches, Population

__all__ = ["POPULATIONS", "Population", "Search", "Witness", "find_witness"]

Criterion = Callable[[Tensor, Tensor], Tensor]
Link = Callable[[Tensor], Tensor]

#: Searched by default: independent labels, dependent ones, three labels, and then several inputs.
POPULATIONS = (
    Population.independent([["3/4", "1/5"]]),
    Population([{(1, 1): "3/10", (1, 0): "1/10", (0, 1): "1/20", (0, 0): "11/20"}]),
    Population([{(1, 1, 0): "1/2", (1, 0, 1): "3/10", (0, 1, 1): "1/10", (0, 0, 0): "1/10"}]),
    Population(
        [{(1, 0): "1/2", (0, 1): "2/5", (1, 1): "1/10"}, {(1, 0): "1/20", (0, 1): "1/4", (0, 0): "7/10"}]
    ),
    Population.independent([["3/4", "3/4"], ["1/2", "1/4"], ["1/4", "1/2"]]),
)

_STEPS = (1, 1 / 4, 1 / 32, 1 / 1024)  # in logits; the long ones cross jumps, the short ones find slopes
_SWEEPS = 2
_MOST_BATCHES = 200_000


@dataclass(frozen=True)
class Witness:
    """Predictions that beat the truth. Each table has one row an input and one column a label."""

    population: Population
    batch_size: int
    true_logits: list[list[float]]
    logits: list[list[float]]
    probabilities: list[list[float]]
    true_risk: float
    risk: float

    @property
    def gain(self) -> float:
        """By how much the expected loss is below the truth's."""
        return self.true_risk - self.risk

    def __str__(self) -> str:
        lines = [f"improper: at batch size {self.batch_size}, these beat the truth by {self.gain:.3g}"]
        for truths, probs in zip(self.population.marginals, self.probabilities, strict=True):
            true, predicted = ", ".join(map(str, truths)), ", ".join(f"{p:.4f}" for p in probs)
            lines.append(f"  true ({true}), predicted ({predicted})")
        return "\n".join(lines)


@dataclass(frozen=True)
class Search:
    """The outcome of a search. A witness refutes properness; its absence proves nothing."""

    witness: Witness | None
    cases: int
    """How many pairs of a population and a batch size were tried."""

    def __str__(self) -> str:
        return "none found" if self.witness is None else str(self.witness)


@torch.no_grad()
def find_witness(
    loss: Criterion | Loss,
    link: Link | None = None,
    *,
    batch_sizes: Iterable[int] = (1, 2, 3),
    populations: Sequence[Population] = POPULATIONS,
    num_labels: int | None = None,
    seed: int = 0,
) -> Search:
    """Look for predictions whose expected loss is below that of the true probabilities.

    ``loss(logits, targets)`` takes float64 tensors of shape (examples, labels) and returns a scalar. Only
    its values are used, so it need not be differentiable. A ``Module`` is copied and evaluated with its
    parameters fixed. ``link`` turns logits into probabilities entry by entry; the default is the sigmoid,
    or a ``Loss``'s own. ``num_labels`` keeps to the populations with that many labels.

    The search stops at the first case with a witness, trying small batches first.

    Returns:
        A ``Search``, which holds the witness if one was found.
    """
    if isinstance(loss, torch.nn.Module):
        loss = _frozen(loss)
    link = link or (loss.link if isinstance(loss, Loss) else sigmoid_link)
    num_labels = num_labels or getattr(loss, "num_labels", None)
    chosen = [population for population in populations if num_labels in (None, population.num_labels)]
    if not chosen:
        kind = f"with {num_labels} labels" if num_labels else "to search"
        raise InputError(f"There is no population {kind}. Pass populations=[Population.independent(...)].")
    sizes = list(batch_sizes)
    if not sizes or not all(isinstance(size, int) and size > 0 for size in sizes):
        raise InputError(f"batch_sizes must hold whole numbers of at least 1, not {sizes}.")

    generator = torch.Generator().manual_seed(seed)
    cases = [(size, population) for size in sorted(set(sizes)) for population in chosen]
    for tried, (size, population) in enumerate(cases, 1):
        criterion = _frozen(loss.build(population.num_labels)) if isinstance(loss, Loss) else loss
        truth = _invert(link, population)
        risk = _Risk(criterion, population, size, truth)
        logits, value = _descend(risk, truth, generator)
        probs = link(logits)
        if not torch.allclose(probs, link(truth), rtol=0, atol=1e-9):
            tables = truth.tolist(), logits.tolist(), probs.tolist()
            return Search(Witness(population, size, *tables, risk.at_truth, value), tried)
    return Search(None, len(cases))


def _frozen(criterion: Criterion) -> Criterion:
    return copy.deepcopy(criterion).double().eval() if isinstance(criterion, torch.nn.Module) else criterion


def _invert(link: Link, population: Population) -> Tensor:
    """The logits that the link maps to the true probabilities."""
    goal = torch.tensor([[float(p) for p in row] for row in population.marginals], dtype=torch.float64)
    if ((goal == 0) | (goal == 1)).any():
        raise InputError("True probabilities of 0 or 1 need infinite logits. Move them slightly inwards.")
    low, high = torch.full_like(goal, -64), torch.full_like(goal, 64)
    for _ in range(60):
        middle = (low + high) / 2
        below = link(middle) < goal
        low, high = middle.where(below, low), high.where(below, middle)
    if not (link(high) - goal).abs().max() < 1e-6:
        raise InputError(
            f"The link never gives the probabilities {goal.tolist()}. "
            f"It must act on each logit alone, and increase from 0 to 1."
        )
    return high


class _Risk:
    """The expected loss of a table of logits, summed over every batch."""

    def __init__(self, criterion: Criterion, population: Population, size: int, truth: Tensor) -> None:
        self._criterion, self._coarsest = criterion, 0.0
        examples = len(population.examples())
        self._check_size(math.comb(examples + size - 1, size), size)
        batches = population.batches(size)
        values = self._load(batches, truth)
        for value, (_, batch) in zip(values, batches, strict=True):
            if not math.isfinite(value):
                raise InputError(
                    f"The loss is {value} at the true probabilities, for targets {[y for _, y in batch]}. "
                    f"Make it finite there, or leave {size} out of batch_sizes."
                )
        #: A gain counts only if it is far larger than rounding could make it.
        self.tolerance = max(1e-10, 100 * self._coarsest) * max(map(abs, values))
        if not self._agree(values, self._load(batches, truth)):
            raise InputError("The loss gave two values for one batch. Fix its randomness before checking it.")
        # Merging batches that differ only in order is sound only if the loss ignores order.
        reordered = [[(c, b[::-1]) for c, b in batches], [(c, b[1:] + b[:1]) for c, b in batches]]
        if not all(self._agree(values, self._load(other, truth)) for other in reordered[: size - 1]):
            self._check_size(examples**size, size)
            self._load(population.batches(size, ordered=True), truth)
        self.at_truth = self(truth)

    def __call__(self, logits: Tensor) -> float:
        return sum(chance * value for chance, value in zip(self._chances, self._values(logits), strict=True))

    def _load(self, batches: Batches, logits: Tensor) -> list[float]:
        self._chances = [float(chance) for chance, _ in batches]
        self._inputs = [[x for x, _ in batch] for _, batch in batches]
        self._targets = torch.tensor([[y for _, y in batch] for _, batch in batches], dtype=torch.float64)
        self._known: dict[tuple[object, ...], float] = {}
        return self._values(logits)

    def _values(self, logits: Tensor) -> list[float]:
        rows, values = list(map(tuple, logits.tolist())), []
        for index, inputs in enumerate(self._inputs):
            key = (index, *(rows[x] for x in inputs))  # most moves leave many batches as they were
            if key not in self._known:
                batch = torch.tensor(key[1:], dtype=torch.float64)
                self._known[key] = self._scalar(self._criterion(batch, self._targets[index].clone()))
            values.append(self._known[key])
        return values

    def _scalar(self, value: Tensor | float) -> float:
        if isinstance(value, Tensor):
            if value.numel() != 1:
                raise InputError(f"The loss must return one number, not shape {tuple(value.shape)}.")
            if value.is_floating_point():
                self._coarsest = max(self._coarsest, torch.finfo(value.dtype).eps)
        return float(value)

    def _agree(self, first: list[float], second: list[float]) -> bool:
        return all(abs(a - b) <= self.tolerance for a, b in zip(first, second, strict=True))

    @staticmethod
    def _check_size(count: int, size: int) -> None:
        if count > _MOST_BATCHES:
            raise InputError(
                f"Batch size {size} gives {count:,} batches, too many to list. Use a smaller one."
            )


def _descend(risk: _Risk, truth: Tensor, generator: torch.Generator) -> tuple[Tensor, float]:
    """Compass search from the truth, along each logit and along random directions, which can pass kinks."""
    axes = torch.eye(truth.numel(), dtype=torch.float64).view(-1, *truth.shape)
    best, lowest = truth, risk.at_truth
    for step in _STEPS:
        for _ in range(_SWEEPS):
            before = lowest
            for direction in (*axes, torch.randn(truth.shape, generator=generator, dtype=torch.float64)):
                for trial in (best + step * direction, best - step * direction):
                    value = risk(trial)
                    if value < lowest - risk.tolerance:
                        best, lowest = trial, value
                        break
            if lowest == before:
                break
    return best, lowest
