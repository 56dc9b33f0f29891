# %% [markdown]
# # Why the numbers differ
#
# **Question.** When we follow the soft-label paper's protocol on its tabular data, we do not get the accuracies in its tables. Is there a nearby protocol
# that does give them? And does the paper's conclusion depend on which one was run?
#
# **Answer.** In the published records, two changes close most of the gap on three data sets, and less of it on the fourth. The hard label
# becomes the most probable class instead of a random draw, and the classifier gets 128 hidden units instead of 5000.
#
# - On the cells that we used to choose those changes, the mean gap falls from {{ protocol_fit:.1f }} points of accuracy to {{ fitted_fit:.1f }}.
# - At the other training sizes, it falls from {{ protocol_sizes:.1f }} to {{ fitted_sizes:.1f }}.
# - On HAR, a data set that played no part in the choice, it falls only from {{ protocol_har:.1f }} to {{ fitted_har:.1f }}.
#
# A runner-up class helps on average under both readings. Under the printed protocol it is {{ gain_protocol }}. Under the fitted settings it is
# {{ gain_fitted }}. (LS is label smoothing, and the ranges are 95% intervals.)
#
# **You need** {doc}`soft_labels_published`, which defines the methods and the data. A *point* is one hundredth of accuracy, and a *cell* is
# one method's mean accuracy on one data set at one training size.
#
# ```{warning}
# **This is a fit.** It is the one place in the book where settings were chosen to come near a paper's numbers. Other settings may fit as
# well, and the fit does not show what the authors ran. The "fitted settings" are never the printed protocol.
# ```

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

import math

from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import printed
from properlabels.evidence import Runs, overall, words
from properlabels.experiments.soft_labels.protocol import UCI
from properlabels.papers import SOFT
from properlabels.report import cells, effects, forest, show, style
from properlabels.report.soft import fitted, select
from properlabels.report.soft.fitted import FITTED, PROTOCOL

style.use()
both = as_printed, as_fitted = soft.UCI.runs(records), soft.FITTED.runs(records)
changed = Runs.of(SOFT, "paper", "sensitivity", records)
(SMALL_SIZE,) = changed.split("train_size")
small, small_fitted = (
    runs.on(changed.datasets)
    .only(train_size=SMALL_SIZE)
    .where(lambda run: run.method in ("hard", "soft", "ls", "t1oc"))
    for runs in both
)
SMALL_ORIGIN = f"Profile `paper` with one change, {SMALL_SIZE} training examples, five seeds."


def known(value):
    return "not run" if math.isnan(value) else value


errors = fitted.errors(*both)
show.values(
    protocol_fit=known(errors.loc[fitted.WHERE_FITTED, PROTOCOL]),
    fitted_fit=known(errors.loc[fitted.WHERE_FITTED, FITTED]),
    protocol_sizes=known(errors.loc[fitted.OTHER_SIZES, PROTOCOL]),
    fitted_sizes=known(errors.loc[fitted.OTHER_SIZES, FITTED]),
    protocol_har=known(errors.loc[fitted.OTHER_DATA, PROTOCOL]),
    fitted_har=known(errors.loc[fitted.OTHER_DATA, FITTED]),
)
remaining = errors[FITTED] / errors[PROTOCOL]
show.expect(
    remaining.drop(fitted.OTHER_DATA).max() < 0.5 < remaining[fitted.OTHER_DATA],
    "two changes close most of the gap on three data sets, and less of it on the fourth",
)

# %% [markdown]
# ## The gap is no accident of seeds
#
# Start with Soft, the method that trains on the true class probabilities. It has no label noise to blame, so if our Soft differs from
# the paper's, the cause lies in the generator, the training or the test.
#
# On Letter with 500 examples, the paper gives {{ their_soft }} for Soft, and the printed protocol gives us {{ our_soft }}. (Both are the
# mean ± twice the standard deviation over five seeds.) Ours is higher by far more than that spread. So the paper's network seems to have
# learnt less from its labels than ours does.
#
# Hard, the method that trains on the label alone, points the other way. On Optdigits the paper gives {{ their_hard }} and we get
# {{ our_hard }}, so there ours is lower. The paper's hard labels seem to be cleaner than ours. These two symptoms suggest two changes.

