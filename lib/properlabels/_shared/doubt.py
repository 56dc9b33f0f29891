"""The error for a table that could mean two things, with the options that settle each meaning."""

import csv
import io
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from properlabels.errors import InputError

Choice = tuple[str, Mapping[str, Any]]
"""A meaning, such as "If it is a class", and the command's options for it. None takes an option away."""


class Doubt(InputError):
    """Neither an option, a documented name nor the data accounts for some part of a table."""

    def __init__(self, cause: str, *choices: Choice) -> None:
        super().__init__(cause)
        self.choices, self.reading = choices, list[str]()

    def explained(self, command: Callable[[Mapping[str, Any]], str]) -> str:
        """The cause, how the table would be read, and the ``command`` for each choice."""
        reading = ["It would be read like this:", *(f"  {line}" for line in self.reading)]
        choices = (f"{meaning}:\n  {command(options)}" for meaning, options in self.choices)
        return "\n".join([self.args[0], *(reading if self.reading else ()), *choices])

    def __str__(self) -> str:
        return self.explained(lambda options: shlex.join(flags(options)))


@contextmanager
def showing(*reading: str) -> Iterator[None]:
    """Add these lines, which say how a table would be read, to any doubt that is raised."""
    try:
        yield
    except Doubt as doubt:
        doubt.reading[:0] = [line for line in reading if line not in doubt.reading]
        raise


def flags(options: Mapping[str, Any]) -> list[str]:
    """Options as the words of a command line. A list repeats its option."""
    words = []
    for name, given in options.items():
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            flag = f"--{'no-' if value is False else ''}{name.replace('_', '-')}"
            attached = name == "missing" or str(value).startswith("-")
            words += (
                [flag] if isinstance(value, bool) else [f"{flag}={value}"] if attached else [flag, str(value)]
            )
    return words


def joined(names: Sequence[str]) -> str:
    """Names as the value of an option such as ``--classes``."""
    csv.writer(line := io.StringIO()).writerow(names)
    return line.getvalue().rstrip("\r\n")
