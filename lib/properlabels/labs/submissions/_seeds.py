"""Learn a class's seed without letting one student choose it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from properlabels import locations
from properlabels.errors import InputError
from properlabels.labs.submissions._folder import Submission

_QUORUM = 3  # fewer students than this cannot vouch for a seed
_BOOK = 0  # the seed of the copies on the book's site


def remember_seed(seed: int) -> None:
    """Note that this computer handed out labs with this seed."""
    _folder().mkdir(parents=True, exist_ok=True)
    (_folder() / str(seed)).touch()


def class_seeds(lab: str, submissions: Sequence[Submission]) -> list[int]:
    """The seeds that a class was given. The first also marks the notebooks that claim any other.

    It is the seed of a majority, or else the commonest that this computer handed out. If the majority took
    the book's own copy, the instructor's seed counts beside it.
    """
    claims = {(one.student, one.seed) for one in submissions}
    votes = Counter(seed for _, seed in claims if seed is not None).most_common()
    issued = {int(path.name) for path in _folder().glob("*") if path.name.isdecimal()} or {_BOOK}
    if votes and votes[0][1] >= _QUORUM and 2 * votes[0][1] > sum(count for _, count in votes):
        others = [seed for seed, count in votes[1:] if seed in issued or count >= _QUORUM]
        return [*others[:1], _BOOK] if votes[0][0] == _BOOK else [votes[0][0]]
    trusted = [vote for vote in votes if vote[0] in issued] if votes else [(seed, 0) for seed in issued]
    if len(trusted) == 1 or (trusted and trusted[0][1] > trusted[1][1]):
        return [trusted[0][0]]
    seen = ", ".join(f"{seed} ({count})" for seed, count in votes[:5]) or "none"
    raise InputError(
        f"The class seed of {lab} is unclear. Seeds in the notebooks, with their counts of students: {seen}. "
        "Pass the --seed that you gave to 'labs build'; the default there is 0."
    )


def _folder() -> Path:
    return locations.cache_dir() / "lab-seeds"
