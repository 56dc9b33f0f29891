# %% [markdown]
# # The printed experiment
#
# **Question.** With the paper's own data and settings, does a runner-up class help? And do we get the paper's numbers?
#
# **Answer.** In the published records it helps a little. On the tabular data, the numbers differ from the paper's.
#
# - On the four tabular data sets, training with a runner-up (T1OC) is {{ over_hard }}. It is {{ over_ls }}. Hard trains on the label
#   alone, and LS is label smoothing, which needs no extra annotation.
# - {{ numbers_summary }}
# - On images, our grid has a network one tenth as wide as the paper's. {{ images_summary }}
# - We ran the paper's own image network on one data set, at one size and one seed. There it comes within {{ wide_gap:.1f }} points of the paper's numbers.
#
# A *point* is one hundredth of test accuracy. A range after a number is its 95% interval over seeds.
#
# **You need** {doc}`soft_labels_live`, which explains the label generator, the scoring, and the methods Hard, LS, T1OC, T2OC and Soft.
# {doc}`how_claims_are_decided` explains how an interval becomes a verdict.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

import pandas as pd

from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import printed
from properlabels.evidence import overall, words
from properlabels.experiments.soft_labels.protocol import IMAGES, UCI
from properlabels.report import cells, effects, show, style
from properlabels.report.soft import fitted, items, select, tables
from properlabels.report.soft.items import ITEMS

style.use()
runs = items.published(records)
usual = select.classifiers(runs)
uci, narrow = soft.UCI.runs(records, swept=True), soft.NARROW.runs(records)
UCI_RUNS = "UCI sets, profile `paper`, five seeds."
IMAGE_RUNS = (
    "Image sets, five seeds. Runs with 4 × 512 hidden units have profile `reduced`; the paper has 4 × 5000."
)
BARS = "Points are means, moved a little sideways so that all can be seen. Bars are twice the standard deviation."
PAIRED = "in points, averaged over the training sizes, with 95% intervals."


def decided(name):
    return effects.finding(f"soft/{name}", records)


def show_curves(name, datasets, label, **described):
    """One half of a figure of learning curves, which would be too tall for the screen."""
    half = runs.on(datasets)
    show.figure(ITEMS[name].draw(half), label=f"{name}, {label}", runs=ITEMS[name].runs(half), **described)


def ahead(found, dataset=None):
    """Whether an effect's whole interval is above zero, on one data set or on average."""
    chosen = [effect for effect in found if dataset in (None, effect.dataset)]
    return bool(chosen) and overall(chosen).low > 0


over_ls, over_hard = soft.gains(uci, "t1oc", "ls"), soft.gains(uci, "t1oc", "hard")
numbers, order_images = decided("numbers-uci"), decided("order-images")
narrow_ls, narrow_hard = soft.gains(narrow, "t1oc", "ls"), soft.gains(narrow, "t1oc", "hard")
show.values(
    over_ls=effects.phrase(over_ls),
    over_hard=effects.phrase(over_hard),
    numbers_summary=numbers.summary or "The comparison with the paper's numbers is not run.",
    images_summary=words.summary(narrow_ls) if narrow_ls else "That is not run.",
)
show.expect(ahead(over_ls) and ahead(over_hard), "it helps a little")
show.expect(numbers.verdict == "not-reproduced", "the numbers differ")

