"""The tuned trainers take the same steps as autograd with torch.optim.Adam."""

import os
import platform
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest
import torch

from properlabels.errors import InputError
from properlabels.training import devices, mlp
from properlabels.training.mlp import adam, compiling, dense, fused, numpy_dense, simd, stacked

plain = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "_plain.py"))


def make_task(seed=0, rows=45, columns=7, classes=4, dtype=np.float64):
    rng = np.random.default_rng(seed)
    return mlp.Task(rng.random((rows, columns)).astype(dtype), rng.dirichlet(np.ones(classes), rows), seed)


@pytest.fixture(params=["tiled", "sparse"])
def either_trainer(request, monkeypatch):
    """Small deep networks go to each of the two compiled trainers in turn."""
    if request.param == "sparse":
        monkeypatch.setattr(mlp, "SPARSE_WIDTH", 1)
        monkeypatch.setattr(mlp, "_SPARSE_SHARE", 1)


def train_stack(tasks, recipe):
    return [fit.network for fit in stacked.fit(tasks, recipe)]


def flat(network):
    return np.concatenate([array.ravel() for layer in network for array in layer])


@pytest.mark.parametrize(
    ("rows", "columns", "recipe"),
    [
        (45, 7, mlp.Recipe(hidden=(300,), epochs=6, batch_size=8)),  # a short last batch, a padded tile
        (32, 40, mlp.Recipe(hidden=(128,), epochs=5, batch_size=8, weight_decay=0.1, learning_rate=0.01)),
        (33, 300, mlp.Recipe(hidden=(50,), epochs=3, weight_decay=0)),  # a last batch of one row
        (
            50,
            319,
            mlp.Recipe(hidden=(37,), epochs=3, batch_size=20),
        ),  # wide enough for its units to be regrouped
        (150, 300, mlp.Recipe(hidden=(20,), epochs=3, batch_size=70)),
        (5, 1, mlp.Recipe(hidden=(3,), epochs=4)),  # fewer rows than a batch
        (45, 7, mlp.Recipe(hidden=(20, 9, 11, 8), epochs=4, batch_size=8)),
        (70, 33, mlp.Recipe(hidden=(48, 32), epochs=3, batch_size=40)),  # a short last batch
        (40, 1300, mlp.Recipe(hidden=(700, 1290, 17), epochs=2)),  # several bands, or several blocks
        (45, 7, mlp.Recipe(hidden=(20, 9), epochs=7, batch_size=8, schedule="cosine")),
        (45, 7, mlp.Recipe(hidden=(20,), epochs=7, schedule="cosine", optimiser="adamw", weight_decay=0.1)),
        (45, 7, mlp.Recipe(hidden=(20, 9), epochs=5, optimiser="sgd", learning_rate=0.1)),
        (300, 400, mlp.Recipe(hidden=(40,), epochs=3, batch_size=256)),  # bands whose units are regrouped
    ],
)
def test_every_weight_matches_autograd_in_double_precision(rows, columns, recipe, either_trainer):
    task = make_task(rows=rows, columns=columns)
    expected = flat(plain.train(task, recipe))
    assert np.abs(expected - flat(task.initial_network(recipe))).max() > 1e-3
    np.testing.assert_allclose(flat(mlp.train([task], recipe)[0]), expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize("classes", [2, 16, 17, 26, 35])
def test_any_number_of_classes_matches_autograd(classes):
    task, recipe = make_task(classes=classes), mlp.Recipe(hidden=(21,), epochs=3, batch_size=7)
    expected = flat(plain.train(task, recipe))
    np.testing.assert_allclose(flat(mlp.train([task], recipe)[0]), expected, rtol=0, atol=1e-11)


def test_rows_that_miss_many_steps_catch_up_exactly(either_trainer):
    """Each input is on in a tenth of the rows and takes both signs. The last one is never on."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(60, 30)) * (rng.random((60, 30)) < 0.1)
    features[:, -1] = 0
    task = mlp.Task(features, rng.dirichlet(np.ones(3), 60), 0)
    recipe = mlp.Recipe(hidden=(24, 24, 24), epochs=8, batch_size=2, learning_rate=0.003, weight_decay=0.01)
    (found,), expected = mlp.train([task], recipe), plain.train(task, recipe)
    assert np.abs(found[0][0] - task.initial_network(recipe)[0][0])[:, -1].max() > 0.1
    np.testing.assert_allclose(flat(found), flat(expected), rtol=0, atol=1e-10)


TRAIN_AND_SAVE = """
import sys
import numpy as np
from properlabels.training import mlp
from properlabels.training.mlp import simd

rng = np.random.default_rng(0)
task = mlp.Task(rng.normal(1, 1, (70, 300)).astype(np.float32), rng.dirichlet(np.ones(4), 70), 0)
shapes = (30, mlp.SPARSE_WIDTH, 50), (70, 100, 40), (200,)  # sparse, fused, and fused with regrouping
layers = [layer for hidden in shapes for layer in mlp.train([task], mlp.Recipe(hidden, epochs=3))[0]]
np.savez(sys.argv[1], wide=simd.WIDE_REGISTERS, weights=np.concatenate([w.ravel() for w, _ in layers]))
"""


@pytest.mark.skipif(platform.machine() != "x86_64" or not simd.WIDE_REGISTERS, reason="needs AVX-512")
def test_avx2_and_avx512_give_the_same_bits(tmp_path):
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    for name, variables in (("wide", {}), ("narrow", avx2)):
        command = [sys.executable, "-c", TRAIN_AND_SAVE, tmp_path / name]
        subprocess.run(command, env={**os.environ, **variables}, check=True)
    wide, narrow = np.load(tmp_path / "wide.npz"), np.load(tmp_path / "narrow.npz")
    assert wide["wide"] and not narrow["wide"]
    assert np.array_equal(wide["weights"], narrow["weights"])


def test_single_precision_matches_autograd_on_the_optdigits_shape():
    task, recipe = make_task(rows=100, columns=64, classes=10, dtype=np.float32), mlp.Recipe(epochs=2)
    expected = flat(plain.train(task, recipe))
    moved = np.linalg.norm(expected - flat(task.initial_network(recipe)))
    found = flat(mlp.train([task], recipe)[0])
    assert found.dtype == np.float32
    # Adam divides by a gradient's size, so the few gradients near zero magnify their rounding.
    assert np.median(np.abs(found - expected)) < 1e-8
    assert np.linalg.norm(found - expected) < 0.01 * moved


@pytest.mark.parametrize("hidden", [(30,), (12, 10, 8)])
def test_a_stack_trains_each_network_as_if_alone(hidden):
    tasks, recipe = [make_task(seed) for seed in range(4)], mlp.Recipe(hidden=hidden, epochs=4, batch_size=8)
    for task, network in zip(tasks, train_stack(tasks, recipe), strict=True):
        np.testing.assert_allclose(flat(network), flat(plain.train(task, recipe)), rtol=0, atol=1e-11)


def test_without_numba_torch_takes_the_same_steps(monkeypatch):
    task, recipe = make_task(), mlp.Recipe(hidden=(12, 9), epochs=3, batch_size=8)
    monkeypatch.setitem(sys.modules, "numba", None)
    monkeypatch.setattr(fused, "Trainer", None)
    np.testing.assert_allclose(
        flat(mlp.train([task], recipe)[0]), flat(plain.train(task, recipe)), rtol=0, atol=1e-11
    )


def test_kernels_compile_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert compiling.compiled(lambda x: 2 * x)(21) == 42


def test_a_stacks_steps_neither_wait_for_the_device_nor_copy_to_it():
    """These operations would do so on a GPU. Their number must not grow with the number of steps."""

    def transfers(rows):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            train_stack([make_task(rows=rows)] * 2, mlp.Recipe(hidden=(5, 5), epochs=2, batch_size=4))
        names = ("aten::item", "aten::nonzero", "aten::lift_fresh", "aten::index")

        def in_adam(event):  # on a GPU the fused kernel reads its step count in place
            return event is not None and ("adam" in event.name.lower() or in_adam(event.cpu_parent))

        return sum(event.name in names and not in_adam(event) for event in profile.events())

    assert transfers(8) == transfers(40) > 0


@pytest.mark.cuda
@pytest.mark.parametrize("hidden", [(30,), (12, 10, 8)])
def test_a_stack_on_a_gpu_matches_autograd(hidden):
    tasks, recipe = [make_task(seed) for seed in range(3)], mlp.Recipe(hidden=hidden, epochs=4, batch_size=8)
    for task, network in zip(tasks, mlp.train(tasks, recipe, "cuda"), strict=True):
        np.testing.assert_allclose(flat(network), flat(plain.train(task, recipe)), rtol=0, atol=1e-9)


@pytest.mark.parametrize("hidden", [(16,), (16, 16)])
def test_divergence_is_seen_and_does_not_spread_through_a_stack(hidden, either_trainer):
    good, recipe = make_task(), mlp.Recipe(hidden=hidden, epochs=2)
    bad = replace(good, targets=np.full_like(good.targets, np.nan))
    assert [mlp.is_finite(network) for network in train_stack([bad, good], recipe)] == [False, True]
    assert [mlp.is_finite(network) for network in mlp.train([bad, good], recipe)] == [False, True]


def test_initial_weights_and_batch_order_depend_on_the_seed_and_not_on_the_labels():
    task, recipe = make_task(), mlp.Recipe(hidden=(400,), epochs=3)
    relabelled, reseeded = replace(task, targets=task.targets[::-1]), replace(task, seed=1)
    assert np.array_equal(flat(task.initial_network(recipe)), flat(relabelled.initial_network(recipe)))
    assert np.array_equal(list(task.orders(recipe)), list(relabelled.orders(recipe)))
    assert not np.array_equal(flat(task.initial_network(recipe)), flat(reseeded.initial_network(recipe)))
    assert len({order.tobytes() for each in (task, reseeded) for order in each.orders(recipe)}) == 6
    assert np.abs(task.initial_network(recipe)[0][0]).max() == pytest.approx(7**-0.5, rel=0.01)


@pytest.mark.parametrize("hidden", [(9,), (9, 1100, 5)])
def test_predictions_match_the_formula(hidden, either_trainer):
    task = make_task(rows=600)
    network, values = task.initial_network(mlp.Recipe(hidden=hidden)), task.features
    for weight, bias in network[:-1]:
        values = np.maximum(values @ weight.T + bias, 0)
    scores = np.exp(values @ network[-1][0].T + network[-1][1])
    np.testing.assert_allclose(mlp.predict(network, task.features), scores / scores.sum(1, keepdims=True))


def test_training_leaves_the_threads_and_denormals_as_it_found_them():
    threads = torch.get_num_threads()
    mlp.train([make_task()], mlp.Recipe(hidden=(4,), epochs=1))
    assert torch.get_num_threads() == threads
    assert (torch.tensor(1e-39) * 1).item() > 0


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="same rows"):
        mlp.Task(np.zeros((3, 2)), np.zeros((4, 2)), 0)
    with pytest.raises(InputError, match="one shape"):
        train_stack([make_task(rows=4), make_task(rows=5)], mlp.Recipe())
    with pytest.raises(InputError, match="Unknown device 'gpu'"):
        devices.check("gpu")
    with pytest.raises(InputError, match="'cuda:99' is absent"):
        devices.check("cuda:99")


def test_the_numpy_layer_takes_the_compiled_layers_steps():
    rng = np.random.default_rng(0)
    layers = [each.Dense(9, 21, 8, np.random.default_rng(1), np.float64) for each in (dense, numpy_dense)]
    for constants in adam.schedule(4, 0.01, 0.1):
        x, error = rng.normal(size=(7, 9)), rng.normal(size=(7, 21))
        np.testing.assert_allclose(*(layer.forward(x) for layer in layers), atol=1e-12)
        np.testing.assert_allclose(*(layer.step(error, constants) for layer in layers), atol=1e-12)
    np.testing.assert_allclose(*(layer.weights() for layer in layers), atol=1e-12)


@pytest.mark.parametrize("hidden", [(30,), (12, 10, 8)])
@pytest.mark.parametrize("fit", [mlp.fit, stacked.fit])
def test_a_watcher_sees_each_epochs_network_and_a_full_batchs_loss_is_that_networks(
    fit, hidden, either_trainer
):
    task, recipe = make_task(), mlp.Recipe(hidden=hidden, epochs=3, batch_size=45, learning_rate=0.01)
    seen = {0: mlp.predict(task.initial_network(recipe), task.features)}

    def watch(index, epochs, network):
        if index == 1:
            seen[epochs] = mlp.predict(network, task.features)

    _, (_, losses) = fit([make_task(1), task], recipe, watch=watch)
    for epochs in (1, 2, 3):
        expected = mlp.predict(plain.train(task, replace(recipe, epochs=epochs)), task.features)
        np.testing.assert_allclose(seen[epochs], expected, atol=1e-10)
        assert losses[epochs - 1] == pytest.approx(-(task.targets * np.log(seen[epochs - 1])).sum() / 45)
