"""Turn arrays, tensors and data frames into checked blocks of predictions and targets."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from properlabels._shared import frames
from properlabels._shared.names import require_distinct
from properlabels._shared.progress import progress
from properlabels.errors import InputError, unknown

#: The most rows times labels that any function takes.
MAX_ENTRIES = 200_000_000
#: The most labels that any function takes.
MAX_LABELS = 50_000

EPSILON = float(np.finfo(np.float64).eps)
OVERSHOOT = 1e-3  # a probability this far outside [0, 1] is rounding, and is read as 0 or 1

IGNORE_INDEX = -100  # the target by which PyTorch marks what is unknown

_BLOCK_ENTRIES = 1 << 15  # a block and its temporaries stay in the processor's cache

_CLASS_NUMBERS = (
    'If each row has one class, pass task="multiclass" to audit, compare, summary or fit_recalibrator. If it '
    "has a list of classes, convert the lists with sklearn.preprocessing.MultiLabelBinarizer, giving it "
    "classes= in the order of the predictions' columns."
)

Average = Literal["macro", "pooled"] | None
Floats = NDArray[np.float64]


class CalibrationWarning(UserWarning):
    """The result is as asked, but may not be what was meant."""


def caution(message: str) -> None:
    """Warn, at the line that called the public function."""
    warnings.warn(message, CalibrationWarning, stacklevel=4)


def row_blocks(shape: tuple[int, ...]) -> list[slice]:
    """The rows of a matrix, in groups that are small enough to copy freely."""
    step = max(1, 4 * _BLOCK_ENTRIES // shape[1])
    return [slice(start, start + step) for start in range(0, shape[0], step)]


class Block(NamedTuple):
    """Checked values. Where ``known`` is false, scores and targets are 0; None means that all are known."""

    scores: NDArray[Any]
    targets: NDArray[Any]
    known: NDArray[np.bool_] | None


@dataclass(frozen=True)
class Inputs:
    """Matrices of one shape. Their values are checked as they are read, which saves a pass over memory."""

    scores: NDArray[Any]
    targets: NDArray[Any]
    mask: NDArray[np.bool_] | None
    names: tuple[str, ...]
    logits: bool
    soft: bool

    def blocks(self, min_rows: int = 1) -> Iterator[Block]:
        """Successive groups of rows."""
        rows, labels = self.scores.shape
        step = max(min_rows, _BLOCK_ENTRIES // labels)
        for start in range(0, rows, step):
            yield self.block(slice(start, start + step), slice(0, labels))

    def columns(self) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        """The known scores and targets of each label in turn."""
        for start in progress(range(0, len(self.names), 16), "Each label"):  # 16 share a cache line
            block = self.block(slice(0, len(self.scores)), slice(start, start + 16))
            scores, targets = np.ascontiguousarray(block.scores.T), np.ascontiguousarray(block.targets.T)
            for k in range(len(scores)):
                keep = slice(None) if block.known is None else block.known[:, k]
                yield scores[k][keep], targets[k][keep]

    def probabilities(self, scores: NDArray[Any]) -> NDArray[Any]:
        """Scores as probabilities."""
        return sigmoid(scores) if self.logits else scores

    def rows(self, chosen: NDArray[np.bool_]) -> "Inputs":
        """Some of the rows."""
        mask = None if self.mask is None else self.mask[chosen]
        return replace(self, scores=self.scores[chosen], targets=self.targets[chosen], mask=mask)

    def block(self, rows: slice, labels: slice | NDArray[np.intp]) -> Block:
        """Some rows of some labels."""
        scores, targets = self.scores[rows, labels], self.targets[rows, labels]
        known = None if self.mask is None else self.mask[rows, labels]
        if targets.dtype.kind in "if" and not targets.min() >= 0:
            given = (targets == targets) & (targets != IGNORE_INDEX)
            known = given if known is None else known & given
        if known is not None:
            scores, targets = np.where(known, scores, 0), np.where(known, targets, False)

        def refuse(bad: NDArray[np.bool_], values: NDArray[Any], name: str, advice: str) -> InputError:
            i, k = np.argwhere(bad)[0]
            place = f"row {rows.start + i}, label {self.names[np.arange(len(self.names))[labels][k]]!r}"
            return InputError(f"{name} has {values[i, k]} at {place}. {advice}")

        low = scores.min()
        if np.isnan(low):
            advice = "A prediction is missing; leave the entry out with mask=."
            raise refuse(np.isnan(scores), scores, "probs", advice)
        if not self.logits and (low < 0 or scores.max() > 1):
            if (bad := (scores < -OVERSHOOT) | (scores > 1 + OVERSHOOT)).any():
                raise refuse(bad, scores, "probs", range_advice(self.scores, "logits=True"))
            scores = scores.clip(0, 1)
        if self.soft:
            if (bad := (targets < 0) | (targets > 1)).any():
                raise refuse(bad, targets, "targets", "Soft targets lie in [0, 1].")
            return Block(scores, targets.astype(np.float64), known)
        if targets.dtype != np.bool_:
            positive = targets == 1
            if (bad := positive != (targets != 0)).any():
                raise refuse(bad, targets, "targets", _target_advice(targets[bad][0]))
            targets = positive
        return Block(scores, targets, known)


def range_advice(scores: NDArray[Any], flag: str) -> str:
    """What to do about scores outside [0, 1]. Logits do not all lie close to that range."""
    if np.nanmin(scores) >= -0.1 and np.nanmax(scores) <= 1.1:
        return "Probabilities lie in [0, 1], and these are only just outside: clip them to that range."
    return f"Probabilities lie in [0, 1]; if these are logits, pass {flag}."


def require_logits(scores: NDArray[Any], name: str = "probs") -> None:
    """Refuse probabilities that were declared to be logits. Real logits leave [0, 1] within 200 values."""
    if scores.size < 200 or any(((part < 0) | (part > 1)).any() for part in (scores[:10], scores)):
        return
    # An untrained model's logits can be constant, and those of one label can stay close together.
    if np.fmax.reduce(scores, None) - np.fmin.reduce(scores, None) > (0.2 if scores.shape[1] == 1 else 0):
        raise InputError(
            f"Every score in {name} lies in [0, 1], so these look like probabilities and not logits. Leave "
            "out --logits (logits=True in Python). If they are logits, apply the sigmoid or softmax first."
        )


def _target_advice(value: float) -> str:
    if 0 < value < 1:
        return (
            "Targets must be 0 or 1, and are never rounded. For soft targets, pass soft_targets=True to "
            "reliability, ece, ace, mce, smooth_ece, brier_score or log_loss."
        )
    if value > 1:
        return f"Targets must be 0 or 1. {_CLASS_NUMBERS}"
    return "Targets must be 0 or 1. Recode -1/1 as 0/1, and mark a missing label with NaN or mask=."


def prepare(
    probs: Any,
    targets: Any,
    mask: Any = None,
    *,
    logits: bool = False,
    soft: bool = False,
    names: Sequence[str] | None = None,
) -> Inputs:
    """Align the arguments and check their shapes. Nothing large is copied."""
    probs, targets, mask = frames.indexed(probs), frames.indexed(targets), frames.indexed(mask)
    scores = as_scores(probs)
    if logits:
        require_logits(scores)
    try:
        truth = as_matrix(targets, "targets")
    except _NotNumbers as error:
        raise InputError(f"{error} {_CLASS_NUMBERS}") from None
    classes = truth.shape[1] == 1 < scores.shape[1]  # then the shapes say more than the names would
    if not classes and (moved := frames.aligned(targets, probs, "targets", "probs")) is not targets:
        targets, truth = moved, as_matrix(moved, "targets")
    if truth.shape != scores.shape:
        advice = f" {_CLASS_NUMBERS}" if len(truth) == len(scores) else ""
        raise InputError(
            f"probs has shape {scores.shape} and targets has shape {truth.shape}. Both must be "
            f"(rows, labels), with one 0/1 column for each label.{advice}"
        )
    mask = frames.aligned(mask, probs if frames.is_pandas(probs) else targets, "mask", "probs")
    known = None if mask is None else as_mask(mask, scores.shape)
    return Inputs(scores, truth, known, label_names(names, scores.shape[1], probs, targets), logits, soft)


def label_names(names: Sequence[str] | None, count: int, probs: Any, targets: Any) -> tuple[str, ...]:
    """The names given, or else those of a frame's columns, or else the positions."""
    if isinstance(names, str):
        raise InputError("names must be a list with one name for each label.")
    if names is None:
        names = frames.column_names(probs) or frames.column_names(targets)
    titles = tuple(map(str, range(count) if names is None else names))
    if len(titles) != count:
        raise InputError(f"There are {len(titles)} names for {count} labels.")
    require_distinct(titles, "The input")
    return titles


