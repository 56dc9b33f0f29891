"""A plain PyTorch loop, for a user's network and for methods that change their batches or their targets.

It takes the rows in the same order as ``mlp.fit``. Its perceptron also starts from the same weights, so with
no hook the two agree to rounding.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from properlabels.training import mlp, modules, optimisers
from properlabels.training.mlp.network import Floats, activations


class Perceptron(nn.Module):
    """A perceptron with these weights. It flattens each example."""

    def __init__(self, network: mlp.Network) -> None:
        super().__init__()
        self.arrays = nn.ParameterList(torch.tensor(array) for layer in network for array in layer)

    def forward(self, examples: Tensor) -> Tensor:
        arrays = list(self.arrays.parameters())
        return activations(list(zip(arrays[::2], arrays[1::2], strict=True)), examples.flatten(1))[-1]


class Fit(NamedTuple):
    """A trained network, with each epoch's mean cross-entropy on the batches as they were trained on."""

    network: nn.Module
    losses: Floats


def fit(
    task: mlp.Task,
    recipe: mlp.Recipe,
    device: str = "cpu",
    each_batch: Callable[[Floats, Floats], tuple[Floats, Floats]] | None = None,
    after_epoch: Callable[[Floats], Floats] | None = None,
    *,
    builder: modules.Builder | None = None,
    shape: Sequence[int] | None = None,
    watch: Callable[[int, nn.Module], None] | None = None,
) -> Fit:
    """Train one network with cross-entropy: the one that ``builder`` makes, or else the recipe's perceptron.

    ``each_batch`` takes copies of a batch's features and targets, and returns those to train on.
    ``after_epoch`` takes the network's probabilities for every training row, and returns the next targets.
    The network and ``each_batch`` get each example in ``shape``. ``watch(epochs_done, network)`` is called
    after every epoch.
    """
    examples = task.features.reshape(len(task.features), *(shape or [-1]))
    if builder:
        model = modules.build(builder, examples.shape[1:], task.targets.shape[1], task.seed).to(device)
    else:
        model = Perceptron(task.initial_network(recipe)).to(device)
    optimiser = optimisers.create(
        recipe.optimiser, model.parameters(), recipe.learning_rate, recipe.weight_decay
    )
    inputs = torch.as_tensor(examples, device=device)
    targets, losses = task.targets, []

    def batches(order: np.ndarray) -> Iterator[tuple[Tensor, Tensor]]:
        if each_batch:
            for rows in np.split(order, range(recipe.batch_size, len(order), recipe.batch_size)):
                values, wanted = each_batch(examples[rows], targets[rows])
                yield torch.tensor(values).to(inputs), torch.tensor(wanted).to(inputs)
        else:  # everything stays on the device, so no step waits for a copy
            on_device = torch.tensor(targets).to(inputs)
            for chosen in torch.tensor(order, device=device).split(recipe.batch_size):
                yield inputs.index_select(0, chosen), on_device.index_select(0, chosen)

    for epoch, (order, rate) in enumerate(zip(task.orders(recipe), recipe.rates(), strict=True)):
        optimisers.set_rate(optimiser, rate)
        model.train()
        total, count = inputs.new_zeros(()), 0
        with modules.seeded(torch.device(device), [task.seed, 1 + epoch]):
            for values, wanted in batches(order):
                loss = functional.cross_entropy(model(values), wanted)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                total.add_(loss.detach(), alpha=len(values))
                count += len(values)
            losses.append(total.item() / count)
            if after_epoch:
                targets = after_epoch(modules.predict(model, examples, device))
            if watch:
                watch(epoch + 1, model)
    optimiser.zero_grad()
    return Fit(model, np.array(losses))
