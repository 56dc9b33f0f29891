"""A bibliography whose labels are those of the text: author and year."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pybtex.database import Entry
from pybtex.plugin import register_plugin
from pybtex.style.formatting.plain import Style
from pybtex.style.labels import BaseLabelStyle
from sphinx.application import Sphinx
from sphinx.config import Config

from properlabels.report.references import authors_and_year


class _Labels(BaseLabelStyle):
    def format_labels(self, sorted_entries: Iterable[Entry]) -> Iterator[str]:
        for entry in sorted_entries:
            yield ", ".join(authors_and_year(entry))


class _AuthorYear(Style):
    default_label_style = _Labels


def configure(app: Sphinx, config: Config) -> None:
    """Use this style, on every file in ``book/references``."""
    register_plugin("pybtex.style.formatting", "author-year", _AuthorYear)
    config.bibtex_default_style = "author-year"
    root = Path(app.srcdir)
    config.bibtex_bibfiles = sorted(
        str(path.relative_to(root)) for path in root.glob("book/references/*.bib")
    )
