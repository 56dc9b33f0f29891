"""What grading writes: the marks sheet, a feedback page for each student, and totals to import.

The instructor types marks for the written answers into the sheet, and grades again. So the sheet is also an
input, and all that was typed into it is carried over. ``Gradebook`` is the place to start reading.
"""

from properlabels.labs.gradebook._outputs import Files, Gradebook

__all__ = ["Files", "Gradebook"]
