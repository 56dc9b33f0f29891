"""Check an experiment notebook's parameters from inside it.

papermill only warns of a name that the notebook does not declare, and checks no types. So a notebook calls
``begin`` in the cell before its parameters, and ``read`` in the cell after them. Whatever was assigned in
between is a parameter, and a wrong name or type is refused before anything is trained.
"""

import os
import re
import tempfile
from collections.abc import Mapping, MutableMapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from properlabels import experiments, papers, plugins
from properlabels.errors import InputError, unknown
from properlabels.evidence import Runs
from properlabels.evidence.grids import Grid
from properlabels.experiments import options, plan, runner
from properlabels.records import Record, store
from properlabels.report import sources

#: Parameters that take one value, a list, or text with commas; and the type of a value.
_LISTS: Mapping[str, type] = {
    "datasets": str,
    "methods": str,
    "seeds": int,
    "train_sizes": int,
    "backbones": str,
    "plugin_files": str,
}
_SINGLE: Mapping[str, type] = {
    "profile": str,
    "data_dir": str,
    "results_dir": str,
    "device": str,
    "workers": int,
    "scheduler": str,
    "train": bool,
    "study": str,
    "max_minutes": float,
    "output_dir": str,
    "predictions_dir": str,
    "published": bool,
}
_BEFORE = "_names_before_parameters"
_TYPE_NAMES = {str: "text", int: "a whole number", float: "a number", bool: "True or False"}


@dataclass(frozen=True)
class Job:
    """Checked parameters, ready to run."""

    experiment: experiments.Experiment
    selection: experiments.Selection
    context: experiments.Context
    results_dir: str | None
    workers: int | None
    scheduler: str | None
    train: bool
    max_minutes: float | None = None
    plugin_files: tuple[str, ...] = ()
    output_dir: Path | None = None
    """Where the figures and tables are written."""
    published: bool = True
    """Whether they also draw on the published records."""
    predictions_dir: str | None = None

    def select(self, records: list[Record]) -> Runs:
        """The records that ``run`` returned, as a selection for tables and figures."""
        planned = plan.make(self.experiment, self.selection, self.context).runs
        paper = papers.of_experiment(self.experiment.name)
        surveyed = self.experiment.survey(self.selection, self.context)
        grid = Grid(paper, surveyed, self.plugin_files, tuple(replace(run, data="") for run in planned))
        return Runs(paper, tuple(records), grid.runs, (grid,))

    def run(self, *, verbose: bool = True) -> list[Record]:
        """The selection's records, failed ones included. With ``train`` off, only those that exist.

        A quick job with no ``results_dir`` starts from an empty folder, so all of it is computed now.
        """
        quick = self.selection.profile == "quick"
        if not self.train:
            stores = runner.stores_for(self.results_dir)
            planned = plan.make(self.experiment, self.selection, self.context)
            return list(runner.recorded(planned, stores).values())
        with ExitStack() as stack:
            folder = self.results_dir
            if folder is None and quick:
                folder = stack.enter_context(tempfile.TemporaryDirectory())
            report = runner.run(
                self.experiment,
                self.selection,
                self.context,
                results_dir=folder,
                workers=self.workers,
                scheduler=self.scheduler,
                verbose=verbose and not quick,
                max_minutes=self.max_minutes,
                predictions_dir=self.predictions_dir,
            )
        return report.records


def begin(namespace: MutableMapping[str, Any]) -> None:
    """Note which variables exist before the parameters are assigned. Pass ``globals()``."""
    namespace[_BEFORE] = set(namespace)


