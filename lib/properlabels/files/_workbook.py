"""The sheets of an xlsx workbook as rows of text."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from properlabels.errors import InputError
from properlabels.files.cells import cell_text, keyword


class Workbook:
    """Reads cells as they were last calculated. Formulas are never run."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name = stream, name
        self._written = self._load(data_only=False)
        self.sheets: list[str] = [sheet.title for sheet in self._written.worksheets]

    def _load(self, data_only: bool) -> Any:
        import openpyxl

        with warnings.catch_warnings():  # about styles and extensions, which are not read
            warnings.simplefilter("ignore")
            book = openpyxl.load_workbook(self._stream, read_only=True, data_only=data_only, keep_links=False)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record them wrongly, which would hide rows
        return book

    def tables(self, prefer: tuple[str, ...]) -> list[str]:
        """The visible sheets that look most like the table: cover sheets and notes are passed over."""

        def likeness(sheet: Any) -> tuple[bool, bool, bool]:
            head = islice(sheet.iter_rows(values_only=True), 50)
            rows = [cells for row in head if (cells := [cell for cell in row if cell is not None])]
            named = keyword(sheet.title) in prefer
            tabular = sum(len(cells) > 1 for cells in rows) > 1
            return bool(rows), named or tabular, named

        scores = {s.title: likeness(s) for s in self._written.worksheets if s.sheet_state == "visible"}
        return [title for title, score in scores.items() if score[0] and score == max(scores.values())]

    def rows(self, title: str) -> Iterator[tuple[int, list[str]]]:
        """Each row of a sheet, with its number."""
        results: Iterator[Any] | None = None  # a second pass, started only if there is a formula
        for number, row in enumerate(self._written[title].iter_rows(), start=1):
            if any(cell.data_type == "f" for cell in row):
                results = results or enumerate(self._load(data_only=True)[title].iter_rows(), start=1)
                row = self._results(row, next(cells for n, cells in results if n == number), number)
            yield number, [_shown(cell) for cell in row]

    def _results(self, row: Any, calculated: Any, number: int) -> Any:
        for cell, result in zip(row, calculated, strict=True):
            if cell.data_type == "f" and result.value is None and result.data_type != "str":
                raise InputError(
                    f"{self._name}, row {number}: cell {cell.coordinate} is a formula with no saved result. "
                    "Open the workbook in a spreadsheet and save it again."
                )
        return calculated


def _shown(cell: Any) -> str:
    text = cell_text(cell.value)
    if isinstance(cell.value, bool):
        return text.upper()
    if text.isdigit() and cell.data_type == "n" and re.fullmatch("00+", cell.number_format or ""):
        return text.zfill(len(cell.number_format))  # an id that is shown as 007
    return text
