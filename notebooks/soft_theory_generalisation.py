# %% [markdown]
# # The generalisation bound
#
# **Question.** Train a model on $n$ soft labels. How much worse can it be than the best model available? Theorem 4.6
# of {cite:t}`sugiyama2025` bounds this *excess risk* through the labels' mean KL divergence from the truth.
#
# **Answer.** Theorem 4.6 holds, although its proof uses Lemma B.1, which is false by a small constant. We prove it from a
# tighter bound that is always finite. Neither bound is tight enough to rank the paper's methods: on a problem that we can solve
# exactly, both allow more than the largest possible excess risk for each of them.
#
# **You need** {doc}`soft_theory_risk`, which also explains how sympy checks an inequality. It helps to have met Rademacher
# complexity, as in {cite:t}`mohri2018`.

# %% tags=["hide-input"]
from dataclasses import replace

import matplotlib.pyplot as plt
import pandas as pd

from properlabels import softlabels
from properlabels.claims.soft.theory import CLAIMS
from properlabels.report import show, style, theory

style.use()

# %% tags=["proof"]
import numpy as np
import sympy as sp

from properlabels.theory import proof
from properlabels.theory.soft import cells, coins, exact, formulas

# %% [markdown]
# ## One input, two answers
#
# Let there be one input, with true class probabilities $p = (0.55, 0.45)$. A model names a class and loses 1 when it is wrong,
# so the two possible models have risks $0.45$ and $0.55$. Choosing the worse is an excess risk of $0.1$.
#
# Training can choose it for two reasons. A small sample of hard labels may favour class 2 by chance, and more data cures that.
# Or every soft label may be $q = (0.49, 0.51)$, and no amount of data cures that. So a bound needs two parts: one that
# shrinks with $n$, and one for the distance from $p$ to $q$.
#
# ## The setting
#
# The examples are independent draws from one distribution. A model $f$ gives each input a score $f(x)$. It comes from a *class*
# of models, fixed before the data are seen. Each model has three risks:
#
# | Risk | The mean loss over |
# |---|---|
# | $R(f)$ | all inputs, with the true class probabilities |
# | $\hat R_p(f)$ | the sampled inputs, with the true class probabilities |
# | $\hat R_q(f)$ | the sampled inputs, with their soft labels |
#
# Training returns the model $\hat f$ that minimises $\hat R_q$. The best model, $f^*$, minimises $R$. The excess risk is
# $R(\hat f) - R(f^*)$.
#
# The argument needs three hypotheses, which the paper leaves partly implicit.
#
# - The score is **one real number**. A network with a score for each class needs another form of the contraction
#   lemma below, with other constants.
# - The loss lies between 0 and $M$. It is *$L$-Lipschitz*: moving the score by $d$ changes it by at most $Ld$.
# - Both minimisers exist, training finds $\hat f$ exactly, and the suprema below are measurable.
#
# Two quantities measure how far a sample can mislead:
#
# $$\begin{aligned}
# \mathfrak R_n &= \mathbb{E} \sup_{f} \frac1n \sum_i \sigma_i f(x_i), \\
# g &= M \sqrt{\log(1/\delta) / (2n)}.
# \end{aligned}$$
#
# The $\sigma_i$ are independent random signs, so the *Rademacher complexity* $\mathfrak R_n$ says how well the class can fit
# pure noise. The term $g$ allows for an unlucky sample, and $\delta$ is the chance that a bound is permitted to fail.
#
# We cite three textbook results, and nothing else beyond {doc}`soft_theory_risk`.
#
# 1. **McDiarmid's inequality** {cite:p}`mcdiarmid1989`. Let $\Phi$ be a function of $n$ independent examples, and let changing one
#    of them move it by at most $b$. Then $\Phi$ exceeds its mean by more than $\epsilon$ with probability at most
#    $\exp(-2\epsilon^2/(nb^2))$.
# 2. **Symmetrisation, with Talagrand's contraction lemma** {cite:p}`mohri2018`. The largest value of $R - \hat R_p$ in the class has a
#    mean of at most $2L\mathfrak R_n$. So has the largest value of $\hat R_p - R$.
# 3. **Pinsker's inequality** {cite:p}`mohri2018`. The *total variation* $\frac12 \sum_j |p_j - q_j|$ is at most
#    $\sqrt{\mathrm{KL}/2}$.
#
# <!-- claim: soft/lemma-b.1 -->
#
# ## Lemma B.1 fails for two tosses of a coin
#
# Lemma B.1 says that, with probability at least $1 - \delta$,
#
# $$|R(f) - \hat R_p(f)| \le 2L\mathfrak R_n + g.$$
#
# Let the input be a fair coin, 0 or 1, and let the label equal the input. The class holds only $f = 0$, so
# $\mathfrak R_n = 0$. The loss $|f - y|$ has $M = 1$ and $R = 1/2$. In two tosses $\hat R_p$ is $0$, $1/2$ or
# $1$, and half the time it is off by $1/2$. At $\delta = 2/5$ the lemma allows only {{ allowance:.3f }}. So it fails with
# probability $1/2$, where it promised at most $2/5$.

