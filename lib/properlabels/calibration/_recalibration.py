"""Mend each label's probabilities with a map that is fitted on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels._shared import frames
from properlabels._shared.names import match_names, some
from properlabels.calibration import _maps
from properlabels.calibration.classes import (
    Task,
    is_multiclass,
    log_softmax,
    point_out_classes,
    prepare_classes,
    require_sums_of_one,
)
from properlabels.calibration.inputs import (
    Floats,
    as_scores,
    caution,
    checked_scores,
    is_list_of_tables,
    label_names,
    prepare,
)
from properlabels.errors import InputError, unknown

Method = Literal["temperature", "platt", "isotonic"]
_METHODS = ("temperature", "platt", "isotonic")


@dataclass(frozen=True)
class Recalibrator:
    """One fitted map for each label, from :func:`fit_recalibrator`.

    Attributes:
        method: ``"temperature"``, ``"platt"`` or ``"isotonic"``.
        logits: Whether it was fitted on logits. :meth:`apply` expects the same kind by default.
        names: The labels, or None if the input did not name them.
        parameters: For each label, its ``temperature``, its ``slope`` and ``intercept``, or the knots ``x``
            and ``y``, with ``z`` for ``x`` as logits. None for a label that is left as it is.
        task: ``"multilabel"`` or ``"multiclass"``.
    """

    method: Method
    logits: bool
    names: tuple[str, ...] | None
    parameters: tuple[dict[str, Any] | None, ...]
    task: Task = "multilabel"

    @property
    def skipped(self) -> tuple[str, ...]:
        """The labels left as they are, because the fitting rows lacked a positive or a negative."""
        names = self.names or range(len(self.parameters))
        return tuple(str(name) for name, fit in zip(names, self.parameters, strict=True) if fit is None)

    def apply(self, probs: ArrayLike, *, logits: bool | None = None) -> Any:
        """Recalibrated probabilities of the same shape: a data frame for a data frame, or else an array.

        A frame's columns are matched by name. NaN stays NaN. Rows sum to one only for the multi-class task.
        """
        logits = self.logits if logits is None else logits
        given = frames.indexed(probs)
        scores, names = as_scores(given), frames.column_names(given)
        order = list(range(len(self.parameters)))
        if names is not None and self.names is not None:
            order = match_names(names, self.names, "probs", "the recalibrator")
        if scores.shape[1] != len(order):
            raise InputError(f"probs has {scores.shape[1]} labels; the recalibrator has {len(order)}.")
        multiclass, known = is_multiclass(self.task), ~np.isnan(scores)
        if multiclass:  # a row is missing as a whole or not at all
            known = np.broadcast_to(known.any(axis=1, keepdims=True), known.shape)
        checked = checked_scores(scores, known, label_names(names, len(order), None, None), logits)
        fits = [self.parameters[k] for k in order]
        if multiclass and not logits:
            require_sums_of_one(scores, lambda i: f"probs, row {i}")
        result = (
            self._of_classes(checked, fits, logits) if multiclass else self._of_labels(checked, fits, logits)
        )
        result[~known] = np.nan
        if not is_list_of_tables(given):
            result = result.reshape(np.shape(given))
        if not frames.is_pandas(given):
            return result
        frame = given.astype(np.float64)
        frame.iloc[:] = result
        return frame

    def _of_labels(self, scores: NDArray[Any], fits: list[Any], logits: bool) -> Floats:
        columns = zip(scores.T, fits, strict=True)
        return np.column_stack([_maps.apply(self.method, fit, column, logits) for column, fit in columns])

    def _of_classes(self, scores: NDArray[Any], fits: list[Any], logits: bool) -> Floats:
        if self.method == "temperature":
            return np.exp(log_softmax(_maps.class_logits(scores, logits) / fits[0]["temperature"]))
        probs = np.exp(log_softmax(scores)) if logits else scores
        mapped = self._of_labels(probs, fits, logits=False)
        mapped = np.where(mapped.any(axis=1, keepdims=True), mapped, 1)  # every class may have got 0
        return mapped / mapped.sum(axis=1, keepdims=True)

    def to_dict(self) -> dict[str, Any]:
        """Plain data that ``json.dump`` can save."""
        # Format 2 is kept for what a reader of format 1 would apply wrongly.
        newer = is_multiclass(self.task) or any("z" in (fit or {}) for fit in self.parameters)
        return ({"format": 2, "task": self.task} if newer else {"format": 1}) | {
            "method": self.method,
            "logits": self.logits,
            "names": None if self.names is None else list(self.names),
            "parameters": list(self.parameters),
        }

    @classmethod
    def from_dict(cls, saved: Any) -> "Recalibrator":
        """The inverse of :meth:`to_dict`."""
        try:
            if saved["format"] not in (1, 2):
                raise ValueError(f"its format is {saved['format']!r}, and this version reads 1 and 2")
            task: Any = saved["task"] if saved["format"] == 2 else "multilabel"
            method, names, parameters = saved["method"], saved["names"], tuple(saved["parameters"])
            if not isinstance(saved["logits"], bool) or (names is not None and len(names) != len(parameters)):
                raise ValueError("its description does not fit its parameters")
            usable = method in _METHODS and all(
                fit is None or _maps.usable(method, fit) for fit in parameters
            )
            if is_multiclass(task) and method == "temperature":
                usable = usable and all(fit is not None and fit == parameters[0] for fit in parameters)
            if not usable:
                raise ValueError("its method or parameters are damaged")
            names = None if names is None else tuple(map(str, names))
            return cls(method, saved["logits"], names, parameters, task)
        except (KeyError, TypeError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"This is not a saved recalibrator: {cause}.") from None


def fit_recalibrator(
    probs: ArrayLike,
    targets: ArrayLike,
    method: Method | None = None,
    mask: ArrayLike | None = None,
    *,
    logits: bool = False,
    task: Task = "multilabel",
    names: Sequence[str] | None = None,
    keep_ranking: bool = True,
) -> Recalibrator:
    r"""Fit one map for each label, on rows that the model was not trained on. Apply it to other rows.

    .. math:: p' = \sigma(z / T) \quad\text{or}\quad p' = \sigma(a z + b)

    Here :math:`z` is the logit. For the multi-class task one temperature divides all logits before the
    softmax, which keeps each row's top class. The other methods map each class against the rest and divide
    the row by its sum, which can change its top class.

    Args:
        probs: Predicted probabilities, of shape (rows, labels).
        targets: The labels, as for :func:`audit`.
        method: ``"temperature"`` fits :math:`T`, between 0.001 and 1000, and is the default for the
            multi-class task. ``"platt"``, the default otherwise, fits :math:`a` and :math:`b` on Platt's
            smoothed targets. ``"isotonic"`` is any rising function, and needs the most rows.
        mask: True where a label is known.
        logits: Declares that ``probs`` holds logits.
        task: ``"multilabel"`` or ``"multiclass"``.
        names: The labels' names. By default a data frame's columns.
        keep_ranking: Holds Platt's slope at 0.001 where it would not be positive, with a warning. A few
            positives can give a negative slope by chance, which would reverse the label's ranking.

    >>> from properlabels.calibration import fit_recalibrator
    >>> fitted = fit_recalibrator([0.9, 0.9, 0.9, 0.9], [1, 1, 1, 0], "temperature")
    >>> fitted.apply([0.9, 0.1]).round(3).tolist()
    [0.75, 0.25]
    """
    multiclass = is_multiclass(task)
    if method is None:
        method = "temperature" if multiclass else "platt"
    if method not in _METHODS:
        raise unknown("method", method, _METHODS)
    if multiclass:
        classes = prepare_classes(probs, targets, mask, logits=logits, names=names)
        data = classes.each_class()
    else:
        data = prepare(probs, targets, mask, logits=logits, names=names)
        point_out_classes(data)
    parameters: list[dict[str, Any] | None]
    if multiclass and method == "temperature":
        shared = _maps.softmax_temperature(_maps.class_logits(classes.scores, logits), classes.targets)
        parameters = [dict(shared) for _ in data.names]
    else:
        parameters = [_maps.fit(method, *column, data.logits, keep_ranking) for column in data.columns()]
    fits = zip(data.names, parameters, strict=True)
    _warn_of_flat([name for name, fit in fits if fit and fit.get("slope") == _maps.LEAST_SLOPE])
    tables = [frames.column_names(frames.indexed(table)) or [] for table in (probs, targets)]
    named = names is not None or any(len(columns) == len(data.names) for columns in tables)
    return Recalibrator(method, bool(logits), data.names if named else None, tuple(parameters), task)


def _warn_of_flat(names: list[str]) -> None:
    if names:
        caution(
            f"The fitting rows give Platt scaling no positive slope for {some(names)}, as a few positives "
            "can by chance. The ranking is kept, and all probabilities are close to the label's frequency."
        )
