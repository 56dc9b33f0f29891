# %% [markdown]
# # From label error to risk
#
# **Question.** A model's *risk* is its mean loss. If we measure it against soft labels $q$ in place of the true class
# probabilities $p$, how far off can it be? Lemma 4.4 of {cite:t}`sugiyama2025` bounds the error by the KL divergence
# from $p$ to $q$. Three more results recast that bound for use in the paper's main theorem.
#
# **Answer.** Lemma 4.4 and Corollaries 4.5 and B.3 hold. The lemma's constant 2 can be lowered to 1, and no further.
# Lemma B.2 has a misprint, which affects nothing else.
#
# **You need** the {doc}`primer <primer>`, soft labels from {doc}`soft_theory_decomposition`, and the Cauchy–Schwarz
# inequality.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from properlabels.claims.soft.theory import CLAIMS
from properlabels.report import show, style, theory
from properlabels.theory.soft import cases

style.use()

# %% tags=["proof"]
import sympy as sp

from properlabels.theory import proof
from properlabels.theory.soft import exact, formulas

# %% [markdown]
# ## One input, two classes
#
# Let the first class be certain, $p = (1, 0)$, and let the soft label doubt it a little:
# $q = (1-\epsilon, \epsilon)$. A model loses nothing if the class is the first, and $M$ if it is the second. Its risk is
# $R_p = 0$ under the truth and $R_q = M\epsilon$ under the soft label. The KL divergence is $-\log(1-\epsilon)$, a little
# over $\epsilon$.
#
# So the *square roots* of the risks differ by almost exactly $\sqrt{M\,\mathrm{KL}}$. The paper allows
# $\sqrt{2M\,\mathrm{KL}}$. We shall see that no example does worse than this one.
#
# ## The statement
#
# Inputs $x$ have any distribution, and $\mathbb{E}_x$ is the mean over it. At each input, $p$ and $q$ are two distributions
# over the classes $j$. A fixed model has a loss $\ell$ that depends on $x$ and $j$, and lies between 0 and $M$. Its two risks are
#
# $$\begin{aligned}
# R_p &= \mathbb{E}_x \textstyle\sum_j p_j \ell, \\
# R_q &= \mathbb{E}_x \textstyle\sum_j q_j \ell.
# \end{aligned}$$
#
# We compare $p$ with $q$ in three ways:
#
# $$\begin{aligned}
# \mathrm{KL} &= \mathbb{E}_x \textstyle\sum_j p_j \log(p_j/q_j), \\
# H^2 &= \mathbb{E}_x \textstyle\sum_j (\sqrt{p_j} - \sqrt{q_j})^2, \\
# B &= \mathbb{E}_x \textstyle\sum_j \sqrt{p_j q_j}.
# \end{aligned}$$
#
# $H$ is the *Hellinger distance*. Unlike KL, it is always finite. $B$ is the *affinity*, or Bhattacharyya coefficient: 1 if
# the distributions are equal, and 0 if they share no class. Expanding the square shows that $H^2 = 2 - 2B$.
#
# <!-- claim: soft/lemma-4.4 -->
#
# ```{prf:lemma} 4.4 in the paper
# :label: soft-lemma-4-4
# :nonumber:
# $$\left|\sqrt{R_p} - \sqrt{R_q}\right| \le \sqrt{2M\,\mathrm{KL}}.$$
# ```
#
# The lemma mentions only that the loss is at most $M$; that it is at least 0 comes from the paper's section 2.1. Plain
# cross-entropy has no such $M$ unless predictions are kept away from 0, as the paper's appendix E notes.
#
# We prove a stronger statement, by standard means, and get the lemma from it.
#
# <!-- claim: soft/lemma-4.4-sharp -->
#
# ```{prf:proposition} The sharp form
# :label: soft-sharp
# :nonumber:
# $$\left(\sqrt{R_p} - \sqrt{R_q}\right)^2 \le M(1 - B^2),$$
#
# and $1 - B^2$ is at most $H^2$, and at most $1 - e^{-\mathrm{KL}} \le \mathrm{KL}$. Neither $MH^2$ nor
# $M\,\mathrm{KL}$ can be multiplied by a constant below 1.
# ```
#
# ## Proof
#
# The computer algebra system sympy checks every step. The *slack* of an inequality is its right side less its left.
# `proof.at_most` accepts an inequality only if we write its slack as something that cannot be negative, built from squares
# and the slacks of earlier steps. `proof.given` admits a hypothesis or a cited theorem, by name. A wrong step stops this page
# from being built.
#
# Below, `p`, `q` and `loss` stand for one term of the sums above, and `totals` says what each kind of term adds up to. This covers
# any number of classes. We take $p_j$ and $q_j$ to be positive. Zeros follow by continuity, unless KL is infinite, when a
# bound by KL says nothing.
#
# **Step 1: both risks are at most $M$.** This holds term by term, and so in the sum.

