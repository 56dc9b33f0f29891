"""Convolutions computed as matrix products agree with torch's own."""

import copy

import pytest
import torch
from torch import nn

from properlabels.training.multilabel import _small_maps, backbones


@pytest.mark.parametrize("size", [(1, 1), (2, 2), (3, 4), (5, 2)])
@pytest.mark.parametrize("bias", [False, True])
def test_outputs_and_gradients_are_those_of_a_convolution(size, bias):
    torch.manual_seed(0)
    plain = nn.Conv2d(256, 3, 3, padding=1, bias=bias).double().to(memory_format=torch.channels_last)
    switched = nn.Sequential(copy.deepcopy(plain))
    _small_maps.use_matrix_products(switched)
    assert type(switched[0]) is not nn.Conv2d
    maps = torch.randn(2, 256, *size, dtype=torch.float64, requires_grad=True)

    def results(layer):
        outputs = layer(maps)
        return outputs, *torch.autograd.grad(outputs.square().sum(), [maps, *layer.parameters()])

    torch.testing.assert_close(results(switched), results(plain))


def test_a_switched_resnet_gives_the_same_logits_and_shares_its_checkpoints():
    torch.manual_seed(0)
    plain = backbones.build("resnet18", 5, pretrained=False)
    for weights in plain.parameters():  # timm starts each block's last scale at zero, which would hide it
        weights.data += 0.01 * torch.randn_like(weights)
    switched = backbones.build("resnet18", 5, pretrained=False)
    _small_maps.use_matrix_products(switched)
    switched.load_state_dict(plain.state_dict())
    images = torch.randn(4, 3, 64, 64)
    torch.testing.assert_close(switched(images), plain(images), rtol=1e-4, atol=1e-5)
