"""The CMLL paper's empirical claims, decided from records by ``evidence.rule``."""

from collections.abc import Sequence
from statistics import median

from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.cmll import printed
from properlabels.claims.experimental import finding
from properlabels.claims.model import Claim, Finding, Verdict
from properlabels.evidence import Effect, Expect, Runs, across_datasets, by_contrast, decide, words
from properlabels.losses import LOSSES
from properlabels.papers import CMLL
from properlabels.records import Record
from properlabels.training.multilabel.backbones import BACKBONES

_Records = Sequence[Record] | None

_TABLES = "notebooks/cmll_experiment_tables"
_BEST_CHANCE = "notebooks/cmll_experiment_best_chance"
_HEADS = (
    "Reduced runs: linear and wide heads on frozen VOC2007 features and on MULAN sets, averaged within a "
    "seed. They cannot show what the loss does to a backbone that is trained."
)
_IMPROPER = ("focal", "two_way", "ldace_ccl")


def _against_baselines(runs: Runs) -> list[Effect]:
    return [effect for rival in cmll.BASELINES for effect in cmll.effects(runs, "cmll", rival)]


def _leads_end_to_end(records: _Records = None) -> Finding:
    runs = Runs.of(CMLL, "paper", records=records)
    contrasts = len(cmll.BASELINES) * len(cmll.CALIBRATION)
    decision = decide(_against_baselines(runs), Expect.BETTER, runs.datasets, contrasts=contrasts)
    return finding(decision, "The printed protocol, averaged over the backbones within a seed.", runs)


def _leads(records: _Records = None) -> Finding:
    runs = cmll.heads(records)
    contrasts = len(cmll.BASELINES) * len(cmll.CALIBRATION)
    effects = _against_baselines(runs)
    decision = decide(effects, Expect.BETTER, runs.datasets, contrasts=contrasts, large=True, reduced=True)
    return finding(decision, _HEADS, runs, note=_epochs(runs))


def _beats_bce(records: _Records = None) -> Finding:
    runs = cmll.heads(records)
    effects = cmll.effects(runs, "cmll", "bce")
    decision = decide(effects, Expect.BETTER, runs.datasets, contrasts=2, large=True, reduced=True)
    return finding(decision, _HEADS, runs, note=f"{_on_other_data(effects)} {_epochs(runs)}".strip())


def _keeps_accuracy(records: _Records = None) -> Finding:
    runs = cmll.heads(records)
    effects = cmll.effects(runs, "cmll", "bce", ("map", "hamming"))
    decision = decide(effects, Expect.NO_WORSE, runs.datasets, contrasts=2, reduced=True)
    return finding(decision, _HEADS, runs, lead=2)


def _improper_losses_trail(records: _Records = None) -> Finding:
    runs = cmll.heads(records)
    effects = [
        e for name in cmll.CALIBRATION for loss in _IMPROPER for e in cmll.effects(runs, loss, "bce", [name])
    ]
    contrasts = len(_IMPROPER) * len(cmll.CALIBRATION)
    decision = decide(effects, Expect.WORSE, runs.datasets, contrasts=contrasts, large=True, reduced=True)
    return finding(decision, _HEADS, runs, lead=len(_IMPROPER))


def _helps_when_overconfident(records: _Records = None) -> Finding:
    runs = Runs.of(CMLL, "reduced", "wide", records)
    effects = cmll.effects(runs, "cmll", "bce", stage="last")
    decision = decide(effects, Expect.BETTER, runs.datasets, contrasts=2, large=True)
    scope = "Wide heads on frozen VOC2007 features and on MULAN sets, at their last epoch."
    return finding(decision, scope, runs)


def _beats_bce_when_tuned(records: _Records = None) -> Finding:
    runs = cmll.tuned(records)
    decision = decide(
        cmll.effects(runs, "cmll", "bce"), Expect.BETTER, runs.datasets, contrasts=2, large=True
    )
    scope = "Wide heads on small MULAN sets. Validation log loss chooses among equally many tries."
    return finding(decision, scope, runs)


def _repair_predicts_pairs(records: _Records = None) -> Finding:
    runs = cmll.heads(records)
    effects = cmll.effects(runs, "odds_ratio", "bce", ["pair_log_loss"])
    note = (
        "A smaller gain counts against the claim, however sure it is. The odds ratios start at independence "
        "and stop with the head at its best epoch, so they may be under-trained."
    )
    return finding(decide(effects, Expect.BETTER_BY_MARGIN, runs.datasets), _HEADS, runs, note=note)


