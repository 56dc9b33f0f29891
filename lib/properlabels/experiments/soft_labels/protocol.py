"""Section 5.2 and appendix C.2 of the soft-label paper: first the settings, then the steps of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any

import numpy as np

from properlabels.data.classification import Dataset
from properlabels.errors import DivergedError
from properlabels.experiments import networks
from properlabels.experiments.base import Outcome
from properlabels.experiments.soft_labels import classifiers, methods, scoring, supervision, world
from properlabels.experiments.soft_labels.classifiers import Classifier
from properlabels.experiments.soft_labels.datasets import example_shape
from properlabels.records import Run
from properlabels.training import mlp
from properlabels.training.mlp import Recipe
from properlabels.training.mlp.network import USUAL_TRAINING

#: Goes up whenever the generator, the split, the trainer or the scoring would give other numbers.
VERSION = 2

#: Lambda, the weight of the hard label in equation 1.
WEIGHT = 0.9
#: Appendix D.1 prints 0.1, 0.15, 0.2 and 0.25, evidently 1 - lambda. The headline grid has the first.
SWEPT_WEIGHTS = (0.85, 0.8, 0.75)

IMAGES = ("mnist", "fashion_mnist", "kmnist", "cifar10")
UCI = ("har", "letter", "optdigits", "pendigits")
#: The data sets and sizes on which the settings of the recovered profile were chosen.
RECOVERED_ON = (("letter", 500), ("pendigits", 500))
#: What a run has if its settings do not name these.
UNSTATED = {**USUAL_TRAINING, "hard_labels": "drawn"}


@dataclass(frozen=True)
class Profile:
    """The data sets, sizes and seeds of a profile, and how its classifier and its generator are trained."""

    datasets: tuple[str, ...]
    """Those that run when none is named."""
    train_sizes: tuple[int, ...]
    seeds: tuple[int, ...]
    student: Recipe
    generator: Recipe
    on_request: tuple[str, ...] = ()
    """Methods that run only when they are named."""
    hard_labels: str = "drawn"
    """Whether a training row's label is ``drawn`` from its true distribution, or is the ``most-probable``."""


_GENERATOR = Recipe(batch_size=512)
_FIVE = (0, 1, 2, 3, 4)

#: The settings for tables of features. `profile` changes them for images.
PROFILES: dict[str, Profile] = {
    "quick": Profile(
        ("digits",), (100, 200, 400, 800), _FIVE, Recipe(hidden=(512,)), _GENERATOR, ("sd", "glle", "lib")
    ),
    "reduced": Profile(IMAGES, (250, 500, 1000), (0, 1, 2), Recipe(hidden=(256,)), _GENERATOR),
    "paper": Profile(
        (*UCI, *IMAGES), (500, 600, 700, 800, 900, 1000, 1500, 2000, 2500), _FIVE, Recipe(), _GENERATOR
    ),
}


def _recovered(printed: Profile) -> Profile:
    """The printed protocol with the three changes that give the paper's printed numbers.

    The schedule and the rate are those of the first author's public code for other papers. The most probable
    labels are only a fit. All three are fixed, and are not tuned further.
    """
    return replace(
        printed,
        student=replace(printed.student, schedule="cosine", learning_rate=5e-5),
        generator=replace(printed.generator, schedule="cosine"),
        hard_labels="most-probable",
    )


PROFILES["recovered"] = _recovered(PROFILES["paper"])


def profile(name: str, dataset: str) -> Profile:
    """A profile's settings for one data set."""
    if name == "recovered":
        return _recovered(profile("paper", dataset))
    usual = PROFILES[name]
    if dataset not in IMAGES:
        return usual
    if name == "reduced":
        return replace(usual, generator=replace(_GENERATOR, hidden=(512,), epochs=20))
    return replace(
        usual,
        train_sizes=tuple(range(1000, 10001, 1000)),
        student=Recipe(hidden=(5000,) * 4),
        generator=replace(_GENERATOR, epochs=100 if dataset == "cifar10" else 20),
    )


def datasets(name: str) -> tuple[str, ...]:
    """The built-in data sets that a profile can run. ``quick`` means embedded data, and no other does."""
    return PROFILES[name].datasets if name == "quick" else (*UCI, *IMAGES)


@cache
def as_settings(recipe: Recipe, prefix: str = "") -> Mapping[str, Any]:
    """A recipe's fields as settings of a run. Thousands of runs share a few recipes, hence the cache."""
    return {prefix + name: value for name, value in recipe.settings().items()}


