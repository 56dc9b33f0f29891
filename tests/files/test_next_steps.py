"""Following a report's next step never reaches a refused command or a worse model."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from properlabels import calibration


def split(seed, rows, sharpen=1.0, shift=0.0):
    rng = np.random.default_rng(seed)
    logits, north = rng.normal(-0.5, 1.5, (rows, 2)), rng.random(rows) < 0.5
    probs = expit(sharpen * logits + np.where(north, shift, -shift)[:, None])
    parts = probs, (rng.random(logits.shape) < expit(logits)).astype(int)
    p, y = (pd.DataFrame(x, columns=["cat", "dog"]).assign(id=range(rows)) for x in parts)
    return p, y, np.where(north, "north", "south")


def advised(found):
    (command,) = found.commands
    return command.replace("VAL_PREDICTIONS VAL_LABELS", "val.csv vy.csv")


def brier(name, targets):
    return calibration.brier_score(pd.read_csv(name)[["cat", "dog"]], targets[["cat", "dog"]])


def test_a_map_is_not_applied_twice(shell):
    (p, y, _), (val, vy, _) = split(0, 6000, 3), split(1, 300, 3)
    assert shell(advised(shell("audit p.csv y.csv --resamples 40", p=p, y=y, val=val, vy=vy))).status == 0
    assert brier("mended.csv", y) < brier("p.csv", y)
    again = shell("audit mended.csv y.csv --resamples 40")
    assert "off by more than noise" in again.out and not again.commands
    assert "mended-2.csv" in advised(shell("audit p.csv y.csv --resamples 40"))  # nothing is overwritten
    Path("mended.csv").rename("renamed.csv")
    twice = shell("recalibrate renamed.csv --fit val.csv vy.csv --output twice.csv")
    assert "looks recalibrated already" in twice.err
    assert brier("twice.csv", y) == pytest.approx(brier("renamed.csv", y))


@pytest.mark.parametrize("holder", ["predictions", "labels"])
def test_sites_that_err_in_opposite_directions_are_both_mended(shell, holder):
    tables = {}
    for seed, names in enumerate([("p", "y"), ("val", "vy")]):
        *parts, site = split(seed, 3000, shift=1)
        parts[holder == "labels"]["site"] = site
        tables |= dict(zip(names, parts, strict=True))
    first = shell("audit p.csv y.csv --by site --resamples 40", **tables)
    assert re.search("north: .* too high", first.out) and re.search("south: .* too low", first.out)
    assert shell(f"{advised(first)} --save maps.json").status == 0
    mended = pd.read_csv("mended.csv")
    for site in ("north", "south"):
        own = mended["site"] == site
        assert calibration.ece(mended.loc[own, ["cat", "dog"]], tables["y"].loc[own, ["cat", "dog"]]) < 0.05
    assert shell("audit mended.csv y.csv --by site --resamples 40").commands == []
    loaded = shell("recalibrate p.csv --load maps.json" + " --by-from y.csv" * (holder == "labels"))
    assert loaded.out == Path("mended.csv").read_text()


def test_options_that_fit_only_the_first_files_are_not_passed_on(shell):
    p, y, _ = split(0, 200)
    tables = {"a": p.assign(seconds=7), "b": p, "y": y}
    following = shell(advised(shell("compare a.csv b.csv y.csv --ignore seconds --resamples 20", **tables)))
    assert (following.status, following.err) == (0, "")


@pytest.mark.parametrize("command", ["audit p.csv y.csv", "compare p.csv p.csv y.csv"])
def test_a_page_says_what_was_read_and_gives_its_next_step_first(shell, command):
    p, y, site = split(0, 500, 3)
    shell(f"{command} --html page.html --resamples 20", p=p, y=y.assign(site=site))
    page = Path("page.html").read_text("utf-8").replace("&#39;", "'")
    for words in (
        "y.csv, 500 rows",
        "Labels: 'cat', 'dog'",
        "Left out: 'site'",
        "matched by id",
        "matched by name",
        "Maximum calibration error",
    ):
        assert words in page
    assert page.index("<pre>") < page.index("<li>")
