"""Briefs, watched names and moves."""

import csv
import io
from datetime import UTC, date

import pytest
from lxml import html
from markdown_it import MarkdownIt

from streamterm import Monitor
from streamterm.lists.publisher import Publisher
from streamterm.reports.brief_layout import to_html, to_markdown, to_table
from tests.news import OUTLETS, at, dull, story

HOSTILE = "=1+1 <script>x</script> *a* [b](http://127.0.0.1/) `c` &amp; | @all www.example.org"


@pytest.fixture(scope="module")
def monitor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("brief")
    (folder / "names.txt").write_text("Nobody Ltd\nBrack Holdings | 布拉克\nthe Old Mint\n")
    (folder / "aliases.txt").write_text("BRKH | Brack Holdings\n")
    files = {"watchlist": folder / "names.txt", "aliases": folder / "aliases.txt"}
    with Monitor(store=f"sqlite:///{folder}/s.db", timezone="UTC", **files) as monitor:
        monitor.add(
            [
                *dull(range(16)),
                *(one for day in range(16) for one in story("At the old mint", day, number=2)),
                *story("Fire at Saltby Docks", 14),
                *story("Water in Orwin Tunnel", 14, number=9),
                *story("Water in Orwin Tunnel", 15, number=10),
                *story(
                    "All out of Velden Zoo", 15, number=2, more="Brack Holdings (BRKH) owns it."
                ),
                *story("All out of Velden Zoo", 15, 1, 2, more="布拉克", domain=["news", "parks"]),
                *story("All out of Velden Zoo", 15, 2, 1, more="Shares of BRKH fell."),
                *story("All out of Velden Zoo", 15, 3, 2),
            ]
        )
        yield monitor


def figures(items):
    return [(item.term, item.before, item.documents) for item in items]


def test_stories_are_new_going_on_or_faded(monitor):
    brief = monitor.brief(at="2024-04-16")
    assert (brief.start, brief.end) == (at(15), at(16))
    assert figures(brief.new) == [("Velden Zoo", 0, 7)]
    assert figures(brief.continuing) == [("Orwin Tunnel", 9, 10)]
    assert figures(brief.faded) == [("Saltby Docks", 8, 0)]
    assert brief.faded[0].headlines[0].title.startswith("Fire at Saltby Docks")
    assert "Velden Zoo" in brief.tops[0].entered


@pytest.mark.parametrize("domains", [[], ["news"], ["news", "parks"]])
def test_a_watched_name_counts_each_document_once_in_any_of_its_forms(monitor, domains):
    spiking, steady, silent = monitor.watched(*domains, at=date(2024, 4, 16))
    assert (spiking.term, spiking.documents, spiking.spike) == ("Brack Holdings", 5, True)
    assert (spiking.sources, spiking.outlets) == (2, tuple(OUTLETS[:2]))
    assert spiking.history.documents == (0,) * 14 + (5,)
    assert (steady.term, steady.documents, steady.spike) == ("the Old Mint", 2, False)
    assert 2 < steady.expected < 6
    assert (silent.documents, silent.expected, silent.headlines) == (0, 0, ())


def test_a_name_cannot_spike_with_no_past(monitor):
    found = monitor.watched(at="2024-04-01")[0]
    assert (found.documents, found.expected, found.spike) == (2, None, False)


def test_the_watchlist_applies_at_once_and_follows_new_documents(tmp_path):
    (names := tmp_path / "names.txt").write_text("Saltby\n")
    with Monitor(watchlist=names) as monitor:
        monitor.add([*dull([0]), *story("Fire at Saltby Docks", 0, number=3)])
        assert figures(monitor.watched()) == [("Saltby", 0, 3)]
        monitor.add(story("Saltby Docks reopen", 0, number=2))
        assert figures(monitor.watched()) == [("Saltby", 0, 5)]
        names.write_text("docks reopen\n")
        assert figures(monitor.watched()) == [("docks reopen", 0, 2)]


def test_move_compares_with_the_same_list_a_day_earlier(monitor):
    (earlier,) = monitor.top("news", at="2024-04-15")
    (found,) = monitor.top("news", at="2024-04-16", moves=True)
    ranks = {entry.term: entry.rank for entry in earlier.terms}
    for entry in found.terms[:10]:
        assert entry.move == (ranks[entry.term] - entry.rank if entry.term in ranks else "new")
    (stories,) = monitor.rising("news", at="2024-04-16", moves=True)
    assert {e.term: e.move for e in stories.terms[:2]} == {"Velden Zoo": "new", "Orwin Tunnel": 0}
    assert monitor.top("news", at="2024-04-01", moves=True)[0].terms[0].move is None


@pytest.mark.parametrize("is_running", [False, True])
def test_published_lists_have_moves(is_running):
    second = [*story("Water in Orwin Tunnel", 15), *story("All out of Velden Zoo", 15)]
    with Monitor() as monitor:
        scorer = Publisher(monitor.store(create=True), None, monitor.settings, monitor.health)
        for documents in (
            [*dull(range(15)), *story("Water in Orwin Tunnel", 14)],
            dull([15]) + second,
        ):
            if is_running:
                scorer.step()
            monitor.add(documents)
        if is_running:
            scorer.step()
        published = monitor.updates()[0].rising
    assert {e.term: e.move for e in published.terms} == {"Velden Zoo": "new", "Orwin Tunnel": -1}


@pytest.fixture
def hostile(monitor):
    brief = monitor.brief(at="2024-04-16")
    headlines = [
        brief.new[0]
        .headlines[0]
        .model_copy(update={"title": HOSTILE, "source": HOSTILE, "url": url})
        for url in ("javascript:alert(1)", 'https://example.org/a)>"b?c&copy;')
    ]
    changes = {"term": HOSTILE, "outlets": [HOSTILE], "related": [HOSTILE], "headlines": headlines}
    rest = dict.fromkeys(("continuing", "faded", "watched", "tops"), ())
    return brief.model_copy(update={"new": [brief.new[0].model_copy(update=changes)], **rest})


@pytest.mark.parametrize(
    "render", [to_html, lambda *given: MarkdownIt().render(to_markdown(*given))]
)
def test_users_text_stays_text_on_a_page(hostile, render):
    page = html.document_fromstring(render(hostile, UTC)).body
    assert {element.tag for element in page.iter()} <= {
        *["body", "div", "h1", "h2", "h3", "p", "ul", "li", "a"]
    }
    assert page.xpath("//@href") == ["https://example.org/a%29%3E%22b?c&copy;"]
    assert page.text_content().replace("\u2060", "").count(HOSTILE) == 7


def test_users_text_stays_text_in_a_spreadsheet(hostile):
    (row,) = csv.DictReader(io.StringIO(to_table(hostile).decode("utf-8-sig")))
    assert (row["section"], row["term"], row["title"]) == ("new", f"'{HOSTILE}", f"'{HOSTILE}")
