"""The mathematical claims of the soft-label paper, with their repairs and extensions.

The proofs are in the chapters. A check tries to break a statement, on exact witnesses and on seeded cases
that reach the edge of the simplex. It takes the formula under test as an argument, so a test can hand it a
wrong one and see the verdict change.
"""

from properlabels.claims.model import Claim
from properlabels.claims.soft.theory import decomposition, generalisation, risks, weights

_BOOK = "This book"
_DECOMPOSITION, _RISK, _HELLINGER, _GENERALISATION, _WEIGHT = (
    f"notebooks/soft_theory_{name}"
    for name in ("decomposition", "risk", "hellinger", "generalisation", "weight")
)

CLAIMS = (
    Claim(
        "soft/theorem-4.1",
        "Theorem 4.1",
        "A soft label's error, its KL divergence from the true class probabilities, is the sum of a bias "
        "and a variance.",
        decomposition.theorem_4_1,
        _DECOMPOSITION,
    ),
    Claim(
        "soft/lemma-4.2",
        "Lemma 4.2",
        "Mixing a hard label with a hint keeps the hint's proportions among the other classes, and the best "
        "mixing weight gives the hard label its true probability.",
        decomposition.lemma_4_2,
        _DECOMPOSITION,
        "The hint must give some mass to another class. Equation 4 needs a weight below 1, and equation 5 a "
        "finite bias.",
    ),
    Claim(
        "soft/theorem-4.3",
        "Theorem 4.3",
        "The bias depends only on what the hint says of the other classes, and the variance only on the mass "
        "given to the hard label.",
        decomposition.theorem_4_3,
        _DECOMPOSITION,
        "The hint must give some mass to another class. Where the error is infinite at every weight, the "
        "best weight must be defined as the one that gives the hard label its true probability.",
    ),
    Claim(
        "soft/lemma-4.4",
        "Lemma 4.4",
        r"For a loss of at most $M$, changing the label distribution moves the square root of the mean loss "
        r"by at most $\sqrt{2M\,\mathrm{KL}}$.",
        risks.lemma_4_4,
        _RISK,
    ),
    Claim(
        "soft/corollary-4.5",
        "Corollary 4.5",
        "The bound of Lemma 4.4 holds between a sample's risks under true and under soft labels.",
        risks.corollary_4_5,
        _RISK,
    ),
    Claim(
        "soft/theorem-4.6",
        "Theorem 4.6",
        "The excess risk of training on soft labels is bounded through the class's complexity and the "
        "labels' mean KL divergence.",
        generalisation.theorem_4_6,
        _GENERALISATION,
        "The statement stands. Its proof uses Lemma B.1, so we derive it from a tighter bound instead.",
    ),
    Claim(
        "soft/lemma-b.1",
        "Lemma B.1",
        r"True and sample risk differ, in either direction, by at most $2L\mathfrak{R}_n + "
        r"M\sqrt{\log(1/\delta)/(2n)}$ with probability $1 - \delta$.",
        generalisation.lemma_b_1,
        _GENERALISATION,
        r"Write $\log(2/\delta)$, since a deviation can go either way.",
        reply="They could answer that this is the textbook one-sided bound with an absolute value added, and "
        "that the repair changes only a constant. That is fair: Theorem 4.6, its only use, stands as "
        "printed.",
    ),
    Claim(
        "soft/lemma-b.2",
        "Lemma B.2",
        r"The roots of two risks differ by at most $(2\sqrt{R_p} + c)\,c$, where $c^2 = 2M\,\mathrm{KL}$ or "
        "$2MH^2$.",
        risks.lemma_b_2,
        _RISK,
        "Drop the roots on the left, as the paper's own proof and Corollary B.3 do.",
        reply="They could answer that the proof and every later use have the right form. We agree.",
    ),
    Claim(
        "soft/corollary-b.3",
        "Corollary B.3",
        r"A sample's risks under true and soft labels differ by at most $(2\sqrt{R_q} + c)\,c$.",
        risks.corollary_b_3,
        _RISK,
    ),
    Claim(
        "soft/lemma-4.4-sharp",
        _BOOK,
        "Lemma 4.4 holds with 1 in place of 2, for KL and for squared Hellinger distance, and with nothing "
        "smaller.",
        risks.sharp_constant,
        _RISK,
    ),
    Claim(
        "soft/lemma-b.2-repaired",
        _BOOK,
        r"Two risks differ by at most $(2\sqrt{R_p} + c)\,c$, where $c^2 = MH^2$.",
        risks.lemma_b_2_repaired,
        _RISK,
    ),
    Claim(
        "soft/kl-infinite",
        _BOOK,
        r"For $0 < \lambda < 1$, the KL divergence to the paper's one-hint label (T1OC) is infinite just "
        "when more than two classes are possible, and to its two-hint label (T2OC) when more than three are.",
        decomposition.kl_is_infinite,
        _HELLINGER,
    ),
    Claim(
        "soft/hellinger-bound",
        _BOOK,
        r"A Hellinger form of Corollary 4.5 is finite for T1OC and T2OC, and tighter by a factor of at "
        r"least $\sqrt 2$.",
        risks.hellinger_bound,
        _HELLINGER,
    ),
    Claim(
        "soft/hellinger-decomposition",
        _BOOK,
        "Measured by Hellinger affinity, a soft label's error still splits into a bias and a variance, even "
        "where KL is infinite.",
        decomposition.hellinger_decomposition,
        _HELLINGER,
    ),
    Claim(
        "soft/lemma-b.1-repaired",
        _BOOK,
        r"Lemma B.1 holds, for the whole class at once, with $\log(2/\delta)$.",
        generalisation.lemma_b_1_repaired,
        _GENERALISATION,
    ),
    Claim(
        "soft/theorem-4.6-tighter",
        _BOOK,
        "A bound on excess risk in total variation and Hellinger distance is always finite and never above "
        "Theorem 4.6.",
        generalisation.tighter_bound,
        _GENERALISATION,
    ),
    Claim(
        "soft/theorem-4.6-rate",
        _BOOK,
        "At a fixed label quality, the bound of Theorem 4.6 nears its limit as $n^{-1/2}$, faster than the "
        "$n^{-1/4}$ of the paper's discussion.",
        generalisation.printed_rate,
        _GENERALISATION,
    ),
    Claim(
        "soft/top-class-kept",
        _BOOK,
        r"A perfect learner of soft labels always picks the most probable class just when the hard label's "
        r"weight is above $1/2$ for T1OC, and above $1/3$ for T2OC.",
        weights.top_class,
        _WEIGHT,
    ),
    Claim(
        "soft/best-constant-weight",
        _BOOK,
        "For T1OC, T2OC and smoothing, the constant weight with the least mean variance is the chance that "
        "two labels of one input agree.",
        weights.best_constant,
        _WEIGHT,
    ),
)
