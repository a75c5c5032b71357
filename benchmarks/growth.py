"""More documents in the same days, and the same stream for many days."""

import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from random import Random

import psutil
import rjieba

from benchmarks.rig import CHINESE, MB, report, stop, take
from streamterm import Monitor
from streamterm.publishing.published import read_stamp

DAYS = 15


def last_days(records, days):
    end = datetime.fromisoformat(records[-1]["time"])
    return [r for r in records if datetime.fromisoformat(r["time"]) > end - timedelta(days=days)]


def variants(records, number):
    """The records, then retellings of them.

    In each retelling, half of jieba's nouns are swapped for others of the same length and tag. So
    it has compounds of its own, and is too unlike any other to count as a copy.
    """
    nouns = defaultdict(list)
    for line in files("jieba").joinpath("dict.txt").read_text(encoding="utf-8").splitlines():
        word, _, tag = line.split()
        if tag.startswith("n") or tag == "vn":
            nouns[len(word), tag].append(word)
    cut = [(rjieba.cut(record.get("title", "")), rjieba.cut(record["text"])) for record in records]
    yield records
    for seed in range(1, number):
        random, swaps = Random(seed), {}
        for alike in nouns.values():
            chosen = random.sample(alike, len(alike) // 2)
            swaps |= zip(chosen, chosen[1:] + chosen[:1], strict=True)
        yield [
            record
            | {"id": f"{seed} {place}", "url": f"{record.get('url')}?{seed}"}
            | {"title": "".join(map(swaps.get, title, title))}
            | {"text": "".join(map(swaps.get, text, text))}
            for place, (record, (title, text)) in enumerate(zip(records, cut, strict=True))
        ]


def usage(process):
    """CPU seconds and peak bytes, once it has ended."""
    peak = seconds = 0
    while process.poll() is None:
        try:
            peak, seconds = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
        except psutil.Error:
            break
        time.sleep(0.02)
    return seconds, peak


def tenfold(rig):
    costs = []
    for number in (1, 10):
        every = variants(last_days(rig.records(CHINESE), DAYS), number)
        records = sorted((r for some in every for r in some), key=lambda record: record["time"])
        settings = rig.fresh(kafka=True)
        with Monitor(**settings) as monitor:
            take(monitor, records[:50])
            monitor.consume(drain=True)
            take(monitor, records[50:])
            counting = rig.cpu(lambda: monitor.consume(drain=True))
            scoring, memory = usage(rig.start(settings, "score", "--once"))
            status, stored = monitor.status(), rig.redis_memory()
            with monitor._scoring() as scorer:
                scorer.top()
                keys = len(scorer.windows.vocabulary)
        with Monitor(**settings) as monitor:
            monitor.score(once=True)
            take(
                monitor,
                [r | {"id": f"new {r['id']}", "text": r["text"][::-1]} for r in records[-20:]],
            )
            monitor.consume(drain=True)
            again = rig.cpu(lambda: monitor.score(once=True))
        costs.append((counting / len(records), scoring / len(records)))
        report(f"{len(records):,} documents in {DAYS} days", f"{status.duplicates:,} duplicates")
        report("  keys in the last 7 days", f"{keys:,}")
        report("  counting, per document", f"{costs[-1][0] * 1000:.2f} ms")
        report("  a cold scorer (target 4,000 MB)", f"{scoring:.1f} s, {memory / MB:,.0f} MB")
        report("  a scoring after 20 more documents", f"{again:.2f} s")
        report("  Redis", f"{stored / MB:,.0f} MB")
    (count_one, score_one), (count_ten, score_ten) = costs
    ratios = f"counting {count_ten / count_one:.2f}, scoring {score_ten / score_one:.2f}"
    report("time per document, tenfold over onefold (target 1.3)", ratios)


def past_retention(rig):
    """A bucket must also have gone unwritten for `retention`, so times of writing are backdated."""
    records = last_days(rig.records(CHINESE), DAYS)
    settings = rig.fresh(kafka=True, retention=f"{DAYS}d", interval="1s")
    consumer, scorer = rig.start(settings, "consume"), rig.start(settings, "score")
    index, sent = f"{{{settings['namespace']}}}:index", 0
    with Monitor(**settings) as monitor:
        for lap, retold in enumerate(variants(records, 10)):
            shift = timedelta(days=DAYS * lap)
            for first in range(0, len(retold), 1000):
                moved = [
                    r
                    | {
                        "time": (datetime.fromisoformat(r["time"]) + shift)
                        .astimezone(UTC)
                        .isoformat()
                    }
                    for r in retold[first : first + 1000]
                ]
                sent += take(monitor, moved)["sent"]
                while (
                    sum(map(monitor.store().tallies().get, ("documents", "duplicates"), (0, 0)))
                    < sent
                ):
                    time.sleep(0.1)
                # As if each bucket had been written when its hour was the newest.
                rig.redis.eval(_BACKDATE, 1, index)
                asked_at = time.time()
                while not (stamp := read_stamp(monitor.store())) or stamp.at < asked_at:
                    time.sleep(0.1)
            sizes = consumer.memory_info().rss, scorer.memory_info().rss, rig.redis_memory()
            figures = ", ".join(f"{size / MB:,.0f}" for size in sizes)
            report(f"after {lap + 1} retentions: MB of consumer, scorer, Redis", figures)
    stop(consumer)
    stop(scorer)


_BACKDATE = """
local entries = redis.call('HGETALL', KEYS[1])
for i = 1, #entries, 2 do
  local written_at = string.format('%d', string.match(entries[i], '^%d+') * 3600)
  redis.call('HSET', KEYS[1], entries[i], (string.gsub(entries[i + 1], '%S+$', written_at)))
end
"""