# %%
count, level = 2, 2 / 5  # try your own tosses and δ
allowance = formulas.printed_deviation(complexity=0, ceiling=1, n=count, delta=level)
chance = coins.deviation_miss(count, allowance)
print(f"The lemma allows {float(allowance):.3f}. That is passed with probability {float(chance):.3f}.")

# %% tags=["remove-input"]
show.expect(float(chance) == 1 / 2 and level == 2 / 5, "So it fails with probability $1/2$")

# %% tags=["remove-input"]
theory.reply(CLAIMS, "soft/lemma-b.1")

# %% [markdown]
# A deviation can go up or down, and each direction needs its own share of $\delta$.
#
# <!-- claim: soft/lemma-b.1-repaired -->
#
# ```{prf:lemma} B.1 in the paper, repaired
# :label: soft-lemma-b-1
# :nonumber:
# With probability at least $1 - \delta$, for every $f$ at once, $|R(f) - \hat R_p(f)|$ is at most
#
# $$2L\mathfrak R_n + M\sqrt{\log(2/\delta)/(2n)}.$$
# ```
#
# **Proof.** Changing one input moves the largest value of $R - \hat R_p$ by at most $M/n$, and its mean is at most
# $2L\mathfrak R_n$. By McDiarmid's inequality, it passes the stated bound with probability at most

# %% tags=["proof"]
M, n, delta = sp.symbols("M n delta", positive=True)


def mcdiarmid(epsilon, b):
    """The most that the chance can be of passing the mean by epsilon."""
    return sp.exp(sp.expand(-2 * epsilon**2 / (n * b**2)))


exact.identity(mcdiarmid(formulas.repaired_deviation(0, M, n, delta), M / n), delta / 2).rhs

# %% [markdown]
# The same goes for the other sign, and the two chances add up to $\delta$. $\blacksquare$
#
# The fault is mild. For the coin we can compute every probability exactly, for 1 to {{ most_tosses }} tosses and
# $\delta = 0.01, 0.02, \dots, 0.99$. The printed lemma fails in {{ failures }} of these {{ settings:, }} settings, and the
# repaired one in none. The smallest $\delta$ that fails is {{ smallest:.2f }}, far above the usual 0.05. At $\delta = 0.05$ the
# repair widens $g$ by {{ widening:.0% }}.

# %% tags=["hide-input"]
tosses, levels = range(1, 21), np.arange(1, 100) / 100
printed_fails, repaired_fails = (
    [
        level
        for count in tosses
        for level in levels
        if coins.deviation_miss(count, bound(0, 1, count, level)) > level
    ]
    for bound in (formulas.printed_deviation, formulas.repaired_deviation)
)
show.values(
    allowance=float(allowance),
    most_tosses=tosses[-1],
    failures=len(printed_fails),
    settings=len(tosses) * len(levels),
    smallest=min(printed_fails),
    widening=formulas.repaired_deviation(0, 1, 1, 0.05) / formulas.printed_deviation(0, 1, 1, 0.05) - 1,
)
show.expect(not repaired_fails, "the repaired one in none")
show.expect(min(printed_fails) > 0.2, "far above the usual 0.05")

