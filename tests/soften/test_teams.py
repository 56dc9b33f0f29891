"""Tables as annotation teams have them."""

import io

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from properlabels.annotations import soften

TEAM = (
    "id,annotator,label,runner_up\nb7,ann,cat,dog\n007,ann,dog,\nb7,bob,dog,cat\nb7,cy,cat,\n007,cy,dog,cat\n"
)
MEANS = {"b7": [(0.9 + 0.1 + 1) / 3, (0.1 + 0.9) / 3], "007": [0.05, 0.95]}
VOTES = "id,cat,dog,fox\n007,3,1,\nb7,0,0,4\n"
SHARES = "id,cat,dog,fox\n007,0.75,0.25,0.0\nb7,0.0,0.0,1.0\n"


def rows(out):
    frame = pd.read_csv(io.StringIO(out), dtype={"id": str}, index_col="id")
    return {name: approx(values.tolist()) for name, values in frame.iterrows()}


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("id,annotator,label,runner_up", []),
        ("task,worker,label,runner_up", []),
        ("image_id,WorkerId,label,runner_up", []),
        ("photo,who,first,2nd guess", ["id=photo", "annotator=who", "label=first", "runner-up=2nd guess"]),
        (
            "label,id,runner_up,annotator",
            ["id=label", "annotator=id", "label=runner_up", "runner_up=annotator"],
        ),
    ],
)
def test_an_item_gets_the_mean_of_its_annotators(run, header, options):
    status, out, _ = run(header + TEAM[TEAM.index("\n") :], *(f"--column={pair}" for pair in options))
    assert status == 0 and rows(out) == MEANS and list(rows(out)) == ["b7", "007"]


def test_an_annotator_who_answers_twice_counts_once(run):
    _, out, err = run("task,worker,label\n1,ann,cat\n1,ann,cat\n1,bob,dog\n")
    assert out == "id,cat,dog\n1,0.5,0.5\n" and "row 3: an annotator answers an item again" in err


def test_a_frame_keeps_the_types_of_its_ids_and_classes():
    long = pd.DataFrame({"task": [30, 4, 30], "worker": [1, 1, 2], "label": [0, 1, 1]})
    for table in (long, long.set_index(["task", "worker"]), long.set_index("task")):
        assert soften(table).to_dict("index") == {30: {0: 0.5, 1: 0.5}, 4: {0: 0.0, 1: 1.0}}


@pytest.mark.parametrize("heading", ["image_id", "Item", "filename", "tweetId", "task", ""])
def test_ids_under_another_heading_are_not_renumbered(run, heading):
    assert list(rows(run(f"{heading},label,runner_up\n17,cat,dog\n03,dog,cat\n")[1])) == ["17", "03"]


def test_a_column_that_cannot_name_the_rows_is_no_id(run):
    table = "task,batch_id,label,runner_up\npets,1,cat,dog\npets,1,dog,cat\npets,2,dog,cat\n"
    assert "'batch_id' repeats itself" in run(table)[2]
    assert list(rows(run(table, "--ignore", "batch_id", "--ignore", "task")[1])) == ["1", "2", "3"]


def test_without_a_runner_up_column_labels_stay_hard_or_are_smoothed(run):
    table = "id,label,notes\n1,cat,blurred\n2,dog,\n"
    _, out, err = run(table)
    assert rows(out) == {"1": [1, 0], "2": [0, 1]} and "ignored 'notes'" in err and "stay hard" in err
    assert rows(run(table, "--blank", "uniform")[1])["1"] == [0.9, 0.1]


@pytest.mark.parametrize(
    ("scale", "cells", "weights"),
    [
        ("0-100", ["60", "85%", "100"], [0.6, 0.85, 1]),
        ("1-5", ["1", "3", "5"], [0.5, 0.75, 1]),
        ("0 to 10", ["0", "4", "10"], [0.5, 0.7, 1]),
    ],
)
def test_confidences_on_a_declared_scale(run, scale, cells, weights):
    table = "label,runner_up,confidence\n" + "".join(f"cat,dog,{cell}\n" for cell in cells)
    _, out, err = run(table, "--confidence-scale", scale, "--classes", "cat,dog")
    assert rows(out) == {str(i + 1): [weight, 1 - weight] for i, weight in enumerate(weights)} and err == ""


def test_the_lowest_rating_with_no_runner_up_is_a_guess():
    soft = soften({"label": ["a"], "confidence": [1]}, classes=list("abcd"), confidence_scale=(1, 5))
    assert soft.iloc[0].tolist() == [0.25] * 4


