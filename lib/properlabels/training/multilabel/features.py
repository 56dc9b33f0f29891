"""Features of a frozen pretrained backbone, extracted once and cached."""

import hashlib
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray
from tqdm import tqdm

from properlabels import atomic
from properlabels.data.multilabel.model import Images, Vectors
from properlabels.errors import unknown
from properlabels.locations import cache_dir
from properlabels.training.multilabel import backbones, half_precision

PRECISIONS = ("float32", "bfloat16")
_BATCH = 16
_VERSION = 1


def frozen_features(images: Images, backbone: str, *, precision: str, device: str = "cpu") -> Vectors:
    """The backbone's pooled features of every image. Runners that ask at once wait for one extraction."""
    if precision not in PRECISIONS:
        raise unknown("precision", precision, PRECISIONS)
    path = _path(images, backbone, precision)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        features = _cached(path, len(images))
        if features is None:
            features = _extract(images, backbone, precision, torch.device(device))
            with atomic.replacing(path) as file:
                np.save(file, features)
    return Vectors(features, images.labels)


def is_cached(images: Images, backbone: str, precision: str) -> bool:
    """Whether ``frozen_features`` has already extracted these features on this machine."""
    return _path(images, backbone, precision).is_file()


def _path(images: Images, backbone: str, precision: str) -> Path:
    source = f"{_VERSION} {backbones.describe(backbone).weights} {precision} {images.fingerprint}"
    return cache_dir() / "features" / f"{backbone}-{hashlib.sha256(source.encode()).hexdigest()[:20]}.npy"


def _cached(path: Path, rows: int) -> NDArray[np.float32] | None:
    try:
        features: NDArray[np.float32] = np.load(path)
    except (OSError, ValueError, EOFError):
        return None
    return features if len(features) == rows else None


def _extract(images: Images, backbone: str, precision: str, device: torch.device) -> NDArray[np.float32]:
    model = backbones.build(backbone, 0, pretrained=True).eval()
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    parts = []
    half = torch.bfloat16 if precision == "bfloat16" else None
    with torch.no_grad(), half_precision.autocast(device, half):
        for start in tqdm(
            range(0, len(images), _BATCH), desc=f"{backbone} features", disable=None, leave=False
        ):
            rows = range(start, min(start + _BATCH, len(images)))
            batch = torch.stack([backbones.pixels(images.open(row), backbone) for row in rows])
            parts.append(model(batch.to(device, memory_format=torch.channels_last)).float().cpu().numpy())
    return np.concatenate(parts)
