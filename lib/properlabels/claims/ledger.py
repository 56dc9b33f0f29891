"""Every claim with its verdict. ``properlabels claims --json`` and the book's first page both show this."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

from properlabels.claims import Claim, Verdict, all_claims, get
from properlabels.evidence import by_contrast, overall
from properlabels.evidence.verdict import Scale

_AGAINST = (
    Verdict.HOLDS_WITH_CONDITIONS,
    Verdict.MISPRINT,
    Verdict.REFUTED,
    Verdict.NEGLIGIBLE,
    Verdict.NOT_REPRODUCED,
)


class Entry(TypedDict):
    """The fields of a ``Claim`` and of its ``Finding``."""

    id: str
    verdict: str
    place: str
    statement: str
    evidence: str
    repair: str | None
    chapter: str
    scale: NotRequired[Scale | None]
    """For an experiment that has run, ``paper`` or ``reduced``."""
    reply: NotRequired[str | None]
    """The authors' best reply, where the verdict goes against them."""
    summary: NotRequired[str]
    effects: NotRequired[list[dict[str, Any]]]
    """One for each data set and contrast; see ``Effect.to_dict``."""
    overall: NotRequired[list[dict[str, Any]]]
    """Each contrast's mean over the data sets."""
    answers: NotRequired[dict[str, str]]
    """For, negligible, against, undecided or missing, by data set."""


def decide(ids: Sequence[str] = ()) -> list[Entry]:
    """Run every check, or those of the claims with these ids."""
    return [_entry(claim) for claim in (map(get, ids) if ids else all_claims())]


def _entry(claim: Claim) -> Entry:
    finding = claim.check()
    answers = dict[str, str](finding.decision.answers) if finding.decision else {}
    contested = finding.verdict in _AGAINST or "against" in answers.values()
    return Entry(
        id=claim.id,
        verdict=finding.verdict.value,
        scale=finding.scale,
        place=claim.place,
        statement=claim.statement,
        evidence=finding.evidence,
        repair=claim.repair,
        chapter=claim.chapter,
        reply=claim.reply if contested else None,
        summary=finding.summary,
        effects=[effect.to_dict() for effect in finding.effects],
        overall=[overall(group).to_dict() for group in by_contrast(finding.effects).values()],
        answers=answers,
    )
