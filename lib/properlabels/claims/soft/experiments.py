"""The soft-label paper's empirical claims, decided from records by ``evidence.rule``."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
from scipy import stats

from properlabels.claims.experimental import finding
from properlabels.claims.model import Claim, Finding, Verdict
from properlabels.claims.soft import contrasts as soft
from properlabels.claims.soft import gaps, printed
from properlabels.evidence import Decision, Effect, Expect, Runs, decide, spread_ratio, words
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.experiments.soft_labels.protocol import IMAGES, UCI
from properlabels.papers import SOFT
from properlabels.records import Record

_Records = Iterable[Record] | None

_FINDINGS, _APPENDIX = "notebooks/soft_labels_findings", "notebooks/soft_labels_appendix"
_SPREAD_MARGIN = 1.5


def _settle(datasets: Sequence[str], effects: Sequence[Effect], expect: Expect, contrasts: int) -> Decision:
    """The rule's decision. While most data sets have not been run, the rest cannot settle the claim."""
    decision = decide(effects, expect, datasets, contrasts=contrasts)
    if 0 < len({effect.dataset for effect in effects}) < len(datasets) / 2:
        return replace(decision, verdict=Verdict.INCONCLUSIVE)
    return decision


def _check(
    datasets: Sequence[str],
    effects_of: Callable[[Runs], list[Effect]],
    expect: Expect,
    contrasts: int,
    records: _Records = None,
    *,
    profile: str = "paper",
    swept: bool = False,
    lead: int = 1,
) -> Finding:
    runs = (soft.with_sweep if swept else soft.runs_of)(profile, datasets, records)
    effects = effects_of(runs)
    return finding(_settle(datasets, effects, expect, contrasts), _scope(profile, effects), runs, lead=lead)


def _scope(profile: str, effects: Sequence[Effect]) -> str:
    return f"{soft.SETTINGS[profile]} (profile `{profile}`). {soft.coverage(effects)}"


def _both_weights(runs: Runs) -> list[Effect]:
    return [effect for method in printed.PROPOSED for effect in soft.weight_gains(runs, method)]


def _enhancement(runs: Runs) -> list[Effect]:
    return [*soft.gains(runs, "glle", "ls"), *soft.gains(runs, "lib", "ls")]


def _lib_spread(runs: Runs) -> list[Effect]:
    return spread_ratio(soft.arm(runs, "lib"), soft.arm(runs, "ls"), soft.ACCURACY, _SPREAD_MARGIN)


def _numbers(profile: str, datasets: Sequence[str], records: _Records = None) -> Finding:
    runs = soft.runs_of(profile, datasets, records)
    effects = soft.mean_gaps(runs)
    decision = _settle(datasets, effects, Expect.SAME, len(soft.FIGURE_3))
    if not effects:
        return finding(decision, "", runs)
    cells = gaps.by_cell(runs)
    drawn = cells[cells.method.isin(soft.FIGURE_3)]
    summary = (
        f"Over {len(drawn)} cells of Figure 3, our accuracy differs from the printed one by {_size(drawn)}."
    )
    if len(cells) > len(drawn):
        summary += f" With GLLE and LIB it differs by {_size(cells)}."
    answers = Counter(soft.cell_answers(runs).values())
    note = (
        f"The verdict tests each method's mean over the sizes. Of {answers.total()} single cells with enough "
        f"seeds, those of GLLE and LIB included, {answers['for']} are shown to be within the margin, "
        f"{answers['against']} to be outside it, and {answers['undecided']} are undecided."
    )
    return finding(decision, _scope(profile, effects), runs, summary=summary, note=note)


def _size(cells: pd.DataFrame) -> str:
    return f"{cells.gap.abs().mean():.1f} points on average, and by up to {cells.gap.abs().max():.1f}"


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
        for profile in ("reduced", "recovered", "paper")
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
_UNSTATED = (
    "A gap is no evidence of an error in their runs. The text may simply leave out or misprint a setting, as "
    "the runs with the recovered settings suggest."
)
_INFERRED = (
    "These settings are our inference, and one of them is only a fit. The authors' own may differ in other "
    "ways, and their conclusion rests on the order of the methods, which is judged apart."
)


