"""Losses that score each (example, label) entry alone."""

import math
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from properlabels.losses._inputs import Reduction, check_range, prepare, reduce
from properlabels.losses._links import check_spa


def cross_entropy(logits: Tensor, targets: Tensor, mask: Tensor | None, reduction: Reduction) -> Tensor:
    """Binary cross-entropy of a prepared batch."""
    if mask is None and reduction in ("mean", "sum"):
        return binary_cross_entropy_with_logits(logits, targets, reduction=reduction)
    return reduce(binary_cross_entropy_with_logits(logits, targets, reduction="none"), mask, reduction)


def bce(
    logits: Tensor, targets: Tensor, *, mask: Tensor | None = None, reduction: Reduction = "mean"
) -> Tensor:
    r"""Binary cross-entropy. It is strictly proper. Each entry costs

    .. math:: -y \log p - (1 - y) \log(1 - p).

    Args:
        logits: Of shape (examples, labels).
        targets: Between 0 and 1, of the same shape.
        mask: True where a label is known.
        reduction: ``"mean"`` or ``"sum"`` over the known entries, or ``"none"`` for each entry's loss.

    Returns:
        A scalar tensor, or with ``reduction="none"`` one of shape (examples, labels).

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> logits = torch.tensor([[2.0, -1.0], [0.0, 1.0], [1.0, -2.0]])
        >>> targets = torch.tensor([[1, 0], [0, 1], [1, 1]])
        >>> losses.bce(logits, targets)
        tensor(0.6478)
    """
    return cross_entropy(*prepare(logits, targets, mask, soft=True), reduction)


def focal(
    logits: Tensor,
    targets: Tensor,
    *,
    mask: Tensor | None = None,
    gamma: float | Literal["flsd53"] = 3.0,
    alpha: float | None = None,
    reduction: Reduction = "mean",
) -> Tensor:
    r"""Focal loss, which gives less weight to entries that are already easy. Each entry costs

    .. math:: -(1 - t)^\gamma \log t,

    where :math:`t` is :math:`p` for a positive and :math:`1 - p` for a negative.

    Args:
        logits: Of shape (examples, labels).
        targets: 0 or 1, of the same shape.
        mask: True where a label is known.
        gamma: The exponent :math:`\gamma`; 0 gives ``bce``. ``"flsd53"`` is the schedule of Mukhoti et al.
            (2020): 5 where :math:`t < 0.2`, otherwise 3.
        alpha: If given, positives are weighted by ``alpha`` and negatives by ``1 - alpha``.
        reduction: ``"mean"`` or ``"sum"`` over the known entries, or ``"none"`` for each entry's loss.

    Returns:
        A scalar tensor, or with ``reduction="none"`` one of shape (examples, labels).

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> logits = torch.tensor([[2.0, -1.0], [0.0, 1.0], [1.0, -2.0]])
        >>> targets = torch.tensor([[1, 0], [0, 1], [1, 1]])
        >>> losses.focal(logits, targets, gamma=2)
        tensor(0.3155)
    """
    logits, targets, mask = prepare(logits, targets, mask)
    margins = logits * (2 * targets - 1)
    log_right = logsigmoid(margins)
    exponent: Tensor | float
    if gamma == "flsd53":
        exponent = 3.0 + 2.0 * (log_right < math.log(0.2))
    else:
        check_range("gamma", gamma)
        exponent = gamma
    # In log space the gradient stays finite at t = 1, even for gamma < 1.
    entries = -(exponent * logsigmoid(-margins)).exp() * log_right
    if alpha is not None:
        check_range("alpha", alpha, high=1)
        entries = entries * (targets * (2 * alpha - 1) + (1 - alpha))
    return reduce(entries, mask, reduction)


