r"""A table as a LaTeX float for ``\input``. It needs the packages booktabs and graphicx."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd
from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from properlabels.errors import InputError
from properlabels.report import export, plain
from properlabels.report.cells import Number

# At the start of a row, [ and * would be read as options of the \\ before it. A bare | prints as a dash.
_EXTRA = {
    "[": "{[}",
    "*": "{*}",
    "|": r"\ensuremath{|}",
    "★": r"\ensuremath{\star}",
    "✓": r"\ensuremath{\surd}",
    "−": r"\ensuremath{-}",
}
_RULES = [UnicodeToLatexConversionRule(RULE_DICT, {ord(c): latex for c, latex in _EXTRA.items()}), "defaults"]
_ENCODER = UnicodeToLatexEncoder(conversion_rules=_RULES, unknown_char_policy="fail")

# Widths are in characters. A table that is somewhat wider than its place is scaled down.
_COLUMN = 64  # a wider table spans both columns of a page
_PAGE = 120  # a wider table is cut into blocks, one under another
_LONGEST_CELL = 40  # longer text wraps
_SHORT_HEADING = 14  # a longer heading wraps, unless its column is as wide
_TALL = 30  # lines; a taller table may have to be scaled to fit a page
_FIT_WIDTH = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_FIT_HEIGHT = r"\resizebox*{!}{\ifdim\totalheight>.8\textheight.8\textheight\else\totalheight\fi}{%"


@dataclass(frozen=True)
class _Column:
    headings: Sequence[str]
    cells: Sequence[object]

    @property
    def longest(self) -> int:
        return max((len(_text(cell)) for cell in self.cells), default=0)

    @property
    def wraps(self) -> bool:
        return self.longest > _LONGEST_CELL

    @property
    def width(self) -> int:
        words = [len(word) for cell in (*self.headings, *self.cells) for word in _text(cell).split(" ")]
        heading = min(max(map(len, self.headings)), _SHORT_HEADING)
        return max(min(self.longest, _LONGEST_CELL), heading, *words)

    @property
    def numeric(self) -> bool:
        return any(isinstance(cell, Number | int | float) for cell in self.cells)


def table(frame: pd.DataFrame, *, index: bool = True, caption: str = "", label: str = "") -> str:
    """The table in ASCII, with its ``caption``, which is Markdown. Its reference is ``tab:LABEL``.

    A narrow table fits one column of a two-column page, and a wider one spans both.
    """
    if index:
        frame, caption = export.without_shared_label(frame, caption)
    labels = _label_columns(frame) if index else []
    depths = range(frame.columns.nlevels)
    values = [
        _Column([_text(frame.columns.get_level_values(depth)[place]) for depth in depths], list(column))
        for place, (_, column) in enumerate(frame.items())
    ]
    if not index:
        labels, values = values[:1], values[1:]
    blocks = _blocks(labels, values)
    lines = _tabular(blocks, len(labels), grouped=index and len(labels) > 1)
    wrapped = sum(len(_text(cell)) // _LONGEST_CELL for column in (*labels, *values) for cell in column.cells)
    boxes = [_FIT_HEIGHT, _FIT_WIDTH] if len(lines) + wrapped > _TALL else [_FIT_WIDTH]

    if any(isinstance(cell, Number) and cell.best for column in values for cell in column.cells):
        caption += " The best mean is in bold."
    kind = "table" if len(blocks) == 1 and _width(blocks[0]) <= _COLUMN else "table*"
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            rf"\begin{{{kind}}}",
            r"\centering",
            *([rf"\caption{{{_prose(caption)}}}"] if caption.strip() else []),
            *([rf"\label{{tab:{label}}}"] if label else []),
            r"\medskip\footnotesize\setlength{\tabcolsep}{4pt}",
            *boxes,
            *lines[:-1],
            lines[-1] + "}" * len(boxes),
            rf"\end{{{kind}}}",
            "",
        ]
    )


def _label_columns(frame: pd.DataFrame) -> list[_Column]:
    """A column for each level of the index. An outer label is written once for its group of rows."""
    rows = [row if isinstance(row, tuple) else (row,) for row in frame.index]
    columns, last = [], frame.index.nlevels - 1
    for level, name in enumerate(frame.index.names):
        corner = filter(None, [name, frame.columns.names[-1] if level == last else None])
        cells = [
            "" if level < last and place and rows[place - 1][: level + 1] == row[: level + 1] else row[level]
            for place, row in enumerate(rows)
        ]
        headings = [*[""] * (frame.columns.nlevels - 1), " / ".join(map(_text, corner))]
        columns.append(_Column(headings, list(map(_text, cells))))
    return columns


def _width(columns: Sequence[_Column]) -> int:
    return sum(column.width + 1 for column in columns)


def _blocks(labels: list[_Column], values: list[_Column]) -> list[list[_Column]]:
    """The fewest equal runs of columns that each fit a page beside the labels. Prose is never cut."""
    if not values or any(column.wraps and not column.numeric for column in values):
        return [labels + values]
    for count in range(1, len(values) + 1):
        size = -(-len(values) // count)
        blocks = [labels + values[start : start + size] for start in range(0, len(values), size)]
        if max(map(_width, blocks)) <= _PAGE:
            break
    return blocks


def _tabular(blocks: list[list[_Column]], labels: int, *, grouped: bool) -> list[str]:
    kinds = []
    for place in range(len(blocks[0])):
        stacked = [block[place] for block in blocks if place < len(block)]
        if any(column.wraps for column in stacked):
            kinds.append(f"p{{{0.56 * max(column.width for column in stacked):.1f}em}}")
        else:
            kinds.append("c" if place >= labels and stacked[0].numeric else "l")
    lines = [rf"\begin{{tabular}}{{@{{}}{''.join(kinds)}@{{}}}}"]
    for block in blocks:
        lines.append(r"\toprule" if block is blocks[0] else r"\midrule[\heavyrulewidth]")
        placed = list(zip(block, kinds, strict=False))
        for depth in range(len(block[0].headings)):
            lines.append(
                _row([_heading(column.headings[depth], column.width, kind) for column, kind in placed])
            )
        for row, first in enumerate(block[0].cells):
            lines += [r"\midrule"] if row == 0 or (grouped and first) else []
            lines.append(_row([_cell(column.cells[row], kind) for column, kind in placed]))
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _heading(text: str, width: int, kind: str) -> str:
    if kind not in "lc" or len(text) <= width:
        return _cell(text, kind)
    # A variant's settings go under its name, and "λ = 1" is never broken.
    parts = re.split("(?<=,) ", text.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"))
    lines = [line for part in parts for line in textwrap.wrap(part, width + 2, break_long_words=False)]
    stacked = r"\\".join(map(_escaped, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}{kind}@{{}}}}{stacked}\end{{tabular}}"


def _cell(cell: object, kind: str) -> str:
    written = _escaped(_text(cell))
    if isinstance(cell, Number) and cell.value == cell.value:
        figures = _escaped(str(replace(cell, note=""))).replace(" ", "~")
        written = rf"\textbf{{\boldmath {figures}}}" if cell.best else figures
        written += f" ({_escaped(cell.note)})" if cell.note else ""
    return written if kind in "lc" else rf"\rightskip\fill {written}"


def _text(cell: object) -> str:
    if pd.isna(cell):
        return "--"
    return " ".join(str(cell).split()).replace(" × ", "\N{NO-BREAK SPACE}×\N{NO-BREAK SPACE}")


def _prose(markdown: str) -> str:
    """A caption without its links and its marks for code and emphasis, and with mathematics as symbols."""
    text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", plain.markdown(markdown))
    text = re.sub(r"`([^`]*)`|(?<!\w)\*{1,2}(\w[^*]*)\*{1,2}", lambda found: found[1] or found[2] or "", text)
    text = re.sub(r"\$\S(?:[^$]*\S)?\$(?!\d)", lambda found: LatexNodes2Text().latex_to_text(found[0]), text)
    return _escaped(re.sub(r'"([^"]*)"', r"“\1”", _text(text))).replace(" = ", "~=~")


def _escaped(text: str) -> str:
    try:
        return str(_ENCODER.unicode_to_latex(text))
    except ValueError as error:
        raise InputError(f"The text {text!r} cannot be written in LaTeX. {error}") from None
