"""Run cells in a fresh kernel, and survive those that hang or kill it. This is not a sandbox."""

import inspect
import logging
import os
import subprocess
import tempfile
from contextlib import ExitStack
from typing import Any, NamedTuple

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbgrader.preprocessors import Execute

from properlabels.errors import ProperLabelsError
from properlabels.labs.marking import _judge

_PATIENCE = 300  # seconds, for code that is known to end

# The judge is a builtin, so that a student's %reset leaves it alone.
_PREPARE = """
get_ipython().run_line_magic("xmode", "Minimal")
_module = {{}}
exec({source!r}, _module)
_module["confine"](globals())
__import__("builtins")._judge = _module["Judge"](globals(), get_ipython().transform_cell)
_judge.run_setup({setup!r})
"""


class Outcome(NamedTuple):
    """A cell's ``stop`` is "timeout" or "dead kernel". If it has none, it ran to an end."""

    cell: NotebookNode
    stop: str | None = None

    @property
    def error(self) -> NotebookNode | None:
        return next((output for output in self.cell.outputs if output.output_type == "error"), None)


class _Client(Execute):
    def create_kernel_manager(self) -> AsyncKernelManager:
        # With no folder to search, "python3" is this interpreter, whatever kernels the user has installed.
        specs = KernelSpecManager(kernel_dirs=[])
        self.km = AsyncKernelManager(kernel_spec_manager=specs, cache_ports=True, log=self.log)
        return self.km

    def output(self, outs: list[NotebookNode], msg: dict[str, Any], *where: Any) -> Any:
        """Keep errors only. nbgrader would take a warning for a failure, and a number for partial credit."""
        return super().output(outs, msg, *where) if msg["msg_type"] == "error" else None


class Kernel:
    """A kernel in which a lab's setup has run, and ``_judge`` is a :class:`Judge`.

    After a cell hangs or kills it, the next cell gets a new one, in which the earlier cells have run again.
    """

    def __init__(self, setup: str, timeout: int) -> None:
        self._setup, self._timeout = setup, timeout
        self._history: list[str] = []
        self._client: _Client | None = None
        self._resources = ExitStack()

    def run(self, source: str, *, repeat: bool = True, trusted: bool = False) -> Outcome:
        """``repeat`` says whether a new kernel needs this cell. A ``trusted`` cell may take its time."""
        while self._client is None:
            self._start()
        outcome = self._execute(source, _PATIENCE if trusted else self._timeout)
        if repeat and not outcome.stop:
            self._history.append(source)
        return outcome

    def close(self) -> None:
        self._client = None
        self._resources.close()

    def _start(self) -> None:
        log = logging.Logger(__name__, logging.CRITICAL)  # the outcomes say it all
        client = _Client(log=log, startup_timeout=_PATIENCE)
        client.interrupt_on_timeout, client.shutdown_kernel = False, "immediate"
        client.nb = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
        client.reset_execution_trackers()
        scratch = self._resources.enter_context(
            tempfile.TemporaryDirectory(prefix="properlabels-", ignore_cleanup_errors=True)
        )
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        env = os.environ | threads | {"IPYTHONDIR": os.path.join(scratch, ".ipython"), "MPLBACKEND": "agg"}
        self._resources.enter_context(
            client.setup_kernel(cwd=scratch, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        )
        self._client = client
        outcome = self._execute(
            _PREPARE.format(source=inspect.getsource(_judge), setup=self._setup), _PATIENCE
        )
        if outcome.stop:
            raise RuntimeError(f"{outcome.stop} in the lab's setup")
        if error := outcome.error:
            raise ProperLabelsError(
                f"A lab's setup cell fails, so nothing can be marked. {error.ename}: {error.evalue}"
            )
        for index, source in enumerate(self._history):
            if self._execute(source, max(self._timeout, _PATIENCE)).stop:
                del self._history[index]
                return

    def _execute(self, source: str, timeout: int) -> Outcome:
        assert self._client is not None
        cell = nbformat.v4.new_code_cell(source)
        self._client.timeout = timeout
        try:
            self._client.execute_cell(cell, 0, store_history=False)
        except (CellTimeoutError, DeadKernelError) as stop:
            self.close()
            return Outcome(cell, "timeout" if isinstance(stop, CellTimeoutError) else "dead kernel")
        return Outcome(cell)
