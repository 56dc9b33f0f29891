"""The words for a link to a page, a theorem or a reference, read from the book's sources without Sphinx."""

import re
from functools import cache
from typing import TYPE_CHECKING

from pylatexenc.latex2text import LatexNodes2Text

from properlabels import locations

if TYPE_CHECKING:
    from pybtex.database import Entry

_HEADING = re.compile(r"^(?:# )?# (?!%%)(?!#)(.+)$", re.M)
_LABELLED_BLOCK = re.compile(r"\{(?:prf:)?(\w+)\} *(.*)\n# :label: (\S+)")
_LABELLED_HEADING = re.compile(r"^# \((\S+)\)=\n(?:#\n)?# #+ (.+)$", re.M)


@cache
def page(address: str) -> str:
    """The title of the page that a ``{doc}`` role in a notebook names, or else the name itself."""
    source = locations.book_source()
    name = address.removeprefix("../").removeprefix("/")
    for folder in (source, source / "notebooks"):
        for path in (folder / f"{name}.py", folder / f"{name}.md"):
            if path.is_file() and (found := _HEADING.search(path.read_text("utf-8"))):
                return found[1]
    return name


def label(name: str) -> str:
    """The heading, theorem or exercise that has this label, or else the label itself."""
    return _labels().get(name, name)


def citation(key: str) -> tuple[str, str]:
    """The authors and the year of a reference."""
    entry = _references().get(key)
    return (key, "") if entry is None else authors_and_year(entry)


def authors_and_year(entry: "Entry") -> tuple[str, str]:
    """As the text cites it: one surname, two, or the first and "et al."."""
    people = entry.persons.get("author") or entry.persons.get("editor") or []
    decode = LatexNodes2Text().latex_to_text
    names = [decode(" ".join([*person.prelast_names, *person.last_names])) for person in people]
    authors = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
    return authors or entry.key, entry.fields.get("year", "n.d.")


@cache
def _labels() -> dict[str, str]:
    titles: dict[str, str] = {}
    for script in locations.book_source().glob("notebooks/*.py"):
        text = script.read_text("utf-8")
        titles |= dict(_LABELLED_HEADING.findall(text))
        for kind, title, name in _LABELLED_BLOCK.findall(text):
            titles[name] = block_title(kind, title)
    return titles


def block_title(kind: str, title: str) -> str:
    """Such as "Theorem 4.1 in the paper", "Lemma (A bound)" or "Exercise"."""
    if not title or re.match(r"([A-Z]\.)?\d", title):
        return f"{kind.capitalize()} {title}".strip()
    return f"{kind.capitalize()} ({title})"


@cache
def _references() -> dict[str, "Entry"]:
    from pybtex.database import parse_file

    files = sorted(locations.book_source().glob("book/references/*.bib"))
    return {key: entry for path in files for key, entry in parse_file(path, encoding="utf-8").entries.items()}
