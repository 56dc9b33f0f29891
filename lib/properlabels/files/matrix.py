"""Read and check tables of predictions and of labels."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from properlabels._shared.doubt import showing
from properlabels._shared.names import caseless, quoted
from properlabels.calibration.classes import Task
from properlabels.errors import InputError, unknown
from properlabels.files import _evidence, _grid, _labels, _predictions, _rows
from properlabels.files._grid import Matrix, Options
from properlabels.files._source import open_table
from properlabels.files.cells import is_numbering
from properlabels.files.notes import note

_LABELS = ("labels", "targets", "truth", "y", "ytrue")

__all__ = ["Matrix", "Options", "read_alone", "read_comparison", "read_pair", "require_used"]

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
    require_used(options, scores := read_alone(path, options))
    return scores.to_frame()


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
    blank: Literal["absent", "unknown"] | None = None,
    as_matched: bool = False,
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
        classes: The classes in the order in which the labels number them. Other names than the headings of
            ``predictions`` replace those. For one column, the negative class and then the positive one.
        blank: What a blank label means. By default it is unknown, unless a label is never written as 0.
        as_matched: Keep the matching of the columns, even if the predictions fit another far better.

    Returns:
        The predictions and the labels, as two data frames.
    """
    options = Options(
        logits, id_column, ignore, missing, encoding, header, match, task, classes, blank, as_matched
    )
    scores, truth = read_pair(predictions, labels, options)
    require_used(options, scores, truth)
    return scores.to_frame(), truth.to_frame()


def read_alone(path: PathLike, options: Options) -> Matrix:
    """Checked predictions. Without ids, an empty row keeps its place."""
    scores = _predictions.read(path, options)
    with showing(*scores.reading):
        scores = _predictions.checked(_rows.settled(scores, None), options)
        _predictions.require_one_class(scores, None, options)
    return scores.with_gaps()


def read_pair(
    predictions: PathLike, labels: PathLike, options: Options, *, rival: bool = False
) -> tuple[Matrix, Matrix]:
    """Checked predictions, and their labels in the same order. ``rival`` marks one of two compared models."""
    for name, known in (("match", ["id", "position"]), ("blank", ["absent", "unknown"])):
        if getattr(options, name) not in (None, *known):
            raise unknown(f"value of {name}", getattr(options, name), known)
    scores = _predictions.read(predictions, options)
    with showing(*scores.reading):
        scores = scores if scores.headed is None else _predictions.checked(scores, options)
        source = open_table(labels, options.encoding, _LABELS)
        truth = _grid.read(source, replace(options, logits=False), scores)
    with showing(*scores.reading, *truth.reading):
        if scores.headed is None:
            scores = _predictions.checked(_rows.settled(scores, truth), options)
        scores, truth = _rows.paired(scores, _rows.settled(truth, scores), options.match)
        headings = scores.titles
        scores, truth, own = _labels.matched(scores, truth, options)
        named = not is_numbering(own) and set(map(caseless, own)) <= set(map(caseless, headings))
        if np.isnan(scores.values.min()):
            lacking = np.isnan(scores.values) & ~np.isnan(truth.values)
            scores.refuse(lacking, "has no prediction, but its label is known.")
        _predictions.require_one_class(scores, truth, options)
        if not options.as_matched:
            _evidence.require_agreement(scores, truth, own, options, named=named, rival=rival)
    how = "by name" if named else f"in order: {quoted(headings, 12)} with {quoted(own, 12)}"
    if not named and len(own) > 1 and truth.typed is None and not is_numbering(scores.titles):
        note(f"{scores.file} and {truth.file} do not name the same columns. They are matched {how}.")
    return scores, replace(truth, reading=(*truth.reading, f"Columns are matched {how}."))


def read_comparison(
    a: PathLike, b: PathLike, labels: PathLike, options: Options, logits: tuple[bool, bool]
) -> tuple[Matrix, Matrix, Matrix]:
    """Two models' predictions and their labels. Every two of the three files must agree on one order."""
    (first, truth), (second, truth_of_second) = (
        read_pair(path, labels, replace(options, logits=kind), rival=True)
        for path, kind in zip((a, b), logits, strict=True)
    )
    with showing(*first.reading, *second.reading, *truth.reading):
        first, moved, _ = _labels.same_columns(*_rows.paired(first, second, options.match), options)
        truth, other, _ = _labels.same_columns(*_rows.paired(truth, truth_of_second, options.match), options)
    if not np.array_equal(truth.values, other.values, equal_nan=True):
        raise InputError(
            f"{a} and {b} have their rows or columns in different orders, and {labels} does not say which it "
            "follows. Give it ids and a header of names."
        )
    return first, replace(moved, reading=second.reading), truth


def require_used(options: Options, *tables: Matrix) -> None:
    """Speak up about an option that applies to none of a command's files."""
    headings = {caseless(name) for table in tables for name in table.headings}
    if options.id_column is not None and caseless(options.id_column) not in headings:
        raise unknown("id column", options.id_column, sorted(headings)[:20])
    if absent := [name for name in options.ignore if caseless(name) not in headings]:
        note(f"--ignore changed nothing for {quoted(absent)}: no file has such a column.")
    if options.blank and options.multiclass and any(table.typed is not None for table in tables):
        note("--blank changed nothing: in a column of classes, a blank is always unknown.")
    if options.header is False and all(table.headed for table in tables):
        note("--no-header changed nothing: every file starts with names, which cannot be values.")
