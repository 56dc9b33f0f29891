"""Check multi-class predictions and labels, and turn them into the binary problems that the metrics take.

The predictions may be large, so they are read a block of rows at a time, and copied only where they must be.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from properlabels._shared import frames
from properlabels.calibration.inputs import (
    EPSILON,
    Floats,
    Inputs,
    as_mask,
    as_matrix,
    as_scores,
    caution,
    checked_scores,
    label_names,
    require_logits,
    row_blocks,
)
from properlabels.calibration.targets import SUM_TOLERANCE, Numbers, Place, class_columns, vote_totals
from properlabels.errors import InputError, unknown

Task = Literal["multilabel", "multiclass"]


@dataclass(frozen=True)
class Classes:
    """Checked multi-class predictions, on the rows whose class is known.

    Attributes:
        scores: Probabilities or logits, of shape (rows, classes).
        truth: Each row's class as a column's position, or else shares of votes in the shape of ``scores``.
        top: Each row's most probable column.
        names: The classes.
        logits: Whether ``scores`` holds logits.
        known: Which rows of the input these are.
    """

    scores: NDArray[Any]
    truth: NDArray[Any]
    top: Numbers
    names: tuple[str, ...]
    logits: bool
    known: NDArray[np.bool_]

    @property
    def soft(self) -> bool:
        """Whether the labels are shares of votes."""
        return self.truth.ndim == 2

    @cached_property
    def probs(self) -> NDArray[Any]:
        """The predictions as probabilities, in their own precision."""
        if not self.logits:
            return self.scores
        probs = np.empty_like(self.scores)
        for rows in row_blocks(probs.shape):
            probs[rows] = np.exp(log_softmax(self.scores[rows]))
        return probs

    def targets(self, rows: Any = slice(None)) -> NDArray[Any]:
        """The labels of some rows, as one-hot booleans or as shares."""
        return self.truth[rows] if self.soft else self.truth[rows, None] == np.arange(len(self.names))

    def rows(self, chosen: NDArray[np.bool_]) -> "Classes":
        """Some of the input's rows."""
        kept = chosen[self.known]
        parts = self.scores[kept], self.truth[kept], self.top[kept]
        return Classes(*parts, self.names, self.logits, self.known[chosen])

    def each_class(self) -> Inputs:
        """Each class against the rest."""
        return Inputs(self.probs, self.targets(), None, self.names, logits=False, soft=self.soft)

    def top_label(self) -> Inputs:
        """The probability of the predicted class, against whether that class is right."""
        confidence = self.probs[np.arange(len(self.top)), self.top]
        return Inputs(confidence[:, None], self._right()[:, None], None, ("top label",), False, self.soft)

    def costs(self) -> dict[str, Floats]:
        """Each row's accuracy, log loss and Brier score."""
        log_loss, brier = np.zeros((2, len(self.scores)))
        for rows in row_blocks(self.scores.shape):
            scores, targets = self.scores[rows].astype(np.float64), self.targets(rows)
            logs = log_softmax(scores) if self.logits else np.log(scores.clip(EPSILON))
            log_loss[rows] = -(targets * logs).sum(axis=1)
            brier[rows] = np.square((np.exp(logs) if self.logits else scores) - targets).sum(axis=1)
        return {"accuracy": self._right().astype(np.float64), "log_loss": log_loss, "brier": brier}

    def _right(self) -> NDArray[Any]:
        return self.truth[np.arange(len(self.top)), self.top] if self.soft else self.truth == self.top


def is_multiclass(task: str | None) -> bool:
    """Whether this is the multi-class task. Anything but the two tasks and None is refused."""
    if task not in ("multilabel", "multiclass", None):
        raise unknown("task", task, ["multilabel", "multiclass"])
    return task == "multiclass"


def log_softmax(logits: NDArray[Any]) -> Floats:
    """The logarithm of each row's softmax, in double precision. It is finite even for infinite logits."""
    centred = logits.astype(np.float64).clip(-1e30, 1e30)
    centred -= centred.max(axis=1, keepdims=True)
    return centred - np.log(np.exp(centred).sum(axis=1, keepdims=True))


def top_columns(scores: NDArray[Any]) -> Numbers:
    """The position of each row's largest value. A tie goes to the first."""
    return np.concatenate([scores[rows].argmax(axis=1) for rows in row_blocks(scores.shape)])


