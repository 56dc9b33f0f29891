"""The two Slurm recipes of docs/clusters.md, as printed there, against stand-ins for Slurm's commands."""

import os
import re
import signal
import subprocess
import threading
from contextlib import suppress

import pytest

from properlabels import cli, experiments
from properlabels.experiments import Selection

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs bash")

# Starts the job script's worker here, on loopback, and answers with its process id as the job's.
SBATCH = """
loopback="--host 127.0.0.1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"
$(grep dask_worker "$1") $loopback >/dev/null 2>&1 &
echo $! | tee -a JOBS
"""


def recipe(checkout, language, word):
    found = re.findall(rf"```{language}\n(.*?)```", (checkout / "docs/clusters.md").read_text("utf-8"), re.S)
    (text,) = [text for text in found if word in text]
    return text


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def write(name, script):
        (folder / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (folder / name).chmod(0o755)

    return write


@pytest.mark.parametrize(("status", "asked"), [(3, "requeue 70_2\n"), (0, ""), (1, ""), (2, "")])
def test_an_array_task_queues_itself_again_only_when_time_ran_out(checkout, stand_in, status, asked):
    stand_in("properlabels", f"exit {status}")
    stand_in("scontrol", 'echo "$@"')
    environment = os.environ | {"SLURM_ARRAY_JOB_ID": "70", "SLURM_ARRAY_TASK_ID": "2"}
    script = recipe(checkout, "sh", "#SBATCH")
    ended = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (status, asked)


def test_the_recipes_ask_for_enough_memory_and_time(checkout):
    experiment = experiments.get("soft-labels")
    costs = [experiment.cost(run) for run in experiment.grid(Selection("paper", seeds=[0]))]
    memory, hours = max(cost.memory_bytes for cost in costs) / 1e9, max(cost.seconds for cost in costs) / 3600
    array, dask = recipe(checkout, "sh", "#SBATCH"), recipe(checkout, "python", "SLURMCluster")

    def number(pattern, text):
        return int(re.search(pattern, text)[1])

    assert number(r"--mem=(\d+)G", array) > number(r"--workers (\d+)", array) * memory
    for word in ("--nworkers", "CUDA_VISIBLE_DEVICES"):
        assert 0.8 * number(r"--memory-limit (\d+)GB", recipe(checkout, "sh", word)) > memory
    assert number(r"--max-minutes (\d+)", array) < 60 * number(r"--time=(\d+):", array)
    assert 0.8 * number(r'memory="(\d+)GB"', dask) > memory  # Dask pauses a worker there
    assert number(r'walltime="(\d+):', dask) > 4 * hours  # SD trains twice, and an estimate can be half


def test_dask_replaces_a_job_that_reaches_its_walltime(checkout, bench, stand_in, uninterrupted, monkeypatch):
    pytest.importorskip("dask_jobqueue", reason="needs dask-jobqueue")
    import dask

    (jobs := bench.folder / "jobs").touch()
    stand_in("sbatch", SBATCH.replace("JOBS", str(jobs)))
    stand_in("scancel", "true")
    real_main = cli.main
    monkeypatch.setattr(
        cli, "main", lambda words: real_main(bench.arguments(*words[-2:], "--max-minutes", "10"))
    )
    (hold := bench.folder / "hold-20").touch()

    def walltime():
        os.kill(bench.until(bench.waiting)[0], signal.SIGKILL)
        hold.unlink()

    threading.Thread(target=walltime, daemon=True).start()
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(bench.folder))
    settings = {
        "jobqueue.slurm.scheduler-options": {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"},
        "distributed.deploy.lost-worker-timeout": "100ms",
    }
    try:
        with dask.config.set(settings), pytest.raises(SystemExit) as ended:
            exec(recipe(checkout, "python", "SLURMCluster").replace("_jobs=64", "_jobs=1"), {})
    finally:
        for job in jobs.read_text().split()[1:]:
            with suppress(ProcessLookupError):
                os.kill(int(job), signal.SIGKILL)
    assert ended.value.code == 0
    assert len(jobs.read_text().split()) == 2
    assert bench.numbers() == uninterrupted
