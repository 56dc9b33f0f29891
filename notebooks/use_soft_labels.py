# %% [markdown]
# # Soften your labels
#
# **Question.** Whoever labels an example often has a second guess, or *runner-up*. How do you turn those guesses into soft labels,
# find out whether they are any good, and train on them?
#
# **Answer.** `soften` makes the soft labels of {cite:t}`sugiyama2025` from a table of annotations. `hints` tells from the same
# table whether the runners-up are worth asking for. A scikit-learn classifier that takes sample weights can train on the result.
#
# **You need** a table with a label for each example. Real people's runners-up bought little in {ref}`our study <soft-people>`,
# so check yours before you collect many. The {doc}`manual </docs/soften>` has the other layouts and the rules.
#
# ## Five rows by hand
#
# A soft label is a probability for each class. The label gets the weight $\lambda$, and its runners-up share the rest equally.
# Here is a made-up table with one row of each kind.

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

from properlabels.annotations import soften

folder = TemporaryDirectory()
path = Path(folder.name, "annotations.csv")
path.write_text("""\
id,label,runner_up,runner_up_2,confidence
001,cat,fox,,
002,dog,fox,cat,
003,fox,,,
004,dog,fox,,0.6
005,cat,,,0.8
""")
soft = soften(path, weight=0.9)

# %% tags=["hide-input"]
from properlabels.report import show

show.table(
    soft.map("{:.2f}".format).reset_index(), caption="The soft labels of the five made-up rows.", index=False
)

# %% [markdown]
# - Row 001 has one runner-up, and row 002 has two. The paper calls such labels T1OC and T2OC, for the top one or two other classes.
# - Row 003 has no runner-up. That is read as "nothing else is plausible", and the label stays hard. If your
#   blanks mean "not asked", pass `blank="uniform"` to spread the rest over all other classes, which is label smoothing.
# - Row 004 has a confidence, the probability that its label is right. By {doc}`Lemma 4.2 <soft_theory_decomposition>` the best soft
#   label gives the label exactly that probability, so it replaces $\lambda$.
# - Row 005 admits doubt and names no rival, so all other classes share the doubt.
#
# The same from a shell, for a CSV, TSV, xlsx or Parquet file:
#
# <!-- not run: needs your own table -->
# ```sh
# properlabels soften annotations.csv --weight 0.9 > soft.csv
# ```
#
# To look at the result in a spreadsheet, use `--output soft.xlsx`. Its ids and class names are text cells, so
# `001` keeps its zeros.
#
# The weight is the *label's* share. With $k$ runners-up it must exceed $1/(k+1)$, or
# {doc}`the most probable class can change <soft_theory_weight>`. Passing the runner-up's share by mistake draws a warning.
#
# ## A team's table
#
# Real tables have several annotators for an item, headings of their own, and ratings in place of probabilities. Say which is which.

# %%
import pandas as pd

team = pd.DataFrame(
    {
        "task": ["a7", "a7", "b2", "b2"],
        "worker": ["w1", "w2", "w1", "w2"],
        "label": ["cat", "fox", "dog", "dog"],
        "second guess": ["fox", "cat", None, "fox"],
        "sure": [5, 1, 5, 3],
    }
)
roles = {"runner_up": "second guess", "confidence": "sure"}
merged = soften(team, columns=roles, confidence_scale=(1, 5))

# %% tags=["hide-input"]
show.table(
    merged.map("{:.3f}".format).reset_index(),
    caption="Each made-up item gets the mean of its two annotators' soft labels.",
    index=False,
)

# %% [markdown]
# A rating of 5 means certain, and 1 a toss-up with the runner-up. So on item a7, `w1` gives the cat everything and `w2` gives it half.
# All annotators count alike. To estimate their skill and weigh them by it, use [crowd-kit](https://github.com/Toloka/crowd-kit),
# which reads the same `task`, `worker` and `label`. A table may also have a column for each rater, or with `counts=True` a
# column of votes for each class.
#
# ## Are the runners-up worth asking for?
#
# If some items have several annotators, each annotator's label can be scored by how well it predicts the others' answers.
# That needs no features and no training. The score is the Brier score: the squared distance from the soft label to another
# annotator's hard label, so lower is better.
#
# These annotators are **constructed**. Each item has a main class and one rival. An annotator picks the rival one time in five, and
# names the other of the two as the runner-up.

# %%
import numpy as np

from properlabels.hints import assess

