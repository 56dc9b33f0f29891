"""Soft labels from extra supervision, and calibrated multi-label classification.

Nothing is imported here, so that ``from properlabels import losses`` loads torch and nothing heavier.
"""

__version__ = "0.3.0"
