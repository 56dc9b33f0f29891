"""The audit as one HTML page, with no script and nothing to fetch."""

import math
from collections.abc import Sequence
from typing import Any

import jinja2

from properlabels.audit_report import _advice, _words
from properlabels.calibration import Audit, Diagram, MulticlassAudit

_MAX_DIAGRAMS = 120


def html(
    audit: Audit | MulticlassAudit,
    *,
    title: str = "Calibration audit",
    command: str | None = None,
    reading: Sequence[str] = (),
) -> str:
    """A whole page: what to do, every metric, diagrams of the 120 worst labels, and the worst pairs.

    ``command`` is shown as the way to recalibrate, in place of Python. An empty one says that the
    predictions are recalibrated already. ``reading`` holds sentences on how the files were read.

    Returns:
        The page's HTML, as one string.
    """
    names = audit.worst_first()
    drawn = [name for name in names if audit.labels[name].known][:_MAX_DIAGRAMS]
    return render(
        "page.html.j2",
        audit=audit,
        advice=_advice.for_audit(audit, command),
        notes=audit.notes,
        reading=reading,
        multiclass=isinstance(audit, MulticlassAudit),
        title=title,
        names=names,
        drawn=drawn,
        marks=_marks,
    )


def render(template: str, **values: Any) -> str:
    """A page from one of this package's templates, with every value escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["commas"] = "{:,}".format
    return environment.get_template(template).render(values, words=_words)


def _marks(diagram: Diagram) -> list[dict[str, Any]]:
    """The occupied bins, on a square of side 100 whose y points down."""
    width, most = 100 / len(diagram.counts), max(diagram.counts)
    return [
        {
            "x": round(100 * predicted, 2),
            "y": round(100 * (1 - observed), 2),
            "band": None if math.isnan(low) else (round(100 * (1 - high), 2), round(100 * (1 - low), 2)),
            "outside": observed < low - 1e-9 or observed > high + 1e-9,
            "left": round((b + 0.08) * width, 2),
            "width": round(0.84 * width, 2),
            "height": round(20 * math.log1p(count) / math.log1p(most), 2),
            "tip": f"{_words.counted(count, 'row')}: predicted {predicted:.3f}, observed {observed:.3f}",
        }
        for b, (count, predicted, observed, low, high) in enumerate(zip(*vars(diagram).values(), strict=True))
        if count
    ]
