"""Every figure and table that the soft-label paper numbers, and ones of the same kind for any other runs."""

from collections.abc import Callable, Sequence
from functools import partial

from matplotlib.figure import Figure

from properlabels.claims.soft import printed
from properlabels.evidence import Runs, contrast, words
from properlabels.experiments.soft_labels.methods import METHODS
from properlabels.experiments.soft_labels.protocol import IMAGES, UCI
from properlabels.papers import SOFT
from properlabels.records import Record
from properlabels.report import titles
from properlabels.report.items import Item, of_study
from properlabels.report.soft import figures, select, tables, theory

_BARS = "Points are means over seeds, and bars are twice the standard deviation."
_CELLS = "A cell is the mean ± twice the standard deviation over seeds."

_item = partial(Item, SOFT.prefix)


def published(records: Sequence[Record] | None = None, profile: str = "paper") -> Runs:
    """The runs of ``paper`` or ``recovered`` from which the items are drawn. Add your own with ``+``.

    Any other profile has no numbered items, and gets both, with the recovered runs first.
    """
    profiles = [profile] if profile in select.PROFILES else list(select.PROFILES)
    first, *others = (
        Runs.of(SOFT, each, study, records) for each in profiles for study in (None, "weight", "generator")
    )
    return sum(others, first)


def _illustration(number: int, subject: str, drawing: Callable[[], Figure]) -> Item:
    return _item(f"Figure {number}", subject, None, lambda _: drawing())


def _curves(number: int, subject: str, left_out: Sequence[str]) -> Item:
    def own_runs(runs: Runs) -> Runs:
        drawn = select.classifiers(runs.on(select.DATASETS)).where(lambda run: run.method not in left_out)
        return select.leading(drawn)

    reading = f"A panel names its data set and its settings. {_BARS} Dashed lines are the paper's means."
    return _item(f"Figure {number}", subject, own_runs, figures.learning_curves, reading)


def _confidences(number: int, kind: str, datasets: Sequence[str]) -> Item:
    def own_runs(runs: Runs) -> Runs:
        return select.leading(select.generators(runs).on(datasets))

    subject = f"The generator's confidence on the {kind} sets"
    reading = "The lower it is, the more often a drawn label is not the most probable class."
    return _item(f"Figure {number}", subject, own_runs, figures.confidences, reading)


def _sweep(number: int, method: str, kind: str, datasets: Sequence[str]) -> Item:
    def own_runs(runs: Runs) -> Runs:
        return select.leading(select.sweep(runs.on(datasets).only(method=method)))

    subject = f"Accuracy of {select.method_title(method)} for each weight λ, on the {kind} sets"
    reading = f"{_BARS} The paper's λ is shown with only those seeds that another λ has."
    return _item(f"Figure {number}", subject, own_runs, figures.sweep, reading)


def _accuracy_table(number: int) -> Item:
    dataset, sizes = printed.TABLES[number]

    def own_runs(runs: Runs) -> Runs:
        on_dataset = select.classifiers(runs.on([dataset]))
        return on_dataset.where(lambda run: printed.table_of(dataset, run.settings["train_size"]) == number)

    subject = f"Test accuracy on {words.dataset_title(dataset)}, with {sizes[0]} to {sizes[-1]} examples"
    drawing = partial(tables.beside_printed, dataset=dataset, sizes=sizes)
    return _item(f"Table {number}", subject, own_runs, drawing, _CELLS)


ITEMS = {
    item.name: item
    for item in (
        _illustration(1, "Kinds of extra supervision, for two digits", theory.kinds_of_hint),
        _illustration(
            2, "A soft label in the simplex, with its bias and variance", theory.direction_and_step
        ),
        _curves(3, "Test accuracy against the number of training examples", ("glle", "lib")),
        _illustration(4, "The geometry of Theorem 4.1", theory.geodesics),
        _confidences(5, "image", IMAGES),
        _confidences(6, "UCI", UCI),
        _sweep(7, "t1oc", "image", IMAGES),
        _sweep(8, "t2oc", "image", IMAGES),
        _sweep(9, "t1oc", "UCI", UCI),
        _sweep(10, "t2oc", "UCI", UCI),
        _curves(11, "The same curves as Figure 3, with GLLE", ("lib",)),
        _item("Table 1", "The data sets, as read from their files", select.generators, tables.shapes),
        _item(
            "Table 2",
            "The generators' scores against the original labels",
            select.generators,
            tables.generators,
            "They are taken on held-out rows. Precision, recall and F1 are means over classes.",
        ),
        *map(_accuracy_table, printed.TABLES),
    )
}
"""By name, such as ``ITEMS["Table 13"]``."""


def numbered(kind: str, *numbers: int) -> list[Item]:
    """Some of the ``ITEMS``, as in ``numbered("Table", 13, 14)``."""
    return [ITEMS[f"{kind} {number}"] for number in numbers]


def of_selection(runs: Runs, study: str | None = None) -> list[Item]:
    """For each data set that has records: its learning curves, its accuracies, and its paired gains."""
    if study and runs.finished and not select.trained(runs).records:
        return [of_study(runs, study, {"svm": "SVM"} | {name: each.title for name, each in METHODS.items()})]
    found = []
    for dataset, own in select.by_dataset(select.trained(runs)).items():
        if not own.records:
            continue
        on_dataset = partial(Runs.on, datasets=[dataset])
        title = titles.dataset(runs, dataset)
        subject = f"Test accuracy on {title}, by the number of training examples"
        curves = partial(figures.learning_curves, with_paper=False)
        found.append(_item(f"Figure {dataset}", subject, on_dataset, curves, _BARS))
        found.append(_item(f"Table {dataset}", subject, on_dataset, tables.accuracies, _CELLS))
        if baseline := next((name for name in ("ls", "hard") if select.against(own, name)), None):
            subject = (
                f"Accuracy on {title} minus that of {METHODS[baseline].title}, by the number of examples"
            )
            reading = "A cell is the mean difference within a seed, in points, with its 95% interval."
            gains = partial(tables.gains, baseline=baseline)
            found.append(_item(f"Table {dataset}-gains", subject, on_dataset, gains, reading))
    return found


def answers(runs: Runs) -> list[str]:
    """A sentence on each variant of T1OC and of any plugin's method, against Hard and against LS.

    A comparison with fewer than three seeds is left out.
    """
    phrases: dict[str, list[str]] = {}
    for dataset, own in select.by_dataset(select.trained(runs)).items():
        for baseline in ("hard", "ls"):
            for (title, rival), (ours, theirs) in select.against(own, baseline).items():
                method = ours.runs[0].method
                if method == "t1oc" or method not in METHODS:
                    arms = ours.arm(_one_name(title), method), theirs.arm(_one_name(rival), baseline)
                    for effect in contrast(*arms, SOFT.metrics["accuracy"]):
                        subject = f"On {titles.dataset(runs, dataset)}, {effect.first}"
                        phrases.setdefault(subject, []).append(words.phrase(effect))
    return [f"{subject} is {'. It is '.join(found)}." for subject, found in phrases.items()]


def _one_name(title: str) -> str:
    """A title as it reads inside a sentence, such as "T1OC (λ = 0.8)"."""
    method, _, variant = title.partition(", ")
    return f"{method} ({variant})" if variant else method
