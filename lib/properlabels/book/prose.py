"""Put the values that a notebook computed into its Markdown cells, and hold its sentences to their checks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nbformat import NotebookNode

from properlabels.report import plain
from properlabels.report.messages import CONTRADICTED, KEY, Value

# The spaces keep it apart from TeX, as in \hat{{x}}.
_PLACEHOLDER = re.compile(r"\{\{ ([A-Za-z_]\w*)(?::([^{}\s]+))? \}\}")
_SENTENCE_END = r"(?:(?<=[.!?])\**(?=\s)|(?=\n\n)|\Z)"


def fill(notebook: NotebookNode, *, strict: bool) -> list[str]:
    """Fill the executed ``notebook`` in place, and return what is wrong with its prose.

    A sentence whose check failed gets a warning beside it, and if ``strict`` it also counts as wrong. A cell
    keeps its unfilled text in its metadata, so the notebook can be run and filled again.
    """
    problems: list[str] = []
    values = computed_values(notebook, problems)
    warned = _templates(notebook)
    for check in (message["check"] for message in _messages(notebook) if "check" in message):
        words = " ".join(check["words"].split())
        sentence = _sentence_with(words)
        if check.get("in_markdown", True):
            if not any(map(sentence.search, _templates(notebook))):
                problems.append(f"no Markdown cell has the words of this check: {words!r}")
            if not check["holds"]:
                notice = f" **[{CONTRADICTED}: “{plain.markdown(words)}”]**"
                warned = [sentence.sub(lambda found: found[0] + notice, text) for text in warned]  # noqa: B023
        if strict and not check["holds"]:
            problems.append(f"the results contradict these words: {words!r}")
    return list(dict.fromkeys(problems + write_values(notebook, values, warned)))


def computed_values(notebook: NotebookNode, problems: list[str]) -> dict[str, Value]:
    """What an executed notebook gave to ``show.values``. A name with two values is added to ``problems``."""
    values: dict[str, Value] = {}
    for message in _messages(notebook):
        for name, value in message.get("values", {}).items():
            if values.setdefault(name, value) != value:
                problems.append(f"the value {name} is given twice: {values[name]!r}, then {value!r}")
    return values


def write_values(notebook: NotebookNode, values: Mapping[str, Value], texts: Sequence[str] = ()) -> list[str]:
    """Put values into the Markdown cells, or into ``texts`` in their place, and return what could not be."""
    problems: list[str] = []
    templates = _templates(notebook)
    for cell, template, text in zip(_markdown_cells(notebook), templates, texts or templates, strict=True):
        cell.source = _substitute(text, values, problems)
        if cell.source != template:
            cell.metadata[KEY] = {"template": template}
    return problems


def has_placeholders(notebook: NotebookNode) -> bool:
    """Whether its prose needs values."""
    return any(map(_PLACEHOLDER.search, _templates(notebook)))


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


def _markdown_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "markdown"]


def _templates(notebook: NotebookNode) -> list[str]:
    return [cell.metadata.get(KEY, {}).get("template", cell.source) for cell in _markdown_cells(notebook)]


def _sentence_with(words: str) -> re.Pattern[str]:
    """Matches from these words to the end of their sentence. A downloaded notebook has them without MyST."""
    forms = (r"\s+".join(map(re.escape, form.split())) for form in (words, plain.markdown(words)))
    return re.compile(rf"(?:{'|'.join(forms)}).*?{_SENTENCE_END}", re.S)
