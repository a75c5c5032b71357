import base64
import tracemalloc
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.memory import Memory

SHAPES = {
    "no punctuation": lambda size: "".join(
        Random(1).choices("港口货轮小麦果园风电池管道", k=size // 3)
    ),
    "one word": lambda size: "harbor " * (size // 7),
    "one character": lambda size: "啊" * (size // 3),
    "adjectives": lambda size: "big " * (size // 4),
    "base64": lambda size: base64.b64encode(Random(1).randbytes(size * 3 // 4)).decode(),
    "brackets": lambda size: "(【“记者 a.a@" * (size // 20),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_memory_grows_linearly_up_to_a_megabyte(shape):
    """Quadratic time would not end within the suite's timeout."""
    peaks = []
    for size in (1000, 250_000, 1_000_000):
        memory, text = Memory(), SHAPES[shape](size)
        tracemalloc.start()
        assert memory.add(text).tallies["documents"] == 1
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 6 * peaks[1]
    assert memory.top_lists()[0].documents == 1


PIECES = st.sampled_from(
    [
        *"港口的和貨輪·“”《》，。\n\t -+#&.'1AaＡé\u200b\u0301\U00020000〇",
        " of ",
        "U.S.",
        "号",
        "記者",
    ]
)


@settings(max_examples=150)
@given(
    st.lists(PIECES | st.characters(codec="utf-8"), max_size=30),
    st.sampled_from(["word", "character"]),
)
def test_any_text_is_counted_and_scored(pieces, analysis):
    text = "".join(pieces)
    memory = Memory(analysis=analysis).add({"title": text, "text": f"{text}. harbor"})
    memory.add("tanker", domain="other")
    for method in ("blend", "flr", "ranksum"):
        for term, entry in memory.top(method=method).items():
            assert term == term.strip() != "" and entry.count >= entry.documents == 1
