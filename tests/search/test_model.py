import hashlib
import shutil
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer

import numpy as np
import pytest
from safetensors.numpy import save_file
from support.chats import filler, import_chat, texts
from support.user import wait_for

from foreword.search import download
from foreword.settings.schema import Embedding
from foreword.text.embeddings import Embedder

FACT = "Users get logged out after twelve hours."
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
PARAPHRASE = "login session expiry"


@pytest.fixture
def hub(user, model):
    """Serves the model on loopback, as Hugging Face does, once `hub.is_open` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.paths.append(self.path)
            server.tokens.add(self.headers["Authorization"])
            server.is_open.wait()
            data = Path(model, self.path.partition("/resolve/")[2].partition("/")[2]).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", REVISION)
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.paths, server.tokens, server.is_open = [], set(), threading.Event()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    go_online(user, server.server_port)
    yield server
    server.is_open.set()
    server.shutdown()
    server.server_close()


def go_online(user, port):
    del user.env["HF_HUB_OFFLINE"]
    user.env |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HUB_ETAG_TIMEOUT": "60"}
    user.configure(embedding=None)
    user.repository()


@pytest.fixture
def static_model(tmp_path, model):
    """A Model2Vec folder with random weights."""
    folder = tmp_path / "static"
    folder.mkdir()
    shutil.copy(Path(model, "tokenizer.json"), folder)
    table = np.random.default_rng(0).normal(size=(30_522, 40)).astype(np.float16)
    save_file({"embeddings": table}, folder / "model.safetensors")
    return str(folder)


def test_the_download_is_announced_and_no_hook_waits_for_it(user, hub):
    user.env["HF_TOKEN"] = "hf_" + "ours"
    user.prompt(FACT)
    wait_for(lambda: hub.paths)
    user.prompt("And another thing.")
    assert "downloading Xenova/all-MiniLM-L6-v2" in user.json("status")["search"]["summary"]
    assert "downloading" in user.log()
    assert texts(user, "twelve hours") == [FACT]

    hub.is_open.set()
    assert user.settle()["search"]["mode"] == "words and meaning"
    assert texts(user, PARAPHRASE)[0] == FACT
    assert all(f"/Xenova/all-MiniLM-L6-v2/resolve/{REVISION}/" in path for path in hub.paths)
    assert hub.tokens == {None}

    hub.paths.clear()
    user.run("stop")
    assert texts(user, PARAPHRASE)[0] == FACT

    user.run("stop")  # a copy of another revision, as earlier versions may have fetched
    (snapshot,) = Path(user.env["HOME"]).rglob(REVISION)
    snapshot.rename(snapshot.with_name("earlier"))
    (refs := snapshot.parents[1] / "refs").mkdir(exist_ok=True)
    (refs / "main").write_text("earlier")
    assert texts(user, PARAPHRASE)[0] == FACT
    assert hub.paths == []


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_the_download_goes_through_a_socks_proxy(user, hub, scheme):
    class Socks(StreamRequestHandler):
        """Takes the greeting and the address, and then answers as the hub."""

        def handle(self):
            self.rfile.read(3)
            self.wfile.write(b"\5\0")
            request = self.rfile.read(10)
            self.wfile.write(b"\5\0" + request[2:])
            hub.finish_request(self.request, self.client_address)

    hub.is_open.set()
    with socket.socket() as deaf, ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        deaf.bind(("127.0.0.1", 0))  # so that only the proxy leads to the model
        user.env["HF_ENDPOINT"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        user.env["all_proxy"] = f"{scheme}://127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            assert (download.obtain(Embedding(), user.env) / Embedding().file).is_file()
        finally:
            proxy.shutdown()


def test_nothing_is_fetched_when_embeddings_are_off_or_the_hub_is_offline(user, hub):
    hub.is_open.set()
    user.env["HF_HUB_OFFLINE"] = "1"
    user.prompt(FACT)
    assert "HF_HUB_OFFLINE" in user.settle()["search"]["summary"]
    del user.env["HF_HUB_OFFLINE"]
    user.configure(embedding={"enabled": False})
    user.prompt("Once more.")
    user.settle()
    assert hub.paths == []


def test_with_no_network_search_is_by_words_and_nothing_is_wrong(user):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        go_online(user, deaf.getsockname()[1])
        user.prompt(FACT)
        status = user.settle()
        user.prompt("Try again.")
        user.settle()
    assert status["search"]["mode"] == "words"
    assert status["faults"] == []
    assert user.log().count("downloading") == 1
    assert texts(user, "twelve hours") == [FACT]


def test_the_runtime_of_the_model_keeps_no_telemetry(user, model):
    program = (
        "import sys, pathlib; from foreword.text.embeddings import Embedder;"
        "Embedder(pathlib.Path(sys.argv[1]), sys.argv[2]); import os;"
        "print(os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    before = set(user.home.rglob("*"))
    assert user.execute([sys.executable, "-c", program, model, Embedding().file]).stdout == "1\n"
    assert set(user.home.rglob("*")) == before


def test_another_model_gets_vectors_of_its_own(user, model, static_model):
    user.repository()
    user.configure(embedding={"model": static_model})
    import_chat(user, "s", FACT, *filler(80))
    assert user.settle()["search"]["vectors"] == 81
    [old] = user.data.glob("search/history/*.bin")

    user.configure(embedding={"model": model})
    assert user.settle()["search"]["vectors"] == 81
    assert texts(user, PARAPHRASE)[0] == FACT
    assert not old.exists()


def test_so_does_a_model_of_the_same_size_in_the_same_place(user, static_model):
    user.repository()
    user.configure(embedding={"model": static_model})
    import_chat(user, "s", FACT)
    assert user.settle()["search"]["vectors"] == 1
    [old] = user.data.glob("search/history/*.bin")
    user.run("stop")

    table = np.random.default_rng(1).normal(size=(30_522, 40)).astype(np.float16)
    save_file({"embeddings": table}, Path(static_model, "model.safetensors"))
    user.prompt("Carry on.")
    assert user.settle()["search"]["vectors"] == 2
    assert not old.exists()


def test_damaged_and_cut_vectors_are_made_again(user, model):
    user.repository()
    user.configure(embedding={"model": model})
    import_chat(user, "s", *filler(80), FACT)
    user.settle()
    user.run("stop")
    [path] = user.data.glob("search/history/*.bin")
    path.write_bytes(bytes(9000) + path.read_bytes()[9000:-100])
    user.event("SessionStart", source="startup")
    assert user.settle()["search"]["vectors"] == 81
    assert texts(user, PARAPHRASE)[0] == FACT


def test_vectors_of_a_database_that_is_gone_are_not_believed(user, model):
    user.repository()
    user.configure(embedding={"model": model})
    import_chat(user, "s", FACT)
    user.settle()
    user.run("stop")
    for path in user.data.glob("foreword.db*"):
        path.unlink()
    import_chat(user, "s", "Bananas are yellow.")
    assert user.settle()["search"]["vectors"] == 1
    assert texts(user, PARAPHRASE) == []


def test_a_broken_model_is_a_fault_and_words_go_on(user, static_model):
    Path(static_model, "model.safetensors").write_bytes(b"cut short")
    user.repository()
    user.configure(embedding={"model": static_model})
    user.prompt(FACT)
    assert [fault["area"] for fault in user.settle()["faults"]] == ["embedding model"]
    assert texts(user, "twelve hours") == [FACT]


def test_any_text_has_a_vector_that_does_not_depend_on_its_batch(model):
    embedder = Embedder(Path(model), Embedding().file)
    odd = ["", "\ud800", "word " * 100_000, FACT]
    vectors = embedder.encode(odd)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert (vectors[-1] == embedder.encode([FACT])[0]).all()
