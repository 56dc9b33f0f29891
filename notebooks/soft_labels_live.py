# %% [markdown]
# # The experiment, live
#
# **Question.** An annotator gives each example one label, and also names the *runner-up*: the class that came second. Does a
# classifier learn more from that than from the label alone? And does it learn more than from *label smoothing*, which softens
# every label without asking anyone?
#
# **Answer.** In this run, the runner-up beats both. Training with it is {{ over_hard }}, and {{ over_ls }}. A *point* is one
# hundredth of test accuracy, and the ranges are 95% intervals over seeds. {{ origin }}
#
# **You need** cross-entropy, and the soft label $q = \lambda\,e_y + (1-\lambda)A$ of {doc}`soft_theory_decomposition`. There
# $e_y$ puts all its mass on the label $y$, and $A$ is a distribution over the other classes.
#
# This page runs section 5 of {cite:t}`sugiyama2025` from start to finish each time the book is built. To take about a minute, it uses a
# narrower network and smaller training sets than the paper, on the handwritten digits that come with scikit-learn
# {cite:p}`alpaydin1998`. We call that size the `quick` profile. It is a demonstration and not a reproduction;
# {doc}`soft_labels_published` has the paper's own sizes.
#
# The folded cell holds the page's parameters. The last section shows how to change them.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
profile = "quick"  # quick, reduced or paper
datasets = None  # one name, a list, or names with commas; None is all that the profile has
methods = None  # likewise, from hard, soft, ls, sd, glle, lib, t1oc, t2oc and those of plugins
seeds = None  # likewise
train_sizes = None  # likewise
data_dir = None  # the data sets; None is PROPERLABELS_DATA
results_dir = None  # the records; None keeps no quick run, and puts others beside the published ones
device = "cpu"  # cpu, cuda or cuda:N
workers = None  # local processes; None is one a core
scheduler = None  # a Dask address, in place of local processes
plugin_files = None  # files with your own methods or data sets
options = None  # your own settings, as the last section shows
study = None  # computes a study's records in place of these; `properlabels results` lists them
max_minutes = None  # stops in time, and keeps what has ended
train = True  # False shows the records that exist, and computes none

# %% tags=["hide-input"]
job = parameters.read("soft-labels", globals())

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from properlabels.evidence import contrast, overall, words
from properlabels.papers import SOFT
from properlabels.report import show, style
from properlabels.report.soft import figures, select, tables

style.use()
selected = job.select(job.run())
# A grid is one network on one data set. Each is kept under the words that its captions end with.
grids = {
    f"{words.origin(runs)} Data: {'embedded digits' if name == 'digits' else words.dataset_title(name)}. Hidden units: {width}.": runs
    for name, on_dataset in select.trained(selected).split("dataset").items()
    for width, runs in select.by_network(on_dataset).items()
    if runs.records
}


def gain_over(method, name):
    """The first grid's T1OC against a rival, averaged over the training sizes. None if it was not run."""
    first = next(iter(grids.values()), selected.on([]))
    # Of a sweep, the first value stands for each method.
    ours, theirs = (
        next(iter(select.by_method(first.only(method=each)).values()), first.on([]))
        for each in ("t1oc", method)
    )
    found = contrast(ours.arm("T1OC", "t1oc"), theirs.arm(name, method), SOFT.metrics["accuracy"])
    return overall(found) if found else None


gains = {"over_hard": gain_over("hard", "the label alone"), "over_ls": gain_over("ls", "label smoothing")}
show.values(
    origin=next(iter(grids), "Not run: there is no record of this selection."),
    **{
        name: words.phrase(gain) if gain else "not measured (that takes both methods and three seeds)"
        for name, gain in gains.items()
    },
)
show.expect(all(gain and gain.estimate > 0 for gain in gains.values()), "the runner-up beats both")

# %% [markdown]
# ## A truth to aim at
#
# Real data sets do not say how probable each class is, so the paper makes a world in which that is known. It trains a
# network, the *label generator*, on the original labels, and declares its output to be the true distribution $p$.
# The generator's own labels are smoothed, which keeps it from becoming certain. The original labels then step aside: each example gets a
# new hard label $y$, drawn from $p$.

# %%
from properlabels.data import classification
from properlabels.experiments.soft_labels import protocol, world

digits = classification.load("digits")
truth = world.generate(digits, protocol.PROFILES["quick"].generator)
trial = world.draw(truth, seed=0, train_size=400)

