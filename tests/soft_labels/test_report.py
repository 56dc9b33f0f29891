"""The paper's tables and claims, on constructed records whose answers are known."""

import csv
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from properlabels import records
from properlabels.experiments import Selection
from properlabels.experiments.soft_labels import EXPERIMENT
from properlabels.records import Record, Status
from properlabels.report import soft_labels
from properlabels.report.soft_paper import (
    contents,
    figures,
    fitted,
    images,
    practice,
    printed,
    questions,
    sensitivity,
    tables,
)
from properlabels.report.soft_paper.results import SMALL, Results
from properlabels.report.stats import Cell

LETTER = ("paper", ["letter"])
LEVELS = {"hard": 0.5, "ls": 0.52, "sd": 0.5, "glle": 0.4, "lib": 0.3, "t1oc": 0.6, "t2oc": 0.6, "soft": 0.9}


def constructed(accuracy, datasets=("letter",), study=None):
    """Seeds shift every method alike, and each run has a little noise of its own."""
    rng = np.random.default_rng(0)
    return [
        Record(run, Status.OK, {"accuracy": accuracy(run) + 0.01 * (run.seed - 2) + rng.normal(0, 1e-4)})
        for run in EXPERIMENT.grid(Selection("paper", datasets, study=study))
    ]


def as_printed(run):
    return printed.CELLS[run.dataset, run.settings["train_size"], run.method].mean


def test_one_better_baseline_is_against_the_order():
    results = Results(constructed(lambda run: (LEVELS | {"glle": 0.65})[run.method]))
    assert questions.order(results, LETTER) == Counter(against=18)
    assert questions.enhancement_is_no_better(results, LETTER) == Counter({"for": 9, "against": 9})
    assert tables.duels(results, LETTER, "t1oc").loc[["LS", "GLLE"], "Letter"].tolist() == [
        "9 / 0 / 0",
        "0 / 0 / 9",
    ]


def test_a_lost_or_outdated_run_makes_its_case_missing_and_shows_in_its_cell():
    found = constructed(lambda run: LEVELS[run.method])
    hard, _, ls = found[:3]
    found[0], found[2] = Record(hard.run, Status.DIVERGED), replace(ls, run=replace(ls.run, version="0.1"))
    results = Results(found)
    assert questions.order(results, LETTER) == Counter({"for": 16, "missing": 2})
    cells = tables.accuracies(results, "paper", "letter", [500])["500"].tolist()
    assert cells[0].endswith("(1 of 5 diverged)")
    assert cells[1:3] == ["0.588 ± 0.021", "0.900 ± 0.032"]
    assert cells[4].endswith("(4 of 5 seeds run)")
    assert [contents.ITEMS[f"Table {n}"].status(results) for n in (13, 14, 15)] == [
        "199 of 200 runs",
        "complete",
        "not run",
    ]


def test_the_sweep_is_judged_against_the_headline_weight():
    headline = constructed(lambda run: 0.6)
    for slope, softer, flat in ((0.2, "for", "against"), (-0.02, "against", "for")):
        swept = constructed(
            lambda run, slope=slope: 0.6 + slope * (0.9 - run.settings["weight"]), study="weight"
        )
        results = Results(headline + swept)
        assert questions.softer_is_better(results, LETTER) == Counter({softer: 18})
        assert questions.weight_hardly_matters(results, LETTER) == Counter({flat: 18})


def test_unsteadiness_needs_a_clearly_larger_spread():
    for extra, answer in ((0.03, "for"), (0.005, "undecided"), (-0.009, "against")):
        results = Results(
            constructed(lambda run, extra=extra: 0.5 + extra * run.seed * (run.method == "lib"))
        )
        assert questions.lib_is_unsteady(results, LETTER) == Counter({answer: 9})


@pytest.mark.parametrize(
    ("mean", "sd", "match"), [(0.509, 0, True), (0.52, 0.001, False), (0.52, 0.02, True)]
)
def test_a_number_matches_within_a_point_or_within_noise(mean, sd, match):
    assert questions.matches(Cell(mean, sd, 5), Cell(0.5, sd, 5)) == match


