"""``properlabels merge``: gather the records of several machines in one folder."""

import argparse
import sys

from properlabels.cli.commands import Subparsers


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "merge",
        help="copy the records of other folders into one",
        description="Copy records into one folder. The sources are only read, and a finished run that the "
        "destination already has is kept.",
    )
    parser.add_argument("sources", nargs="+", metavar="FOLDER")
    parser.add_argument("--results-dir", metavar="DIR", help="the destination (default: as for `run`)")
    parser.set_defaults(handler=handle)


def handle(args: argparse.Namespace) -> int:
    from properlabels import locations, records
    from properlabels.errors import RecordError
    from properlabels.records import origin

    incoming = []
    for source in args.sources:
        if not (found := records.load(source)):
            raise RecordError(f"{source} holds no records (EXPERIMENT/PROFILE/DATASET.jsonl).")
        incoming += found
    incoming = origin.with_commits(incoming)
    store = records.Store(args.results_dir or locations.own_results())
    added = store.add(incoming)
    print(f"{added} added, {len(incoming) - added} already there, in {store.folder}")
    if unplaced := sum(not origin.is_committed(record) for record in incoming):
        print(
            f"properlabels: {unplaced} records name no clean commit, so they cannot be published. Merge them "
            "in a clone whose history has the code that made them.",
            file=sys.stderr,
        )
    return 0
