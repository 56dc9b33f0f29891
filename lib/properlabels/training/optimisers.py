"""The optimisers and the schedules of the learning rate that both experiments offer."""

import math
from collections.abc import Iterable

import torch

from properlabels.errors import unknown

SCHEDULES = ("constant", "cosine")
OPTIMISERS = ("adam", "adamw", "sgd")

_WARM_UP_EPOCHS = 3
_LOWEST_RATE = 1e-6
_MOMENTUM = 0.9


def rates(schedule: str, peak: float, epochs: int) -> list[float]:
    """The learning rate of each epoch.

    ``cosine`` rises from 0.000001 to the peak in three epochs, and then falls along a cosine. It would be
    back at 0.000001 after ``epochs`` more, so training ends three epochs short of that.
    """
    if schedule not in SCHEDULES:
        raise unknown("schedule", schedule, SCHEDULES)
    if schedule == "constant":
        return [peak] * epochs
    lowest = min(_LOWEST_RATE, peak)
    return [lowest + (peak - lowest) * _cosine_share(epoch, epochs) for epoch in range(epochs)]


def _cosine_share(epoch: int, epochs: int) -> float:
    if epoch < _WARM_UP_EPOCHS:
        return epoch / _WARM_UP_EPOCHS
    return (1 + math.cos(math.pi * (epoch - _WARM_UP_EPOCHS) / epochs)) / 2


def create(
    name: str, parameters: Iterable[torch.Tensor], learning_rate: float, weight_decay: float
) -> torch.optim.Optimizer:
    """A fused optimiser with torch's default constants. SGD has a momentum of 0.9.

    Adam and SGD add the weight decay to the gradient. AdamW shrinks the weights directly.
    """
    if name == "sgd":
        return torch.optim.SGD(parameters, learning_rate, _MOMENTUM, weight_decay=weight_decay, fused=True)
    if name not in OPTIMISERS:
        raise unknown("optimiser", name, OPTIMISERS)
    kind = torch.optim.Adam if name == "adam" else torch.optim.AdamW
    return kind(parameters, learning_rate, weight_decay=weight_decay, fused=True)


def set_rate(optimiser: torch.optim.Optimizer, rate: float) -> None:
    """Use this learning rate from the next step on."""
    for group in optimiser.param_groups:
        group["lr"] = rate
