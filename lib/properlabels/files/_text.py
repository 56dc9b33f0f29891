"""Delimited text: decode it, find its delimiter, and split it."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from mmap import mmap
from typing import Any

import numpy as np

from properlabels.calibration.inputs import Floats
from properlabels.errors import InputError
from properlabels.files.cells import as_number, keyword
from properlabels.files.notes import note

_MARKED = ["utf-8-sig", "utf-16", "utf-32"]  # a byte-order mark outranks --encoding
_JSON = re.compile(rb'\s*(\{\s*"|\[\s*(["{\[]|-?[\d.e-]+\s*,))')
_DELIMITERS = "\t;|,"  # the comma loses ties, since it may be a decimal comma


class Text:
    """A file's text, held as UTF-8, which takes a quarter of a StringIO's memory."""

    def __init__(self, raw: bytes | mmap, name: str, encoding: str | None, headings: Collection[str]) -> None:
        plain, breaks = _scan(data := memoryview(raw))
        if not plain or encoding is not None:
            breaks = _scan(data := memoryview(_decode(bytes(data), name, encoding).encode()))[1]
        if _JSON.match(data):
            raise InputError(
                f"{name} is JSON or JSON Lines, and a table is needed. Convert it to CSV, for example with "
                "pandas.read_json or pandas.json_normalize."
            )
        tail = bytes(data[-4096:])  # it may hold DOS's end mark, or a pasted table's fence
        end = tail[len(tail.removesuffix(b"\x1a").rstrip(b"\r\n").removesuffix(b"```").rstrip(b"\r\n")) :]
        data, self.lines = data[: len(data) - len(end)], breaks - end.count(b"\n") + 1
        self._name, self._data = name, data
        head = list(islice(self._lines(), max(4, min(200, 2**20 * self.lines // (len(data) + 1)))))
        self._declared = re.fullmatch(r'"?sep=(.)"?[,;\s]*', head[0], re.IGNORECASE) if head else None
        self._delimiter = self._declared[1] if self._declared else _delimiter(head, headings)
        self._one_line_each = True

    def _lines(self) -> Iterator[str]:
        import pyarrow as pa

        comment = True  # numpy.savetxt puts its header behind a hash
        for line in io.TextIOWrapper(pa.BufferReader(self._data), "utf-8", newline=""):
            comment = comment and line.startswith("# ")
            yield line[2:] if comment else line

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each record, with its number in a spreadsheet."""
        lines = map(str.strip, self._lines()) if self._delimiter == " " else self._lines()
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        number = 1
        try:
            for cells in reader:
                self._one_line_each = reader.line_num == number
                if number > 1 or not self._declared:
                    yield number, cells
                number += 1
        except csv.Error as error:
            cause = f"a quotation mark is unclosed or stray ({error})"
            raise InputError(f"{self._name}, row {number}: {cause}.") from None

    def columns(self, first: int, width: int, numeric: Collection[int]) -> tuple[list[Any], Floats] | None:
        """The cells from line ``first`` on, at Arrow's speed. None unless each line is ``width`` cells.

        The ``numeric`` columns are numbers if all their cells are plain ones or empty, and are then views of
        the matrix that is returned with them. The rest is text.
        """
        # Arrow closes a last quotation silently, and opens none after a space.
        last = bytes(self._data[-(2**20) :]).rpartition(b"\n")[2]
        source: Any = self._data.obj
        spaced = source.find(b" ", 0) >= 0 and source.find(b' "', 0) >= 0
        if last.count(b'"') % 2 or spaced or not self._one_line_each:
            return None
        for numbers in (sorted(numeric), []) if numeric else ([],):
            with suppress(ValueError):
                return self._parsed(first, width, numbers)
        return None

    def _parsed(self, first: int, width: int, numbers: list[int]) -> tuple[list[Any], Floats] | None:
        """Numbers go to their matrix a block at a time, so that the file is never held twice."""
        import pyarrow as pa
        import pyarrow.csv

        types = {str(k): pa.string() for k in range(width)} | {str(k): pa.float64() for k in numbers}
        blocks = pyarrow.csv.open_csv(
            pa.BufferReader(self._data),
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=max(2**21, 2**10 * width),
                skip_rows=first - 1,
                column_names=list(types),
            ),
            pyarrow.csv.ParseOptions(delimiter=self._delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], check_utf8=False),
        )
        matrix, filled = np.empty((self.lines - first + 1, len(numbers)), order="F"), 0
        texts: dict[int, list[Any]] = {k: [] for k in set(range(width)) - set(numbers)}
        for block in blocks:
            if numbers:
                matrix[filled : filled + len(block)] = block.select(numbers).to_tensor(
                    null_to_nan=True, row_major=False
                )
            for k, parts in texts.items():
                parts.append(block.column(k))
            filled += len(block)
        columns = {k: pa.chunked_array(parts, pa.string()) for k, parts in texts.items()}
        columns |= {k: pa.array(matrix[:, at]) for at, k in enumerate(numbers)}
        return ([columns[k] for k in range(width)], matrix) if filled == len(matrix) else None


