"""The study of people's labels: first its settings and its grid, then the steps of one run."""

from collections.abc import Iterator, Mapping, Sequence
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
#: The same images and labels, with a tuned network, and with lambda 1 among the choices.
TUNED = "human-tuned"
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
    "mlp": Recipe(hidden=(256,), epochs=30).settings(),
}
#: The tuned study's network. Its learning rate and weight decay are chosen once a seed, on hard labels.
TUNED_NETWORK: Mapping[str, Any] = {
    "hidden": (256,),
    "batch_size": 32,
    "epochs": 30,
    "learning_rates": (1e-4, 5e-4, 2.5e-3),
    "weight_decays": (2e-4, 3e-3, 3e-2),
    "stopping_points": (1, 2, 3, 5, 8, 12, 20, 30),
}


def methods(dataset: str) -> list[str]:
    """The methods that a data set allows."""
    return [name for name in (*WEIGHTS, DECOMPOSITION) if dataset == "cifar10s" or name not in _PERSONAL]


def runs(selection: Selection) -> Iterator[Run]:
    """The selected runs, with no data digest. A method that a data set does not allow is left out."""
    if selection.backbones:
        raise InputError(f"The human study has one backbone, {features.BACKBONE}; leave out --backbone.")
    tuned = selection.study == TUNED
    name = f"soft-labels-{TUNED}" if tuned else NAME
    known = list(WEIGHTS) if tuned else methods("cifar10s")
    chosen = choose("method", selection.methods, known, known)
    datasets = choose("data set", selection.datasets, DATASETS, DATASETS)
    for dataset, seed, size, method in product(
        datasets, selection.seeds or SEEDS, selection.train_sizes or (TRAIN_SIZE,), chosen
    ):
        if method in methods(dataset):
            for settings in _settings(method, tuned):
                sizes = {"train_size": size, "validation_size": VALIDATION_SIZE}
                yield Run(name, PROFILE, dataset, method, seed, sizes | settings, VERSION)


def _settings(method: str, tuned: bool) -> list[dict[str, Any]]:
    if method == DECOMPOSITION:
        return [{}]
    weights = list(dict.fromkeys([1.0, *WEIGHTS[method]])) if tuned else WEIGHTS[method]
    shared = {"backbone": features.BACKBONE, "resolution": RESOLUTION, "weights": weights}
    each = {**CLASSIFIERS, "mlp": TUNED_NETWORK} if tuned else CLASSIFIERS
    return [{**shared, "classifier": name, **own} for name, own in each.items()]


def compute(runs: Sequence[Run], context: Context) -> list[Outcome]:
    """The outcomes of runs that differ only in their method, and so can share their work on hard labels."""
    settings, seed = runs[0].settings, runs[0].seed
    material = trial.load(runs[0].dataset, context)

    # 1. The seed splits the images, and picks the person whose answer labels each training image.
    drawn = trial.draw(material, seed, settings["train_size"], settings["validation_size"])
    if runs[0].method == DECOMPOSITION:
        return [hints.decomposition(drawn)]

    # 2. A frozen network gives the features. They share one scale, as a rare one would blow up under its own.
    raw = features.frozen(material, settings["resolution"], context.device)
    centred = raw - raw[drawn.train].mean(axis=0)
    inputs = centred / centred[drawn.train].std()
    validation, test = (
        scoring.HeldOut(inputs[rows], material.truth[rows]) for rows in (drawn.validation, drawn.test)
    )

    def train(method: str, weight: float, optimiser: Mapping[str, float]) -> list[scoring.Candidate]:
        targets = softlabels.mix(drawn.labels, hints.additional(method, drawn), weight)
        fitted = classifiers.fit(
            {**settings, **optimiser}, inputs[drawn.train], targets, seed, context.device
        )
        return [scoring.Candidate(weight, choices, network) for choices, network in fitted]

    # 3. Train on the hard labels, which is lambda 1. A tuned network picks its optimiser's settings here.
    optimiser: Mapping[str, float] = {}
    hard: list[scoring.Candidate] = []
    if "learning_rates" in settings:
        pairs = product(settings["learning_rates"], settings["weight_decays"])
        optimisers = [{"learning_rate": rate, "weight_decay": decay} for rate, decay in pairs]
        optimiser, hard = min(
            ((each, train("hard", 1.0, each)) for each in optimisers),
            key=lambda tried: min(scoring.scaled_cross_entropy(each, validation) for each in tried[1]),
        )
    elif any(1.0 in run.settings["weights"] for run in runs):
        hard = train("hard", 1.0, optimiser)

    outcomes = []
    for run in runs:
        # 4. Mix the method's hint with the hard label, and train with each lambda.
        candidates = []
        for weight in run.settings["weights"]:
            candidates += hard if weight == 1 else train(run.method, weight, optimiser)

        # 5. The validation images choose a candidate, and the test images score it against the crowd's votes.
        metrics = {**scoring.score(candidates, validation, test), **optimiser}
        outcomes.append(Outcome(metrics, {"trial": drawn.digest()}))
    return outcomes