# %% tags=["remove-input"]
our_soft, our_hard = (
    small.only(dataset=dataset, method=method).summary("accuracy")
    for dataset, method in (("letter", "soft"), ("optdigits", "hard"))
)
their_soft, their_hard = (
    printed.CELLS["letter", SMALL_SIZE, "soft"],
    printed.CELLS["optdigits", SMALL_SIZE, "hard"],
)
show.values(
    our_soft=cells.mean(our_soft),
    our_hard=cells.mean(our_hard),
    their_soft=cells.printed(their_soft),
    their_hard=cells.printed(their_hard),
)
show.expect(
    our_soft.mean - their_soft.mean > 4 * max(our_soft.sd, their_soft.sd),
    "Ours is higher by far more than that spread",
)
show.expect(our_hard.mean < their_hard.mean, "so there ours is lower")

# %% [markdown]
# ## Two changes
#
# | Setting | The paper says | The fitted settings |
# |---|---|---|
# | Hard label | a random draw from the generator | the generator's most probable class |
# | Hidden units | 5000 | 128 |
#
# All else, the generator included, is as printed. We chose the pair in trial runs with other seeds, on Letter, Optdigits and Pendigits
# with 500 and 2500 examples. The candidates were four widths, both kinds of label and three sizes of generator. That leaves two tests that
# the choice did not use: the seven other training sizes, and the HAR data set. The second is the harder one, because a curve that is right at both
# ends is likely to be right in between.

# %% tags=["hide-input"]
show.figure(
    fitted.figure(*both),
    caption="Mean accuracy over five seeds, with hard labels on the left and with a runner-up class (T1OC) on the right. "
    "The fitted settings were chosen on the shaded cells. UCI sets, profile `paper` and the `fitted` study.",
    alt="On four data sets, the fitted curves lie close to the paper's, and the printed protocol's curves lie further away.",
    anchor="printed-protocol-and-fitted-curves",
    runs=both,
)

# %% [markdown]
# Follow the dashed curve, which is the paper's, and see which solid one stays with it. The table measures that for all six methods of the
# paper's Figure 3.

# %% tags=["hide-input"]
show.table(
    cells.numbers(errors, ".1f").assign(Cells=errors["Cells"].fillna(0).astype(int)),
    caption="The mean size of the gap from the paper's accuracy, in points. Only the first row was used to choose the fitted "
    "settings. UCI sets, six methods, five seeds.",
    download="fitted-errors",
    runs=both,
)
gaps = fitted.gaps(*both)
by_dataset = gaps.groupby("dataset")[FITTED].mean().reindex(UCI)
enhancers = fitted.gaps(*both, ("glle", "lib")).set_index("method")[[PROTOCOL, FITTED]].abs()
enhancers = enhancers.groupby("method").mean().reindex(["glle", "lib"])
numbers = effects.finding("soft/numbers-fitted", records)
show.values(
    numbers_verdict=effects.verdict(numbers),
    letter_gap=known(by_dataset["letter"]),
    har_gap=known(by_dataset["har"]),
    glle_protocol=known(enhancers.loc["glle", PROTOCOL]),
    glle_fitted=known(enhancers.loc["glle", FITTED]),
    lib_protocol=known(enhancers.loc["lib", PROTOCOL]),
    lib_fitted=known(enhancers.loc["lib", FITTED]),
)
show.expect((remaining < 1).all(), "The gap narrows in both tests")
show.expect(
    errors.loc[fitted.OTHER_SIZES, FITTED] < 1.25 * errors.loc[fitted.WHERE_FITTED, FITTED],
    "about as small as where we fitted it",
)
show.expect(by_dataset["letter"] < 0 < by_dataset["har"], "too low on Letter")

