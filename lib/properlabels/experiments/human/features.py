"""Features of small images from a frozen, pretrained ResNet-18, extracted once for each machine."""

import numpy as np
import torch
from numpy.typing import NDArray

from properlabels import cache
from properlabels.errors import DataError
from properlabels.experiments.human.trial import Material

BACKBONE = "resnet18"
WEIGHTS = "timm/resnet18.a1_in1k"
_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's, which the weights expect
_BATCH = 50
_CACHE = "human-features"


def frozen(material: Material, resolution: int, device: str = "cpu") -> NDArray[np.float32]:
    """The 512 pooled features of each image, enlarged to ``resolution`` pixels a side."""

    def extract() -> cache.Arrays:
        network = _network().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        mean, std = (torch.tensor(values, device=device)[:, None, None] for values in (_MEAN, _STD))
        parts = []
        with torch.no_grad():
            for batch in torch.tensor(material.images).split(_BATCH):
                large = torch.nn.functional.interpolate(batch.to(device) / 255, resolution, mode="bilinear")
                pixels = ((large - mean) / std).contiguous(memory_format=torch.channels_last)
                parts.append(network(pixels).cpu())
        return {"features": torch.cat(parts).numpy()}

    return cache.cached_arrays(_CACHE, [WEIGHTS, resolution, material.images_digest], extract)["features"]


def is_cached(material: Material, resolution: int) -> bool:
    """Whether ``frozen`` has already extracted these features on this machine."""
    return cache.is_cached(_CACHE, [WEIGHTS, resolution, material.images_digest])


def _network() -> torch.nn.Module:
    import timm  # takes seconds, and runs on cached features never need it

    try:
        return timm.create_model(f"hf-hub:{WEIGHTS}", pretrained=True, num_classes=0).eval()
    except Exception as error:  # the hub's client and its HTTP library share no base class
        raise DataError(
            f"The weights {WEIGHTS} could not be read from Hugging Face: {error} Connect once, or run "
            f"`hf download {WEIGHTS}` elsewhere and copy its cache (HF_HOME) here."
        ) from error