# %% [markdown]
# ## What was run
#
# This page trains nothing. It reads the records of earlier runs, and the line under each figure gives the command that makes them.
#
# The tabular sets come from the UCI repository, so we call them the *UCI sets*. They are HAR, which is human activity from phone sensors
# {cite:p}`reyes2013`, Letter {cite:p}`slate1991`, Optdigits {cite:p}`alpaydin1998` and Pendigits {cite:p}`alpaydin1996`. The *image sets* are MNIST
# {cite:p}`lecun1998`, Fashion-MNIST {cite:p}`xiao2017`, KMNIST {cite:p}`clanuwat2018` and CIFAR-10 {cite:p}`krizhevsky2009`.
#
# | | UCI sets | Images, the paper | Images, narrow |
# |---|---|---|---|
# | Hidden units | 5000 | 4 layers of 5000 | 4 layers of 512 |
# | Training examples | 500 to 2500 | 1000 to 10000 | 1000, 2000, 5000 |
# | Seeds | 5 | 5 | 5 |
#
# Every classifier trains for 100 epochs in batches of 32, with Adam at a learning rate of 0.0005 and weight decay 0.0002. Our runs on the UCI sets
# follow the printed protocol exactly. The paper's image network has about 80 million weights, and its grid needs a GPU. So our *narrow* runs change the
# width and nothing else, and three runs of the full width show what that costs. {ref}`The index of figures <soft-index>` says which cells have been run.
#
# Besides label smoothing, the paper has three baselines that make soft labels from the training set alone.
#
# SD
# : Self-distillation {cite:p}`furlanello2018`. First train a classifier on the hard labels. Its predictions for its own training rows are the soft labels.
#
# GLLE
# : Graph Laplacian label enhancement {cite:p}`xu2021`. Fit a kernel regression to the hard labels, with a penalty on neighbours that
#   disagree. The soft label is the softmax of the fit.
#
# LIB
# : Label information bottleneck {cite:p}`zheng2023`. An encoder compresses each row, and a second network predicts the hard
#   label from the noisy code. The soft label is again a softmax.
#
# ## Does a runner-up help?
#
# Start with one comparison. At each seed both methods get the same rows, hard labels, initial weights and order of batches. So we subtract within
# the seed, which removes the luck that they share.

# %% tags=["hide-input"]
letter = usual.only(dataset="letter", train_size=500).where(lambda run: run.method in ("ls", "t1oc"))
methods = select.by_method(letter)
pair = {
    title: {f"Seed {r.run.seed}": r.metrics.get("accuracy") for r in own.records}
    for title, own in methods.items()
}
frame = pd.DataFrame(pair).sort_index().astype(float)
frame["Difference"] = frame["T1OC"] - frame["LS"]
show.table(
    cells.numbers(frame.T, ".3f"),
    caption="Accuracy on Letter with 500 training examples. Profile `paper`.",
    runs=letter,
)
show.values(one_gain=cells.difference(methods["T1OC"].minus(methods["LS"], "accuracy").scaled(100), 1))

# %% [markdown]
# The mean difference is {{ one_gain }} points, with its 95% interval in brackets. The paper's Figure 3 shows every method at every size.
#
# ### On the UCI sets

# %% tags=["hide-input"]
show_curves(
    "Figure 3",
    UCI,
    "UCI sets",
    caption=f"Our accuracy on the left, and that of the paper's Tables 11 to 18 on the right. {BARS} {UCI_RUNS}",
    alt="Accuracy against training-set size on four UCI sets, ours beside the paper's, with a curve for each method.",
    anchor="soft-figure-3",
)

# %% [markdown]
# In each panel, the distance from LS up to T1OC is what one runner-up class gains over smoothing of the same strength. The distance from there
# up to Soft, which trains on the true probabilities, is what is left to gain. To judge the paper's claim, we average each difference over the nine
# sizes within a seed.

# %% tags=["hide-input"]
show.table(
    effects.table([*over_ls, *over_hard]),
    caption=f"What a runner-up gains {PAIRED} {UCI_RUNS}",
    download="runner-up-gains",
    runs=usual.on(UCI),
)
order, second_class = decided("order-uci"), decided("t1oc-uci")
show.values(
    letter_gain=effects.phrase(over_ls, "letter"),
    har_gain=effects.phrase(over_ls, "har"),
    order_verdict=effects.verdict(order),
    second_verdict=effects.verdict(second_class),
    second_gain=effects.phrase(second_class.effects),
    printed_order=decided("printed-order").evidence,
)
show.expect(
    bool(over_ls) and max(over_ls, key=lambda effect: effect.estimate).dataset == "letter",
    "The gain over smoothing is largest on Letter",
)
show.expect(not ahead(over_ls, "har"), "On HAR five seeds cannot tell the two apart")

