"""Grids that vary the headline protocol. Each is stored as ``soft-labels-NAME``."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from properlabels.experiments.soft_labels import protocol


@dataclass(frozen=True)
class Study:
    """Each change is run with each method, and is compared with the headline run of the same seed."""

    methods: tuple[str, ...]
    changes: tuple[Mapping[str, Any], ...]
    """Settings that replace or add to the headline run's."""
    others: bool = False
    """Whether other methods than ``methods`` can be named."""


def _each(setting: str, *values: Any) -> tuple[Mapping[str, Any], ...]:
    return tuple({setting: value} for value in values)


STUDIES: Mapping[str, Study] = {
    "weight": Study(("t1oc", "t2oc"), _each("weight", *protocol.SWEPT_WEIGHTS), others=True),
    "sensitivity": Study(
        ("hard", "soft", "ls", "t1oc"),
        _each("hard_labels", "most-probable")
        + _each("epochs", 10, 30)
        + _each("learning_rate", 5e-5)
        + _each("hidden", (128,), (1000,)),
        others=True,
    ),
    "factorial": Study(
        ("hard", "soft", "ls", "t1oc"),
        tuple(
            {"schedule": each, "generator_schedule": each, "learning_rate": rate, "hard_labels": labels}
            for each in ("constant", "cosine")
            for rate in (5e-4, 5e-5)
            for labels in ("drawn", "most-probable")
        ),
        others=True,
    ),
    "runner-up": Study(("t1oc",), _each("runner_up_error", 0.2, 0.4, 0.6, 0.8, 1.0)),
    "controls": Study(("t1oc",), _each("hint", "class-mean", "shuffled")),
    "hint-rows": Study(
        ("t1oc",),
        tuple(
            {"hinted_rows": rows, "other_rows": others}
            for others in ("ls", "hard")
            for rows in ("unlikely-label", "likeliest-label")
        ),
    ),
    "per-example": Study(("ls", "t1oc"), _each("weight_rule", "oracle", "oracle-mean", "estimated")),
    "repeats": Study(("hard",), _each("draws", 2, 3, 5)),
}


def datasets(study: str, profile: str) -> tuple[str, ...]:
    """The data sets that a study runs when none is named. Our own studies leave out the costly ones."""
    if study == "weight" or profile in ("quick", "reduced"):
        return protocol.PROFILES[profile].datasets
    return ("letter", "optdigits", "pendigits")


def train_sizes(study: str, profile: str, dataset: str) -> tuple[int, ...]:
    """The training sizes that a study runs when none is named."""
    sizes = protocol.profile(profile, dataset).train_sizes
    if profile == "reduced":
        return (1000,)
    return sizes if study == "weight" else sizes[:1]
