"""From a selection to checked runs. Every mistake that can be found before training is found here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from properlabels import plugins
from properlabels.errors import DataError, InputError
from properlabels.experiments import networks, options
from properlabels.experiments.base import Context, Experiment, Preparation, Selection
from properlabels.plugins import Plugin
from properlabels.records import Run

_SYNONYMS = {"lambda": "weight"}


@dataclass(frozen=True)
class Plan:
    """The runs of a selection, and what is wrong with any data set that they need."""

    experiment: Experiment
    context: Context
    runs: list[Run]
    """Those of an unusable data set have no digest."""
    unusable: dict[str, DataError]

    def require_data(self) -> None:
        """Raise the first data set's error, if there is one."""
        for error in self.unusable.values():
            raise error

    def preparations(self, runs: Sequence[Run]) -> dict[Run, Preparation]:
        """The shared work, such as an uncached generator, for each of these runs that would wait for some."""
        return {run: needed for run in runs if (needed := self.experiment.preparation(run, self.context))}


def grid(experiment: Experiment, selection: Selection, context: Context) -> list[Run]:
    """Like ``Experiment.grid``, with the context's plugins, their parameters and sweeps.

    It reads no data, except to see whether a plugin's multi-label data set is one of images.
    """
    plugins.activate(context.plugins)
    experiment = experiment.for_study(selection.study)
    selection = experiment.survey(selection, context)
    methods = plugins.active(experiment.plugin_kind, ()) if experiment.plugin_kind else {}
    runs = []
    for given in options.combinations(selection.options):
        own, for_plugins = _split(experiment, given, {**methods, **networks.own()})
        runs += _with_arguments(experiment.grid(replace(selection, options=own)), for_plugins, methods)
    if not runs:
        raise InputError(f"No run of {experiment.name} matches this selection.")
    return list(dict.fromkeys(runs))


def make(experiment: Experiment, selection: Selection, context: Context) -> Plan:
    """Check the selection and the data, and give each run the digest of its data set."""
    experiment = experiment.for_study(selection.study)
    selected = grid(experiment, selection, context)
    _check_threads(experiment, selected, context)
    digests, unusable = {}, {}
    for dataset in dict.fromkeys(run.dataset for run in selected):
        try:
            digests[dataset] = experiment.fingerprint(dataset, context)
        except DataError as error:
            unusable[dataset] = error
    runs = []
    for run in selected:
        if run.dataset in digests:
            run = experiment.adapt(replace(run, data=digests[run.dataset]), selection, context)
            experiment.check(run, context)
        runs.append(run)
    return Plan(experiment, context, list(dict.fromkeys(runs)), unusable)


def _check_threads(experiment: Experiment, runs: Sequence[Run], context: Context) -> None:
    if context.threads < 1:
        raise InputError(f"--threads is a whole number from 1; got {context.threads}.")
    if context.threads > 1 and not (context.device == "cpu" and all(map(experiment.can_use_threads, runs))):
        raise InputError(
            "--threads is for multi-label runs that train a whole network on a CPU, and this selection has "
            "others. Those use one core each, so leave it out."
        )


def _split(
    experiment: Experiment, given: Mapping[str, Any], known: Mapping[str, Plugin]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The experiment's own options, and those of plugins. A name that both know is the experiment's."""
    qualified = [f"{plugin.name}.{name}" for plugin in known.values() for name in plugin.parameters]
    bare = {name.rpartition(".")[2] for name in qualified}
    own, for_plugins = {}, {}
    for typed, value in given.items():
        name = _SYNONYMS.get(typed, typed)
        if name in own:
            raise InputError("lambda and weight are one option. Give one of them.")
        if name in experiment.options:
            own[name] = value
        elif name in qualified or name in bare:
            for_plugins[name] = value
        else:
            raise experiment.unknown_option(typed, qualified)
    return own, for_plugins


def _with_arguments(
    runs: Sequence[Run], given: Mapping[str, Any], methods: Mapping[str, Plugin]
) -> list[Run]:
    """Put into each run's settings those parameters of its plugins that differ from their defaults."""
    used, found = set(), []
    for run in runs:
        arguments = {}
        for plugin in filter(None, (methods.get(run.method), networks.of(run.settings))):
            for parameter, default in plugin.parameters.items():
                setting = f"{plugin.name}.{parameter}"
                names = [name for name in (setting, parameter) if name in given]
                used.update(names)
                if names and setting in run.settings:
                    raise InputError(f"This study varies {setting} itself, so no option can set it.")
                if names:
                    value = options.checked(setting, given[names[0]], options.like(default))
                    if value != default:
                        arguments[setting] = value
                elif default is plugins.REQUIRED and setting not in run.settings:
                    raise InputError(
                        f"The plugin {plugin.name!r} needs --option {setting}=VALUE, or a default."
                    )
        found.append(replace(run, settings={**run.settings, **arguments}) if arguments else run)
    for name in sorted(given.keys() - used):
        raise InputError(f"The option {name!r} belongs to a plugin that has no run in this selection.")
    return found
