"""Section 6 of the CMLL paper and our studies of it: first their settings, then the steps of one run."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from properlabels import locations, plugins
from properlabels.data.multilabel import IMAGE_SETS, MULAN_SETS, Labels, Vectors, hold_out
from properlabels.experiments import networks
from properlabels.experiments.base import Context, Outcome, study_of
from properlabels.experiments.multilabel import _outcome, extensions, sources
from properlabels.experiments.multilabel._placebo import NAME as PLACEBO
from properlabels.experiments.multilabel.sources import has_images, trains_whole_network
from properlabels.losses import LOSSES
from properlabels.records import Run
from properlabels.training.multilabel.backbones import BACKBONES, SMALL
from properlabels.training.multilabel.end_to_end import train_backbone
from properlabels.training.multilabel.features import frozen_features
from properlabels.training.multilabel.heads import Link, standardise, train_head
from properlabels.training.multilabel.loop import Criterion, Schedule

VERSION = 1
"""Goes up whenever the trainers, the splits or the scores would give other numbers."""
WHOLE_NETWORK_VERSION = 2
"""The same, for the runs that train on pixels."""
UNTRAINED_BACKBONE_VERSION = 3
"""The same, for those that train one of the paper's two networks from nothing."""
NO_BACKBONE = "none"
PRINTED_METHODS = ("bce", "two_way", "focal", "asymmetric", "spa", "ldace_ccl", "cmll")
CMLL_FORMS = ("cmll", "cmll_printed")

PUBLISHED = {
    "quick": ("constructed",),
    "reduced": ("voc2007", "birds", "emotions", "enron", "medical", "scene", "yeast"),
    "paper": ("voc2012", "coco2014", "wider"),
}
ALLOWED = {"quick": ("constructed",), "reduced": IMAGE_SETS + MULAN_SETS, "paper": IMAGE_SETS}

STUDIES = ("wide", "lambda", "knobs", "batch-size")
"""All use the wide head. With ``wide`` itself, the last three give every loss six candidates."""
SWEEPS = STUDIES[1:]
END_TO_END, STOPPING, HIDDEN_LABEL, RECALIBRATED = "end-to-end", "stopping", "hidden-label", "recalibrated"
FROM_SCRATCH = "from-scratch"
WHOLE_NETWORK_STUDIES = {END_TO_END: (SMALL, "resnet18"), FROM_SCRATCH: ("resnet50",)}
"""The studies that train every weight, each with its networks."""
ALL_STUDIES = (*STUDIES, END_TO_END, FROM_SCRATCH, STOPPING, HIDDEN_LABEL, RECALIBRATED)
WIDTHS = {"Linear head": 0, "Wide head": 512}
SMALLER_WEIGHTS = (0.3, 0.1)
"""CMLL's weights on the small network, beside the paper's 1."""
_END_TO_END_SCHEDULES = {
    SMALL: {"pretrained": False, "learning_rate": 2e-3, "epochs": 70},
    "resnet18": {"pretrained": True, "learning_rate": 1e-3, "epochs": 8},
}
"""Several times what BCE needs, because CMLL learns slowly. BCE and the placebo are given as long as CMLL."""
_OTHER_LOSSES_EPOCHS = 25
"""On the small network, for the built-in losses that are not under test."""
_ON_PIXELS = {
    "pretrained": False, "resolution": 64, "augment": False, "precision": "float32", "learning_rate": 2e-3,
    "epochs": 25,
}  # fmt: skip
"""For a network that has no pretrained weights to freeze. It has no flips, which can change a label."""
BATCH_SIZE = 32
BATCH_SIZES = (16, 128)
KNOBS: dict[str, tuple[str, tuple[float, ...]]] = {
    "two_way": ("temperature_pos", (1.0, 2.0, 8.0)),
    "focal": ("gamma", (0.5, 1.0, 2.0)),
    "asymmetric": ("gamma_neg", (0.0, 1.0, 2.0)),
    "spa": ("k", (1.0, 2.0, 5.0)),
    "ldace_ccl": ("weight", (0.1, 10.0, 100.0)),
    "cmll": ("weight", (0.1, 0.3, 3.0)),
    "cmll_printed": ("weight", (0.003, 0.03, 0.3)),
}
"""Each loss's main parameter, and three values to try beside its authors' own."""
RESTARTS = ("restart", (1, 2, 3))
"""A loss with no parameter gets as many tries, from other initial weights."""


