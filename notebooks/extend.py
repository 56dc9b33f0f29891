# %% [markdown]
# # Add your own method, loss or data
#
# **Question.** How does an idea of your own get into this book's tables, with the same splits, seeds and intervals?
#
# **You need** {doc}`soft_labels_live`, which explains the protocol and the methods' names.
#
# **Answer.** Write a function in a file of your own, mark it with a decorator, and hand the file to the experiment's notebook. Such a
# file is a *plugin*. The library is not edited, and workers on other machines need no copy of the file.
#
# ## The file
#
# The book's `examples/plugin.py` adds a soft-label method, a multi-label loss, and a data set for each. A `title` is what figures and
# tables call the function.

# %% tags=["remove-input"]
def show_file(name):
    from properlabels import locations
    from properlabels.report import show

    text = (locations.book_source() / "examples" / name).read_text("utf-8")
    code = text.split('"""', 2)[2].lstrip()  # without the file's docstring
    show.say(f"```python\n{code}```")


show_file("plugin.py")

# %% [markdown]
# A method's `sample` has the training rows' `features`, their hard `labels`, their true probabilities `probs`, and the `weight`
# $\lambda$ of a hard label. Take any random numbers from `sample.rng`, so that a rerun gives the same result. The
# {doc}`reference </book/api>` says what each function takes and returns.
#
# ## Your table
#
# Run the commands on this page in the folder `proper-labels`, where {doc}`the install </book/start>` leaves you. This one compares the
# method with hard labels and with T1OC, for two values of its parameter `k`.
#
# <!-- not run: tests/book/test_own_study.py runs it in a copy of the book's folder -->
# ```sh
# papermill notebooks/soft_labels_live.ipynb out.ipynb \
#     -p plugin_files examples/plugin.py -p datasets wine \
#     -p methods hard,t1oc,top_k -p train_sizes 20,80 \
#     -p options "top_k.k=1 top_k.k=2" \
#     -p output_dir paper -p published False
# ```
#
# It writes `paper/figure-wine.pdf` and `paper/table-wine.tex`, which fit one column of an article. On one of the paper's data sets, the
# method also joins the numbered figures and tables.
#
# For a loss, use `cmll_experiment_live.ipynb`. {doc}`The command line </docs/batch>` takes the same selection, and so does Python:

# %%
import tempfile

from properlabels import experiments, locations, plugins
from properlabels.experiments import runner
from properlabels.report import own_runs, show

mine = locations.book_source() / "examples" / "plugin.py"
selection = experiments.Selection(
    datasets=["wine"],
    methods=["hard", "t1oc", "top_k"],
    train_sizes=[20, 80],
)
with tempfile.TemporaryDirectory() as folder:
    report = runner.run(
        experiments.get("soft-labels"),
        selection,
        experiments.Context(plugins=plugins.read([mine])),
        results_dir=folder,
        workers=0,  # leave it out to use every core
    )
if report.unsuccessful:
    raise RuntimeError(report.unsuccessful[0].error)
table = own_runs.Table(report.records)
show.table(table.text(), caption=table.caption, index=False)

# %% [markdown]
# The new method saw the same splits and initial weights as the others. The comparison is not a fair one, though: `top_k` reads the
# true probabilities, where T1OC reads only which class came second.
#
# ## Your network
#
# `examples/cnn.py` adds a small convolutional network, and a data set of images that brings its own split.

# %% tags=["remove-input"]
show_file("cnn.py")

# %% [markdown]
# The option `network` picks it, and `schedule` warms the learning rate up and then lowers it along a cosine. At one seed, both methods start
# from the same weights and see the same batches. The second command compares their test predictions at seed 0.
#
# <!-- not run: tests/book/test_own_study.py runs it in a copy of the book's folder -->
# ```sh
# papermill notebooks/soft_labels_live.ipynb out.ipynb \
#     -p plugin_files examples/cnn.py -p datasets digit_images \
#     -p methods ls,t1oc -p train_sizes 50,100,200 -p seeds 0,1,2 \
#     -p options "network=cnn schedule=cosine learning_rate=0.01 epochs=20" \
#     -p results_dir runs -p predictions_dir predictions \
#     -p output_dir paper -p published False
# properlabels compare --task multiclass \
#     predictions/*-ls-cnn-n200-seed0-*.npz \
#     predictions/*-t1oc-cnn-n200-seed0-*.npz \
#     predictions/*-ls-cnn-n200-seed0-*.npz
# ```
#
# Each file also holds the test labels, which is why the first is named again. The same network can learn from
# {doc}`a folder of multi-label images </docs/multilabel>`.
#
# ## Act during training
#
# Some methods cannot fix their labels in advance. Such a method returns a `plugins.Training`, whose functions can change each batch,
# or set new labels after each epoch. `examples/during_training.py` has mixup and online label smoothing.

# %% tags=["remove-input"]
show_file("during_training.py")

# %% [markdown]
# Do not write to the arrays of `sample`. The change could not reach the network, so the run fails and says so.
#
# ## After an edit
#
# A digest of the file's text is the version of everything that it defines. After an edit its runs are computed again, and the old
# records are never averaged with the new. The digest does not cover modules that the file imports, so change a comment in it when one
# of those changes. The file is executed here and on every worker: use only files that you trust.
#
# ## Exercise
#
# ```{exercise}
# :label: extend-wrong-runner-up
#
# Write a method that mixes the hard label with a runner-up chosen at random. Which built-in method should it resemble?
# ```
#
# ````{solution} extend-wrong-runner-up
# :class: dropdown
#
# ```python
# from properlabels import plugins, softlabels
#
# @plugins.soft_label_method("random_other")
# def random_other(sample):
#     classes = sample.probs.shape[1]
#     others = softlabels.uniform_other(sample.labels, classes)
#     guess = softlabels.one_hot(softlabels.sample(others, sample.rng), classes)
#     return softlabels.mix(sample.labels, guess, sample.weight)
# ```
#
# Its mean over the random choice is exactly the label that label smoothing (LS) gives, so it is LS with added noise.
# ````
