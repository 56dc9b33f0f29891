"""Check that a device can be used, and set it up for repeatable training."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from properlabels.errors import InputError


def check(device: str, *, here: bool = True) -> None:
    """Refuse a name that is no device and, if ``here``, a device that cannot compute on this machine."""
    match = re.fullmatch(r"cpu|cuda(?::(\d+))?", device)
    if match is None:
        raise InputError(f"Unknown device {device!r}. Choose from: cpu, cuda, cuda:N.")
    if not here or device == "cpu":
        return
    if int(match[1] or 0) >= (count := torch.cuda.device_count()):
        build = "" if torch.version.cuda else " (this torch was built without CUDA)"
        raise InputError(f"Device {device!r} is absent: torch finds {count} GPU(s){build}. Use --device cpu.")
    _try_to_compute(device)


@cache
def _try_to_compute(device: str) -> None:
    """torch also counts a GPU whose driver or architecture it cannot use. Only a computation shows that."""
    try:
        torch.ones(2, device=device).sum().item()
    except RuntimeError as error:
        raise InputError(
            f"Device {device!r} is there, but torch {torch.__version__} (CUDA {torch.version.cuda}) cannot "
            "compute on it. If its driver is too old, update the driver or install a torch that was built "
            f"for it (pytorch.org/get-started). torch says: {error}"
        ) from None


@contextmanager
def repeatable_gpu() -> Iterator[None]:
    """Make cuDNN choose deterministic convolutions, and keep them from rounding float32 inputs to TF32.

    Both are the opposite of torch's defaults. Matrix products already use full float32 by default.
    """
    cudnn = torch.backends.cudnn
    with cudnn.flags(enabled=cudnn.enabled, benchmark=False, deterministic=True, allow_tf32=False):
        yield


@contextmanager
def fixed_threads(count: int = 1) -> Iterator[None]:
    """Compute on this many threads, with denormal numbers flushed to zero.

    That fixes the order of every sum, so results do not depend on the number of cores. Weight decay
    drives the weights of unused units into the denormal range, where some processors are many times slower.
    """
    from threadpoolctl import threadpool_limits  # `check` alone needs only torch

    threads = torch.get_num_threads()
    flushing = (torch.tensor(1e-39) * 1).item() == 0
    torch.set_num_threads(count)
    torch.set_flush_denormal(True)
    try:
        with threadpool_limits(count):
            yield
    finally:
        torch.set_flush_denormal(flushing)
        torch.set_num_threads(threads)
