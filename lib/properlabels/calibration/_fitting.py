"""Fit recalibration maps: a temperature, Platt's sigmoid or an isotonic curve. ``_maps`` describes them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from properlabels._shared.progress import progress
from properlabels.calibration import _maps
from properlabels.calibration._maps import Fit
from properlabels.calibration.classes import Classes
from properlabels.calibration.inputs import EPSILON, Floats, Inputs, row_blocks, sigmoid

LEAST_SLOPE = 1e-3
_MAX_TEMPERATURE = 1 / LEAST_SLOPE
_EXTREME = 1e-6  # a probability this close to 0 or 1 has a logit that can decide a whole fit
_SMOOTHINGS = (0, 1e-6, 1e-4, 1e-3, 1e-2)  # shared out among the outcomes
_ROWS_TO_BIN = 2000  # with more, the levels of smoothing are compared on bins
_SMOOTHING_COST = 1  # the nats by which smoothing must lower the summed log loss, as in Akaike's criterion


def of_label(
    method: str, scores: NDArray[Any], targets: NDArray[Any], logits: bool, rising: bool
) -> Fit | None:
    """One label's map by a named method, or None without both a positive and a negative.

    With extreme probabilities, the smoothing is fitted too. ``rising`` keeps Platt's slope positive.
    """
    if not 0 < targets.sum() < len(targets):
        return None
    if method == "isotonic":
        return isotonic(scores, targets, logits)

    def fitted(z: Floats, targets: NDArray[Any], counts: Floats) -> Fit:
        return platt(z, targets, rising, counts) if method == "platt" else temperature(z, targets, counts)

    def cost(smoothing: float) -> float:
        rows = _maps.label_logits(scores, logits, smoothing), targets, ones
        z, shares, counts = _binned(*rows) if len(scores) > _ROWS_TO_BIN else rows
        right = np.abs(np.array([[0], [1]]) - _maps.apply(fitted(z, shares, counts), z, True)).clip(EPSILON)
        loss = -counts @ (shares * np.log(right[0]) + (1.0 - shares) * np.log(right[1]))
        return float(loss) + _SMOOTHING_COST * (smoothing > 0)

    ones = np.ones(len(scores))
    smoothing = min((total / 2 for total in _SMOOTHINGS), key=cost) if _is_extreme(scores, logits) else 0
    return with_smoothing(fitted(_maps.label_logits(scores, logits, smoothing), targets, ones), smoothing)


def of_classes(data: Classes) -> Fit:
    """One temperature for all classes. With extreme probabilities, the smoothing is fitted too."""
    smoothing = 0.0
    if _is_extreme(data.scores, data.logits):
        step = -(-data.scores.size // 2_000_000)  # a sample of the rows tells the levels apart
        sample = data.rows(np.arange(len(data.known)) % step == np.argmax(data.known) % step)

        def cost(smoothing: float) -> float:
            fits = [class_temperature(sample, smoothing)]
            probs = _maps.apply_to_classes(fits, sample.scores, sample.logits).clip(EPSILON)
            return float(-(sample.targets() * np.log(probs)).sum()) + _SMOOTHING_COST * (smoothing > 0)

        smoothing = min((total / len(data.names) for total in _SMOOTHINGS), key=cost)
    return class_temperature(data, smoothing)


def _is_extreme(scores: NDArray[Any], logits: bool) -> bool:
    low, high = scores.min(), scores.max()
    return bool(np.isinf([low, high]).any() if logits else low < _EXTREME or high > 1 - _EXTREME)


def with_smoothing(fit: Fit, smoothing: float) -> Fit:
    """The map, with its smoothing if it has any."""
    return fit | {"smoothing": smoothing} if smoothing else fit


def temperature(logits: Floats, targets: NDArray[Any], counts: Floats | float = 1.0) -> Fit:
    """The temperature that gives one label the least log loss. ``counts`` is as for ``platt``."""
    if not logits.any():
        return {"temperature": 1.0}
    weighted = logits * counts
    return _best_temperature(lambda slope: weighted @ (sigmoid(logits * slope) - targets))


def class_temperature(data: Classes, smoothing: float) -> Fit:
    """The one temperature that gives all classes the least log loss."""
    blocks, observed = [], 0.0  # the logits are kept in the input's precision, to spare memory and time
    for rows in row_blocks(data.scores.shape):
        logs = _maps.class_logits(data.scores[rows], data.logits, smoothing)
        blocks.append((logs - logs.max(axis=1, keepdims=True)).astype(data.scores.dtype))
        observed += (blocks[-1] * data.targets(rows)).sum(dtype=np.float64)

    def gradient(slope: float) -> float:
        expected = 0.0
        for logs in progress(blocks, "Fitting"):
            weights = np.exp(np.maximum(logs * float(slope), -60))  # subnormal numbers would be slow
            expected += ((logs * weights).sum(axis=1) / weights.sum(axis=1)).sum(dtype=np.float64)
        return expected - observed

    if not any(logs.any() for logs in blocks):
        return {"temperature": 1.0}
    return with_smoothing(
        _best_temperature(gradient, 100 * float(np.finfo(data.scores.dtype).eps)), smoothing
    )


def _best_temperature(gradient: Callable[[float], float], tolerance: float = 2e-12) -> Fit:
    """The temperature T with the least log loss, given that loss's ``gradient`` in the slope 1/T."""
    from scipy.optimize import brentq

    if gradient(LEAST_SLOPE) >= 0:
        return {"temperature": _MAX_TEMPERATURE}
    if gradient(_MAX_TEMPERATURE) <= 0:
        return {"temperature": LEAST_SLOPE}
    bound = np.log(_MAX_TEMPERATURE)
    log_slope = brentq(lambda log: gradient(np.exp(log)), -bound, bound, xtol=tolerance)
    return {"temperature": float(np.exp(-log_slope))}


