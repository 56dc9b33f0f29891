"""Run a chapter's cells as a reader edits them.

Chapters reuse names such as ``p``, so one shared namespace would make a result depend on the order of the
reader's clicks. Here each cell has its own. It takes each name from the nearest earlier cell that sets it,
and that cell is run first if need be. So a result is that of running the chapter from its top.
"""

import gc
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from properlabels.book.examples import names
from properlabels.book.examples.execution import Output, execute

_VISIBLE = {"code", "torch"}


@dataclass(eq=False)
class _Result:
    """One run of a cell, on the results of the earlier cells that it took names from."""

    source: str
    inputs: list["_Result"]
    namespace: dict[str, Any] = field(default_factory=lambda: {"__name__": "__main__"})
    outputs: list[Output] = field(default_factory=list)
    contradicted: list[str] = field(default_factory=list)
    ran: bool = False

    @property
    def succeeded(self) -> bool:
        return self.ran and all(output.kind != "error" for output in self.outputs)


class Session:
    """The code cells of one page. Each has a ``source`` and one of these ``kind``s:

    - "code" is visible, and the reader can edit and run it;
    - "torch" is visible, but needs PyTorch;
    - "check" is hidden and shows nothing. It may check sentences of the text, and is run if it can be;
    - "display" is hidden and shows a figure, a table or the like. It is never run.
    """

    def __init__(self, cells: Sequence[Mapping[str, str]]) -> None:
        self._kinds = [cell["kind"] for cell in cells]
        self._published = [cell["source"] for cell in cells]
        self._sources = self._published
        self._results: dict[int, _Result] = {}

    def import_modules(self) -> None:
        """Import what the page's cells will import, which takes most of the time of a first run."""
        gc.disable()  # importing SymPy makes many objects and little garbage
        for kind, source in zip(self._kinds, self._published, strict=True):
            for statement in names.of(source).imports.values() if kind == "code" else ():
                execute(statement, "<import>", {})
        gc.freeze()
        gc.enable()

    def run(self, sources: Sequence[str], target: int) -> Iterator[dict[str, Any]]:
        """Run the cell ``target``, and then each cell that the reader's edits bear on. Yields their results.

        ``sources`` holds the present text of every cell. A result whose ``ran`` is false is that of a cell
        which cannot run here, or which needs a cell that failed.
        """
        self._sources = list(sources)
        self._results.pop(target, None)
        for cell in dict.fromkeys([target, *self._changed()]):
            result = self._result(cell)
            yield {
                "cell": cell,
                "ran": result.ran,
                "outputs": [output._asdict() for output in result.outputs],
                "contradicted": result.contradicted,
            }

    def _changed(self) -> list[int]:
        """The cells that were edited, and those that take a name from one of them, directly or not."""
        changed: list[int] = []
        for cell, source in enumerate(self._sources):
            if source != self._published[cell] or any(giver in changed for giver in self._needs(cell)):
                changed.append(cell)
        return changed

    def _names(self, cell: int) -> names.Names:
        try:
            return names.of(self._sources[cell])
        except (SyntaxError, ValueError):  # running the cell reports it
            return names.of(self._published[cell])

    def _givers(self, cell: int) -> Iterator[tuple[str, int]]:
        """Each name that a cell reads, with the cell that gives it. Visible code uses only visible code."""
        earlier = [
            other
            for other in reversed(range(cell))
            if self._kinds[other] in _VISIBLE or self._kinds[cell] not in _VISIBLE
        ]
        for name in sorted(self._names(cell).reads):
            for other in earlier:
                # A name that the reader has deleted is missing, and does not come from further up.
                if name in self._names(other).sets | names.of(self._published[other]).sets:
                    yield name, other
                    break

    def _needs(self, cell: int) -> list[int]:
        """The cells to run before this one. An import is repeated without the rest of its cell."""
        return sorted({giver for name, giver in self._givers(cell) if name not in self._names(giver).imports})

    def _result(self, cell: int) -> _Result:
        """The cell's last result if that is up to date, and otherwise a new one."""
        if self._kinds[cell] in {"torch", "display"}:
            return self._results.setdefault(cell, _Result(self._sources[cell], []))
        inputs = [self._result(giver) for giver in self._needs(cell)]
        last = self._results.get(cell)
        if last and last.source == self._sources[cell] and last.inputs == inputs:
            return last
        result = self._results[cell] = _Result(self._sources[cell], inputs)
        if all(given.succeeded for given in inputs):
            result.outputs = self._take_names(cell, result) or execute(
                result.source, f"<cell {cell + 1}>", result.namespace
            )
            result.ran = True
        return result

    def _take_names(self, cell: int, result: _Result) -> list[Output]:
        """Fill the result's namespace. Returns the error of an import that fails."""
        for name, giver in self._givers(cell):
            if name == "show" and self._kinds[cell] == "check":
                result.namespace[name] = _checker(result.contradicted)
            elif statement := self._names(giver).imports.get(name):
                if failure := execute(statement, "<import>", result.namespace):
                    return failure
            elif name in (given := self._results[giver].namespace):
                result.namespace[name] = given[name]
        return []


def _checker(contradicted: list[str]) -> SimpleNamespace:
    """Takes the place of ``report.show``, which needs matplotlib, and notes the words that no longer hold."""

    def expect(holds: object, words: str) -> None:
        if not holds:
            contradicted.append(words)

    return SimpleNamespace(expect=expect, values=lambda **values: None)
