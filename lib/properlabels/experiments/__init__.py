"""The experiments, and the runner that computes whichever of their runs have no record.

Each paper has a package here, named after the ``experiment`` of its entry in ``papers.PAPERS``. The package
holds an ``EXPERIMENT``, and its ``protocol`` module follows the paper's section from the data to the scores.
"""

from properlabels.experiments.base import NAMES, PROFILES, Context, Experiment, Selection, get, of_run

__all__ = ["NAMES", "PROFILES", "Context", "Experiment", "Selection", "get", "of_run"]
