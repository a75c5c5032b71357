"""Keeps out a file that version 0.2 counted or forgot, although it now reads differently."""

from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime

from streamterm.counting.batches import Arrival
from streamterm.models.documents import Correction, Document, Rereading, digest_of


def as_known(arrival: Arrival, try_out: Callable[[Arrival], Counter[str]]) -> Arrival:
    """Return an arrival as the store knows it. `try_out` gives the tallies that one would get.

    The first reading stands, as any first version does. But one that missed most is replaced.
    """
    document = arrival.features.document
    if not isinstance(document, Rereading):
        return arrival
    fields = {name: getattr(document, name) for name in Document.model_fields}
    former = Document(**fields | {"id": document.former_id, "text": document.former_text})
    # With another time, it does not match the mark that replacing it has left.
    trial = Arrival.of(former.model_copy(update={"time": datetime.now(UTC)}), arrival.arrived_at)
    tallies = try_out(trial)
    is_counted = tallies["duplicates"] > tallies["copies"]
    if is_counted and 2 * len(former.text) < len(document.text):
        return Arrival.of(Correction(**fields, replaces=digest_of(former)), arrival.arrived_at)
    return trial if is_counted or tallies["forgotten"] else arrival
