"""Every figure and table that the soft-label paper numbers."""

from collections.abc import Callable, Sequence
from functools import partial

from properlabels.claims.soft import contrasts, printed
from properlabels.evidence import Runs, words
from properlabels.experiments.soft_labels.protocol import IMAGES, UCI
from properlabels.papers import SOFT
from properlabels.records import Record
from properlabels.report.items import Item
from properlabels.report.soft import figures, select, tables, theory

_THEORY, _FIGURES, _TABLES = "soft_theory_decomposition", "soft_labels_published", "soft_labels_tables"


def published(records: Sequence[Record] | None = None) -> Runs:
    """The selection from which the book draws the items. Add your own runs to it with ``+``."""
    return (
        Runs.of(SOFT, "paper", None, records)
        + Runs.of(SOFT, "paper", "weight", records)
        + Runs.of(SOFT, "paper", "generator", records)
        + contrasts.NARROW.runs(records)
    )


def _curves(*left_out: str) -> Callable[[Runs], Runs]:
    return lambda runs: select.classifiers(runs).where(lambda run: run.method not in left_out)


def _generators(datasets: Sequence[str]) -> Callable[[Runs], Runs]:
    return lambda runs: select.generators(runs).on(datasets)


def _sweep(method: str, datasets: Sequence[str]) -> Callable[[Runs], Runs]:
    return lambda runs: select.sweep(runs.on(datasets).only(method=method))


def _accuracy_table(number: int) -> Item:
    dataset, sizes = printed.TABLES[number]

    def own_runs(runs: Runs) -> Runs:
        on_dataset = select.classifiers(runs.on([dataset]))
        return on_dataset.where(lambda run: printed.table_of(dataset, run.settings["train_size"]) == number)

    subject = f"{words.dataset_title(dataset)}, {sizes[0]} to {sizes[-1]} examples"
    drawing = partial(tables.beside_printed, dataset=dataset, sizes=sizes)
    return _item(f"Table {number}", subject, _TABLES, own_runs, drawing)


_item = partial(Item, SOFT.prefix)
_HAR = "HAR is swept at one size by default"

ITEMS = {
    item.name: item
    for item in (
        _item("Figure 1", "Kinds of extra supervision", _THEORY, None, lambda _: theory.kinds_of_hint()),
        _item(
            "Figure 2", "The framework in the simplex", _THEORY, None, lambda _: theory.direction_and_step()
        ),
        _item("Figure 3", "Learning curves", _FIGURES, _curves("glle", "lib"), figures.learning_curves),
        _item("Figure 4", "The geometry of Theorem 4.1", _THEORY, None, lambda _: theory.geodesics()),
        _item(
            "Figure 5",
            "The generators' confidence, images",
            _FIGURES,
            _generators(IMAGES),
            figures.confidences,
        ),
        _item("Figure 6", "The generators' confidence, UCI", _FIGURES, _generators(UCI), figures.confidences),
        _item("Figure 7", "λ in T1OC, images", _FIGURES, _sweep("t1oc", IMAGES), figures.sweep),
        _item("Figure 8", "λ in T2OC, images", _FIGURES, _sweep("t2oc", IMAGES), figures.sweep),
        _item("Figure 9", f"λ in T1OC, UCI ({_HAR})", _FIGURES, _sweep("t1oc", UCI), figures.sweep),
        _item("Figure 10", f"λ in T2OC, UCI ({_HAR})", _FIGURES, _sweep("t2oc", UCI), figures.sweep),
        _item("Figure 11", "Learning curves with GLLE", _FIGURES, _curves("lib"), figures.learning_curves),
        _item("Table 1", "The data sets", _TABLES, select.generators, tables.shapes),
        _item("Table 2", "The generators", _TABLES, select.generators, tables.generators),
        *map(_accuracy_table, printed.TABLES),
    )
}
"""By name, such as ``ITEMS["Table 13"]``."""
