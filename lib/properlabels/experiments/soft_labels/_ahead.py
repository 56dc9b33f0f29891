"""The CPU's share of the coming runs, done on other cores while a GPU trains.

Initial weights are drawn in threads, since numpy does that without the interpreter's lock. GLLE and LIB need
processes. Those are plain subprocesses, because a Dask or loky worker cannot use ``multiprocessing``.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import properlabels
from properlabels.errors import ProperLabelsError
from properlabels.experiments.soft_labels import grid, supervision, world
from properlabels.experiments.soft_labels.methods import Sample
from properlabels.records import Run
from properlabels.training.mlp.network import Floats, Network, draw_network

_SLOW_METHODS = ("glle", "lib")
_PROCESSES = 4  # enough to stay ahead of one GPU; each may hold several n x n matrices
_GROUPS_OF_WEIGHTS = 2  # this one and the next: a group's weights can take 0.8 GB


class Ahead:
    """Work that has been started for the groups of runs that this process computes next."""

    def __init__(self) -> None:
        self._labellers, self._drawers = ThreadPoolExecutor(_PROCESSES), ThreadPoolExecutor(2)
        self._futures: dict[Hashable, Future[Any]] = {}
        self._children: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    def start(self, groups: Sequence[Sequence[Run]], truth: world.World) -> None:
        """Begin what these groups need and nobody has begun, and forget all else."""
        wanted: dict[Hashable, Callable[[], Future[Any]]] = {}
        for position, group in enumerate(groups):
            for run in group:
                if run.method in _SLOW_METHODS:
                    wanted[run] = partial(self._labellers.submit, self._enhance, run, truth)
                if position < _GROUPS_OF_WEIGHTS:
                    key = _network_key(run, truth)
                    wanted[key] = partial(self._drawers.submit, draw_network, *key)
        for stale in self._futures.keys() - wanted.keys():
            self._futures.pop(stale).cancel()
        self._futures |= {key: submit() for key, submit in wanted.items() if key not in self._futures}

    def labels(self, run: Run) -> Floats | None:
        """Wait for a slow method's labels. None for any other method."""
        return self._futures[run].result() if run in self._futures else None

    def weights(self, run: Run, truth: world.World) -> Network:
        """Wait for the initial weights, which all runs of a seed and shape share."""
        network: Network = self._futures[_network_key(run, truth)].result()
        return network

    def close(self) -> None:
        self._closed = True
        for pool in (self._labellers, self._drawers):
            pool.shutdown(wait=False, cancel_futures=True)
        for child in list(self._children):
            child.kill()

    def _enhance(self, run: Run, truth: world.World) -> Floats:
        sample: Sample = supervision._sample(run, truth, supervision._trial(run, truth))
        folders = [str(Path(properlabels.__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
        with subprocess.Popen(
            [sys.executable, "-m", f"{__package__}._enhance"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, folders))},
        ) as child:
            self._children.add(child)
            if self._closed:
                child.kill()
            output, errors = child.communicate(pickle.dumps((run.method, sample)))
            self._children.discard(child)
        if child.returncode:
            cause = (
                errors.decode(errors="replace").strip().rpartition("\n")[2] or "perhaps for lack of memory"
            )
            raise ProperLabelsError(f"The process that made {run.method}'s labels died: {cause}.")
        answer: Floats | Exception = pickle.loads(output)
        if isinstance(answer, Exception):
            raise answer
        return answer


def _network_key(run: Run, truth: world.World) -> tuple[int, tuple[tuple[int, int], ...], str]:
    features = truth.data.features
    sizes = grid.recipe(run.settings).sizes(features.shape[1], len(truth.data.classes))
    return run.seed, tuple(sizes), features.dtype.name
