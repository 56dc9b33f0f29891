"""Make the soft labels of one run: call its method, and apply whatever its study changes."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels import plugins, softlabels
from properlabels.errors import InputError
from properlabels.experiments.soft_labels import datasets, methods, world
from properlabels.experiments.soft_labels._checks import MethodChecks
from properlabels.experiments.soft_labels.methods import Sample
from properlabels.records import Run
from properlabels.training import mlp
from properlabels.training.mlp.network import Floats

_FOLDS = 5
_ESTIMATOR = mlp.Recipe(hidden=(256,))


def of_run(
    run: Run, truth: world.World, trial: world.Trial, teacher: Floats | None = None
) -> plugins.Training:
    """A run's soft labels, with any functions by which its method changes them during training.

    Everything that the method returns, now or during training, is checked. ``teacher`` is for SD alone.
    """
    settings, rows = run.settings, trial.train
    weight = 1.0 if settings["weight"] is None else settings["weight"]
    features, labels = truth.data.features[rows], trial.labels[rows]
    if run.method not in methods.METHODS:
        features = features.reshape(-1, *datasets.example_shape(run, truth.data))
    sample = Sample(
        features,
        labels,
        truth.probs[rows],
        weight,
        world.method_rng(run.seed),
        teacher,
        truth.data.truth is not None,
    )
    if "runner_up_error" in settings:
        sample = replace(sample, probs=mistaken(sample, settings["runner_up_error"]))
    checks = MethodChecks(run.method, sample)
    made: ArrayLike | plugins.Training
    if "draws" in settings:
        made = repeated(sample, settings["draws"])
    elif "hint" in settings:
        made = _without_knowledge(sample, settings["hint"])
    elif "hinted_rows" in settings:
        made = _partly_hinted(sample, settings["hinted_rows"], settings["other_rows"])
    else:
        made = methods.soften(run.method, sample, settings)
    if isinstance(made, plugins.Training):
        return checks.training(made)
    soft = checks.labels(made)
    if "weight_rule" in settings:
        additional = (soft - weight * softlabels.one_hot(labels, soft.shape[1])).clip(0) / (1 - weight)
        soft = softlabels.mix(labels, additional, weights(sample, soft, settings["weight_rule"], run.seed))
    return plugins.Training(soft)


def _without_knowledge(sample: Sample, control: str) -> ArrayLike:
    """T1OC whose runner-ups know which classes resemble the label, and nothing about the example."""
    hints = methods.runner_ups(sample, 1)
    if control == "class-mean":
        blind = softlabels.class_mean_hint(hints, sample.labels)
    else:
        blind = softlabels.shuffled_hint(hints, sample.labels, sample.rng)
    return softlabels.mix(sample.labels, blind, sample.weight)


def _partly_hinted(sample: Sample, hinted_rows: str, other_method: str) -> ArrayLike:
    """T1OC's labels on the rows whose hard label is the most probable class, or on those where it is not.

    The remaining rows get the labels of ``other_method``.
    """
    likeliest = sample.labels == sample.probs.argmax(axis=1)
    hinted = likeliest if hinted_rows == "likeliest-label" else ~likeliest
    with_hint, without = (np.asarray(methods.METHODS[name].soften(sample)) for name in ("t1oc", other_method))
    return np.where(hinted[:, np.newaxis], with_hint, without)


def mistaken(sample: Sample, rate: float) -> NDArray[np.float32]:
    """An annotator's view in which, at this rate, the runner-up is a class drawn evenly from the wrong ones.

    The draws do not depend on the rate, so a higher rate only adds mistakes.
    """
    rows, classes = sample.probs.shape
    if classes < 3:
        raise InputError("A runner-up can only be wrong with three classes or more.")
    right = methods.runner_ups(sample, 1)
    others = (1 - right - softlabels.one_hot(sample.labels, classes)) / (classes - 2)
    wrong = softlabels.one_hot(softlabels.sample(others, sample.rng), classes)
    return np.where(sample.rng.random((rows, 1)) < rate, wrong, right).astype(np.float32)


def repeated(sample: Sample, draws: int) -> Floats:
    """Each class's share of several independent hard labels, of which the first is the usual one."""
    labels = [sample.labels, *(softlabels.sample(sample.probs, sample.rng) for _ in range(draws - 1))]
    return np.mean([softlabels.one_hot(each, sample.probs.shape[1]) for each in labels], axis=0)


def weights(sample: Sample, soft: Floats, rule: str, seed: int) -> Floats:
    """Lambda for each row: the true probability of its label (Lemma 4.2), its mean, or an estimate.

    The estimate is the prediction of a small network that was trained on the other folds' ``soft`` labels.
    """
    rows = np.arange(len(soft))
    probs: Floats = sample.probs
    if rule == "estimated":
        probs = np.empty_like(soft)
        for fold in range(_FOLDS):
            held = rows % _FOLDS == fold
            (network,) = mlp.train([mlp.Task(sample.features[~held], soft[~held], seed)], _ESTIMATOR)
            probs[held] = mlp.predict(network, sample.features[held])
    own = probs[rows, sample.labels]
    return np.full_like(own, own.mean()) if rule == "oracle-mean" else own
