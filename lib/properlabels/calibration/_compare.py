"""Compare two models on the same rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from properlabels._shared import frames
from properlabels.calibration import _noise, _resampling
from properlabels.calibration._audit import calibration_errors
from properlabels.calibration._differences import Comparison, Difference
from properlabels.calibration._resampling import ERRORS
from properlabels.calibration._results import LEVEL
from properlabels.calibration._scores import COSTS
from properlabels.calibration.classes import Task, doubt_the_task, is_multiclass, prepare_classes
from properlabels.calibration.inputs import Floats, Inputs, as_scores, macro, prepare, ratio
from properlabels.errors import InputError


def compare(
    a: ArrayLike,
    b: ArrayLike,
    targets: ArrayLike,
    bins: int = 15,
    mask: ArrayLike | None = None,
    *,
    task: Task | None = None,
    logits: bool | tuple[bool, bool] = False,
    names: Sequence[str] | None = None,
    resamples: int | None = None,
    seed: int = 0,
) -> Comparison:
    """Score two models on the same rows, and give each difference, B minus A, with a 95% interval.

    Rows are the unit of sampling, so an interval speaks of other rows and not of another training run. Log
    loss, Brier score, accuracy and Hamming loss get the paired t interval. A calibration error gets one from
    a paired bootstrap, stretched to allow for the gap between the two models' noise floors.

    Args:
        a: One model's predictions, as for :func:`audit`.
        b: The other's.
        targets: The labels.
        bins: The number of equal-width bins.
        mask: True where a label is known.
        task: ``"multilabel"`` or ``"multiclass"``, as for :func:`audit`.
        logits: Declares that both hold logits. A pair declares it for each.
        names: The names of the columns.
        resamples: The draws behind the calibration errors' intervals, or 0 to leave those out.
        seed: The seed of those draws.

    Returns:
        A :class:`Comparison`, whose ``metrics`` hold a :class:`Difference` for each metric.

    >>> from properlabels.calibration import compare
    >>> targets = [1, 0] * 50
    >>> found = compare([0.8, 0.2] * 50, [0.6, 0.4] * 50, targets).metrics["brier"]
    >>> round(found.a, 2), round(found.b, 2), found.verdict
    (0.04, 0.16, 'worse')
    """
    a, b = frames.indexed(a), frames.indexed(b)
    if frames.is_pandas(b) and not frames.is_pandas(a):  # an array has no names to match the labels by
        targets = frames.indexed(targets)
        _require_same_order(b, targets, "targets")
    if frames.is_pandas(a) and not frames.is_pandas(targets):
        _require_same_order(b, a, "a")
    b = frames.aligned(b, a, "b", "a")
    shapes = [as_scores(part).shape for part in (a, b)]
    if shapes[0] != shapes[1]:
        raise InputError(f"a has shape {shapes[0]} and b has shape {shapes[1]}. They must be the same.")
    if frames.is_pandas(a):  # so that the labels are matched with both in one way
        b = _like(a, as_scores(b))
    kinds = logits if isinstance(logits, tuple | list) else (logits, logits)
    models = list(zip((a, b), kinds, strict=True))
    resamples = _noise.resample_count(resamples, shapes[0][1], seed)
    notes: tuple[str, ...] = ()

    if is_multiclass(task):
        classes = [prepare_classes(p, targets, mask, logits=kind, names=names) for p, kind in models]
        each = [model.each_class() for model in classes]
        by_label = _errors(each, bins, resamples, seed, pool=False)
        top = _errors([model.top_label() for model in classes], bins, resamples, seed)[0]
        metrics = top | {f"{name}_macro": value for name, value in by_label[-1].items()}
        costs = [model.costs() for model in classes]
        counts = np.ones(len(each[0].scores))
    else:
        each = [prepare(p, targets, mask, logits=kind, names=names) for p, kind in models]
        first, second = sorted(each, key=lambda model: not model.logits)  # a refusal comes before a warning
        notes = doubt_the_task(first, task) or doubt_the_task(second, task)
        by_label = _errors(each, bins, resamples, seed)
        metrics = by_label[-1] | {f"{name}_pooled": value for name, value in by_label[-2].items()}
        costs = [{name: _row_costs(model, cost) for name, cost in COSTS.items()} for model in each]
        counts = _row_costs(each[0], lambda _, scores, __: np.ones(scores.shape))
    for name in costs[0]:
        metrics[name] = _paired_mean(costs[0][name], costs[1][name], counts, name == "accuracy")
    labels = {name: found["ece"] for name, found in zip(each[0].names, by_label, strict=False)}
    rows = int((counts > 0).sum())
    return Comparison(task or "multilabel", rows, int(bins), resamples, int(seed), metrics, labels, notes)


def _require_same_order(b: Any, other: Any, name: str) -> None:
    """Refuse two frames in different orders, since the unnamed third input could follow either."""
    moved = frames.aligned(other, b, name, "b")
    if frames.is_pandas(b) and frames.is_pandas(other):
        columns = zip(frames.column_names(moved) or [], frames.column_names(other) or [], strict=True)
        if not moved.index.equals(other.index) or any(x != y for x, y in columns):
            raise InputError(
                f"b and {name} have their rows or columns in different orders, and the third input has no "
                "names to match by. Make all three data frames, or put them in one order."
            )


def _like(frame: Any, values: Any) -> Any:
    if frame.ndim == 1:
        return type(frame)(values[:, 0], frame.index)
    return type(frame)(values, frame.index, frame.columns, copy=False)


def _row_costs(data: Inputs, cost: Any) -> Floats:
    """Each row's cost, summed over its known entries."""
    parts = []
    for scores, targets, known in data.blocks():
        costs = cost(data, scores, targets)
        parts.append((costs if known is None else costs * known).sum(axis=1, dtype=np.float64))
    return np.concatenate(parts)


