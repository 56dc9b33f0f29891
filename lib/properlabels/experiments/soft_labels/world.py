"""The simulated world of section 5.2: a generator stands for the truth, and labels are drawn from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from properlabels import cache, softlabels
from properlabels.data.classification import Dataset
from properlabels.errors import DivergedError
from properlabels.experiments.soft_labels import generators
from properlabels.hashing import array_digest
from properlabels.training import devices, mlp

GENERATOR_CONFIDENCE = 0.9
"""The weight of the original label in the smoothed labels that the generator learns (appendix C.2)."""
GENERATOR_SHARE = 0.9
"""The share of the rows that the generator trains on, in a data set with no fixed test set."""

# Each use of a seed has its own stream; `mlp.Task` takes 0 and 1.
_SPLIT, _LABELS, _METHOD, _GENERATOR_SPLIT = 2, 3, 4, 5
_GENERATOR_SEED = 2**32  # beyond the seeds of runs, so that no student starts from the generator's weights
_CACHE = "generators/generator"


@dataclass(frozen=True)
class World:
    """A data set with the distribution that its labels are taken to follow."""

    data: Dataset
    probs: NDArray[np.float32]
    held_out: NDArray[np.int64]
    """The rows that the generator was not trained on."""

    @property
    def generator_accuracy(self) -> float:
        """The generator's accuracy on its held-out rows, against the data set's original labels."""
        return float((self.probs.argmax(axis=1) == self.data.labels)[self.held_out].mean())


@dataclass(frozen=True)
class Trial:
    """The split and the hard labels of one seed. A larger training set extends a smaller one."""

    train: NDArray[np.int64]
    test: NDArray[np.int64]
    labels: NDArray[np.int64]
    """For every row of the data set, a draw from the generator."""

    def digest(self) -> str:
        """Identifies the split and the hard labels. Two runs are a pair only if it is the same."""
        return array_digest(self.train, self.labels[self.train], self.test)


def generate(data: Dataset, recipe: mlp.Recipe, device: str = "cpu") -> World:
    """The data set with its label generator's probabilities, which are the same whatever the ``device``.

    They are read from the published files if they are there. Any other generator is trained on the CPU, once
    for each machine. A data set that brings its own true distributions has no generator.
    """
    if data.truth is not None:
        return World(data, data.truth, np.arange(len(data.truth)))
    if path := generators.find(recipe, data=data.digest):
        probs = generators.read(path)
    else:
        key = _cache_key(data.digest, recipe)
        probs = cache.cached_arrays(_CACHE, key, lambda: {"probs": train_generator(data, recipe)})["probs"]
    return World(data, probs, _generator_rows(data)[1])


def has_generator(digest: str, recipe: mlp.Recipe) -> bool:
    """Whether ``generate`` can read the generator of the data set with this digest, and need not train it."""
    return bool(generators.find(recipe, data=digest)) or cache.is_cached(_CACHE, _cache_key(digest, recipe))


def train_generator(data: Dataset, recipe: mlp.Recipe) -> NDArray[np.float32]:
    """Train the label generator of appendix C.2, and return its probabilities for every row."""
    used, _ = _generator_rows(data)
    labels = data.labels[used]
    others = softlabels.uniform_other(labels, len(data.classes))
    targets = softlabels.mix(labels, others, GENERATOR_CONFIDENCE)
    with devices.fixed_threads():
        (network,) = mlp.train([mlp.Task(data.features[used], targets, _GENERATOR_SEED)], recipe)
        if not mlp.is_finite(network):
            raise DivergedError("The label generator's weights are not finite.")
        return mlp.predict(network, data.features).astype(np.float32)


def _generator_rows(data: Dataset) -> list[NDArray[np.int64]]:
    """The rows that the generator trains on, and those that it holds out."""
    count = len(data.labels)
    if data.fixed_test:
        return np.split(np.arange(count), [-data.fixed_test])
    rows = np.random.default_rng([_GENERATOR_SEED, _GENERATOR_SPLIT]).permutation(count)
    return np.split(rows, [int(GENERATOR_SHARE * count)])


def _cache_key(digest: str, recipe: mlp.Recipe) -> list[object]:
    return [generators.VERSION, digest, recipe.settings(), "cpu"]


def largest_train_size(data: Dataset) -> int:
    """How many rows of the data set are not for testing."""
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
    """A method's own random numbers, independent of the split, the labels and the initial weights."""
    return np.random.default_rng([seed, _METHOD])
