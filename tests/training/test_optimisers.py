"""The schedule against timm's, and the choice of trainer."""

import numpy as np
import pytest
import torch
from timm.scheduler import CosineLRScheduler

from properlabels.errors import InputError
from properlabels.training import hooked, mlp, optimisers


@pytest.mark.parametrize(("peak", "epochs"), [(5e-5, 100), (5e-4, 20), (0.1, 2)])
def test_the_cosine_schedule_is_timms_with_a_warm_up_prefix(peak, epochs):
    optimiser = torch.optim.SGD([torch.zeros(1)], peak)
    scheduler = CosineLRScheduler(
        optimiser, t_initial=epochs, lr_min=1e-6, warmup_t=3, warmup_lr_init=1e-6, warmup_prefix=True
    )
    expected = []
    for epoch in range(epochs):
        scheduler.step(epoch)
        expected.append(optimiser.param_groups[0]["lr"])
    assert optimisers.rates("cosine", peak, epochs) == pytest.approx(expected, rel=1e-12)


def test_an_unknown_name_is_refused():
    with pytest.raises(InputError, match="cosine"):
        optimisers.rates("cosin", 0.1, 5)
    with pytest.raises(InputError, match="adamw"):
        optimisers.create("adan", [torch.zeros(1)], 0.1, 0)


@pytest.mark.parametrize("optimiser", optimisers.OPTIMISERS)
def test_a_plugins_loop_follows_the_schedule_and_the_optimiser(optimiser):
    rng = np.random.default_rng(0)
    task = mlp.Task(rng.random((40, 5)), rng.dirichlet(np.ones(3), 40), 0)
    recipe = mlp.Recipe((9,), 6, learning_rate=0.01, weight_decay=0.1, schedule="cosine", optimiser=optimiser)
    np.testing.assert_allclose(hooked.fit(task, recipe).losses, mlp.fit([task], recipe)[0].losses, rtol=1e-10)


def test_only_a_high_rate_sends_the_image_network_to_the_sparse_trainer():
    printed = mlp.Recipe(hidden=(5000,) * 4)
    recovered = mlp.Recipe(hidden=(5000,) * 4, learning_rate=5e-5, schedule="cosine")
    assert [mlp.trainer_name(each) for each in (printed, recovered)] == ["sparse", "fused"]
    assert mlp.trainer_name(printed, "cuda") == "stacked"
