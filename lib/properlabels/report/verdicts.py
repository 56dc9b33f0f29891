"""From the answers of many cases to one experimental verdict. Both papers are held to this rule."""

from collections import Counter
from typing import Literal

Answer = Literal["for", "against", "undecided", "missing"]

REPRODUCED = 0.8
"""The share of cases that must be for a claim, with none against it."""
PARTLY = 0.25
"""The share that makes a claim partly reproduced."""


def verdict(answers: Counter[Answer]) -> str:
    """The name of an experimental verdict. With a case missing, a claim is at best partly reproduced."""
    run = answers.total() - answers["missing"]
    if not run:
        return "not-run"
    if answers["for"] >= REPRODUCED * run and not answers["against"] and not answers["missing"]:
        return "reproduced"
    return "partly-reproduced" if answers["for"] >= PARTLY * run else "not-reproduced"


def in_prose(answers: Counter[Answer]) -> str:
    """The verdict for a sentence, such as "partly reproduced"."""
    return verdict(answers).replace("-", " ")


def in_bold(answers: Counter[Answer]) -> str:
    """``in_prose``, in Markdown's bold."""
    return f"**{in_prose(answers)}**"


def in_words(answers: Counter[Answer]) -> str:
    """Such as "3 for, 9 against and 4 undecided of 16 cases"."""
    run = answers.total() - answers["missing"]
    text = f"{answers['for']} for, {answers['against']} against and {answers['undecided']} undecided"
    text += f" of {run} cases"
    return text + (f", with {answers['missing']} more not run" if answers["missing"] else "")
