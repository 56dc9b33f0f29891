# %% [markdown]
# # Is CMLL proper?
#
# **Question.** Does minimising CMLL recover the true probabilities, as the paper's Theorem 1 says?
#
# **Answer.** No. Theorem 1 is false for every penalty weight $\lambda>0$ and every batch size from 2 up, in both forms of the loss. In
# a small example at the paper's $\lambda=1$, CMLL reports {{ reported:.2f }} for an event of probability 0.5. The error grows with
# $\lambda$ and then levels off; it vanishes as $\lambda$ goes to 0. CMLL is proper if the input determines the labels.
#
# **You need** the {doc}`primer <primer>`, and {doc}`cmll_theory_loss`. That chapter defines the *printed* form of the loss (the
# paper's equation, which sums) and the *released* form (the authors' code, which averages).
#
# <!-- claim: cmll/theorem-1 -->
#
# ## Theorem 1 is false
#
# This section states the paper's claim. The next one refutes it, with an exact example of three inputs and two labels.
#
# Write $p_i(x)$ for the true probability of label $i$ at input $x$. The *risk* of a prediction $q$ is its expected
# loss. A loss is *proper* if $q=p$ minimises the risk for every distribution, and *strictly* proper if nothing else
# does {cite}`gneiting2007`. Cross-entropy is strictly proper: its risk exceeds the truth's by the mean KL divergence from
# $p$ to $q$.
#
# ```{admonition} Theorem 1, as claimed
# For every $\lambda>0$, CMLL is strictly proper and Fisher consistent.
# ```
#
# *Fisher consistent* means that with unlimited data, training finds the truth. The paper {cite}`cmll2025` deduces it from properness, so
# one prediction that beats the truth refutes both. This is a statement about the loss. Whether the
# penalty helps a particular network is a matter for {doc}`experiments <cmll_findings>`.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from properlabels.claims.cmll.theory import CLAIMS
from properlabels.report import show, style, theory
from properlabels.theory.cmll import numeric

style.use()

# %%
import numpy as np
import sympy as sp

from properlabels.theory.cmll import exact
from properlabels.theory.cmll.population import Population

FORMS = {"printed": "sigmoid", "released": "tanh"}  # each form's score: 2 sigmoid(z) - 1, or tanh(z)

# %% [markdown]
# ## Three inputs, two labels
#
# Take three equally likely inputs. Given the input, the two labels are independent coins. A *rival* prediction agrees with the
# truth on the first label, and misreports the second. Each row below is an input, and each column a label.

# %%
truth = [["3/4", "3/4"], ["1/2", "1/4"], ["1/4", "1/2"]]  # try your own
rival = [["3/4", "5/8"], ["1/2", "1/4"], ["1/4", "5/8"]]  # try your own

population = Population.independent(truth)
truth, rival = population.marginals, Population.independent(rival).marginals  # as exact fractions

# %% tags=["hide-input"]
show.table(
    pd.DataFrame(
        [[*map(str, true), *map(str, guess)] for true, guess in zip(truth, rival, strict=True)],
        index=["Input 1", "Input 2", "Input 3"],
        columns=["True p₁", "True p₂", "Rival q₁", "Rival q₂"],
    ),
    caption="The counterexample: each label's true probability, and the rival's prediction.",
    anchor="cmll-counterexample",
)

# %% [markdown]
# CMLL's penalty is the *mismatch* $|r-\tau|$, where $r$ is the correlation of the two labels' scores over a batch and $\tau$ that of the
# labels. Start with very large batches, where each correlation is that of the whole population, and with the scores $2q-1$.

# %%
examples = population.examples()  # every (input, labels) with its probability
tau = exact.correlation(
    *zip(*(labels for _, labels in examples), strict=True), weights=list(examples.values())
)
r_truth, r_rival = (exact.correlation(*zip(*table, strict=True)) for table in (truth, rival))
print(f"Labels: {tau}. Truth: {r_truth}. Rival: {r_rival}.")

# %% tags=["remove-input"]
show.expect(tau == sp.Rational(1, 12), "The labels have correlation $1/12$")
show.expect(r_truth == sp.Rational(1, 2), "The true probabilities have $1/2$")
show.expect(r_rival == 0, "The rival's have 0")

