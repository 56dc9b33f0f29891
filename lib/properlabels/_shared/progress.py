"""Show how far long work has come."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

_DELAY = 1  # seconds


def progress(steps: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
    """The steps, with a bar if standard error is a terminal and they take more than a second."""
    if sys.stderr is None or not sys.stderr.isatty():
        return steps
    from tqdm import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"
    return tqdm(steps, title, total, leave=False, delay=_DELAY, bar_format=layout)
