"""``--option`` changes a setting, and a changed run never passes for the published protocol's."""

from dataclasses import replace

import pytest

from properlabels.errors import InputError
from properlabels.experiments import Selection
from properlabels.experiments.soft_labels import EXPERIMENT, protocol
from properlabels.report.soft import select


def grid(methods=("hard", "t1oc"), **options):
    return EXPERIMENT.grid(Selection("quick", [], methods, [0], [100], options=options))


def test_lambda_changes_only_the_methods_that_have_one():
    hard, t1oc = grid(weight=0.8)
    assert hard == grid()[0]
    assert (t1oc.experiment, t1oc.settings["weight"]) == ("soft-labels-custom", 0.8)


def test_the_usual_values_change_nothing():
    assert (
        grid(weight=0.9, hidden=512, hard_labels="drawn", epochs=100, schedule="constant", optimiser="adam")
        == grid()
    )


def test_a_value_of_a_sweep_selects_that_part_of_it():
    (run,) = EXPERIMENT.grid(
        Selection("quick", [], ["t1oc"], [0], [100], study="weight", options={"weight": 0.8})
    )
    assert (run.experiment, run.settings["weight"]) == ("soft-labels-weight", 0.8)


@pytest.mark.parametrize("value", [[128, 64], "128,64", "128x64", "128, 64"])
def test_layers_can_be_written_in_several_ways(value):
    assert {tuple(run.settings["hidden"]) for run in grid(hidden=value)} == {(128, 64)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": 1.5}, "from 0 to 1"),
        ({"weight": "0,8"}, "from 0 to 1"),
        ({"learning_rate": 0}, "above 0"),
        ({"epochs": 2.5}, "whole number"),
        ({"epochs": True}, "whole number"),
        ({"hidden": "wide"}, "each layer's width"),
        ({"hidden": [0]}, "each layer's width"),
        ({"hard_labels": "argmax"}, "most-probable"),
        ({"optimiser": "lion"}, "adam or adamw or sgd"),
        ({"hiden": 5}, "hidden"),
        ({"methods": ["hard"], "weight": 0.8}, "has a weight"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        grid(**options)


@pytest.mark.parametrize("dataset", ["letter", "cifar10"])
def test_the_recovered_profile_is_the_printed_one_with_three_changes(dataset):
    printed, recovered = (EXPERIMENT.grid(Selection(name, [dataset])) for name in ("paper", "recovered"))
    changes = {
        "schedule": "cosine",
        "generator_schedule": "cosine",
        "learning_rate": 0.00005,
        "hard_labels": "most-probable",
    }
    assert recovered == [
        replace(run, profile="recovered", settings=run.settings | changes) for run in printed
    ]


def test_the_factorial_study_has_both_profiles_as_its_corners():
    def settings(profile, study=None):
        chosen = Selection(profile, ["letter"], ["ls"], [0], [500], study=study)
        return [run.settings for run in EXPERIMENT.grid(chosen)]

    combinations = settings("recovered", "factorial")
    assert len(combinations) == 8
    assert [combinations[0], combinations[-1]] == settings("paper") + settings("recovered")


def test_a_schedule_can_be_turned_off_again():
    (run,) = EXPERIMENT.grid(
        Selection("recovered", ["har"], ["ls"], [0], [500], options={"schedule": "constant"})
    )
    assert (run.experiment, protocol.recipe(run.settings).rates()) == ("soft-labels-custom", [5e-5] * 100)
    assert select.changes(run) == {"schedule": "constant"}
