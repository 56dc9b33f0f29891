"""Run one notebook's code, judge each exercise on its own, and explain every lost point.

A wrong answer is replaced by the model answer before the next exercise runs. An exercise that fails is tried
again with the model answers of all earlier ones, and then with the student's own. One pass earns its points.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from properlabels.labs import handouts
from properlabels.labs.marking import _displays
from properlabels.labs.marking._checker import Checker
from properlabels.labs.marking._sandbox import DISK, PROCESSES
from properlabels.labs.marking._student import Outcome, StudentProcess
from properlabels.labs.masters import Cell, Lab
from properlabels.labs.submissions import Step, Work

MOST_STOPS = 3  # of added cells, which bounds the time that one notebook can take

# For each way in which a process can be stopped: why an exercise was lost, and what happened where.
_STOPS = {
    "timeout": ("it ran out of time.", "Stopped after {timeout} s in {place}, which may be an endless loop."),
    "dead kernel": ("the kernel died.", "The kernel died in {place}. It exited or crashed."),
    "out of memory": ("it ran out of memory.", "Stopped in {place}, which needed too much memory."),
    "disk full": ("it filled the disk.", f"Stopped in {{place}}, which wrote more than {DISK} MB of files."),
    "too many processes": (
        "it started too many processes.",
        f"Stopped in {{place}}, which needed more than {PROCESSES} processes or threads.",
    ),
}
_FAILED_IMPORT, _IMPORT_ERRORS = "failed import", {"ImportError", "ModuleNotFoundError"}
#: The statuses that the grader's computer can cause in a notebook that runs well on the student's.
MACHINE_DEPENDENT = {*_STOPS, _FAILED_IMPORT}


@dataclass
class Marks:
    """What a notebook's code earned.

    ``lost`` has a reason for each failed exercise. ``accidents`` has a status and a reason for each crash.
    """

    score: float = 0
    lost: dict[str, str] = field(default_factory=dict)
    accidents: list[tuple[str, str]] = field(default_factory=list)


class _Ran(NamedTuple):
    step: Step
    outcome: Outcome


def mark(work: Work, lab: Lab, seed: int, checker: Checker) -> Marks:
    """Run a student's work in a new process, and have ``checker`` judge each exercise."""
    checker.prepare(lab, seed)
    setup = handouts.node(lab.having("setup")[0], seed).source
    sources = [step.source for step in work.own_steps]
    with closing(StudentProcess(setup, sources, checker.conditions)) as student:
        return _Marker(work, lab, seed, student, checker).run()


