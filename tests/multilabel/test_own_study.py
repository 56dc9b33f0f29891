"""A plugin's network, a folder of images, a loss's knob, and saved predictions."""

import json

import numpy as np
import pytest
from PIL import Image

from properlabels import cli, records
from properlabels.book import parameters
from properlabels.book.experiment import Results
from properlabels.data.multilabel import own
from properlabels.errors import DataError, InputError
from properlabels.experiments import Context, Selection, plan, predictions, runner
from properlabels.experiments.multilabel import EXPERIMENT
from properlabels.report import latex, sources
from properlabels.report.cmll import items

PLUGIN = """
import pandas as pd
from torch import nn
from properlabels import losses, plugins

class Viewing(nn.Linear):
    def forward(self, x):
        return super().forward(x.view(len(x), -1))

@plugins.network("flat", title="Flat")
def flat(shape, outputs):
    assert shape in [(3, 8, 8), (10,)]
    return Viewing(192 if len(shape) > 1 else 10, outputs)

@plugins.multilabel_dataset("colours", title="Colours")
def colours(data_dir):
    table = pd.read_csv(data_dir / "labels.csv")
    paths, targets = [data_dir / name for name in table["file"]], table[["red", "green"]]
    return paths[:40], targets[:40], paths[40:], targets[40:]

@plugins.loss("scaled", knob=("scale", [0.5, 2, 4]), title="Scaled")
def scaled(logits, targets, *, mask=None, scale=1.0):
    return losses.bce(scale * logits, targets, mask=mask)
"""
FLAT = {"network": "flat", "resolution": 8, "epochs": 5, "learning_rate": 0.02}


@pytest.fixture
def folder(tmp_path):
    """Sixty constructed pictures that are red, green, both or neither. One test label is unknown."""
    lines = ["file,red,green"]
    for number in range(60):
        red, green = number % 2, number // 2 % 2
        Image.new("RGB", (9, 7), (200 * red, 200 * green, number)).save(tmp_path / f"{number}.bmp")
        lines.append(f"{number}.bmp,{red},{'' if number == 50 else green}")
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    (tmp_path / "mine.py").write_text(PLUGIN)
    yield tmp_path
    sources.use_results_dir(None)


def run(folder, selection, **more):
    context = Context(folder, plugins=(("mine.py", PLUGIN),))
    return runner.run(EXPERIMENT, selection, context, results_dir=folder / "runs", workers=0, **more)


def test_a_network_learns_from_image_files_and_audit_reads_its_predictions(folder, capsys):
    selection = Selection("quick", ["colours"], ["bce"], [0], options=FLAT)
    (record,) = run(folder, selection, predictions_dir=folder).records
    assert record.error is None and record.metrics["map"] == 1
    path = str(predictions.path(folder, record.run))
    assert np.isnan(np.load(path)["labels"]).sum() == 1
    capsys.readouterr()
    assert cli.main(["audit", path, path, "--json"]) == 0
    audit = json.loads(capsys.readouterr().out)
    assert list(audit["labels"]) == ["red", "green"]
    assert audit["pooled"]["ece"] == pytest.approx(record.metrics["ece"], 1e-4)

    assert run(folder, selection).computed == 0
    Image.new("RGB", (9, 7)).save(folder / "1.bmp")  # another picture, of the same name and size
    assert run(folder, selection).computed == 1


@pytest.mark.parametrize(
    ("profile", "networks", "whole"),
    [
        ("quick", {"small"}, True),
        ("reduced", {"resnet50", "vit_b_32"}, False),
        ("paper", {"resnet50", "vit_b_32"}, True),
    ],
)
def test_image_files_get_each_profiles_protocol_for_images(folder, profile, networks, whole):
    made = plan.make(
        EXPERIMENT, Selection(profile, ["colours"]), Context(folder, plugins=(("p.py", PLUGIN),))
    )
    assert {each.settings["backbone"] for each in made.runs} == networks
    assert all(
        ("pretrained" in each.settings) == whole and EXPERIMENT.cost(each).seconds for each in made.runs
    )


