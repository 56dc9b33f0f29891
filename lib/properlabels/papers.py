"""The registry of the papers that the book tests, with all that generic code knows of each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from properlabels.errors import unknown


@dataclass(frozen=True)
class Metric:
    """A score in the records, and how two of them are compared."""

    name: str
    title: str
    unit: Literal["points", "nats", "ratio"]
    """The unit of an effect. Points are a difference times 100, and nats a plain difference."""
    margin: float
    """The smallest effect that matters, in ``unit``. A ratio's is above 1, and holds both ways."""
    higher_is_better: bool = False


@dataclass(frozen=True)
class Paper:
    """A paper that the book tests."""

    prefix: str
    """The name of its folders in ``claims`` and ``report``, and the start of its claims' ids."""
    name: str
    """What the book calls it."""
    title: str
    authors: str
    citation: str
    """Its key in the bibliography."""
    experiment: str
    """What ``properlabels run`` calls it. A study's records are under this name, a hyphen and the study's."""
    metrics: Mapping[str, Metric]
    pooled_over: Mapping[str, str]
    """The settings that an effect averages over within a seed, each with its name in prose."""
    incidental: tuple[str, ...] = ()
    """Settings that a run may add and still count as the protocol's."""
    called: str = "the paper"
    """How a sentence refers to it."""
    reported: tuple[str, ...] = ()
    """The scores in its tables, by their names in the records."""
    datasets: Mapping[str, str] = field(default_factory=dict)
    """The titles of the data sets whose name in print is not their name in the records."""


def _by_name(*metrics: Metric) -> Mapping[str, Metric]:
    return {metric.name: metric for metric in metrics}


SOFT = Paper(
    prefix="soft",
    name="Soft labels",
    title="Learning from Hard Labels with Additional Supervision on Non-Hard-Labeled Classes",
    authors="Sugiyama and Uchida",
    citation="sugiyama2025",
    experiment="soft-labels",
    metrics=_by_name(
        Metric("accuracy", "accuracy", "points", 1.0, higher_is_better=True),
        Metric("cross_entropy", "cross-entropy", "nats", 0.01),
    ),
    pooled_over={"train_size": "training size"},
    called="the soft-label paper",
    reported=("accuracy",),
    datasets={
        **{name: name.capitalize() for name in ("digits", "letter", "optdigits", "pendigits")},
        **{name: name.upper() for name in ("mnist", "kmnist", "har")},
        "fashion_mnist": "Fashion-MNIST",
        "cifar10": "CIFAR-10",
        "cifar10s": "CIFAR-10S",
        "fashion_mnist_h": "Fashion-MNIST-H",
    },
)

CMLL = Paper(
    prefix="cmll",
    name="CMLL",
    title="Leveraging Label Dependencies for Calibration in Multi-Label Classification "
    "Through Proper Scoring Rule",
    authors="Anonymous",
    citation="cmll2025",
    experiment="multilabel",
    # Calibration errors differ tenfold between data sets, so only their ratios can be averaged.
    metrics=_by_name(
        Metric("ace", "ACE", "ratio", 1.1),
        Metric("mce", "MCE", "ratio", 1.1),
        Metric("ece", "ECE", "ratio", 1.1),
        Metric("map", "mAP", "points", 1.0, higher_is_better=True),
        Metric("hamming", "Hamming loss", "points", 0.5),
        Metric("log_loss", "log loss", "nats", 0.001),
        Metric("pair_log_loss", "log loss on pairs", "nats", 0.001),
    ),
    pooled_over={"backbone": "backbone", "width": "head"},
    incidental=("unreadable",),
    called="the CMLL paper",
    reported=("hamming", "map", "ace", "mce"),
    datasets={
        "voc2007": "VOC2007",
        "voc2012": "VOC2012",
        "coco2014": "COCO 2014",
        "coco2017": "COCO 2017",
        "wider": "WIDER",
    },
)

PAPERS: Mapping[str, Paper] = {paper.prefix: paper for paper in (SOFT, CMLL)}
"""By prefix, in the book's order."""


def of_claim(claim_id: str) -> Paper:
    """The paper of a claim such as ``soft/theorem-4.1``.

    Returns:
        Its entry in ``PAPERS``.
    """
    prefix = claim_id.partition("/")[0]
    if prefix not in PAPERS:
        raise unknown("paper", prefix, PAPERS)
    return PAPERS[prefix]


def of_experiment(name: str) -> Paper:
    """The paper of an experiment or of one of its studies, such as ``soft-labels-weight``.

    Returns:
        Its entry in ``PAPERS``.
    """
    for paper in PAPERS.values():
        if name == paper.experiment or name.startswith(f"{paper.experiment}-"):
            return paper
    raise unknown("experiment", name, (paper.experiment for paper in PAPERS.values()))
