"""The runs that one ``properlabels run`` asks for, and the command lines that compute any part of them."""

import json
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from properlabels import experiments, plugins
from properlabels.errors import InputError
from properlabels.experiments import Context, Selection, options, plan
from properlabels.papers import Paper
from properlabels.records import Run

_FLAGS = {
    "datasets": "--dataset",
    "methods": "--method",
    "backbones": "--backbone",
    "train_sizes": "--train-size",
}
"""The fields of a ``Selection`` that name values, seeds apart, in the order of ``_coordinates``."""

_GPU_SECONDS = 24 * 3600
"""A command that would keep a processor core busy for longer than this asks for a GPU."""

_planned: dict[object, tuple[Run, ...]] = {}


def identity(run: Run, paper: Paper) -> tuple[str, ...]:
    """All that makes a run what it is, except its seed and the copy of the data that it read."""
    settings = run.settings
    if not settings.keys().isdisjoint(paper.incidental):  # seldom, and this is called for every record
        settings = {name: value for name, value in settings.items() if name not in paper.incidental}
    return run.experiment, run.profile, run.dataset, run.method, run.version, repr(settings)


@dataclass(frozen=True)
class Grid:
    """A selection from one paper's experiment, with the plugin files that it needs."""

    paper: Paper
    selection: Selection
    plugin_files: tuple[str, ...] = ()
    adapted: tuple[Run, ...] = ()
    """The runs as the runner planned them, which may have cut a training size to fit a small data set."""

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        """Every run that is selected, with no digest of its data."""
        if self.adapted:
            return self.adapted
        sources = plugins.read(self.plugin_files)
        key = self.paper.experiment, repr(self.selection), sources
        if key not in _planned:  # every claim and table asks, and a large grid takes a while to list
            experiment = experiments.get(self.paper.experiment)
            _planned[key] = tuple(plan.grid(experiment, self.selection, Context(plugins=sources)))
        return _planned[key]

    @cached_property
    def _identities(self) -> set[tuple[str, ...]]:
        return {identity(run, self.paper) for run in self.runs}

    def admits(self, run: Run) -> bool:
        """Whether ``run`` is one of these runs, or repeats one of them with another seed."""
        return identity(run, self.paper) in self._identities

    @property
    def option_words(self) -> list[str]:
        """Each option as ``NAME=VALUE``, once for every value of a sweep."""
        return [
            f"{name}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
            for name, given in self.selection.options.items()
            for value in (given.values if isinstance(given, options.Sweep) else [given])
        ]

    def commands(self, wanted: Sequence[Run]) -> list[str]:
        """The command lines that compute ``wanted``, all of which this grid must admit.

        They name no other data set, method, backbone, size or seed. A study's other variants of those runs
        come with them, unless an option can tell the variants apart.
        """
        usual = {run.seed for run in self.runs}
        # Every seed repeats the same runs, so the grids that are tried on the way need only one.
        probe = self._with(seeds=[min(usual)]) if len(usual) > 1 else self
        repeats, by_seeds = defaultdict(list), defaultdict(list)
        for run in wanted:
            repeats[identity(run, self.paper)].append(run)
        for runs in repeats.values():
            by_seeds[frozenset(run.seed for run in runs)].append(runs[0])
        return [
            grid._command(self.selection.seeds if seeds == usual else sorted(seeds), len(seeds))
            for seeds, runs in by_seeds.items()
            for grid in probe._cover(runs)
        ]

    def _cover(self, wanted: Sequence[Run]) -> Iterator["Grid"]:
        """Narrow the selection to ``wanted``, and split it where one selection would give more."""
        points = {_coordinates(run) for run in wanted}
        grid = self
        for axis, field in enumerate(_FLAGS):
            values = list(dict.fromkeys(_coordinates(run)[axis] for run in wanted))
            if set(values) != {_coordinates(run)[axis] for run in grid.runs} and None not in values:
                grid = grid._with(**{field: sorted(values) if isinstance(values[0], int) else values})
        if points != {_coordinates(run) for run in grid.runs}:
            for axis in range(len(_FLAGS)):
                if len(parts := _alike_values(points, axis)) > 1:
                    for part in parts:
                        yield from self._cover([run for run in wanted if _coordinates(run)[axis] in part])
                    return
            # A study may give each method sizes of its own, until both are named.
            named = {field: sorted({p[axis] for p in points} - {None}) for axis, field in enumerate(_FLAGS)}
            grid = grid._with(methods=named["methods"], train_sizes=named["train_sizes"])
        yield grid._without_other_variants(wanted)

    def _without_other_variants(self, wanted: Sequence[Run]) -> "Grid":
        """Fix one option at the values that ``wanted`` has, if that leaves exactly those runs."""
        identities = {identity(run, self.paper) for run in wanted}
        if self._identities == identities:
            return self
        for name in experiments.of_run(wanted[0]).options:
            values, offered = (_values(runs, name) for runs in (wanted, self.runs))
            if values and len(values) < len(offered):
                grid = self._with(options={**self.selection.options, name: options.Sweep(values)})
                try:
                    if grid._identities == identities:
                        return grid
                except InputError:  # the study does not take this option
                    continue
        return self

    def _with(self, **fields: Any) -> "Grid":
        return Grid(self.paper, replace(self.selection, **fields), self.plugin_files)

    def _command(self, named_seeds: Sequence[int], seeds: int) -> str:
        chosen = self.selection
        pairs = [("--profile", chosen.profile), *([("--study", chosen.study)] if chosen.study else [])]
        pairs += [(flag, str(value)) for field, flag in _FLAGS.items() for value in getattr(chosen, field)]
        pairs += [("--seed", str(seed)) for seed in named_seeds]
        pairs += [("--option", word) for word in self.option_words]
        pairs += [("--plugin", path) for path in self.plugin_files]
        if seeds * sum(experiments.of_run(run).cost(run).seconds for run in self.runs) > _GPU_SECONDS:
            pairs.append(("--device", "cuda"))
        return shlex.join(["properlabels", "run", self.paper.experiment, *(w for p in pairs for w in p)])


def _coordinates(run: Run) -> tuple[Any, ...]:
    return run.dataset, run.method, run.settings.get("backbone"), run.settings.get("train_size")


def _values(runs: Sequence[Run], setting: str) -> list[Any]:
    found = (run.settings.get(setting) for run in runs)
    return list({repr(value): value for value in found if value is not None}.values())


def _alike_values(points: Collection[tuple[Any, ...]], axis: int) -> list[set[Any]]:
    """Group the values of one coordinate that occur with the same values of all the others."""
    others = defaultdict(set)
    for point in sorted(points, key=repr):
        others[point[axis]].add(point[:axis] + point[axis + 1 :])
    groups = defaultdict(set)
    for value, rest in others.items():
        groups[frozenset(rest)].add(value)
    return list(groups.values())
