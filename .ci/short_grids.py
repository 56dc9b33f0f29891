"""What .ci/lowest runs, in an empty folder. It is one process, since the imports cost more than the grids."""

import importlib
import pkgutil
import shlex

import nbformat
import papermill
import torch
from PIL import Image

import properlabels
from properlabels import cli, records
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.training.multilabel import backbones

# The lowest IPython and ipykernel are Colab's, so this shows that a chapter can draw there.
CELL = """
import matplotlib.pyplot as plt
from properlabels.report import show, style

assert seeds == [0, 1]
style.use()
show.figure(plt.subplots()[0], caption="Empty axes.", alt="Empty axes.")
"""


def command(line: str) -> None:
    if status := cli.main(shlex.split(f"{line} --results-dir runs")):
        raise SystemExit(f"`properlabels {line}` ended with status {status}.")


def main() -> None:
    for module in pkgutil.walk_packages(properlabels.__path__, "properlabels."):
        try:
            importlib.import_module(module.name)
        except ModuleNotFoundError as error:
            if (error.name or "").partition(".")[0] not in (
                "nbgrader",
                "latex2mathml",
                "mistune",
                "torchmetrics",
            ):
                raise  # those four belong to extras

    methods = " ".join(f"--method {name}" for name in METHODS)
    command(f"run soft-labels {methods} --seed 0 --train-size 50 --workers 0")
    # A worker process, which reads the published generator.
    command("run soft-labels --method t1oc --seed 1 --train-size 50 --workers 1")
    command("run multilabel --seed 0 --train-size 200 --option epochs=2 --workers 0")
    command("results --experiment multilabel --table latex")
    assert len(records.load("runs", "soft-labels")) == len(METHODS) + 1

    for name in backbones.BACKBONES:
        pixels = backbones.pixels(Image.new("RGB", (300, 200)), name)
        with torch.no_grad():
            assert backbones.build(name, 3, pretrained=False).eval()(pixels[None]).shape == (1, 3)

    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    nbformat.write(notebook, "in.ipynb")
    papermill.execute_notebook(
        "in.ipynb",
        "out.ipynb",
        {"seeds": [0, 1]},
        kernel_name="python3",
        language="python",
        start_timeout=300,
    )


if __name__ == "__main__":
    main()
