"""List the numbered results and the defined terms, which ``search.js`` puts before Sphinx's own results."""

import json
import re
from collections import defaultdict
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

from properlabels.papers import PAPERS

_NUMBERED = re.compile(
    rf"(?:claim-)?(?:(?P<paper>{'|'.join(PAPERS)})-)?"
    r"(?P<kind>theorem|lemma|corollary|proposition|equation|figure|table)-(?P<number>(?:[a-z]-)?\d+(?:-\d+)?)"
)
_TERM = re.compile(r"[^\W\d][\w–-]+(?: [\w–-]+){0,3}")

_START = "book/start"
_START_SECTIONS = {
    "install": ("install", "installation", "download", "get the code"),
    "cite-the-book": ("cite", "citation", "bibtex"),
}
"""What readers search for when they want a section of that page."""


def write_places(app: Sphinx, error: Exception | None) -> None:
    """Write both lists into a script of the site."""
    if not error:
        places = {"numbered": _numbered(app), "terms": _terms(app)}
        script = f"window.SEARCH_PLACES = {json.dumps(places)};\n"
        (Path(app.outdir) / "_static" / "places.js").write_text(script, encoding="utf-8")


def _numbered(app: Sphinx) -> list[dict[str, str]]:
    """An anchor named like ``claim-soft-theorem-4-6`` or ``cmll-table-1`` is the place of that result.

    Sphinx's own index drops numbers such as "4.6".
    """
    results: dict[tuple[str, str, str], dict[str, str]] = {}
    for name, (page, anchor) in sorted(app.env.domaindata["std"]["anonlabels"].items()):
        if found := _NUMBERED.fullmatch(name):
            paper = found["paper"] or next(
                (prefix for prefix in PAPERS if prefix in page), next(iter(PAPERS))
            )
            number = found["number"].replace("-", ".")
            result = {"kind": found["kind"], "number": number, "paper": paper, "of": PAPERS[paper].called}
            place = {"page": page, "anchor": anchor, "chapter": app.env.titles[page].astext()}
            results.setdefault((paper, found["kind"], number), result | place)
    return list(results.values())


def _terms(app: Sphinx) -> dict[str, list[dict[str, str]]]:
    """The sections that define each term, by setting it in italics or bold, in the book's order."""
    terms: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for page in app.env.collect_relations():
        if not page.startswith("notebooks/") or page == "notebooks/ledger":
            continue
        for node in app.env.get_doctree(page).findall(lambda n: isinstance(n, nodes.emphasis | nodes.strong)):
            if _TERM.fullmatch(term := " ".join(node.astext().lower().split())):
                section = node
                while section.parent and not isinstance(section, nodes.section):
                    section = section.parent
                anchor = next(iter(section["ids"]), "")
                place = {"page": page, "anchor": anchor, "chapter": app.env.titles[page].astext()}
                terms[term].setdefault(page, place)
    if _START in app.env.titles:
        for anchor, queries in _START_SECTIONS.items():
            for query in queries:
                terms[query] = {
                    _START: {"page": _START, "anchor": anchor, "chapter": app.env.titles[_START].astext()}
                }
    return {term: list(places.values()) for term, places in terms.items()}


def add_scripts(app: Sphinx, page: str, template: str, context: object, doctree: object) -> None:
    if page == "search":
        app.add_js_file("places.js")
        app.add_js_file("search.js", loading_method="defer")