def asymmetric(
    logits: Tensor,
    targets: Tensor,
    *,
    mask: Tensor | None = None,
    gamma_pos: float = 0.0,
    gamma_neg: float = 4.0,
    margin: float = 0.05,
    detach_weight: bool = True,
    eps: float = 1e-8,
    reduction: Reduction = "sum",
) -> Tensor:
    r"""Asymmetric loss (Ridnik et al., 2021): a focal loss that ignores the easiest negatives. An entry costs

    .. math:: -(1 - t)^\gamma \log \max(t, \varepsilon),

    where :math:`t` is :math:`p` for a positive and :math:`\min(1 - p + m, 1)` for a negative.

    Args:
        logits: Of shape (examples, labels).
        targets: 0 or 1, of the same shape.
        mask: True where a label is known.
        gamma_pos: The exponent :math:`\gamma` for positives.
        gamma_neg: The exponent for negatives.
        margin: :math:`m`. A negative whose probability is below it costs nothing.
        detach_weight: If true, as the authors train, no gradient flows through :math:`(1 - t)^\gamma`.
        eps: The floor :math:`\varepsilon`.
        reduction: ``"mean"`` or ``"sum"`` over the known entries, or ``"none"`` for each entry's loss.

    Returns:
        A scalar tensor, or with ``reduction="none"`` one of shape (examples, labels).

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> logits = torch.tensor([[2.0, -1.0], [0.0, 1.0], [1.0, -2.0]])
        >>> targets = torch.tensor([[1, 0], [0, 1], [1, 1]])
        >>> losses.asymmetric(logits, targets)
        tensor(2.9055)
    """
    check_range("gamma_pos", gamma_pos)
    check_range("gamma_neg", gamma_neg)
    check_range("margin", margin, high=1)
    check_range("eps", eps, high=1)
    logits, targets, mask = prepare(logits, targets, mask)
    tiny = torch.finfo(logits.dtype).tiny
    negatives = 1 - targets
    right = (logits * (targets - negatives)).sigmoid().add(negatives, alpha=margin).clamp(max(eps, tiny), 1)
    wrong = (1 - (right.detach() if detach_weight else right)).clamp_min(tiny)
    focus = wrong ** (gamma_pos * targets).add(negatives, alpha=gamma_neg)
    return reduce(-focus * right.log(), mask, reduction)


def spa(
    logits: Tensor,
    targets: Tensor,
    *,
    mask: Tensor | None = None,
    k: float = 3.0,
    b: float = 1.0,
    zeta: float = 5.0,
    eps: float = 1e-8,
    reduction: Reduction = "sum",
) -> Tensor:
    r"""Strictly proper asymmetric loss (Cheng and Vasconcelos, 2024). Each entry costs

    .. math::

        &-y \log \sigma(z) \\
        &- \frac{1 - y}{\zeta} \log \sigma\bigl(k (b - z)\bigr).

    **The probability is** ``spa_link(z)``, not the sigmoid.

    Args:
        logits: Of shape (examples, labels).
        targets: Between 0 and 1, of the same shape.
        mask: True where a label is known.
        k: How steeply a negative's cost rises with its logit.
        b: The logit at which that rise sets in.
        zeta: :math:`\zeta`, which divides the cost of negatives.
        eps: Both sigmoids are clamped to ``[eps, 1 - eps]``.
        reduction: ``"mean"`` or ``"sum"`` over the known entries, or ``"none"`` for each entry's loss.

    Returns:
        A scalar tensor, or with ``reduction="none"`` one of shape (examples, labels).

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> logits = torch.tensor([[2.0, -1.0], [0.0, 1.0], [1.0, -2.0]])
        >>> targets = torch.tensor([[1, 0], [0, 1], [1, 1]])
        >>> losses.spa(logits, targets)
        tensor(2.8906)
    """
    check_spa(k, b, zeta)
    check_range("eps", eps, high=0.5)
    logits, targets, mask = prepare(logits, targets, mask, soft=True)
    positive, negative = logsigmoid(logits), logsigmoid(k * (b - logits))
    if eps:
        low, high = math.log(eps), math.log1p(-eps)
        positive, negative = positive.clamp(low, high), negative.clamp(low, high)
    return reduce(-torch.lerp(negative / zeta, positive, targets), mask, reduction)
