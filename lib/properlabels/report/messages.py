"""What a running notebook tells the build: the values in its prose, and the checks on its sentences.

Each message is the metadata of an ordinary output, so it survives papermill and reads well in Jupyter.
``book.prose`` acts on the messages once the notebook has run.
"""

import math
import numbers
import re
from collections.abc import Mapping
from html import escape

import numpy as np
from IPython.display import display

from properlabels.errors import InputError
from properlabels.report.cells import Number

KEY = "properlabels"
CONTRADICTED = "The results of this run do not support these words"

Value = str | int | float


def send_values(given: Mapping[str, object]) -> None:
    values = {name: _value(name, value) for name, value in given.items()}
    rows = "".join(f"<li><code>{name}</code>: {escape(str(value))}</li>" for name, value in values.items())
    how = (
        "<p>To write them into the text, save the notebook and run <code>properlabels fill</code> on it.</p>"
    )
    html = f"<details><summary>This run's values for the text</summary><ul>{rows}</ul>{how}</details>"
    _send({"values": values}, html, "\n".join(f"{name}: {value}" for name, value in values.items()))


def send_check(holds: object, words: str, *, in_markdown: bool = True) -> None:
    """Words that are ``in_markdown`` cannot be left out when the check fails, so they get a notice."""
    if not isinstance(holds, bool | np.bool_):
        raise InputError(f"The check of {words!r} must be True or False; got {type(holds).__name__}.")
    if not words.strip():
        raise InputError("A check needs the words of the sentence that it stands for.")
    notice = f"{CONTRADICTED}: “{words}”" if in_markdown and not holds else ""
    html = f"<p><strong>{escape(notice)}</strong></p>" if notice else ""
    _send({"check": {"words": words, "holds": bool(holds), "in_markdown": in_markdown}}, html, notice)


def claim_anchor(claim_id: str) -> str:
    return "claim-" + re.sub(r"[^a-z0-9]+", "-", claim_id.lower())


def anchor_comment(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9-]*", name):
        raise InputError(f"An anchor takes small letters, digits and hyphens; got {name!r}.")
    return f"<!-- anchor: {name} -->"


def _value(name: str, value: object) -> Value:
    if isinstance(value, str | Number):
        return str(value)
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        if isinstance(value, numbers.Integral):
            return int(value)
        if math.isfinite(value):
            return float(value)
    raise InputError(f"The value {name} must be text or a finite number; got {value!r}.")


def _send(message: Mapping[str, object], html: str, text: str) -> None:
    display({"text/html": html, "text/plain": text}, raw=True, metadata={KEY: message})
