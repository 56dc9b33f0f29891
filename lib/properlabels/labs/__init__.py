"""The teaching labs, behind the command ``properlabels labs``.

A *master* is the script that holds one lab, with its model answers and hidden tests. ``masters`` reads it,
and ``handouts`` makes the students' notebooks from it. Grading has three jobs, which ``grading.run`` does in
turn:

- ``submissions`` finds the files that were handed in, whose they are, and what each student wrote;
- ``marking`` runs the students' code, and checks it;
- ``gradebook`` writes the marks sheet, the feedback pages, and the totals for a learning platform.
"""
