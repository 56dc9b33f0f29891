# %% [markdown]
# # How experiments get their verdicts
#
# **Question.** Two methods differ by a fraction of a point, and a rerun moves each by as much. When may we say that one is
# better, that they are the same, or that we cannot tell?
#
# **Answer.** We estimate the difference on each data set with an interval, and give a verdict only where the interval
# supports one. In simulations of the soft-label experiment, the rule credits a gain that is not there in
# {{ false_support:.1% }} of experiments. When the printed gains are true, it finds them on at least one data set in
# {{ some_power:.0% }}, but on all four in only {{ full_power:.0% }}. So *partly reproduced* is what a true claim usually earns from
# five seeds.
#
# **We adopted this rule after seeing the records** of the printed UCI protocol, the smallest image runs and CMLL's heads. Our first
# rule counted too few seeds as a failure; {ref}`the verdicts that changed <first-rule>` are at the end. These verdicts are therefore not
# preregistered tests, and you should weigh the effects above their labels.
#
# **You need** the idea of a confidence interval.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, used together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

import pandas as pd

from properlabels import papers
from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.soft import contrasts as soft
from properlabels.evidence import Expect, Verdict, across_datasets, overall, simulation, words
from properlabels.report import cells, effects, show, style
from properlabels.report.cmll import figures as cmll_figures
from properlabels.report.soft import figures as soft_figures

style.use()

# %% [markdown]
# ## Our effects beside the printed ones
#
# An *effect* is the difference between two methods on one data set. The soft-label paper trains a classifier on labels that name a
# second likely class, a method that it calls T1OC. Its rivals here are plain hard labels, and label smoothing (LS), which
# spreads a tenth of each label evenly over the other classes. A *point* is one percentage point of accuracy. The grey band marks differences
# too small to matter.

# %% tags=["hide-input"]
soft_figures.show_main_effects(records, anchor="soft-forest")

# %% [markdown]
# In the published records of the printed protocol, T1OC is {{ over_ls }}, on average over the four UCI data sets. The paper's
# tables give {{ printed_over_ls:.1f }} points. Our gain over hard labels is larger than the paper's on every one of them.
#
# The CMLL paper adds a penalty to the usual multi-label loss, binary cross-entropy (BCE), and promises better calibration: stated
# probabilities nearer to observed frequencies. Calibration errors differ tenfold between data sets, so here an effect is a
# ratio, and below 1 favours CMLL. A *head* is a small network trained on fixed features.

# %% tags=["hide-input"]
cmll_figures.show_main_effects(records, anchor="cmll-forest")

# %% tags=["remove-input"]
uci = soft.UCI.runs(records)
over_ls, over_hard = soft.gains(uci, "t1oc", "ls"), soft.gains(uci, "t1oc", "hard")
calibration = cmll.effects(cmll.heads(records), "cmll", "bce")
ace = overall([effect for effect in calibration if effect.metric.name == "ace"])
printed_ratios = [
    cmll.printed_effect(name, "cmll", "bce", "ace") for name in ("voc2012", "coco2014", "wider")
]
show.values(
    over_ls=effects.phrase(over_ls),
    printed_over_ls=overall(over_ls).printed,
    ace=words.phrase(ace),
    best_printed=min(printed_ratios),
    worst_printed=max(printed_ratios),
)
show.expect(
    all(e.estimate > e.printed for e in over_hard), "Our gain over hard labels is larger than the paper's"
)
show.expect(ace.direction < 0, "CMLL's heads are the worse calibrated")

# %% [markdown]
# In the published records, CMLL's heads are the worse calibrated at their best epoch: the average calibration error (ACE) is
# {{ ace }}. The paper prints ratios of {{ best_printed:.2f }} to {{ worst_printed:.2f }} for its three data sets, with
# whole networks. The two experiments differ in more than their result, which is why {doc}`cmll_experiment_tables` asks what heads can show.
#
# ## From runs to an effect
#
# A *seed* fixes everything random in a run: the training examples, their labels, the first weights and the order of the batches.
# Two methods at one seed share all of these, so their difference is less noisy than either score.
#
# One seed also serves all nine training sizes. The sizes are thus not nine independent trials, and we average them within each
# seed. That leaves five numbers for a data set, and Student's $t$ interval for their mean.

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
# For CMLL we average over the backbones and heads in the same way, on the logarithm of the ratio. A printed accuracy cannot be paired
# with ours, so that comparison uses Welch's interval, which adds the noise of the paper's five trials. To compare two methods'
# spreads we take the jackknife of their ratio: how it moves when each seed in turn is left out. With fewer than three seeds we give no effect.
#
# ## From an effect to an answer
#
# An interval that includes zero does not show that two methods are the same. It may only be wide. To say "the same" we need a
# *margin*, the smallest difference that matters, and the whole interval must lie inside it. This is an equivalence test
# {cite:p}`schuirmann1987`.

