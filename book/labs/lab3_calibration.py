# %% [markdown]
# # Lab 3: measuring calibration
#
# A model is *calibrated* if the things to which it gives 70% happen 70% of the time. That sounds easy to measure. You will
# build the usual measures, see two ways in which they mislead, and then mend a model.
#
# **Objectives.** By the end you can
#
# - compute a reliability diagram and its ECE, ACE and MCE;
# - show how pooling labels hides their errors;
# - tell a real calibration error from sampling noise;
# - fit a temperature, and test it on rows that it has not seen.
#
# **Prerequisites.** NumPy masks and means, the sigmoid, and the mean of a coin's tosses. No other lab is needed. The book's
# chapter on auditing predictions does the same with the library; read it afterwards.
#
# **Timing.**
#
# | Part | Minutes |
# |---|---|
# | 1. The reliability diagram | 25 |
# | 2. Three summaries | 15 |
# | 3. Errors that cancel | 15 |
# | 4. The noise floor | 15 |
# | 5. Mending a model | 20 |
#
# **How to work.** Replace each `YOUR CODE HERE`, and the `raise` under it, with your code. Run the check below it. Marking
# uses more cases than you see, so follow the docstring. Add cells if you like, but do not copy or delete ours. Write the code
# yourself: `properlabels` cannot be imported during marking. Before you hand in, restart the kernel and run all cells.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit as sigmoid

SEED = 0


def same(got, want, tolerance=1e-8):
    """Whether two arrays have the same shape and nearly the same values. NaN equals NaN."""
    return np.shape(got) == np.shape(want) and np.allclose(got, want, rtol=0, atol=tolerance, equal_nan=True)


def class_data(seed):
    """Constructed targets for 4,000 rows and two labels, and the logits of three models."""
    rng = np.random.default_rng(seed)
    true = rng.normal(0, 1.5, (4000, 2))
    targets = (rng.random(true.shape) < sigmoid(true)).astype(int)
    sharpness, shift = rng.uniform(1.8, 3), rng.uniform(0.6, 0.9)
    sharp = sharpness * true
    lopsided = true + np.array([shift, -shift])
    return targets, {"honest": true, "sharp": sharp, "lopsided": lopsided}


targets, models = class_data(SEED)

# %% [markdown]
# ## 1. The reliability diagram
#
# The data are constructed, so we know the truth. Each row has two labels, and each is present (1) or absent (0). The *honest*
# model reports the true probability $\rho$. The *sharp* and *lopsided* models have faults for you to diagnose. A model gives a
# logit $z$, and predicts $p = \sigma(z)$.
#
# No two predictions are equal, so we group them into $M$ bins of equal width. A bin is $(\text{low}, \text{high}]$, and the
# first also holds 0. Try these five rows on paper, with two bins:
#
# | $p$ | 0.1 | 0.3 | 0.5 | 0.8 | 1.0 |
# |---|---|---|---|---|---|
# | $y$ | 0 | 1 | 1 | 1 | 1 |
#
# The first bin has three rows, with mean probability $0.3$ and frequency $2/3$. What has the second?
#
# **Exercise 1 (1 point).** Find each prediction's bin. Mind the edges: real models often say exactly 0, 0.5 or 1.


# %% answer="bins"
def bin_index(probs, bins):
    """Whole numbers from 0 to bins - 1, one for each entry of the one-dimensional array probs."""
    # BEGIN SOLUTION
    inner_edges = np.arange(1, bins) / bins
    return np.searchsorted(inner_edges, probs, side="left")
    # END SOLUTION


# %% check="bins" points=1
assert same(bin_index(np.array([0.1, 0.3, 0.5, 0.8, 1.0]), 2), [0, 0, 0, 1, 1]), (
    "Of the five rows above, the first three are in bin 0 and the others in bin 1."
)
# BEGIN HIDDEN TESTS
assert same(bin_index(np.arange(9) / 8, 8), [0, *range(8)]), (
    "0, 1 or an edge between two of eight bins is in the wrong bin."
)
inside = np.random.default_rng([SEED, 1]).random(200)
assert same(bin_index(inside, 15), np.floor(15 * inside)), "Some predictions are in the wrong one of 15 bins."
# END HIDDEN TESTS