# %% [markdown]
# ## Theorem 4.6, and a tighter bound
#
# Three numbers measure the quality of the soft labels. Each is a distance from $p$ to $q$, averaged over the sample: $D$ for the KL
# divergence, $h$ for the squared Hellinger distance, and $T$ for the total variation.
#
# <!-- claim: soft/theorem-4.6 -->
#
# ```{prf:theorem} 4.6 in the paper
# :label: soft-theorem-4-6
# :nonumber:
# With probability at least $1 - \delta$, the excess risk is at most
#
# $$\begin{aligned} &4L\mathfrak R_n + 2g \\ &+ M\left(2D + \sqrt{2D}\right) \\ &+ 2\sqrt{2MD}\,\sqrt{W}, \end{aligned}$$
#
# where
#
# $$\begin{aligned} W = {} &2L\mathfrak R_n + g \\ &+ R(f^*) + M\sqrt{2D}. \end{aligned}$$
# ```
#
# The paper's proof uses Lemma B.1, so mending it directly would put $\log(2/\delta)$ into $g$. That is not
# needed: the theorem is true as printed, because it follows from the next one. That one's proof is the textbook argument with the
# label error kept apart, and we claim no novelty for it.
#
# <!-- claim: soft/theorem-4.6-tighter -->
#
# ```{prf:theorem} A tighter bound that is always finite
# :label: soft-tighter
# :nonumber:
# With probability at least $1 - \delta$, the excess risk is at most
#
# $$2L\mathfrak R_n + 2g + \min(2MT,\, V),$$
#
# where
#
# $$V = 4\sqrt{Mh\hat R_p(f^*)} + 4Mh.$$
# ```
#
# ### Proof
#
# The idea is to walk from the true risk of $\hat f$ to that of $f^*$ through the sample, and to pay for each step.
# In the code, `fit` is $\hat f$ and `best` is $f^*$. A risk ending in `_p` or `_q` is a sample risk.

# %% tags=["proof"]
L, rad, g, D, h, T = sp.symbols(r"L \mathfrak{R}_n g D h T", positive=True)
fit, fit_p, fit_q = sp.symbols(r"R(\hat{f}) \hat{R}_p(\hat{f}) \hat{R}_q(\hat{f})", nonnegative=True)
best, best_p, best_q = sp.symbols(r"R(f^{*}) \hat{R}_p(f^*) \hat{R}_q(f^*)", nonnegative=True)
terms = formulas.Terms(
    complexity=L * rad,
    sampling=g,
    ceiling=M,
    kl=D,
    hellinger=h,
    total_variation=T,
    best_risk=best,
    best_sample_risk=best_p,
)
trained = proof.given("training minimises the soft-label risk", fit_q, best_q)

# %% [markdown]
# **Step 1: one random quantity.** Let $\Phi$ be the most by which the sample can understate a model's excess risk:
#
# $$\begin{aligned} \Phi = \sup_f \big[ &R(f) - R(f^*) \\ &- \hat R_p(f) + \hat R_p(f^*) \big]. \end{aligned}$$
#
# Each input enters through a difference of two losses. Replacing the input changes that difference by at most $2M$, and so
# $\Phi$ by at most $2M/n$. By McDiarmid's inequality, $\Phi$ passes its mean by $2g$ with probability at most

# %% tags=["proof"]
losses = sp.symbols(r"\ell_1:5", nonnegative=True)  # two models at the old input, then at the new one
room = [proof.given("the loss is at most M", loss, M).slack for loss in losses]
change = (losses[0] - losses[1]) - (losses[2] - losses[3])
bounded = proof.at_most(change, 2 * M, slack=room[0] + losses[1] + losses[2] + room[3])

exact.identity(mcdiarmid(2 * formulas.sampling_term(M, n, delta), bounded.right / n), delta).rhs

# %% [markdown]
# This is the only random step, and it needs only one direction. It involves the inputs alone, so the soft labels may
# depend on the hard labels, and on each other, in any way.
#
# **Step 2: the mean of $\Phi$.** The model $f^*$ is fixed before the sample is drawn, so its two terms cancel on average. The
# contraction lemma bounds the rest by $2L\mathfrak R_n$. It applies because a loss that is $L$-Lipschitz for each class is still so
# when averaged under $p$.

# %% tags=["proof"]
p, q, loss, distance = sp.symbols(r"p q \ell d", nonnegative=True)  # for one class; d is between two scores
step, mean_step = sp.symbols(r"\Delta \bar{\Delta}", real=True)  # the change in the loss, and its mean
lipschitz = proof.given("the loss is Lipschitz", step, L * distance)
averaged = proof.at_most(p * step, p * L * distance, slack=p * lipschitz.slack)
assert averaged.summed({p: 1, p * step: mean_step}).right == L * distance

Phi, mean_Phi = sp.symbols(r"\Phi \mathbb{E}\Phi", real=True)
supremum = proof.given("the definition of Φ", fit - best - fit_p + best_p, Phi)
lucky = proof.given("McDiarmid", Phi, mean_Phi + 2 * g)
contraction = proof.given("symmetrisation and contraction", mean_Phi, 2 * L * rad)
sampled = proof.at_most(
    supremum.left, formulas.estimation_term(terms), slack=supremum.slack + lucky.slack + contraction.slack
)
sampled

