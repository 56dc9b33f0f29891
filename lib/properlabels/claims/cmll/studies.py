"""Claims that our own studies of CMLL decide: whole networks, one stopping rule, and a hidden label."""

from collections.abc import Iterable

from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.cmll.contrasts import BCE, PAPERS_CMLL, PLACEBO, Entry
from properlabels.claims.experimental import finding
from properlabels.claims.model import Claim, Finding
from properlabels.evidence import Expect, Runs, contrast, decide, words
from properlabels.experiments.multilabel.protocol import END_TO_END, HIDDEN_LABEL, STOPPING
from properlabels.records import Record
from properlabels.training.multilabel.backbones import LIGHT_BACKBONES

_Records = Iterable[Record] | None

_WHOLE_NETWORKS = "notebooks/cmll_experiment_end_to_end"
_TABLES = "notebooks/cmll_experiment_tables"
_BEST_CHANCE = "notebooks/cmll_experiment_best_chance"
_HIDDEN_SCOPE = (
    "Linear and wide heads on three MULAN sets. Each label is hidden in turn, and the rest are shown."
)


def _whole_networks(records: _Records, rival: Entry, stage: str, *, reduced: bool = False) -> Finding:
    runs = cmll.study(END_TO_END, records)
    effects = cmll.effects(runs, PAPERS_CMLL, rival, stage=stage)
    decision = decide(effects, Expect.BETTER, runs.datasets, contrasts=2, large=True, reduced=reduced)
    networks = dict.fromkeys(backbone for effect in effects for backbone, _ in effect.cells)
    scope = (
        "Reduced runs: every weight is trained, on images of 64 pixels. Networks, averaged within a seed: "
        f"{words.listed(LIGHT_BACKBONES[name].title for name in networks)}."
    )
    note = _late_epochs(PAPERS_CMLL.runs(runs)) if stage == "best" else ""
    return finding(decision, scope, runs, note=note)


def _late_epochs(runs: Runs, stage: str = "best") -> str:
    late, count = len(cmll.still_improving(runs, stage)), len(runs.finished)
    if not late:
        return f"All {count} runs of CMLL were trained past their best epoch."
    return (
        f"In {late} of {count} runs, CMLL's best epoch fell in the last {cmll.LAST_SHARE:.0%} of "
        "training, so longer training might change this."
    )


def _beats_bce(records: _Records = None) -> Finding:
    return _whole_networks(records, BCE, "best", reduced=True)


def _beats_bce_at_the_end(records: _Records = None) -> Finding:
    return _whole_networks(records, BCE, "last")


def _beats_the_placebo(records: _Records = None) -> Finding:
    return _whole_networks(records, PLACEBO, "best")


def _beats_bce_under_one_rule(records: _Records = None) -> Finding:
    runs = cmll.study(STOPPING, records)
    effects = cmll.effects(runs, PAPERS_CMLL, BCE, stage="common")
    decision = decide(effects, Expect.BETTER, runs.datasets, contrasts=2, large=True)
    scope = "Linear and wide heads on fixed features, averaged within a seed."
    return finding(decision, scope, runs, note=_late_epochs(PAPERS_CMLL.runs(runs), "common"))


def _shown_labels_help(records: _Records = None) -> Finding:
    runs = cmll.study(HIDDEN_LABEL, records)
    odds_ratio, bce, _ = cmll.hidden_label_arms(runs)
    effects = contrast(odds_ratio, bce, cmll.HIDDEN_LOG_LOSS)
    return finding(decide(effects, Expect.BETTER_BY_MARGIN, runs.datasets), _HIDDEN_SCOPE, runs)


def _joint_training_helps(records: _Records = None) -> Finding:
    runs = cmll.study(HIDDEN_LABEL, records)
    odds_ratio, _, afterwards = cmll.hidden_label_arms(runs)
    effects = contrast(odds_ratio, afterwards, cmll.HIDDEN_LOG_LOSS)
    return finding(decide(effects, Expect.BETTER_BY_MARGIN, runs.datasets), _HIDDEN_SCOPE, runs)


CLAIMS = (
    Claim(
        "cmll/end-to-end",
        "Section 6",
        "CMLL is better calibrated than BCE when the whole network is trained. Tested on small images.",
        _beats_bce,
        _WHOLE_NETWORKS,
        reply="They could answer that their networks are far larger, see images of 224 pixels, and reach an "
        "mAP that ours do not come near.",
    ),
    Claim(
        "cmll/end-to-end-last-epoch",
        "This book",
        "CMLL is better calibrated than BCE when a whole network is trained with no early stopping.",
        _beats_bce_at_the_end,
        _WHOLE_NETWORKS,
    ),
    Claim(
        "cmll/end-to-end-placebo",
        "This book",
        "CMLL is better calibrated than a placebo that gives the labels' correlations to the wrong pairs.",
        _beats_the_placebo,
        _WHOLE_NETWORKS,
    ),
    Claim(
        "cmll/common-stopping-rule",
        "This book",
        "CMLL's heads are better calibrated than BCE's when both stop at their least validation log loss.",
        _beats_bce_under_one_rule,
        _TABLES,
    ),
    Claim(
        "cmll/hidden-label",
        "This book",
        "With the other labels shown, the odds-ratio loss predicts a hidden one usefully better than BCE.",
        _shown_labels_help,
        _BEST_CHANCE,
    ),
    Claim(
        "cmll/hidden-label-joint-training",
        "This book",
        "For a hidden label, learning the odds ratios with the network is usefully better than fitting them "
        "after training with BCE.",
        _joint_training_helps,
        _BEST_CHANCE,
    ),
)
