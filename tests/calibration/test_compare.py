"""Comparisons of two models, and audits of subgroups."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.special import expit, softmax

from properlabels import audit_report
from properlabels import calibration as cal
from properlabels.cli import main
from properlabels.errors import InputError


def equals(rows, labels, seed, sharpen=2.0):
    """Two models that see the truth through the same amount of noise, and the targets."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(-1, 1.5, (rows, labels))
    a, b = expit(sharpen * (truth + rng.normal(0, 0.5, (2, rows, labels))))
    return a, b, rng.random(truth.shape) < expit(truth)


def test_the_scores_interval_is_the_paired_t_interval():
    a, b, targets = equals(80, 3, seed=0)
    found = cal.compare(a, b, targets, resamples=0).metrics
    test = stats.ttest_rel(*(np.square(p - targets).mean(axis=1) for p in (b, a)))
    assert (found["brier"].low, found["brier"].high) == approx(test.confidence_interval())
    assert (found["log_loss"].a, found["ece"].b) == approx((cal.log_loss(a, targets), cal.ece(b, targets)))
    assert found["ece_pooled"].a == approx(cal.ece(a, targets, average="pooled"))


def test_equally_good_models_raise_about_five_false_alarms_in_a_hundred():
    scores = [cal.compare(*equals(200, 1, seed), resamples=0).metrics for seed in range(200)]
    for name in ("log_loss", "brier"):
        assert 0.02 <= np.mean([found[name].verdict != "undecided" for found in scores]) <= 0.08
    errors = cal.compare(*equals(600, 200, seed=0), resamples=40).labels  # 200 independent repeats
    assert 0.015 <= np.mean([found.verdict != "undecided" for found in errors.values()]) <= 0.08


def test_a_calibrated_model_is_not_worse_for_its_higher_floor():
    rng = np.random.default_rng(0)
    probs = rng.random((400, 30))
    found = cal.compare(
        np.full(probs.shape, 0.5), probs, rng.random(probs.shape) < probs, resamples=40
    ).metrics
    assert found["ece"].difference > 0.02
    assert (found["ece"].verdict, found["log_loss"].verdict) == ("undecided", "better")


def test_swapping_mirrors_and_a_model_ties_with_itself():
    a, b, targets = equals(60, 2, seed=0)
    mask = np.random.default_rng(1).random(a.shape) < 0.8
    there, back, same = (
        cal.compare(*pair, targets, mask=mask, resamples=20) for pair in ((a, b), (b, a), (a, a))
    )
    assert there.metrics["brier"].a == approx(cal.brier_score(a, targets, mask))
    for name, found in there.metrics.items():
        assert (found.low, found.high) == approx((-back.metrics[name].high, -back.metrics[name].low))
        assert (same.metrics[name].low, same.metrics[name].high) == (0, 0)


