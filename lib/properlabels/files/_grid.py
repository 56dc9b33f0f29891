"""Turn an open file into a matrix of numbers that remembers where each value came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from properlabels._shared.frames import column_names
from properlabels._shared.names import caseless, quoted, require_distinct
from properlabels.calibration.classes import is_multiclass
from properlabels.calibration.inputs import require_size
from properlabels.calibration.targets import class_columns
from properlabels.errors import InputError
from properlabels.files import _layout, _table
from properlabels.files._source import Source
from properlabels.files.cells import MISSING, as_name, as_number, as_text, cell_text, keyword
from properlabels.files.columns import require_ids
from properlabels.files.notes import note

_CLASS_HEADINGS = {"label", "labels", "class", "target", "truth", "ytrue", "truelabel", "trueclass"}


@dataclass(frozen=True)
class Options:
    """How to read predictions and labels. ``read_predictions_and_labels`` describes each field."""

    logits: bool = False
    id_column: str | None = None
    ignore: Sequence[str] = ()
    missing: Sequence[str] = ()
    encoding: str | None = None
    header: bool | None = None
    match: str | None = None
    task: str = "multilabel"
    classes: Sequence[str] | None = None

    @property
    def multiclass(self) -> bool:
        return is_multiclass(self.task)


@dataclass(frozen=True)
class Matrix:
    """A file's numbers, with the names, ids and row numbers that pair it with another and place an error."""

    file: str
    values: NDArray[Any]
    names: list[str] | None
    ids: pd.Index | None  # named as its column is
    rows: NDArray[np.int64]  # each row's number in the file
    words: dict[str, pd.Index]  # the columns that are neither ids nor values, as text
    doubt: bool  # whether the first row may be a header
    # A file with one column of classes keeps them as typed. Its one column of values holds their positions
    # in ``names``, or NaN, since one-hot rows would be as large as the predictions.
    typed: pd.Index | None = None

    @property
    def width(self) -> int:
        """The number of labels or classes."""
        return len(self.names) if self.names else self.values.shape[1]

    def to_frame(self) -> pd.DataFrame:
        """The values, indexed by id. A column of classes becomes one-hot rows."""
        values = self.values
        if self.typed is not None:
            values = (values == np.arange(self.width)).astype(np.float32)
            values[np.isnan(self.values[:, 0])] = np.nan
        return pd.DataFrame(values, self._index(), self.names, copy=False)

    def to_targets(self) -> pd.DataFrame | pd.Series:
        """Labels as ``calibration`` takes them: a column of classes stays one column, of their names."""
        if self.typed is None:
            return self.to_frame()
        positions = np.nan_to_num(self.values[:, 0], nan=-1).astype(np.intp)
        return pd.Series(pd.Categorical.from_codes(positions, pd.Index(self.names)), self._index())

    def _index(self) -> pd.Index | None:
        return None if self.ids is None else self.ids.rename("id")

    def take(self, order: Any) -> "Matrix":
        """Some rows, in the given order."""
        ids, typed = (None if part is None else part[order] for part in (self.ids, self.typed))
        words = {name: cells[order] for name, cells in self.words.items()}
        return replace(
            self, values=self.values[order], ids=ids, rows=self.rows[order], words=words, typed=typed
        )

    def take_columns(self, order: list[int]) -> "Matrix":
        """Some columns, in the given order. A column of classes must keep all its classes."""
        if order == list(range(self.width)):
            return self
        names = self.names and [self.names[k] for k in order]
        if self.typed is None:
            return replace(self, values=self.values[:, order], names=names)
        moved = np.append(np.argsort(order), np.nan)[np.nan_to_num(self.values, nan=-1).astype(np.intp)]
        return replace(self, values=moved, names=names)

    def place(self, i: int) -> str:
        """Where a row stands in the file, for a message."""
        return f"{self.file}, row {self.rows[i]}"

    def refuse(self, bad: NDArray[np.bool_], cause: str) -> None:
        """Raise for the first entry that is ``bad``."""
        if bad.any():
            i, k = map(int, np.unravel_index(bad.argmax(), bad.shape))
            value = "the cell" if np.isnan(self.values[i, k]) else cell_text(self.values[i, k])
            column = repr(self.names[k]) if self.names else k + 1
            raise InputError(f"{self.place(i)}, column {column}: {value} {cause}")


