"""Turn a selection of data sets, methods, seeds and options into the list of its soft-label runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from properlabels.data.classification import SOURCES
from properlabels.errors import InputError
from properlabels.experiments import networks
from properlabels.experiments.base import Selection, choose
from properlabels.experiments.options import (
    NOT_NEGATIVE,
    POSITIVE,
    SHARE,
    TEXT,
    WIDTHS,
    Kind,
    one_of,
    whole_number,
)
from properlabels.experiments.soft_labels import classifiers, datasets, methods, protocol, studies
from properlabels.records import Run
from properlabels.training import optimisers

NAME = "soft-labels"
GENERATOR = "generator"
"""The study, and its one method, that scores the label generator itself."""

OPTIONS: Mapping[str, Kind] = {
    "weight": SHARE,
    "network": TEXT,
    "hidden": WIDTHS,
    "epochs": whole_number(1),
    "batch_size": whole_number(1),
    "learning_rate": POSITIVE,
    "weight_decay": NOT_NEGATIVE,
    "schedule": one_of(*optimisers.SCHEDULES),
    "optimiser": one_of(*optimisers.OPTIMISERS),
    "hard_labels": one_of("drawn", "most-probable"),
}


def runs(selection: Selection) -> list[Run]:
    """The selected runs, with no data digest."""
    if selection.backbones:
        raise InputError("soft-labels has no backbones; --backbone belongs to multilabel.")
    study, added, allowed = selection.study, datasets.added(), protocol.datasets(selection.profile)
    for dataset in sorted(set(selection.datasets) & (SOURCES.keys() - allowed)):
        home = "quick" if dataset == "digits" else "paper"
        raise InputError(f"The {selection.profile} profile has no {dataset}. Use --profile {home}.")
    usual = protocol.PROFILES[selection.profile].datasets
    if study == GENERATOR:
        make = _generator_run
    else:
        make, usual = _student_runs, studies.datasets(study, selection.profile) if study else usual
    chosen = choose("data set", selection.datasets, [*usual, *added], [*allowed, *added])
    standard = [run for dataset in chosen for run in make(selection, dataset)]
    return _with_options(standard, selection.options) if selection.options else standard


def experiment(study: str | None) -> str:
    """The name under which a study's records are stored."""
    return f"{NAME}-{study}" if study else NAME


def _generator_run(selection: Selection, dataset: str) -> Iterator[Run]:
    if selection.methods or selection.seeds or selection.train_sizes:
        raise InputError("A data set has one generator, so its study takes no method, seed or train size.")
    settings = protocol.as_settings(protocol.profile(selection.profile, dataset).generator, "generator_")
    yield Run(
        experiment(GENERATOR), selection.profile, dataset, GENERATOR, 0, settings, f"{protocol.VERSION}.1"
    )


def _student_runs(selection: Selection, dataset: str) -> Iterator[Run]:
    profile, known = protocol.profile(selection.profile, dataset), methods.available()
    usual, sizes = [name for name in known if name not in profile.on_request], profile.train_sizes
    changes: tuple[Mapping[str, Any], ...] = ({},)
    if selection.study:
        study = studies.STUDIES[selection.study]
        usual, changes = list(study.methods), study.changes
        sizes = studies.train_sizes(selection.study, selection.profile, dataset)
        known = {name: method for name, method in known.items() if study.others or name in usual}
        if selection.study == "weight":
            known = {name: method for name, method in known.items() if method.weighted}
            usual += [name for name in known if name not in methods.METHODS]
        for name in set(selection.methods) & (
            methods.available().keys() - methods.METHODS.keys() - set(known)
        ):
            raise InputError(
                f"The {selection.study} study changes how {' and '.join(study.methods)} make their "
                f"labels, and cannot make that change to the plugin {name!r}."
            )
        if selection.options.get("network") in networks.own():  # it has no widths to vary
            changes = tuple(change for change in changes if "hidden" not in change)
    for seed, size, change, method in product(
        selection.seeds or profile.seeds,
        selection.train_sizes or sizes,
        changes,
        choose("method", selection.methods, usual, known),
    ):
        yield _run(selection, dataset, profile, method, seed, {"train_size": size, **change})


def _run(
    selection: Selection,
    dataset: str,
    profile: protocol.Profile,
    method: str,
    seed: int,
    change: Mapping[str, Any],
) -> Run:
    known = methods.available()[method]
    settings = {
        "weight": protocol.WEIGHT if known.weighted else None,
        "hard_labels": profile.hard_labels,
        **protocol.as_settings(profile.student),
        **protocol.as_settings(profile.generator, "generator_"),
        **change,
    }
    return Run(
        experiment=experiment(selection.study),
        profile=selection.profile,
        dataset=dataset,
        method=method,
        seed=seed,
        settings=protocol.stated(settings),
        version=protocol.version(method, settings),
    )


def _with_options(standard: Sequence[Run], options: Mapping[str, Any]) -> list[Run]:
    """The runs with the options' settings. One that leaves the grid gets ``-custom`` added to its name."""
    if not any("train_size" in run.settings for run in standard):
        raise InputError("Options change the classifier, and this study trains none.")
    if "weight" in options and all(run.settings["weight"] is None for run in standard):
        raise InputError("None of the selected methods has a weight. LS, T1OC, T2OC and plugins have one.")
    if "hidden" in options and options.get("network") in networks.own():
        raise InputError(
            f"The option hidden sets the perceptron's widths, not those of {options['network']}."
        )
    in_grid, found = set(standard), []
    for run in standard:
        settings = classifiers.with_network({**run.settings, **options})
        if run.settings["weight"] is None:
            settings["weight"] = None
        changed = replace(
            run, settings=protocol.stated(settings), version=protocol.version(run.method, settings)
        )
        found.append(
            changed if changed in in_grid else replace(changed, experiment=f"{run.experiment}-custom")
        )
    return list(dict.fromkeys(found))
