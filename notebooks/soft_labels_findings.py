# %% [markdown]
# # What a runner-up is worth
#
# **Question.** {cite:t}`sugiyama2025` ask for a *runner-up* with each label: the class that came second. Do their results come out again? And should you ask your
# annotators for one?
#
# **Answer.** The tables that we have rerun do come out, and a runner-up helps a little. There are often better ways to gain accuracy.
#
# - With three settings that we inferred, the accuracies of the paper's six main methods are {{ recovered_gap:.1f }} points from the printed ones on average, over {{ cells }} tabular results.
#   With the text's own settings, the same results are {{ written_gap:.1f }} points off.
# - On {{ covered }}, the {{ image_cells }} results of those methods that we have rerun ({{ image_seeds }}) are {{ image_gap:.1f }} points off with the inferred settings, and {{ written_image_gap:.1f }} with the text's.
# - In the setting that gives the paper's numbers, we compare the runner-up with label smoothing, which needs no annotation. It adds {{ over_ls }} points on tabular data, and {{ images_over_ls }} on images with 1000 examples.
# - On tabular data with 500 examples, a higher learning rate or another kind of classifier adds far more.
# - A real person's runner-up adds {{ own_linear }} points to hard labels for a linear classifier, and {{ own_mlp }} for a network.
#
# A *point* is one hundredth of test accuracy. Brackets hold 95% intervals over seeds.
#
# **You need** {doc}`soft_labels_live`, which explains the simulation. T1OC trains with the runner-up, LS with label smoothing, and Hard with the label alone.
# SD, GLLE and LIB are the paper's {ref}`other baselines <soft-baselines>`.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["remove-cell"]
parameters.use_results(globals())

# %%
from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import gaps, human, studies
from properlabels.evidence import Runs, across_datasets, contrast, overall, words
from properlabels.experiments.soft_labels.protocol import IMAGES, UCI
from properlabels.papers import SOFT
from properlabels.report import effects, forest, show, style
from properlabels.report.soft import human as people
from properlabels.report.soft import reproduction

style.use()

# %% [markdown]
# <!-- anchor: soft-recovered -->
# ## Do the printed tables come out?
#
# The paper has four tabular data sets, the *UCI sets*: HAR {cite:p}`reyes2013`, Letter {cite:p}`slate1991`, Optdigits {cite:p}`alpaydin1998` and Pendigits
# {cite:p}`alpaydin1996`. Its image sets are MNIST {cite:p}`lecun1998`, Fashion-MNIST {cite:p}`xiao2017`, KMNIST {cite:p}`clanuwat2018` and CIFAR-10
# {cite:p}`krizhevsky2009`. A *cell* of its tables is one method on one data set at one training size, and a *gap* is the distance from our mean to the paper's.
# We ran the experiment in two ways: as the text describes it, and with the *recovered* settings of the next section.

# %%
written, recovered = Runs.of(SOFT, "paper"), Runs.of(SOFT, "recovered")
written_cells, recovered_cells = gaps.by_cell(written), gaps.by_cell(recovered)
show.figure(
    reproduction.scatter({"The text's settings": written_cells, "The recovered settings": recovered_cells}),
    caption=f"Every cell that has a run. A point on the line agrees with the paper. {words.origin(written + recovered)}",
    alt="Our accuracy against the printed one, for each cell under both settings.",
    runs=[written, recovered],
)

# %% tags=["remove-input"]
for runs, table, profile in ((recovered, recovered_cells, "recovered"), (written, written_cells, "paper")):
    show.table(
        reproduction.gap_sizes(table),
        caption=f"{soft.SETTINGS[profile]}: gaps in points, cell by cell. The first three rows hold the six methods of Figure 3. {words.origin(runs)}",
        download=f"gaps-{profile}",
        runs=runs,
    )

