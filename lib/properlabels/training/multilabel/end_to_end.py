"""A whole network trained on images, as in section 6 of the CMLL paper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import torch
from torch import Tensor

from properlabels.data.multilabel.model import Images, Labels
from properlabels.training import modules
from properlabels.training.multilabel import _augment, _small_maps, backbones, pixel_cache
from properlabels.training.multilabel.loop import Criterion, Fit, Schedule, Scorer, fit
from properlabels.training.multilabel.pixel_cache import Pixels

_READERS = 2  # threads; one batch is a few milliseconds of copying
_BYTES_KEPT = (
    2**25
)  # a smaller set stays in memory, since reading a tiny image costs more than training on it


@dataclass(frozen=True)
class Pictures:
    """Batches that are read ahead as bytes, and augmented and normalised on the device."""

    pixels: Pixels
    backbone: str | None
    """None for a user's network, which gets ImageNet's normalisation."""
    augment: _augment.Kind
    device: torch.device
    threads: int = _READERS

    @property
    def labels(self) -> Labels:
        return self.pixels.labels

    def inputs(self, batches: Sequence[Tensor], draw: int | None) -> Iterator[Tensor]:
        draws = _augment.Draws()
        if draw is not None:
            draws = _augment.draw(self.augment, sum(map(len, batches)), draw, self.device)
        start = 0
        for batch in self._bytes(batches):
            yield self._transform(
                batch.to(self.device, non_blocking=True),
                draws.between(start, start + len(batch)),
                channels_last=self.backbone is not None,  # it would make a user's `view` fail
            )
            start += len(batch)

    def _bytes(self, batches: Sequence[Tensor]) -> Iterator[Tensor]:
        if self.device.type == "cpu" and len(self.pixels) * 3 * self.pixels.size**2 <= _BYTES_KEPT:
            return (self._all_bytes.index_select(0, rows) for rows in batches)
        read = partial(self.pixels.read, pinned=self.device.type == "cuda")
        return pixel_cache.ahead(read, (rows.tolist() for rows in batches), self.threads)

    @cached_property
    def _all_bytes(self) -> Tensor:
        return self.pixels.read(range(len(self.pixels)))

    @cached_property
    def _transform(self) -> _augment.Transform:
        network = backbones.describe(self.backbone or backbones.SMALL)
        return _augment.Transform(self.pixels.size, network.mean, network.std, self.device)


def train_backbone(
    criterion: Criterion,
    train: Images | Pixels,
    validation: Images | Pixels,
    test: Images | Pixels,
    schedule: Schedule,
    *,
    backbone: str,
    pretrained: bool,
    augment: _augment.Kind,
    seed: int,
    device: str = "cpu",
    checkpoint: Path | None = None,
    workers: int | None = None,
    resolution: int = backbones.RESOLUTION,
    mixed_precision: bool = False,
    scorer: Scorer | None = None,
    bfloat16: bool = False,
    builder: modules.Builder | None = None,
) -> Fit:
    """Train every weight, by default in float32 on every device. See ``loop.fit`` for the rest.

    The images are first decoded into the cache, as squares of ``resolution`` pixels, and any that cannot be
    read is named then. ``workers`` is the number of threads that decode and read ahead; 0 uses none.
    ``augment`` is True for the CMLL authors' augmentation, or ``"flip"`` for mirror images only.
    With a ``builder``, its network is trained in the place of ``backbone``.
    """
    parts = [
        part if isinstance(part, Pixels) else pixel_cache.decode(part, resolution, workers)
        for part in (train, validation, test)
    ]
    pixel_cache.require_readable(*parts)
    place = torch.device(device)
    outputs = len(train.labels.names)
    if builder:
        model = modules.build(builder, (3, parts[0].size, parts[0].size), outputs, seed)
    else:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            model = backbones.build(backbone, outputs, pretrained=pretrained)
        model.to(memory_format=torch.channels_last)
        if place.type == "cpu" and not (mixed_precision or bfloat16):
            _small_maps.use_matrix_products(model)
    readers = _READERS if place.type == "cuda" else 0  # they would only compete with a training processor
    threads = readers if workers is None else workers
    first, second, third = (
        Pictures(part, None if builder else backbone, augment, place, threads) for part in parts
    )
    return fit(
        model, criterion, first, second, third, schedule, seed=seed, device=device,
        mixed_precision=mixed_precision, bfloat16=bfloat16, checkpoint=checkpoint, scorer=scorer,
    )  # fmt: skip