# %% [markdown]
# The labels have correlation $1/12$. The true probabilities have $1/2$, a mismatch of $5/12$. The rival's have 0, a mismatch of only
# $1/12$. The rival pays for that in cross-entropy. Its printed risk, less the truth's, is

# %%
lam = sp.Symbol("lambda", positive=True)
cost = sp.logcombine(12 * exact.excess_cross_entropy(population, rival)) / 12
difference = cost + lam * (abs(r_rival - tau) - abs(r_truth - tau))
difference

# %% tags=["hide-input"]
gains = {form: -exact.risk_above_truth(population, rival, 1, form=form, squash=FORMS[form]) for form in FORMS}
saving = float(abs(r_truth - tau) - abs(r_rival - tau))
show.values(
    turning=float(cost) / saving if saving > 0 else "∞",
    printed_gain=float(gains["printed"]),
    released_gain=float(gains["released"]),
)
show.expect(saving > 0, "This is negative once")
show.expect(
    np.isclose(float(gains["printed"]), -float(difference.subs(lam, 1))) and float(gains["printed"]) > 0,
    "the rival beats the truth",
)
show.expect(
    np.isclose(float(gains["released"]), saving - float(cost) / 2),
    "the correlations are the same and the cross-entropy is halved",
)

# %% [markdown]
# This is negative once $\lambda$ is above {{ turning:.4f }}. At the paper's $\lambda=1$, **the rival beats the truth** by
# {{ printed_gain:.4f }}. In the released form the correlations are the same and the cross-entropy is halved, so it wins by
# {{ released_gain:.4f }}.
#
# ## Every positive weight
#
# A smaller $\lambda$ does not help, because we can take a smaller step. Move a fraction $t$ of the way to the rival.
# Cross-entropy is least at the truth, so it rises only as $t^2$. The penalty falls in proportion to $t$.

# %%
t = sp.Symbol("t", positive=True)
path = (sp.Matrix(truth) + t * (sp.Matrix(rival) - sp.Matrix(truth))).tolist()

slopes = {}
for form, squash in FORMS.items():
    r = exact.correlation(*([exact.SQUASHES[squash](row[k]) for row in path] for k in (0, 1)))
    fit, _ = exact.scales(form, 2)
    side = sp.sign(r.subs(t, 0) - tau)  # near the truth, |r - tau| is side * (r - tau)
    risk = fit * exact.excess_cross_entropy(population, path) + lam * side * (r - tau)
    slopes[form] = sp.diff(risk, t).subs(t, 0)
sp.Tuple(*slopes.values())

# %% tags=["remove-input"]
show.expect(all(slope.is_negative for slope in slopes.values()), "Both are negative for every")

# %% [markdown]
# These are the slopes of the printed and the released risk at the truth. Both are negative for every $\lambda>0$, which
# refutes the theorem.
#
# Nor does another score function $\phi$ help. If it is odd, with a positive derivative, the true scores are $(c,0,-c)$ and $(c,-c,0)$
# for some $c>0$. The path lowers the second column's first entry at some rate $\alpha>0$, and raises its last at a rate
# $\beta>0$. The correlation still starts at $1/2$ and has a negative slope:

# %%
c, alpha, beta = sp.symbols("c alpha beta", positive=True)
r = exact.correlation([c, 0, -c], [c - alpha * t, -c, beta * t])
slope = sp.factor(sp.diff(r, t).subs(t, 0))
assert r.subs(t, 0) == sp.Rational(1, 2) and slope.is_negative
slope

# %% [markdown]
# ## The step that fails
#
# To pass from the loss to the risk, in its equation 6, the proof replaces each label by its probability. That is right
# for cross-entropy, which is linear in $y$. But it also replaces the correlation of the labels by the correlation of
# their probabilities, and correlation is not linear. Labels carry noise that probabilities do not:
#
# $$\begin{aligned}
# &\operatorname{Var}y_i=\operatorname{Var}p_i+\mathbb E\,p_i(1-p_i),\\
# &\operatorname{Cov}(y_i,y_j)=\operatorname{Cov}(p_i,p_j)\\
# &\qquad+\mathbb E\operatorname{Cov}(y_i,y_j\mid x).
# \end{aligned}$$

