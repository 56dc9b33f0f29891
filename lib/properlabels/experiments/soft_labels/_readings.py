"""The former name of ``readings``, until the report has stopped importing it."""

from properlabels.experiments.soft_labels.readings import *  # noqa: F403
