import copy
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from properlabels import losses
from properlabels.data.multilabel import Labels, Vectors, constructed_task, hold_out
from properlabels.errors import DivergedError, InputError, ProperLabelsError
from properlabels.training.multilabel import loop
from properlabels.training.multilabel.heads import build_head, prior_logits, standardise, train_head
from properlabels.training.multilabel.loop import Schedule, fit


class Rows:
    """A feed that can be made to stop after some epochs, as a killed process would."""

    def __init__(self, part, stop_after=None):
        self.features, self.labels = torch.from_numpy(part.features), part.labels
        self.epochs, self.stop_after = 0, stop_after

    def inputs(self, batches, draw):
        if self.epochs == self.stop_after:
            raise KeyboardInterrupt
        self.epochs += 1
        return [self.features[rows] for rows in batches]


@pytest.fixture(scope="module")
def small():
    data = constructed_task(train_size=121, test_size=50)
    return (*hold_out(data.train, 0.2, seed=0), data.test)  # 97 rows: the last batch has one


def overfit(small, *, epochs=12, train=None, criterion=None, **options):
    model = build_head(10, 128, torch.zeros(10), seed=0)
    criterion = criterion or losses.OddsRatioLoss(10, pairs="disjoint")
    feeds = (train or Rows(small[0]), Rows(small[1]), Rows(small[2]))
    return fit(model, criterion, *feeds, Schedule("adam", 0.03, 0, epochs, 32), seed=0, **options)


def test_a_linear_head_with_bce_finds_logistic_regression():
    data = constructed_task(train_size=2500, test_size=200, num_labels=3)
    train, validation = hold_out(data.train, 0.2, seed=0)
    schedule = Schedule("adam", 0.05, 0, 150, 2000)
    result = train_head(
        losses.bce, train, validation, data.test, schedule, width=0, link=torch.sigmoid, seed=0
    )
    for label in range(3):
        reference = LogisticRegression(C=1e6).fit(train.features, train.labels.targets[:, label])
        expected = reference.decision_function(data.test.features)
        np.testing.assert_allclose(result.last.test_logits[:, label], expected, atol=0.02)


def test_the_best_epoch_is_the_one_with_the_least_validation_loss(small):
    long = overfit(small)
    assert long.best.epoch == 1 + np.argmin(long.validation_losses) < long.last.epoch == 12
    short = overfit(small, epochs=long.best.epoch)
    assert torch.equal(short.last.test_logits, long.best.test_logits)
    assert torch.equal(short.last.criterion.association, long.best.criterion.association)
    assert not torch.equal(long.last.criterion.association, long.best.criterion.association)


def test_test_labels_change_nothing(small):
    train, validation, test = small
    flipped = Vectors(test.features, Labels.complete(test.labels.names, ~test.labels.targets))
    assert torch.equal(
        overfit(small).best.test_logits, overfit((train, validation, flipped)).best.test_logits
    )


@pytest.mark.parametrize("mixed_precision", [False, True])
def test_a_resumed_run_equals_an_unbroken_one(small, tmp_path, mixed_precision, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    options = {"checkpoint": tmp_path / "run.pt", "mixed_precision": mixed_precision}
    with pytest.raises(KeyboardInterrupt):
        overfit(small, train=Rows(small[0], stop_after=7), **options)
    counted = Rows(small[0])
    resumed, unbroken = (
        overfit(small, train=counted, **options),
        overfit(small, mixed_precision=mixed_precision),
    )
    assert counted.epochs == 5
    assert resumed.validation_losses == unbroken.validation_losses
    assert torch.equal(resumed.best.test_logits, unbroken.best.test_logits)
    assert torch.equal(resumed.last.test_logits, unbroken.last.test_logits)


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("adam", torch.optim.Adam),
        ("adamw", torch.optim.AdamW),
        ("sgd", partial(torch.optim.SGD, momentum=0.9)),
    ],
)
def test_each_optimiser_follows_timms_cosine_schedule(small, name, plain):
    from timm.scheduler import CosineLRScheduler

    feed, model = Rows(small[0]), build_head(10, 0, torch.zeros(10), seed=0)
    expected = copy.deepcopy(model)
    optimiser = plain(expected.parameters(), lr=0.1, weight_decay=0.1)
    scheduler = CosineLRScheduler(optimiser, 8, 1e-6, warmup_t=3, warmup_lr_init=1e-6, warmup_prefix=True)
    for epoch in range(8):
        scheduler.step(epoch)
        optimiser.zero_grad()
        losses.bce(expected(feed.features), torch.from_numpy(feed.labels.targets)).backward()
        torch.nn.utils.clip_grad_norm_(expected.parameters(), 0.1)
        optimiser.step()
    schedule = Schedule(name, 0.1, 0.1, 8, len(feed.labels), schedule="cosine")
    found = fit(model, losses.bce, feed, feed, feed, schedule, seed=0).last.test_logits
    torch.testing.assert_close(found, expected(feed.features), rtol=1e-4, atol=1e-4)