# %% [markdown]
# <!-- claim: soft/order-uci -->
#
# The gain over smoothing is largest on Letter in the published records: there T1OC is {{ letter_gain }}. On HAR five seeds cannot tell
# the two apart: T1OC is {{ har_gain }}. So the paper's claim that T1OC and T2OC beat the three baselines of its Figure 3 (Hard, LS and SD) is
# {{ order_verdict }}.
#
# <!-- claim: soft/t1oc-uci -->
#
# Is a *second* runner-up worth having? The paper finds that on the UCI sets T1OC matches or beats T2OC. We allow "matches" to mean at most one
# point behind, and the claim is {{ second_verdict }}. T1OC is {{ second_gain }}.
#
# <!-- claim: soft/printed-order -->
#
# We also checked the paper's order against its own tables, where a column is one data set at one size. {{ printed_order }}
#
# ### On the image sets

# %% tags=["hide-input"]
show_curves(
    "Figure 3",
    IMAGES,
    "image sets",
    caption=f"Our accuracy on the left, and that of the paper's Tables 3 to 10 on the right. {BARS} {IMAGE_RUNS} "
    "Stars are our runs of the paper's own network, with one seed.",
    alt="Accuracy against training-set size on four image sets, our narrow network beside the paper's.",
)
if narrow_ls:
    show.table(
        effects.table([*narrow_ls, *narrow_hard]),
        caption=f"What a runner-up gains {PAIRED} The paper's gains are for the same sizes. {IMAGE_RUNS}",
        download="runner-up-gains-images",
        runs=select.classifiers(narrow),
    )
second_images = decided("t2oc-images")
shaky = narrow.only(dataset="kmnist", method="ls", train_size=5000).summary("accuracy")
show.values(shaky_low=min(shaky.values, default="not run"), shaky_high=max(shaky.values, default="not run"))
show.expect(bool(shaky.sd > 0.05), "A narrow run can go badly")
show.values(
    images_verdict=effects.verdict(order_images),
    images_over_ls=effects.phrase(narrow_ls),
    images_over_hard=effects.phrase(narrow_hard),
    second_images_verdict=effects.verdict(second_images),
    second_images_gain=effects.phrase(second_images.effects),
)

# %% [markdown]
# <!-- claim: soft/order-images -->
#
# In the published records, averaged over the image sets, T1OC is {{ images_over_ls }}. It is {{ images_over_hard }}. The claim that T1OC and T2OC
# beat Hard, LS and SD on images is {{ images_verdict }}. A narrow network can support the paper's order of methods, but it is not the paper's
# experiment. So these runs can make the claim *partly* reproduced at best.
#
# A narrow run can go badly. On KMNIST with 5000 examples, the accuracy of LS ranges from {{ shaky_low:.2f }} to {{ shaky_high:.2f }} over the seeds.
# We drop no run, so a poor one adds to T1OC's mean gain and widens its interval.
#
# <!-- claim: soft/t2oc-images -->
#
# The paper also finds that T2OC beats T1OC on images. That is {{ second_images_verdict }}. On average T2OC is {{ second_images_gain }}.
#
# ## Do the numbers match?
#
# ### On the UCI sets, no
#
# <!-- claim: soft/numbers-uci -->
#
# That the printed protocol gives the paper's accuracies on the UCI sets is {{ numbers_verdict }}. A match has to be shown: the whole interval of
# the gap must lie within one point of zero.

# %% tags=["hide-input"]
gaps = {}
for effect in numbers.effects:
    gaps.setdefault(words.dataset_title(effect.dataset), {})[effect.first] = cells.effect(effect)
show.table(
    pd.DataFrame(gaps),
    caption=f"Our accuracy minus the paper's, {PAIRED} {UCI_RUNS}",
    download="gaps-from-the-paper",
    runs=usual.on(UCI),
)
show.values(numbers_verdict=effects.verdict(numbers))

