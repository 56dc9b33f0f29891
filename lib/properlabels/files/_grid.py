"""Turn an open file into a matrix of numbers that remembers where each value came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from properlabels._shared.doubt import Choice, Doubt, showing
from properlabels._shared.names import caseless, quoted, require_distinct
from properlabels.calibration.classes import is_multiclass
from properlabels.calibration.inputs import IGNORE_INDEX, require_size
from properlabels.errors import InputError
from properlabels.files import _layout, _table
from properlabels.files._source import Source
from properlabels.files.cells import MISSING, as_number, as_text, cell_text, is_distinct, titled
from properlabels.files.columns import require_ids
from properlabels.files.notes import note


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
    blank: Literal["absent", "unknown"] | None = None
    as_matched: bool = False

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
    headings: list[str]  # of all columns, with "column 2" for one that has none
    columns: list[int]  # where the values stand among those
    reading: tuple[str, ...]  # sentences that say how it was read
    gaps: NDArray[np.int64]  # the numbers of the empty rows, if there are no ids
    headed: bool | None  # None if the first row of values could be a header
    # A file with one column of classes keeps them as typed. Its one column of values holds their positions
    # in ``names``, or NaN, since one-hot rows would be as large as the predictions.
    typed: pd.Index | None = None

    @property
    def width(self) -> int:
        """The number of labels or classes."""
        return len(self.names) if self.names else self.values.shape[1]

    @property
    def titles(self) -> list[str]:
        """The names, or else the positions from 0."""
        return self.names or list(map(str, range(self.width)))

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

    def without_empty(self, wanted: Sequence[str] | None) -> "Matrix":
        """The table without the columns that are wholly blank, unless they are ``wanted``."""
        names, values = set(map(caseless, wanted or ())), self.values
        empty = [k for k in np.flatnonzero(np.isnan(values[0])) if np.isnan(values[:, k]).all()]
        kept = [k for k, name in enumerate(self.titles) if k not in empty or caseless(name) in names]
        return self.take_columns(kept) if kept else self

    def with_gaps(self, length: int = 0) -> "Matrix":
        """The empty rows put back as blanks. Those at the end are put back only to reach ``length``."""
        gaps = self.gaps[: max(length - len(self.rows), int((self.gaps < self.rows[-1]).sum()))]
        if not len(gaps):
            return self
        places = np.searchsorted(self.rows, gaps)

        def spread(cells: pd.Index) -> pd.Index:
            return pd.Index(np.insert(cells.to_numpy(object), places, ""), name=cells.name)

        return replace(
            self,
            values=np.insert(self.values, places, np.nan, axis=0),
            rows=np.insert(self.rows, places, gaps),
            words={name: spread(cells) for name, cells in self.words.items()},
            typed=None if self.typed is None else spread(self.typed),
            gaps=gaps[:0],
        )

    def place(self, i: int) -> str:
        """Where a row stands in the file, for a message."""
        return f"{self.file}, row {self.rows[i]}"

    def leaving_out(self, columns: NDArray[np.bool_]) -> list[Choice]:
        """The options that take some columns out of the values, unless that would leave none."""
        names = [self.names[k] if self.names else f"column {k + 1}" for k in np.flatnonzero(columns)]
        if not 0 < len(names) < self.width:
            return []
        found: list[Choice] = [(f"If {quoted(names)} is no label or class", {"ignore": names})]
        cells = pd.Index(self.values[:, columns.argmax()])
        if self.names and self.ids is None and len(names) == 1 and cells.is_unique and not (cells % 1).any():
            found.append((f"If {names[0]!r} holds the ids", {"id": names[0]}))
        return found

    def refuse(self, bad: NDArray[np.bool_], cause: str, *choices: Choice) -> None:
        """Raise for the first entry that is ``bad``."""
        if bad.any():
            i, k = map(int, np.unravel_index(bad.argmax(), bad.shape))
            value = "the cell" if np.isnan(self.values[i, k]) else cell_text(self.values[i, k])
            column = repr(self.names[k]) if self.names else k + 1
            raise Doubt(f"{self.place(i)}, column {column}: {value} {cause}", *choices)


def read(source: Source, options: Options, scores: Matrix | None = None) -> Matrix:
    """The predictions in a file; or, given the ``scores``, their labels."""
    file, predicted = source.name, scores.titles if scores else []
    binary = (options.classes or predicted) if len(predicted) == 1 else ()
    classes = predicted if options.multiclass else binary
    head = _layout.read_head(source, options, classes)
    names = titled(head.names)
    # In a file that is given twice, the predictions cannot be the labels too.
    taken = scores.columns if scores and source.text and scores.file == file else []
    id_at, keep, single, others = _layout.select(head, options, predicted, classes, file, taken)
    require_size(source.text.lines - 1 if source.text else 1, len(keep), file)
    numeric = {k for k in keep if not single and (head.names[k] or not head.headed)}
    columns, rows, parsed = head.read_body(numeric, max([*keep, id_at or 0]))
    if not (keep and len(rows)):
        as_classes = [("If it has a column of classes", {"task": "multiclass"})]
        cause = "has no labels beside its predictions. Head them 'label'" if taken else "holds no numbers"
        raise Doubt(f"{file} {cause}.", *(as_classes if others and predicted[1:] else ()))
    for k in range(len(names)) if source.frame is None else ():
        unused = not any(head.sample[k]) or (head.headed and k in keep)
        if not head.names[k] and unused and (filled := np.flatnonzero(_words(columns[k]) != "")).size:
            raise InputError(f"{file}, row {rows[filled[0]]}: column {k + 1} has a value but no name.")

    kind = "Labels" if predicted else "Predictions"
    roles = {"Ids": [] if id_at is None else [id_at], kind: keep, "Left out": others}
    said = [f"{role}: {quoted([names[k] for k in at], 12)}." for role, at in roles.items() if at]
    reading = f"{file}, {len(rows):,} rows. {' '.join(said)}"
    if unasked := [names[k] for k in others if head.names[k] and k not in head.ignored]:
        note(f"{file}: left out {quoted(unasked, 20)}, as neither ids nor values.")
    labels = [names[k] for k in keep] if head.headed else None
    require_distinct(labels or [], file)
    typed, values = None, np.full((len(rows), 1), np.nan)
    if single:
        blank = (MISSING - set(map(caseless, classes))) | {str(IGNORE_INDEX), *map(caseless, options.missing)}
        typed = _words(columns[keep[0]]).rename(names[keep[0]])
        typed = typed.where(~typed.isin([cell for cell in typed.unique() if caseless(cell) in blank]), "")
    elif parsed is not None and parsed.shape[1] == len(keep):
        values = parsed
    else:
        with showing(reading):
            kept = {k: columns[k] for k in keep}
            values = _values(kept, options, names, lambda i: f"{file}, row {rows[i]}")
    for mark in options.missing:
        values[values == as_number(mark)] = IGNORE_INDEX
    ids = None if id_at is None else _words(columns[id_at]).rename(head.names[id_at])
    if ids is not None:
        no_id = "If that column does not name the rows", {"ignore": [names[id_at or 0]], "id": None}
        with showing(reading):
            require_ids(ids, rows, file, no_id)
    # Labels that the model does not predict may be many, and only a column of distinct cells can pair rows.
    texts = [k for k in others if k in head.ignored or head.is_text(k) or is_distinct(head.sample[k])]
    words = {names[k]: _words(columns[k]).rename(names[k]) for k in (texts if predicted else others)}
    gaps = _table.empty_rows(source, head.above, rows, len(names)) if ids is None else rows[:0]
    return Matrix(file, values, labels, ids, rows, words, names, keep, (reading,), gaps, head.headed, typed)


def _values(
    columns: dict[int, Any], options: Options, names: list[str], row: Callable[[int], str]
) -> NDArray[Any]:
    """The columns as one matrix. A blank is NaN, and a word given as ``missing`` is ``IGNORE_INDEX``."""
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
            values[:, at] = _table.numbers(texts[k], set(map(caseless, options.missing)), names[k], row)
    for k, cells in texts.items() if options.logits else ():
        if cells.type != "double" and pc.any(pc.match_substring(cells, ",")).as_py():
            i = pc.index(pc.match_substring_regex(cells, r"^\s*[+-]?[1-9]\d{0,2},\d{3}\s*$"), True).as_py()
            if i >= 0 and any(pc.any(pc.match_substring(x, ".")).as_py() for x in texts.values()):
                raise InputError(
                    f"{row(i)}, column {names[k]!r}: {cells[i].as_py()!r} is ambiguous, since other cells "
                    "have a decimal point. Use one decimal mark, and no thousands separator."
                )
    return values


def _holds_numbers(column: Any) -> bool:
    return isinstance(column, pd.arrays.NumpyExtensionArray) and column.dtype.kind in "biuf"


def _words(column: Any) -> pd.Index:
    if hasattr(column, "to_pylist"):
        return _table.words(column)
    return pd.Index([cell.strip() for cell in as_text(column)])
