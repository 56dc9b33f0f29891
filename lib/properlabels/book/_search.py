"""List the numbered results for the search page. Sphinx's own index drops numbers such as "4.6"."""

import json
import re
from pathlib import Path

from sphinx.application import Sphinx

from properlabels.papers import PAPERS

_NUMBERED = re.compile(
    rf"(?:claim-)?(?:(?P<paper>{'|'.join(PAPERS)})-)?"
    r"(?P<kind>theorem|lemma|corollary|proposition|equation|figure|table)-(?P<number>(?:[a-z]-)?\d+(?:-\d+)?)"
)


def write_numbered(app: Sphinx, error: Exception | None) -> None:
    """An anchor named like ``claim-soft-theorem-4-6`` or ``cmll-table-1`` is the place of that result."""
    if error:
        return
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
    script = f"window.NUMBERED_RESULTS = {json.dumps(list(results.values()))};\n"
    (Path(app.outdir) / "_static" / "numbered.js").write_text(script, encoding="utf-8")


def add_scripts(app: Sphinx, page: str, template: str, context: object, doctree: object) -> None:
    if page == "search":
        app.add_js_file("numbered.js")
        app.add_js_file("search.js", loading_method="defer")
