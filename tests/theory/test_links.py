"""The ledger's link for a claim lands at its anchor, so the text there must give the verdict."""

import re

import pytest

from properlabels.claims import Verdict
from properlabels.claims.cmll import theory as cmll
from properlabels.claims.soft import theory as soft

WORDS = {Verdict.REFUTED: r"is false|fails", Verdict.MISPRINT: r"misprint"}


@pytest.mark.parametrize(
    "claim", [claim for claim in (*soft.CLAIMS, *cmll.CLAIMS) if claim.reply], ids=lambda claim: claim.id
)
def test_the_first_line_under_the_anchor_of_a_faulty_claim_says_so(checkout, claim):
    script = (checkout / f"{claim.chapter}.py").read_text("utf-8")
    first_line = script.partition(f"<!-- claim: {claim.id} -->")[2].lstrip("#\n ").splitlines()[0]
    said = {verdict for verdict, words in WORDS.items() if re.search(words, first_line)}
    assert said == {claim.check().verdict} & set(WORDS)
