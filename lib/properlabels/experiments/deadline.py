"""The moment by which a grid must have stopped."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from properlabels.errors import InputError

_MARGIN_SHARE, _LONGEST_MARGIN_SECONDS = 0.1, 30.0  # kept back for stopping workers and leaving
_REPEAT_SECONDS = 5.0  # an alarm that a finaliser swallowed rings again


class OutOfTime(BaseException):
    """The deadline has passed. It is no ``Exception``, so that it is never recorded as a run's failure."""


class Deadline:
    """A moment a little under ``minutes`` from now. With no ``minutes``, it never comes."""

    def __init__(self, minutes: float | None = None) -> None:
        if minutes is not None and not 0 < minutes < math.inf:
            raise InputError(f"The time limit must be a number of minutes above 0; got {minutes!r}.")
        seconds = math.inf if minutes is None else 60 * minutes
        self._moment = time.monotonic() + seconds - min(_MARGIN_SHARE * seconds, _LONGEST_MARGIN_SECONDS)

    def seconds_left(self) -> float:
        """The seconds until the deadline, or zero once it has passed."""
        return max(0.0, self._moment - time.monotonic())

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Raise ``OutOfTime`` inside the block when the time is up.

        Only the main thread of a POSIX process can be interrupted. Elsewhere a block that has begun goes on.
        """
        left = self.seconds_left()
        if left == 0:
            raise OutOfTime
        can_ring = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
        if left == math.inf or not can_ring:
            yield
            return
        handler = signal.signal(signal.SIGALRM, _ring)
        try:
            signal.setitimer(signal.ITIMER_REAL, min(left, 1e8), _REPEAT_SECONDS)
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, handler)


def _ring(number: int, frame: object) -> None:
    raise OutOfTime
