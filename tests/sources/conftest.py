import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from streamterm.settings import Settings
from streamterm.sources import read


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
    """A server on loopback. `pages` maps a path to a body, or to a function of the request."""
    monkeypatch.setenv("no_proxy", "*")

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
        server.handle_error = lambda *_: None  # a client that hangs up
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