# %% tags=["proof"]
p, q, M = sp.symbols("p q M", positive=True)
loss, R_p, R_q, B, KL = sp.symbols(r"\ell R_p R_q B \mathrm{KL}", nonnegative=True)
totals = {p: 1, q: 1, p * loss: R_p, q * loss: R_q, sp.sqrt(p * q): B, p * sp.log(p / q): KL}

bounded = proof.given("the loss is at most M", loss, M)
p_below = proof.at_most(p * loss, p * M, slack=p * bounded.slack).summed(totals)
q_below = proof.at_most(q * loss, q * M, slack=q * bounded.slack).summed(totals)
p_below

# %% [markdown]
# **Step 2: bound the affinity.** Put $m = M - \ell$, and split each term of $MB$ in two:
#
# $$M\sqrt{pq} = \sqrt{p\ell \cdot q\ell} + \sqrt{pm \cdot qm}.$$
#
# Apply Cauchy–Schwarz to each half, over inputs and classes together. The sums of $p\ell$ and $pm$ are $R_p$ and $M - R_p$. Call
# their square roots $a$ and $\bar a$, and those for $q$ likewise $c$ and $\bar c$. Then $MB \le ac + \bar a\bar c$.

# %% tags=["proof"]
m = bounded.slack
exact.identity(sp.sqrt(p * loss * q * loss) + sp.sqrt(p * m * q * m), (loss + m) * sp.sqrt(p * q))

a, a_bar = sp.sqrt(R_p), sp.sqrt(p_below.slack)
c, c_bar = sp.sqrt(R_q), sp.sqrt(q_below.slack)
overlap = a * c + a_bar * c_bar
cauchy = proof.given("Cauchy–Schwarz", M * B, overlap)

# %% [markdown]
# **Step 3: a sum of squares.** Apart from the slack of step 2, the two sides of the sharp form differ by
#
# $$\frac{ac}{M}\left[(a-c)^2 + (\bar a - \bar c)^2\right].$$

# %% tags=["proof"]
squares = a * c * ((a - c) ** 2 + (a_bar - c_bar) ** 2)
sharp = proof.at_most((a - c) ** 2, M * (1 - B**2), slack=((overlap + M * B) * cauchy.slack + squares) / M)
sharp

# %% [markdown]
# **Step 4: from affinity to Hellinger distance.** Since $H^2 = 2 - 2B$, the slack of $1 - B^2 \le H^2$ is a square. The code also
# confirms that the library's formula for the sharp bound is the one just proved.

# %% tags=["proof"]
exact.identity((sp.sqrt(p) - sp.sqrt(q)) ** 2, p + q - 2 * sp.sqrt(p * q))
by_hellinger = proof.at_most(1 - B**2, 2 - 2 * B, slack=(1 - B) ** 2)
exact.identity(formulas.sharp_root_gap(M, 2 - 2 * B) ** 2, sharp.right)
by_hellinger

