"""A plain PyTorch loop for methods that change their batches or their targets while they train.

It starts from the same weights as ``mlp.fit`` and takes the rows in the same order, so with no hook the two
agree to rounding.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional

from properlabels.training import mlp, optimisers
from properlabels.training.mlp.network import Floats, activations


def fit(
    task: mlp.Task,
    recipe: mlp.Recipe,
    device: str = "cpu",
    each_batch: Callable[[Floats, Floats], tuple[Floats, Floats]] | None = None,
    after_epoch: Callable[[Floats], Floats] | None = None,
) -> mlp.Fit:
    """Train one network with cross-entropy.

    ``each_batch`` takes copies of a batch's features and targets, and returns those to train on.
    ``after_epoch`` takes the network's probabilities for every training row, and returns the next targets.
    """
    network = [
        (
            torch.tensor(weight, device=device).requires_grad_(),
            torch.tensor(bias, device=device).requires_grad_(),
        )
        for weight, bias in task.initial_network(recipe)
    ]
    parameters = [array for layer in network for array in layer]
    optimiser = optimisers.create(recipe.optimiser, parameters, recipe.learning_rate, recipe.weight_decay)
    targets, losses = task.targets, []
    for order, rate in zip(task.orders(recipe), recipe.rates(), strict=True):
        optimisers.set_rate(optimiser, rate)
        total = parameters[0].new_zeros(())
        for start in range(0, len(order), recipe.batch_size):
            rows = order[start : start + recipe.batch_size]
            batch = task.features[rows], targets[rows]
            if each_batch:
                batch = each_batch(*batch)
            values, wanted = (torch.tensor(array).to(parameters[0]) for array in batch)
            loss = functional.cross_entropy(activations(network, values)[-1], wanted)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.detach() * len(rows)
        losses.append(total.item() / len(order))
        if after_epoch:
            with torch.no_grad():
                probs = mlp.predict(network, task.features, device)
            targets = after_epoch(probs)
    return mlp.Fit([(weight.detach(), bias.detach()) for weight, bias in network], np.array(losses))
