"""Put the values that a notebook computed into its Markdown cells, and hold its sentences to their checks."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from nbformat import NotebookNode

from properlabels.report import plain
from properlabels.report.messages import CONTRADICTED, KEY, Value

# The spaces keep it apart from TeX, as in \hat{{x}}.
_PLACEHOLDER = re.compile(r"\{\{ ([A-Za-z_]\w*)(?::([^{}\s]+))? \}\}")


def fill(notebook: NotebookNode, *, published: bool) -> list[str]:
    """Fill the executed ``notebook`` in place, and return what is wrong with its prose.

    With ``published``, a sentence whose check failed is wrong. Otherwise it gets a warning beside it. A cell
    keeps its unfilled text in its metadata, so the notebook can be run and filled again.
    """
    problems: list[str] = []
    values: dict[str, Value] = {}
    checks = []
    for message in _messages(notebook):
        for name, value in message.get("values", {}).items():
            if values.setdefault(name, value) != value:
                problems.append(f"the value {name} is given twice: {values[name]!r}, then {value!r}")
        checks += [message["check"]] if "check" in message else []

    cells = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    templates = [cell.metadata.get(KEY, {}).get("template", cell.source) for cell in cells]
    for cell, template in zip(cells, templates, strict=True):
        cell.source = _substitute(template, values, problems)
    for check in checks:
        words = _one_line(check["words"])
        forms = (words, plain.markdown(words))  # a downloaded notebook has the second
        in_markdown = check.get("in_markdown", True)
        found = [
            cell
            for cell, text in zip(cells, templates, strict=True)
            if in_markdown and any(form in _one_line(text) for form in forms)
        ]
        if in_markdown and not found:
            problems.append(f"no Markdown cell has the words of this check: {words!r}")
        elif not check["holds"] and published:
            problems.append(f"the results contradict these words: {words!r}")
        elif not check["holds"]:
            for cell in found:
                cell.source += f"\n\n> **{CONTRADICTED}:** “{_substitute(words, values, [])}”"
    for cell, template in zip(cells, templates, strict=True):
        if cell.source != template:
            cell.metadata[KEY] = {"template": template}
    return list(dict.fromkeys(problems))


def drop_messages(notebook: NotebookNode) -> None:
    """Remove the outputs that ``fill`` has read."""
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not _message(output)]


def _messages(notebook: NotebookNode) -> Iterator[Mapping[str, Any]]:
    for cell in notebook.cells:
        yield from filter(None, map(_message, cell.get("outputs", [])))


def _message(output: NotebookNode) -> Mapping[str, Any]:
    message = output.get("metadata", {}).get(KEY, {})
    return message if "values" in message or "check" in message else {}


def _substitute(template: str, values: Mapping[str, Value], problems: list[str]) -> str:
    def text(found: re.Match[str]) -> str:
        try:
            return _formatted(found[1], found[2], values)
        except ValueError as error:
            problems.append(f"{found[0]}: {error}")
            return found[0]

    return _PLACEHOLDER.sub(text, template)


def _formatted(name: str, spec: str | None, values: Mapping[str, Value]) -> str:
    if name not in values:
        raise ValueError(f"no cell calls show.values({name}=...)")
    value = values[name]
    if isinstance(value, str):  # such as "not run", in the place of a number
        return value
    if isinstance(value, float) and spec is None:
        raise ValueError(f"a float needs a format, such as {name}:.2f")
    return re.sub("^-", "−", format(value, spec or ""))


def _one_line(text: str) -> str:
    return " ".join(text.split())
