"""The records here are constructed, with effects planted in them, to test the tables and the verdicts."""

import csv
import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from properlabels import claims
from properlabels.book import parameters
from properlabels.book.experiment import Results
from properlabels.claims.cmll import coco, contrasts, printed
from properlabels.claims.cmll.recipe import ACE_READINGS, MAP_READINGS, nearest_runs
from properlabels.data.multilabel import official, read_voc
from properlabels.data.multilabel.official import RESIZED_VOC2007
from properlabels.evidence import Runs
from properlabels.experiments import Context, Selection, plan
from properlabels.experiments.multilabel import EXPERIMENT, protocol
from properlabels.papers import CMLL
from properlabels.records import Record, Status, load
from properlabels.report import export
from properlabels.report.cmll import any_runs, items, recipe, tables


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
    assert "marked" not in items.ITEMS["Table 2"].caption(items.published([]))


def with_scores(records, data="", **metrics):
    return [replace(r, run=replace(r.run, data=data), metrics={**r.metrics, **metrics}) for r in records]


def test_table_1_has_the_nearest_rows_with_their_data_and_scale():
    frozen = with_scores(invent("reduced", lambda run: 0.1, datasets=["voc2007"]), RESIZED_VOC2007)
    scratch = with_scores(invent("reduced", lambda run: 0.6, "from-scratch"), "official", auc=0.87)
    column = numbered(1, frozen + scratch)["BCE"]["ResNet-50"]
    assert column["mAP"].index.tolist() == [
        "paper",
        "VOC2007 at 112 pixels",
        "resized VOC2007 with frozen features",
    ]
    assert column["AUC"].to_dict() == {"VOC2007 at 112 pixels": "0.8700"}
    table, selection = items.ITEMS["Table 1"], items.published(frozen + scratch)
    assert table.status(selection) == "not run"
    assert "one seed" in table.caption(selection) and '"here"' not in table.caption(selection)
    both = contrasts.study(None, frozen), contrasts.study("from-scratch", scratch)
    assert tables.origin(*both) == "On resized VOC2007 and VOC2007. Profile `reduced`, 1 to 5 seeds."
    assert "112" not in table.caption(items.published(frozen))
    assert set(numbered(2, frozen + scratch).index.get_level_values(2)) == {"paper"}


def test_a_folder_that_is_not_the_benchmark_fills_none_of_its_table(small_voc, tmp_path, capsys):
    options = {"network": "small", "resolution": 8, "epochs": 1}
    namespace = {"profile": "paper", "datasets": "voc2012", "methods": "bce", "seeds": 0, "options": options}
    namespace |= {"workers": 0, "data_dir": small_voc, "results_dir": tmp_path / "runs", "published": False}
    results = Results.of(parameters.read("multilabel", namespace), items.published)
    assert len(results.own.finished) == 1
    assert not items.ITEMS["Table 1"].runs(results.every).records
    assert all("which is not that benchmark" in item.subject for item in items.of_selection(results.own))
    assert "has 10 examples with 20 labels, and not 5717" in capsys.readouterr().err

    standard = plan.make(EXPERIMENT, Selection("paper", ["voc2012"]), Context(small_voc)).runs
    assert not Runs.of(CMLL, "paper", None, [Record(run, Status.OK) for run in standard]).records


def test_the_resized_voc2007_is_the_benchmark_and_other_labels_are_not(real_data):
    (run,) = plan.make(EXPERIMENT, Selection(study="from-scratch", methods=["bce"]), Context(real_data)).runs
    assert (run.experiment, run.data) == ("multilabel-from-scratch", RESIZED_VOC2007)
    labels = read_voc(real_data / "samples" / "voc2012_labels", 2012, "val").labels
    _, counts = official.OFFICIAL["voc2012"]
    assert official.split_difference(labels, counts) is None
    assert "present labels" in official.split_difference(labels.resolve("positive"), counts)


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ((0.4, 0.86, 0.9), "as AUC and pooled AUC, but not as mAP"),
        ((0.4, 0.85, 0.86), "as pooled AUC, but not as mAP"),
        ((0.4, 0.8, 0.85), "stays more than 0.05 below"),
        ((0.9, 0.99, 0.99), "as mAP, AUC and pooled AUC. With one seed,"),
    ],
)
def test_the_answer_on_the_recipe_follows_its_records(scores, words):
    metrics = dict(zip(MAP_READINGS, scores, strict=True)) | dict.fromkeys(ACE_READINGS, 0.02)
    records = with_scores(
        invent("reduced", lambda run: 0, "from-scratch"), **metrics | {"ace_macro_10": 0.14}
    )
    assert words in recipe.answer(nearest_runs(records))
    # The geometric mean of 0.1533 / 0.14 and 0.14 / 0.1265:
    assert "**ACE by label in 10 bins**, which is off by a factor of 1.10" in recipe.nearest_ace(
        nearest_runs(records)
    )
    assert "of BCE is" in recipe.nearest_ace(nearest_runs([r for r in records if r.run.method == "bce"]))
    assert "has not been run" in recipe.answer(nearest_runs([]))


def test_perfect_predictions_of_the_released_coco_labels_reach_the_ceiling(real_data, monkeypatch):
    path = real_data / "samples/coco2017_subset/annotations/instances_val2017.json"
    ids = [category["id"] for category in json.loads(path.read_text())["categories"]]
    assert sorted(ids) == list(coco.CATEGORY_IDS)
    targets = np.array(ids)[:, None] - 1 == np.arange(80)
    with pytest.warns(UserWarning, match="No positive class"):
        assert average_precision_score(targets, targets) == pytest.approx(71 / 80)
    assert coco.ceiling(ids) == Fraction(71, 80)
    found = claims.get("cmll/coco-ceiling").check()
    assert (found.verdict, "14 are higher" in found.evidence) == ("refuted", True)
    monkeypatch.setattr(coco, "CATEGORY_IDS", range(1, 81))
    assert claims.get("cmll/coco-ceiling").check().verdict != "refuted"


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
    table = any_runs.scores(Runs.of(CMLL, "quick", "lambda", records, methods=["cmll"]), ["ace"])
    assert {name: cell.value for name, cell in table.loc["Wide head", "ACE"].items()} == pytest.approx(
        {f"CMLL (released), λ = {weight:g}": weight for weight in (0.1, 0.3, 3.0)}, abs=1e-3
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
