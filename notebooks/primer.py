# %% [markdown]
# # A primer
#
# **Question.** How do we judge a predicted probability, when all we ever see is one outcome?
#
# **Answer.** Score it with a *proper* loss: one that the true probability minimises. For cross-entropy, the price of being wrong is the
# *KL divergence*. *Calibration* asks for less than the truth, but can be checked on data. Both papers build on these
# three ideas.
#
# **You need** expectations and logarithms. All data on this page is constructed.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from properlabels.report import show, style

style.use()

# %%
import numpy as np

from properlabels import calibration
from properlabels.theory.soft import kl

# %% [markdown]
# ## KL divergence
#
# A coin shows heads with probability $3/4$, so the truth is $p = (3/4, 1/4)$. You believe $q = (1/2, 1/2)$. After each
# toss you pay $-\log$ of the probability that you gave its outcome. On average you pay $\log 2$. Someone who knows $p$
# pays less, and the difference is
#
# $$\tfrac34 \log\tfrac{3/4}{1/2} + \tfrac14 \log\tfrac{1/4}{1/2}.$$
#
# You can change any line marked `# try your own`, and run it in this page or in the notebook.

# %%
truth, belief = [3 / 4, 1 / 4], [1 / 2, 1 / 2]  # try your own
round(float(kl(truth, belief)), 3)

# %% [markdown]
# The payment is the *cross-entropy*, or log loss. Its mean excess over the truth's is the Kullback–Leibler divergence:
#
# $$\mathrm{KL}(p \,\|\, q) = \sum_j p_j \log\frac{p_j}{q_j}.$$
#
# Logarithms are natural, so it is measured in *nats*, and $0 \log 0 = 0$. Three facts will matter.
#
# 1. **It is zero at $q = p$, and positive elsewhere.** Since $\log t \ge 1 - 1/t$, with equality only at $t = 1$, the sum
#    is at least that of $p_j - q_j$ over the possible outcomes, which is at least 0.
# 2. **It is not symmetric.** In this book the truth comes first.
# 3. **It is infinite if $q$ rules out something possible.** This {doc}`troubles the soft-label paper <soft_theory_hellinger>`.
#
# ## Proper scoring rules
#
# Now a label $y$ is 1 with probability $p = 3/4$, and 0 otherwise. You report a number $q$ and pay a loss $\ell(q, y)$. Your
# *risk* is the mean payment,
#
# $$R(q) = p\,\ell(q, 1) + (1-p)\,\ell(q, 0).$$
#
# Suppose that you pay the absolute error $|q - y|$. The honest report costs $\frac34 \cdot \frac14 + \frac14 \cdot \frac34 = \frac38$,
# while claiming $q = 1$ costs only $\frac14$. This loss pays you to exaggerate.
#
# A loss, or *scoring rule*, is **proper** if $q = p$ minimises the risk for every $p$. It is **strictly proper** if no other
# report does {cite}`gneiting2007`. Here are four losses, each written in terms of the probability $t$ given to what happened.

# %%
rules = {
    "cross-entropy": lambda t: -np.log(t),
    "Brier score": lambda t: (1 - t) ** 2,
    "absolute error": lambda t: 1 - t,
    "focal loss": lambda t: -((1 - t) ** 3) * np.log(t),
}
p = 3 / 4  # try your own
q = np.linspace(0.001, 0.999, 999)
risks = {}
for name, loss in rules.items():
    risks[name] = p * loss(q) + (1 - p) * loss(1 - q)
    print(f"The best report under {name} is {q[risks[name].argmin()]:.3f}.")

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(6, 3.8))
for (name, risk), marker, line in zip(risks.items(), style.MARKERS, ("-", "--", "-.", ":"), strict=False):
    ax.plot(q, risk, linestyle=line, marker=marker, markevery=[risk.argmin()], label=name)
ax.axvline(p, color=style.GREY, linewidth=1)
ax.set(xlabel="report $q$", ylabel="risk", ylim=(0, 1.2))
fig.legend(loc="outside upper center", ncols=2)
show.figure(
    fig,
    caption=f"The risk of each report when $p = {p:g}$, which the grey line marks. Each marker is at its curve's minimum.",
    alt="Four risk curves. Cross-entropy and the Brier score are least at three quarters, absolute error at one, and "
    "focal loss between one half and three quarters.",
    anchor="primer-four-losses",
)
best = {name: q[risk.argmin()] for name, risk in risks.items()}
show.values(focal=best["focal loss"])
show.expect(np.allclose([best["cross-entropy"], best["Brier score"]], p), "are least at the truth")
show.expect(best["absolute error"] == q.max(), "Absolute error is least at certainty")
show.expect(best["focal loss"] < p - 0.05, "focal loss stops short of the truth")

# %% [markdown]
# Cross-entropy and the Brier score are least at the truth. For cross-entropy that is fact 1 above. Absolute error is least at
# certainty, and focal loss stops short of the truth, at {{ focal:.2f }}. A model trained on either of those two would learn the wrong
# probability, however much data it had.
#
# Properness is a claim about *every* distribution, so one example can refute it. That is how we
# {doc}`test the second paper's loss <cmll_theory_properness>`.
#
# ## Calibration
#
# Real data never shows $p$. But we can collect the cases where a model said 0.8, and see whether the label was 1 in eight
# of ten. A model is **calibrated** if that holds at every value:
#
# $$P(y = 1 \mid q) = q.$$
#
# In practice we sort the predictions into bins of equal width. A bin's *gap* is the distance between its mean prediction
# and its share of positives. Take ten rows and two bins.
#
# | Prediction | Rows | Positives | Gap |
# |---|---|---|---|
# | 0.2 | 8 | 2 | 0.05 |
# | 0.9 | 2 | 1 | 0.40 |
#
# Three numbers sum the gaps up, and for each, lower is better.
#
# - **ECE**, the *expected* calibration error, weights each gap by its share of the rows: 0.8 and 0.2 here.
# - **ACE**, the *average* calibration error, gives each occupied bin the same weight.
# - **MCE**, the *maximum* calibration error, is the largest gap.

