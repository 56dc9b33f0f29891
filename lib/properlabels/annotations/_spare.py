"""Account for the columns that have no role: the data must show that each cannot change the answer."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from properlabels._shared.doubt import Choice, Doubt, joined
from properlabels._shared.names import caseless, quoted
from properlabels.annotations._roles import Roles, as_role, most_varied
from properlabels.files.cells import MISSING, UNNAMED, as_number, keyword, names_an_id
from properlabels.files.columns import TextTable
from properlabels.files.notes import note

#: Headings that the manual gives for free text.
_PROSE = re.compile(r"(comment|note|remark)s?|text")
_MOST_MARKS = 10  # a column with more values than this is no verdict on the answers
_MARK = re.compile(r"[^\W\d_]+([ _][^\W\d_]+)?|-?\d(\.0)?|\W")


def require_harmless(
    text: TextTable,
    roles: Roles,
    spare: list[int],
    items: np.ndarray,
    classes: Collection[str],
    *,
    id_is_sure: bool,
    raters: Sequence[str] = (),
) -> None:
    """Ask about each ``spare`` column that could be another answer, the item, a confidence or a verdict.

    ``raters`` are the headings of the columns from which the labels were gathered, if they were.
    """
    causes: dict[str, str] = {}
    likely: list[Choice] = []
    possible: list[Choice] = []
    answers, known = [], set(map(caseless, classes))
    for column in most_varied(text, spare):
        name, cells = text.title(column), text.columns[column]
        counts = Counter(cells)
        values = {cell: count for cell, count in counts.most_common(1000) if cell.casefold() not in MISSING}
        is_an_id = names_an_id(name) or (column == 0 and text.headings[0].casefold() in UNNAMED)
        if not values or (is_an_id and len(counts) == len(set(text.rows))):  # it only names the file's rows
            continue
        if 2 * sum(count for cell, count in values.items() if caseless(cell) in known) > sum(values.values()):
            causes[name] = "holds classes, as another answer would"
            answers.append(name)
        elif _could_be_the_item(text, roles, column, items, id_is_sure):
            causes[name] = "repeats itself, as the item would"
            likely.append(as_role(name, "id"))
        elif _PROSE.fullmatch(keyword(name)) or len(counts) == 1:
            continue
        elif "confidence" not in roles and known and _holds_shares(values):
            causes[name] = "lies between 0 and 1, as a confidence would"
            possible.append(as_role(name, "confidence"))
        elif all(map(str.isdigit, values)) and _is_a_tally(text, roles, items):
            causes[name] = "could count the votes for its row's label. If so, give each class a column"
        elif len(values) <= _MOST_MARKS and (
            all(map(_MARK.fullmatch, values))
            or len({pair for pair in zip(items, cells, strict=True) if pair[1]}) > len(values)
        ):
            causes[name] = f"sorts the rows into {quoted(list(counts))}, as a mark on rejected answers would"
            rarest = min(reversed(values), key=values.__getitem__)
            possible.append((f"If rows marked {rarest!r} do not count", {"skip": [f"{name}={rarest}"]}))
    if answers and (raters or (len(answers) > 1 and "annotator" not in roles)):
        likely.insert(0, ("If each of these is a rater", {"raters": joined([*raters, *sorted(answers)])}))
    elif len(answers) == 1 and "runner_up" not in roles:
        likely.append(as_role(answers[0], "runner_up"))
    if causes:
        raise Doubt(
            f"{text.file}: " + ".\n".join(f"{name!r} {cause}" for name, cause in causes.items()) + ".",
            *likely,
            (f"If {quoted(list(causes))} has no bearing on the labels", {"ignore": list(causes)}),
            *possible,
        )
    if spare:
        note(f"{text.file}: ignored {quoted([text.title(c) for c in spare])}.")


def _holds_shares(values: Collection[str]) -> bool:
    numbers = np.array([as_number(cell) for cell in values], np.float64)
    return bool(((numbers >= 0) & (numbers <= 1)).all() and (numbers % 1).any())


def _is_a_tally(text: TextTable, roles: Roles, items: np.ndarray) -> bool:
    """Whether items have several rows, but no annotators and never the same label twice."""
    if "annotator" in roles or not _repeats(items):
        return False
    return not _repeats(items, _codes(text.columns[roles["label"]]))


def _could_be_the_item(
    text: TextTable, roles: Roles, column: int, items: np.ndarray, id_is_sure: bool
) -> bool:
    """Whether a column groups the rows as items would, and otherwise than the ids do."""
    cells = text.columns[column]
    groups = _codes(cells)
    if "" in cells or not (again := _repeats(groups)) or _repeats(groups, items) == again == _repeats(items):
        return False
    if "annotator" in roles:  # an annotator seldom answers one item twice
        people = _codes(text.columns[roles["annotator"]])
        unsure = not id_is_sure or not _repeats(items) or _repeats(items, people) > len(cells) / 10
        return unsure and _repeats(groups, people) <= again / 10
    if "id" not in roles and (names_an_id(text.headings[column]) or keyword(text.headings[column]) == "text"):
        return True
    if groups.max() < _MOST_MARKS or "label" not in roles:  # so few groups are asked about as marks
        return False
    # The answers about one item agree more often than those of rows drawn at random.
    labels = _codes(text.columns[roles["label"]])
    shuffled = _repeats(groups, np.random.default_rng(0).permutation(labels))
    return not id_is_sure or _repeats(groups, labels) > shuffled + 2 * np.sqrt(again)


def _codes(cells: list[str]) -> np.ndarray:
    return np.asarray(pd.factorize(np.array(cells, object))[0])


def _repeats(first: np.ndarray, second: np.ndarray | int = 0) -> int:
    """How many rows repeat an earlier one in both codes."""
    return len(first) - len(pd.unique(first * len(first) + second))
