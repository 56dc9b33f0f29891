"""``properlabels claims`` on the published records."""

import contextlib
import io
import json
from dataclasses import replace

import pytest

from properlabels import claims, cli
from properlabels.claims import ledger, text
from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import printed
from properlabels.evidence import across_datasets
from properlabels.experiments.soft_labels import protocol


@pytest.fixture(scope="module")
def entries():
    """Those that read records or printed tables. tests/theory runs the rest."""
    ids = [claim.id for claim in claims.all_claims() if "_theory_" not in claim.chapter]
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert cli.main(["claims", *ids, "--json"]) == 0
    listed = json.loads(out.getvalue(), parse_constant=pytest.fail)
    assert len({entry["id"] for entry in listed}) == len(listed)
    return {entry["id"]: entry for entry in listed}


def interval(effects, dataset, contrast):
    (found,) = (e for e in effects if e["dataset"] == dataset and e["contrast"].startswith(contrast))
    return found["estimate"], found["low"], found["high"]


def test_the_ledger_is_whole_and_agrees_with_an_independent_reanalysis(entries):
    for name, entry in entries.items():
        if ledger.is_experiment(entry) and entry["verdict"] != "not-run":
            assert entry["effects"], name
            assert entry["summary"], name
            assert entry["scale"] in ("paper", "reduced"), name
            assert all(e["low"] <= e["estimate"] <= e["high"] for e in entry["effects"]), name
        if entry["verdict"] in ("refuted", "not-reproduced") and entry["place"] != ledger.OWN:
            assert entry["reply"], name
        if entry["verdict"] == "reproduced":
            assert entry["reply"] is None, name

    order = entries["soft/order-uci"]
    for effects, dataset, contrast, expected in [
        (order["effects"], "har", "T1OC minus LS", (0.31, -0.11, 0.73)),
        (order["overall"], "all", "T1OC minus LS", (0.87, 0.63, 1.11)),
        (order["overall"], "all", "T1OC minus Hard", (2.65, 2.22, 3.08)),
    ]:
        assert interval(effects, dataset, contrast) == pytest.approx(expected, abs=0.006)
    assert not any("GLLE" in e["contrast"] or "LIB" in e["contrast"] for e in order["effects"])
    assert entries["soft/table-1"]["verdict"] == entries["cmll/table-1-cell"]["verdict"] == "misprint"

    gains = across_datasets(soft.gains(soft.runs_of("paper", protocol.UCI), "t1oc", "ls"))
    assert (gains.low, gains.high) == pytest.approx((-0.28, 2.02), abs=0.006)
    ratio = across_datasets(cmll.compare_losses(cmll.heads(), "cmll", "bce", ["ace"]))
    assert (ratio.estimate, ratio.low, ratio.high) == pytest.approx((1.24, 1.06, 1.44), abs=0.006)


def test_the_words_tell_the_scale_and_keep_our_claims_apart(entries):
    theirs, _, ours = text.ledger(list(entries.values())).partition("What this book adds")
    for name, entry in entries.items():
        assert f"[{name}]" in (ours if entry["place"] == ledger.OWN else theirs)
    assert "at the paper's scale. [soft/order-uci]" in theirs
    assert "in reduced runs. [cmll/dependence-helps]" in theirs
    assert "$" not in theirs + ours


def test_the_printed_order_falls_only_to_a_clear_upset(monkeypatch):
    check, key = claims.get("soft/printed-order").check, ("mnist", 1000, "ls")
    assert check().verdict == "holds-with-conditions"
    assert "p = 0.29" in check().evidence
    for mean, verdict in ((0.9, "holds"), (0.99, "refuted")):
        monkeypatch.setitem(printed.CELLS, key, replace(printed.CELLS[key], mean=mean))
        assert check().verdict == verdict


def test_one_claim_can_be_named_and_a_typo_is_refused(capsys):
    assert cli.main(["claims", "cmll/table-1-cell"]) == 0
    out = capsys.readouterr().out
    assert out.startswith("What the CMLL paper claims: Theorems and printed tables\n")
    assert "Verdict: misprint. [cmll/table-1-cell]" in out and "LDACE-CCL" in out
    assert cli.main(["claims", "soft/order-ucl"]) == 2
    assert "Did you mean 'soft/order-uci'?" in capsys.readouterr().err