class _Head(NamedTuple):
    names: list[str]
    sample: list[list[str]]  # the first cells of each column
    headed: bool | None  # None if the first row, which is kept, may be a header
    indexed: bool  # whether the first column is a data frame's index
    read_body: Callable[[set[int], int], _table.Body]  # given the columns of numbers, and the last one needed


def read(source: Source, options: Options, classes: Sequence[str] = ()) -> Matrix:
    """The numbers in a file. With ``classes``, it may hold one column of them instead."""
    file = source.name
    head = _of_rows(source, options, classes) if source.frame is None else _of_frame(source.frame)
    names = head.names
    id_at, keep, others = _select(head, options, classes, file)
    require_size(source.text.lines - 1 if source.text else 1, len(keep), file)
    single = bool(classes) and len(keep) == 1
    numeric = {k for k in keep if not single and (names[k] or not head.headed)}
    columns, rows = head.read_body(numeric, max([*keep, id_at or 0]))
    if not (keep and len(rows)):
        raise InputError(f"{file} holds no numbers. If it has a column of classes, pass --task multiclass.")
    for k in range(len(names)) if source.frame is None else ():
        unused = not any(head.sample[k]) or (head.headed and k in keep)
        if not names[k] and unused and (filled := np.flatnonzero(_words(columns[k]))).size:
            raise InputError(f"{file}, row {rows[filled[0]]}: column {k + 1} has a value but no name.")

    def place(k: int, i: int) -> str:
        return f"{file}, row {rows[i]}, column {repr(names[k]) if names[k] else k + 1}"

    labels = [names[k] for k in keep] if head.headed else None
    typed = None
    if single:
        blank = (MISSING - set(map(caseless, classes))) | set(map(caseless, options.missing))
        typed = pd.Index(["" if caseless(cell) in blank else cell for cell in _words(columns[keep[0]])])
        positions = class_columns(list(typed), classes, partial(place, keep[0]))
        values, labels = np.where(positions < 0, np.nan, positions)[:, None], list(classes)
    else:
        values = _values({k: columns[k] for k in keep}, options, place)
    require_distinct(labels or [], file)
    ids = None if id_at is None else pd.Index(_words(columns[id_at]), name=names[id_at])
    if ids is not None:
        require_ids(ids, rows, file)
    words = {names[k] or f"column {k + 1}": pd.Index(_words(columns[k])) for k in others}
    return Matrix(file, values, labels, ids, rows, words, head.headed is None, typed)


def _of_rows(source: Source, options: Options, classes: Sequence[str]) -> _Head:
    head, bounded = _table.take_head(source), not (options.logits or classes)
    words = set(map(caseless, classes)), set(map(caseless, options.missing))
    start, headed = _layout.find_header(head, options.id_column or "id", bounded, *words)
    headed = options.header if headed is None or options.header else headed
    names = [name if headed else "" for name in _table.headings(source, head, start)]
    begun = head[start + 1 :] if headed else head[start:]
    sample = [[row.cell(k) for row in begun] for k in range(len(names))]
    return _Head(names, sample, headed, False, partial(_table.read_body, source, begun, names))


