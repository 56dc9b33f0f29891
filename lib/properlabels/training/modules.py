"""Build a user's ``torch.nn.Module`` from a seed, and take its predictions."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from properlabels.errors import InputError

Builder = Callable[[tuple[int, ...], int], nn.Module]
"""Makes a network from the shape of one example and the number of outputs."""

_PREDICTION_BATCH = 256


@contextmanager
def seeded(device: torch.device, seeds: Sequence[int]) -> Iterator[None]:
    """Seed torch's own generator inside the block. Dropout draws from it, and so may a plugin's loss."""
    seed = int(np.random.SeedSequence(seeds).generate_state(1)[0])
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield


def build(builder: Builder, shape: Sequence[int], outputs: int, seed: int) -> nn.Module:
    """A network on the CPU, which has been tried on two blank examples. Its weights depend on the seed."""
    with seeded(torch.device("cpu"), [seed]):
        model = builder(tuple(shape), outputs)
        if not isinstance(model, nn.Module):
            raise InputError(f"A network's function must return a torch.nn.Module; got {type(model)}.")
        try:
            with torch.no_grad():  # This also gives lazy layers their weights.
                logits = model.eval()(torch.zeros(2, *shape))
        except (RuntimeError, ValueError) as error:
            raise InputError(f"The network cannot take examples of shape {tuple(shape)}: {error}") from error
    found = tuple(logits.shape) if isinstance(logits, torch.Tensor) else type(logits)
    if found != (2, outputs):
        raise InputError(
            f"For two examples, the network must give logits of shape (2, {outputs}); got {found}."
        )
    # A layer that the plugin's file keeps, such as a pretrained one, must not carry one run into the next.
    return copy.deepcopy(model).train()


@torch.no_grad()
def predict(model: nn.Module, examples: NDArray[Any], device: str = "cpu") -> NDArray[Any]:
    """Class probabilities, one row an example. It leaves the network in its mode for evaluation."""
    model.eval()
    starts = range(0, len(examples), _PREDICTION_BATCH)
    batches = (torch.tensor(examples[start : start + _PREDICTION_BATCH], device=device) for start in starts)
    return torch.cat([model(batch).softmax(dim=1) for batch in batches]).cpu().numpy()
