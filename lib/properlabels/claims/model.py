"""A claim is a statement with a function that decides it."""

from collections.abc import Callable
from dataclasses import dataclass

from properlabels.evidence import Decision, Effect, Verdict
from properlabels.evidence.verdict import Scale

__all__ = ["Claim", "Finding", "Verdict"]


@dataclass(frozen=True)
class Finding:
    """What a check found. ``evidence`` is a sentence or two of Markdown, made from the computed values."""

    verdict: Verdict
    evidence: str
    effects: tuple[Effect, ...] = ()
    """For an experiment, one effect for each data set and contrast."""
    summary: str = ""
    """For an experiment, the direction and size of its main effect, in words."""
    decision: Decision | None = None
    """For an experiment, what was expected and the answer of each data set."""

    @property
    def scale(self) -> Scale | None:
        """For an experiment that has run, whether its runs were the paper's or reduced ones."""
        return self.decision.scale if self.decision and self.verdict is not Verdict.NOT_RUN else None

    @property
    def words(self) -> str:
        """The verdict with its scale, such as "not seen in reduced runs"."""
        return self.verdict.at(self.scale)


@dataclass(frozen=True)
class Claim:
    """A claim of a paper, or of this book. The text fields are Markdown, with ``$...$`` for maths."""

    id: str
    """Such as ``soft/theorem-4.1``. The part before the slash is the paper's prefix."""
    place: str
    """Where the paper makes it, such as ``Theorem 4.1``; ``This book`` for repairs and extensions."""
    statement: str
    check: Callable[..., Finding]
    """It needs no argument. One that reads records also takes a list of them, in place of the stored ones."""
    chapter: str
    """The page with the evidence, such as ``notebooks/soft_theory_risk``."""
    repair: str | None = None
    reply: str | None = None
    """The best answer that the authors could give. Every refutation of a paper's claim has one."""
