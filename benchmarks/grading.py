"""Time ``properlabels labs grade`` on a constructed class.

    python benchmarks/grading.py [--students 100] [--jobs 2] [--against CHECKOUT]

The students take the four labs in turn. Each hands in the model answers, except that two in three of them get
one exercise wrong. With ``--against``, another checkout grades the same class, and both must give the same
scores. Taking over a quarter longer than it does gives exit status 1.

CPU time is summed over all processes by sampling them, so it misses the last moments of each.
"""

import argparse
import csv
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from properlabels.labs import handouts, masters

SEED = 2031
SOLUTION = re.compile(r"( *)# BEGIN SOLUTION.*?# END SOLUTION", re.DOTALL)


def hand_in(folder: Path, students: int) -> None:
    labs = [masters.read(script) for script in masters.scripts()]
    for number in range(students):
        lab = labs[number % len(labs)]
        notebook, exercises = handouts.student(lab, SEED), lab.having("answer")
        wrong = exercises[number // len(labs) % len(exercises)] if number % 3 else None
        for node, cell in zip(notebook.cells, lab.cells, strict=True):
            if cell.role == "answer":
                node.source = SOLUTION.sub(r"\1pass", cell.source) if cell == wrong else cell.source
                node.source += f"\n# student {number}"  # equal notebooks would be marked only once
        handouts.write_new(folder, {f"s{number:03}.ipynb": handouts.as_bytes(notebook)})


def grade(checkout: Path, folder: Path, jobs: int) -> tuple[float, float, list[str]]:
    """The wall time, the CPU time and the scores."""
    with tempfile.TemporaryDirectory() as scratch:
        marks = Path(scratch, "marks.csv")
        command = [sys.executable, "-m", "properlabels", "labs", "grade", str(folder), "--output", str(marks)]
        command += ["--seed", str(SEED), "--jobs", str(jobs), "--timeout", "300"]
        environment = os.environ | {"PYTHONPATH": str(checkout / "lib"), "PROPERLABELS_CACHE": scratch}
        started, used = time.monotonic(), {}
        grader = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        while grader.poll() is None:
            for process in (grader, *grader.children(recursive=True)):
                with suppress(psutil.Error):
                    used[process] = sum(process.cpu_times()[:2])
            time.sleep(0.1)
        wall = time.monotonic() - started
        with marks.open(newline="", encoding="utf-8") as stream:
            return wall, sum(used.values()), [row["score"] for row in csv.DictReader(stream) if row["file"]]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--students", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    args = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory() as folder:
        hand_in(Path(folder), args.students)
        for checkout in filter(None, (Path(__file__).parents[1], args.against)):
            results.append(grade(checkout.resolve(), Path(folder), args.jobs))
            print(f"{checkout}: {results[-1][0]:.0f} s, and {results[-1][1]:.0f} s of CPU time", flush=True)
    (wall, _, scores), (other_wall, _, other_scores) = results[0], results[-1]
    if scores != other_scores:
        print(f"The scores differ:\n{scores}\n{other_scores}")
    return int(scores != other_scores or wall > 1.25 * other_wall)


if __name__ == "__main__":
    sys.exit(main())
