import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from streamterm.settings import Settings
from streamterm.sources import read
from tests.servers import missing


@pytest.fixture
def settings():
    return Settings(timezone="Asia/Shanghai")


@pytest.fixture
def read_file(tmp_path, settings):
    """Writes a file, and gives its records."""

    def write_and_read(name, content, domain=None, **changes):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read(str(path), settings.model_copy(update=changes), domain))

    return write_and_read


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    yield from _serve()


@pytest.fixture
def secure_site(monkeypatch, tmp_path):
    """Its certificate, cert.pem, is for the name localhost alone."""
    if not shutil.which("openssl"):
        missing("openssl is not installed")
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 2 "
        "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    monkeypatch.setenv("no_proxy", "*")
    yield from _serve(tls)


def _serve(tls=None):
    """A server on loopback. `pages` maps a path to a body, or to a function of the request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append((self.path, self.headers))
            page = server.pages.get(self.path.partition("?")[0], (404, {}, ""))
            page = page(self) if callable(page) else page
            status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode() if isinstance(body, str) else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = f"https://localhost:{server.server_port}"
        server.handle_error = lambda *_: None  # a client that hangs up
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
