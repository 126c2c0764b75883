import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from railfault import InputError, public
from railfault.sweep.command import main

CONTENT = b"a,b\n"


class Handler(BaseHTTPRequestHandler):
    """Gives the server's `answers` in turn, and the last of them from then on."""

    def do_GET(self):
        self.server.asked.append(self.path)
        answer = self.server.answers.pop(0) if len(self.server.answers) > 1 else self.server.answers[0]
        if answer == "hang up":
            return
        self.send_response(answer if isinstance(answer, int) else 200)
        if answer == 429:
            self.send_header("Retry-After", "30")
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"half": CONTENT[:2], "other": b"c,d\n"}.get(answer, CONTENT))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server with a data set of one file. Waits are noted, not made."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.asked, server.waits = [200], [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        digest = hashlib.sha256(CONTENT).hexdigest()
        row = {"dataset": "toy", "file": "L(1).csv", "sha256": digest, "url": f"{server.url}/owner/served.csv"}
        monkeypatch.setattr(public, "sources", lambda: [row])
        monkeypatch.setattr(public, "time", SimpleNamespace(sleep=server.waits.append))
        monkeypatch.setattr(public, "_silent_hosts", set())
        monkeypatch.setattr(public.pooch, "os_cache", lambda _: tmp_path / "cache")
        monkeypatch.setenv("RAILFAULT_DATA", str(tmp_path / "data"))
        monkeypatch.delenv("RAILFAULT_MIRROR", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def test_a_download_is_cached_and_the_data_folder_is_not_written(server, tmp_path):
    (path,) = public.fetch("toy")
    server.answers = [404]
    assert public.fetch("toy") == [path] == [tmp_path / "cache/toy/L(1).csv"]
    assert not (tmp_path / "data").exists()


def test_a_poor_network_is_waited_out(server):
    server.answers = [503, "hang up", 429, "half", 200]
    assert public.fetch("toy")[0].read_bytes() == CONTENT
    assert server.waits == [1, 2, 30, 8]


@pytest.mark.parametrize(
    ("answer", "cause", "tries"),
    [(404, "HTTP 404 Not Found", 1), (429, "HTTP 429", 6), ("other", "SHA-256", 1), ("hang up", "no complete", 6)],
)
def test_a_failure_names_the_address_and_the_status(server, tmp_path, answer, cause, tries):
    server.answers = [answer]
    with pytest.raises(public.Unavailable, match=f"{server.url}/owner/served.csv: .*{cause}.*RAILFAULT_MIRROR"):
        public.fetch("toy")
    assert len(server.asked) == tries
    assert not list(tmp_path.glob("cache/toy/*"))


def test_a_blocked_host_is_waited_for_once(server):
    server.answers = ["hang up"]
    for _ in range(3):
        with pytest.raises(public.Unavailable):
            public.fetch("toy")
    assert server.waits == list(public.WAITS)
    server.answers = [200]
    assert public.fetch("toy")[0].read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("mirror", "path"), [("/raw/", "/raw/owner/served.csv"), ("/class/{set}/{file}", "/class/toy/L%281%29.csv")]
)
def test_a_mirror_takes_the_place_of_the_host(server, monkeypatch, mirror, path):
    monkeypatch.setenv("RAILFAULT_MIRROR", server.url + mirror)
    assert public.fetch("toy")[0].read_bytes() == CONTENT
    assert server.asked == [path]


def test_a_mirrors_password_is_not_printed(server, monkeypatch):
    monkeypatch.setenv("RAILFAULT_MIRROR", server.url.replace("//", "//me:secret@"))
    server.answers = [403]
    with pytest.raises(public.Unavailable, match=f"from {server.url}/owner"):
        public.fetch("toy")


def test_fetch_fills_a_folder_that_is_then_looked_in_first_and_checked(server, tmp_path):
    assert main(["fetch", str(tmp_path / "data")]) == 0
    server.answers = [404]
    (path,) = public.fetch("toy")
    assert path == tmp_path / "data/toy/L(1).csv"
    path.write_bytes(b"edited")
    with pytest.raises(InputError, match="not the published file"):
        public.fetch("toy")


def test_fetch_stores_an_encoder_in_a_folder_of_its_name(server, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("railfault.text.recommended.encoder.fetch_encoder", lambda name, folder: folder)
    assert main(["fetch", str(tmp_path), "--encoder", "owner/small"]) == 0
    assert f"model.recommended.encoder={tmp_path / 'small'}" in capsys.readouterr().out
    assert server.asked == []
