# %% [markdown]
# # Nine losses against a known truth
#
# **Question.** When the true probabilities are known, how close does each multi-label loss come to them? And what does modelling
# the dependence between labels buy?
#
# **Answer.** In this run, plain cross-entropy (BCE) misses the true probabilities by {{ miss_bce:.3f }} on average. CMLL misses them by
# more, {{ miss_cmll:.3f }}, although its calibration error looks small. This book's odds-ratio loss misses by {{ miss_repair:.3f }},
# and also predicts pairs of labels better than BCE does.
#
# **You need** the [definition of CMLL](cmll_theory_loss.ipynb), and for the last section the
# [odds-ratio loss](cmll_theory_repair.ipynb).
#
# This page trains every loss each time the book is built, on **constructed data**. It shows how the losses work, and is no test of
# the paper's tables; the [next chapter](cmll_findings.ipynb) has real data. The folded cell holds the page's parameters.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
profile = "quick"  # quick, reduced or paper
datasets = None  # one name, a list, or names with commas; None is all that the profile has
methods = None  # likewise, from properlabels.losses.LOSSES and the losses of plugins
backbones = None  # likewise, from resnet50, vit_b_32 and none
seeds = None  # likewise
train_sizes = None  # likewise; None is the whole training set
study = None  # a study, such as end-to-end, in place of the main grid
options = None  # settings such as lambda or epochs: a mapping, or text as for --option
data_dir = None  # the data sets; None is PROPERLABELS_DATA
results_dir = None  # the records; None keeps no quick run, and puts others beside the published ones
device = "cpu"  # cpu, cuda or cuda:N
workers = None  # local processes; None is one a core
scheduler = None  # a Dask address, in place of local processes
max_minutes = None  # stop training in time, and show what has finished
plugin_files = None  # files with your own losses or data sets
train = True  # False shows the records that exist, and computes none

# %% tags=["hide-input"]
job = parameters.read("multilabel", globals())

from dataclasses import replace

import matplotlib.pyplot as plt
import pandas as pd

from properlabels import calibration, experiments
from properlabels.evidence import words
from properlabels.report import show, style
from properlabels.report.cmll import tables

style.use()
records = job.run()

# %% [markdown]
# ## A task with a known answer
#
# Each example has ten Gaussian features and ten labels. The true probability $p_i$ of label $i$ is the sigmoid of a linear function
# of the features, so a linear model can be exactly right. The labels are drawn with shared noise, which ties them together even when
# the features are known. Here are the first two labels of four examples.

# %%
from properlabels.data.multilabel import constructed_task

task = constructed_task()
truth, labels = task.test.truth, task.test.labels.targets

# %% tags=["hide-input"]
show.table(
    pd.DataFrame(
        [[*(f"{p:.2f}" for p in truth[row, :2]), *labels[row, :2].astype(int)] for row in range(4)],
        index=[f"Example {row + 1}" for row in range(4)],
        columns=["True p₁", "True p₂", "Label y₁", "Label y₂"],
    ),
    caption="Four test examples of the constructed task.",
)

# %% [markdown]
# Real data shows only the last two columns, so calibration is judged in bins. Sort all predictions into 15 bins of equal width, and take
# each bin's *gap*: the distance between its mean prediction and its share of present labels. ECE is the mean gap weighted by the bins'
# counts, ACE is the plain mean, and MCE is the largest. The paper reports the last two. Here we can also measure the *distance from the
# truth*: the mean of $|q-p|$, where $q$ is the prediction.
#
# ## The experiment in plain PyTorch
#
# First the loss. A network gives each label a score, its *logit*, whose sigmoid is the predicted probability. CMLL adds a penalty to BCE:
# within a batch, the squashed logits of two labels should be as correlated as the labels themselves.

# %%
import numpy as np
import torch
from torch.nn import functional as F

bce = F.binary_cross_entropy_with_logits


def correlations(columns):
    unit = F.normalize(columns - columns.mean(0), dim=0)
    return unit.T @ unit


def cmll(logits, targets, weight=1.0):
    gaps = correlations(logits.tanh()) - correlations(targets)
    first, second = torch.triu_indices(*gaps.shape, 1)
    penalty = gaps[first, second].abs().mean()
    return bce(logits, targets) + weight * penalty


# %% [markdown]
# Then the protocol. Hold out a fifth of the training examples for validation. Train with Adam in batches of 32, and clip the gradient as
# the authors' code does. Report the test predictions of the epoch at which the validation loss was least. The paper does this with a large
# image network and 100 epochs, where we have one linear layer and six.


