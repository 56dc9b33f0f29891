"""Recalibrate a network's logits by whichever map cross-validates best on its validation examples."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy import special

from properlabels import calibration
from properlabels.data.multilabel import Labels

MAPS = ("none", "shared", "per-label")
"""The logits as they are, one Platt map for all labels, or one for each. A tie goes to the simpler."""
_FOLDS = 5

Logits = NDArray[np.float64]


def cross_validated_losses(logits: Logits, labels: Labels) -> dict[str, float]:
    """The log loss of each of ``MAPS``, with every example predicted by a map fitted to the other folds."""
    fold, losses = np.arange(len(labels)) % _FOLDS, {}
    for name in MAPS:
        probs = np.empty(logits.shape)
        for held_out in np.unique(fold):
            rest = np.flatnonzero(fold != held_out)
            probs[fold == held_out] = apply(name, logits[rest], labels.take(rest), logits[fold == held_out])
        losses[name] = float(calibration.log_loss(probs, labels.targets, labels.mask))
    return losses


def apply(name: str, logits: Logits, labels: Labels, new_logits: Logits) -> NDArray[np.float64]:
    """Fit one of ``MAPS`` to ``logits`` and ``labels``, and return its probabilities for ``new_logits``."""
    if name == "none":
        return special.expit(new_logits)
    shape = (-1, 1 if name == "shared" else logits.shape[1])
    inputs, targets, mask = (array.reshape(shape) for array in (logits, labels.targets, labels.mask))
    # A rare label can get a flat map, with a warning. Cross-validation already judges that.
    with warnings.catch_warnings(action="ignore", category=calibration.CalibrationWarning):
        fitted = calibration.fit_recalibrator(inputs, targets, "platt", mask, logits=True, task="multilabel")
    return fitted.apply(new_logits.reshape(shape)).reshape(new_logits.shape)
