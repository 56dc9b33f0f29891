"""Put computed values, figures and tables on a page, and check its sentences."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure

from properlabels import locations
from properlabels.errors import unknown
from properlabels.evidence import Runs
from properlabels.report import export, latex, messages, plain, sources

_SHORT_CELL = re.compile(r"<td>([^<]{0,36})</td>")  # a number with its interval must not wrap


def values(**named: object) -> None:
    """Give the Markdown cells of this page, above or below, the values of their placeholders.

    ``{{ name }}`` takes text or a whole number. A float needs a format, as in ``{{ name:+.2f }}``.
    """
    messages.send_values(named)


def expect(holds: object, words: str) -> None:
    """Check the sentence that has these ``words`` in a Markdown cell of this page.

    If ``holds`` is false, the sentence gets a warning, and a strict build fails.
    """
    messages.send_check(holds, words)


def conclude(text: str, *, holds: object) -> None:
    """Show a few sentences about this run's results, or leave them out if ``holds`` is false.

    Unlike a Markdown cell, they are finished as soon as the notebook has run. A strict build fails if
    they are left out.
    """
    messages.send_check(holds, text, in_markdown=False)
    if holds:
        say(text)


def claim_anchor(claim_id: str) -> str:
    """The name of the place that ``<!-- claim: ID -->`` marks, for a ``{ref}`` link."""
    return messages.claim_anchor(claim_id)


@contextmanager
def folded(summary: str) -> Iterator[None]:
    """Fold what the block shows under one line of plain text."""
    say(f"<!-- fold: {' '.join(summary.split())} -->")
    yield
    _mark("<!-- end fold -->")


def say(text: str) -> None:
    """Show MyST that code has made, such as a list. For prose, use a Markdown cell and ``values``.

    Outside a build of the book it is shown as plain Markdown.
    """
    display(Markdown(text if sources.building() else plain.markdown(text)))


def figure(
    fig: Figure,
    *,
    caption: str,
    alt: str,
    label: str = "Figure",
    records: Sequence[str] = (),
    command: str | None = None,
    anchor: str | None = None,
    runs: Runs | Sequence[Runs] = (),
) -> None:
    """Show a figure and close it. An experiment's caption names its profile and data.

    ``label`` leads the caption, and ``anchor`` names the figure for ``{ref}`` links from any page. ``runs``
    is the selection that it was drawn from, or several; their record files and commands are listed under it.
    Without a selection, ``records`` can name files under ``results/``, each as ``EXPERIMENT/PROFILE`` or
    ``EXPERIMENT/PROFILE/DATASET``, and ``command`` can say what makes them.
    """
    source = _source(runs, records, command, {})
    _place(anchor)
    png = io.BytesIO()
    fig.savefig(png, format="png", dpi=150, facecolor="white", bbox_inches="tight")
    plt.close(fig)
    display(Image(png.getvalue(), metadata={"alt": alt}))  # Colab's IPython has no argument for it
    say(f"**{label}.** {caption}")
    display(HTML(source))


def interactive(name: str, *, caption: str, alt: str, **settings: object) -> None:
    """Place the figure that ``book/_static/interactive/NAME.js`` draws, and hand it ``settings`` as JSON."""
    scripts = locations.book_source().glob("book/_static/interactive/*.js")
    if name not in (known := sorted({script.stem for script in scripts} - {"controls"})):
        raise unknown("interactive figure", name, known)
    data = f'data-figure="{name}" data-alt="{escape(alt)}" data-settings="{escape(json.dumps(settings))}"'
    fallback = f"{escape(alt)} This figure is drawn in the built book, and needs JavaScript."
    display(HTML(f'<div class="interactive tex2jax_ignore" {data}>{fallback}</div>'))
    say(f"**Interactive figure.** {caption}")
    display(HTML(sources.line()))


def table(
    frame: pd.DataFrame,
    *,
    caption: str,
    index: bool = True,
    label: str = "Table",
    records: Sequence[str] = (),
    command: str | None = None,
    download: str | None = None,
    anchor: str | None = None,
    runs: Runs | Sequence[Runs] = (),
) -> None:
    """Show a whole table under its caption. A cell is a ``cells.Number``, a plain number or text.

    ``download="NAME"`` offers it as ``NAME.csv`` and ``NAME.tex``. The rest is as for ``figure``.
    """
    files = {}
    if download is not None:
        files[f"{download}.csv"] = export.csv(frame, index=index)
        files[f"{download}.tex"] = latex.table(frame, index=index, caption=caption, label=download)
    source = _source(runs, records, command, files)
    frame, caption = export.without_shared_label(frame, caption)
    _place(anchor)
    say(f"**{label}.** {caption}")
    shown = export.text(frame)
    if shown.index.nlevels > 1:  # several columns of labels would fill the screen of a phone
        shown.index = pd.Index([", ".join(str(part) for part in row if part != "") for row in shown.index])
    if index and shown.columns.names == [None]:  # the labels' heading needs no row of its own
        shown = shown.rename_axis(index=None, columns=shown.index.name)
    html = shown.to_html(index=index, border=0, na_rep="–", classes="results")
    html = _SHORT_CELL.sub(r'<td class="short">\1</td>', html)
    display(HTML(f'<div class="table-scroll" tabindex="0">{html}</div>{source}'))


def _source(
    runs: Runs | Sequence[Runs], records: Sequence[str], command: str | None, files: Mapping[str, str]
) -> str:
    selections = [each for each in ([runs] if isinstance(runs, Runs) else runs) if each.runs]
    return sources.of_runs(selections, files) if selections else sources.line(records, command, files)


def _place(anchor: str | None) -> None:
    if anchor is not None:
        _mark(messages.anchor_comment(anchor))


def _mark(comment: str) -> None:
    display(Markdown(comment))
