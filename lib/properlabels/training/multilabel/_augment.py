"""From a batch of bytes to a network's input, on the device that holds the batch.

torchvision's random transforms make one draw for a whole batch, and copy it to the device at every call.
So the draws are made here, one for each example and a whole epoch at once, and only applied batch by batch.
"""

import sys
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

Kind = bool | Literal["flip"]
"""True is the CMLL authors' augmentation, ``"flip"`` only mirrors left and right, and False does nothing."""

# The kinds and amounts in the authors' code. Their paper names none.
_DEGREES = 10
_SHIFT = 0.1
_AREA = (0.8, 1.0)
_ASPECT = (3 / 4, 4 / 3)

# A processor is fastest on a few images that stay in its cache through every step, and a GPU on all at once.
_PIXELS_AT_ONCE_ON_CPU = 2**16


class Draws(NamedTuple):
    """What is done to each example of a batch or an epoch. None leaves that step out."""

    mirrored: Tensor | None = None
    """Shape (examples, 1, 1, 1): 1 where left and right change places, otherwise 0."""
    warps: Tensor | None = None
    """Shape (examples, 2, 3): from a point of the output to its source, both on the square [-1, 1]²."""

    def between(self, start: int, stop: int) -> "Draws":
        return Draws(*(None if part is None else part[start:stop] for part in self))


def draw(kind: Kind, examples: int, seed: int, device: torch.device) -> Draws:
    if not kind:
        return Draws()
    rng = np.random.default_rng(seed)
    flips = rng.random((examples, 2)) < 0.5
    if kind == "flip":
        return Draws(mirrored=torch.from_numpy(flips[:, 0]).float().view(-1, 1, 1, 1).to(device))
    angles = rng.uniform(-_DEGREES, _DEGREES, examples)
    shifts = rng.uniform(-_SHIFT, _SHIFT, (examples, 2))
    area = rng.uniform(*_AREA, examples)
    # Among the aspect ratios allowed, those at which a crop of this area fits inside the square.
    aspect = np.exp(
        rng.uniform(np.log(np.maximum(area, _ASPECT[0])), np.log(np.minimum(1 / area, _ASPECT[1])))
    )
    sides = np.sqrt(np.column_stack([area * aspect, area / aspect]))
    corners = rng.random((examples, 2)) * (1 - sides)
    return Draws(warps=warps(flips, angles, shifts, corners, sides).to(device))


def warps(
    flips: np.ndarray, degrees: np.ndarray, shifts: np.ndarray, corners: np.ndarray, sides: np.ndarray
) -> Tensor:
    """Flip, rotate anticlockwise, shift, then crop and enlarge: one map, so pixels are resampled once.

    All but ``degrees`` hold (x, y) for each example. Lengths are shares of the image's side.
    """
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    unrotate = np.stack([np.column_stack([cos, -sin]), np.column_stack([sin, cos])], axis=1)
    centres = 2 * corners + sides - 1 - 2 * shifts
    matrices = np.concatenate([unrotate * sides[:, None, :], unrotate @ centres[:, :, None]], axis=2)
    return torch.from_numpy(np.where(flips[:, :, None], -matrices, matrices)).float()


class Transform:
    """Augments and normalises batches. Its constants go to the device once."""

    def __init__(
        self, size: int, mean: tuple[float, ...], std: tuple[float, ...], device: torch.device
    ) -> None:
        centre, spread = torch.tensor([mean, std], device=device).view(2, 3, 1, 1)
        self._scale, self._offset = 1 / (255 * spread), -centre / spread
        axis = (2 * torch.arange(size, device=device) + 1) / size - 1
        y, x = torch.meshgrid(axis, axis, indexing="ij")
        self._points = torch.stack([x, y, torch.ones_like(x)]).view(3, -1)
        self._at_once = max(1, _PIXELS_AT_ONCE_ON_CPU // size**2) if device.type == "cpu" else sys.maxsize

    def __call__(self, batch: Tensor, draws: Draws, *, channels_last: bool = True) -> Tensor:
        # With the channels last, the first convolution need not reorder them in both of its passes.
        layout = torch.channels_last if channels_last else torch.contiguous_format
        if len(batch) <= self._at_once:
            return self._apply(batch, draws).contiguous(memory_format=layout)
        images = torch.empty_like(batch, dtype=torch.float32, memory_format=layout)
        for start in range(0, len(batch), self._at_once):
            stop = min(start + self._at_once, len(batch))
            images[start:stop] = self._apply(batch[start:stop], draws.between(start, stop))
        return images

    def _apply(self, batch: Tensor, draws: Draws) -> Tensor:
        batch = batch.float()
        if draws.mirrored is not None:
            batch = batch.lerp_(batch.flip(-1), draws.mirrored)
        if draws.warps is not None:
            grid = (draws.warps @ self._points).mT.unflatten(1, batch.shape[2:])
            batch = grid_sample(batch, grid, align_corners=False)
        return batch.mul_(self._scale).add_(self._offset)
