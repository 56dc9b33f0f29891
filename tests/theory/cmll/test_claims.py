"""Each check gives its verdict, and gives another when handed a wrong constant, sign or witness."""

import math
from fractions import Fraction

import pytest
import sympy as sp
import torch

from properlabels import losses
from properlabels.claims.cmll.theory import CLAIMS, inequalities, properness
from properlabels.theory.cmll import bounds, memorisers, odds_ratio, witnesses

VERDICTS = {
    "cmll/equation-3": "misprint",
    "cmll/lemma-1": "refuted",
    "cmll/theorem-1": "refuted",
    "cmll/proposition-1": "refuted",
    "cmll/theorem-2": "refuted",
    "cmll/only-bce-is-proper": "holds-with-conditions",
}


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
def test_verdict(claim, checkout):
    assert claim.check().verdict == ("holds" if claim.place == "This book" else VERDICTS[claim.id])
    assert (checkout / f"{claim.chapter}.py").is_file()
    assert claim.reply or VERDICTS.get(claim.id) not in ("refuted", "misprint")


def test_a_false_claim_is_not_refuted_without_its_witness():
    labels = witnesses.LEMMA_LABELS
    wrong_signs = [[-score for score in column] for column in witnesses.LEMMA_SCORES]
    findings = [
        properness.equation_3(sign=-1),
        inequalities.lemma_1(scores=labels),
        inequalities.lemma_1(scores=wrong_signs),
        properness.theorem_1(population=witnesses.MATCHED),
        properness.theorem_1(rival=witnesses.THREE_INPUTS.marginals),
        inequalities.proposition_1(eps=sp.Rational(1, 10**8)),
        inequalities.theorem_2(examples=100),
    ]
    assert [finding.verdict for finding in findings] == ["holds"] * len(findings)


class WrongSign(losses.OddsRatioLoss):
    def log_odds_ratios(self):
        return -super().log_odds_ratios()


class ProductPenalty(losses.OddsRatioLoss):
    def forward(self, logits, targets):
        return super().forward(logits, targets) + (logits.sigmoid().prod() - targets.prod()) ** 2


def altered(kind):
    def build(num_labels, seed):
        loss = kind(num_labels).double().requires_grad_(False)
        loss.load_state_dict(odds_ratio.with_random_odds_ratios(num_labels, seed).state_dict())
        return loss

    return build


def allowance(complexity=1.0, deviation=1.0):
    def bound(mu, rademacher, largest, *rest):
        return bounds.repaired_allowance(mu, complexity * rademacher, deviation * largest, *rest)

    return bound


def as_if_examples_were_independent(mu, rademacher, largest, examples, size, delta):
    return bounds.repaired_allowance(mu, rademacher, largest / math.sqrt(size), examples, size, delta)


def without_the_batch_size(mu, rademacher, largest, examples, size, delta):
    return bounds.repaired_allowance(mu, rademacher / size, largest, examples, size, delta)


def without_the_floor(labels, size, weight, eps, *rest):
    return bounds.lipschitz_constant(labels, size, weight, 1, *rest)


def without_the_partners(labels, size, weight, *rest):
    return bounds.lipschitz_constant(labels, size, weight / (labels - 1), *rest)


