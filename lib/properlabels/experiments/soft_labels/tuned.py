"""Does the hint still help a learner that is tuned? The design of ``--study tuned``, from top to bottom.

The generator, the split and the hard labels are those of ``protocol``, so these runs pair with the headline
runs. Every choice is made on the same n training labels. The test rows are used once, after all choices.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import product
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from properlabels import plugins, softlabels
from properlabels.errors import DivergedError, InputError
from properlabels.experiments import networks
from properlabels.experiments.base import Context, Cost, Experiment, Outcome, Preparation, Selection, choose
from properlabels.experiments.options import TEXT, Kind
from properlabels.experiments.soft_labels import EXPERIMENT as HEADLINE
from properlabels.experiments.soft_labels import (
    classifiers,
    cost,
    datasets,
    methods,
    protocol,
    scoring,
    world,
)
from properlabels.experiments.soft_labels._checks import MethodChecks
from properlabels.experiments.soft_labels.classifiers import Classifier
from properlabels.experiments.soft_labels.methods import Sample
from properlabels.records import Run
from properlabels.training import mlp
from properlabels.training.mlp.network import Floats

VERSION = 1
"""Goes up whenever a search below would choose otherwise."""
SVM = "svm"
METHODS = ("hard", "ls", "t1oc", SVM)
DATASETS = {
    "quick": ("digits",),
    "reduced": ("har",),
    "paper": ("letter", "optdigits", "pendigits"),
    "recovered": protocol.UCI,
}
"""Those that run when none is named. HAR's printed network would cost three times the other three."""
TRAIN_SIZES = {"quick": (100,), "reduced": (500, 2500), "paper": (500, 2500), "recovered": (500, 2500)}
HIDDEN = {"quick": (512,), "reduced": (512,), "paper": (5000,)}
IMAGE_TRAIN_SIZES = (1000,)
"""An image set runs only when it is named, and has only the SVM. Its printed network is too slow to tune."""

NETWORK_SEARCH: Mapping[str, Any] = {
    "validation": 0.2,
    "learning_rates": (1e-4, 5e-4, 2.5e-3),
    "weights": (protocol.WEIGHT, 0.75, 0.6),
    "stopping_points": (1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 100),
    "patience": 3,  # a training ends after this many stopping points in a row with no new best score
}
SVM_SEARCH: Mapping[str, Any] = {"folds": 3, "costs": (1, 3, 10, 30, 100), "gammas": (0.1, 0.3, 1, 3)}
"""The costs are scikit-learn's C. Each gamma is a multiple of its default, 1 / (columns * variance)."""

_RATE_STEP = 5**0.5  # halfway to the next learning rate, on a logarithmic scale
_TEMPERATURES = np.geomspace(1 / 8, 8, 37)
_FEWEST_ROWS = 20


class Candidate(NamedTuple):
    """One training at its best stopping point. Candidates sort by their validation score."""

    score: float
    learning_rate: float
    weight: float
    epochs: int


def compute(run: Run, truth: world.World, device: str) -> Outcome:
    """Tune one learner on the training rows, train it again on all of them, and score it."""
    settings = run.settings
    trial = protocol.draw(run, truth)
    features, labels = truth.data.features[trial.train], trial.labels[trial.train]
    shape = datasets.example_shape(run, truth.data)
    examples, rng = features.reshape(-1, *shape), world.method_rng(run.seed)
    sample = Sample(
        examples, labels, truth.probs[trial.train], 1.0, rng, may_tie=truth.data.truth is not None
    )
    test_features = truth.data.features[trial.test]

    if run.method == SVM:
        predicted, chosen = tuned_svm(features, labels, test_features, settings)
        scores = scoring.accuracies(truth, trial, softlabels.one_hot(labels, truth.probs.shape[1]), predicted)
        return Outcome({**scores, **chosen}, {"trial": trial.digest(), "trainer": SVM})

    candidates = search(run, lambda rate, weight: train_candidate(run, sample, rate, weight, device))
    best = min(candidates)
    recipe = _recipe(settings, best.learning_rate, best.epochs)
    targets, (network, losses) = _train(run, sample, len(labels), best.weight, recipe, device)
    probs = classifiers.predict(network, test_features, shape, device)
    if not (classifiers.is_finite(network) and np.isfinite(probs).all()):
        raise DivergedError("The classifier's weights are not finite.")
    trainer = classifiers.trainer_name(network, recipe, device)
    outcome = scoring.score(truth, trial, targets, probs, losses, trainer)
    chosen = {
        "weight": best.weight,
        "learning_rate": best.learning_rate,
        "epochs": best.epochs,
        "validation_brier": best.score,
    }
    tried = [{name: round(value, 7) for name, value in each._asdict().items()} for each in candidates]
    details = {"trial": trial.digest(), "trainer": trainer, "candidates": tried}
    return Outcome({**outcome.metrics, **chosen}, details, outcome.predictions)


