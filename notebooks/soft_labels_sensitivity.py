# %% [markdown]
# # Why the numbers differ
#
# **Question.** The printed protocol does not give us the printed accuracies. Would another reading of it, or a small slip in
# it, explain the gap? And does the paper's conclusion depend on which?
#
# **You need** {doc}`soft_labels_published`.
#
# ```{note}
# This is a **sensitivity study**, and no part of the reproduction. It changes the protocol on purpose, one setting at a time.
# None of its runs enters the paper's tables or the ledger, and a reading that fits is not thereby what the authors ran.
# ```

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
from properlabels.book import parameters

records = parameters.stored_records(globals())

import pandas as pd

from properlabels.report import show, style
from properlabels.report.soft_paper import printed, sensitivity
from properlabels.report.soft_paper.results import SMALL, SMALL_SIZE, Results, source, title
from properlabels.report.soft_paper.sensitivity import HEADLINE, READINGS

style.use()
results = Results(records)
SOURCE = source("paper", SMALL, None, "sensitivity")
DATA = "Letter, Optdigits and Pendigits."
ORIGIN = f"Sensitivity study at the `paper` profile, {SMALL_SIZE} training examples, five seeds."
distances = sensitivity.distances(results)
overall = distances.mean(axis=1)
leads = [
    sensitivity.lead(results, dataset, reading, "t1oc", "ls") for dataset in SMALL for reading in READINGS
]
above, below = sum(lead.interval()[0] > 0 for lead in leads), sum(lead.interval()[1] < 0 for lead in leads)
show.say(
    f"**Verdict.** Training less closes much of the gap, and no one change closes all of it. As printed, our accuracies are "
    f"{overall[HEADLINE]:.1f} points from the paper's on average. The nearest reading ({overall.idxmin().lower()}) is "
    f"{overall.min():.1f} points away. T1OC's lead over label smoothing is clear in {above} of the {len(leads)} "
    f"combinations of reading and data set, and reversed in {below or 'none'}."
)

# %% [markdown]
# ## One cell
#
# Soft is the place to start, because it trains on the truth and has no label noise to blame. If our Soft differs from
# the paper's, the cause lies in the generator, the training or the test.

# %% tags=["hide-input"]
ours, theirs = (
    sensitivity.summary(results, "letter", HEADLINE, "soft"),
    printed.CELLS["letter", SMALL_SIZE, "soft"],
)
show.say(
    f"On Letter with {SMALL_SIZE} examples, the paper prints {theirs.mean:.3f} ± {2 * theirs.sd:.3f} for Soft, and we get "
    f"{ours.text()}. That is no accident of seeds. And ours is the *higher*, so the paper's network learnt less from its "
    "labels than ours does, or was tested more harshly."
)

# %% [markdown]
# ## Five suspects
#
# | Setting | The paper says | We also try |
# |---|---|---|
# | Test labels | nothing | the data set's own labels; labels drawn from the generator |
# | Hard labels | drawn from the generator | its most probable class |
# | Training length | 100 epochs | 10 and 30 |
# | Learning rate | 0.0005 | a tenth of that |
# | Width | 5000 | 128 and 1000 |

# %% tags=["hide-input"]
show.figure(
    sensitivity.figure(results),
    caption=f"Mean accuracy under each reading. The dashed lines are the printed values. {DATA} {ORIGIN}",
    alt="For Letter, Optdigits and Pendigits, four methods' accuracies under nine readings, beside the printed values.",
    **SOURCE,
)
show.table(
    distances.assign(Mean=overall).map("{:.1f}".format),
    caption=f"The distance from the printed accuracies in points, averaged over Hard, Soft, LS and T1OC. {DATA} {ORIGIN}",
    download="sensitivity-distances",
    **SOURCE,
)

# %% [markdown]
# A reading explains the paper if its four markers sit on the four lines, in all three panels.
#
# - **Test labels.** The original labels matter only on Letter. Sampled labels fall far below the lines on Optdigits and Pendigits, so the
#   paper cannot have used them.
# - **Hard labels.** Without label noise, Hard reaches its printed value on Optdigits, but overshoots on the other two. This
#   cannot move Soft at all.
# - **Less training.** Ten epochs, a lower learning rate and a narrow network all pull Soft down towards its line. Each fits some
#   data set fairly well, and leaves Hard on Optdigits too low.
#
# The plainest symptom is the room between Hard and Soft.

# %% tags=["hide-input"]
room = sensitivity.leads(results, "soft", "hard")
in_print = {
    title(
        d
    ): f"{100 * (printed.CELLS[d, SMALL_SIZE, 'soft'].mean - printed.CELLS[d, SMALL_SIZE, 'hard'].mean):+.1f}"
    for d in SMALL
}
show.table(
    pd.concat([pd.DataFrame(in_print, index=["In the paper"]), room]),
    caption=f"Soft minus Hard in points, with the paired 95% interval. {DATA} {ORIGIN}",
    download="sensitivity-room",
    **SOURCE,
)

# %% [markdown]
# The paper leaves less room than any of our readings. Cleaner hard labels come nearest on the room, and less training comes
# nearest on the levels. Less training narrows the room too, because a network that has not fitted its labels has not fitted their noise.
# Some mixture may be the answer. We tried no combinations: with enough of them, one would fit by chance.
# We also did not vary the
# generator, the initial weights or the form of weight decay.
#
# ## Does the conclusion survive?

# %% tags=["hide-input"]
show.table(
    sensitivity.leads(results, "t1oc", "ls"),
    caption=f"T1OC minus LS in points, with the paired 95% interval. {DATA} {ORIGIN}",
    download="sensitivity-leads",
    **SOURCE,
)

# %% [markdown]
# The size of the lead depends on the reading, and its sign does not. So the paper's conclusion is sturdier than its numbers.
#
# ## Every reading

# %% tags=["hide-input"]
for dataset in SMALL:
    show.table(
        sensitivity.accuracies(results, dataset),
        caption=f"Accuracy on {title(dataset)}: the mean ± twice the standard deviation. {ORIGIN}",
        download=f"sensitivity-{dataset}",
        **source("paper", [dataset], None, "sensitivity"),
    )

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: sensitivity-soft
#
# Soft has the same accuracy in two rows of each table above. Which, and why?
# ```
#
# ```{solution} sensitivity-soft
# :class: dropdown
#
# The printed protocol, and the most probable class as the hard label. Soft trains on the generator's distribution and never
# reads the hard label, so the two runs are the same.
# ```
#
# ```{exercise}
# :label: sensitivity-fishing
#
# Why not search all combinations, and publish the one nearest to the paper as the reproduction?
# ```
#
# ```{solution} sensitivity-fishing
# :class: dropdown
#
# It would be fitted to the numbers that it is meant to test. With five settings to turn and twelve numbers to hit, a near
# match says little. A fair version would fit on these three data sets, and then predict the printed cells of the other five.
# ```
