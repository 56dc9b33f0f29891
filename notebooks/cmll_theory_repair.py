# %% [markdown]
# # A proper loss that models dependence
#
# **Question.** Which multi-label losses are proper? Can one be proper and still learn how labels depend on each other?
#
# **Answer.** Of the losses that the CMLL paper compares, only two are proper: plain cross-entropy (BCE) and the strictly proper
# asymmetric loss (SPA). Neither models dependence. The *odds-ratio loss* does both. It aims at the same probability for each label as
# BCE does, and also learns how likely two labels are to occur together.
#
# **You need** proper losses and the KL divergence, from the {doc}`primer <primer>`, and {doc}`cmll_theory_properness`.

# %% tags=["hide-input"]
from fractions import Fraction

import pandas as pd

from properlabels.claims.cmll.theory import CLAIMS
from properlabels.report import show, style, theory
from properlabels.theory.cmll import numeric, odds_ratio, witnesses

style.use()

# %%
import numpy as np
import sympy as sp

# %% [markdown]
# ## One label by hand
#
# Focal loss {cite}`mukhoti2020` multiplies cross-entropy by $(1-t)^3$, where $t$ is the probability given to the observed
# value. Let one label have probability $3/4$. If the loss were proper, its risk would be flat at $q=3/4$.

# %%
p, power = 3 / 4, 3  # try your own; a power of 0 gives cross-entropy
q = sp.Symbol("q", positive=True)
risk = -p * (1 - q) ** power * sp.log(q) - (1 - p) * q**power * sp.log(1 - q)
slope = float(sp.diff(risk, q).subs(q, p))
round(slope, 4)

# %% tags=["remove-input"]
show.expect(slope > 1e-9, "The slope is positive")

# %% [markdown]
# The slope is positive, so a lower probability does better, and the loss rewards under-confidence.
#
# ## A checker for any loss
#
# A *witness* is a prediction whose risk is below the truth's, and one witness proves a loss improper. `find_witness` looks for one, even if
# the loss couples labels or examples. It takes a few small distributions and lists every small batch, with its exact probability. Then it
# starts from the truth and searches for a lower risk, ignoring gains that rounding could explain.
#
# It needs to know the loss's *link*: the function that turns a logit into a probability. That is the sigmoid, unless the loss comes with
# its own.

# %% tags=["needs-torch"]
import torch

from properlabels import losses
from properlabels.theory.propriety import find_witness

print(find_witness(losses.focal))

# %% [markdown]
# ## Which of the paper's losses are proper?
#
# The paper compares CMLL with six losses: BCE, focal loss, the two-way loss TWL {cite}`kobayashi2023`, the asymmetric loss ASL
# {cite}`ridnik2021`, SPA {cite}`cheng2024`, and the dependency-aware LDACE-CCL {cite}`pal2025`. We search each at its default settings,
# with batches of one and two. For printed CMLL we search the {ref}`three inputs <cmll-counterexample>` that refuted Theorem 1, in batches
# of three. "None found" is only a failed search; proofs follow. The odds-ratio loss, defined below, is given random
# odds ratios, since a fresh one is just BCE.


# %% tags=["hide-input"]
def listed(table, digits):
    return " ".join("(" + ", ".join(f"{float(q):.{digits}f}" for q in row) + ")" for row in table)


candidates = {loss.title: loss for name, loss in losses.LOSSES.items() if name != "odds_ratio"}
candidates["SPA, read as a sigmoid"] = losses.Loss("SPA", losses.LOSSES["spa"].build, losses.sigmoid_link)
candidates["Odds ratio"] = losses.Loss("Odds ratio", odds_ratio.with_random_odds_ratios)

searches = {title: {"batch_sizes": (1, 2)} for title in candidates}
searches["CMLL (printed)"] = {"batch_sizes": (3,), "populations": [witnesses.THREE_INPUTS]}
found = {title: find_witness(loss, **searches[title]).witness for title, loss in candidates.items()}
rows = {}
for title, witness in found.items():
    rows[title] = {"Result": "none found" if witness is None else "improper"}
    if witness is not None:
        rows[title] |= {
            "Batch": str(witness.batch_size),
            "Truth": listed(witness.population.marginals, 2),
            "Better prediction": listed(witness.probabilities, 2),
            "Gain": f"{witness.gain:.3f}",
        }
