"""IPython without Jupyter, so that a cell's ``%`` and ``!`` commands work as they do in a notebook."""

import builtins
import site
import sys
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


class _Shell(InteractiveShell):
    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        """Accept ``%matplotlib inline`` and do nothing, as no figure is shown."""
        return None, "agg"


def start() -> Any:
    """The shell. ``user_ns`` holds a notebook's names, and ``transform_cell`` turns a cell into Python."""
    shell = _Shell.instance(config=Config(HistoryManager={"enabled": False}))
    site.sethelper()
    shell.user_ns.update(exit=sys.exit, quit=sys.exit)
    vars(builtins).update(get_ipython=shell.get_ipython)
    return shell
