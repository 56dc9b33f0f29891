"""Tables that were misread. Each now gives the right result, at once or by a command that is printed."""

import pytest
from pytest import approx

AUDIT = "audit p.csv y.csv --json --resamples 0"
SURE = "/.8,.1,.1/.1,.8,.1/.1,.1,.8"


def answered(shell, command, flags, **tables):
    """The result, after a refusal that shows its reading and offers each of the ``flags`` in turn."""
    found = shell(command, **tables)
    for flag in flags:
        assert (found.status, found.out) == (2, "") and "It would be read like this" in found.err
        (corrected,) = [line for line in found.commands if line.endswith(flag) or f"{flag} --" in line]
        found = shell(corrected)
    return found


THREE_TO_ONE = [{"cat": 0.75, "dog": 0.25}, {"cat": 0, "dog": 1}]
SPLIT = [{"cat": 0.5, "dog": 0.5}, {"cat": 0, "dog": 1}]
MARKED = "id,annotator,label,state/a,x,cat,Approved/a,y,dog,Approved/a,z,dog,Rejected/b,x,dog,Approved"


@pytest.mark.parametrize(
    ("table", "options", "flags", "expected"),
    [
        ("id,cat,dog/a,3,1/b,0,5", "--counts", [], THREE_TO_ONE),
        ("id,cat,dog,seconds/a,3,1,40/b,0,5,55", "--counts", ["--classes cat,dog"], THREE_TO_ONE),
        ("subject,cat,dog/101,3,1/102,0,5", "--counts", ["--classes cat,dog"], THREE_TO_ONE),
        ("id,cat,dog,class/a,3,1,0/b,0,5,1", "--counts", ["--ignore class"], THREE_TO_ONE),
        ("id,cat,dog,winner/a,3,1,0/b,0,5,1", "--counts", ["--classes cat,dog"], THREE_TO_ONE),
        ("id,cat,dog,year/a,3,1,2024/b,0,4,2024", "--counts", ["--classes cat,dog"], THREE_TO_ONE),
        ("id,cat,dog,unclear/a,3,1,1/b,0,4,0", "--counts", ["--classes cat,dog"], THREE_TO_ONE),
        (",id,annotator,label/0,a,x,cat/1,a,y,dog/2,b,x,dog", "", [], SPLIT),
        ('"",id,rater1,rater2/1,a,cat,dog/2,b,dog,dog', "", [], SPLIT),
        ("answer_id,id,annotator,label/1,a,x,cat/2,a,y,dog/3,b,x,dog", "", [], SPLIT),
        ("id,rater1,rater2,rater3/a,cat,dog,99/b,dog,dog,dog", "", ["--missing=99"], SPLIT),
        ("id,annotator,label/a,x,cat/a,y,NA/b,x,dog", "", ["--missing=NA"], [{"cat": 1, "dog": 0}, SPLIT[1]]),
        (
            "id,rater1,rater2,rater3/a,0,-1,-1/b,1,1,-1",
            "",
            ["--missing=-1"],
            [{"0": 1, "1": 0}, {"0": 0, "1": 1}],
        ),
        ("id,rater1,rater2/a,0,-1.0/b,1,", "", ["--missing=-1"], [{"0": 1, "1": 0}, {"0": 0, "1": 1}]),
        ("id,rater1,rater2/a,0,99/b,1,1", "", ["--missing=99"], [{"0": 1, "1": 0}, {"0": 0, "1": 1}]),
        (
            "_unit_id,_id,_worker_id,label/501,9001,41,cat/501,9002,42,dog",
            "",
            ["--column id=_unit_id"],
            SPLIT[:1],
        ),
        (
            'id,label/a,"0,0,0,1"/b,"1,1,1"',
            "",
            ["--raters label"],
            [{"0": 0.75, "1": 0.25}, {"0": 0, "1": 1}],
        ),
        (
            'id,label/a,"0,0,1"/b,"1,1,1"',
            "",
            ["--raters label"],
            [{"0": 2 / 3, "1": 1 / 3}, {"0": 0, "1": 1}],
        ),
        ("id,label/a,\"['cat', 'dog']\"/b,['dog']", "", ["--raters label"], SPLIT),
        (
            "id,label,rater1,rater2,rater3/a,cat,cat,dog,/b,dog,dog,dog,dog",
            "",
            ["--raters rater1,rater2,rater3"],
            SPLIT,
        ),
        (MARKED, "", ["--skip state=Rejected"], SPLIT),
        (MARKED, "", ["--ignore state"], [{"cat": 1 / 3, "dog": 2 / 3}, SPLIT[1]]),
        ("id,ann,bob/a,cat,dog/b,dog,dog", "", ["--raters ann,bob"], SPLIT),
        ("id,rater1,rater2,Bob/a,cat,,dog/b,dog,dog,dog", "", ["--raters rater1,rater2,Bob"], SPLIT),
        ("id,label/a,cat/a,dog/b,dog", "", ["--column annotator="], SPLIT),
        ("file,category/a.jpg,cat", "", ["--column label=category"], [{"cat": 1}]),
        ("file,bee/a.jpg,worker", "", ["--column label=bee"], [{"worker": 1}]),
        ("id,label,second/a,cat,dog/b,dog,", "--weight 0.75", ["--column runner_up=second"], THREE_TO_ONE),
        ("id,label,sure/a,cat,0.75/b,dog,1", "", ["--column confidence=sure"], THREE_TO_ONE),
    ],
)
def test_annotations(shell, table, options, flags, expected):
    found = answered(shell, f"soften a.csv {options}", flags, a=table)
    assert found.table.to_dict("records") == [approx(row) for row in expected]