both = gaps.in_both(recovered_cells, written_cells)
tabular, images = (both[both.dataset.isin(half)] for half in (UCI, IMAGES))
show.values(
    cells=len(tabular),
    recovered_gap=tabular.gap.abs().mean(),
    written_gap=tabular.other_gap.abs().mean(),
    covered=words.listed(map(words.dataset_title, images.dataset.unique())),
    image_cells=len(images),
    image_seeds=words.seeds(recovered.on(IMAGES)),
    image_gap=images.gap.abs().mean(),
    written_image_gap=images.other_gap.abs().mean(),
)
show.expect(max(half.gap.abs().mean() for half in (tabular, images)) < 1, "that we have rerun do come out")
show.expect(both.other_gap.abs().mean() > 2, "the text's settings do not give the printed numbers")
show.expect(both[~both.chosen_on].gap.abs().mean() < 1, "on the cells that had no part in choosing them")

# %% [markdown]
# <!-- claim: soft/numbers-uci-recovered, soft/numbers-images-recovered, soft/numbers-uci, soft/numbers-images -->
#
# In our hands the text's settings do not give the printed numbers. For the six methods of Figure 3 the recovered ones do, to within a point on average, and they do so on the cells that had no part
# in choosing them. {ref}`Figure 3 <soft-figure-3>` and {ref}`Tables 3 to 18 <soft-table-3>` show each cell.
#
# The verdicts ask for more than a small mean gap. Every method must be *shown* to lie within a point of the paper, allowing for the noise in the paper's own five trials.
# Even a perfect copy would seldom pass that on every data set.

# %% tags=["remove-input"]
HALVES = ("uci-recovered", "images-recovered", "uci", "images")
show.say(effects.verdicts(*(f"soft/numbers-{half}" for half in HALVES)))

# %% [markdown]
# ## What the three changes do
#
# The paper links no code, so **the recovered settings are our inference, and the authors have not confirmed them**. They differ from the text in three ways.
#
# 1. **A schedule.** The learning rate of the generator and of the classifier warms up for three epochs, and then falls along a cosine. The text names no schedule.
# 2. **A lower rate.** The classifier's rate peaks at 0.00005, where the text prints 0.0005.
# 3. **Cleaner labels.** A training row's label is its most probable class, where the text draws it at random.
#
# The first two come from the first author's public code for other papers, which has the same weight decay and number of epochs. The schedule is in `libs/learning.py` of
# [discrete_WFL](https://github.com/KOHsEMP/discrete_WFL/tree/b0265af), and the rate is in that project's `config` files. Two more of the author's projects
# {doc}`agree </docs/soft-labels>`. Nothing in that code bears on the third change, which is **only a fit**.
#
# We chose these among ten combinations, on Letter and Pendigits with 500 examples, and have not tuned them since. To see each one's part, we ran all eight ways of making or not
# making them.

# %%
factorial = Runs.of(SOFT, "recovered", study="factorial")
parts = reproduction.factorial(factorial)

# %% tags=["remove-input"]
show.table(
    parts,
    caption="The gaps that each combination leaves, and the runner-up's gain under it, in points. Hard, Soft, LS and T1OC on Letter, Optdigits and Pendigits, "
    f"with 500 examples. {words.origin(factorial)}",
    download="factorial",
    runs=factorial,
)
uci_cells = recovered_cells[recovered_cells.dataset.isin(UCI)]
with show.folded("The spread over seeds, here and in the paper"):
    show.table(
        reproduction.spreads(uci_cells),
        caption=f"The standard deviation of accuracy over seeds, in points, averaged over the tabular cells. {words.origin(recovered.on(UCI))}",
        download="spreads",
        runs=recovered.on(UCI),
    )

