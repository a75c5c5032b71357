"""Which counters add up to a span of time."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Final

from streamterm.models.parts import COUNTERS, Part, Span, State
from streamterm.store.snapshot import Snapshot
from streamterm.store.summaries import WHOLE_DAY

_HOURS_IN_A_DAY: Final = 6
"""A day's table has about so many times the rows of one of its hours."""


@dataclass(frozen=True)
class Segment:
    """One blob of counters; or the counts of those of a part's documents that lie in a span."""

    part_id: str
    blob: str | None
    span: Span | None
    part: Part = field(compare=False)

    @classmethod
    def of(cls, part: Part, blob: str | None = None, span: Span | None = None) -> "Segment":
        """Name a blob of a part. With none, the part's documents are counted when it is read."""
        return cls(part.id, blob, span, part)

    @property
    def cost(self) -> int:
        """Roughly how much work it is to read."""
        is_hour = self.part.state == State.SUMMARY and self.blob != WHOLE_DAY
        return 1 + self.part.characters // (_HOURS_IN_A_DAY if is_hour else 1)


@dataclass
class Sum:
    """The segments to add up for one span."""

    segments: Counter[Segment] = field(default_factory=Counter)
    """Each with 1, or with -1 if it is to be taken away."""
    summarised: dict[Part, set[int]] = field(default_factory=dict)
    """The summaries that are used, each with the hours that it stands for."""
    is_rounded: bool = False
    """Whether the span cuts an hour whose documents were not kept, which then goes by its end."""

    @property
    def is_migrated(self) -> bool:
        """Whether some of it was counted in format 1."""
        return any(segment.part.state == State.MIGRATED for segment in self.segments)

    def caveat(self) -> str | None:
        """Say why a list over this sum is approximate, if it is."""
        if self.summarised:
            return "approximate: the rarest terms of busy days are left out"
        return "approximate: migrated counts are rounded to UTC hours" if self.is_rounded else None


def sum_for(
    snapshot: Snapshot,
    span: Span,
    domains: Sequence[str] = (),
    *,
    damaged: Collection[Part] = (),
) -> Sum:
    """Choose the fewest segments for a span. Those of summaries hold other domains too.

    A `damaged` summary is not used.
    """
    found = Sum()
    summarised: dict[int, dict[int, list[Part]]] = defaultdict(lambda: defaultdict(list))
    for part in snapshot.within(span, domains):
        summary = snapshot.summaries.get(part.day)
        if part.is_summarised and summary and summary not in damaged:
            summarised[part.day][part.hour].append(part)
        else:
            _add_part(found, part, span)
    for day, hours in summarised.items():
        summary, parts = snapshot.summaries[day], snapshot.days[day]
        cut = {part.hour for part in parts if part.is_summarised and not span.covers(part)}
        for part in (part for hour in cut & hours.keys() for part in hours[hour]):
            _add_part(found, part, span)
        if whole := hours.keys() - cut:
            found.summarised[summary] = whole
            wanted = {str(hour % 24) for hour in whole}
            tables = {name for name in summary.blobs if name.isdigit()}
            if len(wanted) <= len(tables - wanted) + _HOURS_IN_A_DAY * (wanted < tables):
                signs = dict.fromkeys(wanted & tables, 1)
            else:
                signs = {WHOLE_DAY: 1} | dict.fromkeys(tables - wanted, -1)
            found.segments.update({Segment.of(summary, name): sign for name, sign in signs.items()})
    return found


def sum_of_parts(parts: Sequence[Part]) -> Sum:
    """Return the segments of those parts' own, full counts."""
    found = Sum()
    for part in parts:
        _add_part(found, part, Span(undated=True))
    return found


def _add_part(found: Sum, part: Part, span: Span) -> None:
    if part.state == State.MIGRATED:
        found.is_rounded |= not span.covers(part)
        blobs = [name for name in part.blobs if name.startswith(COUNTERS) and span.has(part.last)]
        found.segments.update(Segment.of(part, name) for name in blobs)
    elif span.covers(part):
        found.segments[Segment.of(part, COUNTERS if COUNTERS in part.blobs else None)] = 1
    else:
        own = Span(max(span.start, part.first), min(span.end, part.last + 1))
        found.segments[Segment.of(part, span=own)] = 1