def checked_scores(
    scores: NDArray[Any], known: NDArray[np.bool_], names: tuple[str, ...], logits: bool
) -> NDArray[Any]:
    """The scores, checked where they are ``known``, and 0 elsewhere."""
    data = Inputs(scores, np.broadcast_to(False, scores.shape), known, names, logits, soft=False)
    return data.block(slice(0, len(scores)), slice(0, len(names))).scores


def as_mask(mask: Any, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """A mask of the given shape."""
    known = as_matrix(mask, "mask")
    if known.shape != shape:
        raise InputError(f"mask has shape {known.shape}; it must match the other input, {shape}.")
    if known.dtype != np.bool_ and ((known != 0) & (known != 1)).any():
        raise InputError("mask must be true (1) where a label is known and false (0) where it is not.")
    return known.astype(np.bool_, copy=False)


def as_scores(values: Any) -> NDArray[Any]:
    """Predictions as a matrix of single or double precision."""
    scores = as_matrix(_positive_columns(values) if is_list_of_tables(values) else values, "probs")
    if scores.dtype in (np.float32, np.float64):
        return scores
    return scores.astype(np.float32 if scores.dtype == np.float16 else np.float64)


def is_list_of_tables(values: Any) -> bool:
    """Whether this is a list of matrices, as a multi-output ``predict_proba`` of scikit-learn gives."""
    return isinstance(values, list | tuple) and {getattr(part, "ndim", 0) for part in values} == {2}


def _positive_columns(tables: Sequence[Any]) -> NDArray[Any]:
    parts = [as_matrix(table, "probs") for table in tables]
    if any(len(part) != len(parts[0]) or not np.allclose(part.sum(axis=1), 1, atol=1e-3) for part in parts):
        raise InputError("probs is a list of tables. If they are batches, join them with numpy.concatenate.")
    if odd := [k for k, part in enumerate(parts) if part.shape[1] != 2]:
        raise InputError(
            f"probs is a list as predict_proba gives, but label {odd[0]} was not fitted on two classes, so "
            "only the model knows which column is the positive one. Pass "
            "np.column_stack([p @ (c == 1) for p, c in zip(probs, model.classes_)])."
        )
    return np.column_stack([part[:, 1] for part in parts])


class _NotNumbers(InputError):
    """The values are words, or rows of unequal length."""


def as_matrix(values: Any, name: str) -> NDArray[Any]:
    """A numeric (rows, labels) array, with NaN for missing entries. A vector is one label."""
    shape = tuple(getattr(values, "shape", ()))
    if len(shape) in {1, 2}:
        require_size(shape[0], shape[1] if len(shape) == 2 else 1, name)
    try:
        array = _numbers(values)
    except (TypeError, ValueError, RuntimeError) as error:
        cause = "its rows differ in length" if "sequence" in str(error) else error
        raise _NotNumbers(f"{name} must be a (rows, labels) table of numbers: {cause}.") from None
    if array.ndim not in {1, 2} or not array.size:
        raise InputError(
            f"{name} must have shape (rows, labels), with at least one of each; got {array.shape}."
        )
    array = array[:, None] if array.ndim == 1 else array
    require_size(len(array), array.shape[1], name)
    return array


def require_size(rows: int, labels: int, name: str) -> None:
    """Refuse input past the limits."""
    if labels > MAX_LABELS or rows * labels > MAX_ENTRIES:
        raise InputError(
            f"{name} has {rows:,} rows and {labels:,} labels. The limits are {MAX_LABELS:,} labels and "
            f"{MAX_ENTRIES:,} entries: take a sample of the rows, or the labels in groups."
        )


def _numbers(values: Any) -> NDArray[Any]:
    if hasattr(values, "detach"):  # a tensor, perhaps with a gradient or on a GPU
        values = values.detach().cpu()
        values = (values.float() if "bfloat16" in str(values.dtype) else values).numpy()
    elif hasattr(values, "toarray"):  # sparse, as scikit-learn's MultiLabelBinarizer may give
        values = values.toarray()
    elif isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.result_type(values.dtype, np.float32)), np.nan)
    array = np.asarray(values)
    if array.dtype.kind == "O":
        if frames.is_pandas(values):
            array = np.where(values.isna(), np.nan, array)
        return array.astype(np.float64)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"got values of type {array.dtype}")
    return array


def sigmoid(logits: NDArray[Any]) -> Floats:
    """The logistic function, in double precision."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-logits.astype(np.float64, copy=False)))


def ratio(top: Any, bottom: Any) -> Floats:
    """``top / bottom``, and NaN (undefined) where ``bottom`` is 0."""
    return np.where(bottom == 0, np.nan, top / np.where(bottom == 0, 1, bottom))


def macro(values: Floats) -> Floats:
    """The mean over the last axis of the values that are defined."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def check_average(average: Average) -> None:
    """Refuse an unknown way to combine labels."""
    if average not in ("macro", "pooled", None):
        raise unknown("average", average, ["macro", "pooled", "None"])


def check_whole(value: Any, name: str, low: int, high: int) -> None:
    """Refuse anything but a whole number in a range."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not low <= value <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}; got {value!r}.")
