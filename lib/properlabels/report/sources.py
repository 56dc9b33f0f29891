"""The line under a figure or a table that says where it came from.

The line works as it is in a checkout's Jupyter. ``book.source_links`` completes it for the static site.
"""

import base64
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from html import escape
from pathlib import Path

from properlabels import locations, papers
from properlabels.errors import InputError
from properlabels.evidence import Runs
from properlabels.experiments import PROFILES
from properlabels.records import Store

_EXPERIMENTS = "|".join(re.escape(paper.experiment) for paper in papers.PAPERS.values())
_NAME = re.compile(rf"({_EXPERIMENTS})[\w.-]*/({'|'.join(PROFILES)})(/\w[\w.-]*)?")
_FORMATS = {".csv": ("CSV", "text/csv"), ".tex": ("LaTeX", "application/x-tex")}
_PUBLISHED, _OWN = "results", "own-results"

_results_dir: Path | None = None
_store = cache(Store)  # a store remembers the files that it has parsed


def use_results_dir(folder: str | None) -> None:
    """Say where this notebook's own records are. None stands for the default folder."""
    global _results_dir
    _results_dir = Path(folder).expanduser() if folder else None


def folders() -> dict[str, Path]:
    """The folders of records that pages read, by the name that each has in the site."""
    published, own = locations.published_results(), _results_dir or locations.own_results()
    return {_PUBLISHED: published} | ({} if own.resolve() == published.resolve() else {_OWN: own})


def line(
    records: Sequence[str] = (), command: str | None = None, files: Mapping[str, str] | None = None
) -> str:
    """HTML that offers ``files``, given by name and text, and unfolds to the records and the command."""
    if isinstance(records, str):
        raise InputError(f"records takes a sequence of names, such as [{records!r}].")
    for name in records:
        if not _NAME.fullmatch(name):
            raise InputError(
                f"Records are named EXPERIMENT/PROFILE or EXPERIMENT/PROFILE/DATASET; got {name!r}."
            )
    return _html(dict.fromkeys(records, tuple(folders())), command, files or {})


def of_runs(selections: Sequence[Runs], files: Mapping[str, str] | None = None) -> str:
    """Like ``line``, for selections of runs. It names only the files that hold their very records."""
    places: dict[str, set[str]] = {name: set() for runs in selections for name in runs.files}
    by_file = defaultdict(list)
    for record in (record for runs in selections for record in runs.records):
        by_file[record.run.experiment, record.run.profile, record.run.dataset].append(record)
    for (experiment, profile, dataset), left in by_file.items():
        for place, folder in reversed(folders().items()):  # the user's folder is read first
            held = {record.run: record for record in _store(folder).scan(experiment, profile)[0]}
            elsewhere = [record for record in left if held.get(record.run) != record]
            if len(elsewhere) < len(left):
                places[f"{experiment}/{profile}/{dataset}"].add(place)
            left = elsewhere
    commands = dict.fromkeys(command for runs in selections for command in runs.command.splitlines())
    # The built site must not show the paths of the machine that built it.
    ending = f" --results-dir {shlex.quote(str(_results_dir))}" if _results_dir and not building() else ""
    return _html(places, "\n".join(command + ending for command in commands), files or {})


def _html(places: Mapping[str, Collection[str]], command: str | None, files: Mapping[str, str]) -> str:
    """``places`` gives, for each name of records, the folders in which to link it."""
    downloads = "".join(_download(name, text) for name, text in files.items())
    groups: dict[str, list[str]] = {}
    for name, wanted in places.items():
        group = "/".join(name.split("/")[:2])
        groups.setdefault(group, []).extend(_links(group, name, wanted))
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


def _links(group: str, name: str, wanted: Collection[str]) -> list[str]:
    pattern = f"{group}/*.jsonl" if name == group else f"{name}.jsonl"
    links = []
    for place, folder in folders().items():
        for path in sorted(folder.glob(pattern)) if place in wanted else ():
            file = escape(path.name)
            link = f'<a class="record" download href="../{place}/{group}/{file}">{file}</a>'
            if place == _OWN:  # only the built site has a copy of the user's folder to link to
                link = f"{link if building() else f'<code>{escape(str(path))}</code>'} (yours)"
            links.append(link)
    return links


def building() -> bool:
    """Whether this notebook runs in a build of the book, whose pages take MyST."""
    return bool(os.environ.get("PROPERLABELS_BUILDING_BOOK"))
