"""Applies a subscriber's blocklist to lists that were published without it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.naming import is_phrase, words_of
from streamterm.errors import StreamtermError
from streamterm.models.updates import Entry, TermList, Update
from streamterm.phrase_lists import read_phrases
from streamterm.settings import Settings


def muted(rounds: Iterable[list[Update]], settings: Settings) -> Iterator[list[Update]]:
    """Yield the updates without what is blocked. The blocklist is read again for each round."""
    analyzer = Analyzer(settings.analysis, settings.tagger)
    blocklist = read_phrases(settings.blocklist)
    for updates in rounds:
        with suppress(StreamtermError):  # an editor that saves a file may take it away for a moment
            blocklist = read_phrases(settings.blocklist)
        yield [_muted(update, blocklist, analyzer) for update in updates]


def _muted(update: Update, blocklist: Sequence[str], analyzer: Analyzer) -> Update:
    """Return an update without the blocked terms, and without the stories that they name."""
    blocked = set(analyzer.keys(blocklist))

    phrases = [words_of(key) for key in blocked if is_phrase(key)]

    def cleaned(entry: Entry) -> Entry | None:
        names = analyzer.keys([entry.term, *entry.forms])
        related = dict(zip(entry.related, analyzer.keys(entry.related), strict=True))
        name = words_of(names[0])
        # A story may be led by a longer or a shorter form of what was blocked.
        is_longer = entry.story and any(phrase <= name for phrase in phrases)
        is_shorter = any(name <= words_of(key) for key in blocked.intersection(related.values()))
        if blocked.intersection(names) or is_longer or is_shorter:
            return None
        kept = tuple(term for term, key in related.items() if key not in blocked)
        return entry.model_copy(update={"related": kept})

    def without(found: TermList) -> TermList:
        kept = enumerate(filter(None, map(cleaned, found.terms)), 1)
        terms = tuple(entry.model_copy(update={"rank": rank}) for rank, entry in kept)
        return found.model_copy(update={"terms": terms})

    return update.model_copy(update={"top": without(update.top), "rising": without(update.rising)})