# %% [markdown]
# The gap narrows in both tests in the published records. At the other sizes it is about as small as where we fitted it. HAR is the weaker
# evidence for the fit, since the printed protocol was not far off there to begin with.
#
# <!-- claim: soft/numbers-fitted -->
#
# It is not exact. On average the fitted accuracies are too low on Letter ({{ letter_gap:+.1f }} points) and too high on HAR
# ({{ har_gap:+.1f }}). The strict claim that all six methods come within one point of the paper is {{ numbers_verdict }}.
#
# The two label-enhancement baselines, GLLE and LIB, played no part in the fit and ran with 500 and 1000 examples. GLLE's mean gap is
# {{ glle_protocol:.1f }} points under the printed protocol and {{ glle_fitted:.1f }} under the fitted settings. LIB's is
# {{ lib_protocol:.1f }} and {{ lib_fitted:.1f }}, but LIB varies so much between seeds that its mean says little.
#
# ## Each change on its own

# %% tags=["hide-input"]
LABELS_ALONE, WIDTH_ALONE = "Most probable labels alone", "128 units alone"
each_change = {
    PROTOCOL: small,
    LABELS_ALONE: changed.only(hard_labels="most-probable"),
    WIDTH_ALONE: changed.only(hidden=[128]),
    FITTED: small_fitted,
}
alone = fitted.distances({name: (runs, "accuracy") for name, runs in each_change.items()})
show.table(
    cells.numbers(alone, ".1f"),
    caption=f"The mean size of the gap from the paper's accuracy, in points, over Hard, Soft, LS and T1OC with {SMALL_SIZE} "
    "training examples and five seeds. These cells were among those used for the fit.",
    download="fitted-each-change",
    runs=list(each_change.values()),
)
means = alone["Mean"]
show.values(
    neither=known(means[PROTOCOL]),
    labels_alone=known(means[LABELS_ALONE]),
    width_alone=known(means[WIDTH_ALONE]),
    both=known(means[FITTED]),
)
show.expect(
    means[[LABELS_ALONE, WIDTH_ALONE]].min() > 2 * means[FITTED],
    "Neither change is enough alone",
)
show.expect(means[LABELS_ALONE] > means[PROTOCOL], "Cleaner labels alone make it worse")
by_method = gaps.groupby("method")[FITTED].mean().reindex(["hard", "soft"])
show.expect(
    abs(by_method["soft"] - by_method["hard"]) < 0.5, "as close to each other as they are in the paper"
)

# %% [markdown]
# Neither change is enough alone. In the published records, the gap on these cells starts at {{ neither:.1f }} points. The narrow network alone
# leaves {{ width_alone:.1f }}. Cleaner labels alone make it worse, at {{ labels_alone:.1f }}. The two together leave {{ both:.1f }}.
#
# They pull in opposite directions. Cleaner labels raise every method that reads the hard label, and cannot move Soft. A narrow network learns less
# in 100 epochs, and so can lower them all, Soft included. Together they bring Hard and Soft as close to each other as they are in the paper.
#
# ## What a runner-up gains under each reading

# %% tags=["hide-input"]
readings = {
    "Ours: printed protocol": as_printed,
    "Ours: fitted settings": as_fitted,
}
over_ls, over_hard = (
    {name: soft.gains(runs, "t1oc", rival) for name, runs in readings.items()} for rival in ("ls", "hard")
)
if any(over_ls.values()):
    show.figure(
        forest.plot({name: over_ls[name] + over_hard[name] for name in readings}, mean=True),
        caption="What a runner-up class (T1OC) gains over label smoothing (LS) and over hard labels, averaged over the training "
        "sizes, with 95% intervals over five seeds. The grey band is one point either way. UCI sets.",
        alt="For each UCI set, T1OC's gain under the printed protocol and under the fitted settings, beside the paper's.",
        runs=both,
    )
