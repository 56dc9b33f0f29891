"""Mend each label's probabilities with a map that is fitted on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from properlabels._shared import frames
from properlabels._shared.names import match_names, quoted
from properlabels.calibration import _choice, _fitting, _maps
from properlabels.calibration.classes import (
    Classes,
    Task,
    checked_rows,
    doubt_the_task,
    is_multiclass,
    prepare_classes,
)
from properlabels.calibration.inputs import (
    as_scores,
    caution,
    checked_scores,
    is_list_of_tables,
    label_names,
    prepare,
    require_logits,
)
from properlabels.errors import InputError, unknown

Method = Literal["temperature", "platt", "isotonic"]
_FORMAT = 4
_METHODS = ("temperature", "platt", "isotonic")


@dataclass(frozen=True)
class Recalibrator:
    """One fitted map for each label, from :func:`fit_recalibrator`.

    Attributes:
        method: ``"temperature"``, ``"platt"`` or ``"isotonic"``. The default may also choose
            ``"platt+isotonic"``, the mean of those two, or ``"none"``.
        logits: Whether it was fitted on logits. :meth:`apply` expects the same kind by default.
        names: The labels, or None if the input did not name them.
        parameters: For each label, its ``temperature``, its ``slope`` and ``intercept``, or the knots ``x``
            and ``y``, with ``z`` for ``x`` as logits. None for a label that is left as it is. A map may also
            hold its ``smoothing``, the ``low`` and ``high`` ends of the probabilities that it was fitted on,
            and the ``share`` of the way to its result that it goes.
        task: ``"multilabel"`` or ``"multiclass"``.
        reason: What the default chose and why, as a sentence. Empty if the method was named.
    """

    method: Method | _choice.Chosen
    logits: bool
    names: tuple[str, ...] | None
    parameters: tuple[dict[str, Any] | None, ...]
    task: Task = "multilabel"
    reason: str = ""

    @property
    def skipped(self) -> tuple[str, ...]:
        """The labels left as they are, because the fitting rows lacked a positive or a negative."""
        if self.method == "none":
            return ()
        names = self.names or range(len(self.parameters))
        return tuple(str(name) for name, fit in zip(names, self.parameters, strict=True) if fit is None)

    def apply(self, probs: ArrayLike, *, logits: bool | None = None) -> Any:
        """Recalibrate new predictions.

        A frame's columns are matched by name. NaN stays NaN. Rows sum to one only for the multi-class task.

        Returns:
            Probabilities in the shape of ``probs``: a data frame for a data frame, or else an array.
        """
        logits = self.logits if logits is None else logits
        given = frames.indexed(probs)
        scores, names = as_scores(given), frames.column_names(given)
        order = list(range(len(self.parameters)))
        if names is not None and self.names is not None:
            order = match_names(names, self.names, "probs", "the recalibrator")
        if scores.shape[1] != len(order):
            raise InputError(f"probs has {scores.shape[1]} labels; the recalibrator has {len(order)}.")
        titles, fits = label_names(names, len(order), None, None), [self.parameters[k] for k in order]
        if is_multiclass(self.task):
            missing = np.isnan(scores).all(axis=1)  # a row is missing as a whole or not at all
            scores = checked_rows(scores, ~missing, titles, logits)[0]
            if missing.any():
                scores = np.where(missing[:, None], 1 / len(order), scores)
            if self.method == "none" and not logits:
                result = scores.astype(np.float64)
            else:
                result = _maps.apply_to_classes(fits, scores, logits)
        else:
            if logits:
                require_logits(scores)
            missing = np.isnan(scores)
            result = _maps.apply_to_labels(fits, checked_scores(scores, ~missing, titles, logits), logits)
        result[missing] = np.nan
        if not is_list_of_tables(given):
            result = result.reshape(np.shape(given))
        if not frames.is_pandas(given):
            return result
        headings = {"name": given.name} if given.ndim == 1 else {"columns": given.columns}
        return type(given)(result, given.index, **headings, copy=False)

    def to_dict(self) -> dict[str, Any]:
        """Describe the maps in plain data that ``json.dump`` can save.

        Returns:
            A dictionary in format 4, which :meth:`from_dict` reads.
        """
        return {
            "format": _FORMAT,
            "task": self.task,
            "reason": self.reason,
            "method": self.method,
            "logits": self.logits,
            "names": None if self.names is None else list(self.names),
            "parameters": list(self.parameters),
        }

    @classmethod
    def from_dict(cls, saved: Any) -> "Recalibrator":
        """Load maps that :meth:`to_dict` gave, in this release or an earlier one.

        Returns:
            The :class:`Recalibrator` that was saved.
        """
        try:
            if saved["format"] not in range(1, _FORMAT + 1):
                raise ValueError(f"its format is {saved['format']!r}, and this version reads 1 to {_FORMAT}")
            task: Any = saved["task"] if saved["format"] > 1 else "multilabel"
            method, names, parameters = saved["method"], saved["names"], tuple(saved["parameters"])
            if not isinstance(saved["logits"], bool) or (names is not None and len(names) != len(parameters)):
                raise ValueError("its description does not fit its parameters")
            usable = method in (*_METHODS, *get_args(_choice.Chosen)) and all(
                fit is None or _maps.usable(method, fit) for fit in parameters
            )
            if is_multiclass(task) and method == "temperature":
                usable = usable and all(fit is not None and fit == parameters[0] for fit in parameters)
            if not usable:
                raise ValueError("its method or parameters are damaged")
            names = None if names is None else tuple(map(str, names))
            return cls(method, saved["logits"], names, parameters, task, str(saved.get("reason", "")))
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
    task: Task | None = None,
    names: Sequence[str] | None = None,
    keep_ranking: bool = True,
) -> Recalibrator:
    r"""Fit one map for each label, on rows that the model was not trained on. Apply it to other rows.

    .. math:: p' = \sigma(z / T) \quad\text{or}\quad p' = \sigma(a z + b)

    Here :math:`z` is the logit. For the multi-class task one temperature divides all logits before the
    softmax, which keeps each row's top class. The other methods map each class against the rest and divide
    the row by its sum, which can change its top class.

    By default, several maps are tried by cross-validation on these rows. The best is followed as far as the
    evidence goes, and the model is left as it is unless a map beats it by more than chance. The result's
    ``reason`` says what was chosen. It leaves alone a label that these rows hardly show, and probabilities
    beyond their range. If they hardly show a class, it tries only a temperature, on the other classes.

    Args:
        probs: Predicted probabilities, of shape (rows, labels).
        targets: The labels, as for :func:`audit`.
        method: None chooses. ``"temperature"`` fits :math:`T`, between 0.001 and 1000. ``"platt"`` fits
            :math:`a` and :math:`b` on Platt's smoothed targets. If some probabilities are 0, 1 or very close,
            both also fit how far to move them inwards. ``"isotonic"`` is any rising function, and needs the
            most rows.
        mask: True where a label is known.
        logits: Declares that ``probs`` holds logits.
        task: ``"multilabel"`` or ``"multiclass"``, as for :func:`audit`.
        names: The labels' names. By default a data frame's columns.
        keep_ranking: For ``"platt"``, holds a slope at 0.001 where it would not be positive, with a warning.
            A few positives can give a negative slope by chance, which would reverse the label's ranking.

    Returns:
        A :class:`Recalibrator`, whose ``apply`` takes new predictions.

    >>> from properlabels.calibration import fit_recalibrator
    >>> fitted = fit_recalibrator([0.9, 0.9, 0.9, 0.9], [1, 1, 1, 0], "temperature")
    >>> fitted.apply([0.9, 0.1]).round(3).tolist()
    [0.75, 0.25]
    """
    if method is not None and method not in _METHODS:
        raise unknown("method", method, _METHODS)
    data = (prepare_classes if is_multiclass(task) else prepare)(
        probs, targets, mask, logits=logits, names=names
    )
    if not isinstance(data, Classes):
        doubt_the_task(data, task)
    tables = [frames.column_names(frames.indexed(table)) or [] for table in (probs, targets)]
    named = names is not None or any(len(columns) == len(data.names) for columns in tables)
    kept_names, task = data.names if named else None, task or "multilabel"
    if method is None:
        chosen = _choice.choose(data)
        return Recalibrator(chosen.method, bool(logits), kept_names, tuple(chosen.fits), task, chosen.reason)
    fits: _choice.Fits
    if isinstance(data, Classes) and method == "temperature":
        fits = [_fitting.of_classes(data)] * len(data.names)
    else:
        each = data.each_class() if isinstance(data, Classes) else data
        fits = [_fitting.of_label(method, *column, each.logits, keep_ranking) for column in each.columns()]
    slopes = {name: fit.get("slope") for name, fit in zip(data.names, fits, strict=True) if fit}
    _warn_of_flat([name for name, slope in slopes.items() if slope == _fitting.LEAST_SLOPE])
    return Recalibrator(method, bool(logits), kept_names, tuple(fits), task)


def _warn_of_flat(names: list[str]) -> None:
    if names:
        caution(
            f"The fitting rows give Platt scaling no positive slope for {quoted(names)}, as a few positives "
            "can by chance. The ranking is kept, and all probabilities are close to the label's frequency."
        )