left = parts["Mean gap"].map(lambda cell: cell.value)
show.expect(left[["Schedule", "Rate", "Labels"]].idxmin() == "Rate", "The rate does most of the work")
show.expect(left.nsmallest(2).iloc[1] > 2 * left["Schedule, rate and labels"], "it takes all three")
spread = uci_cells.groupby("method")[["our_sd", "printed_sd"]].mean()
steadier = spread.loc["soft"] < spread.loc["hard"] / 1.5
show.expect(steadier.printed_sd and not steadier.our_sd, "varies much less from seed to seed")
show.expect(uci_cells[uci_cells.method == "lib"].gap.abs().mean() > 3, "LIB does not come out")
cifar_lib = recovered_cells.query("dataset == 'cifar10' and method == 'lib' and train_size == 1000")
show.expect(((cifar_lib.our_sd < 0.02) & (cifar_lib.gap > 10)).any(), "on CIFAR-10 ours is steady")

# %% [markdown]
# The rate does most of the work, but it takes all three changes to close the gap. A dropped zero and an unmentioned schedule are easy slips to make, and they do not favour the
# paper's method: the runner-up gains more under the text's settings than under these.
#
# Two things remain unexplained. In the paper, Soft varies much less from seed to seed than Hard does, and in our runs it does not. That suggests that the authors' labels do vary by
# seed and their training rows hardly do, so our third change probably imitates something that we have not found. And LIB does not come out. It is often erratic, in the paper and here, and
# then five seeds say little about its mean. But on CIFAR-10 ours is steady, and far better than the paper's.
#
# <!-- anchor: soft-images -->
# ## What does the runner-up add?
#
# Smoothing is the fair rival, because it softens the labels just as much. `soft.gains` pairs two methods at each seed, averages over the training sizes, and looks up the same
# difference in the paper.

# %%
uci, image_sets = recovered.on(UCI), recovered.on(IMAGES).only(train_size=1000)
over_ls = {
    "Recovered": soft.gains(recovered, "t1oc", "ls"),
    "As written": soft.gains(written, "t1oc", "ls"),
}
show.figure(
    forest.plot(over_ls),
    caption=f"The runner-up's gain over smoothing. {forest.HOW_TO_READ} {words.origin(written + recovered)}",
    alt="The gain over smoothing on each data set under both settings, beside the paper's.",
    runs=(recovered + written).where(lambda run: run.method in ("ls", "t1oc")),
)

# %% [markdown]
# <!-- claim: soft/order-uci-recovered, soft/order-images-recovered, soft/order-uci, soft/order-images -->
#
# The runner-up does help, and with the recovered settings its mean gain is about the printed one, on tabular data and on images. Only on MNIST is it behind
# smoothing, as in the paper, and that gap is within the noise. These image results are for 1000 examples alone. For a verdict, T1OC and T2OC must both be shown to beat Hard, LS and SD on each data set.

# %% tags=["remove-input"]
gains = [overall(soft.gains(half, "t1oc", "ls")) for half in (uci, image_sets)]
show.values(over_ls=words.figures(gains[0]), images_over_ls=words.figures(gains[1]))
show.expect(all(gain.low > 0 for gain in gains), "The runner-up does help")
show.expect(all(abs(gain.estimate - gain.printed) < 0.3 for gain in gains), "is about the printed one")
behind = [each for each in over_ls["Recovered"] if each.estimate < 0]
show.expect([(each.dataset, each.printed < 0) for each in behind] == [("mnist", True)], "Only on MNIST")
show.expect(all(each.high > 0 for each in behind), "that gap is within the noise")
image_sizes = {size for each in over_ls["Recovered"] if each.dataset in IMAGES for (size,) in each.cells}
show.expect(image_sizes == {1000}, "for 1000 examples alone")
show.expect(
    parts.loc["None", "T1OC minus LS"].value > parts.loc["Schedule, rate and labels", "T1OC minus LS"].value,
    "the runner-up gains more under the text's settings",
)
show.say(effects.verdicts(*(f"soft/order-{half}" for half in HALVES)))
with show.folded("The sizes and seeds behind each point"):
    show.say("\n\n".join(f"**{name}.** {soft.coverage(found)}" for name, found in over_ls.items()))

