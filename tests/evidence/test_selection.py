"""A selection's commands, and the numbered figures and tables that are drawn from it.

The records are constructed: no network is trained here.
"""

import re
import shlex
import shutil
import subprocess
from dataclasses import replace

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from properlabels import cli, experiments, plugins
from properlabels.evidence import Runs
from properlabels.experiments import options, plan
from properlabels.papers import CMLL, SOFT
from properlabels.records import Record, Status
from properlabels.report import export
from properlabels.report.cmll import items as cmll
from properlabels.report.soft import items as soft

PLUGIN = """
from properlabels import plugins

@plugins.soft_label_method("mine")
def mine(sample, k=2):
    return sample.probs

@plugins.loss("my_loss")
def my_loss(logits, targets, *, mask=None):
    return logits.mean()
"""


def made_by(command):
    """The runs that the command line itself plans for these commands."""
    found = []
    for line in command.splitlines():
        args = cli.build_parser().parse_args(shlex.split(line)[1:])
        chosen = args.dataset, args.method, args.seed, args.train_size, args.backbone
        selection = experiments.Selection(args.profile, *chosen, args.study, options.parse(args.option))
        context = experiments.Context(plugins=plugins.read(args.plugin))
        found += plan.grid(experiments.get(args.experiment), selection, context)
    return set(found)


def held(runs):
    return {replace(run, data="") for run in runs.runs}


def invented(paper, profile, score, **chosen):
    planned = Runs.of(paper, profile, records=[], **chosen).planned
    records = [Record(run, Status.OK, dict.fromkeys(paper.reported, score(run))) for run in planned]
    return Runs.of(paper, profile, records=records, **chosen)


@pytest.fixture
def plugin(tmp_path):
    (path := tmp_path / "my plugin.py").write_text(PLUGIN)
    yield [path]
    plugins.activate(())


@pytest.mark.parametrize("paper", [soft, cmll])
def test_each_numbered_items_command_makes_exactly_its_runs(paper):
    selection = paper.published()
    for item in paper.ITEMS.values():
        if item.select:
            runs = item.runs(selection)
            assert made_by(item.command(selection)) == held(runs) != set(), item.name


@pytest.mark.parametrize("paper", [soft, cmll])
def test_a_dry_run_of_each_numbered_items_command_finds_its_runs(paper, tmp_path, capsys):
    selection, data = paper.published(), ["--dry-run", "--data-dir", str(tmp_path)]
    counted = {}
    for item in paper.ITEMS.values():
        done = missing = 0
        for line in item.command(selection).splitlines():
            if line not in counted:
                assert cli.main([*shlex.split(line)[1:], *data]) == 0, line
                counted[line] = re.match(r"\d+ runs: (\d+) done, (\d+) missing", capsys.readouterr().out)
            done, missing = done + int(counted[line][1]), missing + int(counted[line][2])
        assert (done, done + missing) == item.runs(selection).progress, item.name


@pytest.mark.parametrize(
    ("paper", "study", "keep"),
    [
        (SOFT, None, lambda run: run.seed != 1 or (run.method, run.dataset) == ("glle", "mnist")),
        (SOFT, "human", lambda run: run.method in ("decomposition", "runner-up") and run.seed < 2),
        (CMLL, "lambda", lambda run: run.dataset == "voc2007" or run.method == "cmll"),
        (CMLL, "end-to-end", lambda run: run.method in ("bce", "focal")),
    ],
)
def test_a_ragged_selection_gets_several_commands_and_no_other_run(paper, study, keep):
    runs = Runs.of(paper, "reduced", study, []).where(keep)
    assert made_by(runs.command) == held(runs)


def test_a_selection_names_the_files_that_it_read():
    runs = soft.ITEMS["Table 13"].runs(soft.published())
    assert runs.files == ["soft-labels/paper/letter"]
    assert runs.on([]).files == []
    assert runs.only(method="ls", train_size=500).command == (
        "properlabels run soft-labels --profile paper --dataset letter --method ls --train-size 500"
    )


