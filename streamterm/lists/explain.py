"""All that the store says about one term, and why the lists leave it out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, timedelta
from difflib import get_close_matches
from itertools import chain, islice, zip_longest
from typing import Final, NamedTuple

import polars as pl

from streamterm.analysis.terms import commonest_spelling
from streamterm.durations import RISING_WINDOW, TOP_WINDOW
from streamterm.lists.lists import rising_lists, top_lists
from streamterm.lists.scorer import Scorer
from streamterm.lists.standings import Standings
from streamterm.models.counters import Column
from streamterm.models.documents import OVERALL
from streamterm.models.explanations import Example, Explanation, History, Reason, Rise
from streamterm.models.parts import DAY, HOUR, UNDATED, Span, moment
from streamterm.models.strings import hashes_of
from streamterm.models.updates import TermList, Update
from streamterm.scoring.tuning import FEWEST_DOCUMENTS, LEAST_RATIO
from streamterm.search.coverage import Use, holding, names_of, outlets_of, whole_documents
from streamterm.search.history import HISTORY, histories, migrated_holders
from streamterm.search.search import Found
from streamterm.store.document_blobs import Role
from streamterm.windows.frames import Layout
from streamterm.windows.periods import BASELINE_WEEKS, WEEK

EXAMPLES: Final = 6
SUGGESTIONS: Final = 3
_LIKENESS: Final = 0.8
"""A near spelling shares this much of a term, unless that would rule out one wrong character."""
_DOMAINS_NAMED: Final = 3


class Question(NamedTuple):
    """What `explain` is asked. No domains means all."""

    term: str
    domains: Sequence[str] = ()
    window: timedelta | None = TOP_WINDOW
    at: date | None = None
    ranks: bool = True
    """Whether to rank the term against each other domain, which takes all their candidates."""


class _Reading:
    """What one pass over the documents that hold a term leaves behind."""

    def __init__(self, found: Iterable[Found], window: Span, day: Span) -> None:
        self._window, self._day = window, day
        self.examples: dict[str, list[Example]] = defaultdict(list)
        """It has a key for each domain that holds the term in the window."""
        self.last_day = Counter[str]()
        """Each domain's documents in the rising window."""
        self.uses = list(map(Use.of, whole_documents(map(self._note, found))))

    def _note(self, one: Found) -> Found:
        self.last_day[one.part.domain] += self._day.has(one.time)
        if self._window.has(one.time):
            own = self.examples[one.part.domain]
            if len(own) < EXAMPLES and not one.role & Role.COPY:
                own.append(one.example())
        return one


