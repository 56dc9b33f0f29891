"""Run one notebook's code, judge each exercise on its own, and explain every lost point.

A wrong answer is replaced by the model answer before the next exercise runs. An exercise that fails is tried
again with the model answers of all earlier ones, and then with the student's own. One pass earns its points.
"""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from nbformat import NotebookNode
from nbgrader.utils import determine_grade

from properlabels.labs import handouts
from properlabels.labs.marking import _kernel
from properlabels.labs.marking._kernel import Outcome
from properlabels.labs.masters import Cell, Lab
from properlabels.labs.submissions import Step, Work

MOST_STOPS = 3  # of added cells, which bounds the time that one notebook can take
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


@dataclass
class Marks:
    """``lost`` has a reason for each failed exercise. ``accidents`` has a status and reason for all else."""

    score: float = 0
    lost: dict[str, str] = field(default_factory=dict)
    accidents: list[tuple[str, str]] = field(default_factory=list)


class _Ran(NamedTuple):
    step: Step
    outcome: Outcome


def mark(work: Work, lab: Lab, seed: int, timeout: int) -> Marks:
    setup = handouts.node(lab.having("setup")[0], seed).source
    with closing(_kernel.Kernel(setup, timeout)) as kernel:
        return _Marker(work, lab, kernel, timeout).run()


class _Marker:
    def __init__(self, work: Work, lab: Lab, kernel: _kernel.Kernel, timeout: int) -> None:
        self._work, self._lab, self._kernel, self._timeout = work, lab, kernel, timeout
        self._marks = Marks()
        self._replaced = False  # whether a model answer stands in for one of the student's

    def run(self) -> Marks:
        ran: list[_Ran] = []  # the student's cells, for exercises that are not judged yet
        stops = 0
        for step in self._work.steps:
            if step.cell is None and stops >= MOST_STOPS:
                self._flag(
                    "timeout", f"After {MOST_STOPS} stops in added cells, the other ones were not run."
                )
            elif step.cell is None or step.cell.role == "answer":
                ran.append(_Ran(step, self._kernel.run(step.source)))
                stops += bool(step.cell is None and ran[-1].outcome.stop)
            elif step.cell.role == "given":
                self._report_stop(_Ran(step, self._kernel.run(f"_judge.run_given({step.source!r})")))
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
        at_once = passed = _passed(check, checked.outcome)
        if answered and not passed and not stopped:
            steps = [one.step for one in ran if not one.outcome.stop]
            versions = ["model", "own"] if self._replaced else ["model"]
            passed = any(self._passes_with(version, steps, check) for version in versions)

        if passed:
            self._marks.score += check.points
        else:
            self._marks.lost[check.name] = _why(ran, checked.outcome) if answered else "not answered."
        for one in ran if passed and not at_once else [checked]:
            self._report_stop(one)
        if at_once or not passed:  # or else the errors came from something that the later try put right
            self._report(ran)
        error = checked.outcome.error
        if not passed and error and error.ename not in {"AssertionError", "NameError", "NotImplementedError"}:
            self._report_error(checked, reason="")

        options = f"replace={not at_once}, keep_own={answered and not stopped}"
        results = self._lab.results(answer)
        self._kernel.run(f"_judge.close_exercise({answer.source!r}, {results!r}, {options})", trusted=True)
        self._replaced |= not at_once

    def _check(self, check: Cell) -> Outcome:
        return self._kernel.run(f"_judge.check({check.source!r})", repeat=False)

    def _passes_with(self, version: str, steps: Sequence[Step], check: Cell) -> bool:
        """Try an exercise with the "model" or "own" version of the earlier ones, and leave no trace."""
        use = f"_judge.use({version!r})"
        sources = [f"_judge.begin_trial({version!r})", use]
        for step in steps:
            sources += [step.source, use]  # again, in case the cell has its own copy of an earlier answer
        if any(self._kernel.run(source, repeat=False).stop for source in sources):
            return False
        outcome = self._check(check)
        if not outcome.stop:
            self._kernel.run("_judge.end_trial()", repeat=False, trusted=True)
        return _passed(check, outcome)

    def _report(self, ran: Sequence[_Ran]) -> None:
        for one in ran:
            self._report_stop(one)
            error = one.outcome.error
            # An added cell may fail only because it was written for an answer that has been replaced.
            excused = one.step.prose or (one.step.cell is None and self._replaced)
            if (
                error
                and error.ename != "NotImplementedError"
                and (error.ename == "LibraryCall" or not excused)
            ):
                self._report_error(one, f"Error in {one.step.place}: {_describe(error)}")

    def _report_error(self, one: _Ran, reason: str) -> None:
        if one.outcome.error and one.outcome.error.ename == "LibraryCall":
            advice = "It is not available in marking: write the code yourself."
            self._flag("library call", f"The library properlabels was imported. {advice}")
        else:
            self._flag("crash", reason)

    def _report_stop(self, one: _Ran) -> None:
        place = one.step.place
        if one.outcome.stop == "timeout":
            self._flag(
                "timeout", f"Stopped after {self._timeout} s in {place}, which may be an endless loop."
            )
        elif one.outcome.stop:
            self._flag("dead kernel", f"The kernel died in {place}. It exited, or ran out of memory.")

    def _flag(self, status: str, reason: str) -> None:
        self._marks.accidents.append((status, reason))


def _passed(check: Cell, outcome: Outcome) -> bool:
    outcome.cell.metadata = handouts.node(check, 0).metadata
    return not outcome.stop and determine_grade(outcome.cell)[0] == check.points


def _why(ran: Sequence[_Ran], checked: Outcome) -> str:
    """If the answer's cell did not finish, the check can only say that a name is missing. Give the cause."""
    unfinished = [one.outcome for one in ran if one.step.cell and (one.outcome.stop or one.outcome.error)]
    undefined = checked.error is not None and checked.error.ename == "NameError"
    outcome = unfinished[-1] if unfinished and undefined else checked
    if outcome.stop or outcome.error is None:
        return "it ran out of time." if outcome.stop == "timeout" else "the kernel died."
    if outcome.error.ename == "NotImplementedError":
        return "it is unfinished: it still raises NotImplementedError."
    return _describe(outcome.error).removeprefix("AssertionError:").strip() or "a check failed."


def _describe(error: NotebookNode) -> str:
    """No traceback, which would show the hidden tests."""
    return " ".join(_COLOUR_CODE.sub("", f"{error.ename}: {error.evalue}").split())[:300]
