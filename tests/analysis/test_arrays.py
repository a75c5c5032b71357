"""The array routines under the analysis: spans of tokens, numbered strings and containment."""

import numpy as np

from streamterm.analysis.shapes import containment
from streamterm.analysis.tokens import Spans, union
from streamterm.models.strings import Strings


def spans(*pairs):
    return Spans(*np.array(pairs).T)


def test_a_union_has_each_span_once_in_the_order_of_the_text():
    found = union(spans((4, 6), (0, 2)), spans((0, 2), (0, 1)))
    assert np.transpose(found).tolist() == [[0, 1], [0, 2], [4, 6]]


def test_a_span_holds_its_start_and_not_its_end():
    marked = np.array([True, False, True, True])
    assert spans((0, 2), (1, 2), (1, 4)).holding(marked).tolist() == [1, 0, 2]


def test_english_is_contained_by_word_and_chinese_by_character():
    keys = ["wind", "wind farm", "window", "大桥", "青岚大桥"]
    pieces, containers = containment(Strings.of(keys))
    found = {(keys[piece], keys[whole]) for piece, whole in zip(pieces, containers, strict=True)}
    assert found == {("wind", "wind farm"), ("大桥", "青岚大桥")}


def test_a_hash_is_the_same_in_a_long_array_as_alone():
    words = [f"word number {number}" for number in range(120_001)]
    hashes = Strings.of(words).hashes()
    assert len(set(hashes.tolist())) == len(words)
    assert hashes[::10_000].tolist() == Strings.of(words[::10_000]).hashes().tolist()
