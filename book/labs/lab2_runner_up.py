# %% [markdown]
# # Lab 2: training with runner-up labels
#
# Labels are scarce, so you ask each annotator one more question: "if not that digit, then which?". Is the answer worth
# having? You will turn it into soft labels, train a classifier on them, and find out how far it can be trusted.
#
# **Objectives.** By the end you can
#
# - build soft labels from a hard label and its runners-up;
# - write the cross-entropy of a soft label, and its gradient;
# - compare them fairly with hard labels and label smoothing;
# - predict the weights at which training aims at the wrong class.
#
# **Prerequisites.** NumPy indexing and broadcasting, the softmax and gradient descent. Lab 1 helps, but is not needed. The
# matching chapter is *Choosing a constant weight*; read it afterwards.
#
# **Timing.**
#
# | Part | Minutes |
# |---|---|
# | 1. Annotators with known doubts | 10 |
# | 2. Soft labels | 20 |
# | 3. Training | 25 |
# | 4. Does it help? | 15 |
# | 5. Too much trust | 20 |
#
# **How to work.** Replace each `YOUR CODE HERE`, and the `raise` under it, with your code. Run the check below it. Marking
# uses more cases than you see, so follow the docstring. Add cells if you like, but do not copy or delete ours. Write the code
# yourself: `properlabels` cannot be imported during marking. Before you hand in, restart the kernel and run all cells.

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

SEED = 0


def same(got, want, tolerance=1e-8):
    """Whether two arrays have the same shape and nearly the same values."""
    return np.shape(got) == np.shape(want) and np.allclose(got, want, rtol=0, atol=tolerance)


def class_world(seed):
    """Images and true class probabilities: 600 to draw training sets from, and the rest for testing."""
    pixels, digits = load_digits(return_X_y=True)
    order = np.random.default_rng(seed).permutation(len(digits))
    pixels, digits = (pixels[order] - pixels.mean(axis=0)) / 16, digits[order]
    annotator = LogisticRegression(C=0.1, max_iter=500).fit(pixels[:600], digits[:600])
    probs = annotator.predict_proba(pixels)
    return pixels[600:1200], probs[600:1200], pixels[1200:], probs[1200:]


def draw_labels(probs, rng):
    """One class from each row of probabilities."""
    return rng.multinomial(1, probs).argmax(axis=1)


pool_images, pool_truth, test_images, test_truth = class_world(SEED)

# %% [markdown]
# ## 1. Annotators with known doubts
#
# The images are Alpaydin and Kaynak's 8 by 8 digits, which come with scikit-learn. Real annotators do not tell us their true
# class distribution $p$, so we construct one. A logistic regression, fitted to images that we never use again, plays the
# annotator. Each hard label $y$ is *drawn* from its output. All labels below are therefore model-labelled.

# %%
doubtful = np.argsort(-np.sort(pool_truth)[:, -2])[:5]
fig, axes = plt.subplots(2, 5, figsize=(10, 3.5), sharey="row", layout="constrained")
for (top, bottom), row in zip(axes.T, doubtful, strict=True):
    top.imshow((16 * pool_images[row] + load_digits().data.mean(axis=0)).reshape(8, 8), cmap="gray_r")
    top.set_axis_off()
    bottom.bar(range(10), pool_truth[row])
    bottom.set(xticks=range(10), xlabel="class")
axes[1, 0].set_ylabel("true probability")
plt.show()
print(f"On average the favourite class has probability {pool_truth.max(axis=1).mean():.2f}.")

# %% [markdown]
# These are the five images with the strongest runner-up. A hard label reports one bar of each chart, and not always the tallest.
#
# ## 2. Soft labels
#
# The hint $A$ is uniform on the $k$ most probable classes *other than the hard label*. With $k = 1$ it is called T1OC, for
# "top one other class", and with $k = 2$, T2OC. With all nine others it is label smoothing.
#
# Take $p = (0.5, 0.1, 0.4)$. If $y = 0$, T1OC is $(0, 0, 1)$. What is it if $y = 2$?
#
# **Exercise 1 (2 points).** Write `top_other`. `np.argsort` will help.


# %% answer="hint"
def top_other(probs, labels, k):
    """The hints, shaped like probs: (rows, classes). Ties may go either way. Leave probs unchanged."""
    # BEGIN SOLUTION
    rows = np.arange(len(labels))
    candidates = probs.copy()
    candidates[rows, labels] = -1
    hints = np.zeros(probs.shape)
    hints[rows[:, None], np.argsort(-candidates, axis=1)[:, :k]] = 1 / k
    return hints
    # END SOLUTION


