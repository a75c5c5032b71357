"""The Python API, which the command line and the page are thin layers over."""

# Imports inside methods keep numpy, the taggers and kafka-python away from a plain `top`.

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from copy import copy
from datetime import date, datetime, timedelta
from difflib import get_close_matches
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, get_args

from streamterm.durations import RISING_WINDOW, TOP_WINDOW, as_moment, as_period, as_window
from streamterm.errors import StreamtermError, Unavailable
from streamterm.health import Health, Retry
from streamterm.models.documents import OVERALL, Document, Rejection
from streamterm.models.parts import Span
from streamterm.models.rules import Rules
from streamterm.models.updates import Method, TermList, Update
from streamterm.phrase_lists import read_phrases
from streamterm.publishing.published import LISTS, read_current, read_stamp
from streamterm.query.lists import rising_lists, top_lists
from streamterm.query.moves import since_a_day_earlier
from streamterm.query.view import View
from streamterm.settings import Source, load_settings
from streamterm.store import open_store
from streamterm.store.protocol import Store

if TYPE_CHECKING:
    from streamterm.analysis.extract import PageTerm
    from streamterm.counting.intake import Intake
    from streamterm.kafka.compacted import CompactedTopic
    from streamterm.models.alerts import Alert
    from streamterm.models.briefs import Brief, Watched
    from streamterm.models.explanations import Copy, Coverage, Example, Explanation, History, Match
    from streamterm.models.status import Status
    from streamterm.publishing.alerting import Interest
    from streamterm.publishing.publisher import Publisher
    from streamterm.query.scorer import Scorer
    from streamterm.sources.python import Frame

log = logging.getLogger(__name__)

