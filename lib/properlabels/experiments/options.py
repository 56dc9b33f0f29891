"""Read and check the values of ``--option NAME=VALUE``.

An experiment lists its options with a ``Kind`` for each. A plugin's parameters get theirs from their
defaults. ``checked`` is the one place where a value is accepted or refused.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from properlabels.errors import InputError

_PYTHON_WORDS = {"True": True, "False": False, "None": None}


@dataclass(frozen=True)
class Sweep:
    """Several values of one option, each of which is run."""

    values: Sequence[Any]


def parse(texts: Iterable[str]) -> dict[str, Any]:
    """Options from ``NAME=VALUE`` texts. A name that comes twice is a sweep."""
    found = defaultdict(list)
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--option takes NAME=VALUE; got {text!r}.")
        found[name.strip()].append(_value(value.strip()))
    return {name: values[0] if len(values) == 1 else Sweep(values) for name, values in found.items()}


def _value(text: str) -> Any:
    for read in (json.loads, float):
        try:
            return read(text)
        except ValueError:
            continue
    return _PYTHON_WORDS.get(text, text)


def combinations(options: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Every way to choose one value of each sweep, together with the options that have a single value."""
    choices = [value.values if isinstance(value, Sweep) else [value] for value in options.values()]
    return (dict(zip(options, values, strict=True)) for values in product(*choices))


@dataclass(frozen=True)
class Kind:
    """The values that an option can take."""

    description: str
    """Completes the sentence "The option NAME is ..." in an error."""
    accepts: Callable[[Any], bool]
    convert: Callable[[Any], Any] = lambda value: value
    """Gives an accepted value its stored form, so that 1 and 1.0 make the same run."""


def checked(name: str, value: Any, kind: Kind) -> Any:
    """The value as a run's settings store it. Raises ``InputError`` if it is not of this kind."""
    if not kind.accepts(value):
        raise InputError(f"The option {name} is {kind.description}; got {value!r}.")
    return kind.convert(value)


def whole_number(least: int) -> Kind:
    """An integer that is at least ``least``."""
    return Kind(f"a whole number from {least}", lambda value: type(value) is int and value >= least)


def one_of(*words: str) -> Kind:
    """One of a few words."""
    return Kind(" or ".join(words), lambda value: isinstance(value, str) and value in words)


def like(default: Any) -> Kind:
    """The kind of a plugin's parameter, so that a slip such as ``0,5`` never reaches its function."""
    if isinstance(default, bool):
        return FLAG
    if isinstance(default, float):
        return Kind("a number", _is_number, float)
    if isinstance(default, int):
        return Kind("a number", _is_number)
    if isinstance(default, str):
        return TEXT
    if isinstance(default, tuple):
        return Kind("a JSON value", _is_json, lambda v: tuple(v) if isinstance(v, list) else v)
    return Kind("a JSON value", _is_json)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _is_json(value: Any) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True


def _widths(value: Any) -> list[int]:
    """The widths in 128, [128, 64], "128,64" or "128x64". A part that is no whole number becomes 0."""
    parts = value if isinstance(value, list | tuple) else re.split("[x,]", str(value))
    return [int(part) if str(part).strip().isdecimal() else 0 for part in parts]


FLAG = Kind("true or false", lambda value: isinstance(value, bool))
TEXT = Kind("text", lambda value: isinstance(value, str))
POSITIVE = Kind("a number above 0", lambda value: _is_number(value) and value > 0, float)
NOT_NEGATIVE = Kind("a number from 0", lambda value: _is_number(value) and value >= 0, float)
SHARE = Kind("a number from 0 to 1", lambda value: _is_number(value) and 0 <= value <= 1, float)
WIDTHS = Kind(
    "each layer's width, as in 128 or 512,512", lambda value: min(_widths(value), default=0) > 0, _widths
)
