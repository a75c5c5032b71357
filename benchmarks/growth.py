"""How costs grow with the domains, with the documents, and with the size of one record."""

import json
from datetime import datetime, timedelta
from itertools import accumulate, takewhile

from benchmarks.interfaces import embedded, facts_of, in_turn
from benchmarks.rig import CHINESE, report, text_of

DOMAINS = (2, 20, 200, 2000)
RECORD_BYTES = 7_900_000
LAPS = 10


def spread(records, domains):
    """Return the records dealt out among so many domains."""
    return [record | {"domain": f"d{n % domains}"} for n, record in enumerate(records)]


def many_domains(rig):
    """One more document, in stores that have the same 10,000 headlines in ever more domains."""
    for domains in DOMAINS:
        *records, last = spread(rig.records("newsnow-zh")[-10_001:], domains)
        stores = embedded(rig, f"domains-{domains}")
        files = {"all": rig.write("all", records), "one": rig.write("one", [last])}
        for command in ("feed {all}", "feed {one}"):
            in_turn(rig, stores, command, files, note=f", {domains:,} domains")


def tenfold_search(rig):
    """Searches of a corpus, and of ten times the corpus, each time over earlier days."""
    records, stores, costs = rig.records(CHINESE), embedded(rig, "search")[:1], []
    first, last = (datetime.fromisoformat(records[n]["time"]) for n in (0, -1))
    length = timedelta((last - first).days + 3)
    for laps in (range(1), range(1, LAPS)):
        more = (_earlier(record, lap * length) for lap in laps for record in records)
        rig.cost(stores[0], "feed", rig.write("laps", more))
        facts, note = facts_of(stores[0], records), f", {laps.stop * len(records):,} documents"
        commands = ("search {rare}", "search {term}")
        costs.append([in_turn(rig, stores, one, facts, 3, note).seconds for one in commands])
    report("  growth", ", ".join(f"{b / a:.1f}" for a, b in zip(*costs, strict=True)))


def _earlier(record, shift):
    """The same words from another outlet, so that they are neither duplicates nor boilerplate."""
    time, name = datetime.fromisoformat(record["time"]) - shift, f"{shift.days}"
    return record | {"time": time.isoformat(), "source": name + record.get("source", "")}


def large_record(rig):
    """The largest record that is allowed, of real text, in one domain and in eight."""
    texts = list(map(text_of, rig.records(CHINESE)))
    sizes = accumulate(len(json.dumps(text, ensure_ascii=False).encode()) for text in texts)
    text = "\n".join(texts[: len(list(takewhile(RECORD_BYTES.__gt__, sizes)))])
    for domains in (1, 8):
        record = {"domain": [f"d{n}" for n in range(domains)], "text": text}
        path, stores = rig.write("record", [record]), embedded(rig, f"record-{domains}")
        in_turn(rig, stores, "feed {path}", {"path": path}, note=f", 7.9 MB in {domains}")
