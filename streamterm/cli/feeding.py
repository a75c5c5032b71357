"""These commands take documents in: feed and run."""

import gc
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Final, Literal, TypeAlias

import click

from streamterm.cli import options, service
from streamterm.cli.inputs import Inputs
from streamterm.cli.listing import print_lists
from streamterm.cli.options import GLANCE_ROWS, open_monitor, settings_flags
from streamterm.cli.output import plural, printable, tell, write
from streamterm.models.languages import missing_extras, uncounted_in
from streamterm.sample import SAMPLE
from streamterm.settings import SQLITE, Source
from streamterm.threads import run_in_threads

if TYPE_CHECKING:
    from streamterm.api import Monitor

_SHOWN = (
    "store",
    "kafka",
    "namespace",
    "timezone",
    "time_format",
    "analysis",
    "dictionary",
    "languages",
)
_sources = click.argument("sources", metavar="[SOURCE]...", nargs=-1)
_sample = click.option("--sample", is_flag=True, help="Read the bundled sample, which is fiction.")
_Time: TypeAlias = date | Literal["modified"] | None
_DEMO_STORIES: Final = 2
_DEMO_TERMS: Final = 4


def _day_or_modified(text: str) -> _Time:
    if text.strip().lower() in ("modified", "mtime"):
        return "modified"
    try:
        return options.moment(text)
    except ValueError:
        raise ValueError("write modified, or a day such as 2024-05-08.") from None


@settings_flags(*_SHOWN)
@click.command()
@_sources
@_sample
@options.domain
@click.option(
    "--time",
    type=_day_or_modified,
    metavar="DAY|modified",
    help="The time of documents that have none: a day, or when their file was modified.",
)
@options.strict
def feed(
    sources: tuple[str, ...], sample: bool, domain: str | None, time: _Time, strict: bool
) -> None:
    """Count and score documents; or, with Kafka, send them there.

    A source is a file, a folder, a URL, or - for standard input. Feeding one twice changes nothing.

    \b
    Examples:
      streamterm feed news.jsonl.gz
      streamterm feed clippings.xlsx --domain energy
      streamterm feed reports --time modified
    """
    if not (locations := [*sources, *[str(SAMPLE)] * sample]):
        raise click.UsageError("Name a file, a folder or a URL, or - for standard input.")
    _feed(open_monitor(), locations, domain, time).check(strict)


@settings_flags(*_SHOWN, "blocklist", "aliases", "interval")
@click.command()
@_sources
@_sample
@options.domain
@click.option("--serve", "with_page", is_flag=True, help="Serve the page too.")
@service.page_options
@service.metrics_options
@options.formats("table", "json")
def run(
    sources: tuple[str, ...],
    sample: bool,
    domain: str | None,
    with_page: bool,
    host: str,
    port: int,
    token: str | None,
    form: str,
) -> None:
    """Do everything in one process: read, count, score and publish.

    With no SOURCE, it follows the [[sources]] of the settings. With only files and no Kafka, it
    prints the lists and exits.

    \b
    Examples:
      streamterm run --sample
      streamterm run https://example.org/energy.rss --domain energy --serve
    """
    from streamterm.sources import live

    monitor = open_monitor()
    if sample and not monitor.settings.kafka and "store" not in monitor.settings.model_fields_set:
        # Fiction stays out of the user's own counts.
        folder = click.get_current_context().with_resource(TemporaryDirectory())
        monitor = open_monitor(store=f"{SQLITE}{folder}/sample.db")
        tell("The sample is fiction, and is not kept. To explore it: streamterm feed --sample")
    settings = monitor.settings
    files = [location for location in sources if not live(location)] + [str(SAMPLE)] * sample
    polled = [Source(location=location, domain=domain) for location in sources if live(location)]
    if not (files or polled):
        polled = settings.sources
    if not (files or polled or settings.kafka):
        raise click.UsageError(
            "Name a source, list [[sources]] in streamterm.toml, or try --sample."
        )
    if not (polled or settings.kafka or with_page):
        with service.metrics(monitor):
            _feed(monitor, files, domain).check(strict=False)
        if sample and not sources and form == "table":
            write("\n".join(map(printable, _demo_lines(monitor))))
            return
        rows = GLANCE_ROWS if form == "table" else None
        for pair in zip(monitor.top(limit=rows), monitor.rising(limit=rows), strict=True):
            print_lists(pair, form, settings.timezone)
        return
    if settings.kafka:
        settings.require_explicit_store()
    monitor.store(create=True)
    with service.running(monitor) as stop:
        loops: list[Callable[[], object]] = [partial(monitor.score, stop=stop)]
        if files:
            loops.append(partial(_feed_then_wait, monitor, files, domain, stop))
        if polled:
            loops.append(partial(monitor.poll, polled, stop=stop))
        if settings.kafka:
            loops.append(partial(monitor.consume, stop=stop, domain=None if sources else domain))
        if with_page:
            loops.append(partial(service.page, monitor, host, port, token, stop))
        run_in_threads(stop, *loops)


