"""Replies and exports of services are read as they are saved."""

import json
from datetime import UTC, datetime

import pytest

from streamterm.errors import StreamtermError
from streamterm.sources import Notices, read
from tests.servers import eventually
from tests.sources.samples import CHINESE, ENGLISH, item, page, parse_record, rss
from tests.sources.test_polling import Follower

ITEMS = [{"title": "Tugs idle"}, {"title": "Lock shut"}]
ISO, UNIX = "2022-03-14T07:00:00.000Z", 1647241200
LONG_AGO = "2010-01-01T00:00:00Z"


@pytest.fixture(params=[None, 2], ids=["one line", "indented"])
def read_value(request, read_file):
    return lambda value: read_file("a.json", json.dumps(value, indent=request.param), "d")


@pytest.mark.parametrize(
    "reply",
    [
        {"message": "success", "stories": ITEMS},
        {"title": "Port news", "description": ENGLISH, "link": "https://a.example", "x": ITEMS},
        {"code": 0, "message": "成功", "timestamp": UNIX, "result": {"page": 1, "新闻": ITEMS}},
        {"feed": {"title": "Port news", "description": ENGLISH}, "entries": ITEMS},
        {"content": ITEMS, "last": True},
        {"message": {"items": ITEMS}, "status": "ok"},
        {"message": "Here is what we found.", "comments": ITEMS},
        {"hits": {"total": 2, "hits": [{"_index": "i", "_source": one} for one in ITEMS]}},
        {"data": {"search": {"edges": [{"cursor": "c", "node": one} for one in ITEMS]}}},
        {"morning": ITEMS[:1], "evening": ITEMS[1:], "users": [{"description": ENGLISH}]},
        {"days": [{"name": "Monday", "news": ITEMS}, {"name": "Tuesday", "news": []}]},
        {"a1": ITEMS[0], "a2": ITEMS[1]},
    ],
    ids=range(12),
)
def test_records_are_found_by_their_shape(read_value, reply):
    assert [document.title for document in read_value(reply)] == ["Tugs idle", "Lock shut"]


@pytest.mark.parametrize(
    "record",
    [
        {"body": ENGLISH, "data": ITEMS},
        {"title": "t", "description": ENGLISH, "related": ITEMS, "images": ITEMS, "votes": []},
        {"id": 1, "message": ENGLISH, "comments": {"data": [{"message": "Well said."}]}},
        {"id": 1, "date": ISO, "summary": ENGLISH, "chapters": ITEMS},
        {"message": ENGLISH, "mentions": [], "reactions": [{"emoji": "x"}], "parent": None},
        {"message": ENGLISH, "room": {"title": "Quay"}},
        {"id": 1, "description": ENGLISH, "items": []},
        {"message": "OK", "data": {"content": ENGLISH}},
    ],
    ids=range(8),
)
def test_a_record_with_arrays_of_its_own_is_one_document(read_value, record):
    assert [document.text for document in read_value(record)] == [ENGLISH]


@pytest.mark.parametrize(
    "reply",
    [
        [],
        {},
        {"status": "ok", "stories": []},
        {"message": "success", "stories": []},
        {"code": 0, "message": "暂无数据", "timestamp": UNIX, "data": {"list": []}},
        {"title": "Port news", "description": ENGLISH, "data": []},
        {"description": ENGLISH, "total": 0, "stories": []},
        {"feed": {"title": "Port news"}, "items": []},
        {"code": 200, "message": "Nothing was found.", "data": None},
        {"meta": {"result_count": 0}},
    ],
    ids=range(10),
)
def test_an_empty_reply_gives_nothing_and_is_no_error(read_value, reply):
    assert read_value(reply) == []


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ({"message": "ok", "data": [{"story": "s"}]}, "no text among story"),
        ({"story": "Tugs idle", "id": 1, "votes": []}, "no text among story"),
        ({"status": "error", "code": "tooMany", "message": "Slow down."}, "error: 'Slow down.'"),
    ],
)
def test_what_holds_no_document_is_rejected_with_the_cause(read_value, value, reason):
    [rejection] = read_value(value)
    assert reason in rejection.reason


