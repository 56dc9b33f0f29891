"""One run of ``labs grade``: from a folder of submissions to the marks, the feedback and the totals."""

from collections.abc import Sequence
from pathlib import Path

from properlabels.labs import gradebook, marking, submissions
from properlabels.labs.masters import Lab


def run(
    folder: Path, files: gradebook.Files, labs: Sequence[Lab], due: Sequence[Lab], options: marking.Options
) -> bool:
    """Grade the submissions in ``folder``, and return whether the grader itself worked without a fault.

    If no lab is ``due``, those that anyone handed in are. Whatever can be refused is refused before the
    marking, which takes minutes.
    """
    book = gradebook.Gradebook(files, labs)
    students, found = submissions.collect(folder, labs, book.roster, skip=book.paths)
    due = due or marking.handed_in(found, labs)
    book.require_room(due)
    results = marking.grade(students, found, due, options)
    book.write(results, due)
    return not any(marking.FAILED in graded.statuses for graded in results)
