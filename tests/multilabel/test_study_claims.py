"""The records here are constructed, with effects planted in them, to test the studies' claims and pages."""

import re
import runpy

import matplotlib.pyplot as plt
import numpy as np
import pytest

from properlabels.book import parameters
from properlabels.claims.cmll import contrasts
from properlabels.claims.cmll.studies import CLAIMS
from properlabels.experiments import Selection
from properlabels.experiments.multilabel import EXPERIMENT, scores
from properlabels.records import Record, Status
from properlabels.report import export, show
from properlabels.report.cmll import studies

BINS = {"count": [900, 100], "positives": [90, 50], "predicted": [0.1, 0.5]}
NAMES = ("ace", "mce", "ece", "log_loss", "map", "hidden_log_loss")


def invent(study, error, epoch=lambda run: 3, **selection):
    """A record for each run, with every score near ``error(run, stage)``."""
    rng, records = np.random.default_rng(0), []
    for run in EXPERIMENT.grid(Selection("reduced", study=study, **selection)):
        metrics, epochs = {"afterwards_hidden_log_loss": 0.3}, run.settings["epochs"]
        details = {
            "curves": dict.fromkeys(("map", "ace", "log_loss"), np.linspace(0.1, 0.2, epochs).tolist())
        }
        for stage, prefix in scores.STAGES.items():
            values = dict.fromkeys(NAMES, error(run, stage) + rng.normal(scale=1e-4))
            metrics |= {prefix + name: value for name, value in values.items()}
            metrics[f"{prefix}epoch"] = epochs if stage == "last" else epoch(run)
            details[stage] = {"bins": BINS, "platt": {"bins": BINS, "scores": dict.fromkeys(NAMES, 0.05)}}
        records.append(Record(run, Status.OK, metrics, details))
    return records


def verdicts(records):
    return {claim.id.removeprefix("cmll/"): claim.check(records).verdict.value for claim in CLAIMS}


def test_without_records_nothing_is_decided():
    assert set(verdicts([]).values()) == {"not-run"}


@pytest.mark.parametrize(
    ("better_at", "shown"),
    [
        ("best", {"end-to-end", "end-to-end-placebo", "hidden-label", "hidden-label-joint-training"}),
        ("common", {"common-stopping-rule"}),
        ("last", {"end-to-end-last-epoch"}),
    ],
)
def test_each_claim_reads_its_own_epoch_and_can_go_either_way(better_at, shown):
    def error(run, stage):
        if run.method in ("cmll", "odds_ratio") and run.settings.get("weight", 1) == 1:
            return 0.2 if stage == better_at else 0.4
        return 0.3

    found = verdicts(
        [r for study in ("end-to-end", "stopping", "hidden-label") for r in invent(study, error)]
    )
    # The paper's own claim is tested on stand-in runs, so it can be no more than partly reproduced.
    good = dict.fromkeys(shown, "reproduced") | (
        {"end-to-end": "partly-reproduced"} if "end-to-end" in shown else {}
    )
    assert found == dict.fromkeys(found, "not-reproduced") | good


def test_the_claim_says_when_cmll_was_cut_off():
    def evidence(epoch):
        records = invent(
            "end-to-end", lambda run, stage: 0.3, epoch, backbones=["small"], methods=["bce", "cmll"]
        )
        return CLAIMS[0].check(records).evidence

    # The last tenth of 70 epochs begins at the 64th.
    assert "All 5 runs of CMLL were trained past their best epoch" in evidence(lambda run: 63)
    assert "In 2 of 5 runs, CMLL's best epoch fell in the last 10%" in evidence(lambda run: 61 + run.seed)


def test_a_table_gives_each_error_its_floor_and_hides_no_lost_run():
    *kept, lost = invent("end-to-end", lambda run, stage: 0.3, backbones=["small"], methods=["bce"])
    runs = contrasts.study("end-to-end", [*kept, Record(lost.run, Status.DIVERGED)]).only(backbone="small")
    table = export.text(studies.scores_table(runs, studies.MAIN, "last"))
    assert table.loc["BCE", ["Seeds", "Epoch"]].tolist() == ["4 (1 diverged)", "70"]
    assert table.loc["BCE with Platt scaling", "ACE"] == "0.0500"
    assert table.loc["CMLL", "ACE"] == "not run"
    # The mean distance of a normal variable from its mean is its standard deviation times sqrt(2 / pi).
    assert float(table.loc["BCE", "ACE floor"]) == pytest.approx((0.01 + 0.05) / 2 * 0.798, rel=0.1)


@pytest.mark.parametrize(
    ("selection", "done", "answered"),
    [
        (None, 0, False),
        ({"seeds": [0], "methods": ["bce"], "backbones": ["small"]}, 1, False),
        ({}, 70, True),
    ],
)
def test_the_chapter_on_whole_networks_runs_on_any_part_of_its_grid(
    checkout, monkeypatch, selection, done, answered
):
    def error(run, stage):
        return 0.15 if run.method == "cmll" else 0.3

    records = [] if selection is None else invent("end-to-end", error, **selection)
    values = {}
    monkeypatch.setattr(parameters, "stored_records", lambda namespace: records)
    monkeypatch.setattr(show, "values", lambda **named: values.update(named))
    monkeypatch.setattr(show, "figure", lambda fig, **described: plt.close(fig))
    path = checkout / "notebooks" / "cmll_experiment_end_to_end.py"
    with plt.rc_context():
        runpy.run_path(path)
    assert set(re.findall(r"{{ (\w+)", path.read_text())) == set(values)
    assert (values["done"], values["best_small"].startswith("0.500")) == (done, answered)
