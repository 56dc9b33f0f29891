import numpy as np
import pandas as pd
import pytest
import torch

from properlabels import softlabels
from properlabels.errors import InputError

PROBS = [[0.5, 0.3, 0.15, 0.05], [0.1, 0.2, 0.3, 0.4]]


@pytest.mark.parametrize(
    "wrap", [list, np.array, pd.DataFrame, lambda p: torch.tensor(p, requires_grad=True)]
)
def test_the_labels_of_section_5_by_hand(wrap):
    labels = [0, 1]
    t1oc, t2oc = (softlabels.mix(labels, softlabels.top_other(wrap(PROBS), labels, k), 0.9) for k in (1, 2))
    np.testing.assert_allclose(t1oc, [[0.9, 0.1, 0, 0], [0, 0.9, 0, 0.1]])
    np.testing.assert_allclose(t2oc, [[0.9, 0.05, 0.05, 0], [0, 0.9, 0.05, 0.05]])


def test_smoothing_leaves_exactly_the_weight_on_the_label():
    smoothed = softlabels.mix([2], softlabels.uniform_other([2], 5), 0.9)
    np.testing.assert_allclose(smoothed, [[0.025, 0.025, 0.9, 0.025, 0.025]])


def test_the_label_is_never_its_own_runner_up_and_the_input_is_untouched():
    probs = np.array([[1.0, 0.0, 0.0]])
    assert softlabels.top_other(probs, [0], 2).tolist() == [[0, 0.5, 0.5]]
    assert probs.tolist() == [[1, 0, 0]]


def test_weights_may_differ_by_row_and_be_negative():
    mixed = softlabels.mix([0, 0], [[0.75, 0.25], [0.75, 0.25]], [-1, 1])
    assert mixed.tolist() == [[0.5, 0.5], [1, 0]]


def test_samples_follow_their_distribution():
    drawn = softlabels.sample(np.tile([0, 0.25, 0, 0.75, 0], (20000, 1)), np.random.default_rng(0))
    assert set(drawn) == {1, 3}
    assert np.mean(drawn == 1) == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: softlabels.top_other([[2.0, -1.0]], [0], 1), "softmax"),
        (lambda: softlabels.top_other(PROBS, [0, 1], 4), "from 1 to 3"),
        (lambda: softlabels.top_other(PROBS, [0, -1], 1), "Row 1 has label -1"),
        (lambda: softlabels.top_other(PROBS, [0], 1), r"shape \(2,\)"),
        (lambda: softlabels.mix([0, 1], PROBS, 1.5), "negative probability"),
        (lambda: softlabels.mix([0, 1], PROBS, [0.5] * 4), "each of 2 rows"),
        (lambda: softlabels.mix([0, 1], PROBS, float("nan")), "missing"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_tensors_give_tensors_in_their_precision():
    probs, labels = torch.tensor([[0.5, 0.1, 0.4]], dtype=torch.float64), torch.tensor([0])
    soft = softlabels.mix(labels, softlabels.top_other(probs, labels, 1), 0.75)
    torch.testing.assert_close(soft, torch.tensor([[0.75, 0, 0.25]], dtype=torch.float64))
    torch.testing.assert_close(softlabels.one_hot(labels, 2), torch.tensor([[1.0, 0]]))
    torch.testing.assert_close(softlabels.sample(torch.eye(2), np.random.default_rng(0)), torch.arange(2))
    assert isinstance(softlabels.one_hot([0], 2), np.ndarray)


@pytest.mark.cuda
def test_a_tensor_stays_on_its_device():
    assert softlabels.uniform_other(torch.tensor([0], device="cuda"), 3).is_cuda
