"""The paper's tables and claims, on constructed records whose answers are known."""

import csv
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest

from properlabels import records
from properlabels.claims.soft import printed
from properlabels.evidence import Runs
from properlabels.experiments import Selection
from properlabels.experiments.soft_labels import EXPERIMENT, protocol
from properlabels.papers import SOFT
from properlabels.records import Record, Status
from properlabels.report import export
from properlabels.report.soft import figures, items
from properlabels.report.soft.items import ITEMS

LEVELS = {"hard": 0.5, "ls": 0.52, "sd": 0.5, "glle": 0.4, "lib": 0.3, "t1oc": 0.6, "t2oc": 0.6, "soft": 0.9}


def constructed(accuracy, datasets=("letter",), study=None, profile="paper"):
    """Seeds shift every method alike, and each run has a little noise of its own."""
    rng = np.random.default_rng(0)
    return [
        Record(run, Status.OK, {"accuracy": accuracy(run) + 0.01 * (run.seed - 2) + rng.normal(0, 1e-4)})
        for run in EXPERIMENT.grid(Selection(profile, datasets, study=study))
    ]


def selected(found, study=None, **chosen):
    return Runs.of(SOFT, "paper", study, found, **chosen)


def test_a_lost_or_outdated_run_shows_in_its_cell():
    found = constructed(lambda run: LEVELS[run.method])
    hard, _, ls = found[:3]
    found[0], found[2] = Record(hard.run, Status.DIVERGED), replace(ls, run=replace(ls.run, version="0.1"))
    runs = selected(found)
    cells = export.text(ITEMS["Table 13"].draw(runs))["500"].tolist()
    assert cells[0].endswith("(1 of 5 diverged)")
    assert cells[1:3] == ["0.588 ± 0.021", "0.900 ± 0.032"]
    assert cells[4].endswith("(4 of 5 seeds run)")
    statuses = [ITEMS[f"Table {number}"].status(runs) for number in (13, 14, 15)]
    assert statuses == ["199 of 200 runs", "complete", "not run"]
    figure = figures.learning_curves(runs.on(["letter"]))
    assert [line.get_marker() for line in figure.axes[0].lines].count("x") == 2
    plt.close(figure)


def test_the_recovered_runs_lead_and_the_texts_stand_beside_them():
    written = constructed(lambda run: 0.7, ["letter", "kmnist"])
    runs = items.published(written + constructed(lambda run: 0.6, profile="recovered"), "quick")
    table = export.text(ITEMS["Table 13"].draw(runs))["500"]
    assert table[:3].to_dict() == {
        "Hard, recovered": "0.600 ± 0.032",
        "Hard, as written": "0.700 ± 0.032",
        "Hard, paper": "0.588 ± 0.021",
    }
    panels = ITEMS["Figure 3"].draw(runs.on(["kmnist", "har", "letter"])).axes[:3]
    assert [ax.get_title() for ax in panels] == ["KMNIST, as written", "HAR, recovered", "Letter, recovered"]
    assert list(panels[2].containers[0][0].get_ydata()) == pytest.approx([0.6] * 9, abs=1e-3)
    plt.close("all")
    assert ITEMS["Table 13"].draw(items.published(written)).index[0] == "Hard, here"


def test_a_sweep_has_not_begun_until_another_lambda_has_run():
    headline = constructed(lambda run: 0.7, ["kmnist"])
    swept = constructed(lambda run: 0.7, ["kmnist"], "weight")[:1]
    statuses = [
        ITEMS["Figure 7"].status(items.published(headline + more).on(["kmnist"])) for more in ([], swept)
    ]
    assert statuses == ["not run", "2 of 155 runs"]


