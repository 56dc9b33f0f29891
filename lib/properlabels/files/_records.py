"""Until ``labs`` imports ``files.records``."""

from properlabels.files.records import read_records as read

__all__ = ["read"]
