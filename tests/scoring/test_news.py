"""Which stories are worth an alert."""

from streamterm.models.updates import Entry, TermList
from streamterm.scoring import news


def entry(term="Kestrel Bridge", score=1.0, documents=5, **fields):
    return Entry(rank=1, term=term, score=score, count=documents, documents=documents, **fields)


def rising(*terms):
    about = {"domain": "d", "start": None, "end": None, "documents": 100}
    return TermList(kind="rising", method="rising", terms=terms, **about)


def test_merged_lists_have_each_story_once_under_its_best_line():
    one = rising(entry("bridge", 5, story="a"), entry("tram", 2))
    other = rising(entry("Kestrel Bridge", 9, story="a"), entry("harvest", 3), entry("tram", 1))
    found = [(line.term, line.score) for line in news.merged([one, other])]
    assert found == [("Kestrel Bridge", 9), ("harvest", 3), ("tram", 2)]


def test_reach_is_the_documents_or_else_the_outlets_of_their_copies():
    assert [news.reach(entry(documents=4, sources=n)) for n in (None, 2, 9)] == [4, 4, 9]


def test_one_outlet_or_a_common_word_needs_more_documents():
    assert news.is_clear(entry(documents=3, sources=3))
    assert not news.is_clear(entry(documents=3, sources=1))
    assert not news.is_clear(entry("bridge", documents=3, sources=3))
    assert news.is_clear(entry("bridge", documents=8, sources=1))
    assert not news.is_clear(entry(documents=8, sources=8, expected=6))


def test_the_bar_rises_as_alerts_are_used_up_and_falls_as_the_day_passes():
    def lowest_rank(told, rest_of_day):
        fitting = (r for r in range(1, 40) if news.fits_the_day(1, r, [1] * told, 20, rest_of_day))
        return max(fitting, default=0)

    fresh, hasty, last, spent = (lowest_rank(told, 0.9) for told in (0, 10, 18, 20))
    assert 20 >= fresh > hasty > last >= 1
    assert spent == 0
    assert lowest_rank(0, 0.05) == 20  # alerts that are left over go to no lesser story
    assert lowest_rank(10, 0.1) > hasty


def test_a_small_story_must_grow_by_more_than_a_large_one_and_most_on_its_first_day():
    assert news.has_grown(330, when_told=100)
    assert not news.has_grown(30, when_told=3)
    assert news.has_grown(12, when_told=3, is_first_day=False)