# %% check="hint" points=2
assert same(top_other(np.array([[0.5, 0.1, 0.4]]), np.array([0]), 1), [[0, 0, 1]]), "Check the example above."
assert same(top_other(np.array([[0.5, 0.1, 0.4]]), np.array([2]), 1), [[1, 0, 0]]), "Check it with y = 2."
# BEGIN HIDDEN TESTS
rng = np.random.default_rng([SEED, 1])
table, drawn = rng.dirichlet(np.ones(6), 30), rng.integers(0, 6, 30)
for count in (1, 2, 5):
    passed = table.copy()
    got = top_other(passed, drawn, count)
    assert same(passed, table), "top_other changes probs. Copy it first."
    assert same(np.sum(got, axis=1), np.ones(30)), "Each row of hints must sum to 1."
    for true, place, row in zip(table, drawn, got, strict=True):
        chosen = sorted(set(range(6)) - {place}, key=true.__getitem__)[-count:]
        assert same(row, np.isin(range(6), chosen) / count), (
            f"With six classes and k = {count}, a hint is not uniform on the k likeliest other classes."
        )
# END HIDDEN TESTS

# %% [markdown]
# The soft label is $q = \lambda\, e_y + (1-\lambda)\, A$, where $e_y$ puts all its mass on $y$. So $\lambda = 1$ gives the
# hard label back.
#
# **Exercise 2 (1 point).** Write `mix`.


# %% answer="mix"
def mix(labels, hints, weight):
    """The soft labels, shaped like hints. The weight is one number. A hint may give the label some mass."""
    # BEGIN SOLUTION
    return weight * np.eye(hints.shape[1])[labels] + (1 - weight) * hints
    # END SOLUTION


# %% check="mix" points=1
assert same(mix(np.array([0]), np.array([[0, 0.25, 0.75]]), 0.8), [[0.8, 0.05, 0.15]]), (
    "Check one row by hand."
)
# BEGIN HIDDEN TESTS
got = mix(np.array([2, 0]), np.array([[0.5, 0.5, 0, 0], [0.1, 0.2, 0.3, 0.4]]), 0.8)
assert same(got, [[0.1, 0.1, 0.8, 0], [0.82, 0.04, 0.06, 0.08]]), (
    "mix is wrong for two rows, one of whose hints gives the label some mass."
)
# END HIDDEN TESTS

# %% [markdown]
# ## 3. Training
#
# Our learner is linear. An image $x$ has logits $z = xW$, and the predicted probabilities are $\mathrm{softmax}(z)$. The loss
# is the mean, over $n$ rows, of
#
# $$-\sum_j q_j \log \mathrm{softmax}(z)_j.$$
#
# **Exercise 3 (2 points).** Write the loss. It must stay finite for logits in the thousands, where `np.exp` overflows. What
# happens to a softmax when you subtract one number from a whole row?


# %% answer="loss"
def cross_entropy(logits, soft):
    """The mean loss, a number. Both arguments have shape (rows, classes)."""
    # BEGIN SOLUTION
    shifted = logits - logits.max(axis=1, keepdims=True)
    log_probs = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return -(soft * log_probs).sum(axis=1).mean()
    # END SOLUTION


# %% check="loss" points=2
assert same(cross_entropy(np.zeros((2, 4)), np.array([[0.7, 0.3, 0, 0], [0, 0, 0, 1]])), np.log(4)), (
    "With equal logits for four classes, each row costs log 4, and so does their mean."
)
assert same(cross_entropy(np.array([[2000.0, 0]]), np.array([[0.75, 0.25]])), 500), (
    "Logits of 2000 and 0 cost 500 here."
)
# BEGIN HIDDEN TESTS
rng = np.random.default_rng([SEED, 3])
scores, wanted = rng.normal(0, 2, (7, 5)), rng.dirichlet(np.ones(5), 7)
expected = np.mean(np.logaddexp.reduce(scores, axis=1) - np.sum(wanted * scores, axis=1))
assert same(cross_entropy(scores.copy(), wanted), expected), (
    "The loss is wrong for seven rows of five classes."
)
moved = scores + 3000 * np.arange(7)[:, None]
assert same(cross_entropy(moved, wanted), expected), (
    "The loss is wrong when the rows' logits are thousands apart."
)
# END HIDDEN TESTS

# %% [markdown]
# **Exercise 4 (2 points).** Differentiate one row's loss by one logit $z_j$, using $\sum_j q_j = 1$. The result is very
# short. Then apply the chain rule to $z = xW$, and write the gradient.


