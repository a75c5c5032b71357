"""How costs grow with the domains, and with the size of one record."""

import json
from itertools import accumulate, takewhile

from benchmarks.interfaces import embedded, in_turn
from benchmarks.rig import CHINESE, text_of

DOMAINS = (2, 20, 200, 2000)
RECORD_BYTES = 7_900_000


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


def large_record(rig):
    """The largest record that is allowed, of real text, in one domain and in eight."""
    texts = list(map(text_of, rig.records(CHINESE)))
    sizes = accumulate(len(json.dumps(text, ensure_ascii=False).encode()) for text in texts)
    text = "\n".join(texts[: len(list(takewhile(RECORD_BYTES.__gt__, sizes)))])
    for domains in (1, 8):
        record = {"domain": [f"d{n}" for n in range(domains)], "text": text}
        path, stores = rig.write("record", [record]), embedded(rig, f"record-{domains}")
        in_turn(rig, stores, "feed {path}", {"path": path}, note=f", 7.9 MB in {domains}")
