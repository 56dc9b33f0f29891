"""A plugin's network in each experiment's trainer, beside the same plain PyTorch loop, on one core.

The network is that of ``examples/cnn.py``, on constructed images. The plain loop has every example in memory
as a float tensor, and a fused optimiser. The two take turns, and the ratio of their CPU times
is the median over the turns. On large inputs, half of either time can be page faults, which vary a good deal.
"""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

from properlabels import locations, losses, plugins
from properlabels.data.multilabel import own
from properlabels.records import provenance
from properlabels.training import devices, hooked, mlp
from properlabels.training.multilabel import loop, pixel_cache
from properlabels.training.multilabel.end_to_end import train_backbone

Work = Callable[[], object]

CNN, *_ = plugins.defined(plugins.read([locations.book_source() / "examples" / "cnn.py"]))
OUTPUTS, BATCH, TURNS = 10, 32, 15


def soft_labels(rows: int, shape: tuple[int, ...], epochs: int) -> tuple[Work, Work]:
    rng = np.random.default_rng(0)
    features, targets = rng.random((rows, *shape), np.float32), rng.dirichlet(np.ones(OUTPUTS), rows)
    recipe = mlp.Recipe(epochs=epochs)

    def plain() -> None:
        model, x, y = CNN(shape, OUTPUTS), torch.from_numpy(features), torch.from_numpy(targets).float()
        adam = torch.optim.Adam(model.parameters(), 5e-4, weight_decay=2e-4, fused=True)
        for _ in range(epochs):
            for batch in torch.randperm(rows).split(BATCH):
                adam.zero_grad()
                functional.cross_entropy(model(x[batch]), y[batch]).backward()
                adam.step()

    task = mlp.Task(features.reshape(rows, -1), targets, 0)
    return plain, partial(hooked.fit, task, recipe, builder=CNN, shape=shape)


def multilabel(rows: int, shape: tuple[int, ...], epochs: int, folder: Path) -> tuple[Work, Work]:
    """Both loops clip the gradient, validate after each epoch, and keep the best weights."""
    rng, paths = np.random.default_rng(0), [folder / f"{rows}-{row}.bmp" for row in range(rows)]
    for path in paths:
        Image.fromarray(rng.integers(256, size=(*shape[1:], 3), dtype=np.uint8)).save(path)
    targets = rng.integers(2, size=(rows, OUTPUTS))
    train = pixel_cache.decode(own.from_parts("The benchmark", [paths, targets] * 2).train, shape[-1])
    held = train.take(np.arange(rows // 4))
    x, y = train.read(range(rows)) / 255, torch.from_numpy(targets).float()

    def plain() -> None:
        model, least, best = CNN(shape, OUTPUTS), float("inf"), {}
        adam = torch.optim.Adam(model.parameters(), 2e-3, weight_decay=1e-5, fused=True)

        @torch.no_grad()
        def predict() -> torch.Tensor:
            return torch.cat([model.eval()(batch) for batch in x[: len(held)].split(128)])

        for _ in range(epochs):
            model.train()
            for batch in torch.randperm(rows).split(BATCH):
                adam.zero_grad()
                losses.bce(model(x[batch]), y[batch]).backward()
                nn.utils.clip_grad_norm_(model.parameters(), 0.1)
                adam.step()
            if (loss := losses.bce(predict(), y[: len(held)]).item()) < least:
                least, best = loss, {name: value.clone() for name, value in model.state_dict().items()}
        predict()
        model.load_state_dict(best)
        predict()

    schedule = loop.Schedule("adam", 2e-3, 1e-5, epochs, BATCH)
    network = {"backbone": CNN.name, "builder": CNN, "pretrained": False, "augment": False, "seed": 0}
    return plain, partial(train_backbone, losses.bce, train, held, held, schedule, **network)


def seconds(*works: Work) -> np.ndarray:
    """A row for each turn, and a column for each piece of work."""
    times = np.empty((TURNS, len(works)))
    for turn, place in np.ndindex(times.shape):
        started = time.process_time()
        works[place]()
        times[turn, place] = time.process_time() - started
    return times


def main() -> None:
    print(f"{provenance.hardware()}, one core, torch {torch.__version__}; CPU seconds\n")
    print("| Experiment | Input | Epochs | Plain loop | Ours | Ours / plain |\n|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, devices.fixed_threads():
        os.environ["PROPERLABELS_CACHE"] = folder
        on_files = partial(multilabel, folder=Path(folder))
        for name, make, rows, shape, epochs in (
            ("Soft labels", soft_labels, 200, (1, 8, 8), 40),
            ("Soft labels", soft_labels, 4000, (3, 32, 32), 1),
            ("Multi-label", on_files, 200, (3, 16, 16), 25),
            ("Multi-label", on_files, 960, (3, 112, 112), 1),
        ):
            times = seconds(*make(rows, shape, epochs))
            (plain, ours), ratio = np.median(times, axis=0), np.median(times[:, 1] / times[:, 0])
            size = f"{rows} images of {' × '.join(map(str, shape))}"
            print(f"| {name} | {size} | {epochs} | {plain:.2f} | {ours:.2f} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
