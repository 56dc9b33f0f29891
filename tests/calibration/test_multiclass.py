"""Multi-class predictions, against scikit-learn, torchmetrics and a real network's published figures."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from pytest import approx
from scipy.special import softmax
from sklearn import metrics
from torchmetrics.functional import classification as peer

from properlabels import audit_report
from properlabels import calibration as cal
from properlabels.cli import main
from properlabels.errors import InputError

NAMES = ["cat", "dog", "fox", "owl"]


def classifier(rows, sharpen=1.0, seed=0):
    """Logits, and classes drawn from their softmax before it is sharpened."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 1.5, (rows, len(NAMES)))
    return sharpen * logits, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def audit(probs, targets, **options):
    return cal.audit(probs, targets, task="multiclass", **{"resamples": 0} | options)


def test_values_are_those_of_the_peers():
    logits, classes = classifier(700, sharpen=2)
    probs = softmax(logits, axis=1)
    found = audit(logits, classes, logits=True).to_dict()
    p, y = torch.tensor(probs), torch.tensor(classes)
    for name, norm in (("ece", "l1"), ("mce", "max")):
        top = peer.multiclass_calibration_error(p, y, 4, 15, norm)
        each = [peer.binary_calibration_error(p[:, k].clone(), y == k, 15, norm).item() for k in range(4)]
        assert found["top_label"][name] == approx(top.item(), abs=1e-6)
        assert [label[name] for label in found["labels"].values()] == approx(each, abs=1e-6)
        assert found["macro"][name] == approx(np.mean(each), abs=1e-6)
    assert found["accuracy"] == approx(metrics.accuracy_score(classes, probs.argmax(axis=1)))
    assert found["log_loss"] == approx(metrics.log_loss(classes, probs))
    assert found["brier"] == approx(np.square(probs - np.eye(4)[classes]).sum(axis=1).mean())
    summary = cal.summary(probs, classes, task="multiclass")
    assert (summary["ece_top_label"], summary["brier"]) == approx((found["top_label"]["ece"], found["brier"]))
    assert cal.ece(*cal.top_label(probs, classes)) == approx(found["top_label"]["ece"])


def test_a_real_network(real_data, capsys):
    stem = real_data / "samples" / "cifar10_predictions" / "cifar10_test_set"
    files = [f"{stem}_pyx.npy", f"{stem}_original_labels.npy"]
    assert main(["audit", *files, "--task", "multiclass", "--json", "--resamples", "20"]) == 0
    found = json.loads(capsys.readouterr().out)
    values = [found["accuracy"], found["top_label"]["ece"], found["log_loss"], found["brier"]]
    assert values == approx([0.9294, 0.032588, 0.249171, 0.109952], abs=5e-7)


def test_every_form_of_labels_gives_one_result():
    logits, classes = classifier(40)
    probs = pd.DataFrame(softmax(logits, axis=1), [f"x{i}" for i in range(40)], NAMES)
    words, one_hot = pd.Series(np.array(NAMES)[classes], probs.index), np.eye(4)[classes]
    expected = audit(probs, classes).to_dict()
    forms = [
        torch.tensor(classes),
        classes[:, None].astype(float),
        words.str.upper().tolist(),
        words[::-1],
        words.astype("category").rename_axis("id").rename("label").reset_index(),
        one_hot,
        7 * one_hot,
        pd.DataFrame(one_hot, probs.index, NAMES).iloc[::-1, ::-1],
    ]
    for form in forms:
        assert audit(probs, form).to_dict() == expected


def test_numbers_are_names_before_they_are_positions():
    assert audit([[0.9, 0.1], [0.2, 0.8]], [1, 0], names=["1", "0"]).accuracy == 1
    assert audit([[0.9, 0.1], [0.2, 0.8]], [1, 2], names=["1", "2"]).accuracy == 1
    assert audit([[0.9, 0.1], [0.2, 0.8]], [False, True]).accuracy == 1


def test_headings_that_hold_numbers_are_matched_by_them():
    sure = np.full((3, 3), 0.1) + 0.7 * np.eye(3)
    assert audit(sure, [2, 0, 1], names=["LABEL_2", "LABEL_0", "LABEL_1"]).accuracy == 1
    assert audit(sure, [1, 10, 2], names=["prob_1", "prob_10", "prob_2"]).accuracy == 1
    assert audit(sure, [1, 2, 3], names=["V1", "V2", "V3"]).accuracy == 1
    assert audit(sure, [0, 1, 2], names=["V1", "V2", "V3"]).accuracy == 1
    with pytest.raises(InputError, match="'0' is not a class"):
        audit(sure, [0, 1, 2], names=["prob_1", "prob_10", "prob_2"])


