"""Progress with time remaining: a bar on a terminal, and occasional plain lines in a log."""

import sys
import threading
import time
from collections.abc import Mapping, Sequence

from tqdm import tqdm

from properlabels.experiments.base import Preparation
from properlabels.records import Record, Run, Status

_LOG_EVERY_SECONDS = 30.0
_QUIET_SECONDS = 60.0  # after this long with no line, one is written though no run has ended
_SUSPECT_FACTOR, _SUSPECT_SECONDS = 10, 600.0  # estimates are rough, and machines can be busy
_PRIOR_SECONDS = 15.0  # the weight of the estimates, so that a slow start does not set the pace


def duration(seconds: float) -> str:
    """A rough length of time, in the unit that a person would use."""
    for limit, size, unit in ((90, 1, "s"), (5400, 60, "min"), (172800, 3600, "h")):
        if seconds < limit:
            return f"{seconds / size:.{unit == 'h':d}f} {unit}"
    return f"{seconds / 86400:.1f} days"


class Progress:
    """Runs differ greatly in length, so progress is counted in their estimated ``costs``.

    A preparation counts once, and is done when the first run that needs it ends.

    A thread reports while no run ends, so that one which hangs is named even if it holds this process.
    """

    def __init__(
        self, costs: Mapping[Run, float], preparations: Mapping[Run, Preparation], *, shown: bool
    ) -> None:
        self._costs, self._shown = costs, shown
        self._preparations, self._unprepared = preparations, set(preparations.values())
        self._total = sum(costs.values()) + sum(each.seconds for each in self._unprepared)
        self._done, self._count = 0.0, 0
        self._started = self._counted = self._logged = time.monotonic()
        self._flying: dict[Run, tuple[float, float]] = {}
        self._bar = tqdm(
            total=self._total,
            disable=not (shown and costs and sys.stderr.isatty()),
            bar_format="{percentage:3.0f}%|{bar:20}| {desc}",
        )
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        if shown and costs:
            self._watcher.start()

    def say(self, message: str) -> None:
        """Write a line that stays."""
        if self._shown:
            tqdm.write(message, file=sys.stderr)

    def started(self, group: Sequence[Run]) -> None:
        """Note when these runs were handed over, and how long they should take together."""
        self._flying |= dict.fromkeys(group, (time.monotonic(), self._expected(group)))

    def finished(self, records: Sequence[Record]) -> None:
        """Count runs that ended together. They shared their time, so all are counted before the next line."""
        if not records:
            return
        first = self._count == 0
        for record in records:
            if record.status != Status.OK:
                self.say(f"{record.status}: {record.run}: {record.error}")
            self._flying.pop(record.run, None)
            if (prepared := self._preparations.get(record.run)) and prepared in self._unprepared:
                self._unprepared.remove(prepared)
                self._done += prepared.seconds
            self._done += self._costs[record.run]
        self._count, self._counted = self._count + len(records), time.monotonic()
        self._report(0 if first else _LOG_EVERY_SECONDS)

    def close(self) -> None:
        """Release the terminal's line."""
        self._closed.set()
        if self._watcher.is_alive():
            self._watcher.join()
        self._bar.close()

    def _expected(self, runs: Sequence[Run]) -> float:
        """The estimated seconds of these runs, with the preparations that they still wait for."""
        awaited = self._unprepared & {self._preparations.get(run) for run in runs}
        return sum(self._costs[run] for run in runs) + sum(each.seconds for each in awaited)

    def _watch(self) -> None:
        while not self._closed.wait(_QUIET_SECONDS / 12):
            try:
                self._report(_QUIET_SECONDS)
            except OSError:  # the log has gone, which the runner will find for itself
                return

    def _report(self, seconds_between_lines: float) -> None:
        now = time.monotonic()
        # The time since a run last ended went into runs that are not counted yet, so it sets no pace.
        pace = (self._counted - self._started + _PRIOR_SECONDS) / (self._done + _PRIOR_SECONDS)
        # It does count down those runs, but a run that is overdue brings the waiting ones no nearer.
        spent = min(now - self._counted, pace * self._expected(list(self._flying)))
        left = max(0.0, pace * (self._total - self._done) - spent)
        state = f"{self._count}/{len(self._costs)} runs, about {duration(left)} left{self._slowest(now)}"
        if not self._bar.disable:
            self._bar.n = min(self._done, self._total)
            self._bar.set_description_str(state)
        elif now - self._logged >= seconds_between_lines:
            self._logged = now
            self.say(f"{time.strftime('%H:%M:%S')} {state}")

    def _slowest(self, now: float) -> str:
        """The run in flight that is furthest beyond its estimate, once it has been going for a while."""
        waits = [
            (now - since, expected, run)
            for run, (since, expected) in self._flying.copy().items()
            if now - since >= _QUIET_SECONDS / 2
        ]
        if not waits:
            return ""
        taken, expected, run = max(waits, key=lambda wait: wait[0] - wait[1])
        warning = ", and may be stuck" if taken > _SUSPECT_FACTOR * expected + _SUSPECT_SECONDS else ""
        return f"; {run} has taken {duration(taken)} of an estimated {duration(max(1, expected))}{warning}"