show.table(
    pd.DataFrame(rows).T,
    caption="The witness found for each loss, with one bracket of label probabilities for each input. Gains are on "
    "each loss's own scale, and cannot be compared between rows. A gain is how far the risk falls below the truth's.",
    anchor="cmll-witnesses",
)
show.expect(
    [title for title in found if found[title] is None] == ["BCE", "SPA", "Odds ratio"], "only two are proper"
)
cmll_batches = [witness.batch_size for title, witness in found.items() if title.startswith("CMLL")]
show.expect(min(cmll_batches) > 1, "CMLL needs a batch before its penalty appears")

# %% [markdown]
# Focal, ASL and TWL were not designed to be proper, so their rows are no surprise. LDACE fits $q_iq_j$ to the
# probability that both labels occur, and $q_i^2$ to that of one, and these aims conflict. CMLL needs a batch before its
# penalty appears.
#
# <!-- claim: cmll/only-bce-is-proper -->
#
# The paper says that BCE is the only proper loss among these. That is so if every logit is read through the
# sigmoid. But SPA comes with its own link $\eta$. Its loss on a positive label falls with the logit $z$ at a rate that we call `down`, and
# its loss on a negative one rises at a rate `up`. The link is `up / (up + down)`, and the derivative of the risk is a positive multiple of
# $\eta-p$. Here $k$, $b$ and $\zeta$ are SPA's settings.

# %% tags=["needs-torch"]
z, b, p = sp.symbols("z b p", real=True)
k, zeta = sp.symbols("k zeta", positive=True)
risk = p * sp.log(1 + sp.exp(-z)) + (1 - p) * sp.log(1 + sp.exp(k * (z - b))) / zeta
down, up = 1 / (1 + sp.exp(z)), k / (zeta * (1 + sp.exp(-k * (z - b))))
eta = up / (up + down)

assert np.isclose(float(eta.subs({z: 2, k: 3, b: 1, zeta: 5})), losses.spa_link(torch.tensor(2.0)).item())
assert sp.simplify(sp.diff(risk, z) - (up + down) * (eta - p)) == 0

# %% [markdown]
# So the derivative has the sign of $\eta(z)-p$. As `up` rises with $z$ and `down` falls, $\eta$ increases from 0 to 1,
# and the risk has its only minimum at $\eta=p$. SPA is strictly proper, apart from the clamp that its code applies to
# extreme logits.
#
# ### Your own loss
#
# Pass any function of logits and targets that returns one number, and a link if it is not the sigmoid. This one tries to
# teach dependence by fitting the product of two probabilities to the product of their labels.


# %% tags=["needs-torch"]
def product_loss(logits, targets):
    probs = logits.sigmoid()
    return (
        losses.bce(logits, targets)
        + (probs[:, 0] * probs[:, 1] - targets[:, 0] * targets[:, 1]).square().mean()
    )


search = find_witness(product_loss)  # try your own
print(search)

# %% tags=["remove-input"]
show.expect(search.witness is not None, "That failure is no accident")

