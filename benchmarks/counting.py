"""What counting costs: processor time, memory, and how long Redis is blocked."""

import logging
from collections import Counter
from functools import partial
from itertools import groupby, pairwise, starmap

import jieba
import jieba.posseg
import numpy as np
import rjieba
import yake

from benchmarks.rig import CHINESE, compare, report, take, text_of
from streamterm import Monitor
from streamterm.analysis.clean import clean
from streamterm.analysis.detection import detect
from streamterm.store.counter_blobs import decode_counters

ROUNDS = 4
"""Slices of the corpus, each in turn with the baseline, so that both meet the same noise."""
BATCH = 500
HINCRBY = "for i = 1, #ARGV, 2 do redis.call('HINCRBY', KEYS[1], ARGV[i], ARGV[i + 1]) end"


def plain_counters(record):
    """Nouns, noun phrases and the bigrams inside them."""
    counters = Counter()
    tagged = jieba.posseg.cut(text_of(record))
    for is_nominal, run in groupby(tagged, lambda pair: pair.flag[0] == "n" or pair.flag == "vn"):
        if is_nominal:
            words = [pair.word for pair in run]
            counters.update(f"w {word}" for word in words)
            counters.update([f"t {''.join(words)}", *(f"b {a} {b}" for a, b in pairwise(words))])
    return counters


def plain_way(client, records):
    for record in records:
        pipeline = client.pipeline(transaction=False)
        for field, amount in plain_counters(record).items():
            pipeline.hincrby(f"plain:{record['domain']}", field, amount)
        pipeline.execute()


def in_turn(rig, monitor, records, baselines):
    """CPU seconds per document: of consuming all from Kafka, and of each baseline on a sample."""
    take(monitor, records[:50])
    monitor.consume(drain=True)  # loads the dictionaries
    for baseline, _ in baselines:
        baseline(records[:5])
    seconds, documents = np.zeros((2, 1 + len(baselines)))
    for some in np.array_split(np.array(records[50:]), ROUNDS):
        take(monitor, some)
        seconds[0] += rig.cpu(lambda: monitor.consume(drain=True))
        documents[0] += len(some)
        for place, (baseline, every) in enumerate(baselines, 1):
            seconds[place] += rig.cpu(lambda: baseline(some[::every]))  # noqa: B023
            documents[place] += len(some[::every])
    return seconds / documents


def longest_command(client, work):
    """In milliseconds."""
    client.config_set("slowlog-log-slower-than", 200, "slowlog-max-len", 100_000)
    client.slowlog_reset()
    work()
    durations = [entry[2] for entry in client.execute_command("SLOWLOG", "GET", -1)]
    client.config_set("slowlog-log-slower-than", -1)
    client.slowlog_reset()
    return max(durations) / 1000


def chinese(rig):
    jieba.setLogLevel(logging.WARNING)
    records = rig.records(CHINESE)
    baselines = [
        (lambda some: plain_way(rig.redis, some), 12),
        (lambda some: [len(rjieba.tag(text_of(record))) for record in some], 1),
    ]
    with Monitor(**rig.fresh(kafka=True)) as monitor:
        ours, plain, bare = in_turn(rig, monitor, records, baselines)
    report("documents per CPU-second, consumer and Redis", f"{1 / ours:,.0f}")
    report("  times the plain way", f"{plain / ours:.1f} ({1 / plain:,.0f})")
    report("  times bare rjieba.tag", f"{bare / ours:.2f} ({1 / bare:,.0f})")

    with Monitor(**rig.fresh(kafka=True)) as monitor:
        empty = rig.redis_memory()
        take(monitor, records)
        blocked = longest_command(
            rig.redis, lambda: (monitor.consume(drain=True), monitor.score(once=True))
        )
    each = (rig.redis_memory() - empty) / len(records)
    report("Redis bytes per document, merged and published", f"{each:,.0f}")

    with Monitor(**rig.fresh()) as monitor:
        take(monitor, records[-BATCH:])
        parts = monitor.store().index()
        blobs = monitor.store().read([part.key("counters") for part in parts])
    same = [
        value
        for part in parts
        for keys, counts in decode_counters(blobs[part.key("counters")]).values()
        for key, row in zip(keys.tolist(), counts.T.tolist(), strict=True)
        for column, count in enumerate(row)
        if count
        for value in (f"{part.domain}:{part.hour}:{column}:{key}", count)
    ]
    fewer = Counter()
    for record in records[-BATCH:]:
        fewer.update({f"{record['domain']} {k}": n for k, n in plain_counters(record).items()})
    report("longest Redis command in counting, merging and scoring", f"{blocked:.1f} ms")
    for what, values in [
        ("a HINCRBY script of the same counters", same),
        ("one of the plain way's counters", [v for pair in fewer.items() for v in pair]),
    ]:
        script = longest_command(rig.redis, lambda: rig.redis.eval(HINCRBY, 1, "hash", *values))  # noqa: B023
        rig.redis.delete("hash")
        report(f"  over {what}", f"{blocked / script:.3f} ({script:,.0f} ms)")


def english(rig):
    extractor = yake.KeywordExtractor()
    baselines = [(lambda some: [extractor.extract_keywords(text_of(r)) for r in some], 10)]
    with Monitor(**rig.fresh(kafka=True)) as monitor:
        ours, theirs = in_turn(rig, monitor, rig.records("allsides-2019"), baselines)
    report("documents per CPU-second, consumer and Redis", f"{1 / ours:,.0f}")
    report("  times YAKE", f"{theirs / ours:.1f} ({1 / theirs:,.0f})")


ONE_LANGUAGE = {
    **dict.fromkeys(["chinanews-2023", "newsnow-zh", "cna-traditional"], "zh"),
    **dict.fromkeys(["allsides-2019", "rss-en"], "en"),
    "rss-pl": "pl",
    "acter-fr": "fr",
    "livedoor-ja": "ja",
    "naver-ko": "ko",
}


def detection(rig):
    """How many documents of a corpus in one language are given that one, and what it costs."""
    for corpus, code in ONE_LANGUAGE.items():
        cleaned = [clean(r.get("title", ""), r.get("text", "")) for r in rig.records(corpus)]
        titles = [(title, "") for title, _ in cleaned if title]
        for name, texts in (("documents", cleaned), ("headlines", titles)):
            if texts:
                codes = list(starmap(detect, texts))
                seconds = rig.cpu(partial(list, starmap(detect, texts)))
                figures = (
                    f"{codes.count(code) / len(codes):.2%}, {seconds / len(codes) * 1e6:.0f} µs"
                )
                report(f"{corpus}: {name} that get {code}, and the time for each", figures)


def languages(rig):
    """The same number of feed entries, from Kafka into Redis."""
    size, costs = len(rig.records("rss-pl")), {}
    for corpus in ("rss-en", "rss-pl", "rss-pl"):  # the first Polish run fills the cache
        settings = rig.fresh(kafka=True)
        rig.cost(settings, "feed", rig.write("entries", rig.records(corpus)[:size]))
        costs[corpus] = rig.cost(settings, "consume", "--drain")
    compare(f"consume {size:,} entries in Polish, beside English", costs["rss-pl"], costs["rss-en"])
