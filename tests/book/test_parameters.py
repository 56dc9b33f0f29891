import subprocess
import sys

import nbformat
import papermill
import pytest

from properlabels.book import parameters
from properlabels.errors import InputError

EXPERIMENTS = ["soft_labels_live", "cmll_experiment_live"]


def plain_papermill(checkout, name, folder, *arguments):
    command = [
        sys.executable,
        "-m",
        "papermill",
        checkout / "notebooks" / f"{name}.ipynb",
        folder / "out.ipynb",
    ]
    return subprocess.run([*command, *arguments], capture_output=True, text=True, cwd=folder)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_experiment_notebook_documents_its_parameters_and_checks_them_first(checkout, name):
    path = checkout / "notebooks" / f"{name}.ipynb"
    declared = papermill.inspect_notebook(str(path))
    assert declared
    assert all(parameter["help"] for parameter in declared.values())
    before, first, second, *_ = (cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    assert "parameters.begin(globals())" in before.source
    assert "parameters" in first.metadata.tags
    assert "globals())" in second.source


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("soft_labels_live", ("sedes", "3"), "Did you mean 'seeds'?"),
        ("cmll_experiment_live", ("train", "false"), "Write False"),
    ],
)
def test_plain_papermill_refuses_a_mistake(checkout, tmp_path, name, given, message):
    ended = plain_papermill(checkout, name, tmp_path, "-p", *given, "-p", "results_dir", "runs")
    assert ended.returncode == 1
    assert message in ended.stderr
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("seeds", [[0, 2], "0, 2", (0, 2), range(0, 3, 2)])
def test_a_list_has_several_spellings(seeds):
    assert parameters.read("soft-labels", {"seeds": seeds}).selection.seeds == (0, 2)


@pytest.mark.parametrize(
    ("namespace", "message"),
    [
        ({"seeds": 1.5}, "seeds takes a whole number"),
        ({"seeds": True}, "seeds takes a whole number"),
        ({"seeds": "0,one"}, "got 'one'"),
        ({"seeds": []}, "needs a value"),
        ({"train_sizes": -5}, "whole number from 1"),
        ({"train": 0}, "True or False"),
        ({"profile": "Paper"}, "Did you mean 'paper'"),
        ({"methods": "hrad"}, "Did you mean 'hard'"),
    ],
)
def test_bad_values_are_refused(namespace, message):
    with pytest.raises(InputError, match=message):
        parameters.read("soft-labels", namespace)


def test_with_training_off_only_existing_records_are_shown_and_no_data_is_needed(tmp_path):
    namespace = {
        "profile": "paper",
        "datasets": "letter",
        "seeds": "0,99",
        "train": False,
        "data_dir": tmp_path,
    }
    found = parameters.read("soft-labels", namespace).run()
    assert (len(found), {record.run.seed for record in found}) == (72, {0})


def test_a_mistyped_name_is_refused_but_not_a_variable_from_before_or_from_a_later_cell():
    namespace = {"from_the_kernel": 1}
    parameters.begin(namespace)
    namespace["seeds"] = 3
    parameters.read("soft-labels", namespace)
    namespace["seed"] = 0  # a later cell has run, and then this one runs again
    assert parameters.read("soft-labels", namespace).selection.seeds == (3,)
    parameters.begin(namespace)
    namespace["sedes"] = 3
    with pytest.raises(InputError, match="Did you mean 'seeds'"):
        parameters.read("soft-labels", namespace)
