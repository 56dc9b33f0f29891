"""The function that a worker runs: runs in, records out. It never touches a results folder."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from properlabels import plugins
from properlabels.errors import DataError, DivergedError
from properlabels.experiments.base import Context, Experiment, Outcome
from properlabels.records import Record, Run, Status, codec, provenance
from properlabels.training import devices


class Result(NamedTuple):
    """A run's record and, if it was asked for, the content of its file of predictions."""

    record: Record
    predictions: bytes | None = None


def compute(
    experiment: Experiment, runs: Sequence[Run], context: Context, with_predictions: bool = False
) -> list[Result]:
    """Compute a group of runs, and give each a record, even if it fails.

    A missing device or data set is the machine's fault and not the run's, so those errors are raised.
    """
    devices.check(context.device)
    provenance.code()  # read before the run, since the files may change while it lasts
    plugins.activate(context.plugins)
    for dataset, expected in {(run.dataset, run.data) for run in runs}:
        if (found := experiment.fingerprint(dataset, context)) != expected:
            raise DataError(f"A worker's copy of {dataset} has digest {found}; the grid's has {expected}.")
    started = time.perf_counter()
    outcomes: Sequence[Outcome | Exception]
    try:
        with devices.fixed_threads(context.threads), devices.repeatable_gpu():
            outcomes = experiment.compute_group(runs, context)
    except DataError:
        raise
    except SystemExit as error:
        outcomes = [RuntimeError(f"The run called sys.exit({error.code!r}).")] * len(runs)
    except Exception as error:
        outcomes = [error] * len(runs)
    origin = provenance.describe(context.device, (time.perf_counter() - started) / len(runs), context.threads)
    results = []
    for run, outcome in zip(runs, outcomes, strict=True):
        kept = outcome.predictions if with_predictions and isinstance(outcome, Outcome) else None
        results.append(Result(_record(run, outcome, origin), kept.to_npz() if kept else None))
    return results


def _record(run: Run, outcome: Outcome | Exception, origin: dict[str, object]) -> Record:
    if isinstance(outcome, Outcome):
        try:
            metrics = {name: _number(value) for name, value in outcome.metrics.items()}
            # Through the stored form, so that a fresh record equals the one that a later reader gets.
            return codec.decode(codec.encode(Record(run, Status.OK, metrics, outcome.details, None, origin)))
        except (TypeError, ValueError) as error:
            outcome = error
    status = Status.DIVERGED if isinstance(outcome, DivergedError) else Status.FAILED
    return Record(run, status, error=f"{type(outcome).__name__}: {outcome}", provenance=origin)


def _number(value: float | None) -> float | None:
    if value is None or not math.isfinite(value):
        return None
    return value if type(value) is int else float(f"{value:.7g}")
