"""The soft-label claims, on constructed records whose effects are planted."""

import numpy as np
import pytest

from properlabels import claims
from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import experiments, human, printed, studies
from properlabels.evidence import Runs
from properlabels.experiments.soft_labels.protocol import IMAGES, UCI
from properlabels.papers import SOFT
from properlabels.records import Record, Status

LEVELS = {"hard": 0.5, "ls": 0.52, "sd": 0.5, "glle": 0.4, "lib": 0.3, "t1oc": 0.6, "t2oc": 0.6, "soft": 0.9}


def constructed(accuracy, *selections):
    """Seeds shift every method alike, and each run has a little noise of its own."""
    rng, records = np.random.default_rng(0), []
    for run in (run for runs in selections for run in runs.planned):
        score = accuracy(run) + 0.001 * (run.seed - 2) + rng.normal(0, 1e-4)
        records.append(Record(run, Status.OK, {"accuracy": score, "cross_entropy_scaled": 1 - score}))
    return records


def as_printed(run):
    return printed.CELLS[run.dataset, run.settings["train_size"], run.method].mean


def check(name, records):
    return claims.get(f"soft/{name}").check(records)


def test_the_order_and_the_numbers_are_decided_apart():
    halved = constructed(
        lambda run: (LEVELS | {"glle": 0.95})[run.method] / 2, soft.runs_of("paper", UCI, [])
    )
    assert check("order-uci", halved).verdict == "reproduced"  # GLLE is ahead, and is not in Figure 3
    assert check("numbers-uci", halved).verdict == "not-reproduced"
    assert check("enhancement-uci", halved).verdict == "not-reproduced"

    answers = check(
        "numbers-uci", constructed(as_printed, soft.runs_of("paper", UCI, []))
    ).decision.answers.values()
    assert "for" in answers
    assert "against" not in answers


def test_each_profile_has_its_own_verdict_at_the_papers_scale():
    records = constructed(as_printed, soft.runs_of("recovered", UCI, []))
    records += constructed(lambda run: as_printed(run) - 0.1, soft.runs_of("paper", UCI, []))
    recovered, written = check("numbers-uci-recovered", records), check("numbers-uci", records)
    assert (recovered.verdict, written.verdict) == ("partly-reproduced", "not-reproduced")
    assert recovered.scale == "paper"


def test_gaps_of_opposite_signs_do_not_cancel_and_label_enhancement_is_told_apart():
    def accuracy(run):
        sign = 1 if run.settings["train_size"] < 900 else -1
        return as_printed(run) + sign * (0.1 if run.method in ("glle", "lib") else 0.02)

    records = constructed(accuracy, soft.runs_of("paper", UCI, []))
    six, eight = check("numbers-uci", records).summary.split(" With ")
    assert six.endswith("2.0 points on average, and by up to 2.0.")
    assert eight.endswith("4.0 points on average, and by up to 10.0.")


@pytest.mark.parametrize(("sign", "verdict"), [(1, "reproduced"), (-1, "not-reproduced")])
def test_each_of_the_papers_claims_can_go_either_way(sign, verdict):
    def accuracy(run):
        on_images, weight = run.dataset in IMAGES, run.settings["weight"] or 0.9
        levels = LEVELS | {"t2oc": 0.65 if on_images else 0.55}
        slope = (0.0 if sign > 0 else 0.3) if on_images else sign * 0.2
        unsteady = 0.005 * run.seed * (run.method == ("lib" if sign > 0 else "ls"))
        return 0.5 + sign * (levels[run.method] - 0.5) + slope * (0.9 - weight) + unsteady

    records = constructed(
        accuracy, *(soft.with_sweep(profile, UCI + IMAGES, []) for profile in soft.SETTINGS)
    )
    for claim in experiments.CLAIMS:
        if not claim.id.startswith(("soft/numbers", "soft/printed", "soft/table")):
            assert claim.check(records).verdict == verdict, claim.id


def test_image_claims_wait_for_enough_runs_of_the_printed_network():
    def level(run):
        return LEVELS[run.method]

    first_column = soft.runs_of("paper", IMAGES, []).only(train_size=1000)
    narrow = constructed(level, Runs.of(SOFT, "reduced", None, []))
    one, two = (constructed(level, first_column.on(names)) for names in (["kmnist"], ["kmnist", "mnist"]))
    for name, settled in (("order-images", "partly-reproduced"), ("numbers-images", "not-reproduced")):
        found = [check(name, narrow + printed_network) for printed_network in ([], one, two)]
        assert [each.verdict for each in found] == ["not-run", "inconclusive", settled]
        assert "only 1000 training examples and 5 seeds on KMNIST" in found[1].evidence


def test_the_tuned_hint_is_judged_against_each_rival():
    def records(**levels):
        return constructed(lambda run: levels.get(run.method, 0.5), studies.tuned([]))

    behind_the_svm, behind_smoothing = records(t1oc=0.6, svm=0.7), records(t1oc=0.6, ls=0.7)
    assert check("tuned", behind_the_svm).verdict == "reproduced"
    assert check("tuned-svm", behind_the_svm).verdict == "not-reproduced"
    assert check("tuned", behind_smoothing).verdict == "not-reproduced"
    assert check("tuned-svm", behind_smoothing).verdict == "reproduced"


@pytest.mark.parametrize(
    ("rows", "verdict"), [("unlikely-label", "reproduced"), ("likeliest-label", "not-reproduced")]
)
def test_the_kind_of_row_that_gains_decides_why_the_hint_helps(rows, verdict):
    def accuracy(run):
        return 0.5 + 0.05 * ((run.settings["hinted_rows"], run.settings["other_rows"]) == (rows, "ls"))

    records = constructed(accuracy, Runs.of(SOFT, "paper", "hint-rows", []))
    assert check("hint-rows", records).verdict == verdict


def test_opposite_effects_on_the_two_classifiers_are_not_averaged():
    def accuracy(run):
        gain = {"linear": 0.05, "mlp": -0.02}[run.settings["classifier"]]
        return 0.5 + gain * run.method.startswith("runner-up") + 0.1 * (run.method == "second-label")

    records = constructed(accuracy, human.runs([]))
    linear, network = check("human-linear", records), check("human-network", records)
    assert (linear.verdict, network.verdict) == ("reproduced", "not-reproduced")
    assert [linear.effects[0].estimate, network.effects[0].estimate] == pytest.approx([5, -2], abs=0.02)
    assert check("human-probabilities", records).verdict == "not-reproduced"
    second = check("human-second-label", records)
    assert second.verdict == "reproduced"
    assert [effect.estimate for effect in second.effects] == pytest.approx([5, 12], abs=0.02)


def test_without_records_our_claims_name_their_commands():
    for claim in (*studies.CLAIMS, *human.CLAIMS):
        found = claim.check([])
        assert found.verdict == "not-run"
        assert "--study" in found.evidence
