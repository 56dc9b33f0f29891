r"""Multi-label losses, each with its link from logits to probabilities.

Every loss is called as ``loss(logits, targets, mask=None)`` on tensors of shape (examples, labels) and
returns a scalar. ``mask`` is true where a label is known; other entries, whatever they hold, change neither
the value nor the gradient. A target of -100 is unknown too. Half-precision logits are computed, and their
loss returned, in float32.

In the formulas, :math:`z` is a logit, :math:`y` its target, :math:`\sigma` the sigmoid, and
:math:`p = \sigma(z)`.
"""

from properlabels.losses._cmll import cmll, correlation_penalty, undefined_pairs
from properlabels.losses._entrywise import asymmetric, bce, focal, spa
from properlabels.losses._ldace import ldace_ccl
from properlabels.losses._links import ldace_link, sigmoid_link, spa_link
from properlabels.losses._odds_ratio import OddsRatioLoss
from properlabels.losses._registry import LOSSES, Loss
from properlabels.losses._two_way import two_way

__all__ = [
    "LOSSES",
    "Loss",
    "OddsRatioLoss",
    "asymmetric",
    "bce",
    "cmll",
    "correlation_penalty",
    "focal",
    "ldace_ccl",
    "ldace_link",
    "sigmoid_link",
    "spa",
    "spa_link",
    "two_way",
    "undefined_pairs",
]
