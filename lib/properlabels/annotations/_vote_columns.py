"""Tell from the numbers which columns hold a class's votes.

A vote for one class is a vote less for the others, so a class's column falls as the sum of the others rises.
A duration, an id or a total does not.
"""

import re

import numpy as np
from numpy.typing import NDArray

from properlabels._shared.doubt import Doubt, joined
from properlabels._shared.names import quoted
from properlabels.files.notes import note

TOTAL = re.compile(r"(grand.?)?total.*|sum|all|count|votes|n(um|umber)?([ _].*)?", re.IGNORECASE)
#: With fewer rows no test can succeed, and a sum may be a coincidence.
FEW_ROWS = 10

Array = NDArray[np.float64]


def real_classes(file: str, names: list[str], votes: Array) -> list[int]:
    """The positions of the classes among ``names``. A total is left out, and the rest is asked about."""
    kept = list(range(len(names)))
    for k in np.flatnonzero(np.isclose(2 * votes, votes.sum(axis=1, keepdims=True)).all(axis=0))[:1]:
        if len(names) > 2 and (len(votes) >= FEW_ROWS or TOTAL.fullmatch(names[k])):
            note(f"{file}: ignored {names[k]!r}, which sums the other columns.")
            kept.remove(k)
    if not (unproven := _unproven(votes[:, kept])).any():
        return kept
    every, likely = [names[k] for k in kept], list(kept)
    while unproven.any() and len(likely) > 2:  # one odd column can hide the evidence for all the others
        likely.pop(int(np.argmin(_spread_without(votes[:, likely]) + np.where(unproven, 0, np.inf))))
        unproven = _unproven(votes[:, likely])
    odd = [names[k] for k in kept if k not in likely] or [names[k] for k in np.array(likely)[unproven]]
    choices = [("If every column is a class", {"classes": joined(every)})]
    if len(likely) < len(kept):
        choices.insert(0, ("If it is no class", {"classes": joined([names[k] for k in likely])}))
    raise Doubt(
        f"{file}: nothing shows that {quoted(odd)} holds votes. A class gets fewer where the others get "
        "more, and a duration, an id or a total does not.",
        *choices,
    )


def _spread_without(votes: Array) -> Array:
    """How much the totals vary without each column. It is below 0 for a constant or a total."""
    rest = votes.sum(axis=1, keepdims=True) - votes
    hopeless = (np.ptp(votes, axis=0) == 0) | (votes >= rest).all(axis=0)
    return np.where(hopeless, -1 - votes.mean(axis=0), rest.var(axis=0))


def _unproven(votes: Array) -> NDArray[np.bool_]:
    """Which columns the numbers do not show to be votes. A column of zeros changes no share, and passes."""
    (rows, count), used = votes.shape, np.asarray(votes.any(axis=0))
    own, total = votes - votes.mean(axis=0), votes.sum(axis=1, keepdims=True)
    rest = total - total.mean() - own
    covariance, spread, of_rest = ((x * y).sum(axis=0) for x, y in ((own, rest), (own, own), (rest, rest)))
    varies = spread > 1e-12
    can_rank = 3 * count < rows and count <= 100
    if can_rank and np.linalg.matrix_rank(own.T @ own, hermitian=True) < varies.sum() - 1:
        return used  # two sets of columns each add up, as votes and their percentages do
    falls = varies & (covariance < -spread / 4)
    # Every item has a vote, so a column that some row holds alone is a class.
    held_alone = (votes == 0).any(axis=0) & ((votes == total) & (votes > 0)).any(axis=0)
    equal_totals = np.allclose(total, total[0])
    four_errors_below_zero = (rows >= FEW_ROWS) & (covariance**2 * (rows + 14) > 16 * spread * of_rest)
    short_with_two_winners = count == 2 and rows < FEW_ROWS and (2 * votes < total).any(axis=0).all()
    passes = falls & (held_alone | equal_totals | four_errors_below_zero) | short_with_two_winners
    return used & ~passes
