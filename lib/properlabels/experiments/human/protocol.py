"""The study of people's labels: first its settings and its grid, then the steps of one run."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import product
from typing import Any

from properlabels import softlabels
from properlabels.errors import InputError
from properlabels.experiments.base import Context, Outcome, Selection, choose
from properlabels.experiments.human import classifiers, features, hints, scoring, trial
from properlabels.experiments.soft_labels.protocol import WEIGHT as PAPER_WEIGHT
from properlabels.records import Run
from properlabels.training.mlp import Recipe

NAME = "soft-labels-human"
#: The features are frozen, so the study is a reduced one whichever profile is asked for.
PROFILE = "reduced"
#: Goes up whenever the draw, the labels, a classifier or the scoring would give other numbers.
VERSION = "1"

DATASETS = ("cifar10s", "fashion_mnist_h")
SEEDS = tuple(range(10))
TRAIN_SIZE, VALIDATION_SIZE, IMAGES = 1000, 1000, 10000
RESOLUTION = 96

_WEIGHTS = (0.95, PAPER_WEIGHT, 0.8, 0.65, 0.5)
#: For each method, the values of lambda that validation chooses from.
WEIGHTS: Mapping[str, tuple[float, ...]] = {
    "hard": (1.0,),
    "ls": _WEIGHTS,
    "runner-up": _WEIGHTS,
    "runner-up-or-hard": _WEIGHTS,
    "confidences": (0.75, 0.5, 0.25, 0.0),  # the stated distribution already favours the label
    "crowd-runner-up": _WEIGHTS,
    "second-label": _WEIGHTS,
    "class-mean": _WEIGHTS,
    "shuffled": _WEIGHTS,
    "crowd": (0.0,),
}
#: Only CIFAR-10S asked each person for more than one class.
_PERSONAL = ("runner-up", "runner-up-or-hard", "confidences")
DECOMPOSITION = "decomposition"
"""The method that trains nothing, and measures the labels' bias and variance terms."""

CLASSIFIERS: Mapping[str, Mapping[str, Any]] = {
    "linear": {"penalties": (1.0, 0.3, 0.1, 0.03)},
    "mlp": asdict(Recipe(hidden=(256,), epochs=30)),
}


def methods(dataset: str) -> list[str]:
    """The methods that a data set allows."""
    return [name for name in (*WEIGHTS, DECOMPOSITION) if dataset == "cifar10s" or name not in _PERSONAL]


def runs(selection: Selection) -> Iterator[Run]:
    """The selected runs, with no data digest. A method that a data set does not allow is left out."""
    if selection.backbones:
        raise InputError(f"The human study has one backbone, {features.BACKBONE}; leave out --backbone.")
    chosen = choose("method", selection.methods, methods("cifar10s"), methods("cifar10s"))
    datasets = choose("data set", selection.datasets, DATASETS, DATASETS)
    for dataset, seed, size, method in product(
        datasets, selection.seeds or SEEDS, selection.train_sizes or (TRAIN_SIZE,), chosen
    ):
        if method in methods(dataset):
            for settings in _settings(method):
                sizes = {"train_size": size, "validation_size": VALIDATION_SIZE}
                yield Run(NAME, PROFILE, dataset, method, seed, sizes | settings, VERSION)


def _settings(method: str) -> list[dict[str, Any]]:
    if method == DECOMPOSITION:
        return [{}]
    shared = {"backbone": features.BACKBONE, "resolution": RESOLUTION, "weights": WEIGHTS[method]}
    return [{**shared, "classifier": name, **own} for name, own in CLASSIFIERS.items()]


def compute(run: Run, context: Context) -> Outcome:
    """Train on one method's labels with each lambda, and score the classifier that validates best."""
    material, settings = trial.load(run.dataset, context), run.settings

    # 1. The seed splits the images, and picks the person whose answer labels each training image.
    drawn = trial.draw(material, run.seed, settings["train_size"], settings["validation_size"])
    if run.method == DECOMPOSITION:
        return hints.decomposition(drawn)

    # 2. A frozen network gives the features. They share one scale, as a rare one would blow up under its own.
    raw = features.frozen(material, settings["resolution"], context.device)
    centred = raw - raw[drawn.train].mean(axis=0)
    inputs = centred / centred[drawn.train].std()

    # 3. The method gives a distribution to mix with the hard label, and each lambda trains a classifier.
    hint = hints.additional(run.method, drawn)
    candidates = []
    for weight in settings["weights"]:
        targets = softlabels.mix(drawn.labels, hint, weight)
        fitted = classifiers.fit(settings, inputs[drawn.train], targets, run.seed, context.device)
        candidates += [scoring.Candidate(weight, penalty, network) for penalty, network in fitted]

    # 4. The validation images choose a candidate, and the test images score it against the crowd's votes.
    validation, test = (
        scoring.HeldOut(inputs[rows], material.truth[rows]) for rows in (drawn.validation, drawn.test)
    )
    return Outcome(scoring.score(candidates, validation, test), {"trial": drawn.digest()})
