"""The tables and sentences of the findings and the appendix, on constructed records with known answers."""

from dataclasses import replace

import numpy as np
import pytest

from properlabels.claims.soft import gaps, printed
from properlabels.evidence import Runs
from properlabels.papers import SOFT
from properlabels.records import Record, Status
from properlabels.report import export
from properlabels.report.soft import practice, reproduction


def selected(accuracy, study=None, profile="paper", **chosen):
    """A grid with a record for every run. Seeds shift every method alike, and add a little noise."""
    rng, empty = np.random.default_rng(0), Runs.of(SOFT, profile, study, [], **chosen)
    records = [
        Record(run, Status.OK, {"accuracy": accuracy(run) + 0.001 * (run.seed - 2) + rng.normal(0, 1e-5)})
        for run in empty.planned
    ]
    return replace(empty, records=tuple(records))


def as_printed(run):
    return printed.CELLS[run.dataset, run.settings["train_size"], run.method].mean


def test_break_even_and_equivalent_size_are_read_off_the_curves():
    def curve(run):
        lead = np.log(2.4) * (run.method == "t1oc") * (1 - run.settings.get("runner_up_error", 0) / 0.7)
        return 0.1 * (np.log(run.settings["train_size"]) + lead)

    usual = selected(curve, datasets=["letter"])
    with_mistakes = usual.only(train_size=500) + selected(curve, "runner-up", datasets=["letter"])
    assert practice.break_even(with_mistakes, "letter") == pytest.approx(0.7, abs=0.01)
    assert practice.equivalent_size(usual, "t1oc", "hard") == pytest.approx(1200, rel=0.01)


def test_the_cells_on_which_the_settings_were_chosen_are_kept_apart():
    def accuracy(run):
        chosen_on = (run.dataset, run.settings["train_size"]) == ("letter", 500)
        gap = {"glle": 0.03, "lib": -0.05}.get(run.method, -0.01 if chosen_on else 0.02)
        return as_printed(run) + gap

    table = gaps.by_cell(selected(accuracy, profile="recovered", datasets=["letter", "har"]))
    assert export.text(reproduction.gap_sizes(table)).to_numpy().tolist() == [
        ["6", "1.0", "1.0"],
        ["102", "2.0", "2.0"],
        ["0", "not run", "not run"],
        ["18", "3.0", "3.0"],
        ["18", "5.0", "5.0"],
    ]


def test_every_cell_is_drawn_against_its_printed_value():
    runs = selected(lambda run: 0.5, datasets=["kmnist"], train_sizes=[1000, 1234], methods=["hard", "lib"])
    (ax,) = reproduction.scatter({"Ours": gaps.by_cell(runs)}).axes
    drawn = {line.get_label(): line.get_xydata().round(3).tolist() for line in ax.lines[1:]}
    lib = printed.CELLS["kmnist", 1000, "lib"].mean
    assert drawn == {"Tabular data": [], "Images": [[0.684, 0.5]], "GLLE or LIB": [[lib, 0.5]]}


def test_the_factorial_table_names_the_changes_of_each_row():
    def accuracy(run):
        settings = run.settings
        unmade = [
            "schedule" not in settings,
            settings["learning_rate"] == 5e-4,
            "hard_labels" not in settings,
        ]
        return as_printed(run) + np.dot(unmade, [0.01, 0.02, 0.04])

    table = export.text(reproduction.factorial(selected(accuracy, "factorial", "recovered")))
    assert table["Mean gap"].to_dict() == {
        "None": "7.0",
        "Schedule": "6.0",
        "Rate": "5.0",
        "Labels": "3.0",
        "Schedule and rate": "4.0",
        "Schedule and labels": "2.0",
        "Rate and labels": "1.0",
        "Schedule, rate and labels": "0.0",
    }