# %%
first, second = zip(*truth, strict=True)
signal, noise = exact.covariance(first, first), sum(p * (1 - p) for p in first) / 3
shared = exact.covariance(first, second)
print(
    f"Covariance: {shared}. The first label's variance: {signal} from its probability, and {noise} from noise."
)

# %% tags=["remove-input"]
show.expect(48 * shared == 1, "share the covariance $1/48$")
show.expect(24 * signal == 1, "The probabilities have variance $1/24$")
show.expect(24 * noise == 5, "noise adds $5/24$")
show.expect(6 * tau == r_truth, "the labels' correlation is a sixth")

# %% [markdown]
# In the example, labels and probabilities share the covariance $1/48$. The probabilities have variance $1/24$, and noise
# adds $5/24$ to that of the labels. So the labels' correlation is a sixth of the true probabilities', and the
# penalty asks the model to imitate noise that it cannot predict.

# %% tags=["remove-input"]
theory.reply(CLAIMS, "cmll/theorem-1")

# %% [markdown]
# ## Where the minimiser goes
#
# The rival is only one better prediction. Which is the best? For each $\lambda$ we minimise the large-batch risk over all six
# probabilities, numerically, starting from the truth and from a random point.

# %% tags=["hide-input"]
weights = np.geomspace(1e-3, 1, 13)
limits = {form: numeric.LimitRisk(population, form=form, squash=squash) for form, squash in FORMS.items()}
minimisers = {
    form: np.array([limit.minimiser(weight, restarts=1) for weight in weights])
    for form, limit in limits.items()
}

fig, axes = plt.subplots(2, 2, figsize=(6.5, 5.6), sharex=True, sharey="row", height_ratios=(2, 1))
frozen = {}
for (form, found), (top, bottom) in zip(minimisers.items(), axes.T, strict=True):
    for x in range(3):
        top.axhline(float(truth[x][0]), color=style.COLOURS[x], linestyle="--", linewidth=1)
        top.plot(weights, found[:, x, 0], marker=style.MARKERS[x], markersize=4, label=f"input {x + 1}")
    gaps = np.array([limits[form].gaps(probs)[0] for probs in found])
    frozen[form] = min(weights[np.abs(gaps) < 1e-6], default=weights[-1])
    bottom.plot(weights, gaps + float(tau), color=style.BLACK)
    bottom.axhline(float(tau), color=style.GREY, linestyle="--", linewidth=1)
    bottom.text(weights[0], float(tau), "of the labels", va="bottom", color="#555555")
    top.set_title(form.capitalize() + (r", scores $2q-1$" if form == "printed" else r", scores $\tanh z$"))
    bottom.set(xscale="log", xlabel=r"penalty weight $\lambda$")
axes[0, 0].set_ylabel("probability of the first label")
fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
axes[1, 0].set_ylabel("score correlation")
show.figure(
    fig,
    caption="The minimiser of the large-batch risk on the constructed example. In the upper panels the truth is dashed.",
    alt="As the weight grows, three predicted probabilities leave their true values, then level off once the score "
    "correlation has fallen to the label correlation.",
    anchor="cmll-minimiser",
)
errors = {form: np.abs(found - limits[form].truth).max(axis=(1, 2)) for form, found in minimisers.items()}
show.values(
    printed_stop=frozen["printed"],
    released_stop=frozen["released"],
    printed_reported=minimisers["printed"][-1, 1, 0],
    reported=minimisers["released"][-1, 1, 0],
)
show.expect(all(error[0] > 1e-4 for error in errors.values()), "leaves the truth at the smallest weight")
show.expect(
    all((np.diff(error) > -1e-4).all() and error[0] < 0.01 for error in errors.values()),
    "The error grows with",
)
show.expect(
    all(np.ptp(errors[form][weights >= frozen[form]]) < 1e-4 for form in FORMS),
    "A larger weight changes nothing more",
)