def test_a_sweep_that_has_run_at_one_size_is_drawn_against_lambda():
    def accuracy(run):
        return run.settings["weight"] or 0

    planned = constructed(accuracy, ["kmnist"]) + constructed(accuracy, ["kmnist"], "weight")

    def panel(sizes):
        found = [record for record in planned if record.run.settings["train_size"] in sizes]
        return ITEMS["Figure 7"].draw(items.published(found).on(["kmnist"])).axes[0]

    one_size = panel([2000])
    assert one_size.get_xlabel() == "λ, with 2000 examples"
    points = np.concatenate([bars[0].get_xydata() for bars in one_size.containers])
    assert points == pytest.approx(np.array([[0.9] * 2, [0.85] * 2, [0.8] * 2, [0.75] * 2]), abs=1e-3)
    assert panel([2000, 3000]).get_xlabel() == "Training examples"
    plt.close("all")


def test_a_seed_that_only_the_papers_lambda_has_makes_no_trend():
    headline, swept = (constructed(lambda run: 0.7, ["kmnist"], study) for study in (None, "weight"))
    found = headline + [r for r in swept if r.run.seed < 2 and r.run.settings["train_size"] == 1000]
    (ax,) = ITEMS["Figure 7"].draw(items.published(found).on(["kmnist"])).axes
    means = np.concatenate([bars[0].get_ydata() for bars in ax.containers]).tolist()
    assert means == pytest.approx([0.685] * 4, abs=1e-3)  # seeds 0 and 1 lie 0.02 and 0.01 below 0.7
    plt.close("all")


def test_no_curve_crosses_a_size_that_was_not_run():
    found = constructed(lambda run: 0.72, ["kmnist"])
    ends = [r for r in found if r.run.method == "hard" and r.run.settings["train_size"] in (1000, 10000)]
    (ax,) = ITEMS["Figure 3"].draw(items.published(ends).on(["kmnist"])).axes
    (curve,) = ax.containers
    assert np.isnan(curve[0].get_ydata().astype(float)).tolist() == [False, *[True] * 8, False]
    plt.close("all")


def test_without_records_everything_says_not_run():
    empty = items.published([])
    for name in ("Figure 3", "Figure 6", "Figure 9"):
        figure = ITEMS[name].draw(empty.on(["har"]))
        assert [text.get_text() for text in figure.axes[0].texts] == ["not run"]
        plt.close(figure)
    assert set(export.text(ITEMS["Table 2"].draw(empty)).stack()) == {"not run"}
    assert list(ITEMS) == [f"Figure {n}" for n in range(1, 12)] + [f"Table {n}" for n in range(1, 19)]


def test_the_printed_values_are_the_papers(shared):
    with (shared / "reference" / "soft-labels-tables.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    assert len(rows) == len(printed.CELLS) == 608
    for row in rows:
        cell = printed.CELLS[row["dataset"], int(row["train_size"]), row["method"]]
        assert (cell.mean, 2 * cell.sd) == (float(row["accuracy"]), float(row["two_sd"]))
        assert int(row["train_size"]) in printed.TABLES[int(row["table"])][1]
    assert {upset[:3] for upset in printed.upsets()} == {
        ("mnist", 1000, "ls"),
        ("pendigits", 500, "glle"),
        ("pendigits", 600, "lib"),
    }


def test_every_published_record_is_read_and_comes_from_committed_code(checkout):
    found = records.load(checkout / "results", "soft-labels*")
    assert all(len(record.provenance["commit"]) == 12 for record in found)
    read = set()
    for experiment, profile, dataset in {(r.run.experiment, r.run.profile, r.run.dataset) for r in found}:
        study = experiment.removeprefix("soft-labels")[1:] or None
        read |= {record.run for record in Runs.of(SOFT, profile, study, found, datasets=[dataset]).records}
    assert read == {record.run for record in found}


def test_the_published_tabular_grids_are_whole(checkout):
    found = records.load(checkout / "results", "soft-labels")
    for profile in ("paper", "recovered"):
        assert Runs.of(SOFT, profile, None, found, datasets=protocol.UCI).progress == (1440, 1440)