TWEET = {"id_str": "1", "created_at": "Mon Mar 14 07:00:00 +0000 2022", "source": "<a>App</a>"}
TWEET |= {"user": {"screen_name": "quay", "description": "Boats.", "created_at": LONG_AGO}}
CUT = f"RT @pier: {ENGLISH[:30]}…"
RETWEET = {"id": "2", "text": CUT, "author_id": "7", "created_at": ISO}
RETWEET |= {"referenced_tweets": [{"type": "retweeted", "id": "1"}]}
INCLUDES = {"users": [{"id": "7", "username": "quay"}], "tweets": [{"id": "1", "text": ENGLISH}]}
TOOT = {"id": "1", "created_at": ISO, "account": {"acct": "quay"}, "reblog": None}
SKEET = {"uri": "at://did:plc:q/app.bsky.feed.post/3k", "author": {"handle": "quay"}}
SKEET |= {"record": {"text": ENGLISH, "createdAt": ISO}}
OLD_SKEET = SKEET | {
    "author": {"handle": "pier"},
    "record": {"text": ENGLISH, "createdAt": LONG_AGO},
}
EVENT = {"did": "quay", "time_us": UNIX * 10**6, "kind": "commit"}
COMMIT = {"collection": "app.bsky.feed.post", "rkey": "3k", "record": SKEET["record"]}
MESSAGE = {"id": 2, "type": "message", "date": "2022-03-14T08:00:00", "from": "quay"}
MESSAGE |= {"date_unixtime": str(UNIX), "text": [{"type": "bold", "text": "The har"}, ENGLISH[7:]]}
CHAT = {
    "name": "Boats",
    "id": 5,
    "messages": [
        {"id": 1, "type": "service", "actor": "quay", "action": "create_group", "title": "Boats"},
        MESSAGE,
        MESSAGE | {"id": 3, "photo": "1.jpg", "text": ""},
    ],
}
ARTICLE = {"source": {"id": None, "name": "quay"}, "title": "Cranes - quay", "publishedAt": ISO}
SAVED = {
    "tweet": TWEET | {"text": CUT[10:], "extended_tweet": {"full_text": ENGLISH}},
    "retweet": {"statuses": [TWEET | {"text": CUT, "retweeted_status": {"full_text": ENGLISH}}]},
    "tweets, version 2": {"data": [RETWEET], "includes": INCLUDES, "meta": {"result_count": 1}},
    "streamed tweet": {"data": RETWEET, "includes": INCLUDES, "matching_rules": [{"id": "1"}]},
    "toot": [TOOT | {"content": f"<p>{ENGLISH}</p>", "card": {"title": "A link"}}],
    "boost": [TOOT | {"content": "", "reblog": {"content": ENGLISH, "created_at": LONG_AGO}}],
    "outbox": {
        "orderedItems": [
            {"type": "Create", "actor": "quay", "published": ISO, "object": {"content": ENGLISH}},
            {"type": "Announce", "actor": "quay", "object": "https://a.example/1"},
        ]
    },
    "bluesky search": {"posts": [SKEET], "cursor": "1"},
    "bluesky repost": {
        "feed": [{"post": OLD_SKEET, "reason": {"by": {"handle": "quay"}, "indexedAt": ISO}}]
    },
    "jetstream": [EVENT | {"commit": COMMIT}, EVENT | {"commit": {"collection": "like"}}, EVENT],
    "telegram chat": CHAT,
    "telegram account": {"about": ENGLISH, "chats": {"about": ENGLISH, "list": [CHAT]}},
    "telegram bot": {
        "ok": True,
        "result": [
            {
                "update_id": 1,
                "channel_post": {"chat": {"title": "quay"}, "date": UNIX, "caption": ENGLISH},
            },
            {"update_id": 2, "poll": {"id": "1"}},
        ],
    },
    "newsapi": {
        "articles": [
            ARTICLE | {"description": ENGLISH[:50], "content": f"{ENGLISH} Mo… [+912 chars]"},
            ARTICLE | {"title": "[Removed]", "content": "[Removed]"},
        ]
    },
}


@pytest.mark.parametrize("name", SAVED)
def test_a_post_has_its_whole_text_its_author_and_its_time(read_value, name):
    [post] = read_value(SAVED[name])
    assert (post.text, post.source) == (ENGLISH, "quay")
    assert post.time == datetime.fromtimestamp(UNIX, UTC)


def test_a_post_on_kafka_is_read_alike(settings):
    assert parse_record(json.dumps(SKEET).encode(), settings, "d").source == "quay"


def test_a_twitter_archive(read_file):
    tweets = json.dumps([{"tweet": TWEET | {"full_text": ENGLISH, "user": None}}], indent=2)
    [post] = read_file("tweets.js", f"window.YTD.tweets.part0 = {tweets}", "d")
    assert (post.text, post.source, post.time.year) == (ENGLISH, None, 2022)


def test_a_repost_with_a_comment_has_both(read_value):
    [post] = read_value({"idstr": "1", "text": "好消息", "retweeted_status": {"text": CHINESE}})
    assert post.text == f"好消息\n{CHINESE}"


def test_gdelt_s_domain_is_the_source(read_value):
    article = {"url": "https://a.example/1", "title": "t", "domain": "a.example"}
    [document] = read_value({"articles": [article | {"seendate": "20220314T070000Z"}]})
    assert (document.domain, document.source, document.time.hour) == ("d", "a.example", 7)


def test_reddit_s_domain_is_none_of_ours(read_file):
    post = {"subreddit": "boats", "title": "t", "created_utc": float(UNIX)}
    posts = [
        post | {"domain": "self.boats", "selftext": "Tugs idle", "url": "https://r.example/1"},
        post | {"domain": "a.example", "selftext": "[removed]", "url": "https://a.example/2"},
    ]
    listing = json.dumps({"data": {"children": [{"kind": "t3", "data": one} for one in posts]}})
    for given, domain in (("d", "d"), (None, "boats")):
        found = [
            (one.domain, one.text, one.time.year) for one in read_file("a.json", listing, given)
        ]
        assert found == [(domain, "Tugs idle", 2022), (domain, "", 2022)]