(ls_protocol, ls_fitted), (hard_protocol, hard_fitted) = over_ls.values(), over_hard.values()
show.values(
    gain_protocol=effects.phrase(ls_protocol),
    gain_fitted=effects.phrase(ls_fitted),
    hard_protocol=effects.phrase(hard_protocol),
    hard_fitted=effects.phrase(hard_fitted),
    gain_printed=overall(ls_protocol).printed if ls_protocol else "not run",
    hard_printed=overall(hard_protocol).printed if hard_protocol else "not run",
    order_verdict=effects.verdict(effects.finding("soft/order-fitted", records)),
)
show.expect(
    all(found and overall(found).low > 0 for found in (ls_protocol, ls_fitted)),
    "A runner-up class helps on average under both readings",
)
show.expect(
    bool(ls_protocol and ls_fitted) and overall(ls_fitted).estimate < overall(ls_protocol).estimate,
    "The gain is smaller under the fitted settings",
)

# %% [markdown]
# These are the published records, averaged over the four data sets and the nine sizes, with 95% intervals.
#
# | T1OC is ... | Against label smoothing (LS) | Against hard labels |
# |---|---|---|
# | Printed protocol | {{ gain_protocol }} | {{ hard_protocol }} |
# | Fitted settings | {{ gain_fitted }} | {{ hard_fitted }} |
# | The paper's tables | {{ gain_printed:+.1f }} points | {{ hard_printed:+.1f }} points |
#
# The gain is smaller under the fitted settings, and the two readings give the runner-up different jobs. With drawn labels, the label is sometimes unlucky, and then the runner-up is the
# right answer: it repairs mistakes. With most probable labels there is no mistake to repair. The runner-up can then only tell the
# network which other class this example resembles.
#
# <!-- claim: soft/order-fitted -->
#
# Under the fitted settings, the paper's claim that T1OC and T2OC beat hard labels, smoothing and self-distillation is {{ order_verdict }}.
#
# ## The image sets
#
# We did not fit anything on images. We only repeated the change of labels there, with the narrow network of {doc}`soft_labels_published`.

# %% tags=["hide-input"]
drawn = (
    select.classifiers(soft.NARROW.runs(records))
    .only(train_size=1000)
    .where(lambda run: run.method in soft.FIGURE_3)
)
cleaner = soft.NARROW_FITTED.runs(records)
image_gaps = fitted.image_gaps(drawn, cleaner)
show.table(
    cells.numbers(image_gaps, "+.1f"),
    caption="Our accuracy minus the paper's with 1000 training images, in points, over five seeds. The first two columns are means over Hard, "
    "LS, SD, T1OC and T2OC. Soft reads no hard label. Ours have profile `reduced` and 4 × 512 hidden units; the paper has 4 × 5000.",
    download="fitted-image-gaps",
    runs=[drawn, cleaner],
)
drawn_gains, cleaner_gains = (soft.gains(runs, "t1oc", "ls") for runs in (drawn, cleaner))
show.values(
    drawn_gap=known(-image_gaps[fitted.DRAWN].mean()),
    cleaner_gap=known(-image_gaps[fitted.MOST_PROBABLE].mean()),
    drawn_gain=effects.phrase(drawn_gains),
    image_gain_printed=overall(drawn_gains).printed if drawn_gains else "not run",
    cleaner_gain=effects.phrase(cleaner_gains),
)
show.expect(
    bool((image_gaps[fitted.MOST_PROBABLE].abs() < image_gaps[fitted.DRAWN].abs()).all()),
    "Cleaner labels narrow the gap on every image set",
)
left = image_gaps[fitted.MOST_PROBABLE].abs()
show.expect(
    bool(left["CIFAR-10"] > left.sum() / 2 and image_gaps.loc["CIFAR-10", fitted.SOFT_ALONE] < -1),
    "Most of what is left is on CIFAR-10",
)
show.expect(
    bool(drawn_gains and cleaner_gains) and overall(cleaner_gains).estimate < overall(drawn_gains).estimate,
    "They also shrink what a runner-up gains",
)

