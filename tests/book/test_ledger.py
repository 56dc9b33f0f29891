"""The ledger's tables."""

import re

from properlabels.report import ledger


def entry(verdict, chapter):
    text = {"id": "soft/x", "place": "Table 1", "statement": "S.", "evidence": "E.", "repair": None}
    return text | {"verdict": verdict, "chapter": chapter}


def test_a_verdict_links_to_its_own_anchor():
    assert re.findall(r"`(.*?)`", ledger.linked(entry("not-run", "a"))) == ["not run <claim-soft-x>"]


def test_a_group_with_no_claims_gets_no_table():
    text = ledger.sections({"Mathematics": [entry("holds", "a")], "Experiments": []})
    assert text.count("{list-table}") == 1
    assert "Experiments" not in text


def test_an_effect_is_in_view_once_and_the_reply_is_folded():
    row = entry("inconclusive", "a") | {"summary": "A is 1 point up.", "reply": "Few seeds."}
    row["evidence"] = "A is 1 point up. Undecided on HAR."
    shown, folded = ledger.table([row]).split("<details>")
    assert "A is 1 point up." in shown
    assert "A is 1 point up." not in folded
    assert "Undecided on HAR." in folded
    assert "**The authors' best reply.** Few seeds." in folded
