"""A ReLU perceptron as plain arrays, and all that defines its training."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray

from properlabels.errors import InputError
from properlabels.training import optimisers

Floats = NDArray[np.floating[Any]]
Network = list[tuple[Floats, Floats]]
"""For each layer, its weights of shape (outputs, inputs) and its biases."""

AnyNetwork = Sequence[tuple[Floats | torch.Tensor, Floats | torch.Tensor]]
"""A network whose arrays may be tensors on a device."""

Watch = Callable[[int, int, AnyNetwork], None]
"""Called during training with a task's index, the number of epochs done, and the task's network."""

BETAS = (0.9, 0.999)
EPSILON = 1e-8
USUAL_TRAINING = {"schedule": "constant", "optimiser": "adam"}
"""What a recipe has if its settings do not name these."""


@dataclass(frozen=True)
class Recipe:
    """A perceptron's widths, and how it learns by cross-entropy. The defaults are section 5.2's."""

    hidden: tuple[int, ...] = (5000,)
    epochs: int = 100
    batch_size: int = 32
    learning_rate: float = 5e-4
    weight_decay: float = 2e-4
    schedule: str = "constant"
    """With ``cosine``, the learning rate is the schedule's peak."""
    optimiser: str = "adam"

    def __post_init__(self) -> None:
        if min(*self.hidden, self.epochs, self.batch_size) < 1 or not self.learning_rate > 0:
            raise InputError(f"Widths, epochs, batch size and learning rate must be positive; got {self}.")

    def settings(self) -> dict[str, Any]:
        """The fields as a run's key holds them, which is without a constant schedule and without Adam."""
        return {name: value for name, value in asdict(self).items() if value != USUAL_TRAINING.get(name)}

    def rates(self) -> list[float]:
        """The learning rate of each epoch."""
        return optimisers.rates(self.schedule, self.learning_rate, self.epochs)

    def sizes(self, inputs: int, classes: int) -> list[tuple[int, int]]:
        """The inputs and outputs of each layer."""
        return list(pairwise((inputs, *self.hidden, classes)))

    def parameters(self, inputs: int, classes: int) -> int:
        """How many numbers the network has."""
        return sum((fan_in + 1) * fan_out for fan_in, fan_out in self.sizes(inputs, classes))


@dataclass(frozen=True)
class Task:
    """One training set. Tasks with one ``seed`` and shape share their initial weights and batch order.

    Training is done in the type of ``features``, float32 or float64.
    """

    features: Floats
    targets: Floats
    seed: int
    start: Network | None = None
    """The initial weights, if they have been drawn already."""

    def __post_init__(self) -> None:
        features, targets = self.features, self.targets
        if features.ndim != 2 or targets.ndim != 2 or len(features) != len(targets) or not len(features):
            raise InputError(
                f"Features and targets must be matrices with the same rows; got {features.shape} "
                f"and {targets.shape}."
            )
        if features.dtype not in (np.float32, np.float64):
            raise InputError(f"Features must be float32 or float64; got {features.dtype}.")

    def initial_network(self, recipe: Recipe) -> Network:
        """Uniform within 1/sqrt(inputs), the distribution of ``torch.nn.Linear``."""
        if self.start is not None:
            return list(self.start)
        sizes = recipe.sizes(self.features.shape[1], self.targets.shape[1])
        return _draw_network(self.seed, sizes, self.features.dtype)

    def orders(self, recipe: Recipe) -> Iterator[NDArray[np.int64]]:
        """Each epoch's order of rows. Batches are consecutive, and the last may be short."""
        rng = np.random.default_rng([self.seed, 1])
        return (rng.permutation(len(self.features)) for _ in range(recipe.epochs))


class Fit(NamedTuple):
    """A trained network, with each epoch's mean cross-entropy on the batches as they were trained on."""

    network: AnyNetwork
    losses: Floats


class Trainer(Protocol):
    """A network that is being trained on a CPU, between two epochs."""

    def train_epoch(self, epoch: int, order: NDArray[np.int64]) -> float:
        """Train on the rows in this order, and return their summed loss. Epochs are counted from 0."""

    def network(self) -> Network:
        """A copy of the present weights."""


def _draw_network(seed: int, sizes: Sequence[tuple[int, int]], dtype: DTypeLike) -> Network:
    """The initial weights of a seed, given the inputs and outputs of each layer."""
    rng = np.random.default_rng([seed, 0])

    def draw(fan_in: int, *shape: int) -> Floats:
        values = rng.uniform(-1, 1, shape)
        values /= np.sqrt(fan_in)
        return values.astype(dtype)

    return [(draw(fan_in, fan_out, fan_in), draw(fan_in, fan_out)) for fan_in, fan_out in sizes]


def activations(layers: Sequence[Sequence[torch.Tensor]], features: torch.Tensor) -> list[torch.Tensor]:
    """The forward pass: the inputs of each layer, and last the logits.

    For a stack of networks, every tensor has a first dimension that runs over the networks.
    """
    affine = torch.addmm if features.ndim == 2 else torch.baddbmm
    values = [features]
    for weight, bias in layers[:-1]:
        values.append(affine(bias, values[-1], weight.mT).relu_())
    weight, bias = layers[-1]
    return [*values, affine(bias, values[-1], weight.mT)]


def is_finite(network: AnyNetwork) -> bool:
    """False once training has diverged."""
    return all(torch.as_tensor(array).isfinite().all() for layer in network for array in layer)
