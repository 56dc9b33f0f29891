"""Match the columns and rows of two data frames by name, so that their order does not matter."""

from typing import Any

import numpy as np

from properlabels._shared.names import caseless, match_names, quoted
from properlabels.errors import InputError


def indexed(values: Any) -> Any:
    """A pandas frame with its ``id`` column, if any, as the index. Anything else is returned as it is."""
    if type(values).__module__.split(".")[0] in {"polars", "pyarrow"} and hasattr(values, "to_pandas"):
        values = values.to_pandas()
    if is_pandas(values) and values.ndim == 2:
        ids = [name for name in values.columns if caseless(name) == "id"]
        if len(ids) == 1:
            return values.set_index(ids[0])
    return values


def is_pandas(values: Any) -> bool:
    """Whether this is a pandas frame or series, decided without importing pandas."""
    return hasattr(values, "iloc")


def column_names(values: Any) -> list[str] | None:
    """The names of a frame's columns, or None when they are only positions."""
    if not is_pandas(values) or values.ndim != 2 or list(values.columns) == list(range(values.shape[1])):
        return None
    return [str(name) for name in values.columns]


def aligned(other: Any, to: Any, name: str, to_name: str) -> Any:
    """``other`` in the column and row order of ``to``, where both are frames that name them."""
    if not (is_pandas(other) and is_pandas(to)):
        return other
    wanted, found = column_names(to), column_names(other)
    if wanted is not None and found is not None and wanted != found:
        other = other.iloc[:, match_names(wanted, found, to_name, name)]
    if len(other) != len(to) or other.index.equals(to.index):
        return other
    unique = other.index.is_unique and to.index.is_unique
    order = other.index.get_indexer(to.index) if unique else np.array([-1])
    if _numbered(to.index) or _numbered(other.index):
        if (order >= 0).all():  # shuffled before predicting, or after? Only the caller knows
            raise InputError(
                f"{to_name} and {name} have the same row numbers in another order. Call .sort_index() on "
                "both to match rows by number, or .reset_index(drop=True) to match them by position."
            )
        return other
    if (order < 0).any():
        cause = f"{name} lacks {quoted(to.index[order < 0])}" if unique else "an id is repeated"
        raise InputError(
            f"The rows of {to_name} and {name} cannot be matched by id: {cause}. "
            "Pass arrays to match them by position."
        )
    return other.iloc[order]


def _numbered(index: Any) -> bool:
    return index.name is None and index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
