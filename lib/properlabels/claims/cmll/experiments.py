"""The CMLL paper's empirical claims, decided from records by ``evidence.rule``."""

from collections.abc import Sequence
from dataclasses import replace

from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.cmll import printed
from properlabels.claims.experimental import finding
from properlabels.claims.model import Claim, Finding, Verdict
from properlabels.evidence import Effect, Expect, Runs, across_datasets, by_contrast, decide
from properlabels.experiments.multilabel.protocol import END_TO_END
from properlabels.losses import LOSSES
from properlabels.papers import CMLL
from properlabels.records import Record
from properlabels.theory.cmll import printed_rows
from properlabels.training.multilabel.backbones import BACKBONES

_Records = Sequence[Record] | None

_FINDINGS = "notebooks/cmll_findings"
_APPENDIX = "notebooks/cmll_appendix"
_HEADS = (
    "Linear and wide heads on frozen VOC2007 features and on MULAN sets, averaged within a "
    "seed. They cannot show what the loss does to a backbone that is trained."
)
_CODE_READING = printed_rows.Reading("macro", bins=10)  # as in the module that the released script imports
_IMPROPER = ("focal", "two_way", "ldace_ccl")


def _against_baselines(runs: Runs) -> list[Effect]:
    return [effect for rival in cmll.BASELINES for effect in cmll.compare_losses(runs, "cmll", rival)]


def _leads_end_to_end(records: _Records = None) -> Finding:
    runs = Runs.of(CMLL, "paper", records=records)
    contrasts = len(cmll.BASELINES) * len(cmll.CALIBRATION)
    decision = decide(_against_baselines(runs), Expect.BETTER, runs.datasets, contrasts=contrasts)
    return finding(decision, "The printed protocol, averaged over the backbones within a seed.", runs)


def _leads(records: _Records = None) -> Finding:
    runs = cmll.heads(records)
    contrasts = len(cmll.BASELINES) * len(cmll.CALIBRATION)
    effects = _against_baselines(runs)
    decision = decide(effects, Expect.BETTER, runs.datasets, contrasts=contrasts, large=True)
    return finding(decision, _HEADS, runs)


def _beats_bce(records: _Records = None) -> Finding:
    runs = cmll.heads(records)
    effects = cmll.compare_losses(runs, "cmll", "bce")
    decision = decide(effects, Expect.BETTER, runs.datasets, contrasts=2, large=True)
    return finding(decision, _HEADS, runs, note=_on_other_data(effects))


def _keeps_accuracy(records: _Records = None) -> Finding:
    runs = cmll.heads(records)
    effects = cmll.compare_losses(runs, "cmll", "bce", ("map", "hamming"))
    decision = decide(effects, Expect.NO_WORSE, runs.datasets, contrasts=2)
    return finding(decision, _HEADS, runs, lead=2)


def _improper_losses_trail(records: _Records = None) -> Finding:
    runs = cmll.heads(records)
    effects = [
        e
        for name in cmll.CALIBRATION
        for loss in _IMPROPER
        for e in cmll.compare_losses(runs, loss, "bce", [name])
    ]
    contrasts = len(_IMPROPER) * len(cmll.CALIBRATION)
    decision = decide(effects, Expect.WORSE, runs.datasets, contrasts=contrasts, large=True)
    return finding(decision, _HEADS, runs, lead=len(_IMPROPER))


def _beats_bce_on_whole_networks(records: _Records = None) -> Finding:
    networks = cmll.networks(records)
    effects = [
        replace(effect, first=f"CMLL on {name}")
        for metric in cmll.CALIBRATION
        for name, runs in networks.items()
        for effect in cmll.compare_losses(runs, cmll.PAPERS_CMLL, cmll.BCE, [metric])
    ]
    runs = cmll.study(END_TO_END, records)
    contrasts = len(networks) * len(cmll.CALIBRATION)
    decision = decide(effects, Expect.BETTER, runs.datasets, contrasts=contrasts, large=True)
    scope = (
        "Every weight is trained, on images of 64 pixels, with the penalty at the paper's weight. The claim "
        "is about every network, so one that contradicts it is enough."
    )
    own = cmll.PAPERS_CMLL.runs(runs)
    note = (
        f"In {len(cmll.still_improving(own, 'best'))} of {len(own.finished)} runs, CMLL's best epoch fell in "
        f"the last {cmll.LAST_SHARE:.0%} of training, where more epochs might have moved it."
    )
    return finding(decision, scope, runs, lead=len(networks), note=note)


def _on_other_data(effects: list[Effect]) -> str:
    leading = next(iter(by_contrast(effects).values()), [])
    if len(leading) < 2:
        return ""
    spread = across_datasets(leading)
    return f"With the data sets as the observations, the interval is {spread.low:.2f} to {spread.high:.2f}."


def _printed_rows_are_possible() -> Finding:
    """Under the reading that the released code suggests. The appendix and the tests try every other one."""
    rows = printed.VOC2012_ROWS
    unmet = {name: row for name, row in rows.items() if not printed_rows.is_met(row, _CODE_READING)}
    met = (
        f"Contrived predictions have every printed digit of {len(rows) - len(unmet)} of the {len(rows)} rows."
    )
    impossible = [
        f"{LOSSES[method].title} on VOC2012 with {BACKBONES[backbone].title} "
        f"has ACE {row.ace} and MCE {row.mce}"
        for (backbone, method), row in unmet.items()
        if row.ace > row.mce
    ]
    if not impossible:
        return Finding(Verdict.INCONCLUSIVE if unmet else Verdict.HOLDS, met)
    why = "A mean of gaps cannot exceed the largest of them."
    return Finding(Verdict.MISPRINT, f"{'; '.join(impossible)}. {why} {met}")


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
        _FINDINGS,
        reply="The paper leaves settings open, and we had to choose them.",
    ),
    Claim(
        "cmll/table-1-cell",
        "Table 1",
        "Each printed row for VOC2012 can come from some predictions of its real labels.",
        _printed_rows_are_possible,
        _APPENDIX,
        "Correct one of the two values. CMLL's errors are the lowest whichever way they are read.",
        reply="It is a typing slip, and changes no conclusion of the paper.",
    ),
    Claim(
        "cmll/best-calibrated",
        "Section 6",
        "CMLL is consistently better calibrated than the six other losses.",
        _leads,
        _APPENDIX,
        reply=_FROZEN,
    ),
    Claim(
        "cmll/dependence-helps",
        "Section 6",
        "Adding label correlations to BCE improves calibration.",
        _beats_bce,
        _FINDINGS,
        reply=f"{_FROZEN} And two losses that stop at different epochs differ in more than the penalty.",
    ),
    Claim(
        "cmll/keeps-accuracy",
        "Section 6",
        "CMLL does not give up accuracy against BCE.",
        _keeps_accuracy,
        _FINDINGS,
        reply="They promise only a competitive accuracy, in most cases, and chose their weight for large "
        "image sets. On small sets a lower weight may suit better.",
    ),
    Claim(
        "cmll/improper-baselines",
        "Section 6",
        "Focal loss, TWL and LDACE-CCL, which are not proper, are worse calibrated than BCE.",
        _improper_losses_trail,
        _APPENDIX,
        reply="They compare these losses on whole networks and large image sets, where we compare heads.",
    ),
    Claim(
        "cmll/end-to-end",
        "Section 6",
        "CMLL is better calibrated than BCE when the whole network is trained.",
        _beats_bce_on_whole_networks,
        _FINDINGS,
        reply="Their networks are far larger, and see images of 224 pixels. "
        "Their weight was not chosen for networks like ours.",
    ),
)
