"""From effects to a verdict. Both papers, and this book's own claims, are held to this rule.

A data set is *for* a claim if every one of its effects is shown to be as claimed, and *against* it if one is
shown not to be. It is *negligible* if a claimed lead is shown to be too small to matter. Holm's correction
over the data sets keeps the chance of any false answer of one kind at ``ALPHA``.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate
from typing import Literal

from properlabels.evidence.effects import LEVEL, Effect, additive, by_contrast, overall
from properlabels.evidence.verdict import Scale, Verdict

Answer = Literal["for", "negligible", "against", "undecided", "missing"]

ALPHA = (1 - LEVEL) / 2
"""Of each one-sided test, so that it agrees with a 95% interval until it is corrected."""


class Expect(StrEnum):
    """What a claim says of an effect's first method."""

    BETTER = "better"
    WORSE = "worse"
    BETTER_BY_MARGIN = "better by more than the margin"
    NO_WORSE = "no worse, to within the margin"
    NO_BETTER = "no better, to within the margin"
    SAME = "the same, to within the margin"


_LEADS = (Expect.BETTER, Expect.WORSE, Expect.BETTER_BY_MARGIN)


@dataclass(frozen=True)
class Decision:
    """A verdict with all that it rests on."""

    verdict: Verdict
    expect: Expect
    effects: tuple[Effect, ...]
    answers: Mapping[str, Answer]
    """By data set."""
    scale: Scale = "paper"
    short_of_promise: frozenset[str] = frozenset()
    """The data sets that are against the claim only because they rule out a lead of the promised size."""


def decide(
    effects: Iterable[Effect],
    expect: Expect,
    datasets: Sequence[str] = (),
    *,
    contrasts: int | None = None,
    large: bool = False,
    reduced: bool = False,
) -> Decision:
    """The verdict on the claim that every effect is as ``expect`` says, on each of ``datasets``.

    ``contrasts`` is how many effects a data set needs; by default, as many as there are kinds. ``large`` says
    that the claim promises more than the margin, so that finding no lead counts against it. The scale is that
    of the effects' records, unless ``reduced`` says that they only stand in for the paper's runs. A missing
    run rules out "reproduced".

    Returns:
        A ``Decision``, with the verdict and each data set's answer.
    """
    effects = tuple(effects)
    answers: dict[str, Answer] = dict.fromkeys(datasets, "missing")
    answers |= _answers(effects, expect, contrasts or len(by_contrast(effects)))

    # One data set seldom shows the sign of a small lead, so those with a small lead are taken together.
    small = [effect for effect in effects if answers[effect.dataset] == "negligible"]
    means = [overall(group) for group in by_contrast(small).values()]
    promised = large or expect is Expect.BETTER_BY_MARGIN
    short_of_promise: frozenset[str] = frozenset()
    if any((promised or mean.printed is not None) and _sign(mean, expect) * mean.mean <= 0 for mean in means):
        short_of_promise = frozenset(effect.dataset for effect in small)
        answers |= dict.fromkeys(short_of_promise, "against")
    real = all(_beyond(mean, expect, 0.0) < ALPHA for mean in means)

    verdict = _verdict(Counter(answers.values()), real, all(effect.complete for effect in effects))
    full = not reduced and all(effect.scale == "paper" for effect in effects)
    return Decision(verdict, expect, effects, answers, "paper" if full else "reduced", short_of_promise)


def _answers(effects: Sequence[Effect], expect: Expect, needed: int) -> dict[str, Answer]:
    """The answer of each data set that has effects. It needs ``needed`` of them to be for the claim."""
    groups: dict[str, list[Effect]] = {}
    for effect in effects:
        groups.setdefault(effect.dataset, []).append(effect)
    tests: dict[Answer, list[float]] = {"against": [], "negligible": [], "for": []}
    for group in groups.values():
        support, objection = zip(*(p_values(effect, expect) for effect in group), strict=True)
        # All must be shown, which needs no correction. Any one may object, which needs Bonferroni's.
        tests["for"].append(max(support) if len(group) >= needed else 1.0)
        tests["against"].append(len(group) * min(objection))
        tests["negligible"].append(len(group) * min(_p_too_small(effect, expect) for effect in group))
    adjusted = {answer: holm(values) for answer, values in tests.items()}
    return {
        dataset: next((answer for answer in adjusted if adjusted[answer][index] < ALPHA), "undecided")
        for index, dataset in enumerate(groups)
    }


def p_values(effect: Effect, expect: Expect) -> tuple[float, float]:
    """The p-values for "it is as expected" and for "it is the opposite", before any correction."""
    margin = additive(effect.metric.margin, effect.metric)
    if expect is Expect.SAME:  # two one-sided tests
        inside = max(effect.p_above(-margin), effect.p_below(margin))
        return inside, min(1.0, 2 * min(effect.p_above(margin), effect.p_below(-margin)))
    if expect not in _LEADS:
        return _beyond(effect, expect, -margin), _short_of(effect, expect, -margin)
    needed = margin if expect is Expect.BETTER_BY_MARGIN else 0.0
    return _beyond(effect, expect, needed), _short_of(effect, expect, 0.0)


def _p_too_small(effect: Effect, expect: Expect) -> float:
    """The p-value for "the lead is less than the margin, and less than the paper prints"."""
    if expect not in _LEADS:
        return 1.0
    bound = additive(effect.metric.margin, effect.metric)
    if effect.printed is not None and expect is not Expect.BETTER_BY_MARGIN:
        bound = min(bound, max(0.0, _sign(effect, expect) * additive(effect.printed, effect.metric)))
    return _short_of(effect, expect, bound)


def _sign(effect: Effect, expect: Expect) -> int:
    """1 if a higher effect favours the claim, and -1 if a lower one does."""
    return 1 if effect.metric.higher_is_better == (expect not in (Expect.WORSE, Expect.NO_BETTER)) else -1


def _beyond(effect: Effect, expect: Expect, bound: float) -> float:
    """The p-value for "the effect, in the claim's direction, is more than ``bound``"."""
    return effect.p_above(bound) if _sign(effect, expect) > 0 else effect.p_below(-bound)


def _short_of(effect: Effect, expect: Expect, bound: float) -> float:
    """The p-value for "the effect, in the claim's direction, is less than ``bound``"."""
    return effect.p_below(bound) if _sign(effect, expect) > 0 else effect.p_above(-bound)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given. They hold however the tests depend on each other."""
    order = sorted(range(len(p_values)), key=p_values.__getitem__)
    scaled = (min(1.0, (len(order) - rank) * p_values[index]) for rank, index in enumerate(order))
    adjusted = dict(zip(order, accumulate(scaled, max), strict=True))
    return [adjusted[index] for index in range(len(order))]


def _verdict(counts: Counter[Answer], real: bool, whole: bool) -> Verdict:
    """``real`` says that the small leads are together above zero, and ``whole`` that no run is missing."""
    if counts["missing"] == counts.total():
        return Verdict.NOT_RUN
    if counts["against"] > counts["for"] + real * counts["negligible"]:
        return Verdict.NOT_REPRODUCED
    if real and counts["negligible"] > counts["for"] and counts["negligible"] >= counts["undecided"]:
        return Verdict.NEGLIGIBLE
    if not counts["for"]:
        return Verdict.INCONCLUSIVE
    return Verdict.REPRODUCED if whole and counts["for"] == counts.total() else Verdict.PARTLY_REPRODUCED