# %% [markdown]
# **Step 3: swap the labels, and swap them back.** It remains to bound $\hat R_p(\hat f) - \hat R_p(f^*)$. Under the soft labels
# that difference is at most 0, because training minimises $\hat R_q$. Swapping $p$ for $q$ changes any model's risk by at most
# $MT$, as we see by summing
#
# $$(p - q)\,\ell \le M\,\frac{|p - q| + (p - q)}{2}$$
#
# over classes and examples. One swap for each model costs $2MT$.

# %% tags=["proof"]
size = sp.Symbol("|p-q|", nonnegative=True)


def swap(first, second, first_risk, second_risk):
    """Going from one label distribution to the other lowers a risk by at most M T."""
    up, down = (
        proof.given("the definition of |·|", side, size).slack for side in (first - second, second - first)
    )
    below = proof.given("the loss is at most M", loss, M).slack
    each = proof.at_most(
        (first - second) * loss, M * (size + first - second) / 2, slack=(below * down + loss * up) / 2
    )
    return each.summed({p: 1, q: 1, size: 2 * T, first * loss: first_risk, second * loss: second_risk})


there, back = swap(p, q, fit_p, fit_q), swap(q, p, best_q, best_p)
by_variation = proof.at_most(fit_p - best_p, 2 * M * T, slack=there.slack + trained.slack + back.slack)
by_variation

# %% [markdown]
# **Step 4: the same in square roots.** By {prf:ref}`the sharp form <soft-sharp>`, each swap moves the square root of a risk by at
# most $\sqrt{Mh}$. Chain the two swaps and square, and the cost is $V$. Both costs are valid, so the lesser is. With step 2, this
# proves the tighter bound.

# %% tags=["proof"]
root = sp.sqrt
root_there = proof.given("the sharp form", root(fit_p) - root(fit_q), root(M * h))
root_back = proof.given("the sharp form", root(best_q) - root(best_p), root(M * h))
in_roots = proof.at_most(
    root(fit_p),
    root(best_p) + 2 * root(M * h),
    slack=root_there.slack + trained.through(root).slack + root_back.slack,
)
V = 4 * root(M * h * best_p) + 4 * M * h
by_hellinger = proof.at_most(fit_p - best_p, V, slack=in_roots.through(lambda x: x**2).slack)

assert {sp.expand(cost) for cost in formulas.label_term(terms).args} == {by_variation.right, V}

# %% [markdown]
# **Step 5: from total variation to KL.** Let one example have total variation $t$ and divergence $k$. Pinsker's inequality says that
# $2t^2 \le k$. Subtract the square $2(t - T)^2$ from its left side, which leaves it linear in $t$, and average over the sample.

# %% tags=["proof"]
t, k = sp.symbols("t k", nonnegative=True)
pinsker = proof.given("Pinsker", 2 * t**2, k)
linear = proof.at_most(4 * T * t - 2 * T**2, k, slack=pinsker.slack + 2 * (t - T) ** 2)
to_kl = linear.summed({1: 1, t: T, k: D}).through(lambda x: root(2 * x))
to_kl

# %% [markdown]
# **Step 6: Theorem 4.6.** Add up steps 2, 3 and 5. The printed bound has three more terms, and none can be negative. So it
# holds, and is never below the tighter bound. $\blacksquare$

# %% tags=["proof"]
W = 2 * L * rad + g + best + M * root(2 * D)
spare = 2 * L * rad + 2 * M * D + 2 * root(2 * M * D) * root(W)
theorem = proof.at_most(
    fit - best,
    formulas.printed_excess(terms),
    slack=sampled.slack + by_variation.slack + M * to_kl.slack + spare,
)
print("Rests on:", *sorted(theorem.rests_on), sep="\n  ")

# %% [markdown]
# <!-- fold: The paper's own proof is sound, apart from Lemma B.1 -->
#
# Grant Lemma B.1 for both models. The paper bounds the soft-label risk of $\hat f$ by $W$ (its equation 42), and puts that into
# Corollary B.3. The result is exactly its equation 11, with no slack to spare in the algebra.

# %% tags=["proof"]
fit_b1 = proof.given("Lemma B.1", fit - fit_p, 2 * L * rad + g)
best_b1 = proof.given("Lemma B.1", best_p - best, 2 * L * rad + g)
c = formulas.root_gap(M, D)
b3 = proof.given("Corollary B.3", fit_p - fit_q, formulas.risk_gap(fit_q, c))