# %%
def fit(loss, seed=0, epochs=6):
    order = np.random.default_rng(seed).permutation(len(task.train))
    x = torch.tensor(task.train.features[order])
    y = torch.tensor(task.train.labels.targets[order]).float()
    held = len(x) // 5
    x_val, y_val, x, y = x[:held], y[:held], x[held:], y[held:]
    x_test = torch.tensor(task.test.features)

    torch.manual_seed(seed)
    model = torch.nn.Linear(10, 10)
    model.bias.data = y.mean(0).logit()  # the base rates
    weights = list(model.parameters())
    optimiser = torch.optim.Adam(weights, 0.01, weight_decay=1e-5)

    least = float("inf")
    for epoch in range(epochs):
        rng = np.random.default_rng([seed, epoch])
        for rows in torch.tensor(rng.permutation(len(x))).split(32):
            optimiser.zero_grad()
            loss(model(x[rows]), y[rows]).backward()
            torch.nn.utils.clip_grad_norm_(weights, 0.1)
            optimiser.step()
        with torch.no_grad():
            batches = zip(x_val.split(32), y_val.split(32), strict=True)
            score = sum(len(a) * loss(model(a), b) for a, b in batches)
            if score < least:
                least, probs = score, model(x_test).sigmoid()
    return probs.numpy()


torch.set_num_threads(1)
predicted = {"BCE": fit(bce), "CMLL": fit(cmll)}

# %% [markdown]
# The library's runner adds unknown labels, checkpoints, mixed precision and records to this loop. In this run, the two agree to within
# 0.002 on every score below.

# %% tags=["hide-input"]
experiment = experiments.get("multilabel")
computed = {replace(record.run, data=""): record.metrics for record in records if record.metrics}
agreement = {}
for run in experiment.grid(experiments.Selection("quick", methods=["bce", "cmll"], seeds=[0])):
    name = run.method.upper()
    theirs = computed.get(run) or experiment.compute(run, experiments.Context()).metrics
    ours = calibration.summary(predicted[name], labels)
    agreement[f"{name}, code above"] = [
        np.abs(predicted[name] - truth).mean(),
        ours["log_loss"],
        ours["ece_pooled"],
    ]
    agreement[f"{name}, runner"] = [theirs["distance"], theirs["log_loss"], theirs["ece"]]
agreement = pd.DataFrame.from_dict(
    agreement, orient="index", columns=["Distance from truth", "Log loss", "ECE"]
)
show.table(
    agreement.map("{:.4f}".format), caption="Test scores on the constructed task: `quick` profile, seed 0."
)
disagreement = np.abs(agreement.to_numpy()[::2] - agreement.to_numpy()[1::2]).max()
show.expect(disagreement < 0.002, "the two agree to within 0.002")

# %% [markdown]
# To run the paper's full grid on a GPU, give this notebook to papermill. The result is a copy of this page whose tables hold those runs.
# {doc}`The manual </docs/multilabel>` says where the data goes.
#
# <!-- not run: needs a GPU -->
# ```sh
# papermill cmll_experiment_live.ipynb out.ipynb \
#     -p profile paper -p device cuda -p results_dir runs
# ```
#
# ## Three losses, up close
#
# Any function of logits and targets can go into `fit`. We add focal loss, which discounts the examples that are already predicted well,
# and plot all three against the truth.

# %%
from properlabels import losses

predicted["Focal"] = fit(losses.focal)

# %% tags=["hide-input"]
fig, grid = plt.subplots(3, 2, figsize=(5.6, 7), sharex=True)
for (cloud, curve), (name, probs) in zip(grid, predicted.items(), strict=True):
    bins = calibration.reliability(probs, labels).pooled()
    cloud.scatter(probs[:300], truth[:300], s=3, alpha=0.35, linewidths=0)
    curve.plot(bins.predicted[0], bins.observed[0], marker="o", markersize=3.5)
    curve.stairs(bins.counts[0] / bins.counts[0].sum(), bins.edges, fill=True, color=style.GREY)
    for ax, label in ((cloud, "True probability"), (curve, "Observed frequency")):
        ax.plot([0, 1], [0, 1], color=style.BLACK, linestyle="--", linewidth=0.8)
        ax.set(xlim=(0, 1), ylim=(0, 1), title=name, ylabel=label)