def test_any_selection_gets_the_papers_layout_and_a_command_that_repeats_it(folder):
    options = "network=flat network=small resolution=8 epochs=1 scale=1 scale=2"
    given = {"datasets": "colours", "methods": "bce,scaled", "seeds": 0, "options": options, "workers": 0}
    given |= {"plugin_files": folder / "mine.py", "data_dir": folder, "published": False}
    results = Results.of(parameters.read("multilabel", given), items.published)
    assert len(results.own.finished) == 6
    item = items.of_selection(results.own)[0]
    table = item.draw(results.own)
    assert list(table.columns) == ["BCE", "Scaled, scale = 1", "Scaled, scale = 2"]
    metrics = ("Hamming", "mAP", "ACE", "MCE")
    assert list(table.index) == [
        (network, metric) for network in ("Flat", "Small network") for metric in metrics
    ]
    assert "on Colours." in item.caption(results.own)
    alone = latex.table(item.draw(results.own.only(backbone="flat")))
    assert "Network: Flat." in alone and "\nHamming & " in alone
    assert "--dataset colours --method bce --method scaled" in item.command(results.own)


def test_the_knobs_study_varies_the_parameter_that_a_loss_names(folder):
    selection = Selection(
        "quick", [], ["scaled"], [0], [64], study="knobs", options={"network": "flat", "epochs": 1}
    )
    found = run(folder, selection).records
    assert [record.run.settings["scaled.scale"] for record in found] == [0.5, 2, 4]
    assert len({record.metrics["log_loss"] for record in found}) == 3


@pytest.mark.parametrize(
    ("knob", "study", "options", "message"),
    [
        ("None", "knobs", {}, "does not say which"),
        ('("scal", [2, 3, 4])', "knobs", {}, "no such parameter"),
        ('("scale", [2, 3, 4, 5])', "knobs", {}, "needs three different values"),
        ('("scale", [1, 2, 3])', "knobs", {}, "needs three different values"),
        ('"scale"', None, {}, "A knob is a parameter and its values"),
        ('("scale", [2, 3, 4])', "knobs", {"scale": 7}, "varies scaled.scale itself"),
        ("None", "lambda", {}, "has no place for the plugin"),
        ("None", "wide", {"network": "flat"}, "has no head"),
        ("None", None, {"network": "flat", "width": 8}, "'width' applies to none"),
        ("None", None, {"network": "flta"}, "Did you mean 'flat'"),
    ],
)
def test_a_study_refuses_what_it_cannot_treat_fairly(knob, study, options, message):
    context = Context(plugins=(("p.py", PLUGIN.replace('("scale", [0.5, 2, 4])', knob)),))
    with pytest.raises(InputError, match=message):
        plan.grid(EXPERIMENT, Selection(methods=["scaled"], study=study, options=options), context)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_whole_network_gets_the_threads_asked_for_and_its_record_says_so(folder, threads):
    counting = PLUGIN.replace(
        "        return super()",
        f"        assert get_num_threads() == {threads}\n" + "        return super()",
    )
    (folder / "mine.py").write_text(counting.replace("import nn", "import get_num_threads, nn"))
    words = f"run multilabel --dataset colours --method bce --seed 0 --workers 0 --threads {threads}".split()
    words += [f"--option={name}={value}" for name, value in FLAT.items()]
    places = {"--plugin": folder / "mine.py", "--data-dir": folder, "--results-dir": folder / "runs"}
    assert cli.main([*words, *(f"{flag}={path}" for flag, path in places.items())]) == 0
    (record,) = records.load(folder / "runs")
    assert record.provenance["threads"] == threads and record.metrics["map"] == 1


def test_a_missing_image_is_named(folder):
    (folder / "3.bmp").unlink()
    with pytest.raises(DataError, match=r"3\.bmp is missing"):
        run(folder, Selection("quick", ["colours"], options=FLAT))


def test_deep_and_turned_images_are_read_as_a_viewer_shows_them(tmp_path):
    Image.fromarray(np.full((2, 4), 128 * 256, np.uint16)).save(tmp_path / "deep.png")
    turned = Image.Exif()
    turned[0x0112] = 6  # the orientation
    Image.new("RGB", (4, 2)).save(tmp_path / "turned.jpg", exif=turned)
    part = [str(tmp_path / "deep.png"), tmp_path / "turned.jpg"], [[0], [1]]
    images = own.from_parts("Mine", [*part, *part]).train
    assert images.open(0).getpixel((0, 0)) == (128, 128, 128) and images.open(1).size == (2, 4)
