"""Clean tables with what real exports carry, under headings that no list knows, and in any order.

Each gives the clean result, or a refusal that names an added column and prints a command that gives it.
"""

import shutil
import warnings

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from properlabels import files
from properlabels.annotations import soften
from properlabels.errors import InputError

CLASSES = np.array(["cat", "dog", "fox", "owl"])
EXTRAS = {
    "duration": lambda rng, n: rng.integers(3, 90, n),
    "latency": lambda rng, n: rng.random(n).round(4) / 20,
    "score": lambda rng, n: rng.random(n).round(3),
    "serial": lambda rng, n: rng.permutation(n) + 9000,
    "fold": lambda rng, n: rng.integers(0, 5, n),
    "flag": lambda rng, n: rng.permutation(np.arange(n) < n // 6).astype(int),
    "truth value": lambda rng, n: rng.random(n) < 0.5,
    "year": lambda rng, n: np.full(n, 2024),
    "site": lambda rng, n: rng.choice(["north", "south", "east"], n),
    "time": lambda rng, n: [
        f"2024-05-01 {s // 3600:02}:{s // 60 % 60:02}" for s in rng.integers(0, 86400, n)
    ],
    "address": lambda rng, n: [f"s3://bucket/{k:x}.png" for k in rng.integers(2**30, 2**31, n)],
    "remark": lambda rng, n: np.where(rng.random(n) < 0.1, "hard to see", ""),
    "guess": lambda rng, n: rng.choice(CLASSES, n),
    "nothing": lambda rng, n: [""] * n,
}


def exported(table, rng):
    """The table with one to three more columns, and their headings."""
    kinds = rng.choice(list(EXTRAS), rng.integers(1, 4), replace=False)
    added = {"".join(rng.choice(list("bkmqvxz"), 7)): EXTRAS[kind](rng, len(table)) for kind in kinds}
    table = table.assign(**added)
    return table.iloc[rng.permutation(len(table)), rng.permutation(table.shape[1])], list(added)


def results(shell, found, added, depth=3):
    """What a command gives, or else what the corrected commands that it prints give."""
    if found.status == 0:
        yield found
    elif depth:
        cause = found.err.split("It would be read")[0].rpartition("properlabels: ")[2]
        assert not added or any(name in cause for name in added), found.err
        for command in found.commands:
            yield from results(shell, shell(command), [], depth - 1)


def require_clean(shell, command, added, same, **tables):
    found = shell(command, **tables)
    assert any(map(same, results(shell, found, added))), found.err


def answers(rng, items):
    chances = rng.dirichlet([0.4] * 4, items)
    return np.array([rng.choice(CLASSES, 5, p=p) for p in chances])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("layout", ["long", "single", "wide", "counts", "uneven counts"])
def test_annotations(shell, layout, seed):
    rng = np.random.default_rng([seed, len(layout)])
    given = answers(rng, items := int(rng.choice([30, 120])))
    ids = [f"x{k}" for k in range(items)]
    if layout == "long":
        table = pd.DataFrame(
            {"id": np.repeat(ids, 5), "annotator": list("abcde") * items, "label": given.ravel()}
        )
    elif layout == "single":
        table = pd.DataFrame({"id": ids, "label": given[:, 0]})
    elif layout == "wide":
        table = pd.DataFrame(given, columns=[f"rater{k}" for k in range(1, 6)]).assign(id=ids)
    else:
        given[:, -1] = np.where(rng.random(items) < 0.5 * (layout != "counts"), "", given[:, -1])
        table = pd.DataFrame({name: (given == name).sum(axis=1) for name in CLASSES}).assign(id=ids)
    command = "soften a.csv" + " --counts" * ("counts" in layout)
    clean = shell(command, a=table).table

    def same(found):
        soft = found.table
        return soft.shape == clean.shape and np.allclose(soft.reindex_like(clean), clean)

    table, added = exported(table, rng)
    require_clean(shell, command, added, same, a=table)


@pytest.mark.parametrize("items", [5, 9])
@pytest.mark.parametrize("kind", ["flag", "fold", "duration", "truth value"])
def test_a_short_table_of_uneven_votes_never_takes_another_column_for_a_class(kind, items):
    rng = np.random.default_rng(items)
    for _ in range(20):
        votes = [rng.multinomial(rng.integers(3, 8), rng.dirichlet([0.4] * 4)) for _ in range(items)]
        table = pd.DataFrame(votes, columns=CLASSES).assign(bkmq=EXTRAS[kind](rng, 2 * items)[:items])
        if table["bkmq"].any():
            with pytest.raises(InputError, match="--classes"):
                soften(table, counts=True)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("layout", ["labels", "one label", "names", "one-hot", "logits"])
def test_predictions(shell, layout, seed):
    rng = np.random.default_rng([seed, len(layout)])
    probs = pd.DataFrame(rng.dirichlet([0.5] * 4, 60), columns=CLASSES)
    truth = pd.DataFrame({"label": [rng.choice(CLASSES, p=p) for p in probs.to_numpy()]})
    command = "audit p.csv y.csv --json --resamples 0 --task multiclass" + " --logits" * (layout == "logits")
    if "label" in layout:
        probs = probs[CLASSES[: 4 if layout == "labels" else 1]]
        truth, command = (
            (rng.random(probs.shape) < probs).astype(int),
            command.replace("multiclass", "multilabel"),
        )
    elif layout == "one-hot":
        truth = pd.get_dummies(truth["label"]).astype(int)
    tables = {"p": np.log(probs) if layout == "logits" else probs, "y": truth}
    tables = {name: table.assign(id=[f"x{k}" for k in range(60)]) for name, table in tables.items()}
    clean = shell(command, **tables).json

    def same(found):
        return found.json["labels"].keys() == clean["labels"].keys() and found.json["macro"][
            "brier"
        ] == approx(clean["macro"]["brier"])

    (p, of_p), (y, of_y) = (exported(table, rng) for table in tables.values())
    require_clean(shell, command, of_p + of_y, same, p=p, y=y)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_columns_in_another_order_are_put_right_and_a_useless_model_is_not_refused(shell, task, seed):
    rng = np.random.default_rng(seed)
    probs = rng.dirichlet([0.4] * (count := int(rng.integers(2, 9))), 300)
    truth = pd.DataFrame([rng.multinomial(1, p) for p in probs], columns=list("abcdefgh")[:count])
    command, order = f"audit p.npy y.csv --json --resamples 0 --task {task}", np.arange(count)
    np.save("p.npy", probs)
    brier = shell(command, y=truth).json["macro"]["brier"]
    moved = rng.choice(count, rng.integers(2, count + 1), replace=False)
    order[moved] = np.roll(moved, 1)
    np.save("p.npy", probs[:, order])
    assert (found := shell(command)).status == 2
    assert shell(found.commands[0]).json["macro"]["brier"] == approx(brier)
    assert shell(f"{command} --classes {','.join(truth.columns)}").status == 2
    np.save("p.npy", rng.permutation(probs))
    assert shell(command).status == 0


def test_a_thousand_classes_in_another_order(shell):
    rng = np.random.default_rng(0)
    labels, logits = rng.integers(1000, size=3000), rng.normal(size=(3000, 1000)).astype(np.float32)
    logits[np.arange(3000), np.where(rng.random(3000) < 0.8, labels, rng.permutation(labels))] += 9
    np.save("y.npy", labels)
    np.save("p.npy", logits)
    with warnings.catch_warnings(action="error"):
        files.read_predictions_and_labels("p.npy", "y.npy", logits=True, task="multiclass")
    np.save("p.npy", logits[:, rng.permutation(1000)])
    assert "fit other labels clearly better" in shell("audit p.npy y.npy --logits --task multiclass").err


def test_real_tables_need_no_flag(shell, real_data):
    ecg, cifar = (real_data / "samples" / f"{name}_predictions" for name in ("ecg", "cifar10"))
    assert files.read_predictions_and_labels(ecg / "model.npy", ecg / "gold_standard.csv")[0].shape == (
        827,
        6,
    )
    paths = (cifar / f"cifar10_test_set_{name}.npy" for name in ("pyx", "original_labels"))
    assert files.read_predictions_and_labels(*paths, task="multiclass")[1].shape == (10_000, 10)
    shutil.copy(real_data / "fashion_mnist_h" / "fmh_counts.csv", "votes.csv")
    assert shell("soften votes.csv --counts").table.shape == (10_000, 10)
    votes = pd.DataFrame(np.load(real_data / "cifar10h" / "cifar10h-counts.npy"), columns=list("abcdefghij"))
    assert soften(votes, counts=True).shape == (10_000, 10)
