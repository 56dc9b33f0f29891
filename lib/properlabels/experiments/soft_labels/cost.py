"""Estimate the time and memory of a soft-label run by counting its work. Nothing here reads data."""

import torch

from properlabels.data.classification.sources import SOURCES, Source
from properlabels.experiments.base import Cost, GpuCost
from properlabels.experiments.soft_labels import protocol
from properlabels.records import Run
from properlabels.training.mlp import Recipe, trainer_name

_STACK_PARAMETERS = 200_000_000  # 3.2 GB on the device, with the gradient and Adam's moments
_STACK_NETWORKS = 64  # bounds what an interruption costs

# Fitted to timed runs on one core of an AMD Zen 5.
_SECONDS_A_UNIT, _SECONDS_A_WEIGHT = 9e-10, 1.8e-11  # for each example
_SECONDS_AN_UPDATE = 4e-10  # for each weight and step
# The sparse trainer gains as units turn off. It takes this share of the time, and that of these steps more.
_SPARSE_SHARE, _DENSE_STEPS = 0.42, 1500
# A Zen 3, which has no AVX-512, takes 1.5 times as long for a small network and 2.5 for the image network.
_SLOWDOWN_WITHOUT_AVX512 = 2.1

# Fitted to the peak memory of runs. The data take the most while a generator is trained on them.
_BYTES_A_PROCESS, _BYTES_A_FEATURE, _BYTES_A_WEIGHT = 8e8, 7, 16

STEP_BYTES = 40
"""The stacked trainer's traffic for one weight: 4 forward, 4 back, 4 for its gradient, and 28 in Adam."""


def stack_height(parameters: int) -> int:
    """How many networks of this size a GPU trains at once."""
    return max(1, min(_STACK_PARAMETERS // parameters, _STACK_NETWORKS))


def on_cpu(run: Run) -> Cost:
    """The seconds and memory of a run on one core, once its generator is there."""
    source = source_of(run)
    memory = _BYTES_A_PROCESS + _BYTES_A_FEATURE * source.rows * source.columns
    if "train_size" not in run.settings:  # it only scores the generator
        return Cost(0.1, memory)
    recipe = protocol.recipe(run.settings)
    seconds = training_seconds(source, recipe, run.settings["train_size"]) + _label_seconds(run)
    memory += _BYTES_A_WEIGHT * recipe.parameters(source.columns, source.classes)
    return Cost(seconds, memory, slowdown())


def slowdown() -> float:
    """How many times as long as a Zen 5 this machine's core takes to train a network."""
    return 1.0 if torch.backends.cpu.get_cpu_capability() == "AVX512" else _SLOWDOWN_WITHOUT_AVX512


def generator_seconds(run: Run) -> float:
    """The seconds that one core of this machine needs to train the run's label generator."""
    source = source_of(run)
    return slowdown() * training_seconds(source, protocol.recipe(run.settings, "generator_"), source.rows)


def training_seconds(source: Source, recipe: Recipe, rows: int) -> float:
    """The seconds that one core needs to train a network on some rows, and to predict the test rows."""
    parameters = recipe.parameters(source.columns, source.classes)
    each_example = 1e-6 + _SECONDS_A_UNIT * sum(recipe.hidden) + _SECONDS_A_WEIGHT * parameters
    steps = recipe.epochs * -(-rows // recipe.batch_size)
    seconds = (
        recipe.epochs * rows + source.rows / 4
    ) * each_example + steps * _SECONDS_AN_UPDATE * parameters
    return (
        seconds * min(1, _SPARSE_SHARE + _DENSE_STEPS / steps)
        if trainer_name(recipe) == "sparse"
        else seconds
    )


def on_gpu(run: Run) -> GpuCost:
    """The work of training one classifier on a GPU, as a member of a full stack."""
    source, recipe, size = source_of(run), protocol.recipe(run.settings), run.settings["train_size"]
    parameters = recipe.parameters(source.columns, source.classes)
    height = stack_height(parameters)
    steps = recipe.epochs * -(-size // recipe.batch_size)
    return GpuCost(
        flops=6 * parameters * recipe.epochs * size,
        bytes_moved=STEP_BYTES * parameters * steps,
        # Four copies of the weights, and two of the data: one is in the epoch's order.
        memory_bytes=height * (16 * parameters + 8 * size * (source.columns + recipe.epochs)),
        waiting_seconds=_label_seconds(run) + 1e-8 * parameters,
        steps=steps / height,
    )


def source_of(run: Run) -> Source:
    """The size of the run's data set. For a plugin's data set, that of Optdigits is the guess."""
    return SOURCES.get(run.dataset, SOURCES["optdigits"])


def _label_seconds(run: Run) -> float:
    size = run.settings["train_size"]
    return {"lib": size * (6e-3 + 5e-6 * source_of(run).columns), "glle": 1e-6 * size**2}.get(run.method, 0)