# %% tags=["hide-input"]
margins = {
    words.capitalised(metric.title): words.margin(metric)
    for paper in papers.PAPERS.values()
    for metric in paper.metrics.values()
}
show.table(
    pd.DataFrame({"Margin": margins}),
    caption="The margins. They are judgements, not measurements. Those of accuracy, mean average precision (mAP) and Hamming loss "
    "were set before the runs, and the others with this rule. A nat is the unit of a loss that uses natural logarithms.",
)

# %% [markdown]
# | The claim | For it, if the interval is | Against it, if the interval is |
# |---|---|---|
# | A is better | above zero | below zero, or see the note |
# | A is usefully better | above the margin | below the margin |
# | A is no worse | above minus the margin | below minus the margin |
# | They are the same | inside the margin | outside the margin |
#
# Anything else is *undecided*. The note: no interval can show that a gain is exactly zero. So where a paper promises a gain, an
# interval that includes zero also counts against it if it lies below both the promised gain and the margin. CMLL's printed gains
# are far beyond the margin, so there the margin decides.
#
# ## From answers to a verdict
#
# A claim may need several effects on one data set: "T1OC beats three baselines" needs three. The data set is *for* the claim if
# all are, and *against* it if any one is.
#
# Many tests give many chances of a fluke. Holm's correction {cite:p}`holm1979` over the data sets holds the chance of any false
# "for" to 2.5%. With Bonferroni's over each data set's effects, it does the same for "against". The intervals that we print are not
# corrected, so one that barely excludes zero may still be undecided.
#
# | Verdict | When |
# |---|---|
# | reproduced | Every data set is for the claim, and no planned run is missing. |
# | partly reproduced | At least one is for it, and no more are against it than for it. |
# | inconclusive | All that were run are undecided. |
# | not reproduced | More are against it than for it. |
# | not run | No data set has three seeds. |
#
# Where smaller runs stand in for a paper's own, its claim is at best partly reproduced. Here is the soft-label paper's main claim in
# full. It also covers T2OC, which names two other classes, and self-distillation (SD), which trains on an earlier network's predictions.

# %% tags=["hide-input"]
order = effects.finding("soft/order-uci", records)
show.table(
    effects.table(order, printed=False),
    caption="Gains in points of accuracy with 95% intervals, averaged over nine training sizes. UCI sets, profile `paper`, five seeds.",
    download="soft-order-effects",
    runs=uci,
)

# %% tags=["remove-input"]
wider = across_datasets(over_ls)
show.values(order=effects.verdict(order), wider_low=wider.low, wider_high=wider.high)
show.expect(wider.direction == 0, "which includes zero")

# %% [markdown]
# In the published records the claim is {{ order }}.
#
# These intervals cover new seeds on *these* data sets. To predict a fifth data set, the four must be the observations. The
# interval for T1OC's mean gain over smoothing is then {{ wider_low:.1f }} to {{ wider_high:.1f }} points, which includes zero.
#
# ## How often is the rule wrong?
#
# We can choose the truth, and repeat an experiment on the computer. Each simulated seed has normal noise, with the spread and the
# correlations that the effects have in our records. Each row below is {{ trials }} such experiments, from a fixed random seed.

# %% tags=["hide-input"]
TRIALS = 1000
SHOWN = (Verdict.REPRODUCED, Verdict.PARTLY_REPRODUCED, Verdict.INCONCLUSIVE, Verdict.NOT_REPRODUCED)


def shares(found, expect, truth, **options):
    counts = simulation.verdicts(found, expect, truth, trials=TRIALS, **options)
    return {verdict.words: counts[verdict] / TRIALS for verdict in SHOWN}


def support(row):
    return row["reproduced"] + row["partly reproduced"]