# %% [markdown]
# Cleaner labels narrow the gap on every image set in the published records. On average the narrow network is {{ drawn_gap:.1f }} points short of the
# paper with drawn labels, and {{ cleaner_gap:.1f }} with the most probable ones. Most of what is left is on CIFAR-10, where even Soft falls short, so that
# the hard labels cannot be the whole cause.
#
# They also shrink what a runner-up gains. With drawn labels, T1OC is {{ drawn_gain }}. With the most probable ones, it is {{ cleaner_gain }}. In the
# paper's tables it gains {{ image_gain_printed:.1f }} points at this size.
#
# This agrees with the fit, but does not show that the authors used such labels. A network that is too small loses accuracy, and cleaner labels win some
# back, whatever the authors did. On KMNIST, {doc}`our one seed of the full network <soft_labels_published>` comes near the paper's numbers with *drawn*
# labels, which is what the paper describes. So there two different changes close the same gap.
#
# <!-- fold: Every accuracy on images with each kind of label -->

# %% tags=["hide-input"]
show.table(
    fitted.image_accuracies(drawn, cleaner),
    caption="Accuracy with 1000 training images, by the kind of hard label: the mean ± twice the standard deviation. Ours have "
    "profile `reduced` and 4 × 512 hidden units; the paper has 4 × 5000.",
    download="fitted-images",
    runs=[drawn, cleaner],
)

# %% [markdown]
# <!-- end fold -->
#
# ## Other changes that we tried
#
# The paper does not say which labels its test set is scored against, and training can be slowed in other ways than by width. We tried
# each of these alone.
#
# | Setting | The paper says | We also tried |
# |---|---|---|
# | Test labels | nothing | the data set's original labels; labels drawn from the generator |
# | Training length | 100 epochs | 10 and 30 |
# | Learning rate | 0.0005 | a tenth of that |
# | Hidden units | 5000 | 1000 |

# %% tags=["hide-input"]
changes = fitted.single_changes(small, changed)
distances = fitted.distances(changes)
show.table(
    cells.numbers(distances, ".1f"),
    caption=f"The mean size of the gap from the paper's accuracy, in points, over Hard, Soft, LS and T1OC. {SMALL_ORIGIN}",
    download="sensitivity-distances",
    runs=[small, changed],
)
single = distances["Mean"]
show.values(ten_epochs=known(single["10 epochs"]), slow_rate=known(single["Learning rate 0.00005"]))
show.expect(single.min() > means[FITTED], "No single change comes as near as the fitted pair")
show.expect(
    max(single["10 epochs"], single["Learning rate 0.00005"]) < single["The printed protocol"],
    "other ways of learning less also narrow the gap",
)

# %% [markdown]
# No single change comes as near as the fitted pair. But in the published records, other ways of learning less also narrow the gap: ten
# epochs leave {{ ten_epochs:.1f }} points, and the lower learning rate leaves {{ slow_rate:.1f }}. With cleaner labels, either might fit as well
# as 128 units do. We did not try choosing the best epoch, another form of weight decay, or one test set for all seeds.
#
# <!-- fold: Every accuracy and gain under each single change -->

# %% tags=["hide-input"]
show.table(
    fitted.leads(changes, "t1oc", "ls"),
    caption=f"T1OC minus LS in points, with the paired 95% interval. {SMALL_ORIGIN}",
    download="sensitivity-leads",
    runs=[small, changed],
)
for dataset in changed.datasets:
    show.table(
        fitted.accuracies(changes, dataset),
        caption=f"Accuracy on {words.dataset_title(dataset)}: the mean ± twice the standard deviation. {SMALL_ORIGIN}",
        download=f"sensitivity-{dataset}",
        runs=(small + changed).on([dataset]),
    )

# %% [markdown]
# <!-- end fold -->
#
# ## Exercises
#
# ```{exercise}
# :label: sensitivity-soft
#
# Soft has the same accuracy under the printed protocol as with most probable labels. Why?
# ```
#
# ```{solution} sensitivity-soft
# :class: dropdown
#
# Soft trains on the generator's distribution and never reads the hard label, so the two runs are the same.
# ```
#
# ```{exercise}
# :label: sensitivity-fishing
#
# The fitted settings come near the paper's numbers. Why not publish them as the reproduction?
# ```
#
# ```{solution} sensitivity-fishing
# :class: dropdown
#
# They were chosen with the numbers that they would be tested on, and they contradict the paper's text in two places. The cells left out of
# the fit show that the match is more than chance. They cannot show that no other settings match too. Only the authors' code could.
# ```
