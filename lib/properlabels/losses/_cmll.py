"""The correlated multi-label loss, as its authors released it and as their paper prints it."""

from typing import Literal

import torch
from torch import Tensor

from properlabels.errors import unknown
from properlabels.losses._entrywise import cross_entropy
from properlabels.losses._inputs import check_positive, check_range, prepare

Form = Literal["released", "printed"]
Squash = Literal["tanh", "sigmoid"]
Constant = Literal["zero", "skip"]

_HALF_GRADIENT = 3e4  # about half the largest float16


def cmll(
    logits: Tensor,
    targets: Tensor,
    *,
    mask: Tensor | None = None,
    weight: float = 1.0,
    form: Form = "released",
    squash: Squash = "tanh",
    constant: Constant = "zero",
    eps: float = 1e-8,
) -> Tensor:
    r"""The correlated multi-label loss: cross-entropy plus a penalty. It is not a proper loss.

    .. math:: \mathrm{BCE} + w \operatorname*{mean}_{i < j} \lvert r_{ij} - \rho_{ij} \rvert,

    where :math:`r_{ij}` is the batch's correlation between the scores of labels :math:`i` and :math:`j`, and
    :math:`\rho_{ij}` is that between their targets.

    Args:
        logits: Of shape (examples, labels).
        targets: Between 0 and 1, of the same shape.
        mask: True where a label is known.
        weight: :math:`w`.
        form: ``"released"`` takes means over labels and pairs, as above and in the authors' code.
            ``"printed"`` takes sums, as equation 3 does, with that equation's sign corrected. Without a mask,
            it is ``K`` times the released form at weight ``weight * (K - 1) / 2``, for ``K`` labels.
        squash: As for :func:`correlation_penalty`.
        constant: As for :func:`correlation_penalty`.
        eps: As for :func:`correlation_penalty`.

    Returns:
        A scalar tensor.

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> logits = torch.tensor([[2.0, -1.0], [0.0, 1.0], [1.0, -2.0]])
        >>> targets = torch.tensor([[1, 0], [0, 1], [1, 1]])
        >>> losses.cmll(logits, targets)
        tensor(1.1007)
        >>> losses.cmll(logits, targets, form="printed")
        tensor(1.7485)
    """
    check_range("weight", weight)
    wide, targets, mask = prepare(logits, targets, mask, soft=True)
    if logits.dtype is torch.float16:
        eps = _half_floor(eps, weight, form, constant, logits.shape, mask)
    penalty = _penalty(wide, targets, mask, form, squash, constant, eps)
    if form == "released":
        return cross_entropy(wide, targets, mask, "mean").add(penalty, alpha=weight)
    rows = len(wide) if mask is None else mask.any(1).sum().clamp_min(1)
    return (cross_entropy(wide, targets, mask, "sum") / rows).add(penalty, alpha=weight)


def correlation_penalty(
    logits: Tensor,
    targets: Tensor,
    *,
    mask: Tensor | None = None,
    form: Form = "released",
    squash: Squash = "tanh",
    constant: Constant = "zero",
    eps: float = 1e-8,
) -> Tensor:
    r"""CMLL's penalty alone: how far the scores' correlations are from the labels'.

    .. math:: \operatorname*{mean}_{i < j} \lvert r_{ij} - \rho_{ij} \rvert.

    Each is Pearson's correlation down the batch, over the rows where both labels are known: :math:`r_{ij}` of
    the scores, and :math:`\rho_{ij}` of the targets.

    Args:
        logits: Of shape (examples, labels).
        targets: Between 0 and 1, of the same shape.
        mask: True where a label is known.
        form: ``"released"`` for the mean over pairs, or ``"printed"`` for the sum.
        squash: A score is :math:`\tanh z`, or with ``"sigmoid"`` it is :math:`2p - 1`.
        constant: A pair with a label that is constant in the batch has :math:`\rho_{ij} = 0` (``"zero"``),
            or is left out (``"skip"``).
        eps: Is added to each variance.

    Returns:
        A scalar tensor.

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> logits = torch.tensor([[2.0, -1.0], [0.0, 1.0], [1.0, -2.0]])
        >>> targets = torch.tensor([[1, 0], [0, 1], [1, 1]])
        >>> losses.correlation_penalty(logits, targets)
        tensor(0.4530)
    """
    wide, targets, mask = prepare(logits, targets, mask, soft=True)
    if logits.dtype is torch.float16:
        eps = _half_floor(eps, 1.0, form, constant, logits.shape, mask)
    return _penalty(wide, targets, mask, form, squash, constant, eps)


