import runpy
import subprocess
import sys

import pytest

from properlabels.training.multilabel import loop


def test_the_gpu_script_passes_its_checks_on_a_bare_machine(checkout):
    absent = ["numba", "loky", "platformdirs", "pooch", "IPython", "distributed"]
    code = (
        "import runpy, sys\n"
        f"sys.modules.update(dict.fromkeys({absent}))\n"
        "del sys.argv[0]\n"
        "runpy.run_path(sys.argv[0], run_name='__main__')"
    )
    command = [sys.executable, "-c", code, checkout / "benchmarks" / "gpu.py", "--device", "cpu", "--small"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert ended.stdout.count("ok: ") == 4
    assert ended.stdout.count(", ok\n") == 5
    assert "| MNIST | 2 |" in ended.stdout


@pytest.mark.parametrize("rate", [0.0, -1.0], ids=["no learning", "gradient ascent"])
def test_every_multilabel_check_fails_on_a_trainer_that_does_not_learn(checkout, monkeypatch, capsys, rate):
    def set_rates(trainer, epoch):
        if trainer.device.index == 0:  # "cpu:0" stands for the GPU, and "cpu" is the reference
            trainer.optimiser.param_groups[0]["lr"] = rate * trainer.schedule.learning_rate

    monkeypatch.setattr(loop.Trainer, "set_rates", set_rates)
    assert not runpy.run_path(checkout / "benchmarks" / "_multilabel_gpu.py")["check"]("cpu:0", small=True)
    printed = capsys.readouterr().out
    assert printed.count("WRONG") == len(printed.splitlines()) == 5
    assert "ResNet-50" in printed and "ViT-B/32" in printed