def test_a_role_can_be_left_out(run):
    assert rows(run("label,runner_up,confidence\ncat,dog,high\n", "--column", "confidence=")[1])["1"] == [
        0.9,
        0.1,
    ]


def test_contradictions_are_counted_named_and_dropped_on_request(run):
    table = TEAM + "b7,di,cat,cat\nz,di,dog,dog\n"
    status, out, err = run(table)
    assert (status, out) == (2, "") and "(2 of 7 rows): 7, 8." in err and "--drop-contradictions" in err
    status, out, err = run(table, "--drop-contradictions")
    assert status == 0 and rows(out) == MEANS
    assert "dropped 2 of 7 rows, which name a class twice: 7, 8." in err and "left out: 'z'" in err


def test_dropping_a_row_renumbers_no_other(run):
    assert list(rows(run("label,runner_up\na,b\nb,b\nb,a\n", "--drop-contradictions")[1])) == ["1", "3"]


def test_class_level_hints_reach_the_rows_that_were_not_asked():
    table = {"label": list("aaaabc"), "runner_up": ["b", "b", "c", None, "a", None]}
    expected = [[0.7, 0.2, 0.1]] * 4 + [[0.3, 0.7, 0], [0, 0, 1]]
    assert soften(table, 0.7, class_level=True).to_numpy() == approx(np.array(expected))


@pytest.mark.parametrize(
    "table",
    [
        VOTES,
        VOTES.replace("id,", "image,"),
        VOTES.replace("id,", ","),
        "id,cat,dog,fox,Total\n007,3,1,0,4\nb7,0,0,4,4\nTotal,3,1,4,8\n",
        "id,cat,dog,fox,n_annotators\n007,3,1,0,4\nb7,0,0,4,4\n",
        "id,cat,Remarks,dog,fox\n007,3,blurred,1,0\nb7,0,no,0,4\n",
        "id,cat,dog,fox,Comments,split\n007,3,1,0,,train\nb7,0,0,4,,test\n",
        "Pilot study\nExported in May\n" + VOTES,
        "cat;dog;ID;fox\n3,0;1;007;NA\n0;0;b7;4\n",
    ],
)
def test_counts_become_shares(run, table):
    assert run(table, "--counts")[:2] == (0, SHARES)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("total", [4, 3]),
        ("Number of votes", [5, 2]),
        ("people", [4, 4]),
        ("gold", [0, 2]),
        ("entropy", [0.56, 0]),
        ("spread", [0.56, 0]),
        ("batch_id", [7, 7]),
    ],
)
def test_a_column_that_may_not_be_votes_is_refused_until_the_classes_are_listed(run, heading, cells):
    table = f"id,cat,dog,fox,{heading}\n007,3,1,0,{cells[0]}\nb7,0,0,4,{cells[1]}\n"
    status, out, err = run(table, "--counts")
    assert (status, out) == (2, "") and repr(heading) in err and "--classes" in err
    assert run(table, "--counts", "--classes", "cat,dog,fox")[:2] == (0, SHARES)


def test_a_class_called_n_is_a_class(run):
    assert rows(run("id,e,n,c\na,1,3,0\nb,2,0,2\n", "--counts")[1])["a"] == [0.25, 0.75, 0]


def test_counts_may_name_their_annotator(run):
    assert (
        run("id,rater_id,joy,anger\na,17,1,0\nb,42,0,1\n", "--counts")[1]
        == "id,joy,anger\na,1.0,0.0\nb,0.0,1.0\n"
    )
    _, out, err = run("id,rater_id,joy,anger\na,17,1,0\na,42,1,1\na,5,0,0\nb,42,0,1\n", "--counts")
    assert rows(out) == {"a": [0.75, 0.25], "b": [0, 1]} and "1 of 4 rows" in err


def test_a_column_for_each_rater(run):
    table, expected = "id,rater1,rater2,rater3\na,0,0,2\nb,1,,1\n", {"a": [2 / 3, 0, 1 / 3], "b": [0, 1, 0]}
    assert rows(run(table)[1]) == expected
    assert rows(run(table.replace(",,", ",NA,"), "--missing=NA")[1]) == expected
    assert (
        rows(run(table.replace("rater1,rater2,rater3", "ann,bob,cy"), "--raters", "ann,bob,cy")[1])
        == expected
    )
    assert rows(run("Coder A,Coder B\ncat,dog\ndog,dog\n")[1]) == {"1": [0.5, 0.5], "2": [0, 1]}
    frame = pd.DataFrame({"rater1": [0, 1], "rater2": [2, 1]}, index=[30, 4])
    assert soften(frame).to_dict("index") == {30: {0: 0.5, 1: 0, 2: 0.5}, 4: {0: 0, 1: 1, 2: 0}}


