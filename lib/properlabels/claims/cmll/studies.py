"""This book's own claims about multi-label losses. Each is one that would change what a reader trains."""

from collections.abc import Sequence

from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.cmll.contrasts import BCE, PAPERS_CMLL
from properlabels.claims.experimental import finding
from properlabels.claims.model import Claim, Finding
from properlabels.evidence import Expect, contrast, decide
from properlabels.losses import LOSSES
from properlabels.records import Record

_Records = Sequence[Record] | None

_FINDINGS = "notebooks/cmll_findings"
_HEADS = "Linear and wide heads on frozen VOC2007 features and on MULAN sets, averaged within a seed."


def _matches_correlations_at_a_cost(records: _Records = None) -> Finding:
    runs = cmll.heads(records)
    effects = [
        *cmll.compare_losses(runs, PAPERS_CMLL, BCE, ["correlation_gap"]),
        *cmll.compare_losses(runs, BCE, PAPERS_CMLL, ["log_loss"]),
    ]
    note = "The correlation gap is the mean distance between the predictions' correlations and the labels'."
    decision = decide(effects, Expect.BETTER, runs.datasets, contrasts=2)
    return finding(decision, _HEADS, runs, lead=2, note=note)


def _beats_bce_when_tuned(records: _Records = None) -> Finding:
    runs = cmll.tuned(records)
    effects = cmll.compare_losses(runs, "cmll", "bce")
    decision = decide(effects, Expect.BETTER, runs.datasets, contrasts=2, large=True)
    scope = "Wide heads on small MULAN sets. Validation log loss chooses among equally many tries."
    return finding(decision, scope, runs)


def _no_loss_beats_recalibration(records: _Records = None) -> Finding:
    runs, rival = cmll.heads(records), cmll.recalibrated_bce(records)
    losses = dict.fromkeys(["cmll", "odds_ratio", *(name for name in LOSSES if name != "bce")])
    effects = [
        effect for loss in losses for effect in cmll.against_recalibrated(runs, loss, rival, "log_loss")
    ]
    decision = decide(effects, Expect.NO_BETTER, runs.datasets, contrasts=len(losses))
    return finding(decision, _HEADS, runs + rival, lead=2)


def _odds_ratios_beat_regression(records: _Records = None) -> Finding:
    ours, rival = cmll.hidden_label_arms(records)
    effects = contrast(ours, rival, cmll.METRICS["hidden_log_loss"])
    decision = decide(effects, Expect.BETTER_BY_MARGIN, ours.runs.datasets)
    scope = "Linear and wide heads on MULAN sets. Each label is hidden in turn, and the rest are shown."
    return finding(decision, scope, f"{ours.runs.command}\n{rival.runs.command}")


CLAIMS = (
    Claim(
        "cmll/penalty-aim",
        "This book",
        "CMLL's penalty brings the predictions' correlations closer to the labels', and makes the "
        "probabilities worse.",
        _matches_correlations_at_a_cost,
        _FINDINGS,
    ),
    Claim(
        "cmll/equal-tuning",
        "This book",
        "CMLL is better calibrated than BCE when both are tuned equally on validation data.",
        _beats_bce_when_tuned,
        _FINDINGS,
    ),
    Claim(
        "cmll/recalibrated-bce",
        "This book",
        "No loss, ours included, has a usefully lower log loss than BCE stopped early and then recalibrated.",
        _no_loss_beats_recalibration,
        _FINDINGS,
    ),
    Claim(
        "cmll/hidden-label",
        "This book",
        "With the other labels shown, our odds-ratio loss predicts a hidden one usefully better than "
        "logistic regression.",
        _odds_ratios_beat_regression,
        _FINDINGS,
    ),
)
