"""The Python API, which the command line and the page are thin layers over."""

# Imports inside methods keep numpy, the taggers and kafka-python away from a plain `top`.

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import date, datetime, time, timedelta
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from streamterm.durations import RISING_WINDOW, TOP_WINDOW
from streamterm.errors import StreamtermError
from streamterm.health import Health
from streamterm.models.documents import OVERALL, Document, Rejection
from streamterm.models.updates import Method, TermList, Update
from streamterm.phrase_lists import read_phrases
from streamterm.publishing.published import LISTS, read_current, read_stamp
from streamterm.settings import Source, load_settings
from streamterm.store import open_store
from streamterm.store.protocol import SOURCES, Store

if TYPE_CHECKING:
    from streamterm.counting.intake import Intake
    from streamterm.models.explanations import Example, Explanation, History
    from streamterm.publishing.publisher import Publisher
    from streamterm.publishing.status import Status
    from streamterm.query.extract import PageTerm
    from streamterm.query.scorer import Scorer

log = logging.getLogger(__name__)

_FEW_DOMAINS = 8


class Monitor:
    """Takes the settings as arguments, above those of the environment and streamterm.toml.

    Queries are thread-safe. A window of None is all time, and an `at` that is a date means the
    end of that day.
    """

    def __init__(self, **settings: Any) -> None:
        self.settings = load_settings(**settings)
        self.health = Health()
        self._opened, self._opening, self._turn = ExitStack(), threading.Lock(), threading.Lock()
        self._store: Store | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()

    def store(self, *, create: bool = False) -> Store:
        with self._opening:
            if self._store is None:
                opened = open_store(self.settings, create=create)
                self._store = self._opened.enter_context(closing(opened))
            return self._store

    # Writing

    def add(self, documents: Iterable[Document | Mapping[str, Any]]) -> Counter[str]:
        """Check and feed documents. A bad one is logged, and tallied as `rejected`."""
        from streamterm.sources.records import BadRecord, to_document

        if isinstance(documents, Document | Mapping | str):
            raise TypeError("add takes several documents. Put one in a list.")

        def checked() -> Iterator[Document | Rejection]:
            for number, given in enumerate(documents, 1):
                try:
                    if isinstance(given, Document):
                        yield to_document(
                            given.model_dump(mode="json"), self.settings, canonical=True
                        )
                    else:
                        record = dict(given) if isinstance(given, Mapping) else given
                        yield to_document(record, self.settings)
                except BadRecord as error:
                    log.warning("Rejected document %d: %s", number, error)
                    yield Rejection(str(number), str(error))

        return self.feed(checked())

    def feed(self, records: Iterable[Document | Rejection], *, processes: int = 1) -> Counter[str]:
        """Send what `sources.read` yields to Kafka; or, embedded, count and score it."""
        tallies = self.intake.take(records, processes)
        if not self.settings.kafka:
            self._publisher.publish_unless_scored()
        return tallies

    def stream(
        self, records: Iterable[Document | Rejection], *, stop: threading.Event
    ) -> Counter[str]:
        """Like `feed`, for records that come slowly: lists are published meanwhile."""
        from streamterm.threads import run_together

        intake = self.intake
        if self.settings.kafka:
            return intake.stream(records, stop)
        tallies: Counter[str] = Counter()
        run_together(
            stop,
            lambda: tallies.update(intake.stream(records, stop)),
            lambda: self.score(stop=stop),
        )
        self._publisher.publish_unless_scored()
        return tallies

    def poll(self, sources: Sequence[Source], *, stop: threading.Event) -> None:
        self.intake.poll(sources, stop)

    def consume(self, *, stop: threading.Event | None = None, drain: bool = False) -> None:
        from streamterm.counting.committer import Counting
        from streamterm.counting.consumer import Consumer
        from streamterm.kafka.log import DocumentLog

        self.settings.require_kafka()
        self.settings.require_explicit_store()
        counting = Counting(self.store(create=True), self.settings)
        with closing(DocumentLog(self.settings)) as source:
            log.info("Counting documents from %s.", self.settings.documents_topic)
            Consumer(source, counting, self.settings, self.health).run(
                stop or threading.Event(), drain
            )

    def score(self, *, stop: threading.Event | None = None, once: bool = False) -> None:
        (self._publisher.run_once if once else self._publisher.run)(stop or threading.Event())

    def reset(self, domain: str | None = None) -> None:
        """Forget one domain, or everything. Offsets stay, so Kafka does not bring it back."""
        store = self.store()
        self.require_domains([] if domain is None else [domain])
        publisher = self._publisher  # if Kafka is down, fail before anything is forgotten
        while doomed := {b: i for b, i in store.index().items() if domain in (None, b.domain)}:
            if sum(store.drop(b, info.version) for b, info in doomed.items()) == len(doomed):
                break  # and what consumers add from here on is new
        store.put_notes(SOURCES, dict.fromkeys(store.notes(SOURCES)))
        if domain is None:
            store.restart()
        # This process may not have the settings of the one that scores and expires the others.
        publisher.withdraw_emptied()
        if not self.settings.kafka:
            publisher.publish_unless_scored(tidy=False)

    # Reading

    def top(
        self,
        *domains: str,
        method: Method | None = None,
        words: bool = False,
        window: timedelta | None = TOP_WINDOW,
        at: date | None = None,
        limit: int | None = None,
    ) -> list[TermList]:
        """The lists of those domains, or of all: the published ones, if they are what is asked."""
        limit = self._checked(window, limit)
        if method not in (None, *get_args(Method)):
            raise ValueError(f"method must be one of {', '.join(get_args(Method))}.")
        names = self.require_domains(domains)
        if "method" in self.settings.model_fields_set:
            method = method or self.settings.method
        is_usual = (words, window, at) == (False, TOP_WINDOW, None)
        if is_usual and (published := self._published(names, method, limit)):
            return [update.top.first(limit) for update in published]
        with self._scoring() as scorer:
            return scorer.top(
                names,
                method=method or self.settings.method,
                words=words,
                window=window,
                at=self._moment(at),
                limit=limit or self.settings.limit,
            )

    def rising(
        self,
        *domains: str,
        overall: bool = False,
        window: timedelta = RISING_WINDOW,
        at: date | None = None,
        limit: int | None = None,
    ) -> list[TermList]:
        """The lists of those domains, or of all. `overall` asks for all domains as one."""
        limit = self._checked(window, limit)
        named = [name for name in domains if name != OVERALL]
        names = self.require_domains(named)
        if overall or OVERALL in domains:
            names = [*dict.fromkeys(named), OVERALL]
        if (window, at) == (RISING_WINDOW, None) and (found := self._published(names, None, limit)):
            return [update.rising.first(limit) for update in found]
        with self._scoring() as scorer:
            limit = limit or self.settings.limit
            return scorer.rising(names, window=window, at=self._moment(at), limit=limit)

    def updates(self) -> list[Update]:
        """As last published: one for each domain, and the overall one."""
        stamp = read_stamp(self.store())
        records = self.store().notes(LISTS, list(stamp.digests) if stamp else [])
        return [Update.model_validate_json(record) for record in records.values()]

    def subscribe(self, *domains: str, stop: threading.Event | None = None) -> Iterator[Update]:
        """The current updates, then each new one, until `stop` is set."""
        from streamterm.publishing.subscribers import follow, stored_records

        with ExitStack() as opened:
            if self.settings.kafka:
                from streamterm.kafka.output import TermsTopic

                topic = TermsTopic(self.settings, publish=False)
                records = opened.enter_context(closing(topic)).last_records
            else:
                records = stored_records(self.store())
            log.info("Watching %s.", ", ".join(domains) or "every domain")
            yield from follow(records, domains, self.health, stop or threading.Event())

    def explain(
        self,
        term: str,
        *domains: str,
        window: timedelta | None = TOP_WINDOW,
        at: date | None = None,
    ) -> "Explanation":
        from streamterm.query.explain import explain

        domains = tuple(name for name in domains if name != OVERALL)
        self.require_domains(domains)
        with self._scoring() as scorer:
            return explain(scorer, term, domains, window, self._moment(at))

    def histories(
        self, domain: str, terms: Sequence[str], at: date | None = None
    ) -> "dict[str, History]":
        """Each term's documents by day, over the 15 days up to `at`."""
        from streamterm.query.examples import histories

        self.require_domains([] if domain == OVERALL else [domain])
        with self._scoring() as scorer:
            return histories(scorer, [domain], terms, self._moment(at))

    def examples(self, found: TermList) -> "dict[str, Example]":
        """A sentence for each term of a list, where the sample of documents has one."""
        from streamterm.query.examples import Examples

        window = found.end - found.start if found.start and found.end else None
        with self._scoring() as scorer:
            examples = Examples(scorer, found.domain, scorer.hours(window, found.end))
        return {e.term: example for e in found.terms for example in examples.of([e.term], 1)}

    def span(self) -> tuple[datetime, datetime] | None:
        """From the start of the first counted hour to the end of the last."""
        with self._scoring() as scorer:
            start, end = scorer.hours(None, None).times()
        return (start, end) if start and end else None

    def counts(
        self,
        domain: str,
        table: Literal["words", "terms", "bigrams"] = "terms",
        window: timedelta | None = TOP_WINDOW,
    ) -> list[tuple[str, int]]:
        self.require_domains([domain])
        with self._scoring() as scorer:
            return scorer.counts(domain, table, window)

    def status(self) -> "Status":
        from streamterm.publishing.status import read_status

        return read_status(self.store(), self.settings)

    def extract(
        self,
        document: Document | str,
        *,
        method: Literal["blend", "flr"] = "blend",
        limit: int = 20,
    ) -> "list[PageTerm]":
        """One document's own terms. Needs no store."""
        from streamterm.counting.committer import analyzer_for
        from streamterm.query.extract import extract

        if isinstance(document, str):
            document = Document(domain=(), text=document)
        dictionary, blocklist = self._phrases
        with self._turn:
            analyzer = analyzer_for(self.settings.analysis, self.settings.tagger, dictionary)
            return extract(document, analyzer, method=method, limit=limit, blocklist=blocklist)

    # Parts that are made on first use

    @cached_property
    def intake(self) -> "Intake":
        from streamterm.counting.intake import Intake

        intake = Intake(lambda: self.store(create=True), self.settings, self.health)
        return self._opened.enter_context(closing(intake))

    @cached_property
    def _publisher(self) -> "Publisher":
        from streamterm.publishing.publisher import Publisher

        topic = None
        if self.settings.kafka:
            from streamterm.kafka.output import TermsTopic

            self.settings.require_explicit_store()
            topic = self._opened.enter_context(closing(TermsTopic(self.settings, publish=True)))
        return Publisher(self.store(create=bool(topic)), topic, self.settings, self.health)

    @cached_property
    def _scorer(self) -> "Scorer":
        from streamterm.query.scorer import Scorer

        return Scorer(self.store(), self.settings)

    @cached_property
    def _phrases(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return read_phrases(self.settings.dictionary), read_phrases(self.settings.blocklist)

    @contextmanager
    def _scoring(self) -> Iterator["Scorer"]:
        with self._turn:
            self._scorer.refresh()
            yield self._scorer

    def _checked(self, window: timedelta | None, limit: int | None) -> int | None:
        """The limit that applies. With none, a published list is given whole."""
        if window is not None and not (isinstance(window, timedelta) and window > timedelta(0)):
            raise ValueError("window must be a positive timedelta.")
        if limit is not None and limit < 1:
            raise ValueError("limit must be 1 or more.")
        return limit or (self.settings.limit if "limit" in self.settings.model_fields_set else None)

    def _published(
        self, domains: list[str], method: Method | None, limit: int | None
    ) -> list[Update]:
        stamp, updates = read_current(self.store(), self.settings, domains) or (None, [])
        fits = stamp and method in (None, stamp.method) and (limit or 0) <= stamp.limit
        return updates if fits else []

    def require_domains(self, domains: Sequence[str]) -> list[str]:
        """Those domains, or all if there are none."""
        known = self.store().domains()
        for name in domains:
            if name not in known:
                raise StreamtermError(f"There is no domain {name}. {_suggest(name, known)}")
        return list(dict.fromkeys(domains or known))

    def _moment(self, at: date | None) -> datetime | None:
        if at is None:
            return None
        if not isinstance(at, datetime):
            at = datetime.combine(at + timedelta(days=1), time())
        return at if at.tzinfo else at.replace(tzinfo=self.settings.timezone)


def _suggest(name: str, known: Sequence[str]) -> str:
    folded = {domain.casefold(): domain for domain in known}
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[close[0]]}?"
    if 0 < len(known) <= _FEW_DOMAINS:
        return f"Choose from {', '.join(known)}."
    return "See `streamterm status`."