def comparable(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that decide which table a run belongs to. Leaving out unreadable images is not one."""
    return {name: value for name, value in settings.items() if name != "unreadable"}


def settings_of(
    profile: str, dataset: str, backbone: str, method: str, study: str | None, images: bool
) -> list[dict[str, Any]]:
    """The settings of each run that a study makes of one data set, backbone and loss, before any option."""
    # The validation share and the clipping are those of the authors' code; the paper gives neither.
    shared: dict[str, Any] = {
        "backbone": backbone,
        "optimiser": "adam",
        "weight_decay": 1e-5,
        "batch_size": BATCH_SIZE,
        "clip_norm": 0.1,
        "validation": 0.2,
    }
    if method in (*CMLL_FORMS, PLACEBO):
        shared["weight"] = 1.0
    if images:
        shared |= {"unknown_train": "ignore", "unknown_test": "ignore"}
    if profile == "paper":
        return [shared | _printed_recipe(backbone) | {"precision": "float32"}]
    if study == FROM_SCRATCH:
        return [shared | _printed_recipe(backbone) | {"precision": "bfloat16", "resolution": 112}]
    if study == END_TO_END:
        shared |= {"resolution": 64, "augment": "flip", "precision": "float32"}
        settings = shared | _END_TO_END_SCHEDULES[backbone]
        if backbone == SMALL and method in LOSSES and method not in ("bce", "cmll"):
            settings["epochs"] = _OTHER_LOSSES_EPOCHS
        weights = SMALLER_WEIGHTS if (backbone, method) == (SMALL, "cmll") else ()
        return [settings, *(settings | {"weight": weight} for weight in weights)]
    if study in (STOPPING, HIDDEN_LABEL, RECALIBRATED):
        if (study, method) == (HIDDEN_LABEL, "odds_ratio"):
            # Every odds ratio at every step, and fast: the best epoch comes within a few hundred steps.
            shared |= {"pairs": "all", "loss_learning_rate": 0.05}
        return [_head(dataset, images, wide) | shared for wide in (False, True)]
    settings = shared | _head(dataset, images, wide=bool(study))
    if study not in SWEEPS:
        return [settings]
    name, values = (
        ("batch_size", BATCH_SIZES)
        if study == "batch-size"
        else extensions.knob(method) or KNOBS.get(method, RESTARTS)
    )
    return [settings | {name: value} for value in values]


def without_head(settings: Mapping[str, Any], dataset: str, images: bool) -> dict[str, Any]:
    """The settings for a network that is trained whole in a head's place.

    On features it has the wide head's schedule.
    """
    if "width" not in settings:
        return dict(settings)
    changed = {**settings, **(_ON_PIXELS if images else _head(dataset, images, wide=True))}
    return {name: value for name, value in changed.items() if name != "width"}


def _printed_recipe(backbone: str) -> dict[str, Any]:
    """Section 6's schedule, with the untrained networks and the augmentation of the authors' code."""
    adamw = {"optimiser": "adamw", "weight_decay": 1e-2} if backbone == "vit_b_32" else {}
    return adamw | {"learning_rate": 1e-4, "epochs": 100, "pretrained": False, "augment": True}


def version(settings: Mapping[str, Any]) -> int:
    """The version of the trainer that a run with these settings uses."""
    if "pretrained" not in settings:
        return VERSION
    as_the_authors = not settings["pretrained"] and settings["backbone"] in BACKBONES
    return UNTRAINED_BACKBONE_VERSION if as_the_authors else WHOLE_NETWORK_VERSION


def _head(dataset: str, images: bool, wide: bool) -> dict[str, Any]:
    """The width and schedule of a head on fixed features."""
    if images:
        rate, epochs = (1e-3, 15) if wide else (5e-3, 20)
    elif dataset == "constructed":
        rate, epochs = (1e-2, 20) if wide else (1e-2, 6)
    else:
        rate, epochs = (2e-3, 40) if wide else (5e-3, 40)
    precision = {"precision": "bfloat16"} if images else {}
    return precision | {
        "width": WIDTHS["Wide head" if wide else "Linear head"],
        "learning_rate": rate,
        "epochs": epochs,
    }


def compute(run: Run, context: Context) -> Outcome:
    """Train one network with one loss, and score it."""
    settings, study = run.settings, study_of(run)

    # 1. Hold out a share of the official training examples for validation.
    train, validation, test = splits(run, context)

    # 2. Build the loss, and the link that turns its logits into probabilities.
    criterion, link = _loss(run, len(test.labels.names))

    # 3. Train, choose the epoch of least validation loss, and score the test examples at that epoch.
    score = partial(
        _outcome.of_fit, link=link, validation=validation.labels, test=test, run=run, brief=study in SWEEPS
    )
    schedule = Schedule(**{f.name: settings[f.name] for f in fields(Schedule) if f.name in settings})
    # The seed alone decides the split; a restart changes only the initial weights and the batches.
    common = {"seed": run.seed + settings.get("restart", 0) * 1_000_003, "device": context.device}
    common["builder"] = networks.builder(settings)
    if study == STOPPING or trains_whole_network(run):
        common["scorer"] = partial(_outcome.validation_scores, link=link, labels=validation.labels)
    if trains_whole_network(run):
        names = ("backbone", "pretrained", "augment", "mixed_precision")
        network = {name: settings[name] for name in names if name in settings}
        network["bfloat16"] = settings.get("precision") == "bfloat16"
        with _checkpoint(run) as path:  # kept until the scores exist
            fit = train_backbone(
                criterion, train, validation, test, schedule, checkpoint=path, **network, **common
            )
            outcome = score(fit)
    else:
        asked = _joined(test, train) if study == HIDDEN_LABEL else test
        fit = train_head(
            criterion, train, validation, asked, schedule, width=settings.get("width", 0), link=link, **common
        )
        if study == HIDDEN_LABEL:
            outcome = _outcome.of_hidden_labels(fit, train.labels, validation.labels, test.labels)
        elif study == RECALIBRATED:
            outcome = _outcome.of_recalibrated(fit, validation.labels, test.labels)
        else:
            outcome = score(fit)

    # 4. Note any images that were left out, and a user's own names for the labels.
    if settings.get("unreadable") == "skip":
        files = sources.left_out(run, context)
        outcome = replace(
            outcome,
            metrics={**outcome.metrics, "left_out": len(files)},
            details={**outcome.details, "left_out": files},
        )
    if outcome.predictions and (headings := sources.benchmark(run.dataset, context).headings):
        outcome = replace(outcome, predictions=replace(outcome.predictions, names=headings))
    return outcome


def splits(run: Run, context: Context) -> list[Any]:
    """Training, validation and test examples, as the run's trainer takes them."""
    settings, data = run.settings, sources.benchmark(run.dataset, context)
    pool, test = sources.readable(run, context) if has_images(run) else (data.train, data.test)
    if has_images(run) and not trains_whole_network(run):
        extract = partial(frozen_features, precision=settings["precision"], device=context.device)
        pool, test = extract(pool, settings["backbone"]), extract(test, settings["backbone"])
    train, validation = hold_out(pool, settings["validation"], run.seed)
    if "train_size" in settings:
        train = train.take(np.arange(min(settings["train_size"], len(train))))
    if not has_images(run) and run.dataset != "constructed":
        return standardise(train, validation, test)
    return [
        replace(part, labels=part.labels.resolve(settings.get(policy, "ignore")))
        for part, policy in ((train, "unknown_train"), (validation, "unknown_train"), (test, "unknown_test"))
    ]


def _loss(run: Run, num_labels: int) -> tuple[Criterion, Link]:
    """The run's loss and its link. A parameter that both have goes to both."""
    loss = extensions.known_losses()[run.method]
    options = plugins.arguments(run.method, run.settings)
    knob, _ = KNOBS.get(run.method, ("", ()))
    if knob in run.settings:
        options[knob] = run.settings[knob]
    if "pairs" in run.settings:
        options["pairs"] = run.settings["pairs"]
    if run.method == PLACEBO:
        options |= {"weight": run.settings["weight"], "seed": run.seed}
    # Only a link that is written in Python has a signature, and it is asked for only when it matters.
    named = inspect.signature(loss.link).parameters if options and not inspect.isbuiltin(loss.link) else ()
    link = partial(loss.link, **{name: value for name, value in options.items() if name in named})
    return loss.build(num_labels, **options), link


def _joined(first: Vectors, second: Vectors) -> Vectors:
    """The examples of both, in order."""
    targets = np.concatenate([first.labels.targets, second.labels.targets])
    mask = np.concatenate([first.labels.mask, second.labels.mask])
    return Vectors(
        np.concatenate([first.features, second.features]), Labels(first.labels.names, targets, mask)
    )


@contextmanager
def _checkpoint(run: Run) -> Iterator[Path]:
    """A file for this run alone, which outlives an interruption but not a finished run."""
    path = locations.cache_dir() / "checkpoints" / f"{run.key}.pt"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        for draft in path.parent.glob(f".{path.name}.*.tmp"):  # left by a killed writer, and large
            draft.unlink()
        yield path
        path.unlink(missing_ok=True)
