import numpy as np
import pandas as pd
import pytest
import torch
from pytest import approx
from scipy.optimize import minimize_scalar
from scipy.special import rel_entr

from properlabels import softlabels
from properlabels.annotations import soften
from properlabels.errors import InputError

TABLE = (
    "id,label,runner_up,runner_up_2,confidence\n007,cat,dog,,\n7,dog,cat,émeu,0.6\nx,émeu,,,\ny,cat,,,0.8\n"
)
SOFT = "id,cat,dog,émeu\n007,0.9,0.1,0.0\n7,0.2,0.6,0.2\nx,0.0,0.0,1.0\ny,0.8,0.1,0.1\n"


def test_a_worked_table(run):
    assert run(TABLE) == (0, SOFT, "")


@pytest.mark.parametrize(
    "table",
    [
        TABLE.replace(",", ";").replace(".", ",").encode("cp1252"),
        ("Batch 1, day 2\n\n" + TABLE.replace(",", "\t")).encode("utf-16"),
        TABLE.replace("id,label,runner_up,runner_up_2", "ID, Label ,Runner-up,Runner Up 2"),
        TABLE.replace(",,\n", "\n").replace("0.6", "60%"),
        TABLE.replace("cat,émeu", "cat,e\u0301meu"),
        "\n".join(",".join(line.split(",")[::-1]) for line in TABLE.splitlines()),
    ],
)
def test_ways_of_saving(run, table):
    assert run(table)[:2] == (0, SOFT)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_typed_formats(run, suffix):
    run(TABLE)
    frame = pd.read_csv("a.csv", dtype={"id": str})
    (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(f"a.{suffix}", index=False)
    pd.testing.assert_frame_equal(soften(f"a.{suffix}"), soften("a.csv"))
    pd.testing.assert_frame_equal(soften(frame), soften("a.csv"))


def test_a_blank_runner_up_may_mean_unknown(run):
    out = run(TABLE, "--blank", "uniform", "--weight", "0.7", "--classes", "émeu,dog,cat,fox")[1]
    assert out.splitlines()[::3] == ["id,émeu,dog,cat,fox", "x,0.7,0.1,0.1,0.1"]


def test_names_stay_as_typed(run):
    out = run("id,label,runner_up\n1.10,NA,01\nTRUE,1,NA\n=A1,1,=B1\n", "--classes", "01,1,=B1,NA")[1]
    assert [line.split(",")[0] for line in out.splitlines()] == ["id", "1.10", "TRUE", "'=A1"]
    assert out.splitlines()[0] == "id,01,1,'=B1,NA"


def test_numbered_classes_that_pandas_wrote_as_floats(run):
    table = pd.DataFrame({"id": [5, 6], "label": [2, 10], "runner_up": [10, None]})
    assert run(table.to_csv(index=False))[1] == "id,2,10\n5,0.9,0.1\n6,0.0,1.0\n"
    assert soften(table).loc[5, 10] == 0.1


def test_a_tensor_gives_the_papers_t2oc():
    rng = np.random.default_rng(0)
    probs = rng.dirichlet(np.ones(5), 40)
    ranked = np.argsort(-probs)[:, :3]
    expected = softlabels.mix(ranked[:, 0], softlabels.top_other(probs, ranked[:, 0], 2), 0.8)
    assert soften(torch.tensor(ranked), 0.8).to_numpy() == approx(expected)


def test_the_confidence_is_the_weight_closest_to_the_truth():
    truth, row = [0.7, 0.25, 0.05], {"label": [0], "runner_up": [1], "runner_up_2": [2]}
    best = minimize_scalar(lambda w: rel_entr(truth, soften(row, w).iloc[0]).sum(), bounds=(0.4, 0.99)).x
    assert soften(row | {"confidence": [0.7]}).to_numpy() == approx(soften(row, best).to_numpy(), abs=1e-4)


@pytest.mark.parametrize(
    ("row", "weight", "flips"),
    [
        ("b,,", 0.5, 1),
        ("b,,", 0.51, 0),
        ("b,c,", 0.33, 1),
        ("b,c,", 0.34, 0),
        ("b,,0.4", 0.9, 1),
        ("b,,1", 0.1, 0),
    ],
)
def test_a_weight_that_can_flip_the_class_draws_a_warning(run, row, weight, flips):
    status, _, err = run(f"id,label,runner_up,runner_up_2,confidence\n1,a,{row}\n", "--weight", str(weight))
    assert (status, err.count("warning: a.csv, row 2"), err.count("can flip")) == (0, flips, flips)


@pytest.mark.parametrize("other", ["Big Cat", "big_cat", "big cat.", "ｂig cat"])
def test_classes_spelt_alike_are_refused_until_they_are_merged_or_kept_apart(other):
    table = {"label": ["big cat", other, "dog"], "runner_up": ["dog", "dog", None]}
    with pytest.raises(InputError, match=r"(?s)spelt alike.*--classes"):
        soften(table)
    assert soften(table, classes=["big cat", "dog"])["big cat"].tolist() == [0.9, 0.9, 0]
    assert soften(table, classes=["big cat", other, "dog"])["big cat"].tolist() == [0.9, 0, 0]


@pytest.mark.parametrize("joined", ["joy#anger", "joy|fear", '"joy, anger"', "anger; joy", "joy/anger"])
def test_joined_labels_are_refused(run, joined):
    status, out, err = run(f"id,label\na,{joined}\nb,joy\nc,anger\n")
    assert (status, out) == (2, "") and "row 2" in err and "several labels joined" in err


def test_a_mark_inside_a_name_joins_nothing():
    assert soften({"label": ["C#", "R&B", "Sci/Tech", "1-2", "12", "21"]}).shape == (6, 6)


def test_a_row_with_no_label_is_left_out_and_counted(run):
    status, out, err = run(TABLE.replace("007,cat", "007,"))
    assert (status, out) == (0, SOFT.replace("007,0.9,0.1,0.0\n", ""))
    assert "Left out 1 of 4 rows" in err and "'007'" in err
    assert run("label,runner_up\na,b\nNA,a\nb,a\n", "--missing=NA")[1] == "id,a,b\n1,0.9,0.1\n3,0.1,0.9\n"
    with pytest.warns(UserWarning, match="Left out 1 of 3"):
        soft = soften(pd.DataFrame({"label": [1, None, 2], "runner_up": [2, None, 1]}, index=[7, 8, 9]))
    assert soft.to_dict("index") == {7: {1: 0.9, 2: 0.1}, 9: {1: 0.1, 2: 0.9}}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("id,label\na,\nb,\n", [], "every label is blank"),
        ("id,label\na,1\nb,NA\nc,2\n", [], "row 3: 'NA' is a common mark for a blank"),
        (TABLE, ["--confidence-scale", "0-100"], "no confidence is above 1 in 100"),
        ('{"id": 1, "label": "cat"}\n{"id": 2, "label": "dog"}\n', [], "a.csv is JSON"),
        ('[\n  {\n    "label": "cat"\n  }\n]\n', [], "a.csv is JSON"),
        (TABLE.replace("007,cat", "007,dog"), [], "a.csv, row 2: 'dog' is named twice"),
        (TABLE.replace("007", "7"), [], "a.csv, row 3: the id '7' is already in row 2"),
        (TABLE.replace("0.6", "60"), [], "a.csv, row 3: the confidence '60' is not a probability"),
        (TABLE.replace("émeu,,", "émeu,NA,"), [], "a.csv, row 4: 'NA' is a common mark for a blank"),
        (TABLE.replace("label,", "first,"), [], "no column 'label'"),
        (TABLE.replace("007,cat", '007,"[""cat""]"'), [], "a.csv, row 2: '[\"cat\"]' is JSON"),
        (TABLE.replace("007,cat", '007,"{""choices"": [""cat""]}"'), [], "is JSON"),
        (TABLE.replace("007,cat", "007,['cat']"), [], "is JSON or a list"),
        (TABLE.replace("dog", "id"), [], "a class named 'id'"),
        (TABLE, ["--classes", "cat,dogs,émeu"], "a.csv, row 2: Unknown class 'dog'. Did you mean 'dogs'?"),
        (TABLE, ["--weight", "1.5"], "in [0, 1]"),
        (TABLE, ["--weight", "nan"], "in [0, 1]"),
        (TABLE, ["--output", "a.csv"], "already an input"),
    ],
)
def test_what_is_wrong_is_named(run, table, options, message):
    status, out, err = run(table, *options)
    assert (status, out) == (2, "")
    assert message in err


def test_a_declared_word_is_a_blank(run):
    assert run(TABLE.replace("émeu,,", "émeu,NA,"), "--missing", "NA")[1] == SOFT


def test_a_frequent_runner_up_that_is_never_a_label_is_refused(run):
    table = "label,runner_up\ncat,NotAva\ndog,NotAva\ncat,dog\n"
    status, _, err = run(table)
    assert status == 2 and "2 of 3 rows" in err and "--missing=NotAva" in err
    assert run(table, "--missing=NotAva") == (0, "id,cat,dog\n1,1.0,0.0\n2,0.0,1.0\n3,0.9,0.1\n", "")
    assert run(table, "--classes", "cat,dog,NotAva")[2] == ""


def test_brackets_alone_are_not_json():
    assert list(soften({"label": ["[other]"], "runner_up": ["{x}"]})) == ["[other]", "{x}"]
    assert soften({"label": ["[0, 5]"], "runner_up": ["[6, 9]"]}, classes=["[0, 5]", "[6, 9]"]).shape == (
        1,
        2,
    )