# %% [markdown]
# <!-- anchor: soft-image-svm -->
# ### Beside other ways to gain
#
# Is that a lot? We set it beside two things that need no annotator. One is the printed learning rate in place of the lower one. The other is a kernel support vector machine
# (SVM), which is tuned by cross-validation on the same hard labels.

# %%
small = recovered.on(factorial.datasets).only(train_size=500)
hard = small.arm("Hard", "hard")
faster = factorial.only(learning_rate=5e-4, schedule="cosine", hard_labels="most-probable")
svm = Runs.of(SOFT, "recovered", study="tuned", datasets=recovered.datasets)
rivals = [small.arm("T1OC", "t1oc"), faster.arm("the printed rate", "hard"), svm.arm("the SVM", "svm")]
over_hard = [effect for rival in rivals for effect in contrast(rival, hard, soft.ACCURACY)]

# %% tags=["remove-input"]
show.table(
    effects.table(over_hard),
    caption=f"Three ways to improve on hard labels under the recovered settings, in points, with 500 examples. {words.origin(small)}",
    download="other-ways",
    runs=[hard.runs, *(rival.runs.on(small.datasets).only(train_size=500) for rival in rivals)],
)
written_svm = Runs.of(SOFT, "paper", study="tuned", datasets=written.datasets).only(method="svm")
against_svm = {
    name: contrast(runs.arm("T1OC", "t1oc"), machine.arm("the SVM", "svm"), soft.ACCURACY)
    for name, runs, machine in (("Recovered", recovered, svm), ("As written", written, written_svm))
}
show.figure(
    forest.plot(against_svm),
    caption=f"The network with the runner-up, minus the tuned SVM without it, at the sizes that both have. {forest.HOW_TO_READ} {words.origin(svm + written_svm + image_sets)}",
    alt="The accuracy of T1OC minus that of the SVM on each data set, under both settings.",
    runs=[svm, written_svm, (recovered + written).only(method="t1oc")],
)
hint, rate, machine = (overall(contrast(rival, hard, soft.ACCURACY)) for rival in rivals)
show.expect(min(rate.low, machine.low) > 3 * hint.high, "adds far more")
show.expect(min(rate.low, machine.low) > 3 * hint.high, "several times as much")
ahead = [each.dataset for each in against_svm["Recovered"] if each.estimate > 0 and each.dataset in IMAGES]
show.expect(sorted(ahead) == ["cifar10", "fashion_mnist"], "leads on Fashion-MNIST and CIFAR-10")

# %% [markdown]
# On tabular data, the network at the lower rate stops long before it has learned what its labels can teach. On average, either remedy gains several times as much as the runner-up does. That does not undo the paper's
# comparison, in which every method has the same settings. It does say what to try first. On images neither learner wins everywhere. With the recovered settings, the network with the runner-up
# leads on Fashion-MNIST and CIFAR-10, but not on the other two sets.
#
# ### In log loss
#
# Accuracy looks only at the top class, and log loss judges all the probabilities. It matters what we score against. Drawn test labels reward the true probabilities. The most probable class
# rewards being sure.

# %%
log_loss = {
    half: {
        f"Minus {title}, on {labels}": contrast(
            runs.arm("T1OC", "t1oc", read=score), runs.arm(title, rival, read=score), soft.LOG_LOSS
        )
        for labels, score in (("drawn labels", "log_loss_sampled"), ("most probable classes", "log_loss"))
        for title, rival in (("Hard", "hard"), ("LS", "ls"))
    }
    for half, runs in (("UCI sets", uci), ("Image sets", image_sets))
}

