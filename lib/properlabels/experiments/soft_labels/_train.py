"""Train and score a group of runs of one shape."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from properlabels.errors import DivergedError
from properlabels.experiments.base import Outcome
from properlabels.experiments.soft_labels import grid, methods, scoring, supervision, world
from properlabels.experiments.soft_labels._ahead import Ahead
from properlabels.records import Run
from properlabels.training import mlp
from properlabels.training.mlp import stacked
from properlabels.training.mlp.network import Floats


def teacher_of(run: Run) -> Run | None:
    """The Hard run whose predictions are this run's labels."""
    if run.method != "sd":
        return None
    version = f"{run.version.partition('.')[0]}.{methods.METHODS['hard'].version}"
    return replace(run, method="hard", version=version)


def outcomes_of(
    runs: Sequence[Run], truth: world.World, device: str, ahead: Ahead | None
) -> list[Outcome | Exception]:
    """First every run but SD, with SD's teachers among them; then SD. With ``ahead``, each is one stack."""
    teachers = {run: teacher for run in runs if (teacher := teacher_of(run))}
    first = dict.fromkeys(teachers.get(run, run) for run in runs)
    outcomes, networks = _train(first, truth, device, ahead)
    lessons = {}
    for run, teacher in teachers.items():
        if teacher in networks:
            rows = supervision._trial(run, truth).train
            lessons[run] = mlp.predict(networks[teacher], truth.data.features[rows], device)
        else:
            outcomes[run] = outcomes[teacher]
    del networks
    outcomes |= _train(lessons, truth, device, ahead)[0]
    return [outcomes[run] for run in runs]


def _train(
    lessons: Mapping[Run, Floats | None], truth: world.World, device: str, ahead: Ahead | None
) -> tuple[dict[Run, Outcome | Exception], dict[Run, Any]]:
    """The outcomes and networks of runs, each given with its teacher's predictions if it has any."""
    outcomes: dict[Run, Outcome | Exception] = {}
    trials = {run: supervision._trial(run, truth) for run in lessons}
    tasks = {}
    for run, lesson in lessons.items():
        try:
            tasks[run] = _task(run, truth, trials[run], lesson, ahead)
        except Exception as error:  # one method's fault must not fail the rest of its stack
            outcomes[run] = error
    if not tasks:
        return outcomes, {}
    recipe = grid.recipe(next(iter(tasks)).settings)
    fits = (stacked.fit if ahead else mlp.fit)(list(tasks.values()), recipe, device)
    networks = {}
    for (run, task), (network, losses) in zip(tasks.items(), fits, strict=True):
        probs = mlp.predict(network, truth.data.features[trials[run].test], device)
        if mlp.is_finite(network) and np.isfinite(probs).all():
            outcomes[run] = scoring.score(truth, trials[run], task.targets, probs.argmax(axis=1), losses)
            networks[run] = network
        else:
            outcomes[run] = DivergedError("The classifier's weights are not finite.")
    return outcomes, networks


def _task(
    run: Run, truth: world.World, trial: world.Trial, lesson: Floats | None, ahead: Ahead | None
) -> mlp.Task:
    made = ahead.labels(run) if ahead else None
    if made is None:
        targets = supervision.targets(run, truth, trial, lesson)
    else:
        targets = supervision._checked(made, run.method, truth.probs[trial.train].shape)
    start = ahead.weights(run, truth) if ahead else None
    return mlp.Task(truth.data.features[trial.train], targets, run.seed, start)
