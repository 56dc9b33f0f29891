"""Which column of the predictions a label belongs to."""

import json
from pathlib import Path

import pytest

from properlabels.cli import main

SURE = "/.8,.1,.1/.1,.8,.1/.1,.1,.8"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command on tables in which a slash is a new line. Gives its JSON, or None, and its messages."""
    monkeypatch.chdir(tmp_path)

    def save_and_run(command, tables, *flags):
        for k, table in enumerate(tables):
            Path(f"{k}.csv").write_text(table.replace("/", "\n"))
        status = main([command, *(f"{k}.csv" for k in range(len(tables))), "--json", "--resamples=0", *flags])
        out, err = capsys.readouterr()
        assert status == (0 if out else 2)
        return json.loads(out or "null"), err

    return save_and_run


@pytest.mark.parametrize(
    ("headings", "labels"),
    [
        ("LABEL_2,LABEL_0,LABEL_1", "label/2/0/1"),
        ("prob_1,prob_10,prob_2", "label/1/10/2"),
        ("LABEL_2,LABEL_0,LABEL_1", "id,0,1,2/a,0,0,1/b,1,0,0/c,0,1,0"),
        ("a,b,c", "label/0/-100/2"),
    ],
)
def test_class_numbers_find_their_columns(run, headings, labels):
    assert run("audit", [headings + SURE, labels], "--task=multiclass")[0]["accuracy"] == 1


@pytest.mark.parametrize("headings", ["a,b,c", "0,1,2"])
def test_classes_that_may_count_from_one_need_a_flag(run, headings):
    tables = [f"{headings}/.8,.1,.1/.1,.8,.1/.8,.1,.1", "label/1/2/1"]
    found, err = run("audit", tables, "--task=multiclass")
    assert found is None and "--classes 1,2,3" in err
    assert run("audit", tables, "--task=multiclass", "--classes=1,2,3")[0]["accuracy"] == 1
    assert run("audit", tables, "--task=multiclass", "--classes=0,1,2")[0]["accuracy"] == 0


def test_two_models_may_order_their_classes_differently(run):
    tables = ["a,b,c" + SURE, "c,a,b/.1,.8,.1/.1,.1,.8/.8,.1,.1", "label/a/b/c"]
    accuracy = run("compare", tables, "--task=multiclass")[0]["metrics"]["accuracy"]
    assert (accuracy["a"], accuracy["b"]) == (1, 1)
    assert (
        "different orders"
        in run("compare", [*tables[:2], "label/0/1/2"], "--task=multiclass", "--as-matched")[1]
    )


def test_labels_that_the_model_does_not_predict_are_left_out_and_named(run):
    labels = "owl,Dog,age,cat/1,0,41,1/0,-100,37,0"
    found, err = run("audit", ["cat,dog/.75,.25/.25,.5", labels])
    assert {name: label["brier"] for name, label in found["labels"].items()} == {"cat": 0.0625, "dog": 0.0625}
    assert "left out 'owl', 'age'" in err
    assert "only 0.csv has 'dgo'" in run("audit", ["cat,dgo/.75,.25/.25,.5", labels])[1]


@pytest.mark.parametrize(
    "text", ['{"cat": 0.2}/{"cat": 0.7}', "[[0.2], [0.7]]", "[0.2, 0.7]", '[/ {"cat": 0.2}/]']
)
def test_json_is_called_json(run, text):
    assert "0.csv is JSON" in run("audit", [text, "cat/0/1"])[1]
