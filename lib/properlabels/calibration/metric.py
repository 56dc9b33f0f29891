"""The plain metrics as a torchmetrics ``Metric``. It needs the ``torchmetrics`` extra."""

import math
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from properlabels.calibration._binned import MAX_BINS
from properlabels.calibration._scores import summary
from properlabels.calibration.classes import Task, is_multiclass
from properlabels.calibration.inputs import IGNORE_INDEX, check_whole
from properlabels.errors import InputError

__all__ = ["CalibrationSummary"]


class CalibrationSummary(Metric):
    """Gather batches, from all processes, and give :func:`~properlabels.calibration.summary` of them all.

    The mean of the batches' own summaries is not that: mAP and the calibration errors do not add up over
    batches. Like torchmetrics' exact average precision, this keeps every prediction until ``reset``.

    Args:
        task: ``"multilabel"``, the default, or ``"multiclass"``.
        bins: The number of equal-width bins.
        logits: Declares that the predictions are logits. This is never guessed.
        kwargs: The settings of every ``Metric``, such as ``compute_on_cpu``.

    >>> import torch
    >>> from properlabels.calibration.metric import CalibrationSummary
    >>> metric = CalibrationSummary()
    >>> metric.update(torch.tensor([[0.5]]), torch.tensor([[1]]))
    >>> metric.update(torch.tensor([[0.5]]), torch.tensor([[0]]))
    >>> float(metric.compute()["ece_macro"])
    0.0
    """

    is_differentiable = False
    full_state_update = False

    scores: list[Tensor]
    targets: list[Tensor]
    columns: Tensor

    def __init__(
        self, task: Task | None = None, bins: int = 15, *, logits: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        check_whole(bins, "bins", 1, MAX_BINS)
        self._multiclass = is_multiclass(task)
        self.task, self.bins, self.logits = task, bins, logits
        # The batches are kept flat, so that a process that got none has a state of the same rank.
        self.add_state("scores", [], dist_reduce_fx="cat")
        self.add_state("targets", [], dist_reduce_fx="cat")
        self.add_state("columns", torch.tensor(0), dist_reduce_fx="max")

    def update(self, preds: Tensor, target: Tensor, mask: Tensor | None = None) -> None:
        """Add a batch. An empty one adds nothing, and a refused one leaves the earlier ones as they are.

        Args:
            preds: Shape (rows, labels). A vector is one label.
            target: The same shape. For the multi-class task, it may be each row's class number.
                -100 or NaN is unknown.
            mask: True where a label is known. For the multi-class task, one value a row.
        """
        if preds.numel() or target.numel():
            scores, targets = self._batch(preds, target, mask)
            self.scores.append(scores.flatten())
            self.targets.append(targets.flatten())
            self.columns = torch.full_like(self.columns, scores.shape[1])

    def forward(self, preds: Tensor, target: Tensor, mask: Tensor | None = None) -> dict[str, Tensor]:
        """Add a batch, and give the metrics of that batch alone, or none if it has no known label."""
        # torchmetrics' own version sets the state aside while it works, and an error would lose it.
        values = {}
        if preds.numel() or target.numel():
            scores, targets = self._batch(preds, target, mask)
            if not (targets.isnan() | (targets == IGNORE_INDEX)).all():
                values = self._summary(scores, targets, self.task or "multilabel")
        self.update(preds, target, mask)
        return values

    def compute(self) -> dict[str, Tensor]:
        """The metrics of every row since ``reset``, under the keys of ``summary``."""
        if not self.columns:
            raise InputError("There is nothing to compute: call update first.")
        scores = dim_zero_cat(self.scores).reshape(-1, int(self.columns))
        return self._summary(scores, dim_zero_cat(self.targets).reshape(len(scores), -1), self.task)

    def set_dtype(self, dst_type: Any) -> Metric:
        """Keep the batches in this type, or in float32 if it is narrower and would round class numbers."""
        narrow = dst_type in (torch.float16, torch.bfloat16)
        return super().set_dtype(torch.float32 if narrow else dst_type)

    def _batch(self, preds: Tensor, target: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """Checked copies with one row an example, and NaN for the targets that are masked."""
        numbered = self._multiclass and target.shape == preds.shape[:1]
        if preds.ndim not in {1, 2} or not (numbered or target.shape == preds.shape):
            raise InputError(
                f"preds has shape {tuple(preds.shape)} and target has shape {tuple(target.shape)}. Both must "
                'be (rows, labels), or with task="multiclass" target may be a vector of class numbers.'
            )
        columns = math.prod(preds.shape[1:])
        if int(self.columns) not in {0, columns}:
            raise InputError(f"This batch has {columns} labels, and those before had {int(self.columns)}.")
        precision = torch.promote_types(self.dtype, torch.float32)
        target = target.detach().to(precision, copy=True)
        if mask is not None:
            wanted = preds.shape[:1] if self._multiclass else preds.shape
            if mask.shape != wanted:
                raise InputError(f"mask has shape {tuple(mask.shape)}; it must be {tuple(wanted)}.")
            target[~mask.bool()] = math.nan
        scores = preds.detach().to(torch.promote_types(preds.dtype, precision), copy=True)
        return scores.reshape(len(scores), columns), target.reshape(len(scores), -1)

    def _summary(self, scores: Tensor, targets: Tensor, task: Task | None) -> dict[str, Tensor]:
        values = summary(scores, targets, self.bins, logits=self.logits, task=task)
        return {name: scores.new_tensor(value, device=self.device) for name, value in values.items()}
