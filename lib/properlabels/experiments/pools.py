"""Where runs are computed: in this process, in local processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any, Protocol

from properlabels.errors import InputError, ProperLabelsError
from properlabels.experiments.deadline import Deadline

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Pool(Protocol):
    """The little that the runner asks of an executor."""

    def slots(self) -> int:
        """How many tasks should be in flight now."""

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Start a task."""

    def lost_worker(self, error: BaseException) -> bool:
        """Whether a task's error only means that its process died."""

    def close(self) -> None:
        """Stop the tasks in flight."""


def default_workers(device: str, threads: int = 1) -> int:
    """As many as fill the cores that this process may use; but one process keeps a GPU busy."""
    return max(1, int(_loky().cpu_count()) // threads) if device == "cpu" else 1


def _loky() -> ModuleType:
    """The loky inside joblib, which comes with scikit-learn and so is on every machine that can train."""
    from joblib.externals import loky

    module: ModuleType = loky
    return module


class InlinePool:
    """This process. It starts at once and can be debugged, but a crash ends the grid."""

    def __init__(self, deadline: Deadline | None = None) -> None:
        self._deadline = deadline or Deadline()

    def slots(self) -> int:
        return 1

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        with self._deadline.enforced():
            result = function(*arguments)
        future.set_result(result)
        return future

    def lost_worker(self, error: BaseException) -> bool:
        return False

    def close(self) -> None:
        pass


class LocalPool:
    """One process a slot, each in an executor of its own, so that a death is laid to the right run."""

    def __init__(self, workers: int) -> None:
        self._workers, self._loky = workers, _loky()
        self._lifeline, self._held_end = multiprocessing.Pipe(duplex=False)
        self._latest: dict[Any, Future[Any]] = {}

    def slots(self) -> int:
        return self._workers

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        for executor in [executor for executor, future in self._latest.items() if future.done()]:
            try:
                self._latest[executor] = executor.submit(function, *arguments)
                return self._latest[executor]
            except BrokenProcessPool:
                del self._latest[executor]
                executor.shutdown(kill_workers=True)
        executor = self._loky.ProcessPoolExecutor(
            1, initializer=_serve, initargs=(self._lifeline,), env=_ONE_THREAD
        )
        self._latest[executor] = executor.submit(function, *arguments)
        return self._latest[executor]

    def lost_worker(self, error: BaseException) -> bool:
        return isinstance(error, BrokenProcessPool)

    def close(self) -> None:
        for executor, future in self._latest.items():
            executor.shutdown(kill_workers=not future.done())
        self._held_end.close()
        self._lifeline.close()


def _serve(lifeline: Connection) -> None:
    """Leave Ctrl-C to the runner, and do not outlive it even if it is killed.

    Only the runner holds the pipe's other end, so its death closes the pipe. Watching the parent's id would
    not do: on Windows that stays the same.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class DaskPool:
    """A Dask cluster. Its scheduler gives a dead worker's task to another."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("--scheduler needs Dask: install properlabels with its 'dask' extra.") from None
        self._killed = distributed.KilledWorker
        try:
            self._client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ProperLabelsError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        self._executor = self._client.get_executor(pure=False)

    def idle(self) -> bool:
        """Whether the cluster has no worker at all."""
        return not self._client.nthreads()

    def slots(self) -> int:
        # Queued tasks hide the round trip, and tell an adaptive cluster to grow.
        return 2 * max(1, sum(self._client.nthreads().values()))

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = self._executor.submit(function, *arguments)
        return future

    def lost_worker(self, error: BaseException) -> bool:
        return isinstance(error, self._killed)

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()
