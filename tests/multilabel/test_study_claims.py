"""The CMLL paper's experimental claims and ours, on constructed records with effects planted in them."""

from functools import cache

import numpy as np
import pytest

from properlabels import claims
from properlabels.claims.cmll import contrasts, experiments, studies
from properlabels.evidence import Runs
from properlabels.papers import CMLL
from properlabels.records import Record, Status
from properlabels.report import export
from properlabels.report.cmll.studies import ace_floor, comparison_table, hidden_label_table

ERRORS = ("ace", "mce", "log_loss", "hamming", "correlation_gap", "hidden_log_loss", "validation_log_loss")
HEADS = (None, "wide")
TUNING = ("wide", "lambda", "knobs", "batch-size")
HIDDEN = ("hidden-label", "hidden-label-logistic")


@cache
def planned(study):
    return Runs.of(CMLL, *(("paper", None) if study == "paper" else ("reduced", study)), []).planned


def invent(grids, error, **special):
    """A record for each run, with every error near ``error(run)``, except the metrics given by name."""
    rng, records = np.random.default_rng(0), []
    for run in (run for study in grids for run in planned(study)):
        value = error(run) + rng.normal(scale=1e-5)
        metrics = dict.fromkeys(ERRORS, value) | {"map": 1 - value, "epoch": 3}
        metrics |= {name: read(run) + rng.normal(scale=1e-5) for name, read in special.items()}
        details = {"best": {"temperature": {"scores": {"log_loss": 0.25}}}}
        if run.experiment == "multilabel-recalibrated":
            details = {"recalibration": "shared"}
        records.append(Record(run, Status.OK, metrics, details))
    return records


def check(name, records):
    return claims.get(f"cmll/{name}").check(records)


def test_without_records_nothing_is_decided():
    from_runs = [claim for claim in (*experiments.CLAIMS, *studies.CLAIMS) if claim.id != "cmll/table-1-cell"]
    assert {claim.check([]).verdict for claim in from_runs} == {"not-run"}


@pytest.mark.parametrize(("sign", "verdict"), [(1, "reproduced"), (-1, "not-reproduced")])
@pytest.mark.parametrize(
    ("name", "grids"),
    [
        ("tables-1-3", ["paper"]),
        ("best-calibrated", HEADS),
        ("dependence-helps", HEADS),
        ("keeps-accuracy", HEADS),
        ("improper-baselines", HEADS),
        ("end-to-end", ["end-to-end"]),
        ("equal-tuning", TUNING),
        ("hidden-label", HIDDEN),
    ],
)
def test_each_claim_can_go_either_way_and_tells_its_scale(name, grids, sign, verdict):
    lead = {"cmll": -0.1, "odds_ratio": -0.1, "bce": 0}
    found = check(name, invent(grids, lambda run: 0.3 + sign * lead.get(run.method, 0.1)))
    assert (found.verdict, found.scale) == (verdict, "paper" if name == "tables-1-3" else "reduced")


@pytest.mark.parametrize(
    ("gap", "log_loss", "verdict"),
    [(0.2, 0.4, "reproduced"), (0.2, 0.2, "not-reproduced"), (0.4, 0.4, "not-reproduced")],
)
def test_the_penalty_must_both_close_the_gap_and_cost_log_loss(gap, log_loss, verdict):
    def for_cmll(value):
        return lambda run: value if run.method == "cmll" else 0.3

    records = invent(HEADS, for_cmll(log_loss), correlation_gap=for_cmll(gap))
    assert check("penalty-aim", records).verdict == verdict


def test_whole_networks_are_never_averaged_and_late_epochs_are_counted():
    def error(run):
        return {"small": 0.6, "resnet18": 0.15}[run.settings["backbone"]] if run.method == "cmll" else 0.3

    records = invent(["end-to-end"], error)
    for record in records:  # the last tenth of 70 epochs begins at the 64th
        if record.run.settings["backbone"] == "small":
            record.metrics["epoch"] = 61 + record.run.seed
    found = check("end-to-end", records)
    assert {e.first: e.estimate for e in found.effects if e.metric.name == "ace"} == pytest.approx(
        {"CMLL on the small network": 2, "CMLL on ResNet-18": 0.5}, rel=1e-3
    )
    assert "In 2 of 10 runs, CMLL's best epoch fell in the last 10%" in found.evidence


def test_the_rival_is_the_recalibrated_score_and_never_the_raw_one():
    records = invent([*HEADS, "recalibrated"], lambda run: 0.2 if "recalibrated" in run.experiment else 0.3)
    found = check("recalibrated-bce", records)
    assert found.verdict == "reproduced"
    behind = {effect.dataset: effect.estimate for effect in found.effects if effect.first == "CMLL"}
    assert behind.pop("voc2007") == pytest.approx(0.3 - 0.25, abs=1e-4)
    assert list(behind.values()) == pytest.approx([0.3 - 0.2] * 6, abs=1e-4)

    without = check("recalibrated-bce", [r for r in records if "recalibrated" not in r.run.experiment])
    assert without.decision.answers["yeast"] == "missing"


def test_one_loss_that_beats_the_rival_is_enough_to_contradict_the_claim():
    records = invent([*HEADS, "recalibrated"], lambda run: 0.1 if run.method == "spa" else 0.3)
    assert check("recalibrated-bce", records).verdict == "not-reproduced"


def test_the_regression_with_features_faces_both_heads():
    def error(run):
        if run.method == "logistic":
            return {"features-and-labels": 0.1, "labels": 0.2}[run.settings["inputs"]]
        return 0.5 if run.settings["width"] else 0.3

    records = invent(HIDDEN, error, afterwards_hidden_log_loss=lambda run: 0.7)
    assert [e.estimate for e in check("hidden-label", records).effects] == pytest.approx([0.3] * 3, abs=1e-4)
    table = export.text(hidden_label_table(*(contrasts.study(name, records) for name in HIDDEN)))
    assert list(table["yeast"]) == ["0.300", "0.500", "0.300", "0.500", "0.700", "0.700", "0.100", "0.200"]


def test_a_comparison_with_no_runs_says_so():
    records = invent(HEADS, lambda run: 0.6 if run.method == "cmll" else 0.3)
    models = {"Heads": contrasts.heads(records), **contrasts.networks(records)}
    found = {name: contrasts.compare_losses(runs, "cmll", "bce", ["ace"]) for name, runs in models.items()}
    table = export.text(comparison_table(found))["ACE, ratio"]
    assert table["Heads"].startswith("2.00")
    assert table["ResNet-18"] == "not run"


def test_the_floor_is_the_mean_gap_that_chance_leaves():
    bins = {"count": [900, 100], "positives": [90, 50], "predicted": [0.1, 0.5]}
    runs = contrasts.study(None, [Record(planned(None)[0], Status.OK, {}, {"best": {"bins": bins}})])
    # The mean distance of a normal variable from its mean is its standard deviation times sqrt(2 / pi).
    assert ace_floor(runs) == pytest.approx((0.01 + 0.05) / 2 * 0.798, rel=0.1)


def test_tuning_is_compared_on_the_same_heads_and_data():
    records = invent(TUNING, lambda run: 0.9 if (run.method, run.dataset) == ("cmll", "enron") else 0.3)
    before, after = contrasts.with_and_without_tuning(records, "ace").values()
    assert [e.dataset for e in before] == [e.dataset for e in after] == ["birds", "emotions", "yeast"]
    assert [e.cells for e in before] == [e.cells for e in after]
