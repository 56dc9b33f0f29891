import gzip
import hashlib
import pickle
import shutil
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import torchvision

from properlabels.data import classification
from properlabels.data.classification import SOURCES, images
from properlabels.errors import DataError
from properlabels.experiments import Selection
from properlabels.experiments.soft_labels import EXPERIMENT, protocol, world
from properlabels.training import mlp


@pytest.fixture(scope="module")
def kmnist(real_data):
    return classification.load("kmnist", real_data)


def test_a_torchvision_folder_gives_what_torchvision_reads(real_data, kmnist, tmp_path):
    (raw := tmp_path / "KMNIST" / "raw").mkdir(parents=True)
    for path in (real_data / "kmnist").glob("*.gz"):
        (raw / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    assert classification.load("kmnist", tmp_path).digest == kmnist.digest
    train, test = (torchvision.datasets.KMNIST(tmp_path, train=part) for part in (True, False))
    assert np.array_equal(kmnist.labels, [*train.targets[:50000].tolist(), *test.targets.tolist()])
    for row, image in ((49999, train.data[49999]), (50000, test.data[0])):
        assert np.array_equal(np.rint(kmnist.features[row] * 255), image.ravel())


def test_a_cut_archive_is_named(real_data, tmp_path):
    shutil.copytree(real_data / "kmnist", tmp_path / "kmnist", copy_function=shutil.copyfile)
    path = tmp_path / "kmnist" / "train-images-idx3-ubyte.gz"
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(DataError, match=r"idx3-ubyte\.gz is damaged.*properlabels data download kmnist"):
        classification.load("kmnist", tmp_path)


def test_images_are_tested_on_the_publishers_test_rows_at_every_seed(kmnist):
    truth = world.generate(kmnist, mlp.Recipe(hidden=(16,), epochs=1, batch_size=512))
    one, other = (world.draw(truth, seed, 50000) for seed in (0, 1))
    assert one.test.tolist() == other.test.tolist() == truth.held_out.tolist() == list(range(50000, 60000))
    assert sorted(one.train) == list(range(50000))
    assert not np.array_equal(one.train, other.train)


def test_the_papers_deep_network_learns_in_a_few_steps(kmnist):
    run = EXPERIMENT.grid(Selection("paper", ["kmnist"]))[0]
    recipe = protocol.recipe(run.settings)
    assert (recipe.hidden, run.settings["train_size"], run.settings["generator_epochs"]) == (
        (5000,) * 4,
        1000,
        20,
    )
    task = mlp.Task(kmnist.features[:32], np.eye(10)[kmnist.labels[:32]], 0)
    (network,) = mlp.train([task], replace(recipe, epochs=3))
    assert -np.log(mlp.predict(network, task.features)[task.targets > 0]).mean() < np.log(10) - 0.2


@pytest.fixture
def batches(monkeypatch):
    """Six constructed batches of two images, which pass for the publisher's."""
    rng = np.random.default_rng(0)
    rows = {file: rng.integers(10, size=(2, 3073), dtype=np.uint8) for file in SOURCES["cifar10"].files}
    checksums = {file: hashlib.sha256(values.tobytes()).hexdigest() for file, values in rows.items()}
    monkeypatch.setitem(SOURCES, "cifar10", replace(SOURCES["cifar10"], rows=12, files=checksums))
    monkeypatch.setattr(images, "_TEST", 2)
    return rows


def as_python_2_pickled(rows):
    """The publisher's pickles hold byte strings, and name numpy's module as it was then."""

    def text(value):
        return b"T" + len(value).to_bytes(4, "little") + value

    dtype = b"cnumpy\ndtype\n(" + text(b"u1") + b"K\x00K\x01tR(K\x03" + text(b"|") + b"NNNI-1\nI-1\nK\x00tb"
    array = b"cnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(K\x00t" + text(b"b") + b"tR"
    array += b"(K\x01(K\x02I3072\nt" + dtype + b"\x89" + text(rows[:, 1:].tobytes()) + b"tb"
    labels = b"(" + b"".join(b"K" + bytes([label]) for label in rows[:, 0]) + b"l"
    return b"\x80\x02}(" + text(b"data") + array + text(b"labels") + labels + b"u."


@pytest.mark.parametrize("top", ["", "cifar10"])
@pytest.mark.parametrize("edition", ["bin", "py"])
def test_both_editions_of_cifar_10_give_the_same_rows(batches, tmp_path, top, edition):
    (folder := tmp_path / top / f"cifar-10-batches-{edition}").mkdir(parents=True)
    for file, rows in batches.items():
        if edition == "bin":
            (folder / file).write_bytes(rows.tobytes())
        else:
            (folder / file.removesuffix(".bin")).write_bytes(as_python_2_pickled(rows))
    data, expected = classification.load("cifar10", tmp_path), np.concatenate(list(batches.values()))
    assert np.array_equal(np.column_stack([data.labels, np.rint(data.features * 255)]), expected)


def test_a_pickle_of_anything_else_is_damage(batches, tmp_path):
    rows = batches["data_batch_1.bin"]
    (folder := tmp_path / "cifar-10-batches-py").mkdir()
    batch = {"data": rows[:, 1:], "labels": rows[:, 0].tolist(), "extra": Fraction(1, 3)}
    (folder / "data_batch_1").write_bytes(pickle.dumps(batch, protocol=2))
    with pytest.raises(DataError, match="data_batch_1 is damaged: it cannot be unpacked"):
        classification.load("cifar10", tmp_path)
