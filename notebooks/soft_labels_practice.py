# %% [markdown]
# # Is a runner-up worth asking for?
#
# **Question.** The paper's annotator never errs about the runner-up, and costs nothing. What if yours makes mistakes, and has a price?
#
# **Answer.** In the published records, a simulated runner-up is worth having if it is cheap and mostly right.
#
# - Training with it (T1OC) is no better than label smoothing once {{ even }} of the runner-ups are wrong, depending on the data set.
# - A runner-up for every example does as much as {{ worth }} times as many examples with label smoothing.
# - Knowing the best weight for each example would add {{ oracle }} points of accuracy. Our attempt to estimate that weight changes accuracy by
#   {{ estimate }} points.
#
# **You need** {doc}`soft_labels_published`, and Lemma 4.2 of {doc}`soft_theory_decomposition`. A *point* is one hundredth of accuracy.
#
# These studies are ours, and not the paper's. They use its networks on Letter, Optdigits and Pendigits, with 500 training examples. Every label and
# runner-up is simulated from the generator, so they say nothing of the mistakes that people make. {doc}`soft_labels_human` uses real ones.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

import math

import pandas as pd

from properlabels.evidence import Runs
from properlabels.evidence.words import dataset_title
from properlabels.papers import SOFT
from properlabels.report import cells, show, style
from properlabels.report.soft import practice, select

style.use()
wrong, rules, repeats = (
    Runs.of(SOFT, "paper", name, records) for name in ("runner-up", "per-example", "repeats")
)
SMALL, (SMALL_SIZE,) = wrong.datasets, wrong.split("train_size")
all_sizes = Runs.of(SOFT, "paper", None, records, datasets=SMALL)
swept = Runs.of(SOFT, "paper", "weight", records, datasets=SMALL, train_sizes=[SMALL_SIZE])
small = all_sizes.only(train_size=SMALL_SIZE)
usual = small.split("method")
with_mistakes, every = usual["t1oc"] + usual["ls"] + wrong, small + wrong + rules + repeats + swept
ORIGIN = f"Letter, Optdigits and Pendigits at profile `paper`, {SMALL_SIZE} training examples, five seeds."
PAIRED = f"in points, with the paired 95% interval. {ORIGIN}"


def rule(method, name):
    return rules.only(method=method, weight_rule=name)


def span(values, form):
    known = [value for value in values if not math.isnan(value)]
    ends = dict.fromkeys(f"{value:{form}}" for value in (min(known), max(known))) if known else ["not run"]
    return " to ".join(ends).replace("-", "−")


def mean_gain(dataset, runs, baseline):
    return practice.gain(dataset, runs, usual[baseline]).mean


def gain(runs, baseline):
    return span((mean_gain(dataset, runs, baseline) for dataset in SMALL), "+.1f")


even = {dataset: practice.break_even(with_mistakes, dataset) for dataset in SMALL}
worth = {
    baseline: {d: practice.equivalent_size(all_sizes.on([d]), "t1oc", baseline) / SMALL_SIZE for d in SMALL}
    for baseline in ("hard", "ls")
}
correlations = practice.rank_correlations(every)
show.values(
    even=span((rate for rate, _ in even.values()), ".0%"),
    worth=span(worth["ls"].values(), ".1f"),
    oracle=gain(rule("t1oc", "oracle"), "t1oc"),
    oracle_mean=gain(rule("t1oc", "oracle-mean"), "t1oc"),
    estimate=gain(rule("t1oc", "estimated"), "t1oc"),
    constant=gain(swept.only(method="t1oc", weight=0.75), "t1oc"),
    correlation=span(correlations.iloc[0], ".2f"),
)
show.expect(
    all(mean_gain(dataset, usual["t1oc"], "ls") > 0 for dataset in SMALL),
    "a simulated runner-up is worth having",
)

# %% [markdown]
# ## How often may the runner-up be wrong?
#
# Take three classes, the label 1 and the true runner-up 2. An annotator who is wrong half of the time names class 2 or
# class 3 alike. At $\lambda = 0.9$ the mean label is then $(0.9, 0.05, 0.05)$, which is label smoothing. With $K$ classes the same
# happens when a share $1 - 1/(K-1)$ is wrong, which is blind guessing. But each *single* label still puts all of its 0.1 on
# one class, and that adds variance. So T1OC should lose its lead before then.
#
# We replace a share of the runner-ups with a class drawn evenly from the wrong ones.

