"""Split the rows of an audit into subgroups."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from properlabels._shared import frames
from properlabels.errors import InputError

MAX_GROUPS = 100


def take_groups(probs: Any, targets: Any, by: Any) -> tuple[Any, Any, Any]:
    """``probs`` and ``targets`` without the column ``by``, if that is a name, and the groups in row order."""
    probs, targets = frames.indexed(probs), frames.indexed(targets)
    if isinstance(by, str):
        holders = [table for table in (probs, targets) if by in (frames.column_names(table) or [])]
        if not holders:
            raise InputError(
                f"Neither probs nor targets has a column {by!r}. Pass by= the groups themselves."
            )
        probs, targets = (
            table.drop(columns=by) if by in (frames.column_names(table) or []) else table
            for table in (probs, targets)
        )
        by = holders[0][by]
    return probs, targets, frames.aligned(by, probs, "by", "probs")


def group_rows(by: Any, rows: int) -> dict[str, NDArray[np.bool_]]:
    """Which rows are in each group, the largest group first."""
    if frames.is_pandas(by):
        by = np.where(by.isna(), None, by.to_numpy(object))
    values = np.asarray(by.tolist() if hasattr(by, "detach") else by, dtype=object)
    if values.shape != (rows,):
        raise InputError(
            f"by must hold one group for each of the {rows:,} rows; its shape is {values.shape}."
        )
    typed = ["(blank)" if value is None or value != value or value == "" else str(value) for value in values]
    names, numbers, sizes = np.unique(typed, return_inverse=True, return_counts=True)
    if len(names) > MAX_GROUPS:
        raise InputError(f"There are {len(names):,} groups, and the limit is {MAX_GROUPS}. Use broader ones.")
    return {str(names[g]): numbers == g for g in np.argsort(-sizes, kind="stable")}
