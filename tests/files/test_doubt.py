"""Where files leave a header or a pairing in doubt, the reader refuses and names the flag that settles it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from properlabels import files
from properlabels.cli import main
from properlabels.errors import InputError
from properlabels.files import _table, _text
from properlabels.files.columns import read_columns

pytestmark = pytest.mark.filterwarnings("ignore::properlabels.files.FileNote")


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Reads two tables in which a slash is a new line."""
    monkeypatch.chdir(tmp_path)

    def save_and_read(predictions, labels, **options):
        Path("p.csv").write_text(predictions.replace("/", "\n"))
        Path("y.csv").write_text(labels.replace("/", "\n"))
        return files.read_predictions_and_labels("p.csv", "y.csv", **options)

    return save_and_read


SHUFFLED = ",cat/0,.9/1,.1/2,.8", ",cat/2,0/0,1/1,1"
SAMPLES = "cat,dog,sample/.9,.2,s0/.1,.7,s1", "cat,dog,sample/0,1,s1/1,0,s0"
HEADLESS = "1,0/.2,.7/.4,.1", "1,0/0,1/1,0"
COUNTING = "0,1/0.2,0.7/0.4,0.1", "0,1/0,1/1,0"


@pytest.mark.parametrize(
    ("tables", "flag", "options", "first_label"),
    [
        (SHUFFLED, "--match id", {"match": "id"}, [1, 1, 0]),
        (SHUFFLED, "--match position", {"match": "position"}, [0, 1, 1]),
        (('"",cat/1,.9/2,.1', '"",cat/2,0/1,1'), "--match id", {"match": "id"}, [1, 0]),
        (("cat/.9/.1/.8", SHUFFLED[1]), "--match position", {"match": "position"}, [0, 1, 1]),
        (("id,cat,n/1,.9,a/2,.1,b", "id,cat,n/1,0,b/2,1,a"), "--match id", {"match": "id"}, [0, 1]),
        (
            ("cat,site/.9,a/.1,b/.8,a", "cat,site/1,b/0,a/1,a"),
            "--match position",
            {"match": "position"},
            [1, 0, 1],
        ),
        (HEADLESS, "--no-header", {"header": False}, [1, 0, 1]),
        (HEADLESS, "--header", {"header": True}, [0, 1]),
        (COUNTING, "--no-header", {"header": False}, [0, 0, 1]),
        (("p/.9/.1", "0/1/1"), "--header", {"header": True}, [1, 1]),
    ],
)
def test_doubt_is_refused_until_a_flag_settles_it(read, tables, flag, options, first_label):
    with pytest.raises(InputError, match=flag):
        read(*tables)
    assert read(*tables, **options)[1].iloc[:, 0].tolist() == first_label


def test_the_flags_reach_the_reader(read):
    for tables, flags in ((HEADLESS, ["--no-header"]), (SHUFFLED, ["--match", "id"])):
        read(*tables, header=False, match="position")
        for command in ("audit p.csv y.csv --resamples 0", "recalibrate --fit p.csv y.csv --save m.json"):
            assert (main(command.split()), main([*command.split(), *flags])) == (2, 0)
    Path("p.csv").write_text("0,1\n0.2,0.7\n")
    with pytest.raises(InputError, match="--no-header"):
        files.read_predictions("p.csv")


def test_a_column_that_both_files_share_pairs_their_rows(read):
    assert read("n,cat/5,.9/8,.1", "n,cat/8,0/5,1", ignore=["n"])[1]["cat"].tolist() == [1, 0]
    assert read(*SAMPLES)[1]["cat"].tolist() == [1, 0]
    assert read(*SAMPLES, match="position")[1]["cat"].tolist() == [0, 1]


def test_empty_rows_in_different_places_shift_nothing(read):
    with pytest.raises(InputError, match="row 3, column 'cat': the cell has no prediction"):
        read("cat/.9//.1/.8", "cat/1/0//1")


def test_shuffled_row_numbers_in_parquet(tmp_path):
    pd.DataFrame({"cat": [0.9, 0.1, 0.8]}).to_parquet(tmp_path / "p.parquet")
    pd.DataFrame({"cat": [0, 1, 1]}, [2, 0, 1]).to_parquet(tmp_path / "y.parquet")
    with pytest.raises(InputError, match="shuffled row numbers"):
        files.read_predictions_and_labels(tmp_path / "p.parquet", tmp_path / "y.parquet")


def test_files_that_agree_need_no_flag(read):
    assert read(SAMPLES[0], "cat,dog,sample/0,1,s0/1,0,s1")[1]["cat"].tolist() == [0, 1]
    assert read(HEADLESS[0], "cat,dog/1,0/0,1/1,0")[0]["cat"].tolist() == [1, 0.2, 0.4]
    assert read(",cat/5,.9/3,.1", ",cat/3,0/5,1")[1]["cat"].tolist() == [1, 0]


def test_a_header_from_numpy_savetxt(tmp_path):
    np.savetxt(tmp_path / "p.csv", [[0.25, 0.5]], delimiter=",", header="cat,dog")
    assert files.read_predictions(tmp_path / "p.csv").to_dict("list") == {"cat": [0.25], "dog": [0.5]}


def test_a_probability_just_over_one(read):
    assert read("p/1.00001/1.0000001/-1e-9", "y/1/1/0")[0]["p"].tolist() == [1, 1, 0]
    with pytest.raises(InputError, match=r"row 2.*clip") as error:
        read("p/1.02/0.5", "y/1/0")
    assert "--logits" not in str(error.value)


