"""The training loop that heads and whole backbones share."""

import copy
import math
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from properlabels import atomic
from properlabels.data.multilabel.model import Labels
from properlabels.errors import DivergedError, InputError, ProperLabelsError, unknown
from properlabels.training import modules, optimisers
from properlabels.training.multilabel import half_precision

Criterion = Callable[..., Tensor]
Scorer = Callable[[Tensor], Mapping[str, float]]
"""From an epoch's validation logits to scores by name, one of which is ``log_loss``."""
CHECKPOINT_SECONDS = 300.0
"""The least time between two checkpoints. ViT's is up to 1.7 GB, and on a GPU an epoch can take seconds."""


class Feed(Protocol):
    """Examples as a network takes them."""

    @property
    def labels(self) -> Labels: ...

    def inputs(self, batches: Sequence[Tensor], draw: int | None) -> Iterable[Tensor]:
        """The inputs of each batch of row numbers. ``draw`` seeds any augmentation; None turns it off."""


@dataclass(frozen=True)
class Schedule:
    optimiser: str
    learning_rate: float
    weight_decay: float
    epochs: int
    batch_size: int
    clip_norm: float = 0.1
    """The largest norm of the network's gradient, as in the CMLL authors' code."""
    loss_learning_rate: float = 0.01
    """For a loss with parameters of its own. Each odds ratio is visited in only a few of the steps."""
    schedule: str = "constant"
    """How both learning rates change from epoch to epoch; see ``optimisers.rates``."""

    def __post_init__(self) -> None:
        if self.optimiser not in optimisers.OPTIMISERS:
            raise unknown("optimiser", self.optimiser, optimisers.OPTIMISERS)
        for name in ("learning_rate", "epochs", "batch_size", "clip_norm", "loss_learning_rate"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be above 0, not {getattr(self, name)!r}.")


@dataclass(frozen=True)
class Snapshot:
    """What the network said after one epoch, counted from 1."""

    epoch: int
    validation_logits: Tensor
    test_logits: Tensor
    criterion: Criterion


@dataclass(frozen=True)
class Fit:
    best: Snapshot
    """At the least validation loss. Each loss is judged by itself, in batches of the training size."""
    last: Snapshot
    validation_losses: tuple[float, ...]
    common: Snapshot | None = None
    """At the least validation log loss, which is one rule for all losses. It needs a scorer."""
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """The scorer's values after each epoch."""


@dataclass
class _History:
    """What a checkpoint keeps beside the trainer's state."""

    losses: list[float] = field(default_factory=list)
    curves: dict[str, list[float]] = field(default_factory=dict)
    best: dict[str, Any] = field(default_factory=dict)
    """The weights at the least of ``losses``."""
    common: dict[str, Any] = field(default_factory=dict)
    """The weights at the least log loss in ``curves``."""

    def add(self, loss: float, scores: Mapping[str, float], learned: nn.Module) -> None:
        best = loss < min(self.losses, default=math.inf)
        common = scores and scores["log_loss"] < min(self.curves.get("log_loss", ()), default=math.inf)
        if best or common:
            weights = learned.state_dict()
            for name, value in weights.items():  # a copy that both share is also saved only once
                weights[name] = value.clone() if isinstance(value, Tensor) else copy.deepcopy(value)
            self.best = weights if best else self.best
            self.common = weights if common else self.common
        self.losses.append(loss)
        for name, value in scores.items():
            self.curves.setdefault(name, []).append(float(value))


def fit(
    model: nn.Module,
    criterion: Criterion,
    train: Feed,
    validation: Feed,
    test: Feed,
    schedule: Schedule,
    *,
    seed: int,
    device: str = "cpu",
    mixed_precision: bool = False,
    checkpoint: Path | None = None,
    scorer: Scorer | None = None,
    bfloat16: bool = False,
) -> Fit:
    """Train, choose an epoch on ``validation``, and only then look at ``test``.

    With ``checkpoint``, the state is saved there after this call's first epoch, then every
    ``CHECKPOINT_SECONDS``, and at the end. A second call carries on from it, to the same result.

    ``mixed_precision`` runs the network in float16 with a scaled loss. Without it, ``bfloat16`` runs the
    network in that type, which needs no scaling; the weights stay in float32. With ``scorer``, the result
    has validation curves, and a snapshot at the least validation log loss.
    """
    half = torch.float16 if mixed_precision else torch.bfloat16 if bfloat16 else None
    trainer = Trainer(model, criterion, schedule, torch.device(device), half)
    history = trainer.restore(checkpoint) if checkpoint is not None and checkpoint.exists() else _History()
    saved_at = -math.inf
    for done in range(len(history.losses), schedule.epochs):
        trainer.set_rates(done)
        with modules.seeded(trainer.device, [seed, done]):
            trainer.train_epoch(train, np.random.default_rng([seed, done]))
        logits = trainer.logits(validation)
        loss = trainer.validation_loss(logits, validation)
        if not math.isfinite(loss):
            raise DivergedError(f"Training diverged: the validation loss is {loss} in epoch {done + 1}.")
        history.add(loss, scorer(logits.cpu()) if scorer else {}, trainer.learned)
        due = time.monotonic() - saved_at >= CHECKPOINT_SECONDS or done + 1 == schedule.epochs
        if checkpoint is not None and due:
            trainer.save(checkpoint, history)
            saved_at = time.monotonic()

    last = trainer.snapshot(len(history.losses), validation, test)
    snapshots = {last.epoch: last}

    def at_least(values: Sequence[float], weights: dict[str, Any]) -> Snapshot:
        epoch = int(np.argmin(values)) + 1
        trainer.learned.load_state_dict(weights)
        if epoch not in snapshots:
            snapshots[epoch] = trainer.snapshot(epoch, validation, test)
        return snapshots[epoch]

    common = at_least(history.curves["log_loss"], history.common) if scorer else None
    best = at_least(history.losses, history.best)  # last, so that the model is left with these weights
    return Fit(best, last, tuple(history.losses), common, history.curves)


class Trainer:
    """A network with its loss and optimiser on one device. ``half`` is the type of a 16-bit forward pass."""

    def __init__(
        self,
        model: nn.Module,
        criterion: Criterion,
        schedule: Schedule,
        device: torch.device,
        half: torch.dtype | None,
    ) -> None:
        self.model, self.criterion, self.schedule = model, criterion, schedule
        self.device, self.half = device, half
        self.learned = nn.ModuleList([model, *([criterion] if isinstance(criterion, nn.Module) else [])]).to(
            device
        )
        self.weights = list(model.parameters())
        self.optimiser = optimisers.create(
            schedule.optimiser, self.weights, schedule.learning_rate, schedule.weight_decay
        )
        if own := list(self.learned[1:].parameters()):
            self.optimiser.add_param_group(
                {"params": own, "lr": schedule.loss_learning_rate, "weight_decay": 0.0}
            )
        if schedule.optimiser == "sgd":
            # Fused SGD leaves its momentum unset if the scaler skips the first step, as it often does.
            for weight in self.learned.parameters():
                self.optimiser.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
        self.scaler = torch.amp.GradScaler(device.type, enabled=half == torch.float16)

    def set_rates(self, epoch: int) -> None:
        """Give the network, and a loss that has parameters, the learning rates of an epoch counted from 0."""
        schedule = self.schedule
        peaks = (schedule.learning_rate, schedule.loss_learning_rate)
        for group, peak in zip(self.optimiser.param_groups, peaks, strict=False):
            group["lr"] = optimisers.rates(schedule.schedule, peak, schedule.epochs)[epoch]

    def train_epoch(self, feed: Feed, rng: np.random.Generator) -> None:
        self.learned.train()
        batches = torch.from_numpy(rng.permutation(len(feed.labels))).split(self.schedule.batch_size)
        inputs = feed.inputs(batches, int(rng.integers(2**31)))
        for batch, (targets, mask) in zip(inputs, self._targets(feed, batches), strict=True):
            loss = self.criterion(self._forward(batch), targets, mask=mask)
            self.scaler.scale(loss).backward()
            self.scaler.unscale_(self.optimiser)
            nn.utils.clip_grad_norm_(self.weights, self.schedule.clip_norm)
            self.scaler.step(self.optimiser)
            self.scaler.update()
            self.optimiser.zero_grad()

    @torch.no_grad()
    def logits(self, feed: Feed) -> Tensor:
        self.learned.eval()
        batches = torch.arange(len(feed.labels)).split(max(self.schedule.batch_size, 128))
        return torch.cat([self._forward(batch) for batch in feed.inputs(batches, None)])

    @torch.no_grad()
    def validation_loss(self, logits: Tensor, feed: Feed) -> float:
        batches = torch.arange(len(logits)).split(self.schedule.batch_size)
        pairs = zip(logits.split(self.schedule.batch_size), self._targets(feed, batches), strict=True)
        values = torch.cat([self.criterion(z, targets, mask=mask).reshape(1) for z, (targets, mask) in pairs])
        return sum(len(rows) * value for rows, value in zip(batches, values.tolist(), strict=True)) / len(
            logits
        )

    def snapshot(self, epoch: int, validation: Feed, test: Feed) -> Snapshot:
        logits = self.logits(validation).cpu(), self.logits(test).cpu()
        learns = isinstance(self.criterion, nn.Module)
        return Snapshot(epoch, *logits, copy.deepcopy(self.learned[1]).cpu() if learns else self.criterion)

    def save(self, path: Path, history: _History) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        with atomic.replacing(path) as file:
            torch.save(state | vars(history), file)

    def restore(self, path: Path) -> _History:
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
            for name, part in self._parts().items():
                if state[name]:  # Saved without mixed precision, the scaler has no state.
                    part.load_state_dict(state[name])
            self._lay_out_moments_like_weights()
            return _History(state["losses"], state["curves"], state["best"], state["common"])
        except (OSError, EOFError, KeyError, RuntimeError, pickle.UnpicklingError) as error:
            raise ProperLabelsError(
                f"The checkpoint {path} cannot be read ({type(error).__name__}). "
                "Delete it to start this run again."
            ) from error

    def _lay_out_moments_like_weights(self) -> None:
        """A fused optimiser pairs each weight with its moments by their position in memory.

        Loaded moments keep the memory order of the device that saved them, which may not be this one's.
        """
        for weight, state in self.optimiser.state.items():
            for name in state.keys() - {"step"}:
                state[name] = torch.empty_like(weight).copy_(state[name])

    def _parts(self) -> dict[str, Any]:
        return {"learned": self.learned, "optimiser": self.optimiser, "scaler": self.scaler}

    def _forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.device, non_blocking=True)
        if self.half is None:
            return self.model(inputs)
        with half_precision.autocast(self.device, self.half):
            return self.model(inputs).float()

    def _targets(self, feed: Feed, batches: Sequence[Tensor]) -> Iterator[tuple[Tensor, Tensor | None]]:
        """Each batch's targets and mask. They go to the device once, so that no step waits for a copy."""
        order, sizes = torch.cat(list(batches)).numpy(), [len(rows) for rows in batches]

        def split(values: NDArray[np.bool_]) -> Sequence[Tensor]:
            return torch.from_numpy(values[order]).to(self.device).split(sizes)

        masks = [None] * len(sizes) if feed.labels.mask.all() else split(feed.labels.mask)
        return zip(split(feed.labels.targets), masks, strict=True)
