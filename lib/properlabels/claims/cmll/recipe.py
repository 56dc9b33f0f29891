"""Which of our scores, after the paper's own recipe, come near its printed mAP and ACE.

The readings and the allowance were fixed before the runs; see docs/multilabel.md. Nothing here is a verdict,
since one seed is enough for it.
"""

import math
from collections.abc import Sequence
from statistics import fmean

from properlabels.claims.cmll.printed import PRINTED
from properlabels.evidence import Runs
from properlabels.experiments.multilabel import protocol
from properlabels.papers import CMLL
from properlabels.records import Record

MAP_READINGS = ("map", "auc", "auc_pooled")
ACE_READINGS = ("ace", "ace_macro", "ace_macro_10", "ace_macro_10_with_empty", "ece_macro_10")
ALLOWANCE = 0.05
"""How far below the printed mAP a score may be and still reach it, given other and smaller images."""
LOSSES = ("bce", "cmll")


def nearest_runs(records: Sequence[Record] | None = None) -> Runs:
    """BCE and CMLL on an untrained ResNet-50, in the setting nearest to Table 1 in which BCE has run.

    That is the ``paper`` profile on VOC2012, or else on VOC2007, or else the study ``from-scratch``.
    """
    for dataset in ("voc2012", "voc2007"):
        runs = Runs.of(
            CMLL, "paper", None, records, datasets=[dataset], methods=LOSSES, backbones=["resnet50"]
        )
        if runs.only(method="bce").finished:
            return runs
    return Runs.of(CMLL, "reduced", protocol.FROM_SCRATCH, records)


def printed(metric: str, loss: str) -> float:
    """Table 1's value for ResNet-50."""
    return PRINTED["voc2012", "resnet50", metric, loss]


def map_readings(runs: Runs) -> dict[str, float]:
    """BCE's mean score under each reading of the printed mAP. Empty until BCE has run."""
    plain = runs.only(method="bce")
    return {name: plain.summary(name).mean for name in MAP_READINGS} if plain.finished else {}


def reaches_printed_map(score: float) -> bool:
    """Whether one of BCE's ``map_readings`` is within the allowance of the printed mAP, or above it."""
    return score >= printed("map", "bce") - ALLOWANCE


def ace_factors(runs: Runs) -> dict[str, float]:
    """For each reading of ACE, the factor by which it misses the printed values of the losses that have run.

    It is a geometric mean over those losses, and 1 is a perfect match.
    """
    ran = {loss: own for loss in LOSSES if (own := runs.only(method=loss)).finished}

    def factor(reading: str) -> float:
        misses = [
            abs(math.log(own.summary(reading).mean / printed("ace", loss))) for loss, own in ran.items()
        ]
        return math.exp(fmean(misses))

    return {reading: factor(reading) for reading in ACE_READINGS} if ran else {}