def test_quick_epochs_are_not_each_saved(small, tmp_path, monkeypatch):
    saved, clock = [], iter(range(0, 10_000, 70))  # so an epoch takes 70 seconds
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    monkeypatch.setattr(loop.Trainer, "save", lambda self, path, history: saved.append(len(history.losses)))
    overfit(small, checkpoint=tmp_path / "run.pt")
    assert saved == [1, 6, 11, 12]


@pytest.mark.parametrize("option", ["mixed_precision", "bfloat16"])
def test_half_precision_changes_only_the_rounding(small, option):
    half, full = (overfit(small, epochs=2, **{option: flag}).validation_losses for flag in (True, False))
    assert half != full
    assert half == pytest.approx(full, abs=0.01)


def test_a_damaged_checkpoint_is_named_and_kept(small, tmp_path):
    path = tmp_path / "run.pt"
    path.write_bytes(b"half a file")
    with pytest.raises(ProperLabelsError, match=r"run.pt cannot be read.*Delete it"):
        overfit(small, checkpoint=path)
    assert path.read_bytes() == b"half a file"


def test_divergence_is_an_error(small):
    with pytest.raises(DivergedError, match=r"diverged.*epoch 1"):
        overfit(small, criterion=lambda logits, targets, mask: logits.sum() * torch.nan)


@pytest.mark.parametrize("name", losses.LOSSES)
def test_every_loss_starts_at_the_frequencies_and_ignores_masked_labels(small, name):
    train, validation, test = small
    loss, labels = losses.LOSSES[name], train.labels
    start = loss.link(prior_logits(labels, loss.link)[None])[0]
    np.testing.assert_allclose(start, labels.targets.mean(axis=0), atol=0.01)

    mask = np.random.default_rng(0).random(labels.targets.shape) < 0.8
    results = []
    for hidden in (False, True):
        masked = Vectors(train.features, Labels(labels.names, np.where(mask, labels.targets, hidden), mask))
        schedule = Schedule("adamw", 0.01, 0.01, 2, 32)
        results.append(
            train_head(loss.build(10), masked, validation, test, schedule, width=8, link=loss.link, seed=0)
        )
    assert torch.equal(results[0].last.test_logits, results[1].last.test_logits)


def test_standardising_uses_training_rows_only():
    def rows(values):
        return Vectors(np.array(values, np.float32), Labels.complete(("a",), np.ones((len(values), 1), bool)))

    train, test = standardise(
        rows([[1, 0, 5, np.nan], [5, 1, 5, np.nan]]), rows([[np.nan, 1, 7, 2], [7, 0, 5, 0]])
    )
    assert train.features.tolist() == [[-1, 0, 0, 0], [1, 1, 0, 0]]
    assert test.features.tolist() == [[0, 1, 2, 2], [2, 0, 0, 0]]


def test_a_bad_schedule_is_refused():
    with pytest.raises(InputError, match="epochs must be above 0"):
        Schedule("adam", 0.1, 0, 0, 32)
    with pytest.raises(InputError, match="Did you mean 'adamw'"):
        Schedule("adamww", 0.1, 0, 1, 32)