def test_numbers_that_are_not_logits(read):
    rows = "/".join(f"{i},-0.5,1.5" for i in range(12))
    with pytest.raises(InputError, match=r"(?s)column 'n'.*--id"):
        read(f"n,cat,dog/{rows}", "label" + "/cat" * 12, logits=True, task="multiclass")
    with pytest.warns(files.FileNote, match="was read as a logit"):
        read("p" + "/0.5" * 12, "p" + "/1" * 12, logits=True)


def test_too_many_labels_are_refused_before_the_rows_are_read(tmp_path, monkeypatch):
    monkeypatch.delattr(_text.Text, "columns")
    monkeypatch.delattr(_table, "_gather")
    row = ",".join(["0.5"] * 50_001)
    (tmp_path / "wide.csv").write_text("\n".join([",".join(f"c{k}" for k in range(50_001)), *[row] * 9]))
    with pytest.raises(InputError, match="50,001 labels"):
        files.read_predictions(tmp_path / "wide.csv")


@pytest.mark.parametrize("oddity", ["", "\n", ",,\n", "id,cat,dog\n", '"a\nb",1,1\n', "z,1,1,,\n"])
@pytest.mark.parametrize(("cell", "message"), [("high", "'high' is not a number"), ("7", "7 is not a prob")])
def test_errors_far_down_name_their_row(tmp_path, oddity, cell, message):
    rows = [f"x{i},0.5,0.25\n" for i in range(400)]
    rows[300], rows[350] = oddity or rows[300], f"x350,0.5,{cell}\n"
    (tmp_path / "p.csv").write_text("Title\nid,cat,dog\n" + "".join(rows))
    with pytest.raises(InputError, match=f"row 353, column 'dog': {message}"):
        files.read_predictions(tmp_path / "p.csv")


def test_numbers_are_read_to_the_last_bit(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=["a", "b"])
    for layout in ({}, {"sep": ";", "decimal": ","}):
        frame.to_csv(tmp_path / "p.csv", index=False, **layout)
        assert_array_equal(files.read_predictions(tmp_path / "p.csv"), frame)


CLASSES = "id,cat,dog,None/a,.7,.2,.1/b,.1,.8,.1/c,.2,.2,.6/d,.3,.3,.4"


@pytest.mark.parametrize(
    "labels",
    [
        "id,label/d,/c,None/b,Dog/a,cat",
        "id,digit/a,0/b,1.0/c,2/d,NA",
        "animal/cat/dog/None/?",
        "cat/dog/None/NA",
        "0/1/2/NA",
        "a,cat/b,dog/c,None/d,",
        "id,fold,label/a,1,0/b,1,1/c,2,2/d,2,",
        "id,None,dog,cat/a,0,0,1/b,0,1,0/c,1,0,0/d,,,",
    ],
)
def test_ways_of_writing_classes(read, labels):
    assert_array_equal(read(CLASSES, labels, task="multiclass")[1], [*np.eye(3), [np.nan] * 3])


@pytest.mark.parametrize("index", [False, True])
def test_unnamed_classes_from_pandas(read, index):
    tables = pd.DataFrame([[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.2, 0.2, 0.6]]), pd.Series([0, 1, 1])
    truth = read(*(table.to_csv(index=index) for table in tables), task="multiclass")[1]
    assert truth.to_numpy().argmax(axis=1).tolist() == [0, 1, 1]


def test_classes_name_the_columns(read):
    tables = "p_a,p_b/.9,.1/.2,.8", "label/cat/dog"
    with pytest.raises(
        InputError, match=r"(?s)y.csv, row 2, column 'label': 'cat' is not a class.*--classes"
    ):
        read(*tables, task="multiclass")
    assert read(*tables, task="multiclass", classes=["cat", "dog"])[1]["cat"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("predictions", "labels", "message"),
    [
        (CLASSES.replace(".8", ".3"), "label/cat/cat/cat/cat", "p.csv, row 3: the probabilities sum to 0.5"),
        (CLASSES, "cat,dog,None/1,0,0/1,1,0/1,0,0/1,0,0", "y.csv, row 3: several classes are marked"),
        (CLASSES, "id,one,two/a,cat,dog/b,cat,dog/c,cat,dog/d,cat,dog", "--ignore"),
    ],
)
def test_what_is_wrong_with_classes_is_named(read, predictions, labels, message):
    with pytest.raises(InputError, match=message):
        read(predictions, labels, task="multiclass")


WESTERN = ["café", "größe", "niño", "ÅÄÖ", "Ærø", "ÉTÉ", "€ price", "it’s", "“q”", "x²", "µm", "cat"]
UNICODE = ["猫", "собака", "σκύλος", "żółć", "😀", "≥5", "★☆", *WESTERN]


@settings(max_examples=60)
@given(st.data(), st.sampled_from(["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"]))
def test_unicode_and_western_names_are_always_right(data, codec):
    names = data.draw(
        st.lists(st.sampled_from(WESTERN if codec == "cp1252" else UNICODE), min_size=2, max_size=3)
    )
    text = ",".join(["id", *names]) + "\n" + "1,0.5,0\n" * data.draw(st.sampled_from([3, 2000]))
    assert _text._decode(text.encode(codec), "p.csv", None) == text


def test_cells_of_several_lines_mislead_nothing(tmp_path):
    (tmp_path / "marks.csv").write_text('student,lab,answer\n007,one,"a;\nb;\nc;\nd"\n008,one,e\n')
    records = read_columns(tmp_path / "marks.csv", ["student", "lab"], None)
    assert (records.columns[2], records.rows) == (["a;\nb;\nc;\nd", "e"], [2, 3])
