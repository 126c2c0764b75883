import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from railfault import InputError, public
from railfault.sweep.command import main


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A data set of one file on a loopback server. Returns that file."""
    (file := tmp_path / "served.csv").write_bytes(b"a,b\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/served.csv"
        row = {"dataset": "toy", "file": "L(1).csv", "sha256": hashlib.sha256(b"a,b\n").hexdigest(), "url": url}
        monkeypatch.setattr(public, "sources", lambda: [row])
        monkeypatch.setattr(public.pooch, "os_cache", lambda _: tmp_path / "cache")
        monkeypatch.setenv("RAILFAULT_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield file
        server.shutdown()


def test_a_download_is_cached_and_the_data_folder_is_not_written(served, tmp_path):
    (path,) = public.fetch("toy")
    served.unlink()
    assert public.fetch("toy") == [path] == [tmp_path / "cache/toy/L(1).csv"]
    assert not (tmp_path / "data").exists()


def test_a_changed_or_missing_download_is_refused(served):
    served.write_bytes(b"other")
    with pytest.raises(public.Unavailable, match="SHA-256"):
        public.fetch("toy")
    served.unlink()
    with pytest.raises(public.Unavailable, match="RAILFAULT_DATA"):
        public.fetch("toy")


def test_fetch_fills_a_folder_that_is_then_looked_in_first_and_checked(served, tmp_path):
    assert main(["fetch", str(tmp_path / "data")]) == 0
    served.unlink()
    (path,) = public.fetch("toy")
    assert path == tmp_path / "data/toy/L(1).csv"
    path.write_bytes(b"edited")
    with pytest.raises(InputError, match="not the published file"):
        public.fetch("toy")
