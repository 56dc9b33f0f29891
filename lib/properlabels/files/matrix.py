"""Read and check tables of predictions and of labels."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from properlabels.calibration.classes import Task, require_classes, require_sums_of_one, top_columns
from properlabels.calibration.inputs import IGNORE_INDEX, OVERSHOOT, range_advice, require_logits, row_blocks
from properlabels.calibration.targets import class_columns, vote_totals
from properlabels.errors import InputError, unknown
from properlabels.files import _grid, _matching
from properlabels.files._grid import Matrix, Options
from properlabels.files._source import open_table
from properlabels.files._table import NO_LABEL
from properlabels.files.notes import note

_PREDICTIONS = ("predictions", "preds", "probs", "probabilities", "logits", "scores")
_Y_PREDICTIONS = ("ypred", "yprob", "yscore")
_LABELS = ("labels", "targets", "truth", "y", "ytrue")

__all__ = [
    "Matrix",
    "Options",
    "read_comparison",
    "read_pair",
    "read_predictions",
    "read_predictions_and_labels",
]

PathLike = str | os.PathLike[str]


def read_predictions(
    path: PathLike,
    *,
    logits: bool = False,
    id_column: str | None = None,
    ignore: Sequence[str] = (),
    encoding: str | None = None,
    header: bool | None = None,
    task: Task = "multilabel",
    classes: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Predictions, indexed by id if the file has ids. See :func:`read_predictions_and_labels`.

    Returns:
        A data frame with one column a label.
    """
    options = Options(logits, id_column, ignore, (), encoding, header, None, task, classes)
    return _checked(_matching.settled(_open(path, options), None), options).to_frame()


def read_predictions_and_labels(
    predictions: PathLike,
    labels: PathLike,
    *,
    logits: bool = False,
    id_column: str | None = None,
    ignore: Sequence[str] = (),
    missing: Sequence[str] = (),
    encoding: str | None = None,
    header: bool | None = None,
    match: str | None = None,
    task: Task = "multilabel",
    classes: Sequence[str] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two checked frames with the same rows and columns, in the order of ``predictions``.

    Args:
        predictions: A file with one row an example and one column a label.
        labels: The same for the targets, with NaN for a blank. A column of classes becomes one-hot rows.
            Labels that the model does not predict are left out.
        logits: Declares that the predictions are logits.
        id_column: The column that names the rows, if it is not called ``id``.
        ignore: Columns to leave out.
        missing: More ways in which ``labels`` marks an unknown label, such as ``"-1"``.
        encoding: The text encoding, for files with no byte-order mark.
        header: Whether a first row of numbers is a header. By default a doubtful one is refused.
        match: ``"id"`` or ``"position"``, for files that leave in doubt how their rows pair up.
        task: ``"multilabel"`` or ``"multiclass"``.
        classes: Names for the columns of ``predictions``, in order.

    Returns:
        The predictions and the labels, as two data frames.
    """
    options = Options(logits, id_column, ignore, missing, encoding, header, match, task, classes)
    scores, truth = read_pair(predictions, labels, options)
    return scores.to_frame(), truth.to_frame()


def read_pair(predictions: PathLike, labels: PathLike, options: Options) -> tuple[Matrix, Matrix]:
    """Checked predictions, and their labels in the same order."""
    if options.match not in (None, "id", "position"):
        raise unknown("way to match rows", options.match, ["id", "position"])
    scores = _open(predictions, replace(options, missing=()))
    classes = scores.names or list(map(str, range(scores.values.shape[1])))
    source = open_table(labels, options.encoding, _LABELS)
    truth = _grid.read(source, replace(options, logits=False), classes if options.multiclass else ())
    scores = _checked(_matching.settled(scores, truth), options)
    truth = _matching.settled(truth, scores)
    if not options.multiclass:
        truth = _matching.only_predicted(truth, scores)
    scores, truth = _matching.paired(scores, truth, options.match)
    truth.values[truth.values == IGNORE_INDEX] = np.nan
    known = ~np.isnan(truth.values)
    if truth.typed is not None:
        if not (options.classes and options.classes[0].isdigit()):  # which settles how they are numbered
            class_columns(list(truth.typed), classes, truth.place, lambda: top_columns(scores.values))
    elif options.multiclass:
        vote_totals(truth.values, truth.place)
    else:
        truth.refuse(
            known & (truth.values != 0) & (truth.values != 1),
            "is not a label. Labels are 0 or 1, or blank if unknown, and are never rounded. If -1 means "
            "unknown, pass --missing=-1; if it means absent, recode it as 0. For votes, pass --task "
            f"multiclass. The predictions come first, then the labels. {NO_LABEL}",
        )
    scores.refuse(known & np.isnan(scores.values), "has no prediction, but its label is known.")
    return scores, truth


def read_comparison(
    a: PathLike, b: PathLike, labels: PathLike, options: Options, logits: tuple[bool, bool]
) -> tuple[Matrix, Matrix, Matrix]:
    """Two models' predictions and their labels. Every two of the three files must agree on one order."""
    (first, truth), (second, truth_of_second) = (
        read_pair(path, labels, replace(options, logits=kind))
        for path, kind in zip((a, b), logits, strict=True)
    )
    first, second = _matching.paired(first, second, options.match)
    truth, truth_of_second = _matching.paired(truth, truth_of_second, options.match)
    if not np.array_equal(truth.values, truth_of_second.values, equal_nan=True):
        raise InputError(
            f"{a} and {b} have their rows or columns in different orders, and {labels} does not say which it "
            "follows. Give it ids and a header of names."
        )
    return first, second, truth


def _open(path: PathLike, options: Options) -> Matrix:
    scores = _grid.read(open_table(path, options.encoding, _PREDICTIONS + _Y_PREDICTIONS), options)
    count = scores.values.shape[1]
    if options.multiclass:
        require_classes(count, scores.file)
    if options.classes is None or set(options.classes) == set(scores.names or []):
        return scores
    if len(set(options.classes)) != count or len(options.classes) != count:
        raise InputError(f"--classes needs {count} different names, one for each column of {scores.file}.")
    return replace(scores, names=list(options.classes))


def _checked(scores: Matrix, options: Options) -> Matrix:
    values = scores.values
    if options.logits:
        require_logits(values, scores.file)
        whole = np.all(
            [(values[rows] == np.rint(values[rows])).all(axis=0) for rows in row_blocks(values.shape)], axis=0
        )
        if len(values) >= 10 and whole.any() and not whole.all():
            scores.refuse(whole[None] & (values != values[0]), f"is in a column of whole numbers. {NO_LABEL}")
        if 10 < values.size < 200 and not ((values < 0) | (values > 1)).any():
            note(f"Every value in {scores.file} lies in [0, 1], but was read as a logit.")
        return scores
    if (outside := (values < -OVERSHOOT) | (values > 1 + OVERSHOOT)).any():
        scores.refuse(outside, f"is not a probability. {range_advice(values, '--logits')} {NO_LABEL}")
    if options.multiclass:
        require_sums_of_one(values, scores.place)
    return replace(scores, values=values.clip(0, 1, out=values))