# %% answer="gradient"
def gradient(W, images, soft):
    """The gradient in W of cross_entropy(images @ W, soft). It is shaped like W: (pixels, classes)."""
    # BEGIN SOLUTION
    logits = images @ W
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return images.T @ (powers / powers.sum(axis=1, keepdims=True) - soft) / len(images)
    # END SOLUTION


# %% check="gradient" points=2
assert same(
    gradient(np.zeros((1, 2)), np.array([[2.0], [4]]), np.array([[1, 0], [0.75, 0.25]])), [[-1, 1]]
), "Check two images of one pixel by hand."
# BEGIN HIDDEN TESTS
rng = np.random.default_rng([SEED, 4])
point, inputs, wanted = rng.normal(size=(3, 4)), rng.normal(size=(6, 3)), rng.dirichlet(np.ones(4), 6)
nudged = inputs @ (point + 1e-20j * np.eye(12).reshape(12, 3, 4))  # a complex step differentiates exactly
expected = (np.log(np.exp(nudged).sum(axis=2)) - (wanted * nudged).sum(axis=2)).mean(axis=1).imag * 1e20
assert same(gradient(point, inputs, wanted), expected.reshape(3, 4), 1e-6), (
    "This is not the slope of the mean loss."
)
# END HIDDEN TESTS

# %% [markdown]
# Here is gradient descent, on your gradient. We score a model by *agreement*: how often it picks the truly most probable class
# of a test image.


# %%
def train(images, soft):
    W = np.zeros((images.shape[1], soft.shape[1]))
    for _ in range(100):
        W -= 3 * gradient(W, images, soft)
    return W


def agreement(size, k, weight, repeat):
    """Train once. The images and their hard labels depend only on size and repeat."""
    rng = np.random.default_rng([SEED, size, repeat])
    rows = rng.choice(len(pool_images), size, replace=False)
    labels = draw_labels(pool_truth[rows], rng)
    W = train(pool_images[rows], mix(labels, top_other(pool_truth[rows], labels, k), weight))
    return np.mean((test_images @ W).argmax(axis=1) == test_truth.argmax(axis=1))


print(f"Agreement from 100 hard labels: {agreement(100, 1, 1.0, 0):.3f}")

# %% [markdown]
# ## 4. Does it help?
#
# One run proves little, since the draw of the labels matters a great deal. So we repeat, and give every method the *same*
# draws. Rank the three soft methods before you run the cell.

# %%
sizes, repeats = [50, 100, 200], range(8)
methods = {"hard": (1, 1.0), "smoothing": (9, 0.7), "T1OC": (1, 0.7), "T2OC": (2, 0.7)}
scores = {
    name: np.array([[agreement(size, k, weight, repeat) for repeat in repeats] for size in sizes])
    for name, (k, weight) in methods.items()
}
for name, marker in (("smoothing", "o"), ("T1OC", "s"), ("T2OC", "^")):
    gains = scores[name] - scores["hard"]
    error = gains.std(axis=1, ddof=1) / np.sqrt(len(repeats))
    plt.errorbar(sizes, gains.mean(axis=1), 2 * error, marker=marker, capsize=3, label=name)
    print(f"{name:10}", *(f"{m:+.3f} (se {e:.3f})" for m, e in zip(gains.mean(axis=1), error, strict=True)))
plt.axhline(0, color="grey")
plt.xlabel("training images")
plt.ylabel("gain in agreement over hard labels")
plt.legend()
plt.show()

# %% [markdown]
# The bars reach two standard errors each way. A method helps where its bar clears the grey line.
#
# **Written question 1 (3 points).** Does the runner-up help, or would any softening do as well? Why did we subtract the hard
# labels' score run by run?
#
# *Rubric.* One point each: a conclusion that quotes your gains and their errors; what the comparison with smoothing shows; the
# reason for pairing.

# %% [markdown] written="helps" points=3
# T1OC and T2OC gain many standard errors (the student quotes them). Smoothing is just as soft but carries no information
# about the image, and gains far less, so the benefit comes from knowing which classes are close. The methods share their
# images and hard labels, so subtracting within a run cancels much of the luck of the draw and narrows the errors.

# %% [markdown]
# ## 5. Too much trust
#
# If runners-up help, why not give them more weight? The loss is linear in $q$. So with enough data, a flexible model learns the
# *mean label* $m = \mathbb{E}[q]$, averaged over the draw of $y$ from $p$.
#
# Take $p = (3/4, 1/4)$ and T1OC at $\lambda = 1/4$. Three times in four $q = (1/4, 3/4)$, and otherwise $q = (3/4, 1/4)$. So
# $m = (3/8, 5/8)$, which favours the wrong class.
#
# **Exercise 5 (2 points).** Compute $m$ exactly, with no sampling. Go through every value that $y$ could take.


