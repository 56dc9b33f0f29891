"""The records here are constructed, with effects planted in them, to test the tables and the verdicts."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from properlabels.claims.cmll import contrasts, printed
from properlabels.data.multilabel import read_voc
from properlabels.evidence import Runs
from properlabels.experiments import Selection
from properlabels.experiments.multilabel import EXPERIMENT, protocol
from properlabels.papers import CMLL
from properlabels.records import Record, Status, load
from properlabels.report import export
from properlabels.report.cmll import items, tables


def numbered(number, records):
    return export.text(items.ITEMS[f"Table {number}"].draw(items.published(records)))


def invent(profile, errors, study=None, **selection):
    """A record for each run, with all of its calibration errors near ``errors(run)``."""
    rng, records = np.random.default_rng(0), []
    for run in EXPERIMENT.grid(Selection(profile, study=study, **selection)):
        error = errors(run) + rng.normal(scale=1e-4)
        metrics = dict.fromkeys(["ace", "mce", "pair_log_loss", "validation_log_loss", "hamming"], error)
        metrics["map"] = 1 - error
        records.append(Record(run, Status.OK, metrics | {f"last_{k}": v for k, v in metrics.items()}))
    return records


def test_the_printed_values_are_the_papers(shared):
    with (shared / "reference" / "cmll-tables.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {
        (r["dataset"], r["backbone"], r["metric"], r["method"]): float(r["value"]) for r in rows
    } == printed.PRINTED
    assert printed.impossible_cells() == [("voc2012", "vit_b_32", "ldace_ccl")]


def test_predicting_no_label_on_voc2012_beats_ten_printed_hamming_losses(real_data):
    labels = read_voc(real_data / "samples" / "voc2012_labels", 2012, "val").labels
    assert labels.targets.sum() / labels.mask.sum() == printed.POSITIVE_SHARE["voc2012"]
    assert labels.resolve("positive").targets.mean() == pytest.approx(printed.SHARE_WITH_DIFFICULT)
    assert len(printed.worse_than_no_label("voc2012")) == 10


def test_without_records_a_table_has_only_the_papers_rows():
    table = numbered(2, [])
    assert table.loc[("ViT-B/32", "ACE", "paper"), "CMLL (released)"] == "0.0020"
    assert set(table.index.get_level_values(2)) == {"paper"}


def test_cells_fill_in_only_from_their_own_protocol():
    chosen = {"datasets": ["wider"], "backbones": ["resnet50"], "methods": ["cmll"], "seeds": [0]}
    (record,) = invent("paper", lambda run: 0.25, **chosen)
    others = [
        *invent("paper", lambda run: 0.5, options={"pretrained": True}, **chosen),
        *invent("paper", lambda run: 0.9, options={"epochs": 1}, **chosen),
        replace(record, run=replace(record.run, version="0.1", seed=1)),
        Record(
            replace(
                record.run,
                method="bce",
                settings={k: v for k, v in record.run.settings.items() if k != "weight"},
            ),
            Status.DIVERGED,
        ),
    ]
    table = numbered(3, [record, *others])
    ours, pretrained = (table.loc["ResNet-50", "ACE", f"here, pretrained {each}"] for each in (False, True))
    assert float(ours["CMLL (released)"].split()[0]) == pytest.approx(0.25, abs=1e-3)
    assert (ours["BCE"], ours["SPA"]) == ("1 of 1 diverged, 1 of 5 seeds run", "not run")
    assert float(pretrained["CMLL (released)"].split()[0]) == pytest.approx(0.5, abs=1e-3)
    assert table.loc["ViT-B/32"].loc["ACE"].index.tolist() == ["paper", "here"]


def test_a_run_that_leaves_out_unreadable_images_fills_its_cell_once():
    chosen = {"datasets": ["coco2014"], "backbones": ["resnet50"], "methods": ["cmll"], "seeds": [0]}
    skipping = invent("paper", lambda run: 0.25, options={"unreadable": "skip"}, **chosen)
    assert list(Runs.of(CMLL, "paper", None, skipping).records) == skipping
    assert (
        len(Runs.of(CMLL, "paper", None, skipping + invent("paper", lambda run: 0.25, **chosen)).records) == 1
    )


def test_the_runs_of_a_sweep_are_never_averaged_together():
    records = invent("quick", lambda run: run.settings["weight"], "lambda", methods=["cmll"])
    table = tables.scores_by_loss(Runs.of(CMLL, "quick", "lambda", records, methods=["cmll"]), ["ace"])
    assert {name: cell.value for name, cell in table["ACE"].items()} == pytest.approx(
        {f"CMLL (released), weight {weight}": weight for weight in (0.1, 0.3, 3.0)}, abs=1e-3
    )


def test_copies_of_a_data_set_are_never_averaged_together():
    records = invent("reduced", lambda run: 0.1, datasets=["yeast"], methods=["bce"])
    stray = replace(records[0], run=replace(records[0].run, data="another copy"))
    assert list(contrasts.study(None, [stray, *records]).records) == records


def test_tuning_looks_at_validation_only_and_needs_every_candidate():
    records = []
    for study in ("wide", "lambda", "batch-size"):
        for record in invent(
            "reduced", lambda run: 0.1, study, datasets=["yeast"], methods=["cmll"], seeds=[0]
        ):
            weight = record.run.settings["weight"]
            records.append(
                replace(record, metrics={"validation_log_loss": abs(weight - 0.3), "ace": 1 / weight})
            )
    assert [record.run.settings["weight"] for record in contrasts.tuned(records).records] == [0.3]
    assert not contrasts.tuned(records[:-1]).records


@pytest.mark.parametrize("study", [None, *protocol.STUDIES, protocol.HIDDEN_LABEL])
def test_the_published_grids_are_whole_and_come_from_committed_code(checkout, study):
    found = contrasts.study(study, load(checkout / "results", "multilabel*")).records
    assert {replace(r.run, data="") for r in found} >= set(EXPERIMENT.grid(Selection("reduced", study=study)))
    assert all(record.settled and "dirty" not in record.provenance["commit"] for record in found)
