# %% [markdown]
# # The soft-label experiment
#
# **Question.** An annotator gives each example one label, and also names the *runner-up*: the class that came second. Does a
# classifier learn more from that (T1OC) than from the label alone (Hard)? And more than from *label smoothing* (LS), which softens
# every label without asking anyone?
#
# **You need** cross-entropy, and the [soft label](soft_theory_decomposition.ipynb) $q = \lambda\,e_y + (1-\lambda)A$. There
# $e_y$ puts all its mass on the label $y$, and $A$ is a distribution over the other classes.
#
# This notebook runs the paper's section 5, and then draws every figure and table that the paper numbers. By default it trains the
# `quick` profile: a small network on the digits that come with scikit-learn. That is a demonstration, and no reproduction. The
# numbered figures and tables have the paper's own networks and data.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
profile = "quick"  # quick, reduced, paper or recovered
datasets = None  # one name, a list, or names with commas; None is all that the profile has
methods = None  # likewise, from hard, soft, ls, sd, glle, lib, t1oc, t2oc and those of plugins
seeds = None  # likewise
train_sizes = None  # likewise
study = None  # a study in place of the main grid; weight is the sweep of Figures 7 to 10
options = None  # settings such as lambda or epochs: a mapping, or text as for --option
plugin_files = None  # files with your own methods, networks or data sets
data_dir = None  # the data sets; None is PROPERLABELS_DATA
results_dir = None  # the records; None keeps no quick run, and puts others beside the published ones
output_dir = None  # a folder for the figures as PDF, and the tables as LaTeX and CSV
predictions_dir = None  # a folder for each run's test predictions
published = True  # False draws your runs without the book's
device = "cpu"  # cpu, cuda or cuda:N
workers = None  # local processes; None is one a core
scheduler = None  # a Dask address, in place of local processes
max_minutes = None  # stops training in time, and keeps what has ended
train = True  # False shows the records that exist, and computes none

# %% tags=["hide-input"]
job = parameters.read("soft-labels", globals())

from functools import partial

from properlabels.book.experiment import Results
from properlabels.evidence import words
from properlabels.report import show, style
from properlabels.report.soft import items, select

style.use()
results = Results.of(job, partial(items.published, profile=profile))  # trains whatever the selection lacks
trained_on = dict.fromkeys(record.run.dataset for record in select.trained(results.own).finished)
if not job.selection.study or job.selection.study == "weight":
    results.add_study("generator", [name for name in trained_on if name in select.DATASETS])

if answers := items.answers(results.own):
    show.say("**Answer.** " + ("" if len(answers) == 1 else "\n\n- ") + "\n- ".join(answers))
    show.say(
        "A *point* is 0.01 of test accuracy, averaged over the training sizes. Ranges are 95% intervals over seeds. "
        + words.origin(results.own)
    )

# %% [markdown]
# ## The protocol
#
# Real data sets do not say how probable each class is, so the paper makes a world in which that is known. It trains a network, the
# *generator*, on smoothed original labels, and declares its output to be the true distribution $p$. Each example then gets a new
# hard label $y$, drawn from $p$. A method turns that into a soft label, with $\lambda = 0.9$.
#
# | Method | Soft label |
# |---|---|
# | Hard | All the mass on $y$ |
# | LS | $\lambda$ on $y$, and the rest spread evenly over the other classes |
# | T1OC (top-1 other class) | $\lambda$ on $y$, and the rest on the likeliest other class |
# | T2OC | $\lambda$ on $y$, and the rest split between the two likeliest other classes |
# | Soft | The truth $p$ itself, which shows how much there is to gain |
# | SD, GLLE, LIB | [Estimated from the training set](soft_labels_appendix.ipynb), by self-distillation or label enhancement |
#
# Here is one run of T1OC in plain PyTorch. The library supplies only the generator and the random draws. At one seed all methods
# share those draws, so they differ only in their soft labels.

# %%
import torch
from torch import nn
from torch.nn import functional as F

from properlabels.data import classification
from properlabels.experiments.soft_labels import protocol, world
from properlabels.training import mlp


def one_run(seed=0, size=100, weight=0.9):
    # 1. The generator gives the truth.
    digits = classification.load("digits")
    quick = protocol.PROFILES["quick"]
    truth = world.generate(digits, quick.generator)
    x = torch.tensor(digits.features)
    p = torch.tensor(truth.probs)

    # 2. Split the rows, and draw the hard labels.
    trial = world.draw(truth, seed, size)
    train, test = trial.train, trial.test
    hard = F.one_hot(torch.tensor(trial.labels[train]), 10)

    # 3. Mix in the likeliest other class.
    runner_up = F.one_hot((p[train] - hard).argmax(1), 10)
    inputs = x[train]
    soft = weight * hard + (1 - weight) * runner_up

    # 4. Train for 100 epochs, in batches of 32.
    draws = mlp.Task(inputs.numpy(), soft.numpy(), seed)
    model = nn.Sequential(nn.Linear(64, 512), nn.ReLU(), nn.Linear(512, 10))
    start = draws.initial_network(quick.student)
    for layer, (w, b) in zip(model[::2], start, strict=True):
        layer.weight.data = torch.tensor(w)
        layer.bias.data = torch.tensor(b)
    adam = torch.optim.Adam(model.parameters(), 5e-4, weight_decay=2e-4)
    for order in draws.orders(quick.student):
        for rows in torch.tensor(order).split(32):
            adam.zero_grad()
            F.cross_entropy(model(inputs[rows]), soft[rows]).backward()
            adam.step()

    # 5. Score against the most probable class.
    right = model(x[test]).argmax(1) == p[test].argmax(1)
    return right.float().mean().item()


