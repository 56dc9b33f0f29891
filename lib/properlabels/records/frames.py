"""Records as a table, one row a run."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from properlabels.records.model import Record

if TYPE_CHECKING:
    import pandas as pd

_FIRST = ("experiment", "profile", "dataset", "method", "seed")
_LAST = (
    "status",
    "error",
    "version",
    "data",
    "key",
    "commit",
    "device",
    "hardware",
    "trainer",
    "seconds",
    "finished",
)


def to_rows(records: Iterable[Record]) -> tuple[list[str], list[dict[str, Any]]]:
    """Column names and rows: the run's names, its settings, its metrics, then its status and provenance."""
    settings: dict[str, None] = {}
    metrics: dict[str, None] = {}
    rows = []
    for record in records:
        run = record.run
        settings |= dict.fromkeys(run.settings)
        metrics |= dict.fromkeys(record.metrics)
        facts = {**record.provenance, **run.fields(), "key": run.key, "status": record.status.value}
        rows.append(
            {name: cell(value) for name, value in run.settings.items()}
            | dict(record.metrics)
            | {name: facts.get(name) for name in _FIRST + _LAST}
            | {"error": record.error, "trainer": record.details.get("trainer")}
        )
    return list(dict.fromkeys([*_FIRST, *settings, *metrics, *_LAST])), rows


def to_frame(records: Iterable[Record]) -> "pd.DataFrame":
    """The rows of ``to_rows`` as a data frame. A failed run has a row, with no metrics."""
    import pandas as pd  # workers never need it

    columns, rows = to_rows(records)
    return pd.DataFrame(rows, columns=columns)


def cell(value: Any) -> Any:
    """A list becomes text, such as ``5000x5000`` for hidden widths, so that rows can be grouped by it."""
    if isinstance(value, list):
        return "x".join(map(str, value))
    return str(value) if isinstance(value, dict) else value