fig.supxlabel("Predicted probability", fontsize="medium")
show.figure(
    fig,
    caption="Left: predictions against the truth for 300 test examples. Right: the reliability diagram of the whole test set, with "
    "each bin's share of the predictions in grey. Constructed data, the `quick` profile's settings, seed 0.",
    alt="BCE's points hug the diagonal. CMLL's form a wide cloud around it, although its reliability curve is nearly straight. "
    "Focal loss's follow an S-shaped curve.",
)

# %% [markdown]
# In this run BCE lies closest to the diagonal. Focal loss pulls its predictions towards one half, and the reliability diagram on the right
# shows that plainly. CMLL errs in another way. To match the labels' correlations it mixes other labels' scores into each prediction, so its
# points scatter to both sides. Such errors cancel within a bin. Its ECE is only {{ ece_cmll:.3f }}, while its distance from the truth is
# {{ miss_cmll:.3f }}. **A good reliability diagram does not show that a loss recovers the true probabilities.**
#
# The penalty is the cause: the distance grows with its weight $\lambda$.

# %%
from functools import partial

by_weight = {0: predicted["BCE"], 1: predicted["CMLL"]}
for weight in (0.3, 3):
    by_weight[weight] = fit(partial(cmll, weight=weight))


# %% tags=["hide-input"]
def distance(probs):
    return float(np.abs(probs - truth).mean())


def ece(probs):
    return calibration.ece(probs, labels, average="pooled")


show.table(
    pd.DataFrame(
        [[distance(by_weight[weight]), ece(by_weight[weight])] for weight in sorted(by_weight)],
        index=[f"λ = {weight}" for weight in sorted(by_weight)],
        columns=["Distance from truth", "ECE"],
    ).map("{:.3f}".format),
    caption="CMLL by the weight of its penalty. A weight of 0 is BCE. Constructed data, the `quick` profile's settings, seed 0.",
)

# %% [markdown]
# ## Every loss
#
# The tables below come from the runner, and follow the page's parameters. The other rivals in the paper are the two-way loss TWL
# {cite}`kobayashi2023`, the asymmetric loss ASL {cite}`ridnik2021`, SPA {cite}`cheng2024` and LDACE-CCL {cite}`pal2025`. Each has its
# authors' settings and its own *link*, the function that turns logits into probabilities. CMLL appears twice: as its authors released it,
# which is the code above, and as the paper's equation 3 has it, with a sum over pairs in place of the mean.
#
# Lower is better, except for mean average precision (mAP), which scores the ranking. Hamming loss is the share of wrong decisions at 0.5.
# Pair log loss is the mean of $-\log P(y_i,y_j)$ over pairs of labels; every loss but the odds-ratio loss predicts a pair as if its labels
# were independent.

# %% tags=["hide-input"]
for title, runs in tables.by_task(job.select(records)).items():
    if not runs.records:
        continue
    measured = {
        name for record in runs.finished for name, value in record.metrics.items() if value is not None
    }
    scores = [name for name in ("distance", "ece", "log_loss", "pair_log_loss") if name in measured]
    show.table(
        tables.scores_by_loss(runs, scores or ["ece"]),
        caption=f"Test scores at the epoch of least validation loss, as the mean ± twice the standard deviation over seeds. "
        f"Data: {title}. {words.origin(runs)}",
        runs=runs,
    )
    show.table(
        tables.scores_by_loss(runs, ["ace", "mce", "map", "hamming"], spread=False),
        caption="The paper's four scores, as means of the same runs.",
        runs=runs,
    )

# %% [markdown]
# No loss can expect a calibration error of zero. On the constructed test set, the true probabilities themselves have an ECE of
# {{ floor_ece:.4f }}, an ACE of {{ floor_ace:.4f }} and an MCE of {{ floor_mce:.4f }}, from chance alone.
#
# The task favours losses whose link is the sigmoid. The true probabilities minimise SPA too, but a linear model passed through SPA's link
# cannot express this truth exactly. That is a limit of the model, and no fault of SPA. LDACE-CCL's link has the same handicap.
#
# ## What dependence is good for
#
# A label's true probability is the same whatever its dependence on the others, so dependence cannot improve on it. Dependence matters for
# questions about *two* labels. The odds-ratio loss learns one number for each pair, beside the model's weights. Here the library's trainer
# fits both. We take the pair that it ties most strongly, and ask how often both labels are present.

# %%
from properlabels.data.multilabel import hold_out
from properlabels.training.multilabel.heads import train_head
from properlabels.training.multilabel.loop import Schedule

