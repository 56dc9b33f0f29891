"""``properlabels book``: execute the notebooks and build the site."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from properlabels.cli import options
from properlabels.cli.commands import Subparsers


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "book",
        help="execute the notebooks and build the book",
        description="Execute every notebook and write DIR/html. The profile is that of the live chapters; "
        "the published records are shown at any profile.",
    )
    parser.add_argument("--output", default="_build", metavar="DIR", help="default: _build")
    parser.add_argument("--only", action="append", default=[], metavar="PAGE", help="preview this page alone")
    parser.add_argument(
        "--reuse",
        action="store_true",
        help="with --only: keep a page's outputs if only its prose has changed",
    )
    parser.add_argument(
        "--strict",
        action="store_true",
        help="fail if the records overturn a sentence, or a twin has outdated numbers",
    )
    parser.add_argument(
        "--pyodide",
        type=Path,
        metavar="DIR",
        help="a Pyodide distribution for the site to serve (default: readers use Pyodide's CDN)",
    )
    options.add_job_options(parser)
    parser.set_defaults(handler=handle)


def handle(args: argparse.Namespace) -> int:
    from properlabels import locations
    from properlabels.book import build

    given = {
        "profile": args.profile,
        "data_dir": args.data_dir and _absolute(args.data_dir),
        "results_dir": args.results_dir and _absolute(args.results_dir),
        "device": args.device,
        "workers": args.workers,
        "scheduler": args.scheduler,
        "plugin_files": [_absolute(path) for path in args.plugin] or None,
    }
    parameters = {name: value for name, value in given.items() if value is not None}
    additions = _additions(args)
    if not args.only:
        _prepare(parameters)
    output = Path(_absolute(args.output))
    source = locations.book_source()
    first_page = build.build(
        source, output, parameters, args.only, reuse=args.reuse, strict=args.strict, additions=additions
    )
    print(first_page)
    return 0


def _additions(args: argparse.Namespace) -> list[Callable[[Path], None]]:
    """What goes into the site beside its pages. A Pyodide that lacks a package is refused now."""
    from properlabels._shared import pyodide
    from properlabels.book.examples import pages
    from properlabels.labs import masters, site

    additions: list[Callable[[Path], None]] = []
    if distribution := args.pyodide and pyodide.Distribution(args.pyodide):
        distribution.files(pages.MODULES)
        additions.append(lambda html: pages.serve_pyodide(html, args.pyodide))
    if site.can_build() and (not args.only or "labs" in args.only):
        labs = [masters.read(script) for script in masters.scripts()]
        if distribution:
            distribution.files(site.modules(labs))
        additions.append(lambda html: site.write(html / site.IN_BOOK, labs, 0, distribution))
    return additions


def _absolute(path: str) -> str:
    """Notebooks run in the staging folder."""
    return os.path.abspath(os.path.expanduser(path))


def _prepare(parameters: dict[str, Any]) -> None:
    """Find every mistake first. Then compute any long grid here, where its progress can be seen."""
    from properlabels import experiments, records
    from properlabels.book.parameters import read
    from properlabels.experiments import plan
    from properlabels.training import devices

    jobs = [read(name, parameters) for name in experiments.NAMES]
    for job in jobs:
        devices.check(job.context.device, here=job.scheduler is None)
        plan.make(job.experiment, job.selection, job.context).require_data()
    if parameters["profile"] != "quick":
        for job in jobs:
            job.run()
    records.load(parameters.get("results_dir"))  # refuses an absent folder or a damaged record
