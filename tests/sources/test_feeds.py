import gzip
import json
import socket
from html import escape
from pathlib import Path

import pytest

from streamterm.errors import StreamtermError
from streamterm.limits import MAX_RESPONSE_BYTES
from streamterm.settings import Settings, Source
from streamterm.sources import live, read
from streamterm.sources.locations import expand, public_name
from streamterm.sources.remote import fetching
from tests.memory import Memory
from tests.sources.samples import CHINESE, ENGLISH, item, page, rss


def test_a_misdeclared_feed_with_odd_dates(read_file):
    dates = [
        "Sat, Mar 12 2022 02:02:33 PM",
        "2022-3-12 14:02:33",
        "Thu, 01 Jan 1970 08:00:00 +0800",
    ]
    feed = rss(*(item(CHINESE, f"<pubDate>{date}</pubDate>") for date in dates), "")
    first, second, third, empty = read_file("a.xml", feed.encode("gbk"), "d")
    assert (first.title, first.source) == (CHINESE, "news.example")
    assert first.time.isoformat() == second.time.isoformat() == "2022-03-12T14:02:33+08:00"
    assert (third.time, empty.reason) == ("undated", "no text")


def test_atom_and_json_feed(read_file):
    atom = (
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>tag:1</id><summary>s</summary>'
        '<content type="html">&lt;p>R&amp;amp;D&lt;/p></content></entry></feed>'
    )
    items = [{"id": "tag:1", "content_html": "<p>R&amp;D</p>"}]
    feed = json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": "t", "items": items})
    for [document] in (read_file("a.atom", atom, "d"), read_file("a.json", feed, "d")):
        assert (document.id, document.text) == ("tag:1", "R&D")


def test_an_aggregator_s_entries_belong_to_their_own_outlets(read_file):
    credits = [
        '<source url="https://tides.example/rss">Tides</source>',
        "<source>Quay</source>",
        "",
    ]
    feed = rss(*(item(f"Story {n}", credit) for n, credit in enumerate(credits)))
    sources = [document.source for document in read_file("a.xml", feed, "d")]
    assert sources == ["tides.example", "Quay", "news.example"]


def test_footers_and_related_headlines_are_dropped(read_file):
    body = "<![CDATA[<p>Story {0}.</p><p>Read next:</p><li>Other {0}</li><p>Follow us.</p>]]>"
    feed = rss(*(item(n, f"<description>{body.format(n)}</description>") for n in "abc"))
    assert [d.text for d in read_file("a.xml", feed, "d")] == ["Story a.", "Story b.", "Story c."]


def test_a_footer_is_dropped_though_each_entry_has_another_outlet(read_file):
    body = (
        '<source url="https://{0}.example"/><description>Story {0}.&lt;p&gt;Via us.</description>'
    )
    documents = read_file("a.xml", rss(*(item(n, body.format(n)) for n in "abc")), "d")
    assert [(d.source, d.text) for d in documents] == [
        (f"{n}.example", f"Story {n}.") for n in "abc"
    ]


def test_weak_ids_do_not_collide(read_file):
    same_link = [f"<link>https://news.example/</link><title>{n}</title>" for n in "ab"]
    records = read_file("a.xml", rss(*same_link, item(1, "<link>/a</link>")), "d")
    records += read_file("b.xml", rss("<guid>1</guid><title>c</title><link>/b</link>"), "d")
    assert Memory().add(*map(dict, records)).tallies["documents"] == 4


@pytest.mark.parametrize(
    "entry",
    [
        "<guid>none</guid><link>https://news.example/{0}</link><title>Lock {0} shut</title>",
        "<guid>0</guid><link>https://news.example/</link><title>Lock {0} shut</title>",
        "<guid>https://news.example/</guid><title>Lock {0} shut</title>",
        "<guid>x</guid><title>Notice</title><description>Lock {0} shut</description>",
        "<link>/notices</link><title>Notice</title><description>Lock {0} shut</description>",
    ],
)
@pytest.mark.parametrize("date", ["", "<pubDate>14 Mar 2022</pubDate>"])
def test_entries_that_share_a_placeholder_all_count_once(read_file, entry, date):
    memory = Memory()
    for names in ("AB", "CAB", "CA"):
        feed = rss(*(entry.format(name) + date for name in names))
        memory.add(*map(dict, read_file("a.xml", feed, "d")))
    assert memory.tallies["documents"] == 3


