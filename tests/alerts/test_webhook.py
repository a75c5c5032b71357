import base64
import hmac
import json
import time
from urllib.parse import parse_qsl, urlsplit

import pytest

from streamterm import StreamtermError, Unavailable
from streamterm.alerts import chat
from streamterm.alerts.delivery import Refused, RetryLater
from streamterm.alerts.webhook import bot_at, webhook_at
from streamterm.models.alerts import Alert
from streamterm.settings import BadSetting
from tests.alerts.alerts import LINK, alert, hostile_alert, trickling
from tests.shell import answering, closed_port

SECRET = "/hook/s3cret?token=s3cret"


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
    elif isinstance(value, str):
        yield value


def failure(style, *reply):
    with answering(lambda _: reply) as site, pytest.raises(StreamtermError) as caught:
        webhook_at(site + SECRET, style).post(alert())
    assert "s3cret" not in str(caught.value)
    return caught.value


def test_each_service_gets_its_own_body():
    one, posted = alert(), []
    with answering(lambda request: (posted.append(request) or 200, "ok")) as site:
        for style in ("json", "slack", "feishu", "dingtalk"):
            webhook_at(site + SECRET, style).post(one)
    assert {(r.path, r.headers["Content-Type"]) for r in posted} == {(SECRET, "application/json")}
    plain, slack, feishu, dingtalk = (json.loads(request.body) for request in posted)
    title = f"streamterm: {one.news}"
    assert Alert.model_validate(plain) == one
    assert slack["text"].splitlines() == [title, one.evidence, "• Cranes stop", LINK]
    assert slack["mrkdwn"] is False
    (section,) = slack["blocks"][0]["elements"]
    assert section["elements"][-1] == {"type": "link", "url": LINK, "text": "• Cranes stop"}
    post = feishu["content"]["post"]["zh_cn"]
    assert (feishu["msg_type"], post["title"]) == ("post", title)
    assert post["content"][-1] == [{"tag": "a", "text": "• Cranes stop", "href": LINK}]
    assert dingtalk["msgtype"] == "text"
    assert dingtalk["text"]["content"].splitlines() == [title, one.evidence, "• Cranes stop", LINK]


@pytest.mark.parametrize("style", ["slack", "feishu", "dingtalk"])
def test_users_text_can_mention_and_format_nothing(style):
    body = chat.body(hostile_alert(), style)
    everything = "".join(strings(body))
    assert "channel" in everything
    assert not set(everything) & set("<>@*[]`|")
    assert "javascript" not in everything
    assert "\n#" not in everything
    assert len(json.dumps(body, ensure_ascii=False).encode()) < 20_000


def test_the_overall_list_is_named_in_words():
    assert chat.body(alert(domain="*"), "slack")["text"].splitlines()[0].endswith(" overall")


@pytest.mark.parametrize(
    ("style", "status", "text", "raised"),
    [
        ("json", 302, "", StreamtermError),
        ("json", 404, f"Nothing is at {SECRET}", StreamtermError),
        ("json", 200, "\ufeff\n<!DOCTYPE html><title>Log in</title>", StreamtermError),
        ("json", 408, "", RetryLater),
        ("json", 502, "<html>Bad gateway</html>", RetryLater),
        ("json", 413, "", Refused),
        ("slack", 400, "invalid_blocks", Refused),
        ("slack", 400, "no_text", StreamtermError),
        ("json", 400, '{"id": "web.incoming_webhook.text.app_error"}', StreamtermError),
        ("slack", 403, "action_prohibited", StreamtermError),
        ("slack", 410, "channel_is_archived", StreamtermError),
        ("feishu", 200, "<html><body>Blocked</body></html>", StreamtermError),
        ("feishu", 200, '{"code": 9499, "msg": "too many request"}', RetryLater),
        ("feishu", 400, '{"code": 11232}', RetryLater),
        ("feishu", 400, '{"code": 9499, "msg": "Bad Request"}', Refused),
        ("feishu", 200, '{"code": 19001, "msg": "s3cret is invalid"}', StreamtermError),
        ("feishu", 200, '{"errcode": 300001, "errmsg": "token is not exist"}', StreamtermError),
        ("dingtalk", 200, '{"code": 19002}', StreamtermError),
        ("dingtalk", 200, '{"errcode": 31', Unavailable),
        ("dingtalk", 200, '{"errcode": 130101}', RetryLater),
        ("dingtalk", 200, '{"errcode": 410100}', RetryLater),
        ("dingtalk", 200, '{"errcode": 430102}', Refused),
        ("dingtalk", 200, '{"errcode": 310000}', StreamtermError),
    ],
)
def test_a_refusal_is_waited_out_or_skipped_or_final(style, status, text, raised):
    assert type(failure(style, status, text)) is raised


