"""The soft-label paper's empirical claims, decided from records by ``report.soft_paper.questions``."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache

from properlabels.claims.model import Claim, Finding, Verdict
from properlabels.records import store
from properlabels.report import soft_labels, verdicts
from properlabels.report.soft_paper import printed, questions
from properlabels.report.soft_paper.questions import IMAGES, MARGIN, REDUCED, UCI, Scope
from properlabels.report.soft_paper.results import DATASETS, Results, command, title

_CHAPTER = "notebooks/soft_labels_published"
_TABLES = "notebooks/soft_labels_tables"
_PAIRED = "by paired 95% intervals over seeds"
_NOTES = {
    "paper": "Paper profile.",
    "reduced": "Reduced profile: a narrow network, few examples and three seeds. Not the paper's experiment.",
}


@lru_cache(maxsize=1)
def _results(stamp: object) -> Results:
    return Results.load()


def _load() -> Results:
    return _results(store.stamp("soft-labels*"))


def _not_run(scope: Scope, study: str | None = None) -> Finding:
    return Finding(
        Verdict.NOT_RUN, f"There are no records to decide it. They come from `{command(*scope, study)}`."
    )


def _decided(
    question: Callable[[Results, Scope], Counter[verdicts.Answer]],
    scope: Scope,
    asked: str,
    study: str | None = None,
) -> Callable[[], Finding]:
    def check() -> Finding:
        answers = question(_load(), scope)
        verdict = Verdict(verdicts.verdict(answers))
        if verdict is Verdict.NOT_RUN:
            return _not_run(scope, study)
        return Finding(verdict, f"{asked}: {verdicts.in_words(answers)}. {_NOTES[scope[0]]}")

    return check


def _numbers(scope: Scope) -> Callable[[], Finding]:
    def check() -> Finding:
        answers, gaps = questions.numbers(_load(), scope), questions.gaps(_load(), scope)
        if not gaps:
            return _not_run(scope)
        points = [gap for gap, _ in gaps.values()]
        lacking = f" {answers['missing']} more cells lack a run." if answers["missing"] else ""
        return Finding(
            Verdict(verdicts.verdict(answers)),
            f"{answers['for']} of {len(gaps)} cells are within {MARGIN:g} point of the printed mean, or "
            f"within the noise of five seeds. The gaps run from {min(points):+.1f} to {max(points):+.1f} "
            f"points.{lacking} {questions.without_lib(_load(), scope)} The paper leaves choices open, so a "
            "gap is not evidence of an error.",
        )

    return check


def _printed_order() -> Finding:
    upsets = [
        f"{soft_labels.title(baseline)} over {soft_labels.title(method)} on {title(dataset)} at {size}"
        for dataset, size, baseline, method in printed.upsets()
    ]
    if not upsets:
        return Finding(Verdict.HOLDS, "No baseline's printed mean is above that of T1OC or T2OC.")
    columns = len({upset[:2] for upset in printed.upsets()})
    total = sum(len(sizes) for _, sizes in printed.TABLES.values())
    return Finding(
        Verdict.REFUTED, f"A baseline is ahead in {columns} of {total} columns: {'; '.join(upsets)}."
    )


def _printed_shapes() -> Finding:
    shapes = {
        name: tuple(record.details["shape"]) for name in DATASETS if (record := _load().generator(name))
    }
    if not shapes:
        return _not_run(UCI, "generator")
    wrong = [
        f"{title(name)}'s files give {shape} for rows, features and classes, and not {printed.SHAPES[name]}."
        for name, shape in shapes.items()
        if shape != printed.SHAPES[name]
    ]
    agree = f"{len(shapes) - len(wrong)} of the {len(shapes)} data sets that were read agree."
    return Finding(Verdict.REFUTED if wrong else Verdict.HOLDS, " ".join([*wrong, agree]))


_ORDER = "T1OC and T2OC beat Hard, LS, SD, GLLE and LIB at every size"
_AHEAD = f"Ahead of all five, {_PAIRED}"

CLAIMS = (
    Claim(
        "soft/order-uci",
        "Figure 3",
        f"The order holds on the UCI sets: {_ORDER}.",
        _decided(questions.order, UCI, _AHEAD),
        _CHAPTER,
    ),
    Claim(
        "soft/numbers-uci",
        "Tables 11 to 18",
        "The numbers match: the printed protocol gives the printed accuracies on the UCI sets.",
        _numbers(UCI),
        _CHAPTER,
    ),
    Claim(
        "soft/order-images",
        "Figure 3",
        f"The order holds on the image sets: {_ORDER}.",
        _decided(questions.order, IMAGES, _AHEAD),
        _CHAPTER,
    ),
    Claim(
        "soft/numbers-images",
        "Tables 3 to 10",
        "The numbers match on the image sets.",
        _numbers(IMAGES),
        _TABLES,
    ),
    Claim(
        "soft/order-images-reduced",
        "This book",
        "The same order holds in reduced runs on the image sets, with a small network.",
        _decided(questions.order, REDUCED, _AHEAD),
        _CHAPTER,
    ),
    Claim(
        "soft/printed-order",
        "Section 5.2",
        "In the paper's own tables, no baseline but Soft is ever ahead of T1OC or T2OC.",
        _printed_order,
        _CHAPTER,
        'Read "consistently" as "in nearly every column".',
    ),
    Claim(
        "soft/t1oc-uci",
        "Section 5.2",
        "On the UCI sets, T1OC matches or beats T2OC.",
        _decided(questions.t1oc_matches_t2oc, UCI, f"Less than {MARGIN:g} point behind, {_PAIRED}"),
        _CHAPTER,
    ),
    Claim(
        "soft/t2oc-images",
        "Section 5.2",
        "On the image sets, T2OC beats T1OC.",
        _decided(questions.t2oc_beats_t1oc, IMAGES, f"Ahead, {_PAIRED}"),
        _CHAPTER,
    ),
    Claim(
        "soft/weight-uci",
        "Appendix D.1",
        "On the UCI sets, accuracy rises as the extra supervision's share goes from 0.1 to 0.25.",
        _decided(
            questions.softer_is_better, UCI, f"Higher at $\\lambda = 0.75$ than at $0.9$, {_PAIRED}", "weight"
        ),
        _CHAPTER,
    ),
    Claim(
        "soft/weight-images",
        "Appendix D.1",
        "On the image sets, that share hardly matters.",
        _decided(questions.weight_hardly_matters, IMAGES, f"Within {MARGIN:g} point, {_PAIRED}", "weight"),
        _CHAPTER,
    ),
    Claim(
        "soft/enhancement-uci",
        "Appendix D.2",
        "On the UCI sets, GLLE and LIB are comparable to label smoothing, or worse.",
        _decided(
            questions.enhancement_is_no_better, UCI, f"Less than {MARGIN:g} point ahead of LS, {_PAIRED}"
        ),
        _CHAPTER,
    ),
    Claim(
        "soft/lib-unsteady",
        "Appendix D.2",
        "On the UCI sets, LIB varies more from seed to seed than label smoothing does.",
        _decided(questions.lib_is_unsteady, UCI, "A larger variance, by an F test at 5%"),
        _CHAPTER,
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
