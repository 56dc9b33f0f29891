"""Downloads, from a server of the test's own on loopback."""

import gzip
import hashlib
import io
import json
import tarfile
import threading
import tracemalloc
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from properlabels import cli
from properlabels.data import archives
from properlabels.data.classification import SOURCES
from properlabels.data.multilabel import load_vectors, official, sources, voc
from properlabels.data.multilabel.official import Split


@pytest.fixture
def server(monkeypatch):
    """Serves ``answers[path]`` in turn, then the last again. A number is a status; "cut" breaks off."""
    answers, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            queue = answers.get(self.path, [404])
            answer = queue.pop(0) if len(queue) > 1 else queue[0]
            if isinstance(answer, int):
                return self.send_error(answer)
            self.send_response(200)
            self.send_header("Content-Length", "1000" if answer == "cut" else str(len(answer)))
            self.end_headers()
            self.wfile.write(b"PK" if answer == "cut" else answer)

        def log_message(self, *_):
            pass

    monkeypatch.setattr(archives, "_WAITS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        running.answers, running.asked, running.url = (
            answers,
            asked,
            f"http://127.0.0.1:{running.server_port}",
        )
        yield running
        running.shutdown()


def stand_in(monkeypatch, name):
    """Small files under the data set's own names, which pass for the publisher's."""
    contents = {file: f"{file}\n".encode() for file in SOURCES[name].files}
    checksums = {file: hashlib.sha256(content).hexdigest() for file, content in contents.items()}
    monkeypatch.setitem(SOURCES, name, replace(SOURCES[name], files=checksums))
    return contents


def zipped(contents):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(contents):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as tar:
        for name, content in contents.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def place(name):
    return f"/{name}/{SOURCES[name].downloads[0].rpartition('/')[2]}"


def fetch(server, folder, *names):
    return cli.main(["data", "download", *names, "--data-dir", str(folder), "--mirror", server.url])


