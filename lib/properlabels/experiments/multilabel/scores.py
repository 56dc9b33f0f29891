"""The scores of a multi-label network's predictions. Records keep these, since logits are too large."""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from properlabels import calibration, losses
from properlabels.data.multilabel import Labels
from properlabels.training.multilabel.loop import Snapshot

BINS = 15
AUTHORS_BINS = 10
"""In the binning module that the CMLL authors' training script imports."""
RECALIBRATIONS = ("temperature", "platt")
STAGES = {"best": "", "common": "common_", "last": "last_"}
"""The epochs that a run is scored at, with the prefixes of their metrics: that of the least validation loss,
each loss judged by itself as in the paper; that of the least validation log loss; and the last."""
_EDGE = 1e-7
_FLOOR_DRAWS = 1000


def rounded(value: float) -> float | None:
    """Five significant digits, and None for a score that is undefined."""
    return float(f"{value:.5g}") if math.isfinite(value) else None


def scores(probs: ArrayLike, labels: Labels) -> dict[str, float]:
    """The scores of every record.

    ``ece``, ``ace`` and ``mce`` pool all labels; with ``_macro`` they are means over labels.
    """
    summary = calibration.summary(probs, labels.targets, BINS, labels.mask)
    values = {name.removesuffix("_pooled"): value for name, value in summary.items()}
    return values | areas_under_roc(np.asarray(probs), labels) | errors_in_authors_bins(probs, labels)


def areas_under_roc(probs: NDArray[np.float64], labels: Labels) -> dict[str, float]:
    """``auc`` is the mean over the labels that have both outcomes, and ``auc_pooled`` treats all as one."""
    present, absent = labels.targets & labels.mask, ~labels.targets & labels.mask
    each = [_auc(p[yes], p[no]) for p, yes, no in zip(probs.T, present.T, absent.T, strict=True)]
    defined = [area for area in each if not math.isnan(area)]
    return {"auc": fmean(defined or [math.nan]), "auc_pooled": _auc(probs[present], probs[absent])}


def _auc(positives: NDArray[np.float64], negatives: NDArray[np.float64]) -> float:
    """The share of pairs in which the positive scores above the negative. A tie counts as half."""
    if not len(positives) or not len(negatives):
        return math.nan
    ordered = np.sort(negatives)
    below, not_above = ordered.searchsorted(positives, "left"), ordered.searchsorted(positives, "right")
    return float((below + not_above).mean() / (2 * len(negatives)))


def errors_in_authors_bins(probs: ArrayLike, labels: Labels) -> dict[str, float]:
    """The calibration errors of each label in ten bins, averaged over the labels.

    ``ece_macro_10`` is the ``canonical_ECE`` of the authors' binning module. That module has no ACE, and
    gives an empty bin a gap of 0. So there are two readings: over the occupied bins, and over all ten.
    """
    table = calibration.reliability(probs, labels.targets, AUTHORS_BINS, labels.mask)
    gaps = np.nan_to_num(np.abs(table.predicted - table.observed))[labels.mask.any(axis=0)]
    return {
        "ece_macro_10": table.ece("macro"),
        "ace_macro_10": table.ace("macro"),
        "ace_macro_10_with_empty": float(gaps.mean()) if gaps.size else math.nan,
        "mce_macro_10": table.mce("macro"),
    }


def probabilities(logits: Tensor, link: Callable[[Tensor], Tensor]) -> NDArray[np.float64]:
    return link(logits.double()).numpy()


def recalibrated(snapshot: Snapshot, validation: Labels, method: Any) -> NDArray[np.float64]:
    """Test probabilities after a map for each label is fitted on the validation logits.

    Platt's slope is left free, as he defined it, so a label with very few positives may be ranked in reverse.
    """
    fitted = calibration.fit_recalibrator(
        snapshot.validation_logits.numpy(),
        validation.targets,
        method,
        validation.mask,
        logits=True,
        task="multilabel",
        keep_ranking=False,
    )
    return fitted.apply(snapshot.test_logits.numpy())


def reliability_bins(probs: ArrayLike, labels: Labels) -> dict[str, list[Any]]:
    """The pooled bins, from which ECE, ACE and MCE can be computed again."""
    table = calibration.reliability(probs, labels.targets, BINS, labels.mask).pooled()
    return {
        "count": table.counts[0].tolist(),
        "positives": table.target_sums[0].astype(int).tolist(),
        "predicted": np.nan_to_num(table.predicted[0]).round(4).tolist(),
    }


def noise_floor(bins: Mapping[str, Sequence[float]]) -> dict[str, float]:
    """The mean ECE, ACE and MCE that these bins would show if their predictions were exactly right.

    Each bin's positives are drawn from a binomial. Labels that depend on each other given the input would
    raise the floor somewhat.
    """
    used = np.flatnonzero(bins["count"])
    if not len(used):
        return dict.fromkeys(("ece_floor", "ace_floor", "mce_floor"), math.nan)
    count, predicted = np.array(bins["count"], int)[used], np.array(bins["predicted"])[used]
    drawn = np.random.default_rng(0).binomial(count, predicted, (_FLOOR_DRAWS, len(used)))
    gaps = np.abs(drawn / count - predicted)
    return {
        "ece_floor": float((gaps @ count).mean() / count.sum()),
        "ace_floor": float(gaps.mean()),
        "mce_floor": float(gaps.max(axis=1).mean()),
    }


def correlations(values: NDArray[Any], mask: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Pearson's correlation of each pair ``i < j`` over the rows where both are known; NaN if undefined."""
    known = mask.astype(np.float64)
    centred = (values - (values * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1)) * known
    rows, sums = np.maximum(known.T @ known, 1), centred.T @ known
    spread = (centred**2).T @ known - sums**2 / rows
    spread[spread < 1e-12] = np.nan
    matrix = (centred.T @ centred - sums * sums.T / rows) / np.sqrt(spread * spread.T)
    return matrix[np.triu_indices(len(matrix), 1)]


def hundredths(values: NDArray[np.float64]) -> list[int | None]:
    """Correlations, short enough to store: times 100 and rounded, with None where undefined."""
    return [round(100 * value) if math.isfinite(value) else None for value in values.tolist()]


def correlation_gap(probs: NDArray[np.float64], labels: Labels) -> float:
    """The mean distance between the correlations of the predictions and of the labels."""
    gaps = np.abs(correlations(probs, labels.mask) - correlations(labels.targets, labels.mask))
    return float(gaps[np.isfinite(gaps)].mean()) if np.isfinite(gaps).any() else math.nan


@torch.no_grad()
def pair_log_loss(probs: NDArray[np.float64], labels: Labels, criterion: object) -> float:
    """The mean of ``-log P(y_i, y_j)``, with the loss's odds ratios if it has any, else by independence."""
    count = len(labels.names)
    if count < 2:
        return math.nan
    model = criterion if isinstance(criterion, losses.OddsRatioLoss) else losses.OddsRatioLoss(count)
    logits = torch.from_numpy(probs).logit(_EDGE).float()
    targets, mask = torch.from_numpy(labels.targets), torch.from_numpy(labels.mask)
    total = pairs = 0.0
    for rows in torch.arange(len(labels)).split(max(1, 500_000 // count**2)):
        known = mask[rows].sum(1)
        share = float((known * (known - 1)).sum())
        total += share * float(model.pair_log_loss(logits[rows], targets[rows], mask=mask[rows]))
        pairs += share
    return total / pairs if pairs else math.nan
