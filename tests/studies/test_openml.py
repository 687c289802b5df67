"""The data sets through scikit-learn's own client and parser, from a local server that replies as OpenML."""

import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from sklearn.datasets import _openml

from tests.support import SAMPLES, column_of, table_of
from weka_impute import ImputeError, read, write
from weka_impute.common import progress
from weka_impute.studies import datasets
from weka_impute.studies.datasets import load

SILENCE = object()
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


class Replier(BaseHTTPRequestHandler):
    timeout = 30  # its own, so that the client always gives up first

    def do_GET(self):
        reply = self.server.replies.get(self.path, 412)
        if reply is SILENCE:
            self.rfile.read()  # until the client hangs up
        elif isinstance(reply, int):
            self.send_error(reply)
        else:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Replier)
        self.url, self.folder, self.replies = f"http://127.0.0.1:{self.server_port}", folder, {}

    def publish(self, number, table, target):
        write(table, self.folder / "served.arff")
        content = (self.folder / "served.arff").read_bytes()
        about = {"status": "active", "format": "ARFF", "description": "", "url": f"{self.url}/file/{number}"}
        features = [
            {"index": str(at), "name": a.name, "data_type": a.kind, "is_ignore": "false"}
            | {"is_row_identifier": "false", "is_target": str(a.name == target).lower()}
            | {"number_of_missing_values": str(table.gaps[:, at].sum())}
            for at, a in enumerate(table.attributes)
        ]
        checksum = hashlib.md5(content).hexdigest()
        self.replies |= {
            f"/info/{number}": {"data_set_description": about | {"md5_checksum": checksum}},
            f"/features/{number}": {"data_features": {"feature": features}},
            f"/qualities/{number}": {},
            f"/file/{number}": content,
        }


@pytest.fixture
def openml(tmp_path, monkeypatch):
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(_openml.time, "sleep", lambda _: None)
    with Server(tmp_path) as server:
        for part in ("info", "features", "qualities"):
            monkeypatch.setattr(_openml, f"_DATA_{part.upper()}", f"{server.url}/{part}/{{}}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def contents(table):
    return {name: column_of(table, name) for name in table.names}


@pytest.mark.parametrize(
    ("name", "number", "target"),
    [("iris", 61, "class"), ("vote", 56, "Class"), ("breast-cancer", 13, "Class")],
)
def test_openml_gives_the_table_that_the_file_gives_and_then_needs_no_network(name, number, target, openml):
    table = read(SAMPLES / f"{name}.arff")
    openml.publish(number, table.select(range(-1, len(table.names) - 1)), target)
    for _ in range(2):
        fetched = load(name, None)
        assert list(contents(fetched).items()) == list(contents(load(name, SAMPLES)).items())
        assert fetched.names[fetched.class_index] == target
        openml.replies.clear()


def test_parts_with_integer_labels_are_joined_and_a_shorter_edition_is_announced(openml):
    for number, labels in ((40686, "1212"), (40687, "1313")):
        openml.publish(number, table_of(**{f"v{at}": list(labels) for at in range(13)}), "v12")
    notices = []
    with progress.listen(lambda text, *_: notices.append(text)):
        solar = load("solar", None)
    assert contents(solar) == {f"v{at}": list("12121313") for at in (*range(2, 9), 12)}
    assert notices == ["solar has 8 rows here, and 1389 in the paper."]


def test_the_gaps_of_anneal_become_a_label(openml):
    numbers = {f"x{at}": [None, 2.0, 3.5] for at in range(6)}
    openml.publish(
        2, table_of(**numbers, **{f"n{at}": ["y", None, "y"] for at in range(32)}, kind=list("aab")), "kind"
    )
    anneal = load("anneal", None)
    assert (column_of(anneal, "x0"), column_of(anneal, "n0")) == ([None, 2, 3.5], ["y", "?", "y"])


@pytest.mark.parametrize("part", ["info", "features", "file"])
@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (503, "HTTP Error 503"),
        (b"<html>", "damaged"),
        ({}, "damaged"),
        ([], "damaged"),
        (SILENCE, "timed out"),
    ],
)
def test_a_broken_reply_is_a_plain_error_and_is_not_kept(part, reply, reason, openml, monkeypatch):
    iris = read(SAMPLES / "iris.arff")
    openml.publish(61, iris, "class")
    openml.replies[f"/{part}/61"] = reply
    with monkeypatch.context() as patch:
        if reply is SILENCE:
            patch.setattr(datasets, "PATIENCE", 0.05)
        with pytest.raises(ImputeError, match=rf"cannot get iris from OpenML \(.*{reason}.*data="):
            load("iris", None)
    assert socket.getdefaulttimeout() is None
    openml.publish(61, iris, "class")
    assert len(load("iris", None)) == 150
