# %% [markdown]
# # What a runner-up is worth
#
# **Question.** {cite:t}`sugiyama2025` ask for a *runner-up* with each label: the class that came second. Should you ask your annotators for one?
#
# **Answer.** Seldom, if accuracy is your aim. In the published records:
#
# - In the paper's simulation, the runner-up does help. On tabular data it adds {{ over_ls }} points over label smoothing, which needs no annotation.
# - With 1000 training images, it adds {{ image_ls }} points over smoothing.
# - But a tuned support vector machine, with no runner-up at all, does about as well on the tabular data and better on the images, on average.
# - A real person's runner-up adds {{ own_linear }} points over hard labels for a linear classifier, and {{ own_mlp }} for a network.
#
# A *point* is one hundredth of test accuracy, and brackets hold 95% intervals over seeds.
#
# **You need** {doc}`soft_labels_live`, which explains the simulation. T1OC trains with the runner-up, LS with label smoothing, and Hard with the label alone.
# SD, GLLE and LIB are the paper's {ref}`other baselines <soft-baselines>`.

# %% tags=["remove-cell"]
from properlabels.book import parameters

parameters.begin(globals())  # so that a mistyped parameter can be refused

# %% tags=["parameters", "hide-cell"]
results_dir = None  # a folder of your own records, shown together with the published ones

# %% tags=["hide-input"]
records = parameters.stored_records(globals())

from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import human, studies
from properlabels.evidence import Runs, across_datasets, contrast, overall, words
from properlabels.papers import SOFT
from properlabels.report import cells, effects, forest, show, style
from properlabels.report.soft import human as people
from properlabels.report.soft import images, jumps

style.use()


def verdicts(*names):
    found = {name.replace("-", "_"): effects.finding(f"soft/{name}", records) for name in names}
    show.values(**{name: effects.verdict(finding) for name, finding in found.items()})
    return list(found.values())


def difference(first, second):
    return contrast(first, second, soft.ACCURACY)


# %% [markdown]
# ## On tabular data, it adds about a point
#
# We followed the printed protocol on the paper's four tabular data sets, the *UCI sets*: HAR {cite:p}`reyes2013`, Letter {cite:p}`slate1991`,
# Optdigits {cite:p}`alpaydin1998` and Pendigits {cite:p}`alpaydin1996`. {ref}`Figure 3 <soft-figure-3>` has the learning curves.

# %% tags=["hide-input"]
uci, fitted = soft.UCI.runs(records), soft.FITTED.runs(records)
over_ls, over_hard = (soft.gains(uci, "t1oc", rival) for rival in ("ls", "hard"))
show.figure(
    forest.plot(over_ls + over_hard, mean=True),
    caption=f"What a runner-up gains, averaged over 500 to 2500 examples. {forest.HOW_TO_READ} Profile `paper`, five seeds.",
    alt="The gain over smoothing and over hard labels on four data sets, beside the paper's.",
    runs=uci.where(lambda run: run.method in ("hard", "ls", "t1oc")),
)

# %% tags=["remove-input"]
_, numbers = verdicts("order-uci", "numbers-uci")
slow = Runs.of(SOFT, "paper", "sensitivity", records).only(learning_rate=5e-5, dataset="optdigits")
slower = difference(slow.arm("slower", "hard"), soft.arm(uci, "hard"))
show.values(
    over_ls=effects.cell(over_ls),
    over_hard=effects.cell(over_hard),
    printed_ls=overall(over_ls).printed,
    printed_hard=overall(over_hard).printed,
    elsewhere=words.figures(across_datasets(over_ls)),
    fitted_hard=effects.cell(soft.gains(fitted, "t1oc", "hard")),
    slower=effects.cell(slower),
    gaps=numbers.summary,
)
show.expect(overall(over_ls).low > 0, "the runner-up does help")
show.expect(0.5 < overall(over_ls).estimate < 1.5, "it adds about a point")
show.expect(across_datasets(over_ls).low < 0, "cannot promise a gain")
show.expect(overall(slower).low > 0, "a lower learning rate alone helps Hard")
show.expect(numbers.verdict == "not-reproduced", "do not come out")

