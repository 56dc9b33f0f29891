"""A strictly proper loss that also learns how pairs of labels depend on each other."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from properlabels.errors import InputError, unknown
from properlabels.losses._entrywise import cross_entropy
from properlabels.losses._inputs import check_count, prepare, reduce, widen

_LIMIT = 5.0  # on |log odds ratio|; beyond it, _dependence loses too many of float32's digits


# As an operator, the draw is one step to torch.compile and torch.vmap, which cannot follow a Generator.
torch.library.define("properlabels::shuffle", "(Tensor(a!) sequence, int count, bool advance) -> Tensor")


@torch.library.impl("properlabels::shuffle", "cpu")
def _shuffle(sequence: Tensor, count: int, advance: bool) -> Tensor:
    """The next permutation in a sequence, which is a seed and a count of draws; or else its fixed one."""
    sequence[1] += int(advance)
    seed, draws = sequence.tolist()
    # The generator reads 32 bits of its seed. The odd multiplier sets neighbouring seeds far apart.
    generator = torch.Generator().manual_seed((seed * 0x9E3779B1 + draws * advance) % 2**32)
    return torch.randperm(count, generator=generator, device="cpu")


@torch.library.register_fake("properlabels::shuffle")
def _shuffle_shape(sequence: Tensor, count: int, advance: bool) -> Tensor:
    return sequence.new_empty(count)


class OddsRatioLoss(nn.Module):
    r"""The likelihood of label pairs, with the model's marginals and one learned odds ratio a pair.

    With :math:`K` labels, an example costs

    .. math:: -\frac{1}{K (K - 1)} \sum_{i < j} \log Q_{ij}(y_i, y_j),

    and the loss is the mean over examples. :math:`Q_{ij}` is the one distribution of two labels that has the
    marginals :math:`p_i` and :math:`p_j`, and the odds ratio

    .. math:: \frac{Q_{ij}(1, 1)\, Q_{ij}(0, 0)}{Q_{ij}(1, 0)\, Q_{ij}(0, 1)} = \theta_{ij}.

    Its expectation is least exactly at the true marginals, whatever the odds ratios are. They start at 1,
    where the loss equals ``bce``. Give ``parameters()`` to the optimiser along with the model's.

    Args:
        num_labels: :math:`K`.
        pairs: ``"all"`` costs examples times labels squared. ``"disjoint"`` costs examples times labels: each
            training call splits the labels into pairs at random. After ``eval()`` one fixed split is used.
        seed: The splits depend only on it and the number of calls, both of which ``state_dict()`` saves.

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> logits = torch.tensor([[2.0, -1.0], [0.0, 1.0], [1.0, -2.0]])
        >>> targets = torch.tensor([[1, 0], [0, 1], [1, 1]])
        >>> criterion = losses.OddsRatioLoss(2)
        >>> loss = criterion(logits, targets)
        >>> round(loss.item(), 4)  # that of bce, so far
        0.6478
        >>> loss.backward()
        >>> criterion.association.grad.shape  # one pair
        torch.Size([1])
    """

    _ends: Tensor
    _position: Tensor

    def __init__(self, num_labels: int, *, pairs: Literal["all", "disjoint"] = "all", seed: int = 0) -> None:
        super().__init__()
        check_count("num_labels", num_labels)
        if pairs not in ("all", "disjoint"):
            raise unknown("pairs", pairs, ("all", "disjoint"))
        if not hasattr(seed, "__index__"):
            raise InputError(f"seed must be a whole number, not {seed!r}.")
        self.num_labels, self.pairs = int(num_labels), pairs
        # The seed and the number of draws so far. It is no buffer, so that it stays on the CPU.
        self._sequence = torch.tensor([int(seed) % 2**32, 0], device="cpu")
        ends = torch.triu_indices(num_labels, num_labels, 1)
        position = torch.zeros(num_labels, num_labels, dtype=torch.long)
        position[ends[0], ends[1]] = torch.arange(ends.shape[1])
        self.register_buffer("_ends", ends, persistent=False)
        self.register_buffer("_position", position + position.T, persistent=False)
        #: One number a pair i < j, in row order. The log odds ratio is ``5 * tanh(association / 5)``.
        self.association = nn.Parameter(torch.zeros(ends.shape[1]))

    def forward(self, logits: Tensor, targets: Tensor, *, mask: Tensor | None = None) -> Tensor:
        """The loss for each known entry, on the scale of ``bce``.

        Returns:
            A scalar tensor.
        """
        logits, targets, mask = prepare(logits, targets, mask)
        self._check_labels(logits)
        association: Tensor
        if self.pairs == "all":
            ends, association, share = self._ends, self.association, 1 / max(self.num_labels - 1, 1)
        else:
            ends = self._split()
            association, share = self.association.index_select(0, self._position[ends[0], ends[1]]), 1.0
        terms = _pair_terms(logits, targets, ends, association)
        dependence = reduce(terms, None if mask is None else mask.T[ends].prod(0), "sum")
        total = cross_entropy(logits, targets, mask, "sum").add(dependence, alpha=share)
        return total / (logits.numel() if mask is None else mask.sum().clamp_min(1))

    def log_odds_ratios(self) -> Tensor:
        """The symmetric (labels, labels) matrix of log odds ratios given the input, with a zero diagonal.

        Returns:
            A tensor of shape (labels, labels).
        """
        values = _bounded(self.association)
        upper = values.new_zeros(self.num_labels, self.num_labels).index_put(tuple(self._ends), values)
        return upper + upper.T

    def joint(self, logits: Tensor) -> Tensor:
        """``P(y_i = 1 and y_j = 1)``, of shape (examples, labels, labels). The diagonal is ``P(y_i = 1)``.

        Returns:
            A tensor of probabilities that is symmetric in its last two axes.
        """
        probs = widen(logits).sigmoid()
        self._check_labels(probs)
        first, second = probs[:, :, None], probs[:, None, :]
        both = first * second / _dependence(first, second, self.log_odds_ratios().to(probs.dtype).exp())
        both = both.minimum(first.minimum(second))  # rounding must not carry it above a marginal
        return both.diagonal_scatter(probs, dim1=1, dim2=2)

    def pair_log_loss(self, logits: Tensor, targets: Tensor, *, mask: Tensor | None = None) -> Tensor:
        """The mean of ``-log P(y_i, y_j)`` over all known pairs. A fresh loss scores independence.

        Returns:
            A scalar tensor.
        """
        logits, targets, mask = prepare(logits, targets, mask)
        self._check_labels(logits)
        if self.num_labels < 2:
            raise InputError("pair_log_loss needs at least two labels.")
        marginal = logsigmoid(logits * (2 * targets - 1)).T[self._ends].sum(0)
        terms = _pair_terms(logits, targets, self._ends, self.association) - marginal
        return reduce(terms, None if mask is None else mask.T[self._ends].prod(0), "mean")

    def get_extra_state(self) -> Tensor:
        return self._sequence.clone()

    def set_extra_state(self, state: Tensor) -> None:
        self._sequence = state.to("cpu", copy=True)

    def extra_repr(self) -> str:
        return f"{self.num_labels}, pairs={self.pairs!r}"

    def _split(self) -> Tensor:
        """Disjoint pairs, as two rows of label indices. With an odd number of labels, one sits out."""
        order = torch.ops.properlabels.shuffle(self._sequence, self.num_labels, self.training)
        half = self.num_labels // 2
        return order[: 2 * half].view(2, half).to(self._position.device, non_blocking=True)

    def _check_labels(self, logits: Tensor) -> None:
        if logits.ndim != 2 or logits.shape[1] != self.num_labels:
            raise InputError(
                f"This loss was built for num_labels={self.num_labels}, "
                f"but logits have shape {tuple(logits.shape)}."
            )


def _bounded(association: Tensor) -> Tensor:
    return _LIMIT * (widen(association) / _LIMIT).tanh()


def _pair_terms(logits: Tensor, targets: Tensor, ends: Tensor, association: Tensor) -> Tensor:
    """What dependence adds to the two cross-entropies of each pair; shape (pairs, examples)."""
    signs = (2 * targets - 1).T.contiguous()  # whole rows are far quicker to gather than columns
    right = (logits.T.contiguous() * signs).sigmoid()
    first, second = ends
    # Relabelling one of the two outcomes inverts the odds ratio, so one formula serves all four.
    agree = signs.index_select(0, first) * signs.index_select(0, second)
    ratio = (agree * _bounded(association.to(logits.dtype))[:, None]).exp()
    return _dependence(right.index_select(0, first), right.index_select(0, second), ratio).log()


def _dependence(a: Tensor, c: Tensor, ratio: Tensor) -> Tensor:
    """``a * c / P(both)`` for two events with probabilities ``a`` and ``c`` and the given odds ratio.

    ``P(both)`` solves a quadratic. Its discriminant is written as a sum of terms that cannot be negative.
    """
    total = a + c
    rest = 1 - total
    spread = a.addcmul(a, a, value=-1) + c.addcmul(c, c, value=-1)
    discriminant = (rest.square() + (ratio * (a - c)).square()).addcmul(ratio, spread, value=2)
    return (rest.addcmul(ratio, total) + discriminant.sqrt()) / (2 * ratio)