equation_42 = proof.at_most(
    fit_q, W, slack=trained.slack + back.slack + best_b1.slack + M * (T + to_kl.slack)
)
as_in_the_paper = proof.at_most(
    fit - best,
    formulas.printed_excess(terms),
    slack=fit_b1.slack + b3.slack + 2 * c * equation_42.through(root).slack + equation_42.slack,
)

# %% [markdown]
# <!-- end fold -->
#
# <!-- claim: soft/theorem-4.6-rate -->
#
# ### How fast does the bound fall?
#
# Assume, as the paper does, that $\mathfrak R_n$ falls as $n^{-1/2}$. The paper then reads the term in $\sqrt W$ as falling as
# $n^{-1/4}$, and concludes that poor labels slow convergence. But that whole term is among the spare ones of step 6, so the excess
# risk does not need it.
#
# Nor does the printed bound converge that slowly. Write $W = W_\infty + C/\sqrt n$, where the limit $W_\infty$ is positive whenever
# $D$ is. The distance from $\sqrt W$ to its limit, multiplied by $\sqrt n$, tends to a constant:

# %%
C, W_limit = sp.symbols(r"C W_\infty", positive=True)
constant = sp.limit(root(n) * (root(W_limit + C / root(n)) - root(W_limit)), n, sp.oo)
assert constant.is_positive
constant

# %% [markdown]
# So at a fixed $D > 0$ the bound nears its limit as $n^{-1/2}$, and at $D = 0$ the term is absent. The authors could answer that
# $n^{-1/4}$ is a valid upper estimate, and describes the term while $C/\sqrt n$ is still much larger than $W_\infty$. That is so.
# What label quality certainly sets, as the paper also says, is the limit.
#
# ## A problem that we can solve exactly
#
# How far are the bounds from the real excess risk? Let the input be one of ten equally likely values, which we call *cells*. The label
# is one of five ratings, $0, 1/4, \dots, 1$, with a seeded random distribution in each cell. A model is any choice of one score
# for each cell, from 0 to 1 in steps of $0.001$. The loss is the squared error, so $M = 1$ and $L$ is just under 2.
#
# The true risk is then a finite sum, and training is a separate search in each cell. The Rademacher complexity splits by cell too: the
# best model scores 1 where the signs add up to something positive, and 0 elsewhere. If $N$ is the number of examples in a cell and $S_N$
# the sum of their signs,
#
# $$\mathfrak R_n = \frac{10}{2n}\, \mathbb{E}\,|S_N|.$$
#
# At $n = 100$ this gives {{ formula:.4f }}, and a simulation of the definition agrees: {{ simulated:.4f }}, with standard error
# {{ error:.4f }}.
#
# We train on four kinds of label. Three give the drawn rating a weight of 0.9, and share the rest among the most probable other
# rating (T1OC), the two most probable (T2OC), or all four (smoothing).

# %%
problem = cells.ratings()
weight = 0.9  # try your own
DELTA, REPEATS = 0.05, 200
rules = {
    "Hard": cells.top_other(1, 1.0),
    "Smoothing": cells.top_other(4, weight),
    "T1OC": cells.top_other(1, weight),
    "T2OC": cells.top_other(2, weight),
}
sizes = [10**power for power in range(1, 8)]
runs = {
    name: [problem.trials(rule, size, repeats=REPEATS, delta=DELTA, seed=i) for i, size in enumerate(sizes)]
    for name, rule in rules.items()
}
for name, trials in runs.items():
    excess = np.median(trials[-1].excess)
    print(f"{name}: a median excess risk of {excess:.1e} with {sizes[-1]:,} examples")


# %% tags=["hide-input"]
def medians(trials):
    """The printed bound, the tighter bound and the real excess risk: three arrays, with one value a setting."""
    printed = [formulas.printed_excess(trial.terms) for trial in trials]
    tighter = [formulas.tighter_excess(trial.terms) for trial in trials]
    return np.median([printed, tighter, [trial.excess for trial in trials]], axis=2)


