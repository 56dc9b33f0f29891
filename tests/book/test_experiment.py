"""The two experiment notebooks under plain papermill, and what they draw from."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from statistics import fmean, stdev

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from properlabels import cli, records
from properlabels.book import parameters
from properlabels.book.experiment import IncompleteError, Results
from properlabels.errors import InputError
from properlabels.evidence import Runs
from properlabels.experiments.options import Sweep
from properlabels.papers import SOFT
from properlabels.records import Record, Status, Store
from properlabels.report import sources
from properlabels.report.cmll import items as cmll
from properlabels.report.soft import items as soft

BROKEN = """
from properlabels import plugins

@plugins.loss("broken")
def broken(logits, targets, *, mask=None):
    raise ValueError("a slip in my loss")
"""


@pytest.fixture(autouse=True)
def no_results_dir_outlives_its_test():
    yield
    sources.use_results_dir(None)


def papermill(checkout, name, folder, **given):
    """How the command ended, and the text of its report."""
    given = {"results_dir": "runs", "output_dir": "paper", "seeds": "5,6,7", "workers": 0} | given
    command = [sys.executable, "-m", "papermill", checkout / "notebooks" / f"{name}.ipynb", "out.ipynb"]
    command += [str(word) for pair in given.items() for word in ("-p", *pair)]
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    ended = subprocess.run(command, capture_output=True, text=True, cwd=folder, env=environment)
    cells = nbformat.read(folder / "out.ipynb", 4).cells
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    texts = [cell.source for cell in cells if cell.cell_type == "markdown"]
    texts += [data.get(kind, "") for data in shown for kind in ("text/markdown", "text/html")]
    report = "\n".join(texts)
    assert re.findall(r"\{\{.*|\{[a-z:]+\}`.*|```\{.*", report) == []
    return ended, report


def scores(found, metric, **facts):
    rows = [record.run.fields() | record.run.settings | record.metrics for record in found]
    return [row[metric] for row in rows if all(row.get(name) == value for name, value in facts.items())]


def assert_fits_an_article(folder):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex on PATH")
    floats = [rf"\input{{{path.name}}}" for path in folder.glob("table-*.tex")]
    figures = [rf"\includegraphics[width=\linewidth]{{{path.name}}}" for path in folder.glob("figure-*.pdf")]
    floats += [rf"\begin{{figure}}{each}\caption{{Caption}}\end{{figure}}" for each in figures]
    body = "\n".join(rf"{each}\clearpage" for each in floats)
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    (folder / "t.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    ended = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t"], cwd=folder, capture_output=True)
    assert ended.returncode == 0, ended.stdout
    assert re.findall(rb"Overfull.*|Float too large.*", ended.stdout) == []


def test_the_soft_label_notebook_adds_a_plugin_and_new_seeds_to_the_papers_tables(
    checkout, real_data, tmp_path, monkeypatch, capsys
):
    ended, report = papermill(
        checkout,
        "soft_labels_live",
        tmp_path,
        profile="paper",
        datasets="pendigits",
        methods="ls,top_k",
        train_sizes=500,
        plugin_files=checkout / "examples" / "plugin.py",
        data_dir=real_data,
    )
    assert ended.returncode == 0, ended.stderr
    paper, mine = tmp_path / "paper", records.load(tmp_path / "runs")
    assert sorted((r.run.method, r.run.seed) for r in mine) == [
        (method, seed) for method in ("ls", "top_k") for seed in (5, 6, 7)
    ]
    written = {path.name for path in paper.iterdir()}
    assert {"figure-3.pdf", "figure-pendigits.pdf", "table-13.tex", "table-pendigits-gains.csv"} < written
    assert "figure-1.pdf" not in written  # an illustration holds no result
    for path in paper.glob("*.pdf"):
        assert b"/FontFile2" in path.read_bytes() and b"/Type3" not in path.read_bytes()

    ls, top_k = (scores(mine, "accuracy", method=method) for method in ("ls", "top_k"))
    ours = records.load(checkout / "results", "soft-labels", "paper")
    eight = ls + scores(ours, "accuracy", dataset="pendigits", method="ls", train_size=500)
    table, own, gains = (
        pd.read_csv(paper / f"table-{name}.csv", index_col=0) for name in (17, "pendigits", "pendigits-gains")
    )
    assert len(eight) == 8
    for found, values in (
        (table.loc["LS, here"], eight),
        (table.loc["Top-k, here"], top_k),
        (own.loc["LS"], ls),
    ):
        assert [found["500"], found["500 spread"]] == pytest.approx([fmean(values), 2 * stdev(values)], 1e-6)
    assert table.loc["Top-k, here", "500 note"] == "3 of 8 seeds"
    assert f"{fmean(top_k):.3f}" in (paper / "table-17.tex").read_text()
    gain = 100 * (fmean(top_k) - fmean(ls))
    assert gains.loc["Top-k", "500"] == pytest.approx(gain, 1e-5)
    said = re.search(r"On Pendigits, Top-k is ([\d.]+) points (better|worse) than LS", report)
    assert float(said[1]) * (1 if said[2] == "better" else -1) == pytest.approx(gain, abs=0.05)
    assert "This code reaches" not in report

    # The first source line is that of the user's own figure. Its command has nothing left to do.
    source = BeautifulSoup(report, "html.parser").select_one(".sources")
    assert [code.text for code in source.select("code")] == ["runs/soft-labels/paper/pendigits.jsonl"]
    assert not source.select("a.record")
    monkeypatch.chdir(tmp_path)
    assert cli.main([*shlex.split(source.pre.text)[1:], "--dry-run"]) == 0
    assert capsys.readouterr().out.startswith("6 runs: 6 done, 0 missing.")
    assert_fits_an_article(paper)


def test_the_cmll_notebook_writes_a_sweep_and_then_fails_for_a_broken_loss(checkout, real_data, tmp_path):
    (tmp_path / "broken.py").write_text(BROKEN)
    ended, report = papermill(
        checkout,
        "cmll_experiment_live",
        tmp_path,
        profile="reduced",
        datasets="emotions",
        methods="bce,cmll,brier,broken",
        options="lambda=1 lambda=0.3",
        plugin_files=f"{checkout / 'examples' / 'plugin.py'},broken.py",
        data_dir=real_data,
        published=False,
    )
    assert ended.returncode == 1
    assert "3 of 15 runs failed" in ended.stderr and "a slip in my loss" in ended.stderr
    mine = [record for record in records.load(tmp_path / "runs") if record.status == Status.OK]
    table = pd.read_csv(tmp_path / "paper" / "table-emotions.csv", index_col="Metric")
    for loss, facts in {
        "BCE": {"method": "bce"},
        "Brier": {"method": "brier"},
        "CMLL (released), λ = 1": {"method": "cmll", "weight": 1},
        "CMLL (released), λ = 0.3": {"method": "cmll", "weight": 0.3},
    }.items():
        for metric in ("Hamming", "mAP", "ACE", "MCE"):
            values = scores(mine, metric.lower(), **facts)
            assert len(values) == 3 and table.loc[metric, loss] == pytest.approx(fmean(values), 1e-6)
        assert (f"the ACE of {loss} is" in report) == (loss != "BCE")
    assert table.loc["ACE", "broken note"] == "3 of 3 failed"
    assert "constructed task" not in report
    assert {p.stem for p in (tmp_path / "paper").iterdir()} == {"table-emotions", "table-emotions-further"}
    assert_fits_an_article(tmp_path / "paper")


@pytest.fixture
def folder(checkout, tmp_path):
    """Records of LS on Letter at 500 examples: seed 0 with another score, and a constructed seed 5."""
    ours = soft.published().only(dataset="letter", method="ls", train_size=500).finished
    copies = [
        replace(ours[0], run=replace(ours[0].run, seed=seed), metrics={"accuracy": 0}) for seed in (0, 5)
    ]
    stray = replace(copies[0], run=replace(copies[0].run, method="mine"))
    Store(tmp_path).add([*copies, stray])
    return tmp_path


def results_of(folder, **given):
    chosen = {"profile": "paper", "datasets": "letter", "methods": "ls", "train_sizes": 500, "train": False}
    namespace = {"results_dir": folder, "data_dir": folder} | chosen | given
    return Results.of(parameters.read("soft-labels", namespace), soft.published)


@pytest.mark.parametrize(
    ("given", "seeds", "linked"),
    [
        ({}, [0, 1, 2, 3, 4, 5], 1),
        ({"profile": "quick", "datasets": None}, [0, 1, 2, 3, 4, 5], 1),
        ({"published": False}, [0, 5], 0),
        ({"published": False, "seeds": 5}, [5], 0),
    ],
)
def test_the_users_records_join_or_replace_the_published_ones(folder, given, seeds, linked):
    results = results_of(folder, **given)
    cell = soft.ITEMS["Table 13"].runs(results.every).only(method="ls", train_size=500)
    assert [record.run.seed for record in cell.finished] == seeds
    assert all((r.metrics["accuracy"] == 0) == (r.run.seed in (0, 5)) for r in cell.finished)
    line = sources.of_runs([cell])
    assert (line.count("(yours)"), line.count('class="record"')) == (1, linked)
    assert "mine" in {record.run.method for record in results.left_out}


@pytest.mark.parametrize(
    ("experiment", "profile", "study", "dataset"),
    [
        ("soft-labels", "paper", "tuned", "optdigits"),
        ("soft-labels", "paper", "sensitivity", "letter"),
        ("soft-labels", "reduced", "human", None),
        ("multilabel", "reduced", "stopping", "yeast"),
        ("multilabel", "reduced", "hidden-label-logistic", "yeast"),
    ],
)
def test_a_study_gets_tables_of_its_own_and_stays_out_of_the_papers(
    tmp_path, experiment, profile, study, dataset
):
    items = soft if experiment == "soft-labels" else cmll
    namespace = {"profile": profile, "study": study, "datasets": dataset, "train": False, "published": False}
    results = Results.of(parameters.read(experiment, namespace | {"data_dir": tmp_path}), items.published)
    assert results.own.records and not results.every.records
    assert all(sentence.startswith("On ") for sentence in items.answers(results.own))
    tables = [item for item in items.of_selection(results.own, study) if item.name.startswith("Table")]
    assert [item.export(results.own, tmp_path) for item in tables]
    assert_fits_an_article(tmp_path)


def test_each_value_of_a_sweep_meets_the_baseline_at_that_value():
    chosen = {"methods": ["ls", "t1oc"], "train_sizes": [100], "options": {"lambda": Sweep([0.9, 0.6])}}
    accuracy = {("ls", 0.9): 0.5, ("t1oc", 0.9): 0.52, ("ls", 0.6): 0.7, ("t1oc", 0.6): 0.66}
    constructed = [
        Record(run, Status.OK, {"accuracy": accuracy[run.method, run.settings["weight"]]})
        for run in Runs.of(SOFT, "quick", None, [], **chosen).planned
    ]
    first, second = soft.answers(Runs.of(SOFT, "quick", None, constructed, **chosen))
    assert re.search(r"T1OC \(λ = 0.9\) is 2.0+ points better than LS \(λ = 0.9\)", first)
    assert re.search(r"T1OC \(λ = 0.6\) is 4.0+ points worse than LS \(λ = 0.6\)", second)


def test_a_row_names_its_changed_setting_even_if_its_method_has_no_other_row():
    usual = Runs.of(SOFT, "paper", None, [], datasets=["letter"], methods=["hard"])
    changed = Runs.of(SOFT, "paper", None, [], datasets=["letter"], methods=["ls"], options={"epochs": 3})
    rows = soft.ITEMS["Table 13"].draw(usual + changed).index
    assert [row for row in rows if "here" in row] == ["Hard, here", "LS, epochs 3, here"]


def test_time_that_runs_out_fails_the_notebook_only_at_its_end(tmp_path):
    namespace = {"max_minutes": 1e-6, "workers": 0, "results_dir": tmp_path, "output_dir": tmp_path / "paper"}
    results = Results.of(parameters.read("multilabel", namespace), cmll.published)
    results.show([*cmll.of_selection(results.own), *cmll.ITEMS.values()])
    assert {path.stem for path in results.written} == {"table-1"}  # it has published runs on VOC2007
    assert cmll.answers(results.own) == []
    with pytest.raises(IncompleteError, match="Time ran out, with 27 runs to do"):
        results.finish()


def test_an_output_dir_that_cannot_be_written_is_found_before_any_training(tmp_path):
    (tmp_path / "file").touch()
    job = parameters.read("multilabel", {"results_dir": tmp_path / "runs", "output_dir": tmp_path / "file"})
    with pytest.raises(InputError, match="Cannot write to the output_dir"):
        Results.of(job, cmll.published)
    assert not (tmp_path / "runs").exists()
