"""The tables and sentences of the findings and the appendix, on constructed records with known answers."""

import math
from dataclasses import replace

import numpy as np
import pytest

from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import printed
from properlabels.evidence import Runs
from properlabels.papers import SOFT
from properlabels.records import Record, Status
from properlabels.report import export
from properlabels.report.soft import fitted, images, jumps, practice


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


def test_a_reading_is_measured_against_the_printed_row():
    changed = selected(lambda run: as_printed(run) + 0.03 * (run.settings["epochs"] != 10), "sensitivity")
    usual = Runs.of(SOFT, "paper", None, [], datasets=["letter"], train_sizes=[500])
    gaps = fitted.distances(fitted.single_changes(usual, changed))
    assert gaps[["10 epochs", "30 epochs", "128 hidden units"]].tolist() == pytest.approx([0, 3, 3], abs=0.02)


def test_the_fits_error_is_kept_apart_from_its_tests():
    def fitted_accuracy(run):
        chosen_on = run.settings["train_size"] in (500, 2500)
        return as_printed(run) + (0.04 if run.dataset == "har" else -0.01 if chosen_on else 0.02)

    errors = fitted.errors(
        selected(lambda run: as_printed(run) + 0.06, datasets=["letter", "har"]),
        selected(fitted_accuracy, "fitted", datasets=["letter", "har"]),
    )
    assert errors[fitted.FITTED].tolist() == pytest.approx([1, 2, 4], abs=0.02)
    assert errors[fitted.PROTOCOL].tolist() == pytest.approx([6, 6, 6], abs=0.02)


def kmnist(accuracy=as_printed, methods=("hard", "ls", "t1oc"), **chosen):
    return selected(accuracy, datasets=["kmnist"], train_sizes=[1000], methods=methods, **chosen)


def test_without_runs_of_the_printed_network_nothing_is_claimed():
    none = soft.IMAGES.runs([])
    assert set(export.text(images.gains(none))["Ours"]) == {"not run"}
    assert images.numbers(none) == "No cell of Figure 3 has a run."
    assert not jumps.logged(none) and not jumps.costs(none).values


def test_a_few_image_runs_are_set_beside_the_printed_cells():
    few = soft.IMAGES.runs(kmnist(lambda run: as_printed(run) + 0.06 * (run.method == "t1oc")).records[:9])
    table = export.text(images.gains(few))
    assert table.loc["KMNIST, 1000, over LS", "The paper's"] == "+1.6"
    assert table.loc["KMNIST, 1000, over LS", "Ours"] == "+7.6 [+7.6, +7.6] (3 of 5 seeds run)"
    assert table.loc["KMNIST, 10000, over LS", "Ours"] == "not run"
    sentences = images.numbers(few)
    assert "3 of Figure 3's cells, on KMNIST, with 3 seeds each" in sentences
    assert "the largest is +5.9, for T1OC on KMNIST" in sentences
    assert "holds 2 of the 3" in sentences


def test_each_image_run_is_drawn_beside_its_printed_cell_and_marked_if_it_stops_in_a_jump():
    runs = kmnist(lambda run: 0.5 if run.method == "hard" else 0.6, ["hard", "t1oc"], seeds=[2])
    hard, t1oc = runs.records
    runs = replace(runs, records=(replace(hard, details={"losses": [1.0, 0.1, 0.4]}), t1oc))
    (ax,) = images.beside_printed(runs).axes
    ours = {line.get_label(): line.get_xydata()[0] for line in ax.lines if line.get_label().startswith("One")}
    assert ours["One that stops inside a jump"] == pytest.approx([0.15, 0.5], abs=1e-3)
    assert ours["One of our runs"] == pytest.approx([4.15, 0.6], abs=1e-3)
    assert list(ax.containers[0][0].get_ydata()) == [
        0.684,
        0.776,
        0.716,
        0.682,
        0.732,
        0.751,
    ]  # the paper's Table 7


def test_the_two_widths_are_paired_by_seed():
    narrow = kmnist(lambda run: 0.6, study="narrow", profile="reduced")
    table = export.text(images.widths(narrow, kmnist(lambda run: 0.65, ["hard"], seeds=[3, 4])))
    assert table.index.tolist() == ["Hard"]
    assert table.loc["Hard"].map(str).tolist() == ["−5.0", "2"]


@pytest.mark.parametrize(
    ("stray_seed", "counts", "p_value", "cost"),
    # Seed 0 stops in a jump. The constructed accuracies put it 0.25 points below the other seeds' mean.
    [(0, (3, 0), 1 / math.comb(15, 3), -10.25), (1, (0, 3), 1, 2.25), (None, (0, 0), 1, -0.25)],
)
def test_only_a_jump_at_the_end_is_matched_with_a_stray_run(stray_seed, counts, p_value, cost):
    runs = kmnist(lambda run: as_printed(run) - 0.1 * (run.seed == stray_seed))
    curves = {0: [2.0, 0.5, 0.5, 0.9], 1: [2.0, 0.5, 0.9, 0.5]}
    logged = [replace(r, details={"losses": curves.get(r.run.seed, [2.0, 0.5, 0.51])}) for r in runs.records]
    runs = replace(runs, records=tuple(logged))
    assert {record.run.seed for record in jumps.logged(runs) if jumps.has_jumped(record)} == {0, 1}
    strays = jumps.strays(runs)
    assert (len(strays[True]), len(strays[False])) == (3, 12)
    assert (sum(strays[True]), sum(strays[False])) == counts
    assert jumps.p_value(strays) == pytest.approx(p_value)
    assert jumps.costs(runs).values == pytest.approx([cost] * 3, abs=0.01)