# %% tags=["hide-input"]
confidence = truth.probs.max(axis=1)
disagree = np.mean(trial.labels != truth.probs.argmax(axis=1))
fig, ax = plt.subplots(figsize=(7, 2.6))
ax.hist(confidence, bins=np.linspace(0, 1, 41))
ax.set(xlabel="Probability of the most probable class", ylabel="Examples", xlim=(0, 1))
show.figure(
    fig,
    caption=f"The generator's confidence on all {len(confidence)} rows. Profile `quick`, embedded digits.",
    alt="Histogram of the generator's top probability, with most examples between 0.7 and 1.",
)
show.values(
    agreement=truth.generator_accuracy,
    held_out=len(truth.held_out),
    confidence=confidence.mean(),
    disagree=disagree,
)
show.expect(disagree > 0.05, "the drawn labels are noisy")

# %% [markdown]
# In this run the generator agrees with {{ agreement:.1% }} of the {{ held_out }} original labels that it was not trained on. On
# average it gives its most probable class a probability of {{ confidence:.2f }}. So the drawn labels are noisy: at this seed,
# {{ disagree:.1% }} of them are not the most probable class. We call such a label *unlucky*.
#
# ## Five ways to label one example
#
# | Method | Soft label | Needs |
# |---|---|---|
# | Hard | all the mass on $y$ | the label |
# | LS (label smoothing) | $\lambda$ on $y$, the rest spread evenly over the other classes | the label |
# | T1OC (top-1 other class) | $\lambda$ on $y$, the rest on the likeliest other class | one more class |
# | T2OC (top-2 other classes) | $\lambda$ on $y$, the rest split between the two likeliest others | two more classes |
# | Soft | $p$ itself | the truth |
#
# T1OC is the runner-up method. The paper has three more baselines, which {doc}`the next chapter <soft_labels_published>`
# describes. They run here only when `methods` names them.
#
# The paper sets $\lambda = 0.9$. Take the first training example whose label is unlucky.

# %%
from properlabels import softlabels

unlucky = trial.labels != truth.probs.argmax(axis=1)
row = trial.train[unlucky[trial.train]][0]
p, y = truth.probs[[row]], trial.labels[[row]]
labelled = {
    "Hard": softlabels.one_hot(y, 10),
    "LS": softlabels.mix(y, softlabels.uniform_other(y, 10), 0.9),
    "T1OC": softlabels.mix(y, softlabels.top_other(p, y, 1), 0.9),
    "T2OC": softlabels.mix(y, softlabels.top_other(p, y, 2), 0.9),
    "Soft": p,
}

# %% tags=["hide-input"]
show.table(
    pd.DataFrame({name: q[0] for name, q in labelled.items()}).T.map(
        lambda mass: f"{mass:.3f}" if mass else "0"
    ),
    caption="The five labels of one example; a column is a class. Profile `quick`, embedded digits.",
)
show.values(likeliest=int(p.argmax()), drawn=int(y[0]))
show.expect(labelled["T1OC"][0, p.argmax()] > 0, "T1OC and T2OC do")

# %% [markdown]
# The most probable class is {{ likeliest }}, but the draw gave {{ drawn }}. Hard and LS hold no hint of that mistake. T1OC and T2OC
# do: when the label is unlucky, the likeliest *other* class is the most probable class.
#
# ## One run in plain PyTorch
#
# Here is the rest of the protocol, with nothing hidden. It makes the T1OC labels, trains a network with one hidden layer by Adam, and
# scores it on the half of the rows that was kept for testing. The score is agreement with the generator's most probable class.
#
# The library supplies only the random draws: the rows, the hard labels, the initial weights and the order of the batches. Edit
# anything else, such as `weight`, or the line that picks the runner-up.

# %%
import torch
from torch import nn
from torch.nn import functional

from properlabels.training import mlp

seed, size, weight = 0, 100, 0.9
recipe = mlp.Recipe(hidden=(512,), epochs=100, batch_size=32)
small = world.draw(truth, seed=seed, train_size=size)
features, probs = torch.tensor(digits.features), torch.tensor(truth.probs)

hard = functional.one_hot(torch.tensor(small.labels[small.train]), 10)
runner_up = (probs[small.train] - hard).argmax(dim=1)  # the likeliest class other than the label
targets = weight * hard + (1 - weight) * functional.one_hot(runner_up, 10)

inputs = features[small.train]
draws = mlp.Task(inputs.numpy(), targets.numpy(), seed)
model = nn.Sequential(nn.Linear(64, 512), nn.ReLU(), nn.Linear(512, 10))
for layer, (weights, biases) in zip(model[::2], draws.initial_network(recipe), strict=True):
    layer.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(biases)})

