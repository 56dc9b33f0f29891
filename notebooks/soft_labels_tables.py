# %% [markdown]
# # Every figure and table
#
# **Question.** Which of the soft-label paper's figures and tables can be made from this book's records, and what do they say?
#
# **Answer.** The paper's accuracy tables have one *cell* for each data set, training size and method. With the printed protocol and five seeds,
# we have {{ uci_held }} of the {{ uci_cells }} cells on the UCI sets, and {{ image_held }} of the {{ image_cells }} on the image sets. The image
# tables also show our runs with a narrower network, labelled with its width. A cell that we have not run is no evidence either way.
#
# **You need** {doc}`soft_labels_published`, which describes the methods and the runs, and decides the claims.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

from properlabels.claims.soft import contrasts, printed
from properlabels.evidence import words
from properlabels.experiments.soft_labels.protocol import IMAGES, UCI
from properlabels.report import effects, show
from properlabels.report.soft import items, select, tables
from properlabels.report.soft.items import ITEMS

runs = items.published(records)
as_printed = select.classifiers(runs.only(profile="paper"))
for kind, datasets in (("uci", UCI), ("image", IMAGES)):
    accuracies = [
        cell.summary("accuracy").cell
        for on_dataset in as_printed.on(datasets).split("dataset").values()
        for at_size in on_dataset.split("train_size").values()
        for cell in at_size.split("method").values()
    ]
    show.values(**{f"{kind}_held": sum(cell.whole for cell in accuracies), f"{kind}_cells": len(accuracies)})

# %% [markdown]
# <!-- anchor: soft-index -->
#
# ## Index
#
# The status counts runs: `paper` is the printed protocol, and `reduced` the narrow image network. Each command makes the missing records.

# %% tags=["hide-input"]
NO_BREAK = "\N{NO-BREAK SPACE}"


lines = ["::::{list-table}", ":header-rows: 1", ":widths: 14 50 36", ""]
lines += ["* - Number", "  - Subject", "  - Status"]
for item in ITEMS.values():
    commands = [
        "",
        "<details><summary>Command</summary>",
        "",
        "```sh",
        *item.command(runs).splitlines(),
        "```",
        "",
        "</details>",
    ]
    link = f"{{ref}}`{item.name.replace(' ', NO_BREAK)} <{item.anchor}>`"
    lines += [f"* - {link}", f"  - {item.subject}", *(f"    {line}" for line in commands)]
    lines += [f"  - {item.status(runs)}"]
show.say("\n".join([*lines, "::::"]))


# %% [markdown]
# ## Data and generators

# %% tags=["hide-input"]
ITEMS["Table 1"].show(runs, "The data sets, as read from their publishers' files.")
ITEMS["Table 2"].show(
    runs,
    "The generators, on their held-out rows against the original labels. Precision, recall and F1 are means over classes. "
    "Profile `paper`, unless marked reduced.",
)
shapes = effects.finding("soft/table-1", records)
show.values(
    shapes=shapes.evidence, image_numbers=effects.verdict(effects.finding("soft/numbers-images", records))
)
show.expect(shapes.verdict == "misprint", "Table 1 has a misprint")

# %% [markdown]
# <!-- claim: soft/table-1 -->
#
# The paper's Table 1 has a misprint. {{ shapes }} The paper's text also gives the MNIST family 32 × 32 pixels, where its own Table 1
# and the files have 28 × 28. Our copy of the paper lacks the body of Table 2, so there is nothing to set beside ours.
#
# ## Accuracy
#
# A cell is the mean ± twice the standard deviation over seeds, as in the paper, and the columns are numbers of training examples. Each of our rows
# names its network: "4 × 512" is four hidden layers of 512 units. A method has no row of ours if we have not run it at those sizes. Under each table
# are the differences from label smoothing. They are taken within each seed, and so are more precise than the cells.
#
# <!-- claim: soft/numbers-images -->
#
# The narrow network cannot confirm or refute the paper's numbers on images. That claim needs several seeds of the printed network, of which
# the published records have one, on KMNIST. So it is {{ image_numbers }}.


# %% tags=["hide-cell"]
def accuracy(dataset):
    title = words.dataset_title(dataset)
    reduced = (
        " Rows with 4 × 512 units are reduced runs, and a dash is outside their grid."
        if dataset in IMAGES
        else ""
    )
    for number, (name, sizes) in printed.TABLES.items():
        if name != dataset:
            continue
        item = ITEMS[f"Table {number}"]
        if not item.runs(runs).records:
            with show.folded(f"Not run: Table {number}, {sizes[0]} to {sizes[-1]} examples"):
                item.show(runs, f"{title}: the paper's values.")
            continue
        item.show(runs, f"{title}. Profile `paper`.{reduced}")
        width, network = select.main_network(item.runs(runs))
        if len(gains := tables.gains(network, "ls")):
            show.table(
                gains,
                caption=f"Our accuracy minus that of LS on {title}, in points, with the paired 95% interval. The network is {width}.",
                download=f"table-{number}-paired",
                runs=network,
            )
    if (shallow := contrasts.SHALLOW.runs(records).on([dataset])).records:
        with show.folded("A much smaller experiment: one layer of 256 units"):
            show.table(
                tables.accuracies(shallow),
                caption=f"{title}. Profile `reduced`, three seeds. The network and the generator are smaller than the "
                "paper's, so the numbers are not comparable with its own.",
                download=f"{dataset}-reduced",
                runs=shallow,
            )


# %% [markdown]
# ### MNIST

# %% tags=["remove-input"]
accuracy("mnist")

# %% [markdown]
# ### Fashion-MNIST

# %% tags=["remove-input"]
accuracy("fashion_mnist")

# %% [markdown]
# ### KMNIST

# %% tags=["remove-input"]
accuracy("kmnist")

# %% [markdown]
# ### CIFAR-10

# %% tags=["remove-input"]
accuracy("cifar10")

# %% [markdown]
# ### HAR

# %% tags=["remove-input"]
accuracy("har")

# %% [markdown]
# ### Letter

# %% tags=["remove-input"]
accuracy("letter")

# %% [markdown]
# ### Optdigits

# %% tags=["remove-input"]
accuracy("optdigits")

# %% [markdown]
# ### Pendigits

# %% tags=["remove-input"]
accuracy("pendigits")

# %% [markdown]
# ## A much smaller experiment
#
# <!-- claim: soft/order-images-reduced -->
#
# Folded under each image set is an experiment with one hidden layer of 256 units, a smaller generator, at most 1000 images and three seeds.
# In its published records T1OC is {{ shallow_gain }}, and Figure 3's order as a whole is {{ shallow_verdict }}.

# %% tags=["remove-input"]
shallow = effects.finding("soft/order-images-reduced", records)
show.values(shallow_verdict=effects.verdict(shallow), shallow_gain=effects.phrase(shallow.effects))

# %% [markdown]
# ## Exercise
#
# ```{exercise}
# :label: tables-spread
#
# A cell reads $0.900 \pm 0.010$. What is the 95% interval for its mean?
# ```
#
# ```{solution} tables-spread
# :class: dropdown
#
# The standard deviation is $0.005$, and Student's $t$ with four degrees of freedom is $2.776$. So the interval is
# $0.900 \pm 2.776 \times 0.005 / \sqrt{5} \approx 0.900 \pm 0.006$. The printed bars describe single runs, and not the mean.
# ```
