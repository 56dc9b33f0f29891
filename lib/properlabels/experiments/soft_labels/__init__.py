"""Section 5 of the soft-label paper. ``protocol`` has its settings and the steps of a run."""

from properlabels.experiments.soft_labels.experiment import SoftLabels

EXPERIMENT = SoftLabels()