# %% [markdown]
# The minimiser leaves the truth at the smallest weight, and moves further as $\lambda$ grows, until its scores are as weakly correlated as
# the labels. On this grid that has happened by $\lambda={{ printed_stop:.2g }}$ in the printed form, and $\lambda={{ released_stop:.2g }}$ in
# the released one. A larger weight changes nothing more. By then, input 2's true probability of 0.5 is reported as
# {{ printed_reported:.3f }} and {{ reported:.3f }}.
#
# ### Move it yourself

# %% tags=["hide-input"]
show.interactive(
    "minimiser",
    truth=limits["printed"].truth.tolist(),
    caption="The minimiser of the large-batch risk on the constructed example, found in your browser. The second slider "
    "changes how the labels depend on each other given the input, and leaves every true probability as it is. It starts at "
    "$\\tau=1/12$, where they are independent.",
    alt="Three true pairs of probabilities as rings, and CMLL's minimiser as dots that move away from them.",
)

# %% [markdown]
# At $\lambda=0$ each dot sits in its ring. Raise $\lambda$, and the dots leave until $r$ reaches $\tau$. The risk is then
# below the truth's, which a proper loss would not allow. Now move $\tau$ to $1/2$, the correlation of the true scores. Only
# there do the dots return, as {prf:ref}`a theorem below <cmll-matched>` explains.
#
# ## Finite batches
#
# Training uses small batches, whose correlations are noisy. For batches of three, we can list every batch and add up the
# expected penalty exactly. A batch may hold each input once, or three independent draws. The table also gives the penalty's slope as we
# set out from the truth towards the rival.

# %% tags=["hide-input"]
schemes = {
    "Each input once": population.each_input_once(),
    "Three draws": population.batches(3),
    "Large batch": None,
}
rows, wins = {}, []
for name, batches in schemes.items():
    at_truth, at_rival = (exact.expected_penalty(population, table, batches) for table in (truth, rival))
    slope = [exact.penalty_slope(population, rival, batches, squash=squash) for squash in FORMS.values()]
    wins.append(float(at_truth - at_rival - cost) > 0 > max(map(float, slope)))
    rows[name] = [
        str(value) if len(str(value)) < 40 else f"{float(value):.4f}"
        for value in (at_truth, at_rival, *slope)
    ]
show.table(
    pd.DataFrame(rows, index=["Truth's penalty", "Rival's penalty", "Slope, 2q − 1", "Slope, tanh"]).T,
    caption="Exact expected penalties with the scores 2q − 1, and their slope with each kind of score.",
    anchor="cmll-finite-batches",
)
show.expect(all(wins), "In each row the rival saves more than it pays")

# %% [markdown]
# In each row the rival saves more than it pays in cross-entropy at $\lambda=1$, and the negative slopes cover every
# $\lambda>0$. For larger batches the sum is still finite, and can be taken in floating point as a convolution.

# %% tags=["hide-input"]
released = limits["released"]
steps = np.linspace(0, 0.98, 30)
tables = released.truth + steps[:, None, None] * (np.array(rival, dtype=float) - released.truth)
fits = np.array([released.excess(table) for table in tables])
penalties = {size: numeric.batch_penalty(population, size) for size in (2, 3, 4, 8, 32)}

