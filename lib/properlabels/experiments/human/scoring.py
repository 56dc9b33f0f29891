"""Choose lambda on the validation images, and score the choice on the test images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from properlabels.experiments.human import classifiers
from properlabels.experiments.human.trial import Distributions
from properlabels.experiments.soft_labels.protocol import WEIGHT as PAPER_WEIGHT

Logits = NDArray[np.float64]


@dataclass(frozen=True)
class Candidate:
    """A trained network, and the settings that validation chooses among."""

    weight: float
    choices: Mapping[str, float]
    """The linear classifier's ``penalty``, or the network's ``epochs``."""
    network: classifiers.Network


@dataclass(frozen=True)
class HeldOut:
    """Images that were not trained on, and the crowd's distribution for each."""

    features: classifiers.Features
    truth: Distributions


def accuracy(logits: Logits, truth: Distributions) -> float:
    """The share of images on which no class has more votes than the predicted one."""
    return float(np.mean(truth[np.arange(len(truth)), logits.argmax(axis=1)] == truth.max(axis=1)))


def cross_entropy(logits: Logits, truth: Distributions) -> float:
    """The mean log loss of one vote, in nats."""
    return float(-(truth * special.log_softmax(logits, axis=1)).sum(axis=1).mean())


def temperature(logits: Logits, truth: Distributions) -> float:
    """The divisor of the logits that gives the least cross-entropy."""
    found = optimize.minimize_scalar(
        lambda t: cross_entropy(logits / t, truth),
        bounds=(0.05, 20),
        method="bounded",
        options={"xatol": 1e-3},
    )
    return float(found.x)


def scaled_cross_entropy(candidate: Candidate, validation: HeldOut) -> float:
    """A candidate's cross-entropy on the validation images, at the temperature that suits it best."""
    logits = classifiers.logits(candidate.network, validation.features)
    return cross_entropy(logits / temperature(logits, validation.truth), validation.truth)


def score(candidates: Sequence[Candidate], validation: HeldOut, test: HeldOut) -> dict[str, float | None]:
    """Three test scores, each of the candidate that has the best such score on the validation images.

    ``cross_entropy_scaled`` comes after temperature scaling, which removes whatever a label gains by merely
    making the classifier less sure. The two ``_paper`` scores hold lambda at the paper's 0.9.
    """
    outputs = [classifiers.logits(candidate.network, validation.features) for candidate in candidates]
    temperatures = [temperature(logits, validation.truth) for logits in outputs]
    errors = [-accuracy(logits, validation.truth) for logits in outputs]
    losses = [cross_entropy(logits, validation.truth) for logits in outputs]
    scaled = [cross_entropy(z / t, validation.truth) for z, t in zip(outputs, temperatures, strict=True)]
    tested: dict[int, Logits] = {}

    def on_test(index: int) -> Logits:
        if index not in tested:
            tested[index] = classifiers.logits(candidates[index].network, test.features)
        return tested[index]

    by_accuracy, by_loss, by_scaled = (int(np.argmin(values)) for values in (errors, losses, scaled))
    metrics = {
        "accuracy": accuracy(on_test(by_accuracy), test.truth),
        "cross_entropy": cross_entropy(on_test(by_loss), test.truth),
        "cross_entropy_scaled": cross_entropy(on_test(by_scaled) / temperatures[by_scaled], test.truth),
        "weight": candidates[by_accuracy].weight,
        "weight_cross_entropy": candidates[by_loss].weight,
        "weight_scaled": candidates[by_scaled].weight,
        "penalty": candidates[by_accuracy].choices.get("penalty"),
        "penalty_cross_entropy": candidates[by_loss].choices.get("penalty"),
        "epochs": candidates[by_accuracy].choices.get("epochs"),
        "temperature": temperatures[by_scaled],
    }
    if fixed := [index for index, candidate in enumerate(candidates) if candidate.weight == PAPER_WEIGHT]:
        metrics["accuracy_paper"] = accuracy(on_test(min(fixed, key=errors.__getitem__)), test.truth)
        metrics["cross_entropy_paper"] = cross_entropy(
            on_test(min(fixed, key=losses.__getitem__)), test.truth
        )
    return metrics
