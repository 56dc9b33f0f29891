"""Options that several subcommands share."""

import argparse


def add_job_options(parser: argparse.ArgumentParser) -> None:
    """How big the runs are, and where they are computed and kept."""
    add = parser.add_argument
    add("--profile", default="quick", metavar="P", help="quick (the default), reduced, paper or recovered")
    add("--data-dir", metavar="DIR", help="the data sets (default: $PROPERLABELS_DATA)")
    add("--results-dir", metavar="DIR", help="the records (default: beside the published ones)")
    add("--device", default="cpu", metavar="DEV", help="cpu (the default), cuda or cuda:N")
    add("--workers", type=int, metavar="N", help="local processes (default: one a core; 0: this process)")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler, in place of local processes")
    add("--plugin", action="append", default=[], metavar="FILE", help="a file of your own methods or data")
