"""The networks, with published weights or from nothing, and the pixels they expect."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from properlabels.errors import DataError, InputError

RESOLUTION = 224
SMALL = "small"
_IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


@dataclass(frozen=True)
class Backbone:
    """A network, its pretrained weights, and the images that it expects."""

    title: str
    architecture: str
    """Its name in timm."""
    weights: str
    """The Hugging Face repository of its pretrained weights; empty if it has none."""
    mean: tuple[float, float, float]
    std: tuple[float, float, float]
    fixed_resolution: int | None = None
    """The only side, in pixels, that its images can have; None if it takes any."""


BACKBONES = {
    "resnet50": Backbone("ResNet-50", "resnet50", "timm/resnet50.a1_in1k", *_IMAGENET),
    "vit_b_32": Backbone(
        "ViT-B/32", "vit_base_patch32_224", "google/vit-base-patch32-224-in21k", (0.5,) * 3, (0.5,) * 3, 224
    ),
}
"""The paper's two."""
LIGHT_BACKBONES = {
    SMALL: Backbone("Small network", SMALL, "", *_IMAGENET),
    "resnet18": Backbone("ResNet-18", "resnet18", "timm/resnet18.a1_in1k", *_IMAGENET),
}
"""Two that a processor can train whole, on small images."""


def describe(name: str) -> Backbone:
    """One of the networks above, or any other by its name in timm."""
    if found := (BACKBONES | LIGHT_BACKBONES).get(name):
        return found
    import timm

    try:
        config = timm.models.get_pretrained_cfg(name) if timm.is_model(name) else None
    except RuntimeError:  # a known architecture with an unknown tag
        config = None
    if config is None:
        known = ", ".join(BACKBONES | LIGHT_BACKBONES)
        raise InputError(f"Unknown backbone {name!r}. Choose from: {known}, or timm.list_models().")
    fixed = config.input_size[-1] if config.fixed_input_size else None
    return Backbone(name, name, config.hf_hub_id or "", config.mean, config.std, fixed)  # type: ignore[arg-type]


def build(name: str, num_labels: int, *, pretrained: bool) -> nn.Module:
    """The network with a fresh head of ``num_labels`` logits. With 0 it returns its pooled features."""
    backbone = describe(name)
    if pretrained and not backbone.weights:
        raise InputError(f"The network {name} has no pretrained weights.")
    if name == SMALL:
        return _small_network(num_labels)
    if name in BACKBONES and not pretrained:
        return _untrained(name, num_labels)
    import timm  # Takes seconds, and runs on cached features never need it.

    model = timm.create_model(backbone.architecture, pretrained=False, num_classes=num_labels)
    if pretrained:
        weights = _download(backbone.weights)
        if name == "vit_b_32":
            weights = vit_weights_for_timm(weights)
            for module in model.modules():
                if isinstance(module, nn.LayerNorm):
                    module.eps = 1e-12  # As in the configuration published with these weights.
        configuration: Any = model.pretrained_cfg
        classifiers = configuration["classifier"]
        head = tuple(f"{part}." for part in ([classifiers] if isinstance(classifiers, str) else classifiers))
        fresh = {key: value for key, value in model.state_dict().items() if key.startswith(head)}
        model.load_state_dict(
            {key: value for key, value in weights.items() if not key.startswith(head)} | fresh
        )
    return model


def _untrained(name: str, num_labels: int) -> nn.Module:
    """One of the paper's networks as its authors' code builds it: torchvision's, with a new last layer.

    timm's would start from other weights. Its ResNet, for one, begins with every residual branch at zero.
    """
    from torchvision import models

    model: nn.Module = models.get_model(name)
    head, features = ("fc", 2048) if name == "resnet50" else ("heads", 768)
    setattr(model, head, nn.Linear(features, num_labels) if num_labels else nn.Identity())
    return model


def _small_network(num_labels: int) -> nn.Module:
    """Six convolutions, each with batch norm and ReLU, then a mean over positions and a linear head.

    The first reads patches of 4 by 4 pixels: convolutions at full resolution would take most of the time.
    """

    def block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> list[nn.Module]:
        convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel % 2, bias=False)
        return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]

    return nn.Sequential(
        *block(3, 16, kernel=4, stride=4),
        *block(16, 16),
        *block(16, 32, stride=2),
        *block(32, 32),
        *block(32, 64, stride=2),
        *block(64, 128),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(128, num_labels) if num_labels else nn.Identity(),
    )


def _download(repository: str) -> dict[str, Tensor]:
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    try:
        return load_file(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:  # The hub's client and its HTTP library share no base class.
        raise DataError(
            f"The weights {repository}/model.safetensors could not be read from Hugging Face: {error} "
            f"Connect once, or run `hf download {repository}` elsewhere and copy its cache (HF_HOME) here."
        ) from error


def vit_weights_for_timm(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Rename a ViT in the layout of the transformers library, and join its query, key and value."""
    renamed = {
        "cls_token": weights["embeddings.cls_token"],
        "pos_embed": weights["embeddings.position_embeddings"],
    }
    layers = {
        "norm1": "layernorm_before",
        "attn.proj": "attention.output.dense",
        "norm2": "layernorm_after",
        "mlp.fc1": "intermediate.dense",
        "mlp.fc2": "output.dense",
    }
    depth = sum(key.endswith("layernorm_before.weight") for key in weights)
    for kind in ("weight", "bias"):
        renamed[f"patch_embed.proj.{kind}"] = weights[f"embeddings.patch_embeddings.projection.{kind}"]
        renamed[f"norm.{kind}"] = weights[f"layernorm.{kind}"]
        for block in range(depth):
            source = f"encoder.layer.{block}"
            for ours, theirs in layers.items():
                renamed[f"blocks.{block}.{ours}.{kind}"] = weights[f"{source}.{theirs}.{kind}"]
            parts = [weights[f"{source}.attention.attention.{p}.{kind}"] for p in ("query", "key", "value")]
            renamed[f"blocks.{block}.attn.qkv.{kind}"] = torch.cat(parts)
    return renamed


def pixels(image: Image.Image, backbone: str) -> Tensor:
    """An RGB image squashed to a square, and normalised as the backbone's pretrained weights expect."""
    square = image.resize((RESOLUTION, RESOLUTION), Image.Resampling.BILINEAR)
    scaled = torch.from_numpy(np.asarray(square, dtype=np.float32) / 255)
    chosen = describe(backbone)
    return ((scaled - torch.tensor(chosen.mean)) / torch.tensor(chosen.std)).permute(2, 0, 1)
