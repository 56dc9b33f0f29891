# %% [markdown]
# # The CMLL experiment
#
# **Question.** Does CMLL give better calibrated probabilities than plain binary cross-entropy (BCE)? And when the true probabilities
# are known, which loss comes closest to them?
#
# **You need** the [definition of CMLL](cmll_theory_loss.ipynb).
#
# This notebook runs the paper's section 6, and then draws the paper's three tables. By default it trains the `quick` profile: a linear
# model on **constructed data**. That shows how the losses work, and is no test of the paper. [The findings](cmll_findings.ipynb) come
# from real data.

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
plugin_files = None  # files with your own losses, networks or data sets
data_dir = None  # the data sets; None is PROPERLABELS_DATA
results_dir = None  # the records; None keeps no quick run, and puts others beside the published ones
output_dir = None  # a folder for the tables, as LaTeX and CSV
predictions_dir = None  # a folder for each run's test predictions
published = True  # False draws your runs without the book's
device = "cpu"  # cpu, cuda or cuda:N
workers = None  # local processes; None is one a core
scheduler = None  # a Dask address, in place of local processes
max_minutes = None  # stops training in time, and keeps what has ended
train = True  # False shows the records that exist, and computes none

# %% tags=["hide-input"]
job = parameters.read("multilabel", globals())

from functools import partial

import matplotlib.pyplot as plt

from properlabels import calibration, experiments, losses
from properlabels.book.experiment import Results
from properlabels.evidence import words
from properlabels.report import show, style
from properlabels.report.cmll import items

style.use()
results = Results.of(job, items.published)  # trains whatever the selection lacks
if answers := items.answers(results.own):
    show.say("**Answer.** " + ("" if len(answers) == 1 else "\n\n- ") + "\n- ".join(answers))
    show.say(
        "ACE is the paper's main calibration error, so lower is better. Ranges are 95% intervals over seeds. "
        + words.origin(results.own)
    )

# %% [markdown]
# ## The protocol
#
# A network gives each label a score, its *logit*, whose sigmoid is the predicted probability. CMLL adds a penalty to BCE: within a
# batch, the squashed logits of two labels should be as correlated as the labels themselves.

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
# Hold out a fifth of the training examples for validation. Train with Adam in batches of 32, and clip the gradient as the authors' code
# does. Report the test predictions of the epoch at which the validation loss was least. The paper does this with a large image network
# and 100 epochs, where this code has one linear layer and six.


# %%
def fit(task, loss, seed=0, epochs=6):
    order = np.random.default_rng(seed).permutation(len(task.train))
    x = torch.tensor(task.train.features[order])
    y = torch.tensor(task.train.labels.targets[order]).float()
    held = len(x) // 5
    x_val, y_val, x, y = x[:held], y[:held], x[held:], y[held:]
    x_test = torch.tensor(task.test.features)

    torch.manual_seed(seed)
    model = torch.nn.Linear(x.shape[1], y.shape[1])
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


# %% [markdown]
# To score calibration, sort all predictions into 15 bins of equal width. A bin's *gap* is the distance between its mean prediction and
# its share of present labels. ECE is the mean gap weighted by the bins' counts, ACE is the plain mean, and MCE is the largest. Constructed
# data allows a stricter score, the *distance from the truth*: the mean of $|q-p|$, for a prediction $q$ and a true probability $p$.

# %% tags=["hide-input"]
if results.teaching:
    from properlabels.data.multilabel import constructed_task

    torch.set_num_threads(1)
    task = constructed_task()
    truth, labels = task.test.truth, task.test.labels.targets
    predicted = {"BCE": fit(task, bce), "CMLL": fit(task, cmll), "Focal": fit(task, losses.focal)}
    miss = {name: float(np.abs(probs - truth).mean()) for name, probs in predicted.items()}

    experiment = experiments.get("multilabel")
    runs = experiment.grid(experiments.Selection("quick", methods=["bce", "cmll"], seeds=[0]))
    theirs = {run.method.upper(): experiment.compute(run, experiments.Context()).metrics for run in runs}
    show.conclude(
        "In the constructed task, each of ten labels has a true probability that is the sigmoid of a linear function, so this model can "
        "be exactly right. Shared noise ties the labels together. The code above misses the truth by "
        f"{miss['BCE']:.3f} with BCE and by {miss['CMLL']:.3f} with CMLL, and the library's runner agrees to within 0.002.",
        holds=all(abs(miss[name] - scores["distance"]) < 0.002 for name, scores in theirs.items()),
    )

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
        caption="Left: predictions against the truth, for 300 test examples. Right: the reliability diagram of the whole test set, with "
        "each bin's share of the predictions in grey. Constructed data, profile `quick`, seed 0.",
        alt="BCE's points hug the diagonal. CMLL's form a wide cloud around it, although its reliability curve is nearly straight. "
        "Focal loss's follow an S-shaped curve.",
    )

    ece = calibration.ece(predicted["CMLL"], labels, average="pooled")
    lighter, heavier = (np.abs(fit(task, partial(cmll, weight=w)) - truth).mean() for w in (0.3, 3))
    show.conclude(
        "Focal loss pulls its predictions towards one half, and its reliability diagram shows that. CMLL errs in another way. To match the "
        "labels' correlations it mixes other labels' scores into each prediction, so its points scatter to both sides. Such errors "
        f"cancel within a bin, and its ECE is only {ece:.3f}. **A good reliability diagram does not show that a loss recovers the true "
        f"probabilities.** The penalty is the cause: the distance is {lighter:.3f} at a weight of 0.3, and {heavier:.3f} at 3.",
        holds=np.abs(predicted["Focal"] - 0.5).mean() < np.abs(truth - 0.5).mean()
        and ece < miss["CMLL"] / 2
        and miss["BCE"] < lighter < miss["CMLL"] < heavier,
    )

