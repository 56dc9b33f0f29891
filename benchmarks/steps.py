"""A training step on one core: the fastest PyTorch, our trainer and the floor. Run it when idle.

The floor is the larger of two measured limits. One is the step's multiply-adds that have no zero factor, at
the rate of a loop that never leaves the registers. The other is the time to read and write, once, the weights
and Adam's moments of the inputs that are on in the batch. The data is real, and our trainer does a whole run,
because units turn off as training goes on. Set PROPERLABELS_DATA.
"""

import argparse
from itertools import pairwise

import _limits
import _peers
import numpy as np
import torch

from properlabels import softlabels
from properlabels.data import classification
from properlabels.experiments.soft_labels import protocol
from properlabels.records import provenance
from properlabels.training import devices, mlp

CASES = {
    **{name: (name, "paper", 512) for name in protocol.UCI},
    "wide": ("kmnist", "paper", 1000),
    "recovered": ("kmnist", "recovered", 1000),
}
"""The data set, the profile and the number of examples."""


def smoothed_task(dataset: str, size: int) -> mlp.Task:
    data = classification.load(dataset)
    rows = np.random.default_rng(0).permutation(len(data.labels))[:size]
    others = softlabels.uniform_other(data.labels[rows], len(data.classes))
    return mlp.Task(data.features[rows], softlabels.mix(data.labels[rows], others, 0.9), 0)


def needed(network: mlp.Network, batch: np.ndarray) -> tuple[int, int]:
    """For a step on this batch: the multiply-adds with no zero factor, and the weights of live inputs."""
    values = [batch]
    for weight, bias in network[:-1]:
        values.append(np.maximum(values[-1] @ weight.T + bias, 0))
    on = [*(each != 0 for each in values), np.ones((len(batch), len(network[-1][1])), bool)]
    products = weights = 0
    for depth, (inputs, outputs) in enumerate(pairwise(on)):
        both_on = inputs.sum(axis=1) @ outputs.sum(axis=1)
        # Forward, then the weights' gradient, then the inputs' gradient, which the first layer does not need.
        products += inputs.sum() * outputs.shape[1] + both_on * (2 if depth else 1)
        weights += inputs.any(axis=0).sum() * outputs.shape[1]
    return products, weights


def whole_run(task: mlp.Task, recipe: mlp.Recipe) -> tuple[float, float, float]:
    """Our trainer's seconds a step, and the means of ``needed`` at five points of the run."""
    mlp.cpu_trainer(task, recipe).train_epoch(0, np.arange(recipe.batch_size))  # compiles
    trainer, seconds, counts = mlp.cpu_trainer(task, recipe), 0.0, []
    for epoch, order in enumerate(task.orders(recipe)):
        seconds += _limits.seconds(lambda: trainer.train_epoch(epoch, order))  # noqa: B023
        if epoch % 20 == 10:
            seconds += _limits.seconds(trainer.network)  # takes the steps that idle rows have missed
            counts.append(needed(trainer.network(), task.features[order[: recipe.batch_size]]))
    seconds += _limits.seconds(trainer.network)
    return seconds / (recipe.epochs * -(-len(task.features) // recipe.batch_size)), *np.mean(counts, axis=0)


def row(dataset: str, profile: str, size: int, rate: float) -> str:
    task, recipe = smoothed_task(dataset, size), protocol.profile(profile, dataset).student
    ours, products, weights = whole_run(task, recipe)
    # The best of four epochs, of which the first compiles.
    peers = [
        _limits.seconds(peer(task, recipe), 4) / (size // recipe.batch_size)
        for peer in (_peers.fused_adam, _peers.compiled)
    ]
    floor = max(2 * products / rate, _limits.update_seconds(int(weights)))
    times = " | ".join(f"{1000 * each:.2f}" for each in (*peers, ours, floor))
    name = f"{classification.SOURCES[dataset].title}, {len(recipe.hidden)} × {recipe.hidden[0]}, `{profile}`"
    return f"| {name} | {times} | {min(peers) / ours:.1f}× | {ours / floor:.1f}× |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="may be repeated; the default is all")
    chosen = parser.parse_args().case or list(CASES)
    with devices.fixed_threads():  # PyTorch, too, has denormal numbers flushed
        rate = _limits.operations_a_second()
        print(
            f"{provenance.hardware()}, one core, {rate / 1e9:.0f} GFLOP/s, torch {torch.__version__}; in ms\n"
        )
        print("| Network | Fused Adam | Compiled | Ours | Floor | PyTorch / ours | Ours / floor |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for name in chosen:
            print(row(*CASES[name], rate), flush=True)


if __name__ == "__main__":
    main()