FRAUD = "id,is_fraud/1,1/2,0/3,0"


@pytest.mark.parametrize(
    ("predictions", "labels", "flags", "brier"),
    [
        ("id,Label,Score/1,Fraud,0.9/2,Legit,0.9/3,Legit,0.9", FRAUD, ["--classes Legit,Fraud"], 0.01),
        ("id,guess,Score/1,1,0.9/2,0,0.9/3,0,0.9", FRAUD, ["--classes 0,1"], 0.01),
        ("id,Label,Score/1,Fraud,0.9/2,Legit,0.1/3,Legit,0.1", FRAUD, [], 0.01),
        ("id,.pred_0/1,0.9/2,0.1/3,0.8", "id,label/1,0/2,1/3,0", ["--classes 1,0"], 0.02),
        ("id,ok/1,0.9/2,0.1/3,0.8", "id,label/1,0/2,1/3,0", ["--classes 1,0"], 0.02),
        ("id,ok/1,0.9/2,0.1/3,0.8", "id,label/1,0/2,1/3,0", ["--as-matched"], (0.81 + 0.81 + 0.64) / 3),
        ("id,Label,Score/1,Yes,0.9/2,No,0.9/3,No,0.9", FRAUD, ["--classes No,Yes"], 0.01),
        ("y_true,y_prob/1,.9/0,.1", "y_true,y_prob/1,.9/0,.1", [], 0.01),
        ("id,p/a,.9/b,.1", "id,died/a,2/b,1", ["--classes 1,2"], 0.01),
        ("id,p/a,.9/b,.1", "id,died/a,1/b,-1", ["--classes=-1,1"], 0.01),
        ("label,p/up,.9/down,.9", "label/1/1", ["--as-matched"], 0.01),
        ("id,cat/fold1,.9/fold1,.1", "cat/1/0", ["--ignore id"], 0.01),
        ("id,cat/501,.9/502,.1", "study,cat/502,0/501,1", [], 0.01),
        ("case,cat/501,.9/502,.1", "study,cat/502,0/501,1", ["--ignore case"], 0.01),
        ("cat,sample/.9,s0/.1,s1", "cat,name/0,s1/1,s0", [], 0.01),
        ("id,cat/a,.9/b,.1", "id,cat/a,1/b,", ["--blank absent"], 0.01),
        ("cat,dog/.9,.1/.1,.1/.1,.9/.1,.1", "cat,dog/1,/,/,1/,", ["--blank absent"], 0.01),
        ("cat/.9/.5/.1", 'cat/1/""/0', [], 0.01),
        ("id,spam/1,.9/2,.2", "id,label/1,spam/2,ham", [], 0.025),
        ("id,ham/1,.1/2,.8", "id,label/1,spam/2,ham", [], 0.025),
        ("id,score/1,.9/2,.2", "id,label/1,spam/2,ham", ["--classes ham,spam"], 0.025),
        ("id,p_cat,p_dog/a,.9,.1/b,.1,.1", "id,dog,cat/a,0,1/b,0,0", ["--classes cat,dog"], 0.01),
    ],
)
def test_labels(shell, predictions, labels, flags, brier):
    assert answered(shell, AUDIT, flags, p=predictions, y=labels).json["macro"]["brier"] == approx(brier)


