# %% [markdown]
# # Proper Labels
#
# This book checks the theorems of two recent papers on training classifiers, and reruns their experiments as far as we can with no GPU.
# Brackets hold 95% intervals.
#
# ::::{grid} 1 1 2 2
# :gutter: 2
# :padding: 0
# :class-container: papers
#
# :::{grid-item-card} Does a second choice help?
# **The paper** {cite:p}`sugiyama2025` says that a classifier learns more if each label also names the runner-up: "a 3, and if not, an 8".
#
# **We found: yes, a little.**
#
# - **Its tables come out**, with {ref}`three settings that we inferred <soft-recovered>`. On tabular data its main methods average {{ recovered_gap:.1f }} percentage points off ({{ written_gap:.1f }} without them).
# - On tabular data the runner-up adds {{ over_smoothing }} points of accuracy to *label smoothing*, which softens each label for free. The paper has {{ printed:.1f }}.
#   {ref}`A better-tuned learner <soft-image-svm>` adds far more.
# - {ref}`A real person's runner-up <soft-people>` adds under a point.
# - The {ref}`main theorem holds <claim-soft-theorem-4-6>`, but is too loose to rank the methods.
#
# **How sure?** We have rerun {{ cells }} of its {{ printed_cells }} results, {{ image_cells }} of them on images. The authors have not confirmed the settings.
# :::
#
# :::{grid-item-card} Do label correlations help?
# **The paper** {cite:p}`cmll2025` proposes *CMLL*: the usual loss plus a penalty on label correlations. It says that this is better calibrated, so that its 70% comes true 70% of the time.
#
# **We found: not in our runs.**
#
# - CMLL {ref}`reaches its aim <claim-cmll-penalty-aim>`, of making predictions correlate more as the labels do. That aim is not the true
#   probabilities, so the {ref}`main theorem is false <claim-cmll-theorem-1>`.
# - On fixed features, its calibration error is {{ on_heads }} times that of the usual loss. The paper has {{ least:.2f }} to {{ most:.2f }}.
#   Equal tuning leaves no clear difference.
# - Its printed accuracy, "mAP", is {ref}`probably an easier score <cmll-recipe>` (one seed). On COCO it is {ref}`above what its released code allows <claim-cmll-coco-ceiling>`.
#
# **How sure?** The theorem has an exact counterexample. But our runs are far smaller, and its own tables are {{ tables }}.
# :::
# ::::

# %% tags=["remove-input"]
import matplotlib.pyplot as plt
from matplotlib.ticker import NullFormatter

from properlabels.claims.cmll import contrasts as cmll
from properlabels.claims.cmll import recipe
from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import gaps, printed
from properlabels.evidence import Runs, by_contrast, contrast, words
from properlabels.experiments.soft_labels import protocol
from properlabels.papers import SOFT
from properlabels.report import effects, show, style


def figures(effect):
    if not effect:
        return "(not run)"
    return words.figures(effect).replace("+", "").replace(" ", "\N{NO-BREAK SPACE}")


recovered, written = Runs.of(SOFT, "recovered"), Runs.of(SOFT, "paper")
uci, svm = recovered.on(protocol.UCI), Runs.of(SOFT, "recovered", "tuned")
gains = {
    "Over plain labels": effects.mean(soft.gains(uci, "t1oc", "hard")),
    "Over smoothing": effects.mean(soft.gains(uci, "t1oc", "ls")),
    "Over a tuned kernel SVM": effects.mean(
        contrast(uci.arm("T1OC", "t1oc"), svm.arm("SVM", "svm"), soft.ACCURACY)
    ),
}
rerun = gaps.by_cell(recovered)
both = gaps.in_both(rerun, gaps.by_cell(written))
tabular, images = (both[both.dataset.isin(half)] for half in (protocol.UCI, protocol.IMAGES))
on_heads = cmll.compare_losses(cmll.heads(), "cmll", "bce", ["ace"])
untuned, tuned = cmll.with_and_without_tuning(None, "ace").values()
small, resnet = (
    cmll.compare_losses(runs, cmll.PAPERS_CMLL, cmll.BCE, ["ace"]) for runs in cmll.networks().values()
)
ratios = {
    "Fixed features": effects.mean(on_heads),
    "Some of those, untuned": effects.mean(untuned),
    "The same, both tuned": effects.mean(tuned),
    "A small network": effects.mean(small),
    "ResNet-18": effects.mean(resnet),
}
printed_ratios = [
    cmll.printed_effect(name, "cmll", "bce", "ace") for name in ("voc2012", "coco2014", "wider")
]