def platt(logits: Floats, targets: NDArray[Any], rising: bool, counts: NDArray[Any] | None = None) -> Fit:
    """Platt scaling: logistic regression on targets that are moved a little off 0 and 1.

    ``counts`` says for how many rows each logit stands, and ``targets`` is then their mean.
    """
    counts = np.ones(len(logits)) if counts is None else counts
    rows, positives = counts.sum(), counts @ targets
    smoothed = targets * (positives + 1) / (positives + 2) + (1 - targets) / (rows - positives + 2)
    centre = counts @ logits / rows
    spread = np.sqrt(counts @ np.square(logits - centre) / rows)
    slope, middle = 0.0, float(_maps.label_logits(counts @ smoothed / rows, False))
    if spread >= 1e-9:
        found = _logistic((logits - centre) / spread, smoothed, counts, np.array([0, middle]), np.zeros(2))
        if found[0] > 0 or not rising:
            slope, middle = float(found[0] / spread), float(found[1])
    if rising and slope == 0:
        slope = LEAST_SLOPE
    return {"slope": slope, "intercept": float(middle - slope * centre)}


def pooled_platt(data: Inputs, smoothing: float) -> Iterator[Fit | None]:
    """Platt scaling for each label, drawn towards one map that is fitted on all labels together.

    A label with few positives thus borrows from the others. The normal prior around the common map has a
    standard deviation of 1 for the intercept, and of about 40% for the slope.
    """
    each = [
        _binned(_maps.label_logits(scores, data.logits, smoothing), targets, np.ones(len(scores)))
        for scores, targets in data.columns()
    ]
    logits, targets, counts = _binned(*map(np.concatenate, zip(*each, strict=True)))
    common = platt(logits, targets, True, counts) if len(logits) else {"slope": 1.0, "intercept": 0.0}
    prior = np.array([common["slope"], common["intercept"]])
    for label in each:
        slope, intercept = _logistic(*label, prior, np.array([(0.4 * prior[0] + 0.02) ** -2, 1])).tolist()
        own = {"slope": slope, "intercept": intercept} if slope > LEAST_SLOPE else dict(common)
        yield with_smoothing(own, smoothing) if len(label[0]) else None


def _binned(logits: Floats, targets: NDArray[Any], counts: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean logit, mean target and count of rows in narrow bins, which fit alike and far faster."""
    if not len(logits):
        return logits, logits, counts
    bins = (np.arcsinh(logits.clip(-1e6, 1e6)) * 50 + 750).astype(np.intp)  # 0.02 wide at 0, and 2% far out
    sizes: NDArray[Any] = np.bincount(bins, counts)
    used = sizes > 0
    mean_logits, mean_targets = (np.bincount(bins, counts * x)[used] / sizes[used] for x in (logits, targets))
    return mean_logits, mean_targets, sizes[used]


def _logistic(x: Floats, targets: Floats, counts: Floats, prior: Floats, precision: Floats) -> Floats:
    """The slope and intercept of a logistic regression with a normal prior, by damped Newton steps.

    Cross-validation needs thousands of these, and scikit-learn's has no prior mean and costs ten times more.
    """
    design = np.stack([x, np.ones(len(x))])

    def cost(weights: Floats) -> float:
        z = weights @ design
        return float(counts @ (np.logaddexp(0, z) - targets * z) + precision @ np.square(weights - prior) / 2)

    weights, least = prior, cost(prior)
    for _ in range(100):
        probs = sigmoid(weights @ design)
        gradient = design @ (counts * (probs - targets)) + precision * (weights - prior)
        curvature = (design * (counts * probs * (1 - probs))) @ design.T + np.diag(precision + 1e-12)
        step = np.linalg.solve(curvature, gradient)
        if not gradient @ step > 1e-10 * (1 + least):
            return weights - step
        while (tried := cost(weights - step)) > least:
            step /= 2
        weights, least = weights - step, tried
    return weights


def isotonic(scores: NDArray[Any], targets: NDArray[Any], logits: bool) -> Fit:
    """The rising function with the least squared error, as the ends of its level stretches."""
    from scipy.optimize import isotonic_regression

    values, ranks, counts = np.unique(
        scores.astype(np.float64).clip(-1e30, 1e30), return_inverse=True, return_counts=True
    )
    found = isotonic_regression(np.bincount(ranks, targets) / counts, weights=counts)
    ends = np.union1d(found.blocks[:-1], found.blocks[1:] - 1)
    curve = {"x": _maps.probabilities(values[ends], logits).tolist(), "y": found.x[ends].clip(0, 1).tolist()}
    return curve | {"z": values[ends].tolist()} if logits else curve