@pytest.mark.parametrize(
    ("style", "reply"),
    [
        ("json", (204, "")),
        ("json", (200, "ok", ("Content-Type", "text/html"))),
        ("json", (201, '{"code": 201}')),
        ("json", (200, "[" * 99_999)),
        ("feishu", (200, '{"code": 0, "msg": "success"}')),
        ("dingtalk", (200, '{"errcode": 0, "errmsg": "ok"}')),
        ("feishu", (200, "")),
        ("feishu", (200, "{}")),
        ("dingtalk", (204, "")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_counts_as_accepted(style, reply):
    posted = []
    with answering(lambda request: posted.append(request) or reply) as site:
        webhook_at(site, style).post(alert())
    assert len(posted) == 1


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("30", 30), ("Fri, 01 Jan 2100 00:00:00 GMT", 86400), ("soon", 0), ("9" * 5000, 0)],
    ids=["seconds", "a far date", "nonsense", "too long"],
)
def test_retry_after_is_read(header, seconds):
    assert failure("slack", 429, "", ("Retry-After", header)).seconds == seconds


def test_a_webhook_that_is_down_is_worth_another_try():
    with closed_port() as address, pytest.raises(Unavailable) as caught:
        webhook_at(f"http://me:s3cret@{address}{SECRET}", "json").post(alert())
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "bot"),
    [
        ("https://oapi.dingtalk.com/robot/send?access_token=a", "dingtalk"),
        ("https://relay.example/ding/robot/send?timestamp=1&access_token=a", "dingtalk"),
        ("https://open.feishu.cn/open-apis/bot/v2/hook/a", "feishu"),
        ("https://open.larksuite.com/open-apis/bot/v2/hook/a", "feishu"),
        ("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=a", "wecom"),
        ("https://HOOKS.slack.com/services/T/B/a", "slack"),
        ("https://hooks.slack.com/triggers/T/1/a", None),
        ("https://example.org/services/T/B/a", None),
        ("https://example.org/robot/send", None),
    ],
)
def test_a_bot_is_known_by_its_address(url, bot):
    assert bot_at(url) == bot


@pytest.mark.parametrize("style", ["json", "slack", "feishu"])
def test_a_bots_address_settles_its_body_and_how_its_reply_is_read(style):
    posted = []
    bot = answering(lambda request: (posted.append(request) or 200, '{"errcode": 130101}'))
    with bot as site, pytest.raises(RetryLater):
        webhook_at(f"{site}/robot/send?access_token=a", style).post(alert())
    assert json.loads(posted[0].body) == chat.body(alert(), "dingtalk")


def test_posts_are_signed_as_each_bot_checks_them():
    def signature(key, message):
        return base64.b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()

    posted, began = [], int(time.time())
    with answering(lambda request: (posted.append(request) or 200, '{"code": 0}')) as site:
        for path in ("/open-apis/bot/v2/hook/a", "/robot/send?access_token=a&sign=old"):
            webhook_at(site + path, "json", "密钥").post(alert())
    feishu, dingtalk = json.loads(posted[0].body), dict(parse_qsl(urlsplit(posted[1].path).query))
    assert feishu["sign"] == signature(f"{feishu['timestamp']}\n密钥", "")
    assert dingtalk["sign"] == signature("密钥", f"{dingtalk['timestamp']}\n密钥")
    assert began <= int(feishu["timestamp"]) <= int(dingtalk["timestamp"]) / 1000 <= time.time()
    assert dingtalk["access_token"] == "a"
    with pytest.raises(BadSetting, match="--webhook-secret"):
        webhook_at(site, "slack", "密钥")


OK = b"HTTP/1.1 200 OK\r\n"


@pytest.mark.parametrize(
    ("start", "more"),
    [
        (OK + b"X-Slow: ", b"a"),
        (OK + b"Content-Length: 9999\r\n\r\n", b" "),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n", b"1\r\n \r\n"),
        (OK + b"\r\n", b" " * 99_999),
    ],
    ids=["headers", "body", "chunks", "flood"],
)
def test_an_endless_reply_is_cut_off_and_only_a_bots_must_be_whole(monkeypatch, start, more):
    with trickling(monkeypatch, start, more) as address:
        webhook_at(f"http://{address}", "json").post(alert())
    with trickling(monkeypatch, start, more) as address, pytest.raises(Unavailable):
        webhook_at(f"http://{address}", "feishu").post(alert())


def test_a_proxy_and_a_password_are_used(monkeypatch):
    posted = []
    with answering(lambda r: (posted.append(r) or 200, "")) as proxy, closed_port() as address:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        webhook_at(f"http://me:p%40ss@{address}/hook", "json").post(alert())
    assert posted[0].path == f"http://{address}/hook"
    assert posted[0].headers["Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"
