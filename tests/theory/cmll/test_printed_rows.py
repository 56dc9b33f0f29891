"""Thirteen of the fourteen rows that CMLL prints for VOC2012 are possible, and one is not."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, hamming_loss

from properlabels import calibration, claims
from properlabels.claims.cmll.printed import VOC2012_ROWS
from properlabels.data.multilabel.voc import read_voc
from properlabels.errors import InputError
from properlabels.theory.cmll import printed_rows
from properlabels.theory.cmll.printed_rows import READINGS, Reading

ROWS = dict(VOC2012_ROWS)
IMPOSSIBLE = ROWS.pop(("vit_b_32", "ldace_ccl"))


@pytest.mark.parametrize("row", ROWS.values(), ids=["-".join(name) for name in ROWS])
def test_predictions_have_every_printed_digit_under_every_reading(row):
    for reading in READINGS:
        labels = printed_rows.voc2012_labels(reading)
        found = printed_rows.measure(printed_rows.construct(row, labels, reading), labels, reading)
        assert found == pytest.approx(row, abs=5e-5), reading


def test_the_counts_are_voc2012s_and_the_construction_works_on_its_real_labels(real_data):
    real = read_voc(real_data / "samples" / "voc2012_labels", 2012, "val").labels
    assert len(real.targets) == printed_rows.IMAGES
    assert tuple(real.targets.sum(axis=0)) == printed_rows.PRESENT
    assert tuple((~real.mask).sum(axis=0)) == printed_rows.DIFFICULT
    row, labels = ROWS["vit_b_32", "cmll"], real.targets.astype(float)
    probs = printed_rows.construct(row, labels, Reading(difficult="absent"))
    assert hamming_loss(labels, probs > 0.5) == pytest.approx(row.hamming, abs=5e-5)
    assert average_precision_score(labels, probs) == pytest.approx(row.map, abs=5e-5)


def test_one_row_is_impossible_even_if_its_two_errors_use_different_bins():
    labels = printed_rows.voc2012_labels(Reading(difficult="present"))
    assert IMPOSSIBLE.ace > printed_rows.largest_ace(IMPOSSIBLE.mce, labels.mean())
    with pytest.raises(InputError, match="No mean of gaps"):
        printed_rows.construct(IMPOSSIBLE, labels, Reading())


@pytest.mark.parametrize("seed", range(20))
def test_the_bound_holds_for_the_finest_bins_of_all(seed):
    rng = np.random.default_rng(seed)
    labels, probs = rng.random(500) < rng.uniform(0.02, 0.3), rng.beta(*rng.uniform(0.2, 5, 2), 500)
    mce = calibration.mce(probs, labels, bins=int(rng.integers(1, 4)))
    assert np.abs(probs - labels).mean() <= printed_rows.largest_ace(mce, labels.mean())


@pytest.mark.parametrize(
    ("change", "verdict", "met"),
    [({}, "misprint", 13), ({"ace": 0.2}, "holds", 14), ({"ace": 0.2, "mce": 0.9}, "inconclusive", 13)],
)
def test_the_claim_follows_the_rows_and_a_failed_construction_refutes_nothing(
    monkeypatch, change, verdict, met
):
    monkeypatch.setitem(VOC2012_ROWS, ("vit_b_32", "ldace_ccl"), IMPOSSIBLE._replace(**change))
    found = claims.get("cmll/table-1-cell").check()
    assert found.verdict == verdict
    assert f"{met} of the 14 rows" in found.evidence