# %% [markdown]
# We tuned nothing to close these gaps. The paper links no code and leaves choices open, so a gap is not evidence of an error in its runs.
# {doc}`soft_labels_tables` has every cell, and {doc}`soft_labels_sensitivity` finds two changes that bring the numbers close.
#
# ### On images, perhaps
#
# The narrow network's curves lie below the paper's. Is that only because it is narrow? To find out, we trained the paper's own network on KMNIST
# with 1000 images. At one seed the two networks get the same images and labels, so the first two rows differ only in the network.

# %% tags=["hide-input"]
THREE = ("hard", "t1oc", "soft")
NARROW, WIDE, PRINTED = "Ours, 4 × 512", "Ours, 4 × 5000", "The paper's, 4 × 5000"
one_seed = usual.only(dataset="kmnist", train_size=1000, seed=0).where(lambda run: run.method in THREE)
rows = {
    f"Ours, {width}": [own.only(method=method).summary("accuracy").mean for method in THREE]
    for width, own in reversed(select.by_network(one_seed).items())
}
rows[PRINTED] = [printed.CELLS["kmnist", 1000, method].mean for method in THREE]
widths = pd.DataFrame(rows, index=list(map(select.method_title, THREE))).T
show.table(
    cells.numbers(widths, ".3f"),
    caption="Accuracy on KMNIST with 1000 training images. Ours are single runs at seed 0: profile `reduced` for 4 × 512 units, and "
    "profile `paper` for 4 × 5000. The paper's are means of five.",
    download="kmnist-widths",
    runs=one_seed,
)
from_paper = 100 * (widths - widths.loc[PRINTED])
runner_up_gain = 100 * (widths["T1OC"] - widths["Hard"])
show.values(
    wide_gap=from_paper.loc[WIDE].abs().max(),
    narrow_gap=from_paper.loc[NARROW].abs().max(),
    narrow_gain=runner_up_gain[NARROW],
    wide_gain=runner_up_gain[WIDE],
    printed_gain=runner_up_gain[PRINTED],
)
narrow_gaps = fitted.image_gaps(
    select.classifiers(narrow).only(train_size=1000), soft.NARROW_FITTED.runs(records)
)[fitted.DRAWN]
show.expect(bool((narrow_gaps < 0).all()), "curves lie below the paper's")
show.expect(bool(narrow_gaps["KMNIST"] == narrow_gaps.max()), "nearest to the paper already")
show.expect(bool((from_paper.loc[WIDE].abs() < 1).all()), "the width is enough to explain the gap")
from_width = widths.loc[WIDE] - widths.loc[NARROW]
show.expect(bool(from_width["Hard"] == from_width.max()), "The extra width helps Hard most")
show.expect(runner_up_gain[NARROW] > runner_up_gain[WIDE], "may overstate what a runner-up gains")

# %% [markdown]
# In the published records, the narrow network misses the paper's numbers here by up to {{ narrow_gap:.1f }} points. The full one misses them by at
# most {{ wide_gap:.1f }}, with nothing fitted. So in this cell the width is enough to explain the gap.
#
# The extra width helps Hard most. T1OC leads Hard by {{ narrow_gain:.1f }} points with the narrow network, by {{ wide_gain:.1f }} with the full one, and by
# {{ printed_gain:.1f }} in the paper. So the narrow runs may overstate what a runner-up gains over hard labels. But one seed gives no
# interval, and decides no claim. KMNIST is also where the narrow network was nearest to the paper already: on the other three sets,
# {doc}`the gap is larger <soft_labels_sensitivity>`, and we do not know whether the width would close it.
#
# ## How noisy are the labels?
#
# Each data set's true probabilities are those of its generator. The lower the probability of the most probable class, the more often a drawn
# label is *unlucky*, which means that it is some other class.

# %% tags=["hide-input"]
for number, kind in ((5, "image"), (6, "UCI")):
    ITEMS[f"Figure {number}"].show(
        runs,
        caption=f"The generators on all rows of the {kind} sets. Profile `paper`, unless marked reduced.",
        alt=f"Histograms of the generator's top probability on the four {kind} sets.",
    )
