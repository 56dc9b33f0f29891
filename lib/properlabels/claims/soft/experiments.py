"""The soft-label paper's empirical claims, decided from records by ``evidence.rule``."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from scipy import stats

from properlabels.claims.experimental import finding
from properlabels.claims.model import Claim, Finding, Verdict
from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import printed
from properlabels.claims.soft.contrasts import FITTED, IMAGES, NARROW, SHALLOW, UCI, Reading
from properlabels.evidence import Effect, Expect, Runs, by_contrast, decide, spread_ratio, words
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.papers import SOFT
from properlabels.records import Record

_Records = Iterable[Record] | None

_CHAPTER = "notebooks/soft_labels_published"
_TABLES = "notebooks/soft_labels_tables"
_SENSITIVITY = "notebooks/soft_labels_sensitivity"
_SPREAD_MARGIN = 1.5


def _scope(reading: Reading, effects: Sequence[Effect]) -> str:
    """What was run, read from the effects themselves."""
    covered = defaultdict(list)
    for dataset in dict.fromkeys(effect.dataset for effect in effects):
        own = [effect for effect in effects if effect.dataset == dataset]
        sizes = sorted({size for effect in own for (size,) in effect.cells})
        span = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else f"only {sizes[0]}"
        seeds = min(len(effect.by_seed) for effect in own)
        covered[f"{span} training examples and {seeds} seeds"].append(words.dataset_title(dataset))
    parts = [f"{what} on {words.listed(names)}" for what, names in covered.items()]
    return f"{reading.description} It covers {'; '.join(parts)}."


def _check(
    reading: Reading,
    effects_of: Callable[[Runs], list[Effect]],
    expect: Expect,
    contrasts: int,
    records: _Records = None,
    *,
    swept: bool = False,
    lead: int = 1,
) -> Finding:
    runs = reading.runs(records, swept=swept)
    effects = effects_of(runs)
    decision = decide(effects, expect, reading.datasets, contrasts=contrasts, reduced=reading is NARROW)
    summary = " ".join(words.summary(group) for group in list(by_contrast(effects).values())[:lead])
    if reading is NARROW:
        summary += " These are reduced runs, with a narrow network."
    return finding(decision, _scope(reading, effects), runs, summary=summary)


def _on_images(
    effects_of: Callable[[Runs], list[Effect]],
    expect: Expect,
    contrasts: int,
    records: _Records = None,
    *,
    swept: bool = False,
    lead: int = 1,
) -> Finding:
    """The narrow runs stand in for the printed network, until that has covered as many data sets."""
    records = None if records is None else list(records)
    full, narrow = (
        _check(reading, effects_of, expect, contrasts, records, swept=swept, lead=lead)
        for reading in (IMAGES, NARROW)
    )
    covered = [len({effect.dataset for effect in found.effects}) for found in (full, narrow)]
    return full if full.effects and covered[0] >= covered[1] else narrow


def _both_weights(runs: Runs) -> list[Effect]:
    return [effect for method in printed.PROPOSED for effect in soft.weight_gains(runs, method)]


def _enhancement(runs: Runs) -> list[Effect]:
    return [*soft.gains(runs, "glle", "ls"), *soft.gains(runs, "lib", "ls")]


def _lib_spread(runs: Runs) -> list[Effect]:
    return spread_ratio(soft.arm(runs, "lib"), soft.arm(runs, "ls"), soft.ACCURACY, _SPREAD_MARGIN)


def _numbers(reading: Reading, records: _Records = None) -> Finding:
    runs = reading.runs(records)
    effects = soft.gaps(runs)
    decision = decide(effects, Expect.SAME, reading.datasets, contrasts=len(soft.FIGURE_3))
    if not effects:
        return finding(decision, "", runs)
    worst = max(effects, key=lambda effect: abs(effect.estimate))
    typical = sum(abs(effect.estimate) for effect in effects) / len(effects)
    summary = (
        f"Our accuracies are {typical:.1f} points from the printed ones on average. "
        f"The largest gap is on {words.dataset_title(worst.dataset)}, where {words.sentence(worst)}."
    )
    cells = Counter(soft.cell_answers(runs).values())
    note = (
        f"Of {cells.total()} single cells, those of GLLE and LIB included, {cells['for']} are shown to be "
        f"within the margin, {cells['against']} differ by more, and {cells['undecided']} are inconclusive."
    )
    return finding(decision, _scope(reading, effects), runs, summary=summary, note=note)


def _printed_order() -> Finding:
    columns = sum(len(sizes) for _, sizes in printed.TABLES.values())
    upsets = printed.upsets(printed.FIGURE_3_BASELINES)
    if not upsets:
        return Finding(Verdict.HOLDS, f"T1OC and T2OC lead Hard, LS and SD in all {columns} columns.")
    p_values, notes = [], []
    for dataset, size, baseline, method in upsets:
        ahead, behind = (printed.CELLS[dataset, size, name] for name in (baseline, method))
        moments = [value for cell in (ahead, behind) for value in (cell.mean, cell.sd, cell.count)]
        p_values.append(stats.ttest_ind_from_stats(*moments, equal_var=False).pvalue)
        notes.append(
            f"{METHODS[baseline].title} has {ahead.mean:.3f} and {METHODS[method].title} {behind.mean:.3f} "
            f"on {words.dataset_title(dataset)} at {size} (Welch's test, p = {p_values[-1]:.2f})"
        )
    clear = columns - len({upset[:2] for upset in upsets})
    evidence = f"No baseline's mean is ahead in {clear} of {columns} columns. Otherwise, {'; '.join(notes)}."
    if min(p_values) < 0.05:
        return Finding(Verdict.REFUTED, evidence)
    return Finding(Verdict.HOLDS_WITH_CONDITIONS, f"{evidence} That is within the noise of five trials.")


def _printed_shapes(records: _Records = None) -> Finding:
    records = None if records is None else list(records)
    shapes = {
        record.run.dataset: tuple(record.details["shape"])
        for profile in ("reduced", "paper")
        for record in Runs.of(SOFT, profile, "generator", records).records
        if record.metrics
    }
    if not shapes:
        command = Runs.of(SOFT, "paper", "generator", []).command
        return Finding(Verdict.NOT_RUN, f"There are no records to decide it. They come from `{command}`.")
    wrong = [
        f"{words.dataset_title(name)}'s files give {shape} for rows, features and classes, "
        f"and not {printed.SHAPES[name]}."
        for name, shape in shapes.items()
        if shape != printed.SHAPES[name]
    ]
    agree = f"{len(shapes) - len(wrong)} of the {len(shapes)} data sets that were read agree."
    return Finding(Verdict.MISPRINT if wrong else Verdict.HOLDS, " ".join([*wrong, agree]))


_ORDER = "T1OC and T2OC beat the baselines of Figure 3 (Hard, LS and SD), on average over the training sizes"
_ORDER_CONTRASTS = len(printed.PROPOSED) * len(printed.FIGURE_3_BASELINES)
_OPEN_CHOICES = (
    "The paper leaves choices open, such as the labels that the test set is scored against, and we had to "
    "make them without its code."
)
_WIDER = (
    "Their network is ten times as wide and they train on up to 10,000 examples, which may change the result."
)

CLAIMS = (
    Claim(
        "soft/order-uci",
        "Figure 3",
        f"On the UCI sets, {_ORDER}.",
        partial(_check, UCI, soft.order, Expect.BETTER, _ORDER_CONTRASTS, lead=2),
        _CHAPTER,
        reply=_OPEN_CHOICES,
    ),
    Claim(
        "soft/numbers-uci",
        "Tables 11 to 18",
        "On the UCI sets, the printed protocol gives the printed accuracies of Figure 3's six methods.",
        partial(_numbers, UCI),
        _CHAPTER,
        reply=f"{_OPEN_CHOICES} A gap is therefore no evidence of an error in their runs, and their "
        "conclusion rests on the order of the methods, which is judged apart.",
    ),
    Claim(
        "soft/order-images",
        "Figure 3",
        f"On the image sets, {_ORDER}.",
        partial(_on_images, soft.order, Expect.BETTER, _ORDER_CONTRASTS, lead=2),
        _CHAPTER,
        reply=_WIDER,
    ),
    Claim(
        "soft/numbers-images",
        "Tables 3 to 10",
        "On the image sets, the printed protocol gives the printed accuracies of Figure 3's six methods.",
        partial(_numbers, IMAGES),
        _TABLES,
        reply=_OPEN_CHOICES,
    ),
    Claim(
        "soft/order-images-reduced",
        "This book",
        "Figure 3's order also holds on the image sets with one small hidden layer and at most 1000 "
        "examples.",
        partial(_check, SHALLOW, soft.order, Expect.BETTER, _ORDER_CONTRASTS, lead=2),
        _TABLES,
    ),
    Claim(
        "soft/numbers-fitted",
        "This book",
        "Two fitted changes to the protocol bring those six methods within a point of the printed UCI "
        "accuracies.",
        partial(_numbers, FITTED),
        _SENSITIVITY,
    ),
    Claim(
        "soft/order-fitted",
        "This book",
        "Figure 3's order also holds on the UCI sets under those fitted settings.",
        partial(_check, FITTED, soft.order, Expect.BETTER, _ORDER_CONTRASTS, lead=2),
        _SENSITIVITY,
    ),
    Claim(
        "soft/printed-order",
        "Section 5.2",
        "In the paper's own tables, no baseline of Figure 3 but Soft is ahead of T1OC or T2OC.",
        _printed_order,
        _CHAPTER,
        'Read "across all datasets and training data sizes" as "to within the noise of five trials".',
    ),
    Claim(
        "soft/t1oc-uci",
        "Section 5.2",
        "On the UCI sets, T1OC matches or beats T2OC.",
        partial(_check, UCI, partial(soft.gains, method="t1oc", rival="t2oc"), Expect.NO_WORSE, 1),
        _CHAPTER,
        reply=f"They report this only as a tendency. {_OPEN_CHOICES}",
    ),
    Claim(
        "soft/t2oc-images",
        "Section 5.2",
        "On the image sets, T2OC beats T1OC.",
        partial(_on_images, partial(soft.gains, method="t2oc", rival="t1oc"), Expect.BETTER, 1),
        _CHAPTER,
        reply=f'They say "generally", not always. {_WIDER}',
    ),
    Claim(
        "soft/weight-uci",
        "Appendix D.1",
        "On the UCI sets, accuracy rises as the extra supervision's share goes from 0.1 to 0.25.",
        partial(_check, UCI, _both_weights, Expect.BETTER, 2, swept=True, lead=2),
        _CHAPTER,
        reply=f"They report this only as a tendency, and print no values. {_OPEN_CHOICES}",
    ),
    Claim(
        "soft/weight-images",
        "Appendix D.1",
        "On the image sets, that share hardly matters.",
        partial(_on_images, _both_weights, Expect.SAME, 2, swept=True, lead=2),
        _CHAPTER,
        reply="They note themselves that the share matters more with few examples, on MNIST and "
        "Fashion-MNIST, and our narrow runs vary it only at their smallest size.",
    ),
    Claim(
        "soft/enhancement-uci",
        "Appendix D.2",
        "On the UCI sets, GLLE and LIB are comparable to label smoothing, or worse.",
        partial(_check, UCI, _enhancement, Expect.NO_BETTER, 2, lead=2),
        _CHAPTER,
        reply="Their account of both methods differs from the original code, which we follow. And a method "
        "that corrects unlucky labels gains only if the hard labels are as noisy as ours.",
    ),
    Claim(
        "soft/lib-unsteady",
        "Appendix D.2",
        "On the UCI sets, LIB varies more from seed to seed than label smoothing does.",
        partial(_check, UCI, _lib_spread, Expect.WORSE, 1),
        _CHAPTER,
        reply="Their account of LIB differs from the original code, which we follow.",
    ),
    Claim(
        "soft/table-1",
        "Table 1",
        "The data sets have the printed shapes.",
        _printed_shapes,
        _TABLES,
        "HAR has 561 features and 6 classes.",
    ),
)
