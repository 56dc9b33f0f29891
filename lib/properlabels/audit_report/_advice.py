"""What a report opens with: what is off by more than its noise, in which direction, and what to do next."""

from typing import NamedTuple

import numpy as np

from properlabels.audit_report import _words
from properlabels.audit_report._words import AnyAudit, counted, number
from properlabels.calibration import Audit, Comparison, Estimate, Scores

_LISTED = 10


class Advice(NamedTuple):
    """The opening of a report.

    Attributes:
        headline: The conclusion, in a sentence or two.
        findings: The names that stand out, each with what is wrong with it.
        more: How many others do.
        step: What to do next.
        command: The command or code that does it, or "".
    """

    headline: str
    findings: list[tuple[str, str]]
    more: int
    step: str
    command: str


def for_audit(audit: AnyAudit, command: str | None) -> Advice:
    """``command`` recalibrates these predictions. Without it, the advice shows Python."""
    if not audit.macro.known:
        return Advice("No label is known, so every metric is undefined.", [], 0, "", "")
    if not audit.resamples:
        step = "Run the audit again with resamples to learn which errors are more than noise."
        return Advice("Noise floors were not computed.", [], 0, step, "")
    noun = _words.noun(audit)
    off = [name for name in audit.worst_first() if audit.labels[name].ece.above_noise]
    findings = [
        (f"{noun.capitalize()} {name}" if name.isdigit() else name, _finding(audit.labels[name]))
        for name in off[:_LISTED]
    ]
    known = sum(scores.known > 0 for scores in audit.labels.values())
    verb = "is" if len(off) == 1 else "are"
    headline = f"{len(off):,} of {counted(known, noun)} {verb} off by more than noise."
    if off and known >= 10:
        headline += f" Chance alone would flag about {max(1, round(known / 20)):,}."
    if not isinstance(audit, Audit) and audit.top_label.ece.above_noise:
        findings.insert(0, ("The predicted class", _finding(audit.top_label)))
        headline = f"The probability of the predicted class is off by more than noise. {headline}"
    groups = [name for name, group in audit.groups.items() if _words.lead(group)[1].above_noise]
    findings += [(f"Subgroup {name}", _size(_words.lead(audit.groups[name])[1])) for name in groups[:_LISTED]]
    more = max(0, len(off) - _LISTED) + max(0, len(groups) - _LISTED)
    # A few labels are flagged by chance, but seldom at twice their floor.
    far_off = any(audit.labels[name].ece.value > 2 * audit.labels[name].ece.floor for name in off)
    if not (_words.lead(audit)[1].above_noise or far_off or len(off) > known / 20):
        step = (
            "These rows give no reason to recalibrate the whole model. More rows could reveal smaller errors."
        )
        if groups:
            step += " Recalibrate each of these subgroups on rows of its own."
        return Advice(headline, findings, more, step, "")
    step = "Next, recalibrate on other rows than these, which the model was not trained on either:"
    task = "multilabel" if isinstance(audit, Audit) else "multiclass"
    code = f'calibration.fit_recalibrator(val_probs, val_targets, task="{task}").apply(probs)'
    return Advice(headline, findings, more, step, command or code)


def _finding(scores: Scores) -> str:
    return f"{_direction(scores)}. {_size(scores.ece)}"


def _size(ece: Estimate) -> str:
    return f"ECE {number(ece.value)}, where noise gives {number(ece.floor)}"


def _direction(scores: Scores) -> str:
    """The simplest pattern that accounts for most of a label's ECE."""
    assert scores.reliability is not None
    counts, predicted, observed = (
        np.nan_to_num(getattr(scores.reliability, part)) for part in ("counts", "predicted", "observed")
    )
    excess = counts * (predicted - observed)
    whole, total = np.abs(excess).sum(), excess.sum()
    if abs(total) >= 0.7 * whole:
        said, seen = counts @ predicted / counts.sum(), counts @ observed / counts.sum()
        return (
            f"{'too high' if total > 0 else 'too low'} (predicted {said:.3g} on average, observed {seen:.3g})"
        )
    tilts = total - 2 * excess.cumsum()  # the excess above each cut, less that below it
    if tilts.max() >= max(0.7 * whole, -tilts.min()):
        return "too sure (too close to 0 and 1)"
    if -tilts.min() >= 0.7 * whole:
        return "too hesitant (too far from 0 and 1)"
    return "too high in some bins and too low in others"


def for_comparison(comparison: Comparison, command: str | None) -> Advice:
    """``command`` audits model B. Without it, the advice shows Python."""
    verdicts = {comparison.metrics[name].verdict for name in ("log_loss", "brier")} - {"undecided"}
    if len(verdicts) == 1:
        headline = "Prefer B." if verdicts == {"better"} else "Keep A."
    else:
        headline = "Log loss and Brier score disagree." if verdicts else "These rows do not decide."
    changed = [
        name for name in _words.by_change(comparison) if comparison.labels[name].verdict != "undecided"
    ]
    findings = [
        (name, f"B is {found.verdict}. ECE goes from {number(found.a)} to {number(found.b)}")
        for name, found in ((name, comparison.labels[name]) for name in changed[:_LISTED])
    ]
    step = "Next, see where B is still off:"
    if not verdicts:
        step = "Four times the rows would halve the intervals. To see where B is off:"
    code = f'calibration.audit(b, targets, task="{comparison.task}")'
    return Advice(headline, findings, len(changed) - len(findings), step, command or code)
