"""A comparison of two models as plain text, or as one HTML page."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from properlabels.audit_report import _advice, _html, _text, _words
from properlabels.calibration import Comparison, Difference


class _Row(NamedTuple):
    name: str
    a: str
    b: str
    difference: str
    interval: str
    verdict: str


def comparison_text(
    comparison: Comparison, *, names: tuple[str, str] = ("A", "B"), command: str | None = None
) -> str:
    """Which model to prefer, and a table of the differences.

    ``names`` says what A and B are. ``command`` is shown as the way to audit B, in place of Python.

    Returns:
        The report, as one string.
    """
    header = ["", "A", "B", "B - A", "95% interval", "B is"]
    parts = [
        [
            f"{letter}: {_text.printable(name, 97)}"
            for letter, name in zip("AB", names, strict=True)
            if name != letter
        ]
        + _text.advice_lines(_opening(comparison, command)),
        _text.wrap(_size(comparison)),
        _text.table([header, *map(list, _metrics(comparison))]),
        _text.wrap(_UNDECIDED, comparison.intervals),
    ]
    return "\n\n".join("\n".join(lines) for lines in parts)


def comparison_html(
    comparison: Comparison,
    *,
    names: tuple[str, str] = ("A", "B"),
    command: str | None = None,
    reading: Sequence[str] = (),
) -> str:
    """A whole page, with each label's ECE too. It takes the arguments of :func:`comparison_text`.

    ``reading`` holds sentences on how the files were read.

    Returns:
        The page's HTML, as one string.
    """
    return _html.render(
        "comparison.html.j2",
        title="Comparison of two models",
        names=names,
        size=_size(comparison),
        advice=_opening(comparison, command),
        notes=comparison.notes,
        reading=reading,
        metrics=_metrics(comparison),
        noun="Class" if comparison.task == "multiclass" else "Label",
        labels=[_row(name, comparison.labels[name]) for name in _words.by_change(comparison)],
        remarks=[_UNDECIDED, comparison.intervals],
    )


_UNDECIDED = "Undecided means that the interval holds 0. It does not show that the two are equally good."


def _opening(comparison: Comparison, command: str | None) -> _advice.Advice:
    advice = _advice.for_comparison(comparison, command)
    return advice._replace(headline=f"{advice.headline} {_verdict(comparison)}")


def _titles(comparison: Comparison) -> dict[str, str]:
    """The metrics in the order shown, the most telling first."""
    multiclass = comparison.task == "multiclass"
    main, other = ("top label", "macro") if multiclass else ("macro", "pooled")
    return {
        "log_loss": "Log loss",
        "brier": "Brier",
        **({"accuracy": "Accuracy"} if multiclass else {"hamming": "Hamming"}),
        **{key: f"{title}, {main}" for key, title in _words.ERRORS.items()},
        **{f"{key}_{other}": f"{title}, {other}" for key, title in _words.ERRORS.items()},
    }


def _metrics(comparison: Comparison) -> list[_Row]:
    return [_row(title, comparison.metrics[key]) for key, title in _titles(comparison).items()]


def _row(name: str, found: Difference) -> _Row:
    change = "undefined" if math.isnan(found.difference) else f"{found.difference:+.4f}"
    interval = "-" if math.isnan(found.low) else f"{found.low:+.4f} to {found.high:+.4f}"
    return _Row(name, _words.number(found.a), _words.number(found.b), change, interval, found.verdict)


def _size(comparison: Comparison) -> str:
    noun = "class" if comparison.task == "multiclass" else "label"
    counts = {"row": comparison.rows, noun: len(comparison.labels), "bin": comparison.bins}
    return ", ".join(_words.counted(count, word) for word, count in counts.items()) + "."


def _verdict(comparison: Comparison) -> str:
    scope = "top-label" if comparison.task == "multiclass" else "macro"
    main = {"log_loss": "log loss", "brier": "Brier score", "ece": f"{scope} ECE"}
    sentences = []
    for verdict, lead in (
        ("better", "B is better in"),
        ("worse", "B is worse in"),
        ("undecided", "Undecided:"),
    ):
        if found := [title for key, title in main.items() if comparison.metrics[key].verdict == verdict]:
            listed = " and ".join(filter(None, [", ".join(found[:-1]), found[-1]]))
            sentences.append(f"{lead} {listed}.")
    return " ".join(sentences)
