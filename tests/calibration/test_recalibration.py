import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, logit, softmax
from sklearn.calibration import _sigmoid_calibration

from properlabels import calibration as cal
from properlabels.calibration import _choice
from properlabels.errors import InputError

METHODS = ["temperature", "platt", "isotonic"]


def test_each_label_gets_its_own_temperature(simulate):
    fitted = cal.fit_recalibrator(*simulate(20_000, 2, sharpen=np.array([3, 0.5])), "temperature")
    assert [fit["temperature"] for fit in fitted.parameters] == approx([3, 0.5], rel=0.05)


def test_platt_is_scikit_learns_sigmoid(simulate):
    probs, targets = simulate(200, 1, sharpen=2, shift=1)
    a, b = _sigmoid_calibration(logit(probs[:, 0]), targets[:, 0])
    fit = cal.fit_recalibrator(logit(probs), targets, "platt", logits=True).parameters[0]
    assert fit == approx({"slope": -a, "intercept": -b}, abs=1e-4)


def test_isotonic_pools_violators():
    fitted = cal.fit_recalibrator([0.1, 0.2, 0.3, 0.4], [0, 1, 0, 1], "isotonic")
    assert fitted.apply([0, 0.2, 0.3, 1]).tolist() == [0, 0.5, 0.5, 1]


@pytest.mark.parametrize("method", [None, *METHODS])
def test_fitting_on_one_split_mends_another_and_survives_saving(simulate, method):
    fitted = cal.fit_recalibrator(*simulate(4000, 3, sharpen=3), method)
    probs, targets = simulate(4000, 3, sharpen=3, seed=1)
    mended = cal.Recalibrator.from_dict(json.loads(json.dumps(fitted.to_dict()))).apply(probs)
    assert cal.ece(mended, targets) < cal.ece(probs, targets) / 3
    assert fitted.apply(logit(probs), logits=True) == approx(mended)


@pytest.mark.filterwarnings("error", "ignore:.*no positive slope")
@pytest.mark.parametrize("method", METHODS)
def test_awkward_labels(method):
    probs = pd.DataFrame(
        {"split": [0, 0.2, 0.8, 1], "flat": 0.5, "backwards": [0.9, 0.8, 0.2, 0.1], "never": 0.3}
    )
    targets = pd.DataFrame({name: [0, 0, 1, 1] for name in probs}).assign(never=0)
    fitted = cal.fit_recalibrator(probs, targets, method)
    mended = fitted.apply(probs.iloc[:, ::-1])
    assert fitted.skipped == ("never",)
    assert mended["never"].tolist() == [0.3] * 4
    assert mended["flat"].to_numpy() == approx(0.5)
    assert mended["split"].is_monotonic_increasing
    assert cal.brier_score(mended, targets) < cal.brier_score(probs, targets)


@pytest.mark.parametrize(
    ("scores", "logits"), [([50, 60, 70, 80], True), ([1e-40, 1e-30, 1e-20, 1e-18], False)]
)
def test_isotonic_tells_extreme_scores_apart(scores, logits):
    fitted = cal.fit_recalibrator(scores, [0, 0, 1, 1], "isotonic", logits=logits)
    saved = cal.Recalibrator.from_dict(json.loads(json.dumps(fitted.to_dict())))
    assert saved.apply(scores).tolist() == [0, 0, 1, 1]


def test_isotonic_is_one_curve_from_logits_or_probabilities(simulate):
    (probs, targets), (others, _) = simulate(60, 2), simulate(200, 2, seed=1)
    from_logits = cal.fit_recalibrator(logit(probs), targets, "isotonic", logits=True)
    assert from_logits.apply(logit(others)) == approx(
        cal.fit_recalibrator(probs, targets, "isotonic").apply(others)
    )


def test_platt_keeps_the_ranking_of_a_label_with_an_unlucky_positive(simulate):
    held_out, targets = np.linspace(0.01, 0.5, 200), np.arange(200) == 20
    probs, truth = simulate(500, 1)
    with pytest.warns(cal.CalibrationWarning, match="no positive slope for '0'"):
        mended = cal.fit_recalibrator(held_out, targets, "platt").apply(probs)
    assert cal.mean_average_precision(mended, truth) == cal.mean_average_precision(probs, truth)
    assert mended == approx(0.008, abs=0.001)  # the mean of Platt's smoothed targets
    assert cal.fit_recalibrator(held_out, targets, "platt", keep_ranking=False).parameters[0]["slope"] < 0