def undefined_pairs(targets: Tensor, *, mask: Tensor | None = None) -> int:
    """How many label pairs have no correlation in this batch, because one label is constant or unknown.

    Args:
        targets: Between 0 and 1, of shape (examples, labels).
        mask: True where a label is known.

    Returns:
        The number of such pairs, as an integer.

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> losses.undefined_pairs(torch.tensor([[1, 0, 0], [0, 1, 0]]))
        2
    """
    zeros = torch.zeros_like(targets, dtype=torch.float32) if isinstance(targets, Tensor) else targets
    _, targets, mask = prepare(zeros, targets, mask, soft=True)
    return int((~_defined(targets, mask)).triu(1).sum())


def _half_floor(
    eps: float, weight: float, form: Form, constant: Constant, shape: torch.Size, mask: Tensor | None
) -> float:
    """The least variance floor, from ``eps`` up, at which no gradient can overflow float16.

    One pair gives a logit a gradient of at most ``1 / sqrt(eps * (rows - 1))``.
    """
    check_positive("eps", eps)
    rows, labels = shape
    every_pair_counts = mask is None and constant == "zero"
    share = labels - 1 if form == "printed" else 2 / labels if every_pair_counts else 1
    return max(eps, (weight * share / _HALF_GRADIENT) ** 2 / (max(rows - 1, 1) if mask is None else 1))


def _penalty(
    logits: Tensor,
    targets: Tensor,
    mask: Tensor | None,
    form: Form,
    squash: Squash,
    constant: Constant,
    eps: float,
) -> Tensor:
    if form not in ("released", "printed"):
        raise unknown("form", form, ("released", "printed"))
    if squash not in ("tanh", "sigmoid"):
        raise unknown("squash", squash, ("tanh", "sigmoid"))
    if constant not in ("zero", "skip"):
        raise unknown("rule for constant labels", constant, ("zero", "skip"))
    check_positive("eps", eps)
    device = logits.device.type
    if torch.is_autocast_enabled(device):  # it would round the matrix products to half precision
        with torch.autocast(device, enabled=False):
            return _penalty(logits, targets, mask, form, squash, constant, eps)

    scores = (logits if squash == "tanh" else logits / 2).tanh()
    gaps = _correlation(scores, mask, eps) - _correlation(2 * targets - 1, mask, eps)
    labels = logits.shape[1]
    pairs: Tensor | int = max(labels * (labels - 1) // 2, 1)
    if constant == "skip" or mask is not None:
        counted = _defined(targets, mask) if constant == "skip" or mask is None else mask.T @ mask > 0
        gaps, pairs = gaps * counted, counted.triu(1).sum().clamp_min(1)
    total = gaps.triu(1).abs().sum()
    return total if form == "printed" else total / pairs


def _correlation(columns: Tensor, mask: Tensor | None, eps: float) -> Tensor:
    """Correlations between columns. The floor goes in before dividing, so no gradient is NaN."""
    if mask is None:
        centred = columns - columns.mean(0)
        unit = centred * (centred.square().sum(0) + eps * (len(columns) - 1 + eps)).rsqrt()
        return unit.T @ unit
    products, squares, counts = _paired_moments(columns, mask)
    scale = (squares + eps * (counts - 1 + eps)).rsqrt()
    return (products * scale * scale.T).where(counts > 1, 0.0).to(columns.dtype)


def _paired_moments(columns: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """At [i, j], over the rows that know both labels: centred cross products, i's centred squares, rows."""
    if columns.device.type != "mps":  # the subtractions below cancel most of float32's digits
        columns, mask = columns.double(), mask.double()
    columns = columns * mask
    counts = (mask.T @ mask).clamp_min(1)
    sums = columns.T @ mask
    means = sums / counts
    return columns.T @ columns - means * sums.T, (columns.square().T @ mask - means * sums).relu(), counts


def _defined(targets: Tensor, mask: Tensor | None) -> Tensor:
    """Whether both labels of each pair vary over the rows that know both."""
    if mask is None:
        varies = (targets != targets[0]).any(0)
        return varies[:, None] & varies
    _, squares, counts = _paired_moments(targets, mask)
    varies = squares > 1e-12 * counts
    return varies & varies.T
