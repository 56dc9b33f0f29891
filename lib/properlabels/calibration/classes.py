"""Check multi-class predictions and labels, and turn them into the binary problems that the metrics take."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from properlabels._shared import frames
from properlabels._shared.names import fold, some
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
)
from properlabels.errors import InputError, unknown

Task = Literal["multilabel", "multiclass"]
Place = Callable[[int], str]
"""Names a row, by its position, for a message."""

_SUM_TOLERANCE = 0.05  # lets rows through that were rounded to two decimals
_WHOLE = re.compile(r"(-?\d+)(\.0*)?")


@dataclass(frozen=True)
class Classes:
    """The rows whose class is known. ``targets`` is one-hot booleans, or else distributions."""

    scores: NDArray[Any]
    targets: NDArray[Any]
    names: tuple[str, ...]
    logits: bool
    known: NDArray[np.bool_]  # which rows of the input these are

    @property
    def soft(self) -> bool:
        return self.targets.dtype != np.bool_

    @cached_property
    def probs(self) -> NDArray[Any]:
        return np.exp(log_softmax(self.scores)) if self.logits else self.scores

    def rows(self, chosen: NDArray[np.bool_]) -> "Classes":
        """Some of the input's rows."""
        kept = chosen[self.known]
        return Classes(self.scores[kept], self.targets[kept], self.names, self.logits, self.known[chosen])

    def each_class(self) -> Inputs:
        """Each class against the rest."""
        return Inputs(self.probs, self.targets, None, self.names, logits=False, soft=self.soft)

    def top_label(self) -> Inputs:
        """The probability of the predicted class, against whether that class is right."""
        top = self.scores.argmax(axis=1)[:, None]
        confidence, right = (np.take_along_axis(part, top, axis=1) for part in (self.probs, self.targets))
        return Inputs(confidence, right, None, ("top label",), logits=False, soft=self.soft)

    def costs(self) -> dict[str, Floats]:
        """Each row's accuracy, log loss and Brier score."""
        probs = self.probs.astype(np.float64, copy=False)
        logs = log_softmax(self.scores) if self.logits else np.log(probs.clip(EPSILON))
        return {
            "accuracy": self.top_label().targets[:, 0].astype(np.float64),
            "log_loss": -(self.targets * logs).sum(axis=1),
            "brier": np.square(probs - self.targets).sum(axis=1),
        }


def is_multiclass(task: str) -> bool:
    """Whether this is the multi-class task. Anything but the two tasks is refused."""
    if task not in ("multilabel", "multiclass"):
        raise unknown("task", task, ["multilabel", "multiclass"])
    return task == "multiclass"


def log_softmax(logits: NDArray[Any]) -> Floats:
    """The logarithm of each row's softmax, in double precision. It is finite even for infinite logits."""
    centred = logits.astype(np.float64).clip(-1e30, 1e30)
    centred -= centred.max(axis=1, keepdims=True)
    return centred - np.log(np.exp(centred).sum(axis=1, keepdims=True))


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

    truth = distributions(truth, place) if column is None else one_hot(truth[:, 0], titles, place)
    labelled = ~np.isnan(truth[:, 0])
    known[positions] = labelled
    if not known.any():
        raise InputError("No row has a known class.")
    truth = truth[labelled]
    scores = checked_scores(scores, np.broadcast_to(known[:, None], scores.shape), titles, logits)[known]
    if not logits:
        require_sums_of_one(scores, lambda i: f"probs, row {np.flatnonzero(known)[i]}")
    hard = ((truth == 0) | (truth == 1)).all()
    return Classes(scores, truth == 1 if hard else truth, titles, logits, known)


def _as_column(targets: Any) -> NDArray[Any] | None:
    """The classes, with None for a missing one, if ``targets`` is a single column."""
    if hasattr(targets, "detach"):
        targets = as_matrix(targets, "targets")
    try:
        shape = np.shape(targets)
    except ValueError:
        raise InputError("The rows of targets differ in length. Give each row one class.") from None
    if len(shape) == 0 or shape[1:] not in {(), (1,)}:
        return None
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
    if (bad := np.flatnonzero(np.abs(sums - 1) > _SUM_TOLERANCE)).size:
        raise InputError(
            f"{place(bad[0])}: the probabilities sum to {sums[bad[0]]:.4g}, and not to 1. Every class needs "
            "its column. If several labels can be present at once, the task is not multi-class."
        )


