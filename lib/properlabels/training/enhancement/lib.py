"""Label information bottleneck (Zheng, Zhu and Tang), as its authors' code does it.

The code's noise is scaled by the mean and not by the deviation, it goes on training the encoder in stage
two, and it takes the labels from one noisy pass. A run has some ten thousand small steps, where autograd's
overhead would dominate, so the backward pass is written out.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from properlabels.training.enhancement.features import standardised
from properlabels.training.mlp import adam, has_numba
from properlabels.training.mlp.network import Floats

if TYPE_CHECKING or has_numba():
    from properlabels.training.mlp.dense import Dense
else:
    from properlabels.training.mlp.numpy_dense import Dense

_BITS = float(1 / np.log(2))
_STILL = 1e-10  # below this rate, all remaining steps together move a weight by less than 1e-6


@dataclass(frozen=True)
class Settings:
    """The defaults are appendix C.4's."""

    latent: int = 256
    batch_size: int = 32
    epochs: tuple[int, int] = (200, 100)
    learning_rates: tuple[float, float] = (5e-3, 1e-3)
    kl_weight: float = 0.1
    gap_weight: float = 0.01


def loss(
    outputs: Mapping[str, Floats], targets: Floats, settings: Settings
) -> tuple[float, dict[str, Floats]]:
    """A batch's loss, and its gradient at each output. Stage one lacks ``gap`` and ``enhancer_output``."""
    mu, std, logits = outputs["mu"], outputs["std"], outputs["decoder_logits"]
    fit, kl = _BITS / len(targets), settings.kl_weight * _BITS / len(targets)
    logs = _log_softmax(logits)
    value = kl / 2 * np.sum(mu * mu + std * std - 1 - 2 * np.log(std)) - fit * np.sum(targets * logs)
    gradients = {"mu": kl * mu, "std": kl * (std - 1 / std), "decoder_logits": fit * (np.exp(logs) - targets)}
    if "gap" in outputs:
        gap, weight = outputs["gap"], settings.gap_weight / targets.size
        miss = (outputs["enhancer_output"] - targets) / gap
        value += weight * np.sum(miss * miss / 2 + np.log(np.abs(gap)))
        gradients["enhancer_output"] = weight * miss / gap
        gradients["gap"] = weight * np.sum(1 - miss * miss, axis=1, keepdims=True) / gap
    return float(value), gradients


class Chain:
    """Linear layers with sigmoids between them."""

    def __init__(self, sizes: tuple[int, ...], batch: int, rng: np.random.Generator, like: Floats) -> None:
        self.layers = [Dense(*pair, batch, rng, like.dtype) for pair in pairwise(sizes)]
        self._hidden: list[Floats] = []

    def forward(self, x: Floats) -> Floats:
        self._hidden = []
        for layer in self.layers[:-1]:
            self._hidden.append(x := _sigmoid(layer.forward(x)))
        return self.layers[-1].forward(x)

    def step(self, error: Floats, constants: Floats, *, propagate: bool = True) -> Floats:
        for layer, hidden in zip(self.layers[:0:-1], self._hidden[::-1], strict=True):
            error = layer.step(error, constants) * (hidden * (1 - hidden))
        return self.layers[0].step(error, constants, propagate=propagate)


class Model:
    """The encoder, and the three networks that read its latent code."""

    def __init__(self, features: Floats, classes: int, settings: Settings, rng: np.random.Generator) -> None:
        self.settings, latent = settings, settings.latent
        sizes = {
            "encoder": (features.shape[1], 256, 256, 2 * latent),
            "decoder_logits": (latent, classes),
            "enhancer_output": (latent, 256, 128, classes),
            "gap": (latent, 256, 128, 1),
        }
        self.networks = {
            name: Chain(each, settings.batch_size, rng, features) for name, each in sizes.items()
        }

    def step(self, x: Floats, targets: Floats, noise: Floats, stage: int, constants: Floats) -> None:
        """One Adam step of stage 0 or 1."""
        heads = ["decoder_logits", "enhancer_output", "gap"] if stage else ["decoder_logits"]
        mu, raw = self._encode(x)
        code = mu + mu * noise
        outputs = {name: self.networks[name].forward(code) for name in heads}
        std, slope = _softplus(raw)
        _, gradients = loss({"mu": mu, "std": std, **outputs}, targets, self.settings)
        back = sum(self.networks[name].step(gradients[name], constants) for name in heads)
        error = np.hstack([gradients["mu"] + back * (1 + noise), gradients["std"] * slope])
        self.networks["encoder"].step(error, constants, propagate=False)

    def labels(self, x: Floats, noise: Floats) -> Floats:
        """The soft labels of a batch."""
        mu, _ = self._encode(x)
        return np.exp(_log_softmax(self.networks["enhancer_output"].forward(mu + mu * noise)))

    def _encode(self, x: Floats) -> tuple[Floats, Floats]:
        both, latent = self.networks["encoder"].forward(x), self.settings.latent
        return both[:, :latent].copy(), both[:, latent:].copy()


def enhance(
    features: Floats, targets: Floats, rng: np.random.Generator, settings: Settings | None = None
) -> Floats:
    """Soft labels for one-hot ``targets``, computed in the type of ``features``. NaN if training diverges."""
    settings = settings or Settings()
    x, y = standardised(features, ddof=0).astype(features.dtype), targets.astype(features.dtype)
    model = Model(x, y.shape[1], settings, rng)

    def noise(rows: NDArray[np.int64]) -> Floats:
        return rng.standard_normal((len(rows), settings.latent), dtype=x.dtype)

    def batches(order: NDArray[np.int64]) -> list[NDArray[np.int64]]:
        return [order[start : start + settings.batch_size] for start in range(0, len(x), settings.batch_size)]

    def epochs(count: int) -> Iterator[NDArray[np.int64]]:
        for _ in range(count):
            yield from batches(rng.permutation(len(x)))

    with np.errstate(all="ignore"):
        for stage, count in enumerate(settings.epochs):
            steps = np.arange(count * -(-len(x) // settings.batch_size))
            rates = settings.learning_rates[stage] * 0.9 ** (stage * (steps // 20))
            rates = rates[rates > _STILL]
            for network in model.networks.values():
                for layer in network.layers:
                    layer.restart()
            for constants, rows in zip(
                adam.schedule(len(rates), rates, 0).astype(x.dtype), epochs(count), strict=False
            ):
                model.step(x[rows], y[rows], noise(rows), stage, constants)
        return np.vstack([model.labels(x[rows], noise(rows)) for rows in batches(np.arange(len(x)))])


def _sigmoid(x: Floats) -> Floats:
    return 1 / (1 + np.exp(-x))


def _softplus(x: Floats) -> tuple[Floats, Floats]:
    """With its slope. ``log1p`` is slow, so ``log`` stands in, corrected for the rounding of its argument."""
    power = np.exp(np.minimum(x, 80))
    total = 1 + power
    return np.maximum(np.log(total) + (power - (total - 1)) / total, x), power / total


def _log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