def test_maps_of_format_1_still_apply(simulate):
    saved = {"format": 1, "method": "isotonic", "logits": True, "names": None}
    fitted = cal.Recalibrator.from_dict(saved | {"parameters": [{"x": [0.25, 0.75], "y": [0.0, 0.5]}]})
    assert fitted.apply([0.0, 9.0]).tolist() == [0.25, 0.5]
    assert fitted.to_dict()["format"] == 4 and cal.Recalibrator.from_dict(fitted.to_dict()) == fitted


def test_maps_of_format_3_still_apply():
    saved = {
        "format": 3,
        "task": "multilabel",
        "reason": "",
        "method": "platt",
        "logits": False,
        "names": None,
    }
    fitted = cal.Recalibrator.from_dict(saved | {"parameters": [{"slope": 2, "intercept": 0, "share": 0.5}]})
    assert fitted.apply([0.75]) == approx([(0.75 + 0.9) / 2])


def test_maps_of_format_2_still_apply():
    saved = {"format": 2, "task": "multiclass", "logits": False, "names": None}
    tempered = cal.Recalibrator.from_dict(
        saved | {"method": "temperature", "parameters": [{"temperature": 2.0}] * 3}
    )
    assert tempered.apply([[0.8, 0.2, 0]])[0] == approx(
        np.sqrt([0.8, 0.2, 2.0**-52]) / (3 * 0.2**0.5 + 2.0**-26), rel=1e-12
    )
    curves = [{"x": [0.0, 1.0], "y": [0.1, 0.9]}, None]
    mapped = cal.Recalibrator.from_dict(saved | {"method": "isotonic", "parameters": curves})
    assert mapped.apply([[0.75, 0.25]])[0] == approx([0.7 / 0.95, 0.25 / 0.95])


def forest(rows, seed):
    """Calibrated predictions, as a forest's are, but for an exact 0 or 1 that is wrong one time in 100."""
    rng = np.random.default_rng(seed)
    probs = rng.choice([0, 0, 0.2, 0.5, 0.8, 1, 1], rows)
    return probs, (rng.random(rows) < probs.clip(0.01, 0.99)).astype(int)


@pytest.mark.parametrize("method", [None, *METHODS])
@pytest.mark.parametrize("task", ["multilabel", "multiclass"])
def test_exact_zeros_and_ones_do_not_spoil_a_calibrated_model(method, task):
    probs, targets = forest(4000, 0)
    if task == "multiclass":
        fitted = cal.fit_recalibrator(np.c_[1 - probs, probs], targets, method, task=task)
        mended = fitted.apply([[0.8, 0.2], [0.2, 0.8], [0, 1]])[:, 1]
    else:
        mended = cal.fit_recalibrator(probs, targets, method).apply([0.2, 0.8, 1])
    assert mended == approx([0.2, 0.8, 0.99], abs=0.04)


@pytest.mark.parametrize("method", [None, *METHODS])
def test_subnormal_probabilities_give_rows_that_sum_to_one(method):
    rng = np.random.default_rng(0)
    tiny = rng.integers(1, 1000, 400) * 5e-324
    probs = np.c_[tiny, 1 - tiny]
    fitted = cal.fit_recalibrator(probs[::2], tiny[::2] < 2e-321, method, task="multiclass")
    assert fitted.apply(np.c_[np.arange(1000) * 5e-324, np.ones(1000)]).sum(axis=1) == approx(1)


def test_the_default_seldom_touches_a_calibrated_model(simulate):
    fits = [cal.fit_recalibrator(*simulate(100, 2, seed=seed)) for seed in range(20)]
    assert sum(fit.method != "none" for fit in fits) <= 2
    alone = next(fit for fit in fits if fit.method == "none")
    assert "Left the model as it is" in alone.reason and not alone.skipped
    assert cal.Recalibrator.from_dict(alone.to_dict()).apply([[0, 0.3]]).tolist() == [[0, 0.3]]
    assert cal.fit_recalibrator([0.9] * 10, [1] * 10).method == "none"  # which happens one time in three


def test_the_default_mends_one_label_among_many_and_skips_what_is_unknown(simulate):
    shift = np.r_[1.5, np.zeros(19)]
    probs, targets = simulate(600, 20, shift=shift)
    known = np.c_[np.ones((600, 19)), np.zeros(600)]
    fitted = cal.fit_recalibrator(np.where(known, probs, np.nan), targets, mask=known)
    moved = np.abs(fitted.apply(probs) - expit(logit(probs) - shift)).mean(axis=0)
    assert moved.max() < 0.06 and fitted.skipped == ("19",)


def test_the_default_judges_large_input_on_one_split(monkeypatch):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (3000, 6)).astype(np.float32)
    classes = np.where(np.arange(3000) % 7, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), -100)
    monkeypatch.setattr(_choice, "_FOLDED_ENTRIES", 1000)
    mended = cal.fit_recalibrator(3 * logits, classes, task="multiclass", logits=True).apply(3 * logits)
    assert np.abs(mended - softmax(logits, axis=1)).mean() < 0.02