def draw(ax, x, trials, title):
    printed, tighter, real = medians(trials)
    low, high = np.quantile([trial.excess for trial in trials], [0.05, 0.95], axis=1)
    ax.plot(x, printed, "s--", color=style.RED, markersize=4, label="Theorem 4.6")
    ax.plot(x, tighter, "^-", color=style.GREEN, markersize=4, label="tighter bound")
    ax.plot(x, real, "o-", color=style.BLUE, markersize=4, label="real excess risk")
    ax.fill_between(x, low, high, color=style.BLUE, alpha=0.2, linewidth=0)
    ax.set(xscale="log", yscale="log", title=title + (" (Theorem 4.6: ∞)" if np.isinf(printed).all() else ""))
    ax.minorticks_off()


fig, axes = plt.subplots(2, 2, figsize=(6.5, 5.8), sharex=True, sharey=True)
for ax, (name, trials) in zip(axes.flat, runs.items(), strict=True):
    draw(ax, sizes, trials, name)
axes[0, 0].set_ylim(1e-6, 50)
plt.setp(axes[1], xlabel="sample size $n$")
plt.setp(axes[:, 0], ylabel="excess risk")
fig.legend(*axes[0, 1].get_legend_handles_labels(), loc="outside upper center", ncols=3)
show.figure(
    fig,
    caption=rf"The two bounds at $\delta = {DELTA}$ against the real excess risk, on the constructed ratings problem. "
    f"Lines are medians of {REPEATS} samples, and bands hold the central 90%.",
    alt="Four log-log panels. The bounds level off high above the real excess risk. The real excess risk keeps "
    "falling for hard labels and levels off for the three soft labels.",
    anchor="soft-bounds-by-size",
)

# %% [markdown]
# Theorem 4.6 is finite only for smoothing, for a reason given in {doc}`soft_theory_hellinger`. Even with ten million examples it is
# {{ printed_floor }} there, though no excess risk can pass $M = 1$. The tighter bound is finite for all four labels, but ends
# between {{ lowest_floor:.2f }} and {{ highest_floor:.2f }}, which is still above 1.
#
# Both bounds charge for each label's distance from $p$, as if all the errors pointed the same way. A hard label
# is far from $p$, yet its errors average out, so its real excess risk keeps falling. The soft labels are wrong on
# average, so theirs levels off. With 100 examples all three are a little ahead of hard labels, and with ten million all three are
# far behind. The bounds show neither effect. Whether T1OC and T2OC help is a question for {doc}`experiment <soft_labels_findings>`.

# %% tags=["hide-input"]
printed, tighter, real = (
    pd.DataFrame(values, index=list(runs), columns=sizes)
    for values in np.stack([medians(trials) for trials in runs.values()], axis=1)
)
table = real[[100, 10**4, 10**7]].map("{:.1e}".format).rename(columns="n = {:,}".format)
show.table(table, caption="The real excess risk in the figure. Lower is better.", anchor="soft-excess-risks")

rng = np.random.default_rng(0)
sums = (rng.choice([-1, 1], (4000, 100, 1)) * np.eye(10)[rng.integers(10, size=(4000, 100))]).sum(axis=1)
simulated = sums.clip(min=0).sum(axis=1) / 100
error = simulated.std() / np.sqrt(len(simulated))
show.values(
    formula=problem.rademacher(100),
    simulated=simulated.mean(),
    error=error,
    printed_floor=f"{printed.loc['Smoothing', 10**7]:.2f}",
    lowest_floor=tighter[10**7].min(),
    highest_floor=tighter[10**7].max(),
)
soft = real.drop(index="Hard")
show.expect(
    abs(simulated.mean() - problem.rademacher(100)) < 3 * error, "a simulation of the definition agrees"
)
show.expect(1.99 < problem.lipschitz < 2 and problem.loss.max() == 1, "is just under 2")
show.expect(
    list(printed.index[np.isfinite(printed).any(axis=1)]) == ["Smoothing"], "finite only for smoothing"
)
show.expect(tighter.min(axis=None) > 1, "both allow more than the largest possible excess risk")
show.expect(np.isfinite(tighter).all(axis=None) and tighter[10**7].min() > 1, "which is still above 1")
show.expect(real.loc["Hard"].is_monotonic_decreasing, "its real excess risk keeps falling")
show.expect((soft[10**7] > 0.9 * soft[10**6]).all(), "so theirs levels off")
show.expect((soft[100] < real.loc["Hard", 100]).all(), "all three are a little ahead of hard labels")
show.expect((soft[10**7] > 100 * real.loc["Hard", 10**7]).all(), "all three are far behind")

