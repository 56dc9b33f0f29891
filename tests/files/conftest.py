import io
import json
import shlex
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

from properlabels.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def commands(self):
        """The whole commands that it printed, as a correction or as the next step."""
        lines = (self.out + self.err).splitlines()
        return [
            line.strip().removeprefix("properlabels ") for line in lines if line.startswith("  properlabels ")
        ]

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def table(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), dtype={"id": str}, index_col="id")


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    """Saves tables as NAME.csv and runs a command line. In a table given as text, a slash is a new line."""
    monkeypatch.chdir(tmp_path)

    def run(command, **tables):
        for name, table in tables.items():
            text = table.replace("/", "\n") + "\n" if isinstance(table, str) else table.to_csv(index=False)
            Path(f"{name}.csv").write_text(text, "utf-8")
        return Outcome(main(shlex.split(command)), *capsys.readouterr())

    return run
