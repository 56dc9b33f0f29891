"""The ledger as plain text, for a terminal."""

import re
import textwrap
from collections.abc import Sequence

from pylatexenc.latex2text import LatexNodes2Text

from properlabels.claims.ledger import OWN, Entry, of_paper, of_this_book, verdict
from properlabels.papers import PAPERS


def ledger(entries: Sequence[Entry], *, evidence: bool = False) -> str:
    """Each paper's claims, and then the book's own. ``evidence`` adds all that stands behind a verdict."""
    parts = {f"What {paper.called} claims": of_paper(entries, paper) for paper in PAPERS.values()}
    parts["What this book adds"] = of_this_book(entries)
    blocks = []
    for part, groups in parts.items():
        for title, group in groups.items():
            if group:
                heading = f"{part}: {title}"
                blocks += [f"{heading}\n{'=' * len(heading)}", *(_claim(entry, evidence) for entry in group)]
    return "\n\n".join(blocks)


def _claim(entry: Entry, evidence: bool) -> str:
    place = "" if entry["place"] == OWN else f"{entry['place']}. "
    details = [f"Verdict: {verdict(entry)}. [{entry['id']}]"]
    details.append(entry["evidence"] if evidence else entry.get("summary", ""))
    if evidence:
        further = {"The authors' best reply": entry.get("reply"), "Repair": entry["repair"]}
        details += [f"{name}: {text}" for name, text in further.items() if text]
    lines = [_plain(place + entry["statement"], ""), *(_plain(text, "    ") for text in details if text)]
    return "\n".join(lines)


def _plain(markdown: str, indent: str) -> str:
    """A wrapped paragraph, with its formulas in Unicode."""
    text = re.sub(r"\$.+?\$", lambda formula: LatexNodes2Text().latex_to_text(formula[0]), markdown)
    return textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)
