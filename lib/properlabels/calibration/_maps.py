"""Apply recalibration maps, and check saved ones.

A label's map is a dictionary. It holds a ``temperature``, or Platt's ``slope`` and ``intercept``, or the
knots ``x`` and ``y`` of an isotonic curve, or both of the last two, whose results are averaged. It may also
hold:

- ``z``: the knots ``x`` as logits, which tell apart probabilities that round to 1;
- ``smoothing``: added to the probability of each outcome before its logarithm is taken;
- ``low``, ``high``: the probabilities beyond which no row was seen, and the map changes as little as it can;
- ``share``: the part of the way from the original probability to the mapped one that the result goes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from properlabels._shared.progress import progress
from properlabels.calibration.classes import log_softmax
from properlabels.calibration.inputs import EPSILON, Floats, row_blocks, sigmoid

Fit = dict[str, Any]

_MAX_LOGIT = float(np.log((1 - EPSILON) / EPSILON))
_OPTIONAL = {"smoothing", "low", "high", "share"}
_KEYS = {
    "temperature": [{"temperature"}],
    "platt": [{"slope", "intercept"}],
    "isotonic": [{"x", "y"}, {"x", "y", "z"}],
    "platt+isotonic": [{"slope", "intercept", "x", "y"}, {"slope", "intercept", "x", "y", "z"}],
    "none": [],
}


def apply_to_labels(fits: Sequence[Fit | None], scores: NDArray[Any], logits: bool) -> Floats:
    """Multi-label probabilities, after each column's own map. None leaves a column as it is."""
    result = np.empty(scores.shape, order="F")
    for k, fit in enumerate(progress(fits, "Recalibrating")):
        result[:, k] = apply(fit, scores[:, k], logits)
        if fit and fit.get("share", 1) < 1:
            result[:, k] += (1 - fit["share"]) * (probabilities(scores[:, k], logits) - result[:, k])
    return result


def apply_to_classes(fits: Sequence[Fit | None], scores: NDArray[Any], logits: bool) -> Floats:
    """Multi-class probabilities, after one temperature, or each class's map and a division by the sum."""
    result, blocks = np.empty(scores.shape, order="F"), row_blocks(scores.shape)
    common = next(filter(None, fits), {})

    def original(rows: slice) -> Floats:
        return np.exp(log_softmax(scores[rows])) if logits else scores[rows].astype(np.float64)

    if "temperature" in common:
        for rows in progress(blocks, "Recalibrating"):
            logs = class_logits(scores[rows], logits, common.get("smoothing", 0))
            result[rows] = np.exp(log_softmax(logs / common["temperature"]))
    else:
        for rows in blocks:
            result[rows] = original(rows)
        for k, fit in enumerate(progress(fits, "Recalibrating")):
            result[:, k] = apply(fit, result[:, k], logits=False)
        result[~result.any(axis=1)] = 1  # every class may have got 0
        result /= result.sum(axis=1, keepdims=True)
    for rows in blocks if common.get("share", 1) < 1 else ():
        blend = common["share"] * result[rows] + (1 - common["share"]) * original(rows)
        result[rows] = blend / blend.sum(axis=1, keepdims=True)
    return result


def apply(fit: Fit | None, scores: NDArray[Any], logits: bool) -> Floats:
    """One label's probabilities after its whole map, whatever the ``share``."""
    if fit is None:
        return probabilities(scores, logits)
    result = _curve(fit, scores, logits)
    # Beyond the fitting rows a probability stays as it is, unless that would put it out of order.
    for end, beyond, nearer in (("low", np.less, np.minimum), ("high", np.greater, np.maximum)):
        if end in fit:
            probs, edge = probabilities(scores, logits), _curve(fit, np.array([fit[end]]), logits=False)
            result = np.where(beyond(probs, fit[end]), nearer(probs, edge), result)
    return result


