"""Sending documents to Kafka."""

import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import closing

from xxhash import xxh3_128_hexdigest

from streamterm.counting.chunks import Chunk
from streamterm.kafka.sending import CANONICAL_HEADER, Message, Sender
from streamterm.kafka.topics import Topics
from streamterm.models.documents import Document
from streamterm.settings import Settings

log = logging.getLogger(__name__)


class Producer:
    def __init__(self, settings: Settings) -> None:
        with closing(Topics(settings)) as topics:
            topics.ensure_documents()
        self._sender = Sender(settings, settings.documents_topic, "zstd")
        self.close = self._sender.close

    def send(self, chunks: Iterable[Chunk]) -> Counter[str]:
        """Return the tallies once Kafka has every document that its topic has room for."""
        tallies: Counter[str] = Counter()
        for chunk in chunks:
            documents = [record for record in chunk if isinstance(record, Document)]
            refused = self._sender.send_what_fits(list(map(_message, documents)))
            for document in (documents[place] for place in refused):
                name = document.id or document.url or document.title or document.text
                log.warning('Rejected the document "%.80s": %s', name, self._sender.too_large)
            sent = len(documents) - len(refused)
            tallies.update(sent=sent, rejected=len(chunk) - sent)
        return tallies


def _message(document: Document) -> Message:
    # A document's versions get one key, so that they reach one consumer, in order.
    label = document.url or (f"{document.source}\0{document.id}" if document.id else document.text)
    return Message(
        xxh3_128_hexdigest((label or document.title).encode()).encode(),
        document.model_dump_json(exclude_none=True).encode(),
        ((CANONICAL_HEADER, b"1"),),
    )
