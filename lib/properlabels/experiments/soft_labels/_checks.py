"""Check what a soft-label method returns, and that it leaves its sample as it found it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from properlabels.errors import DivergedError, InputError
from properlabels.experiments.soft_labels.methods import Sample
from properlabels.hashing import array_digest
from properlabels.plugins import Training
from properlabels.training.mlp.network import Floats


class MethodChecks:
    """The checks for one method on one sample. Create it before the method sees the sample."""

    def __init__(self, method: str, sample: Sample) -> None:
        self._method, self._sample = method, sample
        self._original = self._digests()

    def labels(self, labels: ArrayLike) -> Floats:
        """The method's soft labels for the whole sample, as an array of distributions."""
        self._require_unchanged_sample()
        return self._distributions(labels, len(self._sample.labels))

    def training(self, given: Training) -> Training:
        """The same training, with functions that check their results whenever they are called."""
        first = self.labels(given.labels)

        def each_batch(features: Floats, labels: Floats) -> tuple[Floats, Floats]:
            return self._batch(given.each_batch(features, labels)) if given.each_batch else (features, labels)

        def after_epoch(probs: Floats) -> Floats:
            return self.labels(given.after_epoch(probs) if given.after_epoch else first)

        return Training(first, each_batch, after_epoch)

    def _batch(self, returned: Any) -> tuple[Floats, Floats]:
        if not isinstance(returned, tuple | list) or len(returned) != 2:
            raise InputError(f"each_batch of {self._method} must return the features and the soft labels.")
        features, shape = np.ascontiguousarray(returned[0]), self._sample.features.shape[1:]
        if features.shape[1:] != shape or not len(features):
            wanted = ", ".join(map(str, shape))
            raise InputError(f"{self._method} gave features of shape {features.shape}, not (rows, {wanted}).")
        return features, self._distributions(returned[1], len(features))

    def _distributions(self, labels: ArrayLike, rows: int) -> Floats:
        soft, shape = np.asarray(labels, dtype=np.float64).copy(), (rows, self._sample.probs.shape[1])
        if soft.shape != shape:
            raise InputError(f"{self._method} gave soft labels of shape {soft.shape}, not {shape}.")
        if not np.isfinite(soft).all():
            raise DivergedError(f"{self._method} gave soft labels that are not finite.")
        if (soft < 0).any() or not np.allclose(soft.sum(axis=1), 1, atol=1e-4):
            raise InputError(f"{self._method} gave soft labels with a row that is not a distribution.")
        return soft

    def _require_unchanged_sample(self) -> None:
        # Read-only arrays would not do: a tensor from torch.from_numpy writes to them all the same.
        for name, digest in self._digests().items():
            if digest != self._original[name]:
                raise InputError(
                    f"{self._method} wrote to sample.{name}, which training does not read. Work on a copy. "
                    "To change what the network trains on, return a plugins.Training with each_batch."
                )

    def _digests(self) -> dict[str, str]:
        return {name: array_digest(getattr(self._sample, name)) for name in ("features", "labels", "probs")}
