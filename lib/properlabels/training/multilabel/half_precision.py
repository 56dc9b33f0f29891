"""Run a network in a 16-bit type, at a usable speed on processors that have no instructions for it.

Such instructions multiply 16-bit numbers and add the products in float32. Without them, torch emulates them
or falls back on plain loops, and either is slower than its float32 kernels. So there we round the operands to
16 bits, let the float32 kernel multiply them, and round the result. For a convolution or a linear layer, that
is the same arithmetic but for the order of the sums. Attention is rounded where it begins and ends, and not
in between.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_PRODUCTS = (
    functional.conv2d,
    functional.linear,
    functional.scaled_dot_product_attention,
    functional.multi_head_attention_forward,
)


def has_instructions(half: torch.dtype) -> bool:
    """Whether this processor has instructions for that type, and torch has kernels that use them."""
    if not torch.backends.mkldnn.is_available():
        return False
    if half == torch.bfloat16:
        # torch has kernels for every processor with AVX-512, and emulates the instructions on the older ones.
        emulated = torch.cpu._is_avx512_supported() and not torch.cpu._is_avx512_bf16_supported()
        return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported()) and not emulated
    return bool(torch.ops.mkldnn._is_mkldnn_fp16_supported())


@contextmanager
def autocast(device: torch.device, half: torch.dtype | None) -> Iterator[None]:
    """Like ``torch.autocast``, with float32 kernels where the instructions are missing. None does nothing."""
    if half is None:
        yield
        return
    lacks_instructions = device.type == "cpu" and not has_instructions(half)
    with torch.autocast(device.type, half), _Float32Kernels(half) if lacks_instructions else nullcontext():
        yield


class _Float32Kernels(TorchFunctionMode):
    """Sends a network's products to float32 kernels. Autograd rounds their gradients in the same places."""

    def __init__(self, half: torch.dtype) -> None:
        super().__init__()
        self.half = half

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if func not in _PRODUCTS or not torch.is_autocast_enabled("cpu"):
            return func(*args, **kwargs)
        named = {name: self._rounded(value) for name, value in kwargs.items()}
        with torch.autocast("cpu", enabled=False):
            result = func(*map(self._rounded, args), **named)
        if func is functional.multi_head_attention_forward:
            outputs, attention_weights = result
            return outputs.to(self.half), attention_weights
        return result.to(self.half)

    def _rounded(self, value: Any) -> Any:
        if isinstance(value, Tensor) and value.is_floating_point():
            return value.to(self.half).float()
        return value