def explain(
    scorer: Scorer,
    question: Question,
    published: Callable[[list[str]], list[Update]] = lambda _: [],
) -> Explanation:
    """Explain a term. `published` gives some domains' lists, or nothing if they are not current."""
    view, (term, domains, window, at, ranks) = scorer.view, question
    span, day = view.span(window, at)._replace(undated=True), view.span(RISING_WINDOW, at)
    past = view.covered(view.span(window and max(window, HISTORY), at))
    names = names_of(view, term)
    standings = Standings(scorer, term, names, span, ranks=ranks)
    names = names if names[1:] else (standings.spelling,)

    read = span._replace(start=min(span.start, day.start))
    reading = _Reading(holding(view, names, read, domains), span, day)
    uses = [use for use in reading.uses if span.has(use.time)]
    documents = len(uses) + sum(n for _, n in migrated_holders(scorer, names[0], span, domains))
    counts = standings.counts(domains or view.snapshot.domains, list(reading.examples))
    lists = _Lists(scorer, question, published)
    in_domains = standings.within(counts, lists.top)
    spellings = +standings.spellings
    shown = commonest_spelling(spellings) if spellings else term

    first = _first_time(scorer, names, domains, read, reading.uses, is_counted=bool(counts))
    (name, *aliases), of = names, domains or [OVERALL]
    history = histories(scorer, of, [name], past, exact=bool(counts)).get(name)
    if history and first and (aliases or not counts):
        history = _from_documents(history, holding(view, names, past, domains))
    rising, why_not_rising = _rising(standings, lists, reading, history, domains)
    reason: Reason | None
    if rising or any(standing.rank for standing in in_domains):
        reason, why = None, None
    elif in_domains:
        main = next((one for one in in_domains if one.reason == "other form"), in_domains[0])
        reason, why = main.reason, main.why
    elif documents:
        reason = "not counted"
        why = "It occurs only in repeated lines, or not as a word or phrase that a list can have."
    else:
        reason, why = _absence(scorer, names, domains, span, first)
    start, end = view.covered(span).moments()
    edge = view.kept_since()
    examples = [reading.examples.pop(one.domain, []) for one in in_domains]
    in_turn = chain(*zip_longest(*examples, *reading.examples.values()))
    return Explanation(
        term=shown,
        spellings=dict(spellings.most_common()),
        start=start,
        end=end,
        documents=documents,
        sources=outlets_of(uses),
        domains=tuple(in_domains),
        rising=rising,
        why_not_rising=why_not_rising if documents and not rising and reason != "blocked" else None,
        reason=reason,
        why=why,
        suggestions=_suggestions(scorer, standings.key, past) if reason == "never seen" else (),
        first_seen=moment(first // HOUR * HOUR) if first and _is_new(scorer, first) else None,
        kept_since=None if edge is None else moment(edge),
        history=history,
        examples=tuple(islice(filter(None, in_turn), EXAMPLES)),
    )


class _Lists(NamedTuple):
    """The lists that `top` and `rising` would print for the question."""

    scorer: Scorer
    question: Question
    published: Callable[[list[str]], list[Update]]

    def top(self, domains: list[str]) -> list[TermList]:
        """Return those domains' top lists, which are computed unless they are published."""
        view, window, at = self.scorer.view, self.question.window, self.question.at
        if (window, at) == (TOP_WINDOW, None) and (updates := self.published(domains)):
            return [update.top for update in updates]
        method, limit = view.settings.method, view.settings.limit
        return top_lists(view, lambda: self.scorer, domains, window, at, method, limit)

    def rising(self, domains: list[str]) -> list[TermList]:
        """Return those domains' rising lists for the last 24 hours of the question's window."""
        view, at = self.scorer.view, self.question.at
        if at is None and (updates := self.published(domains)):
            return [update.rising for update in updates]
        limit = view.settings.limit
        return rising_lists(view, lambda: self.scorer, domains, RISING_WINDOW, at, limit)


def _rising(
    standings: Standings,
    lists: _Lists,
    reading: _Reading,
    history: History | None,
    domains: Sequence[str],
) -> tuple[tuple[Rise, ...], str | None]:
    """Return the term's lines in the rising lists, and what to say if there are none."""
    if history is None:
        return (), None
    view = lists.scorer.view
    day = view.span(RISING_WINDOW, lists.question.at)
    lately = sum(day.has(use.time) for use in reading.uses)
    held = {OVERALL: 0 if domains else lately} | dict(reading.last_day.most_common())
    # The documents of migrated hours cannot be read, and may be enough.
    if view.snapshot.migrated_until():
        held = dict.fromkeys(domains or [OVERALL, *view.snapshot.domains], FEWEST_DOCUMENTS)
    hopeful = [domain for domain, documents in held.items() if documents >= FEWEST_DOCUMENTS]
    found = lists.rising(hopeful) if hopeful else []
    rises = [
        Rise(domain=one.domain, **entry.model_dump(include=set(Rise.model_fields)))
        for one in found
        if (
            entry := standings.entry_in(one, lambda entry: [entry.term])
            or standings.entry_in(one, lambda entry: [*entry.forms, *entry.related])
        )
    ]
    figures = f"In {_joined(domains) or 'all domains'}, {lately:,} of the last 24 hours' documents"
    figures += " holds it" if lately == 1 else " hold it"
    days = [n for n, total in zip(history.documents, history.totals, strict=True) if total][:-1]
    if not hopeful:
        return (), f"{figures}. A story needs {FEWEST_DOCUMENTS} in one list."
    if not days:
        return tuple(rises), f"{figures}, and there is no earlier day to compare that with."
    usual = sum(days) / len(days) * 24 / history.step_hours
    verdict = ", but no story is listed under it" if lately > LEAST_RATIO * usual else ""
    return tuple(rises), f"{figures}, against {usual:,.1f} on an average day{verdict}."


def _from_documents(counted: History, found: Iterable[Found]) -> History:
    """Return the history of a term that no one key stands for. Migrated hours keep their counts."""
    start, step = counted.start.timestamp(), counted.step_hours * HOUR
    originals = (one for one in whole_documents(found) if not one.role & Role.COPY)
    steps = Counter((one.time - start) // step for one in originals)
    documents = tuple(max(steps[place], own) for place, own in enumerate(counted.documents))
    return counted.model_copy(update={"documents": documents})


def _first_time(
    scorer: Scorer,
    names: Sequence[str],
    domains: Sequence[str],
    read: Span,
    uses: Sequence[Use],
    *,
    is_counted: bool,
) -> int | None:
    """Return the time of the earliest document, given the `uses` in the span that has been read."""
    known = [use.time for use in uses]
    known += [part.first for part, _ in migrated_holders(scorer, names[0], Span(), domains)]
    known = [time for time in known if time != UNDATED]
    unread: Iterable[Span] = [Span(end=read.start), *([] if known else [Span(start=read.end)])]
    if is_counted:
        unread = (day for span in unread for day in _likely_days(scorer, names, span))
    found = chain.from_iterable(
        holding(scorer.view, names, span, domains, newest_first=False) for span in unread
    )
    return min([*known, *(one.time for one in islice(found, 1))], default=None)


def _likely_days(scorer: Scorer, names: Sequence[str], span: Span) -> Iterator[Span]:
    """Yield a span in pieces, without the busy days on which no name was counted."""
    snapshot, hashes = scorer.view.snapshot, hashes_of(scorer.view.analyzer.keys(names))
    start = span.start
    for day, part in sorted(snapshot.summaries.items()):
        is_whole = all(one.is_summarised for one in snapshot.days.get(day, ()))
        if span.has(day * DAY) and is_whole and part not in scorer.reader.damaged:
            yield Span(start, day * DAY)
            summary = scorer.reader.summary(part)
            is_absent = summary.lacks(hashes).all() and not summary.dropped(OVERALL, hashes).any()
            start = (day + int(is_absent)) * DAY
    yield Span(start, span.end)


def _is_new(scorer: Scorer, first: int) -> bool:
    """Say whether the term was absent for long enough after the edge of retention to be new."""
    edge, dated = scorer.view.kept_since(), scorer.view.snapshot.dated
    if edge is None or dated is None:
        return True
    return first - edge >= min(BASELINE_WEEKS * WEEK, (dated.end - edge) / 2)


def _absence(
    scorer: Scorer, names: Sequence[str], domains: Sequence[str], span: Span, first: int | None
) -> tuple[Reason, str]:
    """Say where a term is that is not in the window of those domains."""
    view = scorer.view

    def day_of(time: int) -> str:
        return f"{moment(time).astimezone(view.settings.timezone):%Y-%m-%d}"

    if first:
        latest = next(holding(view, names, Span(end=span.start), domains), None)
        when = f"last used on {day_of(latest.time)}" if latest else f"first used on {day_of(first)}"
        where = f"In {_joined(domains)}, no" if domains else "No"
        return "not in this window", f"{where} document of this window holds it. It was {when}."
    others = [name for name in view.snapshot.domains if domains and name not in domains]
    elsewhere = chain(
        (one.part for one in holding(view, names, Span(undated=True), others)),
        (part for part, _ in migrated_holders(scorer, names[0], Span(undated=True), others)),
    )
    if others and (part := next(elsewhere, None)):
        when = "" if part.last == UNDATED else f" on {day_of(part.last)}"
        why = f"No document in {_joined(domains)} holds it. It was used in {part.domain}{when}."
        return "not in this domain", why
    return "never seen", "No stored document holds it."


def _joined(domains: Sequence[str]) -> str:
    more = len(domains) - _DOMAINS_NAMED
    return ", ".join(domains[:_DOMAINS_NAMED]) + f" and {more} more" * (more > 0)


def _suggestions(scorer: Scorer, key: str, span: Span) -> tuple[str, ...]:
    """Return the terms that are spelled nearly so. One slip leaves one end of a key as it was."""
    if (size := len(key)) < 3:
        return ()
    ends = key[: (size - 1) // 2], key[size // 2 + 1 :]
    layout = Layout([Column.DOCUMENTS, Column.COUNT, Column.SPELLINGS], has_keys=True, pieces=ends)
    window = scorer.passing_window(layout, span._replace(undated=True))
    is_near = pl.col("key").str.len_chars().is_between(size - 2, size + 2) & (pl.col("count") > 0)
    rows = window.sums.where(is_near, "key", "documents").group_by("key").sum()
    documents = dict(rows.iter_rows())
    likeness = min(_LIKENESS, (size - 1) / size)
    close = get_close_matches(key, documents, SUGGESTIONS, likeness - 1e-9)
    if not close:
        return ()
    hashes = hashes_of(sorted(close, key=lambda one: -documents[one]))
    ((_, terms),) = window.terms({OVERALL: hashes})
    return tuple(terms.shown(hashes))
