"""Downloads, from a server of the test's own on loopback."""

import gzip
import hashlib
import io
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from properlabels import cli
from properlabels.data import download
from properlabels.data.classification import SOURCES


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

    monkeypatch.setattr(download, "_WAITS", (0, 0))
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


def place(name):
    return f"/{name}/{SOURCES[name].downloads[0].rpartition('/')[2]}"


def fetch(server, folder, *names):
    return cli.main(["data", "download", *names, "--data-dir", str(folder), "--mirror", server.url])


def held(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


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
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        for name, content in contents.items():
            entry = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    server.answers[place("cifar10")] = [buffer.getvalue()]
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
