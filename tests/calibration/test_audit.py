"""Intervals, noise floors and pair checks, against exact results and repeated sampling."""

import json
import tracemalloc

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.special import expit

from properlabels import audit_report
from properlabels import calibration as cal
from properlabels.calibration import _resampling

ERRORS = ["ece", "ace", "mce", "smooth_ece"]


def test_values_are_those_of_the_plain_metrics(simulate):
    probs, targets = simulate(300, 4, sharpen=2)
    mask = np.random.default_rng(1).random(probs.shape) < 0.8
    found = json.loads(json.dumps(cal.audit(probs, targets, mask=mask).to_dict(), allow_nan=False))
    plain = {name: getattr(cal, name) for name in [*ERRORS, "log_loss", "average_precision"]}
    for name, metric in (plain | {"brier": cal.brier_score, "hamming": cal.hamming_loss}).items():
        each = [label[name] for label in found["labels"].values()]
        assert each == approx(metric(probs, targets, mask=mask, average=None), rel=1e-3)
        for average in ("macro", "pooled"):
            assert found[average][name] == approx(
                metric(probs, targets, mask=mask, average=average), rel=1e-3
            )
    assert found["macro"]["map"] == approx(cal.mean_average_precision(probs, targets, mask))


def test_a_constant_prediction_has_a_binomial_floor_and_interval():
    error = cal.audit([0.25] * 100, [1] * 35 + [0] * 65, resamples=5000).labels["0"].ece
    counts = np.arange(101)
    chances = stats.binom.pmf(counts, 100, 0.25)
    assert error.floor == approx(chances @ np.abs(counts / 100 - 0.25), rel=0.04)
    assert error.p_value == approx(chances[np.abs(counts - 25) >= 10].sum(), abs=0.007)
    assert [error.low, error.high] == approx(
        stats.binom.ppf([0.025, 0.975], 100, 0.35) / 100 - 0.25, abs=0.011
    )


def test_floors_match_labels_drawn_from_the_predictions(simulate):
    probs, targets = simulate(400, 2, sharpen=3)
    found = cal.audit(probs, targets, resamples=1000)
    rng = np.random.default_rng(1)
    draws = [rng.random(probs.shape) < probs for _ in range(300)]
    for name in ERRORS:
        for average in ("macro", "pooled"):
            mean = np.mean([getattr(cal, name)(probs, drawn, average=average) for drawn in draws])
            assert getattr(found, average).errors[name].floor == approx(mean, rel=0.06)


@pytest.mark.parametrize(("sharpen", "flagged"), [(1, (0.015, 0.09)), (2, (0.99, 1))])
def test_coverage_and_false_alarms(simulate, sharpen, flagged):
    frame = cal.audit(*simulate(1000, 200, sharpen), resamples=120, pair_labels=0).to_frame()  # 200 repeats
    for name in ERRORS:
        mean = frame[name].mean()
        assert ((frame[f"{name}_low"] <= mean) & (mean <= frame[f"{name}_high"])).mean() >= 0.89
    assert flagged[0] <= (frame["ece_p_value"] <= 0.05).mean() <= flagged[1]


def test_dependent_labels_raise_few_false_alarms():
    def correlated(rng, share):
        return np.sqrt(share) * rng.normal(size=(400, 1)) + np.sqrt(1 - share) * rng.normal(size=(400, 10))

    stars = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        probs = expit(1.5 * correlated(rng, 0.5) - 1)
        targets = stats.norm.cdf(correlated(rng, 0.8)) < probs
        found = cal.audit(probs, targets, resamples=39, seed=seed, pair_labels=0)
        stars.append(
            [[error.above_noise for error in x.errors.values()] for x in (found.pooled, found.macro)]
        )
    assert (np.mean(stars, axis=(0, 2)) < 0.1).all()
    assert (np.mean(stars, axis=0)[:, 0] <= 0.1).all()
    assert cal.audit(probs**0.5, targets, resamples=39).pooled.ece.above_noise


