"""Recalibrated BCE and logistic regression, on constructed data whose right answer is known."""

import numpy as np
import pytest
from scipy.special import expit

from properlabels.data.multilabel import Labels, Vectors
from properlabels.experiments import Selection, get, runner
from properlabels.experiments.multilabel import _recalibration, logistic

RNG = np.random.default_rng(0)
LOGITS = RNG.normal(scale=2, size=(1500, 3))
LABELS = Labels.complete(tuple("abc"), RNG.random(LOGITS.shape) < expit(LOGITS))


@pytest.mark.parametrize(
    ("distorted", "best"), [(3 * LOGITS + 1, "shared"), (LOGITS * [3, 1, 0.3], "per-label")]
)
def test_cross_validation_finds_the_map_that_undoes_a_distortion(distorted, best):
    losses = _recalibration.cross_validated_losses(distorted, LABELS)
    assert min(losses, key=losses.get) == best
    assert np.abs(_recalibration.apply(best, distorted, LABELS, distorted) - expit(LOGITS)).mean() < 0.02


def test_the_recalibrated_run_is_the_headline_run_with_a_map_after_it(tmp_path):
    def linear_head(study):
        selection = Selection(
            methods=["bce"], seeds=[0], train_sizes=[200], study=study, options={"width": 0, "epochs": 2}
        )
        return runner.run(get("multilabel"), selection, results_dir=tmp_path, workers=0).records[0].metrics

    plain, mended = linear_head(None), linear_head("recalibrated")
    assert (mended["raw_log_loss"], mended["map"]) == (plain["log_loss"], plain["map"])
    assert mended["log_loss"] < plain["log_loss"]


def test_the_regression_sees_the_other_labels_and_never_the_hidden_one():
    """Two labels are one coin, the third is the sign of the feature, and the fourth is never present."""
    coin, feature = RNG.random(900) < 0.5, RNG.normal(size=(900, 1)).astype(np.float32)
    targets = np.column_stack([coin, coin, feature[:, 0] > 0, np.zeros(900, bool)])
    examples = Vectors(feature, Labels.complete(tuple("abcd"), targets))
    parts = [examples.take(rows) for rows in np.split(np.arange(900), 3)]
    with_features, alone = (logistic.score(*parts, inputs, [0.01, 100]).metrics for inputs in logistic.INPUTS)
    assert alone["hidden_log_loss"] == pytest.approx(np.log(2) / 4, abs=0.01)
    assert with_features["hidden_log_loss"] < 0.02 and with_features["cost"] == 100


def test_the_regression_has_the_data_sets_and_seeds_of_the_hidden_label_study(tmp_path):
    ours, rival = (
        {
            (run.dataset, run.seed, run.settings["validation"])
            for run in get("multilabel").grid(Selection("reduced", study=study))
        }
        for study in ("hidden-label", logistic.STUDY)
    )
    assert ours == rival
    selection = Selection(seeds=[0], train_sizes=[100], study=logistic.STUDY)
    report = runner.run(get("multilabel"), selection, results_dir=tmp_path, workers=0)
    assert report.computed == 2 and not report.unsuccessful