def stated(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as a run's key holds them. Drawn labels, Adam and a constant rate go without saying."""
    usual = {**UNSTATED, "generator_schedule": UNSTATED["schedule"]}
    return {name: value for name, value in settings.items() if name not in usual or value != usual[name]}


def recipe(settings: Mapping[str, Any], prefix: str = "") -> Recipe:
    """The classifier's recipe in a run's settings, or with the prefix ``generator_``, the generator's."""
    names = [field.name for field in fields(Recipe)]
    values = {name: settings[prefix + name] for name in names if prefix + name in settings}
    return Recipe(hidden=tuple(values.pop("hidden", Recipe.hidden)), **values)


def version(method: str, settings: Mapping[str, Any]) -> str:
    """The version of a run: the protocol's, its method's, and that of a plugin's network."""
    return f"{VERSION}.{methods.available()[method].version}{networks.version(settings)}"


def teacher_of(run: Run) -> Run | None:
    """For a run of self-distillation (SD), the Hard run whose predictions are its labels. Otherwise None."""
    if run.method != "sd":
        return None
    return replace(run, method="hard", version=version("hard", run.settings))


def draw(run: Run, truth: world.World) -> world.Trial:
    """A run's split and hard labels."""
    sampled = run.settings.get("hard_labels") != "most-probable"
    return world.draw(truth, run.seed, run.settings["train_size"], sampled=sampled)


def compute(runs: Sequence[Run], data: Dataset, device: str) -> list[Outcome | Exception]:
    """The outcome of each run, or the error that ended it. The runs must share their size and networks."""
    # 1. A network trained on the original labels, the generator, gives every row its true distribution.
    truth = world.generate(data, recipe(runs[0].settings, "generator_"))

    # SD learns from the classifier of the Hard run, so that and all other methods are trained first.
    teachers = {run: teacher for run in runs if (teacher := teacher_of(run))}
    first = dict.fromkeys(teachers.get(run, run) for run in runs)
    outcomes, trained = _train_and_score(first, truth, device)
    students = {run: trained[teacher] for run, teacher in teachers.items() if teacher in trained}
    del trained  # frees the other networks' memory
    outcomes |= _train_and_score(students, truth, device)[0]
    return [outcomes[run] if run in outcomes else outcomes[teachers[run]] for run in runs]


def _train_and_score(
    runs: Mapping[Run, Classifier | None], truth: world.World, device: str
) -> tuple[dict[Run, Outcome | Exception], dict[Run, Classifier]]:
    """The outcomes and the trained networks of some runs, each given with its teacher's network if any."""
    outcomes: dict[Run, Outcome | Exception] = {}
    fits: dict[Run, classifiers.Fit] = {}
    trials, tasks = {}, {}
    for run, teacher in runs.items():
        # 2. The seed splits the rows, and draws one hard label for each from its true distribution.
        trial = trials[run] = draw(run, truth)
        features, shape = truth.data.features[trial.train], example_shape(run, truth.data)

        # 3. The method makes soft labels. A plugin's network is trained here, by itself, and so is the
        # classifier of a method that changes its labels during training.
        taught = None if teacher is None else classifiers.predict(teacher, features, shape, device)
        try:
            lesson = supervision.of_run(run, truth, trial, taught)
            task = mlp.Task(features, np.asarray(lesson.labels), run.seed)
            if classifiers.needs_plain_loop(run.settings, lesson):
                fits[run] = classifiers.fit(run.settings, task, lesson, shape, recipe(run.settings), device)
            tasks[run] = task
        except Exception as error:  # one method's fault must not fail the other runs
            outcomes[run] = error

    # 4. The classifiers learn the soft labels. On a GPU they are trained side by side.
    if untrained := [run for run in tasks if run not in fits]:
        trained = mlp.fit([tasks[run] for run in untrained], recipe(untrained[0].settings), device)
        fits |= zip(untrained, trained, strict=True)

    # 5. Each is scored on the test rows.
    finite = {}
    for run, (network, losses) in fits.items():
        features = truth.data.features[trials[run].test]
        probs = classifiers.predict(network, features, example_shape(run, truth.data), device)
        if classifiers.is_finite(network) and np.isfinite(probs).all():
            trainer = classifiers.trainer_name(network, recipe(run.settings), device)
            outcomes[run] = scoring.score(truth, trials[run], tasks[run].targets, probs, losses, trainer)
            finite[run] = network
        else:
            outcomes[run] = DivergedError("The classifier's weights are not finite.")
    return outcomes, finite
