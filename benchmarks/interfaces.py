"""What every command, API method and route of the page costs, in turn with a release.

The tables' {names} are filled in from the store. Each interface has past days of its own, so that
none finds a day that another has saved.
"""

import json
import shlex
import sys
import time
from collections import Counter
from datetime import date, timedelta
from functools import partial
from urllib.parse import quote

from benchmarks.rig import CHINESE, HERE, OURS, Cost, compare, report, serving, until_idle
from streamterm import Monitor

CORPORA = (CHINESE, "allsides-2019", "newsnow-zh", "rss-en")
"""Long documents in Chinese and in English, and then short ones."""
SMALL = 10
"""The small store has every tenth document."""

QUICK_COMMANDS = (
    "--version",
    "top {domain}",
    "top --format json",
    "rising --overall",
    "status",
)
"""They take so little time that the least of several runs counts."""
COMMANDS = (
    "top {domain} --at {days[0]}",
    "top {domain} --at {days[0]}",
    "rising --overall --at {days[0]}",
    "rising --overall --at {days[0]}",
    "top {domain} --at {days[2]} --format json",
    "rising --overall --at {days[2]} --format json",
    "top {domain} --window all",
    "top {domain} --method ranksum",
    "top {domain} --format csv",
    "explain {term}",
    "search {rare}",
    "search {term}",
    "brief",
    "copies",
    "counts {domain}",
    "extract {one} --limit 5",
    "score --once",
    "feed {one}",
    "run {other}",
    "forget --id {id} --yes",
    "recount",
    "reset {smallest} --yes",
)
CALLS = (
    "m.span()",
    "m.status()",
    "m.updates()",
    "next(m.subscribe())",
    "m.top()",
    "m.rising(overall=True)",
    "m.extract({rare!r})",
    "m.top(at=day({days[4]!r})), m.rising(at=day({days[4]!r}))",
    "m.top(at=day({days[5]!r})), m.rising(at=day({days[5]!r}))",
    "m.histories({domain!r}, [{term!r}])",
    "m.examples(m.top({domain!r})[0])",
    "m.explain({term!r})",
    "m.counts({domain!r})",
    "m.search({rare!r})",
    "m.search({term!r}, limit=20)",
    "next(m.matches({term!r}))",
    "m.coverage({term!r})",
    "next(m.articles({term!r}))",
    "m.copies()",
    "m.brief()",
    "m.watched()",
    "list(m.replay({days[4]!r}, {days[4]!r}))",
    "m.add([dict(domain={domain!r}, title={rare!r}, id='added', time={end!r})])",
    "m.unforget(id='added')",
)
"""The other methods are what the commands of the same names call."""
ROUTES = (
    "",
    "api/status",
    "api/span",
    "api/top",
    "api/rising?domain=*",
    "api/top?at={days[7]}",
    "api/rising?at={days[7]}",
    "api/top?at={days[8]}",
    "api/rising?at={days[8]}",
    "api/histories?domain={domain}&term={term}",
    "api/explain?term={term}",
    "api/coverage?term={term}",
    "api/articles?term={term}",
    "api/watched",
    "api/brief",
)
FIRST_WRITING = COMMANDS.index("score --once")


def both_sizes(rig, corpus):
    records = rig.records(corpus)
    for size, some in (("small", records[::SMALL]), ("large", records)):
        print(f" {size}: {len(some):,} documents", flush=True)
        measure(rig, f"{corpus}-{size}", some)


def measure(rig, name, records):
    path, stores = rig.write(name, records[:-2]), embedded(rig, name)
    in_turn(rig, stores, "feed {path}", {"path": path})
    size = (rig.folder / f"{name}-0.db").stat().st_size
    report("  SQLite bytes per document", f"{size / len(records):,.0f}")
    on_kafka(rig, path)
    facts = facts_of(stores[0], records)
    facts |= {"one": rig.write("one", records[-2:-1]), "other": rig.write("other", records[-1:])}
    stores = [one | {"watchlist": str(rig.folder / "watched.txt")} for one in stores]
    (rig.folder / "watched.txt").write_text(facts["term"])
    for command in QUICK_COMMANDS:
        in_turn(rig, stores, command, facts, times=5)
    for place, command in enumerate(COMMANDS):
        if place == FIRST_WRITING:
            twice(rig, stores, ROUTES, partial(routes, facts=facts), "GET /")
            twice(rig, stores, CALLS, partial(calls, facts=facts))
        in_turn(rig, stores, command, facts, note=" (saved)" * (command in COMMANDS[:place]))


def embedded(rig, name):
    """Return the settings of a new SQLite store for each version."""
    return [
        {"store": f"sqlite:///{rig.folder}/{name}-{place}.db", "timezone": "Asia/Shanghai"}
        for place in range(len(rig.versions))
    ]


def facts_of(settings, records):
    """Return what the tables ask about: the largest domain, its top term, a rare phrase."""
    (domain, _), *_, (smallest, _) = Counter(record["domain"] for record in records).most_common()
    with Monitor(**settings) as monitor:
        (found,) = monitor.top(domain)
    title, last = records[0]["title"], date.fromisoformat(records[-1]["time"][:10])
    return {
        "domain": domain,
        "smallest": smallest,
        "term": found.terms[0].term,
        "rare": " ".join(title.split()[:5]) if " " in title else title[-7:],
        "id": records[len(records) // 2]["id"],
        "end": records[-1]["time"],
        "days": [str(last - timedelta(back)) for back in range(4, 13)],
    }


def in_turn(rig, stores, command, facts, times=1, note=""):
    """Run a command as a new process in each version, and return our cost."""
    arguments = [word.format(**facts) for word in shlex.split(command)]
    runs = [
        [rig.cost(s, *arguments, command=v) for s, v in zip(stores, rig.versions, strict=False)]
        for _ in range(times)
    ]
    costs = [min(own) if all(own) else None for own in zip(*runs, strict=True)]
    compare(command + note, *costs)
    return costs[0]


def on_kafka(rig, path):
    sending, counting = [], []
    for version in rig.versions:
        settings = rig.fresh(kafka=True)
        sending.append(rig.cost(settings, "feed", path, command=version))
        counting.append(rig.cost(settings, "consume", "--drain", command=version))
    compare("feed {path}, to Kafka", *sending)
    compare("consume --drain", *counting)


def twice(rig, stores, table, ask, prefix=""):
    """Print what each row costs a running process: the first time, and once all have been asked."""
    rounds = [ask(rig, s, version) for s, version in zip(stores, rig.versions, strict=True)]
    for place, row in enumerate(table):
        for turn, what in enumerate([(prefix + row)[:64], "  again"]):
            seconds = [own[turn][place] for own in rounds]
            compare(what, *(None if one is None else Cost(one) for one in seconds))


def calls(rig, settings, version, facts):
    python = sys.executable if version is OURS else version[0].with_name("python")
    filled = [call.format(**facts) for call in CALLS]
    return json.loads(rig.output(settings, *filled, command=[python, "-P", HERE / "calls.py"]))


def routes(rig, settings, version, facts):
    with serving(rig, settings, version) as (server, get):
        clock = ~server.pid << 3 | 2  # Linux's CPU clock of a process. psutil's counts in 10 ms.

        def seconds(route):
            began = time.clock_gettime(clock)
            status = get("/" + quote(route.format(**facts), "/?&=*")).status
            if status != 200 and (version is OURS or status != 404):
                sys.exit(f"/{route} answered {status}")
            return time.clock_gettime(clock) - began if status == 200 else None

        until_idle(server)
        return [list(map(seconds, ROUTES)) for _ in range(2)]
