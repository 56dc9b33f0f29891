"""The line under a figure or a table that says where it came from.

The line works as it is in a checkout's Jupyter. ``book.source_links`` completes it for the static site.
"""

import base64
import os
import re
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from properlabels import locations, papers
from properlabels.errors import InputError

_EXPERIMENTS = "|".join(re.escape(paper.experiment) for paper in papers.PAPERS.values())
_NAME = re.compile(rf"({_EXPERIMENTS})[\w.-]*/(quick|reduced|paper)(/\w[\w.-]*)?")
_FORMATS = {".csv": ("CSV", "text/csv"), ".tex": ("LaTeX", "application/x-tex")}


def folders() -> dict[str, Path]:
    """The folders of records that pages read, by the name that each has in the site."""
    published, own = locations.published_results(), locations.own_results()
    return {"results": published} | ({} if own.resolve() == published.resolve() else {"own-results": own})


def line(
    records: Sequence[str] = (), command: str | None = None, files: Mapping[str, str] | None = None
) -> str:
    """HTML that offers ``files``, given by name and text, and unfolds to the records and the command."""
    if isinstance(records, str):
        raise InputError(f"records takes a sequence of names, such as [{records!r}].")
    downloads = "".join(_download(name, text) for name, text in (files or {}).items())
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(records):
        if not _NAME.fullmatch(name):
            raise InputError(
                f"Records are named EXPERIMENT/PROFILE or EXPERIMENT/PROFILE/DATASET; got {name!r}."
            )
        group = "/".join(name.split("/")[:2])
        groups.setdefault(group, []).extend(_links(group, name))
    listed = "".join(
        f"<p>{group}: {', '.join(links) or 'no stored records.'}</p>"
        for group, links in groups.items()
        if links or not group.endswith("/quick")  # a page's own quick runs are not kept
    )
    summary = "Records, command" if listed else "Command"
    listed = listed or "<p>Computed when this page is built.</p>"
    shell = f"<pre>{escape(command)}</pre>" if command else ""
    details = f"<details><summary>{summary}</summary>{listed}{shell}</details>"
    return f'<div class="sources">{downloads}{details}</div>'


def _download(name: str, text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise InputError(f"A download's name takes letters, digits, dots and hyphens; got {name!r}.")
    title, mime = _FORMATS[os.path.splitext(name)[1]]
    data = base64.b64encode(text.encode()).decode()
    return f'<a download="{name}" href="data:{mime};base64,{data}">{title}</a> '


def _links(group: str, name: str) -> list[str]:
    pattern = f"{group}/*.jsonl" if name == group else f"{name}.jsonl"
    return [
        f'<a class="record" download href="../{place}/{group}/{escape(path.name)}">{escape(path.name)}</a>'
        + ("" if place == "results" else " (yours)")
        for place, folder in folders().items()
        for path in sorted(folder.glob(pattern))
    ]
