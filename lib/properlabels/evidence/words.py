"""Effects and decisions in plain words, each with its direction and size."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from properlabels.evidence.effects import ALL, Effect, overall
from properlabels.evidence.grids import identity
from properlabels.evidence.rule import Decision
from properlabels.evidence.runs import Runs
from properlabels.papers import PAPERS, Metric

_TITLES = {ALL: "Mean"} | {name: title for paper in PAPERS.values() for name, title in paper.datasets.items()}
_ANSWERS = {
    "for": "shown on",
    "negligible": "any gain is too small to matter on",
    "against": "contradicted on",
    "short": "the promised gain is ruled out on",
    "undecided": "undecided on",
    "missing": "not run on",
}


def dataset_title(name: str) -> str:
    """A data set's name in print."""
    return _TITLES.get(name, name)


def listed(words: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *rest, last = list(words) or [""]
    return f"{', '.join(rest)} and {last}" if rest else last


def capitalised(text: str) -> str:
    """With a capital first letter, unless the first word has capitals of its own, as mAP does."""
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


def phrase(effect: Effect) -> str:
    """Such as "0.9 points better than LS, 0.6 to 1.1", or "1.24 times that of BCE, 1.06 to 1.44"."""
    return ", ".join(_size_and_interval(effect))


def sentence(effect: Effect) -> str:
    """Such as "T1OC is 0.9 points better than LS in accuracy (95% interval 0.6 to 1.1)"."""
    size, interval = _size_and_interval(effect)
    if effect.metric.unit != "ratio":
        return f"{effect.first} is {size} in {effect.metric.title} (95% interval {interval})"
    direction = {1: "so better", -1: "so worse", 0: "no clear difference"}[effect.direction]
    return f"the {effect.metric.title} of {effect.first} is {size} (95% interval {interval}; {direction})"


def summary(*contrasts: Sequence[Effect]) -> str:
    """A sentence on each contrast over its data sets. Those are named again only where they change."""
    sentences, named = [], None
    for effects in contrasts:
        datasets, text = [effect.dataset for effect in effects], sentence(overall(effects))
        if datasets == named:
            sentences.append(f"{capitalised(text)}.")
        elif len(datasets) == 1:
            sentences.append(f"On {dataset_title(datasets[0])}, {text}.")
        else:
            sentences.append(f"On average over {len(datasets)} data sets, {text}.")
        named = datasets
    return " ".join(sentences)


def figures(effect: Effect) -> str:
    """An effect in figures: "+0.9 [+0.6, +1.1]", or "1.24 [1.06, 1.44]"."""
    estimate, low, high = (number(value, effect) for value in (effect.estimate, effect.low, effect.high))
    return f"{estimate} [{low}, {high}]"


def number(value: float, effect: Effect) -> str:
    """A value in an effect's unit, to the effect's precision."""
    return typeset(value, number_format(effect))


def typeset(value: float, specification: str) -> str:
    """A number in a Python format, with a true minus sign, and with no sign if it rounds to zero."""
    text = format(value, specification)
    unsigned = text.lstrip("+-")
    return unsigned if unsigned == format(0, specification).lstrip("+") else text.replace("-", "−")


def number_format(effect: Effect) -> str:
    """The Python format for an effect's values. A difference has a sign, and a ratio has none."""
    return f"{'' if effect.metric.unit == 'ratio' else '+'}.{_digits(effect)}f"


def seeds(*selections: Runs) -> str:
    """How many seeds the cells with a record have: "one seed", "5 seeds" or "3 to 5 seeds"."""
    cells = defaultdict(set)
    for runs in selections:
        for record in runs.records:
            cells[identity(record.run, runs.paper)].add(record.run.seed)
    counts = {len(own) for own in cells.values()} or {0}
    if len(counts) > 1:
        return f"{min(counts)} to {max(counts)} seeds"
    return "one seed" if counts == {1} else f"{counts.pop()} seeds"


def origin(runs: Runs) -> str:
    """For a caption: the profiles and the number of seeds of a selection's records, and any options."""
    by_seeds: dict[str, list[str]] = {}
    for profile, own in runs.split("profile").items():
        if own.records:
            by_seeds.setdefault(seeds(own), []).append(f"`{profile}`")
    parts = [
        f"{'Profile' if len(profiles) == 1 else 'Profiles'} {listed(profiles)}, {counted}."
        for counted, profiles in by_seeds.items()
    ]
    used = [grid for grid in runs.grids if any(grid.admits(record.run) for record in runs.records)]
    if options := dict.fromkeys(f"`{word}`" for grid in used for word in grid.option_words):
        parts.append(f"Your own settings: {', '.join(options)}.")
    return " ".join(parts) or "Not run."


def margin(metric: Metric) -> str:
    """Such as "1 point", or "a factor of 1.1"."""
    if metric.unit == "ratio":
        return f"a factor of {metric.margin:g}"
    return f"{metric.margin:g} {metric.unit.removesuffix('s') if metric.margin == 1 else metric.unit}"


def tally(decision: Decision) -> str:
    """Such as "shown on Letter and Optdigits; undecided on HAR"."""
    parts, answers = [], {**decision.answers, **dict.fromkeys(decision.short_of_promise, "short")}
    for answer, words in _ANSWERS.items():
        if names := [dataset_title(name) for name, given in answers.items() if given == answer]:
            parts.append(f"{words} {listed(names)}")
    return "; ".join(parts)


def _size_and_interval(effect: Effect) -> tuple[str, str]:
    digits, metric = _digits(effect), effect.metric
    if metric.unit == "ratio":
        size = f"{effect.estimate:.{digits}f} times that of {effect.second}"
        return size, f"{effect.low:.{digits}f} to {effect.high:.{digits}f}"
    sign = 1 if metric.higher_is_better else -1
    low, high = sorted((sign * effect.low, sign * effect.high))
    side = "better" if sign * effect.estimate >= 0 else "worse"
    size = f"{abs(effect.estimate):.{digits}f} {metric.unit} {side} than {effect.second}"
    if not effect.direction:
        return size, f"from {abs(low):.{digits}f} worse to {high:.{digits}f} better"
    near, far = sorted((abs(low), abs(high)))
    return size, f"{near:.{digits}f} to {far:.{digits}f}"


def _digits(effect: Effect) -> int:
    """Enough decimals to show the interval's width, and the estimate's first digit."""
    fewest, most = {"points": (1, 2), "ratio": (2, 3), "nats": (3, 5)}[effect.metric.unit]
    if effect.metric.unit == "ratio" and effect.low > 3:
        return 1
    smallest = min((effect.high - effect.low) / 2, abs(effect.estimate))
    digits = max(fewest, -math.floor(math.log10(smallest))) if smallest else fewest
    hidden_sign = any(end and not round(end, digits) for end in (effect.low, effect.high))  # as in "0.0"
    return min(digits + hidden_sign, most)