# %% tags=["remove-input"]
show.table(
    effects.by_row(log_loss),
    caption=f"T1OC's test log loss minus a rival's, in nats, so lower is better. It is the mean over the data sets and the training sizes. {words.origin(uci + image_sets)}",
    download="log-loss",
    runs=(uci + image_sets).where(lambda run: run.method in ("hard", "ls", "t1oc")),
)
for half, row, direction, sentence in (
    ("UCI sets", "Minus Hard, on drawn labels", 1, "better probabilities than hard labels"),
    ("Image sets", "Minus Hard, on drawn labels", 1, "better probabilities than hard labels"),
    ("UCI sets", "Minus LS, on drawn labels", -1, "worse ones than smoothing"),
    ("Image sets", "Minus LS, on drawn labels", -1, "worse ones than smoothing"),
    ("UCI sets", "Minus LS, on most probable classes", 1, "it beats smoothing"),
    ("UCI sets", "Minus Hard, on most probable classes", -1, "hard labels beat both"),
    ("Image sets", "Minus Hard, on most probable classes", 1, "On images it beats hard labels"),
):
    show.expect(effects.direction(log_loss[half][row]) == direction, sentence)

# %% [markdown]
# Judged by drawn labels, the runner-up gives better probabilities than hard labels do, but on average worse ones than smoothing. Judged by the most probable class on tabular data, it beats smoothing, and hard
# labels beat both. On images it beats hard labels by this score too.
#
# ## Does it help a learner that is tuned?
#
# From here on, hard labels are drawn at random, as the text says. We gave Hard, LS and T1OC five trainings each to choose the learning rate, the stopping point and $\lambda$, on a
# held-out fifth of their training labels. The {doc}`manual </docs/soft-labels>` has the design.

# %%
tuned = studies.tuned()
hinted = tuned.arm("T1OC", "t1oc")
tuned_gains = {
    title: contrast(hinted, tuned.arm(title, title.lower()), soft.ACCURACY) for title in ("Hard", "LS", "SVM")
}

# %% tags=["remove-input"]
show.table(
    effects.table([effect for found in tuned_gains.values() for effect in found]),
    caption=f"Tuned learners, in points. {soft.coverage(tuned_gains['LS'])} {words.origin(tuned)} HAR's runs are the reduced ones, with 512 hidden units.",
    download="tuned",
    runs=tuned,
)
show.expect(min(overall(tuned_gains[name]).low for name in ("Hard", "LS")) > 0, "still beats hard labels")
show.expect(across_datasets(tuned_gains["LS"]).direction == 0, "too much for us to promise")
show.expect(overall(tuned_gains["SVM"]).high < 1, "does about as well")
show.say(effects.verdicts("soft/tuned", "soft/tuned-svm"))

# %% [markdown]
# <!-- claim: soft/tuned, soft/tuned-svm -->
#
# On average the runner-up still beats hard labels and smoothing, though the gain varies between data sets too much for us to promise one on yours. The SVM does about as well with no
# runner-up at all. This test has a weakness: at the smaller size, a hundred noisy labels are little to tune on.
#
# ## Why it helps
#
# A drawn label is *unlucky* if it is not the most probable class, and then the runner-up is the right answer. On a *lucky* row, the runner-up can only say which other class the
# example resembles. To tell these two jobs apart, we gave the runner-up to one kind of row and smoothed the rest.

# %%
arms = studies.hinted_rows()
by_rows = {rows: contrast(arms[rows], arms["none"], soft.ACCURACY) for rows in ("unlucky", "lucky", "all")}

# %% tags=["remove-input"]
show.table(
    effects.table([effect for found in by_rows.values() for effect in found]),
    caption=f"The gain over smoothing, in points, with 500 examples. {words.origin(arms['lucky'].runs)}",
    download="hint-rows",
    runs=[arm.runs for arm in arms.values()],
)
share = overall(by_rows["unlucky"]).estimate / overall(by_rows["all"]).estimate
show.expect(0.35 < share < 0.65, "about half each")
show.say(effects.verdicts("soft/hint-rows"))

