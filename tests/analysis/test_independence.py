"""A document's counts depend on that document alone."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamterm import SAMPLE
from streamterm.analysis import text_counter
from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.clean import clean
from streamterm.analysis.languages import SENTENCE_END
from streamterm.analysis.text_counter import Text

ARTICLES = [json.loads(line) for line in SAMPLE.read_text("utf-8").splitlines()]
SENTENCES = [sentence for one in ARTICLES for sentence in SENTENCE_END.split(one["text"])]
CHINESE = [sentence for sentence in SENTENCES if not any(map(str.isascii, sentence))]
AWKWARD = [
    "They built an offshore wind farm",
    "BREAKING NEWS: WHO WARNS OF HEAT",
    "貨輪駛入港區，乾燥的季節來了。",
    "港口货轮小麦果园" * 300,
    "“云养猫”",
    "3",
    "\n",
]
ANALYZERS = {
    "word": Analyzer(dictionary=["wind farm", "港口货轮"]),
    "character": Analyzer("character"),
}


def article(random):
    """Some are all Chinese, so that a run of it goes on from one document into the next."""
    pool = random.choice([CHINESE, CHINESE, SENTENCES + AWKWARD * 8])
    body = "".join(random.choices(pool, k=random.choice([1, 5, 80]))) + random.choice(
        ["", *AWKWARD]
    )
    return Text(*clean(random.choice(["", *pool])[:40], body), is_copy=random.random() < 0.1)


def sums(tables):
    found = Counter()
    for table in tables:
        keys = table.keys.tolist()
        for column, row in zip(*table.counts.nonzero(), strict=True):
            found[keys[row], column] += table.counts[column, row]
    return found


@pytest.mark.parametrize("analysis", ANALYZERS)
@settings(max_examples=20)
@given(st.randoms(use_true_random=True))
def test_any_split_or_order_of_a_batch_gives_the_same_sums(analysis, random):
    count = ANALYZERS[analysis].count
    texts = [article(random) for _ in range(8)]
    alone = sums(table for text in texts for table in count([[text]]))
    random.shuffle(texts)
    cut = random.randint(1, 7)
    assert sums(count([texts])) == alone
    assert sums(count([texts[cut:], texts[:cut]])) == alone


@settings(max_examples=10)
@given(st.randoms(use_true_random=True))
def test_a_long_text_that_is_counted_in_pieces_gives_the_same_sums(random):
    lines = random.choices(SENTENCES, k=200)
    groups = [[Text("Wind farm", "\n".join(lines), is_copy)] for is_copy in (False, True)]
    whole = sums(ANALYZERS["word"].count(groups))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_counter, "CHARACTERS_AT_ONCE", 1000)
        assert sums(ANALYZERS["word"].count(groups)) == whole


def test_the_rest_of_a_text_with_too_many_keys_is_not_counted(monkeypatch):
    monkeypatch.setattr(text_counter, "CHARACTERS_AT_ONCE", 1000)
    monkeypatch.setattr(text_counter, "MOST_KEYS", 500)
    (table,) = Analyzer().count([[Text("", "\n".join(f"zorp{n}x" for n in range(5000)))]])
    assert 500 < len(table.keys) < 700
    assert sums([table])["zorp0x", 0] == 1


def test_a_long_text_in_several_groups_is_analysed_once(monkeypatch):
    analyzer, seen = Analyzer(), []
    shared, own = Text("", "The dredger is old. " * 200), Text("", "The tug is new.")
    tokenize = text_counter.TextCounter.tokenize

    def watched(counter, some):
        seen.extend(some)
        return tokenize(counter, some)

    monkeypatch.setattr(text_counter.TextCounter, "tokenize", watched)
    first, second = analyzer.count([[shared], [own, shared, own]])
    assert seen.count(shared.body) == 1
    assert (sums([first])["dredger", 0], sums([second])["dredger", 0]) == (1, 1)
    assert sums([second])["tug", 0] == 2


@settings(max_examples=10)
@given(st.randoms(use_true_random=False))
def test_a_text_counts_the_same_among_those_of_other_languages(random):
    pieces = [*AWKWARD, "LES GRÈVES DU PORT", "de la", "l'", "Hafens", "für", "İzmir'de", " ", "-"]
    texts = [
        Text(*clean(*("".join(random.choices(pieces, k=5)) for _ in range(2))), False, language)
        for language in random.choices(["en", "fr", "de", "th", None], k=10)
    ]
    count = ANALYZERS["word"].count
    alone = sums(table for text in texts for table in count([[text]]))
    assert sums(count([texts])) == sums(count([texts[5:], texts[:5]])) == alone