show.values(
    over_smoothing=figures(gains["Over smoothing"]),
    printed=gains["Over smoothing"].printed,
    recovered_gap=tabular.gap.abs().mean(),
    written_gap=tabular.other_gap.abs().mean(),
    image_cells=rerun.dataset.isin(protocol.IMAGES).sum(),
    cells=len(rerun),
    printed_cells=len(printed.CELLS),
    on_heads=figures(ratios["Fixed features"]),
    tables=effects.finding("cmll/tables-1-3").verdict.words,
    least=min(printed_ratios),
    most=max(printed_ratios),
)
show.expect(0 < gains["Over smoothing"].low < gains["Over smoothing"].high < 2, "yes, a little")
show.expect(max(half.gap.abs().mean() for half in (tabular, images)) < 1, "Its tables come out")
show.expect(gains["Over a tuned kernel SVM"].high < -2, "adds far more")
people = [effects.mean(effects.finding(f"soft/human-{name}").effects) for name in ("linear", "network")]
show.expect(all(effect.high < 1 for effect in people), "adds under a point")
show.expect(all(effect.direction < 1 for effect in ratios.values()), "not in our runs")
show.expect(ratios["The same, both tuned"].direction == 0, "no clear difference")
readings = recipe.map_readings(recipe.nearest_runs())
as_map, as_auc = (recipe.reaches_printed_map(readings[name]) for name in ("map", "auc_pooled"))
show.expect(as_auc and not as_map, "probably an easier score")
correlations, log_loss = by_contrast(effects.finding("cmll/penalty-aim").effects).values()
show.expect(effects.direction(correlations) == effects.direction(log_loss) == 1, "reaches its aim")
for claim_id, verdict, sentence in (
    ("soft/theorem-4.6", "holds", "main theorem holds"),
    ("cmll/theorem-1", "refuted", "main theorem is false"),
    ("cmll/coco-ceiling", "refuted", "above what its released code allows"),
):
    show.expect(effects.finding(claim_id).verdict == verdict, sentence)

# %% tags=["remove-input"]
style.use()
PRINTED = {"marker": "D", "color": "black", "markerfacecolor": "none", "linestyle": ""}


def panel(ax, rows, no_effect, colour):
    for place, effect in enumerate(rows.values()):
        if effect:
            ax.plot([effect.low, effect.high], [place, place], color=colour, linewidth=2)
            ax.plot(effect.estimate, place, "o", color=colour)
            if effect.printed is not None:
                ax.plot(effect.printed, place, **PRINTED)
    ax.axvline(no_effect, color="#444444", linewidth=1)
    ax.set_yticks(range(len(rows)), list(rows))
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.grid(axis="y", visible=False)


fig, (top, bottom) = plt.subplots(2, figsize=(5.6, 3.9), height_ratios=(3, 6), gridspec_kw={"hspace": 0.1})
panel(top, gains, 0, style.BLUE)
top.set(title="The runner-up, on tabular data", xlabel="Points of accuracy gained (right is better)")
panel(bottom, {"The paper's data sets": None} | ratios, 1, style.RED)
bottom.plot(printed_ratios, [0] * len(printed_ratios), **PRINTED)
bottom.set(
    title="CMLL against the usual loss", xlabel="Ratio of calibration errors (left is better)", xscale="log"
)
bottom.set_xticks([0.03, 0.1, 0.3, 1, 3], ["0.03", "0.1", "0.3", "1", "3"])
bottom.xaxis.set_minor_formatter(NullFormatter())
show.figure(
    fig,
    label="The main effects",
    caption="Dots are ours, with 95% intervals over random seeds, and diamonds are the papers'. The vertical line is no effect. The upper panel has the "
    "inferred settings (profile `recovered`), and an SVM is a support vector machine. The lower has smaller runs than its paper (`reduced`).",
    alt="The accuracy that a runner-up gains in three comparisons, and the ratio of CMLL's calibration error to that of "
    "cross-entropy in five kinds of run, each beside the printed values.",
    runs=[uci.where(lambda run: run.method in ("hard", "ls", "t1oc")), svm]
    + [
        runs.where(lambda run: run.method in ("bce", "cmll"))
        for runs in (cmll.heads(), cmll.candidates(), *cmll.networks().values())
    ],
)

# %% [markdown]
# ## Where to go next
#
# - **The evidence:** the findings on {doc}`soft labels </notebooks/soft_labels_findings>` and on {doc}`CMLL </notebooks/cmll_findings>`, which
#   end with what to do, and {doc}`the ledger of every claim </notebooks/ledger>`.
# - **The ideas:** {doc}`a primer </notebooks/primer>`, then the theory of {doc}`soft labels </notebooks/soft_theory_decomposition>` or of
#   {doc}`CMLL </notebooks/cmll_theory_loss>`. To teach them, use {doc}`the labs </notebooks/labs>`.
# - **Your own data:** {doc}`audit a model </notebooks/use_audit>`, {doc}`soften labels </notebooks/use_soft_labels>` or
#   {doc}`try the losses </notebooks/use_losses>`.
# - **The code:** {doc}`download and install it </book/start>`, and {ref}`cite the book <cite>`.
