"""Fit and apply the map of one label: a temperature, Platt's sigmoid or an isotonic curve."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from properlabels.calibration.classes import log_softmax
from properlabels.calibration.inputs import EPSILON, Floats, sigmoid

Fit = dict[str, Any]

LEAST_SLOPE = 1e-3
_MAX_TEMPERATURE = 1 / LEAST_SLOPE
_MAX_LOGIT = float(np.log((1 - EPSILON) / EPSILON))
_KEYS = {
    "temperature": [{"temperature"}],
    "platt": [{"slope", "intercept"}],
    "isotonic": [{"x", "y"}, {"x", "y", "z"}],
}


def fit(method: str, scores: NDArray[Any], targets: NDArray[Any], logits: bool, rising: bool) -> Fit | None:
    """The parameters, or None without both a positive and a negative. ``rising`` binds Platt's slope."""
    if not 0 < targets.sum() < len(targets):
        return None
    if method == "isotonic":
        return _isotonic(scores, targets, logits)
    z = _logits(scores, logits)
    if method == "platt":
        return _platt(z, targets, rising)
    return _temperature(lambda slope: z @ (sigmoid(z * slope) - targets)) if z.any() else {"temperature": 1.0}


def apply(method: str, fit: Fit | None, scores: NDArray[Any], logits: bool) -> Floats:
    """The recalibrated probabilities."""
    if fit is None:
        return _probabilities(scores, logits)
    if method == "temperature":
        return sigmoid(_logits(scores, logits) / fit["temperature"])
    if method == "platt":
        return sigmoid(_logits(scores, logits) * fit["slope"] + fit["intercept"])
    if logits and "z" in fit:
        return _between_logits(scores.astype(np.float64), np.array(fit["z"]), np.array(fit["y"]))
    return np.interp(_probabilities(scores, logits), fit["x"], fit["y"])


def class_logits(scores: NDArray[Any], logits: bool) -> Floats:
    """Finite logits of a softmax. An impossible class gets the probability 2.2e-16."""
    if not logits:
        return np.log(scores.astype(np.float64).clip(EPSILON))
    logs = log_softmax(scores)
    return np.where(logs < -1e29, -_MAX_LOGIT, logs)


def softmax_temperature(logits: Floats, targets: NDArray[Any]) -> Fit:
    """The one temperature that gives all classes the least log loss."""
    if not np.ptp(logits, axis=1).any():
        return {"temperature": 1.0}
    return _temperature(lambda slope: (logits * (np.exp(log_softmax(logits * slope)) - targets)).sum())


def _probabilities(scores: NDArray[Any], logits: bool) -> Floats:
    return sigmoid(scores) if logits else scores.astype(np.float64)


def _logits(scores: NDArray[Any], logits: bool) -> Floats:
    scores = scores.astype(np.float64)
    if logits:
        return np.nan_to_num(scores, posinf=_MAX_LOGIT, neginf=-_MAX_LOGIT)
    scores = scores.clip(EPSILON, 1 - EPSILON)
    return np.log(scores) - np.log1p(-scores)


def _temperature(gradient: Callable[[float], float]) -> Fit:
    """``gradient`` is that of the log loss in the slope 1/T, in which it is convex."""
    from scipy.optimize import brentq

    if gradient(LEAST_SLOPE) >= 0:
        return {"temperature": _MAX_TEMPERATURE}
    if gradient(_MAX_TEMPERATURE) <= 0:
        return {"temperature": LEAST_SLOPE}
    bound = np.log(_MAX_TEMPERATURE)
    return {"temperature": float(np.exp(-brentq(lambda log: gradient(np.exp(log)), -bound, bound)))}


def _platt(logits: Floats, targets: NDArray[Any], rising: bool) -> Fit:
    from sklearn.linear_model import LogisticRegression

    rows, positives = len(targets), targets.sum()
    smoothed = targets * (positives + 1) / (positives + 2) + (1 - targets) / (rows - positives + 2)
    centre, spread = logits.mean(), logits.std()
    slope, middle = 0.0, float(_logits(smoothed.mean(), False))
    if spread >= 1e-9:
        # A soft target is the same row twice, once as each class, weighted.
        model = LogisticRegression(C=1e12, tol=1e-9, max_iter=500).fit(
            np.tile((logits - centre) / spread, 2)[:, None],
            np.repeat([1, 0], rows),
            sample_weight=np.concatenate([smoothed, 1 - smoothed]),
        )
        if model.coef_[0, 0] > 0 or not rising:
            slope, middle = float(model.coef_[0, 0] / spread), float(model.intercept_[0])
    if rising and slope == 0:
        slope = LEAST_SLOPE
    return {"slope": slope, "intercept": float(middle - slope * centre)}


def _isotonic(scores: NDArray[Any], targets: NDArray[Any], logits: bool) -> Fit:
    from sklearn.isotonic import IsotonicRegression

    # The fit needs only the order. Large logits lose theirs in a sigmoid, and scikit-learn ties close values.
    values, ranks = np.unique(scores.astype(np.float64).clip(-1e30, 1e30), return_inverse=True)
    model = IsotonicRegression(y_min=0, y_max=1).fit(ranks.astype(np.float64), targets.astype(np.float64))
    knots = values[model.X_thresholds_.astype(np.intp)]
    curve = {"x": _probabilities(knots, logits).tolist(), "y": model.y_thresholds_.tolist()}
    return curve | {"z": knots.tolist()} if logits else curve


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
    """Whether saved parameters are whole."""
    arrays = {key: np.asarray(value) for key, value in dict(fit).items()}
    finite = all(x.dtype.kind in "if" and np.isfinite(x).all() for x in arrays.values())
    if set(fit) not in _KEYS[method] or not finite:
        return False
    if method != "isotonic":
        return all(x.ndim == 0 for x in arrays.values()) and fit.get("temperature", 1) > 0
    x, y = arrays["x"], arrays["y"]
    if x.ndim != 1 or any(other.shape != x.shape for other in arrays.values()):
        return False
    return all(np.diff(x) >= 0) and all(np.diff(fit.get("z", [0])) > 0) and 0 <= y.min() <= y.max() <= 1