# %% [markdown]
# **Step 5: from affinity to KL.** All we need is $\log t \le t - 1$. Its slack is 0 at $t = 1$, and has a derivative with the sign
# of $t - 1$. Put $k = e^{-\mathrm{KL}/2}$, take $t = \sqrt{q/p}\,/\,k$, multiply by $p$ and sum. The left side adds up to 0,
# and the right side to $B/k - 1$.

# %% tags=["proof"]
t = sp.Symbol("t", positive=True)
tangent = proof.by_slope(sp.log(t), t - 1, variable=t, equal_at=1)

k = sp.exp(-KL / 2)
each = proof.at_most(
    p * (KL - sp.log(p / q)) / 2, sp.sqrt(p * q) / k - p, slack=p * tangent.at({t: sp.sqrt(q / p) / k}).slack
)
affinity = proof.at_most(k, B, slack=k * each.summed(totals).slack)
affinity

# %% [markdown]
# Squaring gives $1 - B^2 \le 1 - e^{-\mathrm{KL}}$. The same tangent, at $t = k^2$, shows that this is at most KL. At $t = k$ it
# gives $H^2 \le \mathrm{KL}$, which we shall use later.

# %% tags=["proof"]
by_exponential = proof.at_most(1 - B**2, 1 - k**2, slack=(B + k) * affinity.slack)
by_kl = proof.at_most(1 - B**2, KL, slack=by_exponential.slack + tangent.at({t: k**2}).slack)
hellinger_below_kl = proof.at_most(2 - 2 * B, KL, slack=2 * affinity.slack + 2 * tangent.at({t: k}).slack)
by_kl

# %% [markdown]
# **Step 6: Lemma 4.4.** Chain steps 3 and 5, and take square roots. A whole $M\,\mathrm{KL}$ is left over in the slack.

# %% tags=["proof"]
stated = formulas.root_gap(M, KL)
lemma = proof.at_most((a - c) ** 2, stated**2, slack=sharp.slack + M * by_kl.slack + M * KL).through(sp.sqrt)
print("Rests on:", "; ".join(sorted(lemma.rests_on)))
lemma

# %% [markdown]
# **Step 7: no constant below 1 will do.** In the opening example, divide the squared gap by $M\,\mathrm{KL}$ and
# by $MH^2$. Both ratios tend to 1 as $\epsilon$ shrinks. $\blacksquare$

# %%
e = sp.Symbol("epsilon", positive=True)
truth, label, losses = exact.proportions(1, 0), [1 - e, e], [0, M]
squared_gap = (sp.sqrt(exact.risk(truth, losses)) - sp.sqrt(exact.risk(label, losses))) ** 2
limits = [sp.limit(squared_gap / (M * d(truth, label)), e, 0) for d in (exact.kl, exact.squared_hellinger)]
limits

# %% tags=["remove-input"]
show.expect(limits == [1, 1], "Both ratios tend to 1")

# %% [markdown]
# <!-- fold: The paper's own proof is sound too, and shows where its 2 comes from -->
#
# The paper writes $p - q$ as $(\sqrt p + \sqrt q)(\sqrt p - \sqrt q)$. With $S_p$ and $S_q$ for the mean squared losses,
# Cauchy–Schwarz then gives its equation 19:
#
# $$|R_p - R_q| \le \left(\sqrt{S_p} + \sqrt{S_q}\right) H.$$
#
# Its equation 20 bounds $\ell^2$ by $2M\ell$, where $M\ell$ would do. Dividing by the sum of the root risks gives equation 23,
# and $H^2 \le \mathrm{KL}$ ends the proof. We check one sign, since the other is the same with $p$ and $q$ exchanged.