# %% [markdown]
# ## This run
#
# The runner repeats that protocol for each selected loss and seed. Each loss has its authors' settings and its own *link*, the function
# that turns logits into probabilities. "CMLL (released)" is the code above. The paper's equation 3 has a sum over pairs in place of the
# mean.
#
# Lower is better, except for mean average precision (mAP), which scores the ranking. Hamming loss is the share of wrong decisions at 0.5.
# Pair log loss is the mean of $-\log P(y_i,y_j)$ over pairs of labels. Only the [odds-ratio loss](cmll_theory_repair.ipynb) predicts a
# pair in another way than by multiplying.

# %% tags=["hide-input"]
show.say(
    "The paper's other rivals are focal loss, TWL {cite}`kobayashi2023`, ASL {cite}`ridnik2021`, SPA {cite}`cheng2024` "
    "and LDACE-CCL {cite}`pal2025`."
)
results.show(items.of_selection(results.own, job.selection.study))

if results.teaching:
    floor = calibration.summary(truth, labels)
    constructed = results.own.on(["constructed"])
    show.conclude(
        "No loss can expect a calibration error of zero. On the constructed test set, chance alone gives the true probabilities an ACE of "
        f"{floor['ace_pooled']:.4f} and an MCE of {floor['mce_pooled']:.4f}. This task also favours the sigmoid: with the link of SPA or "
        "of LDACE-CCL, a linear model cannot express its truth exactly.",
        holds=bool(constructed.records),
    )
    plain, repaired = (
        constructed.only(method=m).summary("pair_log_loss").mean for m in ("bce", "odds_ratio")
    )
    show.conclude(
        "Dependence cannot improve on one label's true probability, but it matters for questions about two. The odds-ratio loss learns one "
        f"number for each pair, which lowers the pair log loss from BCE's {plain:.3f} to {repaired:.3f}. CMLL has no place to keep the "
        "dependence, except by bending the single probabilities.",
        holds=repaired < plain,
    )

# %% [markdown]
# ## The paper's tables
#
# The paper trains ResNet-50 and ViT-B/32 whole, and prints one number a cell. Our `paper` profile follows it, and needs a GPU. The line
# under each table gives the command that adds its rows. CMLL is moved to the front. Table 1 also has our nearest runs on VOC2007, each marked
# with its data and scale. They are no test of the printed values.
#
# The paper leaves three things open. It gives no number of bins, and does not say whether labels are pooled before binning. These tables pool
# them in 15 bins, and [the findings](cmll_findings.ipynb) try other readings. Nor does it say whether the networks were pretrained. Its code
# starts them from random weights, as we do; the option `pretrained=true` adds rows for the other reading.

# %% tags=["hide-input"]
show.say(
    "The data sets are VOC2012 {cite}`everingham2010`, COCO {cite}`lin2014` and WIDER Attribute {cite}`li2016`."
)
results.show(items.ITEMS.values(), unfolded=True)

# %% [markdown]
# ## Run it yourself
#
# In the book's folder, this command trains three new seeds of every loss on the constructed data. It leaves a report
# in `out.ipynb`, and the tables in `paper/`, as LaTeX and CSV.
#
# <!-- not run: tests/book/test_experiment.py runs papermill on a smaller grid -->
# ```sh
# papermill notebooks/cmll_experiment_live.ipynb out.ipynb \
#     -p seeds 5,6,7 -p results_dir runs \
#     -p output_dir paper -p published False
# ```
#
# For a small real data set, add `-p profile reduced -p datasets emotions`. For Tables 1 to 3, add `-p profile paper -p device cuda`.
# The manual says [how to download the data](../docs/multilabel.md) and [what each parameter does](../docs/batch.md).
#
# ## Exercises
#
# **1.** A model ignores its input and predicts the overall share of present labels. What is its ECE? Is it near the truth?
#
# <details class="fold"><summary>Solution</summary>
#
# All predictions fall in one bin, whose mean is that share, so ECE, ACE and MCE are zero up to sampling noise. Its distance from the
# truth is the mean absolute deviation of $p$, which is large. Read a calibration error beside a proper score such as log loss.
#
# </details>
#
# **2.** With `constructed_task(dependence=0)` the labels are independent given the features. Will CMLL now find the truth?
#
# <details class="fold"><summary>Solution</summary>
#
# No. The labels' covariances are now those of $p$, but their variances are larger by the mean of $p(1-p)$. So their correlations are
# weaker than the truth's, and CMLL still pulls away from it.
#
# </details>

# %% tags=["remove-input"]
results.finish()  # fails if a run failed or time ran out