def search(run: Run, train: Callable[[float, float], Candidate]) -> list[Candidate]:
    """The five candidates of a method. ``train`` makes one from a learning rate and a lambda.

    Each learning rate is tried at the paper's lambda, and then the other lambdas at the best rate. Hard has
    no lambda, so its last two trainings try the rates on either side of the best one. So do those of a
    plugin's method, if another lambda leaves its score exactly as it was.
    """
    first_weight, *other_weights = run.settings["weights"]
    candidates = [train(rate, first_weight) for rate in run.settings["learning_rates"]]
    best = min(candidates)
    rate = best.learning_rate
    if other_weights:
        fourth = train(rate, other_weights[0])
        if run.method in methods.METHODS or fourth.score != best.score:
            return [*candidates, fourth, *(train(rate, weight) for weight in other_weights[1:])]
    return [*candidates, train(rate / _RATE_STEP, first_weight), train(rate * _RATE_STEP, first_weight)]


class _NoLongerImprovingError(Exception):
    """Ends a training from inside the function that watches it."""


def train_candidate(run: Run, sample: Sample, rate: float, weight: float, device: str) -> Candidate:
    """Train on the first rows, and find the stopping point that best predicts the last rows' hard labels."""
    settings, points = run.settings, run.settings["stopping_points"]
    kept = round(len(sample.labels) * (1 - settings["validation"]))
    scores: list[float] = []

    def watch(epochs: int, network: Classifier) -> None:
        if epochs not in points:
            return
        probs = classifiers.predict(network, _flat(sample.features[kept:]), sample.features.shape[1:], device)
        if not np.isfinite(probs).all():
            raise DivergedError(f"The classifier's weights are not finite at the learning rate {rate:g}.")
        scores.append(scaled_brier(probs, sample.labels[kept:]))
        if len(scores) - 1 - np.argmin(scores) >= settings["patience"]:
            raise _NoLongerImprovingError

    with suppress(_NoLongerImprovingError):
        _train(run, sample, kept, weight, _recipe(settings, rate, points[-1]), device, watch)
    return Candidate(min(scores), rate, weight, points[np.argmin(scores)])


def scaled_brier(probs: Floats, labels: NDArray[np.int64]) -> float:
    """The Brier score of predictions at the temperature that suits them best.

    Accuracy on a hundred noisy labels is too coarse to choose by. Without the temperature, the score would
    punish a low lambda for making the network unsure, which does no harm to its accuracy.
    """
    logits, hard = np.log(probs.astype(np.float64).clip(1e-30)), softlabels.one_hot(labels, probs.shape[1])
    scaled = (special.softmax(logits / temperature, axis=1) for temperature in _TEMPERATURES)
    return min(float(np.square(each - hard).sum(axis=1).mean()) for each in scaled)


def tuned_svm(
    features: Floats, labels: NDArray[np.int64], test_features: Floats, settings: Mapping[str, Any]
) -> tuple[NDArray[np.int64], dict[str, float]]:
    """The test predictions of an SVM with a Gaussian kernel, and the settings that cross-validation chose."""
    from sklearn.metrics.pairwise import rbf_kernel  # slow to import, and only this method needs it
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.svm import SVC

    features, searches = features.astype(np.float64), {}
    default_gamma = 1 / (features.shape[1] * features.var())
    for gamma in settings["gammas"]:  # one kernel matrix serves every cost and fold
        tuner = GridSearchCV(SVC(kernel="precomputed"), {"C": settings["costs"]}, cv=KFold(settings["folds"]))
        searches[gamma] = tuner.fit(rbf_kernel(features, gamma=gamma * default_gamma), labels)
    gamma, best = max(searches.items(), key=lambda pair: pair[1].best_score_)
    predicted = best.predict(rbf_kernel(test_features, features, gamma=gamma * default_gamma))
    return predicted, {
        "cost": best.best_params_["C"],
        "gamma": gamma,
        "validation_accuracy": best.best_score_,
    }


def _train(
    run: Run,
    sample: Sample,
    rows: int,
    weight: float,
    recipe: mlp.Recipe,
    device: str,
    watch: Callable[[int, Classifier], None] | None = None,
) -> tuple[Floats, classifiers.Fit]:
    """The soft labels of the first ``rows``, and a classifier trained on them.

    The method sees those rows alone, or it could pass the held-out labels on to its neighbours.
    """
    features, labels, probs = sample.features[:rows].copy(), sample.labels[:rows], sample.probs[:rows]
    seen = Sample(features, labels, probs, weight, world.method_rng(run.seed), may_tie=sample.may_tie)
    checks = MethodChecks(run.method, seen)
    made = methods.soften(run.method, seen, run.settings)
    lesson = (
        checks.training(made) if isinstance(made, plugins.Training) else plugins.Training(checks.labels(made))
    )
    task = mlp.Task(_flat(sample.features[:rows]), np.asarray(lesson.labels), run.seed)
    shape = sample.features.shape[1:]
    return task.targets, classifiers.fit(run.settings, task, lesson, shape, recipe, device, watch)


