"""The classifiers of the human study: logistic regression, and a network with one hidden layer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import optimize, special

from properlabels.errors import DivergedError
from properlabels.experiments.human.trial import Distributions
from properlabels.experiments.soft_labels.protocol import recipe
from properlabels.training import mlp
from properlabels.training.mlp.network import AnyNetwork

Features = NDArray[np.float32]
Network = mlp.Network


def fit(
    settings: Mapping[str, Any], features: Features, targets: Distributions, seed: int, device: str
) -> list[tuple[dict[str, float], Network]]:
    """The trained classifiers that validation chooses among, each with the settings that distinguish it.

    A linear classifier is fitted with each penalty. A network is kept at each of its ``stopping_points``, or
    if it has none, after its last epoch alone.
    """
    found: list[tuple[dict[str, float], Network]] = []
    if settings["classifier"] == "linear":
        start = np.zeros((features.shape[1] + 1, targets.shape[1]))
        for penalty in settings["penalties"]:
            start = logistic_regression(features, targets, penalty, start)
            found.append(
                ({"penalty": penalty}, [(start[:-1].T.astype(np.float32), start[-1].astype(np.float32))])
            )
        return found

    def keep(_: int, epochs: int, network: AnyNetwork) -> None:
        if epochs in settings.get("stopping_points", [settings["epochs"]]):
            if not mlp.is_finite(network):
                raise DivergedError("The classifier's weights are not finite.")
            found.append(({"epochs": epochs}, [(_copy(weight), _copy(bias)) for weight, bias in network]))

    mlp.fit([mlp.Task(features, targets, seed)], recipe(settings), device, keep)
    return found


def _copy(array: NDArray[Any] | torch.Tensor) -> NDArray[Any]:
    return torch.as_tensor(array).cpu().numpy().copy()


def logits(network: Network, features: Features) -> NDArray[np.float64]:
    """The network's outputs before the softmax."""
    values: NDArray[Any] = features
    for weight, bias in network[:-1]:
        values = np.maximum(values @ weight.T + bias, 0)
    weight, bias = network[-1]
    return (values @ weight.T + bias).astype(np.float64)


def logistic_regression(
    features: Features, targets: Distributions, penalty: float, start: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The minimiser of mean cross-entropy plus ``penalty / 2`` times the squared weights.

    Its last row holds the intercepts. scikit-learn would need each row once for every class.
    """

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights, intercepts = flat.reshape(start.shape)[:-1], flat.reshape(start.shape)[-1]
        log_probs = special.log_softmax(features @ weights.astype(np.float32) + intercepts, axis=1)
        error = (np.exp(log_probs) - targets) / len(targets)
        gradient = np.vstack([features.T @ error.astype(np.float32) + penalty * weights, error.sum(axis=0)])
        value = -(targets * log_probs).sum(axis=1).mean() + penalty / 2 * np.square(weights).sum()
        return value, gradient.ravel()

    found = optimize.minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"gtol": 3e-4})
    return found.x.reshape(start.shape)
