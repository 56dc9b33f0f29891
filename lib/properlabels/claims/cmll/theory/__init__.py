"""The mathematical claims of the CMLL paper, and this book's repairs."""

from properlabels.claims.cmll.theory import inequalities, properness
from properlabels.claims.model import Claim

_LOSS = "notebooks/cmll_theory_loss"
_PROPER = "notebooks/cmll_theory_properness"
_BOUNDS = "notebooks/cmll_theory_bounds"
_REPAIR = "notebooks/cmll_theory_repair"

CLAIMS = (
    Claim(
        "cmll/equation-3",
        "Equation 3",
        "As printed, CMLL is a loss that is never negative.",
        properness.equation_3,
        _LOSS,
        "A slip of the sign: negate the first term and code its labels 0/1, as the authors' code does.",
        reply="They could answer that their code has the right sign, and no result depends on the slip. We "
        "agree.",
    ),
    Claim(
        "cmll/lemma-1",
        "Lemma 1",
        "If every prediction is correct, negating one example's labels cannot bring the labels' "
        "correlation closer to that of the model's scores.",
        inequalities.lemma_1,
        _LOSS,
        "A version holds for scores that are close to the labels, not merely of the right sign.",
        reply="They could answer that the lemma only motivates the penalty, and is meant for a trained model "
        r"whose scores are near $\pm1$. Our repair grants that. But a calibrated model has such scores only "
        "where the labels are nearly certain.",
    ),
    Claim(
        "cmll/lemma-1-repaired",
        "This book",
        r"Scores within root-mean-square $\eta$ of labels with standard deviation $s>\eta$ miss the labels' "
        r"correlation by at most $2\eta/s$, so Lemma 1 holds for any flip that moves it by $4\eta/s$.",
        inequalities.lemma_1_repaired,
        _LOSS,
    ),
    Claim(
        "cmll/theorem-1",
        "Theorem 1",
        r"CMLL is strictly proper and Fisher consistent for every penalty weight $\lambda>0$: only the true "
        "probabilities minimise it.",
        properness.theorem_1,
        _PROPER,
        "It is proper for noiseless labels. The odds-ratio loss is always strictly proper, and models "
        "dependence.",
        reply="They could answer that a photograph nearly determines its labels, that CMLL is proper for "
        "noiseless labels, and that a biased loss can still be a useful regulariser. All of that may be so. "
        "But the theorem is stated for every distribution, and calibration matters where labels are "
        "uncertain.",
    ),
    Claim(
        "cmll/improper-at-every-batch-size",
        "This book",
        r"CMLL is improper for every $\lambda>0$ and every batch size from 2 up, as printed and as released.",
        properness.every_batch_size,
        _PROPER,
    ),
    Claim(
        "cmll/proper-cases",
        "This book",
        "The truth minimises CMLL when labels are noiseless. In the large-batch limit, if the true scores "
        "are linearly independent, it does so exactly when they are correlated as the labels are.",
        properness.proper_cases,
        _PROPER,
    ),
    Claim(
        "cmll/proposition-1",
        "Proposition 1",
        r"CMLL is $\ell_2$-Lipschitz for every $\lambda>0$: a small change in the logits changes it little.",
        inequalities.proposition_1,
        _BOUNDS,
        r"Add $\varepsilon$ to each variance, as the authors' code does. The constant grows as "
        r"$1/\sqrt\varepsilon$.",
        reply=r"They could answer that their code adds $10^{-8}$ to each variance, so the loss that they "
        r"train is Lipschitz. It is, but the paper has no such floor, and it puts a factor of $10^4$ into "
        "the constant.",
    ),
    Claim(
        "cmll/proposition-1-repaired",
        "This book",
        r"With a variance floor $\varepsilon$, CMLL is Lipschitz in the logits, with constant at most "
        r"$\sqrt{K/b}+\lambda(K-1)\sqrt{K/((b-1)\varepsilon)}$.",
        inequalities.proposition_1_repaired,
        _BOUNDS,
    ),
    Claim(
        "cmll/theorem-2",
        "Theorem 2",
        r"For any class of predictors with bounded logits and bounded norm, true risk exceeds sample risk by "
        r"at most $O(K/\sqrt n)$, with $K$ labels and $n$ examples.",
        inequalities.theorem_2,
        _BOUNDS,
        "Keep the class's Rademacher complexity in the bound, and count batches rather than examples.",
        reply=r"They could answer that section 5.1 also assumes $\|h\|_2\le\Lambda$. For a linear head, the "
        r"complexity is indeed as they say, if $B$ is taken to be $\Lambda$ times the largest input norm. "
        r"But the theorem defines $B$ as the largest logit, $\Lambda$ is not in its bound, and the paper "
        "trains whole deep networks.",
    ),
    Claim(
        "cmll/theorem-2-repaired",
        "This book",
        r"With a variance floor and $n/b$ disjoint batches, true risk exceeds sample risk by at most "
        r"$2\sqrt2\,\mu b\,\mathfrak R_n+M\sqrt{b\log(1/\delta)/2n}$.",
        inequalities.theorem_2_repaired,
        _BOUNDS,
    ),
    Claim(
        "cmll/only-bce-is-proper",
        "Section 6",
        "Of the six baseline losses, only BCE is proper.",
        properness.only_bce_is_proper,
        _REPAIR,
        "True if the sigmoid turns every logit into a probability. The SPA loss comes with another such "
        "function, and with that it is proper too.",
    ),
    Claim(
        "cmll/odds-ratio-proper",
        "This book",
        "The odds-ratio loss, which models pairs of labels, is strictly proper for each label's probability "
        "at every batch size, whatever its odds ratios.",
        properness.odds_ratio_proper,
        _REPAIR,
    ),
)