# %% [markdown]
# <!-- claim: soft/hint-rows -->
#
# Both jobs count, for about half each. The recovered settings have no unlucky labels, so only the second job is left there. Notice what the first asks of an annotator. They must give a wrong
# label, and then name the right class as their second choice, every time.
#
# <!-- anchor: soft-people -->
# ## With real people
#
# In CIFAR-10S {cite:p}`collins2022`, people gave a first class, and if they wished a second, for 1000 hard images. We train on one answer for each image, and score
# against the favourite class of a *crowd* of about 50 other voters {cite:p}`peterson2019`. A linear classifier and a small network both learn from frozen features.
# Both are tuned, and may choose $\lambda = 1$, which ignores the hint. The {ref}`appendix <soft-people-details>` has more labels and the study's limits.

# %%
cifar = Runs.of(SOFT, "reduced", study="human-tuned").on(["cifar10s"])
labels = ["ls", "runner-up-or-hard", "crowd-runner-up", "second-label", "crowd"]
in_accuracy, in_cross_entropy = people.gains(cifar, labels), people.gains(cifar, labels, human.SCALED)

# %% tags=["remove-input"]
for name, table, unit in (
    ("people", in_accuracy, "Accuracy, in points"),
    ("people-cross-entropy", in_cross_entropy, "Cross-entropy after temperature scaling, in nats"),
):
    caption = f"{unit}, minus that with one person's hard label, on CIFAR-10S. {words.origin(cifar)}"
    show.table(table, caption=caption, download=name, runs=cifar)

own = {classifier: people.gain(cifar, "runner-up-or-hard", classifier) for classifier in human.CLASSIFIERS}
show.values(own_linear=own["linear"], own_mlp=own["mlp"])
show.expect(all(cell.high < 1 for cell in own.values()), "adds less than a point")
show.expect(all(cell.high < 0 for cell in in_cross_entropy.iloc[1]), "improve the probabilities a little")
second = effects.finding("soft/human-second-label")
show.expect(all(effect.low > 0 for effect in second.effects), "A second person's label is worth more")
show.say(effects.verdicts(*(claim.id for claim in human.CLAIMS)))

# %% [markdown]
# <!-- claim: soft/human-linear, soft/human-network, soft/human-probabilities, soft/human-second-label -->
#
# The annotator's own runner-up adds less than a point. It does improve the probabilities a little, even after *temperature scaling* {cite:p}`guo2017` has removed any gain that comes
# from merely being less sure. The crowd's runner-up is read off the truth, just as the simulated one is, so its row shows what a perfect second choice would give.
#
# A second person's label is worth more, though it costs a whole annotation. A runner-up leaves the first label on top, right or wrong, and a second person can overrule it.
#
# <!-- anchor: soft-advice -->
# ## What to do
#
# 1. **Tune and compare learners before you buy annotation.** Make any hint beat hard labels, smoothing and a simple tuned model.
# 2. **For accuracy, buy a second label before a runner-up.**
# 3. **For probabilities, {doc}`recalibrate <use_audit>` first.** A model that is trained on soft labels learns their mean, which is not the truth.
# 4. **Measure your own annotators.** {doc}`use_soft_labels` shows how, from items that were labelled twice.
# 5. **If you soften labels, tune $\lambda$, and include 1 among the values that you try.** Below a {doc}`known threshold <soft_theory_weight>`, even a perfect learner picks the wrong class.
#
# ```{exercise}
# :label: findings-price
#
# A runner-up costs a fraction $c$ of a new labelled example, and T1OC with $n$ examples matches smoothing with $rn$. When is the runner-up the better buy?
# ```
#
# ```{solution} findings-price
# :class: dropdown
#
# The two reach the same accuracy at costs $(1 + c)\,n$ and $rn$, so it is when $c < r - 1$. The {ref}`appendix <soft-side-studies>` measures $r$.
# ```
