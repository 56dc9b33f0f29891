"""What every loss promises: masks, half precision, degenerate batches and clear refusals."""

import csv
import pickle
import subprocess
import sys

import pytest
import torch

from properlabels import losses
from properlabels.errors import InputError

VARIANTS = {name: (name, {}) for name in losses.LOSSES} | {
    "all_pairs": ("odds_ratio", {"pairs": "all"}),
    "cmll_skip": ("cmll", {"constant": "skip", "squash": "sigmoid"}),
    "five_bins": ("ldace_ccl", {"bins": 5}),
    "focal_root": ("focal", {"gamma": 0.5, "alpha": 0.25}),
    "asl_attached": ("asymmetric", {"gamma_pos": 0.5, "detach_weight": False}),
}
every_loss = pytest.mark.parametrize("name", VARIANTS)


def run(name, logits, targets, mask=None):
    method, options = VARIANTS[name]
    criterion = losses.LOSSES[method].build(logits.shape[-1], **options)
    if isinstance(criterion, torch.nn.Module):
        criterion.association.data = torch.linspace(-30, 20, len(criterion.association))
    logits = logits.clone().requires_grad_()
    value = criterion(logits, targets, mask=mask)
    return value.detach(), torch.autograd.grad(value, logits)[0]


def batch(rows=9, labels=5):
    generator = torch.Generator().manual_seed(0)
    logits = 2 * torch.randn(rows, labels, generator=generator, dtype=torch.float64)
    targets, mask = torch.rand(2, rows, labels, generator=generator)
    return logits, (targets < 0.4).double(), mask < 0.7


def degenerate_batches():
    logits, targets, mask = batch()
    yield logits[:1], targets[:1], None
    yield logits[:, :1], targets[:, :1], None
    yield logits[:1, :1], targets[:1, :1], None
    yield logits, 0 * targets, None
    yield logits, 1 + 0 * targets, None
    yield 0 * logits, targets, None
    yield logits.sign() * 6e4, targets, None
    yield logits.sign() * 6e4, targets, mask
    yield logits, targets, mask & False
    yield logits[:3, :2], torch.tensor([[1, 0], [0, 0], [1, 0]]), None
    # One flat score column against many that agree: its gradient is as large as it can be.
    wide = torch.tensor([[1.0], [-1.0], [0.0]]).repeat(1, 200)
    wide[:, 0] = 0
    yield wide, wide.roll(1, 1) + wide > 0, None
    yield wide, wide.roll(1, 1) + wide > 0, torch.arange(600).view(3, 200) < 599


@every_loss
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_degenerate_batches_stay_finite(name, dtype):
    for index, (logits, targets, mask) in enumerate(degenerate_batches()):
        value, gradient = run(name, logits.to(dtype), targets, mask)
        assert value.shape == () and value.isfinite() and gradient.isfinite().all(), index
        assert gradient.dtype == dtype


@every_loss
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("masked", [False, True])
def test_half_precision_and_autocast_lose_only_the_input_rounding(name, dtype, masked):
    logits, targets, mask = batch()
    logits, mask = logits.to(dtype), mask if masked else None
    expected, _ = run(name, logits.double(), targets, mask)
    with torch.autocast("cpu", dtype=dtype):
        value, _ = run(name, logits, targets.to(dtype), mask)
    assert value.dtype == torch.float32
    assert value.item() == pytest.approx(expected.item(), rel=1e-4)


@every_loss
@pytest.mark.parametrize("junk", [float("nan"), float("inf"), -1.0])
def test_masked_entries_change_nothing(name, junk):
    logits, targets, mask = batch()
    value, gradient = run(name, logits.where(mask, junk), targets.where(mask, junk), mask.long())
    torch.testing.assert_close((value, gradient), run(name, logits, targets, mask))
    assert not gradient[~mask].any() and gradient[mask].any()


