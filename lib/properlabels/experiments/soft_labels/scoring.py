"""The scores of a soft-label classifier, and of the label generator itself."""

import numpy as np
from numpy.typing import NDArray

from properlabels import calibration, softlabels
from properlabels.experiments.base import Outcome
from properlabels.experiments.predictions import Predictions
from properlabels.experiments.soft_labels.world import Trial, World
from properlabels.training.mlp.network import Floats


def score(
    world: World, trial: Trial, targets: Floats, probs: Floats, losses: Floats, trainer: str
) -> Outcome:
    """A network's ``accuracies``, and the log loss, Brier score and calibration error of its test ``probs``.

    Like accuracy, those three are taken against the most probable classes, and again against drawn labels.
    The details keep each epoch's training loss, and the name of the trainer.
    """
    metrics = accuracies(world, trial, targets, probs.argmax(axis=1))
    test_labels = {"": world.probs[trial.test].argmax(axis=1), "_sampled": trial.labels[trial.test]}
    for suffix, labels in test_labels.items():
        scores = calibration.summary(probs, labels, task="multiclass")
        metrics[f"log_loss{suffix}"] = scores["log_loss"]
        metrics[f"brier{suffix}"] = scores["brier"]
        metrics[f"ece{suffix}"] = scores["ece_top_label"]
    losses_by_epoch = [round(float(loss), 4) for loss in losses]
    details = {"trial": trial.digest(), "trainer": trainer, "losses": losses_by_epoch}
    scored_against = softlabels.one_hot(test_labels[""], probs.shape[1])
    return Outcome(metrics, details, Predictions(probs, scored_against, world.data.classes, trial.test))


def accuracies(world: World, trial: Trial, targets: Floats, predicted: NDArray[np.int64]) -> dict[str, float]:
    """Test accuracy three ways, since the paper does not name its test labels; and the labels' quality.

    The distances are means over the training rows, from the generator's distribution to the soft label. KL is
    left out because it is infinite for Hard, T1OC and T2OC.
    """
    truth = world.probs[trial.train].astype(np.float64)
    metrics = {
        "accuracy": np.mean(predicted == world.probs[trial.test].argmax(axis=1)),
        "accuracy_original": np.mean(predicted == world.data.labels[trial.test]),
        "accuracy_sampled": np.mean(predicted == trial.labels[trial.test]),
        "total_variation": np.abs(truth - targets).sum(axis=1).mean() / 2,
        "squared_hellinger": np.square(np.sqrt(truth) - np.sqrt(targets)).sum(axis=1).mean(),
        "label_accuracy": np.mean(targets.argmax(axis=1) == truth.argmax(axis=1)),
        "label_confidence": targets.max(axis=1).mean(),
    }
    if world.data.truth is None:
        metrics["generator_accuracy"] = world.generator_accuracy
    return {name: round(float(value), 7) for name, value in metrics.items()}


def score_generator(world: World) -> Outcome:
    """Table 2, on the held-out rows' original labels; and Figures 5 and 6, on all rows."""
    actual, predicted = world.data.labels[world.held_out], world.probs[world.held_out].argmax(axis=1)
    classes = np.unique(actual)
    hits, said, present = (
        np.bincount(each, minlength=len(world.data.classes))[classes]
        for each in (actual[actual == predicted], predicted, actual)
    )
    confidence = world.probs.max(axis=1)
    metrics = {
        "generator_accuracy": world.generator_accuracy,
        "precision": np.mean(hits / np.maximum(said, 1)),
        "recall": np.mean(hits / present),
        "f1": np.mean(2 * hits / (said + present)),
        "confidence": confidence.mean(dtype=np.float64),
    }
    details = {
        "confidence_counts": np.histogram(confidence, bins=20, range=(0, 1))[0].tolist(),
        "shape": [*world.data.features.shape, len(world.data.classes)],
    }
    return Outcome({name: round(float(value), 7) for name, value in metrics.items()}, details)