# %% [markdown]
# **Exercise 2 (2 points).** Summarise each bin. An empty bin has no mean, so report `np.nan` and not 0.


# %% answer="reliability"
def reliability(probs, outcomes, bins):
    """Three arrays of length bins: the count, the mean probability and the frequency of 1s, for one label."""
    # BEGIN SOLUTION
    index = bin_index(probs, bins)
    counts = np.bincount(index, minlength=bins)
    divisor = np.where(counts > 0, counts, np.nan)
    return counts, np.bincount(index, probs, bins) / divisor, np.bincount(index, outcomes, bins) / divisor
    # END SOLUTION


# %% check="reliability" points=2
five_rows = np.array([0.1, 0.3, 0.5, 0.8, 1.0]), np.array([0, 1, 1, 1, 1])
assert same(reliability(*five_rows, 2), [[3, 2], [0.3, 0.9], [2 / 3, 1]]), "Check the table above."
# BEGIN HIDDEN TESTS
rng = np.random.default_rng([SEED, 2])
said, seen = rng.uniform([[0.21], [0.61]], [[0.39], [0.79]], (2, 20)), rng.integers(0, 2, (2, 20))
got = reliability(said.ravel(), seen.ravel(), 5)
assert same(got[0], [0, 20, 0, 20, 0]), "The counts are wrong when some bins are empty."
for column, values, what in ((got[1], said, "mean probability"), (got[2], seen, "frequency")):
    expected = [np.nan, values[0].mean(), np.nan, values[1].mean(), np.nan]
    assert same(column, expected), f"The {what} is wrong when some bins are empty. Theirs must be NaN."
# END HIDDEN TESTS

# %%
fig, axes = plt.subplots(2, 3, figsize=(10, 5), sharex=True, sharey="row", height_ratios=(3, 1))
for (top, bottom), name in zip(axes.T, models, strict=True):
    top.plot([0, 1], [0, 1], "--", color="grey")
    for column, marker in enumerate("os"):
        counts, confidence, frequency = reliability(sigmoid(models[name][:, column]), targets[:, column], 15)
        top.plot(confidence, frequency, marker=marker, label=f"label {column}")
        bottom.stairs(counts, np.linspace(0, 1, 16))
    top.set_title(name)
    bottom.set_xlabel("predicted probability")
axes[0, 0].set_ylabel("frequency")
axes[1, 0].set_ylabel("rows")
axes[0, 0].legend()
plt.show()

# %% [markdown]
# A point below the diagonal promised more than happened. The lower panels say how many rows each point rests on. Describe each
# model's fault to your neighbour before you go on.
#
# ## 2. Three summaries
#
# A bin's *gap* is the distance between its mean probability and its frequency. Over the bins that are not empty,
#
# - **ECE** is the mean gap, weighted by count;
# - **ACE** is the plain mean gap (some authors give this name to another measure);
# - **MCE** is the largest gap.
#
# **Exercise 3 (2 points).** Compute all three from a diagram.


# %% answer="errors"
def errors(counts, confidence, frequency):
    """The tuple (ECE, ACE, MCE), from the three arrays that reliability returns."""
    # BEGIN SOLUTION
    occupied = counts > 0
    gaps = np.abs(confidence - frequency)[occupied]
    return np.average(gaps, weights=counts[occupied]), gaps.mean(), gaps.max()
    # END SOLUTION


def ece(probs, outcomes, bins=15):
    return errors(*reliability(probs, outcomes, bins))[0]


# %% check="errors" points=2
for low, high in ((0.3, 0.9), (0.1, 0.3), (0.1, 0.9)):
    got = errors(np.array([3, 1]), np.array([0.2, 0.6]), np.array([low, high]))
    assert min(got) >= 0, "A result is negative. A gap is a distance, whichever of its two numbers is larger."
    assert same(got, [0.15, 0.2, 0.3]), f"Check by hand: counts 3 and 1, frequencies {low} and {high}."