def test_counts_equal_the_same_votes_one_a_row(run):
    long = "task,worker,label\n007,a,cat\n007,b,cat\n007,c,cat\n007,d,dog\nb7,a,fox\nb7,b,fox\n"
    expected = {"007": [0.625, 0.275, 0.1], "b7": [0.1, 0.1, 0.8]}
    options = ["--blank", "uniform", "--weight", "0.8"]
    assert rows(run(VOTES, "--counts", *options)[1]) == expected == rows(run(long, *options)[1])


def test_counts_with_no_header_keep_their_first_row(run):
    assert run("0,0,4\n1,3,0\n", "--counts")[1] == "id,0,1,2\n1,0.0,0.0,1.0\n2,0.25,0.75,0.0\n"
    assert run("1,3\n2,2\n", "--counts", "--classes", "a,b")[1] == "id,a,b\n1,0.25,0.75\n2,0.5,0.5\n"
    assert run("0,1,2\n1,3,0\n", "--counts")[1] == "id,0,1,2\n1,0.25,0.75,0.0\n"
    np.save("votes.npy", [[0, 1, 2], [1, 3, 0]])
    assert soften("votes.npy", counts=True).shape == (2, 3)
    assert soften([[1, 3]], counts=True, classes=["a", "b"]).to_dict("index") == {0: {"a": 0.25, "b": 0.75}}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TEAM.replace("annotator", "who"), [], "--column annotator=who"),
        (TEAM.replace("id,annotator", "task,who"), [], "--column id=task"),
        (TEAM.replace("bob", ""), [], "row 4: the annotator is blank"),
        ("item,image,rater,label\n1,a,x,cat\n", [], "--column id=image"),
        (TEAM, ["--column", "lable=x"], "Did you mean 'label'?"),
        (TEAM, ["--column", "label=answer"], "no column 'answer'"),
        (TEAM, ["--column", "label"], "ROLE=HEADING"),
        (TEAM, ["--column", "label=id", "--column", "annotator=id"], "two roles"),
        (TEAM, ["--confidence-scale", "1-5"], "no column 'confidence'"),
        (
            "label,confidence\na,6\n",
            ["--confidence-scale", "1-5"],
            "row 2: the confidence '6' is not on the scale",
        ),
        ("label,confidence\na,3\n", ["--confidence-scale", "5-1"], "lowest and then its highest"),
        ("label,confidence\na,3\n", [], "--confidence-scale 1-5"),
        (TEAM, ["--counts"], "leave out --counts"),
        (VOTES, [], "a.csv --counts"),
        (VOTES.replace("fox", "worker"), ["--counts"], "could be a class or the annotator"),
        ("id,ann,bob\na,cat,dog\n", [], "--raters"),
        ("id,ann,bob\na,cat,dog\n", ["--counts"], "--raters"),
        ("id,rater1,rater2\na,0,2\nb,1,1\n", ["--counts"], "leave out --counts"),
        ("id,rater1,rater2\na,cat,NA\nb,dog,dog\n", [], "--missing=NA"),
        ("text,worker,label\nhello,ann,cat\nhello,bob,dog\n", [], "--column id=text"),
        (VOTES + "Total,3,1,3\n", ["--counts"], "'Total' is not the sum"),
        (VOTES.replace("0,0,4", "0,0,0"), ["--counts"], "row 3: there are no votes"),
        (VOTES.replace("3", "-3"), ["--counts"], "row 2: '-3' under 'cat' is not a number of votes"),
        (VOTES.replace("3", '"1,234"'), ["--counts"], "thousands or decimals"),
        (VOTES.replace("3", "1.200"), ["--counts"], "thousands or decimals"),
        (VOTES.replace("b7", "007"), ["--counts"], "the id '007' is already in row 2"),
        ("3,5\n1,2\n", ["--counts"], "could be votes or the names of classes"),
    ],
)
def test_what_is_wrong_is_named(run, table, options, message):
    status, out, err = run(table, *options)
    assert (status, out) == (2, "")
    assert message in err
