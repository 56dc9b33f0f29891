"""``properlabels results``: list records, or make a table of them."""

import argparse
import csv
import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from properlabels.cli.commands import Subparsers
from properlabels.errors import InputError, RecordError, unknown

if TYPE_CHECKING:
    from properlabels.records import Record

_FILTERS = ("experiment", "profile", "dataset", "method")


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "results",
        help="list the recorded runs, or make a table of them",
        description="Count the recorded runs, list them, or average them over seeds. Repeat a selecting "
        "option to give several values. An experiment's name includes its runs with changed options.",
    )
    parser.add_argument("--results-dir", metavar="DIR", help="the records (default: the published ones)")
    for name in _FILTERS:
        parser.add_argument(f"--{name}", action="append", default=[], metavar=name[0].upper())
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--csv", action="store_true", help="one row a run, in place of a count")
    form.add_argument("--table", choices=["text", "csv", "latex"], help="means over seeds, in this format")
    parser.add_argument(
        "--metric", action="append", default=[], metavar="NAME", help="for --table (default: the paper's)"
    )
    parser.set_defaults(handler=handle)


def handle(args: argparse.Namespace) -> int:
    from properlabels.records import store

    if args.metric and not args.table:
        raise InputError("--metric belongs to --table. Add --table text, csv or latex.")
    records, damage = store.scan(args.results_dir)
    for name in _FILTERS:
        records = _selected(records, name, getattr(args, name))
    if args.table:
        if damage:  # a mean without its run would be wrong
            raise RecordError(f"{damage[0]} Repeat the `properlabels run` that made the file, to mend it.")
        _write_table(records, args.metric, args.table)
    elif args.csv:
        _write_rows(records)
    else:
        _write_counts(records)
    for line in damage:
        print(f"properlabels: {line} It is not listed; repeat its `properlabels run`.", file=sys.stderr)
    return 1 if damage else 0


def _selected(records: "list[Record]", field: str, wanted: Sequence[str]) -> "list[Record]":
    def names(record: "Record") -> set[str]:
        name = getattr(record.run, field)
        return {name, name.removesuffix("-custom")} if field == "experiment" else {name}

    present = {name for record in records for name in names(record)}
    for name in wanted:
        if name not in present:
            raise unknown(f"{field} among these records", name, sorted(present))
    return [record for record in records if not wanted or names(record) & set(wanted)]


def _write_table(records: "list[Record]", metrics: Sequence[str], form: str) -> None:
    from properlabels.report.own_runs import Table

    table = Table(records, metrics)
    if form == "csv":
        sys.stdout.write(table.numbers().to_csv(index=False, lineterminator="\n", float_format="%.7g"))
    elif form == "latex":
        from properlabels.report import latex

        sys.stdout.write(latex.table(table.means(), caption=table.caption))
    else:
        print(table.caption, table.text().to_string(index=False), sep="\n")


def _write_rows(records: "list[Record]") -> None:
    from properlabels._shared.formulas import guarded
    from properlabels.records import frames

    columns, rows = frames.to_rows(records)
    writer = csv.DictWriter(sys.stdout, columns, lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow(
            {name: guarded(cell) if isinstance(cell, str) else cell for name, cell in row.items()}
        )


def _write_counts(records: "list[Record]") -> None:
    counts = Counter((r.run.experiment, r.run.profile, r.run.dataset, r.status) for r in records)
    for (experiment, profile, dataset, status), count in sorted(counts.items()):
        print(f"{experiment:<24} {profile:<8} {dataset:<14} {count:>6} {status}")
    print(f"{len(records)} runs. Add --csv for one row a run, or --table for means over seeds.")