@pytest.mark.parametrize(
    ("predictions", "labels", "options", "flags"),
    [
        ("2_fox,0_cat,1_dog" + SURE, "label/2/0/1", "", []),
        ("cat,dog,seconds/.9,.1,40/.1,.9,55", "label/cat/dog", "--classes cat,dog", []),
        ("True,False/.8,.2/.1,.9", "label/1/0", "", []),
        ("fox,cat,dog" + SURE, "label/2/0/1", "", ["--classes cat,dog,fox"]),
        ("id,cat,dog/a,.9,.1/b,.1,.9", "id,label/a,1/b,0", "--classes dog,cat", []),
        ("predict,p3,p4/3,.8,.2/4,.1,.9", "gear/3/4", "", ["--ignore predict"]),
        ("a,b,top/.8,.2,.8/.1,.9,.9/.3,.7,.7/.6,.4,.6", "label/a/b/b/a", "", ["--ignore top"]),
        ("prob_fox,prob_cat,prob_dog" + SURE, "label/fox/cat/dog", "", ["--classes fox,cat,dog"]),
        ("cat,dog/.9,.1/.1,.9", "label,checked/cat,cat/cat,dog", "", ["--ignore label"]),
    ],
)
def test_classes(shell, predictions, labels, options, flags):
    found = answered(shell, f"{AUDIT} --task multiclass {options}", flags, p=predictions, y=labels)
    assert found.json["accuracy"] == 1


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("n,cat,dog/0,3,1/1,0,5/2,2,2", "--counts", "nothing shows that 'n'"),
        ("id,cat,dog,minutes/a,3,1,0/b,0,5,12/c,4,0,7/d,1,2,9", "--counts", "nothing shows that 'minutes'"),
        ("id,rater1,rater2,rater3/a,1,2,3/b,4,5,9", "", "'9' lies outside"),
        ("id,label,n/a,cat,30/a,dog,10/b,dog,25", "--column annotator=", "'n' could count the votes"),
    ],
)
def test_what_may_be_no_answer_is_asked_about(shell, table, options, cause):
    found = shell(f"soften a.csv {options}", a=table)
    assert found.status == 2 and cause in found.err


def test_a_long_table_of_one_class_and_a_duration_is_asked_about(shell):
    rows = [f"{row % 6},{1 + row % 5}" for row in range(30)]  # every pair once, so they are independent
    found = shell("soften a.csv --counts", a="/".join(["toxic,minutes", *rows]))
    assert found.status == 2 and "nothing shows that 'toxic'" in found.err


def test_a_column_that_some_row_holds_alone_is_a_class(shell):
    rows = ["3,0,0", "0,9,0", "0,0,4", "8,1,1", "1,2,0", "0,3,7", "2,0,1", "5,5,0", "0,1,2", "1,0,9"]
    found = shell("soften a.csv --counts", a="/".join(["cat,dog,fox", *rows]))
    assert found.table.iloc[3].tolist() == [0.8, 0.1, 0.1]