def _feed(
    monitor: "Monitor", locations: list[str], domain: str | None, time: _Time = None
) -> Inputs:
    with (
        monitor.ingester.bookmarks() as bookmarks,
        Inputs(monitor.settings, locations, domain, time=time, bookmarks=bookmarks) as inputs,
    ):
        if "-" in locations:
            with service.stop_on_signal() as stop:
                tallies = monitor.stream(inputs.records(), stop=stop)
        else:
            gc.set_threshold(400_000)  # more objects than a batch has, and those are no garbage
            tallies = monitor.feed(inputs.records(), processes=_cores())
    inputs.count_refused(tallies["rejected"])
    if not inputs.gave_nothing:
        _report(tallies, monitor)
    inputs.tell_notices()
    return inputs


def _feed_then_wait(
    monitor: "Monitor", locations: list[str], domain: str | None, stop: threading.Event
) -> None:
    inputs = Inputs(monitor.settings, locations, domain)
    _report(monitor.ingester.stream(inputs.records(), stop), monitor)
    inputs.tell_notices()
    inputs.check(strict=False)
    stop.wait()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _report(tallies: Counter[str], monitor: "Monitor") -> None:
    if monitor.settings.kafka:
        topic = monitor.settings.documents_topics[0]
        done = f"Sent {plural(tallies['sent'], 'document')} to {topic}"
    else:
        done = f"Counted {plural(tallies['documents'], 'document')}"
    repeats = tallies["duplicates"] - tallies["copies"] - tallies["changed"]
    uncounted = uncounted_in(tallies)
    others = {
        "already counted": repeats,
        "changed since counted": tallies["changed"],
        "copy" if tallies["copies"] == 1 else "copies": tallies["copies"],
        **{f"in {code} stored but not counted": n for code, n in uncounted.items()},
        **{name: tallies[name] for name in ("excluded", "forgotten", "rejected")},
    }
    details = [f"{number:,} {words}" for words, number in others.items() if number]
    tell("; ".join([done, *details]) + ".")
    for advice in missing_extras(uncounted, monitor.settings.languages):
        tell(advice)
    if undated := tallies["undated"]:
        tell(f"No time for {plural(undated, 'document')}, and what is undated cannot rise.")
    if timeless := tallies["on_arrival"]:
        tell(f"No time for {plural(timeless, 'document')}, or a future one: counted on arrival.")


def _demo_lines(monitor: "Monitor") -> Iterator[str]:
    """Yield what `run --sample` prints: one screen that shows what the two lists are for."""
    yield from ("", "What is new in the last 24 hours of the news?", "")
    for term_list in monitor.rising(limit=_DEMO_STORIES):
        if term_list.terms:
            yield f"  {term_list.domain}: rising"
        for story in term_list.terms:
            usual = "" if story.expected is None else f", against {story.expected:,.1f} expected"
            terms = ", ".join((story.term, *story.related))
            yield f"    {terms}: {plural(story.documents, 'document')}{usual}"
            yield from (f"    “{headline.title}”" for headline in story.headlines[:1])
    yield from ("", "What does each domain talk about, over seven days?", "")
    for term_list in monitor.top(limit=_DEMO_TERMS):
        yield f"  {term_list.domain}: top by {term_list.method}"
        yield f"    {', '.join(entry.term for entry in term_list.terms)}"
    yield from ("", "Next, see it in a browser: streamterm run --sample --serve")
