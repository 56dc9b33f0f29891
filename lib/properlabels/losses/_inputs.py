"""The checks and conversions that every loss starts with. They run at each step, so they stay cheap."""

import math
from typing import Literal

import torch
from torch import Tensor

from properlabels.errors import InputError, unknown

Reduction = Literal["mean", "sum", "none"]

_IGNORE_INDEX = -100  # the target by which PyTorch marks what is unknown


def widen(logits: Tensor) -> Tensor:
    """``logits`` in float32, unless they are in float64."""
    if not isinstance(logits, Tensor):
        raise InputError(f"logits must be a torch.Tensor, not {type(logits).__name__}; use torch.as_tensor.")
    if logits.dtype is torch.float32 or logits.dtype is torch.float64:
        return logits
    if not logits.is_floating_point():
        raise InputError(f"logits must be floating point, not {logits.dtype}. Are the arguments swapped?")
    return logits.float()


def prepare(
    logits: Tensor, targets: Tensor, mask: Tensor | None, *, soft: bool = False
) -> tuple[Tensor, Tensor, Tensor | None]:
    """Check a batch, and return it in one floating type with its masked entries set to zero.

    The mask comes back as zeros and ones, or on the CPU as ``None`` when it hides nothing. A target of
    -100 is masked too.
    """
    logits = widen(logits)
    if logits.ndim != 2 or not logits.numel():
        raise InputError(
            f"logits must have shape (examples, labels), with at least one of each; "
            f"got {tuple(logits.shape)}."
        )
    _check_like("targets", targets, logits)
    if mask is not None:
        _check_like("mask", mask, logits)
    if torch.compiler.is_compiling():
        return _without_reading(logits, targets, mask, soft)
    try:
        return _checked(logits, targets, mask, soft)
    except RuntimeError as error:
        if "vmap" not in str(error):  # PyTorch has no public way to ask whether vmap is at work
            raise
        return _without_reading(logits, targets, mask, soft)


def _checked(
    logits: Tensor, targets: Tensor, mask: Tensor | None, soft: bool
) -> tuple[Tensor, Tensor, Tensor | None]:
    """The batch, after a look at its values. Any that are wrong raise an error."""
    if mask is not None:
        if mask.dtype is not torch.bool:
            if not _is_binary(mask.double() if mask.is_cpu else mask.float()):
                raise InputError("mask must be true or 1 for a known label, false or 0 for an unknown one.")
            mask = mask.bool()
        if mask.is_cpu and mask.all():  # asking a GPU would make every step wait for it
            mask = None
        else:
            # Selecting rather than multiplying keeps a NaN under the mask out of the gradient.
            logits = logits.where(mask, 0.0)
            targets = targets.masked_fill(~mask, 0)
    if targets.dtype is not torch.bool:
        values = targets if targets.is_floating_point() else targets.float()
        if cause := _fault(values, soft):
            if (known := values != _IGNORE_INDEX).all():
                raise InputError(cause)
            return _checked(logits, targets, known if mask is None else known & mask, soft)
    return logits, targets.to(logits.dtype), None if mask is None else mask.to(logits.dtype)


def _without_reading(
    logits: Tensor, targets: Tensor, mask: Tensor | None, soft: bool
) -> tuple[Tensor, Tensor, Tensor | None]:
    """The batch under ``torch.compile`` or ``torch.vmap``, where no value can be read.

    A wrong target or mask cannot raise an error there, so it makes the loss NaN.
    """
    if mask is None and targets.dtype is torch.bool:
        return logits, targets.to(logits.dtype), None
    targets = targets.to(logits.dtype)
    known = targets != _IGNORE_INDEX
    if mask is not None:
        known = known & (mask != 0)
        targets = targets.where((mask == 0) | (mask == 1), math.nan)
    logits, targets = logits.where(known, 0.0), targets.where(known, 0.0)
    sound = (targets >= 0) & (targets <= 1) if soft else (targets == 0) | (targets == 1)
    return logits * torch.where(sound.all(), 1.0, math.nan), targets, known.to(logits.dtype)


def _check_like(name: str, value: Tensor, logits: Tensor) -> None:
    if not isinstance(value, Tensor):
        raise InputError(f"{name} must be a torch.Tensor, not {type(value).__name__}; use torch.as_tensor.")
    if value.shape != logits.shape:
        raise InputError(
            f"The shape of {name} is {tuple(value.shape)} but that of logits is {tuple(logits.shape)}. "
            f"Both must be (examples, labels); nothing is broadcast."
        )
    if value.device != logits.device:
        raise InputError(f"logits are on the device {logits.device} but {name} on {value.device}.")


def _is_binary(values: Tensor) -> bool:
    return not torch.count_nonzero(torch.addcmul(values, values, values, value=-1))


def _fault(targets: Tensor, soft: bool) -> str | None:
    """What is wrong with the targets, as a message, or None."""
    if not soft and _is_binary(targets):
        return None
    low, high = (bound.item() for bound in torch.aminmax(targets))
    if low >= 0 and high <= 1:
        if soft:
            return None
        return (
            "This loss needs targets that are 0 or 1, and some lie in between. "
            "Soft targets are not rounded; bce, spa and cmll accept them."
        )
    if math.isnan(low):
        return "targets contain NaN. For unknown labels pass mask=~targets.isnan()."
    if low == -1 and high <= 1:
        return (
            "targets must be coded 0/1, but contain -1. If they are coded -1/1, pass targets > 0, "
            "with mask=targets != 0 if 0 means unspecified. If -1 means unknown, pass mask=targets >= 0."
        )
    return f"targets must be coded 0/1, but range from {low:g} to {high:g}."


def reduce(entries: Tensor, mask: Tensor | None, reduction: Reduction) -> Tensor:
    """Reduce over the known entries. The mean of none is 0."""
    if mask is not None:
        entries = entries * mask
    if reduction == "mean":
        return entries.mean() if mask is None else entries.sum() / mask.sum().clamp_min(1)
    if reduction == "sum":
        return entries.sum()
    if reduction == "none":
        return entries
    raise unknown("reduction", reduction, ("mean", "sum", "none"))


def check_range(name: str, value: float, low: float = 0.0, high: float = math.inf) -> None:
    """Refuse a setting that is not a finite number in [low, high]."""
    try:
        if low <= value <= high and math.isfinite(value):
            return
    except (TypeError, RuntimeError):
        pass
    raise InputError(f"{name} must be a finite number in [{low:g}, {high:g}], not {value!r}.")


def check_positive(name: str, value: float) -> None:
    """Refuse a setting that is not a finite number above zero."""
    check_range(name, value)
    if value == 0:
        raise InputError(f"{name} must be above 0.")


def check_count(name: str, value: int) -> None:
    """Refuse a setting that is not a whole number above zero."""
    if not hasattr(value, "__index__") or value < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
