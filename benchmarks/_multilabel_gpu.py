"""The CMLL paper's half of gpu.py: its `paper` profile on a device, with constructed pictures."""

import math
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from properlabels import losses
from properlabels.data.multilabel import Images, Labels
from properlabels.experiments.multilabel import cost, protocol
from properlabels.training import devices
from properlabels.training.multilabel import backbones, loop, pixel_cache
from properlabels.training.multilabel.end_to_end import Pictures, train_backbone

LABELS = 20
BATCH = 32
TOLERANCE = 0.3
"""Every error is a share of what the CPU achieved, so a trainer that learns nothing has an error of 1.

Adam's first step follows each gradient's sign, so other CPU kernels alone give ResNet-50 an error of 0.06.
"""
PRECISIONS = {"float32": {}, "bfloat16": {"bfloat16": True}, "float16": {"mixed_precision": True}}


@contextmanager
def pictures(count: int, size: int) -> Iterator[pixel_cache.Pixels]:
    """Noisy JPEG files whose colour decides their labels, decoded into a cache that is then removed.

    Each label is present in about half of the pictures, and a few are unknown.
    """
    rng = np.random.default_rng(0)
    colours = rng.uniform(-1, 1, (count, 3))
    signs = np.sign(colours @ rng.normal(size=(3, LABELS))).astype(int) * (rng.random((count, LABELS)) > 0.05)
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, PROPERLABELS_CACHE=folder):
        paths = tuple(Path(folder, f"{number}.jpg") for number in range(count))
        for path, colour in zip(paths, colours, strict=True):
            pixels = 128 + 90 * colour + rng.uniform(-35, 35, (24, 32, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(path)
        labels = Labels.from_signs(tuple(map(str, range(LABELS))), signs)
        yield pixel_cache.decode(Images(paths, labels, ""), size)


def train(data: pixel_cache.Pixels, schedule: loop.Schedule, backbone: str, **options: Any) -> loop.Fit:
    """Train with CMLL as a real run does, with the same flags for cuDNN."""
    network = {"backbone": backbone, "pretrained": False, "augment": True, "seed": 0}
    with devices.fixed_threads(), devices.repeatable_gpu():
        return train_backbone(losses.cmll, data, data, data, schedule, **network, **options)


def printed_schedule(backbone: str, batch_size: int) -> loop.Schedule:
    """One epoch with the optimiser that the paper gives this network."""
    (settings,) = protocol.settings_of("paper", "voc2012", backbone, "cmll", None, images=True)
    return loop.Schedule(
        settings["optimiser"], settings["learning_rate"], settings["weight_decay"], 1, batch_size
    )


def first_step(data: pixel_cache.Pixels, backbone: str, device: str) -> Tensor:
    """How far one step on all of ``data`` moves each weight of one of the paper's networks."""
    built, build = [], backbones.build

    def build_and_keep(*arguments: Any, **options: Any) -> torch.nn.Module:
        model = build(*arguments, **options)
        built.append((model, flat_weights(model)))
        return model

    with patch.object(backbones, "build", build_and_keep):
        train(data, printed_schedule(backbone, len(data)), backbone, device=device)
    ((model, before),) = built
    return flat_weights(model) - before


def flat_weights(model: torch.nn.Module) -> Tensor:
    return parameters_to_vector(weight.detach().cpu().contiguous() for weight in model.parameters())


def step_error(found: Tensor, expected: Tensor) -> float:
    """The distance between two steps, as a share of the expected one's length."""
    return float((found - expected).norm() / expected.norm())


def learnt(data: pixel_cache.Pixels, checkpoint: Path | None = None, **options: Any) -> float:
    """How far the small network's log loss falls below a coin's. With a checkpoint it stops and resumes."""
    for epochs in (5, 10) if checkpoint else (10,):
        schedule = loop.Schedule("adam", 3e-3, 1e-5, epochs, BATCH)
        fit = train(data, schedule, "small", checkpoint=checkpoint, **options)
    targets, mask = torch.from_numpy(data.labels.targets), torch.from_numpy(data.labels.mask)
    return math.log(2) - float(losses.bce(fit.last.test_logits, targets, mask=mask))


def errors(device: str, small: bool) -> Iterator[tuple[str, float]]:
    """The name of each check, and the device's error against the CPU."""
    with pictures(3 * BATCH, 16) as data:
        expected = learnt(data)
        for title, options in PRECISIONS.items():
            found = learnt(data, data.path.with_name(title), device=device, **options)
            yield (
                f"learning and resuming in {title}",
                abs(found - expected) / expected if expected > 0 else math.inf,
            )
    for name, network in backbones.BACKBONES.items():
        size = network.fixed_resolution or (64 if small else backbones.RESOLUTION)
        with pictures(3 if small else BATCH, size) as data:
            steps = first_step(data, name, device), first_step(data, name, "cpu")
        yield f"a step of {network.title}", step_error(*steps)


def check(device: str, small: bool = False) -> bool:
    """Print each error, and say whether all are within the tolerance."""
    passed = True
    for title, error in errors(device, small):
        good = error <= TOLERANCE
        print(f"CMLL, {title}: error {error:.1e}, {'ok' if good else 'WRONG'}")
        passed &= good
    return passed


def measure(device: str, small: bool) -> list[tuple[str, float, float]]:
    """For each backbone: its title, the images trained a second, and the bytes a second, by counting."""
    place, rows = torch.device(device), []
    names, size, steps = (
        (["small"], 32, 2) if small else (list(backbones.BACKBONES), backbones.RESOLUTION, 30)
    )
    with pictures(steps * BATCH, size) as data, devices.repeatable_gpu():
        for name in names:
            model = backbones.build(name, LABELS, pretrained=False).to(memory_format=torch.channels_last)
            trainer = loop.Trainer(model, losses.cmll, printed_schedule(name, BATCH), place, half=None)
            for _ in ("to warm up", "timed"):
                started = time.perf_counter()
                trainer.train_epoch(Pictures(data, name, True, place), np.random.default_rng(0))
                trainer.weights[0].sum().item()  # waits for the device
                seconds = time.perf_counter() - started
            moved = cost.traffic(cost.at_resolution(name, size), 3 * len(data), steps, half=False)
            rows.append((backbones.describe(name).title, len(data) / seconds, moved / seconds))
    return rows
