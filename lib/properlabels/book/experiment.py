"""Run an experiment notebook's job, and put its figures and tables on the page and into files."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from properlabels import atomic, experiments
from properlabels.book.parameters import Job
from properlabels.errors import InputError, ProperLabelsError
from properlabels.evidence import Runs, words
from properlabels.records import Record, Run, Status, store
from properlabels.report import show, sources
from properlabels.report.items import Item

_MOST_NAMED = 5
"""How many failed runs an error names."""


class IncompleteError(ProperLabelsError):
    """Some selected runs have no result. The notebook has shown and written all the rest."""


@dataclass
class Results:
    """What a notebook's job gave. ``Results.of`` trains, ``show`` draws, and ``finish`` comes last."""

    job: Job
    own: Runs
    """The runs that the job selects."""
    every: Runs
    """What the numbered figures and tables are drawn from: ``own``, and the records that go with it."""
    left_out: Sequence[Record] = ()
    """The records in ``results_dir`` that are in neither."""
    written: list[Path] = field(default_factory=list)

    @classmethod
    def of(cls, job: Job, published: Callable[[Sequence[Record]], Runs]) -> "Results":
        """Train what the job lacks. ``published`` finds the book's own selection among any records."""
        if job.output_dir:
            _check_writable(job.output_dir)
        records = job.run()
        stored = _stored(job)
        own = job.select(records)
        if not job.selection.seeds:  # then every seed counts, as in the verdicts
            copies = {(record.run.dataset, record.run.data) for record in records}
            further = [
                r for r in stored if own.grids[0].admits(r.run) and (r.run.dataset, r.run.data) in copies
            ]
            own = job.select(store.distinct([*records, *further]))

        ours = store.load(None, f"{own.paper.experiment}*") if job.published else []
        book = published(store.distinct([*stored, *ours]))
        in_the_paper = {run.experiment for run in book.planned}
        if stored and job.plugin_files:  # the plugins' earlier runs at the paper's scale
            profile = "recovered" if job.selection.profile == "recovered" else "paper"
            book += replace(
                Runs.of(own.paper, profile, None, stored, plugin_files=job.plugin_files), planned=()
            )
        if not job.published:
            book = replace(book, planned=()).where(lambda run: _named(run, job.selection))
        # A run that the user has repeated is drawn from the user's record. A study of ours has no number.
        repeated = {record.run for record in own.records if record.settled}
        book = replace(book, records=tuple(r for r in book.records if r.run not in repeated))
        every = book + own.where(lambda run: run.experiment.removesuffix("-custom") in in_the_paper)

        shown = {record.run for record in own.records + every.records}
        return cls(job, own, every, [record for record in stored if record.run not in shown])

    @property
    def teaching(self) -> bool:
        """Whether to run the cells that train a small example. A report on the user's runs skips them."""
        job = self.job
        return sources.building() or (
            job.train and job.selection == experiments.Selection() and not job.plugin_files
        )

    def add_study(self, study: str, datasets: Sequence[str]) -> None:
        """Compute a cheap study for the numbered items, on those data sets that lack it. It is not stored."""
        held = self.every.only(experiment=f"{self.own.paper.experiment}-{study}").finished
        present = {(record.run.profile, record.run.dataset) for record in held}
        profile = self.job.selection.profile
        if self.job.train and (wanted := [name for name in datasets if (profile, name) not in present]):
            with tempfile.TemporaryDirectory() as folder:
                job = replace(
                    self.job,
                    selection=experiments.Selection(profile, wanted, study=study),
                    results_dir=folder,
                    workers=None if self.job.scheduler else 0,
                    max_minutes=None,
                    predictions_dir=None,
                )
                self.every += job.select(job.run(verbose=False))

    def show(self, items: Iterable[Item], *, unfolded: bool = False) -> None:
        """Show each item, and write it to ``output_dir``.

        Unless ``unfolded``, an item is folded while one of the studies that it draws has no record.
        """
        absent = []
        for item in items:
            selection = self.every if item.numbered else self.own
            if self.job.output_dir:
                self.written += item.export(selection, self.job.output_dir)
            runs = item.runs(selection)
            if item.select and not runs.runs:
                absent.append(item.name)
                continue
            summary = f"{item.name}, {item.status(selection)}: {item.subject}"
            begun = runs.records and all(study.records for study in runs.split("experiment").values())
            with nullcontext() if begun or unfolded else show.folded(summary):
                item.show(selection)
        if absent:
            show.say(f"No selected run belongs to {words.listed(absent)}.")

    def show_index(self, items: Iterable[Item]) -> None:
        """List the numbered items, each with a link and with how far its runs have got."""
        rows = ["| Number | Subject | Runs |", "|---|---|---|"]
        for item in items:
            name = item.name.replace(" ", "\N{NO-BREAK SPACE}")
            rows.append(f"| {{ref}}`{name} <{item.anchor}>` | {item.subject} | {item.status(self.every)} |")
        show.say("\n".join(rows))

    def finish(self) -> None:
        """Say what was written and what was left out. Then raise an error if a run gave no result."""
        if self.written:
            show.say(f"Wrote {len(self.written)} files to `{self.job.output_dir}`.")
        if self.left_out:
            methods = Counter(record.run.method for record in self.left_out)
            counts = words.listed(f"{count} of `{method}`" for method, count in methods.items())
            show.say(
                f"Some records in `results_dir` are not shown: {counts}. To show them, select them and name "
                "any plugin file. Those made by another version of a method or of that file cannot be shown."
            )
        if problems := self._problems():
            raise IncompleteError("\n".join([*problems, "The figures and tables hold all the other runs."]))

    def _problems(self) -> list[str]:
        # A diverged run is never repeated, so it would stop every later build of the book.
        fine = {Status.OK, Status.DIVERGED} if sources.building() else {Status.OK}
        planned = set(self.own.planned)
        ended = [record for record in self.own.records if replace(record.run, data="") in planned]
        lost = [record for record in ended if record.status not in fine]
        problems = [f"{record.run} {record.status}: {record.error}" for record in lost[:_MOST_NAMED]]
        if lost:
            problems.insert(0, f"{len(lost)} of {len(ended)} runs failed or diverged.")
        if self.job.train and (left := len(planned) - len(ended)):
            problems.append(f"Time ran out, with {left} runs to do. Repeat the command to go on.")
        return problems


def _stored(job: Job) -> list[Record]:
    """This paper's records in the job's ``results_dir``."""
    if not job.results_dir:
        return []
    return store.load(job.results_dir, f"{job.experiment.name}*")


def _named(run: Run, selection: experiments.Selection) -> bool:
    """Whether a run has one of the data sets, methods, seeds, sizes and backbones that were named, if any."""
    facts = (
        (run.dataset, selection.datasets),
        (run.method, selection.methods),
        (run.seed, selection.seeds),
        (run.settings.get("train_size"), selection.train_sizes),
        (run.settings.get("backbone"), selection.backbones),
    )
    return all(value in named for value, named in facts if named)


def _check_writable(folder: Path) -> None:
    try:
        atomic.try_folder(folder)
    except OSError as error:
        raise InputError(f"Cannot write to the output_dir {folder}: {error.strerror}.") from None