confidence = {r.run.dataset: r.metrics["confidence"] for r in ITEMS["Figure 6"].runs(runs).finished}
show.values(
    letter_confidence=confidence.get("letter", "not run"),
    highest_confidence=max(confidence.values(), default="not run"),
)
show.expect(min(confidence, key=confidence.get, default="") == "letter", "Letter has the noisiest labels")

# %% [markdown]
# Among the UCI sets, Letter has the noisiest labels. In the published records its most probable class has a mean probability of
# {{ letter_confidence:.2f }}, against {{ highest_confidence:.2f }} on the cleanest set. The generators learn from labels smoothed to 0.9, so even on an easy
# set about one drawn label in ten is unlucky.
#
# ## The weight of the hard label
#
# So far the hard label has had the weight $\lambda = 0.9$, and the runner-up has had the rest. The paper's Appendix D.1 varies that. It says that it tries
# 0.1, 0.15, 0.2 and 0.25, and that the main experiment has 0.1. So it evidently prints $1 - \lambda$: a weight of 0.1 on the label would
# {doc}`teach the wrong class <soft_theory_weight>`. We try $\lambda$ = 0.9, 0.85, 0.8 and 0.75. The paper tabulates only the first, which is the dashed line.

# %% tags=["hide-input"]
for number, name, datasets in ((7, "T1OC", IMAGES), (8, "T2OC", IMAGES), (9, "T1OC", UCI), (10, "T2OC", UCI)):
    origin = f"{UCI_RUNS} HAR was run at one size of the paper's nine." if datasets == UCI else IMAGE_RUNS
    ITEMS[f"Figure {number}"].show(
        runs,
        caption=f"{name} at four weights, with bars of twice the standard deviation. {origin}",
        alt=f"Accuracy of {name} at four values of lambda, on {words.listed(map(words.dataset_title, datasets))}.",
    )
softer, flat = soft.weight_gains(uci, "t1oc"), decided("weight-images")
show.values(
    softer_letter=effects.phrase(softer, "letter"),
    softer_optdigits=effects.phrase(softer, "optdigits"),
    softer_verdict=effects.verdict(decided("weight-uci")),
    flat_verdict=effects.verdict(flat),
    flat_gain=effects.phrase(flat.effects),
)
show.expect(ahead(softer, "letter"), "A lower weight helps on Letter")
show.expect(any(e.dataset == "optdigits" and e.high < 0 for e in softer), "It hurts on Optdigits")

# %% [markdown]
# <!-- claim: soft/weight-uci -->
#
# A lower weight helps on Letter in the published records: T1OC at 0.75 is {{ softer_letter }}. It hurts on Optdigits, where it is
# {{ softer_optdigits }}. Moving weight to the runner-up mends the unlucky labels and blurs the lucky ones, so it should pay where the labels are noisy. The
# paper's claim that a lower weight raises accuracy on the UCI sets is {{ softer_verdict }}.
#
# <!-- claim: soft/weight-images -->
#
# Its claim that the weight hardly matters on images is {{ flat_verdict }}. We vary it there only with the narrow network and 1000 examples. On
# average, T1OC at 0.75 is {{ flat_gain }}.
#
# ## Label enhancement
#
# The paper leaves GLLE and LIB out of its Figure 3, because it finds them no better than label smoothing and far less steady. Its Figure 11 puts
# GLLE back.

# %% tags=["hide-input"]
for kind, datasets, origin in (("UCI", UCI, UCI_RUNS), ("image", IMAGES, IMAGE_RUNS)):
    show_curves(
        "Figure 11",
        datasets,
        f"{kind} sets",
        caption=f"Figure 3 with GLLE. {BARS} {origin}",
        alt=f"The learning curves on the {kind} sets again, with a curve for GLLE added.",
        anchor="soft-figure-11" if kind == "UCI" else None,
    )
