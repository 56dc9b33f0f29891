"""The CMLL paper's half of gpu.py: its `paper` profile on a device, with constructed pictures."""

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

from properlabels import losses
from properlabels.data.multilabel import Images, Labels
from properlabels.experiments.multilabel import cost
from properlabels.training.multilabel import backbones, loop, pixel_cache
from properlabels.training.multilabel.end_to_end import Pictures, train_backbone

LABELS = 20
BATCH = 32
# The error allowed in the validation loss, as a share of it. Mixed precision keeps only 10 bits.
TOLERANCE = 0.03


@contextmanager
def pictures(count: int, size: int) -> Iterator[pixel_cache.Pixels]:
    """Noise in JPEG files, with some labels unknown, decoded into a cache that is then removed."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, PROPERLABELS_CACHE=folder):
        paths = tuple(Path(folder, f"{number}.jpg") for number in range(count))
        for path in paths:
            Image.fromarray(rng.integers(256, size=(24, 32, 3), dtype=np.uint8)).save(path)
        signs = rng.choice([-1, 0, 1], (count, LABELS), p=[0.75, 0.05, 0.2])
        labels = Labels.from_signs(tuple(map(str, range(LABELS))), signs)
        yield pixel_cache.decode(Images(paths, labels, ""), size)


def check(device: str) -> bool:
    """Train on the device, with a break, in both precisions. Each must agree with an unbroken CPU run."""
    with pictures(2 * BATCH, 16) as data:

        def train(epochs: int, **options: Any) -> float:
            schedule = loop.Schedule("adam", 1e-3, 1e-5, epochs, BATCH)
            network = {"backbone": "small", "pretrained": False, "augment": True, "seed": 0}
            fit = train_backbone(losses.cmll, data, data, data, schedule, **network, **options)
            return fit.validation_losses[-1]

        expected, passed = train(2), True
        for title, half in (("float32", False), ("float16", True)):
            options = {"device": device, "mixed_precision": half, "checkpoint": data.path.with_name(title)}
            train(1, **options)
            error = abs(train(2, **options) / expected - 1)
            passed &= error <= TOLERANCE
            print(f"CMLL, resumed, {title}: error {error:.1e}, {'ok' if error <= TOLERANCE else 'TOO LARGE'}")
    return passed


def measure(device: str, small: bool) -> list[tuple[str, float, float]]:
    """For each backbone: its title, the images trained a second, and the bytes a second, by counting."""
    place, rows = torch.device(device), []
    names, size, steps = (
        (["small"], 32, 2) if small else (list(backbones.BACKBONES), backbones.RESOLUTION, 30)
    )
    half = torch.float16 if place.type == "cuda" else None
    with pictures(steps * BATCH, size) as data:
        for name in names:
            model = backbones.build(name, LABELS, pretrained=False).to(memory_format=torch.channels_last)
            trainer = loop.Trainer(
                model, losses.cmll, loop.Schedule("adam", 1e-4, 1e-5, 1, BATCH), place, half
            )
            for _ in ("to warm up", "timed"):
                started = time.perf_counter()
                trainer.train_epoch(Pictures(data, name, True, place), np.random.default_rng(0))
                trainer.weights[0].sum().item()  # waits for the device
                seconds = time.perf_counter() - started
            moved = cost.traffic(cost.at_resolution(name, size), 3 * len(data), steps, half is not None)
            rows.append((backbones.describe(name).title, len(data) / seconds, moved / seconds))
    return rows
