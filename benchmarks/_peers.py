"""The fastest ways that we know to train a perceptron in PyTorch. Each function returns an epoch to time."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import linear

from properlabels.training import mlp
from properlabels.training.mlp import adam

Epoch = Callable[[], None]


def fused_adam(task: mlp.Task, recipe: mlp.Recipe) -> Epoch:
    """Adam's fused kernel, and a backward pass that is written out so that it allocates no gradients."""
    weights = _weights(task, recipe)
    for each in weights:
        each.grad = torch.empty_like(each)
    optimiser = torch.optim.Adam(weights, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)

    def step(x: Tensor, target: Tensor) -> None:
        *inputs, logits = _inputs_and_logits(weights, x)
        error = (logits.softmax(dim=1) - target) / len(x)
        for depth in reversed(range(len(inputs))):
            torch.mm(error.T, inputs[depth], out=weights[2 * depth].grad)
            torch.sum(error, dim=0, out=weights[2 * depth + 1].grad)
            if depth:
                error = (error @ weights[2 * depth]) * (inputs[depth] > 0)
        optimiser.step()

    return _epoch(step, task, recipe)


def compiled(task: mlp.Task, recipe: mlp.Recipe) -> Epoch:
    """The whole step, with the backward pass and Adam written out, as one graph of ``torch.compile``."""
    weights = _weights(task, recipe)
    means, squares = ([torch.zeros_like(each) for each in weights] for _ in range(2))
    schedule = iter(torch.tensor(adam.schedule(10**5, recipe.learning_rate, recipe.weight_decay)).float())

    @torch.compile(fullgraph=True, dynamic=False)
    def step(x: Tensor, target: Tensor, constants: Tensor) -> None:
        *inputs, logits = _inputs_and_logits(weights, x)
        error, gradients = (logits.softmax(dim=1) - target) / len(x), []
        for depth in reversed(range(len(inputs))):
            gradients = [error.T @ inputs[depth], error.sum(dim=0), *gradients]
            error = (error @ weights[2 * depth]) * (inputs[depth] > 0)
        for weight, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            gradient = gradient + constants[adam.DECAY] * weight
            mean.lerp_(gradient, constants[adam.MEAN_STEP])
            square.lerp_(gradient * gradient, constants[adam.SQUARE_STEP])
            weight.add_(constants[adam.RATE] * mean / (square.sqrt() + constants[adam.FLOOR]))

    return _epoch(lambda x, target: step(x, target, next(schedule)), task, recipe)


def _weights(task: mlp.Task, recipe: mlp.Recipe) -> list[Tensor]:
    return [torch.tensor(array) for layer in task.initial_network(recipe) for array in layer]


def _inputs_and_logits(weights: list[Tensor], x: Tensor) -> list[Tensor]:
    values = [x]
    for at in range(0, len(weights) - 2, 2):
        values.append(linear(values[-1], *weights[at : at + 2]).relu())
    return [*values, linear(values[-1], *weights[-2:])]


def _epoch(step: Callable[[Tensor, Tensor], None], task: mlp.Task, recipe: mlp.Recipe) -> Epoch:
    """Only whole batches, so that one graph serves them all."""
    features, targets = torch.tensor(task.features), torch.tensor(task.targets).float()

    def epoch() -> None:
        order = torch.randperm(len(features))
        for rows in order[: len(order) - len(order) % recipe.batch_size].split(recipe.batch_size):
            step(features[rows], targets[rows])

    return epoch
