"""The publishers' files, and downloads from a server of the test's own on loopback."""

import hashlib
import json
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from properlabels.annotations import soften
from properlabels.data import files, human
from properlabels.data.classification import SOURCES
from properlabels.data.download import download
from properlabels.errors import DataError, InputError
from properlabels.hints import assess

VOTES = b"1,2\n3,0\n"


def test_cifar10s_as_published(real_data):
    answers, crowd = human.load_annotations(real_data), human.load_crowd("cifar10h", real_data)
    assert (len(answers.label), len(set(answers.image))) == (6723, 1000)
    assert ((answers.runner_up == -1).sum(), (answers.runner_up == answers.label).sum()) == (3115, 153)
    first = answers.classes[answers.label[0]], answers.classes[answers.runner_up[0]], answers.confidence[0]
    assert first == ("cat", "dog", 0.95) and np.flatnonzero(~answers.ruled_out[0]).tolist() == [3, 5]
    assert np.mean(answers.label == crowd.votes.argmax(axis=1)[answers.image]) > 0.8  # 0.1 if misaligned


def require(real_data, name):
    if not (real_data / name).is_dir():
        pytest.skip(f"needs {name} in PROPERLABELS_DATA: name it to the reference material's `unpack`")


def test_cifar10h_is_in_the_order_of_the_test_images(real_data):
    require(real_data, "cifar10")
    votes = human.load_crowd("cifar10h", real_data).votes
    batch = np.frombuffer(files.verified(SOURCES["cifar10"], "test_batch.bin", real_data), np.uint8)
    assert votes.sum() == 511_000 and np.mean(votes.argmax(axis=1) == batch[::3073]) == approx(
        0.992, abs=1e-3
    )
    assert human.load_images("cifar10s", real_data)[1].tobytes() == batch[3074 : 2 * 3073].tobytes()


def test_fashion_mnist_h_is_in_the_order_of_the_test_images(real_data):
    require(real_data, "fashion_mnist")
    votes = human.load_crowd("fashion_mnist_h", real_data).votes
    content = files.verified(SOURCES["fashion_mnist"], "t10k-labels-idx1-ubyte", real_data)
    labels = np.frombuffer(content, np.uint8)[8:]
    assert votes.sum() == 667_020 and np.mean(votes.argmax(axis=1) == labels) == approx(0.82, abs=1e-3)
    assert human.load_images("fashion_mnist_h", real_data).shape == (10000, 1, 28, 28)


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Two rows pass for Fashion-MNIST-H. Returns where they belong in the data folder."""
    source = replace(
        human.SOURCES["fashion_mnist_h"], files={"fmh_counts.csv": hashlib.sha256(VOTES).hexdigest()}
    )
    monkeypatch.setitem(human.SOURCES, "fashion_mnist_h", source)
    (tmp_path / "fashion_mnist_h").mkdir()
    return tmp_path / "fashion_mnist_h" / "fmh_counts.csv"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Its address, and the file that it serves."""
    served = tmp_path / "served" / "fashion_mnist_h" / "fmh_counts.csv"
    served.parent.mkdir(parents=True)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", served
        server.shutdown()


def test_a_missing_or_changed_file_is_named_and_windows_line_ends_are_not_a_change(stand_in, tmp_path):
    with pytest.raises(DataError, match=r"is missing\. Run `properlabels data download fashion_mnist_h`"):
        human.load_crowd("fashion_mnist_h", tmp_path)
    stand_in.write_bytes(VOTES[:4])
    with pytest.raises(DataError, match="is damaged"):
        human.load_crowd("fashion_mnist_h", tmp_path)
    stand_in.write_bytes(VOTES.replace(b"\n", b"\r\n"))
    assert human.load_crowd("fashion_mnist_h", tmp_path).votes.tolist() == [[1, 2], [3, 0]]


def test_a_download_keeps_the_damaged_copy_and_credits_the_publisher(stand_in, mirror, tmp_path):
    (url, served), said = mirror, []
    served.write_bytes(VOTES)
    stand_in.write_bytes(b"mine")
    download(human.SOURCES["fashion_mnist_h"], tmp_path, url, said.append)
    assert stand_in.read_bytes() == VOTES and "Ishida" in said[-1]
    assert [path.read_bytes() for path in stand_in.parent.glob("*.damaged")] == [b"mine"]
    served.unlink()
    download(human.SOURCES["fashion_mnist_h"], tmp_path, url, pytest.fail)


@pytest.mark.parametrize("content", [None, b"<html>Sign in</html>"])
def test_a_failed_download_leaves_nothing(stand_in, mirror, tmp_path, content):
    url, served = mirror
    if content:
        served.write_bytes(content)
    with pytest.raises(DataError, match="Could not download"):
        download(human.SOURCES["fashion_mnist_h"], tmp_path, url)
    assert not list(stand_in.parent.iterdir())


def test_soften_and_hints_take_cifar10s_as_a_table(real_data):
    by_image = json.loads((real_data / "cifar10s" / "human_soft_labels_data.json").read_text())
    rows = [{"id": key, "annotator": k, **a} for key, each in by_image.items() for k, a in enumerate(each)]
    roles = {"label": "Most Probable Class", "runner_up": "Second Most Probable Class"}
    table, options = (
        pd.DataFrame(rows)[["id", "annotator", *roles.values()]],
        {"columns": roles, "missing": ["No"]},
    )
    with pytest.raises(InputError, match="153 of 6,723 rows"):
        soften(table, **options)
    with pytest.warns(UserWarning, match="dropped 153"):
        soft = soften(table, drop_contradictions=True, **options)
        found = assess(table, drop_contradictions=True, **options)
    assert list(soft.index) == list(by_image) and soft.shape == (1000, 10)
    assert found.verdict == "not-worth-asking" and found.difference("two-annotators", "runner-up").high < 0
