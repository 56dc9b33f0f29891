"""``properlabels audit``: the calibration of saved predictions, label by label."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from properlabels._shared.names import caseless
from properlabels.cli.commands import Subparsers
from properlabels.cli.printing import add_report_options, plain_warnings, print_report
from properlabels.cli.reading import (
    add_matrix_options,
    next_command,
    reader_options,
)
from properlabels.errors import InputError

if TYPE_CHECKING:
    from properlabels.files.matrix import Matrix


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "audit",
        help="measure the calibration of your predictions, label by label",
        description="Measure calibration label by label, with intervals and noise floors. Files are CSV, "
        "TSV, xlsx, Parquet, npy or npz, with a row for each example and a column for each label. FILE:NAME "
        "chooses a sheet or an array.",
    )
    parser.add_argument("predictions", metavar="PREDICTIONS", help="probabilities, or logits with --logits")
    parser.add_argument(
        "labels",
        metavar="LABELS",
        help="0 or 1, and blank where unknown; with --task multiclass, a column of classes, one-hot or votes",
    )
    parser.add_argument("--by", metavar="COLUMN", help="also audit each subgroup that this column names")
    parser.add_argument("--top", type=int, metavar="N", help="print only the N worst labels in the table")
    add_report_options(parser)
    parser.add_argument(
        "--pair-labels", type=int, default=256, metavar="K", help="labels checked in pairs (default: 256)"
    )
    add_matrix_options(parser)
    parser.set_defaults(handler=_run)


def _groups(by: str, *tables: "Matrix") -> list[str]:
    """Each row's subgroup, from whichever file has the column. If both have it, they must agree."""
    found = [(x, cells) for x in tables for name, cells in x.words.items() if caseless(name) == caseless(by)]
    if not found:
        raise InputError(f"--by: neither file has a column {by!r}.")
    (first, groups), (last, others) = found[0], found[-1]
    if (differ := groups != others).any():
        i = int(differ.argmax())
        raise InputError(f"{last.place(i)}: {by!r} is {others[i]!r}, but {groups[i]!r} in {first.place(i)}.")
    return list(groups)


@plain_warnings
def _run(args: argparse.Namespace) -> int:
    from properlabels import audit_report, calibration
    from properlabels._shared.paths import require_writable, write_bytes
    from properlabels.files.matrix import read_pair

    if args.top is not None and args.top < 0:
        raise InputError(f"--top must be 0 or more; got {args.top}.")
    require_writable([args.html], [args.predictions, args.labels])
    options = replace(
        reader_options(args), ignore=args.ignore if args.by is None else [*args.ignore, args.by]
    )
    probs, targets = read_pair(args.predictions, args.labels, options)
    result = calibration.audit(
        probs.to_frame(),
        targets.to_targets(),
        args.bins,
        task=args.task,
        logits=args.logits,
        by=None if args.by is None else _groups(args.by, probs, targets),
        resamples=args.resamples,
        seed=args.seed,
        pair_labels=args.pair_labels,
    )
    words = [
        "recalibrate",
        args.predictions,
        "--fit",
        "VAL_PREDICTIONS",
        "VAL_LABELS",
        "--output",
        "mended.csv",
    ]
    command = next_command(args, words, logits=args.logits, ignore=list(options.ignore))
    if args.html is not None:
        title = f"Calibration of {Path(args.predictions).name}"
        write_bytes(
            args.html, audit_report.html(result, title=title, command=command).encode(errors="replace")
        )
    print_report(result.to_dict() if args.json else audit_report.text(result, top=args.top, command=command))
    return 0
