"""The verdicts that a claim can get."""

from enum import StrEnum
from typing import Literal

Scale = Literal["paper", "reduced"]
"""Whether runs have the paper's networks and data, or smaller ones that stand in for them."""


class Verdict(StrEnum):
    """The first four are for mathematics and printed tables, the rest for experiments."""

    HOLDS = "holds"
    HOLDS_WITH_CONDITIONS = "holds-with-conditions"
    MISPRINT = "misprint"
    """Wrong as printed, by a slip whose correction leaves the argument standing."""
    REFUTED = "refuted"
    REPRODUCED = "reproduced"
    PARTLY_REPRODUCED = "partly-reproduced"
    INCONCLUSIVE = "inconclusive"
    """It was run, and the intervals are too wide to say."""
    NEGLIGIBLE = "negligible"
    """The effect is real, and smaller than the margin."""
    NOT_REPRODUCED = "not-reproduced"
    NOT_RUN = "not-run"

    @property
    def words(self) -> str:
        """For a sentence, such as "partly reproduced"."""
        return self.value.replace("-", " ")

    def at(self, scale: Scale | None) -> str:
        """The verdict with its scale. Reduced runs can neither reproduce a paper nor fail to."""
        if scale == "reduced":
            return f"{self.words.replace('reproduced', 'seen')} in reduced runs"
        return f"{self.words} at the paper's scale" if scale else self.words
