"""Assemble the audit from the metrics, the simulations and the pair statistics."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from properlabels.calibration import _noise, _pairs, _resampling
from properlabels.calibration._binned import Reliability, errors, tabulate
from properlabels.calibration._resampling import ERRORS, Ordered
from properlabels.calibration._results import LEVEL, Audit, Diagram, Estimate, MulticlassAudit, Scores
from properlabels.calibration._scores import COSTS, mistakes, precisions, totals
from properlabels.calibration._smooth import gridded, smooth_errors
from properlabels.calibration.classes import (
    Classes,
    Task,
    doubt_the_task,
    is_multiclass,
    prepare_classes,
)
from properlabels.calibration.groups import group_rows, take_groups
from properlabels.calibration.inputs import Floats, Inputs, check_whole, macro, prepare, ratio


class _Settings(NamedTuple):
    bins: int
    resamples: int
    seed: int


@overload
def audit(
    probs: ArrayLike,
    targets: ArrayLike,
    bins: int = ...,
    mask: ArrayLike | None = ...,
    *,
    task: Literal["multilabel"] | None = ...,
    logits: bool = ...,
    names: Sequence[str] | None = ...,
    by: ArrayLike | None = ...,
    resamples: int | None = ...,
    seed: int = ...,
    pair_labels: int = ...,
) -> Audit: ...
@overload
def audit(
    probs: ArrayLike,
    targets: ArrayLike,
    bins: int = ...,
    mask: ArrayLike | None = ...,
    *,
    task: Literal["multiclass"],
    logits: bool = ...,
    names: Sequence[str] | None = ...,
    by: ArrayLike | None = ...,
    resamples: int | None = ...,
    seed: int = ...,
) -> MulticlassAudit: ...
def audit(
    probs: ArrayLike,
    targets: ArrayLike,
    bins: int = 15,
    mask: ArrayLike | None = None,
    *,
    task: Task | None = None,
    logits: bool = False,
    names: Sequence[str] | None = None,
    by: ArrayLike | None = None,
    resamples: int | None = None,
    seed: int = 0,
    pair_labels: int = 256,
) -> Audit | MulticlassAudit:
    """Measure calibration label by label, and say how much of each error is sampling noise.

    Args:
        probs: Predicted probabilities, of shape (rows, labels).
        targets: For the multi-label task, 0 or 1 in the same shape. For the multi-class task, each row's
            class (a column's name or position), one-hot rows, or votes. NaN or -100 is unknown.
        bins: The number of equal-width bins.
        mask: True where a label is known. For the multi-class task, one value a row.
        task: ``"multilabel"``: any number of labels may be present. ``"multiclass"``: exactly one is.
            The default is multi-label, unless logits come with one label in every row, which is refused.
        logits: Declares that ``probs`` holds logits, of a sigmoid or (multi-class) a softmax.
        names: The labels' names. By default a data frame's columns, or else ``"0"``, ``"1"`` and so on.
        by: Each row's subgroup, or the name of a frame's column that holds it. Each is audited as well.
        resamples: The draws behind each interval and noise floor: 20 to 10,000, or 0 to leave them out.
            The default is 200 for up to 500 labels, and falls to 40 for 2,500 or more.
        seed: The seed of those draws.
        pair_labels: How many labels, those with the most positives, to check in pairs. At most 2,000.

    Returns:
        An :class:`Audit`, or for the multi-class task a :class:`MulticlassAudit`.

    >>> from properlabels.calibration import audit
    >>> report = audit([[0.5, 0.6]] * 10, [[1, 0]] * 9 + [[0, 1]], names=["cat", "dog"])
    >>> report.labels["cat"].ece.value
    0.4
    >>> report = audit([[0.75, 0.25]] * 2, ["cat", "dog"], task="multiclass", names=["cat", "dog"])
    >>> report.accuracy, report.top_label.ece.value
    (0.5, 0.25)
    """
    check_whole(pair_labels, "pair_labels", 0, _pairs.MAX_PAIR_LABELS)
    if by is not None:
        probs, targets, by = take_groups(probs, targets, by)
    read = prepare_classes if is_multiclass(task) else prepare
    data = read(probs, targets, mask, logits=logits, names=names)
    settings = _Settings(bins, _noise.resample_count(resamples, len(data.names), seed), int(seed))
    rows = len(data.known) if isinstance(data, Classes) else len(data.scores)
    members = {} if by is None else group_rows(by, rows)
    if isinstance(data, Classes):
        labelled = {name: chosen for name, chosen in members.items() if data.known[chosen].any()}
        groups = {name: _of_classes(data.rows(chosen), settings) for name, chosen in labelled.items()}
        return replace(_of_classes(data, settings), groups=groups)
    notes = doubt_the_task(data, task)
    return replace(
        _of_labels(data, settings, pair_labels),
        notes=notes,
        groups={name: _of_labels(data.rows(part), settings, pair_labels) for name, part in members.items()},
    )


def _of_labels(data: Inputs, settings: _Settings, pair_labels: int) -> Audit:
    (ordered,) = _resampling.canonical(data)
    *each, pooled, mean = _scores(ordered, settings)
    pairs = _pairs.co_occurrence(ordered.whole, ordered.labels, data.names, pair_labels)
    labels = dict(zip(data.names, each, strict=True))
    return Audit(len(data.scores), int(settings.bins), *settings[1:], labels, mean, pooled, pairs)


def _of_classes(data: Classes, settings: _Settings) -> MulticlassAudit:
    def scores(part: Inputs) -> list[Scores]:
        return _scores(_resampling.canonical(part)[0], settings, pool=False)

    *each, _, mean = scores(data.each_class())
    return MulticlassAudit(
        rows=len(data.known),
        bins=int(settings.bins),
        resamples=settings.resamples,
        seed=settings.seed,
        labels=dict(zip(data.names, each, strict=True)),
        macro=mean,
        top_label=scores(data.top_label())[0],
        accuracy=float((costs := data.costs())["accuracy"].mean()),
        log_loss=float(costs["log_loss"].mean()),
        brier=float(costs["brier"].mean()),
    )


def _scores(ordered: Ordered, settings: _Settings, pool: bool = True) -> list[Scores]:
    """The scores of each label, then of all pooled, then their macro means.

    Without ``pool`` the pooled scores are not wanted, and their costly parts are left out.
    """
    data, order = ordered.data, ordered.labels
    table, values = calibration_errors(data, settings.bins)
    others = _other_metrics(data, pool)
    count, predicted, observed = len(order), table.predicted, table.observed
    estimates = [[Estimate(float(value)) for value in row] for row in values]
    bands = np.full((count + 1, 2, settings.bins), np.nan)
    if settings.resamples:
        for k, draws in zip(
            [*order, count, count + 1], _noise.simulate(ordered, *settings, pool), strict=True
        ):
            estimates[k] = _estimates(values[k], draws.bootstrap, draws.null, count if k > count else 1)
            if draws.null_tables is not None:
                bands[k] = _resampling.band(draws.null_tables, predicted[k])

    def scores(k: int) -> Scores:
        row = min(k, count)
        parts = (table.counts[row], predicted[row], observed[row], *bands[row])
        metrics: dict[str, Any] = dict(zip(ERRORS, estimates[k], strict=True))
        metrics |= {name: float(column[k]) for name, column in others.items()}
        return Scores(
            known=int(table.counts[row].sum()),
            positives=round(table.target_sums[row].sum()),
            **metrics,
            reliability=Diagram(*(part.tolist() for part in parts)) if k <= count else None,
        )

    return [scores(k) for k in range(count + 2)]


def _and_total(values: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([values, values.sum(axis=0, keepdims=True)])


def _and_macro(values: Floats) -> Floats:
    return np.append(values, macro(values[:-1]))


def _with_pooled(table: Reliability) -> Reliability:
    parts = map(_and_total, (table.counts, table.prob_sums, table.target_sums))
    return Reliability((*table.names, "pooled"), *parts)


def calibration_errors(data: Inputs, bins: int) -> tuple[Reliability, Floats]:
    """The bins, and the errors in the order of ERRORS: a row for each label, then pooled, then macro."""
    table = _with_pooled(tabulate(data, bins))
    found = errors(table.counts, table.prob_sums - table.target_sums)
    residuals, counts = map(_and_total, gridded(data))
    found["smooth_ece"] = smooth_errors(residuals, counts)
    return table, np.stack([_and_macro(found[name]) for name in ERRORS], axis=1)


def _other_metrics(data: Inputs, pool: bool) -> dict[str, Floats]:
    """The metrics other than calibration errors. Those that need hard labels take the majority of votes."""
    hard = replace(data, targets=data.targets > 0.5, soft=False) if data.soft else data
    others = {
        name: ratio(*map(_and_total, totals(hard if cost is mistakes else data, cost)))
        for name, cost in COSTS.items()
    }
    others["average_precision"] = np.append(
        precisions(hard), precisions(hard, pooled=True) if pool else np.nan
    )
    return {name: _and_macro(column) for name, column in others.items()}


def _estimates(values: Floats, bootstrap: Floats, null: Floats, labels: int) -> list[Estimate]:
    bootstrap = bootstrap[~np.isnan(bootstrap[:, 0])]  # a resample may miss every known entry
    if not len(bootstrap):
        return [Estimate(float(value)) for value in values]
    # Resampling adds noise, and noise raises these errors, so plain percentiles can lie wholly above the
    # value. We keep the resamples' spread and centre it on the value.
    low, middle, high = np.quantile(bootstrap, [LEVEL / 2, 0.5, 1 - LEVEL / 2], axis=0)
    low, high = (values + low - middle).clip(0, values), (values + high - middle).clip(values, 1)
    # A replicate ties if it is equal within its own precision, which averaging over labels improves.
    ties = values * np.array([1e-6, 1e-6, 1e-6, 5e-3]) / np.sqrt(labels) + 1e-12
    p_values = (1 + (null >= values - ties).sum(axis=0)) / (1 + len(null))
    parts = np.stack([values, low, high, null.mean(axis=0), p_values], axis=1)
    return [Estimate(*row) for row in parts.tolist()]