def _on_other_data(effects: list[Effect]) -> str:
    leading = next(iter(by_contrast(effects).values()), [])
    if len(leading) < 2:
        return ""
    spread = across_datasets(leading)
    return f"With the data sets as the observations, the interval is {spread.low:.2f} to {spread.high:.2f}."


def _epochs(runs: Runs) -> str:
    if not (ratios := cmll.epoch_ratios(runs)):
        return ""
    return (
        "As in the paper, each loss stops at its own least validation loss. CMLL's epoch is later than BCE's "
        f"in {sum(ratio > 1 for ratio in ratios)} of {len(ratios)} pairs, and the median ratio is "
        f"{median(ratios):.1f}."
    )


def _printed_errors_are_possible() -> Finding:
    cells = [
        f"{LOSSES[method].title} on {words.dataset_title(dataset)} with {BACKBONES[backbone].title} has ACE "
        f"{printed.PRINTED[dataset, backbone, 'ace', method]} "
        f"and MCE {printed.PRINTED[dataset, backbone, 'mce', method]}"
        for dataset, backbone, method in printed.impossible_cells()
    ]
    if not cells:
        return Finding(Verdict.HOLDS, "No printed ACE exceeds its MCE.")
    return Finding(Verdict.MISPRINT, f"{'; '.join(cells)}. A mean of gaps cannot exceed the largest of them.")


_FROZEN = (
    "They train whole networks, whose BCE is badly calibrated. A head on frozen features is nearly "
    "calibrated under BCE already, so there is little to win, and the penalty cannot shape its features."
)

CLAIMS = (
    Claim(
        "cmll/tables-1-3",
        "Tables 1 to 3",
        "Trained end to end on VOC2012, COCO and WIDER, CMLL has the lowest ACE and MCE of seven losses.",
        _leads_end_to_end,
        _TABLES,
        reply="The paper leaves settings open, and we had to choose them.",
    ),
    Claim(
        "cmll/table-1-cell",
        "Table 1",
        "Each printed pair of ACE and MCE can come from one set of bins.",
        _printed_errors_are_possible,
        _TABLES,
        "Probably a slip in one cell. CMLL leads that row whichever way the two values are read.",
    ),
    Claim(
        "cmll/best-calibrated",
        "Section 6",
        "CMLL is consistently better calibrated than the six other losses. Tested on frozen features.",
        _leads,
        _TABLES,
        reply=_FROZEN,
    ),
    Claim(
        "cmll/dependence-helps",
        "Section 6",
        "Adding label correlations to BCE improves calibration. Tested on frozen features.",
        _beats_bce,
        _TABLES,
        reply=f"{_FROZEN} And two losses that stop at different epochs differ in more than the penalty.",
    ),
    Claim(
        "cmll/keeps-accuracy",
        "Section 6",
        "CMLL does not give up accuracy against BCE. Tested on frozen features.",
        _keeps_accuracy,
        _TABLES,
        reply="They promise only a competitive accuracy, in most cases, and chose their weight for large "
        "image sets. On small sets a lower weight may suit better.",
    ),
    Claim(
        "cmll/improper-baselines",
        "Section 6",
        "Focal loss, TWL and LDACE-CCL, which are not proper, are worse calibrated than BCE. Tested on "
        "frozen features.",
        _improper_losses_trail,
        _TABLES,
        reply="They compare these losses on whole networks and large image sets, where we compare heads.",
    ),
    Claim(
        "cmll/overconfident-heads",
        "This book",
        "CMLL is better calibrated than BCE when a wide head is trained past its best epoch.",
        _helps_when_overconfident,
        _BEST_CHANCE,
    ),
    Claim(
        "cmll/equal-tuning",
        "This book",
        "CMLL is better calibrated than BCE when both are tuned equally on validation data.",
        _beats_bce_when_tuned,
        _BEST_CHANCE,
    ),
    Claim(
        "cmll/odds-ratio-pairs",
        "This book",
        "On each real data set, the odds-ratio loss predicts pairs of labels usefully better than BCE with "
        "independence.",
        _repair_predicts_pairs,
        _BEST_CHANCE,
    ),
)
