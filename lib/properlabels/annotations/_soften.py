"""From checked answers or votes to one soft label an item."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from properlabels import softlabels
from properlabels.annotations import _answers, _counts
from properlabels.annotations._answers import Answers, Codes
from properlabels.annotations._warning import warn
from properlabels.errors import InputError, unknown
from properlabels.files.notes import note

Blank = Literal["hard", "uniform"]
Array = NDArray[np.float64]


def soften(
    table: Any,
    weight: float = 0.9,
    *,
    classes: Sequence[Any] | None = None,
    blank: Blank = "hard",
    missing: Sequence[str] = (),
    encoding: str | None = None,
    columns: Mapping[str, Any] | None = None,
    counts: bool = False,
    confidence_scale: tuple[float, float] | None = None,
    drop_contradictions: bool = False,
    class_level: bool = False,
) -> pd.DataFrame:
    """Equation 1 for each row: ``weight`` goes to the label, and the rest to its runners-up in equal parts.

    A row's ``confidence`` is the probability that its label is right, and replaces ``weight``: by Lemma 4.2
    the best soft label gives the label that probability. An :class:`AnnotationWarning` is issued when a
    label does not outweigh its runner-up, since that can change the most probable class.

    An item with several annotators gets the mean of their soft labels. All count alike: for models of their
    skill, use crowd-kit.

    Args:
        table: A file, a data frame or a mapping with the column ``label``, and optionally ``id``,
            ``annotator``, ``runner_up``, ``runner_up_2`` (and so on) and ``confidence``. crowd-kit's ``task``
            and ``worker`` stand for the first two. Or an array or tensor whose first column is the label and
            whose others are runners-up.
        weight: The paper's lambda, in [0, 1].
        classes: All classes, in the order wanted. By default those that occur, sorted.
        blank: What a row with no runner-up means. ``"hard"``: no other class is plausible, so the label
            stays hard. ``"uniform"``: the runner-up is unknown, so all other classes share the rest. A row
            that has a confidence is always read in the second way.
        missing: Words that stand for a blank runner-up or confidence, such as ``"NA"``.
        encoding: A text file's encoding, if it has no byte-order mark.
        columns: The table's own heading for a role, as in ``{"label": "first choice"}``. None in place of a
            heading leaves the role out.
        counts: The table has a column of votes for each class. Each vote counts as a row with no runner-up.
        confidence_scale: The lowest and highest confidence. ``(0, 100)`` means percentages. Any other scale,
            such as ``(1, 5)``, runs evenly from a toss-up between the label and its rivals to certainty.
        drop_contradictions: Leave out the rows that name a class twice, where the default is to refuse them.
        class_level: Give every row the mean runner-up of the rows with its label, in place of its own.

    Returns:
        One row for each id and one column for each class.

    >>> from properlabels.annotations import soften
    >>> soften({"label": ["cat", "dog"], "runner_up": ["dog", None]}, 0.75).to_numpy().tolist()
    [[0.75, 0.25], [0.0, 1.0]]
    >>> soften({"task": [7, 7], "worker": ["a", "b"], "label": ["cat", "dog"]}).to_numpy().tolist()
    [[0.5, 0.5]]
    """
    if isinstance(weight, bool) or not isinstance(weight, int | float | np.number) or not 0 <= weight <= 1:
        raise InputError(f"weight is the label's share, a number in [0, 1]; got {weight!r}.")
    require_blank(blank)
    if counts:
        if confidence_scale is not None or class_level:
            raise InputError("Counts of votes have no confidences or runners-up. Leave out that option.")
        votes = _counts.read(table, columns=columns, classes=classes, missing=missing, encoding=encoding)
        return _shares(votes, weight if blank == "uniform" else 1)
    answers = _answers.read(
        table,
        columns=columns,
        classes=classes,
        confidence_scale=confidence_scale,
        drop_contradictions=drop_contradictions,
        missing=missing,
        encoding=encoding,
    )
    if answers.roles <= {"id", "label"} and blank == "hard" and not class_level:
        note(
            f"{answers.file} has no column 'runner_up', so its labels stay hard. --blank uniform smooths "
            "them."
        )
    soft, doubtful = row_labels(answers, weight, blank, class_level=class_level)
    _warn_of_flips(answers, soft, doubtful)
    means = group_means(group_means(soft, answers.voices), answers.items[first_rows(answers.voices)])
    return pd.DataFrame(means.round(15), answers.ids, answers.classes)  # so that 1 - 0.9 is 0.1


def require_blank(blank: str) -> None:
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


def first_rows(groups: Codes) -> Codes:
    """The first row of each group."""
    return np.unique(groups, return_index=True)[1]


def _class_hints(answers: Answers) -> Array:
    """For each row, the runners-up of all rows with its label, summed. Each of those rows counts once."""
    if not answers.runners_up.any():
        raise InputError(f"{answers.file} has no runners-up to take the mean of. Leave out --class-level.")
    shares = answers.runners_up / answers.runners_up.sum(axis=1, keepdims=True).clip(min=1)
    return pd.DataFrame(shares).groupby(answers.labels).transform("sum").to_numpy(copy=True)


def _shares(votes: pd.DataFrame, weight: float) -> pd.DataFrame:
    """The mean of the votes, each smoothed so that its class keeps ``weight``."""
    shares = votes.div(votes.sum(axis=1), axis=0)
    if weight < 1 and votes.shape[1] > 1:
        shares = weight * shares + (1 - weight) * (1 - shares) / (votes.shape[1] - 1)
    return shares.round(15)


def _warn_of_flips(answers: Answers, soft: Array, doubtful: NDArray[np.bool_]) -> None:
    if (weak := np.flatnonzero(doubtful)).size:
        row = soft[weak[0]]
        weight = row[answers.labels[weak[0]]]
        strongest = np.delete(row, answers.labels[weak[0]]).max() / (1 - weight)
        warn(
            f"{answers.file}, row {answers.rows[weak[0]]}: a weight of {weight:g} can flip the most probable "
            f"class, since the label does not outweigh its runner-up ({len(weak):,} of {len(soft):,} rows). "
            f"Here it must exceed 1/{1 + 1 / strongest:.3g}. The weight is the label's share, not the "
            "runner-up's."
        )
