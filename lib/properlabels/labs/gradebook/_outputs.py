"""The files that grading writes, and the summary that it prints for the instructor."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from properlabels._shared.paths import require_writable, write_bytes
from properlabels.files.notes import note
from properlabels.labs import marking, submissions
from properlabels.labs.gradebook import _feedback, _rows, _totals, _typed
from properlabels.labs.gradebook._sheet import Row, Sheet
from properlabels.labs.marking import Graded
from properlabels.labs.masters import Lab


@dataclass(frozen=True)
class Files:
    """The instructor's files. ``encoding`` is that of a roster or an earlier sheet which is not Unicode."""

    marks: Path
    feedback: Path | None
    roster: Path | None
    encoding: str | None


class Gradebook:
    """The outputs of one grading run. A bad roster, path or typed mark is refused at once."""

    def __init__(self, files: Files, labs: Sequence[Lab]) -> None:
        self._files, self._labs = files, {lab.name: lab for lab in labs}
        earlier = Sheet(files.marks, files.encoding)
        self.roster = submissions.read_roster(files.roster, files.encoding) if files.roster else None
        outputs = [files.marks]
        if self.roster:  # which labs are due is not known yet
            outputs += _totals.files(files.marks, self.roster, []) | _totals.files(
                files.marks, self.roster, labs
            )
        require_writable(map(str, outputs), [str(files.roster)] if files.roster else [])
        if files.feedback:
            _feedback.require_folder(files.feedback)
        _typed.check(earlier.rows, self._labs, files.marks)
        #: The instructor's own files and folders, which may lie among the submissions.
        self.paths = [path for path in (*outputs, files.feedback, files.roster) if path]

    def require_room(self, due: Sequence[Lab]) -> None:
        """Refuse more labs than the roster's platform can import."""
        if self.roster:
            _totals.require_room(self.roster, due)

    def write(self, graded: Sequence[Graded], due: Sequence[Lab]) -> None:
        """Write the marks sheet, the feedback pages and the totals, and list what is left to do."""
        files = self._files
        results = {_rows.from_grading(one): one for one in graded}
        rows = _write_marks(list(results), self._labs, files)
        _list_seeds(graded, due)
        if files.feedback:
            pages = _feedback.write(results, files.feedback)
            print(f"Wrote {_count(pages, 'feedback page')} to {files.feedback}")
        if self.roster:
            _write_totals(results, self.roster, due, files.marks)
        _list_what_is_left(results, rows, due)


def _write_totals(
    results: Mapping[Row, Graded], roster: submissions.Roster, due: Sequence[Lab], marks: Path
) -> None:
    totals = {
        (person, lab): float(row.cells["total"])
        for row, graded in results.items()
        if (person := graded.submission.owner.person)
        and (lab := graded.submission.lab)
        and row.cells["total"]
    }
    files = _totals.files(marks, roster, due)
    for path, labs in files.items():
        write_bytes(path, _totals.as_csv(roster, labs, totals))
        count = sum(lab in labs for _, lab in totals)
        print(f"Wrote {path}: {count} of {len(roster.people) * len(labs)} totals, in {roster.system} form")
    for stale in _totals.files(marks, roster, []).keys() - files.keys():
        if stale.exists():
            note(f"{stale} is from an earlier run. Do not import it.")


def _write_marks(rows: list[Row], labs: Mapping[str, Lab], files: Files) -> list[Row]:
    """Write the sheet with the graded rows, and return them with the earlier rows that stay in it."""
    sheet = Sheet(files.marks, files.encoding)  # read again, for what was typed meanwhile
    earlier = sheet.rows
    notes = {row.cells["notes"] for row in earlier} | {""}
    _typed.check(earlier, labs, files.marks)
    everything = [*rows, *_typed.carry_over(earlier, rows)]
    _rows.add_up(everything, labs)
    if copy := sheet.write(everything):
        print(f"A copy of the earlier {files.marks.name} is kept as {copy}", file=sys.stderr)
    statuses = Counter(status for row in rows for status in row.cells["status"].split("; "))
    print(f"Wrote {files.marks}: {', '.join(f'{count} {name}' for name, count in statuses.most_common())}")
    if noted := [row for row in everything if row.cells["notes"] not in notes]:
        print(f"Earlier text that no total uses was moved to 'notes', in {_row_numbers(noted)}.")
    return everything


def _list_seeds(results: Sequence[Graded], due: Sequence[Lab]) -> None:
    """Say which seeds each lab was marked with, and which others the notebooks had."""

    def counted(seeds: Iterable[int | None]) -> str:
        counts = Counter(seed for seed in seeds if seed is not None).most_common()
        return " and ".join(f"seed {seed} ({_count(count, 'notebook')})" for seed, count in counts)

    for lab in due:
        its_results = [one for one in results if one.submission.lab is lab]
        if used := counted(one.seed for one in its_results):
            others = counted(one.submission.seed for one in its_results if "wrong seed" in one.statuses)
            advice = f" Among them are copies with {others}. To choose, use --seed." if others else ""
            print(f"Marked {lab.name} with {used}.{advice}")


def _list_what_is_left(results: Mapping[Row, Graded], rows: Sequence[Row], due: Sequence[Lab]) -> None:
    for lab in due:
        missing = [one.submission for one in results.values() if "missing" in one.statuses]
        if names := [str(one.owner.person or one.student) for one in missing if one.lab is lab]:
            print(f"Missing from {lab.name}: {'; '.join(names)}")
    for graded in results.values():
        for status, reason in graded.accidents:
            if status in {"unclear owner", "not on roster", marking.COPIED}:
                print(f"{status.capitalize()}: {graded.submission.file!r}. {reason}")
    waiting: dict[str, list[Row]] = {}
    for row in rows:
        if row.cells["attention"] and not row.is_added:
            waiting.setdefault(row.cells["attention"], []).append(row)
    for attention, its_rows in waiting.items():
        print(f"In {_row_numbers(its_rows)}: {attention}")


def _row_numbers(rows: Sequence[Row]) -> str:
    numbers = sorted(row.number for row in rows if row.number)
    more = f" and {len(numbers) - 10} more" if len(numbers) > 10 else ""
    return f"{'row' if len(numbers) == 1 else 'rows'} {', '.join(map(str, numbers[:10]))}{more}"


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
