"""Inputs on which other calibration tools give a wrong answer or none."""

import numpy as np
import pytest
from pytest import approx

from properlabels import calibration as cal
from properlabels.errors import InputError


@pytest.mark.filterwarnings("ignore:The labels look multi-class")
def test_opposite_errors_cancel_only_when_pooled():
    probs, targets = np.full((10, 2), 0.5), np.array([[1, 0]] * 9 + [[0, 1]])
    found = cal.audit(probs, targets).to_dict()
    assert [label["ece"] for label in found["labels"].values()] == approx([0.4, 0.4])
    assert (found["macro"]["ece"], found["pooled"]["ece"]) == approx((0.4, 0))


def test_calibrated_labels_are_not_treated_as_classes():
    rng = np.random.default_rng(0)
    probs = rng.random((5000, 4))
    targets = rng.random(probs.shape) < probs
    assert cal.ece(probs, targets) < 0.025
    mended = cal.fit_recalibrator(probs, targets, "temperature").apply(probs)
    assert mended == approx(probs, abs=0.03)  # so rows were not normalised


def test_one_shares_the_last_bin():
    assert cal.ece([0.95, 1.0], [1, 0], bins=10) == approx(0.475)


def test_both_endpoints_are_counted():
    assert cal.reliability([0.0, 1.0], [1, 0], bins=4).counts.tolist() == [[1, 0, 0, 1]]


def test_an_interior_edge_belongs_to_the_lower_bin():
    assert cal.ece([0.25, 0.5, 0.75], [0, 1, 0], bins=2) == approx(1 / 3)


def test_logits_are_declared_and_batches_do_not_matter():
    with pytest.raises(InputError, match=r"3.0 at row 1.*logits=True"):
        cal.ece([0.2, 3.0], [1, 1])
    together = cal.ece([0.2, 3.0], [1, 1], logits=True)
    assert together == approx(0.249, abs=5e-4)
    assert np.mean([cal.ece([z], [1], logits=True) for z in (0.2, 3.0)]) == approx(together)


@pytest.mark.parametrize("targets", [[[1, 0], [0, 0], [1, 0]], [[1, 0]]])
def test_a_constant_column_has_no_correlation(targets):
    assert np.isnan(cal.correlation(targets)[0, 1])
    pairs = cal.audit(np.random.default_rng(0).random(np.shape(targets)), targets).to_dict()["pairs"]
    assert pairs["undefined_correlations"] == 1
    assert pairs["worst"][0]["label_correlation"] is None


def test_a_multi_output_predict_proba(simulate):
    probs, targets = simulate(30, 3)
    tables = [np.column_stack([1 - p, p]) for p in probs.T]
    assert cal.summary(tables, targets) == cal.summary(probs, targets)
    assert cal.fit_recalibrator(tables, targets, "isotonic").apply(tables).shape == (30, 3)
    with pytest.raises(InputError, match=r"label 2 was not fitted on two classes.*model\.classes_"):
        cal.ece([*tables[:2], np.ones((30, 1))], targets)
    with pytest.raises(InputError, match="If they are batches"):
        cal.ece([probs[:15, :2], probs[15:, :2]], targets[:, :2])


@pytest.mark.parametrize(
    "lists", [[[0, 2], [1], []], [[0, 2], [1, 2], [0, 1]], [[0, 1, 2]] * 3, [["a"], ["b"], ["a"]]]
)
def test_lists_of_classes_get_their_remedy(lists):
    with pytest.raises(InputError, match="MultiLabelBinarizer"):
        cal.audit(np.full((3, 3), 0.5), lists)


def test_a_probability_just_over_one_is_not_called_a_logit():
    assert cal.summary([1.00001, 1.0000001, -1e-9], [1, 1, 0])["ece_macro"] == 0
    with pytest.raises(InputError, match="clip them") as error:
        cal.ece([1.02, 0.5], [1, 1])
    assert "logits" not in str(error.value)


SOFT = [0.2, 0.4, 0.6, 0.8]


@pytest.mark.parametrize("metric", [cal.ece, cal.ace, cal.mce, cal.smooth_ece, cal.brier_score])
def test_soft_targets_give_zero_when_declared(metric):
    assert metric(SOFT, SOFT, soft_targets=True) == approx(0, abs=1e-15)
    assert metric([0.5] * 4, [0.2] * 4, soft_targets=True) > 0.08


@pytest.mark.parametrize(
    "metric",
    [cal.ece, cal.smooth_ece, cal.audit, cal.hamming_loss, cal.average_precision, cal.fit_recalibrator],
)
def test_soft_targets_are_never_rounded(metric):
    with pytest.raises(InputError, match="never rounded"):
        metric(SOFT, SOFT)


def test_difficult_labels_are_a_mask():
    scores, raw = [0.9, 0.8, 0.7, 0.6, 0.1], np.array([-1, 0, 1, 0, -1])
    assert cal.mean_average_precision(scores, raw > 0) == approx(1 / 3)
    assert cal.mean_average_precision(scores, raw > 0, mask=raw != 0) == approx(0.5)
    assert cal.mean_average_precision(scores, raw >= 0) == approx(0.639, abs=5e-4)
    with pytest.raises(InputError, match="Recode -1/1"):
        cal.mean_average_precision(scores, raw)


def test_an_unspecified_attribute_is_undefined_and_excluded():
    raw = np.array([[1, 0], [-1, 0]])
    found = cal.audit([[0.8, 0.9], [0.4, 0.9]], raw > 0, mask=raw != 0).to_dict()
    assert found["labels"]["1"]["ece"] is None
    assert found["labels"]["1"]["undefined"]["ece"] == "no known entry"
    assert found["macro"]["ece"] == found["pooled"]["ece"] == approx(0.3)
    assert found["pairs"]["checked"] == 0


@pytest.mark.parametrize("logits", [False, True])
def test_masked_entries_affect_nothing(simulate, logits):
    probs, targets = simulate(60, 3)
    mask = np.random.default_rng(1).random(probs.shape) < 0.7
    clean = cal.audit(probs, targets, mask=mask, logits=logits).to_dict()
    spoilt = np.where(mask, probs, np.nan), np.where(mask, targets, -1)
    assert cal.audit(*spoilt, mask=mask, logits=logits).to_dict() == clean
    assert cal.audit(probs, np.where(mask, targets, np.nan), logits=logits).to_dict() == clean
    assert cal.audit(probs, np.where(mask, targets, -100), logits=logits).to_dict() == clean
    assert cal.correlation(spoilt[1], mask) == approx(cal.correlation(targets, mask))
