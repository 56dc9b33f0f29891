"""The commands of "Add your own method", and the page of a paper that they make."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from properlabels.evidence import Runs
from properlabels.experiments.options import Sweep
from properlabels.papers import SOFT
from properlabels.records import Record, Status
from properlabels.report import style
from properlabels.report.soft import figures

ARTICLE = r"""
\documentclass[twocolumn]{article}
\usepackage{booktabs,graphicx}
\begin{document}
\typeout{Column \the\columnwidth}
Table~\ref{tab:digit_images} has the numbers.
\begin{figure}\includegraphics[width=\linewidth]{paper/figure-digit_images}\caption{Curves.}\end{figure}
\input{paper/table-digit_images}
\input{paper/table-wine}
\end{document}
"""


@pytest.mark.skipif(os.name != "posix" or not shutil.which("pdflatex"), reason="needs bash and pdflatex")
def test_the_chapters_commands_make_a_figure_and_tables_for_one_column(checkout, tmp_path):
    for name in ("notebooks", "examples"):
        shutil.copytree(checkout / name, tmp_path / name)
    blocks = re.findall(r"(?s)# ```sh\n(.*?)# ```", (checkout / "notebooks" / "extend.py").read_text("utf-8"))
    script = re.sub(r"(?m)^# ", "", "".join(blocks))
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment["LOKY_MAX_CPU_COUNT"] = "1"  # more workers would take longer to start than these runs do
    ended = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    assert "500 rows, 10 classes" in ended.stdout
    kinds = ("figure-{}.pdf", "table-{}.tex", "table-{}.csv", "table-{}-gains.tex", "table-{}-gains.csv")
    expected = {kind.format(name) for kind in kinds for name in ("wine", "digit_images")}
    assert {path.name for path in (tmp_path / "paper").iterdir()} == expected

    table = (tmp_path / "paper" / "table-digit_images.tex").read_text()
    assert all(part in table for part in (r"\begin{table}", r"\toprule", r"\textbf", "Small CNN", "cosine"))
    (tmp_path / "t.tex").write_text(ARTICLE)
    for _ in range(2):
        log = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t"], cwd=tmp_path, capture_output=True)
    assert log.returncode == 0, log.stdout
    assert re.findall(rb"Overfull.*|Warning.*", log.stdout) == [] and b"(1 page" in log.stdout
    column = float(re.search(rb"Column ([\d.]+)pt", log.stdout)[1])
    drawn = re.search(
        rb"MediaBox \[ 0 0 ([\d.]+)", (tmp_path / "paper" / "figure-digit_images.pdf").read_bytes()
    )
    assert column / float(drawn[1]) > 0.8  # so its type of 10 points prints at 8 or more


def curves(checkout, methods, sizes=(20, 40, 80), **options):
    """The axes of a figure of constructed records, and the colour of each entry in its legend."""
    files = [checkout / "examples" / name for name in ("plugin.py", "during_training.py")]
    chosen = {"datasets": ["wine"], "methods": methods, "train_sizes": sizes, "options": options}
    planned = Runs.of(SOFT, "quick", None, [], plugin_files=files, **chosen).planned
    constructed = [Record(run, Status.OK, {"accuracy": 0.5}) for run in planned]
    runs = Runs.of(SOFT, "quick", None, constructed, plugin_files=files, **chosen)
    with plt.rc_context():
        style.use()
        figure = figures.learning_curves(runs, with_paper=False)
        figure.canvas.draw()
    plt.close(figure)
    (ax,) = figure.axes
    return ax, {curve.get_label(): curve[0].get_color() for curve in ax.containers}


def test_a_legend_names_only_what_varies_and_a_method_keeps_its_colour(checkout):
    _, swept = curves(checkout, ["hard", "top_k", "mixup"], epochs=3, k=Sweep([1, 2]))
    assert list(swept) == ["Hard", "Top-k, k = 1", "Top-k, k = 2", "Mixup"]
    _, other = curves(checkout, ["ls", "t1oc", "mixup"], schedule=Sweep(["constant", "cosine"]))
    assert list(other)[:2] == ["LS, schedule = constant", "LS, schedule = cosine"]
    assert (
        swept["Top-k, k = 1"] == swept["Top-k, k = 2"] and swept["Mixup"] == other["Mixup, schedule = cosine"]
    )
    assert len({*swept.values(), *other.values()}) == 5


@pytest.mark.parametrize(
    "sizes", [[20, 40, 80], [500, 600, 700, 800, 900, 1000, 1500, 2000, 2500], list(range(1000, 10001, 1000))]
)
def test_every_size_has_a_tick_and_no_labels_collide(checkout, sizes):
    ax, _ = curves(checkout, ["hard"], sizes)
    boxes = [label.get_window_extent() for label in ax.get_xticklabels() if label.get_text()]
    assert ax.get_xticks().tolist() == sizes and len(boxes) >= min(len(sizes), 5)
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)