def prepare_classes(
    probs: Any, targets: Any, mask: Any = None, *, logits: bool = False, names: Sequence[str] | None = None
) -> Classes:
    """Align and check the arguments. ``targets`` is a column of classes, one-hot rows or votes."""
    probs, targets = frames.indexed(probs), frames.indexed(targets)
    scores = as_scores(probs)
    rows, count = scores.shape
    require_classes(count, "probs")
    column = _as_column(targets)
    if column is not None and frames.is_pandas(targets):
        series = targets if targets.ndim == 1 else targets.iloc[:, 0]
        column = _as_column(frames.aligned(series, probs, "targets", "probs"))
    titles = label_names(names, count, probs, targets if column is None else None)
    if column is None:
        truth = as_matrix(frames.aligned(targets, probs, "targets", "probs"), "targets")
    else:
        truth = column[:, None]
    if truth.shape not in {(rows, 1), (rows, count)}:
        raise InputError(
            f"probs has shape {scores.shape} and targets has shape {truth.shape}. targets needs a row for "
            "each row of probs, with its class or with one column for each class."
        )
    known = np.ones(rows, np.bool_)
    if mask is not None:
        mask = frames.aligned(frames.indexed(mask), probs, "mask", "probs")
        known &= as_mask(mask, (rows, 1))[:, 0]
        truth = truth[known]
    positions = np.flatnonzero(known)

    def place(i: int) -> str:
        return f"targets, row {positions[i]}"

    if column is None:
        sums, one_hot = vote_totals(truth, place)
        labelled = ~np.isnan(sums)
        unanimous = one_hot or np.array_equal(truth.max(axis=1), sums, equal_nan=True)
        truth = top_columns(truth) if unanimous and len(truth) else truth / sums[:, None]
    else:
        # Tensors number their classes from 0, and headings that are numbers say how these are numbered.
        settled = hasattr(targets, "detach") or (
            titles[0].isdigit() and (names or frames.column_names(probs))
        )
        predicted = None if settled else lambda: top_columns(scores)[positions]
        truth = class_columns(truth[:, 0], titles, place, predicted)
        labelled = truth >= 0
    known[positions] = labelled
    if not known.any():
        raise InputError("No row has a known class.")
    scores, top = checked_rows(scores, known, titles, logits)
    if not known.all():
        scores, top, truth = scores[known], top[known], truth[labelled]
    return Classes(scores, truth, top, titles, logits, known)


def checked_rows(
    scores: NDArray[Any], known: NDArray[np.bool_], names: tuple[str, ...], logits: bool
) -> tuple[NDArray[Any], Numbers]:
    """Multi-class scores, checked in the ``known`` rows, and each row's most probable column."""
    if logits:
        require_logits(scores)
    top, sums = np.empty(len(scores), np.intp), np.empty(len(scores), scores.dtype)
    ones, sound = np.ones(len(names), scores.dtype), True
    for rows in row_blocks(scores.shape):
        part = scores[rows]
        top[rows] = part.argmax(axis=1)  # which is that of a NaN, if there is one
        if not logits:
            sums[rows] = part @ ones
            sound = sound and not (part if known[rows].all() else part[known[rows]]).min(initial=0) < 0
    highest = scores[np.arange(len(scores)), top][known]
    if not sound or not (highest <= (np.inf if logits else 1)).all():
        # This slower pass names the entry, or else clips what is only rounding.
        scores = checked_scores(scores, np.broadcast_to(known[:, None], scores.shape), names, logits)
    if not logits and (np.abs(sums[known] - 1) > SUM_TOLERANCE).any():
        require_sums_of_one(scores[known], lambda i: f"probs, row {np.flatnonzero(known)[i]}")
    return scores, top


def _as_column(targets: Any) -> NDArray[Any] | None:
    """The classes, with None or NaN for a missing one, if ``targets`` is a single column."""
    if hasattr(targets, "detach"):
        targets = as_matrix(targets, "targets")
    try:
        shape = np.shape(targets)
    except ValueError:
        raise InputError("The rows of targets differ in length. Give each row one class.") from None
    if len(shape) == 0 or shape[1:] not in {(), (1,)}:
        return None
    if type(targets) is np.ndarray:
        return targets.ravel()
    blank = np.array(None)
    if frames.is_pandas(targets):
        return np.where(targets.isna(), blank, targets.to_numpy(object)).ravel()
    return np.where(np.ma.getmask(targets), blank, np.asarray(targets, dtype=object)).ravel()


def require_classes(count: int, source: str) -> None:
    """Refuse a single column."""
    if count < 2:
        raise InputError(
            f"{source} has one column, and the multi-class task needs one for each class. For the "
            "probability of one class out of two, leave the task as it is."
        )


def require_sums_of_one(probs: NDArray[Any], place: Place) -> None:
    """Refuse a row that is not a distribution over the classes. Rows with NaN pass."""
    sums = probs.sum(axis=1, dtype=np.float64)
    for i in np.flatnonzero(np.abs(sums - 1) > SUM_TOLERANCE).tolist():
        # With many classes, rounding each to two decimals can lose more than the tolerance.
        rounded = np.allclose(probs[i], probs[i].round(2), rtol=0, atol=1e-7)
        if not rounded or abs(sums[i] - 1) > min(0.005 * probs.shape[1], 0.25):
            raise InputError(
                f"{place(i)}: the probabilities sum to {sums[i]:.4g}, and not to 1. Every class needs its "
                "column. If several labels can be present at once, the task is not multi-class."
            )


def doubt_the_task(data: Inputs, task: str | None) -> tuple[str, ...]:
    """If no task was given and the input looks multi-class, refuse logits and point out probabilities.

    Logits mean different things in the two tasks. Probabilities do not, so each column's result is right in
    both. The warning is returned for a report.
    """
    if task is not None or min(data.scores.shape) < 2:
        return ()
    complete = 0
    for scores, targets, known in data.blocks():
        whole = slice(None) if known is None else known.all(axis=1)
        summed = data.logits or (np.abs(scores[whole].sum(axis=1) - 1) <= SUM_TOLERANCE).all()
        if not summed or (targets[whole].sum(axis=1) != 1).any():
            return ()
        complete += len(targets[whole])
    if complete < 2:
        return ()
    doubt = "The labels look multi-class: every row has exactly one."
    if data.logits:
        raise InputError(
            f"{doubt} Pass --task multiclass if the logits are those of a softmax, or --task multilabel if "
            'each has its own sigmoid (task="..." in Python).'
        )
    message = (
        f"{doubt} Each column was taken on its own. To treat a row as one distribution, pass --task "
        'multiclass (task="multiclass" in Python).'
    )
    caution(message)
    return (message,)