def test_text_that_a_feed_calls_plain_keeps_its_angle_brackets(read_file):
    text = "Put a <table> in a <div>, if a<b."
    items = [{"id": 1, "title": "On <table>", "content_text": text}]
    feed = json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items})
    atom = (
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>On &lt;table></title>'
        f"<summary>{escape(text)}</summary></entry></feed>"
    )
    for [document] in (read_file("a.json", feed, "d"), read_file("a.atom", atom, "d")):
        assert (document.title, document.text) == ("On <table>", text)
    mislabelled = atom.replace(escape(text), escape("<p>Tugs <b>idle</b></p>"))
    assert read_file("a.atom", mislabelled, "d")[0].text == "Tugs idle"


@pytest.mark.parametrize(
    ("title", "charset"), [("颱風假", "big5"), ("停班停課", "big5"), ("船闸", "gbk")]
)
def test_a_few_characters_are_read_as_declared(site, settings, read_file, title, charset):
    feed = rss(f"<title>{title}</title>")
    assert read_file("a.xml", feed.replace("utf-8", charset).encode(charset), "d")[0].title == title
    site.pages["/"] = (200, {"Content-Type": f"text/xml; charset={charset}"}, feed.encode(charset))
    assert next(read(site.url, settings, "d")).title == title


def test_relative_links_start_from_where_a_redirect_led(site, settings):
    site.pages["/feed"] = (301, {"Location": "/port/news/rss?key=secret"}, "")
    site.pages["/port/news/rss"] = rss(item("a", "<link>a.html</link>"))
    [entry] = read(site.url.replace("//", "//me:secret@") + "/feed", settings, "d")
    assert entry.url == f"{site.url}/port/news/a.html"


def test_a_feed_cut_short_says_so(read_file):
    with pytest.raises(StreamtermError, match="cut short"):
        read_file("a.xml", rss(item("a"), item("b"))[:-30], "d")


def test_urls_give_feeds_and_pages(site, settings):
    site.pages["/old"] = (301, {"Location": "/feed"}, "")
    site.pages["/feed"] = (
        200,
        {"Content-Encoding": "gzip"},
        gzip.compress(rss(item("a")).encode()),
    )
    site.pages["/story"] = page(ENGLISH)
    [entry] = read(site.url.replace("//", "//me:pw@") + "/old", settings, "d")
    assert (entry.title, entry.time) == ("a", None)
    headers = site.requests[-1][1]
    assert headers["User-Agent"].startswith("streamterm/")
    assert headers["Authorization"] == "Basic bWU6cHc="
    assert ENGLISH in next(read(f"{site.url}/story", settings, "d")).text


def test_failures_name_no_secret(site, settings):
    site.pages["/loop"] = (302, {"Location": "/loop"}, "")
    site.pages["/huge"] = (
        200,
        {"Content-Encoding": "gzip"},
        gzip.compress(b" " * (MAX_RESPONSE_BYTES + 1), 1),
    )
    site.pages["/short"] = (200, {"Content-Length": "99"}, "<rss>")
    reasons = {"gone": "HTTP 404", "loop": "redirects", "huge": "larger than", "short": "cut short"}
    for path, reason in reasons.items():
        with pytest.raises(StreamtermError, match=reason) as caught:
            list(
                read(site.url.replace("//", "//me:secret@") + f"/{path}?key=secret", settings, "d")
            )
        assert "secret" not in str(caught.value)
    assert public_name("https://h.example/a1b2c3d4e5f6a7b8c9d0e1/rss") == "https://h.example/…/rss"
    assert "secret" not in public_name("https://me:secret/more@h.example/rss")


