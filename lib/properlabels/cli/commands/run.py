"""``properlabels run``: compute the missing runs of a grid."""

import argparse
import sys
from pathlib import Path

from properlabels import papers
from properlabels.cli import options
from properlabels.cli.commands import Subparsers

OUT_OF_TIME = 3


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "run",
        help="compute the runs of an experiment that have no record",
        description="Compute the runs that have no record. Repeat a selecting option to give several values; "
        "leave it out for all that the profile has. The status is 1 if a run failed or diverged, and 3 if "
        "--max-minutes left runs to do.",
    )
    parser.add_argument("experiment", help=" or ".join(paper.experiment for paper in papers.PAPERS.values()))
    parser.add_argument("--dataset", action="append", default=[], metavar="D")
    parser.add_argument("--method", action="append", default=[], metavar="M")
    parser.add_argument("--seed", action="append", default=[], type=int, metavar="S")
    parser.add_argument("--train-size", action="append", default=[], type=int, metavar="N")
    parser.add_argument("--backbone", action="append", default=[], metavar="B")
    parser.add_argument("--study", metavar="NAME", help="a sweep, in place of the headline grid")
    parser.add_argument(
        "--option",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting such as lambda=0.8, or PLUGIN.PARAMETER=VALUE; repeat a name to sweep it",
    )
    options.add_job_options(parser)
    parser.add_argument(
        "--threads",
        type=int,
        default=1,
        metavar="N",
        help="cores for each multi-label run that trains a whole network (default: 1)",
    )
    parser.add_argument(
        "--max-minutes", type=float, metavar="M", help="stop within this time; the same command resumes"
    )
    parser.add_argument(
        "--predictions-dir", metavar="DIR", help="save each run's test predictions, for audit and compare"
    )
    parser.add_argument("--dry-run", action="store_true", help="count the runs and estimate their cost")
    parser.set_defaults(handler=handle)


def handle(args: argparse.Namespace) -> int:
    from properlabels.experiments.deadline import Deadline

    deadline = Deadline(args.max_minutes)  # before torch is imported, which can take a minute on a cluster

    from properlabels import experiments, plugins
    from properlabels.experiments import estimate, plan, pools, runner
    from properlabels.experiments.options import parse
    from properlabels.training import devices

    experiment = experiments.get(args.experiment)
    selection = experiments.Selection(
        args.profile,
        args.dataset,
        args.method,
        args.seed,
        args.train_size,
        args.backbone,
        args.study,
        parse(args.option),
    )
    data_dir = Path(args.data_dir).expanduser().absolute() if args.data_dir else None
    context = experiments.Context(data_dir, args.device, plugins.read(args.plugin), threads=args.threads)
    stores = runner.stores_for(args.results_dir)
    if args.dry_run:
        devices.check(args.device, here=False)
        planned = plan.make(experiment, selection, context)
        workers = pools.default_workers(args.device, args.threads) if args.workers is None else args.workers
        print(estimate.describe(planned, stores, max(1, workers), args.max_minutes))
        return 0
    report = runner.run(
        experiment,
        selection,
        context,
        results_dir=args.results_dir,
        workers=args.workers,
        scheduler=args.scheduler,
        verbose=True,
        max_minutes=deadline,
        predictions_dir=args.predictions_dir,
    )
    print(
        f"{report.computed} computed, {len(report.records) - report.computed} reused, in {stores[0].folder}"
    )
    for record in report.unsuccessful:
        print(f"properlabels: {record.status}: {record.run}: {record.error}", file=sys.stderr)
    if report.unfinished:
        left = len(report.unfinished)
        print(f"properlabels: out of time, with {left} runs to do. Repeat the command.", file=sys.stderr)
        return OUT_OF_TIME
    return 1 if report.unsuccessful else 0