# %% [markdown]
# <!-- claim: soft/order-uci -->
#
# Smoothing is the fair rival, because it softens the labels just as much. The runner-up adds {{ over_ls }} points to it, and the paper prints
# {{ printed_ls:.1f }}. That interval is for these four data sets. For others like them it is {{ elsewhere }}, so we cannot promise a gain on yours.
# The paper's claim that its methods beat Hard, LS and SD is {{ order_uci }}.
#
# Over hard labels the gain looks larger, at {{ over_hard }} points, but the paper prints only {{ printed_hard:.1f }}. It also depends on the
# settings. On Optdigits with 500 examples, a lower learning rate alone helps Hard by {{ slower }} points.
#
# <!-- claim: soft/numbers-uci -->
#
# The printed accuracies themselves do not come out. {{ gaps }} So they are {{ numbers_uci }}. The paper links no code and leaves choices open, so a gap is
# no evidence of an error. With {ref}`two settings fitted to its tables <soft-fitted>`, our gain over hard labels falls to {{ fitted_hard }}.
#
# <!-- anchor: soft-images -->
# ## On images
#
# The other half of the paper uses MNIST {cite:p}`lecun1998`, Fashion-MNIST {cite:p}`xiao2017`, KMNIST {cite:p}`clanuwat2018` and CIFAR-10
# {cite:p}`krizhevsky2009`, with a network of about 80 million weights. We have finished {{ ended }} of its {{ planned }} runs: all those with 1000 training images, and a few with 10000.
# The {ref}`appendix <soft-narrow>` has sizes in between, with a narrower network.

# %% tags=["hide-input"]
wide = soft.IMAGES.runs(records)
first, last = (wide.only(train_size=size) for size in (1000, 10000))
smallest = first.where(lambda run: run.method in soft.FIGURE_3)
show.figure(
    images.beside_printed(smallest),
    caption="Test accuracy of the printed network with 1000 training images. The paper's bars are twice its standard deviation. "
    f"{words.origin(smallest)}",
    alt="The accuracy of each run of six methods on four image sets, beside the paper's mean and range.",
    runs=smallest,
)

# %% tags=["remove-input"]
order, numbers = verdicts("order-images", "numbers-images")
ended, planned = wide.progress
show.values(ended=ended, planned=planned, image_numbers=images.numbers(wide))
show.expect(len(first.records) == len(first.planned), "all those with 1000 training images")
show.expect(0 < len(last.records) == ended - len(first.records), "and a few with 10000")
show.expect(numbers.verdict == "not-reproduced", "mostly do not come out")

soft_gaps = {effect.dataset: effect for effect in soft.gaps(smallest, ["soft"])}
on_cifar = soft_gaps.pop("cifar10")
elsewhere = {method: overall(soft.gaps(smallest.on(list(soft_gaps)), [method])) for method in ("soft", "ls")}
unlucky = [
    1 - own.summary("label_accuracy").mean for own in smallest.only(method="ls").split("dataset").values()
]
show.values(**{f"{method}_gap": words.figures(effect) for method, effect in elsewhere.items()})
show.values(cifar_gap=words.figures(on_cifar), least_noise=min(unlucky), most_noise=max(unlucky))
show.expect(abs(elsewhere["soft"].estimate) < abs(elsewhere["ls"].estimate) / 2, "much nearer")
show.expect(on_cifar.high < -1, "something else differs there")

# %% [markdown]
# <!-- claim: soft/numbers-images -->
#
# **The printed accuracies mostly do not come out.** A *cell* is one method on one data set at one size. {{ image_numbers }} So the accuracies are {{ numbers_images }}.
#
# Noise in the drawn labels may explain part of this, since {{ least_noise:.0% }} to {{ most_noise:.0% }} of ours are not the most probable class. Soft trains on the true
# probabilities, and sees no drawn label. Apart from CIFAR-10 it is much nearer to the paper: its gap is {{ soft_gap }} points, and that of LS is {{ ls_gap }}.
# On CIFAR-10 even Soft's gap is {{ cifar_gap }}, so something else differs there too.

# %% tags=["hide-input"]
ends = wide.where(
    lambda run: run.method in ("hard", "ls", "t1oc") and run.settings["train_size"] in (1000, 10000)
)
show.table(
    images.gains(ends),
    caption="T1OC's gain in points, with 1000 and with 10000 training images. Profile `paper`.",
    download="image-gains",
    runs=ends,
)

# %% tags=["remove-input"]
image_ls, image_hard = (soft.gains(smallest, "t1oc", rival) for rival in ("ls", "hard"))
show.values(image_ls=effects.cell(image_ls), printed_image_ls=overall(image_ls).printed)
show.values(image_hard=effects.cell(image_hard), printed_image_hard=overall(image_hard).printed)
show.expect(min(overall(image_ls).low, overall(image_hard).low) > 0, "The runner-up helps here too")
show.expect(order.verdict == "inconclusive", "the runs vary widely")

