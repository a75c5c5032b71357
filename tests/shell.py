"""Running the command line in tests."""

import io
import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest
import urllib3

from tests.servers import eventually


class Shell:
    """Runs the real command in a folder of its own, with none of the developer's settings."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("STREAMTERM_")}
        self.env |= {"STREAMTERM_TIMEZONE": "UTC", "no_proxy": "127.0.0.1,localhost"}
        self.started = []

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [sys.executable, "-m", "streamterm", *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            encoding="utf-8",
            **pipes | options,
        )
        self.started.append(process)
        return process

    def service(self, *arguments):
        return Service(self.start(*arguments))

    def __call__(self, *arguments, stdin="", status=0):
        found, out, err = self._run(arguments, stdin)
        assert found == status, err
        assert "Traceback" not in err
        return subprocess.CompletedProcess([], status, out, err)

    def _run(self, arguments, stdin):
        process = self.start(*arguments)
        out, err = process.communicate(stdin, timeout=120)
        return process.returncode, out, err

    def json(self, *arguments, **options):
        lines = self(*arguments, "--format", "json", **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def error(self, *arguments, status=1, **options):
        done = self(*arguments, status=status, **options)
        assert done.stdout == ""
        (line,) = done.stderr.splitlines()
        return line

    def write(self, name, *records):
        lines = [r if isinstance(r, str) else json.dumps(r) for r in records]
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


class QuickShell(Shell):
    """Calls `main` in this process, which saves loading the taggers. `start` is still real."""

    def _run(self, arguments, stdin):
        from streamterm.cli import main

        given, out, err = (
            io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", write_through=True)
            for data in (stdin.encode(), b"", b"")
        )
        with (
            chdir(self.folder),
            mock.patch.dict(os.environ, self.env, clear=True),
            mock.patch.multiple(sys, argv=["streamterm", *map(str, arguments)], stdin=given),
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        return ended.value.code or 0, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()


class Service:
    """A long-running command, and the lines that it has written so far."""

    def __init__(self, process):
        self.process, self.out, self.err = process, [], []
        self._readers = [
            threading.Thread(target=lines.extend, args=(pipe,), daemon=True)
            for lines, pipe in ((self.out, process.stdout), (self.err, process.stderr))
        ]
        for reader in self._readers:
            reader.start()

    def until(self, condition):
        def met():
            has_ended = self.process.poll() is not None
            value = condition()
            assert value or not has_ended, "".join(self.err)
            return value

        return eventually(met)

    def logs(self, pattern):
        return self.until(lambda: re.search(pattern, "".join(self.err)))[0]

    def address(self, of):
        """Of the "page" or the "Metrics"."""
        return self.logs(rf"{of} \w+ at http://[\d.:]+").split()[-1]

    def printed(self):
        return [json.loads(line) for line in list(self.out)]

    def end(self, status=0):
        assert self.process.wait(60) == status, "".join(self.err)
        for reader in self._readers:
            reader.join()
        assert "Traceback" not in "".join(self.err)

    def stop(self):
        self.process.terminate()
        self.end()


def get(url):
    reply = urllib3.request("GET", url, retries=False)
    return reply.status, reply.data.decode()


@contextmanager
def closed_port():
    """A loopback address that is held, so that nothing can listen there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def answering(reply):
    """A loopback server's URL.

    `reply` turns a request, with its `body`, into a status, a text and any (header, value) pairs.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, text, *headers = reply(self)
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(text.encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
