"""A linear or one-hidden-layer head on fixed features."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from properlabels.data.multilabel.model import Labels, Vectors
from properlabels.training import modules
from properlabels.training.multilabel.loop import Criterion, Fit, Schedule, Scorer, fit

Link = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class _Rows:
    features: Tensor
    labels: Labels

    def inputs(self, batches: Sequence[Tensor], draw: int | None) -> Iterator[Tensor]:
        order = torch.cat(list(batches)).to(self.features.device)  # one copy an epoch, and none a step
        return (self.features.index_select(0, rows) for rows in order.split(list(map(len, batches))))


def standardise(train: Vectors, *others: Vectors) -> list[Vectors]:
    """Give each numeric feature mean 0 and variance 1 on ``train``, and put the mean where it is missing.

    Features that are 0 or 1 keep their values, or a rare word would become an enormous input.
    """
    known = np.ma.masked_invalid(train.features.astype(np.float64))
    mean, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    binary = ((known == 0) | (known == 1)).filled(True).all(axis=0)
    centre, scale = np.where(binary, 0, mean), np.where(binary | (spread < 1e-12), 1, spread)
    filled = [(np.where(np.isnan(part.features), mean, part.features), part) for part in (train, *others)]
    return [Vectors(((x - centre) / scale).astype(np.float32), part.labels, part.truth) for x, part in filled]


def prior_logits(labels: Labels, link: Link) -> Tensor:
    """The logits that a rising ``link`` turns into each label's smoothed frequency."""
    frequency = torch.from_numpy(
        ((labels.targets & labels.mask).sum(axis=0) + 0.5) / (labels.mask.sum(axis=0) + 1)
    )
    low, high = torch.full((1, len(frequency)), -30.0), torch.full((1, len(frequency)), 30.0)
    for _ in range(24):
        middle = (low + high) / 2
        above = link(middle) > frequency
        low, high = low.where(above, middle), middle.where(above, high)
    return low[0]


def build_head(features: int, width: int, bias: Tensor, seed: int) -> nn.Module:
    """Linear when ``width`` is 0. Weights are drawn as torch would, but without its global generator."""
    generator = torch.Generator().manual_seed(seed)

    def linear(inputs: int, outputs: int) -> nn.Linear:
        layer = nn.utils.skip_init(nn.Linear, inputs, outputs)
        for parameter in layer.parameters():
            nn.init.uniform_(parameter, -(inputs**-0.5), inputs**-0.5, generator)
        return layer

    hidden = [linear(features, width), nn.ReLU()] if width else []
    output = linear(width or features, len(bias))
    output.bias = nn.Parameter(bias.clone())
    return nn.Sequential(*hidden, output)


def train_head(
    criterion: Criterion,
    train: Vectors,
    validation: Vectors,
    test: Vectors,
    schedule: Schedule,
    *,
    width: int,
    link: Link,
    seed: int,
    device: str = "cpu",
    scorer: Scorer | None = None,
    builder: modules.Builder | None = None,
) -> Fit:
    """Train a head. With one seed, every loss starts from the same weights and sees the same batches.

    The biases start where ``link`` predicts the labels' frequencies. From zero they would need thousands of
    steps to get there, and a short run would measure that delay instead of the loss.

    With a ``builder``, its network is trained as it comes, in the head's place.
    """
    if builder:
        model = modules.build(builder, train.features.shape[1:], len(train.labels.names), seed)
    else:
        model = build_head(train.features.shape[1], width, prior_logits(train.labels, link), seed)
    first, second, third = (
        _Rows(torch.from_numpy(part.features).to(device), part.labels) for part in (train, validation, test)
    )
    return fit(model, criterion, first, second, third, schedule, seed=seed, device=device, scorer=scorer)
