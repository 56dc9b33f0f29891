"""Every claim with its verdict. ``properlabels claims --json`` and the book's ledger both show this."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

from properlabels.claims import Claim, Verdict, all_claims, get
from properlabels.evidence import by_contrast, overall
from properlabels.evidence.verdict import Scale
from properlabels.papers import PAPERS, Paper, of_claim

OWN = "This book"
"""The place of a claim that neither paper makes."""

_OF_MATHEMATICS = (Verdict.HOLDS, Verdict.HOLDS_WITH_CONDITIONS, Verdict.MISPRINT, Verdict.REFUTED)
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


def check_all(ids: Sequence[str] = ()) -> list[Entry]:
    """Run every check, or those of the claims with these ids."""
    return [_entry(claim) for claim in (map(get, ids) if ids else all_claims())]


def verdict(entry: Entry) -> str:
    """The verdict in words, with an experiment's scale."""
    return Verdict(entry["verdict"]).at(entry.get("scale"))


def is_experiment(entry: Entry) -> bool:
    """Whether runs decide the claim, and not mathematics or a printed table."""
    return entry["verdict"] not in _OF_MATHEMATICS


def of_paper(entries: Sequence[Entry], paper: Paper) -> dict[str, list[Entry]]:
    """The claims that a paper makes, under a heading for each kind."""
    claims = [entry for entry in entries if of_claim(entry["id"]) is paper and entry["place"] != OWN]
    return {
        "Theorems and printed tables": [entry for entry in claims if not is_experiment(entry)],
        "Experiments": [entry for entry in claims if is_experiment(entry)],
    }


def of_this_book(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """The claims that this book adds, under the name of the paper that they concern."""
    own = [entry for entry in entries if entry["place"] == OWN]
    return {paper.name: [e for e in own if of_claim(e["id"]) is paper] for paper in PAPERS.values()}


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
