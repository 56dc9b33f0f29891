"""MyST as the plain Markdown that Jupyter shows. A link to another page becomes that page's title."""

import re
import textwrap
from collections.abc import Iterator

from properlabels.report import references

_OPENING = re.compile(
    r"(?P<indent> *)(?P<fence>`{3,}|:{3,}|~{3,})(?:\{(?P<name>[\w:-]+)\})? *(?P<rest>[^`]*)"
)
_OPTION = re.compile(r":[\w-]+:( .*)?")
_ROLE = re.compile(r"\{(?P<name>[a-z]+(?::[a-z]+)?)\}`(?P<content>[^`]+)`")
_WORDS_AND_TARGET = re.compile(r"(?P<words>.+?)\s*<[^<>]+>", re.S)
_FOLD = re.compile(r"^( *)<!-- fold: (.+?) -->$", re.M)
_TARGET = re.compile(r"^ *(\([\w.:-]+\)=|<!-- (claim: .+|anchor: .+|end fold) -->) *$\n?", re.M)
_DEFINITION = re.compile(r"^(\S.*)\n: ", re.M)
_EQUATION_LABEL = re.compile(r"\$\$ \(([\w:-]+)\)$", re.M)

_FOLDED = {"solution", "dropdown", "toggle"}
_CALLOUTS = {"exercise", "note", "tip", "hint", "important", "warning", "caution", "seealso"}
_TITLED = {"admonition", "card", "grid-item-card", "tab-item", "rubric", "table"}


def markdown(myst: str) -> str:
    """Code fences, maths and HTML are left as they are."""
    return "\n".join(_blocks(myst.split("\n")))


def _blocks(lines: list[str]) -> Iterator[str]:
    prose: list[str] = []
    rest = iter(lines)
    for line in rest:
        if not (opening := _OPENING.fullmatch(line)):
            prose.append(line)
            continue
        if prose:
            yield _inline("\n".join(prose))
        prose, body, closing = [], [], []
        for inner in rest:
            if set(inner.strip()) == {opening["fence"][0]} and opening["fence"] in inner:
                closing = [inner]
                break
            body.append(inner)
        if opening["name"]:
            text = _directive(opening["name"], opening["rest"].strip(), textwrap.dedent("\n".join(body)))
            yield textwrap.indent(f"\n{text}\n", opening["indent"])
        else:
            yield "\n".join([line, *body, *closing])
    if prose:
        yield _inline("\n".join(prose))


def _directive(name: str, argument: str, content: str) -> str:
    lines = content.split("\n")
    while lines and _OPTION.fullmatch(lines[0]):
        lines.pop(0)
    raw = "\n".join(lines).strip("\n")
    if name in {"code", "code-block"}:
        return f"```{argument}\n{raw}\n```"
    if name == "math":
        return f"$$\n{argument}{raw}\n$$"
    if name == "list-table":
        return _table(raw)
    body, title = markdown(raw).strip("\n"), _inline(argument)
    if name in _FOLDED:
        summary = "Solution" if name == "solution" else title or "More"
        return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
    if name.startswith("prf:") or name in _CALLOUTS:
        return f"**{references.block_title(name.removeprefix('prf:'), title)}.**\n\n{body}"
    return f"**{title}**\n\n{body}" if name in _TITLED and title else body


def _table(content: str) -> str:
    """A pipe table holds one line a cell. Longer cells are stacked, with a rule between rows."""
    rows = [
        [
            markdown(textwrap.dedent(f"    {cell}")).strip()
            for cell in re.split(r"^  - ?", row, flags=re.M)[1:]
        ]
        for row in (f"  {row}" for row in re.split(r"^\* ", content, flags=re.M)[1:])
    ]
    if any("\n" in cell or "|" in cell for row in rows for cell in row):
        return "\n\n---\n\n".join([f"**{' · '.join(rows[0])}**", *("\n\n".join(row) for row in rows[1:])])
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _inline(text: str) -> str:
    text = _FOLD.sub(r"\1**\2**\n", _TARGET.sub("\n", text))
    text = _DEFINITION.sub(r"**\1.** ", text)
    return _ROLE.sub(_role, _EQUATION_LABEL.sub(r"\\tag{\1}$$", text))


def _role(role: re.Match[str]) -> str:
    name, content = role["name"], role["content"]
    if name.startswith("cite"):
        cited = [references.citation(key.strip()) for key in content.split(",")]
        if name in {"cite:t", "cite:ts"}:
            return ", ".join(f"{authors} ({year})" for authors, year in cited)
        return "(" + "; ".join(f"{authors}, {year}" for authors, year in cited) + ")"
    if name == "math":
        return f"${content}$"
    if given := _WORDS_AND_TARGET.fullmatch(content):
        return given["words"]
    if name == "doc":
        return f"“{references.page(content)}”"
    if name in {"ref", "prf:ref", "numref"}:
        return references.label(content)
    if name == "eq":
        return f"({content})"
    return content if name == "term" else f"`{content.lstrip('~')}`"
