"""The evidence behind terms: their histories, and sentences that use them."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Final

import numpy as np

from streamterm.analysis.matching import Haystack
from streamterm.models.counters import TOTAL
from streamterm.models.explanations import Example, History
from streamterm.query.rising import headline
from streamterm.query.scorer import Scorer
from streamterm.query.windows import Hours
from streamterm.store.parts import Evidence
from streamterm.store.protocol import time_of

HISTORY: Final = timedelta(days=15)
HISTORY_STEPS: Final = 60
"""At most. A step is one day, or several."""
LONGEST_SENTENCE: Final = 300
_SENTENCE_END: Final = re.compile(r"(?<=[。！？])(?![”」])|(?<=[a-z0-9)]{2}[.!?]) +|\n")


def histories(
    scorer: Scorer,
    domains: Sequence[str],
    terms: Sequence[str],
    at: datetime | None,
    length: timedelta | None = HISTORY,
) -> dict[str, History]:
    """Summed over the domains. Empty if no document has a time."""
    start, end, _ = scorer.hours(length, at)
    if scorer.dated is None or start == end:
        return {}
    step = 24 * math.ceil((end - start) / (24 * HISTORY_STEPS))
    hours = Hours(end - step * math.ceil((end - start) / step), end)
    keys = [TOTAL, *scorer.analyzer.keys(terms)]
    rows = scorer.windows.vocabulary.numbers(keys)
    hourly = np.sum([scorer.windows.hourly(domain, hours, rows) for domain in domains], axis=0)
    totals, *by_term = hourly.reshape(-1, step, len(keys)).sum(axis=1).T.tolist()
    return {
        term: History(start=time_of(hours.start), step_hours=step, documents=held, totals=totals)
        for term, held in zip(terms, by_term, strict=True)
    }


class Examples:
    """Sentences from one domain's sample of documents, newest first."""

    def __init__(self, scorer: Scorer, domain: str, hours: Hours) -> None:
        found = scorer.windows.evidence(domain, hours._replace(undated=True))
        self._domain = domain
        self._documents = sorted(found, key=lambda item: (-(item.timestamp or 0), item.priority))
        self._openings = Haystack([f"{item.title}\n{item.excerpt}" for item in self._documents])

    def of(self, spellings: Iterable[str], limit: int) -> list[Example]:
        forms = list(spellings)
        places = sorted(self._openings.holders(forms))[:limit]
        return [self._example(self._documents[place], forms) for place in places]

    def _example(self, item: Evidence, spellings: list[str]) -> Example:
        sentences = [*_SENTENCE_END.split(item.excerpt), item.title]
        sentence = sentences[min(Haystack(sentences).holders(spellings), default=-1)].strip()
        place = max(sentence.find(spelling) for spelling in spellings)
        first = max(0, min(place - LONGEST_SENTENCE // 2, len(sentence) - LONGEST_SENTENCE))
        return Example(
            **headline(item).model_dump(),
            domain=self._domain,
            sentence=sentence[first : first + LONGEST_SENTENCE],
        )