last_ls, last_hard = (overall(soft.gains(last, "t1oc", rival)) for rival in ("ls", "hard"))
first_gap, last_gap = (overall(soft.gaps(runs.on(["kmnist"]), ["ls"])) for runs in (first, last))
show.values(last_ls=words.figures(last_ls), last_hard=words.figures(last_hard))
show.values(first_gap=words.figures(first_gap), last_gap=words.figures(last_gap))
show.expect(last_ls.dataset == "kmnist" and len(last_ls.by_seed) == 3, "only KMNIST, with three seeds")
show.expect(all(e.low < 0 < e.printed < e.high for e in (last_ls, last_hard)), "Both intervals hold")
show.expect(last_gap.high < min(first_gap.low, 0), "is wider with more images")
show.expect(all(e.cells == ((1000,),) for e in order.effects + numbers.effects), "leave these runs out")

logged, strays, costs = jumps.logged(wide), jumps.strays(wide), jumps.costs(wide)
show.values(jump=jumps.JUMP, stray=jumps.STRAY, logged=len(logged), jumped=sum(map(jumps.has_jumped, logged)))
p_value = jumps.p_value(strays)
show.values(in_jump=len(strays[True]), stray_in_jump=sum(strays[True]), p_value=p_value)
show.values(settled=len(strays[False]), stray_settled=sum(strays[False]))
show.values(mixed=len(costs.values), jump_cost=cells.difference(costs, 1))
share = sum(strays[True]) / sum(strays[True] + strays[False])
show.expect(0.35 < share < 0.65 and p_value < 0.05, "About half of them")
show.expect(costs.interval()[1] < 0, "jump score lower")

# %% [markdown]
# <!-- claim: soft/order-images -->
#
# **The runner-up helps here too.** With 1000 images it adds {{ image_ls }} points to smoothing on average, where the paper prints {{ printed_image_ls:.1f }}. It adds {{ image_hard }} to hard labels,
# where the paper prints {{ printed_image_hard:.1f }}. But the runs vary widely. The claim that the paper's methods beat Hard, LS and SD, which we can test only at this size, is
# {{ order_images }}.
#
# **With 10000 images we cannot tell.** At that end of the paper's range we have only KMNIST, with three seeds. The runner-up adds {{ last_ls }} points to smoothing there, and
# {{ last_hard }} to hard labels. Both intervals hold the paper's gain, but also no gain at all. On KMNIST, our shortfall from the printed accuracies is wider with more images. Our LS minus the paper's
# is {{ first_gap }} points with 1000 images, and {{ last_gap }} with 10000. The two verdicts above leave these runs out, because they have fewer than five seeds.
#
# **Do jumps in the training loss explain stray runs?** About half of them. The loss of this network can settle, leap up and then recover. It rises by over {{ jump:g }} nats, which we count
# as a *jump*, in {{ jumped }} of the {{ logged }} runs that log it. A run is *stray* if it is {{ stray:g }} points below its cell's median. Of the {{ in_jump }} runs that stop inside a
# jump, {{ stray_in_jump }} are stray, against {{ stray_settled }} of the {{ settled }} others (Fisher's one-sided test, p = {{ p_value:.3f }}).
#
# That test misses a cell in which most runs stop inside a jump. So, after seeing the figure, we also compared the two kinds of run within each cell. Those that stop inside a
# jump score lower, with a mean difference of {{ jump_cost }} points over the {{ mixed }} cells that have both.
#
# ## Does it help a learner that is tuned?
#
# The paper trains every network for 100 epochs at one learning rate. We gave Hard, LS and T1OC five trainings each to choose the learning rate, the
# stopping point and $\lambda$, on a held-out fifth of their training labels. Beside them stands a kernel support vector machine (SVM), which sees only hard labels and is
# tuned by cross-validation. The {doc}`manual </docs/soft-labels>` has the design.

# %% tags=["hide-input"]
tuned, RIVALS = studies.tuned(records), ("hard", "ls", "svm")
for size, runs in tuned.split("train_size").items():
    show.table(
        effects.table(studies.tuned_gains(runs, RIVALS)),
        caption=f"Tuned learners with {size} examples, in points. {words.origin(runs)} HAR's runs are the reduced ones, with 512 hidden units.",
        download=f"tuned-{size}",
        runs=runs,
    )

