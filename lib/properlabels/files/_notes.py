"""Until ``labs`` imports ``files.notes``."""

from properlabels.files.notes import note

__all__ = ["note"]
