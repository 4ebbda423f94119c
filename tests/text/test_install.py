"""`text install` behind a proxy, which is a mock on this machine that lets nothing through."""

import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from steelyard import SteelyardError, text
from steelyard.text.annotators import downloads


class Proxy(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_error(407)

    def do_GET(self):
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(b"<html><br>Please log in")

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Proxy)
    server.status = 407
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for key in [key for key in os.environ if key.lower().endswith("_proxy")]:
        monkeypatch.delenv(key)
    for key in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(key, f"http://127.0.0.1:{server.server_port}")
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def only_nltk(monkeypatch):
    resolve = socket.getaddrinfo

    def only_the_proxy(host, *rest, **options):
        if host != "127.0.0.1":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_proxy)
    monkeypatch.setattr(downloads, "PIPELINE", "json")  # which is installed
    monkeypatch.setattr(downloads, "nltk_folder", lambda name: None)
    monkeypatch.setenv("NLTK_DOWNLOAD_URL", "http://data.invalid/index.xml")
    monkeypatch.delenv("NLTK_ALLOW_PROXIED_URLOPEN", raising=False)


@pytest.mark.slow
def test_a_proxy_that_refuses_spacy_is_quoted(proxy, monkeypatch):
    monkeypatch.setattr(downloads, "PIPELINE", "absent_pipeline")
    cause = r"absent_pipeline: .*proxy.*407 Proxy Authentication Required.*by hand"
    with pytest.raises(SteelyardError, match=cause):
        text.install()


@pytest.mark.parametrize(("lang", "cause"), [("en", "through a proxy"), ("zh", "通过代理")])
def test_nltks_refusal_of_a_proxy_is_explained(proxy, only_nltk, lang, cause):
    with pytest.raises(SteelyardError, match=f"{cause}.*NLTK_ALLOW_PROXIED_URLOPEN.*docs/text.md"):
        text.install(lang=lang)


@pytest.mark.parametrize(
    ("status", "cause"), [(407, "407: Proxy Authentication Required"), (200, "no element found")]
)
def test_a_trusted_proxys_answer_is_quoted(proxy, only_nltk, monkeypatch, status, cause):
    monkeypatch.setenv("NLTK_ALLOW_PROXIED_URLOPEN", "1")
    proxy.status = status
    with pytest.raises(SteelyardError, match=f"Could not download wordnet: .*{cause}"):
        text.install()