def held(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_a_zip_inside_a_zip_gives_its_files_and_no_others(server, monkeypatch, tmp_path):
    contents = stand_in(monkeypatch, "har")
    inner = {f"UCI HAR Dataset/{name}": content for name, content in contents.items()} | {"notes.txt": b"x"}
    server.answers[place("har")] = [zipped({"UCI HAR Dataset.zip": zipped(inner)})]
    assert fetch(server, tmp_path, "har") == 0
    assert held(tmp_path / "har") == contents
    assert fetch(server, tmp_path, "har") == 0
    assert len(server.asked) == 1


def test_a_tar_gives_its_files(server, monkeypatch, tmp_path):
    contents = stand_in(monkeypatch, "cifar10")
    inside = {f"cifar-10-batches-bin/{name}": content for name, content in contents.items()}
    server.answers[place("cifar10")] = [gzip.compress(tarred(inside))]
    assert fetch(server, tmp_path, "cifar10") == 0
    assert held(tmp_path / "cifar10") == contents


def test_only_a_damaged_file_is_fetched_again_and_the_old_copy_is_kept(server, monkeypatch, tmp_path):
    contents = stand_in(monkeypatch, "mnist")
    server.answers |= {f"/mnist/{name}.gz": [gzip.compress(content)] for name, content in contents.items()}
    assert fetch(server, tmp_path, "mnist") == 0
    (tmp_path / "mnist" / "t10k-labels-idx1-ubyte").write_bytes(b"edited")
    assert cli.main(["data", "check", "mnist", "--data-dir", str(tmp_path)]) == 1
    assert fetch(server, tmp_path, "mnist") == 0
    assert server.asked[4:] == ["/mnist/t10k-labels-idx1-ubyte.gz"]
    assert sorted(held(tmp_path).values()) == sorted([*contents.values(), b"edited"])


@pytest.mark.parametrize(
    "fault", [503, "cut", b"<html>Sign in</html>", zipped({"letter-recognition.data": b"?"})]
)
def test_a_fault_is_tried_again_and_leaves_nothing_behind(server, monkeypatch, tmp_path, capsys, fault):
    letter, pendigits = stand_in(monkeypatch, "letter"), stand_in(monkeypatch, "pendigits")
    server.answers |= {
        place("letter"): [fault] * 5 + [zipped(letter)],
        place("pendigits"): [zipped(pendigits)],
    }
    assert fetch(server, tmp_path, "letter", "pendigits") == 1
    assert f"Could not download {server.url}{place('letter')}" in capsys.readouterr().err
    assert (held(tmp_path / "letter"), held(tmp_path / "pendigits")) == ({}, pendigits)
    assert fetch(server, tmp_path, "letter") == 0
    assert held(tmp_path / "letter") == letter


def test_a_second_source_stands_in_for_the_publisher_and_is_checked_too(server, monkeypatch, tmp_path):
    letter = stand_in(monkeypatch, "letter")
    places = {"downloads": (f"{server.url}/publisher/all.zip",), "second_source": f"{server.url}/second"}
    monkeypatch.setitem(SOURCES, "letter", replace(SOURCES["letter"], **places))
    server.answers["/second/all.zip"] = [zipped({"letter-recognition.data": b"?"}), zipped(letter)]
    assert cli.main(["data", "download", "letter", "--data-dir", str(tmp_path)]) == 0
    assert server.asked == ["/publisher/all.zip", "/second/all.zip"] * 2
    assert held(tmp_path / "letter") == letter


def test_the_real_files_arrive_whole(server, real_data, tmp_path):
    server.answers[place("optdigits")] = [zipped(held(real_data / "optdigits"))]
    assert fetch(server, tmp_path, "optdigits") == 0
    assert (tmp_path / "optdigits/optdigits.tes").read_bytes() == (
        real_data / "optdigits/optdigits.tes"
    ).read_bytes()


def test_a_misspelt_name_fetches_nothing(server, tmp_path, capsys):
    assert fetch(server, tmp_path, "letter", "mnsit") == 2
    assert "mnist" in capsys.readouterr().err
    assert not server.asked


def test_mulan_arrives_whole_and_is_the_benchmark(server, real_data, tmp_path):
    for path in (real_data / "mulan").glob("*/*"):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        server.answers[f"/{path.parent.name}/{path.name.removesuffix('.gz')}"] = [content]
    assert fetch(server, tmp_path, "mulan") == 0
    assert len(server.asked) == len(held(tmp_path / "mulan")) == 32
    ours, theirs = (load_vectors("emotions", root) for root in (tmp_path, real_data))
    assert ours.fingerprint == theirs.fingerprint
    assert official.difference("emotions", ours) is None


def publish(server, monkeypatch, name, packed, counts):
    """Serve these archives in place of an image set's, and make them pass for the benchmark."""
    listed = [
        archive._replace(md5=hashlib.md5(content).hexdigest())
        for archive, content in zip(sources.ARCHIVES[name], packed, strict=True)
    ]
    monkeypatch.setitem(sources.ARCHIVES, name, tuple(listed))
    monkeypatch.setitem(official.OFFICIAL, name, (counts, counts))
    places = [f"/{name}/{archives.file_name(archive.url)}" for archive in listed]
    server.answers |= {place: [content] for place, content in zip(places, packed, strict=True)}
    return places


def voc_split(year, split):
    """The files of a split of one image, which shows every class."""
    top = f"VOCdevkit/VOC{year}"
    lists = {f"{top}/ImageSets/Main/{name}_{split}.txt": f"{split}0 1".encode() for name in voc.CLASSES}
    return lists | {
        f"{top}/ImageSets/Main/{split}.txt": f"{split}0".encode(),
        f"{top}/JPEGImages/{split}0.jpg": split.encode(),
    }


@pytest.fixture
def voc2007(server, monkeypatch):
    parts = [voc_split(2007, split) for split in ("trainval", "test")]
    return parts[0] | parts[1], publish(
        server, monkeypatch, "voc2007", list(map(tarred, parts)), Split(1, 20, 20)
    )


def test_only_the_archive_of_a_missing_image_is_fetched_again(server, voc2007, tmp_path):
    contents, places = voc2007
    assert fetch(server, tmp_path, "voc2007") == 0
    (tmp_path / "voc2007/VOCdevkit/VOC2007/JPEGImages/test0.jpg").unlink()
    assert cli.main(["data", "check", "voc2007", "--data-dir", str(tmp_path)]) == 1
    assert fetch(server, tmp_path, "voc2007") == fetch(server, tmp_path, "voc2007") == 0
    assert server.asked == [*places, places[1]]
    assert held(tmp_path / "voc2007") == contents


def test_a_large_archive_is_fetched_once_and_never_held_in_memory(server, monkeypatch, tmp_path):
    contents = voc_split(2012, "train") | voc_split(2012, "val") | {"large": bytes(30_000_000)}
    publish(server, monkeypatch, "voc2012", [tarred(contents)] * 2, Split(1, 20, 20))
    assert fetch(server, tmp_path / "first", "voc2012") == 0  # which also imports all that is needed
    tracemalloc.start()
    try:
        assert fetch(server, tmp_path / "second", "voc2012") == 0
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10_000_000
    assert len(server.asked) == 2
    assert held(tmp_path / "second" / "voc2012") == contents


def test_coco_comes_as_labels_and_two_folders_of_images(server, monkeypatch, tmp_path):
    instances = {
        "categories": [{"id": 1, "name": "person"}],
        "images": [{"id": 7, "file_name": "a.jpg"}],
        "annotations": [{"image_id": 7, "category_id": 1}],
    }
    labels = {f"annotations/instances_{s}2014.json": json.dumps(instances).encode() for s in ("train", "val")}
    parts = [labels, {"train2014/a.jpg": b"one"}, {"val2014/a.jpg": b"two"}]
    places = publish(server, monkeypatch, "coco2014", list(map(zipped, parts)), Split(1, 1))
    assert fetch(server, tmp_path, "coco2014") == 0
    assert server.asked == places
    assert held(tmp_path / "coco2014") == parts[0] | parts[1] | parts[2]


@pytest.mark.parametrize("fault", [503, "cut", tarred({"other": b"?"})], ids=["refused", "cut", "other"])
def test_an_archive_that_is_not_the_publishers_leaves_nothing(server, voc2007, tmp_path, capsys, fault):
    server.answers[voc2007[1][0]] = [fault]
    assert fetch(server, tmp_path, "voc2007") == 1
    assert "Could not download" in capsys.readouterr().err
    assert held(tmp_path) == {}


def test_another_copy_is_left_as_it_is_and_the_download_is_kept(server, voc2007, tmp_path, capsys):
    contents, places = voc2007
    own = tmp_path / "voc2007/VOCdevkit/VOC2007/JPEGImages/trainval0.jpg"
    own.parent.mkdir(parents=True)
    own.write_bytes(b"resized")
    assert fetch(server, tmp_path, "voc2007") == 1
    assert f"{own} is not the publisher's file" in capsys.readouterr().err
    assert list(held(tmp_path / "voc2007/VOCdevkit").values()) == [b"resized"]
    own.unlink()
    assert fetch(server, tmp_path, "voc2007") == 0
    assert server.asked == places
    assert contents.items() <= held(tmp_path / "voc2007").items()


def test_an_archive_cannot_write_outside_its_folder(server, monkeypatch, tmp_path, capsys):
    publish(server, monkeypatch, "voc2012", [tarred({"../outside": b"?"})] * 2, Split(1, 20, 20))
    assert fetch(server, tmp_path, "voc2012") == 1
    assert "outside its folder" in capsys.readouterr().err
    assert not (tmp_path / "outside").exists()


def test_wider_is_not_fetched_and_its_page_is_named(server, tmp_path, capsys):
    assert fetch(server, tmp_path, "wider") == 1
    assert "by hand, from mmlab.ie.cuhk.edu.hk" in capsys.readouterr().err
    assert not server.asked