def test_copies_of_a_label_have_its_floor(simulate):
    probs, targets = simulate(500, 1)
    one, many = cal.audit(probs, targets).macro.ece, cal.audit(np.tile(probs, 9), np.tile(targets, 9))
    assert many.pooled.ece.floor == approx(one.floor, rel=0.06)
    assert (many.pooled.ece.p_value, many.macro.ece.p_value) == approx((one.p_value,) * 2, abs=0.12)


def test_every_report_says_what_an_interval_is_for(simulate):
    found = cal.audit(*simulate(200, 1), resamples=20)
    for report in (audit_report.text(found), audit_report.html(found), json.dumps(found.to_dict())):
        assert "is for the mean error that samples of this size would show" in " ".join(report.split())


def test_copies_of_a_label_do_not_narrow_the_intervals(simulate, monkeypatch):
    monkeypatch.setattr(_resampling, "_GROUP_VALUES", 1)  # nor does working on them apart
    probs, targets = simulate(500, 1, sharpen=2)
    one, many = cal.audit(probs, targets).macro.ece, cal.audit(np.tile(probs, 6), np.tile(targets, 6))
    for error in (many.macro.ece, many.pooled.ece):
        assert (error.low, error.high) == approx((one.low, one.high), abs=1e-6)


def test_resampling_in_chunks_has_the_right_spread(monkeypatch):
    monkeypatch.setattr(_resampling, "_CHUNK_WEIGHTS", 150 * 2000)
    error = cal.audit([0.1] * 400, [1, 0] * 200, resamples=2000).macro.ece
    assert error.high - error.low == approx(2 * 1.96 * 0.5 / 20, rel=0.08)


def test_order_changes_nothing_and_the_seed_does(simulate):
    probs, targets = simulate(200, 3)
    first = cal.audit(probs, targets, names=list("abc")).to_frame()
    moved = cal.audit(probs[::-1, ::-1], targets[::-1, ::-1], names=list("cba")).to_frame()
    assert moved.to_numpy() == approx(first.to_numpy())
    assert (cal.audit(probs, targets, seed=1).to_frame()["ece_floor"].to_numpy() != first["ece_floor"]).all()


def test_dependence_is_found_between_calibrated_labels(simulate):
    probs, targets = simulate(2000, 5)
    assert cal.audit(probs, targets, resamples=0).pairs.mismatched == 0
    probs[:, 3], targets[:, 3] = probs[:, 1], targets[:, 1]
    pairs = cal.audit(probs, targets, resamples=0).pairs
    pair = pairs.worst[0]
    assert (pairs.checked, pairs.mismatched, pair.labels) == (10, 1, ("1", "3"))
    assert (pair.observed, pair.expected) == approx((targets[:, 1].sum(), (probs[:, 1] ** 2).sum()))


def test_rare_pairs_raise_no_false_alarm():
    targets = np.random.default_rng(0).random((500, 200)) < 0.003
    pairs = cal.audit(np.full(targets.shape, 0.003), targets, resamples=0).pairs
    assert pairs.worst[0].observed >= 1  # some 15 standard deviations out
    assert pairs.mismatched == 0


def test_pairs_stay_bounded_with_thousands_of_labels(simulate):
    probs, targets = simulate(20, 4000)
    tracemalloc.start()
    pairs = cal.audit(probs, targets, resamples=0).pairs
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (pairs.labels_used, pairs.checked, pairs.total) == (256, 256 * 255 // 2, 4000 * 3999 // 2)
    assert peak < 4000**2 * 8  # less than one matrix of all pairs


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("probs", "targets", "ece"),
    [([0.3], [1], 0.7), ([0, 1], [0, 1], 0), ([0, 1], [1, 0], 1), ([0.5], [None], None)],
)
def test_degenerate_input(probs, targets, ece):
    found = cal.audit(probs, targets)
    assert found.to_dict()["macro"]["ece"] == ece
    assert found.macro.ece.above_noise == (ece == 1)
