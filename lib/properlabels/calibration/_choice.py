"""The default recalibration: choose a map by cross-validation, and follow it as far as the evidence goes.

A candidate moves each held-out probability ``p`` by some ``d``. Going the share ``s`` of that way lowers the
summed Brier score by ``2 s G - s**2 H``, where ``G`` sums ``d (y - p)`` and ``H`` sums ``d**2``. The best
share is ``G / H``. We take one standard error off ``G`` first, and do not move unless ``G`` exceeds three.
``benchmarks/recalibration.py`` says on which models the candidates and these numbers were settled.
"""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from properlabels._shared.progress import progress
from properlabels.calibration import _fitting, _maps
from properlabels.calibration._maps import Fit
from properlabels.calibration.classes import Classes
from properlabels.calibration.inputs import Floats, Inputs, ratio

Chosen = Literal["temperature", "platt", "platt+isotonic", "none"]
Fits = list[Fit | None]

_TITLES: dict[Chosen, str] = {
    "temperature": "temperature scaling",
    "platt": "Platt scaling",
    "platt+isotonic": "the mean of Platt scaling and isotonic regression",
}
_FOLDS = 5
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
    """Pick a candidate on held-out parts of the fitting rows, then fit it on them all."""
    count = len(data.names)
    if isinstance(data, Inputs):
        for _ in data.blocks():  # checks every value, so that an error names its row in the whole input
            pass
    least = 0 if data.logits and not np.isinf(data.scores).any() else 1e-6
    smoothings = [total / (count if isinstance(data, Classes) else 2) for total in (least, 1e-2)]
    # For each candidate, _evidence summed over the held-out rows.
    totals = {(method, smoothing): np.zeros((5, count + 1)) for smoothing in smoothings for method in _TITLES}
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
    if method == "temperature":
        return [
            _fitting.with_smoothing(
                _fitting.temperature(_maps.label_logits(z, data.logits, smoothing), y), smoothing
            )
            if 0 < y.sum() < len(y)
            else None
            for z, y in data.columns()
        ]
    fits = list(_fitting.pooled_platt(data, smoothing))
    if method == "platt":
        return fits
    columns = zip(fits, data.columns(), strict=True)
    return [fit and fit | _fitting.isotonic(*column, data.logits) for fit, column in columns]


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
