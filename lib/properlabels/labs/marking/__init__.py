"""Run the students' code, and decide which exercises earn their points."""

from properlabels.labs.marking._course import FAILED, PRIVATE, Graded, Options, grade, handed_in

__all__ = ["FAILED", "PRIVATE", "Graded", "Options", "grade", "handed_in"]
