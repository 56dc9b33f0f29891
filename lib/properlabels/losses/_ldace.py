"""Label-dependency-aware cross-entropy with its calibration term."""

import torch
from torch import Tensor

from properlabels.losses._inputs import check_count, check_range, prepare

_CLAMP = 1e-7


def ldace_ccl(
    logits: Tensor, targets: Tensor, *, mask: Tensor | None = None, weight: float = 1.0, bins: int = 1
) -> Tensor:
    r"""Cross-entropy of label pairs (LDACE) plus a calibration term (CCL), from Pal et al. (2025).

    .. math:: \operatorname*{mean}_{n,\ i \le j} \ell(p_{ni} p_{nj},\ y_{ni} y_{nj}) + w\, C,

    where :math:`\ell` is binary cross-entropy, and :math:`C` is the batch's expected calibration error of
    :math:`p^2`, averaged over labels. **The probability is** ``ldace_link(z)``, which is :math:`p^2`. Time
    and memory grow as examples times labels squared.

    Args:
        logits: Of shape (examples, labels).
        targets: 0 or 1, of the same shape.
        mask: True where a label is known.
        weight: :math:`w`.
        bins: The number of equal-width bins in :math:`C`.

    Returns:
        A scalar tensor.

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> logits = torch.tensor([[2.0, -1.0], [0.0, 1.0], [1.0, -2.0]])
        >>> targets = torch.tensor([[1, 0], [0, 1], [1, 1]])
        >>> losses.ldace_ccl(logits, targets)
        tensor(1.3352)
    """
    check_range("weight", weight)
    check_count("bins", bins)
    logits, targets, mask = prepare(logits, targets, mask)
    probs = logits.sigmoid().clamp(_CLAMP, 1 - _CLAMP)
    rows, labels = logits.shape
    twice_pairs: Tensor | int = rows * labels * (labels + 1)
    if mask is not None:
        probs = probs * mask  # a pair with an unknown label then has likelihood 1
        known = mask.sum(1)
        twice_pairs = (known * (known + 1)).sum().clamp_min(1)
    absent = 1 - targets[:, :, None] * targets[:, None, :]
    log_likelihood = (absent - probs[:, :, None] * probs[:, None, :]).abs().log()
    ldace = -(log_likelihood.sum() + log_likelihood.diagonal(dim1=1, dim2=2).sum()) / twice_pairs
    return ldace.add(_calibration_error(probs.square(), targets, mask, bins), alpha=weight)


def _calibration_error(probs: Tensor, targets: Tensor, mask: Tensor | None, bins: int) -> Tensor:
    residuals = probs - targets
    if bins == 1:
        gaps = residuals.sum(0).abs()
    else:
        edges = torch.linspace(0, 1, bins + 1, dtype=probs.dtype, device=probs.device)
        which = torch.bucketize(probs.detach().contiguous(), edges[1:-1])
        gaps = probs.new_zeros(bins, probs.shape[1]).scatter_add(0, which, residuals).abs().sum(0)
    if mask is None:
        return gaps.sum() / probs.numel()
    known = mask.sum(0)
    return (gaps / known.clamp_min(1)).sum() / known.count_nonzero().clamp_min(1)