# %% tags=["proof"]
S_p, S_q, H = sp.symbols("S_p S_q H", nonnegative=True)
moments = totals | {p * loss**2: S_p, q * loss**2: S_q}
equation_19 = proof.given("Cauchy–Schwarz", R_p - R_q, (sp.sqrt(S_p) + sp.sqrt(S_q)) * H)
equation_20 = proof.at_most(loss**2, 2 * M * loss, slack=loss * bounded.slack + M * loss)
root_p, root_q = (
    proof.at_most(mass * loss**2, 2 * M * mass * loss, slack=mass * equation_20.slack)
    .summed(moments)
    .through(sp.sqrt)
    for mass in (p, q)
)
equation_21 = proof.at_most(
    (a + c) * (a - c),
    (a + c) * formulas.root_gap(M, H**2),
    slack=equation_19.slack + H * (root_p.slack + root_q.slack),
)

x, y = sp.symbols("x y", positive=True)  # the root risks; if both are 0 there is nothing to prove
divided = equation_21.at({R_p: x**2, R_q: y**2}).slack / (x + y)
equation_23 = proof.at_most(x - y, formulas.root_gap(M, H**2), slack=divided)
defined = proof.given("the definition of H", H**2, 2 - 2 * B)
to_kl = proof.at_most(2 * M * H**2, 2 * M * KL, slack=2 * M * (defined.slack + hellinger_below_kl.slack))
equation_24 = proof.at_most(x - y, stated, slack=equation_23.slack + to_kl.through(sp.sqrt).slack)

# %% [markdown]
# <!-- end fold -->
#
# ## On a sample
#
# Now take $n$ training examples. Write $\hat R_p$ and $\hat R_q$ for the two risks averaged over them, $D$ for their mean KL
# divergence, and $h$ for their mean squared Hellinger distance.
#
# <!-- claim: soft/corollary-4.5 -->
#
# ```{prf:corollary} 4.5 in the paper
# :label: soft-corollary-4-5
# :nonumber:
# For every sample and every model,
#
# $$\left|\sqrt{\hat R_p} - \sqrt{\hat R_q}\right| \le \sqrt{2MD}.$$
# ```
#
# **Proof.** The lemma allows any distribution of inputs, so give each example the probability $1/n$. These add up to 1,
# and turn every $\mathbb{E}_x$ into a mean over the sample. $\blacksquare$

# %% tags=["proof"]
i, n = sp.symbols("i n", integer=True, positive=True)
value, examples = sp.IndexedBase("v")[i], (i, 1, n)  # v is any of the sums over classes
exact.identity(sp.Sum(1 / n, examples).doit(), 1)
exact.identity(sp.Sum(value / n, examples), sp.Sum(value, examples) / n)

sample_p, sample_q, D = sp.symbols(r"\hat{R}_p \hat{R}_q D", nonnegative=True)
corollary = lemma.at({R_p: sample_p, R_q: sample_q, KL: D})
corollary

# %% [markdown]
# One detail needs care. A soft label depends on the hard label, so two examples with the same input may carry
# different $q$. That is why we take the example's *number* as the input. Nothing here is random: the corollary holds however
# the labels were made.
#
# ## Without the square roots
#
# <!-- claim: soft/lemma-b.2 -->
#
# **Lemma B.2** is meant to bound the gap between the risks themselves, but it has a misprint. It is printed as
#
# $$\begin{aligned} &\left|\sqrt{R_p} - \sqrt{R_q}\right| \\ &\quad \le \left(2\sqrt{R_p} + c\right) c, \end{aligned}$$
#
# with $c^2 = 2MH^2$ in equation 29 and $c^2 = 2M\,\mathrm{KL}$ in equation 30. This cannot be right. Divide
# the loss by 100, and the left side shrinks tenfold while the right shrinks a hundredfold. So a small enough loss breaks it.
#
# Take $p = (1, 0)$, $q = (1/2, 1/2)$ and losses $(0, 1/8)$. The left side is {{ left:.3f }}, which is above both right sides:
# {{ by_hellinger:.3f }} and {{ by_kl:.3f }}.