fig, ax = plt.subplots(figsize=(6, 4))
halfway = []
for (size, penalty), marker in zip(penalties.items(), style.MARKERS, strict=False):
    values = penalty(exact.SQUASHES["tanh"](tables))
    ax.plot(steps, fits + values - values[0], marker=marker, markevery=4, label=f"batch of {size}")
    halfway.append((fits + values - values[0])[len(steps) // 2])
ax.plot(
    steps,
    [released.above_truth(table, 1) for table in tables],
    color=style.BLACK,
    linestyle="--",
    label="very large batch",
)
ax.set(xlabel="fraction of the way from the truth to the rival", ylabel="risk, less the truth's")
fig.legend(loc="outside upper center", ncols=3)
show.figure(
    fig,
    caption="Released CMLL at $\\lambda=1$ on the constructed example, summed over all batches. A proper loss would "
    "never go below zero. The path stops just short of the rival, where two predictions tie and the penalty jumps.",
    alt="Risk along the path to the rival. It falls below zero for batches of 3 and more, and furthest for the largest.",
    anchor="cmll-risk-by-batch",
)
show.expect(
    halfway[1] < 0 and (np.diff(halfway) < 0).all(),
    "Larger batches make the pull away from the truth stronger",
)
show.expect(np.isclose(halfway[0], fits[len(steps) // 2]), "this path leaves the penalty flat")

# %% [markdown]
# Larger batches make the pull away from the truth stronger, since they estimate the wrong target more precisely. With
# two examples a correlation is $-1$, 0 or 1, so this path leaves the penalty flat; {ref}`cmll-pairs` deals with that case.
#
# As a check that shares nothing with those sums, we sample batches of the paper's size, 32, and call the training loss. (Like the authors'
# code, it adds $10^{-8}$ to each variance, which the exact results in this chapter leave out.)

# %% tags=["needs-torch"]
import torch

from properlabels import losses

rng = np.random.default_rng(0)
tables = np.array([rival, truth], dtype=float)
differences = []
for _ in range(500):
    inputs = rng.integers(3, size=32)
    targets = torch.tensor(rng.random((32, 2)) < tables[1, inputs])
    rival_logits, true_logits = torch.tensor(tables[:, inputs]).logit()
    differences.append(float(losses.cmll(rival_logits, targets) - losses.cmll(true_logits, targets)))

# %% tags=["remove-input"]
summed = float(cost) / 2 + np.subtract(*penalties[32](exact.SQUASHES["tanh"](tables)))
error = np.std(differences, ddof=1) / np.sqrt(len(differences))
show.values(sampled=-np.mean(differences), error=error, summed=-summed)
show.expect(np.mean(differences) < -4 * error, "the rival's loss is lower by")
show.expect(abs(np.mean(differences) - summed) < 3 * error, "The exact sum agrees")

# %% [markdown]
# On average the rival's loss is lower by {{ sampled:.3f }}, with standard error {{ error:.3f }}. The exact sum agrees: it is
# {{ summed:.3f }}.
#
# ### A proof for every batch size
#
# <!-- claim: cmll/improper-at-every-batch-size -->
#
# ```{prf:theorem} CMLL is improper at every batch size
# :label: cmll-every-batch
# :nonumber:
# Let $b\ge3$ and $\lambda>0$, and let $\phi$ have a positive derivative. Then CMLL on batches of $b$ independent draws is
# not proper. This holds in either form, and whether a pair with a constant label counts as uncorrelated or is skipped.
# ```
#
# ```{prf:proof}
# Take three equally likely inputs. The labels are always $(0,0)$ at $A$ and $(1,1)$ at $B$. At $C$ the first label is 1,
# and the second is 1 with probability $s=1/(2b)$. Predict the truth, except that we lower $q$, the one uncertain
# probability, a little below $s$. Cross-entropy has zero slope there, so it is enough to show that the expected penalty
# has a negative one.
#
# If a batch lacks one of the inputs, its score correlation is 0 or 1 and does not move. Otherwise, neither label is
# constant. Rescale the scores to run from 0 to 1, and let $v$ be the score of $q$. The batch's score correlation $r(v)$
# has a positive derivative on $(0,1)$, by the computation below.
#
# Suppose the second label is 0 at every copy of $C$. Then the label correlation is $r(0)$, which is below $r(v)$, so
# lowering $v$ reduces the mismatch at the rate $r'(v)$. For any other labels it raises the mismatch at no more than that
# rate. The first case has probability at least $1-bs+2s>1/2$, since there are at most $b-2$ copies of $C$. So the
# expected penalty falls.
# ```
#
# With $a$, $m$ and $k$ copies of $A$, $B$ and $C$, the correlation is positive, and $r^2/(1-r^2)$ is

# %%
a, m, k, v = sp.symbols("a m k v", positive=True)
shares = [count / (a + m + k) for count in (a, m, k)]
odds = sp.factor(1 / (1 / exact.correlation([0, 1, 1], [0, 1, v], shares) ** 2 - 1))
assert sp.simplify(sp.diff(sp.log(odds), v) - 2 * k / (m + k * v) - 2 / (1 - v)) == 0
odds

# %% [markdown]
# Its logarithm has the derivative $2k/(m+kv)+2/(1-v)>0$. The step is symbolic in the counts, so it covers every batch
# size. The check at the end of this chapter also sums the slope exactly, over every batch of 3 to 6.
#
# The proof shows a second cause of error, apart from the diluted correlation. An absolute error is least at a *median*,
# so the penalty pulls a probability towards the more likely outcome.
#
# ## When it is proper
#
# With $\lambda=0$, one label or one example a batch, there is no penalty, and CMLL is cross-entropy. Two further cases
# explain why the theorem is plausible.
#
# <!-- claim: cmll/proper-cases -->
#
# ```{prf:proposition} Targets without noise
# :label: cmll-noiseless
# :nonumber:
# At every batch size and weight, the truth is the only minimiser of the risk if
#
# 1. every $p_i(x)$ is 0 or 1; or
# 2. the targets are the probabilities $p$ themselves, and $\phi=2q-1$.
# ```
#
# ```{prf:proof}
# In both cases the true scores are $2y-1$ in every batch, where $y$ is the target, so the truth has no penalty. It is
# also the only minimiser of cross-entropy. In the first case its logits are infinite, and are approached in the limit.
# ```
#
# The second case is exactly the paper's equation 6. Its proof is right for a learner who is shown the true probabilities.
# Labels on images of clearly visible objects may come near the first case, though then there is little left to calibrate.
#
# For noisy labels, the large-batch limit has an exact criterion.
#
# ```{prf:theorem} When the truth is optimal
# :label: cmll-matched
# :nonumber:
# Let there be finitely many inputs, with $0<p_i(x)<1$. Let $\lambda>0$, let $\phi$ have a continuous positive
# derivative, and let the true scores have an invertible correlation matrix $(r_{ij})$. The truth minimises the
# large-batch risk if and only if $r_{ij}=\tau_{ij}$ for every pair. It is then the only minimiser.
# ```
#
# ```{prf:proof}
# If all pairs match, the truth has no penalty and uniquely minimises cross-entropy.
#
# Suppose instead that $r_{12}\ne\tau_{12}$. Let $u_1,\dots,u_K$ be the true scores as functions of $x$, standardised to
# mean 0 and variance 1. They are linearly independent, so some combination $h$ of them has $\mathbb E\,hu_2=1$ and
# $\mathbb E\,hu_j=0$ for all other $j$, including $j=1$. Replace $u_1$ by $u_1+th$. For small $t$ this is still a valid
# prediction, and its correlation with $u_j$ is
#
# $$\frac{r_{1j}+t\,\mathbb E\,hu_j}{\sqrt{1+t^2\,\mathbb E\,h^2}}.$$
#
# So $r_{12}$ changes by $t+O(t^2)$. Every other correlation, and the cross-entropy, changes by $O(t^2)$. With the sign of
# $t$ chosen to close the gap, the risk falls in proportion to $\lambda|t|$.
# ```
#
# With $e_j$ for $\mathbb E\,hu_j$ and $e_h$ for $\mathbb E\,h^2$, sympy confirms the expansion, which does not depend on $K$:

# %%
r_1j, e_j, e_h = sp.symbols("r_1j e_j e_h", real=True)
expansion = sp.series((r_1j + t * e_j) / sp.sqrt(1 + t**2 * e_h), t, 0, 2)
assert expansion.removeO() == r_1j + t * e_j
expansion

# %% [markdown]
# Matching is a coincidence: it needs the labels' dependence *given* the input to make up exactly for their noise. The
# natural exception is labels with independent causes and independent noise. Both correlations are then 0, and there is
# no dependence to model.
#
# ### How large can the error be?
#
# ```{prf:proposition} A small weight gives a small error
# :label: cmll-bias
# :nonumber:
# Let $\Delta\le2$ be the truth's expected mismatch, averaged over pairs. At any batch size, if $q$ has no more released
# risk than the truth, then on average over inputs and labels
#
# $$2(q-p)^2\le\operatorname{KL}(p\,\|\,q)\le\lambda\Delta.$$
#
# For the printed form, replace $\lambda$ by $\lambda(K-1)/2$.
# ```
#
# ```{prf:proof}
# The excess cross-entropy of $q$ is the mean KL divergence. It can be no more than the penalty saved, which is at most
# the truth's whole penalty $\lambda\Delta$. The first inequality is Pinsker's.
# ```

# %% tags=["hide-input"]
shares = [
    released.excess(probs) / (weight * released.penalty(released.truth))
    for weight, probs in zip(weights, minimisers["released"], strict=True)
]
show.values(used=max(shares))
show.expect(max(shares) <= 1, "stay within this allowance")

# %% [markdown]
# The released minimisers in the {ref}`figure above <cmll-minimiser>` stay within this allowance, and use at most {{ used:.0% }} of it.
#
# So the error vanishes if $\lambda$ is sent to 0 as the data grow. The penalty is best thought of as a regulariser, whose
# weight needs tuning. A loss that models dependence *and* is proper comes in a {doc}`later chapter <cmll_theory_repair>`.
#
# ## The checks
#
# These are the checks that {doc}`the ledger <ledger>` reports.

# %% tags=["hide-input"]
verdicts = theory.checks(CLAIMS, "cmll_theory_properness")
show.expect(verdicts["cmll/theorem-1"] == "refuted", "Theorem 1 is false")
show.expect(verdicts["cmll/improper-at-every-batch-size"] == "holds", "every batch size from 2 up")
show.expect(verdicts["cmll/proper-cases"] == "holds", "CMLL is proper if the input determines the labels")

# %% [markdown]
# ## What rests on what
#
# | Step | Established by |
# |---|---|
# | The counterexample, for very large batches and for batches of 3 | exact arithmetic |
# | Every $\lambda>0$, and every odd score function | sympy: the sign of a derivative |
# | Every batch size from 3 up | argued in the text; the key derivative by sympy; exact sums for 3 to 6 |
# | Batches of 2 | argued in an exercise; exact arithmetic at $\lambda=0.01$ |
# | When the truth is optimal | argued in the text; the expansion by sympy; tried on exact and random populations |
# | The minimisers in the figures | numerical search, so not proved to be global |
# | Cross-entropy is strictly proper; the law of total covariance; Pinsker's inequality | cited |
#
# ## Exercises
#
# ```{exercise}
# :label: cmll-pairs
# Show that CMLL is improper for batches of two, at every $\lambda>0$. Use two inputs, where both labels have probability
# $1/2-e$ at one and $1/2+e$ at the other, and let the labels disagree as often as possible.
# ```
#
# ```{solution} cmll-pairs
# :class: dropdown
# At each input, give $(1,0)$ and $(0,1)$ probability $1/2-e$. A batch holds both inputs half of the time. The true
# scores then have correlation $+1$, while the mean label correlation tends to $-1/2$ as $e\to0$. Swapping the second
# label's two probabilities makes the score correlation $-1$. That changes the mismatch by $(1+\tau)-(1-\tau)=2\tau$, so
# it saves nearly $\lambda/2$ in all, and costs $O(e^2)$ in cross-entropy. For small $e$ the swap wins.
# `witnesses.opposed_labels` builds this example.
# ```
#
# ```{exercise}
# :label: cmll-singular
# The {prf:ref}`criterion for optimality <cmll-matched>` assumes an invertible correlation matrix. Show that it needs to: with only two inputs, the truth
# can be optimal although $r\ne\tau$.
# ```
#
# ```{solution} cmll-singular
# :class: dropdown
# Let both labels have probability $1/4$ at one input and $3/4$ at the other, independently. Then $r=1$ and $\tau=1/4$.
# With two inputs, $r$ stays 1 until one label's two predictions meet or cross, and that costs at least some fixed amount
# of cross-entropy. The penalty can save at most $3\lambda/4$, so for small $\lambda$ the truth is optimal.
# ```