def _main_claims(profile: str, half: str, datasets: Sequence[str], tables: str) -> tuple[Claim, Claim]:
    """The claims on the order of the methods and on the printed numbers, for one half of the data sets."""
    suffix = "" if profile == "paper" else f"-{profile}"
    where = f"On the {'UCI' if half == 'uci' else 'image'} sets, with {soft.SETTINGS[profile].lower()}"
    order = partial(_check, datasets, soft.order, Expect.BETTER, _ORDER_CONTRASTS, profile=profile, lead=2)
    return (
        Claim(
            f"soft/numbers-{half}{suffix}",
            tables,
            f"{where}, Figure 3's six methods reach the printed accuracies.",
            partial(_numbers, profile, datasets),
            _FINDINGS,
            reply=_UNSTATED if profile == "paper" else _INFERRED,
        ),
        Claim(
            f"soft/order-{half}{suffix}",
            "Figure 3",
            f"{where}, {_ORDER}.",
            order,
            _FINDINGS,
            reply=_OPEN_CHOICES,
        ),
    )


CLAIMS = (
    *_main_claims("recovered", "uci", UCI, "Tables 11 to 18"),
    *_main_claims("recovered", "images", IMAGES, "Tables 3 to 10"),
    *_main_claims("paper", "uci", UCI, "Tables 11 to 18"),
    *_main_claims("paper", "images", IMAGES, "Tables 3 to 10"),
    Claim(
        "soft/printed-order",
        "Section 5.2",
        "In the paper's own tables, no baseline of Figure 3 but Soft is ahead of T1OC or T2OC.",
        _printed_order,
        _APPENDIX,
        'Read "across all datasets and training data sizes" as "to within the noise of five trials".',
    ),
    Claim(
        "soft/t1oc-uci",
        "Section 5.2",
        "On the UCI sets, T1OC matches or beats T2OC.",
        partial(_check, UCI, partial(soft.gains, method="t1oc", rival="t2oc"), Expect.NO_WORSE, 1),
        _APPENDIX,
        reply=f"They report this only as a tendency. {_OPEN_CHOICES}",
    ),
    Claim(
        "soft/t2oc-images",
        "Section 5.2",
        "On the image sets, T2OC beats T1OC.",
        partial(_check, IMAGES, partial(soft.gains, method="t2oc", rival="t1oc"), Expect.BETTER, 1),
        _APPENDIX,
        reply=f'They say "generally", not always. {_OPEN_CHOICES}',
    ),
    Claim(
        "soft/weight-uci",
        "Appendix D.1",
        "On the UCI sets, accuracy rises as the extra supervision's share goes from 0.1 to 0.25.",
        partial(_check, UCI, _both_weights, Expect.BETTER, 2, swept=True, lead=2),
        _APPENDIX,
        reply=f"They report this only as a tendency, and print no values. {_OPEN_CHOICES}",
    ),
    Claim(
        "soft/weight-images",
        "Appendix D.1",
        "On the image sets, that share hardly matters.",
        partial(_check, IMAGES, _both_weights, Expect.SAME, 2, swept=True, lead=2),
        _APPENDIX,
        reply="They note themselves that the share matters more with few examples, on MNIST and "
        "Fashion-MNIST.",
    ),
    Claim(
        "soft/enhancement-uci",
        "Appendix D.2",
        "On the UCI sets, GLLE and LIB are comparable to label smoothing, or worse.",
        partial(_check, UCI, _enhancement, Expect.NO_BETTER, 2, lead=2),
        _APPENDIX,
        reply="Their account of both methods differs from the original code, which we follow. And a method "
        "that corrects unlucky labels gains only if the hard labels are as noisy as ours.",
    ),
    Claim(
        "soft/lib-unsteady",
        "Appendix D.2",
        "On the UCI sets, LIB varies more from seed to seed than label smoothing does.",
        partial(_check, UCI, _lib_spread, Expect.WORSE, 1),
        _APPENDIX,
        reply="Their account of LIB differs from the original code, which we follow.",
    ),
    Claim(
        "soft/table-1",
        "Table 1",
        "The data sets have the printed shapes.",
        _printed_shapes,
        _APPENDIX,
        "HAR has 561 features and 6 classes.",
    ),
)
