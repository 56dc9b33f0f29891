"""Estimate the time and memory of a multi-label run by counting its work. Nothing here reads data."""

from dataclasses import replace
from typing import NamedTuple

import torch

from properlabels.data.multilabel.official import OFFICIAL
from properlabels.experiments import _seconds
from properlabels.experiments.base import Cost, GpuCost
from properlabels.experiments.multilabel import protocol
from properlabels.records import Run
from properlabels.training.multilabel import half_precision
from properlabels.training.multilabel.backbones import RESOLUTION
from properlabels.training.multilabel.loop import CHECKPOINT_SECONDS

_COLUMNS = {
    "bibtex": 1836, "birds": 271, "cal500": 68, "corel5k": 499, "emotions": 72, "enron": 1001, "flags": 43,
    "genbase": 1847, "medical": 1449, "scene": 294, "yeast": 103,
}  # fmt: skip
# Training examples, test examples, and features for the sets that come as vectors.
_SIZES = {"constructed": (5000, 10000, 10)} | {
    name: (train.examples, test.examples, _COLUMNS.get(name, 0)) for name, (train, test) in OFFICIAL.items()
}
_PLUGIN_SIZE = (2000, 1000, 200)  # a guess
_FEATURES = {"resnet50": 2048, "vit_b_32": 768}
_LABELS = 20  # typical; the last layer is a small part of any cost
_CORE_FLOPS = 5e10
_CORE_FLOPS_BFLOAT16 = 2.4e11  # on a processor that has instructions for it
_WRITE_BYTES_A_SECOND = 5e8
_BYTES_A_WEIGHT_SAVED = 20  # the weight, two moments, and its value at two chosen epochs
_DECODING_SECONDS = 3e-3
_READ_BYTES_A_SECOND = 2e9
_BYTES_A_WEIGHT_A_STEP = 48  # three passes of the network, clipping, and Adam's two moments
_BYTES_A_WEIGHT_HELD = 24  # the weight, its gradient, two moments, and its value at two chosen epochs


class Network(NamedTuple):
    """One forward pass of one image of 224 pixels."""

    multiply_adds: float
    activations: float
    """The numbers that its convolutions and linear layers put out."""
    weights: float


NETWORKS = {
    "resnet50": Network(4.09e9, 11.1e6, 23.5e6),
    "vit_b_32": Network(4.36e9, 4.2e6, 87.5e6),
    "resnet18": Network(1.81e9, 2.5e6, 11.2e6),
    "small": Network(3.9e7, 1.9e5, 1.1e5),
}
"""Any other network is taken to cost what ResNet-50 does."""


class _Work(NamedTuple):
    steps: float
    trained: float
    """Examples, counted again each epoch."""
    predicted: float
    network: Network
    """At the run's own resolution or width."""

    @property
    def passes(self) -> float:
        """In forward passes, of which a training step takes three."""
        return 3 * self.trained + self.predicted


def on_cpu(run: Run) -> Cost:
    """The seconds and memory of a run on one core."""
    settings, work = run.settings, _work(run)
    if protocol.trains_whole_network(run):
        seconds = 2 * work.network.multiply_adds * work.passes / _core_flops(run) + 1.5e-2 * work.steps
        seconds += _checkpoint_seconds(run, seconds)
        activations = 9 * work.network.activations * settings["batch_size"]
        return Cost(seconds, 1e9 + _BYTES_A_WEIGHT_HELD * work.network.weights + activations, _slowdown(run))
    pool, test, _ = _SIZES.get(run.dataset, _PLUGIN_SIZE)
    step = 1e-3 + _features(run) * _width(run) * (2e-9 + 7e-11 * settings["batch_size"])
    return Cost(0.1 + work.steps * step, 6e8 + 12 * (pool + test) * _features(run))


def feature_seconds(run: Run, device: str) -> float:
    """The seconds to decode all images of the run's data set and pass them through its frozen backbone."""
    pool, test, _ = _SIZES.get(run.dataset, _PLUGIN_SIZE)
    network = at_resolution(run.settings["backbone"], RESOLUTION)
    forward = 2 * network.multiply_adds / _core_flops(run) * _slowdown(run) if device == "cpu" else 0
    return (pool + test) * (_DECODING_SECONDS + forward)


