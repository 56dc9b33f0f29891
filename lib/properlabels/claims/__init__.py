"""The claims of the papers and of this book, each with the check that decides it, in a folder a paper."""

import importlib
import pkgutil
from collections.abc import Iterator

from properlabels import papers
from properlabels.claims.model import Claim, Finding, Verdict
from properlabels.errors import unknown

__all__ = ["Claim", "Finding", "Verdict", "all_claims", "get"]


def all_claims() -> list[Claim]:
    """Every claim, paper by paper, with theory before experiments."""
    return [claim for prefix in papers.PAPERS for claim in _of_paper(prefix, theory_first=True)]


def get(claim_id: str) -> Claim:
    """The claim with that id. The theory, which is slow to import, is searched last."""
    if (prefix := claim_id.partition("/")[0]) in papers.PAPERS:
        for claim in _of_paper(prefix, theory_first=False):
            if claim.id == claim_id:
                return claim
    raise unknown("claim", claim_id, (claim.id for claim in all_claims()))


def _of_paper(prefix: str, *, theory_first: bool) -> Iterator[Claim]:
    """The ``CLAIMS`` of each module in the paper's folder."""
    folder = importlib.import_module(f"{__name__}.{prefix}")
    names = sorted(module.name for module in pkgutil.iter_modules(folder.__path__))
    for name in sorted(names, key=lambda name: (name == "theory") != theory_first):
        yield from getattr(importlib.import_module(f"{folder.__name__}.{name}"), "CLAIMS", ())
