"""The torchmetrics metric equals the summary of all rows, however they were split."""

import multiprocessing
import os
from datetime import timedelta

import pytest
import torch
from pytest import approx
from torchmetrics import MetricCollection

from properlabels import calibration as cal
from properlabels.calibration.metric import CalibrationSummary
from properlabels.errors import InputError


def sample(task):
    generator = torch.Generator().manual_seed(0)
    logits = torch.randn(96, 5, generator=generator)
    if task == "multiclass":
        return logits, torch.randint(5, (96,), generator=generator), torch.rand(96, generator=generator) < 0.9
    draws = torch.rand(2, 96, 5, generator=generator)
    return logits, draws[0] < 0.1, draws[1] < 0.9


def numbers(values):
    return {name: float(value) for name, value in values.items()}


@pytest.mark.parametrize("task", ["multilabel", "multiclass"])
def test_batches_give_the_whole_sets_result(task):
    logits, targets, mask = sample(task)
    metrics = MetricCollection([CalibrationSummary(task, logits=True)])
    metrics.update(logits[:3], targets[:3], mask[:3])
    metrics.reset()
    each = [
        metrics(*batch)
        for batch in zip(*(x.split(8) for x in (logits.requires_grad_(), targets, mask)), strict=True)
    ]
    whole = cal.summary(logits, targets, mask=mask, logits=True, task=task)
    assert numbers(metrics.compute()) == approx(whole)
    if task == "multilabel":
        assert torch.stack([batch["map"] for batch in each]).nanmean() > 1.5 * whole["map"]


def test_bad_batches_are_refused():
    metric = CalibrationSummary()
    with pytest.raises(InputError, match="multiclass"):
        metric.update(torch.rand(4, 3), torch.zeros(4))
    metric.update(torch.full((4, 3), 2.0), torch.zeros(4, 3))
    with pytest.raises(InputError, match="those before had 3"):
        metric.update(torch.rand(6, 2), torch.zeros(6, 2))
    with pytest.raises(InputError, match="logits=True"):
        metric.compute()


@pytest.mark.parametrize("narrow", [lambda m: m.set_dtype(torch.bfloat16), lambda m: m.to(torch.bfloat16)])
def test_half_precision_does_not_round_class_numbers(narrow):
    metric = narrow(CalibrationSummary("multiclass"))
    metric.update(torch.eye(1001, dtype=torch.bfloat16), torch.arange(1001))
    assert metric.compute()["accuracy"] == 1


def test_earlier_batches_outlive_an_empty_or_a_bad_one():
    logits, targets, _ = sample("multiclass")
    probs, metric = logits.softmax(1), CalibrationSummary("multiclass")
    metric(probs[:50], targets[:50])
    assert metric(probs[:0], targets[:0]) == {} == metric(probs[:4], torch.full((4,), -100))
    for bad in (probs[:4, :3], logits[:4]):
        with pytest.raises(InputError):
            metric(bad, targets[:4])
    metric(probs[50:], targets[50:])
    assert numbers(metric.compute()) == approx(cal.summary(probs, targets, task="multiclass"))


def work(rank, rows, store, results):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", f"file://{store}", timedelta(seconds=120), 3, rank)
    metric = CalibrationSummary("multiclass", logits=True)
    if rows:
        metric.update(*(part[rows] for part in sample("multiclass")))
    results.put(numbers(metric.compute()))
    torch.distributed.destroy_process_group()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:The ``compute`` method")
def test_processes_give_the_whole_sets_result_even_if_one_is_idle(tmp_path):
    if os.uname().sysname != "Linux":
        pytest.skip("forks, and names Linux's loopback interface")
    context = multiprocessing.get_context("fork")  # spares each process the import of torch
    results = context.Queue()
    workers = [
        context.Process(target=work, args=(rank, rows, tmp_path / "store", results), daemon=True)
        for rank, rows in enumerate([slice(0, 70), slice(70, 96), None])
    ]
    for worker in workers:
        worker.start()
    found = [results.get(timeout=180) for _ in workers]
    for worker in workers:
        worker.join()
    logits, targets, mask = sample("multiclass")
    assert found == [approx(cal.summary(logits, targets, mask=mask, logits=True, task="multiclass"))] * 3