def test_a_silent_server_times_out(settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(fetching, "TIMEOUT_SECONDS", 0.05)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        pytest.raises(StreamtermError, match="did not answer"),
    ):
        list(read(f"http://127.0.0.1:{server.getsockname()[1]}/", settings, "d"))


@pytest.mark.parametrize(
    "address",
    ["127.0.0.1", "10.1.2.3", "192.168.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1",
     "::1", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"],
)  # fmt: skip
def test_private_addresses(address):
    assert not fetching.is_public(address)


def test_public_addresses():
    assert fetching.is_public("93.184.216.34") and fetching.is_public("2606:2800::1")


def test_a_redirect_to_another_private_host_is_not_followed(site, settings):
    site.pages["/feed"] = (302, {"Location": f"http://localhost:{site.server_port}/inner"}, "")
    with pytest.raises(StreamtermError, match="allow_private_links"):
        list(read(f"{site.url}/feed", settings, "d"))
    assert [path for path, _ in site.requests] == ["/feed"]


def test_a_supplied_link_goes_to_the_address_that_was_checked(site, monkeypatch):
    monkeypatch.setattr(fetching, "public_address", lambda host: "127.0.0.1")
    site.pages["/"] = "here"
    assert fetching.fetch(f"http://localhost:{site.server_port}/", supplied=True).body == b"here"
    assert site.requests[0][1]["Host"] == f"localhost:{site.server_port}"


def test_https_checks_the_authority_and_the_name(secure_site, settings, monkeypatch):
    secure_site.pages["/"] = rss(item("a"))
    with pytest.raises(StreamtermError, match="TLS failed"):
        list(read(secure_site.url, settings, "d"))
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    assert next(read(secure_site.url, settings, "d")).title == "a"
    misnamed = secure_site.url.replace("localhost", "127.0.0.1")
    with pytest.raises(StreamtermError, match="TLS failed"):
        list(read(misnamed, settings, "d"))

    # A link is fetched from the address that was checked, but under its own name.
    monkeypatch.setattr(fetching, "public_address", lambda host: "127.0.0.1")
    assert fetching.fetch(secure_site.url, supplied=True).body
    with pytest.raises(fetching.FetchError, match="TLS failed"):
        fetching.fetch(misnamed, supplied=True)


def test_a_source_that_is_read_once_keeps_its_settings(site):
    site.pages["/feed"] = rss(item("a", "<link>/story</link>"))
    site.pages["/story"] = page(ENGLISH)
    entry = Source(location=f"{site.url}/feed", domain="ports", full_text=True)
    [summary] = read(entry.location, Settings(sources=[entry]))
    [article] = read(entry.location, Settings(sources=[entry], allow_private_links=True), "d")
    assert (summary.domain, summary.text) == ("ports", "")
    assert article.domain == "d" and ENGLISH in article.text


def test_opml_folders_are_domains_and_a_dead_feed_costs_only_itself(site, read_file):
    site.pages["/a"] = rss(item("a"))
    dead, document = read_file(
        "list.opml",
        f'<opml><body><outline text="港口"><outline xmlUrl="{site.url}/dead"/>'
        f'<outline xmlUrl="notes.txt"/><outline xmlUrl="{site.url}/a?x=1&y=2"/>'
        "</outline></body></opml>",
    )
    assert "404" in dead.reason and document.domain == "港口"
    assert "/a?x=1&y=2" in dict(site.requests)


def test_the_example_lists_feeds_with_domains():
    settings = Settings(config=Path(__file__).parents[2] / "examples" / "feeds.toml")
    feeds = [feed for source in settings.sources for feed in expand(source)]
    assert len(feeds) > 5 and all(feed.domain and live(feed.location) for feed in feeds)


def test_an_empty_opml_file_says_so(tmp_path):
    (tmp_path / "a.opml").write_text("")
    with pytest.raises(StreamtermError, match="lists no feeds"):
        expand(Source(location=str(tmp_path / "a.opml")))
