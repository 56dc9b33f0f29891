"""From logits to the probability that each label is present. A link takes a tensor of any shape."""

import math

from torch import Tensor
from torch.nn.functional import logsigmoid

from properlabels.losses._inputs import check_positive, check_range, widen


def sigmoid_link(logits: Tensor) -> Tensor:
    r"""The link of every loss but SPA and LDACE-CCL.

    .. math:: \sigma(z) = 1 / (1 + e^{-z}).

    Args:
        logits: Of any shape.

    Returns:
        The probabilities, in the shape of ``logits``.

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> logits = torch.tensor([-1.0, 0.0, 1.0])
        >>> losses.sigmoid_link(logits)
        tensor([0.2689, 0.5000, 0.7311])
    """
    return widen(logits).sigmoid()


def ldace_link(logits: Tensor) -> Tensor:
    r"""The link of LDACE-CCL, which pairs each label with itself and so fits the square to the label.

    .. math:: \sigma(z)^2.

    Args:
        logits: Of any shape.

    Returns:
        The probabilities, in the shape of ``logits``.

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> logits = torch.tensor([-1.0, 0.0, 1.0])
        >>> losses.ldace_link(logits)
        tensor([0.0723, 0.2500, 0.5344])
    """
    return sigmoid_link(logits).square()


def spa_link(logits: Tensor, *, k: float = 3.0, b: float = 1.0, zeta: float = 5.0) -> Tensor:
    r"""The probability :math:`q` at which each logit minimises the expected :func:`spa` loss.

    .. math:: \frac{q}{1 - q} = \frac{k\, \sigma\bigl(k (z - b)\bigr)}{\zeta\, \sigma(-z)}.

    Args:
        logits: Of any shape.
        k: As given to the loss.
        b: As given to the loss.
        zeta: As given to the loss.

    Returns:
        The probabilities, in the shape of ``logits``.

    Example:
        >>> import torch
        >>> from properlabels import losses
        >>> logits = torch.tensor([-1.0, 0.0, 1.0])
        >>> losses.spa_link(logits)
        tensor([0.0020, 0.0538, 0.5273])
    """
    check_spa(k, b, zeta)
    logits = widen(logits)
    return (math.log(k / zeta) + logsigmoid(k * (logits - b)) - logsigmoid(-logits)).sigmoid()


def check_spa(k: float, b: float, zeta: float) -> None:
    check_positive("k", k)
    check_range("b", b, low=-math.inf)
    check_positive("zeta", zeta)
