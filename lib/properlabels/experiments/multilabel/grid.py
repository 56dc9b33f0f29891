"""Turn a selection of data sets, losses, seeds and options into the list of its multi-label runs."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from properlabels.data.multilabel import DATASETS, IMAGE_SETS
from properlabels.data.multilabel.model import UNKNOWN_POLICIES
from properlabels.errors import InputError, unknown
from properlabels.experiments import networks
from properlabels.experiments.base import Selection, choose
from properlabels.experiments.multilabel import protocol
from properlabels.experiments.multilabel.extensions import (
    known_losses,
    loss_version,
    own_datasets,
    own_losses,
)
from properlabels.experiments.multilabel.protocol import (
    CMLL_FORMS,
    END_TO_END,
    FROM_SCRATCH,
    HIDDEN_LABEL,
    NO_BACKBONE,
    PLACEBO,
    RECALIBRATED,
    STOPPING,
    WHOLE_NETWORK_STUDIES,
)
from properlabels.experiments.options import FLAG, NOT_NEGATIVE, POSITIVE, TEXT, Kind, one_of, whole_number
from properlabels.losses import LOSSES
from properlabels.records import Run
from properlabels.training.multilabel.backbones import BACKBONES, RESOLUTION, SMALL, describe
from properlabels.training.multilabel.features import PRECISIONS
from properlabels.training.optimisers import OPTIMISERS, SCHEDULES

OPTIONS: Mapping[str, Kind] = {
    "pretrained": FLAG,
    "augment": Kind("true or false, or flip", lambda value: isinstance(value, bool) or value == "flip"),
    "mixed_precision": FLAG,
    "network": TEXT,
    "resolution": whole_number(1),
    "epochs": whole_number(1),
    "batch_size": whole_number(1),
    "width": whole_number(0),
    "learning_rate": POSITIVE,
    "weight_decay": NOT_NEGATIVE,
    "schedule": one_of(*SCHEDULES),
    "optimiser": one_of(*OPTIMISERS),
    "weight": NOT_NEGATIVE,
    "precision": one_of(*PRECISIONS),
    "unknown_train": one_of(*UNKNOWN_POLICIES),
    "unknown_test": one_of(*UNKNOWN_POLICIES),
    "unreadable": one_of("refuse", "skip"),
}

UNSTORED_DEFAULTS = {
    "unreadable": "refuse",
    "mixed_precision": False,
    "resolution": RESOLUTION,
    "schedule": "constant",
}
_STUDY_DATA = {
    END_TO_END: ("voc2007",),
    FROM_SCRATCH: ("voc2007",),
    HIDDEN_LABEL: ("emotions", "scene", "yeast"),
    RECALIBRATED: ("birds", "emotions", "enron", "medical", "scene", "yeast"),
}
_STUDY_METHODS = {
    FROM_SCRATCH: ("bce", "cmll"),
    STOPPING: ("bce", "cmll"),
    HIDDEN_LABEL: ("bce", "odds_ratio"),
    RECALIBRATED: ("bce",),
    "lambda": CMLL_FORMS,
}
_COSTLY = {"lambda": {"enron", "medical", "resnet50"}} | {
    study: {"enron", "medical", "scene", *BACKBONES} for study in ("knobs", "batch-size")
}
"""Data sets and backbones that a sweep leaves out unless they are named."""


def runs(selection: Selection) -> list[Run]:
    """The runs of a selection. Those that an option or a training size changes get a name of their own."""
    study = selection.study
    if selection.profile not in protocol.PUBLISHED:
        raise InputError(
            f"The profile {selection.profile} is for soft-labels only. "
            f"For multilabel, choose from: {', '.join(protocol.PUBLISHED)}."
        )
    if study and selection.profile == "paper":
        raise InputError(
            "The studies depart from the printed protocol, so they need --profile reduced or quick."
        )
    if study in WHOLE_NETWORK_STUDIES:
        selection = replace(selection, profile="reduced")  # It has one size, whatever profile is the default.
    profile = selection.profile
    options = selection.options
    seeds = selection.seeds or range(1 if study == FROM_SCRATCH else 3 if profile == "quick" else 5)
    sizes = [{"train_size": size} for size in selection.train_sizes] or [{}]
    found, used = [], set()
    for dataset, backbone in _tasks(selection):
        images, network = backbone != NO_BACKBONE, options.get("network", backbone)
        for method in _methods(selection, backbone):
            standards = protocol.settings_of(profile, dataset, backbone, method, study, images)
            if network in networks.own() or (images and network == SMALL):
                _require_room_for_network(study, network)
                standards = [protocol.without_head(each, dataset, images) for each in standards]
            for standard, size in product(standards, sizes):
                given = {
                    name: value for name, value in options.items() if _applies(name, value, standard, images)
                }
                used |= set(given)
                settings = _changed(standard, given) | size
                name = f"multilabel-{study}" if study else "multilabel"
                if protocol.comparable(settings) not in standards:
                    name += "-custom"
                version = f"{protocol.version(settings)}.{loss_version(method)}{networks.version(settings)}"
                found += [Run(name, profile, dataset, method, seed, settings, version) for seed in seeds]
    if unused := sorted(set(options) - used):
        if unused[0] == "network" and networks.own():
            raise unknown("network for features", options["network"], networks.own())
        raise InputError(
            f"The option {unused[0]!r} applies to none of the selected runs of profile {profile}."
        )
    return list(dict.fromkeys(found))


def _tasks(selection: Selection) -> list[tuple[str, str]]:
    """The selected pairs of a data set and a backbone."""
    profile, study = selection.profile, selection.study or ""
    default = (
        _STUDY_DATA.get(study, protocol.PUBLISHED[profile])
        if profile == "reduced"
        else protocol.PUBLISHED[profile]
    )
    datasets = choose("data set", selection.datasets, default, [*DATASETS, *own_datasets()])
    image_sets = [*IMAGE_SETS, *(selection._image_sets or ())]
    for dataset in datasets:
        if study in WHOLE_NETWORK_STUDIES and dataset not in image_sets:
            raise InputError(f"The {study} study needs images, and {dataset} has none.")
        fitting = [name for name, allowed in protocol.ALLOWED.items() if dataset in allowed]
        fitting = fitting or ["quick", "reduced", *(["paper"] if dataset in image_sets else [])]
        if profile not in fitting:
            others = " or ".join(fitting)
            raise InputError(f"The {profile} profile has no protocol for {dataset}. Use --profile {others}.")
    usual = list(WHOLE_NETWORK_STUDIES.get(study, BACKBONES))
    # Only a plugin's images come with the quick profile, which downloads no weights unless it is asked to.
    offered = [SMALL, *usual] if profile == "quick" else usual
    # The option replaces a backbone and keeps its schedule, so it needs only one to start from.
    unnamed = usual[:1] if "network" in selection.options else [SMALL] if profile == "quick" else usual
    for name in set(selection.backbones) & networks.own().keys():
        raise InputError(f"A plugin's network is no backbone. Choose it with --option network={name}.")
    backbones = choose("backbone", selection.backbones, [*unnamed, NO_BACKBONE], [*offered, NO_BACKBONE])
    tasks = [
        (dataset, backbone)
        for dataset in datasets
        for backbone in (offered if dataset in image_sets else [NO_BACKBONE])
        if backbone in backbones
    ]
    for dataset in selection.datasets:
        if dataset not in dict(tasks):
            need = (
                f"needs {' or '.join(offered)}"
                if dataset in image_sets
                else "has no images: add --backbone none"
            )
            raise InputError(f"None of the chosen backbones fits {dataset}, which {need}.")
    named = {*selection.datasets, *selection.backbones} - {NO_BACKBONE}
    skipped = _COSTLY.get(study, set())
    return [task for task in tasks if named & set(task) or not skipped & set(task)]


def _methods(selection: Selection, backbone: str) -> list[str]:
    """The selected losses: by default the study's own and those of the active plugins."""
    study, known = selection.study or "", list(known_losses())
    own = [name for name in known if name not in (*LOSSES, PLACEBO)]
    if study in ("lambda", HIDDEN_LABEL, RECALIBRATED):
        for name in set(selection.methods) & own_losses().keys():
            raise InputError(
                f"The {study} study is built around {' and '.join(_STUDY_METHODS[study])}, and has no "
                f"place for the plugin {name!r}. To vary a plugin's parameter, use --study knobs."
            )
        return choose(
            f"method of the {study} study", selection.methods, _STUDY_METHODS[study], _STUDY_METHODS[study]
        )
    if study == "knobs":
        known = [name for name in known if name not in (*CMLL_FORMS, PLACEBO)]
    if study == END_TO_END:
        default = ["bce", "cmll", PLACEBO, *LOSSES] if backbone == SMALL else ["bce", "cmll"]
    elif selection.profile == "paper":
        default = list(protocol.PRINTED_METHODS)
    else:
        default = [name for name in _STUDY_METHODS.get(study, LOSSES) if name in known]
    return choose("method", selection.methods, dict.fromkeys([*default, *own]), known)