# BEGIN HIDDEN TESTS
got = errors(np.array([6, 0, 3, 1]), np.array([0.2, np.nan, 0.6, 0.9]), np.array([0.3, np.nan, 0.4, 0]))
assert same(got[0], 0.21), "The ECE is wrong for four bins, of which one is empty."
assert same(got[1], 0.4), "The ACE is wrong for four bins, of which one is empty."
assert same(got[2], 0.9), "The MCE is wrong for four bins, of which one is empty."
# END HIDDEN TESTS

# %% [markdown]
# ## 3. Errors that cancel
#
# With several labels there are two ways to get one number. *Pooled* ECE throws all predictions into one diagram. *Macro* ECE
# makes a diagram for each label, and averages their ECEs.
#
# **Exercise 4 (2 points).** Compute both. The function `ece` above does one diagram.


# %% answer="averages"
def pooled_and_macro(probs, outcomes, bins):
    """The pair (pooled ECE, macro ECE). Both arrays have shape (rows, labels)."""
    # BEGIN SOLUTION
    each_label = [ece(probs[:, j], outcomes[:, j], bins) for j in range(probs.shape[1])]
    return ece(probs.ravel(), outcomes.ravel(), bins), np.mean(each_label)
    # END SOLUTION


# %% check="averages" points=2
assert same(pooled_and_macro(np.full((2, 3), 0.5), np.array([[1, 0, 1], [1, 0, 0]]), 5), [0, 1 / 3]), (
    "Check two rows of three labels by hand."
)
# BEGIN HIDDEN TESTS
rng = np.random.default_rng([SEED, 4])
said, seen = rng.random((60, 3)), (rng.random((60, 3)) < [0.1, 0.5, 0.9]).astype(int)
residuals = np.array([np.sum((said - seen) * (np.floor(4 * said) == b), axis=0) for b in range(4)])
got = pooled_and_macro(said, seen, 4)
assert same(got[0], abs(residuals.sum(axis=1)).sum() / 180), (
    "The pooled ECE is wrong with three labels and four bins."
)
assert same(got[1], abs(residuals).sum() / 180), "The macro ECE is wrong with three labels and four bins."
# END HIDDEN TESTS

# %%
for name in models:
    pooled, macro = pooled_and_macro(sigmoid(models[name]), targets, 15)
    print(f"{name:9} pooled {pooled:.3f}   macro {macro:.3f}")

# %% [markdown]
# **Written question 1 (3 points).** For one model, the two numbers tell different stories. Explain why, using its diagram. Can
# pooled ECE ever exceed macro ECE here? Which would you report to someone who acts on one label alone?
#
# *Rubric.* One point each: the cause, with your numbers; an argument about the inequality; a choice with its reason.

# %% [markdown] written="pooling" points=3
# The lopsided model overstates one label and understates the other, so their residuals cancel in a shared bin (the student
# quotes both numbers). Pooled ECE cannot exceed macro ECE: in each bin it takes the absolute value of a sum of residuals,
# where macro sums absolute values. Report that label's own ECE, or macro, since its user never sees the cancellation.

# %% [markdown]
# ## 4. The noise floor
#
# The honest model is perfect, yet its ECE was not zero. A bin's frequency is the mean of a few coin tosses, and an absolute
# value turns any luck into error. So how large an ECE should worry us? Simulate it: pretend that the predictions are true, draw
# outcomes from them, and measure the ECE. The mean of many such draws is the *noise floor*.
#
# **Exercise 5 (2 points).** Write the simulation. Note that it never sees the real outcomes.


# %% answer="floor"
def noise_floor(probs, bins, draws, rng):
    """The mean ECE of probs over `draws` sets of outcomes, each drawn from probs with the generator rng."""
    # BEGIN SOLUTION
    imagined = (rng.random((draws, len(probs))) < probs).astype(int)
    return np.mean([ece(probs, outcomes, bins) for outcomes in imagined])
    # END SOLUTION


