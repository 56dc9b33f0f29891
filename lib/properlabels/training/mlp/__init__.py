"""Train ReLU perceptrons on soft labels, by whichever trainer suits the network and the device."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from properlabels.training import devices
from properlabels.training.mlp import stacked
from properlabels.training.mlp.network import (
    AnyNetwork,
    Fit,
    Floats,
    Network,
    Recipe,
    Task,
    Trainer,
    Watch,
    activations,
    is_finite,
)

__all__ = [
    "Fit",
    "Network",
    "Recipe",
    "Task",
    "Watch",
    "fit",
    "is_finite",
    "predict",
    "train",
    "trainer_name",
]

SPARSE_WIDTH = 2500
"""Deep networks with layers this wide have so many units off that skipping those pays, at a high rate."""
SPARSE_RATE = 2.5e-4
"""The lowest such learning rate. Large steps and weight decay turn units off; smaller steps leave them on."""
_SPARSE_SHARE = 0.25  # with a smaller share of the hidden units on, it pays to skip the others in predicting


def train(tasks: Sequence[Task], recipe: Recipe, device: str = "cpu") -> list[Network]:
    """One trained network a task. On a GPU the tasks are stacked, so they must have one shape."""
    return [_to_numpy(each.network) for each in fit(tasks, recipe, device)]


def fit(tasks: Sequence[Task], recipe: Recipe, device: str = "cpu", watch: Watch | None = None) -> list[Fit]:
    """Like ``train``, with each network's training losses, and with its weights left on the device.

    ``watch(task_index, epochs_done, network)`` is called after every epoch. The weights that it is shown may
    change afterwards.
    """
    devices.check(device)
    if device != "cpu":
        return stacked.fit(tasks, recipe, device, watch)
    with devices.fixed_threads():
        return [_fit_on_cpu(task, index, recipe, watch) for index, task in enumerate(tasks)]


def predict(network: AnyNetwork, features: Floats, device: str = "cpu") -> Floats:
    """Class probabilities, one row an example."""
    layers = [[torch.as_tensor(array, device=device) for array in layer] for layer in network]
    if device == "cpu" and _is_mostly_off(layers, features) and has_numba():
        from properlabels.training.mlp import sparse

        return torch.from_numpy(sparse.logits(_to_numpy(network), features)).softmax(dim=1).numpy()
    chunks = []
    for start in range(0, len(features), 256):  # keeps the hidden activations small
        values = torch.tensor(features[start : start + 256], device=device)
        chunks.append(activations(layers, values)[-1].softmax(dim=1))
    return torch.cat(chunks).cpu().numpy()


def trainer_name(recipe: Recipe, device: str = "cpu") -> str:
    """The fastest trainer that can follow a recipe: ``fused``, ``sparse`` or ``stacked``.

    They take the same steps but round differently, and training magnifies that. The first two have only Adam.
    """
    if device != "cpu" or recipe.optimiser != "adam" or not has_numba():
        return "stacked"
    return "sparse" if _is_deep_and_wide(recipe.hidden) and recipe.learning_rate >= SPARSE_RATE else "fused"


def has_numba() -> bool:
    """Whether the compiled trainers can run. If not, torch and numpy take the same steps, more slowly."""
    try:
        import numba  # noqa: F401
    except ImportError:
        return False
    return True


def cpu_trainer(task: Task, recipe: Recipe) -> Trainer:
    """The compiled trainer that is fastest for this network, at its initial weights."""
    from properlabels.training.mlp import fused, sparse

    return sparse.Trainer(task, recipe) if trainer_name(recipe) == "sparse" else fused.Trainer(task, recipe)


def _is_deep_and_wide(hidden: Sequence[int]) -> bool:
    return len(hidden) > 1 and max(hidden) >= SPARSE_WIDTH


def _is_mostly_off(layers: Sequence[Sequence[torch.Tensor]], features: Floats) -> bool:
    """Whether a deep and wide network has few of its hidden units on, judging by the first examples."""
    if not _is_deep_and_wide([len(bias) for _, bias in layers[:-1]]):
        return False
    hidden = torch.cat(activations(layers, torch.tensor(features[:32]))[1:-1], dim=1)
    return bool(hidden.count_nonzero() < _SPARSE_SHARE * hidden.numel())


def _fit_on_cpu(task: Task, index: int, recipe: Recipe, watch: Watch | None) -> Fit:
    show = partial(watch, index) if watch else None
    if trainer_name(recipe) == "stacked":
        return stacked.fit([task], recipe, watch=(lambda _, *state: show(*state)) if show else None)[0]
    trainer = cpu_trainer(task, recipe)
    losses = np.empty(recipe.epochs)
    for epoch, order in enumerate(task.orders(recipe)):
        losses[epoch] = trainer.train_epoch(epoch, order) / len(order)
        if show:
            show(epoch + 1, trainer.network())
    return Fit(trainer.network(), losses)


def _to_numpy(network: AnyNetwork) -> Network:
    return [(torch.as_tensor(w).cpu().numpy(), torch.as_tensor(b).cpu().numpy()) for w, b in network]