repaired = train_head(
    losses.OddsRatioLoss(10, pairs="disjoint"),
    *hold_out(task.train, 0.2, seed=0),
    task.test,
    Schedule("adam", 0.01, 1e-5, epochs=6, batch_size=32),
    width=0,
    link=torch.sigmoid,
    seed=0,
).best
criterion = repaired.criterion.requires_grad_(False)
i, j = divmod(int(criterion.log_odds_ratios().argmax()), 10)
joint = criterion.joint(repaired.test_logits)[:, i, j].numpy()

# %% tags=["hide-input"]
both = labels[:, i] & labels[:, j]
answers = {
    f"{name}, by multiplying": predicted[name][:, i] * predicted[name][:, j] for name in ("BCE", "CMLL")
}
answers["Odds-ratio loss"] = joint
show.table(
    pd.DataFrame(
        [
            [probs.mean(), calibration.ece(probs, both), calibration.log_loss(probs, both)]
            for probs in answers.values()
        ],
        index=list(answers),
        columns=["Mean prediction", "ECE", "Log loss"],
    ).map("{:.3f}".format),
    caption=f"Predicting that labels {i + 1} and {j + 1} are both present, as they are in a share {both.mean():.3f} of the test "
    "examples. Constructed data, the `quick` profile's settings, seed 0.",
)

# %% tags=["remove-input"]
floor = calibration.summary(truth, labels)
miss = {name: distance(probs) for name, probs in predicted.items()}
targets = torch.tensor(labels)
pairs_bce = float(
    losses.OddsRatioLoss(10).pair_log_loss(torch.tensor(predicted["BCE"]).logit(), targets).detach()
)
pairs_repair = float(criterion.pair_log_loss(repaired.test_logits, targets))
show.values(
    miss_bce=miss["BCE"],
    miss_cmll=miss["CMLL"],
    miss_repair=distance(repaired.test_logits.sigmoid().numpy()),
    ece_cmll=ece(predicted["CMLL"]),
    pairs_bce=pairs_bce,
    pairs_repair=pairs_repair,
    **{f"floor_{name}": floor[f"{name}_pooled"] for name in ("ece", "ace", "mce")},
)
show.expect(miss["CMLL"] > 2 * miss["BCE"], "CMLL misses them by more")
show.expect(ece(predicted["CMLL"]) < miss["CMLL"] / 2, "Such errors cancel within a bin")
show.expect(miss["BCE"] == min(miss.values()), "BCE lies closest to the diagonal")
show.expect(
    np.abs(predicted["Focal"] - 0.5).mean() < np.abs(truth - 0.5).mean(),
    "Focal loss pulls its predictions towards one half",
)
distances = [distance(by_weight[weight]) for weight in sorted(by_weight)]
show.expect(distances == sorted(distances), "the distance grows with its weight")
show.expect(pairs_repair < pairs_bce, "predicts pairs of labels better than BCE does")
too_small = both.mean() - answers["BCE, by multiplying"].mean()
show.expect(too_small > 0, "multiplying BCE's two probabilities gives too small an answer")
show.expect(abs(both.mean() - joint.mean()) < too_small / 2, "The odds ratio closes most of the gap")

# %% [markdown]
# In this run, multiplying BCE's two probabilities gives too small an answer, because these labels tend to come together. The odds ratio
# closes most of the gap. Over all pairs, the pair log loss falls from BCE's {{ pairs_bce:.3f }} to {{ pairs_repair:.3f }}. CMLL, like BCE,
# puts out only one probability for each label, so it has no place to keep the dependence except by bending those.
#
# ## Exercises
#
# ```{exercise}
# :label: cmll-live-constant
# A model ignores its input and predicts the overall share of positive labels. What is its pooled ECE? Is it near the truth?
# ```
#
# ```{solution} cmll-live-constant
# :class: dropdown
# All predictions fall in one bin, whose mean is the share of positives, so ECE, ACE and MCE are zero up to sampling noise. Its
# distance from the truth is the mean absolute deviation of $p$, which is large. Read a calibration error beside a proper score
# such as log loss.
# ```
#
# ```{exercise}
# :label: cmll-live-independent
# Change the task to `constructed_task(dependence=0)`, so that the labels are independent given the features. Will CMLL now find the
# truth? Will the odds-ratio loss still gain on pairs?
# ```
#
# ```{solution} cmll-live-independent
# :class: dropdown
# No to both. The labels' covariances are now those of $p$, but their variances are larger by the mean of $p(1-p)$. So their
# correlations are weaker than the truth's, and CMLL still pulls away from it. The true odds ratios are all 1, so the odds-ratio loss
# has nothing to add to BCE.
# ```
