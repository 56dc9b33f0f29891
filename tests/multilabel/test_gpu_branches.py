"""What a GPU run does, done on a CPU; and under the ``cuda`` marker, the little that cannot be."""

import multiprocessing
import runpy
from functools import partial

import numpy as np
import pytest
import torch

from properlabels import losses
from properlabels.data.multilabel import Labels, load_images
from properlabels.errors import InputError
from properlabels.experiments import Context, Selection, get, runner
from properlabels.experiments.base import Outcome
from properlabels.experiments.multilabel import cost, extensions, protocol
from properlabels.training import devices, optimisers
from properlabels.training.multilabel import backbones, heads, loop, pixel_cache
from properlabels.training.multilabel.end_to_end import Pictures

EXPERIMENT = get("multilabel")
# The `paper` profile with its augmentation and a checkpoint, and with the option of float16.
OPTIONS = {"network": "small", "resolution": 16, "epochs": 2, "mixed_precision": True, "batch_size": 4}


def paper_run(data, folder, **pool):
    selection = Selection("paper", ["voc2012"], ["cmll"], [0], options=OPTIONS)
    (record,) = runner.run(EXPERIMENT, selection, Context(data), results_dir=folder, **pool).records
    assert record.error is None
    return record.metrics, record.details


def test_the_paper_profile_runs_inside_a_local_worker(small_voc, tmp_path):
    assert paper_run(small_voc, tmp_path / "a", workers=1) == paper_run(small_voc, tmp_path / "b", workers=0)


def test_the_paper_profile_runs_inside_a_dask_worker(small_voc, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed", reason="needs the 'dask' extra")
    # A worker that a nanny starts is a daemon, and so may have no child processes.
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    local = {"protocol": "tcp://", "host": "127.0.0.1", "local_directory": str(tmp_path)}
    local |= {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster:
        found = paper_run(small_voc, tmp_path / "a", scheduler=cluster.scheduler_address)
    assert found == paper_run(small_voc, tmp_path / "b", workers=0)


class Transfers(torch.utils._python_dispatch.TorchDispatchMode):
    """Counts the operations that hand a tensor on the host to the device, and would wait for the copy."""

    count = 0

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        keywords = keywords or {}
        result = function(*arguments, **keywords)
        inputs = [x for x in torch.utils._pytree.tree_leaves(arguments) if isinstance(x, torch.Tensor)]
        if getattr(result, "is_meta", False) and not keywords.get("non_blocking"):
            self.count += any(x.is_cpu and x.ndim for x in inputs)
        return result


def waits_in_an_epoch(monkeypatch, model, criterion, feed, batch_size):
    """Tensors on torch's `meta` device hold no values, so reading one back raises."""
    monkeypatch.setattr(optimisers, "create", lambda name, weights, *_: torch.optim.SGD(weights))  # not fused
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda *_: False)  # `meta` has no autocast
    schedule = loop.Schedule("adam", 0.1, 0, 1, batch_size)
    trainer = loop.Trainer(model, criterion, schedule, torch.device("meta"), half=None)
    with Transfers() as transfers:
        trainer.train_epoch(feed, np.random.default_rng(0))
    return transfers.count


@pytest.mark.parametrize("name", [*losses.LOSSES, "cmll_placebo"])
def test_no_step_of_a_head_waits_for_the_device(monkeypatch, name):
    signs = np.random.default_rng(0).integers(-1, 2, (4, 3))
    feed = heads._Rows(torch.empty(4, 2, device="meta"), Labels.from_signs(("a", "b", "c"), signs))
    criterion = extensions.known_losses()[name].build(3)
    # The order of the rows, the targets and the mask: once an epoch, and not once for each of two steps.
    assert waits_in_an_epoch(monkeypatch, torch.nn.Linear(2, 3), criterion, feed, 2) == 3


@pytest.mark.parametrize("augment", [True, "flip"])
def test_no_step_on_images_waits_for_the_device(small_voc, monkeypatch, augment):
    pixels = pixel_cache.decode(load_images("voc2012", small_voc).train, 4)
    feed = Pictures(pixels, "small", augment, torch.device("meta"))
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(48, 20))
    one_step, three_steps = (
        waits_in_an_epoch(monkeypatch, model, losses.bce, feed, size) for size in (10, 4)
    )
    assert one_step == three_steps