@pytest.mark.filterwarnings("error", "ignore:.*no positive slope")
@pytest.mark.parametrize("method", [None, *METHODS])
@pytest.mark.parametrize("task", ["multilabel", "multiclass"])
def test_any_scale_of_input_gives_probabilities(method, task):
    rng = np.random.default_rng(0)
    for rows, scale in [(1, 1), (6, 0), (40, 1e-9), (40, 1e4), (40, np.inf)]:
        logits = np.where(rng.random((rows, 3)) < 0.3, -scale, scale * rng.uniform(0.5, 1, (rows, 3)))
        targets = (
            rng.integers(3, size=rows) if task == "multiclass" else rng.random((rows, 3)) < [0, 0.5, 0.9]
        )
        fitted = cal.fit_recalibrator(logits.astype(np.float32), targets, method, task=task, logits=True)
        saved = cal.Recalibrator.from_dict(json.loads(json.dumps(fitted.to_dict(), allow_nan=False)))
        mended = saved.apply(np.r_[logits, [[np.nan] * 3]])
        assert ((mended[:-1] >= 0) & (mended[:-1] <= 1)).all() and np.isnan(mended[-1]).all()
        assert task == "multilabel" or mended[:-1].sum(axis=1) == approx(1)


def test_apply_keeps_gaps_and_checks_its_input(simulate):
    fitted = cal.fit_recalibrator(*simulate(50, 2))
    assert np.isnan(fitted.apply([[np.nan, 0.5]])).tolist() == [[True, False]]
    with pytest.raises(InputError, match="has 3 labels"):
        fitted.apply([[0.1, 0.2, 0.3]])
    with pytest.raises(InputError, match="logits=True"):
        fitted.apply([[0.1, 2.0]])


@pytest.mark.parametrize(
    "damage",
    [
        {"format": 99},
        {"method": "isotonic"},
        {"method": "none"},
        {"parameters": [{"slope": "x"}]},
        {"parameters": [{"slope": 1, "intercept": 0, "share": 2}]},
    ],
)
def test_a_damaged_recalibrator_is_refused(simulate, damage):
    with pytest.raises(InputError, match="not a saved recalibrator"):
        cal.Recalibrator.from_dict(cal.fit_recalibrator(*simulate(50, 1), "platt").to_dict() | damage)


@pytest.mark.parametrize("sharpen", [1, 3])
def test_a_class_that_the_fitting_rows_lack_is_not_held_against_the_model(sharpen):
    rng = np.random.default_rng(0)
    truth = softmax(logits := rng.normal(0, 2, (5300, 3)), axis=1)
    probs, classes = (
        softmax(sharpen * logits, axis=1),
        (truth.cumsum(axis=1) < rng.random((5300, 1))).sum(axis=1),
    )
    fitting = np.flatnonzero(classes[:300] != 2)
    fitted = cal.fit_recalibrator(probs[fitting], classes[fitting], task="multiclass")
    mended = fitted.apply(probs[300:])
    assert "hardly show '2'" in fitted.reason and (mended.argmax(axis=1) == probs[300:].argmax(axis=1)).all()
    if sharpen == 1:
        assert mended.tolist() == probs[300:].tolist()
    else:
        assert np.square(mended - truth[300:]).mean() < np.square(probs - truth)[300:].mean() / 2


def test_a_label_with_no_positive_is_left_alone_while_the_others_are_mended(simulate):
    (probs, targets), (new, truth) = simulate(3000, 2, sharpen=3), simulate(3000, 2, sharpen=3, seed=1)
    mended = cal.fit_recalibrator(probs[targets[:, 0] == 0], targets[targets[:, 0] == 0]).apply(new)
    assert mended[:, 0].tolist() == new[:, 0].tolist()
    assert cal.ece(mended[:, 1], truth[:, 1]) < cal.ece(new[:, 1], truth[:, 1]) / 3


@pytest.mark.parametrize("logits", [False, True])
def test_scores_below_all_fitting_rows_are_not_raised_to_their_level(logits):
    rng = np.random.default_rng(0)
    probs = rng.uniform(0.5, 1, 4000)
    targets = rng.random(4000) < np.where(
        probs < 0.75, 0.3, 0.95
    )  # a step, which calls for isotonic regression
    fitted = cal.fit_recalibrator(logit(probs) if logits else probs, targets, logits=logits)
    assert fitted.method == "platt+isotonic"
    assert cal.Recalibrator.from_dict(fitted.to_dict()).apply([0.001], logits=False) == approx([0.001])
