"""``properlabels audit`` and ``properlabels recalibrate``, as a user runs them."""

import io
import json
import shlex
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from properlabels import audit_report
from properlabels import calibration as cal
from properlabels._shared import progress
from properlabels.cli import main


@pytest.fixture
def splits(simulate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = {}
    for seed, split in enumerate(["fit", "test"]):
        for kind, part in zip("py", simulate(600, 2, np.array([1, 3]), seed=seed), strict=True):
            frames[f"{split}_{kind}"] = pd.DataFrame(part, columns=["good", "bold"]).rename_axis("id")
            frames[f"{split}_{kind}"].to_csv(f"{split}_{kind}.csv")
    return frames


def test_json_is_the_python_result(splits, capsys):
    assert main(["audit", "test_p.csv", "test_y.csv", "--json", "--bins", "7"]) == 0
    expected = json.dumps(cal.audit(splits["test_p"], splits["test_y"], 7).to_dict())
    rounded = {"parse_float": lambda text: round(float(text), 9)}
    assert json.loads(capsys.readouterr().out, **rounded) == json.loads(expected, **rounded)


def test_the_table_starts_with_the_worst_label(splits, capsys):
    assert main(["audit", "test_p.csv", "test_y.csv", "--top", "1", "--html", "report.html"]) == 0
    lines = capsys.readouterr().out.splitlines()
    first = lines.index("Labels, worst first") + 2
    assert lines[first].split()[::3][:2] == [
        "bold",
        f"{cal.ece(*(splits[k]['bold'] for k in ('test_p', 'test_y'))):.4f}*",
    ]
    assert lines[first + 1] == "... and 1 more"
    assert Path("report.html").read_text().count("<svg") == 3


@pytest.mark.parametrize(
    ("fault", "direction"),
    [
        ({"shift": 1}, "too high"),
        ({"shift": -1}, "too low"),
        ({"sharpen": 3, "shift": 1}, "too sure"),
        ({"sharpen": 0.3, "shift": -0.5}, "too hesitant"),
    ],
)
def test_a_report_opens_with_the_label_that_is_off_and_its_direction(simulate, fault, direction):
    (good, targets), (bad, _) = simulate(2000, 2), simulate(2000, 2, **fault)
    found = cal.audit(np.c_[good[:, 0], bad[:, 1]], targets, names=["good", "bad"], resamples=40)
    opening = audit_report.text(found).split("\n\n")[0]
    assert f"bad: {direction} (" in opening and "good" not in opening and "fit_recalibrator" in opening
    assert f"bad</bdi></strong>: {direction} (" in audit_report.html(found).split("<h2>")[0]
    assert "no reason to recalibrate" in audit_report.text(cal.audit(good[:, 0], targets[:, 0], resamples=40))


def test_the_next_commands_run(splits, capsys):
    def follow(command):
        assert main(command) == 0
        return next(line for line in capsys.readouterr().out.splitlines() if "properlabels " in line)

    advised = follow(["audit", "test_p.csv", "test_y.csv", "--missing=-1", "--id", "id"])
    assert main(shlex.split(advised.replace("VAL_PREDICTIONS VAL_LABELS", "fit_p.csv fit_y.csv"))[1:]) == 0
    assert "Chose" in capsys.readouterr().err
    assert main(shlex.split(follow(["compare", "test_p.csv", "mended.csv", "test_y.csv"]))[1:]) == 0
    assert main(["compare", "mended.csv", "test_p.csv", "test_y.csv"]) == 0
    assert "Keep A." in (out := capsys.readouterr().out) and "bold: B is worse" in out


def test_a_subgroup_that_is_off_is_named_in_the_opening(simulate):
    probs, targets = simulate(2000, 1, shift=np.repeat([[1], [-1]], 1000, axis=0))
    found = cal.audit(probs, targets, by=["north"] * 1000 + ["south"] * 1000, resamples=40)
    assert "Subgroup north: too high" in audit_report.text(found).split("\n\n")[0]


def test_long_work_shows_progress_on_a_terminal_alone(splits, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_DELAY", 0)
    command = ["audit", "test_p.csv", "test_y.csv", "--resamples", "20"]
    assert main(command) == 0 and capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(command) == 0 and "Resampling:" in capsys.readouterr().err


def test_a_label_within_its_noise_ranks_below_one_beyond_it(simulate):
    probs, targets = simulate(4000, 2, shift=np.array([0, 0.3]))
    found = cal.audit(probs, targets, mask=np.c_[np.arange(4000) < 30, np.ones(4000)], names=["few", "off"])
    assert found.labels["few"].ece.value > found.labels["off"].ece.value
    assert found.worst_first() == ["off", "few"]


def test_names_stay_text_and_the_page_fetches_nothing():
    names = ['"><img src=x><script>1</script>', "\x1b[2J{{ 7 * 7 }}"]
    found = cal.audit([[0.2, 0.7], [0.6, 0.1]], [[0, 1], [1, 0]], names=names)
    tags, links, words = set(), [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attrs):
            tags.add(tag)
            links.extend(value for key, value in attrs if key in {"src", "href"})

        def handle_data(self, data):
            words.append(data)

    Reader().feed(audit_report.html(found, title=names[0]))
    assert not tags & {"script", "img", "link"}
    assert links and all(link.startswith("#") for link in links)
    assert set(names) <= set(words)
    assert "\x1b" not in audit_report.text(found)


@pytest.mark.parametrize("resamples", [0, 20])
@pytest.mark.parametrize("known", [0, None])
def test_undefined_values_say_so(resamples, known):
    found = cal.audit([[0.2, 0.7]], [[known, None]], resamples=resamples)
    for output in (audit_report.text(found), audit_report.html(found)):
        assert "no known entry" in output and "undefined" in output and "nan" not in output


@pytest.mark.parametrize("method", ["temperature", "platt", "isotonic"])
def test_recalibrate_now_or_from_saved_maps(splits, capsys, method):
    fit = ["--fit", "fit_p.csv", "fit_y.csv", "--method", method]
    assert main(["recalibrate", "test_p.csv", *fit, "--save", "maps.json"]) == 0
    printed = capsys.readouterr()
    expected = cal.fit_recalibrator(splits["fit_p"], splits["fit_y"], method).apply(splits["test_p"])
    assert pd.read_csv(io.StringIO(printed.out), index_col="id").to_numpy() == approx(expected.to_numpy())
    assert printed.err == ""
    assert main(["recalibrate", "test_p.csv", "--load", "maps.json", "--output", "out.csv"]) == 0
    assert Path("out.csv").read_text() == printed.out


def test_fitting_on_the_same_rows_draws_a_warning(splits, capsys):
    assert main(["recalibrate", "fit_p.csv", "--fit", "fit_p.csv", "fit_y.csv"]) == 0
    assert "also used for fitting" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("audit test_p.csv test_y.csv --html test_y.csv", "already an input"),
        ("audit test_p.csv test_y.csv --html absent/report.html", "folder that exists"),
        ("audit test_y.csv test_p.csv", "The predictions come first"),
        ("audit absent.csv test_y.csv", "absent.csv: No such file"),
        ("recalibrate --fit fit_p.csv fit_y.csv", "--save"),
        ("recalibrate test_p.csv --load fit_p.csv", "as --save wrote it"),
        ("recalibrate test_p.csv --fit fit_p.csv fit_y.csv --output out.doc", "must end in"),
    ],
)
def test_bad_commands_change_nothing(splits, capsys, command, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(command.split()) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
