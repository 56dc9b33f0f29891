"""Turn checked answers into soft labels, and average them by item."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from properlabels import softlabels
from properlabels.annotations.answers import Answers, Codes
from properlabels.errors import InputError, unknown

Array = NDArray[np.float64]
Blank = Literal["hard", "uniform"]


def require_blank(blank: str) -> None:
    """Refuse an unknown meaning of a blank runner-up."""
    if blank not in ("hard", "uniform"):
        raise unknown("meaning of a blank runner-up", blank, ["hard", "uniform"])


def row_labels(
    answers: Answers, weight: float, blank: Blank, *, class_level: bool = False
) -> tuple[Array, NDArray[np.bool_]]:
    """Each row's soft label, and whether its label fails to outweigh a rival where that was not declared."""
    labels, classes = answers.labels, len(answers.classes)
    hints = answers.runners_up.astype(np.float64)
    if class_level:
        hints = _class_hints(answers)
    alone, stated = ~hints.any(axis=1), ~np.isnan(answers.confidence)
    if classes > 1:
        hints[alone] = softlabels.uniform_other(labels[alone], classes)
    rivals = (hints > 0).sum(axis=1)
    weights = np.where(stated, answers.scale.weights(answers.confidence, rivals), weight)
    if blank == "hard":
        weights[alone & ~stated] = 1
    if classes == 1:
        if (weights < 1).any():
            raise InputError(
                f"{answers.file} has only the class {answers.classes[0]!r}. Name the others with --classes."
            )
        return np.ones((len(labels), 1)), np.zeros(len(labels), bool)
    hints /= hints.sum(axis=1, keepdims=True)
    outweighed = weights <= (1 - weights) * hints.max(axis=1) + 1e-12
    return softlabels.mix(labels, hints, weights), outweighed & ~(stated & answers.scale.is_rating)


def group_means(values: Array, groups: Codes) -> Array:
    """The mean row of each group, for groups that are numbered from 0 with no gap."""
    return pd.DataFrame(values).groupby(groups).mean().to_numpy()


def item_means(values: Array, items: Codes, voices: Codes) -> Array:
    """The mean row of each item, in which every annotator counts once."""
    return group_means(group_means(values, voices), items[first_rows(voices)])


def first_rows(groups: Codes) -> Codes:
    """The first row of each group."""
    return np.unique(groups, return_index=True)[1]


def _class_hints(answers: Answers) -> Array:
    """For each row, the runners-up of all rows with its label, summed. Each of those rows counts once."""
    if not answers.runners_up.any():
        raise InputError(f"{answers.file} has no runners-up to take the mean of. Leave out --class-level.")
    shares = answers.runners_up / answers.runners_up.sum(axis=1, keepdims=True).clip(min=1)
    return pd.DataFrame(shares).groupby(answers.labels).transform("sum").to_numpy(copy=True)
