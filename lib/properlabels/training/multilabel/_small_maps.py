"""Convolutions of very small feature maps, computed as one matrix product.

At 64 pixels, the last half of a ResNet works on maps of 4 by 4 and 2 by 2 positions with large weights. On a
processor, torch's convolution then spends much of its time rearranging those weights at every step. Laying
each position's neighbours side by side leaves one plain matrix product, with the same result to rounding.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

_LARGEST_SIDE = 4
_FEWEST_CHANNELS = 256  # below this, the weights are small and torch's convolution is the faster


class _SmallMapConvolution(nn.Module):
    """A 3 by 3 convolution with stride 1 that keeps the size of its input."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        # In any other memory order, the product and the fused Adam would each copy the weights at every step.
        self.weight = nn.Parameter(convolution.weight.detach().contiguous())
        self.bias = convolution.bias

    def forward(self, input: Tensor) -> Tensor:
        examples, _, height, width = input.shape
        if max(height, width) > _LARGEST_SIDE:
            return functional.conv2d(input, self.weight, self.bias, padding=1)
        padded = functional.pad(input, (1, 1, 1, 1)).permute(0, 2, 3, 1)
        shifted = [padded[:, i : i + height, j : j + width] for i in range(3) for j in range(3)]
        neighbours = torch.stack(shifted, dim=4).flatten(3).flatten(0, 2)
        outputs = functional.linear(neighbours, self.weight.flatten(1), self.bias)
        return outputs.view(examples, height, width, -1).permute(0, 3, 1, 2)


def use_matrix_products(model: nn.Module) -> None:
    """Replace each convolution inside ``model`` that can gain. The weights and their names stay the same."""
    for name, layer in model.named_children():
        if type(layer) is nn.Conv2d and _can_gain(layer):
            setattr(model, name, _SmallMapConvolution(layer))
        else:
            use_matrix_products(layer)


def _can_gain(layer: nn.Conv2d) -> bool:
    return (
        layer.in_channels >= _FEWEST_CHANNELS
        and layer.kernel_size == (3, 3)
        and layer.stride == layer.padding == layer.dilation == (1, 1)
        and layer.groups == 1
        and layer.padding_mode == "zeros"
    )