# %% answer="mean"
def mean_label(p, k, weight):
    """The mean soft label for one true distribution p. Both have shape (classes,)."""
    # BEGIN SOLUTION
    every_label = np.arange(len(p))
    return p @ mix(every_label, top_other(np.tile(p, (len(p), 1)), every_label, k), weight)
    # END SOLUTION


# %% check="mean" points=2
assert same(mean_label(np.array([0.75, 0.25]), 1, 0.25), [0.375, 0.625]), "Check the example above."
# BEGIN HIDDEN TESTS
for count, true in enumerate(np.random.default_rng([SEED, 5]).dirichlet(np.ones(5), 3), start=1):
    order = np.argsort(-true)
    hinted = np.zeros(5)
    hinted[order[:count]], hinted[order[count]] = 1 - true[order[:count]], true[order[:count]].sum()
    expected = 0.6 * true + 0.4 * hinted / count
    assert same(mean_label(true, count, 0.6), expected), (
        f"The mean is wrong on five classes, with k = {count}."
    )
# END HIDDEN TESTS

# %% [markdown]
# **Exercise 6 (1 point).** Use T1OC at $\lambda = 0.45$. Set `misled` to the number of rows of `test_truth` whose mean label
# favours a different class than the truth does.

# %% answer="misled"
# BEGIN SOLUTION
misled = sum(mean_label(row, 1, 0.45).argmax() != row.argmax() for row in test_truth)
# END SOLUTION
print(misled, "of", len(test_truth))

# %% check="misled" points=1
assert misled in range(len(test_truth) + 1), "misled is a count of rows."
second, first = np.sort(test_truth)[:, -2:].T
assert misled >= np.sum(first > 0.85), "Too few. Every row whose favourite has more than 0.85 is misled."
assert misled <= np.sum(first + second > 0.84), (
    "Too many. A row is misled only if its two likeliest classes have more than 0.84 together."
)
# BEGIN HIDDEN TESTS
expected = np.sum(0.45 * second + 0.55 * first > 0.45 * first + 0.55 * (1 - first))
assert misled == expected, "This is not the count for your class's test rows."
# END HIDDEN TESTS

# %% [markdown]
# Now compare the theory with training. The dashed curves show how often the mean label keeps the true favourite. The solid
# curves show models trained on 200 images.

# %%
weights = np.linspace(0.05, 1, 11)
for k, colour, marker in ((1, "C0", "s"), (2, "C1", "^")):
    kept = [np.mean([mean_label(p, k, w).argmax() == p.argmax() for p in test_truth[:100]]) for w in weights]
    trained = [np.mean([agreement(200, k, w, repeat) for repeat in range(2)]) for w in weights]
    plt.plot(weights, kept, "--", color=colour, label=f"T{k}OC, mean label")
    plt.plot(weights, trained, color=colour, marker=marker, label=f"T{k}OC, trained")
plt.xlabel("weight of the hard label")
plt.ylabel("agreement")
plt.legend()
plt.show()

# %% [markdown]
# **Written question 2 (3 points).** Above some weight, the mean label of T1OC always keeps the favourite. Derive that weight
# for two classes. With our ten classes, why is the threshold lower for T2OC than for T1OC? Why is the best trained model not
# at $\lambda = 1$, where $m = p$?
#
# *Rubric.* One point each: the derivation; the reason for T2OC; the trade-off in training.

# %% [markdown] written="threshold" points=3
# With two classes, $m_1 - m_2 = (2\lambda - 1)(p_1 - p_2)$, so the favourite survives when $\lambda > 1/2$. Among ten, T2OC
# shares the hint between two classes, so a rival gets only half of it, and the threshold is $1/3$. At $\lambda = 1$ the mean
# is right but each label is noisy. A smaller weight distorts the mean and cuts the noise, which pays when data are few.

# %% [markdown]
# **Written question 3 (2 points).** Name one way in which this experiment flatters runner-up labels. How would you change it
# to find out by how much?
#
# *Rubric.* One point each: a specific assumption; a change that tests it, with the result that you expect.

# %% [markdown] written="limits" points=2
# For example: the runner-up is read from the true $p$ with no error, while the hard label is a noisy draw. Draw the
# runner-up from the other classes in proportion to $p$ instead, and expect a smaller gain. Also accept: the hint is free
# (compare at equal cost), or the annotator is linear like the learner (use another annotator).