def read(experiment: str, namespace: MutableMapping[str, Any]) -> Job:
    """The job that a notebook's variables describe. Pass ``globals()``. None means the default."""
    _check_names(namespace, [*_LISTS, *_SINGLE, "options"])
    lists: dict[str, Any] = {name: _list(name, namespace.get(name), kind) for name, kind in _LISTS.items()}
    single = {name: _single(name, namespace.get(name), kind) for name, kind in _SINGLE.items()}
    plugin_files = tuple(lists.pop("plugin_files"))
    selection = experiments.Selection(
        "quick" if single["profile"] is None else single["profile"],
        **lists,
        study=single["study"] or None,
        options=_options(namespace.get("options")),
    )
    data_dir = Path(single["data_dir"]).expanduser().absolute() if single["data_dir"] else None
    job = Job(
        experiments.get(experiment),
        selection,
        experiments.Context(data_dir, single["device"] or "cpu", plugins.read(plugin_files)),
        single["results_dir"] or None,
        single["workers"],
        single["scheduler"],
        single["train"] is not False,
        single["max_minutes"],
        plugin_files,
        Path(single["output_dir"]).expanduser() if single["output_dir"] else None,
        single["published"] is not False,
        single["predictions_dir"] or None,
    )
    sources.use_results_dir(job.results_dir)
    plan.grid(job.experiment, selection, job.context)  # a bad name fails here, before any cell has worked
    return job


def use_results(namespace: MutableMapping[str, Any]) -> None:
    """Make ``Runs.of`` and the claims see the records in the ``results_dir`` of a page that only reads."""
    _check_names(namespace, ["results_dir"])
    if folder := _single("results_dir", namespace.get("results_dir"), str):
        store.load(folder)  # refuses an absent folder or a damaged record
        os.environ["PROPERLABELS_RESULTS"] = folder


def _check_names(namespace: MutableMapping[str, Any], known: list[str]) -> None:
    """Check only once, so that the cell can be run again after later cells have made their variables."""
    before = namespace.pop(_BEFORE, namespace)
    for name in namespace:
        if name not in before and name not in known and not name.startswith("_"):
            raise unknown("parameter", name, known)


def _single(name: str, value: Any, kind: type) -> Any:
    if isinstance(value, Path) and kind is str:
        return str(value)
    if value is None or type(value) is kind or (kind is float and type(value) is int):
        return value
    hint = ""
    if kind is bool and str(value).lower() in {"true", "false"}:
        hint = f" That is text. Write {str(value).capitalize()}, with a capital and no quotes."
    raise InputError(f"The parameter {name} takes {_TYPE_NAMES[kind]}; got {value!r}.{hint}")


def _list(name: str, value: Any, kind: type) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, str):
        words = _words(value)
        value = [int(word) if kind is int and word.isdecimal() else word for word in words]
    values = list(value) if isinstance(value, list | tuple | range) else [value]
    if not values or None in values:
        raise InputError(f"The parameter {name} needs a value, or None for all; got {value!r}.")
    return [_single(name, each, kind) for each in values]


def _words(text: str) -> list[str]:
    """The items of ``a, b``, or of a list or tuple as Python writes it, which ``-p`` passes on as text."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("[]", "()"):
        return [word.strip() for word in text.split(",")]
    inside = text[1:-1].strip().removesuffix(",")
    return [word.strip().strip("'\"") for word in inside.split(",")] if inside else []


def _options(value: Any) -> dict[str, Any]:
    """From a mapping, from a list of ``NAME=VALUE`` texts, or from one text of several."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(yaml.YAMLError):
            value = yaml.safe_load(value)
    if value is None or isinstance(value, Mapping):
        # YAML reads 1e-3 as text.
        given = dict(value or {})
        return given | options.parse(
            f"{name}={text}" for name, text in given.items() if isinstance(text, str)
        )
    if isinstance(value, str):
        value = re.split(r"[\s,;]+(?=[A-Za-z_][\w.-]*=)", value.strip()) if value.strip() else []
    if not isinstance(value, list | tuple) or not all(isinstance(each, str) for each in value):
        raise InputError(
            f"The parameter options takes text such as 'lambda=0.8', or a mapping; got {value!r}."
        )
    return options.parse(value)