rng = np.random.default_rng(0)
main = rng.integers(6, size=300).repeat(3)
rival = (main + rng.integers(1, 6, size=300).repeat(3)) % 6
label = np.where(rng.random(900) < 0.2, rival, main)
pilot = pd.DataFrame({"task": np.arange(900) // 3, "worker": np.arange(900) % 3, "label": label})

informed = assess(pilot.assign(runner_up=main + rival - label))
guessed = assess(pilot.assign(runner_up=(label + rng.integers(1, 6, size=900)) % 6))
informed.verdict, guessed.verdict

# %% tags=["hide-input"]
titles = {
    "hard": "Hard",
    "smoothed": "Smoothed",
    "confusion": "Confusion matrix",
    "runner-up": "Own runner-up",
    "two-smoothed": "Two annotators, smoothed",
}
columns = {"Informed runners-up": informed, "Random runners-up": guessed}
show.table(
    pd.DataFrame(
        {
            heading: {title: f"{found.scores[name].brier:.3f}" for name, title in titles.items()}
            for heading, found in columns.items()
        }
    ),
    caption="Brier scores of five kinds of label, each at its best λ, on 300 constructed items. Lower is "
    "better.",
)

# %% tags=["remove-input"]
show.values(informed_weight=informed.weight)
show.expect(informed.verdict == "worth-asking", "the informed runners-up beat it")
show.expect(guessed.difference("runner-up", "confusion").low > 0, "The random ones do worse")

# %% [markdown]
# A runner-up has to beat the best label that needs no second question. The first choices alone show which classes people confuse,
# and a *confusion matrix* of them makes a soft label for free. In this run, the informed runners-up beat it, at
# $\lambda = {{ informed_weight:.2f }}$. The random ones do worse. `print(informed)` gives the whole report with its intervals, and says
# how many more items an undecided case needs. So does the command:
#
# <!-- not run: needs your own table -->
# ```sh
# properlabels hints annotations.csv
# ```
#
# This judges the labels. Whether a better label trains a better classifier is a second question.
#
# ## Train on them
#
# We use scikit-learn's 8×8 digits. They come with no second guesses, so ours are **model-labelled**: a teacher,
# fitted on a separate third of the data, names the likeliest class other than the label. The students get 50
# images, and are tested against the true digits.

# %%
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

images, digits = load_digits(return_X_y=True)
images = images / 16
teach, rest = train_test_split(np.arange(len(digits)), train_size=1 / 3, random_state=0)
pool, test = train_test_split(rest, train_size=1 / 2, random_state=0)

scores = LogisticRegression(max_iter=1000).fit(images[teach], digits[teach]).predict_proba(images)
scores[np.arange(len(digits)), digits] = 0
annotations = pd.DataFrame({"label": digits, "runner_up": scores.argmax(axis=1)})

# %% [markdown]
# Train the same classifier on three kinds of label, for twenty draws of the images.

# %%
from sklearn.metrics import log_loss

from properlabels.estimator import SoftLabelClassifier

model = SoftLabelClassifier(LogisticRegression(C=100, max_iter=1000))
results = []
for seed in range(20):
    train, _ = train_test_split(pool, train_size=50, stratify=digits[pool], random_state=seed)
    table = annotations.iloc[train]
    labels = {
        "hard": table["label"],
        "smoothed": soften(table[["label"]], blank="uniform"),
        "runner-up": soften(table),
    }
    for name, y in labels.items():
        model.fit(images[train], y)
        loss = log_loss(digits[test], model.predict_proba(images[test]))
        results.append((name, seed, model.score(images[test], digits[test]), loss))

# %% tags=["hide-input"]
frame = pd.DataFrame(results, columns=["labels", "seed", "accuracy", "log loss"]).set_index(
    ["labels", "seed"]
)
show.table(
    frame.groupby("labels", sort=False).mean().rename_axis(None).map("{:.3f}".format),
    caption="Means over 20 draws of 50 training digits, with model-labelled runners-up and a weight of 0.9. "
    "This is a small demonstration with nothing tuned, and not the paper's protocol.",
)

# %% tags=["remove-input"]
from scipy import stats


def change(metric, baseline):
    paired = stats.ttest_rel(frame.loc["runner-up", metric], frame.loc[baseline, metric])
    low, high = paired.confidence_interval()
    return f"{(low + high) / 2:+.3f} (from {low:+.3f} to {high:+.3f})".replace("-", "−")


show.values(
    over_hard=change("accuracy", "hard"),
    loss_over_hard=change("log loss", "hard"),
    over_smoothed=change("accuracy", "smoothed"),
)

# %% [markdown]
# In this run, against hard labels, the runners-up change accuracy by {{ over_hard }} and log loss, where lower is better, by
# {{ loss_over_hard }}. Against smoothing they change accuracy by {{ over_smoothed }}. The ranges are paired 95% intervals over the
# training draws, for this one test set.
#
# Make both comparisons on your own data, and watch the log loss as well as the accuracy. A model that learns
# these labels perfectly never predicts more than $\lambda$, however easy the example.
#
# scikit-learn's scorers and `cross_val_predict` need hard labels as `y`. Pass the soft labels beside them, and each fold trains on
# its share of those:

# %%
from sklearn.model_selection import cross_val_score

few = annotations.iloc[pool[:150]]
params = {"soft_labels": soften(few)}
cross_val_score(model, images[few.index], few["label"], scoring="neg_log_loss", params=params).round(2)

# %% [markdown]
# In PyTorch, give the soft labels to `torch.nn.functional.cross_entropy` as its target.
#
# A Hugging Face classifier takes float labels for a multi-label task, and silently switches to a sigmoid for each class. Setting
# `problem_type` does not mend that, since the single-label loss wants class numbers. Set the trainer's `compute_loss_func`:
#
# <!-- not run: needs transformers and your own model -->
# ```python
# def soft_loss(outputs, labels, num_items_in_batch=None):
#     return torch.nn.functional.cross_entropy(outputs.logits, labels)
#
#
# trainer = transformers.Trainer(model, args, train_dataset=data, compute_loss_func=soft_loss)
# ```
#
# ## Exercises
#
# ```{exercise}
# :label: use-exercise-confidence
# A row has two runners-up and a confidence of 0.3. Write down its soft label. Why does it draw a warning?
# ```
#
# ```{solution} use-exercise-confidence
# :class: dropdown
# The label gets 0.3 and each runner-up 0.35, so the label is the least likely of the three. Either the label
# is wrong, or much of the doubt belongs to classes that the row does not name.
# ```
#
# ```{exercise}
# :label: use-exercise-weights
# The classifier shows each row once for each class $j$, with weight $q_j$. Why is that the same as training on
# the soft label $q$?
# ```
#
# ```{solution} use-exercise-weights
# :class: dropdown
# If the model predicts $f$, the copies cost $-\sum_j q_j \log f_j$ together, which is the cross-entropy against
# $q$. The match is only approximate for a learner that counts or resamples rows, such as a random forest.
# ```