# %% check="floor" points=2
assert same(noise_floor(np.array([0.5]), 5, 4, np.random.default_rng(0)), 0.5), (
    "One toss always misses by 0.5."
)
assert same(noise_floor(np.array([0, 1.0, 1]), 5, 4, np.random.default_rng(0)), 0), (
    "A sure thing never misses."
)
# BEGIN HIDDEN TESTS
# Draws are few, since a plain answer with pandas takes milliseconds for each.
# Two fair coins miss by 0 or by 0.5, so 25 draws count the misses. All are alike once in 17 million times.
misses = 2 * 25 * noise_floor(np.array([0.5, 0.5]), 1, 25, np.random.default_rng([SEED, 5]))
assert same(misses, np.round(misses)) and 0 < np.round(misses) < 25, (
    "The floor is not the mean ECE of `draws` separate sets of outcomes."
)
# The tolerance is over five standard errors.
said = np.linspace(0.01, 0.99, 80)
residuals = (np.random.default_rng(0).random((4000, 80)) < said) - said
expected = abs(residuals.reshape(4000, 4, 20).sum(axis=2)).sum(axis=1).mean() / 80
assert same(noise_floor(said, 4, 40, np.random.default_rng([SEED, 5])), expected, 0.025), (
    "The floor is wrong for 80 rows with different probabilities, in four bins."
)
# Two floors from different draws can be equal by luck, so we compare six.
repeats = [noise_floor(np.linspace(0.1, 0.9, 30), 5, 2, np.random.default_rng(1)) for _ in range(6)]
assert same(min(repeats), max(repeats)), (
    "Equal generators give different floors. Take all randomness from rng."
)
# END HIDDEN TESTS

# %%
sizes = [50, 200, 1000, 4000]
honest = sigmoid(models["honest"][:, 0])
for bins, marker in ((5, "o"), (15, "s"), (50, "^")):
    floors = [noise_floor(honest[:n], bins, 50, np.random.default_rng(SEED)) for n in sizes]
    plt.loglog(sizes, floors, marker=marker, label=f"floor, {bins} bins")
sharp_ece = ece(sigmoid(models["sharp"][:, 0]), targets[:, 0])
plt.axhline(sharp_ece, linestyle="--", color="grey", label="sharp model, all rows, 15 bins")
plt.xlabel("rows")
plt.ylabel("ECE")
plt.legend()
plt.show()

# %% [markdown]
# Wherever a curve is near the dashed line or above it, a perfect model looks as bad as the sharp one really is.
#
# **Written question 2 (3 points).** A report gives one model an ECE of 0.06 on 200 rows, and another 0.04 on 4,000 rows, both
# with 15 bins. It calls the second better calibrated. Assess that, supposing that their predictions are spread like ours.
# How does the floor depend on rows and bins, and why?
#
# *Rubric.* One point each: both floors, from your results; a verdict on each model; the scaling, with its reason.

# %% [markdown] written="floor" points=3
# The floor is near 0.09 at 200 rows and near 0.02 at 4,000. So the first model is consistent with perfect calibration,
# though too few rows were used to prove it, while the second is measurably off. The ranking is unsupported. A bin holds
# about $n/M$ rows, and the error of their mean falls as the square root of that, so the floor grows like $\sqrt{M/n}$.

# %% [markdown]
# ## 5. Mending a model
#
# *Temperature scaling* replaces $\sigma(z)$ by $\sigma(z/T)$. We choose $T$ by the log loss, the mean of
# $-y \log p - (1-y)\log(1-p)$. It is a *proper* score: its expectation is least at the truth. It is also smooth, which ECE is not.
#
# **Exercise 6 (2 points).** Fit $T$ with `minimize_scalar(f, bounds=(0.05, 20), method="bounded")`. To avoid the logarithm of
# zero, use $-\log\sigma(u) =$ `np.logaddexp(0, -u)` and $1 - \sigma(u) = \sigma(-u)$.


