"""Run the students' code, and decide which exercises earn their points.

``grade`` marks a class, and ``_exercises`` one notebook. A notebook runs in a process of its own, inside a
sandbox. The checks run in another process, which asks the student's for values and for the results of calls.
``programs`` holds what runs in the two. ``_student`` and ``_checker`` are the grader's side of each.
"""

from properlabels.labs.marking._course import COPIED, FAILED, PRIVATE, Graded, Options, grade, handed_in
from properlabels.labs.marking._exercises import MACHINE_DEPENDENT

__all__ = ["COPIED", "FAILED", "MACHINE_DEPENDENT", "PRIVATE", "Graded", "Options", "grade", "handed_in"]
