"""Find in a selection of soft-label runs those that a figure or a table needs, and name them.

Nothing here lists methods, sizes or seeds. They are read from the selection, so a plugin's method, a further
seed or a sweep's every value is shown like any other.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from properlabels.claims.soft import printed
from properlabels.evidence import Runs
from properlabels.experiments.soft_labels import protocol
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.records import Run, frames
from properlabels.training.mlp.network import UNSTATED

DATASETS = (*protocol.IMAGES, *protocol.UCI)
"""In the paper's order."""
PROFILES = {"recovered": "recovered", "paper": "as written"}
"""What a row or a panel calls the profiles that have the paper's networks."""


def method_title(method: str) -> str:
    """A method's name in print. A plugin's is its own."""
    return METHODS[method].title if method in METHODS else method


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
    """The runs with another lambda than the paper's, and the paper's where one of those has a record."""

    def place(run: Run) -> tuple[object, ...]:
        return run.profile, run.dataset, repr(run.settings["hidden"]), run.settings["train_size"]

    runs = trained(runs)
    begun = {place(record.run) for record in runs.records if _other_weight(record.run)}
    return runs.where(lambda run: _other_weight(run) or place(run) in begun)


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
    return {width_title(hidden): own for hidden, own in runs.split("hidden").items()}


def by_method(runs: Runs) -> dict[str, Runs]:
    """The runs of each method, and of each variant of it, such as "T1OC, weight 0.8".

    A title names the network and the weight where they vary, and every setting that is not the profile's.
    """
    found, titled = runs.split("method"), {}
    for method in sorted(found, key=[*METHODS, *found].index):
        varying = [name for name in ("hidden", "weight") if len(found[method].split(name)) > 1]
        for own in found[method].variants(["train_size"]).values():
            settings = own.runs[0].settings
            named = changes(own.runs[0]) | {name: settings[name] for name in varying}
            titled[with_settings(method_title(method), named)] = own
    return titled


def changes(run: Run) -> dict[str, Any]:
    """The settings in which a run departs from its profile, apart from its size and its networks."""
    profile = protocol.profile(run.profile, run.dataset)
    unstated = {**UNSTATED, "hard_labels": "drawn"}
    usual = {
        **unstated,
        **profile.student.settings(),
        "weight": protocol.WEIGHT,
        "hard_labels": profile.hard_labels,
    }
    return {
        name: value
        for name, value in (unstated | dict(run.settings)).items()
        if value != usual.get(name) and (name, value) != ("weight", None)
        if name not in ("train_size", "hidden") and not name.startswith("generator_")
    }


def with_settings(title: str, settings: Mapping[str, Any]) -> str:
    """Such as "T1OC, epochs 3, weight 0.8"."""
    return ", ".join([title, *(f"{name} {frames.cell(settings[name])}" for name in sorted(settings))])


def against(runs: Runs, baseline: str) -> dict[tuple[str, str], tuple[Runs, Runs]]:
    """Pair each variant of each other method with the runs of ``baseline`` that have the same settings.

    A key holds the two titles. In a sweep, each value so meets the baseline at that value.
    """
    rivals = by_method(runs.only(method=baseline))
    return {
        (title, rival): (own, theirs)
        for title, own in by_method(runs.where(lambda run: run.method != baseline)).items()
        for rival, theirs in rivals.items()
        if _comparable(own.runs[0], theirs.runs[0])
    }


def by_size(runs: Runs) -> dict[int, Runs]:
    """The runs at each training size, from the smallest."""
    return dict(sorted(runs.split("train_size").items()))


def _comparable(one: Run, other: Run) -> bool:
    """Whether they agree in all settings but the size, a plugin's parameters, and a weight that one lacks."""
    names = {name for name in (*one.settings, *other.settings) if "." not in name} - {"train_size"}
    if None in (one.settings["weight"], other.settings["weight"]):
        names.remove("weight")
    return all(one.settings.get(name) == other.settings.get(name) for name in names)


def _other_weight(run: Run) -> bool:
    return run.settings.get("weight") not in (None, protocol.WEIGHT)