unsteady, smallest = decided("lib-unsteady"), usual.on(UCI).only(train_size=500)
show.values(
    glle_gain=effects.phrase(soft.gains(uci, "glle", "ls")),
    lib_gain=effects.phrase(soft.gains(uci, "lib", "ls")),
    glle_images=effects.phrase(soft.gains(narrow, "glle", "ls")),
    lib_images=effects.phrase(soft.gains(narrow, "lib", "ls")),
    enhancement_verdict=effects.verdict(decided("enhancement-uci")),
    unsteady_verdict=effects.verdict(unsteady),
    unsteady_size=unsteady.summary,
)
show.table(
    tables.labels(smallest),
    caption="The soft labels with 500 training examples. *Right* is how often a label's top class is "
    f"the most probable class. *Mass* is what it gives to that top class. {UCI_RUNS}",
    runs=smallest,
)
mass = [
    smallest.only(dataset=name, method=method).summary("label_confidence").mean
    for name in UCI
    for method in ("glle", "lib")
]
show.expect(all(each < 0.5 for each in mass), "their labels are nearly flat")

# %% [markdown]
# <!-- claim: soft/enhancement-uci, soft/lib-unsteady -->
#
# In the published records of the UCI sets, GLLE is {{ glle_gain }}. LIB is {{ lib_gain }}. The claim that both are comparable to LS or worse is
# {{ enhancement_verdict }}. The claim that LIB varies more between seeds is {{ unsteady_verdict }}. {{ unsteady_size }}
#
# The table shows why the two behave unlike the rest. Both take the softmax of scores between about 0 and 1, so their labels are nearly flat, and
# weight decay may outweigh so faint a signal. But a smooth fit can also *correct* an unlucky label. Hard, LS, T1OC and T2OC never do that: their
# top class is always the drawn one.
#
# On the image sets, with the narrow network and 1000 examples, GLLE is {{ glle_images }}. LIB is {{ lib_images }}.
#
# <!-- fold: Where the code of GLLE and LIB differs from the paper's account -->
#
# The paper's account of GLLE and LIB differs from their authors' code. We follow the code, with the paper's settings.
#
# | | The paper says | The code does |
# |---|---|---|
# | GLLE | A second penalty, on correlations between labels | There is only the penalty on neighbours |
# | GLLE | The labels come from convex optimisation | It stops after 300 iterations, far from the optimum |
# | LIB | The encoder is fixed in the second stage | All four networks go on training |
# | LIB | The second stage has a learning rate of 0.001 | That falls by a tenth every 20 batches |
# | LIB | The label is the output for a row's code | The code is one noisy draw, whose noise scales with its mean |
#
# GLLE's early stop matters: at the optimum the fit is close to the hard labels, mistakes and all. Ours stops after as many
# iterations of SciPy's L-BFGS, whose line search is not the authors'. The paper also does not say whether SD's student
# starts from other weights than its teacher. Ours starts from the same, like every method at that seed.
#
# <!-- end fold -->
#
# ## Exercises
#
# ```{exercise}
# :label: published-pairing
#
# The intervals of the differences are often narrower than the spread of either method. Why?
# ```
#
# ```{solution} published-pairing
# :class: dropdown
#
# $\operatorname{Var}(a-b) = \operatorname{Var} a + \operatorname{Var} b - 2\operatorname{Cov}(a,b)$, and two methods that
# share a sample, initial weights and batch order have a large covariance. The interval is also for a mean, which divides
# the spread by the root of the number of seeds.
# ```
#
# ```{exercise}
# :label: published-flat
#
# Suppose that GLLE fits the hard labels exactly. What soft label does it give with $K$ classes, and which method is that?
# ```
#
# ```{solution} published-flat
# :class: dropdown
#
# The softmax of a one-hot vector puts $e/(e + K - 1)$ on the label and spreads the rest evenly. That is label smoothing, with
# $\lambda \approx 0.23$ for ten classes and $\lambda \approx 0.10$ for twenty-six.
# ```