@pytest.mark.parametrize("name", ["small", "resnet18", "resnet50"])
def test_the_counted_work_is_what_torch_counts(name):
    from torch.utils.flop_counter import FlopCounterMode

    model = backbones.build(name, 20, pretrained=False).eval()
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        model(torch.zeros(1, 3, 64, 64))
    assert 2 * cost.at_resolution(name, 64).multiply_adds == pytest.approx(
        counter.get_total_flops(), rel=0.03
    )
    assert cost.NETWORKS[name].weights == pytest.approx(sum(p.numel() for p in model.parameters()), rel=0.03)


def train_convolution(memory_format, epochs, checkpoint=None, dropout=0.0, optimiser="adam"):
    """The test logits of a small convolutional network whose weights have this memory order."""
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(3, 4, 3), torch.nn.Flatten(), torch.nn.Dropout(dropout), torch.nn.Linear(4, 2)]
    model = torch.nn.Sequential(*layers).to(memory_format=memory_format)
    feed = heads._Rows(torch.randn(8, 3, 3, 3), Labels.complete(("a", "b"), torch.randn(8, 2).numpy() > 0))
    torch.manual_seed(epochs if checkpoint else 99)  # a run must not depend on torch's global generator
    schedule = loop.Schedule(optimiser, 0.05, 0, epochs, 4)
    return loop.fit(
        model, losses.bce, feed, feed, feed, schedule, seed=0, checkpoint=checkpoint
    ).last.test_logits


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("optimiser", ["adam", "sgd"])
def test_a_checkpoint_resumes_in_the_other_memory_order(tmp_path, direction, optimiser):
    """A CPU keeps some of a ResNet's weights contiguous, where a GPU has them channels last."""
    saving, resuming = [torch.contiguous_format, torch.channels_last][::direction]
    train = partial(train_convolution, optimiser=optimiser)
    train(saving, 2, tmp_path / "state.pt")
    resumed = train(resuming, 4, tmp_path / "state.pt")
    torch.testing.assert_close(resumed, train(saving, 4), rtol=1e-4, atol=1e-5)


def test_a_network_with_dropout_repeats_and_resumes(tmp_path):
    train_convolution(torch.channels_last, 2, tmp_path / "state.pt", dropout=0.5)
    resumed = train_convolution(torch.channels_last, 4, tmp_path / "state.pt", dropout=0.5)
    assert torch.equal(resumed, train_convolution(torch.channels_last, 4, dropout=0.5))


def test_a_network_of_one_input_size_is_refused_at_another():
    def grid(**options):
        selection = Selection(
            "paper", ["voc2012"], ["bce"], [0], options={"network": "vit_base_patch16_384", **options}
        )
        return EXPERIMENT.grid(selection)

    with pytest.raises(InputError, match="use --option resolution=384"):
        grid()
    assert [run.settings["resolution"] for run in grid(resolution=384)] == [384]


def test_a_gpu_that_is_counted_but_cannot_compute_is_refused(monkeypatch):
    def too_old(*_, **__):
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 12040).")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 99)
    monkeypatch.setattr(torch, "ones", too_old)
    with pytest.raises(InputError, match=r"cannot compute on it.*update the driver.*found version 12040"):
        devices.check("cuda:98")


def test_a_run_has_deterministic_convolutions_in_full_precision(monkeypatch, tmp_path):
    def flags():
        return (
            torch.backends.cudnn.deterministic,
            torch.backends.cudnn.benchmark,
            torch.backends.cudnn.allow_tf32,
        )

    before, during = flags(), []
    monkeypatch.setattr(protocol, "compute", lambda *_: during.append(flags()) or Outcome({}))
    runner.run(EXPERIMENT, Selection(methods=["bce"], seeds=[0]), results_dir=tmp_path, workers=0)
    assert during == [(True, False, False)] and flags() == before


@pytest.mark.cuda
def test_a_gpu_agrees_with_the_processor(checkout):
    """Pinned memory and cuDNN have no counterpart without a GPU."""
    assert runpy.run_path(checkout / "benchmarks" / "_multilabel_gpu.py")["check"]("cuda")
