"""This book's claims about the simulated hint: whether it survives tuning, and why it helps."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from properlabels.claims.experimental import finding
from properlabels.claims.model import Claim, Finding
from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft.contrasts import ACCURACY
from properlabels.evidence import Arm, Effect, Expect, Runs, contrast, decide
from properlabels.papers import SOFT
from properlabels.records import Record

_Records = Iterable[Record] | None

_CHAPTER = "notebooks/soft_labels_findings"
_TUNED_TITLES = {"hard": "Hard", "ls": "LS", "t1oc": "T1OC", "svm": "SVM"}


def tuned(records: _Records = None) -> Runs:
    """The runs of the tuned learners. HAR's network is narrower than the paper's, so its runs are reduced."""
    records = None if records is None else list(records)
    return Runs.of(SOFT, "reduced", "tuned", records) + Runs.of(SOFT, "paper", "tuned", records)


def tuned_arm(runs: Runs, method: str) -> Arm:
    """One tuned learner, as one side of a contrast."""
    return runs.arm(_TUNED_TITLES[method], method)


def tuned_gains(runs: Runs, rivals: Sequence[str]) -> list[Effect]:
    """The accuracy of the tuned T1OC minus that of each tuned rival, on each data set."""
    hinted = tuned_arm(runs, "t1oc")
    return [effect for rival in rivals for effect in contrast(hinted, tuned_arm(runs, rival), ACCURACY)]


def hinted_rows(records: _Records = None, others: str = "ls") -> dict[str, Arm]:
    """Arms that have the hint on ``none`` of the rows, the ``unlucky`` ones, the ``lucky`` ones or ``all``.

    A row is unlucky if its drawn label is not the most probable class. Rows with no hint get the labels of
    the method ``others``.
    """
    records = None if records is None else list(records)
    study = Runs.of(SOFT, "paper", "hint-rows", records).only(other_rows=others)
    (size,) = study.split("train_size")
    headline = soft.runs_of("paper", study.datasets, records).only(train_size=size)
    return {
        "none": soft.arm(headline, others),
        "unlucky": study.arm("the hint on unlucky rows", "t1oc", hinted_rows="unlikely-label"),
        "lucky": study.arm("the hint on lucky rows", "t1oc", hinted_rows="likeliest-label"),
        "all": replace(soft.arm(headline, "t1oc"), title="the hint on all rows"),
    }


def _beats_tuned(rivals: Sequence[str], records: _Records = None) -> Finding:
    runs = tuned(records)
    effects = tuned_gains(runs, rivals)
    decision = decide(effects, Expect.BETTER, runs.datasets, contrasts=len(rivals), large=True)
    scope = "Every learner is tuned on its own training labels. HAR's network has 512 hidden units."
    return finding(decision, f"{scope} {soft.coverage(effects)}", runs, lead=len(rivals))


def _mends_labels(records: _Records = None) -> Finding:
    arms = hinted_rows(records)
    runs = arms["unlucky"].runs + arms["lucky"].runs
    effects = contrast(arms["unlucky"], arms["lucky"], ACCURACY)
    decision = decide(effects, Expect.BETTER, runs.datasets)
    scope = f"The text's settings, with smoothing on the rows that get no hint. {soft.coverage(effects)}"
    return finding(decision, scope, runs)


CLAIMS = (
    Claim(
        "soft/tuned",
        "This book",
        "The simulated runner-up still beats smoothing and hard labels when all three are tuned alike.",
        partial(_beats_tuned, ("ls", "hard")),
        _CHAPTER,
    ),
    Claim(
        "soft/tuned-svm",
        "This book",
        "A tuned network with the simulated runner-up beats a tuned kernel SVM that has only hard labels.",
        partial(_beats_tuned, ("svm",)),
        _CHAPTER,
    ),
    Claim(
        "soft/hint-rows",
        "This book",
        "The runner-up helps mainly on the rows whose drawn label is not the most probable class.",
        _mends_labels,
        _CHAPTER,
    ),
)
