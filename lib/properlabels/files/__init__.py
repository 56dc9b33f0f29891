"""Read and write users' tables: CSV, TSV, xlsx, Parquet, npy and npz. Nothing is ever unpickled.

``book.xlsx:Sheet`` and ``arrays.npz:name`` choose one part of a file. A reader that leaves something out,
such as a title row, says so with a :class:`FileNote` warning.
"""

from properlabels.files.matrix import read_predictions, read_predictions_and_labels
from properlabels.files.notes import FileNote
from properlabels.files.writing import write_table

__all__ = ["FileNote", "read_predictions", "read_predictions_and_labels", "write_table"]
