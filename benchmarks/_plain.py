"""The loop of any PyTorch tutorial. The tuned trainers are tested and timed against it."""

from collections.abc import Callable
from functools import partial

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from properlabels.training.mlp.network import Network, Recipe, Task


def train(task: Task, recipe: Recipe, device: str = "cpu") -> Network:
    """DataLoader, autograd and an unfused optimiser, with the task's initial weights and batches."""
    linears = []
    for weight, bias in task.initial_network(recipe):
        linear = nn.Linear(weight.shape[1], weight.shape[0])
        linear.weight, linear.bias = nn.Parameter(torch.tensor(weight)), nn.Parameter(torch.tensor(bias))
        linears.append(linear)
    model = nn.Sequential(*(part for linear in linears for part in (linear, nn.ReLU())))[:-1].to(device)
    kinds: dict[str, Callable[..., torch.optim.Optimizer]] = {
        "adam": torch.optim.Adam,
        "adamw": torch.optim.AdamW,
        "sgd": partial(torch.optim.SGD, momentum=0.9),
    }
    optimiser = kinds[recipe.optimiser](model.parameters(), weight_decay=recipe.weight_decay)

    features = torch.tensor(task.features)
    data = TensorDataset(features, torch.tensor(task.targets).to(features))
    for order, rate in zip(task.orders(recipe), recipe.rates(), strict=True):
        optimiser.param_groups[0]["lr"] = rate
        for x, target in DataLoader(data, batch_size=recipe.batch_size, sampler=order.tolist()):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(x.to(device)), target.to(device)).backward()
            optimiser.step()
    return [(layer.weight.detach().cpu().numpy(), layer.bias.detach().cpu().numpy()) for layer in linears]
