"""A figure or table that can draw itself from any selection of a paper's runs, for a page or for a paper."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from properlabels import atomic
from properlabels.evidence import Runs, words
from properlabels.report import export, latex, own_runs, show, titles


@dataclass(frozen=True)
class Item:
    """One figure or table. Each method takes a whole selection, and finds its own runs in it."""

    paper: str
    """The paper's prefix, such as ``soft``."""
    name: str
    """As the paper has it, such as "Table 13". One of ours has a name for its number: "Table digits"."""
    subject: str
    """What it shows, in a few words."""
    select: Callable[[Runs], Runs] | None
    """Finds the item's runs in a selection. None for an illustration, which needs no run."""
    drawing: Callable[[Runs], Figure | pd.DataFrame]
    """Makes the figure or the table from those runs."""
    how_to_read: str = ""
    """The rest of its caption."""

    @property
    def stem(self) -> str:
        """The name of its files, such as ``table-13``."""
        kind, _, number = self.name.partition(" ")
        return f"{kind.lower()}-{number}"

    @property
    def numbered(self) -> bool:
        """Whether the paper has it."""
        return self.name.partition(" ")[2].isdecimal()

    @property
    def anchor(self) -> str:
        """The name of its place in the book, such as ``soft-table-13``."""
        return f"{self.paper}-{self.stem}"

    def runs(self, selection: Runs) -> Runs:
        """The runs that it reads, which know their record files and their command."""
        return self.select(selection) if self.select else selection.on([])

    def draw(self, selection: Runs) -> Figure | pd.DataFrame:
        """The figure, or the table as a frame of ``cells.Number``."""
        return self.drawing(self.runs(selection))

    def command(self, selection: Runs) -> str:
        """The commands that compute its runs. An illustration has none."""
        return self.runs(selection).command

    def status(self, selection: Runs) -> str:
        """How far its runs have got, such as "complete" or "3 of 200 runs"."""
        if not self.select:
            return "an illustration"
        ended, planned = (runs := self.runs(selection)).progress
        if not runs.runs:
            return "not selected"
        return "complete" if ended == planned else f"{ended} of {planned} runs" if ended else "not run"

    def caption(self, selection: Runs) -> str:
        """What it shows and how to read it, then the profiles, seeds and options of its records."""
        runs = self.runs(selection)
        parts = [f"{self.subject}.", self.how_to_read, words.origin(runs) if self.select else ""]
        if not self.numbered:  # then the options are those of every run
            parts[-1:] = words.origin(replace(runs, grids=())), titles.fixed_options(runs)
        ended, planned = runs.progress
        if 0 < ended < planned:
            parts.append(f"It has {ended} of its {planned} runs.")
        return " ".join(filter(None, parts))

    def show(self, selection: Runs) -> None:
        """Put it on a page, with its downloads and its source line."""
        runs, caption = self.runs(selection), self.caption(selection)
        label = self.name if self.numbered else self.name.partition(" ")[0]
        # An illustration's anchor is in the theory chapter that explains it.
        anchor = self.anchor if self.numbered and self.select else None
        drawn = self.drawing(runs)
        if isinstance(drawn, Figure):
            show.figure(drawn, caption=caption, alt=self.subject, label=label, anchor=anchor, runs=runs)
        else:
            show.table(drawn, caption=caption, label=label, anchor=anchor, download=self.stem, runs=runs)

    def export(self, selection: Runs, folder: Path) -> list[Path]:
        """Write ``figure-N.pdf``, or ``table-N.tex`` and ``table-N.csv``, and return their paths.

        An item that has no result writes nothing.
        """
        if not self.runs(selection).finished:
            return []
        drawn = self.draw(selection)
        if isinstance(drawn, Figure):
            contents = {"pdf": _pdf(drawn)}
        else:
            source = latex.table(
                drawn, caption=self.caption(selection), label=self.stem.removeprefix("table-")
            )
            contents = {"tex": source.encode(), "csv": export.csv(drawn).encode()}
        files = {folder / f"{self.stem}.{suffix}": content for suffix, content in contents.items()}
        for path, content in files.items():
            with atomic.replacing(path) as stream:
                stream.write(content)
        return list(files)


def of_study(runs: Runs, study: str, methods: Mapping[str, str]) -> Item:
    """A plain table of means, for a study whose runs are not shaped like the paper's experiment.

    ``methods`` has the titles of the built-in methods.
    """
    own = titles.own(runs, "soft_label_method", "loss")
    named = {**methods, **{name: plugin.title for name, plugin in own.items()}}
    datasets = {name: titles.dataset(runs, name) for name in runs.datasets}

    def means(runs: Runs) -> pd.DataFrame:
        table = own_runs.Table(runs.records).means()
        for name in reversed(table.index.names):  # keep only the labels that tell rows apart
            if name != "method" and table.index.droplevel(name).is_unique:
                table = table.droplevel(name)
        for level, names in (("method", named), ("dataset", datasets)):
            if level in table.index.names:
                table = table.rename(index=names, level=level)
        return table

    metrics = words.listed(name.replace("_", " ") for name in own_runs.Table(runs.records).metrics)
    subject = f"{words.capitalised(metrics)} on {words.listed(datasets.values())}, in the {study} study"
    reading = "A cell is the mean ± twice the standard deviation over seeds."
    return Item(runs.paper.prefix, f"Table {study}", subject, lambda runs: runs, means, reading)


def _pdf(figure: Figure) -> bytes:
    stream = io.BytesIO()
    with plt.rc_context({"pdf.fonttype": 42}):  # journals refuse the default, Type 3 fonts
        figure.savefig(stream, format="pdf", bbox_inches="tight", metadata={"CreationDate": None})
    plt.close(figure)
    return stream.getvalue()
