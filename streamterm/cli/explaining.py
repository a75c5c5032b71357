"""`explain`, laid out for people. Import this late: rich is slow to load."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Final

from rich.console import RenderableType
from rich.text import Text

from streamterm.cli.layout import moment, number, numbers, show, table_of, text, words
from streamterm.cli.output import plural
from streamterm.models.explanations import Explanation, Neighbour, Standing

DOMAINS_IN_DETAIL: Final = 3
OUTLETS_SHOWN: Final = 8
_BARS: Final = "▁▂▃▄▅▆▇█"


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
