"""Keys as spans, and the parts that hold them."""

from collections import Counter

import msgpack
import numpy as np
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from streamterm.analysis.numbering import Numbering
from streamterm.errors import Damaged
from streamterm.models.counters import COUNTED, Table
from streamterm.models.strings import Strings, code_points
from streamterm.store.counter_blobs import COUNTS, decode_counters, encode_counters, merge_counters

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=6)


@st.composite
def tables(draw):
    text = draw(TEXT) + "ab港"
    bound = st.integers(0, len(text))
    span = st.tuples(bound, bound).map(sorted)
    spans = draw(st.lists(span, min_size=1, max_size=8, unique_by=lambda s: text[slice(*s)]))
    counts = [draw(st.sampled_from([1, 255, 256, 70_000, 2**33])) for _ in spans]
    keys = Strings(code_points(text), *np.array(spans).T)
    return Table(keys, np.outer(np.arange(1, COUNTED + 1), counts))


def sums(*some):
    found = Counter()
    for table in some:
        for key, row in zip(table.keys.tolist(), table.counts.T.tolist(), strict=True):
            found.update({(key, column): count for column, count in enumerate(row)})
    return found


@given(st.lists(tables(), min_size=1, max_size=4))
def test_merged_parts_hold_the_sum(some):
    merged = decode_counters(merge_counters([encode_counters({COUNTS: t}) for t in some]))[COUNTS]
    assert sums(merged) == sums(*some)
    assert len(set(merged.keys.tolist())) == len(merged.keys)


@given(st.lists(st.lists(TEXT | st.text("ab桥", min_size=1, max_size=4), max_size=40), max_size=6))
def test_numbering_is_a_dict(batches):
    numbering, plain = Numbering(), {}
    for batch in batches:
        assert numbering.find(Strings.of(batch)).tolist() == [plain.get(key, -1) for key in batch]
        expected = [plain.setdefault(key, len(plain)) for key in batch]
        assert numbering.add(Strings.of(batch)).tolist() == expected
    assert len(numbering) == len(plain)
    assert numbering.strings[np.arange(len(plain))].tolist() == list(plain)


GOOD = encode_counters(
    {COUNTS: Table(Strings.of(["", "harbor", "港口"]), np.ones((COUNTED, 3), np.int64))}
)


def damage(data, random):
    data = bytearray(data)
    for _ in range(random.randint(1, 3)):
        place = random.randrange(len(data))
        data[place : place + random.randint(0, 2)] = random.randbytes(random.randint(0, 2))
    return bytes(data)


@settings(max_examples=500)
@given(st.randoms(use_true_random=True), st.sampled_from([None, 0, 1]))
def test_the_decoder_gives_a_part_or_one_error(random, frame):
    frames = msgpack.unpackb(GOOD)
    if frame is not None:  # behind the checksum, where the layout itself is tested
        frames[frame] = zstandard.compress(damage(zstandard.decompress(frames[frame]), random))
    try:
        part = decode_counters(damage(GOOD, random) if frame is None else msgpack.packb(frames))
    except Damaged:
        return
    assert all(len(t.keys.tolist()) == t.counts.shape[1] for t in part.values())
    assert frame is not None or sums(part[COUNTS]) == sums(decode_counters(GOOD)[COUNTS])


def test_a_part_that_claims_to_be_huge_is_refused_unread():
    header = b"\x28\xb5\x2f\xfd\xe0" + (1 << 40).to_bytes(8, "little")
    with pytest.raises(Damaged):
        decode_counters(msgpack.packb([header, header]))
