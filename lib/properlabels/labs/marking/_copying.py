"""Find answers that repeat the model answers word for word, where chance cannot explain it."""

import re
from collections.abc import Sequence

from properlabels.labs.masters import Cell, Lab
from properlabels.labs.submissions import Work

_SOLUTION = re.compile(r"BEGIN SOLUTION[^\n]*\n(.*?)^[^\n]*END SOLUTION", re.DOTALL | re.MULTILINE)
# Evidence is counted in tokens. A few lines can agree by chance, and a made-up name hardly does.
_BY_CHANCE, _FOR_A_NAME, _ENOUGH = 40, 25, 60
_RUN_OF_WORDS = 20


def copied(work: Work, lab: Lab) -> list[str]:
    """The exercises and written questions whose answers were copied from the master, such as "exercise 2".

    A short exercise has one natural answer, which honest students find too. So matching code counts only if
    there is enough of it in the whole notebook, or if it still has the master's marker.
    """
    code = _tokens("\n".join(work.code))
    matches = [
        cell
        for cell in lab.having("answer")
        if all(_contains(code, _tokens(region)) for region in _SOLUTION.findall(cell.source))
    ]
    if sum(max(_evidence(cell, lab) - _BY_CHANCE, 0) for cell in matches) < _ENOUGH:
        matches = [cell for cell in matches if "BEGIN SOLUTION" in work.text(cell)]
    found = [f"exercise {lab.having('answer').index(cell) + 1}" for cell in matches]

    printed = _runs(" ".join(cell.source for cell in lab.having("text")))
    for number, cell in enumerate(lab.having("written"), start=1):
        if (_runs(cell.source) - printed) & _runs(" ".join([work.text(cell), *work.other_text])):
            found.append(f"written question {number}")
    return found


def _evidence(answer: Cell, lab: Lab) -> int:
    """One for each token of a model answer, and more for each name that it makes up."""
    solution = "\n".join(_SOLUTION.findall(answer.source))
    seen = f"{lab.wording(answer)} {_SOLUTION.sub('', answer.source)}"
    targets = re.findall(r"(?m)^ *([\w, ]+) = |\bfor ([\w, ]+) in |\bdef (\w+)", solution)
    made_up = set(_tokens(" ".join(map("".join, targets)))) - set(re.findall(r"\w+", seen))
    return len(_tokens(solution)) + _FOR_A_NAME * sum(len(name) > 1 for name in made_up)


def _tokens(code: str) -> list[str]:
    """Names, numbers and signs, without comments and spacing."""
    return re.findall(r"\w+|[^\w\s]", re.sub("#.*", "", code).replace("'", '"'))


def _contains(whole: Sequence[str], part: Sequence[str]) -> bool:
    return f" {' '.join(part)} " in f" {' '.join(whole)} "


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return {tuple(words[start : start + _RUN_OF_WORDS]) for start in range(len(words) - _RUN_OF_WORDS + 1)}
