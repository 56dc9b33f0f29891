"""Time the calibration metrics and the audit against torchmetrics, and the commands on many classes.

    pip install -e '.[benchmarks]'
    python benchmarks/audit.py [--rows 400000] [--repeats 3]
    python benchmarks/audit.py --classes 1000 --rows 50000

Everything runs on one thread, and a time is the least CPU time of the repeats. The loop computes ECE alone,
where ours is ECE, ACE and MCE. The data is constructed. At full size, a missed target gives exit status 1.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchmetrics
from threadpoolctl import threadpool_limits
from torchmetrics.functional.classification import binary_calibration_error, multiclass_calibration_error

from properlabels import calibration

ROWS, LABELS = 400_000, 80


def constructed(rows: int, labels: int) -> tuple[np.ndarray, np.ndarray]:
    """An overconfident model's single-precision probabilities, and 64-bit targets, as PyTorch gives them."""
    rng = np.random.default_rng(0)
    logits = 2 * rng.standard_normal((rows, labels), np.float32) - 2
    targets = rng.random((rows, labels), np.float32) < 1 / (1 + np.exp(-logits))
    return 1 / (1 + np.exp(-1.2 * logits)), targets.astype(np.int64)


def loop(probs: np.ndarray, targets: np.ndarray, validate: bool = True) -> list[float]:
    columns = zip(torch.from_numpy(probs).T, torch.from_numpy(targets).T, strict=True)
    return [binary_calibration_error(p, y, n_bins=15, validate_args=validate).item() for p, y in columns]


def binned(probs: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
    table = calibration.reliability(probs, targets)
    return [table.ece(None), table.ace(None), table.mce(None)]


def seconds(work: Callable[[], Any], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def megabytes(work: Callable[[], Any]) -> float:
    """The most memory that numpy and Python hold at once, beyond the input."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def top_label(rows: int, classes: int, repeats: int, folder: Path) -> bool:
    """Save two overconfident models' predictions, and time the top-label ECE. True if ours is no slower."""
    rng = np.random.default_rng(0)
    logits, labels = 2 * rng.standard_normal((rows, classes), np.float32), rng.integers(classes, size=rows)
    logits[np.arange(rows), labels] += 4  # with which their softmax is the true distribution
    np.save(folder / "logits.npy", 1.5 * logits)
    np.save(folder / "b.npy", torch.from_numpy(1.2 * logits).softmax(1).numpy())
    np.save(folder / "a.npy", probs := torch.from_numpy(1.5 * logits).softmax(1).numpy())
    np.save(folder / "labels.npy", labels)
    tensors = torch.from_numpy(probs), torch.from_numpy(labels)
    ours, peer = (
        seconds(work, repeats)
        for work in (
            lambda: calibration.ece(*calibration.top_label(*tensors)),
            lambda: multiclass_calibration_error(*tensors, classes),
        )
    )
    print(f"Top-label ECE takes {ours:.3f} CPU seconds, and torchmetrics' {peer:.3f}.\n")
    return ours <= peer


# A child starts with its parent's peak memory, so a small process stands between this one and the command.
_MEASURE = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "properlabels", *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def many_classes(rows: int, classes: int, repeats: int) -> int:
    """Run each command as a user would. Memory is the whole process's, the interpreter included."""
    commands = [
        "audit a.npy labels.npy",
        "audit logits.npy labels.npy --logits",
        "compare a.npy b.npy labels.npy",
        "recalibrate b.npy --fit a.npy labels.npy --output mended.npy",
    ]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        met = top_label(rows, classes, repeats, Path(folder))
        print("| Command | Input MB | CPU seconds | Peak MB |\n|---|--:|--:|--:|")
        for command in commands:
            words = [*command.split(), "--task", "multiclass"]
            given = sum(Path(folder, word).stat().st_size for word in words if Path(folder, word).exists())
            said = subprocess.check_output(
                [sys.executable, "-c", _MEASURE, *words], cwd=folder, env=one_thread
            )
            spent, peak = map(float, said.split())
            print(f"| `{command}` | {given / 1e6:.0f} | {spent:.0f} | {peak / 1e6:.0f} |", flush=True)
            met = met and peak <= 4 * given
    return int(rows * classes >= 50_000_000 and not met)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=ROWS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--classes", type=int, help="measure multi-class work on this many classes instead")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "torch.searchsorted")
    torch.set_num_threads(1)
    if args.classes:
        return many_classes(args.rows, args.classes, args.repeats)
    probs, targets = constructed(args.rows, LABELS)
    few = probs[:2000], targets[:2000]
    np.testing.assert_allclose(binned(*few)[0], loop(*few), atol=1e-4)
    calibration.audit(*few, resamples=20)  # loads SciPy, so that its threads are limited too
    print(f"{platform.machine()}, numpy {np.__version__}, torchmetrics {torchmetrics.__version__}\n")
    print("| Work | Rows x labels | CPU seconds | Peak MB |\n|---|---|--:|--:|")

    def row(name: str, work: Callable[..., Any], *data: np.ndarray, traced: bool = True) -> float:
        spent = seconds(partial(work, *data), args.repeats)
        memory = f"{megabytes(partial(work, *data)):.0f}" if traced else ""
        print(f"| {name} | {len(data[0]):,} x {data[0].shape[1]:,} | {spent:.2f} | {memory} |", flush=True)
        return spent

    with threadpool_limits(1):
        peer = row("torchmetrics loop, ECE", loop, probs, targets, traced=False)
        by_label = np.asfortranarray(probs), np.asfortranarray(targets)
        tuned = row(
            "The same, unchecked, on contiguous columns",
            partial(loop, validate=False),
            *by_label,
            traced=False,
        )
        del by_label
        row("ECE, ACE and MCE", binned, probs[: args.rows // 10], targets[: args.rows // 10])
        ours = row("ECE, ACE and MCE", binned, probs, targets)
        sizes = (args.rows // 10, args.rows)
        audit, _ = (row("Default audit", calibration.audit, probs[:n], targets[:n]) for n in sizes)
        row("Default audit", calibration.audit, *constructed(max(args.rows // 200, 1), args.rows // 100))
    print(f"\nBinned metrics: {peer / ours:.1f} times the loop's speed (target: at least 3).")
    print(f"Against the unchecked loop on contiguous columns: {tuned / ours:.1f} times.")
    print(f"Audit of a tenth of the rows: {audit / peer:.1f} times the loop's time (target: at most 10).")
    return int(args.rows >= ROWS and (peer < 3 * ours or audit > 10 * peer))


if __name__ == "__main__":
    raise SystemExit(main())
