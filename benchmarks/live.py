"""The whole system as real processes: how much it takes, and how soon an update follows."""

import threading
import time

import numpy as np

from benchmarks.growth import last_days, variants
from benchmarks.rig import CHINESE, report, stop, take
from streamterm import Monitor

SECONDS = 40
PROBE = "probe"
"""A domain of its own, whose number of documents says which of them an update has seen."""


def counted(monitor):
    tallies = monitor.store().tallies()
    return tallies.get("documents", 0) + tallies.get("duplicates", 0)


def wait_for(monitor, number):
    while counted(monitor) < number:
        time.sleep(0.02)


def throughput(rig, consumers):
    """Documents a second, once all consumers are at work."""
    records, settings = rig.records(CHINESE), rig.fresh(kafka=True)
    with Monitor(**settings) as monitor:
        take(monitor, records)
        running = [rig.start(settings, "consume") for _ in range(consumers)]
        marks = []
        for number in (len(records) // 4, len(records) * 9 // 10):
            wait_for(monitor, number)
            marks.append((counted(monitor), time.perf_counter()))
    for process in running:
        stop(process)
    documents, seconds = np.subtract(*marks)
    return documents / seconds


def delays(rig, rate):
    """From each probe's sending to the first update with it, amid `rate` documents a second."""
    records, settings = rig.records(CHINESE), rig.fresh(kafka=True)
    newest = {"time": records[-1]["time"]}
    recent = last_days(records, 15)
    retold = list(variants(recent, 2 + int(rate * SECONDS) // len(recent)))[1:]
    load = [record | newest for some in retold for record in some]
    sent_at, seen_at, done = [], [], threading.Event()
    with Monitor(**settings) as monitor:
        take(monitor, [*records, {"domain": PROBE, "text": "first", **newest}])
        running = [rig.start(settings, "consume"), rig.start(settings, "score")]
        wait_for(monitor, len(records))
        updates = monitor.subscribe(PROBE, stop=done)
        next(updates)

        def listen():
            for update in updates:
                seen_at.extend([time.time()] * (update.top.documents - 1 - len(seen_at)))

        listener = threading.Thread(target=listen)
        listener.start()
        began, size = time.time(), round(rate / 4)
        for tick in range(4 * SECONDS):
            time.sleep(max(0, began + tick / 4 - time.time()))
            sent_at.append(time.time())
            probe = {"domain": PROBE, "id": tick, "text": "probe", **newest}
            take(monitor, [*load[tick * size :][:size], probe])
        while len(seen_at) < len(sent_at):
            time.sleep(0.1)
        done.set()
        listener.join()
    for process in running:
        stop(process)
    return np.subtract(seen_at, sent_at)


def throughput_and_delay(rig):
    one, two = throughput(rig, 1), throughput(rig, 2)
    report("documents a second with one consumer, and with two", f"{one:,.0f}, {two:,.0f}")
    for rate in (one / 2, 4):
        median, worst = np.percentile(delays(rig, rate), [50, 95])
        what = f"delay to the output topic at {rate:,.0f} a second: median, 95th"
        report(what, f"{median:.1f} s, {worst:.1f} s")
