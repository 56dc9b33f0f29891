"""The trainer for any depth and any device: many networks at once, as stacked matrix products.

One small network leaves a GPU idle between kernel launches. A stack of them takes the same few launches a
step. Data, batch orders and weights stay on the device, the backward pass is written out, and one fused
optimiser step updates a flat buffer that holds every weight. Nothing waits for the device until the end.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from properlabels.errors import InputError
from properlabels.training import optimisers
from properlabels.training.mlp.network import Fit, Recipe, Task, Watch, activations

_Layers = list[tuple[Tensor, Tensor]]


@torch.no_grad()
def fit(tasks: Sequence[Task], recipe: Recipe, device: str = "cpu", watch: Watch | None = None) -> list[Fit]:
    """Train one network a task. The tasks must have one shape; nothing passes between their networks."""
    if len(shapes := {(task.features.shape, task.targets.shape) for task in tasks}) != 1:
        raise InputError(f"A stack needs tasks of one shape; got {sorted(shapes)}.")
    features = torch.tensor(np.stack([task.features for task in tasks]), device=device)
    targets = torch.tensor(np.stack([task.targets for task in tasks])).to(features)
    shape = (features.shape[2], targets.shape[2])

    flat = features.new_empty(len(tasks) * recipe.parameters(*shape))
    flat.grad = torch.empty_like(flat)
    layers, gradients = (_views(buffer, len(tasks), recipe.sizes(*shape)) for buffer in (flat, flat.grad))
    for index, task in enumerate(tasks):
        for (weight, bias), (weight0, bias0) in zip(layers, task.initial_network(recipe), strict=True):
            weight[index], bias[index, 0] = torch.from_numpy(weight0), torch.from_numpy(bias0)
    optimiser = optimisers.create(recipe.optimiser, [flat], recipe.learning_rate, recipe.weight_decay)

    orders = torch.tensor(np.array([list(task.orders(recipe)) for task in tasks]), device=device)
    member = torch.arange(len(tasks), device=device)[:, None]
    networks = [[(weight[index], bias[index, 0]) for weight, bias in layers] for index in range(len(tasks))]
    losses = features.new_zeros(recipe.epochs, len(tasks))
    for epoch, (order, rate) in enumerate(zip(orders.unbind(1), recipe.rates(), strict=True)):
        optimisers.set_rate(optimiser, rate)
        shuffled = (values[member, order].split(recipe.batch_size, dim=1) for values in (features, targets))
        loss = losses[epoch]
        for x, target in zip(*shuffled, strict=True):
            loss += _backpropagate(layers, gradients, x, target)
            optimiser.step()
        if watch:
            for index, network in enumerate(networks):
                watch(index, epoch + 1, network)
    flat.grad = None
    return list(map(Fit, networks, (losses.T / features.shape[1]).cpu().numpy()))


def _views(buffer: Tensor, count: int, sizes: list[tuple[int, int]]) -> _Layers:
    """Weights (count, outputs, inputs) and biases (count, 1, outputs) that share the buffer's memory."""
    parts = iter(buffer.split([count * size for fan_in, out in sizes for size in (fan_in * out, out)]))
    return [(next(parts).view(count, out, fan_in), next(parts).view(count, 1, out)) for fan_in, out in sizes]


def _backpropagate(layers: _Layers, gradients: _Layers, x: Tensor, target: Tensor) -> Tensor:
    """Overwrite ``gradients`` with those of each network's mean cross-entropy, and return the summed ones."""
    *inputs, logits = activations(layers, x)
    error = logits.softmax(dim=2)
    error.mul_(target.sum(dim=2, keepdim=True)).sub_(target).div_(x.shape[1])
    for depth in reversed(range(len(layers))):
        torch.bmm(error.mT, inputs[depth], out=gradients[depth][0])
        torch.sum(error, dim=1, keepdim=True, out=gradients[depth][1])
        if depth:
            error = torch.bmm(error, layers[depth][0]).mul_(inputs[depth].sign_())
    return -(target * logits.log_softmax(dim=2)).sum(dim=(1, 2))
