"""``properlabels claims``: run every check, and print the ledger."""

import argparse
import json

from properlabels.cli.commands import Subparsers


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("claims", help="check every claim, and print its verdict")
    parser.add_argument(
        "ids", nargs="*", metavar="ID", help="only these claims, with their evidence, such as soft/order-uci"
    )
    parser.add_argument("--json", action="store_true", help="with statements, evidence, effects and repairs")
    parser.set_defaults(handler=handle)


def handle(args: argparse.Namespace) -> int:
    from properlabels.claims import ledger, text

    entries = ledger.check_all(args.ids)
    print(json.dumps(entries, indent=2) if args.json else text.ledger(entries, evidence=bool(args.ids)))
    return 0