def test_a_pinned_post_s_label_is_not_its_title(read_value):
    [post] = read_value(
        {"cards": [{"mblog": TWEET | {"text": CHINESE, "title": {"text": "置顶"}}}]}
    )
    assert (post.title, post.text) == ("", CHINESE)


def notices_of(location, settings):
    notices = Notices()
    assert list(read(str(location), settings, "d", notices=notices))
    return notices.take()


@pytest.mark.parametrize(
    ("more", "last"),
    [
        ({"next": "https://a.example/2"}, {"next": None, "count": 90}),
        ({"meta": {"next_token": "b"}}, {"meta": {"result_count": 2}}),
        ({"links": {"next": {"href": "/2"}}}, {"links": {"self": "/2"}}),
        ({"has_more": True}, {"has_more": False, "next_cursor": "b"}),
        ({"totalResults": 3}, {"totalResults": 2}),
        ({"page": 1, "total_pages": 2}, {"page": 2, "total_pages": 2, "total": 90}),
        ({"after": "t3_b"}, {"next_cursor": 0}),
        ({"currentPage": 1, "pages": 2}, {"currentPage": 2, "pages": 2, "total": 90}),
        ({"nbHits": "90", "offset": 0}, {"nbHits": "90", "offset": 88}),
        ({"continue": {"sroffset": 2}}, {}),
    ],
    ids=range(10),
)
def test_a_reply_says_that_its_further_pages_were_not_read(tmp_path, settings, more, last):
    first, second = (json.dumps({"items": ITEMS} | about) for about in (more, last))
    (path := tmp_path / "a.json").write_text(first)
    assert notices_of(path, settings) == [
        f"A reply has further pages, which were not read ({path})."
    ]
    for finished in (second, f"{first}\n{second}"):
        path.write_text(finished)
        assert notices_of(path, settings) == []


def test_further_pages_in_a_header_or_a_feed(site, settings):
    site.pages["/a"] = (200, {"Link": '</a?page=2>; rel="next"'}, json.dumps(ITEMS))
    link = '<link rel="next" href="/b?page=2"/><entry><title>t</title></entry>'
    site.pages["/b"] = f'<feed xmlns="http://www.w3.org/2005/Atom">{link}</feed>'
    assert all("further pages" in notices_of(site.url + path, settings)[0] for path in site.pages)


def test_a_poll_tells_of_further_pages_only_if_it_may_have_missed_some(site, settings, caplog):
    follower, warned = Follower(settings), []
    for titles in ("ab", "bc", "xy"):
        site.pages["/a"] = json.dumps({"items": [{"title": t} for t in titles], "next": "/2"})
        caplog.clear()
        with follower.following(f"{site.url}/a"):
            follower.await_polls(2)
        warned.append("further pages" in caplog.text)
    assert warned == [True, False, True]


def test_mapped_fields_come_before_a_service_s(read_file):
    fields = {"source": "user.description"}
    [post] = read_file("a.json", json.dumps(SAVED["tweet"]), "d", fields=fields)
    assert post.source == "Boats."


@pytest.mark.parametrize("kind", ["text/html", "application/rss+xml"])
@pytest.mark.parametrize("stray", ["<br />\n<b>Notice</b>: no index in a.php<br />\n", "cached\n"])
def test_stray_text_before_a_feed(site, settings, read_file, stray, kind):
    site.pages["/news"] = (200, {"Content-Type": kind}, stray + rss(item("a"), item("b")))
    assert [entry.title for entry in read(f"{site.url}/news", settings, "d")] == ["a", "b"]
    assert read_file("a.xml", stray + rss(item("a")), "d")[0].title == "a"
    assert not read_file("notes.txt", stray + rss(item("a")), "d")[0].title


EXCUSES = [page(ENGLISH), "Back in an hour.", '{"code": 503, "message": "Back in an hour."}']


@pytest.mark.parametrize("excuse", EXCUSES, ids=range(3))
@pytest.mark.parametrize("usual", [rss(item("a")), '[{"title": "a"}]'], ids=["feed", "json"])
def test_an_excuse_in_place_of_records_is_a_failure(site, settings, usual, excuse):
    follower = Follower(settings)
    for answer in (usual, excuse, usual):
        site.pages["/news"] = answer
        with follower.following(f"{site.url}/news"):
            follower.await_polls(2)
        assert bool(follower.state.failures) == (answer == excuse)
    assert [document.title for document in follower.records] == ["a"]


@pytest.mark.parametrize("path", ["/feed/", "/news.json", "/news.csv", "/?format=rss"])
def test_an_address_may_show_that_a_page_is_an_excuse(site, settings, path):
    site.pages[path.partition("?")[0]] = page(ENGLISH)
    with pytest.raises(StreamtermError, match="where records were expected"):
        list(read(site.url + path, settings, "d"))


def test_a_page_can_still_be_polled(site, settings):
    site.pages["/cattle-feed"] = page(ENGLISH)
    follower = Follower(settings)
    with follower.following(f"{site.url}/cattle-feed"):
        eventually(lambda: follower.saves > 2)
    assert len(follower.records) == 1 and not follower.state.failures