# %% tags=["hide-input"]
show.figure(
    practice.mistakes_figure(with_mistakes),
    caption=f"T1OC's lead over label smoothing as its runner-ups go wrong, with paired 95% intervals. {ORIGIN}",
    alt="On three data sets, T1OC's lead over label smoothing falls steadily as more runner-ups are wrong, and ends below zero.",
    runs=with_mistakes,
)
rates = pd.DataFrame(
    {dataset_title(d): [even[d][1], even[d][0], practice.chance(d)] for d in SMALL},
    index=["Still clearly ahead at", "The mean lead is zero at", "Blind guessing"],
)
show.table(
    cells.numbers(rates, ".0%", "–"),
    caption=f"Shares of wrong runner-ups. The second row is read off the line between the measured points. {ORIGIN}",
    download="runner-up-mistakes",
    runs=with_mistakes,
)
show.expect(
    all(even[dataset][0] < practice.chance(dataset) for dataset in SMALL),
    "the lead is gone before the dashed line",
)

# %% [markdown]
# In the published records, the lead is gone before the dashed line. Five seeds locate that crossing only roughly, so plan with the
# first row: the highest share that we tried at which the whole interval is still above zero. Random mistakes are also the kind that averages out.
# An annotator who confuses the same classes every time may do more harm.
#
# ## What does a weight for each example add?
#
# By Lemma 4.2, the best weight for the hard label $y$ is its true probability, $\lambda = p_y$. Suppose that the draw was
# *unlucky*, so that $y$ is not the most probable class. If $p_y = 0.1$, that moves nine tenths of the mass to the runner-up, which is then the right class. We try three rules.
#
# Oracle
# : $\lambda = p_y$, read from the generator. Nobody has this.
#
# Mean of the oracle
# : One constant, the mean of $p_y$. It shows how much of the oracle's gain is only a better level.
#
# Estimate
# : $p_y$ as predicted by a network of 256 units, trained on the other four fifths of the rows with $\lambda = 0.9$.

# %% tags=["hide-input"]
RULES = {"Oracle": "oracle", "Mean of the oracle": "oracle-mean", "Estimate": "estimated"}
rows = {
    f"{select.method_title(method)}: {name.lower()}": (rule(method, key), usual[method])
    for method in ("t1oc", "ls")
    for name, key in RULES.items()
}
show.table(
    practice.gains(rows),
    caption=f"Each rule minus the same method at λ = 0.9, {PAIRED}",
    download="per-example-weights",
    runs=usual["t1oc"] + usual["ls"] + rules,
)
arms = {"λ = 0.9": usual["t1oc"]} | {name: rule("t1oc", key) for name, key in RULES.items()}
right = {
    dataset_title(d): {name: arm.on([d]).summary("label_accuracy").mean for name, arm in arms.items()}
    for d in SMALL
}
show.table(
    cells.numbers(pd.DataFrame(right), ".2f"),
    caption=f"How often the T1OC label's top class is the most probable class. {ORIGIN}",
    runs=usual["t1oc"] + usual["ls"] + rules,
)
show.expect(
    all(
        mean_gain(d, rule("t1oc", "oracle"), "t1oc")
        > 2 * abs(mean_gain(d, rule("t1oc", "oracle-mean"), "t1oc"))
        for d in SMALL
    ),
    "most of its gain comes from telling lucky labels from unlucky ones",
)
show.expect(
    all(mean_gain(d, rule("t1oc", "estimated"), "t1oc") < 0 for d in SMALL), "The estimate lowers accuracy"
)
show.expect(
    right["Letter"]["Estimate"] < right["Letter"]["λ = 0.9"], "on Letter it spoils more labels than it mends"
)

# %% [markdown]
# In the published records, the oracle changes T1OC's accuracy by {{ oracle }} points and its mean alone by {{ oracle_mean }}. So most of its gain comes
# from telling lucky labels from unlucky ones.
#
# The estimate lowers accuracy on all three sets ({{ estimate }} points). Here is a likely reason. A weight below one half makes the runner-up the
# label's top class. That mends an unlucky label and spoils a lucky one, and a network trained on so few rows doubts many lucky labels. By the second
# table, on Letter it spoils more labels than it mends. For comparison, a plain constant of 0.75 changes accuracy by {{ constant }} points.
#
# This is one simple estimator, and a better one may exist. The oracle shows how much there is to gain, so an annotator's own
# confidence may be worth asking for too.
#
# ## Does the distance to the truth predict accuracy?
#
# The paper bounds a classifier's error by a term that grows with the distance from the true distribution to the soft label. Its own distance,
# the KL divergence, is
# {doc}`infinite for T1OC <soft_theory_hellinger>`, so we measure two that stay finite. The squared Hellinger distance is
# $\sum_j (\sqrt{p_j} - \sqrt{q_j})^2$, and total variation is $\tfrac12 \sum_j |p_j - q_j|$. Each point below is
# one kind of label: the eight methods, the sweep of $\lambda$, and the variants of this chapter.

