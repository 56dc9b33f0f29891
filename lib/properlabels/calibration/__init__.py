"""Calibration of multi-label and multi-class predictions: measure it, compare two models, and mend it.

Functions take numpy arrays, tensors, data frames or lists of shape (rows, labels). Two data frames are
matched by column name and by id. A target that is NaN or -100, or false in ``mask``, is missing and affects
nothing. A value that is undefined is NaN. Logits are declared with ``logits=True``, never guessed.
"""

from properlabels.calibration._audit import audit
from properlabels.calibration._binned import Reliability, ace, ece, mce, reliability
from properlabels.calibration._compare import compare
from properlabels.calibration._differences import Comparison, Difference
from properlabels.calibration._pairs import correlation
from properlabels.calibration._recalibration import Recalibrator, fit_recalibrator
from properlabels.calibration._results import Audit, Diagram, Estimate, MulticlassAudit, Pair, Pairs, Scores
from properlabels.calibration._scores import (
    average_precision,
    brier_score,
    hamming_loss,
    log_loss,
    mean_average_precision,
    summary,
    top_label,
)
from properlabels.calibration._smooth import smooth_ece
from properlabels.calibration.inputs import MAX_ENTRIES, MAX_LABELS, CalibrationWarning

__all__ = [
    "MAX_ENTRIES",
    "MAX_LABELS",
    "Audit",
    "CalibrationWarning",
    "Comparison",
    "Diagram",
    "Difference",
    "Estimate",
    "MulticlassAudit",
    "Pair",
    "Pairs",
    "Recalibrator",
    "Reliability",
    "Scores",
    "ace",
    "audit",
    "average_precision",
    "brier_score",
    "compare",
    "correlation",
    "ece",
    "fit_recalibrator",
    "hamming_loss",
    "log_loss",
    "mce",
    "mean_average_precision",
    "reliability",
    "smooth_ece",
    "summary",
    "top_label",
]
