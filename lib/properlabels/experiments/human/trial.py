"""What a seed decides: which images train, validate and test, and whose answers label them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from properlabels import softlabels
from properlabels.data import human
from properlabels.data.human.readers import NO_CLASS
from properlabels.experiments.base import Context
from properlabels.hashing import array_digest

Rows = NDArray[np.int64]
Distributions = NDArray[np.float64]


@dataclass(frozen=True)
class Material:
    """The images of one data set, the crowd's votes on each, and CIFAR-10S's fuller answers."""

    images: NDArray[np.uint8]
    votes: NDArray[np.int64]
    annotations: human.Annotations | None

    @property
    def truth(self) -> Distributions:
        """Each class's share of the votes."""
        return self.votes / self.votes.sum(axis=1, keepdims=True)

    @property
    def candidates(self) -> Rows:
        """The images that can be trained on."""
        return np.arange(len(self.votes)) if self.annotations is None else np.unique(self.annotations.image)

    @cached_property
    def images_digest(self) -> str:
        """Identifies the images alone, and so their cached features."""
        return array_digest(self.images)

    @cached_property
    def digest(self) -> str:
        """Identifies the images and all answers. It is part of every run's key."""
        answers = [] if self.annotations is None else vars(self.annotations).values()
        return array_digest(self.images, self.votes, *(a for a in answers if isinstance(a, np.ndarray)))


@dataclass(frozen=True)
class Trial:
    """The split and the labels of one seed, shared by all methods. Labels are in the order of ``train``."""

    seed: int
    train: Rows
    validation: Rows
    test: Rows
    truth: Distributions
    labels: Rows
    second_labels: Rows
    crowd_runner_up: Rows
    """The class other than the label with the most votes, or ``NO_CLASS`` if none has any."""
    runner_up: Rows | None = None
    """The second choice of the person who gave the label, or ``NO_CLASS``."""
    stated: Distributions | None = None
    """That person's own probabilities."""

    def digest(self) -> str:
        """Identifies the split and the hard labels. Two runs are a pair only if it is the same."""
        return array_digest(self.train, self.labels, self.validation, self.test)


@lru_cache(maxsize=2)
def load(dataset: str, context: Context) -> Material:
    """Read and check the files of ``cifar10s`` or ``fashion_mnist_h``, once for each job."""
    data_dir = context.data_dir
    annotations = human.load_annotations(data_dir) if dataset == "cifar10s" else None
    crowd = human.load_crowd("cifar10h" if dataset == "cifar10s" else dataset, data_dir)
    return Material(human.load_images(dataset, data_dir), crowd.votes, annotations)


def draw(material: Material, seed: int, train_size: int, validation_size: int) -> Trial:
    """Split the images, and draw two different answers for each training image."""
    rng = np.random.default_rng([seed, 2])
    train = rng.permutation(material.candidates)[:train_size]
    # CIFAR-10S's images are all hard, so none that a smaller training set leaves over is scored.
    spent = train if material.annotations is None else material.candidates
    rest = rng.permutation(np.setdiff1d(np.arange(len(material.votes)), spent))
    split = (train, rest[:validation_size], rest[validation_size:], material.truth[train])
    votes, answers = material.votes[train], material.annotations
    if answers is None:
        labels, second_labels = _two_votes(votes, rng)
        return Trial(seed, *split, labels, second_labels, _most_voted_other(votes, labels, rng))
    first, second = np.transpose([rng.permutation(np.flatnonzero(answers.image == i))[:2] for i in train])
    labels = answers.label[first]
    runner_up = np.where(answers.runner_up[first] == labels, NO_CLASS, answers.runner_up[first])
    crowd_runner_up = _most_voted_other(votes, labels, rng)
    return Trial(
        seed, *split, labels, answers.label[second], crowd_runner_up, runner_up, stated(answers)[first]
    )


def stated(answers: human.Annotations) -> Distributions:
    """Each answer as a distribution.

    The two named classes get their stated probabilities. What is left goes evenly to the classes that were
    neither given one nor ruled out. An answer that then does not sum to 1 is rescaled.
    """
    named = softlabels.one_hot(answers.label, len(answers.classes)) * answers.confidence[:, None]
    rows = np.flatnonzero((answers.runner_up != NO_CLASS) & (answers.runner_up != answers.label))
    named[rows, answers.runner_up[rows]] = np.nan_to_num(answers.runner_up_confidence[rows])
    possible = (named == 0) & ~answers.ruled_out
    left = (1 - named.sum(axis=1, keepdims=True)).clip(min=0)
    spread = named + left * possible / possible.sum(axis=1, keepdims=True).clip(min=1)
    return spread / spread.sum(axis=1, keepdims=True)


def _two_votes(votes: NDArray[np.int64], rng: np.random.Generator) -> tuple[Rows, Rows]:
    """Draw two votes for each image without replacement, as two different people would give them."""
    first = softlabels.sample(votes / votes.sum(axis=1, keepdims=True), rng)
    others = votes - softlabels.one_hot(first, votes.shape[1])
    return first, softlabels.sample(others / others.sum(axis=1, keepdims=True), rng)


def _most_voted_other(votes: NDArray[np.int64], labels: Rows, rng: np.random.Generator) -> Rows:
    others = votes * (1 - softlabels.one_hot(labels, votes.shape[1]))
    best = (others + rng.random(others.shape) / 2).argmax(axis=1)  # ties, which are common, fall at random
    return np.where(others.any(axis=1), best, NO_CLASS)
