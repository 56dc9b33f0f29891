"""Mark a whole class: one result for each student and lab, whatever was handed in."""

import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from queue import LifoQueue

from properlabels.errors import ProperLabelsError
from properlabels.labs import submissions
from properlabels.labs.marking import _copying, _remembered, _sandbox
from properlabels.labs.marking._checker import Checker
from properlabels.labs.marking._exercises import Marks
from properlabels.labs.marking._process import Conditions
from properlabels.labs.masters import Lab
from properlabels.labs.submissions import Owner, Submission, Work

FAILED, COPIED = "grader error", "model answer"
#: Statuses whose reasons are for the instructor alone, and may name other students.
PRIVATE = {"unclear owner", "not on roster", "several files", "missing", FAILED, COPIED}
_PROGRESS_EVERY = 10  # seconds


@dataclass(frozen=True)
class Options:
    """The options of ``labs grade``. ``private`` holds the paths that no notebook may see."""

    seed: int | None
    timeout: int
    jobs: int
    rerun: bool
    memory: int
    unconfined: bool
    private: Sequence[Path]


@dataclass
class Graded:
    """The result for one file, or for one that is missing. ``marks`` is None if nothing could be run.

    Each of the ``accidents`` is a status and its reason. ``rivals`` are the student's other files for
    this lab.
    """

    submission: Submission
    work: Work = field(default_factory=Work)
    marks: Marks | None = None
    seed: int | None = None
    accidents: list[tuple[str, str]] = field(default_factory=list)
    rivals: list[str] = field(default_factory=list)

    @property
    def statuses(self) -> list[str]:
        return list(dict.fromkeys(status for status, _ in self.accidents))

    def reasons(self, without: Sequence[str] | set[str] = ()) -> list[str]:
        return list(
            dict.fromkeys(reason for status, reason in self.accidents if reason and status not in without)
        )


def handed_in(found: Sequence[Submission], labs: Sequence[Lab]) -> list[Lab]:
    """The labs that anyone handed in. The others are named in a message."""
    due = [lab for lab in labs if any(one.lab is lab for one in found)]
    if absent := [lab.name for lab in labs if lab not in due]:
        print(f"Nobody handed in {', '.join(absent)}. To list one as missing, use --lab.", file=sys.stderr)
    return due


def grade(
    students: Sequence[Owner], found: Sequence[Submission], due: Sequence[Lab], options: Options
) -> list[Graded]:
    """Mark what was ``found`` for the labs that are ``due``, and add a result for each missing file."""
    sandbox = None if options.unconfined else _sandbox.Sandbox(options.memory, options.private)
    found = [one for one in found if one.lab is None or one.lab in due]
    seeds = {}
    for lab in due:
        if sound := [one for one in found if one.lab is lab and not one.fault]:
            seeds[lab.name] = (
                submissions.class_seeds(lab.name, sound) if options.seed is None else [options.seed]
            )
    files: dict[tuple[str, Lab | None], list[str]] = defaultdict(list)
    for one in found:
        files[one.student, one.lab].append(one.file)
    absent = [
        _missing(owner, lab, found) for owner in students for lab in due if not files[owner.student, lab]
    ]
    has_roster = any(owner.person for owner in students)

    everything = sorted(
        [*found, *absent], key=lambda one: (one.student, one.lab.name if one.lab else "", one.file)
    )
    results = _mark_all(everything, seeds, Conditions(sandbox, options.timeout), options)
    for graded in results:
        one = graded.submission
        _note_owner(graded, files[one.student, one.lab], has_roster)
    return results