# %% answer="temperature"
def fit_temperature(logits, outcomes):
    """The T between 0.05 and 20 with the least log loss. Both arrays are one-dimensional."""

    # BEGIN SOLUTION
    def log_loss(temperature):
        return np.logaddexp(0, (1 - 2 * outcomes) * logits / temperature).mean()

    return minimize_scalar(log_loss, bounds=(0.05, 20), method="bounded").x
    # END SOLUTION


# %% check="temperature" points=2
assert same(fit_temperature(np.full(4, np.log(9)), np.array([1, 1, 1, 0])), 2, 0.01), (
    "Odds of 9 should become 3."
)
# BEGIN HIDDEN TESTS
rng = np.random.default_rng([SEED, 6])
for scale in (0.4, 3):
    true = rng.normal(0, 2, 300)
    seen = (rng.random(300) < sigmoid(true + 1)).astype(int)
    found = fit_temperature(scale * true, seen)
    below, above = (np.mean(true * (sigmoid(scale * true / (found * f)) - seen)) for f in (0.997, 1.003))
    assert below > 0 > above, "This temperature does not minimise the log loss."
# END HIDDEN TESTS

# %% [markdown]
# **Exercise 7 (1 point).** Take label 0 of the sharp model. Fit `temperature` on the first 2,000 rows. Set `mended_ece` to the
# 15-bin ECE of the scaled predictions on the other 2,000.

# %% answer="mend"
# BEGIN SOLUTION
temperature = fit_temperature(models["sharp"][:2000, 0], targets[:2000, 0])
mended_ece = ece(sigmoid(models["sharp"][2000:, 0] / temperature), targets[2000:, 0])
# END SOLUTION
print(f"T = {temperature:.3f}, held-out ECE = {mended_ece:.4f}")

# %% check="mend" points=1
assert temperature > 1, "An overconfident model needs a temperature above 1."
# BEGIN HIDDEN TESTS
seen, offered = class_data(SEED)
seen, scores = seen[:, 0], offered["sharp"][:, 0]
slopes = [scores[:2000] @ (sigmoid(scores[:2000] / (temperature * f)) - seen[:2000]) for f in (0.999, 1.001)]
assert slopes[0] > 0 > slopes[1], (
    "temperature is not the best for the first 2,000 rows of the sharp model's label 0."
)
said = sigmoid(scores[2000:] / temperature)
expected = abs(np.histogram(said, 15, (0, 1), weights=said - seen[2000:])[0]).sum() / 2000
assert same(mended_ece, expected, 1e-4), (
    "temperature is right, but mended_ece is not the scaled model's ECE on the last 2,000 rows."
)
# END HIDDEN TESTS

# %% [markdown]
# Last, we try the same cure on every model, and add one that always predicts the base rate. The Brier score, the mean of
# $(p - y)^2$, is another proper score.

# %%
held_out = {"base rate": np.full(2000, targets[:2000, 0].mean())}
for name in models:
    fitted = fit_temperature(models[name][:2000, 0], targets[:2000, 0])
    held_out[name] = sigmoid(models[name][2000:, 0])
    held_out[f"{name}, scaled"] = sigmoid(models[name][2000:, 0] / fitted)
for name, said in held_out.items():
    floor = noise_floor(said, 15, 50, np.random.default_rng(SEED))
    brier = np.mean((said - targets[2000:, 0]) ** 2)
    print(f"{name:17} ECE {ece(said, targets[2000:, 0]):.3f}   floor {floor:.3f}   Brier {brier:.3f}")

# %% [markdown]
# **Written question 3 (2 points).** Which fault does a temperature fail to mend, and what would mend it? What does the base
# rate's row say about choosing a model by ECE alone?
#
# *Rubric.* One point each: the fault, the reason and a remedy; the lesson, with numbers from the table.

# %% [markdown] written="limits" points=2
# The lopsided model stays far above its floor. Its logits are shifted, and dividing cannot move the point where $p = 1/2$.
# An intercept for each label would. The base rate has a tiny ECE but the worst Brier score: it is calibrated and tells us
# nothing about a row. So report a proper score beside ECE.