# %%
probs = [0.2] * 8 + [0.9] * 2  # try your own
labels = [1, 1, 0, 0, 0, 0, 0, 0, 1, 0]
for error in (calibration.ece, calibration.ace, calibration.mce):
    print(error.__name__, round(error(probs, labels, bins=2), 3))

# %% [markdown]
# Two cautions follow. First, the gap of 0.40 rests on two rows, and may be luck. Even a perfect model shows some error on a finite sample, its
# {ref}`noise floor <noise-floor>`. Second, a calibrated model need not be near the truth. Compare three models on inputs whose true
# probabilities are spread evenly from 0 to 1.

# %%
rng = np.random.default_rng(0)
truth = rng.random(20_000)
labels = rng.random(20_000) < truth
models = {
    "The truth": truth,
    "Always 0.5": np.full_like(truth, 0.5),
    "Overconfident": truth**2 / (truth**2 + (1 - truth) ** 2),
}

# %% tags=["hide-input"]
metrics = {"ECE": calibration.ece, "Log loss": calibration.log_loss}
scores = pd.DataFrame({name: [score(q, labels) for q in models.values()] for name, score in metrics.items()})
scores.index = list(models)
show.table(
    scores.map("{:.3f}".format),
    caption=f"Three models on {len(truth):,} constructed rows, with 15 bins. Lower is better.",
    anchor="primer-three-models",
)
ece, log_loss = scores["ECE"], scores["Log loss"]
show.expect(ece["The truth"] > 0, "The truth's ECE is not 0")
show.expect(ece["Always 0.5"] < 0.01 and log_loss.idxmax() == "Always 0.5", "is calibrated and useless")
show.expect(
    ece.idxmax() == "Overconfident" and log_loss["Overconfident"] < log_loss["Always 0.5"],
    "has the worst ECE, yet a better log loss than the constant",
)

# %% [markdown]
# The truth's ECE is not 0: that is the noise floor. The constant model is calibrated and useless. The overconfident one has the worst
# ECE, yet a better log loss than the constant, because it tells the inputs apart. So read a calibration error beside a proper loss.
#
# ## The two papers
#
# **Soft labels** {cite:p}`sugiyama2025`. Each input belongs to one of several classes. A *hard label* names one class, and a *soft label*
# gives a probability to each. The paper makes soft labels by mixing a hard label with a *hint* about the other classes. Its two
# methods are **T1OC** and **T2OC**, whose hints name the top one or two other classes. It argues that they teach a model more than
# hard labels do, and more than *label smoothing*, which mixes in all the other classes equally.
#
# **CMLL** {cite:p}`cmll2025`. In *multi-label* classification an input may have any number of labels at once: a photograph can show both a
# cow and grass. A network gives each label a real number $z$, its *logit*, and the *sigmoid* $\sigma(z) = 1/(1 + e^{-z})$ turns that into
# a probability. The usual loss is **BCE**, binary cross-entropy, which scores each label alone. The paper's *correlated multi-label
# loss*, CMLL, adds a penalty unless the outputs are correlated as the labels are. It argues that this loss is proper, and gives better
# calibrated models.
#
# (notation)=
# ## One notation
#
# The two papers use different letters. In this book $p$ is always the truth, and $q$ is what stands in for it.
#
# | Symbol | Soft labels | CMLL |
# |---|---|---|
# | $x$ | an input | an input |
# | $K$ | classes, of which one is right | labels, of which any may be present |
# | $y$ | the hard label, a class | the labels $y_i \in \{0, 1\}$ |
# | $p$ | the true class probabilities, which sum to 1 | each label's true probability |
# | $q$ | the soft label | the predicted probabilities |
# | $\lambda$ | the weight of the hard label | the weight of the penalty |
# | $\ell$, $M$ | a loss, and its upper limit | the same |
# | $R$, $\hat R$ | the risk, and its estimate from $n$ examples | the same, in batches of $b$ |
#
# Theorems, equations and tables keep their papers' numbers. Other symbols are defined where they are used.
#
# The two parts are independent. Go on to {doc}`soft labels <soft_theory_decomposition>` or to {doc}`CMLL <cmll_theory_loss>`.
#
# ## Exercises
#
# ```{exercise}
# :label: primer-direction
# Let $p = (1, 0)$ and $q = (1/2, 1/2)$. Find $\mathrm{KL}(p \| q)$ and $\mathrm{KL}(q \| p)$.
# ```
#
# ```{solution} primer-direction
# :class: dropdown
# The first is $\log 2$. The second is infinite, because $p$ rules out an outcome that $q$ allows. Needless doubt has a
# finite price, and false certainty does not.
# ```
#
# ```{exercise}
# :label: primer-brier
# Show that the Brier score $(q - y)^2$ is strictly proper.
# ```
#
# ```{solution} primer-brier
# :class: dropdown
# Its risk is $p(1-q)^2 + (1-p)q^2$, which equals $(q-p)^2 + p(1-p)$. Only the first term depends on $q$, and it is zero only
# at $q = p$.
# ```
#
# ```{exercise}
# :label: primer-one-bin
# Score the ten rows with a single bin. What is the ECE, and why is it smaller?
# ```
#
# ```{solution} primer-one-bin
# :class: dropdown
# The mean prediction is 0.34 and the share of positives 0.3, so it is 0.04. One group was predicted too low and the other too
# high, and within a bin such errors cancel. A calibration error means little without its number of bins.
# ```
