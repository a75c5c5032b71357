"""Reads documents' text for a query. Of a migrated part, only a sample of openings is left."""

from collections.abc import Iterator, Sequence

from streamterm.errors import Damaged
from streamterm.models.parts import COUNTERS, UNDATED, Part, State, moment
from streamterm.models.updates import Headline
from streamterm.store.counter_blobs import Excerpt, decode_excerpts
from streamterm.store.document_blobs import Block
from streamterm.store.protocol import Store
from streamterm.store.snapshot import read_blobs, read_blocks, report_loss


def read_texts(store: Store, parts: Sequence[Part]) -> Iterator[tuple[Part, Block]]:
    """Yield each part's documents, or the excerpts that stand for them."""
    yield from read_blocks(store, parts)
    for part in (part for part in parts if part.state == State.MIGRATED):
        names = [name for name in part.blobs if name.startswith(COUNTERS)]
        ((_, blobs),) = read_blobs(store, [part], *names)
        try:
            yield part, _block_of(part, [one for blob in blobs for one in decode_excerpts(blob)])
        except Damaged:
            report_loss(part)


def headline(block: Block, place: int) -> Headline:
    """Return how a list names a document."""
    time = block.times[place]
    return Headline(
        title=block.heading(place),
        url=block.urls[place],
        source=block.sources[place],
        time=None if time == UNDATED else moment(time),
    )


def _block_of(part: Part, excerpts: Sequence[Excerpt]) -> Block:
    nothing = [None] * len(excerpts)
    return Block(
        times=[
            e.time if e.time and part.first <= e.time <= part.last else part.first for e in excerpts
        ],
        roles=[0] * len(excerpts),
        titles=[one.title for one in excerpts],
        urls=[one.url or None for one in excerpts],
        sources=[one.source or None for one in excerpts],
        ids=nothing,
        domains=nothing,
        own_times=nothing,
        lengths=[len(one.text) for one in excerpts],
        text="".join(one.text for one in excerpts),
    )
