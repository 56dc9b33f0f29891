"""Delimited text: decode it, find its delimiter, and split it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from properlabels.errors import InputError
from properlabels.files.cells import as_number, keyword
from properlabels.files.notes import note

_MARKED = ["utf-8-sig", "utf-16", "utf-32"]  # a byte-order mark outranks --encoding
_ENCODINGS = [*_MARKED, "utf-8", "utf-16-le", "utf-16-be", "cp1252"]
_JSON = re.compile(r'\s*(\{\s*"|\[\s*(["{\[]|-?[\d.e-]+\s*,))')
_DELIMITERS = "\t;|,"  # the comma loses ties, since it may be a decimal comma


class Text:
    """A file's text, held as UTF-8, which takes a quarter of a StringIO's memory."""

    def __init__(self, raw: bytes, name: str, encoding: str | None, headings: Collection[str]) -> None:
        text = _decode(raw, name, encoding)
        if _JSON.match(text):
            raise InputError(
                f"{name} is JSON or JSON Lines, and a table is needed. Convert it to CSV, for example with "
                "pandas.read_json or pandas.json_normalize."
            )
        data = raw if text.isascii() and len(text) == len(raw) else text.encode()  # spares a copy
        for ending in (b"\x1a", b"```", b"```\n", b"```\r\n"):  # DOS's end mark, or a pasted table's fence
            data = data.removesuffix(ending)
        self._name, self._data, self.lines = name, data, data.count(b"\n") + (not data.endswith(b"\n"))
        head = list(islice(self._lines(), max(4, min(200, 2**20 * self.lines // (len(data) + 1)))))
        self._declared = re.fullmatch(r'"?sep=(.)"?[,;\s]*', head[0], re.IGNORECASE) if head else None
        self._delimiter = self._declared[1] if self._declared else _delimiter(head, headings)
        self._one_line_each = True

    def _lines(self) -> Iterator[str]:
        comment = True  # numpy.savetxt puts its header behind a hash
        for line in io.TextIOWrapper(io.BytesIO(self._data), "utf-8", newline=""):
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

    def columns(self, first: int, width: int, numeric: Collection[int]) -> list[Any] | None:
        """The cells from line ``first`` on, at Arrow's speed. None unless each line is ``width`` cells.

        The ``numeric`` columns are numbers if all their cells are plain ones or empty. The rest is text.
        """
        import pyarrow as pa
        import pyarrow.csv

        # Arrow closes a last quotation silently, and opens none after a space.
        last = self._data[self._data.rfind(b"\n", 0, -1) + 1 :]
        if last.count(b'"') % 2 or (b" " in self._data and b' "' in self._data) or not self._one_line_each:
            return None
        names, block = list(map(str, range(width))), max(2**20, 2**10 * width)
        for numbers in (numeric, ()) if numeric else ((),):
            types = {str(k): pa.float64() if k in numbers else pa.string() for k in range(width)}
            with suppress(ValueError):
                table = pyarrow.csv.read_csv(
                    pa.BufferReader(self._data),
                    pyarrow.csv.ReadOptions(
                        use_threads=False, block_size=block, skip_rows=first - 1, column_names=names
                    ),
                    pyarrow.csv.ParseOptions(delimiter=self._delimiter, ignore_empty_lines=False),
                    pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], check_utf8=False),
                )
                return table.columns if len(table) == self.lines - first + 1 else None
        return None


def _decode(raw: bytes, name: str, encoding: str | None) -> str:
    import chardet

    sample = 2**16 if raw.isascii() else len(raw) + 1  # the only accent may be in the last row
    found = chardet.detect(raw, max_bytes=sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    codec = found if encoding is None or found.lower() in _MARKED else encoding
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