def _of_frame(frame: pd.DataFrame) -> _Head:
    given = column_names(frame)
    names = [as_name(name) for name in given or [""] * frame.shape[1]]
    columns = [column.array for _, column in frame.items()]
    if indexed := frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        names, columns = [str(frame.index.name or ""), *names], [frame.index.array, *columns]
    sample = [[x or "NA" for x in as_text(column[: min(200, 200_000 // len(names))])] for column in columns]
    return _Head(names, sample, given is not None, indexed, lambda *_: (columns, np.arange(len(frame)) + 1))


def _select(
    head: _Head, options: Options, classes: Sequence[str], file: str
) -> tuple[int | None, list[int], list[int]]:
    """The id column, the columns of values, and the others that hold something."""
    names, sample = head.names, head.sample
    known, missing = set(map(caseless, classes)), set(map(caseless, options.missing))
    used = [k for k, name in enumerate(names) if name or any(sample[k])]
    aside = set(map(caseless, options.ignore))
    kinds = {k: {_layout.kind(cell, known, missing) for cell in sample[k]} - {""} for k in used}
    live = [k for k in used if caseless(names[k]) not in aside]
    id_at = _layout.find_id(names, {k: sample[k] for k in live}, options.id_column, file)
    if len(live) > 1:
        first = live[0]
        numbered = (head.indexed and first == 0) or (
            head.headed and caseless(names[first]) in _layout.UNNAMED
        )
        if id_at is None and (numbered or (kinds[first] == {"word"} and _layout.is_distinct(sample[first]))):
            id_at = first
        elif numbered and id_at != first:  # pandas' row numbers, beside real ids
            used.remove(live.pop(0))
    live = [k for k in live if k != id_at]
    keep = [k for k in live if not kinds[k] or kinds[k] - {"word", "class"}]
    if classes:
        titled = [k for k in live if keyword(names[k]) in _CLASS_HEADINGS - known]
        single = live if len(live) == 1 else titled or [k for k in live if "class" in kinds[k]]
        keep = [k for k in keep if k not in titled]
        if len(keep) != len(classes) and len(single) == 1:
            keep = single
        elif live and len(keep) < 2:
            columns = quoted([names[k] for k in live])
            raise InputError(f"{file}: which of {columns} holds the classes? Pass --ignore for the others.")
    values = set(keep)
    if keep and (extra := [names[k] or f"column {k + 1}" for k in live if k not in values]):
        note(f"{file}: ignored {quoted(extra)}, which is not a label.")
    return id_at, keep, [k for k in used if k != id_at and k not in values]


def _values(columns: dict[int, Any], options: Options, place: Callable[[int, int], str]) -> NDArray[Any]:
    import pyarrow as pa
    import pyarrow.compute as pc

    typed = {k: column.dtype.numpy_dtype for k, column in columns.items() if _holds_numbers(column)}
    dtype = np.result_type(np.float32, *{typed.get(k, np.float64) for k in columns})
    values, texts = np.empty((len(next(iter(columns.values()))), len(columns)), dtype, order="F"), {}
    for at, (k, column) in enumerate(columns.items()):
        if k in typed:
            values[:, at] = column
        else:
            texts[k] = column if hasattr(column, "to_pylist") else pa.array(as_text(column))
            values[:, at] = _table.numbers(texts[k], set(map(caseless, options.missing)), partial(place, k))
    for k, cells in texts.items() if options.logits else ():
        if cells.type != "double" and pc.any(pc.match_substring(cells, ",")).as_py():
            i = pc.index(pc.match_substring_regex(cells, r"^\s*[+-]?[1-9]\d{0,2},\d{3}\s*$"), True).as_py()
            if i >= 0 and any(pc.any(pc.match_substring(x, ".")).as_py() for x in texts.values()):
                raise InputError(
                    f"{place(k, i)}: {cells[i].as_py()!r} is ambiguous, since other cells have a decimal "
                    "point. Use one decimal mark, and no thousands separator."
                )
    for mark in options.missing:
        values[values == as_number(mark)] = np.nan
    return values


def _holds_numbers(column: Any) -> bool:
    return isinstance(column, pd.arrays.NumpyExtensionArray) and column.dtype.kind in "biuf"


def _words(column: Any) -> list[str]:
    if hasattr(column, "to_pylist"):
        return _table.words(column)
    return [cell.strip() for cell in as_text(column)]