def one_hot(classes: Sequence[Any] | NDArray[Any], names: Sequence[str], place: Place) -> NDArray[np.float32]:
    """A row for each class, of NaN where it is blank. A class is a column's name, or else its position."""
    typed = ["" if value is None or value != value else str(value).strip() for value in classes]
    spelt = {text: _plain(text) for text in dict.fromkeys(typed) if text}
    exact = {name: k for k, name in enumerate(names)}
    loose = {_plain(name): k for k, name in enumerate(names)}
    if len(loose) < len(exact):  # such as "A" and "a", which only their case tells apart
        loose = {}
    if not any(map(_WHOLE.fullmatch, names)) and all(map(_WHOLE.fullmatch, spelt.values())):
        loose = {str(k): k for k in range(len(names))}
    if not {"true", "false"} & loose.keys() and len(names) == 2 and {"0", "1"} <= loose.keys():
        loose |= {"false": loose["0"], "true": loose["1"]}
    number = {text: exact.get(text, loose.get(plain)) for text, plain in spelt.items()}
    if strangers := [text for text, k in number.items() if k is None]:
        raise InputError(
            f"{place(typed.index(strangers[0]))}: {some(strangers[:1])} is not a class. The predictions' "
            f"columns are {some(names)}. Unless those are numbers, a class may also be a column's position, "
            f"from 0 to {len(names) - 1}. To name the columns, pass --classes (names= in Python). Leave an "
            "unknown class blank."
        )
    numbers = np.array([number.get(text, -1) for text in typed], np.intp)
    rows = (numbers[:, None] == np.arange(len(names))).astype(np.float32)
    rows[numbers < 0] = np.nan
    return rows


def _plain(text: str) -> str:
    """A class without its case, and without the ``.0`` that a column with blanks gives a whole number."""
    whole = _WHOLE.fullmatch(text)
    return str(int(whole[1])) if whole else fold(text)


def distributions(votes: NDArray[Any], place: Place) -> Floats:
    """One-hot rows, counts of votes or their shares, divided by their sums. A row of NaN is unknown."""
    votes = votes.astype(np.float64)
    sums, blank = votes.sum(axis=1), np.isnan(votes)
    binary = ((votes == 0) | (votes == 1) | blank).all()
    counted = ((votes == np.rint(votes)) | blank).all()
    shares = (np.abs(sums - 1) <= _SUM_TOLERANCE) | (np.abs(sums / 100 - 1) <= _SUM_TOLERANCE)
    faults = {
        "only some classes are blank. Write 0 for no votes, or leave the whole row blank": (
            blank.any(axis=1) & ~blank.all(axis=1)
        ),
        "a vote is negative or infinite": ((votes < 0) | np.isinf(votes)).any(axis=1),
        "several classes are marked, so the labels look multi-label. If they are votes, divide each row by "
        "its sum": binary & (sums > 1),
        "no class is marked. Leave the row blank if its class is unknown": sums == 0,
        "the values are neither whole votes nor shares that sum to 1": ~counted & ~shares & (sums > 0),
    }
    for cause, bad in faults.items():
        if bad.any():
            raise InputError(f"{place(int(bad.argmax()))}: {cause}.")
    return votes / sums[:, None]


def point_out_classes(data: Inputs) -> tuple[str, ...]:
    """Warn if multi-label input looks multi-class, and return the warning for a report."""
    if min(data.scores.shape) < 2:
        return ()
    complete = 0
    for scores, targets, known in data.blocks():
        whole = slice(None) if known is None else known.all(axis=1)
        summed = data.logits or (np.abs(scores[whole].sum(axis=1) - 1) <= _SUM_TOLERANCE).all()
        if not summed or (targets[whole].sum(axis=1) != 1).any():
            return ()
        complete += len(targets[whole])
    if complete < 2:
        return ()
    effect = "each logit went through its own sigmoid" if data.logits else "each column was taken on its own"
    message = (
        f"The labels look multi-class: every row has exactly one. They were read as multi-label, so "
        f'{effect}. If the model ends in a softmax, pass --task multiclass (task="multiclass" in Python).'
    )
    caution(message)
    return (message,)