def test_a_plugin_a_sixth_seed_a_new_size_and_a_sweep_reach_the_soft_items(plugin, tmp_path):
    chosen = {"datasets": ["letter"], "methods": ["t1oc", "mine"], "seeds": [5], "train_sizes": [500, 750]}
    mine = invented(
        SOFT,
        "paper",
        lambda run: run.settings["weight"] - 0.1 * (run.method == "mine"),
        options={"lambda": options.Sweep([0.9, 0.6])},
        plugin_files=plugin,
        **chosen,
    )
    mine = replace(
        mine, records=tuple(replace(r, run=replace(r.run, data=letter_digest())) for r in mine.records)
    )
    selection, item = soft.published() + mine, soft.ITEMS["Table 13"]
    tex, csv = item.export(selection, tmp_path)
    table = pd.read_csv(csv, index_col=0)
    assert (tex.name, csv.name) == ("table-13.tex", "table-13.csv")
    assert table.loc["mine, weight 0.6, here", ["500", "750"]].tolist() == [0.5, 0.5]
    assert table.loc["T1OC, weight 0.6, here", "500"] == 0.6
    five = Runs.of(SOFT, "paper").only(dataset="letter", method="t1oc", train_size=500).records
    six = [0.9, *(record.metrics["accuracy"] for record in five)]
    assert table.loc["T1OC, weight 0.9, here", "500"] == pytest.approx(sum(six) / 6, abs=1e-6)
    assert made_by(item.command(selection)) == held(item.runs(selection))
    assert "`lambda=0.6`" in item.caption(selection)

    for name, label in (("Figure 3", "mine, λ = 0.6"), ("Figure 9", "λ = 0.6")):
        figure = soft.ITEMS[name].draw(selection.on(["letter"]))
        assert label in [text.get_text() for text in figure.legends[0].texts]
        plt.close(figure)


def letter_digest():
    return Runs.of(SOFT, "paper").on(["letter"]).records[0].run.data


def test_a_plugin_and_sweeps_reach_the_cmll_tables(plugin):
    mine = invented(
        CMLL,
        "paper",
        lambda run: run.settings["epochs"] / 10 + run.settings.get("weight", 0) / 100,
        datasets=["wider"],
        methods=["cmll", "my_loss"],
        seeds=[7],
        options={"weight": options.Sweep([1, 2]), "epochs": options.Sweep([1, 3])},
        plugin_files=plugin,
    )
    table = export.text(cmll.ITEMS["Table 3"].draw(mine))
    row = table.loc["ResNet-50", "ACE", "here, epochs 3"]
    assert row[["CMLL (released), weight 2.0", "my_loss", "BCE"]].tolist() == ["0.3200", "0.3000", "not run"]
    assert made_by(mine.command) == held(mine)


def test_joining_counts_a_run_once_and_never_mixes_copies_of_a_data_set():
    ours = invented(SOFT, "quick", lambda run: 0.5, methods=["ls"], train_sizes=[100])
    assert (ours + ours).summary("accuracy").values == (0.5,) * 5
    other = replace(ours.records[0], run=replace(ours.records[0].run, data="another copy"))
    assert (ours + replace(ours, records=(other,))).records == (other,)


@pytest.mark.parametrize("paper", [soft, cmll])
def test_every_item_draws_from_an_empty_selection(paper):
    nothing = paper.published([]).on([])
    for item in paper.ITEMS.values():
        if item.select:
            item.draw(nothing)
            assert item.status(nothing) == "not selected"
    plt.close("all")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
def test_every_numbered_table_fits_a_plain_article(tmp_path):
    body = ""
    for paper in (soft, cmll):
        selection = paper.published()
        for item in paper.ITEMS.values():
            if item.name.startswith("Table") and item.export(selection, tmp_path / item.paper):
                body += rf"\input{{{item.paper}/{item.stem}}}\clearpage "
    assert "soft/table-13" in body and "cmll/table-1" in body
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    (tmp_path / "t.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    ended = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t"], cwd=tmp_path, capture_output=True)
    assert ended.returncode == 0, ended.stdout
    assert re.findall(rb"Overfull.*|Float too large.*", ended.stdout) == []


def test_a_figure_is_a_vector_pdf_with_its_fonts(tmp_path):
    (path,) = soft.ITEMS["Figure 6"].export(soft.published(), tmp_path)
    content = path.read_bytes()
    assert path.name == "figure-6.pdf"
    assert b"/FontFile2" in content and b"/Type3" not in content and b"/Subtype /Image" not in content