def _require_room_for_network(study: str | None, network: str) -> None:
    if study not in (None, *protocol.SWEEPS, *WHOLE_NETWORK_STUDIES):
        raise InputError(
            f"The {study} study sets the width of a head, and the network {network} has no head."
        )


def _applies(option: str, value: Any, standard: Mapping[str, Any], images: bool) -> bool:
    """Whether an option has a meaning for a run with these standard settings."""
    if option == "schedule" or (option == "network" and value in networks.own()):
        return True
    if option in ("network", "unreadable"):
        return images
    return ("pretrained" if option in ("resolution", "mixed_precision") else option) in standard


def _changed(standard: dict[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with the options applied. An option at its default leaves a run's key as it was."""
    settings = standard | {
        "backbone" if name == "network" else name: value for name, value in options.items()
    }
    for name, default in UNSTORED_DEFAULTS.items():
        if settings.get(name) == default:
            del settings[name]
    if "mixed_precision" in settings and options.get("precision") == "bfloat16":
        raise InputError("mixed_precision=true trains in float16, so it cannot go with precision=bfloat16.")
    if networks.of(settings):
        if settings.get("pretrained"):
            raise InputError(
                f"The network {settings['backbone']} is a plugin's, which loads any weights itself."
            )
    elif settings["backbone"] != NO_BACKBONE:
        _check_network(settings)
    return settings


def _check_network(settings: Mapping[str, Any]) -> None:
    """Refuse a backbone that cannot be run with these settings."""
    name, network = settings["backbone"], describe(settings["backbone"])
    if settings.get("pretrained", True) and not network.weights:
        raise InputError(f"The network {name} has no pretrained weights, which this run needs.")
    if network.fixed_resolution not in (None, settings.get("resolution", RESOLUTION)):
        remedy = (
            f"use --option resolution={network.fixed_resolution}"
            if "pretrained" in settings
            else f"frozen features are extracted at {RESOLUTION}, so choose another network"
        )
        raise InputError(f"{name} takes only images of {network.fixed_resolution} pixels: {remedy}.")
