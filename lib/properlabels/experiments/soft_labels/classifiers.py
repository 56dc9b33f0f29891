"""Train and query a run's classifier, whether it is the paper's perceptron or a plugin's network."""

from collections.abc import Callable, Mapping
from typing import Any

from torch import nn

from properlabels import plugins
from properlabels.errors import unknown
from properlabels.experiments import networks
from properlabels.training import hooked, mlp, modules
from properlabels.training.mlp.network import AnyNetwork, Floats

Classifier = AnyNetwork | nn.Module
Fit = mlp.Fit | hooked.Fit


def with_network(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as a key holds them: a plugin's network has no widths, and the perceptron has no name."""
    name = settings.get("network", networks.PERCEPTRON)
    if name not in (known := [networks.PERCEPTRON, *networks.own()]):
        raise unknown("network", name, known)
    unused = "network" if name == networks.PERCEPTRON else "hidden"
    return {setting: value for setting, value in settings.items() if setting != unused}


def needs_plain_loop(settings: Mapping[str, Any], lesson: plugins.Training) -> bool:
    """Whether it has a plugin's network or hooks, for which the fast trainers have no place."""
    return bool("network" in settings or lesson.each_batch or lesson.after_epoch)


def fit(
    settings: Mapping[str, Any],
    task: mlp.Task,
    lesson: plugins.Training,
    shape: tuple[int, ...],
    recipe: mlp.Recipe,
    device: str,
    watch: Callable[[int, Classifier], None] | None = None,
) -> Fit:
    """Train one classifier by itself. ``watch(epochs_done, classifier)`` is called after every epoch."""
    if needs_plain_loop(settings, lesson):
        hooks = lesson.each_batch, lesson.after_epoch
        builder = networks.builder(settings)
        return hooked.fit(task, recipe, device, *hooks, builder=builder, shape=shape, watch=watch)
    return mlp.fit([task], recipe, device, (lambda _, *state: watch(*state)) if watch else None)[0]


def predict(classifier: Classifier, features: Floats, shape: tuple[int, ...], device: str) -> Floats:
    """Class probabilities for rows of features, each of which is an example of this ``shape``."""
    if isinstance(classifier, nn.Module):
        return modules.predict(classifier, features.reshape(-1, *shape), device)
    return mlp.predict(classifier, features, device)


def is_finite(classifier: Classifier) -> bool:
    """False once training has diverged."""
    if isinstance(classifier, nn.Module):
        return all(weights.isfinite().all() for weights in classifier.parameters())
    return mlp.is_finite(classifier)


def trainer_name(classifier: Classifier, recipe: mlp.Recipe, device: str) -> str:
    """The name of the trainer that made this classifier, for its record."""
    return "plain" if isinstance(classifier, nn.Module) else mlp.trainer_name(recipe, device)
