"""`status`, `explain` and `search`, laid out for people. Import this late: rich is slow to load."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from typing import Final

from rich.console import RenderableType
from rich.text import Text

from streamterm.cli.layout import moment, number, numbers, show, table_of, text, words
from streamterm.cli.output import plural
from streamterm.models.explanations import Copy, Explanation, Match, Neighbour, Standing
from streamterm.models.status import Status

DOMAINS_IN_DETAIL: Final = 3
OUTLETS_SHOWN: Final = 8
_BARS: Final = "▁▂▃▄▅▆▇█"


def print_status(status: Status, timezone: tzinfo) -> None:
    facts = {
        "documents": _of_which(
            status.documents,
            {"came undated": status.undated, "counted on arrival": status.on_arrival},
        ),
        "duplicates": _of_which(
            status.duplicates, {"syndicated": status.copies, "changed": status.changed}
        ),
        "rejected": number(status.rejected),
        "excluded": status.excluded and number(status.excluded),
        "forgotten": status.forgotten and number(status.forgotten),
        "tombstones": status.tombstones and number(status.tombstones),
        "other language": status.other_language and number(status.other_language),
        "gaps": status.gaps and number(status.gaps),
        "lag": status.kafka_error or (status.lag is not None and plural(status.lag, "record")),
        "times": status.start
        and status.end
        and f"{moment(status.start, timezone)} to {moment(status.end, timezone)}",
        "strays": status.strays and f"{plural(status.strays, 'document')} days later, in no list",
        "no text": status.migrated_until
        and f"for some documents up to {moment(status.migrated_until, timezone)}",
        "scorer": "has never run",
    }
    if run := status.scorer:
        facts["scorer"] = (
            f"{'running' if run.running else 'not running'}; last run {moment(run.at, timezone)}, "
            f"{run.seconds:.1f} s; the lists are {'current' if run.current else 'behind'}"
        )
    blocks: list[RenderableType] = [text(f"{k:11}{fact}") for k, fact in facts.items() if fact]
    if status.domains:
        domains = table_of(words("domain"), numbers("documents"))
        for name, documents in status.domains.items():
            domains.add_row(text(name), number(documents))
        blocks += ["", domains]
    if status.rejections:
        blocks += ["", text("latest reasons for rejection", "bold")]
        for one in status.rejections:
            blocks.append(text(f"{moment(one.at, timezone)}  {one.where}: {one.reason}"))
    if status.sources:

        def when(time: str | None) -> str:
            return moment(datetime.fromisoformat(time), timezone) if time else ""

        sources = table_of(*map(words, ("source", "domain", "last success", "last error")))
        for source in status.sources:
            error = f"{when(source['last_error_at'])} {source['last_error'] or ''}".strip()
            if error and not source["failures"]:
                error += " (recovered)"
            cells = source["name"], source["domain"] or "", when(source["last_success"]), error
            sources.add_row(*map(text, cells))
        blocks += ["", sources]
    show(*blocks)


def _of_which(total: int, parts: dict[str, int]) -> str:
    details = ", ".join(f"{count:,} {name}" for name, count in parts.items() if count)
    return f"{total:,} ({details})" if details else f"{total:,}"


def print_explanation(found: Explanation, timezone: tzinfo) -> None:
    blocks: list[RenderableType] = [text(found.term, "bold cyan")]
    if found.start and found.end:
        blocks.append(
            text(f"{moment(found.start, timezone)} to {moment(found.end, timezone)}", "dim")
        )
    if found.documents:
        outlets = f" from {plural(len(found.sources), 'outlet')}" if found.sources else ""
        blocks.append(text(f"In {plural(found.documents, 'document')}{outlets}"))
    for outlet in found.sources[:OUTLETS_SHOWN]:
        since = f", first at {moment(outlet.first, timezone)}" if outlet.first else ""
        blocks.append(text(f"  {outlet.source}: {outlet.documents:,}{since}", "dim"))
    if found.why:
        blocks.append(text(f"Not listed. {found.why}", "yellow"))
    if len(found.spellings) > 1:
        blocks.append(
            text("Spelled " + ", ".join(f"{s} ({n})" for s, n in found.spellings.items()))
        )
    if found.first_seen:
        blocks.append(text(f"First seen {moment(found.first_seen, timezone)}"))
    if (history := found.history) and any(history.documents):
        step = "a day" if history.step_hours == 24 else f"in {history.step_hours // 24} days"
        since = moment(history.start, timezone)
        legend = f"  up to {plural(max(history.documents), 'document')} {step}, from {since}"
        blocks.append(Text.assemble((sparkline(history.documents), "cyan"), legend))
    if found.domains:
        blocks += ["", _standings(found.domains)]
    for standing in found.domains[:DOMAINS_IN_DETAIL]:
        blocks += ["", text(f"In {standing.domain}", "bold"), *map(text, _details(standing))]
    for example in found.examples:
        time = moment(example.time, timezone) if example.time else None
        title = example.title if example.title != example.sentence else None
        origin = " · ".join(filter(None, (title, example.source, time, example.url)))
        blocks += ["", text(example.sentence), *([text(f"  {origin}", "dim")] if origin else [])]
    show(*blocks)


def print_documents(found: Sequence[Match | Copy], timezone: tzinfo, *, has_more: bool) -> None:
    """Print what `search` or `copies` found, a few lines for each document."""

    def origin(time: datetime | None, *labels: str | None) -> str:
        return " · ".join(filter(None, (moment(time, timezone) if time else "undated", *labels)))

    blocks: list[RenderableType] = []
    for one in found:
        blocks += [text(one.title, "bold")] if one.title else []
        if isinstance(one, Match) and one.sentence != one.title:
            blocks.append(text(one.sentence))
        mark = "copy" if isinstance(one, Match) and one.is_copy else None
        blocks.append(
            text(f"  {origin(one.time, one.domain, one.source, mark, one.url or one.id)}", "dim")
        )
        if isinstance(one, Copy) and one.original_title is not None:
            labels = one.original_source, one.original_title, one.original_url or one.original_id
            blocks.append(text(f"  a copy of {origin(one.original_time, *labels)}"))
        blocks.append("")
    closing = "There are more. Raise --limit to see them." if has_more else None
    show(*blocks, text(closing or plural(len(found), "document").capitalize() + ".", "italic"))


def sparkline(values: Sequence[int]) -> str:
    return "".join(_BARS[-(-value * (len(_BARS) - 1) // max(values))] for value in values)


def _standings(standings: Sequence[Standing]) -> RenderableType:
    names = ("count", "docs", "copies", "blend", "rank sum", "FLR")
    table = table_of(words("domain"), *map(numbers, names), words("rank"))
    for s in standings:
        figures = *map(number, (s.count, s.documents, s.copies, s.blend)), number(s.rank_sum, 3)
        table.add_row(text(s.domain), *figures, number(s.flr, 1), str(s.rank or s.reason))
    return table


def _details(standing: Standing) -> Iterator[str]:
    def listed(neighbours: Sequence[Neighbour]) -> str:
        return f" ({', '.join(f'{n.word} {n.count}' for n in neighbours)})" if neighbours else ""

    if standing.factors:
        yield "  blend = " + " × ".join(f"{name} {v:.2f}" for name, v in standing.factors.items())
    if standing.ranks:
        ranks = ", ".join(f"{other} {rank:,g}" for other, rank in standing.ranks.items())
        yield f"  rank among {standing.candidates:,} candidates, against {ranks}"
    yield f"  FLR = {standing.on_its_own} on its own × LR {standing.lr:.2f}"
    for word in standing.words:
        yield f"    {word.word}: LN {word.ln}{listed(word.left)}, RN {word.rn}{listed(word.right)}"
