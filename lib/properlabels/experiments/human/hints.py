"""Each method's additional distribution, and the bias and variance terms of the labels that it gives."""

import numpy as np

from properlabels import softlabels
from properlabels.data.human.readers import NO_CLASS
from properlabels.experiments.base import Outcome
from properlabels.experiments.human.trial import Distributions, Rows, Trial
from properlabels.experiments.soft_labels.protocol import WEIGHT as PAPER_WEIGHT
from properlabels.theory.soft.decomposition import decompose

#: How much of a hint is given over to the even spread before its bias term is measured.
EVEN_SHARES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_SUREST = 0.99  # a stated 100% would make the variance term infinite


def additional(method: str, trial: Trial) -> Distributions:
    """What equation 1 mixes with the hard label, one row a training image."""
    classes = trial.truth.shape[1]
    hard, even = softlabels.one_hot(trial.labels, classes), softlabels.uniform_other(trial.labels, classes)
    hints = {
        "hard": hard,
        "ls": even,
        "crowd-runner-up": _pointing_at(trial.crowd_runner_up, even),
        "second-label": softlabels.one_hot(trial.second_labels, classes),
        "crowd": trial.truth,
    }
    if trial.runner_up is not None and trial.stated is not None:
        hints["runner-up"] = _pointing_at(trial.runner_up, even)
        hints["runner-up-or-hard"] = _pointing_at(trial.runner_up, hard)
        hints["confidences"] = trial.stated
    controlled = hints.get("runner-up", hints["crowd-runner-up"])
    hints["class-mean"] = softlabels.class_mean_hint(controlled, trial.labels)
    hints["shuffled"] = softlabels.shuffled_hint(
        controlled, trial.labels, np.random.default_rng([trial.seed, 3])
    )
    return hints[method]


def _pointing_at(chosen: Rows, otherwise: Distributions) -> Distributions:
    chosen = chosen[:, None]
    return np.where(chosen == NO_CLASS, otherwise, chosen == np.arange(otherwise.shape[1]))


def decomposition(trial: Trial) -> Outcome:
    """Theorem 4.3's terms in nats, as means over the training images, with the crowd as the truth.

    A hint of one class has an infinite bias term wherever the crowd voted for a third. The details give the
    share of such images, and the term once each of ``EVEN_SHARES`` of the hint is spread evenly.
    """
    truth, labels, even = trial.truth, trial.labels, additional("ls", trial)
    rows = np.arange(len(labels))
    best_weight = truth[rows, labels].mean()  # minimises the mean variance term over all constants
    metrics = {
        "label_accuracy": np.mean(labels == truth.argmax(axis=1)),
        "unanimous": np.mean(truth.max(axis=1) == 1),
        "best_weight": best_weight,
        "variance_paper": decompose(truth, labels, even, PAPER_WEIGHT).variance.mean(),
        "variance_best": decompose(truth, labels, even, best_weight).variance.mean(),
    }
    names = ["crowd-runner-up", "class-mean", "shuffled"]
    if trial.runner_up is not None and trial.stated is not None:
        names.append("runner-up")
        confidence = trial.stated[rows, labels].clip(1 - _SUREST, _SUREST)
        metrics["variance_stated"] = decompose(truth, labels, even, confidence).variance.mean()
        metrics |= _hit_rates(trial, trial.runner_up)
    infinite, bias = {}, {}
    for name in names:
        hint = additional(name, trial)
        infinite[name] = float(np.isinf(decompose(truth, labels, hint, PAPER_WEIGHT).bias).mean())
        blurred = ((1 - share) * hint + share * even for share in EVEN_SHARES)
        bias[name] = [round(float(decompose(truth, labels, b, PAPER_WEIGHT).bias.mean()), 6) for b in blurred]
    details = {"trial": trial.digest(), "even_shares": EVEN_SHARES, "bias": bias, "infinite_bias": infinite}
    return Outcome({name: float(value) for name, value in metrics.items()}, details)


def _hit_rates(trial: Trial, runner_up: Rows) -> dict[str, np.float64]:
    """How often a person's runner-up is the crowd's, beside their class's commonest runner-up."""
    given = runner_up != NO_CLASS
    usual = additional("class-mean", trial).argmax(axis=1)
    both = given & (trial.crowd_runner_up != NO_CLASS)
    return {
        "with_runner_up": given.mean(),
        "runner_up_hits": np.mean(runner_up[both] == trial.crowd_runner_up[both]),
        "class_guess_hits": np.mean(usual[both] == trial.crowd_runner_up[both]),
    }
