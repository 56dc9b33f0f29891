"""The simulated world of section 5.2: a generator stands for the truth, and labels are drawn from it."""

from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from properlabels import softlabels
from properlabels.cache import Arrays, cached_arrays
from properlabels.data.classification import Dataset
from properlabels.errors import DivergedError
from properlabels.experiments.soft_labels import protocol
from properlabels.training import mlp

# Each use of a seed has its own stream; `mlp.Task` takes 0 and 1.
_SPLIT, _LABELS, _METHOD, _GENERATOR_SPLIT = 2, 3, 4, 5
_GENERATOR_SEED = 2**32  # beyond the seeds of runs, so that no student starts from the generator's weights


@dataclass(frozen=True)
class World:
    """A data set with the distribution that its labels are taken to follow."""

    data: Dataset
    probs: NDArray[np.float32]
    held_out: NDArray[np.int64]
    """The rows that the generator was not trained on."""

    @property
    def generator_accuracy(self) -> float:
        """Against the original labels of the held-out rows."""
        return float((self.probs.argmax(axis=1) == self.data.labels)[self.held_out].mean())


@dataclass(frozen=True)
class Trial:
    """What every method shares at one seed. A larger training set extends a smaller one."""

    train: NDArray[np.int64]
    test: NDArray[np.int64]
    labels: NDArray[np.int64]
    """For every row of the data set, a draw from the generator."""


def generate(data: Dataset, recipe: mlp.Recipe, device: str = "cpu") -> World:
    """Train the label generator of appendix C.2, or fetch its output from the cache."""

    def train() -> Arrays:
        rows = np.random.default_rng([_GENERATOR_SEED, _GENERATOR_SPLIT]).permutation(len(data.labels))
        used, held_out = np.split(rows, [int(protocol.GENERATOR_SHARE * len(rows))])
        if data.fixed_test:
            used, held_out = np.split(np.arange(len(rows)), [-data.fixed_test])
        labels = data.labels[used]
        others = softlabels.uniform_other(labels, len(data.classes))
        targets = softlabels.mix(labels, others, protocol.GENERATOR_CONFIDENCE)
        (network,) = mlp.train([mlp.Task(data.features[used], targets, _GENERATOR_SEED)], recipe, device)
        if not mlp.is_finite(network):
            raise DivergedError("The label generator's weights are not finite.")
        return {"probs": mlp.predict(network, data.features, device), "held_out": held_out}

    inputs = [protocol.VERSION, data.digest, asdict(recipe), device.partition(":")[0]]
    if device == "cpu" and not mlp.has_numba():  # another trainer, which rounds otherwise
        inputs.append("torch")
    return World(data, **cached_arrays("generators/generator", inputs, train))


def largest_train_size(data: Dataset) -> int:
    """The rows that are not for testing."""
    return len(data.labels) - (data.fixed_test or len(data.labels) // 2)


def draw(world: World, seed: int, train_size: int, *, sampled: bool = True) -> Trial:
    """Choose the rows and sample the hard labels. Without a fixed test set, a random half is for testing.

    With ``sampled`` off, a training row's label is its most probable class.
    """
    rows, fixed, rng = len(world.probs), world.data.fixed_test, np.random.default_rng([seed, _SPLIT])
    if fixed:
        test, pool = np.arange(rows - fixed, rows), rng.permutation(rows - fixed)
    else:
        test, pool = np.split(rng.permutation(rows), [rows // 2])
    labels = softlabels.sample(world.probs, np.random.default_rng([seed, _LABELS]))
    if not sampled:
        labels[pool] = world.probs[pool].argmax(axis=1)
    return Trial(pool[:train_size], test, labels)


def method_rng(seed: int) -> np.random.Generator:
    """Randomness for a method, apart from all that the methods share."""
    return np.random.default_rng([seed, _METHOD])
