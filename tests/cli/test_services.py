"""The commands that run until they are stopped, as real processes."""

import json
import signal
import time
from email.utils import formatdate

import pytest
import urllib3

from streamterm.cli.service import stop_on_signal
from streamterm.health import STALL_SECONDS, Health
from streamterm.metrics import serving_metrics
from streamterm.models.partitions import Partition
from tests.cli.records import note
from tests.memory import Memory
from tests.shell import answering, get

METRICS = "--metrics-port", "0"


def is_healthy_with(service, metric):
    address = service.address("Metrics")
    service.until(lambda: f"\nstreamterm_{metric}" in get(f"{address}/metrics")[1])
    return get(f"{address}/health") == (200, "ok\n")


def test_watch_sees_each_document_of_a_slow_pipe(shell):
    feed = shell.service("feed", "-", "--interval", "100ms")
    feed.logs("Scoring")
    watch = shell.service("watch", "energy", "--format", "json", *METRICS)
    watch.logs("There is no domain energy yet")
    for number in (1, 2):
        print(json.dumps(note(number)), file=feed.process.stdin, flush=True)
        watch.until(lambda: len(watch.out) == number)  # noqa: B023
    assert [update["top"]["documents"] for update in watch.printed()] == [1, 2]
    assert is_healthy_with(watch, "lists_age_seconds ")
    feed.stop()
    assert feed.err[-1] == "Counted 2 documents.\n"
    watch.process.send_signal(signal.SIGINT)
    watch.end()


def test_a_repeated_sigterm_still_lets_a_service_finish():
    with stop_on_signal() as stop:
        signal.raise_signal(signal.SIGTERM)
        assert stop.wait(60) and callable(signal.getsignal(signal.SIGTERM))


def test_watch_starts_from_the_current_lists(loaded):
    watch = loaded.service("watch", "--limit", "2")
    watch.until(lambda: "all domains: rising\n" in watch.out)
    watch.stop()
    assert sum("top by blend" in line for line in watch.out) == 4


def test_run_polls_a_feed_and_serves_the_page(quick):
    item = (
        f"<item><guid>1</guid><title>A wind farm opens</title><pubDate>{formatdate()}</pubDate>"
        "<description>The wind farm feeds the power grid.</description></item>"
    )
    rss = f'<rss version="2.0"><channel><title>Power</title>{item}</channel></rss>'
    with answering(lambda request: (200, rss) if "rss" in request.path else (500, "")) as site:
        quick.write(
            "streamterm.toml",
            'interval = "100ms"',
            f'[[sources]]\nlocation = "{site}/rss?key=s3cret"\ndomain = "energy"',
            f'[[sources]]\nlocation = "{site}/broken"\ndomain = "ports"',
        )
        run = quick.service("run", "--serve", "--port", "0", *METRICS)
        page = run.address("page")
        run.until(lambda: "wind farm" in get(f"{page}/api/top")[1])
        assert is_healthy_with(run, "documents_total 1.0")
        run.until(lambda: len(quick.json("status")[0]["sources"]) == 2)
        (status,), table = quick.json("status"), quick("status").stdout
        run.stop()
    broken, good = status["sources"]
    assert "500" in broken["last_error"]
    assert good["last_success"]
    assert status["scorer"]["running"]
    assert f"{site}/rss" in table
    assert "s3cret" not in table + "".join(run.err)
    assert all(json.loads(line)["level"] for line in run.err)


def test_serve_starts_before_the_first_feed(quick):
    serve = quick.service("serve", "--port", "0")
    page = serve.address("page")
    assert get(f"{page}/api/top") == (200, "[]")
    assert not list(quick.folder.iterdir())
    quick.write("a.jsonl", note(1))
    quick("feed", "a.jsonl")
    assert "wind farm" in get(f"{page}/api/top")[1]
    serve.stop()


