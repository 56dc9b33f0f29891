"""Check both papers' training paths on a device against the CPU, then time them there.

It reports the share of the device's memory bandwidth that each reaches; aim at half or more for the
soft-label image network. It needs torch, torchvision, timm and the scientific stack, and nothing installed:

    python benchmarks/gpu.py
    python benchmarks/gpu.py --device cpu --small   # rehearse it with no GPU
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib"))
sys.path.insert(0, str(Path(__file__).resolve().parent))

import _multilabel_gpu
import _plain as plain

from properlabels.errors import InputError
from properlabels.experiments.soft_labels.cost import STEP_BYTES
from properlabels.training import devices, mlp
from properlabels.training.mlp import stacked

# Inputs, classes, hidden layers, and the heights of stack to time.
SHAPES = {
    "Pendigits": (16, 10, 1, (1, 25, 64)),
    "Optdigits": (64, 10, 1, (1, 25, 64)),
    "HAR": (561, 6, 1, (1, 25, 64)),
    "MNIST": (784, 10, 4, (1, 2)),
}
# The error allowed, as a share of the distance that training moved the weights.
TOLERANCES = {np.float64: 1e-8, np.float32: 1e-2}


def tasks(count: int, rows: int, inputs: int, classes: int, dtype: type = np.float32) -> list[mlp.Task]:
    rng = np.random.default_rng(0)
    return [
        mlp.Task(rng.random((rows, inputs)).astype(dtype), rng.dirichlet(np.ones(classes), rows), seed)
        for seed in range(count)
    ]


def flat(network: mlp.Network) -> np.ndarray:
    return np.concatenate([array.ravel() for layer in network for array in layer])


def check(device: str) -> bool:
    passed = True
    for dtype, tolerance in TOLERANCES.items():
        for hidden in ((500,), (60, 50, 40, 30)):
            group, recipe = tasks(3, 100, 64, 10, dtype), mlp.Recipe(hidden=hidden, epochs=3)
            errors = []
            for task, network in zip(group, mlp.train(group, recipe, device), strict=True):
                expected = flat(plain.train(task, recipe))
                moved = np.linalg.norm(expected - flat(task.initial_network(recipe)))
                errors.append(np.linalg.norm(flat(network) - expected) / moved)
            good = bool(np.max(errors) < tolerance)
            print(
                f"{'ok' if good else 'WRONG'}: {dtype.__name__}, hidden {hidden}, error {np.max(errors):.1e}"
            )
            passed &= good
    return passed


def seconds(train: Callable[[], object]) -> float:
    """Both trainers copy their weights back at the end, which waits for the device."""
    started = time.perf_counter()
    train()
    return time.perf_counter() - started


def bandwidth(device: str, values: int) -> float:
    """Bytes a second, read and written, in the copy of a large array."""
    source = torch.ones(values, device=device)
    target = torch.empty_like(source)

    def copy() -> None:
        for _ in range(20):
            target.copy_(source)
        target[0].item()  # waits for the device

    return 20 * 2 * source.nbytes / min(seconds(copy) for _ in range(3))


def benchmark(device: str, peak: float, width: int, epochs: int, rows: int) -> None:
    print(f"\nSoft labels: width {width}, {rows} rows, {epochs} epochs; seconds a network.\n")
    print(
        "| Shape | Stack | Plain loop | Stacked | Faster by | Share of bandwidth |\n|---|--:|--:|--:|--:|--:|"
    )
    for name, (inputs, classes, depth, heights) in SHAPES.items():
        recipe = mlp.Recipe(hidden=(width,) * depth, epochs=epochs)
        group = tasks(max(heights), rows, inputs, classes)
        group = [replace(task, start=task.initial_network(recipe)) for task in group]  # drawing is not timed
        moved = STEP_BYTES * recipe.parameters(inputs, classes) * epochs * -(-rows // recipe.batch_size)
        slow = seconds(partial(plain.train, group[0], recipe, device))
        for height in heights:
            fast = seconds(partial(stacked.fit, group[:height], recipe, device)) / height
            share = moved / fast / peak
            print(f"| {name} | {height} | {slow:.3f} | {fast:.3f} | {slow / fast:.1f}× | {share:.0%} |")


def benchmark_cmll(device: str, peak: float, small: bool) -> None:
    print("\nCMLL.\n\n| Network | Images a second | Share of bandwidth |\n|---|--:|--:|")
    for title, images, moved in _multilabel_gpu.measure(device, small):
        print(f"| {title} | {images:.0f} | {moved / peak:.0%} |")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--small", action="store_true", help="tiny networks, whose timings mean nothing")
    args = parser.parse_args()
    try:
        devices.check(args.device)
    except InputError as error:
        parser.error(str(error))
    name = "CPU" if args.device == "cpu" else torch.cuda.get_device_name(args.device)
    print(f"{name}, torch {torch.__version__}")
    if not all([check(args.device), _multilabel_gpu.check(args.device, args.small)]):
        return 1
    peak = bandwidth(args.device, 2**16 if args.small else 2**28)
    print(f"\nA plain copy moves {peak / 1e9:.0f} GB/s. The shares are counted bytes over that.")
    benchmark(args.device, peak, *((8, 1, 40) if args.small else (5000, 100, 1000)))
    benchmark_cmll(args.device, peak, args.small)
    return 0


if __name__ == "__main__":
    sys.exit(main())
