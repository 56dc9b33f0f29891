"""Each check gives the expected verdict, and gives another when handed a wrong formula."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy as sp

from properlabels.claims.soft.theory import CLAIMS
from properlabels.theory.soft import best_constant_weight, cases, formulas, kl

BY_ID = {claim.id.removeprefix("soft/"): claim for claim in CLAIMS}
FALSE = {"lemma-b.1": "refuted", "lemma-b.2": "misprint"}
VERDICTS = FALSE | dict.fromkeys(("lemma-4.2", "theorem-4.3"), "holds-with-conditions")


def without(field, formula):
    return lambda terms: formula(replace(terms, **{field: 0 * getattr(terms, field)}))


def coin(s, t):
    return kl(cases.hit_or_miss(s), cases.hit_or_miss(t))


MISTAKES = [
    ("theorem-4.1", "sign", {"total": lambda bias, variance: bias - variance}),
    ("theorem-4.1", "constant", {"total": lambda bias, variance: bias + variance * 101 / 100}),
    ("lemma-4.2", "sign", {"best_weight": lambda s, a: (s + a) / (1 - a)}),
    ("lemma-4.2", "ignores a", {"best_weight": lambda s, a: s}),
    ("lemma-4.2", "never negative", {"best_weight": lambda s, a: np.maximum((s - a) / (1 - a), 0)}),
    ("lemma-4.2", "not renormalised", {"proportions": lambda rows: rows[:, 1:]}),
    ("theorem-4.3", "no factor 1 - s", {"bias": lambda s, divergence: divergence}),
    ("theorem-4.3", "reversed", {"variance": lambda s, t: coin(t, s)}),
    ("theorem-4.3", "constant", {"variance": lambda s, t: 1.01 * coin(s, t)}),
    ("lemma-4.4", "constant", {"bound": lambda m, d: np.sqrt(0.99 * m * d)}),
    ("lemma-4.4", "M outside the root", {"bound": lambda m, d: m * np.sqrt(2 * d)}),
    ("corollary-4.5", "constant", {"bound": lambda m, d: np.sqrt(0.99 * m * d)}),
    ("corollary-4.5", "no root", {"bound": lambda m, d: 2 * m * d}),
    ("corollary-b.3", "sign", {"bound": lambda risk, c: (2 * np.sqrt(risk) - c) * c}),
    ("corollary-b.3", "no square term", {"bound": lambda risk, c: np.sqrt(risk + 1e-30) * 2 * c}),
    ("lemma-b.2-repaired", "constant", {"bound": lambda risk, c: (np.sqrt(risk) + c) * c / 1.01}),
    ("lemma-4.4-sharp", "too small", {"constant": sp.Rational(99, 100)}),
    ("lemma-4.4-sharp", "not sharp", {"constant": sp.Integer(2)}),
    ("kl-infinite", "one too few", {"most_classes": lambda k: k}),
    ("kl-infinite", "one too many", {"most_classes": lambda k: k + 2}),
    ("hellinger-bound", "constant", {"bound": lambda m, h: np.sqrt(m * h * (1 - h / 3))}),
    ("hellinger-bound", "not tighter", {"bound": lambda m, h: np.sqrt(2 * m * h)}),
    ("hellinger-decomposition", "KL's optimum", {"best_mass": lambda s, c: s}),
    ("hellinger-decomposition", "no square", {"best_mass": lambda s, c: s / (s + (1 - s) * c)}),
    ("lemma-b.1-repaired", "one tail", {"bound": formulas.printed_deviation}),
    (
        "lemma-b.1-repaired",
        "no complexity",
        {"bound": lambda _, *rest: formulas.repaired_deviation(0, *rest)},
    ),
    ("theorem-4.6", "no complexity", {"bound": without("complexity", formulas.printed_excess)}),
    ("theorem-4.6", "no sampling", {"bound": without("sampling", formulas.printed_excess)}),
    ("theorem-4.6", "no labels", {"bound": lambda t: 4 * t.complexity + 2 * t.sampling}),
    ("theorem-4.6", "sign", {"bound": lambda t: formulas.printed_excess(t) - 4 * t.sampling}),
    ("theorem-4.6-tighter", "half complexity", {"estimation": lambda t: t.complexity + 2 * t.sampling}),
    ("theorem-4.6-tighter", "g for 2g", {"estimation": lambda t: formulas.estimation_term(t) - t.sampling}),
    ("theorem-4.6-tighter", "no sampling", {"estimation": lambda t: 2 * t.complexity}),
    ("theorem-4.6-tighter", "labels", {"label": lambda t: 0.95 * formulas.label_term(t)}),
    ("theorem-4.6-tighter", "infinite", {"label": lambda t: np.sqrt(2 * t.kl)}),
    ("theorem-4.6-tighter", "M/n", {"allowance": lambda n, delta: formulas.sampling_term(1, n, delta)}),
    ("theorem-4.6-rate", "the paper's power", {"power": sp.Rational(1, 4)}),
    ("theorem-4.6-rate", "twice the power", {"power": sp.S.One}),
    ("theorem-4.6-rate", "slower", {"bound": lambda t: sp.sqrt(t.kl * t.complexity)}),
    ("theorem-4.6-rate", "faster", {"bound": lambda t: t.kl + t.complexity**2}),
    ("top-class-kept", "too low", {"threshold": lambda k: formulas.safe_weight(k) - sp.Rational(1, 100)}),
    ("top-class-kept", "too high", {"threshold": lambda k: formulas.safe_weight(k) + sp.Rational(1, 100)}),
    ("best-constant-weight", "top probability", {"formula": lambda p: p.max(axis=1).mean()}),
    ("best-constant-weight", "constant", {"formula": lambda p: 1.001 * best_constant_weight(p)}),
]


@pytest.mark.parametrize("name", BY_ID)
def test_verdict(name):
    expected = VERDICTS.get(name, "holds")
    assert BY_ID[name].check().verdict == expected
    assert expected == "holds" or BY_ID[name].repair
    assert name not in FALSE or BY_ID[name].reply


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # wrong formulas meet inf - inf
@pytest.mark.parametrize(
    ("name", "_", "wrong"), MISTAKES, ids=[f"{name}: {why}" for name, why, _ in MISTAKES]
)
def test_a_wrong_formula_is_caught(name, _, wrong):
    assert BY_ID[name].check(**wrong).verdict == "refuted"


def test_every_true_claim_has_a_mistake_to_catch():
    assert {name for name, _, _ in MISTAKES} == set(BY_ID) - set(FALSE)


def test_every_claim_has_its_own_id_and_a_chapter(checkout):
    assert len(BY_ID) == len(CLAIMS)
    assert all((checkout / f"{claim.chapter}.py").is_file() for claim in CLAIMS)


def test_the_witnesses_do_not_break_the_repairs():
    assert BY_ID["lemma-b.1"].check(bound=formulas.repaired_deviation).verdict == "holds"
    assert BY_ID["lemma-b.2"].check(left=lambda first, second: abs(first - second)).verdict == "holds"


def test_a_lemma_is_a_misprint_only_if_its_proof_has_a_true_form():
    assert BY_ID["lemma-b.2"].check(proved=lambda first, second: 2 * abs(first - second)).verdict == "refuted"


def test_lemma_b_1_witness_in_fractions():
    # The allowance squared is log(5/2) / 4, which is below (1/2)^2 because e > 1 + 1 + 1/2 + 1/6 > 5/2.
    assert 2 + Fraction(1, 2) + Fraction(1, 6) > Fraction(5, 2)
    off_by_half = [abs(Fraction(sum(tosses), 2) - Fraction(1, 2)) * 2 for tosses in product((0, 1), repeat=2)]
    chance = sum(off_by_half) / 4
    assert chance > Fraction(2, 5)
    assert f"exactly ${chance}$" in BY_ID["lemma-b.1"].check().evidence


def test_lemma_b_2_witness_exactly():
    left, rights = sp.sqrt(sp.Rational(1, 16)), [(2 - sp.sqrt(2)) / 4, sp.log(2) / 4]
    assert all(left > right for right in rights)
    evidence = BY_ID["lemma-b.2"].check().evidence
    assert f"${left}$" in evidence
    assert all(f"{float(right):.4f}" in evidence for right in rights)


def test_the_conditional_claims_report_their_exact_witnesses():
    assert "$q(y) = 1$" in BY_ID["lemma-4.2"].check().evidence
    assert f"0.000 and {np.log(5 / 3):.3f}" in BY_ID["theorem-4.3"].check().evidence