def _flat(examples: Floats) -> Floats:
    return examples.reshape(len(examples), -1)


def _recipe(settings: Mapping[str, Any], learning_rate: float, epochs: int) -> mlp.Recipe:
    return protocol.recipe({**settings, "learning_rate": learning_rate, "epochs": epochs})


class Tuned(Experiment):
    """The grid of the study, for the runner."""

    name = "soft-labels-tuned"
    studies = ("tuned",)
    options: ClassVar[Mapping[str, Kind]] = {"network": TEXT}
    plugin_kind = "soft_label_method"
    large_datasets = HEADLINE.large_datasets

    def runs(self, selection: Selection) -> list[Run]:
        if selection.backbones:
            raise InputError("soft-labels has no backbones; --backbone belongs to multilabel.")
        profile, added = selection.profile, datasets.added()
        known = [*protocol.datasets(profile), *added]
        chosen = choose("data set", selection.datasets, [*DATASETS[profile], *added], known)
        return [run for dataset in chosen for run in self._runs_on(dataset, selection)]

    def _runs_on(self, dataset: str, selection: Selection) -> Iterator[Run]:
        profile, images = selection.profile, dataset in protocol.IMAGES
        # Tuning a network would undo the rate that the recovered profile fixes.
        svm_alone = profile == "recovered" or (
            images and selection.options.get("network") not in networks.own()
        )
        own = {name: each for name, each in methods.available().items() if name not in methods.METHODS}
        known = (*METHODS, *own)
        learners = choose("method", selection.methods, (SVM,) if svm_alone else known, known)
        if selection.options and set(learners) == {SVM}:
            raise InputError("The option network applies to none of the selected runs, which are all SVMs.")
        if svm_alone and set(learners) != {SVM}:
            where = dataset if images else "the recovered profile"
            raise InputError(f"On {where} the tuned study has only the method {SVM}.")
        sizes = selection.train_sizes or (IMAGE_TRAIN_SIZES if images else TRAIN_SIZES[profile])
        usual = protocol.profile(profile, dataset)
        labels = {**protocol.as_settings(usual.generator, "generator_"), "hard_labels": usual.hard_labels}
        for size, method, seed in product(sizes, learners, selection.seeds or range(5)):
            settings = protocol.stated({"train_size": size, **labels, **_search_settings(method, profile)})
            if method != SVM:
                settings = classifiers.with_network({**settings, **selection.options})
            name = f"{self.name}-custom" if "network" in settings else self.name
            version = f"{protocol.VERSION}.{VERSION}" + (f".{own[method].version}" if method in own else "")
            yield Run(name, profile, dataset, method, seed, settings, version + networks.version(settings))

    def fingerprint(self, dataset: str, context: Context) -> str:
        return HEADLINE.fingerprint(dataset, context)

    def adapt(self, run: Run, selection: Selection, context: Context) -> Run:
        return HEADLINE.adapt(run, selection, context)

    def check(self, run: Run, context: Context) -> None:
        if run.settings["train_size"] < _FEWEST_ROWS:
            raise InputError(
                f"Tuning holds some rows out, so it needs a train size of {_FEWEST_ROWS} or more."
            )
        HEADLINE.check(run, context)

    def preparation(self, run: Run, context: Context) -> Preparation | None:
        return HEADLINE.preparation(run, context)

    def predicts(self, run: Run) -> bool:
        return run.method != SVM  # it gives classes, and no probabilities

    def magnifies_rounding(self, run: Run) -> bool:
        return run.method != SVM  # two candidates can be nearly tied

    def cost(self, run: Run) -> Cost:
        source, size = cost.source_of(run), run.settings["train_size"]
        memory = 8e8 + 12 * source.rows * (source.columns + size)
        if run.method == SVM:
            return Cost(0.5 + 1e-6 * size**2, memory)
        recipe = _recipe(run.settings, 1.0, run.settings["stopping_points"][-1])
        seconds = 4 * cost.training_seconds(source, recipe, size)  # six trainings, most cut short
        return Cost(seconds, memory, cost.slowdown())

    def compute(self, run: Run, context: Context) -> Outcome:
        generator = protocol.recipe(run.settings, "generator_")
        return compute(run, world.generate(datasets.load(run.dataset, context), generator), context.device)


def _search_settings(method: str, profile: str) -> dict[str, Any]:
    if method == SVM:
        return dict(SVM_SEARCH)
    printed = mlp.Recipe()
    fixed = {
        "hidden": HIDDEN[profile],
        "batch_size": printed.batch_size,
        "weight_decay": printed.weight_decay,
    }
    return {**NETWORK_SEARCH, **fixed, **({"weights": (1.0,)} if method == "hard" else {})}


EXPERIMENT = Tuned()