def on_gpu(run: Run) -> GpuCost:
    """The work of a run on a GPU."""
    work, whole = _work(run), protocol.trains_whole_network(run)
    half = whole and _in_16_bits(run)
    pool, test, _ = _SIZES.get(run.dataset, _PLUGIN_SIZE)
    features = 0 if whole else 4 * (pool + test) * _features(run)
    # The backward pass needs what each layer, its normalisation and its non-linearity put out.
    activations = 3 * (2 if half else 4) * work.network.activations * run.settings["batch_size"]
    pixels = 3 * run.settings.get("resolution", RESOLUTION) ** 2 if whole else 0
    training = GpuCost(
        flops=2 * work.network.multiply_adds * work.passes,
        bytes_moved=traffic(work.network, work.passes, work.steps, half),
        memory_bytes=features + _BYTES_A_WEIGHT_HELD * work.network.weights + activations,
        host_seconds=pixels * (work.trained + work.predicted) / _READ_BYTES_A_SECOND,
        steps=work.steps,
        half=half,
    )
    return replace(
        training, waiting_seconds=_checkpoint_seconds(run, _seconds.on_gpu(training)) if whole else 0
    )


def _checkpoint_seconds(run: Run, training_seconds: float) -> float:
    """The seconds that a whole network spends writing checkpoints, during which it does not train."""
    saves = min(run.settings["epochs"], 2 + training_seconds // CHECKPOINT_SECONDS)
    return float(saves * _BYTES_A_WEIGHT_SAVED * _work(run).network.weights / _WRITE_BYTES_A_SECOND)


def traffic(network: Network, passes: float, steps: float, half: bool) -> float:
    """Bytes to and from memory. A layer, its normalisation and its non-linearity each write and read."""
    return (
        6 * (2 if half else 4) * network.activations * passes
        + _BYTES_A_WEIGHT_A_STEP * network.weights * steps
    )


def at_resolution(backbone: str, resolution: int) -> Network:
    """The work of a backbone on images with ``resolution`` pixels a side."""
    full, share = NETWORKS.get(backbone, NETWORKS["resnet50"]), (resolution / RESOLUTION) ** 2
    return Network(full.multiply_adds * share, full.activations * share, full.weights)


def _core_flops(run: Run) -> float:
    return _CORE_FLOPS_BFLOAT16 if run.settings.get("precision") == "bfloat16" else _CORE_FLOPS


def _slowdown(run: Run) -> float:
    """A processor that has no instructions for bfloat16 works at the speed of float32."""
    return 1.0 if half_precision.has_instructions(torch.bfloat16) else _core_flops(run) / _CORE_FLOPS


def _in_16_bits(run: Run) -> bool:
    return "mixed_precision" in run.settings or run.settings.get("precision") == "bfloat16"


def _features(run: Run) -> int:
    return _FEATURES.get(run.settings["backbone"]) or _SIZES.get(run.dataset, _PLUGIN_SIZE)[2] or 2048


def _width(run: Run) -> int:
    """A plugin's network on features is taken to cost what the wide head does."""
    return int(run.settings.get("width", protocol.WIDTHS["Wide head"]))


def _work(run: Run) -> _Work:
    settings = run.settings
    pool, test, _ = _SIZES.get(run.dataset, _PLUGIN_SIZE)
    train = settings.get("train_size", pool * (1 - settings["validation"]))
    if protocol.trains_whole_network(run):
        network = at_resolution(settings["backbone"], settings.get("resolution", RESOLUTION))
    else:
        width = _width(run)
        weights = (_features(run) + _LABELS) * width or _features(run) * _LABELS
        network = Network(weights, width + _LABELS, weights)
    epochs = settings["epochs"]
    steps = epochs * (1 + train // settings["batch_size"])
    return _Work(steps, epochs * train, epochs * pool * settings["validation"] + 3 * test, network)
