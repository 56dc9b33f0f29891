# %% [markdown]
# # How experiments get their verdicts
#
# Two methods differ by a fraction of a point, and a rerun moves each by as much. When may we say that one is better? We
# estimate the difference on each data set with an interval, and give a verdict only where the intervals support one.
#
# We chose this rule after seeing many of the records, and have revised it twice, which changed some verdicts. They are therefore not
# preregistered tests, and you should weigh the effects above their labels.
#
# ## From runs to an effect
#
# An *effect* is the difference between two methods on one data set. A *seed* fixes everything random in a run. Two methods at one
# seed share their examples, labels and first weights, so their difference is less noisy than either score.
#
# One seed serves all the training sizes, so these are not independent trials, and we average them within each seed. That leaves five
# numbers, and Student's $t$ interval for their mean. Here is the gain of the runner-up hint (T1OC) over label smoothing (LS), in
# percentage points of accuracy.

# %%
from scipy import stats

from properlabels.evidence import Runs, contrast
from properlabels.papers import SOFT

runs = Runs.of(SOFT, "paper").on(["letter"])
t1oc, smoothing = runs.arm("T1OC", "t1oc"), runs.arm("LS", "ls")
(letter,) = contrast(t1oc, smoothing, SOFT.metrics["accuracy"])

gains = list(letter.by_seed.values())
print("Gain at each seed:", [round(gain, 2) for gain in gains])
low, high = stats.ttest_1samp(gains, 0).confidence_interval()
print(f"SciPy's interval:  {low:.2f} to {high:.2f}")
print(f"The library's:     {letter.low:.2f} to {letter.high:.2f}")

# %% [markdown]
# The interval covers new seeds on *this* data set, and says nothing of another. With fewer than three seeds we give no effect.
#
# A mean over data sets is made in the same way. We average the data sets within each seed, and take the interval over seeds, so it too speaks only of these data sets. Where we
# ask about *other* data sets, each data set's effect is one observation, and the interval is much wider.
#
# Calibration errors differ tenfold between data sets, so we average the logarithms of their ratios. A printed accuracy cannot be paired
# with ours, so that comparison uses Welch's interval, which adds the noise of the paper's five trials. Two spreads are compared by the
# jackknife of their ratio.
#
# ## From an effect to an answer
#
# An interval that includes zero does not show that two methods are the same. It may only be wide. For that we need a *margin*, the
# smallest difference that matters, as in an equivalence test {cite:p}`schuirmann1987`.

# %% tags=["hide-input"]
import pandas as pd

from properlabels import papers
from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.soft import contrasts as soft
from properlabels.evidence import Expect, Verdict, simulation, words
from properlabels.report import cells, show

titles = {}
for paper in papers.PAPERS.values():
    for metric in paper.metrics.values():
        titles.setdefault(words.margin(metric), []).append(metric.title)
show.table(
    pd.DataFrame(
        {"Margin": {words.capitalised(words.listed(names)): size for size, names in titles.items()}}
    ),
    caption="The margins, which are judgements. Those of accuracy, mean average precision (mAP) and Hamming loss were set before "
    "the runs. Cross-entropy is for the soft-label runs, and log loss for CMLL's. A nat is the unit of a loss that uses "
    "natural logarithms.",
    download="margins",
)

# %% [markdown]
# | The claim | For it, if the interval is | Against it, if the interval is |
# |---|---|---|
# | A is better | above zero | below zero |
# | A is usefully better | above the margin | below zero |
# | A is no worse | above minus the margin | below minus the margin |
# | They are the same | inside the margin | outside the margin |
#
# Before that, a claimed lead is *too small to matter* if its interval lies below the margin, and below any lead that the paper prints. Such
# data sets are then taken together. If a lead was promised and their mean shows none at all, they count against the claim. Anything else
# is undecided.
#
# ## From answers to a verdict
#
# "T1OC beats three baselines" needs three effects on each data set, and the weakest gives the answer. Many tests give many chances of
# a fluke, so Holm's correction {cite:p}`holm1979` over the data sets holds the chance of any false "for" to 2.5%. With Bonferroni's over a
# data set's effects, it does the same for the other answers. The intervals that we print are not corrected, so one that barely excludes zero may
# be undecided. No correction is made across claims.
#
# | Verdict | When |
# |---|---|
# | not run | No data set has three seeds. |
# | not reproduced | More data sets are against the claim than show a lead. |
# | negligible | Leads too small to matter outnumber the data sets for the claim, and are no fewer than the undecided ones. Their mean has an interval above zero. |
# | reproduced | Every data set is for it, and no planned run is missing. |
# | partly reproduced | At least one is for it. |
# | inconclusive | None of the above. |
#
# The first row that fits is the verdict. A soft-label claim also stays inconclusive while fewer than half of its data sets have run.
# The rule is the same at any scale, but smaller runs than a paper's can neither reproduce it nor
# fail to. Their verdicts read "seen in reduced runs" or "not seen in reduced runs".
#
# ## How often is the rule wrong?
#
# We can choose the truth, and repeat an experiment on the computer. Each simulated seed has normal noise, with the spread and the
# correlations that the effects have in our records. For soft labels, those are the runs with the text's settings. Real scores have heavier tails.