@pytest.mark.parametrize(
    ("table", "options", "flags", "brier"),
    [
        ("y_true,y_pred,y_prob/1,1,.9/0,0,.1", "", ["--classes 0,1"], 0.01),
        ("pred,obs,cat,dog/cat,cat,.9,.1/cat,dog,.9,.1", "--task multiclass", ["--ignore pred"], 0.41),
    ],
)
def test_predictions_are_not_their_own_labels(shell, table, options, flags, brier):
    found = answered(shell, f"audit p.csv p.csv --json --resamples 0 {options}", flags, p=table)
    assert found.json["macro"]["brier"] == approx(brier)


def test_the_labels_given_as_predictions_are_asked_about(shell):
    found = shell(AUDIT, p="cat" + "/1/0" * 5, y="cat" + "/1/0" * 5)
    assert found.status == 2 and "equals its labels" in found.err


@pytest.mark.parametrize("labels", ["label/cat/dog", "target/0/1"])
def test_a_column_of_classes_gets_only_a_command_that_works(shell, labels):
    (command,) = shell(AUDIT, p="cat,dog/.9,.1/.1,.9", y=labels).commands
    assert shell(command).json["accuracy"] == 1


def test_an_empty_row_keeps_its_number(shell):
    assert list(shell("soften a.csv", a="label,runner_up/cat,dog/,/dog,cat").table.index) == ["1", "3"]
    assert list(shell("soften a.csv", a="label,runner_up/cat,dog//dog,cat").table.index) == ["1", "2"]
    tables = {"p": "a,b,c/.5,.5,.5/,,/.2,.2,.2", "y": "a,b,c/1,1,0/,,/0,0,1"}
    assert shell("recalibrate --fit p.csv y.csv --save maps.json", **tables).status == 0
    assert shell("recalibrate p.csv --load maps.json").out == "a,b,c\n0.5,0.5,0.5\n,,\n0.2,0.2,0.2\n"


def test_a_missing_label_column_is_named_briefly(shell):
    said = shell("soften a.csv", a="file,category/a.jpg,cat").err
    assert "--column label=category" in said and "annotator" not in said


def test_two_items_are_too_few_for_hints(shell):
    table = "id,annotator,label,runner_up/a,x,cat,dog/a,y,dog,cat/b,x,cat,dog/b,y,cat,dog"
    assert "needs at least 30 items" in shell("hints a.csv", a=table).out
    assert shell("hints a.csv --json").json["more_items"] == 28


@pytest.mark.parametrize("rows", [5, 40])
def test_too_few_rows_to_decide_are_no_pass(shell, rows):
    wrong = 3 if rows == 5 else 2
    tables = {
        "a": "cat" + "/.9" * rows,
        "b": "cat" + "/0" * wrong + "/.9" * (rows - wrong),
        "y": "cat" + "/1" * rows,
    }
    found = shell("compare a.csv b.csv y.csv --fail-if-worse log_loss", **tables)
    assert found.status == 2 and "too few to pass" in found.err and "undecided" in found.out
    assert shell("compare a.csv a.csv y.csv --fail-if-worse log_loss").status == 0


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("audit p.csv y.csv --ignore sight", "--ignore changed nothing"),
        ("audit p.csv y.csv --id key", "Unknown id column"),
        ("audit p.csv y.csv --no-header", "--no-header changed nothing"),
        ("audit p.csv y.csv --top 1 --json", "--top changed nothing"),
        ("audit p.csv y.csv --seed 3 --resamples 0", "--seed changed nothing"),
        ("soften y.csv --counts --weight 0.7", "weight changed nothing"),
        ("soften y.csv --counts --drop-contradictions", "Leave out that option"),
        ("soften y.csv --counts --ignore sight", "no column 'sight'"),
    ],
)
def test_no_option_is_ignored_in_silence(shell, command, said):
    assert said in shell(command, p="id,cat,dog/a,.9,.3/b,.2,.6", y="id,cat,dog/a,1,0/b,0,1").err
