"""Time to load records and draw their tables, at multiples of the published number. Run it when idle.

The larger folders are copies of the published records under other seeds, in a temporary folder.
"""

import tempfile
import time
from dataclasses import replace

from properlabels import locations, records
from properlabels.claims.cmll import contrasts
from properlabels.records import provenance
from properlabels.report.cmll import tables
from properlabels.report.soft import items


def draw(found: list[records.Record]) -> None:
    selection = items.published(found)
    for item in items.ITEMS.values():
        if item.name.startswith("Table"):
            item.draw(selection)
    for study in (None, "wide"):
        tables.scores_by_task(contrasts.study(study, found))


def main() -> None:
    published = records.load(locations.published_results())
    draw(published)  # imports and caches
    print(f"{provenance.hardware()}\n")
    print("| Records | Load (s) | Tables (s) | Both, a record (µs) |\n|--:|--:|--:|--:|")
    for copies in (1, 3, 10):
        with tempfile.TemporaryDirectory() as folder:
            records.Store(folder).add(
                replace(record, run=replace(record.run, seed=record.run.seed + 1000 * copy))
                for copy in range(copies)
                for record in published
            )
            started = time.perf_counter()
            found = records.load(folder)
            loaded = time.perf_counter()
            draw(found)
            ended = time.perf_counter()
        each = 1e6 * (ended - started) / len(found)
        print(f"| {len(found):,} | {loaded - started:.2f} | {ended - loaded:.2f} | {each:.0f} |")


if __name__ == "__main__":
    main()
