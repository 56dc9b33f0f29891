"""A processor without 16-bit instructions rounds as one with them does, and uses its float32 kernels."""

import pytest
import torch
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

from properlabels.experiments import _seconds
from properlabels.experiments.base import Context, Selection
from properlabels.experiments.multilabel import EXPERIMENT
from properlabels.training.multilabel import backbones, half_precision

CPU = torch.device("cpu")


def pretend(monkeypatch, kernels, avx512, bf16):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: kernels, raising=False)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_fp16_supported", lambda: False, raising=False)
    monkeypatch.setattr(torch.cpu, "_is_avx512_supported", lambda: avx512)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: bf16)


@pytest.fixture(autouse=True)
def no_instructions(monkeypatch):
    pretend(monkeypatch, kernels=False, avx512=False, bf16=False)


@pytest.mark.parametrize(
    ("kernels", "avx512", "bf16", "expected"),
    [
        pytest.param(False, False, False, False, id="Zen 3"),
        pytest.param(True, True, False, False, id="Ice Lake"),
        pytest.param(True, True, True, True, id="Zen 5"),
        pytest.param(True, False, False, True, id="ARM with bfloat16"),
    ],
)
def test_emulated_instructions_do_not_count(monkeypatch, kernels, avx512, bf16, expected):
    pretend(monkeypatch, kernels, avx512, bf16)
    assert half_precision.has_instructions(torch.bfloat16) == expected


@pytest.mark.parametrize("half", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize(
    ("layer", "shapes"),
    [(functional.linear, [(6, 9), (4, 9), (4,)]), (functional.conv2d, [(2, 3, 5, 5), (4, 3, 3, 3), (4,)])],
)
def test_outputs_and_gradients_are_exact_sums_of_rounded_operands_rounded_once(half, layer, shapes):
    torch.manual_seed(0)
    # Both types round these to whole numbers below 128, so that float32 holds every sum exactly.
    whole = [torch.randint(-99, 100, shape).double().requires_grad_() for shape in shapes]
    given = [(each.detach() * (1 + 2**-13)).float().requires_grad_() for each in whole]
    with half_precision.autocast(CPU, half):
        outputs = layer(given[0], given[1], bias=given[2])
    exact = layer(*whole)
    assert outputs.dtype == half
    assert torch.equal(outputs, exact.to(half))
    assert not torch.equal(outputs.double(), exact)

    slopes = torch.randint(-31, 32, exact.shape)
    ours = torch.autograd.grad(outputs, given, slopes.to(half))
    for gradient, expected in zip(ours, torch.autograd.grad(exact, whole, slopes.double()), strict=True):
        assert torch.equal(gradient, expected.to(half).float())


class ProductTypes(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if any(word in func.__name__ for word in ("mm.", "convolution", "attention")):
            self.seen.add(args[0].dtype)
        return func(*args, **(kwargs or {}))


@pytest.mark.parametrize(("backbone", "pixels"), [("resnet50", 32), ("vit_b_32", 224)])
def test_no_product_of_a_printed_network_is_left_to_a_16_bit_kernel(backbone, pixels):
    model = backbones.build(backbone, 3, pretrained=False)
    with ProductTypes() as products:
        with half_precision.autocast(CPU, torch.bfloat16):
            logits = model(torch.randn(2, 3, pixels, pixels))
        logits.sum().backward()
    assert logits.dtype == torch.bfloat16
    assert products.seen == {torch.float32}


def test_a_layer_that_turns_autocast_off_is_not_rounded():
    inputs, weights = torch.randn(2, 5), torch.randn(3, 5)
    with half_precision.autocast(CPU, torch.bfloat16), torch.autocast("cpu", enabled=False):
        outputs = functional.linear(inputs, weights)
    assert torch.equal(outputs, functional.linear(inputs, weights))


def test_the_estimate_is_that_of_float32(tmp_path):
    rounded, plain = (
        EXPERIMENT.grid(Selection(study="from-scratch", methods=["bce"], options=options))[0]
        for options in ({}, {"precision": "float32"})
    )
    assert rounded.settings != plain.settings
    here, reference = (_seconds.of_run(EXPERIMENT, run, Context(tmp_path)) for run in (rounded, plain))
    assert here == pytest.approx(reference, rel=0.1)
    assert EXPERIMENT.cost(rounded).seconds < reference / 4
