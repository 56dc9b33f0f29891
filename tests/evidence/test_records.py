"""Contrasts and claims on constructed records, whose effects are planted."""

from dataclasses import replace
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest

from properlabels import papers
from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import printed
from properlabels.errors import InputError, RecordError
from properlabels.evidence import Runs, contrast, spread_ratio, words
from properlabels.experiments.soft_labels.protocol import UCI
from properlabels.papers import CMLL, SOFT
from properlabels.records import Record, Status
from properlabels.report import effects, forest

LEVELS = {"hard": 0.5, "ls": 0.52, "sd": 0.5, "glle": 0.4, "lib": 0.3, "t1oc": 0.6, "t2oc": 0.6, "soft": 0.9}


def constructed(accuracy, datasets=UCI):
    """Seeds shift every method alike, and each run has a little noise of its own."""
    rng = np.random.default_rng(0)
    return [
        Record(run, Status.OK, {"accuracy": accuracy(run) + 0.001 * (run.seed - 2) + rng.normal(0, 1e-4)})
        for run in soft.with_sweep("paper", datasets, []).planned
    ]


@cache
def letter():
    return tuple(constructed(lambda run: LEVELS[run.method], datasets=["letter"]))


def gain(records):
    return soft.gains(soft.runs_of("paper", UCI, records), "t1oc", "ls")


def at(record, method, size, seed):
    run = record.run
    return (run.experiment, run.method, run.settings["train_size"], run.seed) == (
        "soft-labels",
        method,
        size,
        seed,
    )


def test_sizes_are_averaged_within_a_seed():
    def accuracy(run):
        return 0.5 + (run.method == "t1oc") * (0.01 * run.seed + 0.09 * (run.settings["train_size"] == 500))

    (found,) = gain(constructed(accuracy, datasets=["letter"]))
    assert found.by_seed == pytest.approx({seed: seed + 1 for seed in range(5)}, abs=0.02)
    assert (found.freedom, len(found.cells), found.complete) == (4, 9, True)
    ours, theirs = (
        [printed.CELLS["letter", size, m].mean for (size,) in found.cells] for m in ("t1oc", "ls")
    )
    assert found.printed == pytest.approx(100 * (np.mean(ours) - np.mean(theirs)))


def test_a_lost_run_takes_its_size_out_and_is_reported():
    records = [Record(r.run, Status.DIVERGED) if at(r, "ls", 500, 0) else r for r in letter()]
    (found,) = gain(records)
    assert (len(found.by_seed), len(found.cells), found.lost, found.complete) == (5, 8, 1, False)
    evidence = effects.finding("soft/order-uci", records).evidence
    assert "diverged or have no score are left out on Letter" in evidence
    assert "not run on HAR, Optdigits and Pendigits" in evidence


def test_a_baseline_that_was_not_run_is_reported():
    records = constructed(lambda run: LEVELS[run.method], datasets=["har", "letter"])
    found = effects.finding(
        "soft/order-uci", [r for r in records if (r.run.dataset, r.run.method) != ("har", "sd")]
    )
    assert (found.decision.answers["har"], found.decision.answers["letter"]) == ("undecided", "for")
    assert "Only part of the planned runs count on HAR." in found.evidence


def test_other_versions_and_settings_do_not_count_but_other_seeds_do():
    extra = [r for r in letter() if r.run.seed == 0]
    outdated = [replace(r, run=replace(r.run, seed=7, version="0.1")) for r in extra]
    changed = [
        replace(r, run=replace(r.run, seed=8, settings={**r.run.settings, "epochs": 1})) for r in extra
    ]
    added = [replace(r, run=replace(r.run, seed=9)) for r in extra]
    (found,) = gain([*letter(), *outdated, *changed, *added])
    assert sorted(found.by_seed) == [0, 1, 2, 3, 4, 9]


def test_a_caption_gives_the_fewest_seeds_of_a_cell_and_the_most():
    def caption(records):
        return words.origin(Runs.of(SOFT, "paper", records=records))

    assert caption(letter()) == "Profile `paper`, 5 seeds."
    assert caption([r for r in letter() if r.run.seed == 4]) == "Profile `paper`, one seed."
    fewer = [r for r in letter() if r.run.seed < 3 or r.run.settings["train_size"] > 500]
    assert caption(fewer) == "Profile `paper`, 3 to 5 seeds."


def test_two_seeds_give_no_effect():
    few = [record for record in letter() if record.run.seed < 2]
    assert gain(few) == []
    assert effects.finding("soft/order-uci", few).verdict == "not-run"
    with pytest.raises(InputError, match="no effects"):
        forest.plot([])


def test_unlike_runs_are_neither_paired_nor_mixed():
    with pytest.raises(RecordError, match="not a pair"):
        gain([replace(record, details={"trial": record.run.method}) for record in letter()])
    runs = soft.with_sweep("paper", UCI, letter())
    with pytest.raises(RecordError, match="differ in weight"):
        contrast(runs.arm("T1OC", "t1oc"), runs.arm("LS", "ls"), soft.ACCURACY)


def test_the_spread_ratio_is_near_the_truth_and_seldom_cries_wolf():
    rng = np.random.default_rng(0)
    runs = soft.runs_of("paper", UCI, letter()).where(lambda run: run.method in ("lib", "ls"))

    def ratio(factor):
        noisy = tuple(
            replace(r, metrics={"accuracy": rng.normal(0.5, 0.01 * (factor if r.run.method == "lib" else 1))})
            for r in runs.records
        )
        both = replace(runs, records=noisy)
        return spread_ratio(soft.arm(both, "lib"), soft.arm(both, "ls"), soft.ACCURACY, 1.5)[0]

    assert np.median([ratio(4).estimate for _ in range(30)]) == pytest.approx(4, rel=0.15)
    assert sum(ratio(1).direction != 0 for _ in range(200)) <= 16


def test_a_run_that_skipped_an_unreadable_image_counts_once():
    plain, other = Runs.of(CMLL, "paper", records=[]).planned[:2]
    skipped = [replace(run, settings={**run.settings, "unreadable": "skip"}) for run in (plain, other)]
    found = Runs.of(CMLL, "paper", records=[Record(run, Status.OK) for run in (*skipped, plain)])
    assert {record.run for record in found.records} == {plain, skipped[1]}


def test_the_table_and_the_forest_show_ours_beside_the_printed_effect():
    (found,) = gain(letter())
    assert list(map(str, effects.table([found]).loc["Letter"])) == ["+8.00 [+8.00, +8.00]", "+0.99"]
    figure = forest.plot([found])
    drawn = [list(line.get_xdata()) for line in figure.axes[0].lines]
    plt.close(figure)
    assert drawn[:3] == [[found.low, found.high], [found.estimate], [found.printed]]


def test_the_registry_finds_a_paper_by_claim_and_by_study():
    assert papers.of_claim("cmll/theorem-1") is CMLL
    assert papers.of_experiment("soft-labels-weight") is SOFT
    with pytest.raises(InputError, match="Did you mean 'soft-labels'"):
        papers.of_experiment("soft-label")
