"""From records to effects, and from effects to verdicts, in the same way for every paper."""

from properlabels.evidence.contrasts import against_printed, contrast, spread_ratio
from properlabels.evidence.effects import Effect, across_datasets, by_contrast, overall
from properlabels.evidence.rule import Decision, Expect, decide
from properlabels.evidence.runs import Arm, Runs
from properlabels.evidence.verdict import Verdict

__all__ = [
    "Arm",
    "Decision",
    "Effect",
    "Expect",
    "Runs",
    "Verdict",
    "across_datasets",
    "against_printed",
    "by_contrast",
    "contrast",
    "decide",
    "overall",
    "spread_ratio",
]
