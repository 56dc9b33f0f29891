"""The wording and the number format that both forms of the report share."""

import math

from properlabels.calibration import Audit, Comparison, Estimate, MulticlassAudit, Pair, Scores

AnyAudit = Audit | MulticlassAudit

ERRORS = {"ece": "ECE", "ace": "ACE", "mce": "MCE", "smooth_ece": "Smooth ECE"}
OTHERS = {"brier": "Brier", "log_loss": "Log loss", "hamming": "Hamming", "average_precision": "AP"}


def number(value: float, digits: int = 4) -> str:
    return "undefined" if math.isnan(value) else f"{value:.{digits}f}"


def interval(error: Estimate) -> str:
    return "-" if math.isnan(error.low) else f"{error.low:.4f}-{error.high:.4f}"


def floor(error: Estimate) -> str:
    return "-" if math.isnan(error.floor) else number(error.floor)


def starred(error: Estimate) -> str:
    return number(error.value) + ("*" if error.above_noise else " ")


def estimate(error: Estimate) -> list[str]:
    return [starred(error), interval(error), floor(error)]


def chance(pair: Pair) -> str:
    return "<0.001" if pair.p_value < 0.001 else f"{pair.p_value:.3f}"


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def noun(audit: AnyAudit) -> str:
    return "label" if isinstance(audit, Audit) else "class"


def plural(audit: AnyAudit) -> str:
    return "labels" if isinstance(audit, Audit) else "classes"


def scopes(audit: AnyAudit) -> dict[str, Scores]:
    """The two summaries, the leading one first."""
    if isinstance(audit, Audit):
        return {"macro": audit.macro, "pooled": audit.pooled}
    return {"top label": audit.top_label, "macro": audit.macro}


def scope_note(audit: AnyAudit) -> str:
    return _POOLING if isinstance(audit, Audit) else _TOP_LABEL


def lead(audit: AnyAudit) -> tuple[str, Estimate]:
    """The one calibration error that sums an audit up, and its name."""
    return (
        ("Macro ECE", audit.macro.ece) if isinstance(audit, Audit) else ("Top-label ECE", audit.top_label.ece)
    )


def size(audit: AnyAudit) -> str:
    multilabel = isinstance(audit, Audit)
    missing = (audit.rows * len(audit.labels) - audit.macro.known) // (1 if multilabel else len(audit.labels))
    parts = [counted(audit.rows, "row"), counted(len(audit.labels), noun(audit)), counted(audit.bins, "bin")]
    return ", ".join(parts) + (f"; {counted(missing, 'missing label')} left out." if missing else ".")


def verdict(audit: AnyAudit) -> str:
    """The leading calibration error, against its noise floor."""
    name, ece = lead(audit)
    if math.isnan(ece.floor):
        return f"{name} is {number(ece.value)}."
    relation = "more than" if ece.above_noise else "within what"
    return (
        f"{name} is {number(ece.value)}, {relation} chance explains: a calibrated model would score about "
        f"{number(ece.floor)} here."
    )


def by_change(comparison: Comparison) -> list[str]:
    """The labels on which B is shown to be worse, then the others, each by the rise in its ECE."""

    def rank(name: str) -> tuple[bool, float]:
        found = comparison.labels[name]
        return found.verdict != "worse", math.inf if math.isnan(found.difference) else -found.difference

    return sorted(comparison.labels, key=rank)


def overall(audit: MulticlassAudit) -> str:
    return (
        f"Accuracy is {number(audit.accuracy)}, log loss {number(audit.log_loss)} and Brier score "
        f"{number(audit.brier)} (summed over classes)."
    )


def group_rows(audit: AnyAudit) -> list[list[str]]:
    """A header, and a row for each subgroup."""
    last = "mAP" if isinstance(audit, Audit) else "accuracy"
    rows = [["group", "ECE ", "floor", "95% interval", "rows", "log loss", "Brier", last]]
    for name, group in audit.groups.items():
        if isinstance(group, Audit):
            scores = (group.pooled.log_loss, group.pooled.brier, group.macro.average_precision)
        else:
            scores = (group.log_loss, group.brier, group.accuracy)
        ece = lead(group)[1]
        rows.append([name, starred(ece), floor(ece), interval(ece), f"{group.rows:,}", *map(number, scores)])
    return rows


def group_note(audit: AnyAudit) -> str:
    scope = "macro" if isinstance(audit, Audit) else "top-label"
    return (
        f"A subgroup's ECE is its {scope} ECE. A smaller group has a higher floor, so read each against its "
        "own floor and not against the other groups."
    )


def pairs(audit: Audit) -> str:
    found = audit.pairs
    if not found.checked:
        return "No pair of labels was checked."
    words = (
        f"Pairs seen together more or less often than predicted: {found.mismatched:,} of {found.checked:,}."
    )
    if found.labels_used < len(audit.labels):
        words += f" Only the {found.labels_used:,} labels with the most positives were paired."
    if found.undefined_correlations:
        undefined = counted(found.undefined_correlations, "pair")
        words += f" Correlation is undefined for {undefined} with a constant column."
    return words


def exclusions(audit: AnyAudit) -> list[str]:
    unknown = sum(not scores.known for scores in audit.labels.values())
    negative = sum(scores.known > 0 and not scores.positives for scores in audit.labels.values())
    lines = [
        (
            unknown,
            f"Undefined, and left out of the macro means: {counted(unknown, 'label')} with no known entry.",
        ),
        (
            negative,
            f"AP is undefined, and left out of mAP, for {counted(negative, noun(audit))} with no positive.",
        ),
    ]
    return [line for count, line in lines if count]


FLOOR = (
    "The floor is the mean error of a perfectly calibrated model that makes the same predictions on this "
    "many rows. A star marks an error that such a model reaches at most 5% of the time, so up to 1 "
    "calibrated label in 20 gets one by chance."
)
_POOLING = "Macro is the mean over labels. Pooled treats all entries as one label, so opposite errors cancel."
_TOP_LABEL = (
    "Top label scores the probability of each row's predicted class against whether that class is right. "
    "Each class is also scored against the rest, and macro is the mean over classes."
)

#: The reports' abbreviations and terms.
GLOSSARY = {
    "ECE": "Expected calibration error: the gap between predicted and observed, averaged over the rows.",
    "ACE": "Average calibration error: the same gap, averaged over the bins.",
    "MCE": "Maximum calibration error: the largest gap of any bin.",
    "Smooth ECE": "ECE with a smoothing kernel in place of bins.",
    "Brier": "The mean squared error of the probabilities.",
    "Log loss": "The mean of minus the logarithm of the probability given to what happened.",
    "Hamming": "The fraction of labels that a threshold of one half gets wrong.",
    "AP, mAP": "Average precision, and its mean over the labels. Higher is better, unlike the scores above.",
    "Macro, pooled": "The mean over the labels, and all labels taken as one.",
    "Top label": "The probability of the predicted class, against whether that class is right.",
}
