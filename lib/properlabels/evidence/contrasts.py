"""Compare two methods' runs, and get one effect for each data set.

The sizes of a grid share their seeds, so they are not independent trials. They are averaged within each seed,
and the seeds are the observations.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from properlabels.errors import RecordError
from properlabels.evidence.effects import FEWEST_SEEDS, PRINTED_TRIALS, Effect, compared
from properlabels.evidence.runs import Arm
from properlabels.evidence.summaries import Cell, require_pair
from properlabels.evidence.verdict import Scale
from properlabels.papers import Metric, Paper
from properlabels.records import Record, Run, Status

Place = tuple[Any, ...]
"""The values of a paper's ``pooled_over`` settings, such as ``(500,)``."""

_ENOUGH_SEEDS = 5


@dataclass(frozen=True)
class _Block:
    """One data set's scores, cut down so that every arm has every seed at every place (such as a size)."""

    dataset: str
    places: tuple[Place, ...]
    seeds: tuple[int, ...]
    scores: Sequence[Mapping[tuple[Place, int], float]]
    """For each arm, by place and seed."""
    complete: bool
    lost: int
    scale: Scale

    def effect(self, first: str, second: str, metric: Metric, value: Callable[[int], float]) -> Effect:
        by_seed = {seed: value(seed) for seed in self.seeds}
        return Effect(
            self.dataset,
            first,
            second,
            metric,
            by_seed,
            self.places,
            self.complete,
            self.lost,
            scale=self.scale,
        )


def contrast(first: Arm, second: Arm, metric: Metric) -> list[Effect]:
    """``first`` against ``second`` on the same seeds, for each data set that has three or more.

    Returns:
        An ``Effect`` for each such data set. The list is empty if there is none.
    """

    def effect(block: _Block) -> Effect:
        ours, theirs = block.scores

        def value(seed: int) -> float:
            return fmean(compared(ours[place, seed], theirs[place, seed], metric) for place in block.places)

        return block.effect(first.title, second.title, metric, value)

    return [effect(block) for block in _blocks([first, second], metric)]


def against_printed(arm: Arm, metric: Metric, printed: Callable[[str, Place], Cell]) -> list[Effect]:
    """An arm's score minus the printed one, which ``printed`` gives for a data set and a place.

    A paper does not say how its trials are correlated between sizes. The worst case is assumed, in which
    averaging over sizes removes none of their noise.

    Returns:
        An ``Effect`` with Welch's interval, for each data set that has three seeds or more.
    """

    def effect(block: _Block) -> Effect:
        (ours,), cells = block.scores, {place: printed(block.dataset, place) for place in block.places}

        def value(seed: int) -> float:
            return fmean(compared(ours[place, seed], cell.mean, metric) for place, cell in cells.items())

        spread = fmean(compared(cell.mean + cell.sd, cell.mean, metric) for cell in cells.values())
        found = block.effect(f"our {arm.title}", f"the printed {arm.title}", metric, value)
        return replace(found, second_error=spread / math.sqrt(PRINTED_TRIALS))

    return [effect(block) for block in _blocks([arm], metric)]


def spread_ratio(first: Arm, second: Arm, metric: Metric, margin: float) -> list[Effect]:
    """The ratio of two arms' standard deviations over seeds, each pooled over the places.

    The seeds' values are the jackknife's pseudo-values of its logarithm, which need no normal scores. A data
    set on which an arm does not vary has no ratio.

    Returns:
        An ``Effect`` for each data set that has a ratio. It is above 1 if ``first`` varies more.
    """
    ratio = Metric(f"{metric.name}_sd", f"spread of {metric.title} over seeds", "ratio", margin)

    def log_ratio(block: _Block, without: int | None) -> float:
        seeds = [seed for seed in block.seeds if seed != without]
        tables = [[[arm[place, seed] for seed in seeds] for place in block.places] for arm in block.scores]
        ours, theirs = np.var(tables, axis=2).mean(axis=1)
        return math.log(ours / theirs) / 2 if ours and theirs else math.nan

    effects = []
    for block in _blocks([first, second], metric):
        count, whole = len(block.seeds), log_ratio(block, None)
        values = {seed: count * whole - (count - 1) * log_ratio(block, seed) for seed in block.seeds}
        if all(map(math.isfinite, values.values())):
            effects.append(block.effect(first.title, second.title, ratio, values.__getitem__))
    return effects


def _blocks(arms: Sequence[Arm], metric: Metric) -> list[_Block]:
    blocks = (_block(arms, dataset, metric) for dataset in arms[0].runs.datasets)
    return [block for block in blocks if block]


def _block(arms: Sequence[Arm], dataset: str, metric: Metric) -> _Block | None:
    held = [_by_place_and_seed(arm, dataset) for arm in arms]
    scores = [
        {key: score for key, record in records.items() if (score := _score(record, arm, metric)) is not None}
        for arm, records in zip(arms, held, strict=True)
    ]
    shared = [key for key in scores[0] if all(key in other for other in scores)]
    for key in shared:
        require_pair(held[0][key], held[-1][key])
    places, seeds = _fullest_rectangle(shared)
    if len(seeds) < FEWEST_SEEDS:
        return None
    paper = arms[0].runs.paper
    plans = [{_key(run, paper) for run in arm.runs.planned if run.dataset == dataset} for arm in arms]
    complete = all(place in places and seed in seeds for place, seed in set.intersection(*plans))
    lost = sum(map(len, held)) - sum(map(len, scores))
    profiles = {record.run.profile for records in held for record in records.values()}
    scale: Scale = "paper" if profiles <= {"paper", "recovered"} else "reduced"
    return _Block(dataset, places, seeds, scores, complete, lost, scale)


def _fullest_rectangle(keys: Sequence[tuple[Place, int]]) -> tuple[tuple[Place, ...], tuple[int, ...]]:
    """Places and seeds of which every pair was run, so that each seed's mean is over the same places."""
    seeds_at = defaultdict(set)
    for place, seed in keys:
        seeds_at[place].add(seed)
    choices = [
        (tuple(sorted(place for place, held in seeds_at.items() if seeds <= held)), tuple(sorted(seeds)))
        for seeds in seeds_at.values()
    ]
    return max(
        sorted(choices),
        key=lambda choice: (min(len(choice[1]), _ENOUGH_SEEDS), len(choice[0]) * len(choice[1])),
        default=((), ()),
    )


def _key(run: Run, paper: Paper) -> tuple[Place, int]:
    return tuple(run.settings.get(name) for name in paper.pooled_over), run.seed


def _by_place_and_seed(arm: Arm, dataset: str) -> dict[tuple[Place, int], Record]:
    found: dict[tuple[Place, int], Record] = {}
    for record in arm.runs.records:
        if record.run.dataset != dataset:
            continue
        other = found.setdefault(_key(record.run, arm.runs.paper), record)
        if other.run != record.run:
            ours, theirs = record.run.settings, other.run.settings
            differing = [name for name in {**ours, **theirs} if ours.get(name) != theirs.get(name)]
            raise RecordError(
                f"The arm {arm.title!r} has two records of {record.run}, which differ in "
                f"{', '.join(differing) or 'their experiment, version or data'}. Choose one."
            )
    return found


def _score(record: Record, arm: Arm, metric: Metric) -> float | None:
    if record.status is not Status.OK:
        return None
    score = arm.read(record) if callable(arm.read) else record.metrics[arm.read or metric.name]
    usable = score is not None and math.isfinite(score) and (metric.unit != "ratio" or score > 0)
    return score if usable else None
