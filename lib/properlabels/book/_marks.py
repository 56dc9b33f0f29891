"""Anchors and folds. Authors write them as HTML comments, which plain Jupyter does not show."""

import re
from collections.abc import Callable
from html import escape
from typing import Any

from docutils import nodes
from nbformat import NotebookNode
from sphinx.util.docutils import SphinxDirective

from properlabels.report.messages import claim_anchor

_MARK = re.compile(
    r"^(?P<indent> *)<!-- (?P<kind>claim|anchor|fold|end fold)(?:: (?P<text>.+?))? --> *$", re.M
)


class Anchor(SphinxDirective):
    """A link target with a place of its own on the page. ``{ref}`` finds it from any other page."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        name = self.arguments[0]
        node = nodes.container(ids=[name], names=[name], classes=["anchor"])
        self.set_source_info(node)
        self.state.document.note_explicit_target(node)
        return [node]


def expand(notebook: NotebookNode) -> list[str]:
    """Turn the comments into MyST, in place, and return what is wrong with them."""
    open_folds: list[str] = []
    problems: list[str] = []

    def myst(mark: re.Match[str]) -> str:
        kind, text = mark["kind"], mark["text"] or ""
        if kind == "fold":
            open_folds.append(text)
            lines = [f'<details class="fold"><summary>{escape(text)}</summary>']
        elif kind == "end fold":
            if open_folds:
                open_folds.pop()
            else:
                problems.append("a fold ends that never began")
            lines = ["</details>"]
        else:
            names = [name.strip() for name in text.split(",")]
            names = [claim_anchor(name) for name in names] if kind == "claim" else names
            lines = [line for name in names for line in (f"~~~{{anchor}} {name}", "~~~")]
        return "\n".join(mark["indent"] + line for line in ["", *lines, ""])

    def convert(text: str) -> str:
        return _MARK.sub(myst, text)

    edit_markdown(notebook, convert)
    return problems + [f"the fold {summary!r} has no <!-- end fold -->" for summary in open_folds]


def edit_markdown(notebook: NotebookNode, edit: Callable[[str], str]) -> None:
    """Apply ``edit`` to each Markdown cell and each Markdown output, in the order of the page."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = edit(cell.source)
        for output in cell.get("outputs", []):
            data: dict[str, Any] = output.get("data", {})
            if "text/markdown" in data:
                data["text/markdown"] = edit(data["text/markdown"])
