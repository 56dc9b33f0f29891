"""The finding of an experimental claim, worded from its decision."""

from collections import Counter
from collections.abc import Sequence

from properlabels.claims.model import Finding
from properlabels.evidence import Decision, Effect, Runs, Verdict, by_contrast, words


def finding(
    decision: Decision, scope: str, command: str | Runs, *, lead: int = 1, summary: str = "", note: str = ""
) -> Finding:
    """The verdict with the direction and size of its effects, and the answer of each data set.

    ``scope`` is a sentence that says what was run, and ``command`` makes the records: pass their ``Runs``,
    which knows it. The first ``lead`` contrasts make the summary, unless one is given.
    ``note`` is any further evidence.
    """
    if decision.verdict is Verdict.NOT_RUN:
        lines = (command if isinstance(command, str) else command.command).splitlines()
        commands = words.listed(f"`{line}`" for line in lines)
        evidence = f"No data set has records of three seeds or more. They come from {commands}."
        return Finding(Verdict.NOT_RUN, evidence, decision=decision)
    leading = list(by_contrast(decision.effects).values())[:lead]
    sentences = [
        f"By data set: {words.tally(decision)}.",
        _margins(decision.effects),
        scope,
        _gaps(decision.effects),
        note,
    ]
    summary = summary or words.summary(*leading)
    evidence = " ".join(filter(None, [summary, *sentences]))
    return Finding(decision.verdict, evidence, decision.effects, summary, decision)


def _margins(effects: Sequence[Effect]) -> str:
    titles: dict[str, list[str]] = {}
    for metric in dict.fromkeys(effect.metric for effect in effects):
        titles.setdefault(words.margin(metric), []).append(metric.title)
    return (
        f"The margin is {words.listed(f'{size} in {words.listed(names)}' for size, names in titles.items())}."
    )


def _gaps(effects: Sequence[Effect]) -> str:
    """Sentences that name the data sets on which some planned runs are missing or lost."""
    held, kinds = Counter(effect.dataset for effect in effects), len(by_contrast(effects))
    short = [effect.dataset for effect in effects if not effect.complete or held[effect.dataset] < kinds]
    partial = dict.fromkeys(map(words.dataset_title, short))
    lossy = dict.fromkeys(words.dataset_title(e.dataset) for e in effects if e.lost)
    notes = [f"Only part of the planned runs count on {words.listed(partial)}."] if partial else []
    if lossy:
        notes.append(f"Runs that failed, diverged or have no score are left out on {words.listed(lossy)}.")
    return " ".join(notes)
