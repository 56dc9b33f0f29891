"""Which column of a table plays which role."""

import re
from collections.abc import Mapping, Sequence

from properlabels._shared.names import quoted
from properlabels.errors import InputError, unknown
from properlabels.files.cells import keyword
from properlabels.files.columns import TextTable
from properlabels.files.notes import note

ROLES = ("id", "annotator", "label", "runner_up", "runner_up_2", "confidence")
_RATER_WORDS = (
    "rater",
    "annotator",
    "worker",
    "coder",
    "judge",
    "labeler",
    "labeller",
    "reader",
    "reviewer",
    "expert",
    "observer",
    "grader",
)
HEADINGS: tuple[str, ...] = ("id", "label", "runnerup", "runnerup1", "task", "worker", "annotator")
HEADINGS += tuple(f"{word}{first}" for word in _RATER_WORDS for first in ("1", "01", "a"))
"""Keywords by which a file's header is found."""

_ANNOTATOR = re.compile(r"(annotator|worker|performer|rater)(id)?")
_ONE_RATER = re.compile(rf"({'|'.join(_RATER_WORDS)})(\d+|[a-r])")  # not the plural's s
_ITEM = re.compile(r"(task|item|image|img|sample|example|doc|document|file)(id|name)?|uu?id")
ANY_ID = re.compile(r"(?i:.*[\W_]id)|.*[a-z](Id|ID)")
_NOT_AN_ITEM = re.compile(r"(annotation|assignment|annotator|worker|performer|rater|user|label|class)id")

Roles = dict[str, int]
"""The position of each role's column."""


def role_of(heading: str) -> str | None:
    """The role that a heading spells, in any case and punctuation."""
    word = keyword(heading)
    if match := re.fullmatch(r"runnerup(\d*)", word):
        return "runner_up" if match[1] in {"", "1"} else f"runner_up_{match[1]}"
    return word if word in ROLES else None


def declared(columns: Mapping[str, object] | None) -> dict[str, str]:
    """The user's headings by role. A blank heading says that no column has the role."""
    headings = {}
    for given, heading in (columns or {}).items():
        if (role := role_of(str(given))) is None:
            raise unknown("role", given, ROLES)
        headings[role] = "" if heading is None else str(heading).strip()
    return headings


def find(text: TextTable, headings: Mapping[str, str], raters: Sequence[int], *, guess_id: bool) -> Roles:
    """The declared columns, then those that spell a role, then other usual headings for annotator and id.

    ``raters`` are the columns of a table that ``Table.stacked`` has turned into one row an answer.
    """
    roles = {role: position(text, heading) for role, heading in headings.items() if heading}
    if raters:
        roles |= {"label": raters[0], "annotator": raters[1]}
    if len(set(roles.values())) < len(roles):
        raise InputError("--column gives one heading two roles. Give each role a column of its own.")
    for column, heading in enumerate(text.headings):
        if (role := role_of(heading)) and role not in headings and column not in roles.values():
            if role in roles:
                raise InputError(f"{text.file} has two columns named {heading!r}. Remove one.")
            roles[role] = column
    if "label" not in roles:
        raise InputError(
            f"{text.file} has no column 'label'. It has {quoted(text.headings, 10)}. Name the column "
            "with --column label=HEADING. If each rater has a column of labels, name them with --raters. If "
            "each class has a column of votes, pass --counts."
        )
    if not text.rows:
        raise InputError(f"{text.file} has a header but no rows.")
    if raters and roles.keys() - {"id", "label", "annotator"}:
        raise InputError(
            f"{text.file} has a column for each rater, so nothing says whose runner-up or confidence a "
            "row holds. Leave those out, as in --column runner_up=, or give each answer a row of its own."
        )
    if "annotator" not in {*roles, *headings} and (people := annotator_columns(text, _free(text, roles))):
        roles["annotator"] = people[0]
    if "id" not in {*roles, *headings} and (guess_id or "annotator" in roles):
        if (ids := likely_id(text, _free(text, roles), repeats="annotator" in roles)) is not None:
            roles["id"] = ids
        elif "annotator" in roles and not raters:
            raise no_id(text)
    return roles


def no_id(text: TextTable) -> InputError:
    """The error for a table that names its annotators and not its items."""
    return InputError(
        f"{text.file} names annotators, but has no id that says which rows are about one item. Name it "
        "with --column id=HEADING. If every row is an item of its own, pass --column id= with no heading."
    )


def annotator_columns(text: TextTable, free: list[int]) -> list[int]:
    """Those of the ``free`` columns whose headings say that they name the annotator."""
    return [column for column in free if _ANNOTATOR.fullmatch(keyword(text.headings[column]))]


def rater_columns(text: TextTable) -> list[int]:
    """The columns of a table that gives each rater one, under headings such as rater1 and rater2."""
    found = [c for c, heading in enumerate(text.headings) if _ONE_RATER.fullmatch(keyword(heading))]
    return found if len(found) > 1 else []


def position(text: TextTable, heading: str) -> int:
    """The column with this heading, as typed or else without regard to case and punctuation."""
    exact = [column for column, name in enumerate(text.headings) if name == heading]
    alike = [column for column, name in enumerate(text.headings) if keyword(name) == keyword(heading)]
    found = exact or (alike if keyword(heading) else [])
    if len(found) != 1:
        problem = "two columns named" if found else "no column"
        raise InputError(f"{text.file} has {problem} {heading!r}. It has {quoted(text.headings, 10)}.")
    return found[0]


def likely_id(text: TextTable, free: list[int], *, repeats: bool) -> int | None:
    """The column that names the items under another heading than ``id``, so that they are not renumbered."""
    words = {column: keyword(text.headings[column]) for column in free}
    varied = [column for column in free if len(set(text.columns[column])) > 1 or len(text.rows) == 1]
    items = [column for column in (free if repeats else varied) if _ITEM.fullmatch(words[column])]
    others = [
        c for c in varied if ANY_ID.fullmatch(text.headings[c]) and not _NOT_AN_ITEM.fullmatch(words[c])
    ]
    if repeats:
        found = [column for column in items if words[column] == "task"] or items or others
        if len(found) > 1:
            raise InputError(
                f"{text.file}: any of {quoted([text.headings[column] for column in found])} could name "
                "the items. Choose one with --column id=HEADING."
            )
    else:
        written_by_pandas = [column for column in varied if column == 0 and words[column] in {"", "unnamed0"}]
        distinct = [c for c in items + others + written_by_pandas if _distinct(text.columns[c])]
        found = [column for column in distinct if column in items] or items or distinct
    if found and words[found[0]] != "task":
        heading = repr(text.headings[found[0]]) if text.headings[found[0]] else "the first column"
        note(f"{text.file}: took {heading} for the id. Choose another with --column id=HEADING.")
    return found[0] if found else None


def note_unused(text: TextTable, roles: Roles, *, index: list[str]) -> None:
    """Name the columns that play no role, but for a frame's ``index``, and the roles that they might play."""
    unused = [text.headings[c] or "(unnamed)" for c in _free(text, roles) if text.headings[c] not in index]
    if unused:
        open_roles = [role for role in ROLES if role not in roles]
        remedy = (
            f" To use one, pass --column ROLE=HEADING, where ROLE is among {', '.join(open_roles or ROLES)}."
        )
        note(f"{text.file}: ignored {quoted(unused)}.{remedy}")


def _free(text: TextTable, roles: Roles) -> list[int]:
    return [c for c, cells in enumerate(text.columns) if c not in roles.values() and any(cells)]


def _distinct(cells: list[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells)
