"""Until ``labs`` imports ``files.cells``."""

from properlabels.files.cells import as_number as number
from properlabels.files.cells import keyword

__all__ = ["keyword", "number"]
