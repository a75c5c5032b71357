"""What `run --sample` prints: one screen that shows what the two lists are for."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

from streamterm.cli.output import plural, printable, write

if TYPE_CHECKING:
    from streamterm.api import Monitor

STORIES_SHOWN: Final = 2
TERMS_SHOWN: Final = 4


def print_demo(monitor: "Monitor") -> None:
    """Print each domain's first rising stories and top terms, and then what to try next."""
    write("\n".join(map(printable, _lines(monitor))))


def _lines(monitor: "Monitor") -> Iterator[str]:
    yield from ("", "What is new in the last 24 hours of the news?", "")
    for found in monitor.rising(limit=STORIES_SHOWN):
        if found.terms:
            yield f"  {found.domain}: rising"
        for story in found.terms:
            usual = "" if story.expected is None else f", against {story.expected:,.1f} expected"
            terms = ", ".join((story.term, *story.related))
            yield f"    {terms}: {plural(story.documents, 'document')}{usual}"
            yield from (f"    “{headline.title}”" for headline in story.headlines[:1])
    yield from ("", "What does each domain talk about, over seven days?", "")
    for found in monitor.top(limit=TERMS_SHOWN):
        yield f"  {found.domain}: top by {found.method}"
        yield f"    {', '.join(entry.term for entry in found.terms)}"
    yield from ("", "Next, see it in a browser: streamterm run --sample --serve")