# %% [markdown]
# To search distributions of your own, pass `populations=[Population.independent([[0.9, 0.2], [0.3, 0.4]])]`, with
# `Population` from the same module. `batch_sizes` sets the batches.
#
# ## What a proper loss cannot do
#
# That failure is no accident. Call a label's own probability its *marginal*, and a function *affine* if it is linear plus a constant.
#
# ```{prf:proposition} A proper loss has a gradient affine in the labels
# :label: cmll-affine
# :nonumber:
# Let a loss $\ell(q,y)$ on one example be differentiable in $q\in(0,1)^K$, and proper under every joint distribution of the
# labels. Then its gradient in $q$ is an affine function of $y$.
# ```
#
# ```{prf:proof}
# Fix $q$, and let $g(y)$ be one partial derivative. By properness, $g$ has mean 0 under every distribution with marginals
# $q$. Independent labels give one such distribution, with no zero entry. Adding to it a small multiple of any vector that
# is orthogonal to the functions $1,y_1,\dots,y_K$ gives another. So $g$ is orthogonal to every such vector, and lies in the
# span of those functions.
# ```
#
# The gradient can have no term in $y_iy_j$. It can mix the residuals $y_i-q_i$, but cannot teach the marginals
# co-occurrence. That has to go into *other* parameters.
#
# ## The odds-ratio loss
#
# The joint distribution $Q$ of two labels is a table of four probabilities, so it has three free numbers. Two are the marginals $a$ and
# $c$. For the third, take the *odds ratio*, which is above 1 if the labels attract each other and below 1 if they repel:
#
# $$w=e^\theta=\frac{Q(1,1)\,Q(0,0)}{Q(1,0)\,Q(0,1)}.$$
#
# This is Plackett's construction {cite}`plackett1965`, and fitting it pair by pair is a standard device, known as composite likelihood. We
# claim no novelty for either.
#
# Any $a,c\in(0,1)$ and $w>0$ give exactly one table. As $t=Q(1,1)$ crosses the interval on which all four cells are
# positive, $\theta$ runs from $-\infty$ to $\infty$, and it always increases, since its derivative is the sum of the cells' reciprocals:

# %%
a, c, t, w = sp.symbols("a c t w", positive=True)
cells = {(1, 1): t, (1, 0): a - t, (0, 1): c - t, (0, 0): 1 - a - c + t}
log_odds_ratio = sum((-1) ** sum(y) * sp.log(cell) for y, cell in cells.items())
assert sp.simplify(sp.diff(log_odds_ratio, t) - sum(1 / cell for cell in cells.values())) == 0

# %% [markdown]
# The equation for $t$ is a quadratic. The library uses its root in a form that does not divide by $w-1$:

# %%
u = 1 - a - c
D = u**2 + 2 * w * (a * (1 - a) + c * (1 - c)) + w**2 * (a - c) ** 2
root = 2 * w * a * c / (u + w * (a + c) + sp.sqrt(D))

balance = cells[1, 1] * cells[0, 0] - w * cells[1, 0] * cells[0, 1]
assert sp.expand(sp.numer(sp.together(balance.subs(t, root)))) == 0
assert sp.simplify(root.subs(w, 1)) == a * c

# %% [markdown]
# At $w=1$ the root is $ac$: the labels are independent, as they should be.
#
# ```{prf:definition} Odds-ratio loss
# :label: cmll-odds-ratio
# :nonumber:
# Learn one number $\theta_{ij}$ for each pair of labels. Let $Q^{ij}_q$ be the table with the model's marginals $q_i,q_j$ and
# log odds ratio $\theta_{ij}$. For $K\ge2$, the loss of one example is
#
# $$\frac{-1}{K(K-1)}\sum_{i<j}\log Q^{ij}_q(y_i,y_j).$$
# ```
#
# At $\theta=0$ this is the mean cross-entropy. To cost $O(K)$ rather than $O(K^2)$, `pairs="disjoint"` pairs the labels off
# at random at each step, and scores a label left over by cross-entropy.
#
# <!-- claim: cmll/odds-ratio-proper -->
#
# ```{prf:theorem} The odds-ratio loss is strictly proper
# :label: cmll-odds-ratio-proper
# :nonumber:
# For any joint distribution of the labels with marginals $p\in(0,1)^K$, and any $\theta$, right or wrong, the risk of $q$
# exceeds that of $p$ by
#
# $$\frac1{K(K-1)}\sum_{i<j}\operatorname{KL}\bigl(Q^{ij}_p\,\big\|\,Q^{ij}_q\bigr),$$
#
# which is positive unless $q=p$.
# ```
#
# ```{prf:proof}
# Take one pair. Any positive table can be written as
#
# $$\begin{aligned} \log Q(y) = {} &\gamma+\alpha y_i+\beta y_j \\ &+\theta y_iy_j, \end{aligned}$$
#
# where $\theta$ is its log odds ratio. The tables $Q_p$ and $Q_q$ share $\theta$, so $\log(Q_p/Q_q)$ is affine in $y$.
# Its expectation, which is the pair's excess risk, then depends only on the marginals of $y$. The true distribution and
# $Q_p$ have the same marginals, so we may take the expectation under $Q_p$, where it is
# $\operatorname{KL}(Q_p\|Q_q)$. That is 0 only if the tables are equal, and then so are their marginals. Add up over the
# pairs.
# ```
#
# Here is the central step in sympy. The true table is `cells`, with any dependence $t$. Neither $t$ nor $\theta$ survives in
# the excess risk.

