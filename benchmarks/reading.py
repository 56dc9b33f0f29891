"""Time the reader on a large CSV file of predictions, against ``pandas.read_csv``.

    python benchmarks/reading.py [--rows 400000] [--repeats 7]

The two readers take turns. A time is the least CPU time of the repeats, summed over threads. The data is
constructed, with ids and 80 single-precision probabilities a row. At full size, more than pandas' time gives
exit status 1.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from properlabels import files

ROWS, LABELS = 400_000, 80


def seconds(read: Callable[[Path], Any], path: Path) -> float:
    start = time.process_time()
    read(path)
    return time.process_time() - start


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=ROWS)
    parser.add_argument("--repeats", type=int, default=7)
    args = parser.parse_args()
    values = np.random.default_rng(0).random((LABELS, args.rows), np.float32)
    columns = {"id": [f"image_{i}" for i in range(args.rows)]} | {
        f"label_{k}": x for k, x in enumerate(values)
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "predictions.csv")
        pyarrow.csv.write_csv(pyarrow.table(columns), path)
        np.testing.assert_allclose(files.read_predictions(path), values.T, rtol=1e-7)
        print(f"{args.rows:,} x {LABELS}, {path.stat().st_size / 1e6:.0f} MB")
        readers = (pd.read_csv, files.read_predictions)
        theirs, ours = np.min(
            [[seconds(read, path) for read in readers] for _ in range(args.repeats)], axis=0
        )
    print(f"pandas {pd.__version__}: {theirs:.2f} s. Ours, with pyarrow {pyarrow.__version__}: {ours:.2f} s.")
    print(f"Ratio: {ours / theirs:.2f} (target: at most 1).")
    return int(args.rows >= ROWS and ours > theirs)


if __name__ == "__main__":
    raise SystemExit(main())
