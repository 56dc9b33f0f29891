"""The paper's tables and claims, on constructed records whose answers are known."""

import csv
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest

from properlabels import records
from properlabels.claims.soft import contrasts, printed, studies
from properlabels.evidence import Runs
from properlabels.experiments import Selection
from properlabels.experiments.soft_labels import EXPERIMENT
from properlabels.papers import SOFT
from properlabels.records import Record, Status
from properlabels.report import export
from properlabels.report.soft import figures, items
from properlabels.report.soft.items import ITEMS

LEVELS = {"hard": 0.5, "ls": 0.52, "sd": 0.5, "glle": 0.4, "lib": 0.3, "t1oc": 0.6, "t2oc": 0.6, "soft": 0.9}


def constructed(accuracy, datasets=("letter",), study=None):
    """Seeds shift every method alike, and each run has a little noise of its own."""
    rng = np.random.default_rng(0)
    return [
        Record(run, Status.OK, {"accuracy": accuracy(run) + 0.01 * (run.seed - 2) + rng.normal(0, 1e-4)})
        for run in EXPERIMENT.grid(Selection("paper", datasets, study=study))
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


def test_image_tables_name_each_networks_width_and_keep_the_sweep_out():
    found = constructed(
        lambda run: 0.6 if run.settings["weight"] in (None, 0.9) else 0.1, ["kmnist"], "narrow"
    )
    runs = items.published(found + constructed(lambda run: 0.72, ["kmnist"])[:1])
    assert len(runs.records) == 1  # the narrow runs are shown only on request
    runs += contrasts.NARROW.runs(found)
    table = export.text(ITEMS["Table 7"].draw(runs))[["1000", "3000"]]
    assert table.loc["T1OC, here, 4 × 512"].tolist() == ["0.600 ± 0.032", "–"]
    assert table.index[:3].tolist() == ["Hard, here", "Hard, here, 4 × 512", "Hard, paper"]
    assert table.loc["Hard, here"].tolist() == ["0.700 (1 of 5 seeds run)", "not run"]
    assert table.loc["Hard, paper", "1000"].startswith("0.684")

    wide, narrow = ITEMS["Figure 3"].draw(runs.on(["kmnist"])).axes
    assert (wide.get_title(), narrow.get_title()) == ("KMNIST, 4 × 5000", "KMNIST, 4 × 512")
    (ours,) = (line.get_ydata() for line in wide.lines if line.get_marker() == "o")
    assert list(ours) == pytest.approx([0.7] + [np.nan] * 9, abs=1e-3, nan_ok=True)
    dashed = next(line for line in wide.lines if line.get_linestyle() == "--")
    assert dashed.get_ydata()[0] == printed.CELLS["kmnist", 1000, "hard"].mean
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


def begun_cells(runs):
    """A slow study may be published in parts, but never with some seeds of a cell missing."""
    begun = {(r.run.dataset, r.run.method, r.run.settings["train_size"]) for r in runs.records}
    return runs.where(lambda run: (run.dataset, run.method, run.settings["train_size"]) in begun)


def is_published_whole(run):
    """The printed image network is too slow for the rest of its grid without a GPU."""
    return run.dataset in contrasts.UCI.datasets or run.settings["train_size"] == 1000


def test_every_published_record_is_in_a_whole_grid_and_comes_from_committed_code(checkout):
    found = records.load(checkout / "results", "soft-labels*")
    assert all(len(record.provenance["commit"]) == 12 for record in found)
    read = 0
    for experiment, profile in {(record.run.experiment, record.run.profile) for record in found}:
        runs = Runs.of(SOFT, profile, experiment.removeprefix("soft-labels")[1:] or None, found)
        if (experiment, profile) == ("soft-labels-tuned", "paper"):
            runs += studies.image_svm(found)
        read += len(runs.records)
        if profile == "paper" and experiment == "soft-labels":
            runs = runs.where(is_published_whole)
        if profile == "paper" and experiment == "soft-labels-weight":
            runs = runs.on(contrasts.UCI.datasets)
        if experiment.endswith("-tuned"):
            runs = begun_cells(runs)
        ended, planned = runs.progress
        assert ended == planned > 0, (experiment, profile)
    assert read == len(found) > 0
