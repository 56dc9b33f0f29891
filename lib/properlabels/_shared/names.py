"""Compare, match and quote the names of labels and classes."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from properlabels.errors import InputError


def caseless(name: object) -> str:
    """A name without its case, outer spaces and choice of Unicode composition."""
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


def quoted(names: Sequence[Any], limit: int = 5) -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(repr(str(name)[:60]) for name in names[:limit]) + more


def numbers_in(names: Sequence[str]) -> list[int] | None:
    """The number that each name gives its class, as ``LABEL_2`` and ``2_fox`` do. Else None."""
    parts = [re.fullmatch(r"(.*?)([0-9]{1,18})(?:\.0)?(\D*)", name) for name in names]
    numbers = [int(part[2]) for part in parts if part]
    alike = len({(part[1], part[3]) for part in parts if part}) == 1
    counted = sorted(numbers) in (list(range(len(names))), list(range(1, len(names) + 1)))
    return numbers if names and (alike or counted) and len(set(numbers)) == len(names) else None


def match_names(wanted: Sequence[str], found: Sequence[str], first: str, second: str) -> list[int]:
    """Where each of ``wanted`` is in ``found``. Case is ignored unless it tells two names apart."""
    for names, source in ((wanted, first), (found, second)):
        require_distinct(names, source)
    place = {name: i for i, name in enumerate(found)}
    order = [place.pop(name, -1) for name in wanted]
    spare: dict[str, list[str]] = {}
    for name in place:
        spare.setdefault(caseless(name), []).append(name)
    for i, name in enumerate(wanted):
        if order[i] < 0 and len(spare.get(caseless(name), [])) == 1:
            order[i] = place.pop(spare.pop(caseless(name))[0])
    missing = [name for name, i in zip(wanted, order, strict=True) if i < 0]
    if missing or place:
        sides = ((first, missing), (second, list(place)))
        detail = "; ".join(f"only {source} has {quoted(names)}" for source, names in sides if names)
        raise InputError(f"{first} and {second} must have the same labels: {detail}.")
    return order


def require_distinct(names: Sequence[str], source: str) -> None:
    """Refuse a name that is used twice."""
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise InputError(f"{source} has two labels named {name!r}. Rename one.")
        seen.add(name)
