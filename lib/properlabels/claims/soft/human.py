"""This book's claims about real people's hints. The two classifiers are never averaged."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from properlabels.claims.experimental import finding
from properlabels.claims.model import Claim, Finding
from properlabels.evidence import Effect, Expect, Runs, contrast, decide
from properlabels.papers import SOFT, Metric
from properlabels.records import Record

ACCURACY = SOFT.metrics["accuracy"]
SCALED = Metric("cross_entropy_scaled", "scaled cross-entropy", "nats", SOFT.metrics["cross_entropy"].margin)

#: Each kind of label, as a sentence names it.
TITLES = {
    "hard": "hard labels",
    "ls": "smoothing",
    "runner-up-or-hard": "a person's runner-up",
    "runner-up": "runner-up or smoothing",
    "confidences": "stated confidences",
    "class-mean": "the class's mean hint",
    "shuffled": "shuffled hints",
    "crowd-runner-up": "the crowd's runner-up",
    "second-label": "a second person's label",
    "crowd": "all the crowd's votes",
}
CLASSIFIERS = {"linear": "linear classifier", "mlp": "network"}

_CHAPTER = "notebooks/soft_labels_findings"
_PERSONAL = ("cifar10s",)
_SCOPE = (
    "1000 training images on frozen ResNet-18 features, scored against the crowd. Each classifier's "
    "settings, and λ, are chosen on validation images."
)


def runs(records: Iterable[Record] | None = None, *, tuned: bool = True) -> Runs:
    """The runs on people's labels, among ``records`` or by default among the stored ones.

    ``tuned=False`` gives the study whose network is not tuned, and whose lambda cannot be 1.
    """
    return Runs.of(SOFT, "reduced", "human-tuned" if tuned else "human", records)


def gains(study: Runs, method: str, rival: str, metric: Metric, classifier: str) -> list[Effect]:
    """One kind of label against another for one classifier, on each data set."""
    first, second = (study.arm(TITLES[name], name, classifier=classifier) for name in (method, rival))
    return contrast(first, second, metric)


def _beats(
    pairs: Sequence[tuple[str, str]],
    metric: Metric,
    classifiers: Sequence[str],
    records: Iterable[Record] | None = None,
) -> Finding:
    """Whether the first label of each pair beats the second, for each of the classifiers."""
    study = runs(records).on(_PERSONAL)
    found = [
        replace(effect, first=f"with the {CLASSIFIERS[classifier]}, {effect.first}")
        for method, rival in pairs
        for classifier in classifiers
        for effect in gains(study, method, rival, metric, classifier)
    ]
    decision = decide(found, Expect.BETTER, _PERSONAL, contrasts=len(pairs) * len(classifiers), large=True)
    return finding(decision, _SCOPE, study, lead=len(classifiers))


# The two labels of a pair differ only on the images for which the person named a runner-up.
_RUNNER_UP = (("runner-up-or-hard", "hard"), ("runner-up", "ls"))

CLAIMS = (
    Claim(
        "soft/human-linear",
        "This book",
        "A real person's runner-up makes a linear classifier more accurate than hard or smoothed labels do.",
        partial(_beats, _RUNNER_UP, ACCURACY, ["linear"]),
        _CHAPTER,
    ),
    Claim(
        "soft/human-network",
        "This book",
        "A real person's runner-up makes a tuned network more accurate than hard or smoothed labels do.",
        partial(_beats, _RUNNER_UP, ACCURACY, ["mlp"]),
        _CHAPTER,
    ),
    Claim(
        "soft/human-probabilities",
        "This book",
        "A real person's runner-up gives better probabilities than hard labels, after temperature scaling.",
        partial(_beats, [("runner-up-or-hard", "hard")], SCALED, list(CLASSIFIERS)),
        _CHAPTER,
    ),
    Claim(
        "soft/human-second-label",
        "This book",
        "A second person's label gives higher accuracy than the first person's runner-up.",
        partial(_beats, [("second-label", "runner-up-or-hard")], ACCURACY, list(CLASSIFIERS)),
        _CHAPTER,
    ),
)
