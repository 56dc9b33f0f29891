"""Which code and which machine computed a record. Host names, user names and paths are left out."""

import platform
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from properlabels import __version__
from properlabels.records import origin


def describe(device: str, seconds: float, threads: int = 1) -> dict[str, Any]:
    """The provenance of a run that has just ended in this process."""
    return {
        **code(),
        "properlabels": __version__,
        "python": platform.python_version(),
        "torch": str(torch.__version__),
        "numpy": np.__version__,
        "device": device,
        "hardware": hardware(device),
        "threads": threads,
        "seconds": round(seconds, 2),
        "finished": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }


def code() -> dict[str, str | None]:
    """The commit, and a digest of the package's files by which ``merge`` can find or confirm that commit."""
    return {"commit": commit(), "source": _source()}


@cache
def commit() -> str | None:
    """The commit of this code, with ``+dirty`` if ``lib/`` differs from it; None if nothing says."""
    return origin.commit()


@cache
def _source() -> str:
    return origin.source_digest()


@cache
def hardware(device: str = "cpu") -> str:
    """The processor's or the GPU's model."""
    if device.startswith("cuda"):
        return torch.cuda.get_device_name(device)
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{models[0] if models else platform.processor()} ({platform.machine()})".strip()
