"""``properlabels compare``: whether model B beats model A on the same rows."""

import argparse
import math
import os
import sys
from typing import TYPE_CHECKING

from properlabels.cli.commands import Subparsers
from properlabels.cli.printing import add_report_options, note_idle, print_report
from properlabels.cli.reading import (
    add_matrix_options,
    reader_options,
)
from properlabels.cli.rerun import next_command, set_handler
from properlabels.errors import InputError, unknown

if TYPE_CHECKING:
    from properlabels.calibration import Difference

_FEWEST_ROWS = 30
_ERRORS = ("ece", "ace", "mce", "smooth_ece")


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "compare",
        help="say whether model B beats model A, with intervals",
        description="Score two models on the same rows, and give each difference, B minus A, with a 95% "
        "interval. Files are read as by the audit command.",
    )
    parser.add_argument("a", metavar="A", help="the predictions to beat")
    parser.add_argument("b", metavar="B", help="the new model's predictions")
    parser.add_argument("labels", metavar="LABELS", help="the labels, as for audit")
    parser.add_argument(
        "--fail-if-worse",
        action="append",
        default=[],
        metavar="METRIC",
        help="exit with 1 if the whole interval says that B is worse, as in ece or log_loss, and with 2 if "
        "the rows are too few to tell; repeatable",
    )
    add_report_options(parser)
    add_matrix_options(parser)
    parser.add_argument("--logits-in", choices=["A", "B"], help="only this one holds logits")
    set_handler(parser, _run, ["a", "b", "labels"])


def _run(args: argparse.Namespace) -> int:
    from properlabels import audit_report, calibration
    from properlabels._shared.paths import require_writable, write_bytes
    from properlabels.files.matrix import read_comparison, require_used

    _check_gates(args.fail_if_worse, args.task == "multiclass")
    if args.logits and args.logits_in:
        raise InputError("Pass --logits if both files hold logits, or --logits-in if one does.")
    require_writable([args.html], [args.a, args.b, args.labels])
    logits = (args.logits or args.logits_in == "A", args.logits or args.logits_in == "B")
    names = (args.a, args.b)
    note_idle(args)
    a, b, targets = read_comparison(args.a, args.b, args.labels, options := reader_options(args), logits)
    require_used(options, a, b, targets)
    result = calibration.compare(
        a.to_frame(),
        b.to_frame(),
        targets.to_targets(),
        args.bins,
        task=args.task,
        logits=logits,
        resamples=args.resamples,
        seed=args.seed,
    )
    gates = {name: result.metrics[name] for name in args.fail_if_worse}
    if blind := [name for name, found in gates.items() if math.isnan(found.low)]:
        raise InputError(f"{blind[0]} has no interval to gate on. It needs two known rows, and resamples.")
    command = next_command(args, ["audit", args.b, args.labels], [b, targets], logits=logits[1])
    if args.html is not None:
        reading = (*a.reading, *b.reading, *targets.reading)
        page = audit_report.comparison_html(result, names=names, command=command, reading=reading)
        write_bytes(args.html, page.encode(errors="replace"))
    worse = {name: found for name, found in gates.items() if found.verdict == "worse"}
    try:
        print_report(
            result.to_dict()
            if args.json
            else audit_report.comparison_text(result, names=names, command=command)
        )
    except BrokenPipeError:  # a reader that has seen enough, such as `head`, must not change the verdict
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    for name, found in worse.items():
        interval = f"95% interval {found.low:+.4g} to {found.high:+.4g}"
        print(
            f"properlabels: B is worse in {name}, by {found.difference:+.4g} ({interval}).", file=sys.stderr
        )
    if not worse and (open_ := [name for name in gates if _too_few_rows(name, gates[name], result.rows)]):
        found = gates[open_[0]]
        raise InputError(
            f"{result.rows:,} rows are too few to pass B: its {open_[0]} is {found.b:.4g} against "
            f"{found.a:.4g}, "
            f"and the difference could be anything from {found.low:+.4g} to {found.high:+.4g}. Add rows."
        )
    return 1 if worse else 0


def _too_few_rows(name: str, found: "Difference", rows: int) -> bool:
    """Whether a gate is undecided for want of rows: there are few, or B's higher loss may be double."""
    if found.verdict != "undecided" or found.low == found.high:
        return False
    return rows < _FEWEST_ROWS or (
        name in ("log_loss", "brier") and found.difference > 0 and found.high > found.a
    )


def _check_gates(names: list[str], multiclass: bool) -> None:
    scope, decisions = ("macro", "accuracy") if multiclass else ("pooled", "hamming")
    known = [*_ERRORS, "log_loss", "brier", decisions, *(f"{error}_{scope}" for error in _ERRORS)]
    for name in names:
        if name not in known:
            raise unknown("metric", name, known)
