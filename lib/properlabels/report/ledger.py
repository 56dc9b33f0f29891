"""The ledger as MyST Markdown."""

from collections.abc import Mapping, Sequence

from properlabels.claims.ledger import OWN, Entry, verdict
from properlabels.report import show


def linked(entry: Entry) -> str:
    """The verdict, as a link to the place in the book that decides it."""
    return f'<span class="verdict {entry["verdict"]}">{_link(entry, verdict(entry))}</span>'


def _link(entry: Entry, words: str) -> str:
    return f"{{ref}}`{words} <{show.claim_anchor(entry['id'])}>`"


def sections(groups: Mapping[str, Sequence[Entry]]) -> str:
    """A table for each group that has claims."""
    return "\n\n".join(table(entries, title) for title, entries in groups.items() if entries)


def table(entries: Sequence[Entry], title: str = "Claim") -> str:
    """One row a claim. An experiment's effect is in view, and the rest unfolds under its statement."""
    lines = [
        "::::{list-table}",
        ":header-rows: 1",
        ":widths: 76 24",
        ":class: ledger",
        "",
        f"* - {title}",
        "  - Verdict",
    ]
    for entry in entries:
        name = "Chapter" if entry["place"] == OWN else entry["place"]
        link = _link(entry, name)
        claim = (
            f"{entry['statement']} ({link})" if entry["place"] == OWN else f"**{link}.** {entry['statement']}"
        )
        repair = ["", f"**Repair.** {entry['repair']}"] if entry["repair"] else []
        reply = ["", f"**The authors' best reply.** {entry['reply']}"] if entry.get("reply") else []
        summary = entry.get("summary", "")
        evidence = entry["evidence"].removeprefix(summary).strip()
        body = ["", summary] if summary else []
        body += ["", "<details><summary>Evidence</summary>", "", evidence, *reply, *repair]
        body += ["", f"`{entry['id']}`", "", "</details>"]
        lines += [f"* - {claim}", *(f"    {line}" for line in body)]
        lines.append(f"  - {linked(entry)}")
    return "\n".join([*lines, "::::"])
