"""A run and its record."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from properlabels.errors import InputError
from properlabels.hashing import digest

_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]*")


def check_name(kind: str, name: str) -> str:
    """Names become file names and command-line words, so they are kept plain."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError(f"The {kind} name {name!r} must be lower-case letters, digits, '_', '.' or '-'.")
    return name


@dataclass(frozen=True)
class Run:
    """Everything that decides a result, except rounding.

    Another processor or trainer rounds differently, and training can magnify that until two records of one
    key differ as two seeds do. A record therefore names both.
    """

    experiment: str
    profile: str
    dataset: str
    method: str
    seed: int
    settings: Mapping[str, Any]
    """JSON values. Tuples become lists, so that a run equals itself after storage."""
    version: str
    """Of the method and the protocol around it. It changes whenever their numbers would."""
    data: str = ""
    """The data set's digest. A grid leaves it empty, and the planner fills it in."""

    def __post_init__(self) -> None:
        for kind in ("experiment", "profile", "dataset", "method"):
            check_name(kind, getattr(self, kind))
        plain = json.loads(json.dumps(dict(self.settings), sort_keys=True, allow_nan=False))
        object.__setattr__(self, "settings", plain)

    def fields(self) -> dict[str, Any]:
        """The run as JSON values, in the order in which records are sorted."""
        names = ("experiment", "profile", "dataset", "method", "settings", "seed", "version", "data")
        return {name: getattr(self, name) for name in names}

    @cached_property
    def key(self) -> str:
        """The digest of every field."""
        return digest(self.fields())

    def __hash__(self) -> int:
        return hash(self.key)

    def __str__(self) -> str:
        shown = [
            f"{name}={self.settings[name]}" for name in ("backbone", "train_size") if name in self.settings
        ]
        return " ".join([self.dataset, self.method, *shown, f"seed={self.seed}"])


class Status(StrEnum):
    """How a run ended."""

    OK = "ok"
    DIVERGED = "diverged"
    """Training left the finite numbers. That is a result, and a rerun would repeat it."""
    FAILED = "failed"
    """An error or a dead worker. The next ``run`` tries again."""


@dataclass(frozen=True)
class Record:
    """A run, what came of it, and where and when it was computed."""

    run: Run
    status: Status
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    """Named numbers; None is undefined. They become columns of ``properlabels results``."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Other JSON values that figures need, such as bin counts."""
    error: str | None = None
    provenance: Mapping[str, Any] = field(default_factory=dict)

    @property
    def settled(self) -> bool:
        """Whether computing the run again could add nothing."""
        return self.status != Status.FAILED