# %% tags=["hide-input"]
if results.teaching:
    from properlabels.experiments import Context, Selection
    from properlabels.experiments.soft_labels import EXPERIMENT

    (run,) = EXPERIMENT.grid(Selection("quick", methods=["t1oc"], seeds=[0], train_sizes=[100]))
    plain, tuned = one_run(), EXPERIMENT.compute(run, Context()).metrics["accuracy"]
    show.conclude(
        f"This code reaches an accuracy of {plain:.3f}. The library's faster trainer takes the same steps, and reaches {tuned:.3f}.",
        holds=abs(plain - tuned) < 0.003,
    )

# %% [markdown]
# The paper does not say which labels the test is scored against. A classifier cannot predict a random draw, and the paper's
# accuracies are higher than drawn labels allow, as the first exercise shows. So we score against the most probable class. Each record
# also holds the accuracy against drawn labels and against the original ones.
#
# ## This run
#
# The runner repeats those five steps for each selected method, training size and seed. Bars can overlap even where one method wins
# at every seed, because an unlucky sample is unlucky for all methods alike. Subtracting within a seed removes that shared part.

# %% tags=["hide-input"]
results.show(items.of_selection(results.own, job.selection.study))

# %% [markdown]
# <!-- anchor: soft-index -->
#
# ## The paper's figures and tables
#
# The printed protocol has one hidden layer of 5000 units on the four tabular sets from the UCI repository, and four such layers on
# the four image sets. Runs marked *recovered* have [three inferred settings](soft_labels_findings.ipynb) that were chosen to give the printed numbers. Runs marked
# *as written* follow the text. "Not run" is no evidence either way, and the line under each item gives the command that fills it in.

# %% tags=["hide-input"]
with show.folded("Index: how far the runs of each figure and table have got"):
    results.show_index(items.ITEMS.values())
results.show(items.numbered("Figure", 1, 2, 4))

# %% [markdown]
# ### Learning curves

# %% tags=["hide-input"]
results.show(items.numbered("Figure", 3, 11))

# %% [markdown]
# ### The data and the generators

# %% tags=["hide-input"]
results.show([*items.numbered("Table", 1, 2), *items.numbered("Figure", 5, 6)])

# %% [markdown]
# ### The weight of the hard label

# %% tags=["hide-input"]
results.show(items.numbered("Figure", 7, 8, 9, 10))

# %% [markdown]
# ### Accuracy on the image sets
#
# Each method has rows for our runs, and then one for the paper's. A column is a number of training examples.

# %% tags=["hide-input"]
results.show(items.numbered("Table", *range(3, 11)))

# %% [markdown]
# ### Accuracy on the UCI sets

# %% tags=["hide-input"]
results.show(items.numbered("Table", *range(11, 19)))

# %% [markdown]
# ## Run it yourself
#
# In the book's folder, this command trains three new seeds on Pendigits. It leaves a report in `out.ipynb`, and the figures and tables in `paper/`.
#
# <!-- not run: needs the network -->
# ```sh
# properlabels data download pendigits
# papermill notebooks/soft_labels_live.ipynb out.ipynb \
#     -p profile recovered -p datasets pendigits \
#     -p seeds 5,6,7 -p results_dir runs \
#     -p output_dir paper -p published False
# ```
#
# The same command resumes. [The manual](../docs/batch.md) lists the parameters, and [another chapter](extend.ipynb) adds your own method.
#
# ## Exercises
#
# **1.** Show that no classifier can expect an accuracy above $\mathbb{E}\max_j p_j$ against test labels drawn from $p$. Compare
# Table 2's last column with the paper's rows for Soft.
#
# <details class="fold"><summary>Solution</summary>
#
# Given the input, a prediction $c$ equals the drawn label with probability $p_c \le \max_j p_j$. Average over inputs. The generator
# learns labels that are smoothed to 0.9, so that bound is about 0.9 at most. On Pendigits the paper prints well over that.
#
# </details>
#
# **2.** How often does a T1OC label give the most probable class no mass at all? What does that assume of a human annotator?
#
# <details class="fold"><summary>Solution</summary>
#
# Never. Either the drawn label is the most probable class, or that class is the likeliest of the others. The simulated annotator
# draws a noisy label and then names the runner-up without error, so any gain here is that of perfect extra supervision.
#
# </details>

# %% tags=["remove-input"]
results.finish()  # fails if a run failed or time ran out