# %%
theta = sp.Symbol("theta", real=True)


def log_table(name, y):
    gamma, alpha, beta = sp.symbols(f"gamma_{name} alpha_{name} beta_{name}", real=True)
    return gamma + alpha * y[0] + beta * y[1] + theta * y[0] * y[1]


excess = sp.expand(sum(chance * (log_table("p", y) - log_table("q", y)) for y, chance in cells.items()))
assert not excess.has(t, theta)

# %% [markdown]
# The step concerns one pair, so it holds for any $K$. The loss is a mean over examples, so the batch size does not matter.
# The proof applies to each random pairing too. And since it holds for *every* $\theta$, learning $\theta$ cannot move the
# best $q$. All this assumes a model that can represent $p$; one that cannot may settle elsewhere than it would with BCE.
#
# ## What it learns
#
# Return to the {ref}`three inputs <cmll-counterexample>` that refuted Theorem 1, and give the labels a covariance of $1/16$ at each. Their odds ratio then
# varies with the input, so one $\theta$ cannot be right. Forty-eight examples hold this population in exact proportion. We
# fit a free logit for each input and label, and the one odds ratio.

# %% tags=["hide-input"]
population = witnesses.with_covariance(witnesses.THREE_INPUTS, Fraction(1, 16))
sample = [example for example, chance in population.examples().items() for _ in range(int(48 * chance))]
inputs, targets = (torch.tensor(column) for column in zip(*sample, strict=True))

criterion = losses.OddsRatioLoss(2).double()
logits = torch.zeros(3, 2, dtype=torch.float64, requires_grad=True)
optimiser = torch.optim.LBFGS(
    [logits, *criterion.parameters()], max_iter=100, tolerance_change=1e-14, line_search_fn="strong_wolfe"
)


def step():
    optimiser.zero_grad()
    loss = criterion(logits[inputs], targets)
    loss.backward()
    return loss


optimiser.step(step)
joint = criterion.joint(logits).detach().numpy()

# %% tags=["hide-input"]
limit = numeric.LimitRisk(population, form="released", squash="tanh")
truth, with_cmll = limit.truth, limit.minimiser(1.0)
both = np.array([float(table[1, 1]) for table in population.tables])
fitted = joint.diagonal(axis1=1, axis2=2)
show.expect(len(sample) == 48, "Forty-eight examples hold this population in exact proportion")
predictions = {
    "Truth": (truth, both),
    "BCE": (truth, truth.prod(1)),
    "CMLL (released)": (with_cmll, with_cmll.prod(1)),
    "Odds ratio": (fitted, joint[:, 0, 1]),
}
show.table(
    pd.DataFrame(
        [[f"{v:.3f}" for v in (np.abs(probs - truth).max(), *pair)] for probs, pair in predictions.values()],
        index=list(predictions),
        columns=["Worst marginal error", "P(both), input 1", "Input 2", "Input 3"],
    ),
    caption="Each loss's minimiser on the constructed population. BCE's is the truth, and CMLL's is for large batches at "
    "$\\lambda=1$. Neither gives a joint probability, so we multiply their marginals.",
    anchor="cmll-joint-probabilities",
)
with torch.no_grad():
    saved = losses.OddsRatioLoss(2).pair_log_loss(logits[inputs], targets) - criterion.pair_log_loss(
        logits[inputs], targets
    )
    learned = criterion.log_odds_ratios()[0, 1].exp()