def test_a_numbering_that_the_predictions_contradict_is_refused():
    probs = (np.full((3, 3), 0.1) + 0.7 * np.eye(3))[[0, 1, 0]]
    with pytest.raises(InputError, match="count from 0 or from 1"):
        audit(probs, [1, 2, 1])
    assert audit(probs, [1, 2, 1], names=[1, 2, 3]).accuracy == 1
    assert audit(probs, [1, 2, 1], names=[0, 1, 2]).accuracy == 0
    assert audit(probs, torch.tensor([1, 2, 1])).accuracy == 0
    assert audit(np.roll(probs, 1, axis=1), [1, 2, 1]).accuracy == 1


def test_many_classes_rounded_to_two_decimals_need_not_sum_to_one():
    probs = np.array([[0.9] + [0.1 / 99] * 99]).round(2)
    assert audit(probs, [0]).top_label.ece.value == approx(0.1)


@pytest.mark.parametrize("task", ["multilabel", "multiclass"])
def test_probabilities_passed_as_logits_are_refused(task):
    logits, classes = classifier(100)
    probs, targets = softmax(logits, axis=1), np.eye(4)[classes]
    for work in (cal.audit, cal.summary, cal.fit_recalibrator):
        with pytest.raises(InputError, match=r"lies in \[0, 1\]"):
            work(probs, targets, task=task, logits=True)
    with pytest.raises(InputError, match=r"lies in \[0, 1\]"):
        cal.fit_recalibrator(logits, targets, "platt", task=task, logits=True).apply(probs)
    assert cal.summary(0 * logits, targets, task=task, logits=True)["brier"] > 0  # an untrained model


