"""The fitted and narrow studies change what they say they change, and nothing else."""

from collections import Counter

import pytest

from properlabels.errors import InputError
from properlabels.experiments import Selection
from properlabels.experiments.soft_labels import EXPERIMENT


def one(dataset, study=None, profile="paper"):
    return EXPERIMENT.grid(Selection(profile, [dataset], ["ls"], [0], [1000], study=study))[0]


@pytest.mark.parametrize(
    ("dataset", "study", "profile", "changes"),
    [
        ("har", "fitted", "paper", {"hidden": [128], "hard_labels": "most-probable"}),
        ("cifar10", "narrow", "reduced", {"hidden": [512] * 4}),
        ("kmnist", "fitted", "reduced", {"hidden": [512] * 4, "hard_labels": "most-probable"}),
    ],
)
def test_only_the_stated_settings_differ_from_the_printed_ones(dataset, study, profile, changes):
    run = one(dataset, study)
    assert run.settings == {**one(dataset).settings, **changes}
    assert (run.experiment, run.profile) == (f"soft-labels-{study}", profile)
    assert one(dataset, study, "reduced") == run


def test_the_grids_have_the_stated_cells():
    fitted = EXPERIMENT.grid(Selection("paper", ["letter"], study="fitted"))
    assert Counter(run.method for run in fitted) == {
        **dict.fromkeys(["hard", "soft", "ls", "sd", "t1oc", "t2oc"], 45),
        **dict.fromkeys(["glle", "lib"], 10),
    }
    narrow = EXPERIMENT.grid(Selection("reduced", ["mnist"], study="narrow"))
    assert Counter(run.settings["train_size"] for run in narrow) == {1000: 70, 2000: 30, 5000: 30}


def test_a_size_alone_selects_from_the_grid_and_a_named_method_goes_beyond_it():
    def methods(*named):
        runs = EXPERIMENT.grid(Selection("reduced", ["mnist"], named, [0], [2000], study="narrow"))
        return sorted(run.method for run in runs)

    assert methods() == ["hard", "ls", "sd", "soft", "t1oc", "t2oc"]
    assert methods("lib", "t1oc") == ["lib", "t1oc"]


def test_narrow_is_for_images():
    with pytest.raises(InputError, match="for image sets"):
        one("letter", "narrow")