TWO_LOSSES = {name: losses.LOSSES[name] for name in ("bce", "focal")}
MISTAKES = {
    "mismatch constant": (inequalities.lemma_1_repaired, {"bound": lambda error, s: 1.95 * error / s}),
    "mismatch spread": (inequalities.lemma_1_repaired, {"bound": lambda error, s: 2 * error}),
    "likely label": (properness.every_batch_size, {"chance": lambda size: 1 - Fraction(1, 2 * size)}),
    "batches from 1 up": (properness.every_batch_size, {"smallest": 1}),
    "weights from 0 up": (properness.every_batch_size, {"weight": Fraction(0)}),
    "twice the correlation": (properness.proper_cases, {"criterion": lambda r, tau: r == 2 * tau}),
    "opposite correlation": (properness.proper_cases, {"criterion": lambda r, tau: r == -tau}),
    "noisy labels": (properness.proper_cases, {"noiseless": witnesses.THREE_INPUTS}),
    "unmatched": (properness.proper_cases, {"matched": witnesses.THREE_INPUTS}),
    "descent sign": (properness.proper_cases, {"rate": 1.0}),
    "descent rate": (properness.proper_cases, {"rate": -1.01}),
    "mu": (
        inequalities.proposition_1_repaired,
        {"constant": lambda *s: 0.99 * bounds.lipschitz_constant(*s)},
    ),
    "mu's floor": (inequalities.proposition_1_repaired, {"constant": without_the_floor}),
    "mu's partners": (inequalities.proposition_1_repaired, {"constant": without_the_partners}),
    "no 2 sqrt 2": (inequalities.theorem_2_repaired, {"bound": allowance(complexity=1 / math.sqrt(8))}),
    "99% of 2 sqrt 2": (inequalities.theorem_2_repaired, {"bound": allowance(complexity=0.99)}),
    "no factor b": (inequalities.theorem_2_repaired, {"bound": without_the_batch_size}),
    "deviation": (inequalities.theorem_2_repaired, {"bound": allowance(deviation=1 / 2)}),
    "deviation sign": (inequalities.theorem_2_repaired, {"bound": allowance(deviation=-1)}),
    "batch count": (inequalities.theorem_2_repaired, {"bound": as_if_examples_were_independent}),
    "divergence factor": (properness.odds_ratio_proper, {"factor": 1.001}),
    "odds ratio sign": (properness.odds_ratio_proper, {"build": altered(WrongSign)}),
    "improper term": (properness.odds_ratio_proper, {"build": altered(ProductPenalty)}),
    "two are proper": (properness.only_bce_is_proper, {"baselines": TWO_LOSSES, "proper": ("BCE", "Focal")}),
    "none is proper": (properness.only_bce_is_proper, {"baselines": TWO_LOSSES, "proper": ()}),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_in_a_true_claim_is_caught(mistake):
    check, arguments = MISTAKES[mistake]
    assert check(**arguments).verdict == "refuted"


def test_every_true_claim_has_a_mistake_to_catch():
    true = {claim.check for claim in CLAIMS if VERDICTS.get(claim.id) not in ("refuted", "misprint")}
    assert {check for check, _ in MISTAKES.values()} == true


def test_equation_3_is_a_misprint_only_if_the_code_has_the_right_sign():
    assert properness.equation_3(released_sign=1).verdict == "refuted"


def test_the_verdict_on_the_baselines_follows_the_losses():
    brier = losses.Loss("Brier", lambda _: lambda logits, y: (torch.sigmoid(logits) - y).square().mean())
    assert properness.only_bce_is_proper(TWO_LOSSES).verdict == "holds"
    assert properness.only_bce_is_proper(TWO_LOSSES | {"brier": brier}).verdict == "refuted"


def test_the_linear_memoriser_against_its_closed_forms():
    unrepeated = memorisers.linear_head(10**15, 1000)
    assert unrepeated.gap == pytest.approx(math.log(2) - math.log(4 / 3))
    assert unrepeated.norm == pytest.approx(math.sqrt(1000) * math.log(3))
    # One input, seen once: the weight fits that label, and a fresh label agrees half of the time.
    assert memorisers.linear_head(1, 1).gap == pytest.approx(math.log(3) / 2)


@pytest.mark.parametrize(("labels", "rademacher"), [(1, 1.0), (2, 1.0), (3, 1.5)])
def test_the_two_level_memoriser_against_its_closed_forms(labels, rademacher):
    steep = memorisers.TwoLevels(labels, 4)
    assert steep.gap == pytest.approx(labels * (math.log1p(math.exp(9)) - math.log1p(math.exp(7))))
    assert steep.rademacher == pytest.approx(rademacher)  # half the range, times E|sum of signs|
