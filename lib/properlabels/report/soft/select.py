"""Find in a selection of soft-label runs those that a figure or a table needs, and name them.

Nothing here lists methods, sizes or seeds. They are read from the selection, so a plugin's method, a further
seed or a sweep's every value is shown like any other.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from properlabels.claims.soft import printed
from properlabels.evidence import Runs
from properlabels.experiments.soft_labels import protocol
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.records import Run, frames
from properlabels.report import titles

DATASETS = (*protocol.IMAGES, *protocol.UCI)
"""In the paper's order."""
PROFILES = {"recovered": "recovered", "paper": "as written"}
"""What a row or a panel calls the profiles that have the paper's networks."""


def method_title(method: str, runs: Runs | None = None) -> str:
    """A method's name in print. A plugin's title comes from the selection ``runs``."""
    if method in METHODS:
        return METHODS[method].title
    return titles.of_plugin(runs, "soft_label_method", method) if runs else method


def width_title(hidden: Sequence[int]) -> str:
    """A network's hidden layers, such as "4 × 512"."""
    return f"{len(hidden)} × {hidden[0]}" if len(set(hidden)) == 1 else " + ".join(map(str, hidden))


def generators(runs: Runs) -> Runs:
    """The runs that score a label generator."""
    return runs.only(method="generator")


def trained(runs: Runs) -> Runs:
    """The runs that train a classifier on generated labels, with settings that are fixed in advance."""
    return runs.where(lambda run: {"generator_hidden", "train_size", "weight"} <= run.settings.keys())


def classifiers(runs: Runs) -> Runs:
    """The ``trained`` runs without appendix D.1's sweep of T1OC and T2OC, which has figures of its own.

    A lambda that the user set as an option stays, and so does a sweep of any other method.
    """

    def in_appendix(run: Run) -> bool:
        return (
            run.method in printed.PROPOSED and _other_weight(run) and not run.experiment.endswith("-custom")
        )

    return trained(runs).where(lambda run: not in_appendix(run))


def sweep(runs: Runs) -> Runs:
    """The runs with another lambda than the paper's, and the paper's where one of those has a record.

    The paper's lambda keeps only the seeds that the sweep has, or a lucky seed would look like a trend.
    """

    def place(run: Run) -> tuple[object, ...]:
        return run.profile, run.dataset, repr(_network(run)), run.settings["train_size"]

    runs = trained(runs)
    seeds = defaultdict(set)
    for record in runs.where(_other_weight).records:
        seeds[place(record.run)].add(record.run.seed)
    runs = runs.where(lambda run: _other_weight(run) or place(run) in seeds)
    return replace(runs, records=tuple(r for r in runs.records if r.run.seed in seeds[place(r.run)]))


def leading(runs: Runs) -> Runs:
    """For a figure, which has room for one: each data set's ``recovered`` runs or its ``paper`` runs.

    The recovered ones lead, unless only the others have records.
    """
    left_out = set()
    for dataset, own in runs.split("dataset").items():
        found = own.split("profile")
        if {"recovered", "paper"} <= found.keys():
            only_paper = found["paper"].records and not found["recovered"].records
            left_out.add((dataset, "recovered" if only_paper else "paper"))
    return runs.where(lambda run: (run.dataset, run.profile) not in left_out)


def by_dataset(runs: Runs) -> dict[str, Runs]:
    """The runs of each data set: the paper's in its order, then any others."""
    found = runs.split("dataset")
    return {name: found[name] for name in (*DATASETS, *found) if name in found}


def by_network(runs: Runs) -> dict[str, Runs]:
    """The runs of each network, under a title such as "4 × 512"."""
    return {
        width_title(hidden) if hidden else titles.of_plugin(runs, "network", network): own
        for network, of_network in runs.split("network").items()
        for hidden, own in of_network.split("hidden").items()
    }


def by_method(runs: Runs) -> dict[str, Runs]:
    """The runs of each method, and of each variant of it, such as "T1OC, weight 0.8".

    A title names the network and the weight where they vary, and every setting that is not the profile's.
    """
    found, titled = runs.split("method"), {}
    for method in sorted(found, key=[*METHODS, *found].index):
        varying = [name for name in ("hidden", "network", "weight") if len(found[method].split(name)) > 1]
        for own in found[method].variants(["train_size"]).values():
            settings = own.runs[0].settings
            named = changes(own.runs[0]) | {name: settings[name] for name in varying if name in settings}
            titled[with_settings(method_title(method, runs), named)] = own
    return titled


