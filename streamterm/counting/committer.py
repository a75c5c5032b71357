"""Counts a batch and commits it. This step is the same embedded and behind Kafka."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Final

from streamterm.counting.batches import Arrival, BatchPlan, plan_batch
from streamterm.counting.building import Texts, count_texts, new_part
from streamterm.counting.marks import replaced_by, without_forgotten
from streamterm.counting.rereading import as_known
from streamterm.dedup.fingerprints import Fingerprints, Lookup
from streamterm.errors import StreamtermError
from streamterm.limits import MAX_DOMAINS
from streamterm.maintenance.removal import remove, settled_rules
from streamterm.models.documents import Document, is_from
from streamterm.models.rules import Removal, Rules
from streamterm.phrase_lists import read_phrases
from streamterm.settings import Settings
from streamterm.store.protocol import Change, Move, Outcome, Store
from streamterm.store.snapshot import undated_since

log = logging.getLogger(__name__)

TOO_MANY_DOMAINS: Final = f"the store has its limit of {MAX_DOMAINS} domains"


def with_settings(rules: Rules, settings: Settings) -> Rules:
    """Return the rules, with the ways of counting that the settings ask for."""
    dictionary = tuple(sorted(set(read_phrases(settings.dictionary))))
    return rules._replace(
        analysis=settings.analysis,
        tagger=settings.tagger,
        dictionary=dictionary,
        languages=tuple(sorted(settings.languages)),
    )


class Committer:
    """Counts and commits batches. It stores its settings at the start, then follows the store's."""

    def __init__(
        self, store: Store, settings: Settings, clock: Callable[[], float] = time.time
    ) -> None:
        self.store, self.clock = store, clock
        self._excluded = settings.exclude_sources
        self.rules = with_settings(Rules(), settings)
        self._epoch: str | None = None
        self._arrivals = 0
        store.check()
        self._require_analysis(store.rules()[1])
        undated_since(store, clock())  # so that what this stores ages from the start

    def refresh(self) -> None:
        """Catch up with the store's rules. Raises Busy while documents are being taken out."""
        while self.store.head().epoch != self._epoch:
            epoch, rules = settled_rules(self.store)
            wanted = rules._replace(**self.rules.counting())
            if wanted != rules and (self._epoch is None or rules.tagger is None):
                self._require_analysis(rules)
                if rules.tagger is None:  # version 0.2 would have set one before it counted
                    wanted = wanted._replace(has_format_2=False)
                if not (new := self.store.fence(epoch, wanted)):
                    continue
                if rules.tagger and self.store.domains():
                    log.warning(
                        "The dictionary, the tagger or the languages have changed, and only new "
                        "documents follow that. To apply it to all, run `streamterm recount`."
                    )
                epoch, rules = new, wanted
            elif wanted != rules:
                log.warning(
                    "Counting follows the store's new dictionary, tagger, analysis or languages."
                )
            self._epoch, self.rules = epoch, rules

    def as_known(self, arrivals: Sequence[Arrival]) -> list[Arrival]:
        """Return the arrivals, with each file that was fed before as the store knows it."""

        def try_out(trial: Arrival) -> Counter[str]:
            return self.plan([trial], Counter(), self.store.lookup).tallies

        return [as_known(arrival, try_out) for arrival in arrivals]

    def retract(self, arrivals: Sequence[Arrival]) -> None:
        """Take out the half-written rows that corrections among the arrivals replace."""
        if marks := replaced_by(self.store, arrivals):
            remove(self.store, Removal(marked=True), marks)
            self.refresh()

    def excludes(self, document: Document) -> bool:
        """Say whether `exclude_sources` keeps a document out."""
        return bool(self._excluded) and is_from(document.source, document.url, self._excluded)

    def admitter(self, pending: Iterable[str] = ()) -> Callable[[Document], bool]:
        """Return a test for one batch: whether there is room for a document's domains."""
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
        """Commit what is new, and return all its tallies; or None if offsets or rules differ."""
        self.retract(arrivals := self.as_known(arrivals))
        counters: dict[Texts, bytes] = {}  # kept, so that a second attempt counts only what changed
        while True:
            plan = self.plan(arrivals, tallies, self.store.lookup)
            new = [texts for texts in plan.texts if texts not in counters]
            counters.update(zip(new, count_texts(self.rules, new), strict=True))
            outcome = self.commit(plan, [counters[texts] for texts in plan.texts], moves)
            if outcome != Outcome.FINGERPRINTS_DIFFER:
                return plan.tallies if outcome == Outcome.COMMITTED else None

    def plan(self, arrivals: Sequence[Arrival], tallies: Counter[str], lookup: Lookup) -> BatchPlan:
        """Decide about a batch, under the rules as of the last `refresh`."""
        if self.rules.has_marks:
            wanted = without_forgotten(self.store, arrivals)
            tallies = tallies + Counter(forgotten=len(arrivals) - len(wanted))
            arrivals = wanted
        epoch = self._epoch or ""
        plan, stored = plan_batch(arrivals, Fingerprints(lookup), tallies, epoch, self.rules)
        # Read after the look-ups, so that a document comes after all that it has matched.
        self._arrivals = max(self._arrivals, self.store.head().arrivals)
        for document in stored:
            document.entry = document.entry._replace(arrival=self._arrivals)
            self._arrivals += 1
        return plan

    def commit(
        self, plan: BatchPlan, counters: Sequence[bytes], moves: Mapping[str, Move]
    ) -> Outcome:
        """Store a plan's documents, counters and fingerprints, and the offsets, all at once."""
        now, generation = self.clock(), self.rules.generation
        pairs = zip(plan.parts, counters, strict=True)
        change = Change(
            plan.epoch,
            added=[new_part(stored, blob, now, generation) for stored, blob in pairs],
            claimed=plan.fingerprints.claimed,
            present=plan.fingerprints.relied_on,
            tallies=plan.tallies,
            moves=moves,
            arrivals=self._arrivals,
        )
        return self.store.commit(change)

    def _require_analysis(self, stored: Rules) -> None:
        if stored.analysis not in (None, self.rules.analysis) and self.store.domains():
            raise StreamtermError(
                f'The store was counted with analysis = "{stored.analysis}", not '
                f'"{self.rules.analysis}". Set analysis = "{stored.analysis}", or run '
                "`streamterm recount`."
            )