# %% tags=["hide-input"]
TRIALS = 500
SHOWN = ("reproduced", "partly-reproduced", "negligible", "inconclusive", "not-reproduced")


def shares(found, expect, truth, **options):
    counts = simulation.verdicts(found, expect, truth, trials=TRIALS, **options)
    return {Verdict(verdict).words: counts[verdict] / TRIALS for verdict in SHOWN}


def support(row):
    return row["reproduced"] + row["partly reproduced"] + row["negligible"]


uci, heads = Runs.of(SOFT, "paper").on(["har", "letter", "optdigits", "pendigits"]), cmll.heads()
over_ls, calibration = soft.gains(uci, "t1oc", "ls"), cmll.compare_losses(heads, "cmll", "bce")
printed_ratio = max(
    cmll.printed_effect(name, "cmll", "bce", "ace") for name in ("voc2012", "coco2014", "wider")
)

no_gain = shares(over_ls, Expect.BETTER, lambda effect: 0)
small_gain = shares(over_ls, Expect.BETTER, lambda effect: 0.2)
as_printed = shares(over_ls, Expect.BETTER, lambda effect: effect.printed)
same_numbers = shares(soft.mean_gaps(uci), Expect.SAME, lambda effect: 0)
cmll_no_gain = shares(calibration, Expect.BETTER, lambda effect: 1, large=True)
cmll_printed = shares(calibration, Expect.BETTER, lambda effect: printed_ratio, large=True)
rows = {
    "T1OC beats LS; no gain": no_gain,
    "T1OC beats LS; 0.2 points": small_gain,
    "T1OC beats LS; as printed": as_printed,
    "The printed accuracies; exact": same_numbers,
    "CMLL beats BCE; no gain": cmll_no_gain,
    "CMLL beats BCE; as printed": cmll_printed,
}
show.table(
    cells.numbers(pd.DataFrame(rows).T, ".0%"),
    caption=f"Verdicts of {TRIALS} simulated experiments with five seeds. Each row names a claim, then the truth. CMLL's printed "
    "gain over binary cross-entropy (BCE) is the smallest of its three data sets.",
    download="simulated-verdicts",
    runs=[uci, heads],
)
false_support = max(support(no_gain), support(cmll_no_gain))
false_failure = max(row["not reproduced"] for row in (small_gain, as_printed, same_numbers, cmll_printed))
show.expect(false_support < 0.06 and false_failure < 0.06, "Wrong verdicts are rare")
show.expect(as_printed["partly reproduced"] > 0.5, "usually earns only")
show.expect(cmll_printed["reproduced"] > 0.7, "large enough to be seen")
show.expect(same_numbers["inconclusive"] > 0.5, "can be contradicted, but hardly confirmed")

# %% [markdown]
# - **Wrong verdicts are rare.** A gain that is not there is seldom called real, and a true claim is seldom called not reproduced.
# - With five seeds, the soft-label paper's printed gain **usually earns only "partly reproduced"**, because it must show on all four data sets.
# - CMLL's printed gain is **large enough to be seen** on all our data sets at once.
# - The printed accuracies **can be contradicted, but hardly confirmed**. The paper's own trials are so noisy that a perfect copy of its
#   experiment would mostly be inconclusive, if its noise is shared between sizes as we must assume.
#
# ## Exercise
#
# ```{exercise}
# :label: decided-two-intervals
#
# With a margin of one point, judge "A equals B" for the intervals $[-0.2, 0.6]$, $[0.1, 0.5]$ and $[-9, 30]$. Which of them would a
# test of "no difference" have passed?
# ```
#
# ```{solution} decided-two-intervals
# :class: dropdown
#
# The first two are for the claim, and the third is undecided. A test of no difference passes the first and the third, which include
# zero. It rewards noise, and it fails the second, whose difference is sure but too small to matter.
# ```