T = TypeVar("T")
Names = str | Sequence[str] | None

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
        self._own_scorer: Scorer | None = None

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

    def add(self, documents: "Iterable[Document | Mapping[str, Any]] | Frame") -> Counter[str]:
        """Feed documents, mappings or a DataFrame. A bad one is logged, and tallied `rejected`."""
        from streamterm.sources.python import read_objects

        if isinstance(documents, Document | Mapping | str):
            raise TypeError("add takes several documents. Put one in a list.")
        return self.feed(read_objects(documents, self.settings))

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

    def consume(
        self,
        *,
        stop: threading.Event | None = None,
        drain: bool = False,
        domain: str | None = None,
        rewind: Sequence[str] = (),
    ) -> dict[str, Counter[str]]:
        """Count from Kafka, and return each topic's `accepted`, `rejected` and `tombstones`.

        `domain` is for records that name none. The topics in `rewind` are read from their starts.
        """
        from streamterm.counting.committer import Committer
        from streamterm.counting.consumer import Consumer
        from streamterm.kafka.log import DocumentLog

        self.settings.require_kafka()
        self.settings.require_explicit_store()
        committer = Committer(self.store(create=True), self.settings)
        with closing(DocumentLog(self.settings)) as source:
            consumer = Consumer(source, committer, self.settings, self.health, domain)
            consumer.rewind(rewind)
            log.info("Counting documents from %s.", ", ".join(self.settings.documents_topics))
            consumer.run(stop or threading.Event(), drain)
        return dict(consumer.outcomes)

    def score(self, *, stop: threading.Event | None = None, once: bool = False) -> None:
        (self._publisher.run_once if once else self._publisher.run)(stop or threading.Event())

    # Correcting

    def forget(
        self,
        *,
        source: Names = (),
        url: Names = (),
        id: Names = (),
        confirm: Callable[[int], bool] = bool,
    ) -> int:
        """Take out the documents that fit all that is given, keep them out, and return how many.

        `confirm` is told their number first, and can refuse.
        """
        from streamterm.counting.marks import Selection
        from streamterm.publishing.corrections import forget

        selection = Selection.of(source, url, id)
        return self._correct(lambda view: forget(view, self._forgotten, selection, confirm))

    def unforget(self, *, source: Names = (), url: Names = (), id: Names = ()) -> int:
        """Let forgotten documents in again when they are next fed, and return how many."""
        from streamterm.counting.marks import Selection
        from streamterm.publishing.corrections import unforget

        return unforget(
            View(self.store(), self.settings), self._forgotten, Selection.of(source, url, id)
        )

    def recount(self) -> int:
        """Count the stored documents again under this monitor's settings, and return how many."""
        from streamterm.publishing.corrections import recount

        return self._correct(recount)

    def reset(self, domain: str | None = None) -> None:
        """Delete one domain, or everything. Offsets stay, so Kafka does not bring it back."""
        from streamterm.publishing.corrections import reset

        self.require_domains([] if domain is None else [domain])
        self._correct(lambda view: reset(view, domain))

    def _correct(self, work: Callable[[View], T]) -> T:
        view = View(self.store(), self.settings)
        publisher = self._publisher  # if Kafka is down, fail before anything is changed
        result = work(view)
        # This process may not have the settings of the one that scores and expires.
        publisher.withdraw_emptied()
        if not self.settings.kafka:
            publisher.publish_unless_scored(expire=False)
        return result

    # Reading

    def top(
        self,
        *domains: str,
        method: Method | None = None,
        words: bool = False,
        window: timedelta | str | None = TOP_WINDOW,
        at: date | str | None = None,
        limit: int | None = None,
        moves: bool = False,
    ) -> list[TermList]:
        """Return the lists of those domains, or of all: the published ones, if they are those.

        With `moves`, each entry has its `move`, which may take a second scoring.
        """
        window, at = as_window(window), as_moment(at)
        if moves:
            ask = partial(self.top, method=method, words=words, window=window)
            return since_a_day_earlier(ask, domains, at, limit)
        limit = self._checked(window, limit)
        if method not in (None, *get_args(Method)):
            raise ValueError(f"method must be one of {', '.join(get_args(Method))}.")
        names = self.require_domains(domains)
        if "method" in self.settings.model_fields_set:
            method = method or self.settings.method
        is_usual = (words, window, at) == (False, TOP_WINDOW, None)
        if is_usual and (published := self._published(names, method, limit)):
            return [update.top.first(limit) for update in published]
        method, limit = method or self.settings.method, limit or self.settings.limit
        return self._answer(
            lambda view: top_lists(view, self._scorer, names, window, at, method, limit, words)
        )

    def rising(
        self,
        *domains: str,
        overall: bool = False,
        window: timedelta | str = RISING_WINDOW,
        at: date | str | None = None,
        limit: int | None = None,
        moves: bool = False,
    ) -> list[TermList]:
        """Return the lists of those domains, or of all. `overall` asks for all domains as one."""
        window, at = as_period(window), as_moment(at)
        if moves:
            ask = partial(self.rising, window=window)
            return since_a_day_earlier(ask, [*domains, *[OVERALL] * overall], at, limit)
        limit = self._checked(window, limit)
        named = [name for name in domains if name != OVERALL]
        names = self.require_domains(named)
        if overall or OVERALL in domains:
            names = [*dict.fromkeys(named), OVERALL]
        if (window, at) == (RISING_WINDOW, None) and (found := self._published(names, None, limit)):
            return [update.rising.first(limit) for update in found]
        limit = limit or self.settings.limit
        return self._answer(lambda view: rising_lists(view, self._scorer, names, window, at, limit))

    def brief(
        self,
        *domains: str,
        window: timedelta | str = RISING_WINDOW,
        at: date | str | None = None,
        limit: int = 10,
    ) -> "Brief":
        """Return what is new, going on and faded in those domains, or in all as one."""
        from streamterm.query.brief import brief

        period, end, named = as_period(window), as_moment(at), self._named(domains)
        self._checked(period, limit)
        return self._answer(lambda _: brief(self._scorer(), named, period, end, limit))

    def watched(
        self, *domains: str, window: timedelta | str = RISING_WINDOW, at: date | str | None = None
    ) -> "list[Watched]":
        """Return the figures of the watchlist's names in those domains or in all, spikes first."""
        period, end, named = as_period(window), as_moment(at), self._named(domains)
        self._checked(period, None)
        return self._answer(
            lambda view: self._scorer().watchlist.figures(view.span(period, end), named)
        )

    def search(
        self,
        phrase: str,
        *domains: str,
        window: timedelta | str | None = None,
        at: date | str | None = None,
        source: str | None = None,
        limit: int | None = None,
    ) -> "list[Match]":
        """Return the documents that hold a phrase, newest first."""
        self._checked(as_window(window), limit)
        return list(
            islice(self.matches(phrase, *domains, window=window, at=at, source=source), limit)
        )

    def matches(
        self,
        phrase: str,
        *domains: str,
        window: timedelta | str | None = None,
        at: date | str | None = None,
        source: str | None = None,
    ) -> "Iterator[Match]":
        """Yield what `search` returns, reading only as far as the caller does."""
        from streamterm.query.search import search

        window, at = as_window(window), as_moment(at)
        if not phrase.strip():
            raise ValueError("phrase must not be blank.")
        self.require_domains(domains)
        view = self._answer(copy)  # so that other queries need not wait for the caller
        return search(view, phrase, view.reach(window, at), domains, source)

    def copies(
        self,
        *domains: str,
        window: timedelta | str | None = None,
        at: date | str | None = None,
        source: str | None = None,
    ) -> "list[Copy]":
        """Return the documents that were taken for copies, with their originals, newest first."""
        from streamterm.query.copies import copies

        window, at = as_window(window), as_moment(at)
        self.require_domains(domains)
        return self._answer(lambda view: copies(view, view.reach(window, at), domains, source))

    def migrated_until(self) -> datetime | None:
        """Return up to when there are counts of format 1, whose documents were not kept."""
        return self._answer(lambda view: view.snapshot.migrated_until())

    def updates(self) -> list[Update]:
        """As last published: one for each domain, and the overall one."""
        stamp = read_stamp(self.store())
        records = self.store().notes(LISTS, list(stamp.digests) if stamp else [])
        return [Update.model_validate_json(record) for record in records.values()]

    def subscribe(self, *domains: str, stop: threading.Event | None = None) -> Iterator[Update]:
        """Yield the current updates, then each new one, until `stop` is set."""
        for updates in self._rounds(domains, stop or threading.Event()):
            yield from updates

    def announce(
        self,
        tell: "Callable[[Alert], None]",
        *domains: str,
        audience: str = "",
        limit: int | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        """Call `tell` with each alert until `stop` is set, and again if it raises Unavailable.

        The store remembers what each audience has been told.
        """
        from streamterm.publishing.announcer import Announcer

        def spikes(span: Span, domains: Sequence[str]) -> "list[Watched]":
            if not self.settings.watchlist:
                return []
            return self._answer(
                lambda _: self._scorer().watchlist.figures(span, domains, only_spikes=True)
            )

        if self.settings.kafka and self.settings.watchlist:
            self.settings.require_explicit_store()
        stop, interest = stop or threading.Event(), self._interest(domains, limit)
        store = self.store(create=bool(self.settings.kafka))
        announcer = Announcer(tell, interest.per_day, self.settings.timezone, store, audience)
        retry, lists = Retry("Announcing", self.health, stop), dict[str, TermList]()
        for updates in self._rounds(domains, stop):
            lists |= {update.domain: update.rising for update in updates}
            with suppress(Unavailable):  # raised only by an outage that outlasts `stop`
                retry.persist(partial(interest.announce, announcer, [*lists.values()], spikes))

    def replay(
        self, first: date | str, last: date | str, *domains: str, limit: int | None = None
    ) -> "Iterator[Alert]":
        """Yield the alerts that those days would have given, and mark nothing as told."""
        from streamterm.publishing.alerting import replay

        self._named(domains)
        days = (date.fromisoformat(day) if isinstance(day, str) else day for day in (first, last))
        return replay(View(self.store(), self.settings), self._interest(domains, limit), *days)

    def _interest(self, domains: Sequence[str], limit: int | None) -> "Interest":
        from streamterm.publishing.alerting import Interest

        return Interest(domains, self.settings.alerts_per_day, limit)

    def _rounds(self, domains: Sequence[str], stop: threading.Event) -> Iterator[list[Update]]:
        from streamterm.publishing.subscribers import follow, stored_records

        with ExitStack() as opened:
            if self.settings.kafka:
                from streamterm.kafka.compacted import CompactedTopic

                topic = CompactedTopic(self.settings, self.settings.terms_topic, publish=False)
                records = opened.enter_context(closing(topic)).last_records
            else:
                records = stored_records(self.store())
            log.info("Watching %s.", ", ".join(domains) or "every domain")
            rounds = follow(records, domains, self.health, stop)
            if self.settings.blocklist:
                from streamterm.publishing.muting import muted

                rounds = muted(rounds, self.settings)
            yield from rounds

    def explain(
        self,
        term: str,
        *domains: str,
        window: timedelta | str | None = TOP_WINDOW,
        at: date | str | None = None,
        ranks: bool = True,
    ) -> "Explanation":
        """Return the evidence for a term. It is quicker without its `ranks` against each domain."""
        from streamterm.query.explain import Question, explain

        question = Question(
            term, self._about(term, domains), as_window(window), as_moment(at), ranks
        )
        method = self.settings.method if "method" in self.settings.model_fields_set else None
        published = partial(self._published, method=method, limit=self._checked(None, None))
        return self._answer(lambda _: explain(self._scorer(), question, published))

    def coverage(
        self,
        term: str,
        *domains: str,
        window: timedelta | str | None = None,
        at: date | str | None = None,
    ) -> "Coverage":
        """Return the outlets that have used a phrase or its aliases, and its documents by day."""
        from streamterm.query.coverage import coverage

        names, window, at = self._about(term, domains), as_window(window), as_moment(at)
        return self._answer(
            lambda view: coverage(self._scorer(), term, view.reach(window, at), names)
        )

    def articles(
        self,
        term: str,
        *domains: str,
        window: timedelta | str | None = None,
        at: date | str | None = None,
        outlet: str | None = None,
    ) -> "Iterator[Match]":
        """Yield the documents that `coverage` counts, or those of one outlet, newest first."""
        from streamterm.query.coverage import articles

        names, view = self._about(term, domains), self._answer(copy)
        return articles(view, term, view.reach(as_window(window), as_moment(at)), names, outlet)

    def _about(self, term: str, domains: Sequence[str]) -> list[str]:
        """Check a question about a term, and return the domains that it is limited to."""
        if not term.strip():
            raise ValueError("term must not be blank.")
        return self._named(domains)

    def histories(
        self, domain: str, terms: Sequence[str], at: date | str | None = None
    ) -> "dict[str, History]":
        """Each term's documents by day, over the 15 days up to `at`."""
        from streamterm.query.history import HISTORY, histories

        self.require_domains([] if domain == OVERALL else [domain])
        return self._answer(
            lambda view: histories(
                self._scorer(), [domain], terms, view.span(HISTORY, as_moment(at))
            )
        )

    def examples(self, found: TermList) -> "dict[str, Example]":
        """Return a sentence for each term of a list."""
        from streamterm.query.search import examples

        start, end = (time.timestamp() if time else 0 for time in (found.start, found.end))
        terms, span = [entry.term for entry in found.terms], Span(start, end, undated=True)
        return self._answer(lambda view: examples(view, terms, span, found.domain))

    def span(self) -> tuple[datetime, datetime] | None:
        """Return the start of the first counted hour, and the end of the last."""
        start, end = self._answer(lambda view: view.span(None)).moments()
        return (start, end) if start and end else None

    def counts(
        self,
        domain: str,
        table: Literal["words", "terms", "bigrams"] = "terms",
        window: timedelta | str | None = TOP_WINDOW,
    ) -> list[tuple[str, int]]:
        """Return a domain's raw counters, largest first."""
        from streamterm.query.counts import counts

        window = as_window(window)
        self.require_domains([domain])
        return self._answer(lambda view: counts(self._scorer(), domain, table, view.span(window)))

    def status(self) -> "Status":
        from streamterm.publishing.reporting import read_status

        return read_status(self.store(), self.settings)

    def extract(
        self,
        document: Document | str,
        *,
        method: Literal["blend", "flr"] = "blend",
        limit: int = 20,
    ) -> "list[PageTerm]":
        """One document's own terms. Needs no store."""
        from streamterm.analysis.extract import extract
        from streamterm.counting.parts import analyzer_for

        if isinstance(document, str):
            document = Document(domain=(), text=document)
        dictionary, blocklist = self._phrases
        with self._turn:
            analyzer = analyzer_for(Rules(self.settings.analysis, self.settings.tagger, dictionary))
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

        if self.settings.kafka:
            self.settings.require_explicit_store()
        topic = self._topic(self.settings.terms_topic)
        return Publisher(self.store(create=bool(topic)), topic, self.settings, self.health)

    @cached_property
    def _forgotten(self) -> "CompactedTopic | None":
        return self._topic(self.settings.forgotten_topic)

    def _topic(self, name: str) -> "CompactedTopic | None":
        if not self.settings.kafka:
            return None
        from streamterm.kafka.compacted import CompactedTopic

        return self._opened.enter_context(
            closing(CompactedTopic(self.settings, name, publish=True))
        )

    @cached_property
    def _view(self) -> View:
        return View(self.store(), self.settings)

    def _scorer(self) -> "Scorer":
        from streamterm.query.scorer import Scorer

        self._own_scorer = self._own_scorer or Scorer(self._view)
        return self._own_scorer

    @cached_property
    def _phrases(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return read_phrases(self.settings.dictionary), read_phrases(self.settings.blocklist)

    def _answer(self, question: Callable[[View], T]) -> T:
        with self._turn:
            return self._view.answer(lambda: question(self._view))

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

    def _named(self, domains: Sequence[str]) -> list[str]:
        """Return the domains that were named, or none if all are meant."""
        named = [name for name in domains if name != OVERALL]
        return self.require_domains(named) if named and OVERALL not in domains else []

    def require_domains(self, domains: Sequence[str]) -> list[str]:
        """Those domains, or all if there are none."""
        known = self.store().domains()
        for name in domains:
            if name not in known:
                raise StreamtermError(f"There is no domain {name}. {_suggest(name, known)}")
        return list(dict.fromkeys(domains or known))


def _suggest(name: str, known: Sequence[str]) -> str:
    folded = {domain.casefold(): domain for domain in known}
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[close[0]]}?"
    if 0 < len(known) <= _FEW_DOMAINS:
        return f"Choose from {', '.join(known)}."
    return "See `streamterm status`."