def _reach(rows: int) -> float:
    """How many standard errors a 95% interval extends to each side."""
    from scipy.special import stdtrit

    return float(stdtrit(rows - 1, 1 - LEVEL / 2)) if rows > 1 else math.nan


def _paired_mean(a: Floats, b: Floats, counts: Floats, higher_is_better: bool) -> Difference:
    """The difference in cost for each known entry. A row's entries are sampled together."""
    total, rows = counts.sum(), int((counts > 0).sum())
    first, second = (float(ratio(part.sum(), total)) for part in (a, b))
    scatter = np.square(b - a - (second - first) * counts).sum() * rows / max(rows - 1, 1)
    reach = _reach(rows) * float(ratio(np.sqrt(scatter), total))
    return Difference(first, second, second - first - reach, second - first + reach, higher_is_better)


def _errors(
    models: list[Inputs], bins: int, resamples: int, seed: int, pool: bool = True
) -> list[dict[str, Difference]]:
    """The calibration errors of each label, then of all pooled, then their macro means."""
    first, second = (calibration_errors(model, bins)[1] for model in models)
    low, high = np.full((2, *first.shape), np.nan)
    if resamples:
        ordered = _resampling.canonical(*models)
        rows = sum(
            len(part.scores) if part.known is None else part.known.any(axis=1).sum()
            for part in models[0].blocks()
        )
        reach = _reach(int(rows))
        draws = [_noise.simulate(part, bins, resamples, seed, pool) for part in ordered]  # the same resamples
        for k, of_a, of_b in zip([*ordered[0].labels, -2, -1], *draws, strict=True):
            changes = (of_b.bootstrap - of_a.bootstrap).T
            spread = reach * np.sqrt(macro(np.square(changes - macro(changes)[:, None])))
            # Noise adds anything from nothing to its floor to each error, so part of the difference may
            # only be the gap between the floors.
            gap = of_b.null.mean(axis=0) - of_a.null.mean(axis=0)
            low[k] = second[k] - first[k] - spread - gap.clip(min=0)
            high[k] = second[k] - first[k] + spread - gap.clip(max=0)
    table = np.stack([first, second, low.clip(-1), high.clip(max=1)], axis=2).tolist()
    return [{name: Difference(*cell) for name, cell in zip(ERRORS, row, strict=True)} for row in table]