def _scan(data: memoryview) -> tuple[bool, int]:
    """Whether the bytes are ASCII with no NUL, and how many line feeds they hold."""
    plain, breaks, codes = True, 0, np.frombuffer(data, np.int8)
    for start in range(0, len(codes), 2**18):  # a piece stays in the processor's cache
        piece = codes[start : start + 2**18]
        plain, breaks = plain and bool(piece.min() > 0), breaks + int(np.count_nonzero(piece == 10))
    return plain, breaks


def _decode(raw: bytes, name: str, encoding: str | None) -> str:
    # JSON's rule tells the forms of Unicode apart, by a byte-order mark or by where the zero bytes fall.
    found = json.detect_encoding(raw)
    codec = found if found in _MARKED else encoding or found
    if encoding is None and found == "utf-8" and raw.decode(errors="ignore").encode() != raw:
        codec = "cp1252"
    try:
        text = raw.decode(codec)
    except LookupError:
        raise InputError(f"Unknown encoding {codec!r}. Examples: utf-8, cp1252, shift_jis.") from None
    except UnicodeDecodeError as error:
        row = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, row {row}: this is not {codec} text. Name it with --encoding.") from None
    if "\0" in text:
        row = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{name}, row {row}: there is a NUL byte. The file is damaged, or is not a table.")
    if encoding is None and not codec.lower().startswith("utf") and (accent := re.search(r"[^\0-~]", text)):
        shown = text[max(accent.start() - 10, 0) :][:40]
        note(f"{name} is not UTF-8, and was read as cp1252: {shown!r}. If that is garbled, pass --encoding.")
    return text


def _delimiter(head: list[str], headings: Collection[str]) -> str:
    def evidence(delimiter: str) -> tuple[int, int]:
        records: list[list[str]] = []
        with suppress(csv.Error):  # the full read reports it, with its row
            reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
            records.extend(cells for cells in reader if len(cells) > 1)
        found = (set(headings).intersection(map(keyword, cells)) for cells in records[:20])
        headed = max(map(len, found), default=0)
        return headed, max(Counter(map(len, records)).values(), default=0)

    support = {delimiter: evidence(delimiter) for delimiter in _DELIMITERS}
    best = max(support, key=support.__getitem__)
    lines = [line.strip() for line in head if line.strip()]
    last = lines[-1].split() if lines else []
    if support[best][0] > 1:
        return best
    if len(last) > 1 and best not in lines[-1] and all(as_number(cell) is not None for cell in last):
        return " "
    if best == "," and len(lines) > 1 and "," not in lines[0]:  # one column with decimal commas?
        values = [re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines[1:]]
        if all(values) and any(value and value[1] not in {None, ",0", ",1"} for value in values):
            return ";"
    return best