@every_loss
def test_masking_rows_or_a_label_is_dropping_them(name):
    logits, targets, _ = batch()
    labels = 5 if VARIANTS[name][0] == "odds_ratio" else 4  # its parameters are tied to the label count
    mask = torch.zeros(9, 5, dtype=torch.bool)
    mask[:7, :labels] = True
    value, gradient = run(name, logits, targets, mask)
    torch.testing.assert_close(
        (value, gradient[:7, :labels]), run(name, logits[:7, :labels], targets[:7, :labels])
    )


@every_loss
def test_a_fully_masked_batch_costs_nothing(name):
    logits, targets, mask = batch()
    assert run(name, logits, targets, mask & False)[0] == 0


@every_loss
def test_target_types_agree_and_inputs_are_untouched(name):
    logits, targets, mask = batch()
    expected = run(name, logits, targets, mask)
    for dtype in (torch.bool, torch.uint8, torch.int64, torch.float32):
        torch.testing.assert_close(run(name, logits, targets.to(dtype), mask), expected)
    torch.testing.assert_close((logits, targets, mask), batch())


@pytest.mark.parametrize("name", losses.LOSSES)
def test_bad_batches_are_refused(name):
    logits, targets, mask = batch()
    criterion = losses.LOSSES[name].build(5)
    for arguments, bad_mask, message in [
        ((logits, targets[:, :1]), None, r"\(9, 1\).*\(9, 5\)"),
        ((logits, targets.T), None, "shape"),
        ((logits[0], targets[0]), None, "examples, labels"),
        ((logits[:0], targets[:0]), None, "at least one"),
        ((logits, 2 * targets - 1), None, "-1/1"),
        ((logits, (2 * targets - 1).long()), mask, "-1/1"),
        ((logits, 255 * targets), None, "0 to 255"),
        ((logits, targets / targets), None, "NaN"),
        ((logits, 1 / targets), None, "inf"),
        ((targets.long(), logits), None, "swapped"),
        ((logits.numpy(), targets), None, "Tensor"),
        ((logits, targets.tolist()), None, "Tensor"),
        ((logits, targets), mask[0], "mask"),
        ((logits, targets), mask / 2, "mask"),
    ]:
        with pytest.raises(InputError, match=message):
            criterion(*arguments, mask=bad_mask)


@pytest.mark.parametrize("name", losses.LOSSES)
def test_soft_targets_are_used_or_refused_but_never_rounded(name):
    loss = losses.LOSSES[name]
    logits = torch.tensor([[-1.0, 0.3], [0.5, 1.2], [1.5, -0.2]], dtype=torch.float64)
    soft = loss.link(logits)
    if name in ("bce", "spa"):
        assert run(name, logits, soft)[1].abs().max() < 1e-12
    elif name.startswith("cmll"):
        assert losses.correlation_penalty(logits, soft, squash="sigmoid") < 1e-12
        assert run(name, logits, soft)[0] != run(name, logits, soft.round())[0]
    else:
        with pytest.raises(InputError, match="not rounded"):
            run(name, logits, soft)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("cmll", {"wieght": 1}, "Did you mean 'weight'"),
        ("cmll", {"weight": -1}, "weight"),
        ("cmll", {"weight": "1"}, "weight"),
        ("cmll", {"form": "print"}, "printed"),
        ("cmll", {"squash": "relu"}, "tanh"),
        ("cmll", {"constant": "nan"}, "skip"),
        ("cmll", {"eps": 0}, "eps"),
        ("bce", {"reduction": "average"}, "mean"),
        ("focal", {"gamma": float("nan")}, "gamma"),
        ("focal", {"alpha": 2}, "alpha"),
        ("asymmetric", {"margin": -0.1}, "margin"),
        ("spa", {"zeta": 0}, "zeta"),
        ("two_way", {"temperature_pos": 0}, "temperature_pos"),
        ("ldace_ccl", {"bins": 2.5}, "bins"),
        ("odds_ratio", {"pairs": "some"}, "disjoint"),
        ("odds_ratio", {"sead": 1}, "seed"),
        ("odds_ratio", {"seed": 0.5}, "seed"),
    ],
)
def test_bad_options_fail_when_the_loss_is_built(name, options, message):
    with pytest.raises(InputError, match=message):
        losses.LOSSES[name].build(3, **options)


