"""The default recalibration: choose a map by cross-validation, and follow it as far as the evidence goes.

A candidate moves each held-out probability ``p`` by some ``d``. Going the share ``s`` of that way lowers the
summed Brier score by ``2 s G - s**2 H``, where ``G`` sums ``d (y - p)`` and ``H`` sums ``d**2``. The best
share is ``G / H``. We take one standard error off ``G`` first, and do not move unless ``G`` exceeds three.
``benchmarks/recalibration.py`` says on which models the candidates and these numbers were settled.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from properlabels._shared.names import quoted
from properlabels._shared.progress import progress
from properlabels.calibration import _fitting, _maps
from properlabels.calibration._maps import Fit
from properlabels.calibration.classes import Classes, top_columns
from properlabels.calibration.inputs import Floats, Inputs, ratio

Chosen = Literal["temperature", "platt", "platt+isotonic", "none"]
Fits = list[Fit | None]

_TITLES: dict[Chosen, str] = {
    "temperature": "temperature scaling",
    "platt": "Platt scaling",
    "platt+isotonic": "the mean of Platt scaling and isotonic regression",
}
_FOLDS = 5
_TAIL = 0.05  # a map whose rows come this close to 0 or 1 is trusted all the way there
_FEW = 5  # rows of an outcome
_STANDARD_ERRORS = 3  # by which a map must beat the model; with 2, unlucky samples of 100 rows did harm
_STANDARD_ERRORS_OF_A_LABEL = 3.5  # more, since there are many labels
_FOLDED_ENTRIES = 2_000_000  # with more, one split says enough
_SPLIT_ENTRIES = 10_000_000


class Choice(NamedTuple):
    """The method that was chosen, each label's map, and a sentence that says why."""

    method: Chosen
    fits: Fits
    reason: str


def choose(data: Inputs | Classes) -> Choice:
    """The default's maps. They take no lesson from a label or class that the fitting rows hardly show."""
    unseen = _unseen(data)
    if not unseen.any():
        return _choose(data, list(_TITLES))
    names = quoted([name for name, lacking in zip(data.names, unseen, strict=True) if lacking])
    fits: Fits = [None] * len(unseen)
    if (~unseen).sum() < (2 if isinstance(data, Classes) else 1):
        return Choice(
            "none", fits, f"Left the model as it is: the fitting rows hardly show both outcomes of {names}."
        )
    if isinstance(data, Classes):
        # The odds between the other classes do not depend on how many rows these have. One temperature is
        # the only map that those odds settle for every class, and it keeps each row's top class.
        found = _choose(_among(data, ~unseen), ["temperature"])
        remark = (
            f"The fitting rows hardly show {names}, so only a temperature was tried, on the other classes."
        )
        return Choice(found.method, found.fits[:1] * len(fits), f"{found.reason} {remark}")
    mask = None if data.mask is None else data.mask[:, ~unseen]
    kept = tuple(name for name, lacking in zip(data.names, unseen, strict=True) if not lacking)
    seen = replace(
        data, scores=data.scores[:, ~unseen], targets=data.targets[:, ~unseen], mask=mask, names=kept
    )
    found = _choose(seen, list(_TITLES))
    for k, fit in zip(np.flatnonzero(~unseen), found.fits, strict=True):
        fits[k] = fit
    return Choice(
        found.method, fits, f"{found.reason} Left alone, for want of positives or negatives: {names}."
    )


def _unseen(data: Inputs | Classes) -> NDArray[np.bool_]:
    """The labels of which an outcome never occurs, or only a few times where the model expects far more."""
    count = len(data.names)
    if isinstance(data, Classes):
        observed = data.truth.sum(axis=0) if data.soft else np.bincount(data.truth, minlength=count)
        outcomes = [(observed, data.probs.sum(axis=0))]
    else:
        observed, expected, rows = np.zeros((3, count))
        for scores, targets, known in data.blocks():  # this checks every value, and names a bad one's row
            known = np.ones(scores.shape, np.bool_) if known is None else known
            observed += targets.sum(axis=0)
            expected += (data.probabilities(scores) * known).sum(axis=0)
            rows += known.sum(axis=0)
        outcomes = [(observed, expected), (rows - observed, rows - expected)]
    return np.any([(seen == 0) | ((seen < _FEW) & (4 * seen < due)) for seen, due in outcomes], axis=0)


def _among(data: Classes, kept: NDArray[np.bool_]) -> Classes:
    """The rows of the ``kept`` classes, with each prediction given that the class is one of those."""
    truth = data.truth[:, kept] if data.soft else np.where(kept, kept.cumsum() - 1, -1)[data.truth]
    rows = truth.any(axis=1) if data.soft else truth >= 0
    scores, truth = data.scores[np.ix_(rows, kept)], truth[rows]
    if data.soft:
        truth = truth / truth.sum(axis=1, keepdims=True)
    if not data.logits:
        scores[~scores.any(axis=1)] = 1
        scores /= scores.sum(axis=1, keepdims=True)
    names = tuple(name for name, stays in zip(data.names, kept, strict=True) if stays)
    return Classes(scores, truth, top_columns(scores), names, data.logits, np.ones(len(scores), np.bool_))