def test_break_even_and_equivalent_size_are_read_off_the_curves():
    def curve(run):
        return 0.1 * np.log(run.settings["train_size"] * (2.4 if run.method == "t1oc" else 1))

    noisy = constructed(
        lambda run: curve(run) - 0.1 * np.log(2.4) * run.settings["runner_up_error"] / 0.7, study="runner-up"
    )
    results = Results(constructed(curve) + noisy)
    assert practice.break_even(results, "letter") == pytest.approx((0.7, 0.6), abs=0.01)
    assert practice.equivalent_size(results, "letter", "t1oc", "hard") == pytest.approx(1200, rel=0.01)
    assert np.isnan(practice.equivalent_size(results, "optdigits", "t1oc", "hard"))


def test_a_reading_is_measured_against_the_printed_row():
    found = constructed(
        lambda run: as_printed(run) + 0.03 * (run.settings["epochs"] != 10), study="sensitivity"
    )
    found += [
        replace(r, metrics=dict.fromkeys(("accuracy", "accuracy_original", "accuracy_sampled"), 0.5))
        for r in constructed(as_printed)
    ]
    gaps = sensitivity.distances(Results(found))["Letter"]
    assert gaps[["10 epochs", "30 epochs", "128 hidden units"]].tolist() == pytest.approx([0, 3, 3], abs=0.02)


def test_the_fits_error_is_kept_apart_from_its_tests():
    def fitted_accuracy(run):
        chosen_on = run.settings["train_size"] in (500, 2500)
        return as_printed(run) + (0.04 if run.dataset == "har" else -0.01 if chosen_on else 0.02)

    datasets = ("letter", "har")
    found = constructed(lambda run: as_printed(run) + 0.06, datasets)
    found += constructed(fitted_accuracy, datasets, "fitted")
    errors = fitted.errors(Results(found))
    assert errors[fitted.FITTED].tolist() == pytest.approx([1, 2, 4], abs=0.02)
    assert errors[fitted.PROTOCOL].tolist() == pytest.approx([6, 6, 6], abs=0.02)
    assert errors["Cells"].tolist() == [12, 42, 54]


def test_image_tables_name_each_networks_width_and_keep_the_sweep_out():
    found = constructed(
        lambda run: 0.6 if run.settings["weight"] in (None, 0.9) else 0.1, ["kmnist"], "narrow"
    )
    found += constructed(lambda run: 0.72, ["kmnist"])[:1]
    results = Results(found)
    table = tables.beside_printed(results, "kmnist", [1000, 3000])
    assert table.loc["T1OC, ours, 4 × 512"].tolist() == ["0.600 ± 0.032", "–"]
    assert table.loc["Hard, ours, 4 × 5000"].tolist() == ["0.700 (1 of 5 seeds run)", "not run"]
    assert table.loc["Hard, the paper's", "1000"].startswith("0.684")
    left, right = figures.learning_curves(results, figures.FIGURE_3, ["kmnist"]).axes
    assert left.get_title() == "KMNIST: ours, 4 × 512"
    assert (left.get_xlim(), left.get_ylim()) == (right.get_xlim(), right.get_ylim())
    assert [
        line.get_ydata()[0] for line in left.lines if line.get_marker() == "*" and len(line.get_ydata())
    ] == [pytest.approx(0.7, abs=1e-3)]


def test_the_widths_are_compared_at_one_seed():
    found = constructed(
        lambda run: 0.6 if run.settings["weight"] in (None, 0.9) else 0.1, ["kmnist"], "narrow"
    )
    found += constructed(lambda run: 0.72, ["kmnist"])[:1]
    table = images.by_width(Results(found), "kmnist", ("hard", "t1oc"), seed=0)
    expected = [[0.58, 0.58], [0.70, np.nan], [0.684, 0.732]]
    np.testing.assert_allclose(table.loc[[images.NARROW, images.WIDE, images.PRINTED]], expected, atol=1e-3)


