"""The array routines under the analysis: spans of tokens, numbered strings and containment."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamterm.analysis.numbering import Numbering
from streamterm.analysis.shapes import containment
from streamterm.analysis.spans import Spans, union
from streamterm.models.strings import Strings


def spans(*pairs):
    return Spans(*np.array(pairs).T)


def test_a_union_has_each_span_once_in_the_order_of_the_text():
    found = union(spans((4, 6), (0, 2)), spans((0, 2), (0, 1)))
    assert np.transpose(found).tolist() == [[0, 1], [0, 2], [4, 6]]


def test_a_span_holds_its_start_and_not_its_end():
    marked = np.array([True, False, True, True])
    assert spans((0, 2), (1, 2), (1, 4)).holding(marked).tolist() == [1, 0, 2]


@given(st.lists(st.lists(st.text("ab桥", min_size=1, max_size=4), min_size=1), max_size=6))
def test_strings_are_numbered_as_a_dict_would_number_them(batches):
    numbering, numbers = Numbering(), {}
    for batch in batches:
        assert numbering.find(Strings.of(batch)).tolist() == [numbers.get(s, -1) for s in batch]
        expected = [numbers.setdefault(string, len(numbers)) for string in batch]
        assert numbering.add(Strings.of(batch)).tolist() == expected
    assert len(numbering) == len(numbers)


def test_english_is_contained_by_word_and_chinese_by_character():
    keys = ["wind", "wind farm", "window", "大桥", "青岚大桥"]
    pieces, containers = containment(Strings.of(keys))
    found = {(keys[piece], keys[whole]) for piece, whole in zip(pieces, containers, strict=True)}
    assert found == {("wind", "wind farm"), ("大桥", "青岚大桥")}
