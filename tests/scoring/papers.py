"""Both papers, slowly and literally."""

import math
from collections import Counter
from fractions import Fraction
from itertools import pairwise


def weights(domain, domains, tf_idf):
    def weight(term):
        if not tf_idf:
            return Fraction(domain[term])
        return domain[term] * math.log(len(domains) / sum(term in other for other in domains))

    total = sum(map(weight, domain))
    return {term: weight(term) / total if total else 0 for term in domain}


def ranks(domain, other, domains, tf_idf):
    """The largest difference has the largest rank, and ties share the mean."""
    own, theirs = weights(domain, domains, tf_idf), weights(other, domains, tf_idf)
    difference = {term: own[term] - theirs.get(term, 0) for term in domain}
    ordered = sorted(difference.values())
    found = {}
    for term, value in difference.items():
        tied = [rank for rank, other in enumerate(ordered, 1) if abs(other - value) < 1e-12]
        found[term] = sum(tied) / len(tied)
    return found


def rank_sums(number, domains, tf_idf):
    """`domains` are dicts of frequencies."""
    domain, others = domains[number], domains[:number] + domains[number + 1 :]
    against = [ranks(domain, other, domains, tf_idf) for other in others]
    return {term: sum(r[term] for r in against) / (len(others) * len(domain)) for term in domain}


def guest_rank_sum(term, domains):
    """Of a phrase that is no candidate of the first domain, had it joined with all its occurrences.

    `domains` are lists of candidates' words. The others' weights stay as they were.
    """
    frequencies = list(map(Counter, domains))
    inside = [
        sum(words[n : n + len(term)] == term for words in domain for n in range(len(words)))
        for domain in domains
    ]

    def weigh(number):
        domain = frequencies[number]
        idf = {t: math.log(len(domains) / sum(t in other for other in frequencies)) for t in domain}
        total = sum(domain[t] * idf[t] for t in domain)
        guest = inside[number] * math.log(len(domains) / sum(map(bool, inside)))
        return weights(domain, frequencies, True), min(guest / total, 2) if total else 0

    (own, guest), summed = weigh(0), 0
    for theirs, their_guest in map(weigh, range(1, len(domains))):
        gaps = [own[t] - theirs.get(t, 0) - (guest - their_guest) for t in own]
        summed += 1 + sum(0.5 if abs(gap) < 1e-12 else gap < 0 for gap in gaps)
    return summed / ((len(domains) - 1) * (len(own) + 1))


def flr(occurrences):
    """`occurrences` has each candidate's words, once for each time that it occurs on its own."""
    bigrams = [pair for words in occurrences for pair in pairwise(words)]

    def lr(words):
        product = 1
        for word in words:
            ln = sum(right == word for _, right in bigrams)
            rn = sum(left == word for left, _ in bigrams)
            product *= (ln + 1) * (rn + 1)
        return product ** (1 / (2 * len(words)))

    return {words: times * lr(words) for words, times in Counter(occurrences).items()}