def test_the_gaps_on_images_keep_soft_apart_and_need_every_seed():
    def short_by(points):
        return lambda run: as_printed(run) - (0.01 if run.method == "soft" else points / 100)

    found = constructed(short_by(5), ["kmnist", "mnist"], "narrow")
    found += constructed(short_by(2), ["kmnist"], "fitted")
    found += constructed(short_by(2), ["mnist"], "fitted")[1:]
    gaps = images.gaps(Results(found))[[images.DRAWN, images.MOST_PROBABLE, images.SOFT_ALONE]]
    np.testing.assert_allclose(gaps.loc[["KMNIST", "MNIST"]], [[-5, -2, -1], [-5, np.nan, -1]], atol=0.02)
    assert gaps.loc["CIFAR-10"].isna().all()


def test_a_page_draws_one_grid_for_each_lambda():
    runs = [
        run
        for weight in (0.9, 0.8)
        for run in EXPERIMENT.grid(
            Selection("quick", [], ["hard", "t1oc"], [0], [100], options={"weight": weight})
        )
    ]
    records = [
        Record(run, Status.OK, {"accuracy": run.settings["weight"] or 0.5}) for run in dict.fromkeys(runs)
    ]
    usual, own = soft_labels.grids(records)
    assert [grid.summary("t1oc", 100).mean for grid in (usual, own)] == [0.9, 0.8]
    assert own.methods == ["hard", "t1oc"]
    assert "weight=0.8" in own.origin and "own settings" not in usual.origin


def test_without_records_everything_says_not_run():
    empty = Results([])
    for figure in (figures.confidences(empty, ["har"]), figures.sweep(empty, ["letter"], "t1oc")):
        assert [text.get_text() for text in figure.axes[0].texts] == ["not run"]
    assert set(tables.generators(empty).stack()) == {"not run"}
    assert list(contents.ITEMS) == [f"Figure {n}" for n in range(1, 12)] + [
        f"Table {n}" for n in range(1, 19)
    ]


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


def test_every_published_record_is_in_a_grid_and_comes_from_committed_code(checkout):
    found = records.load(checkout / "results", "soft-labels*")
    assert all(len(record.provenance["commit"]) == 12 for record in found)
    found = [r for r in found if r.run.experiment != "soft-labels-human"]  # tests/human has its grid
    results = Results(found)
    places = {
        (r.run.profile, r.run.dataset, r.run.experiment.removeprefix("soft-labels")[1:] or None)
        for r in found
    }
    assert sum(results.progress(*place)[0] for place in places) == len(found) > 0


def test_the_published_grids_are_whole(checkout):
    results = Results(records.load(checkout / "results", "soft-labels*"))
    for profile, study in product(("paper", "reduced"), (None, "weight", "generator")):
        for dataset in questions.UCI[1] if profile == "paper" else questions.REDUCED[1]:
            held, total = results.progress(profile, dataset, study)
            assert held == total > 0, (profile, study, dataset)
    for study, dataset in product(("sensitivity", "runner-up", "per-example", "repeats", "controls"), SMALL):
        held, total = results.progress("paper", dataset, study)
        assert held == total > 0, (study, dataset)
    for dataset in questions.UCI[1]:
        assert results.progress("paper", dataset, "fitted") == (290, 290), dataset
    for dataset in questions.REDUCED[1]:
        assert results.progress("reduced", dataset, "narrow") == (130, 130), dataset
        assert results.progress("reduced", dataset, "fitted") == (30, 30), dataset
        assert results.progress("paper", dataset, "generator") == (1, 1), dataset
    for method in ("hard", "t1oc", "soft"):
        assert results.summary("paper", "kmnist", 1000, method).complete, method
    assert len(questions.gaps(results, questions.UCI)) == 288
    assert contents.ITEMS["Table 1"].status(results) == "UCI: complete. Images: complete"
    assert "HAR at 500 examples only" in contents.ITEMS["Figure 9"].status(results)