@pytest.mark.parametrize("name", losses.LOSSES)
def test_losses_travel_to_workers_and_leave_gradient_mode_alone(name):
    logits, targets, _ = batch()
    loss = pickle.loads(pickle.dumps(losses.LOSSES[name]))
    with torch.no_grad():
        value = pickle.loads(pickle.dumps(loss.build(5)))(logits.requires_grad_(), targets)
        assert not torch.is_grad_enabled() and not value.requires_grad
    assert value == loss.build(5)(logits, targets)


@pytest.mark.parametrize("name", losses.LOSSES)
def test_links_increase_from_zero_to_one(name):
    probs = losses.LOSSES[name].link(torch.tensor([-6e4, -3, 0, 3, 6e4], dtype=torch.float16))
    assert probs[0] == 0 and probs[-1] == 1 and (probs.diff() > 0).all()


def test_the_registry_covers_the_papers_tables(shared):
    with (shared / "reference" / "cmll-tables.csv").open() as file:
        printed = {row["method"] for row in csv.DictReader(file)}
    assert set(losses.LOSSES) == printed | {"cmll_printed", "odds_ratio"}


def test_importing_loads_nothing_beyond_torch():
    script = (
        "import sys, torch; before = set(sys.modules); import properlabels.losses; "
        "print(*{m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["properlabels"]


@every_loss
def test_the_target_minus_100_is_unknown(name):
    logits, targets, mask = batch()
    expected = run(name, logits, targets, mask)
    torch.testing.assert_close(run(name, logits, targets.long().where(mask, -100)), expected)
    some = mask | (torch.arange(5) < 2)
    torch.testing.assert_close(run(name, logits, targets.where(mask | ~some, -100), some), expected)
    with pytest.raises(InputError, match="-1/1"):
        run(name, logits, (2 * targets - 1).where(mask, -100))


def built(name):
    method, options = VARIANTS[name]
    criterion = losses.LOSSES[method].build(5, **options)
    if isinstance(criterion, torch.nn.Module):
        criterion.association.data = torch.linspace(-3, 2, 10)
    return criterion


@every_loss
def test_vmap_gives_each_batchs_loss_and_gradient(name):
    logits, targets, mask = (part.view(3, 4, 5) for part in batch(12))

    def loss(logits, targets, mask):
        return built_once(logits, targets, mask=mask)

    built_once = built(name)
    gradients, values = torch.vmap(torch.func.grad_and_value(loss))(logits, targets, mask)
    for k in range(3):
        built_once, own = built(name), logits[k].clone().requires_grad_()
        value = loss(own, targets[k], mask[k])
        torch.testing.assert_close((values[k], gradients[k]), (value, torch.autograd.grad(value, own)[0]))
    assert torch.vmap(built(name))(logits, 2 * targets - 1).isnan().all()


@every_loss
def test_a_loss_compiles_to_one_graph(name):
    torch.compiler.reset()
    logits, targets, mask = batch()
    eager, criterion = built(name), built(name)
    compiled = torch.compile(lambda z, y: criterion(z, y), fullgraph=True, backend="eager")
    with torch.compiler.set_stance("default"):
        compiled(logits, targets), eager(logits, targets)
    with torch.compiler.set_stance("fail_on_recompile"):
        torch.testing.assert_close(compiled(logits, targets), eager(logits, targets))
        torch.testing.assert_close(
            compiled(logits, targets.where(mask, -100)), eager(logits, targets, mask=mask)
        )
        assert compiled(logits, 2 * targets - 1).isnan()