# %% [markdown]
# ### As the labels improve
#
# The bounds do become informative for better labels. Fix $n$, start from perfect soft labels, and spoil them by an amount
# $\epsilon$ in one of two ways. On the left, the truth is mixed with a share $\epsilon$ of the hard label. That is all
# variance, in the sense of {prf:ref}`Theorem 4.1 <soft-theorem-4-1>`. On the right, the hard label's class keeps its true probability, and
# the other classes move a share $\epsilon$ of the way to being equal. That is all bias.


# %% tags=["hide-input"]
def variance_only(epsilon):
    return lambda p, y: softlabels.mix(y, p, epsilon)


def bias_only(epsilon):
    def rule(p, y):
        others = p * (1 - softlabels.one_hot(y, 5))
        hint = (1 - epsilon) * others / others.sum(axis=1, keepdims=True)
        return softlabels.mix(y, hint + epsilon * softlabels.uniform_other(y, 5), p[np.arange(len(p)), y])

    return rule


errors, SIZE = np.geomspace(0.003, 0.9, 8), 100_000
spoiled = {
    name: [problem.trials(spoil(e), SIZE, repeats=REPEATS, delta=DELTA, seed=i) for i, e in enumerate(errors)]
    for name, spoil in (("All variance", variance_only), ("All bias", bias_only))
}

fig, axes = plt.subplots(1, 2, figsize=(6.5, 3.7), sharey=True)
for ax, (name, trials) in zip(axes, spoiled.items(), strict=True):
    draw(ax, errors, trials, name)
    ax.set_xlabel(r"label error $\epsilon$")
axes[0].set(ylabel="excess risk", ylim=(1e-8, 20))
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
show.figure(
    fig,
    caption=f"The same constructed problem with {SIZE:,} examples, as label quality varies. Medians and central 90% "
    f"of {REPEATS} samples. The real excess risk leaves the chart where it is zero or nearly so.",
    alt="Two log-log panels. Both bounds rise with label error, the tighter one always lower. The real excess "
    "risk is far below both, and is much larger under bias than under variance.",
    anchor="soft-bounds-by-quality",
)
noisy, biased = (medians(trials) for trials in spoiled.values())  # rows: printed, tighter, real
show.values(
    noisy_bound=noisy[1, -1],
    biased_bound=biased[1, -1],
    real_ratio=round(biased[2, -1] / noisy[2, -1]),
)
show.expect(max(noisy[0, 0], biased[0, 0]) < 0.2, "Both bounds fall well below 1 as the labels improve")
show.expect(noisy[1, -1] > biased[1, -1], "the tighter bound is higher for the noisy labels")
show.expect(biased[2, -1] > 10 * noisy[2, -1], "Yet the biased labels do the real harm")

# %% [markdown]
# Both bounds fall well below 1 as the labels improve, until the terms for a finite sample take over. But they do not tell noise from
# bias. At $\epsilon = 0.9$ the tighter bound is higher for the noisy labels, {{ noisy_bound:.2f }} against {{ biased_bound:.2f }}.
# Yet the biased labels do the real harm: their excess risk is {{ real_ratio:, }} times as large.
#
# ## Can the bound be strained?
#
# A bound at level $\delta = 0.05$ should hold in 95% of samples. Bounds as loose as these would pass that test
# with almost any constants, so we add four problems built to strain them. Each has two classes, and a loss of 1 for naming the wrong one.
# In the first two the labels are true, so only the terms for a finite sample matter. In the last two the sample is huge, and the soft
# labels favour the wrong class by a hair.
#
# To show that this test can fail, we also try a bound that we broke on purpose. It is the tighter bound with the term
# $2L\mathfrak R_n$ removed, and with $2MT$ halved.

# %% tags=["hide-input"]
groups = {"ratings": [trial for trials in (runs | spoiled).values() for trial in trials]}
for name, (strained, rule, size) in cells.stress_tests().items():
    groups[name] = [strained.trials(rule, size, repeats=1000, delta=DELTA, seed=1)]


def outcomes(trial):
    terms, tighter = trial.terms, formulas.tighter_excess(trial.terms)
    broken = formulas.tighter_excess(replace(terms, complexity=0, total_variation=terms.total_variation / 2))
    return {
        "Theorem 4.6": np.mean(trial.excess <= formulas.printed_excess(terms)),
        "Tighter": np.mean(trial.excess <= tighter),
        "Broken": np.mean(trial.excess <= broken),
        "Closest": np.max(trial.excess / tighter),
    }


