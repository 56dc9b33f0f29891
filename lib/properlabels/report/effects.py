"""A claim's verdict and effects, ready for a page."""

import inspect
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from properlabels import claims
from properlabels.claims import Finding
from properlabels.evidence import Effect, by_contrast, overall, words
from properlabels.records import Record
from properlabels.report import cells

_Records = Iterable[Record] | None


def finding(claim_id: str, records: _Records = None) -> Finding:
    """Decide a claim from ``records``, or by default from the stored ones."""
    check = claims.get(claim_id).check
    reads_records = records is not None and inspect.signature(check).parameters
    return check(list(records or ())) if reads_records else check()


def verdict(found: Finding) -> str:
    """Such as "**partly seen in reduced runs** (shown on Letter; undecided on HAR)", in Markdown."""
    tally = f" ({words.tally(found.decision)})" if found.decision and found.effects else ""
    return f"**{found.words}**{tally}"


def verdicts(*claim_ids: str) -> str:
    """A Markdown list of some claims, each with the verdict that the stored records give it."""
    rule = "{doc}`Verdict </notebooks/how_claims_are_decided>`"
    return "\n".join(
        f"- {claims.get(each).statement} {rule}: {verdict(finding(each))}." for each in claim_ids
    )


def by_row(columns: Mapping[str, Mapping[str, Sequence[Effect]]]) -> pd.DataFrame:
    """Under each column's title, a row for each named contrast, with its mean over the data sets."""
    means = {title: {name: cell(found) for name, found in rows.items()} for title, rows in columns.items()}
    return pd.DataFrame(means, dtype=object)


def mean(effects: Sequence[Effect]) -> Effect | None:
    """The first contrast, averaged over its data sets; None if it has too few seeds everywhere."""
    return overall(next(iter(by_contrast(effects).values()))) if effects else None


def direction(effects: Sequence[Effect]) -> int | None:
    """Whether their ``mean`` is clearly better (1), clearly worse (-1) or unclear (0)."""
    return found.direction if (found := mean(effects)) else None


def cell(effects: Sequence[Effect]) -> cells.Number:
    """Their ``mean`` as a table's cell."""
    return cells.effect(mean(effects))


def table(source: Finding | Sequence[Effect], *, printed: bool = True) -> pd.DataFrame:
    """A row for each data set and for their mean, and a column for each contrast.

    A finding adds each data set's answer. ``printed`` adds the paper's effect beside ours.
    """
    effects = source.effects if isinstance(source, Finding) else source
    columns: dict[str, Mapping[str, object]] = {}
    if isinstance(source, Finding) and source.decision:
        answers = source.decision.answers.items()
        columns["Answer"] = {name: "not run" if given == "missing" else given for name, given in answers}
    one_metric = len({effect.metric for effect in effects}) == 1
    for contrast, group in by_contrast(effects).items():
        rows = [*group, overall(group)] if len(group) > 1 else group
        title = words.capitalised(contrast.rpartition(", ")[0] if one_metric else contrast)
        columns[title] = {effect.dataset: cells.effect(effect) for effect in rows}
        theirs = {
            e.dataset: cells.number(e.printed, words.number_format(e)) for e in rows if e.printed is not None
        }
        if printed and theirs:
            columns[f"{title}, in the paper"] = theirs
    return pd.DataFrame(columns, dtype=object).rename(index=words.dataset_title).fillna("–")