# %% tags=["remove-input"]
verdicts("tuned", "tuned-svm")
hard, ls, svm = (studies.tuned_gains(tuned, [rival]) for rival in RIVALS)
small, large = (
    difference(studies.tuned_arm(tuned.only(profile="paper", train_size=n), "t1oc"), soft.arm(uci, "t1oc"))
    for n in (500, 2500)
)
untuned = difference(soft.arm(uci, "t1oc"), studies.tuned_arm(tuned, "svm"))
show.values(tuned_hard=effects.cell(hard), tuned_ls=effects.cell(ls), svm=effects.cell(svm))
show.values(tuning_small=effects.cell(small), tuning_large=effects.cell(large), untuned=effects.cell(untuned))
show.expect(min(overall(hard).low, overall(ls).low) > 0, "still beats hard labels")
leads = {effect.dataset: effect.estimate for effect in ls}
show.expect(leads["letter"] > sum(leads.values()) / 2, "comes from Letter")
show.expect(max(overall(svm).high, overall(untuned).high) < 1, "does about as well on the tabular data")
show.expect(-1 < overall(svm).estimate < 0, "slightly behind the SVM")
show.expect(overall(small).high < 0 < overall(large).estimate, "little to tune on")
for found in (svm, untuned):
    show.expect([e.dataset for e in found if e.estimate > 0] == ["letter"], "ahead only on Letter")

# %% [markdown]
# <!-- claim: soft/tuned, soft/tuned-svm -->
#
# Averaged over both sizes, the runner-up still beats hard labels by {{ tuned_hard }} points, and smoothing by {{ tuned_ls }}. But most of its lead over smoothing
# comes from Letter, and the claim that it beats both is {{ tuned }}. It is slightly behind the SVM on average, at {{ svm }}, and the claim that it wins there is {{ tuned_svm }}.
#
# This test has a weakness. With 500 examples, the hundred noisy labels that are held out are little to tune on. At the printed width, tuning changed T1OC's
# accuracy by {{ tuning_small }} points there, and by {{ tuning_large }} with 2500 examples. So, after seeing this, we also set the *untuned* T1OC against the SVM, and
# found {{ untuned }}. Either way the hinted network is ahead only on Letter.
#
# <!-- anchor: soft-image-svm -->
#
# On images the hinted network is behind the SVM on average, at {{ image_svm }} points, but mostly through CIFAR-10. The network leads only on KMNIST, and not clearly. It was too slow to tune, so this compares the paper's
# settings with a tuned rival. Still, choosing the learner can be worth more than the runner-up.

# %% tags=["hide-input"]
on_images, hinted = studies.gains_over_image_svm(records), smallest.only(method="t1oc")
show.table(
    effects.table(on_images),
    caption=f"The printed network with the runner-up, minus the tuned SVM without it, in points. Both have 1000 images. {words.origin(hinted)}",
    download="image-svm",
    runs=[hinted, studies.image_svm(records)],
)

# %% tags=["remove-input"]
show.values(image_svm=effects.cell(on_images))
show.expect(overall(on_images).high < 0, "better on the images")
show.expect([e.dataset for e in on_images if e.direction < 0] == ["cifar10"], "mostly through CIFAR-10")
show.expect([e.dataset for e in on_images if e.estimate > 0] == ["kmnist"], "leads only on KMNIST")
show.expect(all(effect.direction < 1 for effect in on_images), "and not clearly")

# %% [markdown]
# ## Why it helps
#
# The simulation draws each label from known probabilities. A label is *unlucky* if it is not the most probable class, and then the runner-up is the right answer.
# On a *lucky* row, the runner-up can only say which other class the example resembles. To tell these two jobs apart, we gave the runner-up to one kind of row
# and smoothed the rest.

# %% tags=["hide-input"]
arms = studies.hinted_rows(records)
by_rows = {rows: difference(arms[rows], arms["none"]) for rows in ("unlucky", "lucky", "all")}
show.table(
    effects.table([effect for found in by_rows.values() for effect in found]),
    caption="The gain over smoothing, in points. Profile `paper`, 500 examples, five seeds.",
    download="hint-rows",
    runs=[arm.runs for arm in arms.values()],
)

# %% tags=["remove-input"]
verdicts("hint-rows")
gain = {rows: overall(found).estimate for rows, found in by_rows.items()}
lucky = [own.summary("label_accuracy").mean for own in arms["none"].runs.split("dataset").values()]
unhinted = studies.hinted_rows(records, others="hard")
mending, resembling = (difference(unhinted[rows], unhinted["none"]) for rows in ("unlucky", "lucky"))
show.values(fewest=1 - max(lucky), most=1 - min(lucky))
show.values(mending=effects.cell(mending), resembling=effects.cell(resembling))
show.expect(all(0.35 < gain[rows] / gain["all"] < 0.65 for rows in ("unlucky", "lucky")), "about half each")
show.expect(
    overall(difference(arms["unlucky"], arms["lucky"])).direction == 0, "Neither is clearly the larger"
)
show.expect(min(lucky) > 0.5, "one of them is worth more")