@pytest.mark.parametrize(("work", "inputs"), [("audit", 1), ("compare", 2), ("recalibrate", 1)])
def test_many_classes_are_not_copied_whole_many_times(work, inputs):
    rng = np.random.default_rng(0)
    logits, classes = rng.standard_normal((12_000, 500), np.float32), rng.integers(500, size=12_000)
    options = {"task": "multiclass", "logits": True}
    tracemalloc.start()
    if work == "recalibrate":
        cal.fit_recalibrator(logits, classes, "temperature", **options).apply(logits)
    else:
        getattr(cal, work)(*[logits] * inputs, classes, resamples=0, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * inputs * logits.nbytes


def test_unknown_classes_affect_nothing():
    probs = [[0.75, 0.25], [np.nan, np.nan], [0.5, 0.5]]
    for targets, mask in (
        ([0, None, np.nan], None),
        (torch.tensor([0, -100, -100]), None),
        ([0, -100, 1], [True, False, False]),
    ):
        found = audit(probs, targets, mask=mask)
        assert (found.rows, found.top_label.known, found.top_label.ece.value) == (3, 1, 0.25)
    assert "2 missing labels" in audit_report.text(found)


def test_votes_score_as_the_single_votes_would():
    probs = softmax(classifier(50)[0], axis=1)
    singles = np.random.default_rng(0).integers(4, size=(50, 3))
    found = audit(probs, np.eye(4)[singles].sum(axis=1))
    apart = audit(probs.repeat(3, axis=0), singles.ravel())
    assert (found.accuracy, found.log_loss) == approx((apart.accuracy, apart.log_loss))
    assert (found.top_label.ece.value, found.macro.ece.value) == approx(
        (apart.top_label.ece.value, apart.macro.ece.value)
    )
    perfect = audit(probs, probs)
    assert (perfect.top_label.ece.value, perfect.brier) == approx((0, 0), abs=1e-12)


@pytest.mark.parametrize("votes", [1, 10])
def test_floors_are_the_mean_errors_of_a_calibrated_model(votes):
    probs, rng = softmax(classifier(600)[0], axis=1), np.random.default_rng(1)
    draws = [cal.summary(probs, rng.multinomial(votes, probs), task="multiclass") for _ in range(100)]
    found = audit(probs, rng.multinomial(votes, probs), resamples=200)
    assert found.top_label.ece.floor == approx(np.mean([x["ece_top_label"] for x in draws]), rel=0.1)
    assert found.macro.ece.floor == approx(np.mean([x["ece_macro"] for x in draws]), rel=0.1)


@pytest.mark.parametrize(
    ("probs", "targets", "message"),
    [
        ([[0.9, 0.9]], [0], "sum to 1.8"),
        ([0.9], [0], "has one column"),
        ([[0.5, 0.5]], [2], "'2' is not a class"),
        ([[0.5, 0.5]], ["cat"], "names="),
        ([[0.5, 0.5]], [0.5], "'0.5' is not a class"),
        ([[0.5, 0.5]], [[1, 1]], "look multi-label"),
        ([[0.5, 0.5]], [[0, 0]], "no class is marked"),
        ([[0.5, 0.5]], [[0.9, 0.7]], "neither whole votes"),
        ([[0.5, 0.5]], [[1, np.nan]], "only some classes are blank"),
        ([[0.5, 0.5]], [0, 1], "a row for each row"),
        ([[0.5, 0.5]], [None], "No row has a known class"),
    ],
)
def test_bad_input_names_its_cause(probs, targets, message):
    with pytest.raises(InputError, match=message):
        audit(probs, targets)


def test_multiclass_input_given_as_multilabel_is_refused_until_the_task_is_given(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    logits, classes = classifier(100)
    np.savez("run.npz", logits=logits, labels=np.eye(4)[classes], classes_=classes)
    command = ["audit", "run.npz", "run.npz", "--logits", "--resamples", "0"]
    for unsettled in (
        command,
        ["compare", "run.npz", *command[1:]],
        ["recalibrate", "run.npz", "--fit", *command[1:4]],
    ):
        assert main(unsettled) == 2
        out, err = capsys.readouterr()
        assert not out and "--task multiclass" in err and "--task multilabel" in err
        assert main([*unsettled, "--task", "multilabel"]) == 0
        assert "multi-class" not in capsys.readouterr().err
    assert main([*command, "--task", "multiclass", "--html", "report.html"]) == 0
    assert capsys.readouterr().err == ""
    assert (tmp_path / "report.html").read_text().count("<svg") == 5
    assert main(["audit", "run.npz", "run.npz:classes_", "--logits"]) == 2
    assert "--task multiclass" in capsys.readouterr().err
    with pytest.raises(InputError, match='task="multiclass"'):
        cal.audit(logits, classes, logits=True)
    with pytest.warns(cal.CalibrationWarning, match="look multi-class"):
        cal.fit_recalibrator(softmax(logits, axis=1), np.eye(4)[classes])


def test_one_temperature_is_found_and_keeps_sums_and_top_classes():
    logits, classes = classifier(10_000, sharpen=3)
    fitted = cal.fit_recalibrator(logits, classes, "temperature", task="multiclass", logits=True)
    assert fitted.parameters[0]["temperature"] == approx(3, rel=0.05)
    logits[0] = [-np.inf, 900, 901, 0]
    mended = fitted.apply(logits)
    assert mended.sum(axis=1) == approx(1)
    assert (mended.argmax(axis=1) == logits.argmax(axis=1)).all()
    assert fitted.apply(softmax(logits[1:9], axis=1), logits=False) == approx(mended[1:9])


@pytest.mark.parametrize("method", [[], ["--method", "platt"], ["--method", "isotonic"]])
def test_recalibration_from_files_and_from_saved_maps(tmp_path, monkeypatch, method):
    monkeypatch.chdir(tmp_path)
    (held_out, known), (logits, classes) = classifier(1500, 3), classifier(1500, 3, seed=1)
    pd.DataFrame(held_out, columns=NAMES).to_csv("fit.csv", index=False)
    pd.Series(np.array(NAMES)[known], name="label").to_csv("labels.csv", index=False)
    pd.DataFrame(logits, columns=NAMES).iloc[:, ::-1].to_csv("test.csv", index=False)
    fit = ["--fit", "fit.csv", "labels.csv", "--task", "multiclass", *method]
    assert main(["recalibrate", *fit, "--logits", "--save", "maps.json"]) == 0
    apply = ["recalibrate", "test.csv", "--load", "maps.json", "--logits", "--output", "out.csv"]
    assert main(apply) == 0
    mended = pd.read_csv("out.csv")[NAMES]
    assert mended.sum(axis=1).to_numpy() == approx(1)
    assert (
        audit(mended, classes).top_label.ece.value
        < audit(logits, classes, logits=True).top_label.ece.value / 3
    )
    assert main([*apply, "--task", "multilabel"]) == 2
