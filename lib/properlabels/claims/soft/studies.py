"""This book's claims about real people's hints, decided from records by ``evidence.rule``."""

from collections.abc import Iterable, Sequence
from functools import partial

from properlabels.claims.experimental import finding
from properlabels.claims.model import Claim, Finding
from properlabels.claims.soft import human
from properlabels.claims.soft.human import ACCURACY, CROSS_ENTROPY, SCALED
from properlabels.evidence import Expect, contrast, decide
from properlabels.papers import Metric
from properlabels.records import Record

_CHAPTER = "notebooks/soft_labels_human"
_PERSONAL, _BOTH = ("cifar10s",), ("cifar10s", "fashion_mnist_h")
_SCOPE = (
    "Reduced runs: 1000 training images on frozen ResNet-18 features, with λ chosen on validation images, "
    "averaged over a linear classifier and a small network, and scored against the crowd."
)


def _beats(
    method: str,
    rival: str,
    metrics: Sequence[Metric],
    datasets: Sequence[str],
    records: Iterable[Record] | None = None,
) -> Finding:
    runs = human.runs(records).on(datasets)
    effects = human.effects(runs, method, rival, metrics)
    decision = decide(effects, Expect.BETTER, datasets, contrasts=len(metrics), large=True)
    return finding(decision, _SCOPE, runs, lead=len(metrics))


def _beats_controls(records: Iterable[Record] | None = None) -> Finding:
    arms = human.simulated(records)
    effects = [e for name in ("class-mean", "shuffled") for e in contrast(arms["t1oc"], arms[name], ACCURACY)]
    decision = decide(effects, Expect.BETTER, arms["shuffled"].runs.datasets, contrasts=2, large=True)
    scope = "The printed protocol with 500 training examples, and simulated runners-up that are never wrong."
    return finding(
        decision, scope, arms["class-mean"].runs + arms["shuffled"].runs + arms["t1oc"].runs, lead=2
    )


CLAIMS = (
    Claim(
        "soft/human-accuracy",
        "This book",
        "A real person's runner-up gives higher accuracy than label smoothing.",
        partial(_beats, "runner-up", "ls", [ACCURACY], _PERSONAL),
        _CHAPTER,
    ),
    Claim(
        "soft/human-hard-labels",
        "This book",
        "A real person's runner-up gives higher accuracy than their hard label alone, as a simulated one "
        "does.",
        partial(_beats, "runner-up-or-hard", "hard", [ACCURACY], _PERSONAL),
        _CHAPTER,
    ),
    Claim(
        "soft/human-probabilities",
        "This book",
        "A real person's runner-up gives better probabilities than label smoothing, before and after "
        "temperature scaling.",
        partial(_beats, "runner-up", "ls", [CROSS_ENTROPY, SCALED], _PERSONAL),
        _CHAPTER,
    ),
    Claim(
        "soft/human-class-mean",
        "This book",
        "A real person's runner-up gives better probabilities than the mean runner-up of its class.",
        partial(_beats, "runner-up", "class-mean", [CROSS_ENTROPY], _PERSONAL),
        _CHAPTER,
    ),
    Claim(
        "soft/human-second-label",
        "This book",
        "A second person's label gives higher accuracy than the first person's runner-up.",
        partial(_beats, "second-label", "runner-up", [ACCURACY], _PERSONAL),
        _CHAPTER,
    ),
    Claim(
        "soft/crowd-runner-up",
        "This book",
        "A runner-up taken from a crowd's votes gives higher accuracy and better probabilities than label "
        "smoothing.",
        partial(_beats, "crowd-runner-up", "ls", [ACCURACY, CROSS_ENTROPY], _BOTH),
        _CHAPTER,
    ),
    Claim(
        "soft/controls-uci",
        "This book",
        "On the simulated UCI task, T1OC is more accurate than hints that know only the example's class.",
        _beats_controls,
        _CHAPTER,
    ),
)