def _curve(fit: Fit, scores: NDArray[Any], logits: bool) -> Floats:
    if "temperature" in fit:
        return sigmoid(label_logits(scores, logits, fit.get("smoothing", 0)) / fit["temperature"])
    if "slope" not in fit:
        return _isotonic(fit, scores, logits)
    platt = sigmoid(label_logits(scores, logits, fit.get("smoothing", 0)) * fit["slope"] + fit["intercept"])
    return (platt + _isotonic(fit, scores, logits)) / 2 if "x" in fit else platt


def probabilities(scores: NDArray[Any], logits: bool) -> Floats:
    """A label's scores as probabilities."""
    return sigmoid(scores) if logits else scores.astype(np.float64)


def label_logits(scores: NDArray[Any], logits: bool, smoothing: float = 0) -> Floats:
    """A label's scores as finite logits. With no smoothing, 0 counts as 2.2e-16."""
    scores = scores.astype(np.float64)
    if smoothing:
        present, absent = (sigmoid(scores), sigmoid(-scores)) if logits else (scores, 1 - scores)
        return np.log((present + smoothing) / (absent + smoothing))
    if logits:
        return np.nan_to_num(scores, posinf=_MAX_LOGIT, neginf=-_MAX_LOGIT)
    scores = scores.clip(EPSILON, 1 - EPSILON)
    return np.log(scores) - np.log1p(-scores)


def class_logits(scores: NDArray[Any], logits: bool, smoothing: float = 0) -> Floats:
    """Multi-class scores as finite logits of a softmax. With no smoothing, 0 counts as 2.2e-16."""
    if not logits:
        return np.log((scores.astype(np.float64) + smoothing).clip(EPSILON))
    logs = log_softmax(scores)
    return np.log(np.exp(logs) + smoothing) if smoothing else np.where(logs < -1e29, -_MAX_LOGIT, logs)


def _isotonic(fit: Fit, scores: NDArray[Any], logits: bool) -> Floats:
    if logits and "z" in fit:
        return _between_logits(scores.astype(np.float64), np.array(fit["z"]), np.array(fit["y"]))
    stretch = 2.0**100  # exact, and keeps the slope between two subnormal knots finite
    return np.interp(probabilities(scores, logits) * stretch, np.array(fit["x"]) * stretch, fit["y"])


def _between_logits(z: Floats, knots: Floats, heights: Floats) -> Floats:
    """Interpolate linearly in the probability, without forming probabilities that round to 1."""
    if len(knots) == 1:
        return np.full(len(z), heights[0])
    z = z.clip(knots[0], knots[-1])
    upper = np.searchsorted(knots, z).clip(1)
    a, b = knots[upper - 1], knots[upper]
    # (σ(z) - σ(a)) / (σ(b) - σ(a)), from σ(z) - σ(a) = σ(z) σ(-a) (1 - exp(a - z))
    share = np.exp(np.logaddexp(0, -b) - np.logaddexp(0, -z)) * np.expm1(a - z) / np.expm1(a - b)
    return heights[upper - 1] + share * (heights[upper] - heights[upper - 1])


def usable(method: str, fit: Fit) -> bool:
    """Whether a saved map has the parameters of its method, each in its range."""
    arrays = {key: np.asarray(value) for key, value in dict(fit).items()}
    finite = all(x.dtype.kind in "if" and np.isfinite(x).all() for x in arrays.values())
    if set(fit) - _OPTIONAL not in _KEYS[method] or not finite:
        return False
    knots = {key: arrays.pop(key) for key in "xyz" if key in arrays}
    if any(x.ndim for x in arrays.values()) or fit.get("temperature", 1) <= 0:
        return False
    if not all(0 <= fit.get(key, 0) <= 1 for key in _OPTIONAL):
        return False
    if not knots:
        return True
    x, y = knots["x"], knots["y"]
    if x.ndim != 1 or any(other.shape != x.shape for other in knots.values()):
        return False
    return all(np.diff(x) >= 0) and all(np.diff(fit.get("z", [0])) > 0) and 0 <= y.min() <= y.max() <= 1
