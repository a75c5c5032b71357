"""The embedded store under a kill, a reader, a second writer and a full disk."""

import resource
import signal

from streamterm import Monitor, StreamtermError
from tests.faults.cluster import articles, counters
from tests.servers import eventually


def counted():
    try:
        with Monitor() as monitor:
            return monitor.status().documents
    except StreamtermError:
        return 0


def assert_exact(sent):
    with Monitor() as disturbed, Monitor(store="sqlite:///undisturbed.db") as undisturbed:
        undisturbed.add(sent)
        assert counters(disturbed) == counters(undisturbed)


def test_a_killed_feed_is_finished_by_the_same_feed(shell):
    sent = [one | {"text": f"{one['text']}\nPrinted on harbour paper."} for one in articles(8000)]
    # Which copy counts depends on order, and must come out the same too.
    for number in range(600, len(sent), 30):
        sent[number]["text"] = sent[number - 600]["text"].replace("canal", "channel", 1)
    shell.write("news.jsonl", *sent)
    feed = shell.start("feed", "news.jsonl")
    eventually(counted)
    feed.kill()
    feed.communicate(timeout=60)  # the pipes close only when its workers have gone too
    interrupted = counted()
    shell("feed", "news.jsonl")
    assert interrupted < counted()
    assert_exact(sent)


def test_readers_and_a_second_writer_work_during_a_feed(shell):
    sent = articles(3000)
    shell.write("news.jsonl", *sent)
    feeds = [shell.start("feed", "news.jsonl") for _ in range(2)]
    eventually(counted)
    assert shell.json("top", "ports")[0]["terms"]
    assert [feed.wait(120) for feed in feeds] == [0, 0]
    assert_exact(sent)


def test_a_full_disk_is_a_clear_error_and_the_store_is_intact(shell):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    sent = articles(1900)
    shell.write("early.jsonl", *sent[:100])
    shell("feed", "early.jsonl")
    shell.write("news.jsonl", *sent)
    feed = shell.start("feed", "news.jsonl", preexec_fn=small_disk)
    (message,) = feed.communicate(timeout=120)[1].splitlines()
    assert feed.returncode == 1 and "Check that the disk has room" in message
    assert 100 <= counted() < len(sent)
    shell("feed", "news.jsonl")
    assert_exact(sent)
