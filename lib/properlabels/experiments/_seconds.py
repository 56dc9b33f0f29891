"""Turn a run's counted work into seconds. The figures for a GPU are assumptions; none has been measured."""

from collections.abc import Sequence

from properlabels.experiments.base import Context, Experiment, GpuCost
from properlabels.records import Run

_BYTES_A_SECOND = 1.5e12  # half of an H100's 3 TB/s
_FLOPS_32, _FLOPS_16 = 30e12, 200e12
_LAUNCH_SECONDS = 3e-4  # the least that Python needs to queue the kernels of one step
_HOST_CORES = 8

ASSUMED_GPU = (
    f"an H100 that reaches {_BYTES_A_SECOND / 1e12:g} TB/s, {_FLOPS_32 / 1e12:g} TFLOPS in 32 bits and "
    f"{_FLOPS_16 / 1e12:g} in 16, with {_HOST_CORES} cores beside it"
)


def of_runs(
    experiment: Experiment, runs: Sequence[Run], context: Context, workers: int = 1
) -> dict[Run, float]:
    """The seconds of runs that are made together. Each includes its teacher, if that is not among them."""
    seconds = {run: of_run(experiment, run, context, workers) for run in runs}
    for run in runs:
        teacher = experiment.teacher(run)
        if teacher is not None and teacher not in seconds:
            seconds[run] += of_run(experiment, teacher, context, workers)
    return seconds


def of_run(experiment: Experiment, run: Run, context: Context, workers: int = 1) -> float:
    """A run's seconds on one GPU that ``workers`` processes share, or else on its own cores."""
    if context.device != "cpu" and (cost := experiment.gpu_cost(run)):
        return on_gpu(cost) + cost.waiting_seconds / workers
    on_core = experiment.cost(run)
    return on_core.seconds * on_core.slowdown / context.threads  # more than a few threads gain less


def on_gpu(cost: GpuCost) -> float:
    """The seconds of training. Its four kinds of work overlap, so the slowest sets the time."""
    return max(
        cost.flops / (_FLOPS_16 if cost.half else _FLOPS_32),
        cost.bytes_moved / _BYTES_A_SECOND,
        cost.steps * _LAUNCH_SECONDS,
        cost.host_seconds / _HOST_CORES,
    )