# A false claim with one contrast is the hardest test, since a single fluke is enough to support it.
no_gain = shares(over_ls, Expect.BETTER, lambda effect: 0)
as_printed = shares(order.effects, Expect.BETTER, lambda effect: effect.printed)
more_seeds = shares(order.effects, Expect.BETTER, lambda effect: effect.printed, seeds=20)
at_margin = shares(over_ls, Expect.SAME, lambda effect: effect.metric.margin)
same_numbers = shares(soft.gaps(uci), Expect.SAME, lambda effect: 0)
cmll_no_gain = shares(calibration, Expect.BETTER, lambda effect: 1, large=True)
cmll_printed = shares(calibration, Expect.BETTER, lambda effect: max(printed_ratios), large=True)
rows = {
    "T1OC beats LS; truly no gain": no_gain,
    "T1OC equals LS; truly a point apart": at_margin,
    "CMLL beats BCE; truly no gain": cmll_no_gain,
    "Soft-label order; true as printed": as_printed,
    "The same, with 20 seeds": more_seeds,
    "Printed accuracies; exactly true": same_numbers,
    "CMLL beats BCE; true as printed": cmll_printed,
}
show.table(
    cells.numbers(pd.DataFrame(rows).T, ".1%"),
    caption="Simulated verdicts. Each row names a claim, then the truth. The first three claims are false and the rest are true. "
    "Five seeds unless stated. CMLL's true ratio is that of the data set on which the paper prints its smallest gain.",
    download="simulated-verdicts",
    runs=[uci, cmll.heads(records)],
)

# %% tags=["remove-input"]
true_claims = (as_printed, more_seeds, same_numbers, cmll_printed)
show.values(
    trials=TRIALS,
    false_support=support(no_gain),
    most_false_support=max(map(support, (no_gain, at_margin, cmll_no_gain))),
    false_failures=round(TRIALS * sum(row["not reproduced"] for row in true_claims)),
    true_trials=TRIALS * len(true_claims),
    some_power=support(as_printed),
    full_power=as_printed["reproduced"],
    power_at_20=more_seeds["reproduced"],
    cmll_power=cmll_printed["reproduced"],
    numbers_inconclusive=same_numbers["inconclusive"],
)
show.expect(as_printed["partly reproduced"] > 0.5, "is what a true claim usually earns")
show.expect(max(map(support, (no_gain, at_margin, cmll_no_gain))) < 0.04, "False alarms are rare")
show.expect(as_printed["reproduced"] < 0.5, "Five seeds are too few")
show.expect(cmll_printed["reproduced"] > 0.7, "large enough to be seen")
show.expect(same_numbers["inconclusive"] > 0.5, "can be contradicted, but hardly confirmed")

# %% [markdown]
# With the noise of the published records:
#
# - **False alarms are rare.** A false claim is called partly reproduced, or better, in at most {{ most_false_support:.1% }} of experiments. The rule aims
#   at 2.5%, and the simulation's own error is about one point. A true claim is called not reproduced in {{ false_failures }} of {{ true_trials }}.
# - **Five seeds are too few** to confirm the soft-label order everywhere, since some printed gains are a fraction of a point. The
#   *power*, the chance that this true claim is called reproduced, is {{ full_power:.0% }}. Twenty seeds would give {{ power_at_20:.0% }}.
# - CMLL's printed gain is **large enough to be seen** on all our data sets at once in {{ cmll_power:.0% }} of experiments. So a
#   failure to find a gain of that size in heads is not for want of seeds.
# - The printed accuracies **can be contradicted, but hardly confirmed**. The paper's own five trials are so noisy that a perfect
#   copy of its experiment would be inconclusive {{ numbers_inconclusive:.0% }} of the time, if its noise is shared between sizes as we must assume.
#
# The simulation takes five seeds' spread for the true one, and real scores are not normal: a method that sometimes collapses has
# heavier tails. No correction is made across claims, each of which answers its own question.
#
# <!-- anchor: first-rule -->
#
# ## The first rule
#
# Our first rule tested every data set, size and metric on its own and counted an undecided case as a failure, and replacing it changed
# these four of its fourteen verdicts.
#
# | Claim | First rule | When it was replaced |
# |---|---|---|
# | {ref}`The printed accuracies on the UCI sets <claim-soft-numbers-uci>` | partly reproduced | not reproduced |
# | {ref}`The order of methods with one small layer <claim-soft-order-images-reduced>` | not reproduced | inconclusive |
# | {ref}`CMLL beats BCE with equal tuning <claim-cmll-equal-tuning>` | not reproduced | inconclusive |
# | {ref}`Our odds-ratio loss predicts pairs better <claim-cmll-odds-ratio-pairs>` | partly reproduced | not reproduced |
#
# ## Exercises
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
#
# ```{exercise}
# :label: decided-pooling
#
# A seed's gain is $u + e_n$ at size $n$. The term $u$ has variance $\tau^2$ and is shared by all nine sizes; the $e_n$ are independent, with
# variance $\sigma^2$. What is the variance of the mean over five seeds? What would you assume if you took the 45 gains for independent trials?
# ```
#
# ```{solution} decided-pooling
# :class: dropdown
#
# It is $\tau^2/5 + \sigma^2/45$. Independent trials would have $(\tau^2 + \sigma^2)/45$, which is up to nine times too small.
# ```
