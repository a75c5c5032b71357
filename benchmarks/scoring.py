"""What scoring and asking cost."""

import subprocess
import sys
import time
from datetime import date

import numpy as np
from scipy.stats import rankdata

from benchmarks.rig import CHINESE, report, take
from streamterm import Monitor
from streamterm.publishing.published import read_stamp
from streamterm.scoring.rank_sums import RankSums

LIST = 100


def incremental(rig):
    records, settings = rig.records(CHINESE), rig.fresh()
    step = len(records) // 100
    with Monitor(**settings) as monitor:
        take(monitor, records[: -5 * step])
        monitor.score(once=True)
        more, cold = [], []
        for first in range(-5 * step, 0, step):
            take(monitor, records[first:][:step])
            more.append(rig.cpu(lambda: monitor.score(once=True)))
            with Monitor(**settings) as restarted:
                cold.append(rig.cpu(lambda: restarted.score(once=True)))
        idle = rig.cpu(lambda: [monitor.score(once=True) for _ in range(10)]) / 10
        rig.run(settings, "score", "--once")
        new_process = read_stamp(monitor.store()).seconds
    more, cold = np.median(more), np.median(cold)
    report("a cold scoring, with the dictionaries already loaded", f"{cold:.2f} s")
    report("a cold scoring in a new process", f"{new_process:.2f} s")
    report("a scoring after 1% more documents", f"{more:.2f} s")
    report("  over those two", f"{more / cold:.2f}, {more / new_process:.2f}")
    report("a scoring with nothing new", f"{idle * 1000:.1f} ms")


def dense_rank_sums(terms, frequencies):
    _, columns = np.unique(np.concatenate(terms), return_inverse=True)
    columns = np.split(columns, np.cumsum(list(map(len, terms))))
    weights = np.zeros((len(terms), max(own.max(initial=0) for own in columns) + 1))
    for row, own, counts in zip(weights, columns, frequencies, strict=False):
        row[own] = counts
    weights *= np.log(len(terms) / (weights > 0).sum(axis=0))
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    for domain, own in enumerate(columns[:-1]):
        differences = np.delete(weights[domain, own] - weights[:, own], domain, axis=0)
        ranks = rankdata(np.rint(differences * 2**44), axis=1)
        yield terms[domain], ranks.sum(axis=0) / ((len(terms) - 1) * len(own))


def sparse_rank_sums(terms, frequencies):
    ranker = RankSums(terms, frequencies, tf_idf=True)
    return (ranker.best(domain, LIST) for domain in range(len(terms)))


def rank_sums(rig):
    with Monitor(**rig.fresh()) as monitor:
        take(monitor, rig.records("statutes-ca"))
        comparison = monitor._answer(
            lambda view: monitor._scorer().comparison(view.span(None), "ranksum")
        )
        domains = comparison._papers_candidates.values()
        candidates = list(zip(*domains, strict=True))
    seconds, lists = [], []
    for method in (dense_rank_sums, sparse_rank_sums):
        began = time.process_time()
        best = [(terms, s, np.lexsort((terms, -s))[:LIST]) for terms, s in method(*candidates)]
        seconds.append(time.process_time() - began)
        lists.append([(terms[order].tolist(), s[order].tolist()) for terms, s, order in best])
    same = sum(dense == sparse for dense, sparse in zip(*lists, strict=True))
    report("rank sums on statutes-ca", f"{seconds[1]:.2f} s")
    report("  times dense rankdata", f"{seconds[0] / seconds[1]:.1f}")
    report("  domains with the same list and scores", f"{same} of {len(domains)}")


def queries(rig):
    settings = rig.fresh()
    with Monitor(**settings) as monitor:
        monitor.add(rig.records(CHINESE))
        domains = monitor.status().domains
        largest, day = max(domains, key=domains.get), monitor.span()[0].date().toordinal() + 30
        term = monitor.top(largest)[0].terms[0].term

    def bare_start():
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import pydantic, redis"], check=True)
        return time.perf_counter() - began

    times = [
        (bare_start(), rig.run(settings, "top", largest), rig.run(settings, "top", "--format=json"))
        for _ in range(15)
    ]
    bare, table, as_json = np.min(times, axis=0)
    report("top, a published table", f"{table:.2f} s")
    report("  over importing pydantic and redis", f"{table / bare:.2f}")
    report("  the same for every domain's list as JSON", f"{as_json / bare:.2f}")
    at = date.fromordinal(day)
    for query in [
        ("top", largest, "--at", at),
        ("top", largest, "--window", "all"),
        ("rising", "--overall", "--at", at),
        ("explain", term),
    ]:
        report(" ".join(map(str, query)), f"{rig.run(settings, *query):.1f} s")
    with Monitor(**settings) as monitor:
        times = []
        for at in map(date.fromordinal, range(day, day + 8)):
            began = time.perf_counter()
            monitor.top(at=at), monitor.rising(at=at)
            times.append(time.perf_counter() - began)
    report("a step of one day in a running process, all lists", f"{np.median(times):.1f} s")
