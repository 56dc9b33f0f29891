"""The audit as plain text."""

import textwrap
import unicodedata

from properlabels.audit_report import _advice, _words
from properlabels.audit_report._words import estimate, number, starred
from properlabels.calibration import Audit, MulticlassAudit, Scores

_WIDTH, _NAME_WIDTH, _PAIRS = 100, 40, 5


def text(audit: Audit | MulticlassAudit, *, top: int | None = None, command: str | None = None) -> str:
    """What to do, then the summary, any subgroups, the labels from the worst down, and the pairs.

    ``top`` limits the table of labels. ``command`` is shown as the way to recalibrate, in place of Python.

    Returns:
        The report, as one string.
    """
    opening = [_words.size(audit), _words.verdict(audit)]
    notes = [*_words.exclusions(audit), _words.scope_note(audit)]
    if isinstance(audit, MulticlassAudit):
        opening.append(_words.overall(audit))
    parts = [advice_lines(_advice.for_audit(audit, command)), wrap(*opening), _summary(audit)]
    if audit.groups:
        groups = [[printable(name), *cells] for name, *cells in _words.group_rows(audit)]
        parts.append(["Subgroups, largest first", *table(groups)])
        notes.append(_words.group_note(audit))
    parts.append(_labels(audit, top))
    if isinstance(audit, Audit):
        parts.append(_pairs(audit))
    parts.append(wrap(*notes, *([_words.FLOOR, audit.intervals] if audit.resamples else [])))
    return "\n\n".join("\n".join(lines) for lines in parts)


def advice_lines(advice: _advice.Advice) -> list[str]:
    """The opening of a report. The command stays on one line, so that it can be copied."""
    lines = wrap(advice.headline)
    for name, finding in advice.findings:
        lines += textwrap.wrap(
            f"{printable(name)}: {finding}.", _WIDTH, initial_indent="  ", subsequent_indent="    "
        )
    if advice.more:
        lines.append(f"  And {advice.more:,} more.")
    return lines + wrap(advice.step) + ([f"  {printable(advice.command, 100_000)}"] if advice.command else [])


def _summary(audit: Audit | MulticlassAudit) -> list[str]:
    scopes = _words.scopes(audit)
    rows = [["", *(cell for scope in scopes for cell in (f"{scope} ", "95% interval", "floor"))]]
    for key, title in _words.ERRORS.items():
        rows.append([title, *(cell for scores in scopes.values() for cell in estimate(scores.errors[key]))])
    others = {**_words.OTHERS, "average_precision": "mAP, pooled AP"} if isinstance(audit, Audit) else {}
    for key, title in others.items():
        values = [number(scores.values[key]) for scores in scopes.values()]
        rows.append([title, *(cell for value in values for cell in (f"{value} ", "", ""))])
    return table(rows)


def _labels(audit: Audit | MulticlassAudit, top: int | None) -> list[str]:
    names = audit.worst_first()
    shown = names[:top]
    header = ["known", "positive", "ECE ", "95% interval", "floor", "ACE ", "MCE ", "smooth ", "Brier", "AP"]
    rows = [
        [_words.noun(audit), *header],
        *([printable(name), *_label(audit.labels[name])] for name in shown),
    ]
    more = [f"... and {len(names) - len(shown):,} more"] if len(shown) < len(names) else []
    return [f"{_words.plural(audit).capitalize()}, worst first", *table(rows), *more]


def _pairs(audit: Audit) -> list[str]:
    rows = [
        [" + ".join(map(printable, p.labels)), f"{p.observed:,}", f"{p.expected:,.1f}", _words.chance(p)]
        for p in audit.pairs.worst[:_PAIRS]
        if p.mismatched
    ]
    return wrap(_words.pairs(audit)) + (
        table([["pair", "together", "predicted", "p"], *rows]) if rows else []
    )


def _label(scores: Scores) -> list[str]:
    counts = [f"{scores.known:,}", f"{scores.positives:,}"]
    if not scores.known:
        return [*counts, "undefined ", *[""] * 7]
    errors = map(starred, (scores.ace, scores.mce, scores.smooth_ece))
    return [*counts, *estimate(scores.ece), *errors, number(scores.brier), number(scores.average_precision)]


def printable(name: str, width: int = _NAME_WIDTH) -> str:
    """A name on one line, with nothing that a terminal would obey."""
    safe = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in name)
    half = width // 2
    return safe if len(safe) <= width else f"{safe[: half - 3]}...{safe[-half:]}"


def _columns(cell: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in cell)


def table(rows: list[list[str]]) -> list[str]:
    """Lines with the first column to the left and the others to the right."""
    widths = [max(map(_columns, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name + " " * (widths[0] - _columns(name)), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    ]


def wrap(*paragraphs: str) -> list[str]:
    return [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, _WIDTH)]
