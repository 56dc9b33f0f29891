"""The studies that rerun whole tables with another classifier, and keep the printed generator.

``narrow`` is the printed image protocol with layers of 512 units, which two cores can train. ``fitted``
changes the hard labels too. Its settings were chosen to come near the paper's printed numbers, so it is a fit
and not the printed protocol.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from properlabels.errors import InputError
from properlabels.experiments.soft_labels import protocol

NAMES = ("fitted", "narrow")
SIX_METHODS = ("hard", "soft", "ls", "sd", "t1oc", "t2oc")
ENHANCERS = ("glle", "lib")
NARROW_LAYERS = (512,) * 4
NARROW_SIZES = (1000, 2000, 5000)
FITTED_LAYERS = (128,)
FITTED_ON = {"datasets": ("letter", "optdigits", "pendigits"), "train_sizes": (500, 2500)}
"""The cells on which the two changes of ``fitted`` were chosen. All others test the fit."""


@dataclass(frozen=True)
class Part:
    """Some methods at some sizes, with the settings that differ from the profile's."""

    methods: tuple[str, ...]
    train_sizes: tuple[int, ...]
    change: Mapping[str, Any] = field(default_factory=dict)


def datasets(study: str, profile: str) -> tuple[str, ...]:
    """The data sets that a study runs when none is named."""
    if profile == "quick":
        return protocol.PROFILES["quick"].datasets
    return protocol.UCI if (study, profile) == ("fitted", "paper") else protocol.IMAGES


def stored_profile(profile: str, dataset: str) -> str:
    """The profile under which a run is stored. A narrowed image network is always ``reduced``."""
    if dataset in protocol.IMAGES:
        return "reduced"
    return "paper" if dataset in protocol.UCI else profile


def settings(study: str, profile: str, dataset: str) -> protocol.Profile:
    """The printed settings, with the study's classifier."""
    if study == "narrow" and dataset in protocol.UCI:
        raise InputError(f"The narrow study is for image sets. {dataset} runs whole with --profile paper.")
    printed = protocol.profile("quick" if profile == "quick" else "paper", dataset)
    layers = NARROW_LAYERS if study == "narrow" or dataset in protocol.IMAGES else FITTED_LAYERS
    return replace(printed, student=replace(printed.student, hidden=layers))


def parts(study: str, profile: str, dataset: str) -> list[Part]:
    """The methods and sizes that a study runs on one data set."""
    sizes = settings(study, profile, dataset).train_sizes
    most_probable = {"hard_labels": "most-probable"}
    if profile == "quick":
        return [Part(SIX_METHODS, sizes[:1], most_probable if study == "fitted" else {})]
    if study == "narrow":
        sweep = [Part(("t1oc", "t2oc"), (1000,), {"weight": weight}) for weight in protocol.SWEPT_WEIGHTS]
        return [Part(SIX_METHODS, NARROW_SIZES), Part(ENHANCERS, (1000,)), *sweep]
    if dataset in protocol.IMAGES:
        return [Part(SIX_METHODS, (1000,), most_probable)]
    return [Part(SIX_METHODS, sizes, most_probable), Part(ENHANCERS, (500, 1000), most_probable)]