ratios = [float(table[1, 1] * table[0, 0] / (table[1, 0] * table[0, 1])) for table in population.tables]
joint_error, independent_error = (np.abs(pair - both).max() for pair in (joint[:, 0, 1], truth.prod(1)))
show.values(
    lowest=min(ratios),
    highest=max(ratios),
    learned=float(learned),
    joint_error=joint_error,
    independent_error=independent_error,
    saved=float(saved),
)
show.expect(np.abs(fitted - truth).max() < 1e-5, "Its marginals are exact all the same")
show.expect(joint_error < independent_error and float(saved) > 0, "Its joint probabilities are better too")

# %% [markdown]
# The true odds ratios run from {{ lowest:.1f }} to {{ highest:.1f }}, and the loss settles on {{ learned:.1f }}. Its marginals are exact all
# the same. Its joint probabilities are better too: they are within {{ joint_error:.3f }} of the truth, where multiplying BCE's marginals is
# out by {{ independent_error:.3f }}. That lowers the log loss of a pair by {{ saved:.3f }} nats.
#
# Properness says where a loss points, given unlimited data and a flexible model. It does not stop a network from
# overfitting, so there is no reason to expect this loss to be better calibrated than BCE.
#
# ## The checks
#
# These are the checks that {doc}`the ledger <ledger>` reports. The second compares the library's loss with the theorem's KL divergence, computed
# from tables found by root finding.

# %% tags=["hide-input"]
verdicts = theory.checks(CLAIMS, "cmll_theory_repair")
show.expect(
    verdicts["cmll/only-bce-is-proper"] == "holds-with-conditions",
    "That is so if every logit is read through the sigmoid",
)
show.expect(verdicts["cmll/odds-ratio-proper"] == "holds", "The *odds-ratio loss* does both")

# %% [markdown]
# ## What rests on what
#
# | Step | Established by |
# |---|---|
# | Each improper loss | a witness, summed over every batch in double precision; focal loss also by sympy |
# | SPA is proper with its own link | sympy, for any of its settings |
# | A proper loss has an affine gradient | argued in the text |
# | Marginals and an odds ratio give one table, and its closed form | sympy |
# | The odds-ratio loss is strictly proper | the central step by sympy, the rest in the text; tried on 2 to 4 labels |
# | KL divergence is positive between different distributions, so BCE is strictly proper | shown in the {doc}`primer <primer>` |
#
# ## Exercises
#
# ```{exercise}
# :label: cmll-reweighted
# A common cure for rare labels multiplies the cross-entropy of positives by a weight $v$. Run the checker on it with $v=4$.
# Then find the link that makes it proper.
# ```
#
# ````{solution} cmll-reweighted
# :class: dropdown
# The risk $-vp\log q-(1-p)\log(1-q)$ is least when the odds of $q$ are $v$ times those of $p$. So the sigmoid has a
# witness, and $\sigma(z-\log v)$ has none.
#
# ```python
# import numpy as np
#
# from properlabels import losses
# from properlabels.theory.propriety import find_witness
#
#
# def weighted(logits, targets):
#     entries = losses.bce(logits, targets, reduction="none")
#     return (entries * (1 + 3 * targets)).mean()
#
#
# print(find_witness(weighted, batch_sizes=[1]))
# print(find_witness(weighted, lambda z: (z - np.log(4)).sigmoid(), batch_sizes=[1]))
# ```
# ````
#
# ```{exercise}
# :label: cmll-covariance
# Why an odds ratio? Show that the pair likelihood is improper if we fix a covariance $\kappa$ instead, so that
# $Q(1,1)=ac+\kappa$. Use independent labels with $p=(1/4,1/2)$, and $\kappa=1/16$.
# ```
#
# ```{solution} cmll-covariance
# :class: dropdown
# At the truth, the model's cells for $(1,1),(1,0),(0,1),(0,0)$ are $(3,1,5,7)/16$, and the true ones $(2,2,6,6)/16$. Their
# derivatives in $a$ are $(1,1,-1,-1)/2$. The risk has slope
#
# $$-\tfrac12\left(\tfrac23+2-\tfrac65-\tfrac67\right)=-\tfrac{32}{105},$$
#
# which is not 0. With a fixed covariance, the coefficient of $y_iy_j$ in $\log Q$ changes with the marginals, against
# the {prf:ref}`proposition above <cmll-affine>`. The odds ratio *is* that coefficient.
# ```
