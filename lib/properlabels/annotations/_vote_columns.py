"""Tell the columns that hold a class's votes from those that hold something else, such as a total."""

import re

import numpy as np
from numpy.typing import NDArray

from properlabels._shared.names import quoted
from properlabels.annotations import _roles
from properlabels.errors import InputError
from properlabels.files.cells import as_number, keyword
from properlabels.files.columns import TextTable
from properlabels.files.notes import note

TOTALS = {"total", "totalvotes", "sum", "all", "n", "votes", "count", "grandtotal"}
_HEAD_COUNT = re.compile(
    r"(n|no|nr|num|number|total)?(of)?(annotator|annotation|rater|rating|worker|vote|voter|judge?ment|"
    r"response|answer|label)s?(count|total)?"
)
_ABOUT_THE_ITEM = re.compile(
    r"(gold|true|truth|groundtruth|majority|consensus|correct)(label|class|vote|answer)?|"
    r"entropy|(dis)?agreement|difficulty|index|split|fold|batch|weight|score|timestamp|duration"
)
_REMARKS = re.compile(r"(remark|comment|note)s?")
_REMEDY = "List the classes with --classes"


def candidates(text: TextTable, roles: _roles.Roles, given: list[str] | None) -> list[int]:
    """The columns of the ``given`` classes, or else all that hold numbers and whose headings allow it."""
    rest = [
        c
        for c, cells in enumerate(text.columns)
        if c not in roles.values() and (text.headings[c] or any(cells))
    ]

    def headings(columns: list[int]) -> str:
        return quoted([text.headings[column] or "(unnamed)" for column in columns])

    if given is not None:
        chosen = [_roles.position(text, name) for name in given]
        if ignored := [column for column in rest if column not in chosen]:
            note(f"{text.file}: ignored {headings(ignored)}, as --classes does not list them.")
        return chosen
    if raters := _roles.rater_columns(text):
        raise InputError(
            f"{text.file}: {headings(raters)} look like a column for each rater, and not for each class. "
            f"Leave out --counts. If they are classes, list them with --classes."
        )
    words = [column for column in rest if _is_text(text.headings[column], text.columns[column])]
    if odd := [column for column in rest if _is_doubtful(text.headings[column], column in words)]:
        raise InputError(
            f"{text.file}: {headings(odd)} may hold something other than a class's votes. {_REMEDY}, or "
            "leave out --counts if a row is one person's answer."
        )
    if len(words) == len(rest):
        raise InputError(
            f"{text.file} has no column of votes. If each rater has a column of labels, name them with "
            "--raters in place of --counts."
        )
    if words:
        note(f"{text.file}: ignored {headings(words)}, which holds words and not votes.")
    return [column for column in rest if column not in words]


def _is_text(heading: str, cells: list[str]) -> bool:
    """Whether a column holds words, or is an empty column for remarks."""
    return holds_words(cells) or (not any(cells) and bool(_REMARKS.fullmatch(keyword(heading))))


def _is_doubtful(heading: str, text: bool) -> bool:
    """Whether a heading suggests something other than a class. Text needs no doubt, as it is never votes."""
    described = _ABOUT_THE_ITEM.fullmatch(keyword(heading)) or _roles.ANY_ID.fullmatch(heading)
    return bool(not heading or _roles.role_of(heading) or (described and not text))


def holds_words(cells: list[str]) -> bool:
    """Whether a column has text, and no number."""
    distinct = set(cells)
    numbers = [cell for cell in distinct if as_number(cell) is not None]
    return len(numbers) < len(distinct) and not any(map(str.isdigit, "".join(numbers)))


def real_classes(file: str, names: list[str], votes: NDArray[np.float64]) -> list[int]:
    """The positions of the classes among ``names``. A total is left out, and a doubtful column is refused."""
    kept = list(range(len(names)))
    for k, name in enumerate(names):
        if (
            _names_a_total(name)
            and len(kept) > 1
            and np.allclose(2 * votes[:, k], votes[:, kept].sum(axis=1))
        ):
            note(f"{file}: ignored {name!r}, which sums the other columns.")
            kept.remove(k)
    votes = votes[:, kept]
    sums, whole = votes.sum(axis=1), (votes == np.rint(votes)).all(axis=0)
    for k, name in enumerate(names[k] for k in kept):
        if cause := _doubt(name, k, votes, sums, whole):
            raise InputError(f"{file}: the column {name!r} {cause}. {_REMEDY}, with or without it.")
    return kept


def _names_a_total(name: str) -> bool:
    return keyword(name) in TOTALS or bool(_HEAD_COUNT.fullmatch(keyword(name)))


def _doubt(
    name: str, k: int, votes: NDArray[np.float64], sums: NDArray[np.float64], whole: NDArray[np.bool_]
) -> str | None:
    """Why column ``k`` may not be a class. ``sums`` are by row, and ``whole`` marks columns of integers."""
    (rows, count), own = votes.shape, votes[:, k]
    others = sums - own
    # N is also a class, beside Y, or for "neutral".
    if _names_a_total(name) and (keyword(name) != "n" or (count > 2 and np.mean(own >= others - 1) > 0.8)):
        return "is named like a total, but is not the sum of the other columns"
    if count < 3:
        return None
    if rows > 1 and np.isclose(own, others).mean() > 0.8:
        return "is the sum of the other columns, as a total would be"
    if not whole[k] and whole.sum() > count / 2 and votes[:, whole].max() > 1:
        return "holds fractions, and the others hold whole votes"
    if rows >= 10 and np.ptp(others) == 0 and np.count_nonzero(own) > rows / 4 and np.ptp(own) > 0:
        return "varies, although the other columns add up to the same number of votes in every row"
    return None
