"""The results pages follow their records: here a constructed full grid, which never enters ``results/``."""

from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup

from properlabels import experiments, records
from properlabels.book import build
from properlabels.claims.soft import printed
from properlabels.data.multilabel.official import RESIZED_VOC2007
from properlabels.evidence import Runs
from properlabels.experiments import Context, Selection, plan, worker
from properlabels.experiments.multilabel.protocol import PRINTED_METHODS
from properlabels.experiments.soft_labels.protocol import IMAGES
from properlabels.papers import CMLL, SOFT
from properlabels.records import Status
from properlabels.report.messages import CONTRADICTED

PAGES = [
    *("index", "ledger", "how_claims_are_decided"),
    *("soft_labels_live", "soft_labels_findings", "soft_labels_appendix"),
    *("cmll_experiment_live", "cmll_findings", "cmll_appendix"),
]


def missing(runs):
    done = {replace(record.run, data="") for record in runs.records}
    return [run for run in runs.planned if run not in done]


def soft_label_records():
    """Every run that the book has a command for. The accuracies are ten points under the printed ones."""
    rng, found = np.random.default_rng(0), []
    published = records.load(None, "soft-labels*")
    data = {record.run.dataset: record.run.data for record in published}
    for profile in ("paper", "recovered"):
        for study, datasets in ((None, ()), ("weight", ()), ("generator", ()), ("tuned", IMAGES)):
            model = Runs.of(SOFT, "recovered", None if study == "weight" else study).finished[0]
            details = {name: value for name, value in model.details.items() if name != "trial"}
            for run in missing(Runs.of(SOFT, profile, study, datasets=datasets)):
                cell = printed.CELLS.get((run.dataset, run.settings.get("train_size"), run.method))
                accuracy = (cell.mean if cell else 0.8) - 0.1 + rng.normal(0, 0.002)
                metrics = {**model.metrics, "accuracy": accuracy}
                run = replace(run, data=data[run.dataset])
                found.append(replace(model, run=run, metrics=metrics, details=details))
    return found


def multilabel_records():
    """The printed grid and the recipe from scratch, with scores scattered around those of one small run."""
    rng, experiment = np.random.default_rng(0), experiments.get("multilabel")
    small = Selection("quick", methods=["bce"], seeds=[0], train_sizes=[200], options={"epochs": 1})
    ((model, _),) = worker.compute(experiment, plan.make(experiment, small, Context()).runs[:1], Context())

    def scattered(run):
        metrics = {name: value and value * rng.uniform(0.9, 1) for name, value in model.metrics.items()}
        data = RESIZED_VOC2007 if run.dataset == "voc2007" else "constructed"  # beside the published runs
        return replace(model, run=replace(run, data=data), metrics=metrics)

    recipe = Runs.of(CMLL, "reduced", "from-scratch", methods=PRINTED_METHODS)
    wanted = missing(Runs.of(CMLL, "paper")) + missing(recipe)
    *found, last = map(scattered, wanted)
    return [*found, replace(last, status=Status.DIVERGED, metrics={}, details={}, error="Constructed.")]


@pytest.fixture(scope="module")
def pages(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("full-grid")
    records.Store(folder / "runs").add(soft_label_records() + multilabel_records())
    first = build.build(checkout, folder, {"results_dir": str(folder / "runs"), "train": False}, PAGES)
    paths = {name: next(first.parent.glob(f"notebooks/{name}.html")) for name in PAGES}
    return {
        name: BeautifulSoup(path.read_text("utf-8"), "html.parser").article for name, path in paths.items()
    }


def numbered_tables(page):
    links = page.select("a[download^='table-'][download$='.csv']")
    return [link.find_previous("table").get_text(" ") for link in links if link["download"][6].isdigit()]


def test_every_numbered_table_shows_its_new_cells(pages):
    tables = [text for text in numbered_tables(pages["soft_labels_live"]) if "paper" in text]
    assert len(tables) == 16 and not any("not run" in text for text in tables)
    assert "not run" not in " ".join(numbered_tables(pages["cmll_experiment_live"]))
    assert not pages["ledger"].select(".verdict.not-run")


def test_counts_follow_the_records_and_an_overturned_conclusion_is_marked(pages):
    first = " ".join(pages["index"].get_text().split())
    assert "We have rerun 608 of its 608" in first
    assert f"{CONTRADICTED}: “Its tables come out”" in first
    assert CONTRADICTED in pages["soft_labels_findings"].get_text()
