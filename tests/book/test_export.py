"""Tables as CSV and LaTeX, and the names of their records."""

import io
import re
import shutil
import subprocess

import pandas as pd
import pytest

from properlabels.errors import InputError
from properlabels.report import cells, export, latex, sources
from properlabels.report.cells import Number

AWKWARD = pd.DataFrame(
    [["91.2 ± 0.4 †", "50% & more", None], ["λ ≤ 0.9", "a_b #1 {x} $ ~ ^ \\", "−1 × ρ₁ < 2, |∞|"]],
    index=pd.MultiIndex.from_tuples([("[a]", "x_1"), ("*b", "y")], names=["data_set", None]),
    columns=pd.MultiIndex.from_tuples([("n = 5%", "T1OC"), ("n = 5%", "Δ"), ("all", "★")]),
)
WIDE = pd.DataFrame(
    {size: [f"0.{size} ± 0.039"] * 2 for size in range(100, 1000, 100)}, ["Self-distillation", "B"]
)
WORDY = pd.DataFrame({"What the mean was measured on": ["Many words make a WIDE cell. " * 6], "n": ["1"]})
LONG = pd.concat([WIDE.iloc[:, :6]] * 18)
NARROW = pd.concat([WIDE.iloc[:, :1]] * 30)


def test_csv_gives_back_every_cell():
    read = pd.read_csv(io.StringIO(export.csv(AWKWARD)), header=[0, 1], index_col=[0, 1])
    assert read.fillna("").to_numpy().tolist() == AWKWARD.fillna("").to_numpy().tolist()
    assert list(read.columns) == list(AWKWARD.columns)


def test_text_csv_and_latex_are_views_of_the_same_numbers():
    frame = pd.DataFrame(
        {
            "Accuracy": [
                Number(0.69512, spread=0.0391),
                cells.number(None, ".3f"),
                Number(0.5, note="1 diverged"),
            ],
            "Gain": [Number(-0.44, "+.1f", low=-2.2, high=1.4), "–", None],
            "Share": [Number(0.12, ".0%"), Number(0.0, ".0%"), Number(0.075, ".1%")],
            "Shape": ["28 × 28", "3 ± 5", "561"],
        }
    )
    assert export.csv(frame, index=False).splitlines() == [
        "Accuracy,Accuracy spread,Accuracy note,Gain,Gain low,Gain high,Share,Shape",
        "0.69512,0.0391,,-0.44,-2.2,1.4,0.12,28 × 28",
        ",,not run,,,,0,3 ± 5",
        "0.5,,1 diverged,,,,0.075,561",
    ]
    assert export.text(frame).iloc[0].tolist() == ["0.695 ± 0.039", "−0.4 [−2.2, +1.4]", "12%", "28 × 28"]
    assert r"0.695~\ensuremath{\pm}~0.039" in latex.table(frame)


def test_a_number_that_rounds_to_zero_has_no_sign():
    assert str(Number(-0.04, "+.1f", low=-0.06, high=0.03)) == "0.0 [−0.1, 0.0]"
    assert [str(Number(share, "+.0%")) for share in (-0.004, -0.006, 0.006)] == ["0%", "−1%", "+1%"]


@pytest.mark.parametrize(
    ("metric", "bold"),
    [("accuracy", [0, 1]), ("ace_macro", [3]), ("log_loss", [3]), ("epoch", []), ("ace_floor", [])],
)
def test_the_best_value_follows_its_metric_and_values_that_print_alike_tie(metric, bold):
    row = cells.with_best([Number(0.7004), Number(0.6996), cells.number(None, ""), Number(0.2), "–"], metric)
    assert [place for place, cell in enumerate(row) if getattr(cell, "best", False)] == bold
    assert latex.table(pd.DataFrame([row])).count(r"\textbf") == len(bold)


def test_csv_holds_no_formula():
    frame = pd.DataFrame(
        {"=A1": ["=1+1", "@x"], "n": [Number(-1.0), "=x"]}, index=pd.Index(["+cmd", "b"], name="=i")
    )
    assert export.csv(frame).splitlines() == ["'=i,'=A1,n,n note", "'+cmd,'=1+1,-1,", "b,'@x,,'=x"]


def test_a_wide_table_spans_the_page_in_blocks_and_loses_no_cell():
    text = latex.table(WIDE)
    assert text.count("Self-distillation") == 2 and r"\begin{table*}" in text
    assert all(text.count(f"0.{size} ") == len(WIDE) for size in WIDE.columns)


def test_latex_escapes_cells_and_headings():
    text = latex.table(AWKWARD, caption="Two\nlines, `a_b`, **5%** of $\\lambda$ in [a page](p.md)")
    assert text.isascii()
    assert r"\caption{Two lines, a\_b, 5\% of \ensuremath{\lambda} in a page}" in text
    for part in (r"\ensuremath{\pm}", r"50\% \& more", r"data\_set", r"x\_1", r"n = 5\%", "{[}a]", "& -- "):
        assert part in text
    assert "x\\_1" not in latex.table(AWKWARD, index=False)


@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
def test_latex_compiles_and_fits_an_article(tmp_path, layout):
    tables = "\\clearpage\n".join(
        latex.table(frame, index=index, caption="λ $x$")
        for frame in (AWKWARD, WIDE, WORDY, LONG, NARROW)
        for index in (True, False)
    )
    preamble = rf"\documentclass[{layout}]{{article}}\usepackage{{booktabs,graphicx}}"
    (tmp_path / "t.tex").write_text(rf"{preamble}\begin{{document}}{tables}\end{{document}}")
    ended = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t"], cwd=tmp_path, capture_output=True)
    assert ended.returncode == 0, ended.stdout
    assert re.findall(rb"Overfull.*|Float too large.*", ended.stdout) == []


def test_a_character_that_latex_lacks_is_named():
    with pytest.raises(InputError, match="'猫' cannot be written in LaTeX"):
        latex.table(pd.DataFrame([["猫"]]))


@pytest.mark.parametrize(
    "records",
    ["soft-labels/paper", ["soft-labels"], ["soft-labels/papr"], ["soft/paper"], ["multilabel/paper/.."]],
)
def test_a_malformed_name_of_records_is_refused(records):
    with pytest.raises(InputError, match=r"[Rr]ecords"):
        sources.line(records)


def test_records_that_do_not_exist_get_no_link():
    line = sources.line(["multilabel/reduced/yeast", "multilabel/paper/absent"])
    assert line.count("href=") == 1
    assert "multilabel/paper: no stored records" in line
