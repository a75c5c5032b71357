"""A real server on a free loopback port."""

import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from logging.handlers import QueueHandler
from queue import Queue
from urllib.parse import urlencode

from streamterm import SAMPLE, Document, Monitor
from streamterm.web import serve


def open_monitor(folder, timezone="UTC", **settings):
    return Monitor(store=f"sqlite:///{folder}/terms.db", timezone=timezone, **settings)


def publish(monitor, documents):
    monitor.add(documents)
    monitor.score(once=True)


def sample():
    return [Document.model_validate_json(line) for line in SAMPLE.read_bytes().splitlines()]


class Site:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}/"

    def request(self, path, headers=None, method="GET"):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, headers=headers or {})
            response = connection.getresponse()
            return response.status, response.read(), response.headers
        finally:
            connection.close()

    def api(self, path, headers=None, **query):
        status, body, _ = self.request(f"/api/{path}?{urlencode(query, doseq=True)}", headers)
        return status, json.loads(body)


@contextmanager
def serving(monitor, port=0, **options):
    records, stop = Queue(), threading.Event()
    log, handler = logging.getLogger("streamterm.web"), QueueHandler(records)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(serve, monitor, port=port, stop=stop, **options)
        try:
            address = records.get(timeout=60).getMessage()
            yield Site(int(address.rpartition(":")[2].strip("/")))
        finally:
            log.removeHandler(handler)
            stop.set()
            running.result()