def test_run_serves_the_sample(shell):
    run = shell.service("run", "--sample", "--serve", "--port", "0", "--interval", "100ms")
    page = run.address("page")
    run.until(lambda: "Kestrel Bridge" in get(f"{page}/api/rising")[1])
    run.stop()
    assert not list(shell.folder.iterdir())


@pytest.mark.parametrize(
    ("command", "metric"), [("score", "scoring_seconds "), ("serve --port 0", "lists_age_seconds ")]
)
def test_metrics_and_health(loaded, command, metric):
    service = loaded.service(*command.split(), *METRICS)
    assert is_healthy_with(service, metric)
    service.stop()


def test_consume_reports_its_counts_and_lag(quick, kafka_server, redis_server, namespace):
    quick.env |= {
        "STREAMTERM_KAFKA": kafka_server.address,
        "STREAMTERM_STORE": redis_server.address,
        "STREAMTERM_NAMESPACE": namespace,
    }
    quick.write("a.jsonl", note(1), note(2))
    assert f"Sent 2 documents to {namespace}.documents" in quick("feed", "a.jsonl").stderr
    assert quick.json("status")[0]["lag"] == 2
    consume = quick.service("consume", *METRICS)
    assert is_healthy_with(consume, "documents_total 2.0")
    assert is_healthy_with(consume, f'lag{{partition="0",topic="{namespace}.documents"}} 0.0')
    consume.stop()
    assert quick.json("status")[0]["lag"] == 0


def test_lag_with_no_progress_is_unhealthy_and_so_is_an_outage(caplog):
    partition = Partition("news", 3)
    health = Health(lag={partition: 40}, waiting_since={partition: time.time()})
    with caplog.at_level("INFO", "streamterm"), serving_metrics(health, "127.0.0.1", 0):
        address = caplog.messages[-1].split()[-1].removesuffix("/metrics")
        assert get(f"{address}/health")[0] == 200
        health.waiting_since[partition] -= STALL_SECONDS + 1
        stalled = "Partition news:3 has lag and makes no progress.\n"
        assert get(f"{address}/health") == (503, stalled)
        assert "streamterm_healthy 0.0" in get(f"{address}/metrics")[1]
        health.waiting_since, health.outages = {}, {"Counting": "Redis is down."}
        assert get(f"{address}/health") == (503, "Redis is down.\n")


@pytest.mark.parametrize(
    ("accept", "answer"),
    [
        ("*/*", "text/plain; version=0.0.4"),
        ("text/plain;version=0.0.4;q=0.3,*/*;q=0.2", "text/plain; version=0.0.4"),
        ("application/openmetrics-text;version=1.0.0", "application/openmetrics-text; version=1.0"),
    ],
)
@pytest.mark.parametrize("host", ["localhost", "::1"])
def test_metrics_come_in_the_version_asked_for_on_any_address(caplog, host, accept, answer):
    with caplog.at_level("INFO", "streamterm"), serving_metrics(Health(), host, 0):
        reply = urllib3.request("GET", caplog.messages[-1].split()[-1], headers={"Accept": accept})
    assert reply.headers["Content-Type"].startswith(answer)
    assert b"streamterm_documents_total 0.0" in reply.data
    assert reply.data.endswith(b"# EOF\n") == ("openmetrics" in answer)


def test_metrics_tally_what_is_not_counted_by_its_language(caplog):
    memory = Memory(languages=["en"]).add("Порт закрыт из-за шторма", "The port is closed.")
    health = Health(tallies=memory.tallies)
    with caplog.at_level("INFO", "streamterm"), serving_metrics(health, "127.0.0.1", 0):
        lines = get(caplog.messages[-1].split()[-1])[1].splitlines()
    own = [line for line in lines if line.startswith("streamterm_uncounted")]
    assert own == ['streamterm_uncounted_total{language="ru"} 1.0']


def test_a_metrics_port_in_use_is_one_line(sample):
    with answering(lambda _: (200, "")) as site:
        assert "Choose another port" in sample.error("score", "--metrics-port", site.split(":")[-1])