def _mark_all(
    everything: Sequence[Submission], seeds: Mapping[str, list[int]], conditions: Conditions, options: Options
) -> list[Graded]:
    """Mark several files at once, each with a checker that is idle. No process outlives this call."""
    idle: LifoQueue[Checker] = LifoQueue()
    for _ in range(options.jobs):
        idle.put(Checker(conditions))

    def result(one: Submission) -> Graded:
        checker = idle.get()
        try:
            accepted = seeds[one.lab.name] if one.lab and not one.fault else []
            seed = one.seed if one.seed in accepted else next(iter(accepted), None)
            return _mark(one, seed, checker, rerun=options.rerun)
        finally:
            idle.put(checker)

    pool = ThreadPoolExecutor(options.jobs)
    try:
        futures = [pool.submit(result, one) for one in everything]
        _wait_with_progress(
            [future for future, one in zip(futures, everything, strict=True) if not one.fault]
        )
        return [future.result() for future in futures]
    finally:
        conditions.cancelled.set()
        pool.shutdown(cancel_futures=True)
        while not idle.empty():
            idle.get().close()


def _wait_with_progress(futures: Sequence[Future[Graded]]) -> None:
    """Wait for the notebooks, and print how many are done at short intervals, to a log as to a terminal."""
    started = time.monotonic()
    print(f"Notebooks to mark: {len(futures)}", file=sys.stderr)
    while True:
        done, waiting = wait(futures, _PROGRESS_EVERY, FIRST_EXCEPTION)
        for future in done:
            future.result()  # raises what ends the whole run
        if not waiting:
            return
        print(f"Marked {len(done)} of {len(futures)} in {time.monotonic() - started:.0f} s", file=sys.stderr)


def _note_owner(graded: Graded, files: Sequence[str], has_roster: bool) -> None:
    """Add the statuses that say whose work this is. ``files`` are all of this student's for the lab."""
    one = graded.submission
    if one.owner.doubt:
        graded.accidents.append(("unclear owner", one.owner.doubt))
        return
    if has_roster and not one.owner.person:
        graded.accidents.append(("not on roster", "Nobody on the roster has this name or id."))
    graded.rivals = [file for file in files if file != one.file]
    if one.lab and graded.rivals:
        count = len(graded.rivals) + 1
        advice = "Choose one row, or if they are from different people, give each a folder."
        graded.accidents.append(("several files", f"This student has {count} files for this lab. {advice}"))


def _missing(owner: Owner, lab: Lab, found: Sequence[Submission]) -> Submission:
    reason = "No notebook for this lab was found."
    if maybe := [
        one.file for one in found if owner.person in one.owner.candidates and one.lab in {lab, None}
    ]:
        reason += f" It may be {' or '.join(maybe)}."
    return Submission("", lab, fault=("missing", reason), owner=owner)


def _mark(one: Submission, seed: int | None, checker: Checker, *, rerun: bool) -> Graded:
    graded = Graded(one, seed=seed)
    if one.fault or one.lab is None or seed is None:
        graded.accidents += [one.fault] if one.fault else []
        graded.work.other_text = [
            cell.source for cell in one.cells if not cell.is_code and cell.source.strip()
        ]
        graded.work.other_code = [cell.source for cell in one.cells if cell.is_code and cell.source.strip()]
        return graded
    if one.seed not in {None, seed}:
        graded.accidents.append(
            ("wrong seed", f"The notebook has seed {one.seed}. It was marked with {seed}.")
        )
    graded.work = work = submissions.sort_cells(one.cells, one.lab)
    graded.accidents += work.accidents
    if "master copy" not in graded.statuses and (copied := _copying.copied(work, one.lab)):
        graded.accidents.append((COPIED, f"Word for word the model answer: {', '.join(copied)}."))
    try:
        graded.marks = _remembered.mark(work, one.lab, seed, checker, rerun=rerun)
    except ProperLabelsError:
        raise
    except Exception as error:  # such as a process that cannot start; the others must still be marked
        graded.accidents.append((FAILED, f"Marking failed. Run it again. {type(error).__name__}: {error}"))
        return graded
    graded.accidents += graded.marks.accidents
    if not graded.marks.score and not any(work.answers[cell] for cell in one.lab.having("answer")):
        graded.accidents.append(("blank", "No exercise was answered."))
    return graded