def test_frames_are_matched_or_refused():
    a, b, y = (pd.DataFrame(x, list("pqrstuvw"), ["cat", "dog"]) for x in equals(8, 2, seed=0))
    expected = cal.compare(a, b, y, resamples=0).to_dict()
    assert cal.compare(a, b.iloc[::-1, ::-1], y[::-1], resamples=0).to_dict() == expected
    for inputs in ((a, b[::-1], y.to_numpy()), (a.to_numpy(), b.iloc[:, ::-1], y)):
        with pytest.raises(InputError, match="different orders"):
            cal.compare(*inputs)
    with pytest.raises(InputError, match="must be the same"):
        cal.compare(a.to_numpy(), b.to_numpy()[1:], y.to_numpy())


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """A calibrated classifier's probabilities, an overconfident one's logits in another order, and labels."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    logits = pd.DataFrame(rng.normal(0, 1.5, (800, 3)), columns=["cat", "dog", "<b>"]).rename_axis("id")
    probs = logits.apply(softmax, axis=1, result_type="broadcast")
    labels = (logits + rng.gumbel(size=logits.shape)).idxmax(axis=1).to_frame("label")
    labels["site"] = ["north"] * 500 + ["<i>"] * 299 + [None]
    probs.to_csv("good.csv")
    (3 * logits).iloc[::-1, ::-1].to_csv("bold.csv")
    labels[::-1].to_csv("labels.csv")
    return probs, labels


OPTIONS = ["--task", "multiclass", "--resamples", "40"]


def test_the_gate_closes_only_on_a_worse_model(saved, capsys):
    gates = ["--fail-if-worse", "ece", "--fail-if-worse", "log_loss", "--fail-if-worse", "accuracy"]
    command = ["compare", "good.csv", "bold.csv", "labels.csv", *OPTIONS, "--logits-in", "B"]
    assert main([*command, *gates, "--json", "--html", "page.html"]) == 1
    printed = capsys.readouterr()
    found = json.loads(printed.out)["metrics"]
    assert 0 < found["ece"]["low"] < found["ece"]["difference"] == found["ece"]["b"] - found["ece"]["a"]
    assert "B is worse in log_loss" in printed.err and "accuracy" not in printed.err
    page = Path("page.html").read_text()
    assert f"{found['brier']['difference']:+.4f}" in page and "&lt;b&gt;" in page and "<b>" not in page
    assert main(command) == 0
    assert main(["compare", "bold.csv", "good.csv", "labels.csv", *OPTIONS, "--logits-in", "A", *gates]) == 0
    assert "B is better in log loss, Brier score and top-label ECE." in capsys.readouterr().out
    assert main([*command, "--fail-if-worse", "logloss"]) == 2
    assert "Did you mean 'log_loss'" in capsys.readouterr().err
    assert main([*command, *gates, "--resamples", "0"]) == 2


def test_labels_with_no_ids_cannot_follow_two_orders(saved, capsys):
    saved[1]["label"].to_csv("plain.csv", index=False)
    for name in ("good.csv", "bold.csv"):
        pd.read_csv(name, index_col="id").rename(index="image{}".format).to_csv(name)
    assert main(["compare", "good.csv", "bold.csv", "plain.csv", *OPTIONS, "--logits-in", "B"]) == 2
    assert "different orders" in capsys.readouterr().err


def test_a_subgroup_is_audited_as_it_would_be_alone(saved, capsys):
    probs, labels = saved
    command = ["audit", "good.csv", "labels.csv", *OPTIONS, "--by", "site"]
    assert main([*command, "--json", "--html", "page.html"]) == 0
    groups = json.loads(capsys.readouterr().out)["groups"]
    assert {name: group["rows"] for name, group in groups.items()} == {"north": 500, "<i>": 299, "(blank)": 1}
    alone = cal.audit(probs[:500], labels["label"][:500], task="multiclass", resamples=40)
    assert groups["north"]["top_label"]["interval"] == alone.to_dict()["top_label"]["interval"]
    assert "&lt;i&gt;" in Path("page.html").read_text()
    found = cal.audit(probs, labels[::-1], task="multiclass", by="site", resamples=0)
    assert found.groups["north"].log_loss == alone.log_loss
    assert f"{alone.log_loss:.4f}" in audit_report.text(found).split("Subgroups")[1]
    assert main([*command[:-1], "country"]) == 2
    assert "neither file has a column 'country'" in capsys.readouterr().err
    probs.assign(site="south").to_csv("good.csv")
    assert main(command) == 2
    assert "'site' is 'north', but 'south' in good.csv, row 2" in capsys.readouterr().err


def test_subgroups_show_errors_that_cancel():
    found = cal.audit([0.5] * 20, [1] * 9 + [0] * 10 + [1], by=[1] * 10 + [2] * 10, resamples=0)
    assert [x.macro.ece.value for x in (found, *found.groups.values())] == approx([0, 0.4, 0.4])
    with pytest.raises(InputError, match="one group for each"):
        cal.audit([0.5, 0.5], [0, 1], by=["a"])
