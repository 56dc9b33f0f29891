"""Three views of one table: text, CSV and LaTeX.

A table is a data frame whose cells are ``cells.Number`` objects, plain numbers or text.
"""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd
from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from properlabels._shared.formulas import guarded
from properlabels.errors import InputError
from properlabels.report.cells import Number

# At the start of a row, [ and * would be read as options of the \\ before it. A bare | prints as a dash.
_EXTRA = {
    "[": "{[}",
    "*": "{*}",
    "|": r"\ensuremath{|}",
    "★": r"\ensuremath{\star}",
    "✓": r"\ensuremath{\surd}",
}
_RULES = [UnicodeToLatexConversionRule(RULE_DICT, {ord(c): latex for c, latex in _EXTRA.items()}), "defaults"]
_ENCODER = UnicodeToLatexEncoder(conversion_rules=_RULES, unknown_char_policy="fail")

#: About how many characters fit on a line of a standard article, in each size of type.
_LINE = {"normalsize": 60, "footnotesize": 70, "scriptsize": 76, "tiny": 96}
#: How many lines fit on its page, with room for a caption.
_PAGE = {"normalsize": 41, "footnotesize": 52, "scriptsize": 62, "tiny": 83}


def text(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with each ``Number`` written out, as in "0.695 ± 0.039"."""
    return frame.map(lambda cell: str(cell) if isinstance(cell, Number) else cell)


def csv(frame: pd.DataFrame, *, index: bool = True) -> str:
    """The table's numbers, to seven significant digits.

    A column ``NAME`` of ``Number`` cells is followed by ``NAME spread``, ``NAME low``, ``NAME high`` and
    ``NAME note``, wherever some cell has that part. Text that a spreadsheet would run as a formula gets a
    leading apostrophe.
    """
    names, columns = [], []
    for name, column in frame.items():
        for part, values in _parts(list(column)).items():
            names.append(name if part == "value" else _with_suffix(name, part))
            columns.append([f"{v:.7g}" if isinstance(v, float) and v == v else _safe(v) for v in values])
    table = pd.DataFrame(dict(enumerate(columns)), index=frame.index, dtype=object)
    table.columns = pd.Index(names).set_names(frame.columns.names) if names else frame.columns
    table = table.rename(index=_safe, columns=_safe).rename_axis(
        index=[*map(_safe, table.index.names)], columns=[*map(_safe, table.columns.names)]
    )
    written: str = table.to_csv(index=index, lineterminator="\n")
    return written


def latex(frame: pd.DataFrame, *, index: bool = True, comment: str = "") -> str:
    r"""One ``tabular`` for ``\input``, in ASCII, which needs no package. ``comment`` goes on the line above.

    The columns of a wide or long table share the width of the text, in smaller type, and their cells wrap.
    """
    head, body = _rows(frame, index)
    columns = list(zip(*head, *body, strict=True))
    longest = [max(map(len, column)) + 1 for column in columns]
    wraps = sum(longest) + len(columns) > _LINE["normalsize"] or len(columns[0]) > _PAGE["normalsize"]

    def line(row: Sequence[str]) -> str:
        cells = [(r"\rightskip\fill " if wraps and " " in cell else "") + _escaped(cell) for cell in row]
        return " & ".join(cells) + r" \\"

    size, shares = _shares(columns, longest) if wraps else ("", [])
    kinds = [rf"p{{\dimexpr{share:.3f}\linewidth-2\tabcolsep}}" for share in shares] or ["l"] * len(columns)
    lines = [rf"\begin{{tabular}}{{{''.join(kinds)}}}", r"\hline", *map(line, head), r"\hline"]
    lines += [*map(line, body), r"\hline", r"\end{tabular}"]
    if wraps:
        lines = [rf"\noindent{{\{size}\setlength{{\tabcolsep}}{{2pt}}%", *lines[:-1], lines[-1] + "}"]
    return "\n".join([*([f"% {' '.join(comment.split())}"] if comment else []), *lines, ""])


def _parts(column: list[Any]) -> dict[str, list[Any]]:
    """One column as the CSV's columns. Among numbers, a cell of text is a note, and a dash is blank."""
    if not any(isinstance(cell, Number) for cell in column):
        return {"value": column}
    cells = [
        cell
        if isinstance(cell, Number)
        else Number(math.nan, note="" if pd.isna(cell) or cell == "–" else str(cell))
        for cell in column
    ]
    parts = {part: [getattr(cell, part) for cell in cells] for part in ("value", "spread", "low", "high")}
    parts = {part: values for part, values in parts.items() if part == "value" or pd.notna(values).any()}
    return parts | ({"note": [cell.note for cell in cells]} if any(cell.note for cell in cells) else {})


def _with_suffix(name: object, part: str) -> object:
    return (*name[:-1], f"{name[-1]} {part}") if isinstance(name, tuple) else f"{name} {part}"


def _safe(cell: object) -> object:
    return guarded(cell) if isinstance(cell, str) else cell


def _rows(frame: pd.DataFrame, index: bool) -> tuple[list[list[str]], list[list[str]]]:
    """The rows of headings and the rows of cells, as text, each led by its labels if ``index``."""
    levels = range(frame.index.nlevels if index else 0)
    head = [
        [*("" for _ in levels), *map(_one_line, frame.columns.get_level_values(depth))]
        for depth in range(frame.columns.nlevels)
    ]
    for level in levels:
        corner = [frame.index.names[level], frame.columns.names[-1] if level == levels[-1] else None]
        head[-1][level] = " / ".join(map(_one_line, filter(None, corner)))
    labels = [frame.index.get_level_values(level) for level in levels]
    body = zip(*labels, *(column for _, column in frame.items()), strict=True)
    return head, [[*map(_one_line, row)] for row in body]


def _shares(columns: Sequence[Sequence[str]], longest: Sequence[int]) -> tuple[str, list[float]]:
    """The largest type in which the table fits a page with no broken word, and each column's share."""
    words = [max(len(word) for cell in column for word in cell.split(" ")) + 2 for column in columns]
    for size in list(_LINE)[1:]:
        for most in range(max(longest), -1, -1):  # the widest columns give way first
            widths = [max(word, min(cell, most)) for word, cell in zip(words, longest, strict=True)]
            if sum(widths) <= _LINE[size]:
                break
        height = sum(
            max(len(textwrap.wrap(cell, width - 1)) for cell, width in zip(row, widths, strict=True))
            for row in zip(*columns, strict=True)
        )
        if sum(widths) <= _LINE[size] and height <= _PAGE[size]:
            break
    return size, [math.floor(1000 * width / sum(widths)) / 1000 for width in widths]


def _one_line(cell: object) -> str:
    if pd.isna(cell):
        return "--"
    return " ".join(str(cell).split()).replace(" × ", "\N{NO-BREAK SPACE}×\N{NO-BREAK SPACE}")


def _escaped(cell: str) -> str:
    try:
        return str(_ENCODER.unicode_to_latex(cell))
    except ValueError as error:
        raise InputError(f"The cell {cell!r} cannot be written in LaTeX. {error}") from None