# %%
truth, label, losses = exact.proportions(1, 0), exact.proportions(1, 1), [0, 1 / 8]  # try your own
left = abs(sp.sqrt(exact.risk(truth, losses)) - sp.sqrt(exact.risk(label, losses)))
roots = [formulas.root_gap(max(losses), d(truth, label)) for d in (exact.squared_hellinger, exact.kl)]
rights = [float(formulas.risk_gap(exact.risk(truth, losses), root)) for root in roots]
print(f"Left side: {float(left):.3f}. Right sides: {rights[0]:.3f} and {rights[1]:.3f}.")

# %% tags=["remove-input"]
show.values(left=float(left), by_hellinger=rights[0], by_kl=rights[1] if np.isfinite(rights[1]) else "∞")
show.expect(float(left) > max(rights), "which is above both right sides")

# %% tags=["remove-input"]
theory.reply(CLAIMS, "soft/lemma-b.2")

# %% [markdown]
# The paper's proof arrives at $|R_p - R_q|$ on the left, and that version is true.
#
# <!-- claim: soft/lemma-b.2-repaired -->
#
# ```{prf:lemma} B.2 in the paper, repaired
# :label: soft-lemma-b-2
# :nonumber:
# For any $c \ge \sqrt{MH^2}$, and so for both of the paper's choices,
#
# $$|R_p - R_q| \le \left(2\sqrt{R_p} + c\right) c.$$
#
# The same holds with $R_q$ under the root.
# ```
#
# **Proof.** Put $d = \sqrt{R_q} - \sqrt{R_p}$. By {prf:ref}`the sharp form <soft-sharp>`, neither $d$ nor $-d$ is above $c$. Each sign of
# $R_q - R_p$ then has a slack that cannot be negative. The bound on $d$ is symmetric in $p$ and $q$, so their roles can be
# exchanged. $\blacksquare$

# %% tags=["proof"]
c, d = sp.Symbol("c", nonnegative=True), sp.sqrt(R_q) - sp.sqrt(R_p)
up, down = proof.given("the sharp form", d, c), proof.given("the sharp form", -d, c)
allowed = formulas.risk_gap(R_p, c)
proof.at_most(R_p - R_q, allowed, slack=2 * sp.sqrt(R_p) * down.slack + c**2 + d**2)
proof.at_most(R_q - R_p, allowed, slack=(2 * sp.sqrt(R_p) + down.slack) * up.slack)

# %% [markdown]
# <!-- claim: soft/corollary-b.3 -->
#
# ```{prf:corollary} B.3 in the paper
# :label: soft-corollary-b-3
# :nonumber:
# With $c^2 = 2Mh$ (equation 32) or $c^2 = 2MD$ (equation 33),
#
# $$\left|\hat R_p - \hat R_q\right| \le \left(2\sqrt{\hat R_q} + c\right) c.$$
# ```
#
# This is the repaired lemma on a sample, and the paper prints it correctly. It shows what the square roots were for.
# Where the risk is near 0, label error costs about $c^2$, which for good labels is much less than $c$.
#
# ## How tight is the bound?
#
# We draw thousands of small problems at random, each with three inputs and 2 to 10 classes. In two of three, the loss is chosen to
# hurt: it is $M$ on the classes that one distribution favours, and 0 elsewhere. For each problem we find the least constant that could
# stand in place of the lemma's 2.

# %% tags=["hide-input"]
problems = cases.populations()
visible = (problems.kl > 1e-4) & (problems.kl < 20)
divergences = problems.kl[visible]
needed = (problems.root_gap**2 / problems.ceiling)[visible] / divergences
grid = np.geomspace(1e-4, 20, 200)