class _Marker:
    def __init__(self, work: Work, lab: Lab, seed: int, student: StudentProcess, checker: Checker) -> None:
        self._work, self._lab, self._seed, self._student, self._checker = work, lab, seed, student, checker
        self._marks = Marks()
        self._replaced = False  # whether a model answer stands in for one of the student's

    def run(self) -> Marks:
        ran: list[_Ran] = []  # the student's cells, for exercises that are not judged yet
        stops: list[str] = []  # of added cells
        imports = self._student.do("run_imports", sources=[step.source for step in self._work.own_steps])
        self._report_stop(_Ran(Step(None, "the notebook's imports", ""), imports))
        cells = [(step.cell.role if step.cell else "added", step.source) for step in self._work.steps]
        for step in compress(self._work.steps, _displays.needed(cells)):
            if step.cell is None and len(stops) >= MOST_STOPS:
                self._flag(
                    stops[-1], f"After {MOST_STOPS} stops in added cells, the other ones were not run."
                )
            elif step.cell is None or step.cell.role == "answer":
                outcome = self._student.do("run_cell", source=step.source, locked=step.locked)
                ran.append(_Ran(step, outcome))
                stops += [outcome.stop] if step.cell is None and outcome.stop else []
            elif step.cell.role == "given":
                self._report_stop(_Ran(step, self._student.do("run_given", source=step.source)))
            else:
                ours = {None, self._lab.answer(step.cell)}
                self._judge(step, step.cell, [one for one in ran if one.step.cell in ours])
                ran = [one for one in ran if one.step.cell not in ours]
        self._report(ran)
        return self._marks

    def _judge(self, step: Step, check: Cell, ran: list[_Ran]) -> None:
        answer = self._lab.answer(check)
        checked = _Ran(step, self._check(check))
        answered = bool(self._work.answers[answer])
        stopped = any(one.outcome.stop for one in [*ran, checked] if one.step.cell)
        at_once = passed = checked.outcome == Outcome()
        if answered and not passed and not stopped:
            steps = [one.step for one in ran if not one.outcome.stop]
            versions = ["model", "own"] if self._replaced else ["model"]
            passed = any(self._passes_with(version, steps, checked.step) for version in versions)

        if passed:
            self._marks.score += check.points
        else:
            self._marks.lost[check.name] = (
                _reason_for_loss(ran, checked.outcome) if answered else "not answered."
            )
        for one in ran if passed and not at_once else [checked]:
            self._report_stop(one)
        if at_once or not passed:  # or else the errors came from something that the later try put right
            self._report(ran)
        if not passed and checked.outcome.error not in {
            "",
            "AssertionError",
            "NameError",
            "NotImplementedError",
        }:
            self._report_error(checked, reason="")

        closed = self._student.do(
            "close_exercise",
            model=answer.source,
            results=self._lab.results(answer),
            replace=not at_once,
            keep_own=answered and not stopped,
        )
        self._report_stop(_Ran(step, closed))
        self._replaced |= not at_once

    def _check(self, check: Cell) -> Outcome:
        return self._checker.check(self._lab, self._seed, check, self._student)

    def _passes_with(self, version: str, steps: Sequence[Step], check: Step) -> bool:
        """Try an exercise with the "model" or "own" version of the earlier ones, and leave no trace."""
        use = ("use", {"version": version})
        requests: list[tuple[str, dict[str, str]]] = [("begin_trial", {"version": version}), use]
        for step in steps:  # use them again each time, in case a cell has its own copy of an earlier answer
            requests += [("run_cell", {"source": step.source, "locked": step.locked}), use]
        for method, arguments in requests:
            if (outcome := self._student.do(method, repeat=False, **arguments)).stop:
                break
        else:
            assert check.cell
            outcome = self._check(check.cell)
        self._report_stop(_Ran(check, outcome))
        if not outcome.stop:
            self._student.do("end_trial", repeat=False)
        return outcome == Outcome()

    def _report(self, ran: Sequence[_Ran]) -> None:
        for one in ran:
            self._report_stop(one)
            error = one.outcome.error
            # An added cell may fail only because it was written for an answer that has been replaced.
            excused = one.step.prose or (one.step.cell is None and self._replaced)
            if error in {"LibraryCall", *_IMPORT_ERRORS} or (
                error not in {"", "NotImplementedError"} and not excused
            ):
                self._report_error(one, f"Error in {one.step.place}: {one.outcome.reason}")

    def _report_error(self, one: _Ran, reason: str) -> None:
        if one.outcome.error == "LibraryCall":
            advice = "It is not available in marking: write the code yourself."
            self._flag("library call", f"The library properlabels was imported. {advice}")
        else:
            self._flag(_FAILED_IMPORT if one.outcome.error in _IMPORT_ERRORS else "crash", reason)

    def _report_stop(self, one: _Ran) -> None:
        if stop := one.outcome.stop:
            self._flag(
                stop, _STOPS[stop][1].format(place=one.step.place, timeout=self._checker.conditions.timeout)
            )

    def _flag(self, status: str, reason: str) -> None:
        self._marks.accidents.append((status, reason))


def _reason_for_loss(ran: Sequence[_Ran], checked: Outcome) -> str:
    """The reason for a lost exercise. If a name is missing because its cell failed, that failure is given."""
    unfinished = [one.outcome for one in ran if one.step.cell and (one.outcome.stop or one.outcome.error)]
    outcome = unfinished[-1] if unfinished and checked.error == "NameError" else checked
    if outcome.stop:
        return _STOPS[outcome.stop][0]
    if outcome.error == "NotImplementedError":
        return "it is unfinished: it still raises NotImplementedError."
    return outcome.reason