# %% [markdown]
# <!-- claim: soft/hint-rows -->
#
# Both jobs count, for about half each. With hard labels on the other rows, the two gains are {{ mending }} and {{ resembling }} points. Neither is clearly the larger, so the claim that the
# runner-up works mainly by mending unlucky labels is {{ hint_rows }}. But only {{ fewest:.0% }} to {{ most:.0% }} of the rows are unlucky, so a runner-up on one of them is worth more.
#
# Notice what mending asks of an annotator. They must give a wrong label, and then name the right class as their second choice, every time.
#
# <!-- anchor: soft-people -->
# ## With real people
#
# In CIFAR-10S {cite:p}`collins2022`, people gave a first class, and if they wished a second, for 1000 hard images. We train on one answer for each image, and score
# against the favourite class of a *crowd* of about 50 other voters {cite:p}`peterson2019`. A linear classifier and a small network both learn from frozen features.
# Both are tuned, and may choose $\lambda = 1$, which ignores the hint. The {ref}`appendix <soft-people-details>` has more labels and the study's limits.

# %% tags=["hide-input"]
cifar = human.runs(records).on(["cifar10s"])
LABELS = {"ls": "ls", "own": "runner-up-or-hard", "crowd": "crowd-runner-up", "second": "second-label"}
show.table(
    people.gains(cifar, [*LABELS.values(), "crowd"]),
    caption=f"The gain over one person's hard label on CIFAR-10S, in points. {words.origin(cifar)}",
    download="people",
    runs=cifar,
)

# %% tags=["remove-input"]
verdicts("human-linear", "human-network", "human-probabilities", "human-second-label")
for classifier in human.CLASSIFIERS:
    gain = {name: people.gain(cifar, method, classifier) for name, method in LABELS.items()}
    gain["scaled"] = people.gain(cifar, LABELS["own"], classifier, human.SCALED)
    show.values(**{f"{name}_{classifier}": cell for name, cell in gain.items()})
    show.expect(gain["own"].high < 1, "whole interval is under one point")
    show.expect(gain["own"].low < 0, "cannot tell the gain from zero")
    show.expect(gain["crowd"].value < overall(over_hard).estimate / 2, "Most of the simulated gain is gone")
    show.expect(gain["own"].value < gain["crowd"].value, "adds less again")
    second = people.gain(cifar, LABELS["second"], classifier, rival=LABELS["own"])
    show.expect(second.low > 0, "A second person's label is worth more")
    show.expect(gain["scaled"].high < 0, "does improve the probabilities a little")

# %% [markdown]
# Most of the simulated gain is gone before anyone is asked for a second choice. The crowd's runner-up is read off the truth, just as the simulated one is. The simulated one
# added {{ over_hard }} points to hard labels. The crowd's adds {{ crowd_linear }} for the linear classifier and {{ crowd_mlp }} for the network. The data, the
# labels' mistakes and the learners all differ, and we cannot say which matters most.
#
# <!-- claim: soft/human-linear, soft/human-network -->
#
# The annotator's own runner-up adds less again. For both classifiers the whole interval is under one point, and we cannot tell the gain from zero. So the claim that it beats
# hard and smoothed labels is {{ human_linear }} for the linear classifier. For the network it is {{ human_network }}.
#
# <!-- claim: soft/human-probabilities -->
#
# It does improve the probabilities a little. *Temperature scaling* {cite:p}`guo2017` removes any gain that comes from merely being less sure. After it, the
# runner-up still changes the cross-entropy by {{ scaled_linear }} nats for the linear classifier, and by {{ scaled_mlp }} for the network. That claim is {{ human_probabilities }}.
#
# <!-- claim: soft/human-second-label -->
#
# A second person's label is worth more, though it costs a whole annotation. A runner-up leaves the first label on top, right or wrong, and a second person can overrule
# it. The claim that it beats the runner-up is {{ human_second_label }}.
#
# <!-- anchor: soft-advice -->
# ## What to do
#
# 1. **Compare learners before you buy annotation.** Make any hint beat hard labels, smoothing and a simple tuned model.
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