fig, ax = plt.subplots(figsize=(6, 3.8))
ax.scatter(divergences, needed, s=5, alpha=0.35)
ax.plot(grid, np.full_like(grid, 2), "--", color=style.RED, label="Lemma 4.4 as printed")
ax.plot(grid, -np.expm1(-grid) / grid, color=style.BLACK, label=r"sharp: $(1 - e^{-\mathrm{KL}})\,/\,$KL")
ax.set(xscale="log", xlabel="KL divergence (nats)", ylabel="constant needed", ylim=(0, 2.15))
fig.legend(loc="outside upper center", ncols=2)
show.figure(
    fig,
    caption=rf"The squared gap between root risks, divided by $M\,\mathrm{{KL}}$. Each dot is one of the {visible.sum():,} "
    "constructed problems whose divergence falls in the range drawn.",
    alt="Dots fill the region under a curve that starts at 1 and falls with KL. The printed constant, 2, is "
    "far above them all.",
    anchor="soft-constant-needed",
)
closest = (needed * divergences / -np.expm1(-divergences)).max()
show.expect(abs(closest - 1) < 1e-6, "Some dots reach the sharp curve and none crosses it")

# %% [markdown]
# Some dots reach the sharp curve and none crosses it. Our opening example is of that kind. The curve falls at large divergence
# because a gap between risks cannot exceed $M$, however large KL becomes.
#
# ## The checks
#
# Apart from its proof, each claim has a check that tries to break it with numbers. {doc}`The ledger <ledger>` reports these same checks.
# A case is *on the edge of the simplex* if some class has probability exactly 0, which is where such formulas tend to fail.

# %% tags=["hide-input"]
verdicts = theory.checks(CLAIMS, "soft_theory_risk")
show.expect(
    all(verdicts[f"soft/{name}"] == "holds" for name in ("lemma-4.4", "corollary-4.5", "corollary-b.3")),
    "Lemma 4.4 and Corollaries 4.5 and B.3 hold",
)
show.expect(verdicts["soft/lemma-4.4-sharp"] == "holds", "can be lowered to 1, and no further")
show.expect(verdicts["soft/lemma-b.2"] == "misprint", "Lemma B.2 has a misprint")
show.expect(verdicts["soft/lemma-b.2-repaired"] == "holds", "that version is true")

# %% [markdown]
# ## What rests on what
#
# | Step | Established by |
# |---|---|
# | Every identity and inequality of steps 1 to 6, the paper's own proof, Corollary 4.5 and the repaired Lemma B.2 | sympy, for any number of classes |
# | Step 2, and the paper's equation 19 | cited: the Cauchy–Schwarz inequality |
# | Classes of probability 0 | argued in the text, and tried in the checks |
# | Step 7, and the counterexample to Lemma B.2 | sympy, for two classes (add empty classes for more) |
# | Corollary B.3 | the repaired Lemma B.2, with the substitution that gives Corollary 4.5 |
#
# ## Exercises
#
# ```{exercise}
# :label: soft-exercise-equality
# Show that the opening example meets $M(1-B^2)$ and $M(1 - e^{-\mathrm{KL}})$ exactly, for every $\epsilon$.
# ```
#
# ```{solution} soft-exercise-equality
# :class: dropdown
# $B = \sqrt{1-\epsilon}$ and $e^{-\mathrm{KL}} = 1 - \epsilon$. Both expressions are $M\epsilon$, which is the
# squared gap.
# ```
#
# ```{exercise}
# :label: soft-exercise-misprint
# Scale the counterexample's losses to $(0, M)$. For which $M$ does the printed equation 30 fail? Why would a
# random test with $M = 1$ be likely to miss the misprint?
# ```
#
# ```{solution} soft-exercise-misprint
# :class: dropdown
# It reads $\sqrt{M/2} \le 2M \log 2$, which fails for $M < 1/(8 \log^2 2)$. More generally, the repaired lemma
# implies the printed one whenever $\sqrt{R_p} + \sqrt{R_q} \ge 1$, as it often is at $M = 1$. A test must vary
# the scale, and ours draws $M$ from $0.01$ to $10$.
# ```
