"""``properlabels audit``: the calibration of saved predictions, label by label."""

import argparse
import itertools
import re
from pathlib import Path
from typing import TYPE_CHECKING

from properlabels._shared.names import caseless
from properlabels.cli.commands import Subparsers
from properlabels.cli.printing import add_report_options, note_idle, print_report
from properlabels.cli.reading import (
    add_matrix_options,
    groups_of,
    reader_options,
)
from properlabels.cli.rerun import next_command, set_handler
from properlabels.errors import InputError

if TYPE_CHECKING:
    from properlabels.files.matrix import Matrix

_PAIR_LABELS = 256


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
        "--pair-labels",
        type=int,
        default=_PAIR_LABELS,
        metavar="K",
        help="labels checked in pairs (default: 256)",
    )
    add_matrix_options(parser)
    set_handler(parser, _run, ["predictions", "labels"])


def _run(args: argparse.Namespace) -> int:
    from properlabels import audit_report, calibration
    from properlabels._shared.paths import require_writable, write_bytes
    from properlabels.files.matrix import read_pair, require_used

    if args.top is not None and args.top < 0:
        raise InputError(f"--top must be 0 or more; got {args.top}.")
    note_idle(
        args,
        ("--top", args.top is not None and args.json, "--json prints every label"),
        (
            "--pair-labels",
            args.pair_labels != _PAIR_LABELS and args.task == "multiclass",
            "classes are not paired",
        ),
    )
    require_writable([args.html], [args.predictions, args.labels])
    probs, targets = read_pair(args.predictions, args.labels, options := reader_options(args))
    groups = None if args.by is None else groups_of(args.by, probs, targets)
    require_used(options, probs, targets)
    result = calibration.audit(
        probs.to_frame(),
        targets.to_targets(),
        args.bins,
        task=args.task,
        logits=args.logits,
        by=groups,
        resamples=args.resamples,
        seed=args.seed,
        pair_labels=args.pair_labels,
    )
    command = _recalibrating(args, probs, targets)
    if args.html is not None:
        title, reading = f"Calibration of {Path(args.predictions).name}", (*probs.reading, *targets.reading)
        page = audit_report.html(result, title=title, command=command, reading=reading)
        write_bytes(args.html, page.encode(errors="replace"))
    print_report(result.to_dict() if args.json else audit_report.text(result, top=args.top, command=command))
    return 0


def _recalibrating(args: argparse.Namespace, probs: "Matrix", targets: "Matrix") -> str:
    """The command that recalibrates these predictions, or "" if their name says that it wrote them."""
    if re.fullmatch(r"mended(-\d+)?", Path(args.predictions).stem):
        return ""
    names = (f"mended{f'-{k}' if k > 1 else ''}.csv" for k in itertools.count(1))
    output = next(name for name in names if not Path(name).exists())
    words = ["recalibrate", args.predictions, "--fit", "VAL_PREDICTIONS", "VAL_LABELS", "--output", output]
    elsewhere = args.by is not None and caseless(args.by) not in map(caseless, probs.words)
    return next_command(args, words, [probs, targets], by=args.by, by_from=args.labels if elsewhere else None)
