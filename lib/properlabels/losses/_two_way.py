"""The two-way multi-label loss."""

from torch import Tensor
from torch.nn.functional import softplus

from properlabels.losses._inputs import check_positive, prepare

# Stands for minus infinity, whose log-sum-exp has a NaN gradient.
_ABSENT = -1e30


def two_way(
    logits: Tensor,
    targets: Tensor,
    *,
    mask: Tensor | None = None,
    temperature_pos: float = 4.0,
    temperature_neg: float = 1.0,
) -> Tensor:
    r"""Two-way loss (Kobayashi, 2023): a soft margin between the lowest positive and the highest negative.

    A row or a column with positives :math:`P` and negatives :math:`N` costs :math:`\log(1 + e^{u + v})`, with

    .. math::

        u &= T_+ \log \sum_{i \in P} e^{-z_i / T_+}, \\
        v &= T_- \log \sum_{j \in N} e^{z_j / T_-}.

    The loss is the mean over the rows that have a positive, plus that over the columns that have one. A batch
    with no positive costs 0. Adding a constant to every logit changes nothing.

    Args:
        logits: Of shape (examples, labels).
        targets: 0 or 1, of the same shape.
        mask: True where a label is known.
        temperature_pos: :math:`T_+`. The smaller it is, the more the lowest positive alone counts.
        temperature_neg: :math:`T_-`, likewise for the highest negative.

    Returns:
        A scalar tensor.

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> logits = torch.tensor([[2.0, -1.0], [0.0, 1.0], [1.0, -2.0]])
        >>> targets = torch.tensor([[1, 0], [0, 1], [1, 1]])
        >>> losses.two_way(logits, targets)
        tensor(2.2040)
    """
    check_positive("temperature_pos", temperature_pos)
    check_positive("temperature_neg", temperature_neg)
    logits, targets, mask = prepare(logits, targets, mask)
    positive = targets.bool()
    negative = ~positive if mask is None else mask > targets
    low = (logits / -temperature_pos).where(positive, _ABSENT)
    high = (logits / temperature_neg).where(negative, _ABSENT)

    def along(dim: int) -> Tensor:
        margins = (temperature_pos * low.logsumexp(dim)).add(high.logsumexp(dim), alpha=temperature_neg)
        return softplus(margins).sum() / positive.any(dim).sum().clamp_min(1)

    return along(0) + along(1)
