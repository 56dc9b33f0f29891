"""Which column of a table plays which role, by an option or by a heading that the manual gives."""

import re
from collections.abc import Mapping, Sequence

from properlabels._shared.doubt import Choice, Doubt, joined
from properlabels._shared.names import quoted
from properlabels.errors import InputError, unknown
from properlabels.files.cells import UNNAMED, as_number, is_distinct, keyword, names_an_id, titled
from properlabels.files.columns import TextTable

ROLES = ("id", "annotator", "label", "runner_up", "runner_up_2", "confidence")
HEADINGS = ("id", "label", "runnerup", "runnerup1", "rater1")
"""Keywords by which a file's header is found."""

_ANNOTATOR = re.compile(r"(annotator|worker|performer|rater)(id)?")
_ONE_RATER = re.compile(
    r"(annotator|coder|expert|grader|judge|labell?er|observer|rater|reader|reviewer|worker)(\d+|[a-r])"
)

Roles = dict[str, int]
"""The position of each role's column."""


def role_of(heading: str) -> str | None:
    """The role that a heading spells, in any case and punctuation."""
    word = keyword(heading)
    if match := re.fullmatch(r"runnerup(\d*)", word):
        return "runner_up" if match[1] in {"", "1"} else f"runner_up_{match[1]}"
    return word if word in ROLES else "annotator" if _ANNOTATOR.fullmatch(word) else None


def declared(columns: Mapping[str, object] | None) -> dict[str, str]:
    """The user's headings by role. A blank heading says that no column has the role."""
    headings = {}
    for given, heading in (columns or {}).items():
        if (role := role_of(str(given))) is None:
            raise unknown("role", given, ROLES)
        headings[role] = "" if heading is None else str(heading).strip()
    return headings


def find(
    text: TextTable, headings: Mapping[str, str], taken: Sequence[int], wanted: Sequence[str] = ()
) -> Roles:
    """The declared columns, and those not ``taken`` that spell a role. ``wanted`` limits the roles."""
    roles = {role: position(text, heading) for role, heading in headings.items() if heading}
    if len({*roles.values(), *taken}) < len(roles) + len(taken):
        raise InputError("The options give one heading two roles. Give each role a column of its own.")
    spelt = {c: role_of(name) for c, name in enumerate(text.headings) if c not in {*taken, *roles.values()}}
    for role in dict.fromkeys(filter(None, spelt.values())):
        if role not in headings and (role in wanted or not wanted):
            roles[role] = _only(text, role, [c for c in spelt if spelt[c] == role])
    if not text.rows:
        raise InputError(f"{text.file} has a header but no rows.")
    return roles


def _only(text: TextTable, role: str, columns: list[int]) -> int:
    if len(columns) > 1:
        names = [text.headings[column] for column in columns]
        choices = (as_role(name, role) for name in names)
        raise Doubt(f"{text.file}: any of {quoted(names)} could be the {role}.", *choices)
    return columns[0]


def as_role(heading: str, role: str) -> Choice:
    """The option that gives a column a role."""
    return f"If {heading!r} is the {role}", {"column": [f"{role}={heading}"]}


def find_id(text: TextTable, free: list[int], *, shared: bool) -> Roles:
    """The id, from a heading such as ``image_id``. Its cells may repeat only if items are ``shared``."""
    usable = [c for c in free if shared or is_distinct(text.columns[c])]
    found = [c for c in usable if keyword(text.headings[c]) == "task"]
    found = found or [c for c in usable if names_an_id(text.headings[c])]
    found = found or [c for c in usable if c == 0 and text.headings[c].casefold() in UNNAMED and not shared]
    if shared and len(found) > 1:  # the id of an answer never repeats, and that of a project never changes
        found = [c for c in found if 1 < len(set(text.columns[c])) < len(text.rows)] or found
    if shared and not found:
        raise Doubt(
            f"{text.file} names annotators, but has no id that says which rows are about one item.",
            *(as_role(text.title(c), "id") for c in most_varied(text, free)[:3]),
            ("If every row is an item of its own", {"column": ["id="]}),
        )
    return {"id": _only(text, "id", most_varied(text, found))} if found else {}


def most_varied(text: TextTable, columns: list[int]) -> list[int]:
    """The columns that repeat themselves, the most varied first, and then the others."""
    return sorted(columns, key=lambda c: (is_distinct(text.columns[c]), -len(set(text.columns[c]))))


def no_label(text: TextTable, free: list[int]) -> Doubt:
    """The question for a table in which no column is known to hold the labels."""
    values = {c: set(text.columns[c]) - {""} for c in free if not names_an_id(text.headings[c])}
    likely = sorted(
        values, key=lambda c: (len(values[c]) == 1, is_distinct(text.columns[c]), len(values[c]), -c)
    )
    raters = [c for c in values if values[c] & values[likely[0]] or len(text.rows) == 1]
    choices: list[Choice] = []
    if sum(len(own) > 1 and None not in map(as_number, own) for own in values.values()) > 1:
        choices.append(("If each class has a column of votes", {"counts": True}))
    if len(raters) > 1:
        choices.append(("If each rater has a column", {"raters": joined(list(map(text.title, raters)))}))
    cause = f"{text.file} has no column 'label'. It has {quoted(list(filter(None, text.headings)), 10)}."
    return Doubt(cause, *choices, *(as_role(text.title(c), "label") for c in likely[:4]))


def rater_columns(text: TextTable) -> list[int]:
    """The columns of a table that gives each rater one, under headings such as rater1 and rater2."""
    found = [c for c, heading in enumerate(text.headings) if _ONE_RATER.fullmatch(keyword(heading))]
    return found if len(found) > 1 else []


def position(text: TextTable, heading: str) -> int:
    """The column with this heading, as typed or else without regard to case and punctuation."""
    names = titled(text.headings)
    exact = [column for column, name in enumerate(names) if name == heading]
    found = exact or [c for c, name in enumerate(names) if keyword(name) == (keyword(heading) or None)]
    if len(found) != 1:
        problem = "two columns named" if found else "no column"
        raise InputError(f"{text.file} has {problem} {heading!r}. It has {quoted(text.headings, 10)}.")
    return found[0]


def free_columns(text: TextTable, *taken: int) -> list[int]:
    """The columns that hold something, other than those ``taken``."""
    return [c for c, cells in enumerate(text.columns) if c not in taken and any(cells)]


def described(text: TextTable, roles: Roles, votes: Sequence[int] = ()) -> str:
    """How a table is read, in a line."""
    parts = {role: [column] for role, column in roles.items()}
    parts |= {"votes": list(votes), "left out": free_columns(text, *roles.values(), *votes)}
    titles = {role.capitalize(): list(map(text.title, columns)) for role, columns in parts.items()}
    said = [f"{role}: {quoted(names, 12)}." for role, names in titles.items() if names]
    return f"{text.file}, {len(text.rows):,} rows. {' '.join(said)}"
