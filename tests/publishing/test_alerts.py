import base64
import json
from datetime import UTC, datetime, timedelta

import pytest

from streamterm import Entry, StreamtermError, TermList, Unavailable
from streamterm.models.alerts import Alert
from streamterm.models.updates import Headline
from streamterm.publishing import chat, webhook
from tests.shell import answering, closed_port

END = datetime(2024, 5, 8, tzinfo=UTC)
SECRET = "/hook/s3cret?token=s3cret"
HOSTILE = '<!channel> <at user_id="all"></at> @all *bold* [click](http://127.0.0.1/) `x`\n# big'


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def rising(domain, term, days=0, **fields):
    entry = Entry(rank=1, term=term, score=9, count=9, documents=7, expected=0.2, **fields)
    window = {"start": END + timedelta(days - 1), "end": END + timedelta(days)}
    return TermList(
        domain=domain, kind="rising", method="rising", documents=9, terms=[entry], **window
    )


def alert(domain="ports", term="crane strike", **fields):
    found = rising(domain, term, **fields)
    return Alert.of(found.terms[0], found)


def strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
    elif isinstance(value, str):
        yield value


def test_a_story_counts_as_told_only_once_it_is_delivered(loaded):
    statuses, posted = [503, 404, 500, 429, 200], []

    def reply(request):
        posted.append(json.loads(request.body))
        return statuses.pop(0), ""

    with answering(reply) as site:
        command = "watch", "transport", "--webhook", site + SECRET
        refused = loaded.service(*command)
        refused.end(status=1)
        assert refused.out == []
        assert "answered 404" in refused.err[-1]
        watch = loaded.service(*command)
        watch.until(lambda: watch.out)
        watch.stop()
    assert watch.out[0].startswith("Kestrel Bridge is rising in transport: 7 documents")
    assert posted == [posted[0]] * 5
    assert Alert.model_validate(posted[0]).headlines
    assert "s3cret" not in "".join(refused.err + watch.err + watch.out)
    assert b"s3cret" not in b"".join(path.read_bytes() for path in loaded.folder.iterdir())


def test_each_service_gets_its_own_body():
    link = "https://example.org/a"
    one, posted = alert(headlines=[Headline(title="Cranes stop", url=link)]), []
    with answering(lambda request: (posted.append(request) or 200, "ok")) as site:
        for style in ("json", "slack", "feishu", "dingtalk"):
            webhook.post(site + SECRET, style, one)
    assert {(r.path, r.headers["Content-Type"]) for r in posted} == {(SECRET, "application/json")}
    plain, slack, feishu, dingtalk = (json.loads(request.body) for request in posted)
    title = "streamterm: crane strike is rising in ports"
    assert Alert.model_validate(plain) == one
    assert (slack["text"], slack["mrkdwn"]) == (title, False)
    (section,) = slack["blocks"][0]["elements"]
    assert section["elements"][-1] == {"type": "link", "url": link, "text": "• Cranes stop"}
    post = feishu["content"]["post"]["zh_cn"]
    assert (feishu["msg_type"], post["title"]) == ("post", title)
    assert post["content"][-1] == [{"tag": "a", "text": "• Cranes stop", "href": link}]
    assert dingtalk["msgtype"] == "text"
    evidence = "7 documents, against 0.2 expected"
    assert dingtalk["text"]["content"].splitlines() == [title, evidence, "• Cranes stop", link]


@pytest.mark.parametrize("style", ["slack", "feishu", "dingtalk"])
def test_users_text_can_mention_and_format_nothing(style):
    headlines = [
        Headline(title=HOSTILE * 99, source=HOSTILE, url=url)
        for url in ["javascript:alert(1)", "http://127.0.0.1/>|<!here> @all"] * 9
    ]
    body = chat.body(alert(HOSTILE, HOSTILE, related=[HOSTILE], headlines=headlines), style)
    everything = "".join(strings(body))
    assert "channel" in everything
    assert not set(everything) & set("<>@*[]`|")
    assert "javascript" not in everything
    assert "\n#" not in everything
    assert len(json.dumps(body, ensure_ascii=False).encode()) < 20_000


def test_the_overall_list_is_named_in_words():
    assert chat.body(alert("*"), "slack")["text"].endswith("is rising overall")


@pytest.mark.parametrize(
    ("style", "status", "text", "raised"),
    [
        ("json", 302, "", StreamtermError),
        ("slack", 403, "", StreamtermError),
        ("json", 408, "", Unavailable),
        ("feishu", 200, '{"code": 9499, "msg": "too many"}', Unavailable),
        ("dingtalk", 200, '{"errcode": 130101, "errmsg": "too fast"}', Unavailable),
    ],
)
def test_a_refusal_is_no_delivery(style, status, text, raised):
    with answering(lambda _: (status, text)) as site, pytest.raises(StreamtermError) as caught:
        webhook.post(site + SECRET, style, alert())
    assert caught.type is raised
    assert "s3cret" not in str(caught.value)


def test_a_webhook_that_is_down_is_worth_another_try():
    with closed_port() as address, pytest.raises(Unavailable) as caught:
        webhook.post(f"http://me:s3cret@{address}{SECRET}", "json", alert())
    assert "s3cret" not in str(caught.value)


def test_a_proxy_and_a_password_are_used(monkeypatch):
    posted = []
    with answering(lambda r: (posted.append(r) or 200, "")) as proxy, closed_port() as address:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        webhook.post(f"http://me:p%40ss@{address}/hook", "json", alert())
    assert posted[0].path == f"http://{address}/hook"
    assert posted[0].headers["Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"
