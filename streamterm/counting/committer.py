"""The counting step, which is the same embedded and behind Kafka."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Final

from xxhash import xxh3_64_digest

from streamterm.analysis.analyzer import Analyzer
from streamterm.counting.batches import Arrival, Draft, Plan, count_parts, plan_batch
from streamterm.dedup.fingerprints import source_of
from streamterm.limits import MAX_DOMAINS, MB
from streamterm.models.documents import Document
from streamterm.phrase_lists import read_phrases
from streamterm.settings import Settings
from streamterm.store.protocol import Move, Outcome, Store

log = logging.getLogger(__name__)

BATCH_BYTES: Final = 4 * MB
"""A batch ends with the document that takes it past this, which bounds the memory that it needs."""
TOO_MANY_DOMAINS: Final = f"the store has its limit of {MAX_DOMAINS} domains"

analyzer_for = lru_cache(2)(Analyzer)


class Counting:
    def __init__(
        self, store: Store, settings: Settings, clock: Callable[[], float] = time.time
    ) -> None:
        self.store, self.clock = store, clock
        self.recipe = settings.analysis, settings.tagger, read_phrases(settings.dictionary)
        """What an Analyzer is made from."""
        self._excluded = {name.casefold() for name in settings.exclude_sources}
        store.check()
        self._note_dictionary()

    def excludes(self, document: Document) -> bool:
        return bool(self._excluded) and source_of(document).casefold() in self._excluded

    def admitter(self, pending: Iterable[str] = ()) -> Callable[[Document], bool]:
        """A test for one batch: whether there is room for a document's domains."""
        known = {*self.store.domains(), *pending}

        def admit(document: Document) -> bool:
            new = set(document.domains) - known
            if new and len(known) + len(new) > MAX_DOMAINS:
                return False
            known.update(new)
            return True

        return admit

    def count(
        self, arrivals: Sequence[Arrival], tallies: Counter[str], moves: Mapping[str, Move]
    ) -> Counter[str] | None:
        """Commit what is new, and return all its tallies. None if the offsets differ."""
        parts: dict[Draft, bytes] = {}  # kept, so that a second attempt counts only what changed
        while True:
            plan = plan_batch(arrivals, self.store.lookup, tallies)
            drafts = plan.drafts()
            if new := [draft for draft in drafts if draft not in parts]:
                parts.update(zip(new, count_parts(new, analyzer_for(*self.recipe)), strict=True))
            outcome = self.commit(plan, [parts[draft] for draft in drafts], moves)
            if outcome != Outcome.FINGERPRINTS_DIFFER:
                return plan.tallies if outcome == Outcome.COMMITTED else None

    def commit(self, plan: Plan, parts: Sequence[bytes], moves: Mapping[str, Move]) -> Outcome:
        return self.store.commit(plan.batch(parts), moves, self.clock())

    def _note_dictionary(self) -> None:
        digest = xxh3_64_digest("\n".join(sorted(set(self.recipe[2]))).encode())
        before = self.store.notes("counting").get("dictionary")
        if before == digest:
            return
        if before and self.store.domains():
            log.warning(
                "The dictionary has changed, and only documents counted from now on follow it. "
                "To apply it to all, count them again in a new namespace."
            )
        self.store.put_notes("counting", {"dictionary": digest})
