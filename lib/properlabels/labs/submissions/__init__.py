"""What was handed in: which files there are, whose they are, and what the student wrote in each.

``collect`` reads a folder, and matches its files to the roster if there is one. ``sort_cells`` then separates
a student's work from the lab around it. No student's code is run here.
"""

from properlabels.labs.submissions._folder import Submission, collect
from properlabels.labs.submissions._names import mention
from properlabels.labs.submissions._owners import Owner
from properlabels.labs.submissions._roster import (
    BLACKBOARD,
    CANVAS,
    MOODLE,
    PLAIN,
    WORKSHEET,
    Person,
    Roster,
    read_roster,
)
from properlabels.labs.submissions._seeds import class_seeds, remember_seed
from properlabels.labs.submissions._work import Step, Work, sort_cells

__all__ = [
    "BLACKBOARD",
    "CANVAS",
    "MOODLE",
    "PLAIN",
    "WORKSHEET",
    "Owner",
    "Person",
    "Roster",
    "Step",
    "Submission",
    "Work",
    "class_seeds",
    "collect",
    "mention",
    "read_roster",
    "remember_seed",
    "sort_cells",
]