def by_variant(runs: Runs, among: Runs | None = None, *, networks: bool = True) -> dict[str, Runs]:
    """Like ``by_method``, under titles such as "T1OC, λ = 0.8" that name only what varies.

    A setting is named if it varies ``among`` those runs, which are by default these. Then its default is
    named too. ``networks`` is off where each network has a panel of its own.
    """
    among, defaults = among or runs, titles.defaults(runs)
    examples = {
        (run.profile, run.dataset, run.method, repr(run.settings)): run for run in among.runs
    }.values()
    changed = [(run, changes(run)) for run in examples]
    varying = [
        name
        for name in sorted({name for _, each in changed for name in each})
        if len({repr(each.get(name)) for run, each in changed if _has(run, name)}) > 1
    ]
    name_network = networks and len(by_network(among)) > 1
    found, titled = runs.split("method"), {}
    for method in sorted(found, key=[*METHODS, *found].index):
        for own in found[method].variants(["train_size"]).values():
            run = own.runs[0]
            values = {**defaults, **protocol.UNSTATED, **run.settings}
            named = {name: values[name] for name in varying if name in values and _has(run, name)}
            network = next(iter(by_network(own))) if name_network else None
            titled[titles.joined([method_title(method, runs), network, *titles.settings(named)])] = own
    return titled


def changes(run: Run) -> dict[str, Any]:
    """The settings in which a run departs from its profile, apart from its size and its networks."""
    profile = protocol.profile(run.profile, run.dataset)
    usual = {
        **protocol.UNSTATED,
        **profile.student.settings(),
        "weight": protocol.WEIGHT,
        "hard_labels": profile.hard_labels,
    }
    return {
        name: value
        for name, value in (protocol.UNSTATED | dict(run.settings)).items()
        if value != usual.get(name) and (name, value) != ("weight", None)
        if name not in ("train_size", "hidden", "network") and not name.startswith("generator_")
    }


def with_settings(title: str, settings: Mapping[str, Any]) -> str:
    """Such as "T1OC, epochs 3, weight 0.8"."""
    return ", ".join([title, *(f"{name} {frames.cell(settings[name])}" for name in sorted(settings))])


def against(runs: Runs, baseline: str) -> dict[tuple[str, str], tuple[Runs, Runs]]:
    """Pair each variant of each other method with the runs of ``baseline`` that have the same settings.

    A key holds the two titles. In a sweep, each value so meets the baseline at that value.
    """
    rivals = by_variant(runs.only(method=baseline), runs)
    return {
        (title, rival): (own, theirs)
        for title, own in by_variant(runs.where(lambda run: run.method != baseline), runs).items()
        for rival, theirs in rivals.items()
        if _comparable(own.runs[0], theirs.runs[0])
    }


def by_size(runs: Runs) -> dict[int, Runs]:
    """The runs at each training size, from the smallest."""
    return dict(sorted(runs.split("train_size").items()))


def _comparable(one: Run, other: Run) -> bool:
    """Whether they agree in all settings but the size, a method's parameters, and a weight that one lacks."""
    own = f"{one.method}.", f"{other.method}."
    names = {name for name in (*one.settings, *other.settings) if not name.startswith(own)} - {"train_size"}
    if None in (one.settings["weight"], other.settings["weight"]):
        names.remove("weight")
    return all(one.settings.get(name) == other.settings.get(name) for name in names)


def _network(run: Run) -> object:
    return run.settings.get("network") or run.settings["hidden"]


def _has(run: Run, setting: str) -> bool:
    """Whether a setting means anything for a run. Hard has no weight, nor another method's parameters."""
    if setting == "weight":
        return run.settings["weight"] is not None
    return setting.rpartition(".")[0] in ("", run.method, run.settings.get("network"))


def _other_weight(run: Run) -> bool:
    return run.settings.get("weight") not in (None, protocol.WEIGHT)