# %% tags=["hide-input"]
show.figure(
    practice.distances_figure(every),
    caption=f"Mean accuracy against the labels' mean distance from the truth. A variant has its method's marker. {ORIGIN}",
    alt="Scatter plots on three data sets, in which accuracy tends to fall as the labels' distance from the truth grows.",
    runs=every,
)
show.table(
    cells.numbers(correlations, "+.2f"),
    caption=f"Spearman's rank correlation of distance with accuracy, over the points of the figure. {ORIGIN}",
    download="distance-correlations",
    runs=every,
)


def hellinger(dataset, method):
    return usual[method].on([dataset]).summary("squared_hellinger").mean


show.expect((correlations.iloc[0] < 0).all(), "nearer labels tend to train better classifiers")
show.expect(
    hellinger("optdigits", "glle") > hellinger("optdigits", "hard")
    and mean_gain("optdigits", usual["glle"], "hard") > 0,
    "further from the truth than hard labels, and still train a better classifier",
)

# %% [markdown]
# In the published records, nearer labels tend to train better classifiers: the rank correlation of Hellinger distance with accuracy is {{ correlation }},
# where −1 would be a perfect order. But the distance is a rough guide. It counts every misplaced probability, while accuracy counts only the top class.
# On Optdigits, GLLE's nearly flat labels are further from the truth than hard labels, and still train a better classifier. A bound promises only that near
# labels are good, and not that far ones are bad.
#
# ## A runner-up, or more hard labels?
#
# A runner-up is a second answer about each example. The same effort could label new examples, or ask a second annotator.
# For new examples, we read off the learning curves how many a baseline needs to match T1OC.


# %% tags=["hide-input"]
def examples(dataset, baseline):
    if not math.isnan(ratio := worth[baseline][dataset]):
        return cells.Number(round(ratio * SMALL_SIZE, -1), ".0f", note=f"{ratio:.1f}×")
    ended, planned = all_sizes.only(dataset=dataset, method=baseline).progress
    return "beyond the curve" if ended == planned else "not run"


show.table(
    pd.DataFrame({dataset_title(d): {select.method_title(b): examples(d, b) for b in worth} for d in SMALL}),
    caption=f"The examples that each baseline needs to match T1OC with {SMALL_SIZE}, by interpolating mean accuracy in the "
    "logarithm of the size. Letter, Optdigits and Pendigits at profile `paper`, five seeds.",
    download="runner-up-worth",
    runs=all_sizes.where(lambda run: run.method in ("t1oc", *worth)),
)
draws = {f"{count} hard labels": (runs, usual["t1oc"]) for count, runs in repeats.split("draws").items()}
show.table(
    practice.gains({"1 hard label": (usual["hard"], usual["t1oc"]), **draws}),
    caption=f"Training on the mean of several independent hard labels for each example, minus T1OC, {PAIRED}",
    download="repeated-labels",
    runs=usual["hard"] + usual["t1oc"] + repeats,
)
second = repeats.only(draws=2)
show.values(
    second_letter=span([mean_gain("letter", second, "t1oc")], "+.1f"),
    second_optdigits=span([mean_gain("optdigits", second, "t1oc")], "+.1f"),
)
show.expect(all(ratio < 2 for ratio in worth["ls"].values()), "every ratio in that row is below 2")
show.expect(
    mean_gain("letter", second, "t1oc") > 0 > mean_gain("optdigits", second, "t1oc"),
    "A second hard label beats the runner-up on Letter",
)

# %% [markdown]
# Label smoothing needs no annotation, so the row to price against is LS. In the published records every ratio in that row is below 2. A new labelled example
# is thus worth more than a runner-up, and the runner-up pays only where it is the cheaper of the two. That is often so, since the annotator is already
# looking at the example. It is also the only choice when there are no more examples to be had.
#
# Against a second annotator there is no one answer. A second hard label beats the runner-up on Letter ({{ second_letter }} points), whose labels are the
# noisiest, and loses to it on Optdigits ({{ second_optdigits }}). Those averaged labels were not smoothed, which may understate them.
#
# ## Exercises
#
# ```{exercise}
# :label: practice-price
#
# A runner-up costs a fraction $c$ of a new labelled example, and T1OC with $n$ examples matches label smoothing with $rn$. When is the
# runner-up the better buy?
# ```
#
# ```{solution} practice-price
# :class: dropdown
#
# The two reach the same accuracy at costs $(1 + c)\,n$ and $rn$. So it is when $c < r - 1$.
# ```
#
# ```{exercise}
# :label: practice-flip
#
# Let $p = (0.4, 0.35, 0.25)$ and let the drawn label be class 1. What is the T1OC label with the oracle's weight, and what is odd about it?
# ```
#
# ```{solution} practice-flip
# :class: dropdown
#
# It is $(0.4, 0.6, 0)$, which favours class 2. The weight is right for the label, but all of the remainder goes to one
# class. So even the oracle spoils some labels where the truth is spread out.
# ```