worst = {"Theorem 4.6": "min", "Tighter": "min", "Broken": "min", "Closest": "max"}
shares = pd.DataFrame(
    {name: pd.DataFrame(map(outcomes, trials)).agg(worst) for name, trials in groups.items()}
).T
show.table(
    shares.map("{:.1%}".format),
    caption="The share of constructed samples in which each bound holds; an infinite bound counts as holding. *Closest* is the "
    "largest excess risk seen, as a share of the tighter bound. The first row is the worst of the settings in the two figures above.",
    anchor="soft-coverage",
)
show.values(broken_problems=int((shares["Broken"] < 1 - DELTA).sum()), closest=shares["Closest"].max())
show.expect(
    (shares[["Theorem 4.6", "Tighter"]] >= 1 - DELTA).all(axis=None),
    "Both proved bounds pass on every problem",
)
show.expect(shares["Broken"].min() < 1 - DELTA, "the broken one fails on")
show.expect(shares["Closest"].max() > 0.98, "almost no room to shrink")

# %% [markdown]
# Both proved bounds pass on every problem, and the broken one fails on {{ broken_problems }}. The excess risk reaches
# {{ closest:.1% }} of the tighter bound, which leaves almost no room to shrink $2MT$ in general.
#
# The factor 2 in $2g$ is tested exactly, below. Take a fair coin and two models, one losing on heads and one on tails. We list every
# outcome of $n$ tosses, and add up the chance that $\Phi$ passes its mean by what the bound allows.
#
# ## The checks
#
# These are the checks that {doc}`the ledger <ledger>` reports.

# %% tags=["hide-input"]
verdicts = theory.checks(CLAIMS, "soft_theory_generalisation")
show.expect(verdicts["soft/theorem-4.6"] == "holds", "Theorem 4.6 holds")
show.expect(verdicts["soft/lemma-b.1"] == "refuted", "Lemma B.1, which is false by a small constant")
show.expect(verdicts["soft/theorem-4.6-tighter"] == "holds", "a tighter bound that is always finite")
show.expect(verdicts["soft/theorem-4.6-rate"] == "holds", "Nor does the printed bound converge that slowly")

# %% [markdown]
# ## What rests on what
#
# | Step | Established by |
# |---|---|
# | McDiarmid's inequality; symmetrisation and contraction; Pinsker's inequality | cited |
# | Every identity and inequality of steps 1 to 6, the paper's own proof, and the rate | sympy, for any number of classes |
# | The cost of a swap in square roots | {prf:ref}`the sharp form <soft-sharp>`, proved in sympy |
# | A supremum moves no more than its terms do, and the terms of $f^*$ have mean 0 | argued in the text |
# | The counterexample to Lemma B.1 | exact arithmetic |
# | How often the bounds hold | seeded simulation, with two and five classes |
#
# ## Exercises
#
# ```{exercise}
# :label: soft-exercise-mean-label
# Suppose each soft label is made from its own example alone, and let $\bar q(x)$ be its mean over the hard
# label. Show that the excess risk is at most $2L\mathfrak R_n + 2g + 2M\bar T$ with probability $1-\delta$, where
# $\bar T$ is the mean over inputs of the total variation between $p$ and $\bar q$. What does it say of hard labels?
# ```
#
# ```{solution} soft-exercise-mean-label
# :class: dropdown
# Now the pairs $(x_i, q_i)$ are independent, and $\hat R_q$ has as its mean the risk $R_{\bar q}$ under
# $\bar q$. Run steps 1 and 2 on $R_{\bar q} - \hat R_q$. With $\hat R_q(\hat f) \le \hat R_q(f^*)$ it bounds
# $R_{\bar q}(\hat f) - R_{\bar q}(f^*)$ by $2L\mathfrak R_n + 2g$. Two swaps between $\bar q$ and $p$ add
# $2M\bar T$. Hard labels have $\bar q = p$, so this bound goes to 0, as their excess risk does in the figure.
# The next chapter studies $\bar q$.
# ```
#
# ```{exercise}
# :label: soft-exercise-which-term
# Both $2MT$ and $V$ appear in the tighter bound. Find a case where $V$ is the smaller.
# ```
#
# ```{solution} soft-exercise-which-term
# :class: dropdown
# Take a loss that is 0 on both of two classes for $f^*$, so $V = 4Mh$. With $p = (1/2, 1/2)$ and
# $q = (1/2 + \epsilon, 1/2 - \epsilon)$, $h$ is about $\epsilon^2$ while $T = \epsilon$. For small $\epsilon$,
# $4M\epsilon^2 < 2M\epsilon$. The Hellinger form wins when the best risk is small and the labels are close.
# ```
