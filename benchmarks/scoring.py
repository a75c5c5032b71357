"""What scoring costs."""

import time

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
        rig.cost(settings, "score", "--once")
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