def _choose(data: Inputs | Classes, methods: list[Chosen]) -> Choice:
    """Pick a candidate on held-out parts of the fitting rows, then fit it on them all."""
    count = len(data.names)
    least = 0 if data.logits and not np.isinf(data.scores).any() else 1e-6
    smoothings = [total / (count if isinstance(data, Classes) else 2) for total in (least, 1e-2)]
    # For each candidate, _evidence summed over the held-out rows.
    totals = {(method, smoothing): np.zeros((5, count + 1)) for smoothing in smoothings for method in methods}
    for training, held_out in progress(list(_splits(*data.scores.shape)), "Choosing a method"):
        seen, unseen = _rows(data, training), _rows(data, held_out)
        for (method, smoothing), total in totals.items():
            total += _evidence(_fitted(method, seen, smoothing), unseen)
    judged = {candidate: _judged(total, isinstance(data, Classes)) for candidate, total in totals.items()}
    method, smoothing = max(judged, key=lambda candidate: judged[candidate][1])
    shares, gain = judged[method, smoothing]
    if not gain > 0:
        reason = "Left the model as it is: on held-out fitting rows, no map beat it by more than chance."
        return Choice("none", [None] * count, reason)
    fits = zip(_fitted(method, data, smoothing), shares.tolist(), strict=True)
    low, high = (f"{share:.0%}" for share in (shares.min(), shares.max()))
    extent = low if low == high else f"{low} to {high}, by label,"
    reason = (
        f"Chose {_TITLES[method]}, and went {extent} of the way to its result. On held-out fitting rows, "
        f"that lowered the Brier score by {gain:.1%}."
    )
    return Choice(method, [fit and fit | {"share": share} for fit, share in fits], reason)


def _splits(rows: int, labels: int) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
    """The rows to fit on and the rows to judge on: five folds, or one split of a sample of large input."""
    ranks = np.random.default_rng(0).permutation(rows)
    if rows * labels > _FOLDED_ENTRIES:
        half = min(rows, max(2, _SPLIT_ENTRIES // labels)) // 2
        yield ranks < half, (half <= ranks) & (ranks < 2 * half)
    elif rows >= _FOLDS:
        yield from ((ranks % _FOLDS != fold, ranks % _FOLDS == fold) for fold in range(_FOLDS))


def _rows(data: Inputs | Classes, chosen: NDArray[np.bool_]) -> Inputs | Classes:
    if isinstance(data, Inputs):
        return data.rows(chosen)
    among_all = data.known.copy()
    among_all[data.known] = chosen
    return data.rows(among_all)


def _fitted(method: Chosen, data: Inputs | Classes, smoothing: float) -> Fits:
    if isinstance(data, Classes):
        if method == "temperature":
            return [_fitting.class_temperature(data, smoothing)] * len(data.names)
        data = data.each_class()
    fits: Fits = [] if method == "temperature" else list(_fitting.pooled_platt(data, smoothing))
    for k, (scores, targets) in enumerate(data.columns()):
        if method == "temperature":
            logits = _maps.label_logits(scores, data.logits, smoothing)
            both = 0 < targets.sum() < len(targets)
            fits.append(
                _fitting.with_smoothing(_fitting.temperature(logits, targets), smoothing) if both else None
            )
        if fit := fits[k]:
            fit |= _fitting.isotonic(scores, targets, data.logits) if method == "platt+isotonic" else {}
            low, high = data.probabilities(np.array([scores.min(), scores.max()])).tolist()
            fit |= {"low": low} if low > _TAIL else {}
            fit |= {"high": high} if high < 1 - _TAIL else {}
    return fits


def _evidence(fits: Fits, data: Inputs | Classes) -> Floats:
    """Five sums over the rows, with a column for each label and a last one for all labels together.

    They are ``G``, ``H``, the squares of ``G``'s terms, the variance of ``G`` if the model is calibrated, and
    the model's Brier score.
    """
    known: Any = True
    if isinstance(data, Classes):
        probs, targets = data.probs, data.targets()
        moves = _maps.apply_to_classes(fits, data.scores, data.logits) - probs
    else:
        scores, targets, known = data.block(slice(0, len(data.scores)), slice(0, len(data.names)))
        probs, known = data.probabilities(scores), True if known is None else known
        moves = (_maps.apply_to_labels(fits, scores, data.logits) - probs) * known
    residuals = (targets - probs) * known
    terms = moves * residuals
    sums = [
        terms.sum(axis=0),
        np.einsum("ij,ij->j", moves, moves),
        np.einsum("ij,ij->j", terms, terms),
        np.einsum("ij,ij,ij->j", moves, moves, probs * (1 - probs)),
        np.square(residuals).sum(axis=0, dtype=np.float64),
    ]
    together = np.sum(sums, axis=1)
    together[2] = np.square(terms.sum(axis=1)).sum()  # a row's labels are not independent
    return np.column_stack([sums, together])


def _judged(totals: Floats, multiclass: bool) -> tuple[Floats, float]:
    """How far each label follows a candidate, and the fraction by which that lowers the Brier score."""
    gain, movement, squares, null_variance, brier = totals
    # A few rows can agree by luck, and then show less scatter than a calibrated model's labels would have.
    error = np.sqrt(np.maximum(squares, null_variance))
    cautious = np.nan_to_num(ratio(gain - error, movement)).clip(0, 1)
    shares = np.full(len(gain) - 1, cautious[-1] * (gain[-1] > _STANDARD_ERRORS * error[-1]))
    if not multiclass:  # one label may be far off among many that are not
        shares = np.maximum(shares, (cautious * (gain > _STANDARD_ERRORS_OF_A_LABEL * error))[:-1])
    lowered = (2 * shares * gain[:-1] - shares**2 * movement[:-1]).sum()
    return shares, float(np.nan_to_num(ratio(lowered, brier[-1])))