optimiser = torch.optim.Adam(model.parameters(), lr=0.0005, weight_decay=0.0002)
for order in draws.orders(recipe):  # one order of the rows for each epoch
    for batch in torch.tensor(order).split(recipe.batch_size):
        optimiser.zero_grad()
        functional.cross_entropy(model(inputs[batch]), targets[batch]).backward()
        optimiser.step()

predicted = model(features[small.test]).argmax(dim=1)
accuracy = (predicted == probs[small.test].argmax(dim=1)).float().mean().item()

# %% [markdown]
# The book's grids use a tuned trainer, which is several times faster. It should take the same steps, so we ask it for the same run.

# %%
from properlabels.experiments import Context, Selection
from properlabels.experiments.soft_labels import EXPERIMENT

(run,) = EXPERIMENT.grid(Selection("quick", methods=["t1oc"], seeds=[seed], train_sizes=[size]))
tuned = EXPERIMENT.compute(run, Context()).metrics["accuracy"]
print(f"plain loop: {accuracy:.4f}, tuned trainer: {tuned:.4f}")

# %% tags=["remove-input"]
show.expect(abs(accuracy - tuned) < 0.003, "The two agree")

# %% [markdown]
# The two agree, up to the odd test example that rounding can move.
#
# ## Learning curves
#
# Now we repeat that run for every method, training size and seed. At one seed all methods share the rows, the drawn labels, the
# initial weights and the order of the batches, so they differ only in their soft labels.

# %% tags=["hide-input"]
for origin, grid in grids.items():
    show.figure(
        figures.our_curves(grid),
        caption=f"Test accuracy: the mean, and bars of twice the standard deviation over seeds. {origin}",
        alt=f"Accuracy against training-set size on {words.dataset_title(grid.datasets[0])}, with one curve for each method.",
        runs=grid,
    )
    show.table(tables.accuracies(grid), caption=f"The same numbers. {origin}", runs=grid)

# %% [markdown]
# Read the curves across as well as up: the horizontal distance between two is the number of examples that the better label
# saves. Soft is given the truth itself, so it shows how much there is to gain.
#
# Bars can overlap even where one method wins at every seed, because an unlucky sample is unlucky for all methods
# alike. Subtracting within each seed removes that shared part.

# %% tags=["hide-input"]
for origin, grid in grids.items():
    for baseline in ("hard", "ls"):
        if (gains := tables.gains(grid, baseline)).empty:
            continue
        show.table(
            gains,
            caption=f"Accuracy minus that of {select.method_title(baseline)} at the same seed, in points: the mean and its 95% "
            f"$t$ interval. {origin}",
            runs=grid,
        )

# %% [markdown]
# ## Which labels is the test scored against?
#
# The paper does not say, so every run is scored three ways: against the generator's most probable class, against the data set's
# original labels, and against labels drawn from the generator. A classifier cannot predict a random draw. So against drawn labels, it can
# expect no more than the mean probability of the most probable class. The paper's tables go well above that, which is why this book
# scores against the most probable class.

# %% tags=["hide-input"]
for origin, grid in grids.items():
    size, largest = select.by_size(grid).popitem()
    show.table(
        tables.by_test_labels(largest),
        caption=f"Accuracy with {size} training examples, by the labels of the test. {origin}",
        runs=largest,
    )

# %% [markdown]
# ## The full grid, on a GPU
#
# This page is also the program for the paper's own sizes. Download it as a notebook, fetch a data set, and run it with papermill.
#
# <!-- not run: needs the network, a GPU and about an hour -->
# ```sh
# properlabels data download kmnist
# papermill soft_labels_live.ipynb kmnist.ipynb -p profile paper -p datasets kmnist -p device cuda -p results_dir runs
# ```
#
# Each run is stored as it ends, so the same command resumes. Leave out `datasets` for all eight. CUDA is untested;
# {doc}`/docs/clusters` says how to check it first. To try your own settings, add `-p options "lambda=0.8 hidden=128,128"`.
#
# ## Exercises
#
# ```{exercise}
# :label: live-ceiling
#
# Show that no classifier can expect more than $\mathbb{E}\max_j p_j$ against test labels drawn from $p$.
# ```
#
# ```{solution} live-ceiling
# :class: dropdown
#
# Given the input, a prediction $c$ equals the drawn label with probability $p_c \le \max_j p_j$. Average over inputs.
# ```
#
# ```{exercise}
# :label: live-runner-up
#
# In this experiment, how often does the T1OC label give the most probable class no mass at all? What does that assume
# of a human annotator?
# ```
#
# ```{solution} live-runner-up
# :class: dropdown
#
# Never. Either the drawn label is the most probable class, or that class is the likeliest of the others. The simulated
# annotator draws a noisy label and then names the runner-up without error, so the gain here is that of perfect extra
# supervision.
# ```
