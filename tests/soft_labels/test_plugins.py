"""Methods from plugins: those that act during training, those that misbehave, and the examples."""

import numpy as np
import pytest

from properlabels import cli, plugins, records
from properlabels.experiments import Context, Selection, runner
from properlabels.experiments.soft_labels import EXPERIMENT
from properlabels.records import Status
from properlabels.training import hooked, mlp, modules

HEADER = """
import numpy as np, torch
from properlabels.plugins import Training, soft_label_method

@soft_label_method("mine")
def mine(sample):
    hard = np.eye(10)[sample.labels]
"""


def run(folder, sources, methods):
    selection = Selection(
        "quick", [], methods, [0], [100], options={"hidden": 64, "epochs": 15, "learning_rate": 0.01}
    )
    return runner.run(EXPERIMENT, selection, Context(plugins=sources), results_dir=folder, workers=0).records


def mine(folder, *lines):
    return run(folder, (("mine.py", HEADER + "".join(f"    {line}\n" for line in lines)),), ["mine"])[0]


def test_with_no_hook_the_plain_loop_takes_the_usual_steps():
    rng = np.random.default_rng(0)
    task, recipe = mlp.Task(rng.random((70, 5)), rng.dirichlet(np.ones(3), 70), 4), mlp.Recipe((9, 7), 3)
    plain, (usual,) = hooked.fit(task, recipe), mlp.fit([task], recipe)
    assert modules.predict(plain.network, task.features) == pytest.approx(
        mlp.predict(usual.network, task.features)
    )
    assert plain.losses == pytest.approx(usual.losses)


@pytest.mark.parametrize(
    ("hook", "learns"),
    [
        ("each_batch=lambda x, y: (x, y)", True),
        ("each_batch=lambda x, y: (0 * x, y)", False),
        ("each_batch=lambda x, y: (x, np.roll(y, 1, axis=1))", False),
        ("after_epoch=lambda probs: np.roll(hard, 1, axis=1)", False),
    ],
)
def test_the_network_learns_what_the_hooks_return(tmp_path, hook, learns):
    accuracy = mine(tmp_path, f"return Training(hard, {hook})").metrics["accuracy"]
    assert accuracy > 0.7 if learns else accuracy < 0.2


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["sample.features[:] = sample.features[::-1]", "return hard"], "wrote to sample.features"),
        (["torch.from_numpy(sample.features).mul_(2)", "return hard"], "wrote to sample.features"),
        (["sample.rng.shuffle(sample.labels)", "return hard"], "wrote to sample.labels"),
        (["sample.features = 0", "return hard"], "cannot assign to field 'features'"),
        (["return Training(hard, lambda x, y: sample.probs.fill(0) or (x, y))"], "wrote to sample.probs"),
        (["return Training(hard, lambda x, y: x.fill(0))"], "must return the features and the soft labels"),
        (["return Training(hard, lambda x, y: (x[:, :3], y))"], "features of shape (32, 3)"),
        (["return Training(hard, lambda x, y: (x, 2 * y))"], "not a distribution"),
        (["return Training(hard, after_epoch=lambda probs: probs[:5])"], "soft labels of shape (5, 10)"),
    ],
)
def test_a_change_that_would_be_lost_or_wrong_fails_the_run(tmp_path, lines, message):
    record = mine(tmp_path, *lines)
    assert record.status == Status.FAILED and message in record.error


def test_the_examples_that_act_during_training_learn_and_pair_with_hard(checkout, tmp_path):
    sources = plugins.read([checkout / "examples" / "during_training.py"])
    found = run(tmp_path, sources, ["hard", "mixup", "online_ls"])
    assert len({record.details["trial"] for record in found}) == 1
    assert all(record.metrics["accuracy"] > 0.7 for record in found)
    hard, *softer = (record.details["losses"][-1] for record in found)
    assert all(loss > hard + 0.01 for loss in softer)


def test_the_example_plugins_own_commands_run(checkout, tmp_path):
    path = checkout / "examples" / "plugin.py"
    for line in path.read_text().splitlines():
        if line.startswith("properlabels run"):
            line = line.replace("examples/plugin.py", str(path)).replace("dir runs", f"dir {tmp_path}")
            assert cli.main([*line.split()[1:], "--seed", "0", "--option", "epochs=1", "--workers", "0"]) == 0
    assert {record.run.method for record in records.load(tmp_path)} == {"top_k", "brier"}
