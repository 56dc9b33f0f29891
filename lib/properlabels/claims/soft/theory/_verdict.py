"""How the soft-label checks turn what they computed into a verdict."""

from properlabels.claims.model import Verdict
from properlabels.theory.soft.cases import Comparison


def verdict_of(*results: Comparison | bool, needs_conditions: bool = False) -> Verdict:
    """Refuted unless every result passed. ``needs_conditions`` says that a witness broke a wider reading."""
    if not all(not result.failures if isinstance(result, Comparison) else result for result in results):
        return Verdict.REFUTED
    return Verdict.HOLDS_WITH_CONDITIONS if needs_conditions else Verdict.HOLDS
