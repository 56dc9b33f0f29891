"""The marks sheet as an .xlsx workbook, which is changed in place.

Every row and column stays where the instructor left it, and only cells with a new value are written. So their
sheets, formulas, comments and colours stay too, and still belong to the same students.
"""

import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from properlabels.errors import InputError
from properlabels.files.cells import as_name, cell_text, keyword
from properlabels.labs import tables
from properlabels.labs.gradebook import _columns

_TITLE = "marks"
_TYPING_COLOUR = "FFF8DC"
_HEADINGS_WITHIN = 50  # rows


class Workbook:
    """The workbook at ``path``, or else a new one. ``table`` holds the marks as they were last calculated."""

    def __init__(self, path: Path | None) -> None:
        import openpyxl

        if path is None:
            self._book, self._header = openpyxl.Workbook(), 1
            self._sheet = self._book.active
            self._sheet.title, self._sheet.freeze_panes = _TITLE, "C2"
            self.table = tables.Table([], {})
        else:
            self._book = _load(path, data_only=False)
            self._sheet, self._header = _find_marks(self._book, path)
            self.table = self._read(path)
        self._names = _columns.names(self.table.headings)

    def formulas(self, number: int) -> dict[str, str]:
        """The formulas that a row has in our columns, by column. They will be replaced by their values."""
        cells = zip(self._names, self._sheet[number], strict=False)
        return {name: _text(cell) for name, cell in cells if cell.data_type == "f" and _columns.is_ours(name)}

    def is_annotated(self, number: int) -> bool:
        """Whether the instructor has commented on a cell of this row, or coloured one."""
        return any(
            cell.comment
            or (cell.fill.fill_type and not str(cell.fill.fgColor.value).endswith(_TYPING_COLOUR))
            for cell in self._sheet[number]
        )

    def free_rows(self, taken: Iterable[int | None], count: int) -> list[int]:
        """Places for new rows: those of earlier rows that are not ``taken``, and then those at the end."""
        end = max(self.table.rows, default=self._header) + 1
        return [*sorted(self.table.rows.keys() - set(taken)), *range(end, end + count)][:count]

    def write(self, names: Sequence[str], rows: Mapping[int, Mapping[str, str]]) -> bytes:
        """The workbook with these rows, by their numbers. Only the columns in ``names`` are touched."""
        for place, (heading, name) in enumerate(zip(self.table.headings, self._names, strict=True), start=1):
            if heading and keyword(heading) != keyword(name):  # it would be taken for one of ours next time
                self._set(self._header, place, name)
        added = [name for name in names if name not in self._names]
        places = {name: place for place, name in enumerate([*self._names, *added], start=1)}
        for name in added:
            self._add_column(name, places[name])
        for number, cells in rows.items():
            earlier = dict(zip(self._names, self.table.rows.get(number, ()), strict=False))
            formulas = self.formulas(number) if earlier else {}
            for name in names:
                if tables.fit_in_cell(text := cells.get(name, "")) != earlier.get(name) or name in formulas:
                    cell = self._set(number, places[name], _columns.value(name, text))
                    if name not in earlier:
                        _style(cell, name)
        if self._sheet.auto_filter.ref or not self._names:
            self._sheet.auto_filter.ref = f"A{self._header}:{self._sheet.dimensions.partition(':')[2]}"
        buffer = io.BytesIO()
        self._book.save(buffer)
        return buffer.getvalue()

    def _read(self, path: Path) -> tables.Table:
        """The cells as text. A formula gives its saved result, or else itself."""
        cells = list(self._sheet.iter_rows(min_row=self._header))
        has_formulas = any(cell.data_type == "f" for row in cells for cell in row)
        results = _load(path, data_only=True)[self._sheet.title] if has_formulas else self._sheet

        def shown(cell: Any) -> str:
            result = results[cell.coordinate]
            return _text(cell if result.value is None and result.data_type != "str" else result)

        headings, *rows = ([shown(cell) for cell in row] for row in cells)
        return tables.Table(headings, {n: row for n, row in enumerate(rows, self._header + 1) if any(row)})

    def _add_column(self, name: str, place: int) -> None:
        from openpyxl.styles import Font

        heading = self._set(self._header, place, name)
        _style(heading, name)
        heading.font = Font(bold=True)
        width = 48 if _columns.is_long(name) else 20 if name in {"student", "lab", "name", "status"} else 14
        sizes = self._sheet.column_dimensions
        if not any(size.min and size.min <= place <= size.max for size in sizes.values()):  # none may overlap
            sizes[heading.column_letter].width = width

    def _set(self, number: int, place: int, value: str | float) -> Any:
        """Write one cell, and return it. Text stays text, even if it looks like a formula."""
        for merged in list(self._sheet.merged_cells.ranges):
            if self._sheet.cell(number, place).coordinate in merged:
                self._sheet.unmerge_cells(str(merged))
        cell = self._sheet.cell(number, place)
        cell.value = tables.fit_in_cell(value) or None if isinstance(value, str) else value
        if isinstance(cell.value, str):
            cell.data_type = "s"
        return cell


def _load(path: Path, *, data_only: bool) -> Any:
    import openpyxl

    try:
        with warnings.catch_warnings():  # its other warnings name what it cannot keep
            warnings.filterwarnings("ignore", "Workbook contains no default style")
            return openpyxl.load_workbook(io.BytesIO(path.read_bytes()), data_only=data_only, rich_text=True)
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(
            f"{path} is no whole workbook ({error}). Restore it, or choose another --output."
        ) from None


def _find_marks(book: Any, path: Path) -> tuple[Any, int]:
    """The sheet that holds the marks, and the row of its headings. An instructor may have copied it."""
    wanted = {keyword(name) for name in (*_columns.BASIC, _columns.FINGERPRINT)}
    found = {
        (sheet, number): (sheet.title == _TITLE, count)
        for sheet in book.worksheets
        for number, row in enumerate(sheet.iter_rows(max_row=min(sheet.max_row, _HEADINGS_WITHIN)), start=1)
        if (count := len(wanted & {keyword(_text(cell)) for cell in row})) > 2
    }
    best = [place for place, rank in found.items() if rank == max(found.values())]
    if not best:
        raise InputError(f"{path} has no header of a marks sheet. Put it back, or choose another --output.")
    if len({sheet for sheet, _ in best}) > 1:
        raise InputError(f"{path} has several sheets of marks. Rename the one that counts to {_TITLE!r}.")
    return best[0]


def _text(cell: Any) -> str:
    value = getattr(cell.value, "text", cell.value)  # an array formula is an object
    return as_name(cell_text(value)).replace("\r\n", "\n").replace("\r", "\n")


def _style(cell: Any, name: str) -> None:
    from openpyxl.styles import Alignment, PatternFill

    cell.alignment = Alignment(vertical="top", wrap_text=_columns.is_long(name))
    if _columns.is_text(name):
        cell.number_format = "@"  # so that a comment such as "- vague" is no formula
    if _columns.is_for_typing(name):
        cell.fill = PatternFill("solid", fgColor=_TYPING_COLOUR)
