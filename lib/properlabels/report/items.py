"""A figure or table that a paper numbers, which can draw itself from any selection of that paper's runs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from properlabels.evidence import Runs, words
from properlabels.report import export, show


@dataclass(frozen=True)
class Item:
    """One numbered figure or table. Each method takes a whole selection, and finds its own runs in it."""

    paper: str
    """The paper's prefix, such as ``soft``."""
    name: str
    """As the paper has it, such as "Table 13"."""
    subject: str
    chapter: str
    """The notebook that shows it."""
    select: Callable[[Runs], Runs] | None
    """Finds the item's runs in a selection. None for an illustration, which needs no run."""
    drawing: Callable[[Runs], Figure | pd.DataFrame]
    """Makes the figure or the table from those runs."""

    @property
    def stem(self) -> str:
        """The name of its files, such as ``table-13``."""
        return self.name.lower().replace(" ", "-")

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
        """The commands that compute its runs, or that build the page of an illustration."""
        return self.runs(selection).command if self.select else f"properlabels book --only {self.chapter}"

    def status(self, selection: Runs) -> str:
        """How far its runs have got, such as "`paper`: 3 of 200 runs; `reduced`: complete"."""
        if not self.select:
            return "computed live"
        parts = []
        for profile, runs in self.runs(selection).split("profile").items():
            ended, planned = runs.progress
            state = "complete" if ended == planned else f"{ended} of {planned} runs" if ended else "not run"
            parts.append(f"`{profile}`: {state}")
        return "; ".join(parts) or "not selected"

    def caption(self, selection: Runs) -> str:
        """Its subject, and the profiles, seeds and options of its records."""
        return f"{self.subject}. {words.origin(self.runs(selection)) if self.select else ''}".strip()

    def show(self, selection: Runs, caption: str | None = None, alt: str | None = None) -> None:
        """Put it on a page, with its anchor, its downloads and its source line."""
        runs, caption = self.runs(selection), caption or self.caption(selection)
        drawn = self.drawing(runs)
        if isinstance(drawn, Figure):
            alt = alt or self.subject
            show.figure(drawn, caption=caption, alt=alt, label=self.name, anchor=self.anchor, runs=runs)
        else:
            show.table(
                drawn, caption=caption, label=self.name, anchor=self.anchor, download=self.stem, runs=runs
            )

    def export(self, selection: Runs, folder: Path) -> list[Path]:
        """Write ``figure-N.pdf``, or ``table-N.tex`` and ``table-N.csv``, and return their paths."""
        drawn, path = self.draw(selection), folder / self.stem
        folder.mkdir(parents=True, exist_ok=True)
        if isinstance(drawn, Figure):
            with plt.rc_context({"pdf.fonttype": 42}):  # journals refuse the default, Type 3 fonts
                drawn.savefig(path.with_suffix(".pdf"), bbox_inches="tight", metadata={"CreationDate": None})
            plt.close(drawn)
            return [path.with_suffix(".pdf")]
        comment = f"{self.name}. {self.caption(selection)}"
        texts = {".tex": export.latex(drawn, comment=comment), ".csv": export.csv(drawn)}
        for suffix, text in texts.items():
            path.with_suffix(suffix).write_text(text, encoding="utf-8")
        return [path.with_suffix(suffix) for suffix in texts]
