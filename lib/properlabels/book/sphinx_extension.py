"""What the book adds to Sphinx: anchors, alt text, links, buttons, examples, the bibliography, the manual."""

import base64
import hashlib
import json
from pathlib import Path
from typing import Any

from docutils import nodes
from pygments.lexers.special import TextLexer
from sphinx.application import Sphinx

from properlabels.book import _bibliography, _manual, _marks, _search, archive, repository, source_links
from properlabels.book.examples import pages


def setup(app: Sphinx) -> dict[str, Any]:
    app.setup_extension("sphinxcontrib.bibtex")
    app.add_lexer("csv", TextLexer)  # the manual's sample files
    app.add_directive("anchor", _marks.Anchor)
    app.connect("config-inited", _bibliography.configure)
    app.connect("source-read", _manual.adapt_links)
    app.connect("doctree-read", _add_alt_text)
    app.connect("doctree-resolved", source_links.complete)
    app.connect("config-inited", repository.check)
    app.connect("html-page-context", repository.add_buttons, priority=502)  # after the theme's buttons
    app.connect("html-page-context", _offer_source, priority=502)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("html-page-context", _search.add_scripts)
    app.connect("build-finished", _search.write_places)
    app.connect("doctree-read", pages.mark_cells)
    app.connect("html-page-context", pages.add_to_page)
    app.connect("build-finished", pages.write_library)
    return {"parallel_read_safe": True}


def _offer_source(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object) -> None:
    """Add the source archive to the page's menu of downloads."""
    address = context["pathto"](archive.NAME, 1)
    for group in context.get("header_buttons", ()):
        if group["label"] == "download-buttons":
            group["buttons"].append(
                repository.button("archive", "All the code", "fas fa-file-zipper", address)
            )


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object) -> None:
    """Jupyter Book adds Thebe's scripts even when it is off, and twice, which throws on every page."""
    context["script_files"] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body', '')}"
    ]


def _add_alt_text(app: Sphinx, doctree: nodes.document) -> None:
    """myst-nb drops an output's alt text, but names the image file after the SHA-256 of its bytes."""
    source = Path(app.env.doc2path(app.env.docname))
    if source.suffix != ".ipynb":
        return
    texts = {
        hashlib.sha256(base64.b64decode("".join(output["data"]["image/png"]))).hexdigest(): alt
        for cell in json.loads(source.read_text(encoding="utf-8"))["cells"]
        for output in cell.get("outputs", [])
        if (alt := output.get("metadata", {}).get("image/png", {}).get("alt"))
    }
    for image in doctree.findall(nodes.image):
        if alt := texts.get(Path(image["uri"]).stem):
            image["alt"] = alt
