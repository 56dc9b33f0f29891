"""What a report opens with: what is off by more than its noise, in which direction, and what to do next."""

from typing import NamedTuple

import numpy as np

from properlabels.audit_report import _words
from properlabels.audit_report._words import AnyAudit, counted, number
from properlabels.calibration import Audit, Comparison, Estimate, Scores

_LISTED = 10
_WORTH_MENDING = 0.005  # of a label's Brier score; a map's own noise costs about as much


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
    """The opening of an audit's report.

    ``command`` recalibrates the predictions. None shows Python in its place, and "" says that they are
    recalibrated already.
    """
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
    groups = {name: group for name, group in audit.groups.items() if _words.lead(group)[1].above_noise}
    findings += [(f"Subgroup {name}", _of_subgroup(group)) for name, group in list(groups.items())[:_LISTED]]
    more = max(0, len(off) - _LISTED) + max(0, len(groups) - _LISTED)
    if groups:
        verb = "is" if len(groups) == 1 else "are"
        headline += f" Of {counted(len(audit.groups), 'subgroup')}, {len(groups):,} {verb} off."
    if not any(map(_calls_for_a_map, [audit, *groups.values()])):
        step = (
            "These rows give no reason to recalibrate the whole model. More rows could reveal smaller errors."
        )
        if _words.lead(audit)[1].above_noise or groups:
            step = (
                f"What is off costs under {_WORTH_MENDING:.1%} of the Brier score, which is no reason "
                "to recalibrate."
            )
        return Advice(headline, findings, more, step, "")
    if command == "":
        step = (
            "These predictions are recalibrated already. To mend what is left, fit the original ones "
            "on more rows."
        )
        return Advice(headline, findings, more, step, "")
    whom = " each subgroup" if audit.groups else ""
    step = f"Next, recalibrate{whom} on this model's predictions for other rows, which it was not trained on:"
    task = "multilabel" if isinstance(audit, Audit) else "multiclass"
    code = f'calibration.fit_recalibrator(val_probs, val_targets, task="{task}").apply(probs)'
    return Advice(headline, findings, more, step, command or code)


def _calls_for_a_map(audit: AnyAudit) -> bool:
    """Whether more is off than chance explains, and by enough to matter."""
    known = [scores for scores in audit.labels.values() if scores.known]
    off = [scores for scores in known if scores.ece.above_noise]
    # A few labels are flagged by chance, but seldom at twice their floor.
    far_off = any(scores.ece.value > 2 * scores.ece.floor for scores in off)
    clear = _words.lead(audit)[1].above_noise or far_off or len(off) > len(known) / 20
    parts = known if isinstance(audit, Audit) else [*known, audit.top_label]
    return clear and any(_mendable(scores) > _WORTH_MENDING * scores.brier for scores in parts)


def _mendable(scores: Scores) -> float:
    """The part of the Brier score that is due to miscalibration: the bins' squared gaps, less their noise."""
    counts, predicted, observed = _bins(scores)
    excess = counts * np.square(predicted - observed) - predicted * (1 - predicted) * (counts > 0)
    return float(max(excess.sum() / counts.sum(), scores.ece.value**2 - scores.ece.floor**2))


def _bins(scores: Scores) -> list[np.ndarray]:
    """Each bin's count, mean prediction and fraction of positives, with 0 for an empty bin."""
    return [np.nan_to_num(getattr(scores.reliability, part)) for part in ("counts", "predicted", "observed")]


def _of_subgroup(group: AnyAudit) -> str:
    """The direction of a subgroup's worst error, and the size of its whole error."""
    if isinstance(group, Audit):
        worst = group.worst_first()[0]
        direction = f"{worst[:40]!r} is " * (len(group.labels) > 1) + _direction(group.labels[worst])
    else:
        direction = f"the predicted class's probability is {_direction(group.top_label)}"
    return f"{direction}. {_size(_words.lead(group)[1])}"


def _finding(scores: Scores) -> str:
    return f"{_direction(scores)}. {_size(scores.ece)}"


def _size(ece: Estimate) -> str:
    return f"ECE {number(ece.value)}, where noise gives {number(ece.floor)}"


def _direction(scores: Scores) -> str:
    """The simplest pattern that accounts for most of a label's ECE."""
    counts, predicted, observed = _bins(scores)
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
    """The opening of a comparison's report. ``command`` audits model B, and None shows Python instead."""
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
